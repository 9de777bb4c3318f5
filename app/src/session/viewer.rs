//! Where a panel is shown, which decides what its links and lists can do.

use super::state::SessionState;
use crate::erasing::Erase;
use crate::parts::*;
use leptos::prelude::*;
use sightline_model::{NodeId, Outcome, RepositoryId};
use sightline_screen::panels::{NamedStep, NamedSymbol};
use sightline_screen::{Pointed, Selection};

/// A fold with more entries than this is drawn when it is opened.
const LONG_LIST: usize = 8;

pub(super) struct Viewer<'a> {
    /// From which links lead.
    pub selection: &'a Selection,
    pub repository: &'a RepositoryId,
    pub may_correct: bool,
    pub may_name_clone: bool,
    /// `None` in an export, whose reader may have no server to be led to.
    pub state: Option<SessionState>,
}

#[derive(Default)]
pub(super) struct Link<'a> {
    pub text: &'a str,
    pub class: &'static str,
    /// Shown on hover.
    pub hint: Option<String>,
    /// It is lit with this, and lights what goes with it.
    pub about: Option<Pointed>,
}

impl<'a> Link<'a> {
    pub fn new(class: &'static str, text: &'a str) -> Self {
        Self { text, class, ..Self::default() }
    }
}

pub(super) fn button(text: &str, to: &Selection, is_on: bool) -> AnyView {
    option("button", prose(text), to.href(), is_on)
}

/// Where a symbol stands, if its name does not tell it from the others in its list.
pub(super) fn place_among<'a>(symbol: &NamedSymbol, mut list: impl Iterator<Item = &'a NamedSymbol>) -> Slot {
    list.any(|other| other.name == symbol.name && other.id != symbol.id).then(|| muted(&symbol.place()))
}

impl Viewer<'_> {
    pub fn link(&self, to: Option<Selection>, Link { text, class, hint, about }: Link<'_>) -> AnyView {
        let (Some(state), Some(to)) = (self.state, to) else { return hinted(class, text, hint) };
        let Some(about) = about else {
            return view! { <a class=named(class) title=hint href=to.href()>{prose(text)}</a> }.erased();
        };
        let node = if let Pointed::Node(id) = about { Some(id.to_string()) } else { None };
        let step = if let Pointed::Step(number) = about { Some(number) } else { None };
        let is_lit = move || state.lit.read().has(about);
        view! { <a class=named(class) title=hint href=to.href() data-node=node data-step-link=step data-lit=is_lit>{prose(text)}</a> }
            .erased()
    }

    pub fn node_link(&self, id: NodeId, link: Link<'_>) -> AnyView {
        self.link(Some(self.selection.on_symbol(id)), Link { about: Some(Pointed::Node(id)), ..link })
    }

    pub fn step_link(&self, step: u32, link: Link<'_>) -> AnyView {
        self.link(Some(self.selection.at_step(step)), Link { about: Some(Pointed::Step(step)), ..link })
    }

    pub fn symbol(&self, symbol: &NamedSymbol) -> AnyView {
        let NamedSymbol { id, name, is_guess, .. } = symbol;
        let hint = Some(symbol.place()).filter(|place| !place.is_empty());
        self.node_link(*id, Link { hint, ..Link::new(if *is_guess { "guess" } else { "" }, &ticked(name)) })
    }

    /// The start of a row: its sentence and its number.
    pub fn step_parts(&self, NamedStep { number, sentence, outcome }: &NamedStep) -> Vec<AnyView> {
        let class = if *outcome == Outcome::Failed { "red" } else { "" };
        vec![self.step_link(*number, Link::new(class, sentence)), muted(&format!("step {number}"))]
    }

    /// The first `limit` rows, and the rest in a fold.
    pub fn rows(&self, limit: usize, mut rows: impl ExactSizeIterator<Item = Vec<AnyView>>) -> Slot {
        self.erased_rows(limit, &mut rows)
    }

    fn erased_rows(&self, limit: usize, rows: &mut dyn ExactSizeIterator<Item = Vec<AnyView>>) -> Slot {
        let rest = rows.len().saturating_sub(limit);
        let first = list("rows", rows.take(limit).map(row).collect())?;
        let more =
            self.closed_fold("more", &format!("{rest} more"), rest, &mut || list("rows", rows.map(row).collect()));
        Some(slots([Some(first), more]))
    }

    /// What is closed would otherwise be patched at every live event.
    pub fn closed_fold(
        &self,
        class: &'static str,
        summary: &str,
        entries: usize,
        content: &mut dyn FnMut() -> Slot,
    ) -> Slot {
        let wanted = self.state.map(|state| state.wants_long_lists);
        let is_drawn = entries <= LONG_LIST || wanted.is_none_or(|wanted| wanted.get());
        let content = if is_drawn { Some(content()?) } else { None };
        let draw = move |_: leptos::ev::Event| wanted.into_iter().for_each(|wanted| set_if_new(wanted, true));
        Some(
            view! { <details class=named(class) on:toggle=draw><summary>{prose(summary)}</summary>{content}</details> }
                .erased(),
        )
    }
}
