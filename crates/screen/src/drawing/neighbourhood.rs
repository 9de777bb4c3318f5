//! Fills columns outwards from the middle, and folds their crowds into bundles.

use super::Reach;
use super::node::alarm_class;
use crate::{Entity, Neighbour, Selection, View, toggle};
use rustc_hash::{FxHashMap, FxHashSet};
use sightline_layout::{self as layout, Boxed};
use sightline_model::drawing::{Drawing, DrawnEdge, DrawnNode, NodeAction};
use sightline_model::text::count;
use sightline_model::*;
use std::collections::BTreeMap;

/// How many nodes a column shows before the rest fold into a bundle, and how many once that is opened.
const FOLDED: usize = 10;
const OPENED: usize = 36;
/// More tests than this among the callers are all bundled.
const FEW_TESTS: usize = 3;
const MAX_NODES: usize = 150;
const MAX_COLUMNS: i32 = 6;
const MAX_REMOVED_CALLS: usize = 5;

/// Where an entity is drawn. Callers' columns have negative numbers.
#[derive(Clone, Copy)]
struct Place {
    column: i32,
    is_bundled: bool,
}

impl Place {
    fn node_id(self, entity: NodeId) -> String {
        if self.is_bundled { bundle_id(self.column) } else { entity.to_string() }
    }
}

fn bundle_id(column: i32) -> String {
    format!("bundle:{column}")
}

struct Sketch<'a, 'v> {
    view: &'v View<'a>,
    reach: Reach,
    columns: BTreeMap<i32, Vec<Boxed<'a>>>,
    places: FxHashMap<NodeId, Place>,
    edges: Vec<DrawnEdge>,
}

pub(super) fn draw<'a>(view: &View<'a>, middle: &[Entity<'a>], reach: Reach) -> Drawing {
    let mut sketch = Sketch { view, reach, columns: BTreeMap::new(), places: FxHashMap::default(), edges: Vec::new() };
    let middle = sketch.fill_column(0, middle.to_vec());
    for &entity in &middle {
        let callees = view.neighbours(entity, Side::Callees);
        for callee in callees.iter().filter(|callee| middle.iter().any(|it| it.id == callee.other.id)) {
            sketch.join(entity.id, callee.other.id, callee);
        }
    }
    sketch.widen(&middle, Side::Callers);
    sketch.widen(&middle, Side::Callees);
    sketch.add_removed_calls(&middle);
    sketch.add_candidates(&middle);
    // Of the edges that lead into one bundle, a broken one stands for the rest.
    let mut met = FxHashSet::default();
    sketch.edges.sort_by_key(|edge| !edge.classes.iter().any(|class| class == "missed"));
    sketch.edges.retain(|edge| met.insert((edge.from.clone(), edge.to.clone())));
    Drawing { nodes: layout::columns(sketch.columns), edges: sketch.edges, ..Drawing::default() }
}

