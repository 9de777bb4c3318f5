//! Tests, builds, type checks and linters, known by their commands and by what they print.
//!
//! A command says what a run goes over. Its output says how it ended, and also finds the runs that a wrapper,
//! a script or a commit hook started.

mod command;
mod dialects;
mod outcome;
mod reading;

pub(crate) use command::{CheckCommand, Sieve};
pub(crate) use outcome::{FoundRun, IN_COMMIT_HOOK, runs_in};
