//! The uses of whatever a change did to the interfaces of its files.

use crate::{Facts, FileChange, GraphNews, Memory};
use rustc_hash::{FxHashMap, FxHashSet};
use sightline_code::{Comparison, Interest, Role, Use};
use std::sync::Arc;

/// The moment that the code is compared with.
#[derive(Clone, Copy)]
pub(crate) enum Before {
    Change,
    Step(u32),
}

impl Before {
    /// `None` if the file did not exist.
    fn text(self, facts: &Facts<'_>, file: &FileChange<'_>) -> Option<Arc<str>> {
        match self {
            Self::Change => file.before.clone(),
            Self::Step(step) => facts.witness.text_before(&file.summary.path, step).map(Arc::from),
        }
    }

    fn may_differ_from_now(self, facts: &Facts<'_>, path: &str) -> bool {
        match self {
            Self::Change => true,
            Self::Step(step) => facts.witness.has_changed_since(path, step),
        }
    }
}

/// A comparison, and what has happened since it was made.
pub(crate) struct KeptComparison {
    comparison: Comparison,
    /// By path.
    earlier_texts: FxHashMap<String, Option<Arc<str>>>,
    /// The files whose earlier text may now be known to have been another.
    in_doubt: FxHashSet<String>,
    news: GraphNews,
}

impl KeptComparison {
    /// Takes over what still holds of `kept`.
    pub fn of(facts: &Facts<'_>, kept: Option<Self>, before: Before, interest: Interest) -> Self {
        let kept = kept.filter(|kept| *kept.comparison.interest() == interest);
        kept.and_then(|kept| kept.brought_up_to_date(facts, before)).unwrap_or_else(|| {
            let texts: Vec<_> =
                parsed_files(facts).map(|it| (it.summary.path.clone(), before.text(facts, it))).collect();
            let parse = |(path, text): &(String, Option<Arc<str>>)| {
                (path.clone(), text.as_ref().map(|text| facts.witness.parse(path, text)))
            };
            let differing = texts.iter().filter(|(path, _)| before.may_differ_from_now(facts, path));
            Self::new(facts.graph.compare(differing.map(parse).collect(), interest), texts.into_iter().collect())
        })
    }

    fn new(comparison: Comparison, earlier_texts: FxHashMap<String, Option<Arc<str>>>) -> Self {
        Self { comparison, earlier_texts, in_doubt: FxHashSet::default(), news: GraphNews::default() }
    }

    pub fn uses(&self, facts: &Facts<'_>) -> Vec<Use> {
        facts.graph.uses_in(&self.comparison)
    }

    pub fn doubt(&mut self, paths: &FxHashSet<String>) {
        self.in_doubt.extend(paths.iter().cloned());
    }

    /// The news must leave the layout alone.
    pub fn take_in(&mut self, news: &GraphNews) {
        self.news.files.extend(news.files.iter().cloned());
        self.news.resolved.extend(news.resolved.iter().cloned());
        self.news.new_interfaces.extend(news.new_interfaces.iter().cloned());
    }

    /// `None` if more has happened than edits by the agent to files that were there.
    fn brought_up_to_date(self, facts: &Facts<'_>, before: Before) -> Option<Self> {
        let Self { comparison, mut earlier_texts, in_doubt, mut news } = self;
        let mut contents = Vec::new();
        let files: Vec<&FileChange<'_>> = parsed_files(facts).collect();
        for file in &files {
            let path = &file.summary.path;
            news.files.remove(path);
            if earlier_texts.contains_key(path) && !in_doubt.contains(path) {
                continue;
            }
            let text = before.text(facts, file);
            if earlier_texts.insert(path.clone(), text.clone()).as_ref() != Some(&text) {
                contents.push((path.clone(), facts.witness.parse(path, &text?)));
            }
        }
        let was_undone = earlier_texts.len() > files.len();
        let was_changed_by_others = news.files.iter().any(|path| Role::of(path) != Role::Other);
        if was_undone || was_changed_by_others {
            return None;
        }
        let comparison = facts.graph.compare_again(comparison, contents, &news.resolved, &news.new_interfaces)?;
        Some(Self::new(comparison, earlier_texts))
    }
}

fn parsed_files<'a>(facts: &'a Facts<'a>) -> impl Iterator<Item = &'a FileChange<'a>> {
    facts.files.iter().filter(|file| Role::of(&file.summary.path) != Role::Other)
}

fn touches_an_interface(facts: &Facts<'_>) -> bool {
    let is_touched = |file: &FileChange<'_>| {
        file.old_outline.interface != file.new_outline.interface
            || file.before.is_some() != file.after.is_some()
            || Role::of(&file.summary.path) == Role::Manifest
    };
    facts.symbols.iter().any(|it| it.last_interface_edit.is_some()) || parsed_files(facts).any(is_touched)
}

/// Nothing is looked up for a change to bodies alone.
pub(crate) fn changed_uses(facts: &Facts<'_>, mut memory: Option<&mut Memory>) -> Vec<Use> {
    let kept = memory.as_mut().and_then(|it| it.comparison.take());
    if !touches_an_interface(facts) {
        return Vec::new();
    }
    let comparison = KeptComparison::of(facts, kept, Before::Change, Interest::All);
    let uses = comparison.uses(facts);
    if let Some(memory) = memory {
        memory.comparison = Some(comparison);
    }
    uses
}
