//! The net change of a session, a turn, a commit or a branch, and a review of one.

use super::inbox::{BranchName, InboxRow};
use super::reviews::{DecidableFinding, Pipeline};
use super::{CallerGraph, NamedSession, Rights};
use crate::panels::SourceSpan;
use serde::{Deserialize, Serialize};
use sightline_model::*;
use std::ops::Range;

/// The keys of an address that say which change is meant.
pub const SCOPE_KEYS: [&str; 6] = ["session", "part", "repository", "branch", "commit", "review"];
/// Those that say which of its hunks are shown, and in what order.
pub const ARRANGEMENT_KEYS: [&str; 3] = ["order", "only", "folded"];
/// Says that the start of a long change will do for now.
pub const START_KEY: &str = "start";

/// The hunks themselves come in batches, as the reader nears them.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ChangesPage {
    /// Stands for all that the hunks were made from.
    pub version: NodeId,
    pub heading: Heading,
    pub order: HunkOrder,
    /// Its start, if it is long.
    pub outline: Vec<OutlineEntry>,
    pub outline_length: u32,
    pub batches: Vec<Batch>,
    /// The first batch.
    pub opening: Vec<HunkCard>,
    /// What is folded away or would be, as "14 mechanical hunks".
    pub folded: Option<String>,
    pub hunks: u32,
    /// How many files it lacks. If any, it is the start of the change, and the whole is to be asked for.
    pub files_to_come: u32,
    pub viewed: Vec<NodeId>,
    pub notes: Vec<ShownNote>,
    pub sessions: Vec<InboxRow>,
    pub rights: Rights,
}

/// What is said of a change as a whole.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Heading {
    pub title: String,
    /// Names of code stand between backticks.
    pub facts: String,
    pub repository: RepositoryId,
    pub branch: Option<BranchName>,
    /// Its commits are at hand.
    pub can_be_reviewed: bool,
    /// What was and was not checked, each with how alarming it is.
    pub checks: Vec<(String, Option<Verdict>)>,
    /// Gravest first.
    pub findings: Vec<ShownFinding>,
    pub caveats: Vec<String>,
    /// Latest first: the id and the subject.
    pub commits: Vec<(String, String)>,
    /// For a session: the turns and commits that changed something, each as the key `part` spells it and by name.
    pub parts: Vec<(String, String)>,
    /// Of the changed symbols that matter most.
    pub graphs: Vec<CallerGraph>,
    pub pipeline: Option<Pipeline>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum HunkOrder {
    #[default]
    Request,
    Risk,
    File,
}

impl HunkOrder {
    /// Each with its word in the address.
    pub const ALL: [(Self, &str); 3] = [(Self::Request, "request"), (Self::Risk, "risk"), (Self::File, "file")];
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct OutlineEntry {
    /// Of the group that it begins.
    pub heading: Option<String>,
    pub hunk: NodeId,
    pub name: String,
    /// "new", "moved" and the like.
    pub tag: String,
    /// Of its gravest finding.
    pub level: Option<Verdict>,
    /// Absent while it is folded away.
    pub batch: Option<usize>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Batch {
    /// Their positions among the change's hunks.
    pub hunks: Vec<usize>,
    /// The groups that begin in it, each with the position of its first hunk.
    pub headings: Vec<(usize, String)>,
    pub lines: u32,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct HunkCard {
    pub id: NodeId,
    pub position: usize,
    /// Differs when anything on the card does.
    pub digest: NodeId,
    pub name: String,
    pub symbol: Option<Target>,
    pub path: String,
    pub line: u32,
    /// "signature changed · +2 −2"
    pub gist: String,
    pub lines: Vec<DiffLine>,
    /// Why it has no lines.
    pub omission: Option<String>,
    /// Where its lines stand among those of its whole file's diff, and how many of those can be shown.
    pub rows: Range<usize>,
    pub file_rows: Range<usize>,
    /// The other end of a move: its place, and the hunk there.
    pub moved: Option<(String, NodeId)>,
    /// The step that wrote most of it comes first. With none, no session explains it.
    pub origins: Vec<Origin>,
    /// The card before it has the same request.
    pub repeats_request: bool,
    pub checks: Vec<CheckSince>,
    pub callers: Option<CallerGraph>,
    pub findings: Vec<ShownFinding>,
}

/// An added line has no old number, and a removed one no new number.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct DiffLine {
    pub old: Option<u32>,
    pub new: Option<u32>,
    pub is_moved: bool,
    pub spans: Vec<SourceSpan>,
}

/// A line by its new number, or by its old one if it is removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LinePlace {
    pub number: u32,
    pub is_removed: bool,
}

impl LinePlace {
    pub fn of(old: Option<u32>, new: Option<u32>) -> Self {
        Self { number: new.or(old).unwrap_or(0), is_removed: new.is_none() }
    }
}

/// In a page, as "12" or, if it is removed, "-12".
impl std::fmt::Display for LinePlace {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}{}", if self.is_removed { "-" } else { "" }, self.number)
    }
}

