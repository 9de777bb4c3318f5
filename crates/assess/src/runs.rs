//! Which runs cover which code.

use crate::filter::Matcher;
use crate::reach::Reach;
use crate::{Compiled, Facts, Run, ecosystem_of};
use rustc_hash::{FxBuildHasher, FxHashMap};
use sightline_code::{Role, Symbol};
use sightline_model::text::folder_of;
use sightline_model::{CheckKind, Ecosystem, ScopePart, TestStatus};
use std::cell::OnceCell;
use std::hash::BuildHasher;

pub(crate) struct Runs<'a> {
    facts: &'a Facts<'a>,
    pub reach: &'a Reach<'a>,
    pub own: Vec<PlacedRun<'a>>,
    /// A hash of each sort of run, and the position of the latest. An earlier one covers nothing that it does not.
    sorts: Vec<(u64, usize)>,
}

/// A run, with what its output adds to its scope.
pub(crate) struct PlacedRun<'a> {
    pub run: &'a Run,
    scope: Vec<ScopePart>,
    /// Made when it is first needed, since that may compile a pattern.
    matcher: OnceCell<Matcher<'a>>,
    facts: &'a Facts<'a>,
}

fn holds(part: &ScopePart, path: &str) -> bool {
    let is_below = || part.path.is_empty() || path.strip_prefix(&part.path).is_some_and(|rest| rest.starts_with('/'));
    part.path == path || if part.includes_subfolders { is_below() } else { part.path == folder_of(path) }
}

impl<'a> PlacedRun<'a> {
    pub fn new(facts: &'a Facts<'a>, run: &'a Run) -> Self {
        let folders = run.packages.iter().filter_map(|package| facts.graph.folder_of_package(package));
        let includes_subfolders = run.check.language != Some(Ecosystem::Go);
        let packages: Vec<ScopePart> = folders.map(|path| ScopePart { path, includes_subfolders }).collect();
        let scope = if packages.is_empty() { run.check.scope.clone() } else { packages };
        Self { run, scope, matcher: OnceCell::new(), facts }
    }

    pub fn is(&self, kind: CheckKind, status: TestStatus) -> bool {
        self.run.check.kind == kind && self.run.check.status == status
    }

    pub fn is_of_language(&self, path: &str) -> bool {
        // C is built into projects of every language, and a fixture is read by the tests around it.
        let is_fixture = path.split('/').any(|folder| matches!(folder, "testdata" | "fixtures" | "__fixtures__"));
        let of_file = ecosystem_of(path).filter(|&it| it != Ecosystem::C && !is_fixture);
        self.run.check.language.zip(of_file).is_none_or(|(run, file)| run == file)
    }

    /// Whether its compiler takes in such a file, which shares an ecosystem with others that it does.
    fn reads(&self, path: &str) -> bool {
        let has = |word: &str| self.run.check.command.contains(word);
        match path.rsplit('.').next() {
            Some("vue") => has("vue-tsc"),
            Some("svelte") => has("svelte-check"),
            Some("astro") => has("astro"),
            // Maven passes over Kotlin unless it is set up for it, which the log does not show.
            Some("kt") => has("gradle") || has("kotlin"),
            _ => true,
        }
    }

    /// Whether a file is of its language and project, and lies in its scope.
    pub fn goes_over(&self, path: &str) -> bool {
        // `./...` stops at another module.
        let module = self.facts.graph.project_of(path, "go.mod").filter(|_| path.ends_with(".go"));
        let is_in_module = |part: &ScopePart| module.is_none_or(|it| part.path.starts_with(it));
        self.is_of_language(path) && self.scope.iter().any(|part| holds(part, path) && is_in_module(part))
    }

    /// Whether it is the whole suite of a file's project, or that of its package.
    pub fn is_whole_suite_of(&self, path: &str) -> bool {
        // `pytest tests` is the whole suite of what stands beside that folder.
        let is_test_folder_beside = |part: &ScopePart| {
            let is_suite =
                matches!(sightline_model::text::file_name(&part.path), "test" | "tests" | "spec" | "__tests__");
            is_suite && holds(&ScopePart { path: folder_of(&part.path).into(), includes_subfolders: true }, path)
        };
        self.run.filter.is_none()
            && (self.goes_over(path) || self.is_of_language(path) && self.scope.iter().any(is_test_folder_beside))
    }

    pub fn includes_test(&self, test: Symbol<'_>) -> bool {
        // A test that is named by a string belongs to its file, so a filter cannot be held against it.
        let is_named_file = test.is_file() && self.scope.iter().any(|part| part.path == test.path());
        self.goes_over(test.path()) && (is_named_file || self.includes_name(test.qualified_name(), test.path()))
    }

    pub fn includes_name(&self, test: &str, path: &str) -> bool {
        self.run.filter.as_ref().is_none_or(|filter| self.matcher.get_or_init(|| filter.matcher())(test, path))
    }

