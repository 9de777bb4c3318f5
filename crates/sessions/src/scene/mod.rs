//! Chooses what to draw for a selection: its symbols in the middle, callers to the left, callees to the right.

mod layer;
mod layout;

pub use layer::Layer;
use layout::{Column, Item};
use sightline_model::text::{count, shorten};
use sightline_model::*;
use std::collections::HashSet;

/// How many nodes a column shows before the rest fold into a bundle, and how many once that is opened.
const FOLDED: usize = 10;
const OPENED: usize = 36;
const MAX_SOURCE_LINES: usize = 400;

pub fn draw(layer: &Layer<'_>, selection: &Selection, step: Option<&StepDetail>) -> Drawing {
    let centre = centre(layer, selection, step);
    let mut drawn: HashSet<NodeId> = centre.iter().copied().collect();
    let is_open = |name: &str| selection.open.split(',').any(|open| open == name);
    let mut column = |name: &'static str, noun: &'static str, x: i32, ids: Vec<NodeId>| {
        let mut ids: Vec<NodeId> = ids.into_iter().filter(|&id| x == 0 || drawn.insert(id)).collect();
        // What the agent missed is what must not be folded away.
        ids.sort_by_key(|&id| (x != 0 && !layer.is_affected_and_unseen(id), x != 0 && layer.is_test(id)));
        let has_many_tests = x < 0 && ids.iter().filter(|&&id| layer.is_test(id)).count() > 3;
        let production = if has_many_tests { ids.iter().filter(|&&id| !layer.is_test(id)).count() } else { ids.len() };
        let limit = if is_open(name) {
            OPENED
        } else if production == FOLDED + 1 {
            production
        } else {
            FOLDED.min(production)
        };
        let folded = ids.split_off(limit.min(ids.len()));
        let noun = if x < 0 && folded.iter().all(|&id| layer.is_test(id)) { "test" } else { noun };
        let label = if ids.is_empty() || noun == "test" {
            count(folded.len(), noun)
        } else {
            count(folded.len(), &format!("more {noun}"))
        };
        Column {
            x,
            items: ids.into_iter().filter_map(|id| item(layer, id, selection)).collect(),
            bundle: (name, label),
            folded,
        }
    };
    let middle = column("symbols", "symbol", 0, centre);
    let callers = column("callers", "caller", -1, layer.neighbours(&middle.ids(), true));
    let mut columns = Vec::new();
    // With many symbols in the middle, one hop is as much as can be read.
    if middle.items.len() <= 3 {
        columns.push(column("callees", "callee", 1, layer.neighbours(&middle.ids(), false)));
        let production: Vec<NodeId> = callers.ids().into_iter().filter(|&id| !layer.is_test(id)).collect();
        columns.push(column("outer", "caller", -2, layer.neighbours(&production, true)));
    }
    columns.splice(0..0, [middle, callers]);
    layout::arrange(columns, layer, selection.step)
}

/// The focus; else what the step was about; else what changed, riskiest first; else what was looked at last.
fn centre(layer: &Layer<'_>, selection: &Selection, step: Option<&StepDetail>) -> Vec<NodeId> {
    let targets = step.iter().flat_map(|step| &step.targets).map(|target| target.id);
    let mut ids: Vec<NodeId> =
        selection.focus.filter(|&id| layer.node(id).is_some()).map_or_else(|| targets.collect(), |focus| vec![focus]);
    if ids.is_empty() {
        ids = layer.changed_by_risk();
    }
    if ids.is_empty() {
        ids = layer.latest_targets();
    }
    // A file is drawn as the box around its symbols, and as a node only where it has none.
    let has_symbols = |path: &Option<String>| {
        ids.iter().filter_map(|&id| layer.node(id)).any(|it| it.kind != "file" && it.path == *path)
    };
    ids.iter()
        .copied()
        .filter(|&id| layer.node(id).is_some_and(|node| node.kind != "file" || !has_symbols(&node.path)))
        .collect()
}

