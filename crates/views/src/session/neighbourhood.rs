//! Chooses what to draw: the selection in the middle, its callers to the left, its callees to the right.

use super::world::{Thing, Tie, World};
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
    world: &'w World<'a>,
    columns: BTreeMap<i32, Vec<Boxed<'a>>>,
    /// Where each thing is drawn: as itself, or in its column's bundle.
    places: FxHashMap<NodeId, (String, i32)>,
    edges: Vec<DrawnEdge>,
    hops: [u32; 2],
}

impl<'a> World<'a> {
    /// `hops` is how far to go to the left and to the right, beyond which only expanded nodes are followed.
    pub fn neighbourhood(&self, middle: Vec<Thing<'a>>, hops: [u32; 2]) -> Drawing {
        let mut sketch =
            Sketch { world: self, columns: BTreeMap::new(), places: FxHashMap::default(), edges: Vec::new(), hops };
        let middle = sketch.column(0, middle);
        for &thing in &middle {
            for tie in self.ties(thing, false).into_iter().filter(|tie| middle.iter().any(|it| it.id == tie.other.id)) {
                sketch.join(thing, &tie, false);
            }
        }
        for side in [-1, 1] {
            let mut inner = middle.clone();
            for distance in 1..=MAX_COLUMNS {
                inner.retain(|&it| sketch.is_expanded(it, side, distance - 1));
                let ties: Vec<(Thing<'a>, Tie<'a>)> = inner
                    .iter()
                    .flat_map(|&it| self.ties(it, side < 0).into_iter().map(move |tie| (it, tie)))
                    .collect();
                inner = sketch.column(side * distance, ties.iter().map(|(_, tie)| tie.other).collect());
                for (near, tie) in &ties {
                    if sketch.places.get(&tie.other.id).is_some_and(|place| place.1 == side * distance) {
                        sketch.join(*near, tie, side < 0);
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

    pub fn drawn(&self, thing: Thing<'a>) -> DrawnNode {
        let level = self.finding_about(thing.id).map(FindingRule::level);
        let step = self.selected_step();
        let is_touched = step.is_some()
            && self.opened.layer.edges_into(thing.id, self.step).next_back().is_some_and(|edge| edge.step == step);
        let is_added = self
            .change_of(thing.id)
            .is_some_and(|it| it.change == ChangeKind::Add && (step.is_none() || it.steps.first() == step.as_ref()));
        let is_noted = self.said().iter().any(|(said, about)| {
            said.entry.text().is_some() && said.entry.edge().is_none() && about.contains(&thing.id)
        });
        let flags = [
            (true, thing.attention().as_str(), ""),
            (level == Some(Verdict::Red), "missed", "! "),
            (level == Some(Verdict::Amber), "unchecked", "◆ "),
            (thing.is_deleted(), "deleted", "× "),
            (is_added, "added", "+ "),
            (thing.kind == DOUBTFUL && thing.confidence < CONFIDENT, "doubtful", "? "),
            (thing.confidence < CONFIDENT, "partial", ""),
            (thing.kind == "external", "external", ""),
            (self.address.parsed("focus") == Some(thing.id), "focus", ""),
            (self.address.lists("pin", thing.id), "pinned", "◉ "),
            (is_noted, "noted", "✎ "),
            (is_touched, "touched", ""),
        ];
        let (classes, marks): (Vec<&str>, String) =
            flags.iter().filter(|flag| flag.0).map(|flag| (flag.1, flag.2)).unzip();
        // The end of a long name says more than its start.
        let name = Some(thing.short_name())
            .filter(|it| it.chars().count() <= 30)
            .map_or_else(|| shorten(thing.short_name().rsplit('.').next().unwrap_or_default(), 29), str::to_owned);
        let standing = if thing.is_deleted() {
            "deleted"
        } else if let Some(level) = level {
            if level == Verdict::Red { "broken" } else { "affected, and not checked" }
        } else {
            thing.attention().as_str()
        };
        DrawnNode {
            title: format!("{} · {standing}\n{}", thing.name, thing.place()),
            href: self.to_thing(thing.id).into(),
            ..layout::node(thing.id, marks + &name, &classes)
        }
    }
}

impl<'a> Sketch<'a, '_> {
    /// Whether the neighbours on one side are drawn, of a thing that is so far from the middle.
    fn is_expanded(&self, thing: Thing<'a>, side: i32, distance: i32) -> bool {
        let by_default = (distance as u32) < self.hops[usize::from(side > 0)] && (distance == 0 || !thing.is_test);
        !self.world.address.lists("shut", thing.id) && (by_default || self.world.address.lists("open", thing.id))
    }

    fn actions(&self, thing: Thing<'a>, x: i32) -> Vec<Label> {
        let (address, is_pinned) = (self.world.address, self.world.address.lists("pin", thing.id));
        let (name, key, opposite) = if self.is_expanded(thing, x.signum(), x.abs()) {
            ("Collapse", "shut", "open")
        } else {
            ("Expand", "open", "shut")
        };
        let toggled = address.toggled(if address.lists(opposite, thing.id) { opposite } else { key }, thing.id);
        vec![
            button(name, toggled, false),
            button(if is_pinned { "Unpin" } else { "Pin" }, address.toggled("pin", thing.id), false),
        ]
    }

    /// Places those that have no place yet, and returns the ones that are drawn as themselves.
    fn column(&mut self, x: i32, mut things: Vec<Thing<'a>>) -> Vec<Thing<'a>> {
        let (world, name) = (self.world, format!("column{x}"));
        let bundle = (format!("bundle:{x}"), x);
        things.retain(|it| !self.places.contains_key(&it.id) && self.places.insert(it.id, bundle.clone()).is_none());
        // What the agent missed is what must not be folded away.
        things.sort_by_cached_key(|&it| (x != 0 && world.finding_about(it.id).is_none(), x != 0 && it.is_test));
        let tests = things.iter().filter(|it| it.is_test && x < 0).count();
        let wanted = if tests > 3 { things.len() - tests } else { things.len() };
        let is_open = world.address.lists("open", &name);
        // An open column is paged through, and comes round to its start.
        let skipped = world.address.parsed(&name).filter(|&skipped| is_open && skipped < things.len()).unwrap_or(0);
        things.rotate_left(skipped);
        let limit = if is_open {
            OPENED
        } else if wanted == FOLDED + 1 {
            wanted
        } else {
            FOLDED.min(wanted)
        };
        let room = MAX_NODES.saturating_sub(self.columns.values().map(Vec::len).sum());
        let folded = things.split_off(limit.min(room).min(things.len()));
        if things.is_empty() && folded.is_empty() {
            return things;
        }
        self.places.extend(things.iter().map(|it| (it.id, (it.id.to_string(), x))));
        let drawn = |&it: &Thing<'a>| {
            (DrawnNode { actions: self.actions(it, x), ..world.drawn(it) }, it.path.filter(|_| it.kind != "file"))
        };
        let drawn: Vec<_> = things.iter().map(drawn).collect();
        let column = self.columns.entry(x).or_insert(drawn);
        if !folded.is_empty() {
            let noun = match x {
                ..0 if folded.iter().all(|it| it.is_test) => "test",
                ..0 => "more caller",
                0 => "more symbol",
                _ => "more callee",
            };
            let missed = folded.iter().filter_map(|it| world.finding_about(it.id)).collect::<Vec<_>>();
            let label = format!(
                "{}{} +",
                count(folded.len(), noun),
                if missed.is_empty() { String::new() } else { format!(", {} to check", missed.len()) }
            );
            let href = match is_open {
                true => world.address.with(&name, (skipped + things.len()) % (things.len() + folded.len())).into(),
                false => world.address.toggled("open", name).into(),
            };
            let classes = ["bundle", class_of(missed.into_iter().min())];
            column.push((DrawnNode { href, ..layout::node(bundle.0, label, &classes) }, None));
        }
        things
    }

    fn join(&mut self, near: Thing<'a>, tie: &Tie<'a>, incoming: bool) {
        let (world, (caller, callee)) = (self.world, if incoming { (tie.other, near) } else { (near, tie.other) });
        let ((from, from_x), (to, to_x)) = (&self.places[&caller.id], &self.places[&callee.id]);
        let alarm = class_of(world.finding_about_call(caller.id, callee.id));
        if from.starts_with("bundle") || to.starts_with("bundle") {
            return self.edges.push(layout::edge(from, to, &[alarm]));
        }
        let made = world
            .opened
            .layer
            .edges_from(caller.id, world.step)
            .find(|edge| edge.to == callee.id)
            .and_then(|edge| edge.step);
        let said =
            || world.said().iter().filter(|(_, about)| *about == [caller.id, callee.id]).map(|(said, _)| &said.entry);
        let is_marked = said().any(|entry| matches!(entry, Entry::Mark { .. }));
        let is_noted = said().any(|entry| matches!(entry, Entry::EdgeNote { .. }));
        let flags = [
            (!alarm.is_empty(), alarm),
            (tie.confidence < CONFIDENT, "guess"),
            (from_x == to_x, "sideways"),
            (is_marked, "marked"),
            (
                made.is_some()
                    && made == world.selected_step()
                    && world.change_of(caller.id).is_some_and(|it| it.steps.contains(&world.step)),
                "new",
            ),
            (world.address.ids("edge") == [caller.id, callee.id], "lit"),
        ];
        self.edges.push(DrawnEdge {
            label: [if is_marked { "★" } else { "" }, if is_noted { "✎" } else { "" }].concat(),
            title: format!(
                "{}{} · confidence {}",
                tie.line.map(|line| format!("line {line} · ")).unwrap_or_default(),
                tie.reason,
                tie.confidence
            ),
            href: world.to_edge(caller.id, callee.id).into(),
            ..layout::edge(from, to, &flags.map(|(holds, class)| if holds { class } else { "" }))
        });
    }

    fn beside(&mut self, from: Thing<'a>, other: Thing<'a>, class: &str, title: String) {
        if let std::collections::hash_map::Entry::Vacant(place) = self.places.entry(other.id) {
            place.insert((other.id.to_string(), 1));
            self.columns.entry(1).or_default().push((self.world.drawn(other), other.path));
        }
        let (to, x) = &self.places[&other.id];
        self.edges.push(DrawnEdge { title, ..layout::edge(from.id, to, &[class, if *x == 1 { "" } else { "free" }]) });
    }

    /// The calls that the selected step took away.
    fn add_removed_calls(&mut self, middle: &[Thing<'a>]) {
        let (world, Some(step)) = (self.world, self.world.selected_step()) else { return };
        for &thing in middle {
            let ended = world
                .opened
                .layer
                .edge_rows(thing.id, false)
                .filter(|row| row.until == Some(step) && row.item.kind == EdgeKind::Calls);
            let gone =
                ended.filter(|row| world.opened.layer.edges_from(thing.id, step).all(|edge| edge.to != row.item.to));
            for other in gone.filter_map(|row| world.thing(row.item.to)).take(5) {
                self.beside(thing, other, "gone", "This step removed the call".into());
            }
        }
    }

    fn add_candidates(&mut self, middle: &[Thing<'a>]) {
        for (thing, facts) in middle.iter().filter_map(|&it| Some((it, it.facts?))) {
            for candidate in facts.candidates.iter().take(3) {
                if let Some(other) = self.world.thing(candidate.symbol.id) {
                    self.beside(
                        thing,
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
