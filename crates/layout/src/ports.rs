//! Where edges meet their nodes. Edges that met a node at one point would run together, and could not be told apart.

use crate::NODE_HEIGHT;
use sightline_model::drawing::Drawing;
use std::collections::HashMap;

const WIDEST_GAP: i32 = 8;
/// The part of a node's side that its round corners leave.
const ROOM: i32 = NODE_HEIGHT - 6;

/// A node's centre, and which end of its edges it is: 0 where they start, 1 where they end.
type NodeSide = ((i32, i32), usize);

/// Spreads the edges that run rightwards along their nodes' sides, in the order of their other ends, so that none cross
/// there.
pub fn spread_ports(Drawing { nodes, edges, .. }: &mut Drawing) {
    let places: HashMap<&str, (i32, i32)> = nodes.iter().map(|it| (it.id.as_str(), (it.x, it.y))).collect();
    // For each side: the height of each edge's other end, and the edge's position.
    let mut sides: HashMap<NodeSide, Vec<(i32, usize)>> = HashMap::new();
    for (position, edge) in edges.iter().enumerate() {
        let ends = places.get(&*edge.from).zip(places.get(&*edge.to));
        if let Some((&from, &to)) = ends.filter(|(from, to)| from.0 < to.0) {
            sides.entry((from, 0)).or_default().push((to.1, position));
            sides.entry((to, 1)).or_default().push((from.1, position));
        }
    }
    for ((_, end), mut meeting) in sides {
        meeting.sort_unstable();
        let gaps = meeting.len() as i32 - 1;
        let spread = ROOM.min(gaps * WIDEST_GAP);
        for (rank, (_, position)) in (0..).zip(meeting) {
            edges[position].ports[end] = rank * spread / gaps.max(1) - spread / 2;
        }
    }
}
