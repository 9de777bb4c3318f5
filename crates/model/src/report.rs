//! The verdict on a session, and the evidence for it.

use crate::spelled::spelled;
use crate::{
    Attention, ChangeKind, Check, CheckKind, Finding, FindingRule, Fit, NodeId, Note, SessionId, Skipped, Spending,
    SymbolKind, TokenUsage, Undone, Why,
};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Report {
    pub session_id: SessionId,
    pub format: String,
    pub title: String,
    pub cwd: Option<String>,
    pub tool_calls: u32,
    pub subagent_tool_calls: u32,
    pub inherited_tool_calls: u32,
    pub unanswered_tool_calls: u32,
    /// All that the model read and wrote, cached or not, where the log says.
    #[serde(default)]
    pub tokens: Option<u64>,
    #[serde(flatten)]
    pub spending: Spending,
    /// The one that it last committed or edited on, or else began on.
    #[serde(default)]
    pub branch: Option<String>,
    pub edited_files: Vec<String>,
    pub shell_edited_files: Vec<String>,
    pub base: Base,
    #[serde(flatten)]
    pub assessment: Assessment,
    pub turns: Vec<TurnReport>,
    pub commits: Vec<CommitReport>,
    #[serde(default)]
    pub undone: Vec<Undone>,
    /// Code that a checkout, pull, merge or rebase brought in. It is never the agent's change.
    pub segments: Vec<Segment>,
    /// Files that differed from the base in a way that no tool call explains.
    pub unattributed_files: Vec<String>,
    pub skipped: Vec<Skipped>,
    pub warnings: Vec<String>,
}

