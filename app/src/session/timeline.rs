//! The steps. Those near the viewport are asked for and mounted, however many there are.

use crate::blocks::{Blocks, keyed, label, prose};
use crate::place::{Place, at_step};
use leptos::html::Div;
use leptos::prelude::*;
use sightline_model::page::{Screen, Timeline, TimelineRow};

/// The height of one unit in pixels.
const UNIT: u32 = 28;
/// The window is moved when the viewport comes this near its end, in units.
const MARGIN: u32 = 20;

#[component]
pub(super) fn Steps(
    timeline: RwSignal<Timeline>,
    screen: RwSignal<Screen>,
    place: Place,
    around: RwSignal<Option<(Option<u32>, u32)>>,
) -> impl IntoView {
    let (pane, overview, selected) =
        (NodeRef::<Div>::new(), Memo::new(move |_| place.overview()), Memo::new(move |_| place.step()));
    let visible = |pane: &web_sys::HtmlDivElement| {
        (pane.scroll_top() as u32 / UNIT, (pane.scroll_top() + pane.client_height()) as u32 / UNIT)
    };
    let fetch_what_is_visible = move || {
        let Some((first, last)) = pane.get_untracked().as_ref().map(visible) else { return };
        let Timeline { height, rows, .. } = &*timeline.read_untracked();
        let (start, end) = (rows.first().map_or(0, |it| it.top), rows.last().map_or(0, |it| it.top + it.height));
        if start > 2 && first < start + MARGIN || end < *height && last + MARGIN > end {
            around.set(Some((selected.get_untracked(), (first + last) / 2 / MARGIN * MARGIN)));
        }
    };
    let (top, height) = (Memo::new(move |_| timeline.read().selected), Memo::new(move |_| timeline.read().height));
    Effect::new(move |_| {
        let (top, pane) = (top.get()?, pane.get()?);
        request_animation_frame(move || {
            let (first, last) = visible(&pane);
            if top <= first || top + 1 >= last {
                pane.set_scroll_top((top.saturating_sub((last - first) / 2) * UNIT) as i32);
            }
        });
        Some(())
    });
    // With no step selected, the rows that arrive are the first, wherever the pane has been scrolled to.
    Effect::new(move || {
        if timeline.read().selected.is_none() {
            fetch_what_is_visible();
        }
    });
    // Someone who is at the end of a live session stays there.
    Effect::new(move |before: Option<u32>| {
        let (height, pane) = (height.get(), pane.get_untracked());
        let is_at_end = |pane: &web_sys::HtmlDivElement| {
            before.is_some_and(|before| before < height && visible(pane).1 + 1 >= before)
        };
        if let Some(pane) = pane
            .filter(|pane| is_at_end(pane) && untrack(|| selected.get().is_none() && place.get("unfold").is_empty()))
        {
            request_animation_frame(move || pane.set_scroll_top((height * UNIT) as i32));
        }
        height
    });
    let is_selected = Selector::new(move || selected.get());
    let row = move |(_, TimelineRow { top, height, step, toggle, holds_selection, label: main, note }): (
        u64,
        TimelineRow,
    )| {
        let (style, is_selected) = (format!("top:{}px;height:{}px", top * UNIT, height * UNIT), is_selected.clone());
        let href = move || {
            let keeps = |key: &str| key != "step" || !holds_selection;
            let toggled = || Some(place.carried_to(&place.path.read(), keeps, &[("unfold", toggle.as_ref()?)]));
            step.map(|step| at_step(&overview.read(), step)).or_else(toggled)
        };
        let is_selected = move || step.is_some() && is_selected.selected(&step);
        view! {
            <a id=step.map(|step| format!("step-{step}")) class=main.class title=main.title style=style href=href data-selected=is_selected>
                {step.map(|step| view! { <span class="number">{step}</span><i></i> })}
                <span class="sentence">{prose(&main.text)}</span>
                {label(note)}
            </a>
        }
    };
    view! {
        <section class="timeline" aria-label="Timeline">
            <div class="filters"><Blocks blocks=Signal::derive(move || screen.read().filters.clone()) /></div>
            <div class="steps" tabindex="0" node_ref=pane on:scroll=move |_| fetch_what_is_visible()>
                <div style:height=move || format!("{}px", height.get() * UNIT)>
                    <For each=move || keyed(timeline.read().rows.clone()) key=|(key, _)| *key children=row />
                </div>
                {move || (height.get() == 0).then(|| view! { <p class="nothing muted">"No such steps."</p> })}
            </div>
        </section>
    }
    .into_any()
}
