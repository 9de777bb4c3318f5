//! What people say about the graph. Entries are stored as this JSON, so fields are added and never renamed.

use crate::{EdgeKind, NodeId, SessionId, StepId, Target};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Correction {
    pub id: i64,
    pub author: String,
    /// Unix milliseconds.
    pub time: i64,
    /// The session in which it was made; it holds for the whole repository.
    pub session: Option<SessionId>,
    pub entry: Entry,
}

/// `S` names a symbol: by its id in a request, and by an [`Anchor`] once it is stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Entry<S = Anchor> {
    Note {
        symbol: S,
        text: String,
    },
    /// Asks the agent to look at a symbol too.
    LookHere {
        symbol: S,
        #[serde(default)]
        text: String,
    },
    StepNote {
        step: StepId,
        text: String,
    },
    EdgeNote {
        edge: Relation<S>,
        text: String,
    },
    /// A reviewer's word on a line of a change. It goes to the agent.
    LineNote {
        line: NotedLine,
        text: String,
    },
    /// Marks a relation as important.
    Mark {
        edge: Relation<S>,
    },
    AddRelation {
        edge: Relation<S>,
    },
    RemoveRelation {
        edge: Relation<S>,
    },
    Redirect {
        edge: Relation<S>,
        to: S,
    },
    /// A doubtful name stands for this symbol, here and in later sessions.
    Merge {
        name: String,
        into: S,
    },
    /// A doubtful name is a thing of its own.
    KeepApart {
        name: String,
    },
    /// A doubtful name is no code at all.
    Dismiss {
        name: String,
    },
    /// Whether the session in which it is said did what was asked.
    Outcome {
        succeeded: bool,
    },
    Undo {
        entry: i64,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Relation<S = Anchor> {
    #[serde(default = "calls")]
    pub relation: EdgeKind,
    pub from: S,
    pub to: S,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct NotedLine {
    pub path: String,
    pub number: u32,
    /// The change removes it, so its number is of the file before.
    #[serde(default)]
    pub is_removed: bool,
    /// Its text, by which it is found once it has moved.
    pub quote: String,
    /// A later session on this branch is told, if the one that wrote the line has not been.
    #[serde(default)]
    pub branch: Option<String>,
}

impl NotedLine {
    /// A note on it, as an agent is told.
    pub fn with_note(&self, text: &str) -> String {
        let side = if self.is_removed { ", which was removed" } else { "" };
        format!("{}:{}{side} (`{}`): {text}", self.path, self.number, crate::text::one_line(&self.quote, 160))
    }
}

fn calls() -> EdgeKind {
    EdgeKind::Calls
}

/// A symbol as it was when someone spoke of it: enough to find it again after a rename, and to tell if it changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Anchor {
    pub id: NodeId,
    pub name: String,
    pub path: String,
    /// The stored content of its file.
    pub content: Option<String>,
}

impl Anchor {
    pub fn target(&self) -> Target {
        Target { id: self.id, name: self.name.clone(), path: self.path.clone() }
    }
}

impl<S> Relation<S> {
    fn try_map<T, E>(self, map: &mut impl FnMut(S) -> Result<T, E>) -> Result<Relation<T>, E> {
        Ok(Relation { relation: self.relation, from: map(self.from)?, to: map(self.to)? })
    }
}

impl<S> Entry<S> {
    /// The same entry, with its symbols named in another way.
    pub fn try_map<T, E>(self, mut map: impl FnMut(S) -> Result<T, E>) -> Result<Entry<T>, E> {
        Ok(match self {
            Self::Note { symbol, text } => Entry::Note { symbol: map(symbol)?, text },
            Self::LookHere { symbol, text } => Entry::LookHere { symbol: map(symbol)?, text },
            Self::StepNote { step, text } => Entry::StepNote { step, text },
            Self::EdgeNote { edge, text } => Entry::EdgeNote { edge: edge.try_map(&mut map)?, text },
            Self::LineNote { line, text } => Entry::LineNote { line, text },
            Self::Mark { edge } => Entry::Mark { edge: edge.try_map(&mut map)? },
            Self::AddRelation { edge } => Entry::AddRelation { edge: edge.try_map(&mut map)? },
            Self::RemoveRelation { edge } => Entry::RemoveRelation { edge: edge.try_map(&mut map)? },
            Self::Redirect { edge, to } => Entry::Redirect { edge: edge.try_map(&mut map)?, to: map(to)? },
            Self::Merge { name, into } => Entry::Merge { name, into: map(into)? },
            Self::KeepApart { name } => Entry::KeepApart { name },
            Self::Dismiss { name } => Entry::Dismiss { name },
            Self::Outcome { succeeded } => Entry::Outcome { succeeded },
            Self::Undo { entry } => Entry::Undo { entry },
        })
    }

    pub fn edge(&self) -> Option<&Relation<S>> {
        match self {
            Self::EdgeNote { edge, .. }
            | Self::Mark { edge }
            | Self::AddRelation { edge }
            | Self::RemoveRelation { edge }
            | Self::Redirect { edge, .. } => Some(edge),
            _ => None,
        }
    }

    pub fn symbols(&self) -> Vec<&S> {
        let own = match self {
            Self::Note { symbol, .. }
            | Self::LookHere { symbol, .. }
            | Self::Merge { into: symbol, .. }
            | Self::Redirect { to: symbol, .. } => Some(symbol),
            _ => None,
        };
        self.edge().into_iter().flat_map(|edge| [&edge.from, &edge.to]).chain(own).collect()
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Note { text, .. }
            | Self::LookHere { text, .. }
            | Self::StepNote { text, .. }
            | Self::LineNote { text, .. }
            | Self::EdgeNote { text, .. } => Some(text),
            _ => None,
        }
    }

    /// Steps, edges or the verdict may differ because of it.
    pub fn changes_analysis(&self) -> bool {
        self.text().is_none() && !matches!(self, Self::Mark { .. } | Self::Outcome { .. })
    }
}