/// The net change over a stretch of steps, and what to make of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Assessment {
    /// These and the checks are shared with the assessment before, where a step has left them alone.
    pub changed: Vec<Arc<ChangedSymbol>>,
    pub changed_files: Vec<ChangedFile>,
    pub test_after_last_edit: TestStatus,
    pub verdict: Verdict,
    /// Gravest first.
    pub reasons: Vec<Finding>,
    #[serde(default)]
    pub notes: Vec<Note>,
    #[serde(default)]
    pub checks: Vec<Arc<Check>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Base {
    pub source: BaseSource,
    pub commit: Option<String>,
    pub branch: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum BaseSource {
    Rev,
    Log,
    Matched,
    Worktree,
    #[default]
    None,
}

impl BaseSource {
    pub fn explain(self) -> &'static str {
        match self {
            Self::Rev => "given with --rev",
            Self::Log => "named in the log",
            Self::Matched => "matched to what the agent read",
            Self::Worktree => "the working tree, with the session's edits undone",
            Self::None => "no repository; built from the log alone",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ChangedSymbol {
    pub id: NodeId,
    pub path: String,
    pub name: String,
    pub qualified_name: String,
    pub kind: SymbolKind,
    pub line: u32,
    pub change: ChangeKind,
    pub extent: Extent,
    pub signature_changed: bool,
    /// `path::qualified name` before a rename or a move.
    pub renamed_from: Option<String>,
    pub is_test: bool,
    /// The steps that changed it.
    pub steps: Vec<u32>,
    /// The agent's reason for the change; null where the log has none.
    pub why: Option<Why>,
    #[serde(default)]
    pub request: Option<Why>,
    pub callers_complete: bool,
    pub callers: Vec<Caller>,
    /// Places that may call it, where the target could not be established.
    pub possible_callers: Vec<Caller>,
    /// Why `callers` may be missing some that `possible_callers` does not list.
    pub callers_unknown: Option<String>,
}

/// The deepest part of a symbol that a change reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Extent {
    /// Layout, comments or documentation alone.
    Cosmetic,
    Body,
    Signature,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Caller {
    pub id: NodeId,
    pub path: String,
    pub name: String,
    pub qualified_name: String,
    pub line: u32,
    pub is_test: bool,
    pub shown: bool,
    pub call_site_shown: bool,
    pub shown_to_subagent: bool,
    pub attention: Attention,
    /// The step at which the agent last looked at it or changed it.
    pub step: Option<u32>,
    /// A test that passed after the symbol's last edit reaches it.
    pub tested: bool,
    /// It still calls the symbol by a name, or from a place, that is gone.
    pub left_behind: bool,
    /// The call goes through an interface, a table or a value.
    pub dynamic: bool,
    pub confidence: f32,
    pub reason: String,
    /// Of the worst of its calls.
    #[serde(default)]
    pub fit: Fit,
    /// What a broken call does wrong, to follow "it".
    #[serde(default)]
    pub fault: Option<String>,
    /// The rule of the finding that names this caller. Without one, there is nothing to look into.
    #[serde(default)]
    pub finding: Option<FindingRule>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ChangedFile {
    pub path: String,
    pub change: ChangeKind,
    /// False when an edit could not be replayed in full: "changed, content unknown".
    pub content_known: bool,
    pub added: u32,
    pub removed: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum TestStatus {
    Passed,
    Failed,
    Unknown,
    #[default]
    None,
}

impl TestStatus {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Unknown => "unknown",
            Self::None => "none",
        }
    }
}

spelled! {
    #[derive(Default)]
    pub enum Verdict {
        #[default]
        Green = "green",
        Amber = "amber",
        Red = "red",
    }
}

impl Verdict {
    /// In a word and a shape, so that it does not rest on colour.
    pub fn badge(self) -> &'static str {
        ["● Checked", "◆ Unchecked", "▲ Broken"][self as usize]
    }

    pub fn shape(self) -> &'static str {
        ["●", "◆", "▲"][self as usize]
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TurnReport {
    pub number: u32,
    pub prompt: String,
    pub first_step: u32,
    pub last_step: u32,
    #[serde(default)]
    pub usage: TokenUsage,
    #[serde(flatten)]
    pub assessment: Assessment,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct CommitReport {
    pub commit: Option<String>,
    pub message: String,
    pub step: u32,
    #[serde(flatten)]
    pub assessment: Assessment,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Segment {
    pub first_step: u32,
    pub cause: String,
    pub base: Base,
    pub incoming_files: Vec<String>,
}

/// The few numbers that stand for an assessment in lists and headers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Counts {
    pub files: u32,
    pub symbols: u32,
    /// Distinct production callers of changed or deleted symbols.
    pub callers: u32,
    pub unseen_callers: u32,
    pub unseen_test_callers: u32,
    /// Distinct callers that a finding names, and those of them that are broken.
    #[serde(default)]
    pub flagged_callers: u32,
    #[serde(default)]
    pub broken_callers: u32,
    pub callers_unknown: bool,
    /// The worst that the verdict says about callers.
    pub callers_level: Option<Verdict>,
    pub tests: TestStatus,
    pub verdict: Verdict,
}

impl Assessment {
    /// The findings to show first, with their evidence, and the rest.
    pub fn leading_findings(&self) -> (&[Finding], &[Finding]) {
        self.reasons.split_at(self.reasons.len().min(2))
    }

    /// What to say where there is no finding.
    pub fn all_clear(&self) -> String {
        let passed = self.checks.iter().rfind(|it| it.kind == CheckKind::Test && it.status == TestStatus::Passed);
        match passed {
            _ if self.changed_files.is_empty() => "The agent has changed nothing in the project.".into(),
            Some(run) => {
                let command = crate::text::one_line(&run.command.replace('`', "'"), 80);
                format!(
                    "No call was found broken, and the changed code was tested: `{command}` passed at step {}.",
                    run.step
                )
            }
            None => "No code that a test could exercise was changed.".into(),
        }
    }

    /// The callers that findings name, each once and the gravest first, with the symbol that each calls.
    pub fn flagged_callers(&self) -> Vec<(&ChangedSymbol, &Caller)> {
        let all = self.changed.iter().flat_map(|symbol| {
            symbol.callers.iter().chain(&symbol.possible_callers).map(move |caller| (&**symbol, caller))
        });
        let mut flagged: Vec<_> = all.filter(|(_, caller)| caller.finding.is_some()).collect();
        flagged.sort_by_key(|(_, caller)| (caller.finding, caller.is_test));
        let mut met = FxHashSet::default();
        flagged.retain(|(_, caller)| met.insert(caller.id));
        flagged
    }

    pub fn counts(&self) -> Counts {
        let at_stake = || self.changed.iter().filter(|symbol| symbol.affects_callers());
        let callers: FxHashMap<NodeId, &Caller> =
            at_stake().flat_map(|symbol| &symbol.callers).map(|caller| (caller.id, caller)).collect();
        let count = |keep: fn(&Caller) -> bool| callers.values().filter(|caller| keep(caller)).count() as u32;
        let flagged = self.flagged_callers();
        Counts {
            files: self.changed_files.len() as u32,
            symbols: self.changed.len() as u32,
            callers: count(|caller| !caller.is_test),
            unseen_callers: count(|caller| !caller.is_test && !caller.was_seen()),
            unseen_test_callers: count(|caller| caller.is_test && !caller.was_seen()),
            flagged_callers: flagged.len() as u32,
            broken_callers: flagged.iter().filter(|(_, caller)| caller.fit == Fit::Broken).count() as u32,
            callers_unknown: at_stake().any(|symbol| symbol.callers_unknown.is_some())
                || self.changed_files.iter().any(|file| !file.content_known),
            callers_level: flagged.iter().filter_map(|(_, caller)| caller.finding).map(FindingRule::level).max(),
            tests: self.test_after_last_edit,
            verdict: self.verdict,
        }
    }
}

/// With `Eq`, two references to the same entry are equal at a glance. No confidence is NaN.
impl Eq for ChangedSymbol {}

impl Caller {
    /// What a subagent saw counts as the session's.
    pub fn was_seen(&self) -> bool {
        self.shown || self.shown_to_subagent
    }
}

impl ChangedSymbol {
    /// Code that was there before can be broken by this change.
    pub fn affects_callers(&self) -> bool {
        self.change != ChangeKind::Add && self.extent != Extent::Cosmetic
    }

    /// The rule of the finding that names a caller of this symbol.
    pub fn finding_about(&self, caller: NodeId) -> Option<FindingRule> {
        self.callers.iter().chain(&self.possible_callers).find(|it| it.id == caller)?.finding
    }
}
