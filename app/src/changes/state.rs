//! What the page of a change holds.

use crate::browser::reveal;
use crate::forms::{Action, Request};
use crate::live::Live;
use crate::parts::set_if_new;
use crate::place::Place;
use crate::queries::ask;
use leptos::prelude::*;
use serde::de::DeserializeOwned;
use sightline_model::NodeId;
use sightline_screen::Address;
use sightline_screen::pages::changes::{ChangesPage, LinePlace, OutlineEntry};
use sightline_screen::pages::requests::MarkViewed;
use std::collections::BTreeSet;

#[derive(Clone, Copy)]
pub(super) struct ChangeState {
    pub place: Place,
    pub page: RwSignal<ChangesPage>,
    /// Whole, once that has arrived.
    pub outline: RwSignal<Vec<OutlineEntry>>,
    pub viewed: RwSignal<BTreeSet<NodeId>>,
    /// The hunk that is being read.
    pub current: RwSignal<Option<NodeId>>,
    pub noting: RwSignal<Option<Noting>>,
    pub is_split: Memo<bool>,
    /// Which change this is, and how its hunks are arranged.
    pub asked: Memo<Address>,
    pub version: Memo<NodeId>,
    pub live: Live,
}

/// A note is being written.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Noting {
    pub hunk: NodeId,
    /// Absent where the form asks which.
    pub line: Option<LinePlace>,
}

impl ChangeState {
    pub fn new(page: RwSignal<ChangesPage>, scope: Memo<Address>, place: Place) -> Self {
        let state = Self {
            place,
            page,
            outline: RwSignal::new(page.read().outline.clone()),
            viewed: RwSignal::new(page.read().viewed.iter().copied().collect()),
            current: RwSignal::new(None),
            noting: RwSignal::new(None),
            is_split: Memo::new(move |_| place.get("diff") == "split"),
            asked: Memo::new(move |_| super::data_address(scope, place)),
            version: Memo::new(move |_| page.read().version),
            live: expect_context(),
        };
        Effect::new(move || set_if_new(state.viewed, page.read().viewed.iter().copied().collect()));
        if page.read_untracked().files_to_come > 0 {
            // A frame later, so that the page's feed is listening and the start has been drawn.
            Effect::new(move || request_animation_frame(move || state.live.refresh()));
        }
        state.keep_outline();
        state
    }

    /// Asks for a part of this version of the change. If the server has another by now, the page is fetched again.
    pub fn ask_for<T: DeserializeOwned>(
        self,
        part: &str,
        keys: &[(&str, String)],
        take: impl FnOnce(Result<T, String>) + 'static,
    ) {
        let address = self.asked.read_untracked().moved_to(&format!("/api/pages/changes/{part}"));
        let address = keys
            .iter()
            .fold(address.with("version", self.version.get_untracked()), |it, (key, value)| it.with(key, value));
        ask(address.href(), move |answer: Result<Option<T>, String>| {
            answer.transpose().map_or_else(|| self.live.refresh(), take)
        });
    }

    fn keep_outline(self) {
        let start =
            Memo::new(move |_| self.page.with(|page| (page.version, page.outline.clone(), page.outline_length)));
        Effect::new(move || {
            let (_, entries, length) = start.get();
            let is_whole = entries.len() == length as usize;
            // The old end stands in until the new one has come, so the list keeps its scroll.
            if is_whole || !self.outline.read_untracked().starts_with(&entries) {
                set_if_new(self.outline, entries);
            }
            if !is_whole && !self.live.is_lost.get() {
                self.ask_for("outline", &[], move |whole| match whole {
                    Ok(whole) => set_if_new(self.outline, whole),
                    Err(_) => self.live.refresh(),
                });
            }
        });
    }

    /// A link to a hunk opens the fold that it is in.
    pub fn address_of(self, hunk: NodeId, is_folded: bool) -> Address {
        let address = self.place.address.read().without(super::PANE).with("hunk", hunk);
        if is_folded { address.with("folded", "shown").without("only") } else { address }
    }

    pub fn link_to(self, hunk: NodeId) -> Address {
        self.address_of(hunk, !self.outline.read().iter().any(|entry| entry.hunk == hunk && entry.batch.is_some()))
    }

    pub fn turn_to(self, hunk: NodeId, batch: usize) {
        self.current.set(Some(hunk));
        reveal(&format!("#hunk-{hunk}"), &format!("#batch-{batch}"));
    }

    pub fn toggle_viewed(self, hunk: NodeId) -> Action {
        let request = move |_: &[String]| {
            let repository = self.page.read().heading.repository.clone();
            Request::new(
                "/api/forms/viewed",
                &MarkViewed { repository, hunk, is_viewed: !self.viewed.read().contains(&hunk) },
            )
        };
        Action::new(format!("viewed {hunk}"), request)
    }
}
