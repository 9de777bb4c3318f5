//! `sightline graph`.

use super::Stdout;
use super::folder::read_folder;
use anyhow::{Context, Result, ensure};
use sightline_code::{CodeGraph, Content, Symbol, decode};
use sightline_git::{Checkout, Limits};
use sightline_model::SymbolKind;
use sightline_model::text::count;
use std::collections::BTreeMap;
use std::path::Path;

pub fn run(folder: &Path, in_detail: &[String]) -> Result<()> {
    // From outside the pool, its threads would fall asleep between batches and have to be woken for each.
    rayon::scope(|_| print_graph(folder, in_detail))
}

fn print_graph(folder: &Path, in_detail: &[String]) -> Result<()> {
    let progress = super::progress::spinner("Reading the code");
    let limits = Limits::from_environment()?;
    let (files, repository) = rayon::join(
        || read_folder(folder, limits, Content::parse),
        || Checkout::open(folder).map(|checkout| checkout.local_id()),
    );
    let graph = CodeGraph::build(files?);
    drop(progress);
    if let [(path, line), more @ ..] = &graph.syntax_errors()[..] {
        let others =
            if more.is_empty() { String::new() } else { format!(", as in {}", count(more.len(), "other file")) };
        eprintln!("warning: {path}:{line}: a syntax error, so only part of the file is in the graph{others}");
    }
    let repository = repository?;
    let mut details = BTreeMap::new();
    for wanted in in_detail {
        for function in functions_named(&graph, folder, wanted)? {
            let bytes = std::fs::read(folder.join(function.path()))?;
            details.insert(function.id(&repository), function.detail(&decode(&bytes).unwrap_or_default(), &repository));
        }
    }
    graph.write_json(&repository, &details, &mut std::io::BufWriter::new(std::io::stdout().lock())).map_err(Stdout)?;
    // Freeing a large graph takes a while, and the process is about to end.
    std::mem::forget(graph);
    Ok(())
}

fn functions_named<'g>(graph: &'g CodeGraph, folder: &Path, wanted: &str) -> Result<Vec<Symbol<'g>>> {
    let (files, name) = match wanted.rsplit_once("::") {
        None => (graph.files().collect(), wanted),
        Some((path, name)) => {
            let root = folder.canonicalize()?;
            let file = folder.join(path.replace('\\', "/")).canonicalize();
            let relative =
                file.ok().and_then(|file| Some(file.strip_prefix(&root).ok()?.to_string_lossy().into_owned()));
            (
                vec![
                    relative
                        .and_then(|it| graph.file(&it))
                        .with_context(|| format!("--detail: {path} is not a file of {}", folder.display()))?,
                ],
                name,
            )
        }
    };
    let is_wanted =
        |it: &Symbol<'g>| it.kind() != SymbolKind::Class && [it.name(), it.qualified_name()].contains(&name);
    let functions: Vec<Symbol<'g>> = files.into_iter().flat_map(Symbol::contents).filter(is_wanted).collect();
    ensure!(!functions.is_empty(), "--detail: no function or method is called `{wanted}`");
    Ok(functions)
}
