//! The hunks, in batches that are fetched as the reader nears them.

use super::card::card;
use super::state::ChangeState;
use super::{findings, pipeline};
use crate::browser::{follow_reading, press};
use crate::erasing::Erase;
use crate::keys::on_key;
use crate::parts::*;
use leptos::html::Div;
use leptos::prelude::*;
use sightline_model::NodeId;
use sightline_screen::pages::changes::{Batch, HunkCard};
use std::sync::Arc;

const LINE_PIXELS: u32 = 20;

/// A batch's cards, and what they were made from.
#[derive(Clone)]
struct Fetched {
    version: NodeId,
    batch: Batch,
    cards: Vec<Arc<HunkCard>>,
}

impl Fetched {
    fn new(version: NodeId, batch: Batch, cards: Vec<HunkCard>) -> Self {
        Self { version, batch, cards: cards.into_iter().map(Arc::new).collect() }
    }

    /// Each card, with the heading before it and a key that differs when either does.
    fn keyed_cards(&self) -> impl Iterator<Item = (String, Option<&String>, &Arc<HunkCard>)> {
        self.cards.iter().map(|card| {
            let heading = self.batch.headings.iter().find(|(first, _)| *first == card.position).map(|(_, words)| words);
            (format!("{} {} {}", card.digest, card.position, heading.map_or("", String::as_str)), heading, card)
        })
    }
}

pub(super) fn pane(state: ChangeState) -> AnyView {
    let pane = NodeRef::<Div>::new();
    follow_reading(pane, move |mark| set_if_new(state.current, mark.parse().ok()));
    turn_to_the_address(state);
    on_key(move |key| take_key(key, state));
    Effect::watch(
        move || state.asked.read().without("folded"),
        move |now, before, _| {
            pane.get_untracked().filter(|_| before != Some(now)).into_iter().for_each(|pane| pane.set_scroll_top(0));
        },
        false,
    );
    let heights = Memo::new(move |_| state.page.read().batches.iter().map(|batch| batch.lines * LINE_PIXELS).collect());
    view! {
        <div class="reading hunks" tabindex="0" role="region" aria-label="Changes" node_ref=pane>
            <div class="blocks">{reactive(move || above(state))}</div>
            {in_parts("batch", heights, 1, move |position, is_near| batch(state, position, is_near))}
            {reactive(move || below(state))}
        </div>
    }
    .erased()
}

fn turn_to_the_address(state: ChangeState) {
    let target = Memo::new(move |_| {
        let hunk: NodeId = state.place.address.read().parsed("hunk")?;
        Some((hunk, state.outline.read().iter().find(|entry| entry.hunk == hunk)?.batch?))
    });
    Effect::new(move |shown: Option<Option<NodeId>>| {
        let (hunk, batch) = target.get()?;
        // A live update may move it to another batch, while the reader has gone on.
        if shown.flatten() != Some(hunk) {
            state.turn_to(hunk, batch);
        }
        Some(hunk)
    });
}

fn take_key(key: &str, state: ChangeState) -> bool {
    let shown: Vec<(NodeId, usize)> =
        state.outline.read().iter().filter_map(|entry| Some((entry.hunk, entry.batch?))).collect();
    let current = shown.iter().position(|(hunk, _)| Some(*hunk) == state.current.get());
    let go = |position: usize| shown.get(position).into_iter().for_each(|&(hunk, batch)| state.turn_to(hunk, batch));
    let press_own = |control: &str| {
        shown.get(current.unwrap_or(0)).is_some_and(|(hunk, _)| press(&format!("#hunk-{hunk} {control}")))
    };
    match key {
        "j" => go(current.map_or(0, |position| position + 1)),
        "k" => go(current.unwrap_or(0).saturating_sub(1)),
        "v" if press_own(".viewed") => go(current.unwrap_or(0) + 1),
        "n" => return press_own(".add-note"),
        "s" => state.place.replace(&state.place.address.read_untracked().toggling("diff", "split").href()),
        _ => return false,
    }
    true
}

fn above(state: ChangeState) -> Slot {
    let page = state.page.read();
    any_of([
        page.heading.pipeline.as_ref().and_then(pipeline::errors),
        each(page.heading.caveats.iter().filter_map(|caveat| aside(caveat))),
        each(
            page.heading
                .findings
                .iter()
                .filter(|it| it.hunk.is_none())
                .map(|it| findings::finding(it, Some(state), None)),
        ),
    ])
}

fn below(state: ChangeState) -> Slot {
    let page = state.page.read();
    let address = state.place.address.read().without("hunk");
    let is_unfolded = address.get("folded") == "shown";
    let folded = page.folded.as_ref().map(|what| {
        let toggle =
            switch(if is_unfolded { "Fold away" } else { "Show" }, &address.toggling("folded", "shown"), false);
        boxed(
            "box box-head folded",
            vec![
                Some(styled("facts", &format!("{}: {what}", if is_unfolded { "Shown" } else { "Folded" }))),
                Some(toggle),
            ],
        )
    });
    match &page.heading.pipeline {
        _ if page.files_to_come > 0 => Some(loading()),
        _ if folded.is_some() || !page.batches.is_empty() => folded,
        Some(run) if run.is_under_way => nothing("The review is under way", "This page fills in as it goes."),
        _ if page.hunks > 0 => nothing("Nothing is new", "You have viewed every hunk as it is now."),
        _ => nothing("No changes", "Nothing differs between the start and the end."),
    }
}

fn batch(state: ChangeState, position: usize, is_near: RwSignal<bool>) -> AnyView {
    let wanted = Memo::new(move |_| state.page.with(|page| Some((page.version, page.batches.get(position)?.clone()))));
    let opening = move || {
        let (version, batch) = wanted.get().filter(|_| position == 0)?;
        Some(Fetched::new(version, batch, state.page.read_untracked().opening.clone()))
    };
    let fetched = RwSignal::new(opening());
    let fault = RwSignal::new(None::<String>);
    let is_current = move |version, batch: &Batch| {
        fetched.read_untracked().as_ref().is_some_and(|it| it.version == version && it.batch == *batch)
    };
    Effect::new(move || {
        let Some((version, batch)) = wanted.get().filter(|(version, batch)| !is_current(*version, batch)) else {
            return;
        };
        if position == 0 {
            return fetched.set(opening());
        }
        // Cards of an older version stay in view until the new ones come. Those of another order would mislead.
        if !is_near.get() || fetched.read_untracked().as_ref().is_some_and(|it| it.version == version) {
            fetched.maybe_update(|fetched| fetched.take().is_some());
        }
        if is_near.get() && fault.read().is_none() {
            let hunks = Vec::from_iter(batch.hunks.iter().map(usize::to_string)).join(",");
            state.ask_for("hunks", &[("hunks", hunks)], move |cards| match cards {
                Ok(cards) => fetched.set(Some(Fetched::new(version, batch, cards))),
                Err(message) => fault.set(Some(message)),
            });
        }
    });
    Effect::watch(move || state.live.updates.get(), move |_, _, _| set_if_new(fault, None), false);
    let keys = move || fetched.read().iter().flat_map(Fetched::keyed_cards).map(|(key, ..)| key).collect();
    let one = move |key: String| {
        let fetched = fetched.read();
        let found = fetched.iter().flat_map(Fetched::keyed_cards).find(|(own, ..)| *own == key);
        found
            .map(|(_, heading, hunk)| slots([heading.map(|words| caption(words)), Some(card(hunk.clone(), state))]))
            .erased()
    };
    (keyed(keys, one), reactive(move || fault.read().as_deref().map(failure))).erased()
}
