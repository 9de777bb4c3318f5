//! The edits in a model's reply, in each of Aider's edit formats, and which of them Aider applied.

use crate::{FileChange, FileEdit, Hunk, Replacement, parse_agent_patch};
use std::collections::HashMap;

pub(super) struct Attempt {
    pub edit: FileEdit,
    pub was_applied: bool,
}

/// Returns the reply's words without its code. `outcome` is what Aider said next, and `notices` what it said before.
pub(super) fn read(reply: &str, outcome: &str, notices: &str) -> (String, Vec<Attempt>) {
    let applied: Vec<&str> = outcome.lines().filter_map(|line| line.trim().strip_prefix("Applied edit to ")).collect();
    let is_new = |path: &str| {
        let lines: Vec<&str> = notices.lines().chain(outcome.lines()).collect();
        lines.windows(2).any(|pair| pair.concat().contains(path) && pair.concat().to_lowercase().contains("creat"))
    };
    let (words, mut edits) = proposed(reply, &applied, &is_new);
    // When one block fails, Aider quotes it, and names none of the files in which the others were applied.
    let is_partial = outcome.contains("applied successfully");
    let unread = applied.iter().filter(|path| !edits.iter().any(|edit| is_same_file(&edit.path, path)));
    edits.extend(unread.map(|path| FileEdit::new(*path, FileChange::Unknown)).collect::<Vec<_>>());
    let attempt = |edit: FileEdit| {
        let own_path = applied.iter().find(|path| is_same_file(&edit.path, path));
        let was_applied = own_path.is_some() || is_partial && !is_quoted(&edit.change, outcome);
        Attempt { edit: FileEdit { path: own_path.map_or(edit.path.clone(), |&it| it.into()), ..edit }, was_applied }
    };
    (words, edits.into_iter().map(attempt).fold(Vec::new(), joined))
}

/// Blocks in a row on one file are one edit.
fn joined(mut attempts: Vec<Attempt>, next: Attempt) -> Vec<Attempt> {
    let last = attempts.last_mut().filter(|it| it.edit.path == next.edit.path && it.was_applied == next.was_applied);
    match (last.map(|it| &mut it.edit.change), &next.edit.change) {
        (Some(FileChange::Replace { replacements, .. }), FileChange::Replace { replacements: more, .. }) => {
            replacements.extend_from_slice(more)
        }
        _ => attempts.push(next),
    }
    attempts
}

/// Aider takes a file's name alone for the file of that name in the chat.
fn is_same_file(written: &str, path: &str) -> bool {
    let path = path.replace('\\', "/");
    let written = written.replace('\\', "/");
    path == written || path.ends_with(&format!("/{written}"))
}

fn is_quoted(change: &FileChange, outcome: &str) -> bool {
    let FileChange::Replace { replacements, .. } = change else { return false };
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    replacements.iter().any(|it| squeezed(outcome).contains(&format!("SEARCH{}=====", squeezed(&it.old))))
}

fn is_marker(line: &str, sign: char, word: &str) -> bool {
    let rest = line.trim().trim_start_matches(sign);
    line.trim().len() - rest.len() >= 5 && rest.trim().trim_end_matches('>') == word
}

fn path_in(line: &str) -> Option<&str> {
    let path = line.trim().trim_start_matches('#').trim().trim_end_matches(':').trim_matches(['`', '*']);
    (!path.is_empty() && !line.trim().starts_with("```") && path.split(' ').count() <= 3 && !path.ends_with('.'))
        .then_some(path)
}

