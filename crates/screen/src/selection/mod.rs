//! What a reader has chosen on the session screen. It is all in the address, so any view is a URL.

mod address;

use sightline_model::{NodeId, SessionId, Side};
use std::collections::BTreeMap;

pub const MAX_DEPTH: u32 = 6;
const DEFAULT_DEPTH: u32 = 2;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selection {
    pub session: SessionId,
    pub settings: Settings,
    pub tab: Tab,
    pub step: Option<u32>,
    /// In the conversation.
    pub message: Option<u32>,
    pub focus: Option<NodeId>,
    /// The caller and the callee.
    pub edge: Option<(NodeId, NodeId)>,
    pub mode: Option<Mode>,
    /// Set while the panel of corrections is open.
    pub corrections: Option<CorrectionSearch>,
    pub expanded: Vec<NodeId>,
    pub collapsed: Vec<NodeId>,
    /// The graph's columns whose bundles are open, each with how many of its nodes have been paged past.
    pub open_columns: BTreeMap<i32, usize>,
    /// For impact.
    pub direction: Direction,
    pub assumption: Option<Assumption>,
    /// For the inside of a function: the variable whose value is followed.
    pub tracked: Option<NodeId>,
    /// For the path taken.
    pub turn: Option<u32>,
    /// For a symbol. Both can take long, so they wait until they are asked for.
    pub lists_all_callers: bool,
    pub lists_commits: bool,
}

/// What a link keeps when it leads to another selection.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    pub filter: Filter,
    /// The first steps of the timeline's open folds.
    pub unfolded: Vec<u32>,
    pub pinned: Vec<NodeId>,
    pub depth: Option<u32>,
    pub overlays: Vec<Overlay>,
    /// The graph is shown as lists.
    pub is_listed: bool,
}

/// Which steps the timeline keeps.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filter {
    pub only: Option<StepGroup>,
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CorrectionSearch {
    pub text: String,
    /// How many entries of the history are wanted.
    pub entries: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Tab {
    #[default]
    Graph,
    Changes,
    Conversation,
    Cost,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StepGroup {
    Edits,
    Tests,
    Failures,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Impact,
    Path,
    Inside,
}

/// What can be drawn besides code.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Overlay {
    Actions,
    Changes,
    Components,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Direction {
    /// Callers, which a change may break.
    #[default]
    Upstream,
    /// Callees, which it relies on.
    Downstream,
}

/// A change that is only imagined.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Assumption {
    Signature,
    Deletion,
}

impl Direction {
    pub fn side(self) -> Side {
        match self {
            Self::Upstream => Side::Callers,
            Self::Downstream => Side::Callees,
        }
    }
}

/// Puts an item in a list, or takes it out if it is there.
pub fn toggle<T: PartialEq>(list: &mut Vec<T>, item: T) {
    match list.iter().position(|it| *it == item) {
        Some(position) => drop(list.remove(position)),
        None => list.push(item),
    }
}

impl Selection {
    pub fn of(session: SessionId) -> Self {
        Self { session, ..Self::default() }
    }

    /// Whether its scene depends on code beyond the session's own layer, which only the server has.
    pub fn needs_repository(&self) -> bool {
        let is_widened = !self.settings.pinned.is_empty() || !self.expanded.is_empty() || !self.open_columns.is_empty();
        is_widened || self.has_subject()
    }

    /// Something other than a step is chosen.
    pub fn has_subject(&self) -> bool {
        self.focus.is_some() || self.mode.is_some() || self.edge.is_some() || self.corrections.is_some()
    }

    pub fn depth(&self) -> u32 {
        self.settings.depth.unwrap_or(DEFAULT_DEPTH).clamp(1, MAX_DEPTH)
    }

    pub fn with(&self, alter: impl FnOnce(&mut Self)) -> Self {
        let mut altered = self.clone();
        alter(&mut altered);
        altered
    }

    pub fn overview(&self) -> Self {
        Self { settings: self.settings.clone(), ..Self::of(self.session.clone()) }
    }

    pub fn at_step(&self, step: u32) -> Self {
        Self { step: Some(step), ..self.overview() }
    }

    /// The chosen symbol and mode stay, to be watched over time. So does the conversation, which turns to that step.
    pub fn scrubbed_to(&self, step: u32) -> Self {
        let tab = if self.tab == Tab::Conversation { self.tab } else { Tab::Graph };
        Self {
            tab,
            focus: self.focus,
            mode: self.mode,
            turn: self.turn,
            direction: self.direction,
            assumption: self.assumption,
            tracked: self.tracked,
            ..self.at_step(step)
        }
    }

    /// The step stays, so that the graph and the conversation open at the same place.
    pub fn on_tab(&self, tab: Tab) -> Self {
        Self { tab, step: self.step, ..self.overview() }
    }

    pub fn at_message(&self, message: u32) -> Self {
        Self { tab: Tab::Conversation, message: Some(message), ..self.overview() }
    }

    /// At a message, or else at a step.
    pub fn in_conversation(&self, message: Option<u32>, step: u32) -> Self {
        message.map_or_else(|| self.at_step(step).on_tab(Tab::Conversation), |message| self.at_message(message))
    }

    pub fn on_symbol(&self, id: NodeId) -> Self {
        Self { step: self.step, focus: Some(id), ..self.overview() }
    }

    pub fn on_edge(&self, from: NodeId, to: NodeId) -> Self {
        Self { edge: Some((from, to)), corrections: None, ..self.clone() }
    }

    /// The step and the symbol stay. An open edge or panel would hide the mode's details.
    pub fn in_mode(&self, mode: Option<Mode>) -> Self {
        Self { step: self.step, focus: self.focus, mode, ..self.overview() }
    }

    pub fn toggling_mode(&self, mode: Mode) -> Self {
        self.in_mode(Some(mode).filter(|_| self.mode != Some(mode)))
    }

    pub fn toggling_track(&self, id: NodeId) -> Self {
        Self { tracked: Some(id).filter(|_| self.tracked != Some(id)), ..self.clone() }
    }

    pub fn toggling_pin(&self, id: NodeId) -> Self {
        self.with(|it| toggle(&mut it.settings.pinned, id))
    }
}
