//! What a change reaches: the session's, or one that is only imagined.

use crate::parts::*;
use crate::session::viewer::{Link, Viewer, button};
use leptos::prelude::*;
use sightline_model::text::count;
use sightline_model::{Skipped, Verdict};
use sightline_screen::panels::{ImpactPanel, ImpactReach, ImpactSubject, Reached, ReachedEndpoint};
use sightline_screen::{Assumption, Direction, Selection};

const MAX_ROWS: usize = 25;
const DIRECTIONS: [(Direction, &str); 2] = [(Direction::Upstream, "Upstream"), (Direction::Downstream, "Downstream")];
const ASSUMPTIONS: [(Option<Assumption>, &str); 3] = [
    (None, "its body changed"),
    (Some(Assumption::Signature), "its signature did"),
    (Some(Assumption::Deletion), "it were deleted"),
];

pub(super) fn impact(viewer: &Viewer<'_>, ImpactPanel { subject, reach }: &ImpactPanel) -> AnyView {
    let selection = viewer.selection;
    let name = match subject {
        ImpactSubject::Symbol { name } => ticked(name),
        ImpactSubject::Session { changes } => format!("the session's {}", count(*changes, "change")),
    };
    let directions = DIRECTIONS.map(|(direction, name)| {
        button(name, &Selection { direction, ..selection.clone() }, selection.direction == direction)
    });
    let assumptions = ASSUMPTIONS.into_iter().map(|(assumption, name)| {
        button(name, &Selection { assumption, ..selection.clone() }, selection.assumption == assumption)
    });
    let can_imagine = reach.is_some()
        && matches!(subject, ImpactSubject::Symbol { .. })
        && selection.direction == Direction::Upstream;
    slots([
        heading(vec![text("Impact of"), text(&name)]),
        buttons(directions.into()),
        if can_imagine { buttons([muted("What if")].into_iter().chain(assumptions).collect()) } else { None },
        match reach {
            Some(reach) => Some(slots([Some(summary(selection, reach)), Some(lists(viewer, reach))])),
            None => banner(Verdict::Amber, "Unknown: there is no repository to look in."),
        },
    ])
}

fn summary(selection: &Selection, ImpactReach { production, tests, skipped, stopped_at, .. }: &ImpactReach) -> AnyView {
    let is_upstream = selection.direction == Direction::Upstream;
    let unknown = skipped.as_ref().and_then(|Skipped { path, reason }| {
        banner(Verdict::Amber, &format!("Unknown: `{path}` was skipped ({reason}), and may hold more callers."))
    });
    let direct = |reached: &[Reached]| reached.iter().filter(|it| it.distance == 1).count();
    let would_break = selection.assumption.is_some() && is_upstream && direct(production) > 0;
    let breakage = format!(
        "{} and {} would have to be updated.",
        count(direct(production), "production caller"),
        count(direct(tests), "test")
    );
    let mut sentences =
        format!("{} within {}.", count(production.len(), "production symbol"), count(selection.depth(), "hop"));
    sentences.extend(is_upstream.then(|| format!(" {} can reach it.", count(tests.len(), "test"))));
    sentences.extend(stopped_at.map(|symbols| format!(" The search stopped at {symbols} symbols.")));
    slots([unknown, if would_break { banner(Verdict::Red, &breakage) } else { None }, line(text(&sentences))])
}

fn lists(
    viewer: &Viewer<'_>,
    ImpactReach { production, tests, possible, endpoints, modules, .. }: &ImpactReach,
) -> AnyView {
    let rows = |reached: &[Reached], unseen_class: &'static str| {
        viewer.rows(MAX_ROWS, reached.iter().map(|it| reached_row(viewer, it, unseen_class)))
    };
    let unseen_class = if viewer.selection.direction == Direction::Upstream { "amber" } else { "muted" };
    let hops = production.chunk_by(|a, b| a.distance == b.distance).filter_map(|hop| {
        section(&format!("{} away · {}", count(hop[0].distance, "hop"), hop.len()), rows(hop, unseen_class))
    });
    let endpoints = endpoints.iter().map(|ReachedEndpoint { route, handler, distance }| {
        vec![viewer.node_link(*handler, Link::new("", &ticked(route))), muted(&count(*distance, "hop"))]
    });
    let modules =
        modules.iter().map(|(module, symbols)| vec![text(&ticked(module)), muted(&count(*symbols, "symbol"))]);
    let possible_rows = viewer.rows(MAX_ROWS, possible.iter().map(|it| vec![viewer.symbol(it)]));
    slots([
        each(hops),
        section("Endpoints reached", viewer.rows(MAX_ROWS, endpoints)),
        section("Components reached", viewer.rows(MAX_ROWS, modules)),
        fold(&format!("Tests that reach it · {}", tests.len()), false, rows(tests, "muted")),
        fold(&format!("{} more possible", possible.len()), false, possible_rows),
    ])
}

fn reached_row(viewer: &Viewer<'_>, reached: &Reached, unseen_class: &'static str) -> Vec<AnyView> {
    let Reached { symbol, attention, through, .. } = reached;
    let standing = if attention.is_shown() { muted(attention.as_str()) } else { styled(unseen_class, "never seen") };
    let through = through.as_ref().map(|name| muted(&format!("through {}", ticked(name))));
    [viewer.symbol(symbol), standing].into_iter().chain(through).collect()
}
