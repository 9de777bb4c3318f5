//! "Path taken": one turn's stops, and the neighbours that it did not try.

use crate::parts::*;
use crate::session::viewer::{Link, Viewer, place_among};
use leptos::prelude::*;
use sightline_model::text::{count, file_name};
use sightline_screen::panels::{RoutePanel, Stop, TurnChoice};
use sightline_screen::{Mode, Pointed, Selection};

pub(super) fn route(viewer: &Viewer<'_>, panel: Option<&RoutePanel>) -> AnyView {
    let Some(RoutePanel { turn, prompt, turns, stops, other_stops }) = panel else {
        return slots([aside("The session has no steps yet.")]);
    };
    let choice = |TurnChoice { number, prompt, steps }: &TurnChoice| {
        let to = Selection { mode: Some(Mode::Path), turn: Some(*number), ..viewer.selection.overview() };
        vec![viewer.link(Some(to), Link::new("", &format!("{number}. {prompt}"))), muted(&count(*steps, "step"))]
    };
    let choices = if turns.len() > 1 { viewer.rows(usize::MAX, turns.iter().map(choice)) } else { None };
    let stop = |number: &str, Stop { symbol, step, fate, .. }: &Stop| {
        let name = format!("{number}{}", ticked(&symbol.name));
        let link = Link { about: Some(Pointed::Node(symbol.id)), ..Link::new("", &name) };
        let link = viewer.link(Some(viewer.selection.at_step(*step)), link);
        let place = place_among(symbol, stops.iter().chain(other_stops).map(|it| &it.symbol));
        [link, muted(&format!("{} · step {step}", fate.words()))].into_iter().chain(place).collect()
    };
    let numbered = stops.iter().enumerate().map(|(index, it)| stop(&format!("{}. ", index + 1), it));
    let other_rows = &mut || viewer.rows(usize::MAX, other_stops.iter().map(|it| stop("", it)));
    let listed = any_of([
        viewer.rows(usize::MAX, numbered).or_else(|| aside("This turn touched no code.")),
        viewer.closed_fold("more", &count(other_stops.len(), "shorter stop"), other_stops.len(), other_rows),
    ]);
    let untried: Vec<_> = stops.iter().flat_map(|stop| stop.untried.iter().map(move |branch| (branch, stop))).collect();
    let untried = untried.into_iter().map(|(branch, stop)| {
        let beside = format!("in {}, next to {}", file_name(&branch.path), ticked(&stop.symbol.name));
        vec![viewer.symbol(branch), muted(&beside)]
    });
    slots([
        heading(vec![text("Path taken")]),
        fold(&format!("Turn {turn}; choose another"), false, choices),
        typed(prompt),
        section("Route", listed),
        section("Neighbours that it did not try", viewer.rows(20, untried)),
    ])
}
