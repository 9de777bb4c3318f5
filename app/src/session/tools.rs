//! The ways to look at the graph.

use super::state::SessionState;
use super::viewer::button;
use crate::parts::{buttons, muted, paragraph, slots};
use leptos::prelude::*;
use sightline_screen::{CorrectionSearch, Mode, Overlay, Selection, toggle};

const OFFERED_DEPTHS: u32 = 4;
const OVERLAYS: [(Overlay, &str); 3] =
    [(Overlay::Actions, "Actions"), (Overlay::Changes, "Changes"), (Overlay::Components, "Components")];

#[component]
pub(super) fn Tools(state: SessionState) -> impl IntoView {
    let doubts = Memo::new(move |_| state.shown.read().scene.doubts);
    move || {
        let selection = state.selection.read();
        let has_settings = matches!(selection.mode, None | Some(Mode::Impact));
        slots([buttons(modes(&selection, doubts.get())), has_settings.then(|| settings(&selection))])
    }
}

fn modes(selection: &Selection, doubts: usize) -> Vec<AnyView> {
    let is_correcting = selection.corrections.is_some();
    let corrections =
        Selection { corrections: (!is_correcting).then(CorrectionSearch::default), ..selection.in_mode(None) };
    let pending = if doubts > 0 { format!(" · {doubts}") } else { String::new() };
    vec![
        button("Overview", &selection.overview(), selection.step.is_none() && !selection.has_subject()),
        button(&format!("Corrections{pending}"), &corrections, is_correcting),
    ]
}

fn settings(selection: &Selection) -> AnyView {
    let mut parts = vec![muted("Depth")];
    for depth in 1..=OFFERED_DEPTHS {
        let deepened = selection.with(|it| it.settings.depth = Some(depth));
        parts.push(button(&depth.to_string(), &deepened, depth == selection.depth()));
    }
    parts.push(muted("Show"));
    for (overlay, name) in OVERLAYS {
        let toggled = selection.with(|it| toggle(&mut it.settings.overlays, overlay));
        parts.push(button(name, &toggled, selection.settings.overlays.contains(&overlay)));
    }
    paragraph("buttons minor", parts)
}
