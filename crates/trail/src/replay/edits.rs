//! Edits, and what to do when the log shows a file that differs from the model.

use super::apply::{self, Applied};
use super::history::{Author, GAP, History, Looseness};
use super::{Replay, is_inside};
use crate::paths;
use sightline_capture::{FileChange, FileEdit, Hunk, Replacement};
use sightline_model::Extent;

impl Replay<'_> {
    pub(super) fn edit(&mut self, edit: &FileEdit, cwd: &str, by_tool: bool) {
        let path = paths::resolve(cwd, &edit.path);
        let key = self.key(&path);
        self.note_edited(&path, by_tool);
        if let Some(original) = &edit.original {
            self.observe(&key, 0, &original.lines().collect::<Vec<_>>(), true);
        }
        let is_untouched = self.history(&key).versions.len() == 1;
        let applied = match &edit.change {
            FileChange::Write { content, creates } => {
                if *creates && is_untouched && self.base_has(&key) != Some(true) {
                    *self.history(&key) = History::known(None);
                }
                self.write_whole(&key, Some(content));
                return self.show(&key, (0..content.lines().count()).collect());
            }
            FileChange::Delete => return self.write_whole(&key, None),
            FileChange::Unknown => None,
            FileChange::Undo => {
                let step = self.step.number;
                let history = self.history(&key);
                let undone = history.versions.iter().rposition(|it| it.author == Author::Agent);
                return undone
                    .into_iter()
                    .for_each(|at| history.restore(history.versions[at - 1].clone(), step, Author::Agent));
            }
            FileChange::Lines { after, replaced, text } => {
                let history = self.history(&key);
                history.extend_to(*after as usize + *replaced as usize);
                history
                    .current()
                    .is_exact
                    .then(|| apply::splice(history.lines(history.current()), *after, *replaced, text))
            }
            FileChange::Replace { replacements, hunks } => {
                let expected = replacements.first().filter(|it| is_untouched && !it.old.is_empty());
                self.progress
                    .done
                    .expected_text
                    .extend(expected.map(|it| (key.as_str().into(), it.old.as_str().into())));
                let text = self.text_for_hunks(&key, hunks);
                apply::replace(&text, replacements).or_else(|| apply::patch(&text, hunks).filter(|_| !hunks.is_empty()))
            }
            FileChange::Patch { hunks, .. } => {
                let expected = hunks
                    .iter()
                    .filter(|_| is_untouched)
                    .map(|hunk| (key.as_str().into(), hunk.before().join("\n").into()));
                self.progress.done.expected_text.extend(expected);
                apply::patch(&self.text_for_hunks(&key, hunks), hunks)
            }
        };
        match applied {
            Some(applied) => self.write_part(&key, applied),
            None => self.lose_track(&key, as_diff(&edit.change)),
        }
        if let FileChange::Patch { moved_to: Some(target), .. } = &edit.change {
            let target = paths::resolve(cwd, target);
            self.note_edited(&target, by_tool);
            self.copy(&key, &self.key(&target));
            self.write_whole(&key, None);
        }
    }

    /// The current text, with any unknown lines filled in from hunks that say where they stand.
    fn text_for_hunks(&mut self, key: &str, hunks: &[Hunk]) -> String {
        let history = self.history(key);
        if history.current().is_exact && !history.is_complete(history.current()) {
            for (hunk, start) in hunks.iter().filter_map(|hunk| Some((hunk, hunk.old_start?))) {
                history.learn((start as usize).saturating_sub(1), &hunk.before());
            }
        }
        history.text(history.current())
    }

    /// Relative to the session's first working directory, and absolute outside it.
    pub(super) fn display(&self, path: &str) -> String {
        paths::within(path, &self.script.cwd).filter(|_| !self.script.cwd.is_empty()).unwrap_or(path).to_owned()
    }

    pub(super) fn note_edited(&mut self, path: &str, by_tool: bool) {
        let shown = self.display(path);
        let done = &mut self.progress.done;
        if by_tool { &mut done.edited_files } else { &mut done.shell_edited_files }.insert(shown.into());
        // `pytest | tee run.log` writes a file after the run, and changes no code.
        if is_inside(&self.key(path)) && (by_tool || !self.is_output_of_a_run(path)) {
            self.record.runs.iter_mut().for_each(|it| it.run.precedes_edit = true);
        }
    }

    pub(super) fn is_output_of_a_run(&self, path: &str) -> bool {
        !self.record.runs.is_empty()
            && !sightline_assess::needs_a_run(path)
            && self.exists(&self.key(path)) != Some(true)
    }

    pub(super) fn write_whole(&mut self, key: &str, text: Option<&str>) {
        let step = self.step.number;
        let is_new = self.exists(key) == Some(false) && text.is_some();
        let history = self.history(key);
        if is_new && history.versions.len() == 1 {
            *history = History::known(None);
        }
        let added = history.write(step, Author::Agent, text, true);
        history.looseness = Looseness::Firm;
        self.show(key, added);
    }

    fn write_part(&mut self, key: &str, applied: Applied) {
        let step = self.step.number;
        let added = self.history(key).write(step, Author::Agent, Some(&applied.text), false);
        self.show(key, [added, applied.written].concat());
    }

    pub(super) fn lose_track(&mut self, key: &str, diff: String) {
        let step = self.step.number;
        let is_new = self.exists(key) == Some(false);
        let history = self.history(key);
        if is_new && history.versions.len() == 1 {
            *history = History::known(None);
        }
        history.lose_track(step);
        self.record.unplayed.entry(key.to_owned()).or_default().push_str(&diff);
    }

    /// Copying a file shows the agent none of it.
    pub(super) fn copy(&mut self, from: &str, to: &str) {
        let source = self.history(from);
        if !source.current().exists || !source.is_complete(source.current()) {
            return self.lose_track(to, String::new());
        }
        let text = source.text(source.current());
        let step = self.step.number;
        if self.exists(to) == Some(false) && self.history(to).versions.len() == 1 {
            *self.history(to) = History::known(None);
        }
        self.history(to).write(step, Author::Agent, Some(&text), true);
    }

    /// The log shows these lines from a 0-based position on. The model is brought into line with them,
    /// and their positions in it are returned.
    pub(super) fn observe(&mut self, key: &str, start: usize, shown: &[&str], is_whole: bool) -> Vec<usize> {
        let history = self.history(key);
        let known = history.lines(history.current());
        if is_whole
            && history.current().is_exact
            && history.looseness != Looseness::Rewritten
            && is_cut_short(&known, shown)
        {
            let agreed =
                known.iter().zip(shown).take_while(|(known, shown)| **known == GAP || agree(known, shown)).count();
            return self.observe(key, start, &shown[..agreed], false);
        }
        if history.current().exists && history.current().is_exact {
            let known = history.lines(history.current());
            if known.iter().skip(start).zip(shown).all(|(known, shown)| *known == GAP || agree(known, shown)) {
                history.learn(start, shown);
                let length = history.ids(history.current()).len();
                history.length_is_known |= is_whole && length == shown.len();
                if length >= start + shown.len() && (!is_whole || length == shown.len()) {
                    return (start..start + shown.len()).collect();
                }
            }
        }
        let known = history.lines(history.current());
        let (range, lines) = if is_whole { (0..known.len(), shown) } else { (window(&known, start, shown), shown) };
        let text: String = [&known[..range.start], lines, &known[range.end..]]
            .concat()
            .into_iter()
            .flat_map(|it| [it, "\n"])
            .collect();
        self.adopt(key, &text, is_whole);
        (range.start..range.start + shown.len()).collect()
    }

    /// The file turns out to hold `text`. That is the agent's doing if an edit or a program of its could explain it.
    pub(super) fn adopt(&mut self, key: &str, text: &str, is_whole: bool) {
        let now = self.step.number;
        let history = self.history(key);
        let current = history.current().clone();
        let old = history.text(history.current());
        if old == text && (current.is_exact || !is_whole) {
            return;
        }
        let is_explained = match history.looseness {
            Looseness::Firm => false,
            Looseness::Reformatted => is_reformatting(key, &old.replace(GAP, ""), &text.replace(GAP, "")),
            Looseness::Rewritten => true,
        };
        if current.author == Author::Agent && (is_explained || !current.is_exact) {
            let added = history.write(current.step, Author::Agent, Some(text), is_whole);
            return history.see(&added, super::Sighting { step: current.step, by_subagent: false });
        }
        let is_layout_only = old.split_whitespace().eq(text.split_whitespace());
        history.write(now, Author::Outside, Some(text), is_whole);
        if is_inside(key) && !is_layout_only && self.base_has(key).is_some() {
            self.progress.done.unattributed_files.insert(key.to_owned());
        }
    }
}

