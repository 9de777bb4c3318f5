//! What a shell command does to files, worked out from its text.

mod file_sets;
mod git;
mod inline_script;
mod parse;
mod powershell;
mod programs;
mod sed;
mod sieve;

use crate::checks::{CheckCommand, Sieve};
pub(crate) use inline_script::{edits_in_script, rewrites_code};
pub(crate) use parse::UNKNOWN;
pub(crate) use powershell::in_posix_terms;
pub(crate) use programs::Words;
pub(crate) use sed::Sed;

#[derive(Clone, Debug)]
pub(crate) struct Effect {
    pub action: Action,
    pub cwd: String,
    /// If the command as a whole failed, this part probably did not happen.
    pub needs_success: bool,
    pub sieve: Sieve,
}

/// Paths are absolute, and may hold wildcards.
#[derive(Clone, Debug)]
pub(crate) enum Action {
    View(View),
    Search {
        pattern: String,
        paths: Vec<String>,
    },
    List(String),
    Write {
        path: String,
        text: Text,
        append: bool,
    },
    Remove(String),
    Copy {
        from: String,
        to: String,
        remove: bool,
    },
    Patch {
        patch: Text,
        reverse: bool,
    },
    /// An interpreter's program, which may edit files.
    Script(Text),
    Format(Vec<String>),
    Check(Box<CheckCommand>),
    /// A diff of the working tree against HEAD, or of something else.
    Diff {
        against_head: bool,
    },
    Stage(Vec<String>),
    Commit(String),
    Push,
    /// Each with the command that did it.
    BypassHooks(String),
    RewriteHistory(String),
    /// Puts files back as they are in HEAD.
    Restore(Vec<String>),
    Stash,
    Unstash,
    /// Brings in other code: a checkout, pull, merge or rebase. `target` may turn out to be a file.
    Switch {
        command: String,
        target: Option<String>,
    },
    /// An edit to files whose names the command does not give.
    EditUnknownFiles,
    /// A program that we know nothing about.
    Opaque,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct View {
    pub path: String,
    pub first_line: u32,
    pub last_line: u32,
    /// The output is exactly those lines of the working file, perhaps numbered.
    pub is_verbatim: bool,
    pub is_numbered: bool,
}

/// Text that a pipeline produces, to be worked out once the files are known.
#[derive(Clone, Debug)]
pub(crate) enum Text {
    Unknown,
    Literal(String),
    File(String),
    Joined(Vec<Text>),
    Filtered(Box<Text>, Sed),
}

impl Effect {
    pub fn check(&self) -> Option<&CheckCommand> {
        if let Action::Check(command) = &self.action { Some(command) } else { None }
    }

    pub fn commit_message(&self) -> Option<&str> {
        if let Action::Commit(message) = &self.action { Some(message) } else { None }
    }
}

impl View {
    pub fn anywhere(path: String) -> Self {
        Self { path, first_line: 1, last_line: u32::MAX, is_verbatim: false, is_numbered: false }
    }
}

pub(crate) fn effects(command: &str, cwd: &str) -> Vec<Effect> {
    let mut effects = Vec::new();
    let mut may_have_failed = false;
    let pipelines = parse::pipelines(command, cwd);
    for (position, pipeline) in pipelines.iter().enumerate() {
        may_have_failed &= pipeline.follows_and;
        let sieve = sieve::of(pipeline);
        for mut action in programs::actions(pipeline) {
            if let Action::Check(command) = &mut action {
                command.sieve = sieve;
                command.success_mark = pipelines.get(position + 1).and_then(|next| success_mark(pipeline, next));
            }
            // What prints shows by its output whether it ran.
            let prints =
                matches!(action, Action::View(_) | Action::Search { .. } | Action::List(_) | Action::Diff { .. });
            let is_judged_by_output = prints
                || matches!(
                    action,
                    Action::Check(_) | Action::Opaque | Action::Format(_) | Action::Commit(_) | Action::Push
                );
            let needs_success = !is_judged_by_output && (may_have_failed || position + 1 == pipelines.len());
            may_have_failed |=
                matches!(action, Action::Check(_) | Action::Opaque | Action::Search { .. } | Action::Script(_));
            effects.push(Effect { action, cwd: git::folder_of(pipeline), needs_success, sieve });
        }
    }
    effects
}

fn success_mark(pipeline: &parse::Pipeline, next: &parse::Pipeline) -> Option<String> {
    let ([_], [echo]) = (&pipeline.commands[..], &next.commands[..]) else { return None };
    let (program, words) = echo.words.split_first()?;
    (next.follows_and && program == "echo" && !words.is_empty()).then(|| words.join(" "))
}
