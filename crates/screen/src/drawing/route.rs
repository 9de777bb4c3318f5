//! "Path taken" as a numbered route, with a ghost beside each stop from which a branch was not tried.

use super::legend;
use crate::View;
use crate::panels::{Fate, RoutePanel, Stop};
use sightline_layout as layout;
use sightline_model::drawing::{Drawing, DrawnEdge, DrawnNode};
use sightline_model::text::shorten;

const LEGEND: [(&str, &str); 5] = [
    ("edited", "changed"),
    ("deleted", "reverted"),
    ("read", "on the way"),
    ("deadend", "dead end"),
    ("guess", "not tried"),
];

fn class_of(fate: Fate) -> &'static str {
    match fate {
        Fate::Changed => "edited",
        Fate::Reverted => "deleted",
        Fate::OnTheWay => "read",
        Fate::DeadEnd => "deadend",
    }
}

impl View<'_> {
    pub fn route_drawing(&self, route: &RoutePanel) -> Drawing {
        let mut drawing = Drawing { legend: legend(&LEGEND), ..Drawing::default() };
        for (index, Stop { symbol, step, fate, untried }) in route.stops.iter().enumerate() {
            let (x, y) = layout::winding_place(index);
            drawing.nodes.push(DrawnNode {
                x,
                y,
                title: format!("{} · {}\n{}", symbol.name, fate.words(), symbol.place()),
                href: self.selection.at_step(*step).href(),
                ..layout::node(symbol.id, format!("{} {}", index + 1, shorten(&symbol.name, 24)), &[class_of(*fate)])
            });
            let [first, rest @ ..] = &untried[..] else { continue };
            let more = if rest.is_empty() { String::new() } else { format!(" +{}", rest.len()) };
            let ghost = layout::node(first.id, shorten(&first.name, 16) + &more, &["unseen", "untried"]);
            drawing.nodes.push(DrawnNode {
                x: x + ghost.width / 2 + 14,
                y: y + 52,
                title: format!("{} · not tried", first.name),
                href: self.selection.on_symbol(first.id).href(),
                ..ghost
            });
            let branch = layout::edge(symbol.id, first.id, &["free", "aside", "guess"]);
            drawing.edges.push(DrawnEdge { title: "not tried".into(), ..branch });
        }
        let legs = route.stops.windows(2).map(|it| layout::edge(it[0].symbol.id, it[1].symbol.id, &["free", "route"]));
        drawing.edges.extend(legs);
        drawing
    }
}
