//! The details pane, and a function for each of its panels.

mod corrections;
mod edge;
mod impact;
mod inside;
mod overview;
mod route;
mod step;
mod symbol;

pub(super) use step::{changes, whole_output};
#[cfg(feature = "ssr")]
pub(super) use {corrections::remarks, overview::findings_and_changes};

use super::state::{SessionState, Shown};
use super::viewer::Viewer;
use crate::browser::is_present;
use crate::erasing::Erase;
use crate::parts::{aside, failure, loading, set_if_new};
use leptos::html::Aside;
use leptos::prelude::*;
use sightline_screen::Selection;
use sightline_screen::panels::Details;

/// What a panel is about. While that stays, so does its scroll.
fn subject(selection: &Selection) -> Selection {
    Selection {
        // A symbol can be watched over time.
        step: selection.step.filter(|_| selection.focus.is_none()),
        focus: selection.focus,
        edge: selection.edge,
        mode: selection.mode,
        corrections: selection.corrections.as_ref().map(|_| Default::default()),
        ..Selection::default()
    }
}

#[component]
pub(super) fn DetailsPane(state: SessionState) -> impl IntoView {
    let pane = NodeRef::<Aside>::new();
    let subject = Memo::new(move |_| subject(&state.shown.read().selection));
    // All steps share one panel, so a fold that was opened stays open from step to step.
    let which_panel = Memo::new(move |_| Selection::with(&subject.read(), |it| it.step = it.step.and(Some(0))));
    Effect::new(move |earlier: Option<()>| {
        // A memo that is tracked and never read is never worked out, and so never changes.
        which_panel.with(|_| ());
        // The reader may have opened a fold before the page came alive.
        set_if_new(state.wants_long_lists, earlier.is_none() && is_present(".details details[open]"));
    });
    let scroll_to_top = move || {
        // Scrolling lays the page out, which the frame has to do anyway.
        if let Some(pane) = pane.get_untracked() {
            request_animation_frame(move || pane.set_scroll_top(0));
        }
    };
    Effect::watch(move || subject.get(), move |_, _, _| scroll_to_top(), false);
    // The outer closure builds another panel afresh; the inner one patches it in place.
    let content = move || {
        which_panel.with(|_| ());
        move || match state.failure.get() {
            Some(message) => failure(&message),
            None => panel(state, &state.shown.read()),
        }
    };
    let lacks_focus = move || state.shown.read().scene.lacks_focus;
    view! {
        <aside class="details blocks" aria-label="Details" tabindex="0" data-step=move || state.shown.read().selection.step node_ref=pane>
            {move || if lacks_focus() { aside("The chosen symbol is not in the code at this step.") } else { None }}
            {content}
            {super::keys::help()}
        </aside>
    }
    .erased()
}

fn panel(state: SessionState, Shown { selection, scene }: &Shown) -> AnyView {
    let viewer = &Viewer {
        selection,
        repository: &scene.repository,
        may_correct: scene.may_correct,
        may_name_clone: scene.may_name_clone,
        state: Some(state),
    };
    match &scene.details {
        Details::Hidden => loading(),
        Details::Overview(panel) => overview::overview(viewer, panel),
        Details::Step(panel) => step::step(viewer, panel),
        Details::Symbol(panel) => symbol::symbol(viewer, panel),
        Details::DoubtfulName(panel) => symbol::doubtful_name(viewer, panel),
        Details::Edge(panel) => edge::edge(viewer, panel),
        Details::Impact(panel) => impact::impact(viewer, panel),
        Details::Inside(panel) => inside::inside(viewer, panel),
        Details::Route(panel) => route::route(viewer, panel.as_deref()),
        Details::Corrections(panel) => corrections::corrections(viewer, panel),
    }
}
