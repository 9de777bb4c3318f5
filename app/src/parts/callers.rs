//! A symbol and its callers, as a small graph.

use super::{Slot, boxed, muted, styled, symbol_link};
use crate::erasing::Erase;
use leptos::prelude::*;
use sightline_model::RepositoryId;
use sightline_model::text::count;
use sightline_screen::pages::{CallerGraph, CallerStanding};

pub(crate) fn caller_graph(repository: &RepositoryId, graph: &CallerGraph) -> Slot {
    let class = |standing: CallerStanding| ["node broken", "node to-check", "node edited", "node"][standing as usize];
    let named = graph
        .callers
        .iter()
        .map(|(caller, standing)| (class(*standing), symbol_link(class(*standing), repository, caller)));
    let bundles =
        [(graph.more_callers, "more caller"), (graph.tests, "test")].into_iter().filter(|&(number, _)| number > 0);
    let callers: Vec<_> =
        named.chain(bundles.map(|(number, noun)| ("node", styled("node muted", &count(number, noun))))).collect();
    let doubt = graph.is_incomplete.then(|| muted("There may be callers that could not be established."));
    if callers.is_empty() {
        return doubt.or_else(|| Some(muted("Nothing in the repository calls it.")));
    }
    // Each caller takes two units of the height, so that its middle is a whole number.
    let middle = callers.len();
    let edge = |(position, (class, _)): (usize, &(&'static str, AnyView))| {
        let start = position * 2 + 1;
        view! { <path class=*class d=format!("M0 {start}C1 {start} 1 {middle} 2 {middle}") /> }
    };
    let edges = callers.iter().enumerate().map(edge).collect_view();
    let edges = view! { <svg viewBox=format!("0 0 2 {}", middle * 2) preserveAspectRatio="none" aria-hidden="true">{edges}</svg> };
    let parts = vec![
        Some(boxed("", callers.into_iter().map(|(_, caller)| Some(caller)).collect())),
        Some(edges.erased()),
        Some(symbol_link("node edited", repository, &graph.symbol)),
    ];
    Some(vec![Some(boxed("callers", parts)), doubt].erased())
}
