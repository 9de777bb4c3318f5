//! Brings the model into line with what the file watcher saw.

use super::history::{Author, History, Looseness};
use super::{Replay, is_inside};
use crate::watched::{Cause, Sighted};

impl Replay<'_> {
    fn differs(&mut self, key: &str, text: Option<&str>) -> bool {
        let history = self.history(key);
        let current = history.current();
        !current.is_exact
            || current.exists != text.is_some()
            || !history.lines(current).into_iter().eq(text.unwrap_or_default().lines())
    }

    pub(super) fn take_in(&mut self, sighted: &Sighted) {
        let Sighted { cause, ref path, .. } = *sighted;
        let text = sighted.text.as_deref();
        let key = self.key(path);
        let step = self.step.number;
        if !is_inside(&key) || self.exists(&key) == Some(false) && text.is_none() {
            return;
        } else if self.exists(&key) == Some(false) && self.history(&key).versions.len() == 1 {
            *self.history(&key) = History::known(None);
        }
        if cause == Cause::Call {
            self.record.edits_unknown_files = false;
        }
        if !self.differs(&key, text) {
            return;
        }
        let is_unexplained = cause == Cause::Call && self.history(&key).current().step != step;
        let history = self.history(&key);
        history.write(step, if cause == Cause::Call { Author::Agent } else { Author::Outside }, text, true);
        history.looseness = Looseness::Firm;
        if is_unexplained {
            let shown = self.display(path);
            self.progress.done.shell_edited_files.insert(shown.into());
        } else if cause == Cause::Unattributed {
            self.progress.done.unattributed_files.insert(key);
        }
    }

    /// What happened after the last step has no step to be part of, and is just listed.
    pub(super) fn note_later(&mut self, later: &[Sighted]) {
        let latest: std::collections::BTreeMap<String, Option<&str>> =
            later.iter().map(|it| (self.key(&it.path), it.text.as_deref())).collect();
        for (key, text) in latest.into_iter().filter(|(key, _)| is_inside(key)) {
            if (text.is_some() || self.exists(&key) != Some(false)) && self.differs(&key, text) {
                self.progress.done.unattributed_files.insert(key);
            }
        }
    }
}