impl Entry {
    /// What was done, with names of code between backticks.
    pub fn sentence(&self) -> String {
        let pair = |edge: &Relation| format!("`{}` → `{}`", edge.from.name, edge.to.name);
        match self {
            Self::Note { symbol, .. } => format!("Note on `{}`", symbol.name),
            Self::LookHere { symbol, .. } => format!("Asked the agent to look at `{}`", symbol.name),
            Self::StepNote { .. } => "Note on a step".into(),
            Self::EdgeNote { edge, .. } => format!("Note on {}", pair(edge)),
            Self::LineNote { line, .. } => format!("Note on `{}:{}`", line.path, line.number),
            Self::Mark { edge } => format!("Marked {} as important", pair(edge)),
            Self::AddRelation { edge } => format!("Added {}", pair(edge)),
            Self::RemoveRelation { edge } => format!("Removed {}", pair(edge)),
            Self::Redirect { edge, to } => format!("Redirected {} to `{}`", pair(edge), to.name),
            Self::Merge { name, into } => format!("Merged `{name}` into `{}`", into.name),
            Self::KeepApart { name } => format!("Kept `{name}` apart"),
            Self::Dismiss { name } => format!("Dismissed `{name}`"),
            Self::Outcome { succeeded } => {
                format!("Marked the session as a {}", if *succeeded { "success" } else { "failure" })
            }
            Self::Undo { entry } => format!("Undid entry {entry}"),
        }
    }
}

/// What a person has decided that a doubtful name stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Alias<'a> {
    Symbol(&'a Anchor),
    Apart,
    Dismissed,
}

/// Of a history in order, the entries that hold. Undoing an undo brings its entry back. Two people may undo the same
/// entry, so the latest word on it counts.
pub fn in_force(history: &[Correction]) -> Vec<&Correction> {
    // By each entry's id, the entry at the start of its chain of undos, and whether it wants that to hold.
    let mut wishes: HashMap<i64, (i64, bool)> = HashMap::new();
    let mut holds: HashMap<i64, bool> = HashMap::new();
    for correction in history {
        let wish = match correction.entry {
            Entry::Undo { entry } => wishes.get(&entry).map(|&(original, should_hold)| (original, !should_hold)),
            _ => Some((correction.id, true)),
        };
        wishes.extend(wish.map(|wish| (correction.id, wish)));
        holds.extend(wish);
    }
    history.iter().filter(|correction| holds.get(&correction.id) == Some(&true)).collect()
}

/// The alias table, by spelling. The latest word on a name wins.
pub fn aliases(history: &[Correction]) -> BTreeMap<&str, Alias<'_>> {
    let decisions = in_force(history).into_iter().filter_map(|correction| match &correction.entry {
        Entry::Merge { name, into } => Some((name.as_str(), Alias::Symbol(into))),
        Entry::KeepApart { name } => Some((name.as_str(), Alias::Apart)),
        Entry::Dismiss { name } => Some((name.as_str(), Alias::Dismissed)),
        _ => None,
    });
    decisions.collect()
}

/// What a symbol was, and what it became.
pub type Rename = (Target, Target);

/// A symbol and the others that it has been or has become, nearest first.
pub fn lineage(symbol: Target, renames: &[Rename]) -> Vec<Target> {
    let mut names = vec![symbol];
    let mut next = 0;
    while let Some(id) = names.get(next).map(|it| it.id) {
        for (known, other) in renames.iter().flat_map(|(old, new)| [(old, new), (new, old)]) {
            if known.id == id && names.iter().all(|it| it.id != other.id) {
                names.push(other.clone());
            }
        }
        next += 1;
    }
    names
}
