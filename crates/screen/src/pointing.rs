//! What belongs together across the panes: point at one thing, and the others light up.

use sightline_model::EdgeKind::{Mentions, Targets};
use sightline_model::{NodeId, Projection};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pointed {
    Step(u32),
    Node(NodeId),
}

/// The thing that is pointed at, and what goes with it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lit {
    pub steps: Vec<u32>,
    pub nodes: Vec<NodeId>,
}

impl Lit {
    pub fn has(&self, thing: Pointed) -> bool {
        match thing {
            Pointed::Step(number) => self.steps.contains(&number),
            Pointed::Node(id) => self.nodes.contains(&id),
        }
    }

    /// A step lights what it read, changed or named. A node lights every step that did so to it.
    pub fn by(pointed: Pointed, projection: &Projection) -> Self {
        match pointed {
            Pointed::Step(number) => {
                let nodes = projection.step(number).into_iter().flat_map(|step| {
                    let named = step.detail.mentions.iter().map(|it| &it.target);
                    let changed = step.detail.changes.iter().map(|it| &it.target);
                    step.detail.targets.iter().chain(changed).chain(named).map(|it| it.id).chain([step.row.id.node()])
                });
                Self { steps: vec![number], nodes: nodes.collect() }
            }
            Pointed::Node(id) => {
                let layer = projection.layer();
                let last = projection.last_step();
                let by_steps = layer.edges_into(id, last).filter(|it| matches!(it.kind, Targets | Mentions));
                // The node of an action or a change stands for its own step.
                let own = layer.edges_from(id, last).filter(|it| it.kind == Targets);
                let mut steps: Vec<u32> = by_steps.chain(own).filter_map(|edge| edge.step).collect();
                steps.dedup();
                Self { steps, nodes: vec![id] }
            }
        }
    }
}
