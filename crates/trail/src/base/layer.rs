//! The base layer: the graph of a whole tree, from facts that are parsed once for each content.

use super::TextCache;
use rayon::prelude::*;
use sightline_capture::redact;
use sightline_code::{CodeGraph, Content, Role, decode};
use sightline_model::Tree;
use std::collections::HashMap;
use std::sync::Arc;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct FactsKey {
    pub blob: String,
    /// What it is parsed as; the same blob under another name may be read differently.
    pub parser: String,
}

impl FactsKey {
    fn of(path: &str, blob: &str) -> Option<Self> {
        Some(Self { parser: parser_for(path)?.into(), blob: blob.into() })
    }
}

/// A source file or manifest, read for the first time.
pub struct ParsedFile {
    pub key: FactsKey,
    /// Redacted. `None` for a binary file, and for one that turned out to be no script.
    pub text: Option<Arc<str>>,
    pub content: Content,
}

pub trait BaseCache: Sync {
    /// A resolved graph of exactly this tree, if one is at hand.
    fn graph(&self, _tree: &Arc<Tree>) -> Option<CodeGraph> {
        None
    }

    fn keep_graph(&self, _tree: &Arc<Tree>, _graph: &CodeGraph) {}

    /// For those that have been parsed before.
    fn facts(&self, _wanted: &[FactsKey]) -> HashMap<FactsKey, Content> {
        HashMap::new()
    }

    fn keep_facts(&self, _files: Vec<ParsedFile>) {}

    fn texts(&self) -> Option<Arc<dyn TextCache>> {
        None
    }

    /// The renames that the repository's sessions have shown.
    fn renames(&self) -> &[sightline_model::Rename] {
        &[]
    }

    /// A stored file version, which the repository itself may not have.
    fn content(&self, _blob: &str) -> Option<String> {
        None
    }
}

pub struct NoCache;

impl BaseCache for NoCache {}

pub(crate) fn readable(bytes: &[u8]) -> Option<String> {
    decode(bytes).map(|text| redact(&text).into_owned())
}

fn parser_for(path: &str) -> Option<&str> {
    match Role::of(path) {
        Role::Source(grammar) => Some(grammar),
        Role::Manifest => Some(sightline_model::text::file_name(path)),
        Role::Unparsed => Some("words"),
        Role::MaybeScript => Some("script"),
        Role::Other => None,
    }
}

/// `read` gives the bytes of a blob.
pub(crate) fn contents(
    files: &[(&String, &String)],
    read: &(dyn Fn(&str) -> Option<Vec<u8>> + Sync),
    cache: &dyn BaseCache,
) -> Vec<(String, Content)> {
    let mut contents = Vec::with_capacity(files.len());
    // In batches, so that only so much source text is held at once.
    for batch in files.chunks(1024) {
        let wanted: Vec<FactsKey> = batch.iter().filter_map(|(path, blob)| FactsKey::of(path, blob)).collect();
        let cached = cache.facts(&wanted);
        let parse = |&(path, blob): &(&String, &String)| {
            let Some(key) = FactsKey::of(path, blob) else { return (Content::other(), None) };
            if let Some(content) = cached.get(&key) {
                return (content.clone(), None);
            }
            let Some(bytes) = read(blob) else {
                return (Content::unread_at(path, "too large to read, or missing from the repository"), None);
            };
            let text = readable(&bytes).filter(|text| !Role::is_no_script(path, text));
            let content =
                text.as_ref().map_or_else(|| Content::parse(path, &bytes), |text| Content::from_text(path, text));
            (content.clone(), Some(ParsedFile { key, text: text.map(Arc::from), content }))
        };
        let (found, parsed): (Vec<Content>, Vec<Option<ParsedFile>>) = batch.par_iter().map(parse).unzip();
        cache.keep_facts(parsed.into_iter().flatten().collect());
        contents.extend(batch.iter().map(|(path, _)| (*path).clone()).zip(found));
    }
    contents
}

pub fn build_graph(
    tree: &Arc<Tree>,
    read: &(dyn Fn(&str) -> Option<Vec<u8>> + Sync),
    cache: &dyn BaseCache,
) -> CodeGraph {
    cache.graph(tree).unwrap_or_else(|| {
        let graph = CodeGraph::build(contents(&tree.iter().collect::<Vec<_>>(), read, cache));
        cache.keep_graph(tree, &graph);
        graph
    })
}
