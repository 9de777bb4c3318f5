//! "Path taken": one turn as a route through the code, with its dead ends and the branches not tried.

use super::NamedSymbol;
use crate::{Entity, View};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use sightline_model::text::one_line;
use sightline_model::*;

const MAX_STOPS: usize = 18;
const MAX_STEPS: u32 = 2000;
const MAX_TARGETS_OF_AN_EDIT: usize = 3;
const MAX_CHANGES_LOOKED_AROUND: usize = 50;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RoutePanel {
    pub turn: u32,
    pub prompt: String,
    /// All that have steps.
    pub turns: Vec<TurnChoice>,
    pub stops: Vec<Stop>,
    /// Those that the graph has no room for.
    pub other_stops: Vec<Stop>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TurnChoice {
    pub number: u32,
    pub prompt: String,
    pub steps: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stop {
    pub symbol: NamedSymbol,
    /// Of its first edit, or else of the first visit.
    pub step: u32,
    pub fate: Fate,
    /// Its neighbours that the agent never saw.
    pub untried: Vec<NamedSymbol>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Fate {
    Changed,
    Reverted,
    OnTheWay,
    DeadEnd,
}

impl Fate {
    pub fn words(self) -> &'static str {
        match self {
            Self::Changed => "changed",
            Self::Reverted => "edited, then reverted",
            Self::OnTheWay => "on the way",
            Self::DeadEnd => "dead end",
        }
    }
}

struct Visited<'a> {
    entity: Entity<'a>,
    first_step: u32,
    first_edit: Option<u32>,
    visits: u32,
}

impl Visited<'_> {
    fn stop(&self, fate: Fate, untried: Vec<NamedSymbol>) -> Stop {
        Stop { symbol: self.entity.named(), step: self.first_edit.unwrap_or(self.first_step), fate, untried }
    }

    /// `near` holds the neighbours of what the turn changed.
    fn fate(&self, Assessment { changed, changed_files, .. }: &Assessment, near: &FxHashSet<NodeId>) -> Fate {
        let entity = self.entity;
        let is_in_changed_file = changed_files.iter().any(|file| Some(file.path.as_str()) == entity.path);
        let is_changed = || changed.iter().any(|it| it.id == entity.id) || entity.is_file() && is_in_changed_file;
        match self.first_edit {
            Some(_) if is_changed() => Fate::Changed,
            Some(_) => Fate::Reverted,
            None if near.contains(&entity.id) || is_in_changed_file || changed_files.is_empty() => Fate::OnTheWay,
            None => Fate::DeadEnd,
        }
    }
}

fn length(turn: &TurnReport) -> u32 {
    (turn.last_step + 1).saturating_sub(turn.first_step)
}

/// The most visited of each fate in turn, so that a large change does not crowd out the dead ends; in order of time.
fn most_telling<'v, 'a>(mut all: Vec<(Fate, &'v Visited<'a>)>) -> Vec<(Fate, &'v Visited<'a>)> {
    all.sort_by_key(|(fate, it)| (*fate, it.entity.is_test, it.entity.is_file(), std::cmp::Reverse(it.visits)));
    let mut ranked: Vec<_> =
        all.chunk_by(|a, b| a.0 == b.0).flat_map(|same| same.iter().copied().enumerate()).collect();
    ranked.sort_by_key(|&(rank, (fate, _))| if fate == Fate::Changed { rank / 2 } else { rank });
    let mut kept: Vec<_> = ranked.into_iter().take(MAX_STOPS).map(|(_, stop)| stop).collect();
    kept.sort_by_key(|(_, it)| it.first_step);
    kept
}

