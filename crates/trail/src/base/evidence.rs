//! What a log shows of the files as the session found them, and how well a commit agrees with it.

use super::Plan;
use crate::replay::history::History;
use crate::replay::{self, Replayed, apply};
use crate::script::ScriptStep;
use crate::shell::Action;
use parking_lot::Mutex;
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};
use sightline_model::{Repository, Tree};
use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

static DIFFED_BLOB: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^index ([0-9a-f]{7,})\.\.\S+.*\n--- a/(.+)$").expect("the pattern is a constant")
});

/// Each file compared costs one look-up in each candidate commit.
const MAX_FILES: usize = 24;

#[derive(Default, PartialEq)]
pub(super) struct Evidence {
    files: BTreeMap<Arc<str>, Arc<FileEvidence>>,
    pub touched: Vec<Arc<str>>,
    /// Revisions that the log shows HEAD to have been.
    pub named_commits: Vec<String>,
    /// As git abbreviates them.
    own_commits: Vec<String>,
    pub has_shell_edits: bool,
}

/// Each file's evidence as it was gathered last.
#[derive(Default)]
pub(super) struct Files(FxHashMap<Arc<str>, Gathered>);

#[derive(Default)]
struct Gathered {
    source: Option<Arc<History>>,
    known: Arc<FileEvidence>,
}

#[derive(Default)]
struct FileEvidence {
    shown: Shown,
    quoted: Quoted,
    /// By blob id, how well each version that was tried agrees with it.
    agreements: Mutex<FxHashMap<String, f64>>,
}

/// From the file's history.
#[derive(Default, PartialEq, Eq)]
struct Shown {
    lines: Vec<(usize, Arc<str>)>,
    length: Option<usize>,
    is_absent: bool,
    is_edited: bool,
}

/// From edits and diffs.
#[derive(Default, PartialEq, Eq)]
struct Quoted {
    snippets: Vec<Arc<str>>,
    blob_prefix: Option<String>,
}

impl PartialEq for FileEvidence {
    fn eq(&self, other: &Self) -> bool {
        self.shown == other.shown && self.quoted == other.quoted
    }
}

impl Eq for FileEvidence {}

impl Shown {
    fn in_history(history: &History) -> Self {
        let telling = history.original_lines().filter(|(_, line)| line.trim().len() > 3);
        let is_absent = !history.versions[0].exists;
        Self {
            lines: telling.map(|(at, line)| (at, line.clone())).collect(),
            length: (history.length_is_known && !is_absent).then(|| history.ids(&history.versions[0]).len()),
            is_absent,
            is_edited: history.was_edited(),
        }
    }
}

impl Files {
    fn evidence(&mut self, key: &Arc<str>, history: Option<&Arc<History>>, quoted: Quoted) -> Arc<FileEvidence> {
        let Gathered { source, known } = self.0.entry(key.clone()).or_default();
        if source.as_ref().map(Arc::as_ptr) != history.map(Arc::as_ptr) || known.quoted != quoted {
            let shown = history.map(|it| Shown::in_history(it)).unwrap_or_default();
            let gathered = FileEvidence { shown, quoted, ..FileEvidence::default() };
            *source = history.cloned();
            if **known != gathered {
                *known = gathered.into();
            }
        }
        known.clone()
    }
}

impl Evidence {
    /// Files in `dirty` were changed in an earlier segment, and say nothing about this one's base.
    pub fn gather(replayed: &Replayed, steps: &[ScriptStep], dirty: &FxHashSet<Arc<str>>, known: &mut Files) -> Self {
        let mut evidence = Self::default();
        let keys = replayed.files.keys().filter(|key| !key.is_empty());
        let mut quotes: BTreeMap<Arc<str>, Quoted> = keys.map(|key| (key.clone(), Quoted::default())).collect();
        for (key, snippet) in &replayed.expected_text {
            quotes.entry(key.clone()).or_default().snippets.push(snippet.clone());
        }
        for (step, record) in steps.iter().zip(&replayed.steps) {
            if let Some(commit) = &record.commit {
                evidence.named_commits.extend(commit.id.as_ref().map(|id| format!("{id}^")));
                break;
            }
            if step.effects.iter().any(|effect| matches!(effect.action, Action::Diff { against_head: true })) {
                for found in DIFFED_BLOB.captures_iter(step.text()) {
                    let quoted = quotes.entry(found[2].trim_end().into()).or_default();
                    quoted.blob_prefix.get_or_insert(found[1].to_owned());
                }
            }
        }
        let own = quotes.into_iter().filter(|(key, _)| replay::is_inside(key) && !dirty.contains(key));
        let files = own.map(|(key, quoted)| (key.clone(), known.evidence(&key, replayed.files.get(&key), quoted)));
        evidence.files = files.filter(|(_, file)| file.weight() > 0.0).collect();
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
        self.files.retain(|key, _| !ignored.contains(&**key));
        self.files = self.by_weight().take(MAX_FILES).map(|(key, file)| (key.clone(), file.clone())).collect();
        self.touched.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.files.values().all(|file| file.shown.is_absent)
    }

