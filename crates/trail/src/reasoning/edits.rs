//! Tells a fix and a refactoring from other edits, where there is evidence.

use super::pattern;
use super::sentences::{sentences, without_code};
use super::vocabulary::words;
use crate::script::ScriptStep;
use regex::Regex;
use rustc_hash::FxHashMap;
use sightline_model::text::file_name;
use sightline_model::{ActionKind, ChangeKind, Extent, StepDetail, TestStatus, WhySource};
use std::sync::{Arc, LazyLock};

static FIX: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u)\b(?:(?:bug|hot)?fix(?:es|ing)?|repair(?:ing)?|correcting|correct (?:the|this|that|it)",
        r"|(?:resolv|address)\w* (?:\w+ ){0,3}(?:bug|error|failure|crash|regression)s?)\b|(?u:修复|修正|纠正|修好|修掉|解决)",
    ))
});
static REFACTOR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u)\b(?:refactor(?:ing)?|renam(?:e|ing)|restructur(?:e|ing)|reorgani[sz](?:e|ing)|simplify(?:ing)?",
        r"|de-?dup(?:e|licate|licating)|inlining|(?:extract|factor|pull|mov|split)\w* (?:[\w`]+ ){0,5}(?:helper|into (?:its|their) own))\b",
        r"|(?u:重构|重命名|改名|抽取|抽出|提取(?:成|为|出|到)|简化|拆分)",
    ))
});
static DENIAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i-u)(?:\b(?:not|no|without|never|than)|n't) (?:\w+ ){0,2}$|(?u:(?:不|不是|不用|不要|无需|不需要)$)")
});
static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"^(?:(?:pub )?use |import\b|from [^ ]+ import |package |using |#include|"[^ "]+"$|[()]$)"#)
});

pub(crate) type Evidence = (ActionKind, &'static str);

/// The lines of the files that a step changed, and what it renamed or moved.
pub(crate) struct Edit<'a> {
    pub before: Vec<&'a str>,
    pub after: Vec<&'a str>,
    /// Old and new names; the same for a move.
    pub renames: Vec<(&'a str, &'a str)>,
}

/// What the steps so far say about the next edit.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Classifier {
    turn: usize,
    /// The output of the last test run, if it failed, and whether an edit has followed it.
    failure: Option<(Arc<str>, bool)>,
    /// What the latest stated intention calls for.
    declared: Option<ActionKind>,
    renames: FxHashMap<String, String>,
}

impl Classifier {
    /// To be given every step in order; `edit` for those whose whole change is known.
    pub fn step(&mut self, step: &ScriptStep, detail: &StepDetail, edit: Option<Edit<'_>>) -> Option<Evidence> {
        if std::mem::replace(&mut self.turn, step.turn) != step.turn {
            self.declared = None;
        }
        let own = detail.intentions.iter().rev().find_map(|sentence| by_words(sentence));
        if own.is_some() || step.why.as_ref().is_some_and(|why| why.source == WhySource::Reasoning) {
            self.declared = own;
        }
        let evidence = (!detail.changes.is_empty()).then(|| self.classify(step, detail, edit)).flatten();
        match detail.tests.map(|run| run.status) {
            Some(TestStatus::Failed) => self.failure = Some((step.text().into(), false)),
            Some(TestStatus::Passed) => self.failure = None,
            _ => {}
        }
        evidence
    }

    fn classify(&mut self, step: &ScriptStep, detail: &StepDetail, edit: Option<Edit<'_>>) -> Option<Evidence> {
        let is_code = |path: &str| matches!(sightline_code::Role::of(path), sightline_code::Role::Source(_));
        // A new function that makes a failing test pass is a feature, and a comment mends nothing.
        let alters = detail.changes.iter().filter(|it| it.change != ChangeKind::Add && it.extent != Extent::Cosmetic);
        let altered: Vec<&str> = alters.map(|it| it.target.path.as_str()).filter(|path| is_code(path)).collect();
        let answers_failure =
            self.failure.as_mut().filter(|_| !altered.is_empty()).is_some_and(|(output, is_answered)| {
                !std::mem::replace(is_answered, true) || altered.iter().any(|path| output.contains(file_name(path)))
            });
        let keeps_behaviour = edit.is_some_and(|edit| self.only_renames_or_moves(&edit));
        let task = || {
            let why =
                step.why.as_ref().filter(|why| why.source > WhySource::EarlierStatement && !altered.is_empty())?;
            by_words(sentences(why.text.trim_start().lines().next()?).first()?)
        };
        match self.declared {
            _ if keeps_behaviour => Some((ActionKind::Refactor, "it only renames or moves code")),
            Some(kind) => Some((kind, "the agent said so")),
            None if answers_failure => Some((ActionKind::Fix, "the last test run before it failed")),
            None => task().map(|kind| (kind, "its task says so")),
        }
    }

    /// Apart from imports, the files have the same lines as before once the new names are put in.
    fn only_renames_or_moves(&mut self, edit: &Edit<'_>) -> bool {
        let renames = edit.renames.iter().filter(|(old, new)| old != new);
        self.renames.extend(renames.map(|&(old, new)| (old.into(), new.into())));
        if self.renames.is_empty() && edit.renames.is_empty() {
            return false;
        }
        let mut balance: FxHashMap<&str, i32> = FxHashMap::default();
        for (lines, sign) in [(&edit.before, 1), (&edit.after, -1)] {
            lines.iter().for_each(|line| *balance.entry(line.trim()).or_default() += sign);
        }
        balance.retain(|line, count| *count != 0 && !line.is_empty());
        let has_renamed = balance.keys().any(|line| self.renamed(line) != *line);
        let mut rest: FxHashMap<String, i32> = FxHashMap::default();
        for (line, count) in balance.into_iter().filter(|(line, _)| !IMPORT.is_match(line)) {
            *rest.entry(if count > 0 { self.renamed(line) } else { line.into() }).or_default() += count;
        }
        (has_renamed || !edit.renames.is_empty()) && rest.values().all(|&count| count == 0)
    }

    fn renamed(&self, line: &str) -> String {
        let mut renamed = String::new();
        let mut done = 0;
        for (at, word, new) in words(line).filter_map(|(at, word)| Some((at, word, self.renames.get(word)?))) {
            renamed.extend([&line[done..at], new]);
            done = at + word.len();
        }
        renamed + &line[done..]
    }
}

/// The first cue that is not denied decides: "rename it to fix the clash" is a refactoring.
fn by_words(sentence: &str) -> Option<ActionKind> {
    let words = without_code(sentence);
    let first = |cues: &Regex| cues.find_iter(&words).map(|cue| cue.start()).find(|&at| !DENIAL.is_match(&words[..at]));
    let cues = [(first(&FIX), ActionKind::Fix), (first(&REFACTOR), ActionKind::Refactor)];
    cues.into_iter().filter(|(at, _)| at.is_some()).min_by_key(|(at, _)| *at).map(|(_, kind)| kind)
}