impl<'a> Sketch<'a, '_> {
    fn widen(&mut self, middle: &[Entity<'a>], side: Side) {
        let view = self.view;
        let mut inner = middle.to_vec();
        for distance in 1..=MAX_COLUMNS {
            let column = if side == Side::Callers { -distance } else { distance };
            inner.retain(|&it| self.is_expanded(it, side, distance as u32 - 1));
            let found: Vec<(NodeId, Neighbour<'a>)> = inner
                .iter()
                .flat_map(|&near| view.neighbours(near, side).into_iter().map(move |it| (near.id, it)))
                .collect();
            inner = self.fill_column(column, found.iter().map(|(_, neighbour)| neighbour.other).collect());
            for (near, neighbour) in &found {
                let far = neighbour.other.id;
                match side {
                    _ if self.places[&far].column != column => {}
                    Side::Callers => self.join(far, *near, neighbour),
                    Side::Callees => self.join(*near, far, neighbour),
                }
            }
        }
    }

    /// Whether the neighbours on one side are drawn, of an entity that is so far from the middle.
    fn is_expanded(&self, entity: Entity<'a>, side: Side, distance: u32) -> bool {
        let Selection { expanded, collapsed, .. } = self.view.selection;
        let reach = if side == Side::Callers { self.reach.callers } else { self.reach.callees };
        let by_default = distance < reach && (distance == 0 || !entity.is_test);
        !collapsed.contains(&entity.id) && (by_default || expanded.contains(&entity.id))
    }

    fn actions(&self, entity: Entity<'a>, column: i32) -> Vec<NodeAction> {
        let selection = self.view.selection;
        let side = if column > 0 { Side::Callees } else { Side::Callers };
        let is_expanded = self.is_expanded(entity, side, column.unsigned_abs());
        // An earlier choice is taken back before the opposite one is recorded.
        let toggled = selection.with(|it| {
            let alters_expanded =
                if is_expanded { it.expanded.contains(&entity.id) } else { !it.collapsed.contains(&entity.id) };
            toggle(if alters_expanded { &mut it.expanded } else { &mut it.collapsed }, entity.id);
        });
        let is_pinned = selection.settings.pinned.contains(&entity.id);
        let action = |name: &str, to: Selection| NodeAction { text: name.into(), href: to.href() };
        vec![
            action(if is_expanded { "Collapse" } else { "Expand" }, toggled),
            action(if is_pinned { "Unpin" } else { "Pin" }, selection.toggling_pin(entity.id)),
        ]
    }

    /// Places those that have no place yet, and returns the ones that are drawn as themselves.
    fn fill_column(&mut self, column: i32, mut entities: Vec<Entity<'a>>) -> Vec<Entity<'a>> {
        let view = self.view;
        let bundled = Place { column, is_bundled: true };
        entities.retain(|it| !self.places.contains_key(&it.id) && self.places.insert(it.id, bundled).is_none());
        if entities.is_empty() {
            return entities;
        }
        if column != 0 {
            // What the agent missed is what must not be folded away.
            entities.sort_by_cached_key(|it| (view.finding_about(it.id).is_none(), it.is_test));
        }
        let total = entities.len();
        let tests = entities.iter().filter(|it| it.is_test && column < 0).count();
        let wanted = if tests > FEW_TESTS { total - tests } else { total };
        // An open column is paged through, and comes round to its start.
        let skipped = view.selection.open_columns.get(&column).map(|&it| if it < total { it } else { 0 });
        entities.rotate_left(skipped.unwrap_or(0));
        let limit = match skipped {
            Some(_) => OPENED,
            // A bundle of one would take the room of its node.
            None if wanted == FOLDED + 1 => wanted,
            None => FOLDED.min(wanted),
        };
        let room = MAX_NODES.saturating_sub(self.columns.values().map(Vec::len).sum());
        let folded = entities.split_off(limit.min(room).min(total));
        self.places.extend(entities.iter().map(|it| (it.id, Place { column, is_bundled: false })));
        let boxed = |&it: &Entity<'a>| {
            (DrawnNode { actions: self.actions(it, column), ..view.drawn(it) }, it.path.filter(|_| !it.is_file()))
        };
        let mut nodes: Vec<Boxed<'a>> = entities.iter().map(boxed).collect();
        if !folded.is_empty() {
            let next_page = skipped.map_or(0, |skipped| (skipped + entities.len()) % total);
            nodes.push((self.bundle(column, &folded, next_page), None));
        }
        self.columns.insert(column, nodes);
        entities
    }

    fn bundle(&self, column: i32, folded: &[Entity<'a>], next_page: usize) -> DrawnNode {
        let noun = match column {
            ..0 if folded.iter().all(|it| it.is_test) => "test",
            ..0 => "more caller",
            0 => "more symbol",
            _ => "more callee",
        };
        let rules: Vec<FindingRule> = folded.iter().filter_map(|it| self.view.finding_about(it.id)).collect();
        let to_check = if rules.is_empty() { String::new() } else { format!(", {} to check", rules.len()) };
        let label = format!("{}{to_check} +", count(folded.len(), noun));
        let opened = self.view.selection.with(|it| it.open_columns.extend([(column, next_page)]));
        let classes = ["bundle", alarm_class(rules.into_iter().min())];
        DrawnNode { href: opened.href(), ..layout::node(bundle_id(column), label, &classes) }
    }

    fn join(&mut self, caller: NodeId, callee: NodeId, call: &Neighbour<'a>) {
        let view = self.view;
        let from = self.places[&caller];
        let to = self.places[&callee];
        let alarm = alarm_class(view.finding_about_call(caller, callee));
        if from.is_bundled || to.is_bundled {
            return self.edges.push(layout::edge(from.node_id(caller), to.node_id(callee), &[alarm]));
        }
        let placed = view.corrections_in_force().iter().filter(|it| it.about == [caller, callee]);
        let is_marked = placed.clone().any(|it| matches!(it.correction.entry, Entry::Mark { .. }));
        let is_noted = placed.clone().any(|it| matches!(it.correction.entry, Entry::EdgeNote { .. }));
        let is_new = view.selection.step.is_some_and(|step| {
            view.change_of(caller).is_some_and(|it| it.steps.contains(&step))
                && view.step_of_edge(caller, callee) == Some(step)
        });
        let when = |holds: bool, text: &'static str| if holds { text } else { "" };
        let classes = [
            alarm,
            when(call.confidence < CONFIDENT, "guess"),
            when(from.column == to.column, "sideways"),
            when(is_marked, "marked"),
            when(is_new, "new"),
            when(view.selection.edge == Some((caller, callee)), "lit"),
        ];
        let line = call.line.map(|line| format!("line {line} · ")).unwrap_or_default();
        self.edges.push(DrawnEdge {
            label: [when(is_marked, "★"), when(is_noted, "✎")].concat(),
            title: format!("{line}{} · confidence {}", call.reason, call.confidence),
            href: view.selection.on_edge(caller, callee).href(),
            ..layout::edge(caller, callee, &classes)
        });
    }

    /// Leads an edge to an entity that is no callee, which stands among the callees unless it has a place.
    fn add_beside(&mut self, from: Entity<'a>, other: Entity<'a>, class: &str, title: String) {
        let place = *self.places.entry(other.id).or_insert_with(|| {
            self.columns.entry(1).or_default().push((self.view.drawn(other), other.path));
            Place { column: 1, is_bundled: false }
        });
        let course = if place.column == 1 { "" } else { "free" };
        self.edges.push(DrawnEdge { title, ..layout::edge(from.id, place.node_id(other.id), &[class, course]) });
    }

    /// The calls that the selected step took away.
    fn add_removed_calls(&mut self, middle: &[Entity<'a>]) {
        let view = self.view;
        let Some(step) = view.selection.step else { return };
        for &entity in middle {
            let spans = view.layer().edge_spans(entity.id, Side::Callees);
            let ended = spans.filter(|span| span.until == Some(step) && span.item.kind == EdgeKind::Calls);
            let gone =
                ended.filter(|span| view.layer().edges_from(entity.id, step).all(|edge| edge.to != span.item.to));
            for other in gone.filter_map(|span| view.entity(span.item.to)).take(MAX_REMOVED_CALLS) {
                self.add_beside(entity, other, "gone", "This step removed the call".into());
            }
        }
    }

    /// What a doubtful name may stand for.
    fn add_candidates(&mut self, middle: &[Entity<'a>]) {
        for &entity in middle {
            for candidate in entity.facts.iter().flat_map(|facts| &facts.candidates).take(3) {
                if let Some(other) = self.view.entity(candidate.symbol.id) {
                    let title = format!("May stand for this · confidence {:.2}", candidate.confidence);
                    self.add_beside(entity, other, "guess", title);
                }
            }
        }
    }
}
