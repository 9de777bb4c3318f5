//! The task, the verdict in three counts, the strip that is also the scrubber, and the tabs.

use super::state::{SessionState, api_url};
use crate::erasing::Erase;
use crate::parts::*;
use crate::title::PageTitle;
use leptos::prelude::*;
use sightline_model::{Counts, SessionId, Tone};
use sightline_screen::{Mode, Selection, Tab, words};

/// Beyond this many steps, the bars stand closer.
const DENSE: u32 = 100;

pub(super) fn headlines(counts: Counts) -> AnyView {
    let badge =
        if counts.changed_nothing() { styled("verdict muted", counts.badge()) } else { verdict(counts.verdict) };
    let chips = counts.headlines().map(|(strong, rest, level)| chip(level, format!("{strong} {rest}").trim_end()));
    (badge, Vec::from(chips)).erased()
}

fn exports(session: &SessionId) -> Slot {
    let formats =
        [("html", "Download as one page"), ("markdown", "Download as Markdown"), ("sightline", "Download a bundle")];
    let offer = |(format, name): (&str, &str)| {
        download("entry", name, format!("{}?format={format}", api_url(session, "export")))
    };
    menu("exports", "Export", each(formats.map(offer)))
}

fn views(selection: &Selection) -> AnyView {
    let shown_mode = selection.mode.filter(|&mode| mode != Mode::Inside);
    let tab = |name: &str, tab: Tab| (name.into(), selection.on_tab(tab).href(), selection.tab == tab);
    let graph = |name: &str, mode: Option<Mode>| {
        (name.into(), selection.in_mode(mode).href(), selection.tab == Tab::Graph && shown_mode == mode)
    };
    tabs(vec![
        graph("Graph", None),
        tab("Changes", Tab::Changes),
        tab("Conversation", Tab::Conversation),
        graph("Impact", Some(Mode::Impact)),
        graph("Path taken", Some(Mode::Path)),
        tab("Cost", Tab::Cost),
    ])
}

#[component]
pub(super) fn Header(state: SessionState, is_playing: RwSignal<bool>) -> impl IntoView {
    let outline = state.outline;
    let title = Memo::new(move |_| outline.read().summary.title.clone());
    let counts = Memo::new(move |_| outline.read().summary.counts);
    let opened_with = outline.read_untracked().summary.steps;
    let is_live = move || outline.read().summary.steps != opened_with && !state.live.is_lost.get();
    view! {
        <PageTitle text=title />
        <header class="summary">
            <div class="task">
                <h1 title=title>{title}</h1>
                <p class="muted">{move || words::facts(&outline.read().summary)}<span class="green">{move || is_live().then_some(" · ● live")}</span></p>
            </div>
            <div class="headlines">{move || counts.get().map(headlines)}{exports(&state.selection.read_untracked().session)}</div>
            <div class="scrubber">
                <button class:on=is_playing on:click=move |_| is_playing.update(|it| *it = !*it)>{move || if is_playing.get() { "Pause" } else { "Play" }}</button>
                <Strip state />
            </div>
            {move || views(&state.selection.read())}
        </header>
    }
    .erased()
}

#[component]
fn Strip(state: SessionState) -> impl IntoView {
    let total = Memo::new(move |_| state.outline.read().summary.steps);
    let bars = Memo::new(move |_| state.outline.read().bars.clone());
    let selected = move || state.reading.get().or(state.selection.read().step);
    let bar = |tone: Tone| view! { <i class=tone.as_str()></i> };
    let scrub = move |event: leptos::ev::PointerEvent| {
        if event.buttons() == 1 && total.get() > 0 {
            let bounds = event_target::<web_sys::Element>(&event).get_bounding_client_rect();
            let share = (f64::from(event.client_x()) - bounds.left()) / bounds.width();
            state.scrub_to(((share * f64::from(total.get())) as u32 + 1).min(total.get()));
        }
    };
    let nudge = move |event: leptos::ev::KeyboardEvent| {
        let current = selected().unwrap_or(total.get());
        let wanted = match event.key().as_str() {
            "ArrowLeft" => current.saturating_sub(1),
            "ArrowRight" => current.saturating_add(1),
            "Home" => 1,
            "End" => total.get(),
            _ => return,
        };
        if (1..=total.get()).contains(&wanted) {
            state.scrub_to(wanted);
        }
    };
    let percent = move |steps: u32| {
        let hundredths = u64::from(steps) * 10_000 / u64::from(total.get().max(1));
        format!("{}.{:02}%", hundredths / 100, hundredths % 100)
    };
    let playhead = move |step: u32| view! { <b style=format!("left:{};width:{}", percent(step - 1), percent(1))></b> };
    view! {
        <div
            class="strip" class:dense=move || { total.get() > DENSE } role="slider" tabindex="0" aria-label="Step"
            aria-valuemin="0" aria-valuemax=total aria-valuenow=move || selected().unwrap_or(total.get())
            on:pointerdown=scrub on:pointermove=scrub on:keydown=nudge
        >
            <span class="bars">{move || bars.get().into_iter().map(bar).collect_view()}</span>
            {move || selected().filter(|step| (1..=total.get()).contains(step)).map(playhead)}
        </div>
    }
}
