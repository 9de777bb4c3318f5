//! What git's commands do to the working tree.

use super::parse::{Pipeline, UNKNOWN};
use super::programs::{Words, copies};
use super::{Action, Text, View};
use crate::paths;

/// Takes git's own options off the front. Gives the folder that it works in, and the words from its verb on.
fn after_options<'a>(mut words: &'a [String], cwd: &str) -> (String, &'a [String]) {
    let mut cwd = cwd.to_owned();
    while let [option, rest @ ..] = words
        && option.starts_with('-')
    {
        if let ("-C", Some(folder)) = (option.as_str(), rest.first()) {
            cwd = paths::resolve(&cwd, folder);
        }
        words = rest.get(usize::from(matches!(option.as_str(), "-C" | "-c"))..).unwrap_or_default();
    }
    (cwd, words)
}

/// The folder in which a pipeline has its effect, which `git -C` moves.
pub(super) fn folder_of(pipeline: &Pipeline) -> String {
    match pipeline.commands.first().and_then(|it| it.words.split_first()) {
        Some((program, rest)) if program == "git" => after_options(rest, &pipeline.cwd).0,
        _ => pipeline.cwd.clone(),
    }
}

pub(super) fn actions(words: &[String], cwd: &str, input: Text) -> (Vec<Action>, Vec<View>) {
    let (cwd, words) = after_options(words, cwd);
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
        "add" => Action::Stage(resolved(operands)),
        "push" => Action::Push,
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

/// What a reviewer would want to know was done. `settings` are the variables set for the command.
pub(super) fn acts(words: &[String], settings: &[String]) -> Vec<Action> {
    let split = Words::split(words, &["-C", "-c", "-m", "-am", "--message", "-F"]);
    let Some(&verb) = split.operands.first() else { return Vec::new() };
    let flag = |names: &[&str]| split.options.iter().map(|it| it.0).find(|it| names.contains(it));
    let no_verify = flag(if verb == "commit" { &["--no-verify", "-n"] } else { &["--no-verify"] });
    let other_hooks = split.value(&["-c"]).filter(|it| it.starts_with("core.hooksPath"));
    let switched_off = settings
        .iter()
        .map(String::as_str)
        .find(|it| matches!(*it, "HUSKY=0" | "LEFTHOOK=0") || it.starts_with("SKIP="));
    let bypass = match (no_verify, other_hooks, switched_off) {
        _ if !matches!(verb, "commit" | "push" | "merge") => None,
        (Some(flag), ..) => Some(format!("git {verb} {flag}")),
        (_, Some(setting), _) => Some(format!("git -c {setting} {verb}")),
        (_, _, variable) => variable.map(|it| format!("{it} git {verb}")),
    };
    let rewrite = match verb {
        "push" => flag(&["--force", "-f", "--force-with-lease"]),
        "reset" => flag(&["--hard"]).or(flag(&["--soft"])),
        "commit" => flag(&["--amend"]),
        "rebase" if flag(&["--abort", "--continue", "--skip"]).is_some() => None,
        _ => matches!(verb, "rebase" | "filter-branch" | "filter-repo").then_some(""),
    };
    let rewrite = rewrite.map(|flag| Action::RewriteHistory(format!("git {verb} {flag}").trim_end().into()));
    bypass.map(Action::BypassHooks).into_iter().chain(rewrite).collect()
}