fn proposed(reply: &str, applied: &[&str], is_new: &dyn Fn(&str) -> bool) -> (String, Vec<FileEdit>) {
    let all: Vec<&str> = reply.lines().collect();
    let (mut words, mut edits): (Vec<&str>, Vec<FileEdit>) = Default::default();
    let find = |from: usize, test: &dyn Fn(&str) -> bool| (from..all.len()).find(|&at| test(all[at]));
    let text = |from: usize, to: usize| all[from..to].iter().flat_map(|line| [line, "\n"]).collect::<String>();
    let last_places: HashMap<&str, usize> = all.iter().map(|line| line.trim_end()).zip(0..).collect();
    let mut at = 0;
    while let Some(&line) = all.get(at) {
        let marker = |from: usize, sign: char, word: &str| {
            let next = find(from + 1, &|it| is_marker(it, sign, word) || is_marker(it, '<', "SEARCH"));
            next.filter(|&at| is_marker(all[at], sign, word))
        };
        let divider = is_marker(line, '<', "SEARCH").then(|| marker(at, '=', "")).flatten();
        let block = divider.and_then(|divider| Some((divider, marker(divider, '>', "REPLACE")?)));
        let fence = &line[..line.len() - line.trim_start_matches('`').len()];
        let is_closed = fence.len() >= 3 && last_places.get(fence).is_some_and(|&last| last > at);
        let closing = is_closed.then(|| find(at + 1, &|it| it.trim_end() == fence)).flatten();
        let named =
            words.last().and_then(|it| path_in(it)).filter(|it| applied.iter().any(|path| is_same_file(it, path)));
        let holds_blocks = |end: usize| all[at..end].iter().any(|it| is_marker(it, '<', "SEARCH"));
        if let Some((divider, end)) = block {
            let above = words
                .iter()
                .rev()
                .take(3)
                .filter_map(|it| path_in(it))
                .find(|it| it.contains(['.', '/']) || applied.contains(it));
            let path = above.map(str::to_owned).or_else(|| Some(edits.last()?.path.clone())).unwrap_or_default();
            words.truncate(words.len() - words.iter().rev().take_while(|it| is_dressing(it, &path)).count());
            let change = search_and_replace(text(at + 1, divider), text(divider + 1, end), is_new(&path));
            edits.push(FileEdit::new(path, change));
            at = end + usize::from(all.get(end + 1).is_some_and(|it| it.trim().trim_matches('`').is_empty()));
        } else if let Some(end) = closing.filter(|_| line.ends_with("diff") && all[at + 1].starts_with("--- ")) {
            edits.extend(parse_agent_patch(&as_agent_patch(&all[at + 1..end])));
            at = end;
        } else if let Some((path, end)) = named.zip(closing).filter(|&(_, end)| !holds_blocks(end)) {
            edits.push(FileEdit::new(path, FileChange::Write { content: text(at + 1, end), creates: is_new(path) }));
            words.pop();
            at = end;
        } else {
            words.push(line);
        }
        at += 1;
    }
    (words.join("\n"), edits)
}

/// The file's name or the fence above a block.
fn is_dressing(line: &str, path: &str) -> bool {
    line.starts_with("```") || path_in(line) == Some(path)
}

/// With nothing to search for, the text goes at the end of the file.
fn search_and_replace(old: String, new: String, is_new_file: bool) -> FileChange {
    if !old.trim().is_empty() {
        return FileChange::Replace { replacements: vec![Replacement { old, new, all: false }], hunks: Vec::new() };
    } else if is_new_file {
        return FileChange::Write { content: new, creates: true };
    }
    let added = Hunk { lines: new.lines().map(|line| ('+', line.into())).collect(), ..Hunk::default() };
    FileChange::Patch { hunks: vec![added], moved_to: None }
}

/// Aider's diffs have no line numbers, so their hunks are found by their text, as those of Codex's patches are.
fn as_agent_patch(diff: &[&str]) -> String {
    let restated = |(at, line): (usize, &&str)| {
        let is_header =
            |at: usize| diff[at].starts_with("--- ") && diff.get(at + 1).is_some_and(|it| it.starts_with("+++ "));
        match at.checked_sub(1).filter(|&above| is_header(above)) {
            Some(above) => {
                let verb = if diff[above].ends_with("/dev/null") { "Add" } else { "Update" };
                format!("*** {verb} File: {}\n", line[4..].trim_start_matches("b/"))
            }
            None if is_header(at) => String::new(),
            None if line.starts_with("@@") => "@@\n".into(),
            None => format!("{line}\n"),
        }
    };
    diff.iter().enumerate().map(restated).collect()
}
