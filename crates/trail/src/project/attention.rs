//! How much of a symbol the agent had seen by a given step.

use super::Facts;
use crate::replay::history::{Author, History, LastSeen, LineId};
use rustc_hash::FxHashMap;
use sightline_assess::Seen;
use sightline_code::Symbol;
use sightline_model::Attention;
use std::cell::RefCell;
use std::rc::Rc;

/// A read that skips the odd line at either end is still a read.
const READ_SHARE: f32 = 0.9;

type FileVersion<'a> = (&'a str, usize);

pub(super) struct Attentions<'a> {
    facts: &'a Facts<'a>,
    compactions: Vec<u32>,
    /// By file, each step that named a line of it, and the line.
    mentions: FxHashMap<&'a str, Vec<(u32, u32)>>,
    mentioned_lines: RefCell<FxHashMap<&'a str, Rc<FxHashMap<LineId, u32>>>>,
    line_ids: RefCell<FxHashMap<FileVersion<'a>, Rc<[LineId]>>>,
}

impl<'a> Attentions<'a> {
    pub fn new(facts: &'a Facts<'a>) -> Self {
        let compactions =
            facts.script.steps.iter().filter(|step| step.after_compaction).map(|step| step.number).collect();
        let mut mentions: FxHashMap<&str, Vec<(u32, u32)>> = FxHashMap::default();
        for (step, record) in (1..).zip(&facts.replayed.steps) {
            record.mentioned.iter().for_each(|(path, line)| mentions.entry(path).or_default().push((step, *line)));
        }
        Self { facts, compactions, mentions, mentioned_lines: RefCell::default(), line_ids: RefCell::default() }
    }

    fn line_ids(&self, path: &'a str, history: &History, index: usize) -> Rc<[LineId]> {
        let mut known = self.line_ids.borrow_mut();
        known.entry((path, index)).or_insert_with(|| history.ids(&history.versions[index]).into()).clone()
    }

    /// The step at which each of a file's lines was first named in an output.
    fn mentioned_lines(&self, path: &'a str, history: &History) -> Rc<FxHashMap<LineId, u32>> {
        let find = || {
            let latest_first = self.mentions.get(path).into_iter().flatten().rev();
            let line_of = |&(step, line): &(u32, u32)| {
                Some((*self.line_ids(path, history, history.version_at(step)).get(line as usize - 1)?, step))
            };
            Rc::new(latest_first.filter_map(line_of).collect())
        };
        self.mentioned_lines.borrow_mut().entry(path).or_insert_with(find).clone()
    }

    /// `symbol` is from the graph as it stood after the step `at`; what was seen up to `until` counts.
    pub fn of(&self, symbol: Symbol<'_>, at: u32, until: u32) -> Seen {
        let Some((path, history)) = self.facts.replayed.files.get_key_value(symbol.path()) else {
            return Seen::default();
        };
        let index = history.version_at(at);
        let ids = self.line_ids(path, history, index);
        let mentioned = self.mentioned_lines(path, history);
        let (first, last) = if symbol.is_file() { (1, u32::MAX) } else { symbol.lines() };
        let mut seen = Seen::default();
        let mut total = 0;
        let mut is_mentioned = false;
        let mut unseen_later = false;
        for (number, &id) in (1..).zip(ids.iter()).take(last as usize).skip(first as usize - 1) {
            if history.line(id).trim_ascii_end().is_empty() {
                continue;
            }
            total += 1;
            let LastSeen { by_agent: step, by_subagent } = history.last_seen(id, until);
            seen.lines.extend(step.map(|_| number));
            seen.last_step = seen.last_step.max(step);
            seen.by_subagent |= by_subagent.is_some();
            is_mentioned |= mentioned.get(&id).is_some_and(|&step| step <= until);
            unseen_later |= step.is_none() && matches!(id, LineId::Later(_));
        }
        let edited_at = match symbol.is_file() {
            true => {
                history.versions.iter().rfind(|it| it.author == Author::Agent && it.step <= until).map(|it| it.step)
            }
            false => {
                self.facts.changes.edits_of(symbol.id(self.facts.context.repository_id), until).last().map(|it| it.step)
            }
        };
        seen.attention = match seen.lines.len() {
            _ if edited_at.is_some() => Attention::Edited,
            0 if is_mentioned => Attention::Mentioned,
            0 => Attention::Unseen,
            shown if shown as f32 >= total as f32 * READ_SHARE => Attention::Read,
            _ => Attention::Glimpsed,
        };
        seen.last_step = edited_at.or(seen.last_step);
        let is_since = |step: u32| seen.last_step.is_some_and(|last| last < step && step <= until);
        let changed_by_others =
            unseen_later && history.versions.iter().any(|it| it.author == Author::Outside && is_since(it.step));
        seen.is_stale = changed_by_others || self.compactions.iter().any(|&step| is_since(step));
        seen
    }
}
