//! What a reader relies on: nothing overlaps, direction has a meaning, and a drawing holds still as it grows.

use sightline_layout::*;
use sightline_model::drawing::{Drawing, DrawnNode};
use std::collections::BTreeMap;

const FILES: [&str; 3] = ["shop/cart.py", "shop/money.py", "api.py"];

fn column(prefix: &str, count: usize) -> Vec<Boxed<'static>> {
    let named = |index: usize| node(format!("{prefix}{index}"), "x".repeat(index * 7 % 30), &[]);
    (0..count).map(|index| (named(index), Some(FILES[index % FILES.len()]))).collect()
}

fn find<'a>(nodes: &'a [DrawnNode], id: &str) -> &'a DrawnNode {
    nodes.iter().find(|node| node.id == id).unwrap()
}

fn assert_apart(nodes: &[DrawnNode]) {
    let symbols: Vec<_> = nodes.iter().filter(|node| node.classes != ["file"]).collect();
    for (index, a) in symbols.iter().enumerate() {
        for b in &symbols[..index] {
            let is_apart = (a.x - b.x).abs() * 2 > a.width + b.width || (a.y - b.y).abs() > NODE_HEIGHT;
            assert!(is_apart, "{} overlaps {}", a.id, b.id);
        }
    }
}

fn graph(ids: &str, pairs: &[(&str, &str)]) -> Drawing {
    let nodes = ids.split(' ').map(|id| node(id, id, &[])).collect();
    layered(nodes, pairs.iter().map(|(from, to)| edge(from, to, &[])).collect())
}

#[test]
fn columns_stand_in_order_around_the_origin() {
    let given = [(-2, column("far", 7)), (-1, column("caller", 36)), (0, column("focus", 1)), (1, column("callee", 4))];
    let nodes = columns(BTreeMap::from(given));
    assert_apart(&nodes);
    assert_eq!((find(&nodes, "focus0").x, find(&nodes, "focus0").y), (0, 0));
    assert!(["far0", "caller0", "focus0", "callee0"].map(|id| find(&nodes, id).x).is_sorted());
}

#[test]
fn a_file_has_one_box_in_each_column() {
    let nodes = columns(BTreeMap::from([(0, column("a", 4)), (1, column("b", 1))]));
    let box_of = |id: &str| find(&nodes, find(&nodes, id).parent.as_ref().unwrap());
    assert_eq!(box_of("a0").label, "cart.py");
    assert_eq!(box_of("a0").id, box_of("a3").id);
    assert_ne!(box_of("a0").id, box_of("a1").id);
    assert_ne!(box_of("a0").id, box_of("b0").id);
}

#[test]
fn a_node_from_another_file_moves_no_other() {
    let before = columns(BTreeMap::from([(0, column("a", 5))]));
    let mut grown = column("a", 5);
    grown.push((node("new", "new", &[]), Some("new.py")));
    let after = columns(BTreeMap::from([(0, grown)]));
    before.iter().for_each(|node| assert_eq!(node, find(&after, &node.id)));
}

#[test]
fn dependants_stand_left_and_lone_nodes_last() {
    let drawing = graph("lone c b a", &[("a", "b"), ("b", "c"), ("a", "c"), ("a", "missing")]);
    assert!(["a", "b", "c", "lone"].map(|id| find(&drawing.nodes, id).x).is_sorted_by(|a, b| a < b));
    assert_eq!(drawing.edges.len(), 3);
}

#[test]
fn one_edge_of_a_cycle_points_back() {
    let drawing = graph("a b c", &[("a", "b"), ("b", "c"), ("c", "a"), ("b", "b")]);
    let x_of = |id: &str| find(&drawing.nodes, id).x;
    assert_eq!(drawing.edges.iter().filter(|edge| x_of(&edge.from) > x_of(&edge.to)).count(), 1);
}

#[test]
fn a_tall_rank_is_split_evenly() {
    let ids: Vec<String> = (0..26).map(|number| number.to_string()).collect();
    let drawing = graph(&ids.join(" "), &[]);
    assert_apart(&drawing.nodes);
    let heights: Vec<usize> = drawing.nodes.chunk_by(|a, b| a.x == b.x).map(<[_]>::len).collect();
    assert_eq!(heights, [9, 9, 8]);
    assert_eq!(layered(Vec::new(), Vec::new()), Drawing::default());
}

#[test]
fn edges_into_one_node_end_apart_and_uncrossed() {
    let nodes = columns(BTreeMap::from([(-1, column("caller", 11)), (0, column("focus", 1))]));
    let edges = (0..11).map(|index| edge(format!("caller{index}"), "focus0", &[])).collect();
    let mut drawing = Drawing { nodes, edges, ..Drawing::default() };
    spread_ports(&mut drawing);
    drawing.edges.sort_by_key(|edge| find(&drawing.nodes, &edge.from).y);
    assert!(drawing.edges.is_sorted_by(|upper, lower| upper.ports[1] < lower.ports[1]));
    assert!(drawing.edges.iter().all(|edge| edge.ports[0] == 0 && edge.ports[1].abs() < NODE_HEIGHT / 2));
}

#[test]
fn bands_keep_clear_of_the_drawing() {
    let mut nodes = columns(BTreeMap::from([(0, column("a", 6))]));
    let band = |prefix: &str| column(prefix, 5).into_iter().map(|it| it.0).collect::<Vec<_>>();
    add_band(&mut nodes, Band::Above, &band("over"));
    add_band(&mut nodes, Band::Below, &band("under"));
    assert_apart(&nodes);
    assert!(["over4", "over0", "a0", "under0", "under4"].map(|id| find(&nodes, id).y).is_sorted());
}

#[test]
fn a_route_never_moves_diagonally() {
    let places: Vec<_> = (0..10).map(winding_place).collect();
    assert!(places.windows(2).all(|pair| (pair[0].0 == pair[1].0) != (pair[0].1 == pair[1].1)));
}

#[test]
fn a_treemap_fills_its_room_by_size_with_pieces_that_do_not_overlap() {
    use sightline_layout::{Rectangle, treemap};
    let sizes = [600.0, 250.0, 60.0, 40.0, 30.0, 15.0, 4.0, 1.0];
    let room = Rectangle { left: 10.0, top: 20.0, width: 100.0, height: 50.0 };
    let pieces = treemap(&sizes, room);
    let shared = |a: &Rectangle, b: &Rectangle| {
        let across = (a.left + a.width).min(b.left + b.width) - a.left.max(b.left);
        let down = (a.top + a.height).min(b.top + b.height) - a.top.max(b.top);
        across.max(0.0) * down.max(0.0)
    };
    for (position, piece) in pieces.iter().enumerate() {
        assert!((piece.area() - sizes[position] * 5.0).abs() < 1e-6);
        assert!((shared(piece, &room) - piece.area()).abs() < 1e-6);
        assert!(pieces[..position].iter().all(|other| shared(piece, other) < 1e-6));
    }
    assert!(pieces[..4].iter().all(|it| it.width.max(it.height) < 3.0 * it.width.min(it.height)));
}
