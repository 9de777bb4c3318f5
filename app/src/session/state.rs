//! What the screen holds, and where it comes from. Once the session has arrived, the browser works out the outline and
//! most scenes by itself. It asks the server until then, and for a scene that needs the whole repository.

use crate::live::Live;
use crate::parts::set_if_new;
use crate::place::Place;
use crate::queries::{UNREACHABLE, get, parse};
use leptos::prelude::*;
use sightline_model::{SessionId, url_encode};
use sightline_screen::conversation::Opening;
use sightline_screen::{Lit, Outline, Pointed, Replica, Scene, Screen, Selection};

#[derive(Clone, Copy)]
pub(super) struct SessionState {
    pub place: Place,
    pub live: Live,
    pub selection: Memo<Selection>,
    pub outline: RwSignal<Outline>,
    pub shown: RwSignal<Shown>,
    /// Worked out ahead, from the session as it is now.
    pub upcoming: RwSignal<Option<Shown>>,
    /// Why what is shown is not what is selected.
    pub failure: RwSignal<Option<String>>,
    pub scrolled: RwSignal<Option<Scrolled>>,
    pub lit: Memo<Lit>,
    /// The server's start of the conversation, which serves until the session has arrived.
    pub opening: RwSignal<Opening>,
    /// The step that the reader of the conversation has scrolled to.
    pub reading: RwSignal<Option<u32>>,
    pub replica: RwSignal<Replica>,
    /// The reader has opened the rest of a long list, which is not drawn before.
    pub wants_long_lists: RwSignal<bool>,
    pointed: RwSignal<Option<Pointed>>,
    requests: StoredValue<Requests>,
}

/// A scene, and the selection that it is of. That lags behind the address while the server is being asked.
pub(super) struct Shown {
    pub selection: Selection,
    pub scene: Scene,
}

/// Where the reader has scrolled the timeline to. It holds until another step is chosen.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Scrolled {
    pub unit: u32,
    pub with_step: Option<u32>,
}

/// Requests are numbered, so that a late answer never replaces a later scene.
#[derive(Default)]
struct Requests {
    sent: u32,
    settled: u32,
    /// What the latest is for, until it is answered.
    awaited: Option<Selection>,
    /// The session has changed since the latest was sent.
    is_outdated: bool,
}

pub(super) fn api_url(session: &SessionId, route: &str) -> String {
    format!("/api/sessions/{}/{route}", url_encode(session))
}

pub(super) fn screen_url(selection: &Selection) -> String {
    api_url(&selection.session, "screen") + &selection.query()
}

impl SessionState {
    /// `first` is the server's answer for `opened_with`.
    pub fn new(place: Place, live: Live, selection: Memo<Selection>, opened_with: Selection, first: Screen) -> Self {
        let replica = RwSignal::new(Replica::default());
        let pointed = RwSignal::new(None);
        let lit = Memo::new(move |_| {
            let lit_by = |pointed| Some(Lit::by(pointed, replica.read().projection.as_ref()?));
            pointed.get().and_then(lit_by).unwrap_or_default()
        });
        let state = Self {
            place,
            live,
            selection,
            outline: RwSignal::new(first.outline),
            shown: RwSignal::new(Shown { selection: opened_with, scene: first.scene }),
            upcoming: RwSignal::new(None),
            failure: RwSignal::new(None),
            scrolled: RwSignal::new(None),
            lit,
            opening: RwSignal::new(first.conversation.unwrap_or_default()),
            reading: RwSignal::new(None),
            wants_long_lists: RwSignal::new(false),
            pointed,
            replica,
            requests: StoredValue::default(),
        };
        state.keep_replica();
        state.keep_outline();
        state.keep_scene();
        state
    }

    /// Of the browser's copy of the session, once it has one.
    pub fn revision(self) -> Option<i64> {
        self.replica.read().projection.as_ref().map(|projection| projection.revision)
    }

    pub fn point_at(self, pointed: Option<Pointed>) {
        set_if_new(self.pointed, pointed);
    }

    pub fn go(self, selection: &Selection) {
        self.place.go(&selection.href());
    }

