//! The whole graph as JSON, with one node or edge to a line.

use super::{CodeGraph, Symbol};
use crate::detail::Detail;
use rayon::prelude::*;
use serde::Serialize;
use sightline_model::{Edge, NodeId, RepositoryId};
use std::collections::BTreeMap;
use std::io::{self, Write};

/// How many files are encoded in parallel before their text is written.
const BATCH: usize = 32;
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
        let mut shared = (Vec::new(), Vec::new());
        out.write_all(b"{\"nodes\":[")?;
        let mut nodes = List::of(out);
        // These two are mostly the work of one core each, and are not needed until the files' nodes are out.
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| shared = export.shared());
            scope.spawn(|_| self.index_guesses());
            nodes.write_files(export.files(), |file| export.nodes_of(file))
        })?;
        let (mut other_nodes, mut other_edges) = shared;
        for detail in details.values() {
            other_nodes.extend(detail.nodes.iter().cloned());
            other_edges.extend(detail.edges.iter().cloned());
        }
        let guard = |edge: &Edge| details.get(&edge.from)?.guards.get(&(edge.to, edge.line?)).cloned();
        let edges_of =
            |file| export.edges_of(file).into_iter().map(|edge| Edge { guard: guard(&edge), ..edge }).collect();
        nodes.write(&encode(&other_nodes)?)?;
        out.write_all(b"],\n\"edges\":[")?;
        let mut edges = List::of(out);
        edges.write_files(export.files(), edges_of)?;
        edges.write(&encode(&other_edges)?)?;
        writeln!(out, "],\n\"skipped\":{}}}", serde_json::to_string(&self.skipped())?)?;
        out.flush()
    }
}

/// Each item comes after a comma and a line end.
fn encode<T: Serialize>(items: &[T]) -> serde_json::Result<Vec<u8>> {
    items.iter().try_fold(Vec::with_capacity(items.len() * USUAL_ITEM_BYTES), |mut bytes, item| {
        bytes.extend(b",\n");
        serde_json::to_writer(&mut bytes, item).map(|()| bytes)
    })
}

/// The items of a JSON array, as they are written.
struct List<'o> {
    out: &'o mut dyn Write,
    is_empty: bool,
}

impl<'o> List<'o> {
    fn of(out: &'o mut dyn Write) -> Self {
        Self { out, is_empty: true }
    }

    fn write(&mut self, encoded: &[u8]) -> io::Result<()> {
        let Some((_comma, first_item)) = encoded.split_first() else { return Ok(()) };
        let is_first = std::mem::take(&mut self.is_empty);
        self.out.write_all(if is_first { first_item } else { encoded })
    }

    fn write_files<'g, T: Serialize>(
        &mut self,
        files: &[Symbol<'g>],
        items_of: impl Fn(Symbol<'g>) -> Vec<T> + Sync,
    ) -> io::Result<()> {
        for batch in files.chunks(BATCH) {
            let encoded: Vec<_> = batch.par_iter().with_max_len(1).map(|&file| encode(&items_of(file))).collect();
            for bytes in encoded {
                self.write(&bytes?)?;
            }
        }
        Ok(())
    }
}
