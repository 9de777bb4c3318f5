//! A search, and what it finds.

use crate::{
    ActionKind, Attention, Instance, MessageKind, RepositoryId, SessionId, SessionSummary, Step, SymbolKind, Target,
};
use serde::{Deserialize, Serialize};

/// What to search for. Each part that is given must hold.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Search {
    /// Matched loosely against names, and word by word against text. Words in double quotes must stand together.
    pub text: String,
    pub session: Option<SessionId>,
    /// Its name or id.
    pub repository: Option<String>,
    /// A kind of symbol, or one of the users' own types.
    pub entity: Option<String>,
    pub action: Option<ActionKind>,
    /// A part of a path.
    pub path: String,
    /// Unix milliseconds.
    pub since: Option<i64>,
    pub until: Option<i64>,
}

impl Search {
    /// The kinds of step that pass the filter. A fix and a refactoring are edits too.
    pub fn action_kinds(&self) -> Option<Vec<&'static str>> {
        let wanted = self.action?;
        let passes = |kind: &ActionKind| *kind == wanted || wanted == ActionKind::Edit && kind.is_edit();
        Some(ActionKind::ALL.into_iter().filter(passes).map(ActionKind::as_str).collect())
    }

    /// Whether it has a filter that steps and symbols alone can pass.
    pub fn is_about_code(&self) -> bool {
        self.entity.is_some() || self.action.is_some() || !self.path.is_empty()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Found {
    pub symbols: Vec<FoundSymbol>,
    pub steps: Vec<FoundStep>,
    pub sessions: Vec<SessionSummary>,
    pub messages: Vec<FoundMessage>,
    pub notes: Vec<FoundNote>,
    /// Nodes of users' own types, each with its repository.
    pub instances: Vec<(RepositoryId, Instance)>,
    /// There are more than were given.
    pub is_cut: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct FoundSymbol {
    pub session_id: SessionId,
    #[serde(flatten)]
    pub symbol: Target,
    pub kind: SymbolKind,
    pub attention: Attention,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct FoundStep {
    pub session_id: SessionId,
    pub session_title: String,
    pub step: Step,
    #[serde(flatten)]
    pub snippet: Snippet,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct FoundMessage {
    pub session_id: SessionId,
    pub session_title: String,
    pub number: u32,
    pub kind: MessageKind,
    pub after_step: u32,
    /// Unix milliseconds.
    pub time: Option<i64>,
    #[serde(flatten)]
    pub snippet: Snippet,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct FoundNote {
    /// The session in which it was written.
    pub session_id: Option<SessionId>,
    pub author: String,
    /// What it is about, as a sentence.
    pub about: String,
    /// Unix milliseconds.
    pub time: i64,
    #[serde(flatten)]
    pub snippet: Snippet,
}

/// The text around a match.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Snippet {
    pub snippet: String,
    /// In order, where each match starts and ends, in characters.
    pub marks: Vec<(usize, usize)>,
}
