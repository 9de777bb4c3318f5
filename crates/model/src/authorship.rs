//! The lines that steps wrote, the changes in git that they are looked for in, and what is found.

use crate::spelled::spelled;
use crate::{SessionId, Why};
use serde::{Deserialize, Serialize};

/// What one step did to one file. Each entry is a run of lines, joined by line breaks.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Writing {
    pub path: String,
    /// Without the lines that it moved, copied in from another file or put back.
    pub added: Vec<String>,
    pub removed: Vec<String>,
}

/// A writing, with whose it is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionWriting {
    pub session: SessionId,
    pub step: u32,
    /// Unix milliseconds.
    pub time: Option<i64>,
    pub writing: Writing,
}

/// An edit that its own session took back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Undone {
    pub step: u32,
    pub path: String,
    pub undone_at: u32,
    /// What the person said or did between the two steps, if they stepped in.
    pub objection: Option<Why>,
}

/// A commit's change, or that of the files on disk.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Patch {
    pub commit: Option<CommitFacts>,
    pub files: Vec<PatchedFile>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct CommitFacts {
    pub id: String,
    pub subject: String,
    /// Unix milliseconds. A rebase or an amendment moves the second, and keeps the first.
    pub authored: i64,
    pub committed: i64,
    /// What its trailers give that may be the id of a session.
    pub named_sessions: Vec<SessionId>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PatchedFile {
    pub path: String,
    pub old_path: String,
    pub hunks: Vec<PatchHunk>,
}

/// It has no context.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PatchHunk {
    /// The numbers of its first removed and its first added line.
    pub old_start: u32,
    pub new_start: u32,
    pub removed: Vec<String>,
    pub added: Vec<String>,
}

/// Who wrote a patch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Authorship {
    /// The one that wrote most comes first.
    pub authors: Vec<AuthorSession>,
    pub added: Vec<Credit>,
    /// These are numbered as in the file before the patch.
    pub removed: Vec<Credit>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct AuthorSession {
    pub session_id: SessionId,
    pub title: String,
    /// The one that wrote most in the session, where the log says.
    pub model: Option<String>,
    pub matched_by: MatchedBy,
}

spelled! {
    /// The surest sign that ties a session to a commit.
    pub enum MatchedBy {
        Trailer = "trailer",
        /// Its log shows the commit's hash.
        Commit = "commit",
        Content = "content",
    }
}

/// Lines that one step wrote.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Credit {
    pub path: String,
    pub start_line: u32,
    pub end_line: u32,
    #[serde(flatten)]
    pub origin: LineOrigin,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct LineOrigin {
    pub session_id: SessionId,
    pub step: u32,
    pub request: Option<Why>,
    pub reason: Option<Why>,
}

/// The answer to "why is this here?". Its first five fields are of the step that wrote most of the lines.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Provenance {
    pub session_id: Option<SessionId>,
    pub step: Option<u32>,
    pub commit: Option<String>,
    pub request: Option<String>,
    pub reason: Option<String>,
    pub sessions: Vec<AuthorSession>,
    pub lines: Vec<Stretch>,
}

/// Neighbouring lines that came about in one way.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Stretch {
    pub path: String,
    pub start_line: u32,
    pub end_line: u32,
    /// Null for lines that are not committed.
    pub commit: Option<String>,
    pub subject: Option<String>,
    /// Null where no session explains them.
    pub origin: Option<LineOrigin>,
}

spelled! {
    /// How far a session's work has come.
    pub enum Standing {
        NoChange = "no_change",
        Uncommitted = "uncommitted",
        /// And not on the default branch.
        Committed = "committed",
        Merged = "merged",
        /// Its checkout is not at hand.
        Unknown = "unknown",
    }
}

/// What has become of a session's work in git.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Landing {
    pub standing: Standing,
    /// Those that have its lines, oldest first.
    pub commits: Vec<LandedCommit>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct LandedCommit {
    pub id: String,
    pub subject: String,
    pub is_merged: bool,
}

impl Credit {
    pub fn covers(&self, path: &str, line: u32) -> bool {
        self.path == path && (self.start_line..=self.end_line).contains(&line)
    }
}

impl Stretch {
    pub fn place(&self) -> String {
        match self.start_line == self.end_line {
            true => format!("{}:{}", self.path, self.start_line),
            false => format!("{}:{}-{}", self.path, self.start_line, self.end_line),
        }
    }

    pub fn line_count(&self) -> u32 {
        self.end_line - self.start_line + 1
    }

    /// "3f2a9c1d07 Round the total"
    pub fn commit_in_words(&self) -> String {
        match &self.commit {
            Some(commit) => format!("{commit:.10} {}", self.subject.as_deref().unwrap_or_default()),
            None => "not committed".into(),
        }
    }
}

impl Provenance {
    /// The stretches of each step and commit together, those with most lines first.
    pub fn grouped(&self) -> Vec<Vec<&Stretch>> {
        let mut groups = std::collections::BTreeMap::<_, Vec<&Stretch>>::new();
        for stretch in &self.lines {
            let step = stretch.origin.as_ref().map(|it| (&it.session_id, it.step));
            groups.entry((step, &stretch.commit)).or_default().push(stretch);
        }
        let mut groups: Vec<_> = groups.into_values().collect();
        let lines = |group: &[&Stretch]| group.iter().map(|it| it.line_count()).sum::<u32>();
        groups.sort_by_key(|group| (group[0].origin.is_none(), std::cmp::Reverse(lines(group))));
        groups
    }

    pub fn session(&self, id: &SessionId) -> Option<&AuthorSession> {
        self.sessions.iter().find(|it| it.session_id == *id)
    }
}
