//! The task, the verdict in three counts, and the strip that is also the scrubber.

use super::Place;
use super::timeline::tone;
use crate::live::Live;
use crate::parts::{Headlines, VerdictBadge, duration};
use leptos::prelude::*;
use leptos_meta::Title;
use sightline_model::text::count;
use sightline_model::{SessionView, Step};

/// More bars than this would be thinner than a pixel or two.
const MAX_BARS: usize = 320;

#[component]
pub(super) fn Header(view: Memo<SessionView>, place: Place, live: Live) -> impl IntoView {
    let summary = Memo::new(move |_| view.read().summary.clone());
    let facts = move || {
        let summary = summary.read();
        let commit = summary.base.commit.as_ref().map(|commit| {
            format!("{} {commit:.7}", summary.base.branch.as_ref().map_or("at".into(), |it| format!("{it} at")))
        });
        let length = summary.started.zip(summary.ended).map(|(started, ended)| duration(started, ended));
        let parts = [
            summary.repository.clone(),
            commit,
            Some(summary.format.clone()),
            Some(count(summary.steps, "step")),
            length,
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
    };
    view! {
        <Title text=move || format!("{} · Sightline", summary.read().title) />
        <header class="summary">
            <div class="task">
                <h1 title=move || summary.read().title.clone()>{move || summary.read().title.clone()}</h1>
                <p class="muted">
                    {facts}
                    {move || (live.updates.get() > 0 && !live.is_lost.get()).then(|| view! { <span class="green">" · ● live"</span> })}
                </p>
            </div>
            <div class="headlines">
                {move || summary.read().counts.map(|counts| view! { <VerdictBadge verdict=counts.verdict /><Headlines counts /> })}
            </div>
            <Strip view place />
        </header>
    }
}

#[component]
fn Strip(view: Memo<SessionView>, place: Place) -> impl IntoView {
    let total = Memo::new(move |_| view.read().steps.len() as u32);
    let selected = move || place.selection.read().step;
    let bars = move || {
        let view = view.read();
        // A bar that stands for several steps shows the one that matters most.
        let weight = |step: &&Step| ["failed", "edit", "test", "read"].iter().rev().position(|it| *it == tone(step));
        let bar = |steps: &[Step]| view! { <i class=steps.iter().max_by_key(weight).map(tone) style:flex-grow=steps.len().to_string()></i> };
        view.steps.chunks(view.steps.len().div_ceil(MAX_BARS).max(1)).map(bar).collect_view()
    };
    let scrub = move |event: leptos::ev::PointerEvent| {
        let bounds = event_target::<web_sys::Element>(&event).get_bounding_client_rect();
        let share = (f64::from(event.client_x()) - bounds.left()) / bounds.width();
        if event.buttons() == 1 && total.get() > 0 {
            place.scrub_to(((share * f64::from(total.get())) as u32 + 1).min(total.get()));
        }
    };
    let nudge = move |event: leptos::ev::KeyboardEvent| {
        let current = selected().unwrap_or(total.get());
        let wanted = match event.key().as_str() {
            "ArrowLeft" => current.saturating_sub(1),
            "ArrowRight" => current + 1,
            "Home" => 1,
            "End" => total.get(),
            _ => return,
        };
        if (1..=total.get()).contains(&wanted) {
            place.scrub_to(wanted);
        }
    };
    let percent = move |steps: u32| format!("{}%", f64::from(steps) * 100.0 / f64::from(total.get().max(1)));
    view! {
        <div
            class="strip"
            class:dense=move || { total.get() > 100 }
            role="slider"
            tabindex="0"
            aria-label="Step"
            aria-valuemin="0"
            aria-valuemax=total
            aria-valuenow=move || selected().unwrap_or(total.get())
            on:pointerdown=scrub
            on:pointermove=scrub
            on:keydown=nudge
        >
            {bars}
            {move || selected().filter(|step| (1..=total.get()).contains(step)).map(|step| view! { <b style:left=percent(step - 1) style:width=percent(1)></b> })}
        </div>
    }
}
