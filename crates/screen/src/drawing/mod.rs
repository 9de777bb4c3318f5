//! Chooses what the graph pane draws.

mod neighbourhood;
mod node;
mod overlays;
mod route;

use crate::{Entity, View};
use sightline_model::drawing::{Drawing, LegendKey};
use sightline_model::{CONFIDENT, NodeId, Side, StepDetail};

/// With more symbols in the middle, one hop is as much as can be read unless more is asked for.
const CROWD: usize = 3;
const LEGEND: [(&str, &str); 7] = [
    ("edited", "edited"),
    ("read", "read"),
    ("glimpsed", "glimpsed"),
    ("unseen", "unseen"),
    ("unchecked", "◆ to check"),
    ("missed", "! broken"),
    ("guess", "guess"),
];

/// How far a drawing goes from its middle, beyond which only expanded nodes are followed.
#[derive(Clone, Copy)]
struct Reach {
    callers: u32,
    callees: u32,
}

fn legend(keys: &[(&str, &str)]) -> Vec<LegendKey> {
    keys.iter().map(|&(class, name)| LegendKey::new(class, name)).collect()
}

/// Its targets, and the first few names in its words if they are doubtful or it has no target.
fn subjects_of(step: &StepDetail) -> Vec<NodeId> {
    let named = step.mentions.iter().filter(|it| it.confidence < CONFIDENT || step.targets.is_empty());
    step.targets.iter().chain(named.map(|it| &it.target).take(3)).map(|it| it.id).collect()
}

impl<'a> View<'a> {
    /// The selection in the middle, its callers to the left and its callees to the right.
    pub fn drawing(&self) -> Drawing {
        let middle = self.middle();
        let depth = self.selection.depth();
        let reach = match middle.len() > CROWD && self.selection.settings.depth.is_none() {
            true => Reach { callers: 1, callees: 0 },
            false => Reach { callers: depth, callees: (depth - 1).max(1) },
        };
        self.drawing_around(&middle, reach)
    }

    /// One side alone, as deep as the selection asks.
    pub fn impact_drawing(&self, subjects: &[Entity<'a>]) -> Drawing {
        let depth = self.selection.depth();
        let reach = match self.selection.direction.side() {
            Side::Callers => Reach { callers: depth, callees: 0 },
            Side::Callees => Reach { callers: 0, callees: depth },
        };
        self.drawing_around(subjects, reach)
    }

    fn drawing_around(&self, middle: &[Entity<'a>], reach: Reach) -> Drawing {
        let mut drawing = neighbourhood::draw(self, middle, reach);
        sightline_layout::spread_ports(&mut drawing);
        self.add_overlays(&mut drawing, middle);
        Drawing { legend: legend(&LEGEND), ..drawing }
    }

    /// The focus and what is pinned; or, with no focus, what is pinned and the subjects of the moment.
    fn middle(&self) -> Vec<Entity<'a>> {
        let pinned = self.selection.settings.pinned.iter().filter_map(|&id| self.entity(id));
        if let Some(focus) = self.focus() {
            return [focus].into_iter().chain(pinned).collect();
        }
        let entities: Vec<Entity<'a>> = self.subjects().into_iter().filter_map(|id| self.entity(id)).collect();
        // A file is drawn as the box around its symbols, and as a node only where it has none.
        let is_box =
            |file: &Entity<'a>| file.is_file() && entities.iter().any(|it| !it.is_file() && it.path == file.path);
        pinned.chain(entities.iter().copied().filter(|it| !is_box(it))).collect()
    }

    /// What the step was about; else what changed, riskiest first; else what was looked at last.
    fn subjects(&self) -> Vec<NodeId> {
        let of_step = self.selected_step().map(|step| subjects_of(&step.detail)).filter(|ids| !ids.is_empty());
        let changed =
            || Some(self.changed().into_iter().map(|it| it.id).collect::<Vec<_>>()).filter(|ids| !ids.is_empty());
        let looked_at = || {
            let earlier = self.projection.steps()[..self.step as usize].iter().rev();
            let edges = earlier.map(|step| self.layer().edges_from(step.row.id.node(), self.step));
            edges.map(|edges| edges.map(|edge| edge.to).collect::<Vec<_>>()).find(|ids| !ids.is_empty())
        };
        of_step.or_else(changed).or_else(looked_at).unwrap_or_default()
    }
}
