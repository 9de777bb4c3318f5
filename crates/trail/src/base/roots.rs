//! Works out which of the log's folders were checkouts of the repository.

use crate::paths::{self, Roots};
use crate::script::Script;
use sightline_model::{Repository, Tree};
use std::collections::BTreeMap;

/// What one path with a folder in it is worth, which is enough to show that a root is a checkout.
const STRONG_VOTE: usize = 3;

/// The files that a session edited, and then those that it read, as it spelled them.
pub(crate) fn touched_paths<'s>(script: &'s Script<'_>) -> impl Iterator<Item = &'s str> {
    let edited = script.steps.iter().flat_map(|step| &step.edited_paths);
    edited.chain(script.steps.iter().flat_map(|step| &step.read_paths)).map(String::as_str)
}

/// The places that a session's steps name, each with the first step that does. They are few, and named again and again.
#[derive(Default)]
struct Places {
    steps: u32,
    edited: FirstSteps,
    /// Edited or read.
    touched: FirstSteps,
    folders: FirstSteps,
}

type FirstSteps = BTreeMap<String, u32>;

impl Places {
    /// Returns whether they may be others than before.
    fn update(&mut self, script: &Script<'_>) -> bool {
        let alike = self.steps.min(script.steps_alike);
        let mut has_changed = false;
        for places in
            [&mut self.edited, &mut self.touched, &mut self.folders].into_iter().filter(|_| alike < self.steps)
        {
            has_changed |= places.extract_if(.., |_, first_step| *first_step > alike).count() > 0;
        }
        for step in &script.steps[alike as usize..] {
            let mut note = |places: &mut FirstSteps, place: &String| {
                if !places.contains_key(place) {
                    places.insert(place.clone(), step.number);
                    has_changed = true;
                }
            };
            step.edited_paths.iter().for_each(|path| note(&mut self.edited, path));
            step.edited_paths.iter().chain(&step.read_paths).for_each(|path| note(&mut self.touched, path));
            step.effects.iter().map(|it| &it.cwd).chain([&step.cwd]).for_each(|folder| note(&mut self.folders, folder));
        }
        self.steps = script.steps.len() as u32;
        has_changed
    }
}

/// What the search for a running session's roots leaves for the next. It has to be used at each analysis.
#[derive(Default)]
pub(super) struct RootSearch {
    places: Places,
    found: Option<(Grounds, Roots)>,
}

/// What the roots rest on, beside the places.
#[derive(PartialEq)]
struct Grounds {
    cwd: String,
    location: Option<String>,
    commit: String,
}

impl RootSearch {
    /// The first root is the checkout that holds the session's first working directory.
    pub fn run(&mut self, script: &Script<'_>, repository: Option<&dyn Repository>, commit: Option<&str>) -> Roots {
        let has_new_places = self.places.update(script);
        let found = self.found.take().filter(|_| !has_new_places);
        let Some(repository) = repository else { return guess(script, &self.places) };
        // Projects get rearranged, so the tree to compare with is the nearest to the session that can be had.
        let recorded = || repository.resolve(script.transcript.commit.as_ref()?);
        let contemporary = || repository.commit_before(script.steps.first()?.call.time?.as_second());
        let commit =
            commit.map(str::to_owned).or_else(recorded).or_else(contemporary).or_else(|| repository.resolve("HEAD"));
        let Some((tree, commit)) = commit.and_then(|commit| Some((repository.tree(&commit)?, commit))) else {
            return elect(script, &self.places, repository, &repository.working_tree().unwrap_or_default());
        };
        let grounds = Grounds { cwd: script.cwd.clone(), location: repository.location(), commit };
        let known = found.filter(|(earlier, _)| *earlier == grounds).map(|(_, roots)| roots);
        let roots = known.unwrap_or_else(|| elect(script, &self.places, repository, &tree));
        self.found = Some((grounds, roots.clone()));
        roots
    }
}

/// With nothing to compare against, a folder beside the checkout in which the agent works is taken for a worktree.
fn guess(script: &Script<'_>, Places { edited, folders, .. }: &Places) -> Roots {
    let is_worktree = |folder: &&String| {
        let is_related = paths::within(folder, &script.cwd).is_some() || paths::within(&script.cwd, folder).is_some();
        !is_related && !folder.contains("/tmp") && edited.keys().any(|path| paths::within(path, folder).is_some())
    };
    let mut roots = vec![script.cwd.clone()];
    for folder in folders.keys().filter(is_worktree) {
        roots.extend(roots.iter().all(|root| paths::within(folder, root).is_none()).then(|| folder.clone()));
    }
    Roots { folders: roots, ..Roots::default() }
}

/// Each path that ends in one of the tree's files votes for what comes before.
fn elect(script: &Script<'_>, places: &Places, repository: &dyn Repository, tree: &Tree) -> Roots {
    let touched: Vec<&str> = places.touched.keys().map(String::as_str).collect();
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
    let is_worked_in =
        |root: &str| places.folders.keys().chain(places.edited.keys()).any(|path| paths::within(path, root).is_some());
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
