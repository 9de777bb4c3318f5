//! The base layer: the graph of a whole tree, from facts that are parsed once for each content.

use rayon::prelude::*;
use sightline_capture::redact;
use sightline_code::{CodeGraph, Content, Role, decode};
use sightline_model::Tree;
use std::collections::HashMap;
use std::sync::Arc;

/// A source file or manifest, read for the first time.
pub struct ParsedFile {
    pub blob: String,
    /// What it was parsed as; the same blob under another name may be read differently.
    pub parser: String,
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

    /// Facts by blob and parser, for those of the blobs that have been parsed before.
    fn facts(&self, _blobs: &[&str]) -> HashMap<(String, String), Content> {
        HashMap::new()
    }

    fn keep_facts(&self, _files: Vec<ParsedFile>) {}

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
        let wanted: Vec<&str> =
            batch.iter().filter(|(path, _)| parser_for(path).is_some()).map(|(_, blob)| blob.as_str()).collect();
        let cached = cache.facts(&wanted);
        let parse = |&(path, blob): &(&String, &String)| {
            let Some(parser) = parser_for(path) else { return (Content::other(), None) };
            if let Some(content) = cached.get(&(blob.clone(), parser.to_owned())) {
                return (content.clone(), None);
            }
            let Some(bytes) = read(blob) else {
                return (Content::unread_at(path, "too large to read, or missing from the repository"), None);
            };
            let text = readable(&bytes).filter(|text| !Role::is_no_script(path, text));
            let content =
                text.as_ref().map_or_else(|| Content::parse(path, &bytes), |text| Content::from_text(path, text));
            (
                content.clone(),
                Some(ParsedFile { blob: blob.clone(), parser: parser.into(), text: text.map(Arc::from), content }),
            )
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
