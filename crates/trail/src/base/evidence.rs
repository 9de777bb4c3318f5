//! What a log shows of the files as the session found them, and how well a commit agrees with it.

use super::Plan;
use crate::replay::{self, Replayed, apply};
use crate::repository::{Repository, Tree};
use crate::script::ScriptStep;
use crate::shell::Action;
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::sync::LazyLock;

static DIFFED_BLOB: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^index ([0-9a-f]{7,})\.\.\S+.*\n--- a/(.+)$").expect("the pattern is a constant")
});

/// Each file compared costs one look-up in each candidate commit.
const MAX_FILES: usize = 24;

#[derive(Default)]
pub(super) struct Evidence {
    files: BTreeMap<String, FileEvidence>,
    pub touched: Vec<String>,
    /// Revisions that the log shows HEAD to have been.
    pub named_commits: Vec<String>,
    /// As git abbreviates them.
    own_commits: Vec<String>,
    pub has_shell_edits: bool,
}

#[derive(Default)]
struct FileEvidence {
    lines: Vec<(usize, String)>,
    length: Option<usize>,
    snippets: Vec<String>,
    blob_prefix: Option<String>,
    is_absent: bool,
    is_edited: bool,
}

impl Evidence {
    /// Files in `dirty` were changed in an earlier segment, and say nothing about this one's base.
    pub fn gather(replayed: &Replayed, steps: &[ScriptStep<'_>], dirty: &FxHashSet<String>) -> Self {
        let mut evidence = Self::default();
        for (key, history) in replayed.files.iter().filter(|(key, _)| replay::is_inside(key) && !key.is_empty()) {
            let file = evidence.files.entry(key.clone()).or_default();
            file.lines = history
                .original_lines()
                .filter(|(_, line)| line.trim().len() > 3)
                .map(|(at, line)| (at, line.to_owned()))
                .collect();
            file.is_absent = !history.versions[0].exists;
            file.length = (history.length_is_known && !file.is_absent).then(|| history.ids(&history.versions[0]).len());
            file.is_edited = history.was_edited();
        }
        for (key, snippet) in &replayed.expected_text {
            evidence.files.entry(key.clone()).or_default().snippets.push(snippet.clone());
        }
        for (step, record) in steps.iter().zip(&replayed.steps) {
            if let Some(commit) = &record.commit {
                evidence.named_commits.extend(commit.id.as_ref().map(|id| format!("{id}^")));
                break;
            }
            if step.effects.iter().any(|effect| matches!(effect.action, Action::Diff { against_head: true })) {
                for found in DIFFED_BLOB.captures_iter(step.text()) {
                    evidence
                        .files
                        .entry(found[2].trim_end().to_owned())
                        .or_default()
                        .blob_prefix
                        .get_or_insert(found[1].to_owned());
                }
            }
        }
        evidence.files.retain(|key, file| replay::is_inside(key) && !dirty.contains(key) && file.weight() > 0.0);
        evidence
    }

    /// Adds what holds however few of the steps could be trusted to show the base.
    pub fn with_all_steps(self, replayed: &Replayed) -> Self {
        Self {
            touched: replayed.files.keys().filter(|key| replay::is_inside(key) && !key.is_empty()).cloned().collect(),
            own_commits: replayed.steps.iter().filter_map(|record| record.commit.as_ref()?.id.clone()).collect(),
            has_shell_edits: !replayed.shell_edited_files.is_empty()
                || replayed.steps.iter().any(|it| it.edits_unknown_files),
            ..self
        }
    }

    pub fn is_own_commit(&self, commit: &str) -> bool {
        self.own_commits.iter().any(|own| commit.starts_with(own))
    }

    pub fn forget(&mut self, ignored: &std::collections::BTreeSet<String>) {
        self.files.retain(|key, _| !ignored.contains(key));
        let kept: Vec<String> = self.by_weight().into_iter().take(MAX_FILES).map(str::to_owned).collect();
        self.files.retain(|key, _| kept.contains(key));
    }

    pub fn is_empty(&self) -> bool {
        self.files.values().all(|file| file.is_absent)
    }

    fn by_weight(&self) -> Vec<&str> {
        let mut files: Vec<_> = self.files.iter().collect();
        files.sort_by(|a, b| b.1.weight().total_cmp(&a.1.weight()));
        files.into_iter().map(|(key, _)| key.as_str()).collect()
    }

    /// The files whose history is worth searching.
    pub fn telling_paths(&self) -> Vec<&str> {
        self.by_weight().into_iter().filter(|key| !self.files[*key].is_absent).take(4).collect()
    }

    pub fn judge<'a>(&'a self, repository: &'a dyn Repository) -> Judge<'a> {
        Judge { evidence: self, repository, shares: FxHashMap::default() }
    }
}

impl FileEvidence {
    /// No one file outweighs the rest, since it may have been dirty.
    fn weight(&self) -> f64 {
        let amount = self.lines.len()
            + 10 * self.snippets.len()
            + 50 * usize::from(self.blob_prefix.is_some())
            + usize::from(self.is_absent);
        (amount.min(100) as f64).sqrt() * if self.is_edited { 2.0 } else { 1.0 }
    }

    /// From 0 to 1. A line that has only moved counts for less, and any fault costs more than its share.
    fn agreement(&self, blob: &str, text: &str) -> f64 {
        let lines: Vec<&str> = text.lines().collect();
        let anywhere: FxHashSet<&str> = lines.iter().map(|line| line.trim()).collect();
        let of_lines = self.lines.iter().map(|(at, shown)| match lines.get(*at) {
            Some(line) if replay::agree(line, shown) => 1.0,
            _ => 0.8 * f64::from(anywhere.contains(shown.trim())),
        });
        let facts = self.snippets.iter().map(|snippet| apply::contains_loosely(text, snippet));
        let facts = facts
            .chain(self.length.map(|it| it.abs_diff(lines.len()) <= 1))
            .chain(self.blob_prefix.as_ref().map(|it| blob.starts_with(it)));
        let scores: Vec<f64> = of_lines.chain(facts.flat_map(|holds| [f64::from(holds); 5])).collect();
        let share = scores.iter().sum::<f64>() / scores.len().max(1) as f64;
        if share < 1.0 { share * 0.9 } else { share }
    }
}

pub(super) struct Judge<'a> {
    evidence: &'a Evidence,
    repository: &'a dyn Repository,
    shares: FxHashMap<(usize, String), f64>,
}

impl Judge<'_> {
    pub fn commit(&mut self, commit: &str, plan: &Plan) -> f64 {
        let paths: Vec<&str> = self.evidence.files.keys().map(String::as_str).collect();
        self.blobs(self.repository.blob_ids(commit, &paths), plan)
    }

    pub fn tree(&mut self, tree: &Tree, plan: &Plan) -> f64 {
        self.blobs(self.evidence.files.keys().map(|path| tree.get(path).cloned()).collect(), plan)
    }

    fn blobs(&mut self, blobs: Vec<Option<String>>, plan: &Plan) -> f64 {
        let (mut agreed, mut total) = (0.0, 0.0);
        for (index, (file, blob)) in self.evidence.files.values().zip(blobs).enumerate() {
            let share = match blob {
                Some(blob) if !file.is_absent => *self.shares.entry((index, blob)).or_insert_with_key(|(_, blob)| {
                    plan.text_of(blob, Some(self.repository)).map_or(0.0, |text| file.agreement(blob, &text))
                }),
                blob => f64::from(blob.is_none() && file.is_absent),
            };
            (agreed, total) = (agreed + share * file.weight(), total + file.weight());
        }
        if total > 0.0 { agreed / total } else { 1.0 }
    }
}
