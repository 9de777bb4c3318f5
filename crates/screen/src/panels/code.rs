//! The panels that need the repository's code or the database. `query` fills them in.

use super::{Chain, Doubt, NamedStep, NamedSymbol, Remark};
use serde::{Deserialize, Serialize};
use sightline_model::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SymbolHeading {
    pub symbol: NamedSymbol,
    pub kind: SymbolKind,
    pub attention: Attention,
    pub is_deleted: bool,
    pub is_stale: bool,
    pub shown_to_subagent: bool,
    pub renamed_from: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DoubtPanel {
    pub heading: SymbolHeading,
    pub doubt: Doubt,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SymbolPanel {
    pub heading: SymbolHeading,
    pub notes: Vec<Remark>,
    /// Up to the selected step, oldest first.
    pub edits: Vec<SymbolEdit>,
    /// Over several edits, where both ends are known. It is empty if the symbol is as it was.
    pub net_diff: Option<String>,
    /// To the latest edit.
    pub chain: Option<Chain>,
    pub callers: Callers,
    pub callees: Vec<CallSite>,
    pub related: Vec<Related>,
    pub source: SymbolSource,
    pub history: History,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SymbolEdit {
    pub step: u32,
    pub request: Option<Why>,
    pub reason: Option<Why>,
    pub change: StepChange,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Callers {
    /// With the tests that a finding names. Gravest first.
    pub production: CallerList,
    pub tests: CallerList,
    pub possible: Vec<CallSite>,
    /// Why some may be missing.
    pub gap: Option<CallerGap>,
}

/// There may be thousands, which are listed when they are asked for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallerList {
    pub listed: Vec<ListedCaller>,
    pub total: usize,
    pub never_seen: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListedCaller {
    pub symbol: NamedSymbol,
    /// Whether its call fits and how the agent stands to it, in a few words.
    pub standing: String,
    pub finding: Option<FindingRule>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum CallerGap {
    NoRepository,
    Skipped(Skipped),
}

/// The other end of a call, and the line on which that is made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallSite {
    pub symbol: NamedSymbol,
    pub line: Option<u32>,
}

/// The other end of a relation of a user's own type.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Related {
    pub other: String,
    pub relation: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum SymbolSource {
    /// Blank lines are not counted.
    Text {
        excerpt: Excerpt,
        lines: usize,
        seen_lines: usize,
    },
    Signature(String),
    Unknown,
}

/// Lines of a file, highlighted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Excerpt {
    pub lines: Vec<SourceLine>,
    pub lines_left_out: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceLine {
    pub number: u32,
    pub mark: Option<LineMark>,
    pub spans: Vec<SourceSpan>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum LineMark {
    /// By the agent.
    Seen,
    /// It is what the panel is about.
    Subject,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceSpan {
    /// As the highlighter names it, such as `keyword`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
    pub text: String,
    /// In a diff: it is among the words that differ between a line and the one that it replaces.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_changed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct History {
    /// In this session, latest first.
    pub steps: Vec<NamedStep>,
    pub elsewhere: Vec<TouchElsewhere>,
    pub commits: Commits,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TouchElsewhere {
    pub session: SessionId,
    pub title: String,
    /// Unix milliseconds.
    pub ended: Option<i64>,
    pub touch: Touch,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Commits {
    Unavailable,
    NotAsked,
    /// Latest first.
    Listed(Vec<SymbolCommit>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum SymbolCommit {
    OfSession {
        id: Option<String>,
        message: String,
        step: u32,
    },
    /// Its time is in Unix milliseconds.
    Earlier {
        id: String,
        subject: String,
        author: String,
        time: i64,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EdgePanel {
    pub from: NamedSymbol,
    pub to: NamedSymbol,
    /// `None` if the graph has none between the two at this step.
    pub relation: Option<FoundRelation>,
    pub remarks: Vec<Remark>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FoundRelation {
    pub kind: EdgeKind,
    pub reason: String,
    pub confidence: f32,
    pub since_step: Option<u32>,
    pub findings: Vec<Finding>,
    pub site: Option<SiteExcerpt>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SiteExcerpt {
    pub path: String,
    pub line: u32,
    pub excerpt: Excerpt,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImpactPanel {
    pub subject: ImpactSubject,
    /// `None` where there is no repository to look in.
    pub reach: Option<ImpactReach>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ImpactSubject {
    Symbol { name: String },
    Session { changes: usize },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImpactReach {
    /// Within the selection's depth. At each distance, those that the agent never saw come first.
    pub production: Vec<Reached>,
    pub tests: Vec<Reached>,
    pub possible: Vec<NamedSymbol>,
    pub endpoints: Vec<ReachedEndpoint>,
    /// Each with how many of its symbols are reached.
    pub modules: Vec<(String, u32)>,
    /// A file that may hold more callers.
    pub skipped: Option<Skipped>,
    /// The number of symbols at which the search gave up.
    pub stopped_at: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reached {
    pub symbol: NamedSymbol,
    pub distance: u32,
    pub attention: Attention,
    /// The symbol one hop nearer, unless that is the subject.
    pub through: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReachedEndpoint {
    pub route: String,
    pub handler: NodeId,
    pub distance: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InsidePanel {
    pub function: NamedSymbol,
    /// `None` if its source is not known.
    pub body: Option<FunctionBody>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FunctionBody {
    pub nodes: usize,
    pub drawn_nodes: usize,
    pub variables: Vec<(NodeId, String)>,
    pub excerpt: Excerpt,
    pub guarded_calls: Vec<GuardedCall>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GuardedCall {
    pub callee: NamedSymbol,
    pub line: u32,
    pub guard: String,
}
