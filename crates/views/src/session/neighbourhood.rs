//! Chooses what to draw: the selection in the middle, its callers to the left, its callees to the right.

use super::view::{Entity, Neighbour, SessionView};
use crate::blocks::button;
use crate::layout::{self, Boxed};
use rustc_hash::FxHashMap;
use sightline_model::page::{Drawing, DrawnEdge, DrawnNode, Label};
use sightline_model::text::{count, shorten};
use sightline_model::*;
use std::collections::BTreeMap;

/// How many nodes a column shows before the rest fold into a bundle, and how many once that is opened.
const FOLDED: usize = 10;
const OPENED: usize = 36;
const MAX_NODES: usize = 150;
const MAX_COLUMNS: i32 = 6;

struct Sketch<'a, 'w> {
    view: &'w SessionView<'a>,
    columns: BTreeMap<i32, Vec<Boxed<'a>>>,
    /// Where each entity is drawn: as itself, or in its column's bundle.
    places: FxHashMap<NodeId, (String, i32)>,
    edges: Vec<DrawnEdge>,
    hops: [u32; 2],
}

impl<'a> SessionView<'a> {
    /// `hops` is how far to go to the left and to the right, beyond which only expanded nodes are followed.
    pub fn neighbourhood(&self, middle: Vec<Entity<'a>>, hops: [u32; 2]) -> Drawing {
        let mut sketch =
            Sketch { view: self, columns: BTreeMap::new(), places: FxHashMap::default(), edges: Vec::new(), hops };
        let middle = sketch.column(0, middle);
        for &entity in &middle {
            for neighbour in self
                .neighbours(entity, false)
                .into_iter()
                .filter(|neighbour| middle.iter().any(|it| it.id == neighbour.other.id))
            {
                sketch.join(entity, &neighbour, false);
            }
        }
        for side in [-1, 1] {
            let mut inner = middle.clone();
            for distance in 1..=MAX_COLUMNS {
                inner.retain(|&it| sketch.is_expanded(it, side, distance - 1));
                let neighbours: Vec<(Entity<'a>, Neighbour<'a>)> = inner
                    .iter()
                    .flat_map(|&it| self.neighbours(it, side < 0).into_iter().map(move |neighbour| (it, neighbour)))
                    .collect();
                inner =
                    sketch.column(side * distance, neighbours.iter().map(|(_, neighbour)| neighbour.other).collect());
                for (near, neighbour) in &neighbours {
                    if sketch.places.get(&neighbour.other.id).is_some_and(|place| place.1 == side * distance) {
                        sketch.join(*near, neighbour, side < 0);
                    }
                }
            }
        }
        sketch.add_removed_calls(&middle);
        sketch.add_candidates(&middle);
        let mut met = rustc_hash::FxHashSet::default();
        sketch.edges.sort_by_key(|edge| !edge.classes.iter().any(|class| class == "missed"));
        sketch.edges.retain(|edge| met.insert((edge.from.clone(), edge.to.clone())));
        Drawing { nodes: layout::columns(sketch.columns), edges: sketch.edges, ..Drawing::default() }
    }

    pub fn drawn(&self, entity: Entity<'a>) -> DrawnNode {
        let level = self.finding_about(entity.id).map(FindingRule::level);
        let step = self.selected_step();
        let is_touched = step.is_some()
            && self
                .projection
                .layer()
                .edges_into(entity.id, self.step)
                .next_back()
                .is_some_and(|edge| edge.step == step);
        let is_added = self
            .change_of(entity.id)
            .is_some_and(|it| it.change == ChangeKind::Add && (step.is_none() || it.steps.first() == step.as_ref()));
        let is_noted = self.said().iter().any(|(said, about)| {
            said.entry.text().is_some() && said.entry.edge().is_none() && about.contains(&entity.id)
        });
        let flags = [
            (true, entity.attention().as_str(), ""),
            (level == Some(Verdict::Red), "missed", "! "),
            (level == Some(Verdict::Amber), "unchecked", "◆ "),
            (entity.is_deleted(), "deleted", "× "),
            (is_added, "added", "+ "),
            (entity.kind == SymbolKind::Doubtful && entity.confidence < CONFIDENT, "doubtful", "? "),
            (entity.confidence < CONFIDENT, "partial", ""),
            (entity.kind == SymbolKind::External, "external", ""),
            (self.address.parsed("focus") == Some(entity.id), "focus", ""),
            (self.address.lists("pin", entity.id), "pinned", "◉ "),
            (is_noted, "noted", "✎ "),
            (is_touched, "touched", ""),
        ];
        let (classes, marks): (Vec<&str>, String) =
            flags.iter().filter(|flag| flag.0).map(|flag| (flag.1, flag.2)).unzip();
        // The end of a long name says more than its start.
        let name = Some(entity.short_name())
            .filter(|it| it.chars().count() <= 30)
            .map_or_else(|| shorten(entity.short_name().rsplit('.').next().unwrap_or_default(), 29), str::to_owned);
        let standing = if entity.is_deleted() {
            "deleted"
        } else if let Some(level) = level {
            if level == Verdict::Red { "broken" } else { "affected, and not checked" }
        } else {
            entity.attention().as_str()
        };
        DrawnNode {
            title: format!("{} · {standing}\n{}", entity.name, entity.place()),
            href: self.to_entity(entity.id).into(),
            ..layout::node(entity.id, marks + &name, &classes)
        }
    }
}

