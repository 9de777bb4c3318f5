//! A review of a change, as it is printed and stored.

use serde::{Deserialize, Serialize};
use sightline_model::{ChangeKind, Verdict};
use std::collections::BTreeMap;

/// An enum that is written as one word, in JSON and for people.
macro_rules! words {
    ($(#[$about:meta])* $name:ident { $($(#[$note:meta])* $variant:ident $word:literal,)* }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum $name { $($(#[$note])* #[serde(rename = $word)] $variant,)* }

        impl $name {
            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $word,)* }
            }

            pub fn from_word(word: &str) -> Option<Self> {
                [$(Self::$variant),*].into_iter().find(|it| it.as_str().eq_ignore_ascii_case(word.trim()))
            }
        }
    };
}

words!(Status { Complete "complete", StaticOnly "static_only", #[default] Incomplete "incomplete", });
words!(FileStatus { #[default] Reviewed "reviewed", Skipped "skipped", Failed "failed", });
words!(Side { #[default] New "new", Old "old", });
words!(Severity { Low "low", #[default] Medium "medium", High "high", Critical "critical", });
words!(Coverage { Checked "checked", #[default] NotChecked "not_checked", });
words!(Decision { #[default] Open "open", Accepted "accepted", Dismissed "dismissed", });
words!(RunState { #[default] Queued "queued", Running "running", Done "done", Failed "failed", Superseded "superseded", });

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Review {
    pub status: Status,
    pub title: String,
    /// The commit that the change is measured from: the merge base.
    pub base: String,
    /// Absent for uncommitted work.
    pub head: Option<String>,
    pub files: Vec<File>,
    /// Riskiest first.
    pub blocks: Vec<Block>,
    pub findings: Vec<Finding>,
    pub checklist: BTreeMap<String, Coverage>,
    pub usage: Usage,
    pub impact: Vec<Impact>,
    /// Every use of something whose signature, name, place or visibility changed.
    #[serde(default)]
    pub uses: Vec<sightline_model::JudgedUse>,
    pub sessions: Vec<SessionLink>,
    /// Each hunk that a session wrote, with the step, its request and its reason.
    pub hunks: Vec<ExplainedHunk>,
    /// The hunks that no session explains.
    pub unexplained: Vec<Place>,
    /// What has checked it, besides a model.
    pub tools: Vec<String>,
    pub dropped: Vec<Dropped>,
    pub trace: Vec<NodeRun>,
    /// For the page; left out of what the command prints.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub diffs: Vec<FileDiff>,
    /// Why the review is incomplete.
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct File {
    pub path: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub renamed_from: Option<String>,
    pub change: ChangeKind,
    pub added: u32,
    pub removed: u32,
    pub status: FileStatus,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub path: String,
    pub start_line: u32,
    pub end_line: u32,
    pub side: Side,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ExplainedHunk {
    #[serde(flatten)]
    pub place: Place,
    #[serde(flatten)]
    pub origin: sightline_model::LineOrigin,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Block {
    /// From its first changed line to its last. Where lines were only removed, the line that follows them.
    #[serde(flatten)]
    pub place: Place,
    /// The first and last line that it removes, as the base numbers them.
    pub removed_lines: Option<(u32, u32)>,
    pub symbol: Option<String>,
    pub risk: f64,
    /// Blocks that a file or a call links share a group.
    pub group: u32,
    pub status: FileStatus,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Finding {
    pub path: String,
    pub line: u32,
    pub side: Side,
    pub severity: Severity,
    pub category: String,
    pub message: String,
    pub quote: String,
    pub confidence: f64,
    /// `llm`, `graph`, `session`, or a tool's name.
    pub source: String,
    pub rule: Option<String>,
    /// The same for as long as the code and the claim are, wherever in its file the line moves.
    pub fingerprint: String,
    /// Stands for its line and its source alone. Release 0.1.0 had none.
    pub anchor: String,
    /// The line as it should be, where that can take the place of the quoted one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
    /// Set where people have dismissed most findings of its rule, as "4 of 5".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule_dismissed: Option<String>,
    /// The line is in a hunk, so a forge takes a comment on it.
    pub in_diff: bool,
    /// For a model's finding: whether a second call tried to refute it, and could not.
    pub verified: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dropped {
    #[serde(flatten)]
    pub finding: Finding,
    pub node: String,
    pub reason: String,
    /// Set where it was dropped because of that person's decision.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dismissed_by: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub calls: u64,
    /// Answers about a block or a finding that came from the cache.
    pub cached: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// Absent unless prices are set.
    pub cost_usd: Option<f64>,
    pub milliseconds: u64,
}

/// A changed symbol, and the code that calls it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Impact {
    pub path: String,
    pub name: String,
    pub line: u32,
    pub change: ChangeKind,
    pub signature_changed: bool,
    /// False if there may be callers that the graph could not establish.
    pub callers_complete: bool,
    pub callers: Vec<AffectedCaller>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AffectedCaller {
    pub path: String,
    pub name: String,
    pub line: u32,
    pub is_test: bool,
    /// The change edits this caller too.
    pub updated: bool,
    pub broken: bool,
    #[serde(default)]
    pub fit: sightline_model::Fit,
    /// A chain of calls leads to it from a test.
    pub reached_by_test: bool,
    /// Whether the authoring agent saw it; absent without a session.
    pub shown: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionLink {
    pub id: sightline_model::SessionId,
    pub title: String,
    /// `named`, `commit` or `hunks`.
    pub matched_by: String,
    pub hunks: u32,
    pub verdict: Verdict,
    /// How its tests stood after its last edit, and its last run of each other kind of check.
    #[serde(default)]
    pub checks: Vec<String>,
}

/// One pass through one node of the pipeline.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NodeRun {
    pub node: String,
    pub input: String,
    pub output: String,
    pub details: Vec<String>,
    pub failed: bool,
    pub usage: Usage,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileDiff {
    pub path: String,
    /// Each with three lines of context.
    pub hunks: Vec<Vec<Row>>,
}

/// A line of a diff. An added one has no old number, and a removed one no new number.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub old: Option<u32>,
    pub new: Option<u32>,
    pub text: String,
}

impl Finding {
    pub(crate) fn is_models(&self) -> bool {
        self.source == "llm"
    }

    /// As "ruff/F401".
    pub(crate) fn rule_name(&self) -> String {
        format!("{}/{}", self.source, self.rule.as_ref().unwrap_or(&self.category))
    }
}

impl Review {
    /// Those that it reports, and those that it left out because a person had dismissed them.
    pub fn decidable_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().chain(self.dropped.iter().filter(|it| it.dismissed_by.is_some()).map(|it| &it.finding))
    }
}

impl Row {
    pub fn sign(&self) -> char {
        match (self.old, self.new) {
            (None, _) => '+',
            (_, None) => '-',
            _ => ' ',
        }
    }

    pub fn is_changed(&self) -> bool {
        self.sign() != ' '
    }

    /// Where a finding on this row is anchored.
    pub fn position(&self) -> (Side, u32) {
        self.new.map_or((Side::Old, self.old.unwrap_or_default()), |line| (Side::New, line))
    }
}

impl Usage {
    pub fn add(&mut self, more: &Usage) {
        self.calls += more.calls;
        self.cached += more.cached;
        self.input_tokens += more.input_tokens;
        self.output_tokens += more.output_tokens;
        self.milliseconds += more.milliseconds;
        self.cost_usd = more.cost_usd.map(|cost| cost + self.cost_usd.unwrap_or_default()).or(self.cost_usd);
    }

    pub fn tokens(&self) -> u64 {
        self.input_tokens + self.output_tokens
    }
}
