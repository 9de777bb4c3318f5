//! How sessions come in: dropped logs, and the agents' own folders.

use crate::erasing::Erase;
use crate::forms::{Action, Request};
use crate::live::Live;
use crate::parts::*;
use crate::queries::{parse, post};
use leptos::prelude::*;
use sightline_model::Imported;
use sightline_model::text::count;
use sightline_screen::Address;
use sightline_screen::pages::inbox::{Following, InboxPage, Offer};
use sightline_screen::pages::requests::Consent;
use sightline_screen::words::and_list;

struct Import {
    file: String,
    /// Absent while it is under way.
    outcome: Option<Result<Vec<Imported>, String>>,
}

#[derive(Clone, Copy)]
pub(super) struct Imports {
    all: RwSignal<Vec<Import>>,
    live: Live,
}

impl Imports {
    pub fn new(live: Live) -> Self {
        Self { all: RwSignal::default(), live }
    }

    pub fn send(self, files: Option<web_sys::FileList>) {
        let files: Vec<_> =
            files.iter().flat_map(|files| (0..files.length()).filter_map(|index| files.get(index))).collect();
        let first = self.all.read().len();
        self.all.write().extend(files.iter().map(|file| Import { file: file.name(), outcome: None }));
        leptos::task::spawn_local(async move {
            for (position, file) in (first..).zip(files) {
                let outcome = post("/api/import", file.into()).await.and_then(|json| parse(&json));
                self.all.try_update(|all| all[position].outcome = Some(outcome));
                self.live.refresh();
            }
        });
    }

    pub fn button(self) -> AnyView {
        view! {
            <label class="button import" title="Or drop a log anywhere on this page">
                "Import"
                <input type="file" multiple on:change:target=move |event| self.send(event.target().files()) />
            </label>
        }
        .erased()
    }

    pub fn notices(self) -> AnyView {
        reactive(move || Some(boxed("imports", self.all.read().iter().rev().map(notice).collect())))
    }
}

fn notice(Import { file, outcome }: &Import) -> Slot {
    let session = |it: &Imported| {
        let warnings = it.warnings.iter().map(|warning| muted(warning));
        let name = link("", &format!("Imported {file}"), &Address::of_session(&it.session_id));
        paragraph("notice", [name].into_iter().chain(warnings).collect())
    };
    match outcome {
        None => Some(paragraph("notice", vec![text(&format!("Importing {file}…"))])),
        Some(Ok(sessions)) => each(sessions.iter().map(session)),
        Some(Err(message)) => Some(paragraph("notice red", vec![text(&format!("{file}: {message}"))])),
    }
}

pub(crate) fn discover_button(name: &str, wanted: bool) -> Slot {
    Action::new("discover".into(), move |_| Request::new("/api/forms/discover", &Consent { wanted })).form(name)
}

fn following(Following { done, waiting, next, faults, .. }: &Following) -> AnyView {
    let status = match waiting {
        0 => format!("Following the agents' logs; {} read.", count(*done, "log")),
        left => format!("Reading the agents' logs, newest first: {done} of {}.", done + left),
    };
    let queue = next.iter().map(|(path, written)| row(vec![text(path), dated("", Some(*written))]));
    let failed = faults.iter().map(|(path, cause)| row(vec![text(path), muted(cause)]));
    slots([
        aside(&status),
        fold(&format!("{} found and waiting", count(*waiting, "log")), false, list("rows", queue.collect())),
        fold(&format!("{} could not be read", count(faults.len(), "log")), false, list("rows", failed.collect())),
    ])
}

fn offer_to_connect(page: &InboxPage) -> Slot {
    let Some(Offer::Connect(agents)) = &page.offer else { return None };
    let offer = format!("Connected, {} can ask the graph, and be warned before breaking a call. ", and_list(agents));
    Some(paragraph("", vec![muted(&offer), link("", "See what that writes", &Address::at("/settings"))]))
}

pub(super) fn progress(page: &InboxPage) -> Slot {
    let analysed = page.stored - page.being_analysed;
    let working = format!("Working out verdicts, newest first: {analysed} of {}.", page.stored);
    any_of([
        page.following.as_ref().map(following),
        offer_to_connect(page),
        aside(&working).filter(|_| page.being_analysed > 1),
        aside("Nothing needs a look, so all sessions are shown.")
            .filter(|_| page.is_fallback && page.being_analysed == 0 && !page.groups.is_empty()),
    ])
}

pub(super) fn first_steps(page: &InboxPage) -> AnyView {
    let discovery = match &page.offer {
        Some(Offer::Follow(agents)) => {
            let found = match agents.is_empty() {
                true => {
                    "No coding agent keeps logs on this machine yet. Sightline can follow them once one does.".into()
                }
                false => format!(
                    "This machine has the logs of {}. Sightline can read them and follow new ones; they stay here.",
                    and_list(agents)
                ),
            };
            any_of([line(text(&found)), discover_button("Find my agents' sessions", true)])
        }
        _ => None,
    };
    let sending = || {
        slots([
            line(text("To bring in one log, drop it here or import it. To see an agent as it works, connect it.")),
            plain("sightline import SESSION.jsonl\nsightline connect claude-code --write"),
            line(text(
                "If the session ran on another machine, add `--repo DIR` with a clone, so that callers can be found.",
            )),
            line(text("To watch an example first, run `sightline demo`.")),
        ])
    };
    boxed("empty blocks", vec![heading(vec![text("No sessions yet")]), discovery, page.rights.may_send.then(sending)])
}