fn item(layer: &Layer<'_>, id: NodeId, selection: &Selection) -> Option<Item> {
    let (node, facts) = layer.node(id).map(|node| (node, node.session.as_deref().cloned().unwrap_or_default()))?;
    let is_missed = layer.is_affected_and_unseen(id);
    let flags = [
        (is_missed, "missed"),
        (facts.deleted, "deleted"),
        (node.confidence < CONFIDENT, "partial"),
        (node.kind == "external", "external"),
        (selection.focus == Some(id), "focus"),
        (selection.step.is_some_and(|step| layer.steps_touching(id).contains(&step)), "touched"),
    ];
    let attention = facts.attention.unwrap_or_default().as_str();
    let name = if node.kind == "file" { &node.name } else { &node.qualified_name };
    // The end of a long name says more than its start.
    let name = if name.chars().count() > 34 { shorten(&node.name, 33) } else { name.clone() };
    let place = node.path.as_ref().map(|path| format!("\n{path}:{}", node.start_line.unwrap_or(1))).unwrap_or_default();
    let drawn = DrawnNode {
        id: id.to_string(),
        label: format!(
            "{}{name}",
            if is_missed {
                "! "
            } else if facts.deleted {
                "× "
            } else {
                ""
            }
        ),
        title: format!("{} · {}{place}", node.qualified_name, if facts.deleted { "deleted" } else { attention }),
        classes: flags.iter().filter(|it| it.0).map(|it| it.1).chain([attention]).map(str::to_owned).collect(),
        ..DrawnNode::default()
    };
    Some(Item {
        id,
        path: node.path.clone().filter(|_| node.kind != "file"),
        line: node.start_line.unwrap_or(0),
        drawn,
    })
}

pub fn source_lines(node: &Node, text: &str) -> Vec<SourceLine> {
    let (first, last) =
        (node.start_line.unwrap_or(1), node.end_line.filter(|_| node.kind != "file").unwrap_or(u32::MAX));
    let seen = node.session.as_ref().map_or(&[][..], |facts| &facts.seen_lines);
    let lines = (1..).zip(text.lines()).filter(|(number, _)| (first..=last).contains(number)).take(MAX_SOURCE_LINES);
    let is_seen = |number: u32| seen.iter().any(|&(from, to)| (from..=to).contains(&number));
    lines.map(|(number, text)| SourceLine { number, text: shorten(text, 300), seen: is_seen(number) }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crowd_of_callers_folds_into_a_counted_bundle() {
        let node = |number: u32| Node {
            id: NodeId::of(&[&number.to_string()]),
            kind: "function".into(),
            path: Some(format!("{}.py", number % 40)),
            ..Node::default()
        };
        let nodes: Vec<Node> = (0..2800).map(node).collect();
        let calls = (1..2800).flat_map(|from| (0..6).map(move |hop| (from, hop * from / 7)));
        let edges = calls
            .map(|(from, to): (usize, usize)| Edge::exact(EdgeKind::Calls, nodes[from].id, nodes[to].id, "import"))
            .collect();
        let (selection, assessment) =
            (Selection { focus: Some(nodes[0].id), ..Selection::default() }, Assessment::default());
        let graph = Graph { nodes, edges, skipped: Vec::new() };
        let layer = Layer::new(&graph, &assessment, 1, true);

        let drawing = draw(&layer, &selection, None);
        assert!(drawing.nodes.iter().any(|node| node.label.starts_with("2789 more callers")));
        let opened = draw(&layer, &Selection { open: "callers,outer,callees".into(), ..selection }, None);
        let symbols: Vec<_> = opened.nodes.iter().filter(|node| node.width > 0).collect();
        assert!(symbols.len() > drawing.nodes.len() / 2 && opened.nodes.len() <= 150);
        assert_eq!(symbols.iter().map(|node| (node.x, node.y)).collect::<HashSet<_>>().len(), symbols.len());
    }
}
