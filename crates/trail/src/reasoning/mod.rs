//! What the agent's own words, and the output of its tools, say about the code. All of it is rules: no model is asked.

pub(crate) mod edits;
pub(crate) mod focus;
pub(crate) mod names;
mod output;
pub(crate) mod resolve;
mod sentences;
mod speech;
pub(crate) mod tools;
pub(crate) mod vocabulary;

use crate::replay::Replayed;
use crate::script::Script;
use names::Name;
use rayon::prelude::*;
use regex::Regex;
pub(crate) use sentences::Thoughts;

/// What can be told of one step from text alone.
#[derive(Default, Hash)]
pub(crate) struct Reading {
    pub thoughts: Thoughts,
    /// Those in the agent's words come first.
    pub names: Vec<Name>,
}

/// One for each step.
pub(crate) fn read(script: &Script<'_>, replayed: &Replayed) -> Vec<Reading> {
    let steps = speech::of(script).into_par_iter().zip(&script.steps).zip(&replayed.steps);
    steps
        .map(|((speech, step), record)| {
            let mut names = names::in_words(speech.before.iter().chain(&speech.closing).chain(&speech.aside).copied());
            names.extend(output::names(step, record));
            Reading { thoughts: Thoughts::of(&speech, step.call.label.as_deref()), names }
        })
        .collect()
}

/// `\b` is taken to be ASCII: an English word may touch a Chinese one, and the search stays fast.
pub(crate) fn pattern(source: &str) -> Regex {
    Regex::new(&source.replace(r"\b", r"(?-u:\b)")).expect("the pattern is a constant")
}
