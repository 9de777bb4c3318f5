//! A session in terms that do not depend on the agent.

use crate::{Hunk, Spent};
use jiff::Timestamp;
use serde_json::Value;
use sightline_model::{ActionKind, MessageKind, SymbolKind};
use std::sync::Arc;

/// How the guidance begins that sends an agent back to work.
pub const BEFORE_STOPPING: &str = "Sightline, before you stop";

/// The type of what stands in for a database's row that could not be read.
pub const DAMAGED_ROW: &str = "sightline-damaged-row";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Transcript {
    pub format: String,
    /// Of the agent, where the log says.
    pub version: Option<String>,
    pub title: Option<String>,
    /// The first working directory, which may be on another machine.
    pub cwd: Option<String>,
    pub commit: Option<String>,
    pub branch: Option<String>,
    /// That of its latest edit, where the log says.
    pub edited_branch: Option<String>,
    pub items: Vec<Item>,
    /// Nodes and relations of users' own types.
    pub instances: Vec<sightline_model::Instance>,
    /// What a watcher saw happen in the checkout, in order.
    pub observations: Vec<crate::Observation>,
    /// Tokens of which the log gives a sum and no kinds.
    pub unsplit_tokens: Option<u64>,
    /// Where the log states one for the whole session.
    pub cost_usd: Option<f64>,
    /// Lines of its logs that could not be read; see [`crate::lost_lines`].
    pub lost_lines: usize,
    /// Results whose call is not in the log, as when its line was damaged.
    pub lost_calls: usize,
    /// Record types that the reader does not know, and how many of each it passed over.
    pub unknown_records: std::collections::BTreeMap<String, u32>,
    /// Those of them that look as if they could be edits.
    pub doubtful_records: std::collections::BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    Prompt {
        text: String,
        time: Option<Timestamp>,
    },
    /// A reply or reasoning. `subagent` is the id of the call that started the speaker.
    Statement {
        kind: MessageKind,
        text: String,
        subagent: Option<String>,
    },
    /// An interruption, or context from the client. It opens no turn, and explains no step.
    Aside {
        kind: MessageKind,
        text: String,
    },
    Spent(Arc<Spent>),
    /// The item of its plan that the agent is now working on.
    PlanItem(String),
    Compaction,
    /// Shared with the transcript before, for as long as no record alters it.
    Call(Arc<Call>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call {
    pub id: String,
    pub tool: String,
    pub input: Value,
    pub operations: Vec<Operation>,
    /// `None` until a result arrives.
    pub output: Option<Output>,
    /// The format keeps no results, so `output` is assumed: empty, and no failure.
    pub result_is_unknown: bool,
    /// The session of the subagent that this call started, where that has a log of its own.
    pub child: Option<String>,
    pub time: Option<Timestamp>,
    pub duration_ms: Option<u64>,
    pub cwd: Option<String>,
    /// The id of the call that started the subagent making this one; empty if that call is not known.
    pub subagent: Option<String>,
    /// Replayed from the session that this one was forked from.
    pub inherited: bool,
    /// The agent's own one-line label for the call.
    pub label: Option<String>,
    pub declared_kind: Option<ActionKind>,
    pub confidence: Option<f32>,
    pub origin: Origin,
    /// The conversation was later taken back to before it, so the agent no longer knows what it showed.
    pub is_rewound: bool,
}

/// What a step is. Of these, a report's `tool_calls` counts `Tool` alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Hash)]
pub enum Origin {
    #[default]
    Tool,
    /// A further command or patch of a script, whose first stands for the call.
    Script,
    /// Free text from an event.
    Reasoning,
    /// A file that came with a prompt.
    Attachment,
    /// The user went back to an earlier prompt, and may have had files put back.
    Rewind,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Output {
    /// What the agent received.
    pub text: String,
    /// What the command printed, or the end of that, where the agent received less.
    pub printed: Option<String>,
    pub failed: bool,
    pub exit_code: Option<i32>,
    /// The command was left running.
    pub is_unfinished: bool,
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub enum Operation {
    /// The output is the file's text from `first_line` on; `total_lines` is the file's length, if told.
    Read {
        path: String,
        first_line: u32,
        total_lines: Option<u32>,
        numbered: bool,
    },
    /// The output names files, and may quote their lines.
    Search {
        pattern: String,
        path: Option<String>,
    },
    Shell {
        command: String,
        cwd: Option<String>,
    },
    /// More output of the command that the call `of` left running.
    Continue {
        of: String,
    },
    Edit(FileEdit),
    /// A parser or language server reported this definition.
    Definition(Definition),
    /// The call was about this place. Its output is not the file's text, though it may quote some.
    Inspect {
        path: String,
        line: Option<u32>,
    },
    Delegate {
        task: String,
        /// False where the log shows that the subagent was there to read.
        may_edit: bool,
    },
    /// Bookkeeping, told in these words.
    Note(String),
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub struct FileEdit {
    pub path: String,
    pub change: FileChange,
    /// The whole file before the edit, where the log has it.
    pub original: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub enum FileChange {
    Write {
        content: String,
        creates: bool,
    },
    /// `hunks` is the tool's own account of the result, if it gave one.
    Replace {
        replacements: Vec<Replacement>,
        hunks: Vec<Hunk>,
    },
    Patch {
        hunks: Vec<Hunk>,
        moved_to: Option<String>,
    },
    /// `text` takes the place of this many lines after the line `after`.
    Lines {
        after: u32,
        replaced: u32,
        text: String,
    },
    /// Back to how it was before the last edit.
    Undo,
    Delete,
    /// The file changed, and the log does not say how.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Replacement {
    pub old: String,
    pub new: String,
    pub all: bool,
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Definition {
    pub path: Option<String>,
    pub line: Option<u32>,
    pub kind: SymbolKind,
    pub name: String,
    pub parameters: Option<Vec<String>>,
    pub dependencies: Vec<String>,
}

impl FileEdit {
    pub fn new(path: impl Into<String>, change: FileChange) -> Self {
        Self { path: path.into(), change, original: None }
    }
}

impl Item {
    pub(crate) fn statement(kind: MessageKind, text: &str, subagent: Option<String>) -> Option<Self> {
        (!text.trim().is_empty()).then(|| Self::Statement { kind, text: text.trim().to_owned(), subagent })
    }
}

impl Transcript {
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.items.iter().filter_map(Item::call)
    }

    pub(crate) fn calls_mut(&mut self) -> impl Iterator<Item = &mut Call> {
        self.items
            .iter_mut()
            .filter_map(|item| if let Item::Call(call) = item { Some(Arc::make_mut(call)) } else { None })
    }

    pub(crate) fn push_call(&mut self, call: Call) {
        self.items.push(Item::Call(Arc::new(call)));
    }

    pub(crate) fn say(&mut self, text: &str, subagent: Option<String>) {
        self.items.extend(Item::statement(MessageKind::Reply, text, subagent));
    }

    pub(crate) fn think(&mut self, text: &str, subagent: Option<String>) {
        self.items.extend(Item::statement(MessageKind::Reasoning, text, subagent));
    }

    pub(crate) fn interrupt(&mut self, text: &str) {
        self.items.push(Item::Aside { kind: MessageKind::Interruption, text: text.trim().into() });
    }

    pub(crate) fn add_context(&mut self, text: &str) {
        let text = Some(text.trim()).filter(|text| !text.is_empty());
        self.items.extend(text.map(|text| Item::Aside { kind: MessageKind::Context, text: text.into() }));
    }

    pub(crate) fn compact(&mut self, summary: &str) {
        self.items.push(Item::Compaction);
        self.add_context(summary);
    }

    pub(crate) fn prompt(&mut self, text: &str, time: Option<Timestamp>) {
        // Some agents take a hook's guidance for the user's next prompt.
        match text.trim() {
            text if text.is_empty() || text.starts_with(BEFORE_STOPPING) => self.add_context(text),
            text => self.items.push(Item::Prompt { text: text.into(), time }),
        }
    }

    pub(crate) fn count_unknown(&mut self, record_type: &str, record: &Value) {
        if record_type == DAMAGED_ROW {
            self.lost_calls += 1;
            return;
        }
        let record_type = sightline_model::text::one_line(record_type, 40);
        if crate::doubt::looks_like_an_edit(record) {
            self.doubtful_records.insert(record_type.clone());
        }
        *self.unknown_records.entry(record_type).or_default() += 1;
    }
}

impl Item {
    pub fn call(&self) -> Option<&Call> {
        if let Self::Call(call) = self { Some(call) } else { None }
    }

    pub(crate) fn prompt(&self) -> Option<&str> {
        if let Self::Prompt { text, .. } = self { Some(text) } else { None }
    }

    pub fn time(&self) -> Option<Timestamp> {
        match self {
            Self::Prompt { time, .. } => *time,
            Self::Call(call) => call.time,
            _ => None,
        }
    }
}

impl Output {
    pub(crate) fn of(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub(crate) fn exited(text: impl Into<String>, exit_code: Option<i32>) -> Self {
        Self { failed: exit_code.is_some_and(|code| code != 0), exit_code, ..Self::of(text) }
    }
}

/// With `Eq`, two references to the same call are equal at a glance. No confidence is NaN.
impl Eq for Call {}

impl Call {
    pub fn edits(&self) -> impl Iterator<Item = &FileEdit> {
        self.operations.iter().filter_map(|it| if let Operation::Edit(edit) = it { Some(edit) } else { None })
    }

    /// Agents put the server's name in the name of an MCP tool, in one way or another.
    pub fn is_to_sightline(&self) -> bool {
        let asks_by_shell =
            |it: &Operation| matches!(it, Operation::Shell { command, .. } if command.contains("sightline query"));
        ["sightline", "Sightline"].iter().any(|name| self.tool.contains(name))
            || self.operations.iter().any(asks_by_shell)
    }
}
