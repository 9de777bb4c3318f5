//! The sessions that are running, with a warning where two are in each other's way.

use super::column;
use crate::browser::{Preference, may_notify, notify};
use crate::erasing::Erase;
use crate::live::Live;
use crate::parts::*;
use crate::queries::page;
use leptos::prelude::*;
use sightline_model::text::one_line;
use sightline_model::{SessionId, Step, Verdict};
use sightline_screen::Address;
use sightline_screen::pages::inbox::RowState;
use sightline_screen::pages::live::{LivePage, RunningSession, ShownClash};
use std::collections::BTreeSet;
use std::time::Duration;

/// A session that falls silent sends no news, yet its card has to change, and at last to go.
const LOOK_AGAIN: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq)]
enum Notifications {
    Off,
    On,
    Refused,
}

pub(crate) fn running(live: Live) -> AnyView {
    live.follow_everything();
    Effect::new(move || {
        set_interval_with_handle(move || live.refresh(), LOOK_AGAIN)
            .into_iter()
            .for_each(|timer| on_cleanup(move || timer.clear()))
    });
    let show =
        |page: RwSignal<LivePage>| slots([Some(notifications(page)), Some(reactive(move || content(&page.read())))]);
    column("Live", "live-page", page(|| "/api/pages/live".into(), show))
}

/// Each with its session, its title and its text.
fn alarms(page: &LivePage) -> impl Iterator<Item = (&RunningSession, &'static str, &str)> {
    page.sessions.iter().flat_map(|it| {
        let finding = it.activity.findings.first().filter(|_| it.state == RowState::Judged(Verdict::Red));
        let words = it.activity.last_words.as_ref().filter(|_| it.waits_for_person);
        [
            finding.map(|(_, message)| (it, "Broken", message.as_str())),
            words.map(|words| (it, "Waiting for you", words.text.as_str())),
        ]
        .into_iter()
        .flatten()
    })
}

fn notifications(page: RwSignal<LivePage>) -> AnyView {
    let state = RwSignal::new(Notifications::Off);
    let turn_on = move || {
        leptos::task::spawn_local(async move {
            let is_granted = may_notify().await;
            Preference::Notifications.set(if is_granted { "on" } else { "" });
            state.try_set(if is_granted { Notifications::On } else { Notifications::Refused });
        });
    };
    let turn_off = move || {
        Preference::Notifications.set("");
        state.set(Notifications::Off);
    };
    Effect::new(move || {
        if !Preference::Notifications.get().is_empty() {
            turn_on();
        }
    });
    // What was so when the page opened is in view, and is no news.
    Effect::new(move |known: Option<BTreeSet<(SessionId, &'static str)>>| {
        let page = page.read();
        for (RunningSession { session, .. }, what, words) in
            alarms(&page).filter(|_| state.get_untracked() == Notifications::On)
        {
            if known.as_ref().is_some_and(|known| !known.contains(&(session.id.clone(), what))) {
                notify(
                    &format!("{what}: {}", session.title),
                    &one_line(words, 200),
                    &Address::of_session(&session.id).href(),
                );
            }
        }
        alarms(&page).map(|(it, what, _)| (it.session.id.clone(), what)).collect()
    });
    reactive(move || {
        buttons(match state.get() {
            Notifications::Off => vec![
                plain_button("", "Notify me", turn_on),
                muted("when a session turns red or waits for you, while this page is open."),
            ],
            Notifications::On => {
                vec![plain_button("on", "Stop notifying", turn_off), muted("You are notified while this page is open.")]
            }
            Notifications::Refused => vec![
                plain_button("", "Notify me", turn_on),
                styled("amber", "The browser does not allow this page to notify."),
            ],
        })
    })
}

fn content(LivePage { active_minutes, clashes, sessions }: &LivePage) -> Slot {
    let clash = |ShownClash { level, message, session, symbol }: &ShownClash| {
        line(link(banner_class(*level), message, &Address::of_session(session).with("focus", symbol)))
    };
    let advice = format!(
        "No session has done anything in the last {active_minutes} minutes. `sightline connect AGENT --write` makes an agent report here as it works."
    );
    any_of([each(clashes.iter().filter_map(clash)), each(sessions.iter().map(card)).map(|cards| group("cards", cards))])
        .or_else(|| nothing("Nothing is running", &advice))
}

fn card(running: &RunningSession) -> AnyView {
    let RunningSession { session, activity, .. } = running;
    let address = Address::of_session(&session.id);
    let step = |class, step: &Step| link(class, &step.sentence, &address.with("step", step.number));
    let facts = [
        activity
            .focus
            .as_ref()
            .map(|it| vec![link("", &ticked(&it.name), &address.with("focus", it.id)), muted("focus")]),
        activity.last_step.as_ref().map(|it| vec![step("", it), muted(&format!("step {}", it.number))]),
        activity.failing.as_ref().map(|it| vec![step("red", it), styled("red alarm", "tests failing")]),
    ];
    let reworked = running.reworked.iter().map(|(it, edits)| {
        vec![
            link("", &ticked(&it.name), &address.with("focus", it.id)),
            styled("amber", &format!("edited {edits} times")),
        ]
    });
    let words = activity.last_words.as_ref().map(|it| {
        slots([
            Some(said(&it.text)),
            line(link("muted", "Read the conversation", &Address::of_message(&session.id, it.message))),
        ])
    });
    let chips = [
        Some(state_chip(running.state)),
        running.waits_for_person.then(|| chip(Some(Verdict::Amber), "Waiting for you")),
        Some(small_strip(&activity.strip)),
    ];
    let content = slots([
        heading(vec![anchor("", address.href(), Some(session.title.clone()), session.title.clone().erased())]),
        Some(paragraph(
            "muted",
            [text(&format!("{} ·", running.facts))].into_iter().chain(running.ended.map(ago)).collect(),
        )),
        Some(boxed("buttons", chips.into())),
        running.error.as_deref().and_then(|error| banner(Verdict::Red, error)),
        each(activity.findings.iter().filter_map(|(rule, message)| banner(rule.level(), &format!("{message}.")))),
        section("Last words", words),
        list("rows", facts.into_iter().flatten().chain(reworked).map(row).collect()),
    ]);
    group("card", content)
}
