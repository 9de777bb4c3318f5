//! A review's impact and its pipeline, drawn.

use std::collections::BTreeMap;

use sightline_model::page::{Block, Drawing};
use sightline_review::{EDGES, Node, Review};

use crate::picture;
use sightline_layout::{ROW, columns, edge, layered, node};

const MAX_SYMBOLS: usize = 8;
const MAX_CALLERS: usize = 5;

pub(super) fn impact(review: &Review) -> Option<Block> {
    let mut changed: Vec<_> = review.impact.iter().filter(|it| it.callers.iter().any(|it| !it.is_test)).collect();
    changed.sort_by_key(|it| (!it.callers.iter().any(|it| it.broken), !it.signature_changed));
    let (mut nodes, mut edges) = (BTreeMap::new(), Vec::new());
    for symbol in changed.into_iter().take(MAX_SYMBOLS) {
        let (id, mut callers) = (
            format!("{}:{}", symbol.path, symbol.name),
            symbol.callers.iter().filter(|it| !it.is_test).collect::<Vec<_>>(),
        );
        nodes.insert(id.clone(), node(&id, &symbol.name, &["edited"]));
        callers.sort_by_key(|it| (!it.broken, it.shown != Some(false)));
        for caller in callers.iter().take(MAX_CALLERS) {
            let (own, is_missed) = (format!("{}:{}", caller.path, caller.name), caller.broken);
            let class = if is_missed { "missed" } else { "" };
            edges.push(edge(&own, &id, &[class]));
            nodes.entry(own.clone()).or_insert_with(|| {
                node(&own, &caller.name, &[if caller.updated && !is_missed { "edited" } else { class }])
            });
        }
        if callers.len() > MAX_CALLERS {
            edges.push(edge(format!("more {id}"), &id, &["guess"]));
            nodes.insert(
                format!("more {id}"),
                node(format!("more {id}"), format!("{} more", callers.len() - MAX_CALLERS), &["partial"]),
            );
        }
    }
    let description = "Changed symbols and their callers; a red caller is broken, or was never seen";
    (!nodes.is_empty()).then(|| picture(description, &layered(nodes.into_values().collect(), edges)))
}

pub(super) fn pipeline(review: &Review) -> Block {
    let drawn = |it: Node| {
        let passes: Vec<_> = review.trace.iter().filter(|run| run.node == it.name()).collect();
        let class = if passes.iter().any(|run| run.failed) {
            "missed"
        } else if passes.is_empty() {
            "partial"
        } else {
            "read"
        };
        let milliseconds: u64 = passes.iter().map(|run| run.usage.milliseconds).sum();
        (
            node(
                it.name(),
                if passes.is_empty() { it.name().into() } else { format!("{} {milliseconds} ms", it.name()) },
                &[class],
            ),
            None,
        )
    };
    let was_taken = |from: Node, to: Node| {
        review.trace.windows(2).any(|pair| pair[0].node == from.name() && pair[1].node == to.name())
    };
    let is_model = |it: Node| [Node::Reviewer, Node::Verifier, Node::Checklist].contains(&it);
    let edges = EDGES.map(|(from, to, _)| {
        edge(
            from.name(),
            to.name(),
            &[
                if was_taken(from, to) { "" } else { "guess" },
                if is_model(from) && is_model(to) { "sideways" } else { "free" },
            ],
        )
    });
    let stacks =
        [&[Node::Context][..], &[Node::Static], &[Node::Reviewer, Node::Verifier, Node::Checklist], &[Node::Merge]];
    let mut nodes = columns((0..).zip(stacks.map(|stack| stack.iter().map(|&it| drawn(it)).collect())).collect());
    // The way past the model stays clear.
    nodes.iter_mut().filter(|it| stacks[2].iter().any(|node| node.name() == it.id)).for_each(|it| it.y += 2 * ROW);
    picture("The pipeline; dashed ways were not taken", &Drawing { nodes, edges: edges.into(), ..Drawing::default() })
}
