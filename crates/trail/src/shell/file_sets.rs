//! The files that `find` or `grep -l` hand to another command, as far as their arguments tell.

use super::programs::Words;
use crate::paths;

pub(super) struct FileSet {
    /// Absolute, with wildcards.
    pub patterns: Vec<String>,
    /// A regular expression that each file has a match for.
    pub containing: Option<String>,
}

fn below(folders: &[&str], names: &[&str], cwd: &str) -> Vec<String> {
    let folders = if folders.is_empty() { &["."] } else { folders };
    let names = if names.is_empty() { &["*"] } else { names };
    let pattern =
        |folder: &str, name: &str| match sightline_model::text::file_name(folder).trim_start_matches('.').contains('.')
        {
            true => paths::resolve(cwd, folder),
            false => paths::resolve(cwd, &format!("{folder}/**/{name}")),
        };
    folders.iter().flat_map(|folder| names.iter().map(move |name| pattern(folder, name))).collect()
}

pub(super) fn found(words: &[String], cwd: &str) -> FileSet {
    let folders: Vec<&str> =
        words.iter().map(String::as_str).take_while(|word| !word.starts_with(['-', '(', '!'])).collect();
    let is_wanted = |at: usize| at == 0 || !matches!(words[at - 1].as_str(), "!" | "-not");
    let names = words
        .windows(2)
        .enumerate()
        .filter(|(at, pair)| pair[0] == "-name" && is_wanted(*at))
        .map(|(_, pair)| pair[1].as_str());
    FileSet { patterns: below(&folders, &names.collect::<Vec<_>>(), cwd), containing: None }
}

pub(super) fn matching(pattern: &str, words: &Words<'_>, cwd: &str) -> FileSet {
    let names = words
        .options
        .iter()
        .filter(|(option, name)| matches!(*option, "--include" | "-g" | "--glob") && !name.starts_with('!'));
    FileSet {
        patterns: below(&words.operands, &names.map(|it| it.1).collect::<Vec<_>>(), cwd),
        containing: Some(pattern.into()),
    }
}
