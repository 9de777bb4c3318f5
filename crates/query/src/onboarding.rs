//! A map for someone who is new to a repository: where it is entered, what it is made of, and what to read first.

use crate::View;
use crate::tools::{Answer, cite};
use crate::{Code, Result};
use sightline_code::{Symbol, spelling};
use sightline_model::text::{count, folder_of};
use std::collections::{BTreeMap, HashSet};

const COMMON_WORDS: [&str; 24] = [
    "the", "and", "for", "with", "that", "this", "from", "when", "into", "not", "fix", "add", "bug", "make", "should",
    "are", "how", "does", "where", "why", "use", "new", "all", "can",
];

/// In lower case, and without the endings by which English words differ from the names of code.
fn stem(word: &str) -> String {
    let word = word.to_lowercase();
    let cut =
        ["ing", "ed", "es", "s", "e"].iter().find_map(|ending| word.strip_suffix(ending).filter(|rest| rest.len() > 3));
    cut.unwrap_or(&word).into()
}

pub(crate) fn telling_words(task: &str) -> Vec<String> {
    let words =
        spelling::words(task).filter(|word| word.len() > 2 && !COMMON_WORDS.contains(&word.to_lowercase().as_str()));
    let mut met = HashSet::new();
    words.map(stem).filter(|word| met.insert(word.clone())).take(40).collect()
}

/// From how many other production files it is used.
fn users(symbol: Symbol<'_>) -> usize {
    let users = symbol.incoming().into_iter().filter(|it| !it.other.is_test() && it.other.path() != symbol.path());
    users.map(|it| it.other.path()).collect::<HashSet<_>>().len()
}

/// By the words that their names and paths share with a task; a word that few have counts for more.
fn likely_places<'c>(code: &'c Code, task: &str) -> Vec<Symbol<'c>> {
    let wanted = telling_words(task);
    let found = |text: &str| {
        spelling::words(text)
            .map(stem)
            .filter_map(|word| wanted.iter().position(|it| *it == word))
            .collect::<HashSet<_>>()
    };
    let in_file = |file: Symbol<'c>| {
        let in_path = found(file.path());
        file.contents().filter(|it| !it.is_test()).map(move |it| (it, found(it.qualified_name()), in_path.clone()))
    };
    let matches: Vec<_> = code
        .graph
        .files()
        .filter(|file| !file.is_test())
        .flat_map(in_file)
        .filter(|(_, name, path)| name.len() + path.len() > 0)
        .collect();
    let rarities: Vec<f32> = (0..wanted.len())
        .map(|word| {
            1.0 / (2.0 + matches.iter().filter(|it| it.1.contains(&word) || it.2.contains(&word)).count() as f32).ln()
        })
        .collect();
    let score = |(symbol, name, path): &(Symbol<'c>, HashSet<usize>, HashSet<usize>)| {
        let is_named = task.split(|it: char| !it.is_alphanumeric() && it != '_').any(|word| word == symbol.name());
        let weight = name.iter().map(|&word| rarities[word]).sum::<f32>()
            + 0.5 * path.difference(name).map(|&word| rarities[word]).sum::<f32>();
        (weight * (1.0 + 0.5 * f32::from(is_named)) + 0.01 * users(*symbol).min(10) as f32, *symbol)
    };
    let mut scored: Vec<_> = matches.iter().map(score).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| (a.1.path(), a.1.lines()).cmp(&(b.1.path(), b.1.lines()))));
    scored.into_iter().take(12).map(|(_, symbol)| symbol).collect()
}

/// Folders, the largest split again until there are about a dozen; each with what it uses most.
fn components(code: &Code) -> Vec<String> {
    let all = code.components();
    let paths: Vec<Option<&str>> =
        all.files.iter().map(|(_, path)| Some(path.as_str()).filter(|it| !sightline_code::is_test_path(it))).collect();
    let mut depths = vec![1; paths.len()];
    let part = |at: usize, depths: &[usize]| {
        Some(folder_of(paths[at]?).split('/').take(depths[at]).collect::<Vec<_>>().join("/"))
    };
    for _ in 0..4 {
        let sizes = (0..paths.len())
            .filter_map(|at| part(at, &depths))
            .fold(BTreeMap::<String, usize>::new(), |mut sizes, part| (*sizes.entry(part).or_default() += 1, sizes).1);
        let total: usize = sizes.values().sum();
        let Some((largest, _)) = sizes.iter().find(|&(_, &size)| size * 2 > total && size > 12 && sizes.len() < 12)
        else {
            break;
        };
        depths =
            (0..paths.len()).map(|at| depths[at] + usize::from(part(at, &depths).as_ref() == Some(largest))).collect();
    }
    let owners: Vec<_> = (0..paths.len()).map(|at| part(at, &depths)).collect();
    let mut uses = BTreeMap::<(&String, &String), u32>::new();
    for (&(from, to), weight) in &all.ties {
        owners[from]
            .as_ref()
            .zip(owners[to].as_ref())
            .filter(|(from, to)| from != to)
            .into_iter()
            .for_each(|pair| *uses.entry(pair).or_default() += weight);
    }
    let mut parts: Vec<(&String, usize)> = owners
        .iter()
        .flatten()
        .collect::<std::collections::BTreeSet<_>>()
        .into_iter()
        .map(|part| (part, owners.iter().flatten().filter(|it| *it == part).count()))
        .collect();
    parts.sort_by_key(|&(_, size)| std::cmp::Reverse(size));
    let describe = |(part, size): (&String, usize)| {
        let mut used: Vec<_> = uses.iter().filter(|(pair, _)| pair.0 == part).collect();
        used.sort_by_key(|&(_, weight)| std::cmp::Reverse(weight));
        let used: Vec<String> =
            used.iter().take(3).map(|(pair, _)| format!("{}/", if pair.1.is_empty() { "." } else { pair.1 })).collect();
        format!(
            "{}/ {}{}{}",
            if part.is_empty() { "." } else { part },
            count(size, "file"),
            if used.is_empty() { "" } else { ", uses " },
            used.join(" ")
        )
    };
    parts.into_iter().map(describe).collect()
}