    /// Back does not have to retrace each step.
    pub fn scrub_to(self, step: u32) {
        let selection = self.selection.get_untracked();
        match selection.step {
            None => self.go(&selection.scrubbed_to(step)),
            Some(current) if current != step => self.place.scrub_to(selection.scrubbed_to(step).address()),
            Some(_) => {}
        }
    }

    fn keep_replica(self) {
        let url = move || {
            format!("{}?after={}", api_url(&self.selection.read().session, "deltas"), self.replica.read().revision())
        };
        self.live.listen(url, move |text| match parse(&text) {
            Ok(message) => {
                self.replica.maybe_update(|replica| replica.take(message));
                self.upcoming.write_untracked().take();
                set_if_new(self.live.is_lost, false);
            }
            Err(message) => self.failure.set(Some(message)),
        });
    }

    fn keep_outline(self) {
        // A search reads every step, so it is not done again for a move.
        let filter = Memo::new(move |_| self.selection.read().settings.filter.clone());
        let kept = Memo::new(move |_| filter.read().apply(self.replica.read().projection.as_ref()?));
        Effect::new(move || {
            let replica = self.replica.read();
            let Some(projection) = &replica.projection else { return };
            let selection = self.selection.read();
            let scrolled = self.scrolled.get().filter(|it| selection.step.is_none() || selection.step == it.with_step);
            let around = scrolled.map(|it| it.unit);
            self.outline.set(Outline::new(
                projection,
                &replica.annotations,
                &selection,
                kept.read().as_deref(),
                around,
            ));
        });
    }

    fn keep_scene(self) {
        Effect::new(move |earlier: Option<()>| {
            self.live.updates.track();
            let selection = self.selection.get();
            let replica = self.replica.read();
            let ready = self.upcoming.write_untracked().take_if(|it| it.selection == selection);
            match ready.map(|it| Ok(it.scene)).or_else(|| replica.scene(&selection)) {
                Some(scene) => {
                    self.requests
                        .update_value(|it| *it = Requests { sent: it.sent, settled: it.sent, ..Default::default() });
                    self.show(selection, scene.map_err(|error| error.to_string()));
                }
                None if earlier.is_none() && self.shown.read_untracked().selection == selection => {}
                None => self.ask_server(selection),
            }
        });
    }

    fn show(self, selection: Selection, scene: Result<Scene, String>) {
        set_if_new(self.failure, scene.as_ref().err().cloned());
        let is_new = |scene: &Scene| self.shown.with_untracked(|it| it.selection != selection || it.scene != *scene);
        if let Some(scene) = scene.ok().filter(is_new) {
            self.shown.set(Shown { selection, scene });
        }
    }

    fn ask_server(self, selection: Selection) {
        let number = {
            let mut requests = self.requests.write_value();
            // A busy session would otherwise pile up requests for one view.
            requests.is_outdated = requests.awaited.as_ref() == Some(&selection);
            if requests.is_outdated {
                return;
            }
            requests.awaited = Some(selection.clone());
            requests.sent += 1;
            requests.sent
        };
        leptos::task::spawn_local(async move {
            let answer = get(&screen_url(&selection)).await.and_then(|json| parse(&json));
            // The reader may have left the page meanwhile.
            let Some(mut requests) = self.requests.try_write_value().filter(|it| number > it.settled) else { return };
            requests.settled = number;
            let asks_again = number == requests.sent && requests.awaited.take().is_some() && requests.is_outdated;
            drop(requests);
            self.take_answer(selection.clone(), answer);
            if asks_again {
                self.ask_server(selection);
            }
        });
    }

    fn take_answer(self, selection: Selection, answer: Result<Screen, String>) {
        match answer {
            Ok(Screen { outline, scene, conversation }) => {
                set_if_new(self.live.is_lost, false);
                if self.replica.read_untracked().projection.is_none() {
                    self.outline.set(outline);
                    conversation.into_iter().for_each(|opening| self.opening.set(opening));
                }
                self.show(selection, Ok(scene));
            }
            // What is on the page stays, with any draft in it.
            Err(message) if message == UNREACHABLE => self.live.is_lost.set(true),
            Err(_) if self.live.is_lost.get_untracked() => {}
            Err(message) => self.show(selection, Err(message)),
        }
    }
}
