//! Works out which of the log's folders were checkouts of the repository.

use crate::paths::{self, Roots};
use crate::script::Script;
use rustc_hash::FxHashSet;
use sightline_model::Repository;
use std::collections::{BTreeMap, BTreeSet};

/// What one path with a folder in it is worth, which is enough to show that a root is a checkout.
const STRONG_VOTE: usize = 3;

/// The files that a session edited, and then those that it read, as it spelled them.
pub(crate) fn touched_paths<'s>(script: &'s Script<'_>) -> impl Iterator<Item = &'s str> {
    let edited = script.steps.iter().flat_map(|step| &step.edited_paths);
    edited.chain(script.steps.iter().flat_map(|step| &step.read_paths)).map(String::as_str)
}

/// Steps name the same few places again and again, and hashing is quicker than sorting them all.
fn distinct<'s>(paths: impl Iterator<Item = &'s str>) -> BTreeSet<&'s str> {
    let mut previous = None;
    paths.filter(|&path| previous.replace(path) != Some(path)).collect::<FxHashSet<_>>().into_iter().collect()
}

/// The first root is the checkout that holds the session's first working directory.
pub(super) fn find(script: &Script<'_>, repository: Option<&dyn Repository>, commit: Option<&str>) -> Roots {
    let edited = distinct(script.steps.iter().flat_map(|step| &step.edited_paths).map(String::as_str));
    let folders = script.steps.iter().flat_map(|it| it.effects.iter().map(|it| &it.cwd).chain([&it.cwd]));
    let folders = distinct(folders.map(String::as_str));
    let Some(repository) = repository else {
        // With nothing to compare against, a folder beside the checkout in which the agent works is taken for a worktree.
        let is_worktree = |folder: &&&str| {
            let is_related =
                paths::within(folder, &script.cwd).is_some() || paths::within(&script.cwd, folder).is_some();
            !is_related && !folder.contains("/tmp") && edited.iter().any(|path| paths::within(path, folder).is_some())
        };
        let mut roots = vec![script.cwd.clone()];
        for folder in folders.iter().filter(is_worktree) {
            roots.extend(roots.iter().all(|root| paths::within(folder, root).is_none()).then(|| (*folder).to_owned()));
        }
        return Roots { folders: roots, ..Roots::default() };
    };

    // Each path that ends in one of the repository's files votes for what comes before.
    // Projects get rearranged, so the tree to compare with is the nearest to the session that can be had.
    let recorded = || repository.resolve(script.transcript.commit.as_ref()?);
    let contemporary = || repository.commit_before(script.steps.first()?.call.time?.as_second());
    let reference =
        commit.map(str::to_owned).or_else(recorded).or_else(contemporary).or_else(|| repository.resolve("HEAD"));
    let tree = reference
        .and_then(|commit| repository.tree(&commit))
        .or_else(|| repository.working_tree().map(Into::into))
        .unwrap_or_default();
    let touched = distinct(touched_paths(script));
    let linked: BTreeMap<String, String> =
        touched.iter().filter_map(|&path| Some((path.to_owned(), repository.path_through_links(path)?))).collect();
    let mut votes: BTreeMap<&str, usize> = BTreeMap::new();
    for path in touched.iter().filter(|path| !linked.contains_key(**path)) {
        if let Some((cut, _)) = path.match_indices('/').find(|&(cut, _)| tree.contains_key(&path[cut + 1..])) {
            // Any project has a README.md; few have this one's folders too.
            *votes.entry(&path[..cut]).or_default() += if path[cut + 1..].contains('/') { STRONG_VOTE } else { 1 };
        }
    }
    let holds_cwd = |root: &str| script.cwd.is_empty() || paths::within(&script.cwd, root).is_some();
    let is_within_cwd = |root: &str| paths::within(root, &script.cwd).is_some();
    let best = |test: &dyn Fn(&str) -> bool| {
        votes.iter().filter(|(root, _)| test(root)).max_by_key(|(_, votes)| **votes).map(|it| (*it.0).to_owned())
    };
    let is_worked_below =
        |root: &str| is_within_cwd(root) && touched.iter().any(|it| paths::within(it, root).is_some());
    // A new `docs/api/README.md` does not make `docs/api` the checkout.
    let is_below_cwd = |root: &str| {
        let top_folder = |rest: &str| rest.split('/').next().unwrap_or_default().to_owned() + "/";
        let is_in_tree = |folder: String| tree.keys().any(|it| it.starts_with(&folder));
        paths::within(root, &script.cwd).is_some_and(|rest| votes[root] >= STRONG_VOTE || !is_in_tree(top_folder(rest)))
    };
    let local = repository
        .location()
        .filter(|location| !script.cwd.is_empty() && holds_cwd(location) || is_worked_below(location));
    let first =
        local.or_else(|| best(&holds_cwd)).or_else(|| best(&is_below_cwd)).unwrap_or_else(|| script.cwd.clone());
    let is_worked_in = |root: &str| folders.iter().chain(&edited).any(|path| paths::within(path, root).is_some());
    let is_own_folder = |root: &str| {
        paths::within(root, &first).is_some_and(|rest| {
            !rest.starts_with('.') && !rest.contains("worktree")
                || tree.keys().any(|it| paths::within(it, rest).is_some())
        })
    };
    let holds_first = |root: &str| script.cwd.is_empty() || paths::within(&first, root).is_some();
    let others = votes.iter().filter(|&(root, &votes)| {
        votes >= STRONG_VOTE && is_worked_in(root) && !is_own_folder(root) && !holds_first(root)
    });
    let others: Vec<String> = others.map(|(root, _)| (*root).to_owned()).collect();
    let in_other_case = touched.iter().filter(|path| paths::is_on_drive(path)).filter_map(|path| {
        let written = paths::within(path, &first).filter(|it| !tree.contains_key(*it))?;
        Some(((*path).to_owned(), tree.keys().find(|it| it.eq_ignore_ascii_case(written))?.clone()))
    });
    let respelt = in_other_case.chain(linked.clone()).collect();
    Roots { folders: [vec![first], others].concat(), respelt }
}
