//! Inside one function: its variables and conditions, and where their values go.

use crate::parts::*;
use crate::session::viewer::{Viewer, button};
use leptos::prelude::*;
use sightline_screen::panels::{FunctionBody, GuardedCall, InsidePanel};

pub(super) fn inside(viewer: &Viewer<'_>, InsidePanel { function, body }: &InsidePanel) -> AnyView {
    slots([
        heading(vec![muted("Inside"), text(&ticked(&function.name))]),
        buttons(vec![button("Zoom out", &viewer.selection.on_symbol(function.id), false)]),
        match body {
            Some(body) => Some(known_body(viewer, body)),
            None => aside("Its source is not known, so its variables are not either."),
        },
    ])
}

fn known_body(viewer: &Viewer<'_>, body: &FunctionBody) -> AnyView {
    let FunctionBody { nodes, drawn_nodes, .. } = body;
    let selection = viewer.selection;
    let cut = format!("{drawn_nodes} of {nodes} nodes are drawn. Track a variable to see all that it reaches.");
    let variables = body.variables.iter();
    let variables = variables
        .map(|(id, name)| button(&ticked(name), &selection.toggling_track(*id), selection.tracked == Some(*id)));
    let guarded = body.guarded_calls.iter().map(|GuardedCall { callee, line, guard }| {
        vec![viewer.symbol(callee), muted(&format!("line {line}")), muted(&format!("when {}", ticked(guard)))]
    });
    slots([
        if drawn_nodes < nodes { aside(&cut) } else { None },
        section("Track a variable", buttons(variables.collect())),
        section("Source", excerpt(&body.excerpt)),
        section("Guarded calls", viewer.rows(30, guarded)),
    ])
}