impl<'a> View<'a> {
    pub fn route_panel(&self) -> Option<RoutePanel> {
        let turn = self.turn_in_question()?;
        let visited = self.visited_in(turn);
        let changed =
            turn.assessment.changed.iter().take(MAX_CHANGES_LOOKED_AROUND).filter_map(|it| self.entity(it.id));
        let near = changed.flat_map(|it| self.around(it)).map(|it| it.id).collect();
        let all: Vec<_> = visited.iter().map(|it| (it.fate(&turn.assessment, &near), it)).collect();
        let kept = most_telling(all.clone());
        let others = all.into_iter().filter(|(_, it)| kept.iter().all(|(_, kept)| kept.entity.id != it.entity.id));
        let other_stops = others.map(|(fate, it)| it.stop(fate, Vec::new())).collect();
        let mut met = FxHashSet::default();
        let stops = kept.into_iter().map(|(fate, visit @ Visited { entity, .. })| {
            let branches = if fate == Fate::DeadEnd || entity.is_test { Vec::new() } else { self.around(*entity) };
            let is_new =
                |it: &Entity<'a>| !it.is_test && it.path.is_some() && !it.is_file() && !it.attention().is_shown();
            let untried = branches.into_iter().filter(|it| is_new(it) && met.insert((it.path, it.name)));
            visit.stop(fate, untried.map(Entity::named).collect())
        });
        let turns = self.projection.report().turns.iter();
        let turns = turns.filter(|it| length(it) > 0 && it.first_step <= self.projection.last_step());
        let choice =
            |it: &TurnReport| TurnChoice { number: it.number, prompt: one_line(&it.prompt, 70), steps: length(it) };
        Some(RoutePanel {
            turn: turn.number,
            prompt: one_line(&turn.prompt, 400),
            turns: turns.map(choice).collect(),
            stops: stops.collect(),
            other_stops,
        })
    }

    fn around(&self, entity: Entity<'a>) -> Vec<Entity<'a>> {
        let sides = [Side::Callers, Side::Callees].into_iter();
        sides.flat_map(|side| self.neighbours(entity, side)).map(|neighbour| neighbour.other).collect()
    }

    /// The turn of the selected step, or of the focus's last change; else the longest that changed something.
    fn turn_in_question(&self) -> Option<&'a TurnReport> {
        let changed_at = || self.change_of(self.selection.focus?)?.steps.last().copied();
        let of_step = || Some(self.projection.step(self.selection.step.or_else(changed_at)?)?.row.turn);
        let named = self.selection.turn.or_else(of_step).and_then(|number| self.projection.turn(number));
        let turns = self.projection.report().turns.iter();
        named.or_else(|| turns.max_by_key(|turn| (!turn.assessment.changed.is_empty(), length(turn))))
    }

    fn visited_in(&self, turn: &TurnReport) -> Vec<Visited<'a>> {
        let last = turn.last_step.min(self.step);
        let first = turn.first_step.max((last + 1).saturating_sub(MAX_STEPS));
        let mut visited: Vec<Visited<'a>> = Vec::new();
        for ProjectedStep { row, detail, .. } in (first..=last).filter_map(|number| self.projection.step(number)) {
            let edit = (!detail.changes.is_empty()).then_some(row.number);
            // Of all that a read shows, what the agent went on to change, or to name, is what it came for.
            let is_telling = |it: &&Target| {
                self.change_of(it.id).is_some() || detail.mentions.iter().any(|named| named.target.id == it.id)
            };
            let targets: Vec<&Target> = match edit {
                Some(_) => detail.targets.iter().take(MAX_TARGETS_OF_AN_EDIT).collect(),
                None => detail.targets.iter().find(is_telling).or(detail.targets.first()).into_iter().collect(),
            };
            for entity in targets.into_iter().filter_map(|it| self.entity(it.id)) {
                match visited.iter_mut().find(|it| it.entity.id == entity.id) {
                    Some(known) => {
                        known.visits += 1;
                        known.first_edit = known.first_edit.or(edit);
                    }
                    None => visited.push(Visited { entity, first_step: row.number, first_edit: edit, visits: 1 }),
                }
            }
        }
        visited
    }
}
