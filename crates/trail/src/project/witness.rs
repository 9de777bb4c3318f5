//! Answers an assessment's questions about the code and about what the agent saw.

use super::Facts;
use super::attention::Attentions;
use super::changes::FileDelta;
use super::code::text_of;
use crate::replay::history::{Author, GAP};
use rustc_hash::FxHashSet;
use sightline_assess::{Seen, Witness};
use sightline_code::{Content, Symbol};
use std::cell::RefCell;

/// The code as the step `at` left it, and what the agent had seen by `until`.
pub(super) struct Moment<'a, 'f> {
    pub facts: &'a Facts<'f>,
    pub attentions: &'a Attentions<'f>,
    pub at: u32,
    pub until: u32,
    pub files: &'a [FileDelta<'f>],
    /// The files that it has been asked about.
    pub asked: RefCell<FxHashSet<String>>,
}

impl Moment<'_, '_> {
    pub fn note(&self, path: &str) {
        if !self.asked.borrow().contains(path) {
            self.asked.borrow_mut().insert(path.into());
        }
    }
}

impl Witness for Moment<'_, '_> {
    fn attention(&self, symbol: Symbol<'_>) -> Seen {
        self.note(symbol.path());
        self.attentions.of(symbol, self.at, self.until)
    }

    fn line(&self, path: &str, line: u32) -> Option<String> {
        self.note(path);
        let Facts { replayed, plan, context, .. } = self.facts;
        let position = (line as usize).checked_sub(1)?;
        match replayed
            .files
            .get(path)
            .map(|it| (it, it.version_at(self.at)))
            .filter(|(it, index)| *index > 0 || it.blob.is_none())
        {
            Some((history, index)) => Some(history.lines(&history.versions[index]).get(position)?.replace(GAP, "")),
            None => {
                let blob = plan.segments[plan.segment_at(self.at)].snapshot.as_ref()?.tree.get(path)?;
                Some(plan.text_of(blob, context.repository)?.lines().nth(position)?.into())
            }
        }
    }

    fn is_exact(&self, path: &str) -> bool {
        self.note(path);
        let Facts { plan, replayed, .. } = self.facts;
        let Some(history) = replayed.files.get(path) else {
            return !plan.segments[plan.segment_at(self.at)].is_borrowed;
        };
        let index = history.version_at(self.at);
        let version = &history.versions[index];
        // A checkout has replaced the agent's work with a base that was itself a guess.
        let is_replaced = self.files.iter().any(|it| {
            it.path == path
                && it.after < index
                && version.author == Author::Outside
                && plan.starts_segment(version.step)
                && history.lines(version) != history.lines(&history.versions[it.after])
        });
        version.is_exact && !is_replaced && (!version.exists || !history.lines(version).contains(&GAP))
    }

    fn text_before(&self, path: &str, step: u32) -> Option<String> {
        let history = self.facts.replayed.files.get(path)?;
        text_of(history, history.version_before_edits(step))
    }

    fn has_changed_since(&self, path: &str, step: u32) -> bool {
        let history = self.facts.replayed.files.get(path);
        history.is_none_or(|it| it.version_before_edits(step) != it.version_at(self.at))
    }

    fn parse(&self, path: &str, text: &str) -> Content {
        self.facts.parses.content(path, text)
    }
}
