//! After any series of edits, the graph equals a fresh build of the same files.

mod support;

use sightline_code::{CodeGraph, Content, Symbol};
use sightline_model::{RepositoryId, SymbolKind};
use std::collections::BTreeMap;
use support::*;

fn set(graph: &mut CodeGraph, path: &str, text: &str) -> Vec<String> {
    let update = graph.update(vec![(path.into(), Some(Content::parse(path, text.as_bytes())))]);
    update.resolved_files.iter().map(|path| path.to_string()).collect()
}

fn callers(graph: &CodeGraph) -> Vec<(String, Vec<String>, usize)> {
    let of = |symbol: Symbol<'_>| {
        let callers = symbol.callers();
        let found =
            callers.found.iter().map(|link| format!("{} {:?}", link.caller.qualified_name(), link.lines)).collect();
        (symbol.id(&RepositoryId::NONE).to_string(), found, callers.possible.len())
    };
    let mut all: Vec<_> = graph.files().flat_map(Symbol::contents).map(of).collect();
    all.sort();
    all
}

#[test]
fn a_docstring_edit_keeps_callers_and_resolves_one_file() {
    let mut graph = graph("--- a.py\ndef f():\n    return 1\n--- b.py\nfrom a import f\ndef g():\n    f()");
    assert_eq!(set(&mut graph, "a.py", "\n\ndef f():\n    \"Now said.\"\n    return 1\n"), ["a.py"]);
    assert_eq!(graph.find("a.py", SymbolKind::Function, "f", 0).unwrap().callers().found.len(), 1);
}

#[test]
fn a_new_export_resolves_the_call_that_waited_for_it() {
    let mut graph = graph(
        "--- a.ts\nimport { f } from './b';\nf();\n--- b.ts\nexport const g = 1;\n--- c.ts\nimport { g } from './b';\ng();",
    );
    assert_eq!(set(&mut graph, "b.ts", "export const g = 1;\nexport function f() {}\n"), ["a.ts", "b.ts"]);
    assert_eq!(graph.find("b.ts", SymbolKind::Function, "f", 0).unwrap().callers().found.len(), 1);
}

fn mutate(random: &mut fastrand::Rng, text: &str, words: &[&str]) -> String {
    let mut lines: Vec<&str> = text.lines().chain([""]).collect();
    let a = random.usize(..lines.len());
    let b = random.usize(..lines.len());
    let word = words[random.usize(..words.len())];
    match random.u8(..5) {
        0 => _ = lines.remove(a),
        1 => lines.insert(a, lines[b]),
        2 => lines.swap(a, b),
        3 => return text.replace(word, words[random.usize(..words.len())]),
        _ => return text.replacen(word, "renamed", 1),
    }
    lines.join("\n")
}

#[test]
fn random_edits_renames_additions_and_deletions_equal_a_fresh_build() {
    for (case, fixture) in cases() {
        let originals = files(&fixture);
        let words: Vec<&str> = fixture.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 3).collect();
        for seed in 0..6 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut current: BTreeMap<String, String> = originals.iter().cloned().collect();
            let mut graph = build(&current);
            for round in 0..40 {
                let (path, original) = &originals[random.usize(..originals.len())];
                let other = &originals[random.usize(..originals.len())].0;
                let text = current.get(path).unwrap_or(original);
                let changes = match random.u8(..10) {
                    0 => vec![(path.clone(), None)],
                    1 => vec![(path.clone(), None), (path.replacen('.', "2.", 1), Some(text.clone()))],
                    2 => vec![(other.clone(), Some(text.clone()))],
                    3..=5 => vec![(path.clone(), Some(original.clone()))],
                    _ => vec![(path.clone(), Some(mutate(&mut random, text, &words)))],
                };
                let parsed = changes
                    .iter()
                    .map(|(path, text)| (path.clone(), text.as_ref().map(|it| Content::parse(path, it.as_bytes()))));
                graph.update(parsed.collect());
                for (path, text) in changes {
                    current.remove(&path);
                    current.extend(text.map(|text| (path, text)));
                }
                let fresh = build(&current);
                assert!(
                    graph.to_graph(&RepositoryId::NONE) == fresh.to_graph(&RepositoryId::NONE),
                    "{case}, seed {seed}, round {round}"
                );
                assert_eq!(callers(&graph), callers(&fresh), "{case}, seed {seed}, round {round}");
            }
        }
    }
}

#[test]
fn a_version_that_is_parsed_from_the_one_before_has_the_facts_of_a_fresh_parse() {
    let mut random = fastrand::Rng::with_seed(3);
    for (path, text) in cases().into_iter().flat_map(|(_, fixture)| files(&fixture)) {
        let mut last = sightline_code::LastParse::default();
        let lines: Vec<&str> = text.split_inclusive('\n').collect();
        for _ in (0..6).filter(|_| !lines.is_empty()) {
            let mut version = lines.clone();
            let at = random.usize(..lines.len());
            match random.u8(..3) {
                0 => _ = version.remove(at),
                1 => version.insert(at, lines[random.usize(..lines.len())]),
                _ => {}
            }
            let version = version.concat();
            let (_, content) = sightline_code::Outline::with_content(&path, &version, &mut last);
            assert!(content.is_none_or(|it| it == Content::from_text(&path, &version)), "{path}:\n{version}");
        }
    }
}
