//! The whole graph as JSON, with one node or edge to a line.

use super::{CodeGraph, Symbol};
use crate::detail::Detail;
use rayon::prelude::*;
use serde::Serialize;
use sightline_model::{Edge, NodeId, RepositoryId};
use std::collections::BTreeMap;
use std::io::{self, Write};

/// How many files are encoded in parallel before their text is written.
const BATCH: usize = 256;
const USUAL_ITEM_BYTES: usize = 320;

impl CodeGraph {
    /// `details` are those of single functions, by the function's id.
    pub fn write_json(
        &self,
        repository: &RepositoryId,
        details: &BTreeMap<NodeId, Detail>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let export = self.export(repository);
        // Each keeps one core busy.
        let ((mut other_nodes, mut other_edges), ()) = rayon::join(|| export.shared(), || self.index_guesses());
        for detail in details.values() {
            other_nodes.extend(detail.nodes.iter().cloned());
            other_edges.extend(detail.edges.iter().cloned());
        }
        let guard = |edge: &Edge| details.get(&edge.from)?.guards.get(&(edge.to, edge.line?)).cloned();
        let edges_of =
            |file| export.edges_of(file).into_iter().map(|edge| Edge { guard: guard(&edge), ..edge }).collect();
        out.write_all(b"{\"nodes\":[")?;
        write_list(out, export.files(), |file| export.nodes_of(file), &other_nodes)?;
        out.write_all(b"],\n\"edges\":[")?;
        write_list(out, export.files(), edges_of, &other_edges)?;
        writeln!(out, "],\n\"skipped\":{}}}", serde_json::to_string(&self.skipped())?)?;
        out.flush()
    }
}

fn write_list<'g, T: Serialize>(
    out: &mut dyn Write,
    files: &[Symbol<'g>],
    items_of: impl Fn(Symbol<'g>) -> Vec<T> + Sync,
    rest: &[T],
) -> io::Result<()> {
    let encode = |items: &[T]| {
        items.iter().try_fold(Vec::with_capacity(items.len() * USUAL_ITEM_BYTES), |mut bytes, item| {
            bytes.extend(b",\n");
            serde_json::to_writer(&mut bytes, item).map(|()| bytes)
        })
    };
    let batches =
        files.chunks(BATCH).flat_map(|batch| batch.par_iter().map(|&file| encode(&items_of(file))).collect::<Vec<_>>());
    let mut is_first = true;
    for bytes in batches.chain([encode(rest)]) {
        let bytes = bytes?;
        if !bytes.is_empty() {
            out.write_all(&bytes[usize::from(std::mem::take(&mut is_first))..])?;
        }
    }
    Ok(())
}