pub(crate) fn answer(view: &View, task: Option<&str>, answer: &mut Answer) -> Result<()> {
    let code = view.code()?;
    let reader = &view.reader;
    let seen = reader.wait(reader.store.heat(&view.repository))?;
    let explored: HashSet<String> = seen.into_iter().map(|seen| seen.symbol.path).collect();
    let production: Vec<Symbol<'_>> = code.symbols().filter(|it| !it.is_test() && !it.is_file()).collect();
    answer.say(format!(
        "{} and {} outside tests.",
        count(code.graph.files().filter(|it| it.is_source() && !it.is_test()).count(), "source file"),
        count(production.len(), "symbol")
    ));
    if let Some(task) = task {
        let places = likely_places(code, task);
        answer.say(if places.is_empty() {
            "No name or path has the words of that task."
        } else {
            "Places are ranked by the words of their names and paths."
        });
        answer.list("Likely places", places.into_iter().map(|it| cite(it, it.lines().0)));
        let mut changed = Vec::new();
        for session in crate::similar::sessions_about(view, task)?.into_iter().take(3) {
            let report = reader.wait(reader.report(&session.id))?;
            let production = report.assessment.changed.iter().filter(|it| !it.is_test);
            let present = production.filter_map(|it| code.in_file(&it.path, it.id)).take(5);
            changed.extend(present.map(|it| format!("{} in \"{:.60}\"", cite(it, it.lines().0), session.title)));
        }
        answer.list("Changed by past sessions on similar tasks", changed);
    }
    let mut mains: Vec<Symbol<'_>> =
        production.iter().copied().filter(|it| it.name().eq_ignore_ascii_case("main")).collect();
    mains.sort_by_key(|it| (it.path().matches('/').count(), it.path()));
    let endpoints = code.components().nodes.iter().filter(|it| {
        it.kind == sightline_model::NodeKind::ArchitecturalComponent(sightline_model::ComponentKind::Endpoint)
    });
    let endpoints = endpoints
        .map(|it| format!("{}:{} {}", it.path.as_deref().unwrap_or_default(), it.start_line.unwrap_or(1), it.name));
    answer.list("Entry points", mains.iter().map(|&it| cite(it, it.lines().0)).chain(endpoints));
    answer.list("Components", components(code));

    // What earlier sessions needed to read counts for something too.
    let weight = |symbol: Symbol<'_>| users(symbol) * if explored.contains(symbol.path()) { 2 } else { 1 };
    let mut key: Vec<(usize, Symbol<'_>)> =
        production.into_iter().map(|it| (weight(it), it)).filter(|it| it.0 > 0).collect();
    key.sort_by_key(|&(weight, it)| (std::cmp::Reverse(weight), it.path(), it.lines()));
    key.truncate(15);
    answer.list(
        "Key symbols",
        key.iter().map(|&(_, it)| format!("{}, used in {}", cite(it, it.lines().0), count(users(it), "file"))),
    );
    let readme = code.tree.keys().find(|path| path.to_lowercase().starts_with("readme"));
    let mut met = HashSet::new();
    let order = readme
        .map(String::as_str)
        .into_iter()
        .chain(mains.iter().take(2).map(|it| it.path()))
        .chain(key.iter().map(|it| it.1.path()));
    let note = |path: &str| if explored.contains(path) { " (earlier sessions read it)" } else { "" };
    answer.list(
        "Reading order",
        order.filter(|path| met.insert(*path)).take(10).map(|path| format!("{path}{}", note(path))),
    );
    Ok(())
}
