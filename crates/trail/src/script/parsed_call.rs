//! A call with its commands parsed: all that can be told of a step from its own record and the polls that followed it.

use crate::paths;
use crate::shell::{self, Action, Effect, Text};
use sightline_capture::{Call, Operation, Output, parse_agent_patch, side_files};
use sightline_model::MessageKind;
use std::sync::Arc;

pub(crate) struct ParsedCall {
    pub call: Arc<Call>,
    pub cwd: String,
    pub effects: Vec<Effect>,
    pub dialogue: Vec<(MessageKind, String)>,
    /// The later calls that collected more output from a command that this one left running.
    pub(super) polls: Vec<Arc<Call>>,
    /// The call's own with that of the polls, if there are any.
    whole_output: Option<Output>,
    /// These are absolute, and as the agent spelled them.
    pub edited_paths: Vec<String>,
    pub read_paths: Vec<String>,
    /// The files whose lines its output may hold.
    pub(super) quoted_files: Vec<String>,
    /// Where a check's output was sent, by the command or by the agent's client.
    pub(super) output_files: Vec<String>,
    /// The name of the file in which the client kept an output that was too long.
    pub(super) kept_output: Option<String>,
    /// These are asked of every step at every event, and so are worked out once.
    pub is_to_sightline: bool,
    pub shows_a_version: bool,
    pub loose_ends: Vec<LooseEnd>,
}

/// What may hide a change, unless the rest of the log accounts for it.
pub(crate) enum LooseEnd {
    Delegation { task: String },
    UnansweredEdit { path: String },
    UnknownTool,
}

fn loose_ends(call: &Call) -> Vec<LooseEnd> {
    let was_refused = call.output.as_ref().is_some_and(|it| it.failed);
    let of_operation = |operation: &Operation| match operation {
        Operation::Delegate { task, may_edit: true } => Some(LooseEnd::Delegation { task: task.clone() }),
        Operation::Edit(edit) if call.output.is_none() => Some(LooseEnd::UnansweredEdit { path: edit.path.clone() }),
        _ => None,
    };
    let unread = call.may_hide_edit().then_some(LooseEnd::UnknownTool);
    call.operations.iter().filter_map(of_operation).chain(unread).filter(|_| !was_refused).collect()
}

impl ParsedCall {
    pub(super) fn new(call: Arc<Call>, cwd: String, polls: Vec<Arc<Call>>) -> Self {
        let of_operation = |operation: &Operation| {
            let Operation::Shell { command, cwd: own } = operation else { return Vec::new() };
            let folder = paths::resolve(&cwd, own.as_deref().unwrap_or("."));
            shell::effects(&shell::in_posix_terms(command, &call.tool, &folder), &folder)
        };
        let mut parsed = Self {
            effects: call.operations.iter().flat_map(of_operation).collect(),
            whole_output: call.output.as_ref().filter(|_| !polls.is_empty()).map(|own| with_polls(own, &polls)),
            dialogue: call.dialogue(),
            is_to_sightline: call.is_to_sightline(),
            shows_a_version: false,
            loose_ends: loose_ends(&call),
            call,
            cwd,
            polls,
            edited_paths: Vec::new(),
            read_paths: Vec::new(),
            quoted_files: Vec::new(),
            output_files: Vec::new(),
            kept_output: None,
        };
        parsed.edited_paths = edited_paths(&parsed);
        parsed.read_paths = read_paths(&parsed);
        parsed.quoted_files = quoted_files(&parsed);
        parsed.output_files = output_files(&parsed);
        parsed.kept_output = side_files::named_in(parsed.text()).map(str::to_owned);
        parsed.shows_a_version = ["git show ", "git cat-file "].iter().any(|it| parsed.command_line().contains(it));
        parsed
    }

    pub fn output(&self) -> Option<&Output> {
        self.whole_output.as_ref().or(self.call.output.as_ref())
    }

    pub fn text(&self) -> &str {
        self.output().map_or("", |output| &output.text)
    }

