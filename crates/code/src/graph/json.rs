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
/// Buffers of one size use the same memory again, where those of every size would each take their own.
const CHUNK_BYTES: usize = 32 << 10;
const LONG_ITEM_BYTES: usize = 1 << 10;

type Chunks = Vec<Vec<u8>>;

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
        let edges_of = |file| export.edges_of(file).map(|edge| Edge { guard: guard(&edge), ..edge });
        nodes.write(encode(other_nodes)?)?;
        out.write_all(b"],\n\"edges\":[")?;
        let mut edges = List::of(out);
        edges.write_files(export.files(), edges_of)?;
        edges.write(encode(other_edges)?)?;
        writeln!(out, "],\n\"skipped\":{}}}", serde_json::to_string(&self.skipped())?)?;
        out.flush()
    }
}

/// Each item comes after a comma and a line end.
fn encode(items: impl IntoIterator<Item: Serialize>) -> serde_json::Result<Chunks> {
    let mut chunks = Chunks::new();
    for item in items {
        let open = chunks.pop_if(|chunk| chunk.len() + LONG_ITEM_BYTES <= CHUNK_BYTES);
        let mut chunk = open.unwrap_or_else(|| Vec::with_capacity(CHUNK_BYTES));
        chunk.extend(b",\n");
        serde_json::to_writer(&mut chunk, &item)?;
        chunks.push(chunk);
    }
    Ok(chunks)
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

    fn write(&mut self, chunks: Chunks) -> io::Result<()> {
        for chunk in chunks {
            let comma_to_skip = usize::from(std::mem::take(&mut self.is_empty));
            self.out.write_all(&chunk[comma_to_skip..])?;
        }
        Ok(())
    }

    fn write_files<'g, Items: Iterator<Item: Serialize>>(
        &mut self,
        files: &[Symbol<'g>],
        items_of: impl Fn(Symbol<'g>) -> Items + Sync,
    ) -> io::Result<()> {
        for batch in files.chunks(BATCH) {
            let encoded: Vec<_> = batch.par_iter().with_max_len(1).map(|&file| encode(items_of(file))).collect();
            for chunks in encoded {
                self.write(chunks?)?;
            }
        }
        Ok(())
    }
}
