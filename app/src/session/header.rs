//! The task, the verdict in three counts, and the strip that is also the scrubber.

use crate::blocks::labels;
use crate::live::Live;
use crate::place::Place;
use crate::title::PageTitle;
use leptos::prelude::*;
use sightline_model::page::Screen;

#[component]
pub(super) fn Header(screen: RwSignal<Screen>, place: Place, live: Live, is_playing: RwSignal<bool>) -> impl IntoView {
    let (title, headlines) =
        (Memo::new(move |_| screen.read().title.clone()), Memo::new(move |_| screen.read().headlines.clone()));
    let opened_with = screen.read_untracked().steps;
    let is_live = move || screen.read().steps != opened_with && !live.is_lost.get();
    view! {
        <PageTitle text=title />
        <header class="summary">
            <div class="task">
                <h1 title=title>{title}</h1>
                <p class="muted">{move || screen.read().facts.clone()}<span class="green">{move || is_live().then_some(" · ● live")}</span></p>
            </div>
            <div class="headlines">{move || labels(headlines.get())}</div>
            <div class="scrubber">
                <button class:on=is_playing on:click=move |_| is_playing.update(|it| *it = !*it)>{move || if is_playing.get() { "Pause" } else { "Play" }}</button>
                <Strip screen place />
            </div>
        </header>
    }
    .into_any()
}

#[component]
fn Strip(screen: RwSignal<Screen>, place: Place) -> impl IntoView {
    let (total, bars) = (Memo::new(move |_| screen.read().steps), Memo::new(move |_| screen.read().bars.clone()));
    let bar = |(tone, steps): (String, u32)| view! { <i class=tone style:flex-grow=steps.to_string()></i> };
    let scrub = move |event: leptos::ev::PointerEvent| {
        let bounds = event_target::<web_sys::Element>(&event).get_bounding_client_rect();
        let share = (f64::from(event.client_x()) - bounds.left()) / bounds.width();
        if event.buttons() == 1 && total.get() > 0 {
            place.scrub_to(((share * f64::from(total.get())) as u32 + 1).min(total.get()));
        }
    };
    let nudge = move |event: leptos::ev::KeyboardEvent| {
        let current = place.step().unwrap_or(total.get());
        let wanted = match event.key().as_str() {
            "ArrowLeft" => current.saturating_sub(1),
            "ArrowRight" => current.saturating_add(1),
            "Home" => 1,
            "End" => total.get(),
            _ => return,
        };
        if (1..=total.get()).contains(&wanted) {
            place.scrub_to(wanted);
        }
    };
    let percent = move |steps: u32| {
        let hundredths = u64::from(steps) * 10_000 / u64::from(total.get().max(1));
        format!("{}.{:02}%", hundredths / 100, hundredths % 100)
    };
    view! {
        <div
            class="strip" class:dense=move || { total.get() > 100 } role="slider" tabindex="0" aria-label="Step"
            aria-valuemin="0" aria-valuemax=total aria-valuenow=move || place.step().unwrap_or(total.get())
            on:pointerdown=scrub on:pointermove=scrub on:keydown=nudge
        >
            {move || bars.get().into_iter().map(bar).collect_view()}
            {move || place.step().filter(|step| (1..=total.get()).contains(step)).map(|step| view! { <b style:left=percent(step - 1) style:width=percent(1)></b> })}
        </div>
    }
}
