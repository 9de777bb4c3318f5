//! "Path taken": one turn as a numbered route through the code, with its dead ends and the branches not tried.

use super::view::{Entity, SessionView};
use crate::blocks::*;
use crate::layout;
use rustc_hash::FxHashSet;
use sightline_model::page::{Block, Drawing, DrawnEdge, DrawnNode};
use sightline_model::text::{count, one_line, shorten};
use sightline_model::*;
use sightline_query::Result;

const MAX_STOPS: usize = 18;
const MAX_STEPS: usize = 2000;
const IN_A_ROW: usize = 3;
const CELL: (i32, i32) = (270, 128);

struct Stop<'a> {
    entity: Entity<'a>,
    /// Of the first visit.
    step: u32,
    visits: u32,
    first_edit: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Changed,
    Reverted,
    OnTheWay,
    DeadEnd,
}

impl Fate {
    /// Its class, and its name.
    fn words(self) -> (&'static str, &'static str) {
        [("edited", "changed"), ("deleted", "edited, then reverted"), ("read", "on the way"), ("deadend", "dead end")]
            [self as usize]
    }
}

impl<'a> SessionView<'a> {
    /// The turn of the selected step, or of the focus's last change; else the longest that changed something.
    fn turn_in_question(&self) -> Option<&'a TurnReport> {
        let turns = &self.projection.report().turns;
        let changed_at = || self.change_of(self.address.parsed("focus")?)?.steps.last().copied();
        let of_step = self
            .selected_step()
            .or_else(changed_at)
            .and_then(|step| self.projection.step(step).map(|it| &it.row))
            .map(|step| step.turn);
        let named =
            self.address.parsed("turn").or(of_step).and_then(|number| turns.iter().find(|turn| turn.number == number));
        named.or_else(|| {
            turns.iter().max_by_key(|turn| {
                (!turn.assessment.changed.is_empty(), (turn.last_step + 1).saturating_sub(turn.first_step))
            })
        })
    }

    fn stops(&self, turn: &TurnReport) -> Result<Vec<Stop<'a>>> {
        let mut stops: Vec<Stop<'a>> = Vec::new();
        for (step, detail) in
            self.details(&(turn.first_step..=turn.last_step.min(self.step)).rev().take(MAX_STEPS).collect::<Vec<_>>())?
        {
            let is_edit = !detail.changes.is_empty();
            let edit = is_edit.then_some(step.number);
            // Of all that a read shows, what the agent went on to change, or to name, is what it came for.
            let telling = detail.targets.iter().find(|it| {
                self.change_of(it.id).is_some() || detail.mentions.iter().any(|named| named.target.id == it.id)
            });
            let targets: Vec<&Target> = if is_edit {
                detail.targets.iter().take(3).collect()
            } else {
                telling.or(detail.targets.first()).into_iter().collect()
            };
            for entity in targets.into_iter().filter_map(|it| self.entity(it.id)) {
                match stops.iter_mut().find(|stop| stop.entity.id == entity.id) {
                    Some(stop) => {
                        stop.visits += 1;
                        stop.first_edit = stop.first_edit.or(edit);
                    }
                    None => stops.push(Stop { entity, step: step.number, visits: 1, first_edit: edit }),
                }
            }
        }
        Ok(stops)
    }

    pub fn route(&self) -> Result<(Drawing, Vec<Block>)> {
        let Some(turn) = self.turn_in_question() else {
            return Ok((Drawing::default(), vec![aside("The session has no steps yet.")]));
        };
        let (Assessment { changed, changed_files, .. }, mut stops) = (&turn.assessment, self.stops(turn)?);
        let around = |entity: Entity<'a>| {
            [true, false]
                .into_iter()
                .flat_map(move |incoming| self.neighbours(entity, incoming))
                .map(|neighbour| neighbour.other)
        };
        let near: FxHashSet<NodeId> =
            changed.iter().take(50).filter_map(|it| self.entity(it.id)).flat_map(around).map(|it| it.id).collect();
        let fate = |stop: &Stop<'a>| {
            let is_in_changed_file = changed_files.iter().any(|file| Some(file.path.as_str()) == stop.entity.path);
            match stop.first_edit.is_some() {
                true if changed.iter().any(|it| it.id == stop.entity.id)
                    || stop.entity.kind == SymbolKind::File && is_in_changed_file =>
                {
                    Fate::Changed
                }
                true => Fate::Reverted,
                false if near.contains(&stop.entity.id) || is_in_changed_file || changed_files.is_empty() => {
                    Fate::OnTheWay
                }
                false => Fate::DeadEnd,
            }
        };
        let left_out = stops.len().saturating_sub(MAX_STOPS);
        // The most visited of each fate in turn, so that a large change does not crowd out the dead ends.
        stops.sort_by_key(|stop| {
            (fate(stop), stop.entity.is_test, stop.entity.kind == SymbolKind::File, std::cmp::Reverse(stop.visits))
        });
        let mut ranked: Vec<(usize, &Stop<'a>)> =
            stops.chunk_by(|a, b| fate(a) == fate(b)).flat_map(|same| same.iter().enumerate()).collect();
        ranked.sort_by_key(|&(rank, stop)| if fate(stop) == Fate::Changed { rank / 2 } else { rank });
        let mut kept: Vec<&Stop<'a>> = ranked.into_iter().take(MAX_STOPS).map(|(_, stop)| stop).collect();
        kept.sort_by_key(|stop| stop.step);

        let (mut drawing, mut listed, mut untried) =
            (Drawing::default(), Vec::new(), Vec::<(Entity<'a>, Entity<'a>)>::new());
        let mut met = FxHashSet::default();
        for (index, stop) in kept.iter().enumerate() {
            let (row, column, (class, words)) = (index / IN_A_ROW, index % IN_A_ROW, fate(stop).words());
            let (x, y) =
                (if row % 2 == 0 { column } else { IN_A_ROW - 1 - column } as i32 * CELL.0, row as i32 * CELL.1);
            let step = stop.first_edit.unwrap_or(stop.step);
            let name = |entity: Entity<'a>| shorten(entity.short_name(), 24);
            let node = layout::node(stop.entity.id, format!("{} {}", index + 1, name(stop.entity)), &[class]);
            drawing.nodes.push(DrawnNode {
                x,
                y,
                title: format!("{} · {words}\n{}", stop.entity.name, stop.entity.place()),
                href: self.to_step(step).into(),
                ..node
            });
            drawing.edges.extend(
                index
                    .checked_sub(1)
                    .map(|before| layout::edge(kept[before].entity.id, stop.entity.id, &["free", "route"])),
            );
            listed.push(vec![
                label(format!("{}. `{}`", index + 1, stop.entity.short_name())).href(self.to_step(step)),
                muted(format!("{words} · step {step}")),
            ]);

            let is_new = |it: &Entity<'a>| {
                !it.is_test && it.path.is_some() && it.kind != SymbolKind::File && !it.attention().is_shown()
            };
            let branches: Vec<Entity<'a>> = around(stop.entity)
                .filter(|it| fate(stop) != Fate::DeadEnd && !stop.entity.is_test && is_new(it))
                .filter(|it| met.insert((it.path, it.name)))
                .collect();
            if let [first, rest @ ..] = &branches[..] {
                let more = if rest.is_empty() { String::new() } else { format!(" +{}", rest.len()) };
                let ghost = layout::node(first.id, shorten(first.short_name(), 16) + &more, &["unseen", "untried"]);
                let (title, href) = (format!("{} · not tried", first.name), self.to_entity(first.id).into());
                drawing.nodes.push(DrawnNode { x: x + ghost.width / 2 + 14, y: y + 52, title, href, ..ghost });
                drawing.edges.push(DrawnEdge {
                    title: "not tried".into(),
                    ..layout::edge(stop.entity.id, first.id, &["free", "aside", "guess"])
                });
            }
            untried.extend(branches.into_iter().map(|branch| (branch, stop.entity)));
        }
        drawing.legend = [
            ("edited", "changed"),
            ("deleted", "reverted"),
            ("read", "on the way"),
            ("deadend", "dead end"),
            ("guess", "not tried"),
        ]
        .map(|(class, name)| label(name).class(class))
        .into();

        let turns = self
            .projection
            .report()
            .turns
            .iter()
            .filter(|it| it.first_step <= it.last_step && it.first_step <= self.projection.last_step());
        let turns: Vec<_> = turns
            .map(|it| {
                let link = self.overview().with("mode", "path").with("turn", it.number);
                let steps = count(it.last_step + 1 - it.first_step, "step");
                vec![label(format!("{}. {}", it.number, one_line(&it.prompt, 70))).href(link), muted(steps)]
            })
            .collect();
        let untried = untried.into_iter().map(|(branch, stop)| {
            let file = text::file_name(branch.path.unwrap_or_default());
            vec![self.link(branch), muted(format!("in {file}, next to `{}`", stop.short_name()))]
        });
        let blocks = [
            Some(heading(2, "Path taken")),
            fold(
                format!("Turn {}; choose another", turn.number),
                false,
                (turns.len() > 1).then(|| rows(turns, usize::MAX)).flatten(),
            ),
            (!turn.prompt.is_empty()).then(|| typed(one_line(&turn.prompt, 400))),
            section(
                "Route",
                rows(listed, MAX_STOPS)
                    .or(Some(aside("This turn touched no code.")))
                    .into_iter()
                    .chain((left_out > 0).then(|| aside(format!("{} left out.", count(left_out, "shorter stop"))))),
            ),
            section("Neighbours that it did not try", rows(untried, 20)),
        ];
        Ok((drawing, blocks.into_iter().flatten().collect()))
    }
}
