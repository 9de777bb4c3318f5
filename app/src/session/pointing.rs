//! Tells the state what the pointer, or the keyboard's focus, is on.

use super::state::SessionState;
use crate::graph::Pointer;
use leptos::prelude::*;
use sightline_screen::Pointed;
use web_sys::Element;

/// Links to symbols and to steps carry one of these.
const MARKED: &str = "[data-node], [data-step-link]";

fn pointed_by(target: &Element) -> Option<Pointed> {
    // All of a row stands for the link that it starts with.
    let of_row = || target.closest("li").ok()??.query_selector(MARKED).ok()?;
    let link = target.closest(MARKED).ok()?.or_else(of_row)?;
    match link.get_attribute("data-node") {
        Some(id) => id.parse().ok().map(Pointed::Node),
        None => link.get_attribute("data-step-link")?.parse().ok().map(Pointed::Step),
    }
}

/// One listener serves every link on the screen.
pub(super) fn follow(state: SessionState, event: &web_sys::Event) {
    state.point_at(pointed_by(&event_target(event)));
}

pub(super) fn for_graph(state: SessionState) -> Pointer {
    Pointer {
        point: Callback::new(move |node: Option<_>| state.point_at(node.map(Pointed::Node))),
        lit: Signal::derive(move || state.lit.read().nodes.clone()),
    }
}