/// A formatter moves layout and imports about, and leaves each symbol's code as it was.
fn is_reformatting(path: &str, before: &str, after: &str) -> bool {
    let [before, after] = [before, after].map(|text| sightline_code::Outline::of(path, text));
    sightline_code::changes_between(&[&before], &[&after]).iter().all(|it| it.extent == Extent::Cosmetic)
}

/// A read that stops short of the known end, with nothing else different, was cut and shows no deletion.
fn is_cut_short(known: &[&str], shown: &[&str]) -> bool {
    // The cut may fall inside a line, and a notice may follow it.
    let agreed = known.iter().zip(shown).take_while(|(known, shown)| **known == GAP || agree(known, shown)).count();
    let rest: Vec<&str> = shown[agreed..].iter().copied().filter(|line| !line.trim().is_empty()).collect();
    let is_part = |line: &str| known.get(agreed).is_some_and(|it| it.starts_with(line.trim_end_matches(['.', '…'])));
    let is_notice =
        |line: &str| ["truncat", "omitted", "more lines", "clipped"].iter().any(|it| line.to_lowercase().contains(it));
    agreed < known.len()
        && (rest.iter().any(|it| is_notice(it) && !known.contains(it))
            || rest.len() <= 1 && rest.iter().all(|it| is_part(it)))
}