impl std::str::FromStr for LinePlace {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self { number: text.trim_start_matches('-').parse()?, is_removed: text.starts_with('-') })
    }
}

/// For a view in two columns: each run of removed lines beside the added ones that follow it.
pub fn side_by_side<'l>(lines: &[&'l DiffLine]) -> Vec<[Option<&'l DiffLine>; 2]> {
    let runs = lines
        .chunk_by(|line, next| line.is_changed() && next.is_changed() && (line.new.is_none() || next.old.is_none()));
    let paired = |run: &[&'l DiffLine]| {
        let [old, new]: [Vec<&DiffLine>; 2] = [
            run.iter().copied().filter(|it| it.old.is_some()).collect(),
            run.iter().copied().filter(|it| it.new.is_some()).collect(),
        ];
        (0..old.len().max(new.len())).map(move |row| [old.get(row).copied(), new.get(row).copied()])
    };
    runs.flat_map(paired).collect()
}

impl DiffLine {
    pub fn is_changed(&self) -> bool {
        self.old.is_none() || self.new.is_none()
    }

    pub fn place(&self) -> LinePlace {
        LinePlace::of(self.old, self.new)
    }

    pub fn text(&self) -> String {
        self.spans.iter().map(|span| span.text.as_str()).collect()
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    pub session: NamedSession,
    pub step: u32,
    pub request: Option<Why>,
    pub reason: Option<Why>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct CheckSince {
    pub session: SessionId,
    pub step: u32,
    pub command: String,
    pub status: TestStatus,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct ShownFinding {
    pub level: Verdict,
    /// Its rule, or its severity and category.
    pub title: String,
    pub message: String,
    pub advice: String,
    pub evidence: Vec<Evidence>,
    /// Whose steps the evidence names.
    pub session: Option<NamedSession>,
    /// The hunk that caused it, and the line of that.
    pub hunk: Option<NodeId>,
    pub line: Option<LinePlace>,
    pub decidable: Option<DecidableFinding>,
}

impl ShownFinding {
    pub fn is_dismissed(&self) -> bool {
        self.decidable.as_ref().is_some_and(|it| it.decision == super::reviews::Decision::Dismissed)
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct ShownNote {
    pub id: i64,
    pub author: String,
    /// Unix milliseconds.
    pub time: i64,
    pub text: String,
    /// With the number that it has now.
    pub line: NotedLine,
    /// Absent if the change no longer has its line.
    pub hunk: Option<NodeId>,
    /// A hook has passed it on.
    pub was_told: bool,
}

impl ShownNote {
    pub fn place(&self) -> LinePlace {
        LinePlace { number: self.line.number, is_removed: self.line.is_removed }
    }
}

/// For pasting into any agent.
pub fn as_prompt(notes: &[ShownNote]) -> String {
    let listed = (1..).zip(notes).map(|(number, note)| format!("\n\n{number}. {}", note.line.with_note(&note.text)));
    listed
        .fold("I have reviewed your change. Please address each of these notes.".into(), |prompt, note| prompt + &note)
}
