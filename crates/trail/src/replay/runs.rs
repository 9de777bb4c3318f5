//! Places a step's check runs in the repository.

use super::{Replay, is_inside};
use crate::checks::{FoundRun, IN_COMMIT_HOOK};
use crate::paths;
use crate::shell::Action;
use sightline_assess::{Filter, Run};
use sightline_model::{Check, CheckKind, ScopePart, TestRun, TestStatus};
use std::sync::Arc;

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct RunRecord {
    pub run: Run,
    pub counts: TestRun,
    pub(super) is_under_stash: bool,
}

impl Replay<'_> {
    pub(super) fn record_run(&mut self, found: &FoundRun) {
        let command = &found.command;
        let mut run = found.run.clone();
        let check = Arc::make_mut(&mut run.check);
        check.step = self.step.number;
        let mut names = Vec::new();
        for target in &command.targets {
            match self.has_file_or_folder(&self.key(&target.path)) {
                false if command.kind == CheckKind::Test => names.push(target.written.as_str()),
                _ => check
                    .scope
                    .push(ScopePart { path: self.key(&target.path), includes_subfolders: target.includes_subfolders }),
            }
        }
        if check.scope.is_empty() {
            check.scope.push(ScopePart { path: self.key_of_folder(&command.cwd), includes_subfolders: true });
            // A word that is no path picks tests by their name or their module.
            run.filter = run.filter.or_else(|| (!names.is_empty()).then(|| Filter::Expression(spellings(&names))));
            check.filter = check.filter.take().or_else(|| (!names.is_empty()).then(|| names.join(" ")));
        }
        check.failing_files = check.failing_files.iter().map(|it| self.key_of_failing(it, &command.cwd)).collect();
        self.record.runs.push(RunRecord { run, counts: found.counts, is_under_stash: !self.progress.stash.is_empty() });
    }

    /// A commit that goes through, and says nothing of its hooks, has passed those that refused the one before.
    pub(super) fn note_passed_hooks(&mut self) {
        let step = self.step;
        if !step.runs().is_empty()
            || !step.succeeded()
            || step.effects.iter().any(|it| matches!(it.action, Action::BypassHooks(_)))
        {
            return;
        }
        let is_hook = |it: &&RunRecord| it.run.check.command == IN_COMMIT_HOOK;
        let latest = self
            .progress
            .done
            .steps
            .iter()
            .rev()
            .take_while(|it| it.commit.is_none())
            .find(|it| it.runs.iter().any(|it| is_hook(&it)));
        for refusal in latest
            .into_iter()
            .flat_map(|it| &it.runs)
            .filter(is_hook)
            .filter(|it| it.run.check.status == TestStatus::Failed)
        {
            let check = Check {
                status: TestStatus::Passed,
                step: step.number,
                failing_tests: Vec::new(),
                failing_files: Vec::new(),
                ..Check::clone(&refusal.run.check)
            };
            let counts = TestRun { status: TestStatus::Passed, ..TestRun::default() };
            self.record.runs.push(RunRecord {
                run: Run { check: check.into(), ..Run::default() },
                counts,
                is_under_stash: false,
            });
        }
    }

    /// A folder above the checkout holds all of it, and one that the log does not spell out is taken for it.
    fn key_of_folder(&self, folder: &str) -> String {
        let root = &self.plan.roots.folders[self.plan.segments[self.segment].root];
        let is_checkout = paths::within(root, folder).is_some() || folder.contains(crate::shell::UNKNOWN);
        if is_checkout { String::new() } else { self.key(folder) }
    }

    /// True too where there is no telling.
    fn has_file_or_folder(&self, key: &str) -> bool {
        let Some(snapshot) = self.plan.segments[self.segment].snapshot.as_ref().filter(|_| is_inside(key)) else {
            return true;
        };
        let in_base = snapshot.tree.range(key.to_owned()..).map(|it| it.0).take_while(|path| path.starts_with(key));
        in_base
            .map(String::as_str)
            .chain(self.progress.done.files.keys().map(|it| &**it))
            .any(|path| paths::within(path, key).is_some())
    }

    /// A task may run its tool in a folder of its own, and the tool then names files from there.
    fn key_of_failing(&self, written: &str, cwd: &str) -> String {
        let key = self.key(&paths::resolve(cwd, written));
        if self.exists(&key) != Some(false) || paths::is_absolute(written) {
            return key;
        }
        let ending = format!("/{}", written.trim_start_matches("./"));
        let in_base = self.plan.segments[self.segment].snapshot.iter().flat_map(|it| it.tree.keys());
        let mut known = self.progress.done.files.keys().map(|it| &**it).chain(in_base.map(String::as_str));
        known.find(|path| path.ends_with(&ending)).map_or(key, str::to_owned)
    }
}

/// `shop.tests.TestCart` may be a module, a class or a test.
fn spellings(names: &[&str]) -> String {
    let each = |name: &&str| [name.replace('.', "/"), name.rsplit(['.', ':']).next().unwrap_or(name).to_owned()];
    names.iter().flat_map(each).filter(|it| !it.is_empty()).collect::<Vec<_>>().join(" or ")
}