    pub fn succeeded(&self) -> bool {
        self.output().is_some_and(|output| !output.failed)
    }

    pub fn command_line(&self) -> &str {
        let mut operations = self.call.operations.iter();
        operations
            .find_map(|it| if let Operation::Shell { command, .. } = it { Some(command.as_str()) } else { None })
            .unwrap_or_default()
    }

    /// False for a command that was refused.
    pub(super) fn was_started(&self) -> bool {
        self.output().is_some_and(|output| !output.failed || output.exit_code.is_some())
    }

    /// The effects that took place. A failure may have cut a chain short.
    pub fn effects_that_ran(&self) -> impl Iterator<Item = &Effect> {
        self.effects.iter().filter(|effect| self.has_run(effect))
    }

    pub fn has_run(&self, effect: &Effect) -> bool {
        self.was_started() && (self.succeeded() || !effect.needs_success)
    }
}

fn with_polls(own: &Output, polls: &[Arc<Call>]) -> Output {
    let mut whole = own.clone();
    for more in polls.iter().filter_map(|poll| poll.output.as_ref()) {
        whole.text.push_str(&more.text);
        whole.exit_code = more.exit_code.or(whole.exit_code);
        whole.failed |= more.failed && more.exit_code.is_some();
        whole.is_unfinished &= more.exit_code.is_none();
    }
    whole
}

fn edited_paths(step: &ParsedCall) -> Vec<String> {
    let by_tool = step.call.operations.iter().filter(|_| step.succeeded()).filter_map(|operation| match operation {
        Operation::Edit(edit) => Some(paths::resolve(&step.cwd, &edit.path)),
        _ => None,
    });
    let by_shell = step.effects_that_ran().flat_map(|effect| match &effect.action {
        Action::Write { path, .. } => vec![path.clone()],
        Action::Patch { patch: Text::Literal(patch), .. } => {
            parse_agent_patch(patch).iter().map(|edit| paths::resolve(&effect.cwd, &edit.path)).collect()
        }
        _ => Vec::new(),
    });
    by_tool.chain(by_shell).collect()
}

fn read_paths(step: &ParsedCall) -> Vec<String> {
    let by_tool = step.call.operations.iter().filter_map(|operation| match operation {
        Operation::Read { path, .. } | Operation::Inspect { path, .. } => Some(path),
        Operation::Definition(definition) => definition.path.as_ref(),
        _ => None,
    });
    let by_shell = step
        .effects
        .iter()
        .filter_map(|effect| if let Action::View(view) = &effect.action { Some(&view.path) } else { None });
    by_tool.chain(by_shell).map(|path| paths::resolve(&step.cwd, path)).collect()
}

fn output_files(step: &ParsedCall) -> Vec<String> {
    const IN_BACKGROUND: &str = "Output is being written to: ";
    let redirected = step.effects.iter().filter_map(|effect| match &effect.action {
        Action::Write { path, text: Text::Unknown, .. } => Some(path.clone()),
        _ => None,
    });
    let by_client = step.text().split_once(IN_BACKGROUND).and_then(|(_, rest)| rest.split_whitespace().next());
    let by_client = by_client.map(|path| paths::resolve(&step.cwd, path.trim_end_matches('.')));
    let runs_something = step.effects.iter().any(|it| matches!(it.action, Action::Check(_) | Action::Opaque));
    redirected.chain(by_client).filter(|_| runs_something).collect()
}

fn quoted_files(step: &ParsedCall) -> Vec<String> {
    let by_tool = step.call.operations.iter().filter_map(|operation| match operation {
        Operation::Read { path, .. } => Some(paths::resolve(&step.cwd, path)),
        _ => None,
    });
    by_tool
        .chain(step.effects.iter().flat_map(|effect| match &effect.action {
            Action::View(view) => vec![view.path.clone()],
            Action::Search { paths, .. } => paths.clone(),
            _ => Vec::new(),
        }))
        .collect()
}
