//! `sightline graph`.

use super::Stdout;
use crate::sessions::local_repository_id;
use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;
use sightline_code::{CodeGraph, Content, Symbol};
use sightline_git::{Checkout, Limits, read_folder};
use sightline_model::text::count;
use std::io::Write;
use std::path::Path;

pub fn run(folder: &Path) -> Result<()> {
    let graph = CodeGraph::build(read_folder(folder, Limits::from_environment()?, Content::parse)?);
    if let [(path, line), more @ ..] = &graph.syntax_errors()[..] {
        let others =
            if more.is_empty() { String::new() } else { format!(", as in {}", count(more.len(), "other file")) };
        eprintln!("warning: {path}:{line}: a syntax error, so only part of the file is in the graph{others}");
    }
    write(
        &graph,
        &local_repository_id(&Checkout::open(folder)?),
        &mut std::io::BufWriter::new(std::io::stdout().lock()),
    )
    .map_err(Stdout)?;
    // Freeing a large graph takes a while, and the process is about to end.
    std::mem::forget(graph);
    Ok(())
}

/// One node or edge to a line, a batch of files at a time.
fn write(graph: &CodeGraph, repository: &str, out: &mut dyn Write) -> std::io::Result<()> {
    let export = graph.export(repository);
    out.write_all(b"{\"nodes\":[")?;
    write_list(out, export.files(), |file| export.nodes_of(file), &export.shared_nodes())?;
    out.write_all(b"],\n\"edges\":[")?;
    write_list(out, export.files(), |file| export.edges_of(file), &[])?;
    writeln!(out, "],\n\"skipped\":{}}}", serde_json::to_string(&graph.skipped())?)?;
    out.flush()
}

fn write_list<'g, T: Serialize>(
    out: &mut dyn Write,
    files: &[Symbol<'g>],
    items_of: impl Fn(Symbol<'g>) -> Vec<T> + Sync,
    rest: &[T],
) -> std::io::Result<()> {
    let encode = |items: &[T]| {
        items.iter().try_fold(Vec::new(), |mut bytes, item| {
            bytes.extend(b",\n");
            serde_json::to_writer(&mut bytes, item).map(|()| bytes)
        })
    };
    let batches =
        files.chunks(256).flat_map(|batch| batch.par_iter().map(|&file| encode(&items_of(file))).collect::<Vec<_>>());
    let mut is_first = true;
    for bytes in batches.chain([encode(rest)]) {
        let bytes = bytes?;
        if !bytes.is_empty() {
            out.write_all(&bytes[usize::from(std::mem::take(&mut is_first))..])?;
        }
    }
    Ok(())
}
