//! The effects of shell commands on the model.

use super::history::{Author, Looseness};
use super::{CommitRecord, Replay, apply, is_inside};
use crate::checks::IN_COMMIT_HOOK;
use crate::paths;
use crate::shell::{self, Action, Effect, Text};
use regex::Regex;
use sightline_capture::{FileChange, FileEdit, parse_agent_patch, parse_unified_diff};
use sightline_model::{BaseSource, TestStatus};
use std::sync::Arc;
use std::sync::LazyLock;

static COMMITTED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^\[([^\]\n]*?)(?: \(root-commit\))? ([0-9a-f]{7,40})\] ").expect("the pattern is a constant")
});

impl Replay<'_> {
    pub(super) fn command(&mut self, effect: &Effect) {
        let step = self.step.number;
        match &effect.action {
            // Such a file is no part of the change.
            Action::Write { path, text: Text::Unknown, .. } if self.is_output_of_a_run(path) => {
                self.note_edited(path, false)
            }
            Action::Write { path, text, append } => {
                // With no list of files, or no script to try on them, there is no telling which were changed.
                if path.contains('*')
                    && is_inside(&self.key(path))
                    && (self.base_has(&self.key(path)).is_none() || matches!(text, Text::Unknown))
                {
                    return self.edit_unknown_files();
                }
                for file in self.expand(path, false) {
                    self.write_by_shell(&file, path, text, *append);
                }
            }
            Action::Remove(path) => {
                for file in self
                    .expand(path, true)
                    .into_iter()
                    .filter(|file| self.exists(&self.key(file)) != Some(false))
                    .collect::<Vec<_>>()
                {
                    self.note_edited(&file, false);
                    self.write_whole(&self.key(&file), None);
                }
            }
            Action::Copy { from, to, remove } => {
                for source in self.expand(from, true) {
                    let target = paths::resolve(to, paths::within(&source, from).unwrap_or_default());
                    self.note_edited(&target, false);
                    self.copy(&self.key(&source), &self.key(&target));
                    if *remove {
                        self.note_edited(&source, false);
                        self.write_whole(&self.key(&source), None);
                    }
                }
            }
            Action::Patch { patch, reverse } => self.patch_by_shell(patch, *reverse, &effect.cwd),
            Action::Script(program) => {
                let text = self.evaluate(program, None);
                let is_inline = matches!(program, Text::Literal(_));
                self.loosen(if is_inline { Looseness::Rewritten } else { Looseness::Reformatted });
                let edits = shell::edits_in_script(text.as_deref().unwrap_or_default());
                if edits.is_empty() && is_inline && text.as_deref().is_some_and(shell::rewrites_code) {
                    self.edit_unknown_files();
                }
                for edit in edits {
                    let key = self.key(&paths::resolve(&effect.cwd, &edit.path));
                    // Programs write data files all the time; only changes to the project's own are of interest.
                    if self.exists(&key) == Some(true)
                        || self.base_has(&key).is_none() && edit.change != FileChange::Unknown
                    {
                        self.edit(&edit, &effect.cwd, false);
                        self.history(&key).looseness = Looseness::Rewritten;
                    }
                }
            }
            Action::Format(files) => {
                files
                    .iter()
                    .for_each(|file| _ = self.progress.done.shell_edited_files.insert(self.display(file).into()));
                self.loosen(Looseness::Rewritten);
            }
            Action::EditUnknownFiles => self.edit_unknown_files(),
            Action::Opaque | Action::Check(_) => self.loosen(Looseness::Reformatted),
            Action::Commit(message) => {
                let printed = COMMITTED.captures(self.step.text());
                let id = printed.as_ref().map(|found| found[2].to_owned());
                // Off a branch, git prints "detached HEAD".
                let branch = printed.map(|found| found[1].to_owned()).filter(|name| !name.contains(' '));
                // A wrapper may hide git's exit code.
                let mut checks = self.step.runs().iter().map(|it| &it.run.check);
                let was_refused = checks.any(|it| it.command == IN_COMMIT_HOOK && it.status == TestStatus::Failed);
                if id.is_some()
                    || self.step.succeeded() && !was_refused && !self.step.text().contains("nothing to commit")
                {
                    self.note_passed_hooks();
                    self.record.commit = Some(CommitRecord { id, branch, message: message.clone() });
                    for history in
                        self.progress.done.files.values_mut().filter(|it| it.committed + 1 < it.versions.len())
                    {
                        let history = Arc::make_mut(history);
                        history.committed = history.versions.len() - 1;
                    }
                    self.loosen(Looseness::Reformatted);
                }
            }
            Action::Restore(files) => self.restore(files),
            Action::Switch { target: Some(target), .. } if !self.plan.starts_segment(step + 1) => {
                let path = paths::resolve(&effect.cwd, target);
                if crate::base::names_a_file(target, self.step.text()) {
                    self.note_edited(&path, false);
                    self.restore(&[path]);
                }
            }
            Action::Stash => {
                for (key, history) in
                    self.progress.done.files.iter_mut().filter(|(key, it)| is_inside(key) && it.is_uncommitted())
                {
                    // A stash leaves untracked files alone.
                    if history.versions[history.committed].exists {
                        self.progress.stash.push((key.to_string(), history.current().clone()));
                        let history = Arc::make_mut(history);
                        history.restore(history.versions[history.committed].clone(), step, Author::Outside);
                    }
                }
            }
            Action::Unstash => {
                let under_stash =
                    self.progress.done.steps.iter_mut().filter(|it| it.runs.iter().any(|it| it.is_under_stash));
                let runs = under_stash.map(Arc::make_mut).chain([&mut self.record]).flat_map(|record| &mut record.runs);
                runs.for_each(|it| it.run.is_baseline = it.is_under_stash);
                for (key, version) in std::mem::take(&mut self.progress.stash) {
                    self.history(&key).restore(version, step, Author::Outside);
                }
            }
            Action::Stage(_) | Action::Push | Action::BypassHooks(_) | Action::RewriteHistory(_) => {}
            Action::View(_) | Action::Search { .. } | Action::List(_) | Action::Diff { .. } | Action::Switch { .. } => {
            }
        }
    }

    fn edit_unknown_files(&mut self) {
        self.record.edits_unknown_files = true;
        self.record.runs.iter_mut().for_each(|it| it.run.precedes_edit = true);
        self.loosen(Looseness::Rewritten);
    }

    fn loosen(&mut self, looseness: Looseness) {
        for history in self.progress.done.files.values_mut().filter(|it| it.looseness < looseness && it.was_edited()) {
            Arc::make_mut(history).looseness = looseness;
        }
    }

    /// The known files that a path with wildcards, or a folder, stands for; or else the path itself.
    pub(super) fn expand(&self, path: &str, descend: bool) -> Vec<String> {
        let key = self.key(path);
        let has_wildcard = path.contains(['*', '?', '{']);
        let Some(prefix) = path.strip_suffix(key.trim_start_matches('/')).filter(|_| has_wildcard || descend) else {
            return vec![path.to_owned()];
        };
        let glob = globset::GlobBuilder::new(&key)
            .literal_separator(true)
            .build()
            .ok()
            .filter(|_| has_wildcard)
            .map(|it| it.compile_matcher());
        let base = self.plan.segments[self.segment].snapshot.iter().flat_map(|snapshot| snapshot.tree.keys());
        let matches = |file: &&str| {
            glob.as_ref().map_or(!key.is_empty() && paths::within(file, &key).is_some(), |glob| glob.is_match(file))
        };
        let known = self.progress.done.files.keys().map(|key| &**key);
        let files: std::collections::BTreeSet<&str> = base.map(String::as_str).chain(known).filter(matches).collect();
        let mut files: Vec<String> = files
            .into_iter()
            .filter(|it| self.exists(it) != Some(false))
            .map(|it| format!("{prefix}{}", it.trim_start_matches('/')))
            .collect();
        if files.is_empty() && !has_wildcard {
            files.push(path.to_owned());
        }
        files
    }

    /// `subject` replaces a path with wildcards by the one file that is being edited in place.
    fn evaluate(&mut self, text: &Text, subject: Option<(&str, &str)>) -> Option<String> {
        match text {
            Text::Unknown => None,
            Text::Literal(text) => Some(text.clone()),
            Text::Joined(parts) => parts.iter().map(|part| self.evaluate(part, subject)).collect(),
            Text::File(path) => {
                let key = self.key(subject.filter(|(pattern, _)| pattern == path).map_or(path, |(_, file)| file));
                let history = self.history(&key);
                (history.current().exists && history.is_complete(history.current()))
                    .then(|| history.text(history.current()))
            }
            Text::Filtered(input, sed) => {
                sed.run(&self.evaluate(input, subject)?, &mut |path| self.evaluate(&Text::File(path.into()), None))
            }
        }
    }

    fn write_by_shell(&mut self, file: &str, pattern: &str, text: &Text, append: bool) {
        let key = self.key(file);
        let step = self.step.number;
        let in_place = if let Text::Filtered(input, sed) = text {
            matches!(&**input, Text::File(it) if it == pattern).then_some(sed)
        } else {
            None
        };
        if in_place.is_some() && self.step.text().lines().any(|line| line.starts_with("sed: ")) {
            return;
        }
        let is_missing = self.exists(&key) == Some(false);
        let history = self.history(&key);
        let old = history.text(history.current());
        let is_exact = history.current().is_exact;
        let is_complete = is_missing || history.is_complete(history.current());
        let new = match in_place {
            // Part of a file is enough for a script that finds its lines in that part.
            Some(sed) if !is_complete => {
                sed.run(&old, &mut |path| self.evaluate(&Text::File(path.into()), None)).filter(|new| *new != old)
            }
            _ if append => self.evaluate(text, None).map(|more| format!("{old}{more}")).filter(|_| is_complete),
            _ => self.evaluate(text, Some((pattern, file))),
        };
        let is_unchanged = new.as_ref() == Some(&old) && is_complete && is_exact && !is_missing;
        let may_be_in_the_base =
            file == pattern && self.plan.segments[self.segment].base.source == BaseSource::Worktree;
        // Wildcards also match binary files, which have no lines to edit.
        if is_unchanged && !may_be_in_the_base || new.is_none() && file != pattern && old.is_empty() {
            return;
        }
        self.note_edited(file, false);
        match new {
            Some(new) if (in_place.is_some() || append) && !is_missing => {
                let added = self.history(&key).write(step, Author::Agent, Some(&new), false);
                self.show(&key, added);
            }
            Some(new) => {
                self.write_whole(&key, Some(&new));
                self.show(&key, (0..new.lines().count()).filter(|_| matches!(text, Text::Literal(_))).collect());
            }
            None => {
                let appended = self.evaluate(text, None).filter(|_| append).unwrap_or_default();
                self.lose_track(&key, appended.lines().map(|line| format!("+{line}\n")).collect());
            }
        }
    }

    fn patch_by_shell(&mut self, patch: &Text, reverse: bool, cwd: &str) {
        let Some(patch) = self.evaluate(patch, None) else {
            return self.edit_unknown_files();
        };
        let is_agent_patch = patch.contains("*** Begin Patch");
        for edit in if is_agent_patch { parse_agent_patch(&patch) } else { parse_unified_diff(&patch) } {
            let change = match edit.change {
                FileChange::Patch { hunks, .. } if reverse => {
                    FileChange::Patch { hunks: apply::reversed(&hunks), moved_to: None }
                }
                FileChange::Write { .. } if reverse => FileChange::Delete,
                change => change,
            };
            self.edit(&FileEdit { change, ..edit }, cwd, is_agent_patch);
        }
    }

    /// With no paths, everything is put back.
    fn restore(&mut self, files: &[String]) {
        let keys: Vec<String> = files.iter().map(|file| self.key(file)).collect();
        let step = self.step.number;
        let mut restored = Vec::new();
        for (key, history) in self
            .progress
            .done
            .files
            .iter_mut()
            .filter(|(key, it)| is_inside(key) && it.committed + 1 < it.versions.len())
        {
            let head = history.versions[history.committed].clone();
            if head.exists && (keys.is_empty() || keys.iter().any(|folder| paths::within(key, folder).is_some())) {
                let author = if history.is_uncommitted() { Author::Agent } else { Author::Outside };
                Arc::make_mut(history).restore(head, step, author);
                restored.push(key.clone());
            }
        }
        let root = &self.plan.roots.folders[self.plan.segments[self.segment].root];
        restored.iter().for_each(|key| self.note_edited(&paths::resolve(root, key), false));
    }
}