    /// Whether it runs all that another did.
    pub fn repeats(&self, other: &PlacedRun<'_>) -> bool {
        let has_part = |theirs: &ScopePart| {
            self.scope.iter().any(|own| own == theirs || own.includes_subfolders && holds(own, &theirs.path))
        };
        let own = &self.run.check;
        let theirs = &other.run.check;
        own.command == theirs.command
            || own.language.zip(theirs.language).is_none_or(|(a, b)| a == b)
                && other.scope.iter().all(has_part)
                && (own.filter.is_none() || own.filter == theirs.filter)
    }
}

impl<'a> Runs<'a> {
    pub fn new(facts: &'a Facts<'a>, reach: &'a Reach<'a>) -> Self {
        let sort_of = |Run { check, filter, compiled, packages, .. }: &Run| {
            FxBuildHasher.hash_one((check.kind, check.status, check.language, &check.scope, filter, compiled, packages))
        };
        let sorts: FxHashMap<u64, usize> = facts.own_runs().map(sort_of).zip(0..).collect();
        let own = facts.own_runs().map(|run| PlacedRun::new(facts, run)).collect();
        Self { facts, reach, own, sorts: sorts.into_iter().collect() }
    }

    /// It stays the same for as long as no other sort of run has followed an edit.
    pub fn print_since(&self, edit: u32) -> u64 {
        let following = self.sorts.iter().filter(|&&(_, latest)| self.own[latest].run.follows(edit));
        following.fold(0, |print, (sort, _)| print.wrapping_add(*sort))
    }

    /// One run of each sort that followed an edit, in no set order.
    pub fn sorts_since(&self, edit: u32) -> impl Iterator<Item = &PlacedRun<'a>> {
        self.sorts.iter().map(|&(_, latest)| &self.own[latest]).filter(move |it| it.run.follows(edit))
    }

    pub fn since(&self, edit: u32) -> impl DoubleEndedIterator<Item = &PlacedRun<'a>> + Clone {
        self.own[self.own.partition_point(|it| it.run.check.step < edit)..]
            .iter()
            .filter(move |it| it.run.follows(edit))
    }

    fn passed_tests_since(&self, edit: u32) -> Vec<&PlacedRun<'a>> {
        self.sorts_since(edit).filter(|it| it.is(CheckKind::Test, TestStatus::Passed)).collect()
    }

    /// Whether one of these runs covers a file, or the symbols of it that are given.
    pub fn cover(&self, runs: &[&PlacedRun<'a>], path: &str, symbols: &[Symbol<'a>]) -> bool {
        runs.iter().any(|run| run.is_whole_suite_of(path)) || self.reach_from(runs, symbols)
    }

    fn reach_from(&self, runs: &[&PlacedRun<'a>], symbols: &[Symbol<'a>]) -> bool {
        !runs.is_empty() && self.reach.comes_from(symbols, |test| runs.iter().any(|run| run.includes_test(test)))
    }

    /// Whether a test that passed after an edit exercises a symbol.
    pub fn exercised(&self, symbol: Symbol<'a>, edit: u32) -> bool {
        let passed = self.passed_tests_since(edit);
        match self.facts.coverage.get(&symbol.id(self.facts.repository)) {
            Some(false) => false,
            Some(true) => self.cover(&passed, symbol.path(), &[symbol]),
            None => self.reach_from(&passed, &[symbol]),
        }
    }

    /// Whether a compiler or type checker went over a file after an edit, and had no complaint.
    pub fn compiled(&self, path: &str, within: Option<Symbol<'_>>, edit: u32) -> bool {
        let is_test = within.map_or_else(|| sightline_code::is_test_path(path), Symbol::is_test);
        let needed = if is_test { Compiled::Everything } else { Compiled::AllButTests };
        // Type checkers pass over Python with no annotations, and over JavaScript.
        let is_typed = match ecosystem_of(path) {
            Some(Ecosystem::Python) => within.is_none_or(|it| it.is_file() || it.signature().contains([':', '>'])),
            Some(Ecosystem::TypeScript) => !path.trim_end_matches('x').ends_with("js"),
            None => matches!(Role::of(path), Role::Other | Role::Manifest | Role::Unparsed),
            _ => true,
        };
        let is_about_it = |it: &&PlacedRun<'_>| it.run.check.language.is_some() && it.goes_over(path) && it.reads(path);
        is_typed && self.sorts_since(edit).filter(is_about_it).any(|it| it.run.compiled >= needed)
    }

    /// The last run whose outcome is known decides.
    pub fn test_after_last_edit(&self) -> TestStatus {
        let edits = self.facts.files.iter().flat_map(|file| &file.edits).map(|edit| edit.step);
        let untraced = self.facts.gaps.iter().filter(|it| matches!(it.kind, crate::GapKind::UnknownFiles { .. }));
        let last_edit = edits.chain(untraced.filter_map(|it| it.step)).max().unwrap_or(0);
        let tests = self.since(last_edit).map(|it| &it.run.check).filter(|it| it.kind == CheckKind::Test);
        let known = tests.clone().rfind(|it| it.status != TestStatus::Unknown);
        known.or(tests.clone().next_back()).map_or(TestStatus::None, |it| it.status)
    }
}