impl<'a> Sketch<'a, '_> {
    /// Whether the neighbours on one side are drawn, of an entity that is so far from the middle.
    fn is_expanded(&self, entity: Entity<'a>, side: i32, distance: i32) -> bool {
        let by_default = (distance as u32) < self.hops[usize::from(side > 0)] && (distance == 0 || !entity.is_test);
        !self.view.address.lists("shut", entity.id) && (by_default || self.view.address.lists("open", entity.id))
    }

    fn actions(&self, entity: Entity<'a>, x: i32) -> Vec<Label> {
        let (address, is_pinned) = (self.view.address, self.view.address.lists("pin", entity.id));
        let (name, key, opposite) = if self.is_expanded(entity, x.signum(), x.abs()) {
            ("Collapse", "shut", "open")
        } else {
            ("Expand", "open", "shut")
        };
        let toggled = address.toggled(if address.lists(opposite, entity.id) { opposite } else { key }, entity.id);
        vec![
            button(name, toggled, false),
            button(if is_pinned { "Unpin" } else { "Pin" }, address.toggled("pin", entity.id), false),
        ]
    }

    /// Places those that have no place yet, and returns the ones that are drawn as themselves.
    fn column(&mut self, x: i32, mut entities: Vec<Entity<'a>>) -> Vec<Entity<'a>> {
        let (view, name) = (self.view, format!("column{x}"));
        let bundle = (format!("bundle:{x}"), x);
        entities.retain(|it| !self.places.contains_key(&it.id) && self.places.insert(it.id, bundle.clone()).is_none());
        // What the agent missed is what must not be folded away.
        entities.sort_by_cached_key(|&it| (x != 0 && view.finding_about(it.id).is_none(), x != 0 && it.is_test));
        let tests = entities.iter().filter(|it| it.is_test && x < 0).count();
        let wanted = if tests > 3 { entities.len() - tests } else { entities.len() };
        let is_open = view.address.lists("open", &name);
        // An open column is paged through, and comes round to its start.
        let skipped = view.address.parsed(&name).filter(|&skipped| is_open && skipped < entities.len()).unwrap_or(0);
        entities.rotate_left(skipped);
        let limit = if is_open {
            OPENED
        } else if wanted == FOLDED + 1 {
            wanted
        } else {
            FOLDED.min(wanted)
        };
        let room = MAX_NODES.saturating_sub(self.columns.values().map(Vec::len).sum());
        let folded = entities.split_off(limit.min(room).min(entities.len()));
        if entities.is_empty() && folded.is_empty() {
            return entities;
        }
        self.places.extend(entities.iter().map(|it| (it.id, (it.id.to_string(), x))));
        let drawn = |&it: &Entity<'a>| {
            (
                DrawnNode { actions: self.actions(it, x), ..view.drawn(it) },
                it.path.filter(|_| it.kind != SymbolKind::File),
            )
        };
        let drawn: Vec<_> = entities.iter().map(drawn).collect();
        let column = self.columns.entry(x).or_insert(drawn);
        if !folded.is_empty() {
            let noun = match x {
                ..0 if folded.iter().all(|it| it.is_test) => "test",
                ..0 => "more caller",
                0 => "more symbol",
                _ => "more callee",
            };
            let missed = folded.iter().filter_map(|it| view.finding_about(it.id)).collect::<Vec<_>>();
            let label = format!(
                "{}{} +",
                count(folded.len(), noun),
                if missed.is_empty() { String::new() } else { format!(", {} to check", missed.len()) }
            );
            let href = match is_open {
                true => view.address.with(&name, (skipped + entities.len()) % (entities.len() + folded.len())).into(),
                false => view.address.toggled("open", name).into(),
            };
            let classes = ["bundle", class_of(missed.into_iter().min())];
            column.push((DrawnNode { href, ..layout::node(bundle.0, label, &classes) }, None));
        }
        entities
    }

    fn join(&mut self, near: Entity<'a>, neighbour: &Neighbour<'a>, incoming: bool) {
        let (view, (caller, callee)) =
            (self.view, if incoming { (neighbour.other, near) } else { (near, neighbour.other) });
        let ((from, from_x), (to, to_x)) = (&self.places[&caller.id], &self.places[&callee.id]);
        let alarm = class_of(view.finding_about_call(caller.id, callee.id));
        if from.starts_with("bundle") || to.starts_with("bundle") {
            return self.edges.push(layout::edge(from, to, &[alarm]));
        }
        let made = view
            .projection
            .layer()
            .edges_from(caller.id, view.step)
            .find(|edge| edge.to == callee.id)
            .and_then(|edge| edge.step);
        let said =
            || view.said().iter().filter(|(_, about)| *about == [caller.id, callee.id]).map(|(said, _)| &said.entry);
        let is_marked = said().any(|entry| matches!(entry, Entry::Mark { .. }));
        let is_noted = said().any(|entry| matches!(entry, Entry::EdgeNote { .. }));
        let flags = [
            (!alarm.is_empty(), alarm),
            (neighbour.confidence < CONFIDENT, "guess"),
            (from_x == to_x, "sideways"),
            (is_marked, "marked"),
            (
                made.is_some()
                    && made == view.selected_step()
                    && view.change_of(caller.id).is_some_and(|it| it.steps.contains(&view.step)),
                "new",
            ),
            (view.address.ids("edge") == [caller.id, callee.id], "lit"),
        ];
        self.edges.push(DrawnEdge {
            label: [if is_marked { "★" } else { "" }, if is_noted { "✎" } else { "" }].concat(),
            title: format!(
                "{}{} · confidence {}",
                neighbour.line.map(|line| format!("line {line} · ")).unwrap_or_default(),
                neighbour.reason,
                neighbour.confidence
            ),
            href: view.to_edge(caller.id, callee.id).into(),
            ..layout::edge(from, to, &flags.map(|(holds, class)| if holds { class } else { "" }))
        });
    }

    fn beside(&mut self, from: Entity<'a>, other: Entity<'a>, class: &str, title: String) {
        if let std::collections::hash_map::Entry::Vacant(place) = self.places.entry(other.id) {
            place.insert((other.id.to_string(), 1));
            self.columns.entry(1).or_default().push((self.view.drawn(other), other.path));
        }
        let (to, x) = &self.places[&other.id];
        self.edges.push(DrawnEdge { title, ..layout::edge(from.id, to, &[class, if *x == 1 { "" } else { "free" }]) });
    }

    /// The calls that the selected step took away.
    fn add_removed_calls(&mut self, middle: &[Entity<'a>]) {
        let (view, Some(step)) = (self.view, self.view.selected_step()) else { return };
        for &entity in middle {
            let ended = view
                .projection
                .layer()
                .edge_spans(entity.id, sightline_model::Side::Callees)
                .filter(|row| row.until == Some(step) && row.item.kind == EdgeKind::Calls);
            let gone = ended
                .filter(|row| view.projection.layer().edges_from(entity.id, step).all(|edge| edge.to != row.item.to));
            for other in gone.filter_map(|row| view.entity(row.item.to)).take(5) {
                self.beside(entity, other, "gone", "This step removed the call".into());
            }
        }
    }

    fn add_candidates(&mut self, middle: &[Entity<'a>]) {
        for (entity, facts) in middle.iter().filter_map(|&it| Some((it, it.facts?))) {
            for candidate in facts.candidates.iter().take(3) {
                if let Some(other) = self.view.entity(candidate.symbol.id) {
                    self.beside(
                        entity,
                        other,
                        "guess",
                        format!("May stand for this · confidence {:.2}", candidate.confidence),
                    );
                }
            }
        }
    }
}

/// How a caller or a call that a finding names is drawn.
fn class_of(rule: Option<FindingRule>) -> &'static str {
    match rule.map(FindingRule::level) {
        Some(Verdict::Red) => "missed",
        Some(_) => "unchecked",
        None => "",
    }
}
