//! The task, the verdict in three counts, and the strip that is also the scrubber.

use super::parts::{styled, verdict};
use super::state::SessionState;
use crate::title::PageTitle;
use leptos::prelude::*;
use sightline_model::{Counts, Verdict};
use sightline_screen::{Bar, Tone, words};

/// Beyond this many steps, the bars stand closer.
const DENSE: u32 = 100;

pub(super) fn tone_class(tone: Tone) -> &'static str {
    match tone {
        Tone::Other => "other",
        Tone::Read => "read",
        Tone::Test => "test",
        Tone::Edit => "edit",
        Tone::Failed => "failed",
    }
}

pub(super) fn headlines(counts: Counts) -> AnyView {
    let badge =
        if counts.changed_nothing() { styled("verdict muted", counts.badge()) } else { verdict(counts.verdict) };
    let chip = |(strong, rest, level): (String, String, Option<Verdict>)| {
        let class = format!("chip {}", level.map_or("", Verdict::as_str));
        view! { <span class=class>{format!("{strong} {rest}").trim_end().to_owned()}</span> }
    };
    (badge, Vec::from(counts.headlines().map(chip))).into_any()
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
            <div class="headlines">{move || counts.get().map(headlines)}</div>
            <div class="scrubber">
                <button class:on=is_playing on:click=move |_| is_playing.update(|it| *it = !*it)>{move || if is_playing.get() { "Pause" } else { "Play" }}</button>
                <Strip state />
            </div>
        </header>
    }
    .into_any()
}

#[component]
fn Strip(state: SessionState) -> impl IntoView {
    let total = Memo::new(move |_| state.outline.read().summary.steps);
    let bars = Memo::new(move |_| state.outline.read().bars.clone());
    let selected = move || state.selection.read().step;
    let bar = |Bar { tone, steps }: Bar| view! { <i class=tone_class(tone) style=format!("flex-grow:{steps}")></i> };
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
            {move || bars.get().into_iter().map(bar).collect_view()}
            {move || selected().filter(|step| (1..=total.get()).contains(step)).map(playhead)}
        </div>
    }
}