/// Tools cut long lines, and logs are scrubbed before they are shared.
pub(crate) fn agree(known: &str, shown: &str) -> bool {
    known.trim_end() == shown.trim_end()
        || shown.contains("REDACTED")
        || shown.len() > 200 && known.starts_with(&shown[..shown.floor_char_boundary(150)])
}

/// The known lines that an excerpt stands for: from its first to its last line that the model also has nearby.
fn window(known: &[&str], start: usize, shown: &[&str]) -> std::ops::Range<usize> {
    const REACH: usize = 60;
    let from = start.saturating_sub(REACH).min(known.len());
    let nearby = &known[from..(start + shown.len() + REACH).min(known.len())];
    let operations = similar::capture_diff_slices(similar::Algorithm::Patience, nearby, shown);
    let is_telling = |it: &&similar::DiffOp| {
        matches!(it, similar::DiffOp::Equal { .. }) && shown[it.new_range()].concat().trim().len() > 12
    };
    let mut anchors = operations.iter().filter(is_telling);
    let Some(first) = anchors.next() else { return start.min(known.len())..(start + shown.len()).min(known.len()) };
    let last = anchors.next_back().unwrap_or(first);
    let begin = (from + first.old_range().start).saturating_sub(first.new_range().start);
    begin..(from + last.old_range().end + shown.len() - last.new_range().end).min(known.len())
}

fn as_diff(change: &FileChange) -> String {
    let signed = |sign: char, text: &str| text.lines().map(|line| format!("{sign}{line}\n")).collect::<String>();
    match change {
        FileChange::Replace { replacements, .. } => replacements
            .iter()
            .map(|Replacement { old, new, .. }| format!("@@\n{}{}", signed('-', old), signed('+', new)))
            .collect(),
        FileChange::Patch { hunks, .. } => {
            let lines =
                |hunk: &Hunk| hunk.lines.iter().map(|(sign, text)| format!("{sign}{text}\n")).collect::<String>();
            hunks.iter().map(|hunk| format!("@@\n{}", lines(hunk))).collect()
        }
        FileChange::Lines { text, .. } => format!("@@\n{}", signed('+', text)),
        _ => String::new(),
    }
}
