//! Files that use each other more than chance would have it, found by the Louvain method.

use super::Ties;
use crate::graph::Symbol;
use std::collections::BTreeMap;

const MAX_ROUNDS: usize = 8;

/// For each file its cluster, named after the cluster's best-connected file. Tests and loners are in none.
pub(super) fn named(files: &[Symbol<'_>], ties: &Ties) -> Vec<Option<(String, String)>> {
    let production = ties.iter().filter(|((from, to), _)| !files[*from].is_test() && !files[*to].is_test());
    // The root keeps one helper that is called a thousand times from pulling everything together.
    let links: Vec<(usize, usize, f64)> =
        production.map(|(&(from, to), &weight)| (from, to, f64::from(weight).sqrt())).collect();
    let mut clusters: Vec<usize> = (0..files.len()).collect();
    for _ in 0..MAX_ROUNDS {
        let merged = improve(files.len(), links.iter().map(|&(a, b, weight)| (clusters[a], clusters[b], weight)));
        if clusters.iter().all(|&cluster| merged[cluster] == cluster) {
            break;
        }
        clusters.iter_mut().for_each(|cluster| *cluster = merged[*cluster]);
    }
    let mut inner = vec![0.0; files.len()];
    for &(a, b, weight) in links.iter().filter(|(a, b, _)| clusters[*a] == clusters[*b]) {
        inner[a] += weight;
        inner[b] += weight;
    }
    let mut hubs: BTreeMap<usize, usize> = BTreeMap::new();
    for file in (0..files.len()).filter(|&file| inner[file] > 0.0) {
        let hub = hubs.entry(clusters[file]).or_insert(file);
        *hub = if inner[file] > inner[*hub] { file } else { *hub };
    }
    let name = |hub: &usize| (files[*hub].path().to_owned(), format!("around {}", files[*hub].path()));
    clusters.iter().map(|cluster| hubs.get(cluster).map(name)).collect()
}

/// Moves each node to the neighbouring group that gains the most modularity, until none moves.
fn improve(size: usize, links: impl Iterator<Item = (usize, usize, f64)>) -> Vec<usize> {
    let mut neighbours = vec![Vec::new(); size];
    let mut degrees = vec![0.0; size];
    for (a, b, weight) in links.flat_map(|(a, b, weight)| [(a, b, weight), (b, a, weight)]) {
        degrees[a] += weight;
        neighbours[a].extend((a != b).then_some((b, weight)));
    }
    let total = degrees.iter().sum::<f64>();
    let mut group_degrees = degrees.clone();
    let mut groups = (0..size).collect::<Vec<_>>();
    for _ in 0..MAX_ROUNDS {
        let mut has_moved = false;
        for node in (0..size).filter(|&node| !neighbours[node].is_empty()) {
            let own = groups[node];
            group_degrees[own] -= degrees[node];
            let mut pulls = BTreeMap::from([(own, 0.0)]);
            neighbours[node].iter().for_each(|&(other, weight)| *pulls.entry(groups[other]).or_default() += weight);
            let gain = |group: usize| pulls[&group] - group_degrees[group] * degrees[node] / total;
            let best =
                pulls.keys().fold(own, |best, &group| if gain(group) > gain(best) + 1e-9 { group } else { best });
            group_degrees[best] += degrees[node];
            has_moved |= std::mem::replace(&mut groups[node], best) != best;
        }
        if !has_moved {
            break;
        }
    }
    groups
}
