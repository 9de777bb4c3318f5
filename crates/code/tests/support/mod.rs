//! A project in one string: `--- path` starts each file.

use sightline_code::{CodeGraph, Content};

pub fn files(fixture: &str) -> Vec<(String, String)> {
    let file = |part: &str| part.split_once('\n').map(|(path, text)| (path.trim().to_owned(), format!("{text}\n")));
    format!("\n{fixture}").split("\n--- ").skip(1).filter_map(file).collect()
}

pub fn build<'a>(files: impl IntoIterator<Item = (&'a String, &'a String)>) -> CodeGraph {
    CodeGraph::build(files.into_iter().map(|(path, text)| (path.clone(), Content::parse(path, text.as_bytes()))))
}

pub fn graph(fixture: &str) -> CodeGraph {
    build(files(fixture).iter().map(|(path, text)| (path, text)))
}

/// Each file of `tests/cases`, by name.
pub fn cases() -> Vec<(String, String)> {
    let entries = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap().flatten();
    let mut cases: Vec<_> = entries
        .map(|it| (it.file_name().into_string().unwrap(), std::fs::read_to_string(it.path()).unwrap()))
        .collect();
    cases.sort();
    cases
}
