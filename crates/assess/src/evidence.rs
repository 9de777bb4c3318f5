//! What an assessment is given.

use crate::{Coverage, Filter};
use sightline_code::{CodeGraph, Content, Outline, Symbol, SymbolChange};
use sightline_model::{Attention, ChangedFile, Check, NodeId, RepositoryId, Why};
use std::ops::RangeInclusive;
use std::sync::Arc;

/// One change: of a session, a turn, a commit or a branch.
pub struct Facts<'a> {
    /// The identity under which symbols are named.
    pub repository: &'a RepositoryId,
    /// The code after the change.
    pub graph: &'a CodeGraph,
    /// False where the graph holds no more than a log shows.
    pub has_base: bool,
    pub steps: RangeInclusive<u32>,
    pub files: Vec<FileChange<'a>>,
    pub symbols: Vec<EditedSymbol<'a>>,
    /// In order, each step's change to what a symbol asks of its callers.
    pub interface_edits: Vec<InterfaceEdit<'a>>,
    /// In order, from the start of the session: an earlier run tells whether a failure is new.
    pub runs: &'a [&'a Run],
    pub gaps: Vec<Gap>,
    pub acts: Vec<Act>,
    pub coverage: &'a Coverage,
    pub removed_calls: &'a [RemovedCall],
    pub witness: &'a dyn Witness,
}

/// What is asked for only where it matters.
pub trait Witness {
    fn attention(&self, symbol: Symbol<'_>) -> Seen;

    /// A line of a file, as the graph has it.
    fn line(&self, path: &str, line: u32) -> Option<String>;

    /// False if the graph has the file in part, or without an edit that could not be replayed.
    fn is_exact(&self, path: &str) -> bool;

    /// A changed file as a step found it; `None` if it did not exist.
    fn text_before(&self, path: &str, step: u32) -> Option<String>;

    /// False if the graph has a changed file just as a step found it.
    fn has_changed_since(&self, _path: &str, _step: u32) -> bool {
        true
    }

    fn parse(&self, path: &str, text: &str) -> Content {
        Content::from_text(path, text)
    }
}

#[derive(Default)]
pub struct Seen {
    pub attention: Attention,
    pub last_step: Option<u32>,
    pub is_stale: bool,
    pub by_subagent: bool,
    /// Those that the main agent saw; 1-based and sorted.
    pub lines: Vec<u32>,
}

pub struct FileChange<'a> {
    pub summary: ChangedFile,
    /// `None` where the file does not exist.
    pub before: Option<Arc<str>>,
    pub after: Option<Arc<str>>,
    pub old_outline: &'a Outline,
    pub new_outline: &'a Outline,
    pub edits: Vec<FileEdit>,
}

#[derive(Clone, Copy)]
pub struct FileEdit {
    pub step: u32,
    pub reach: EditReach,
}

/// What one edit to a file touched.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum EditReach {
    CommentsOrLayout,
    Symbols,
    /// Code outside any symbol, or who knows what.
    TopLevel,
}

pub struct EditedSymbol<'a> {
    pub change: SymbolChange<'a>,
    /// Of the symbol as it is, or else as it was.
    pub id: NodeId,
    pub old_id: Option<NodeId>,
    pub steps: Vec<u32>,
    /// The last step that changed more than its comments or layout.
    pub last_code_edit: Option<u32>,
    /// The last that deleted, renamed or moved it, or changed what it asks of callers.
    pub last_interface_edit: Option<u32>,
    pub why: Option<Why>,
    pub request: Option<Why>,
}

pub struct InterfaceEdit<'a> {
    pub step: u32,
    pub change: SymbolChange<'a>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Run {
    pub check: Arc<Check>,
    pub filter: Option<Filter>,
    /// What a compiler or type checker went over without complaint.
    pub compiled: Compiled,
    /// By import path: the Go packages that failed.
    pub failing_packages: Vec<String>,
    /// By name: all the packages that it ran over, where those say more than its scope.
    pub packages: Vec<String>,
    /// The lines of its output that tell most.
    pub excerpt: Vec<String>,
    /// It failed with a complaint about the machine: no network, no permission, no such program.
    pub blames_the_machine: bool,
    /// The same step went on to edit a file.
    pub precedes_edit: bool,
    /// It ran while the agent's work was stashed, and so tells of the code before that work.
    pub is_baseline: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Compiled {
    #[default]
    Nothing,
    AllButTests,
    Everything,
}

/// Something in a log, or missing from it, that may hide a change.
#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Gap {
    pub step: Option<u32>,
    pub kind: GapKind,
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub enum GapKind {
    SubagentLog { task: String },
    UnknownTool { name: String },
    UnknownRecords { of_type: String },
    UnansweredEdit { path: String },
    UnknownContent { path: String },
    UnknownFiles { command: String },
    UnexplainedCommit { subject: String },
    OutsideEdit { path: String },
    LostRecords { count: usize },
}

/// Something that the agent did to git.
#[derive(Clone, Debug, Hash)]
pub struct Act {
    pub step: u32,
    pub kind: ActKind,
    pub command: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub enum ActKind {
    BypassedHooks,
    RewroteHistory,
}

/// A call that a person has said is not one.
pub struct RemovedCall {
    pub from: NodeId,
    pub to: NodeId,
    pub caller: String,
    pub author: String,
}

impl Facts<'_> {
    /// Those within its own steps, on the agent's own code.
    pub(crate) fn own_runs(&self) -> impl DoubleEndedIterator<Item = &Run> + Clone {
        self.runs.iter().copied().filter(|run| self.steps.contains(&run.check.step) && !run.is_baseline)
    }

    pub(crate) fn file(&self, path: &str) -> Option<&FileChange<'_>> {
        self.files.iter().find(|file| file.summary.path == path)
    }

    /// The files whose change a test could notice.
    pub(crate) fn code_files(&self) -> impl Iterator<Item = &FileChange<'_>> {
        self.files.iter().filter(|file| crate::needs_a_run(&file.summary.path) && file.last_code_edit().is_some())
    }

    pub(crate) fn current(&self, symbol: &EditedSymbol<'_>) -> Option<Symbol<'_>> {
        symbol.change.new.and_then(|it| self.graph.find(&it.path, it.kind, &it.qualified_name, it.overload))
    }
}

impl FileChange<'_> {
    pub(crate) fn last_code_edit(&self) -> Option<u32> {
        self.last_edit_reaching(EditReach::Symbols)
    }

    pub(crate) fn last_edit_reaching(&self, reach: EditReach) -> Option<u32> {
        self.edits.iter().rfind(|edit| edit.reach >= reach).map(|edit| edit.step)
    }
}

impl Run {
    pub(crate) fn follows(&self, edit: u32) -> bool {
        self.check.step > edit || self.check.step == edit && !self.precedes_edit
    }
}