    fn by_weight(&self) -> impl Iterator<Item = (&Arc<str>, &Arc<FileEvidence>)> {
        let mut files: Vec<_> = self.files.iter().collect();
        files.sort_by(|a, b| b.1.weight().total_cmp(&a.1.weight()));
        files.into_iter()
    }

    /// The files whose history is worth searching.
    pub fn telling_paths(&self) -> Vec<&str> {
        self.by_weight().filter(|(_, file)| !file.shown.is_absent).take(4).map(|(key, _)| &**key).collect()
    }

    pub fn judge<'a>(&'a self, repository: &'a dyn Repository) -> Judge<'a> {
        Judge { evidence: self, repository }
    }
}

impl FileEvidence {
    /// No one file outweighs the rest, since it may have been dirty.
    fn weight(&self) -> f64 {
        let amount = self.shown.lines.len()
            + 10 * self.quoted.snippets.len()
            + 50 * usize::from(self.quoted.blob_prefix.is_some())
            + usize::from(self.shown.is_absent);
        (amount.min(100) as f64).sqrt() * if self.shown.is_edited { 2.0 } else { 1.0 }
    }

    /// From 0 to 1. A line that has only moved counts for less, and any fault costs more than its share.
    fn agreement(&self, blob: &str, text: &str) -> f64 {
        let lines: Vec<&str> = text.lines().collect();
        let anywhere = LazyCell::new(|| lines.iter().map(|line| line.trim()).collect::<FxHashSet<&str>>());
        let of_lines = self.shown.lines.iter().map(|(at, shown)| match lines.get(*at) {
            Some(line) if replay::agree(line, shown) => 1.0,
            _ => 0.8 * f64::from(anywhere.contains(shown.trim())),
        });
        let contains = apply::loose_search(text);
        let facts = self.quoted.snippets.iter().map(|snippet| contains(snippet));
        let facts = facts
            .chain(self.shown.length.map(|it| it.abs_diff(lines.len()) <= 1))
            .chain(self.quoted.blob_prefix.as_ref().map(|it| blob.starts_with(it)));
        let scores: Vec<f64> = of_lines.chain(facts.flat_map(|holds| [f64::from(holds); 5])).collect();
        let share = scores.iter().sum::<f64>() / scores.len().max(1) as f64;
        if share < 1.0 { share * 0.9 } else { share }
    }
}

pub(super) struct Judge<'a> {
    evidence: &'a Evidence,
    repository: &'a dyn Repository,
}

impl Judge<'_> {
    pub fn commit(&self, commit: &str, plan: &Plan) -> f64 {
        let paths: Vec<&str> = self.evidence.files.keys().map(|key| &**key).collect();
        self.blobs(self.repository.blob_ids(commit, &paths), plan)
    }

    pub fn tree(&self, tree: &Tree, plan: &Plan) -> f64 {
        self.blobs(self.evidence.files.keys().map(|path| tree.get(&**path).cloned()).collect(), plan)
    }

    /// The first of the commits that agree best. Each is given up as soon as it cannot beat an earlier one.
    pub fn best<'c>(&self, commits: impl Iterator<Item = &'c str>, plan: &Plan) -> Option<&'c str> {
        let files: Vec<_> = self.evidence.by_weight().collect();
        let mut best = None;
        let mut least_loss = f64::INFINITY;
        for commit in commits {
            let add_loss = |loss: f64, (path, file): &(&Arc<str>, &Arc<FileEvidence>)| {
                let blob = self.repository.blob_ids(commit, &[path]).pop().flatten();
                Some(loss + (1.0 - self.share(file, blob, plan)) * file.weight()).filter(|&loss| loss < least_loss)
            };
            if let Some(loss) = files.iter().try_fold(0.0, add_loss) {
                best = Some(commit);
                least_loss = loss;
            }
            if least_loss <= 0.0 {
                break;
            }
        }
        best
    }

    fn share(&self, file: &FileEvidence, blob: Option<String>, plan: &Plan) -> f64 {
        match blob {
            Some(blob) if !file.shown.is_absent => *file.agreements.lock().entry(blob).or_insert_with_key(|blob| {
                plan.text_of(blob, Some(self.repository)).map_or(0.0, |text| file.agreement(blob, &text))
            }),
            blob => f64::from(blob.is_none() && file.shown.is_absent),
        }
    }

    fn blobs(&self, blobs: Vec<Option<String>>, plan: &Plan) -> f64 {
        let files = || self.evidence.files.values();
        let agreed: f64 = files().zip(blobs).map(|(file, blob)| self.share(file, blob, plan) * file.weight()).sum();
        let total: f64 = files().map(|file| file.weight()).sum();
        if total > 0.0 { agreed / total } else { 1.0 }
    }
}
