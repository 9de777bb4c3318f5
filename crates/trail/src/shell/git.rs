//! What git's commands do to the working tree.

use super::parse::UNKNOWN;
use super::programs::{Words, copies};
use super::{Action, Text, View};
use crate::paths;

pub(super) fn actions(mut words: &[String], cwd: &str, input: Text) -> (Vec<Action>, Vec<View>) {
    let mut cwd = cwd.to_owned();
    while let [option, rest @ ..] = words
        && option.starts_with('-')
    {
        if let ("-C", Some(folder)) = (option.as_str(), rest.first()) {
            cwd = paths::resolve(&cwd, folder);
        }
        words = rest.get(usize::from(matches!(option.as_str(), "-C" | "-c"))..).unwrap_or_default();
    }
    let Some((verb, rest)) = words.split_first() else { return Default::default() };
    let split = Words::split(rest, &["-m", "-am", "-qm", "--message", "-b", "-B", "-c", "-F", "--source"]);
    let operands = &split.operands[..];
    let resolved = |operands: &[&str]| -> Vec<String> {
        operands
            .iter()
            .filter(|it| !it.contains(UNKNOWN) && **it != "HEAD")
            .map(|it| paths::resolve(&cwd, it))
            .collect()
    };
    let switch = |target: Option<&&str>| Action::Switch {
        command: format!("git {verb} {}", operands.join(" ").replace(UNKNOWN, "…")).trim_end().into(),
        target: target.map(|target| (*target).to_owned()),
    };
    let has = |option: &str| split.value(&[option]).is_some();
    let action = match verb.as_str() {
        "show" | "blame" if verb == "blame" || operands.iter().any(|it| it.contains(':')) => {
            let files = operands.iter().map(|it| it.rsplit(':').next().unwrap_or(it));
            return (Vec::new(), files.map(|file| View::anywhere(paths::resolve(&cwd, file))).collect());
        }
        "diff" => {
            let revisions = rest.iter().take_while(|word| *word != "--").filter(|word| !word.starts_with('-'));
            let is_path = |word: &String| word == "HEAD" || word.contains('.') && !word.contains("..");
            Action::Diff { against_head: revisions.into_iter().all(is_path) && !has("-w") && !has("--no-index") }
        }
        "show" => Action::Diff { against_head: false },
        "log" if split.has('p') => Action::Diff { against_head: false },
        "ls-files" => Action::List(".".into()),
        "commit" => {
            let messages = split.options.iter().filter(|it| matches!(it.0, "-m" | "-am" | "-qm" | "--message"));
            let piped = if let Text::Literal(text) = &input { Some(text.as_str()) } else { None };
            Action::Commit(messages.map(|it| it.1).chain(piped).collect::<Vec<_>>().join("\n\n").replace(UNKNOWN, "…"))
        }
        "mv" => return (copies(operands, &cwd, true), Vec::new()),
        "rm" if !has("--cached") => return (resolved(operands).into_iter().map(Action::Remove).collect(), Vec::new()),
        "apply" if !has("--check") && !has("--stat") && !has("--cached") => Action::Patch {
            patch: resolved(operands).pop().filter(|_| operands != ["-"]).map_or(input, Text::File),
            reverse: split.has('R'),
        },
        "restore" if !has("--staged") || has("--worktree") => Action::Restore(resolved(operands)),
        "checkout" if has("--") || operands == ["."] || operands.len() > 1 => Action::Restore(resolved(operands)),
        // A new branch where we stand changes no file.
        "checkout" | "switch" if operands.is_empty() => return Default::default(),
        "checkout" | "switch" => switch(operands.first()),
        "reset" if has("--hard") && operands.iter().all(|it| *it == "HEAD") => Action::Restore(Vec::new()),
        "reset" if has("--hard") => return (vec![Action::Restore(Vec::new()), switch(operands.first())], Vec::new()),
        "pull" | "merge" | "rebase" | "cherry-pick" if !has("--abort") => switch(None),
        "stash" => match operands.first().copied() {
            None | Some("push" | "save") => Action::Stash,
            Some("pop" | "apply") => Action::Unstash,
            _ => return Default::default(),
        },
        _ => return Default::default(),
    };
    (vec![action], Vec::new())
}
