//! Nests what subagents did, as their own logs tell it, under the calls that started them.

use crate::{Call, Item, Operation, Transcript};
use std::sync::Arc;

impl Transcript {
    /// Takes in a subagent's log, unless no call started it or its steps are here already.
    pub fn graft(&mut self, child_id: &str, child: Transcript) {
        let Some(starter) = self.starter_of(child_id) else { return };
        let parent = self.items[starter].call().map(|call| call.id.clone()).unwrap_or_default();
        // Hooks may have told of the same steps.
        if self.calls().all(|call| call.subagent.as_ref() != Some(&parent)) {
            self.nest(starter + 1, &parent, child_id, child);
        }
    }

    /// Takes in logs that are known to be of this session's subagents, whether or not their start is in its log.
    pub(crate) fn adopt(&mut self, mut children: Vec<(String, Transcript)>) {
        while !children.is_empty() {
            // One subagent may have started another.
            let next = children.iter().position(|(id, _)| self.starter_of(id).is_some()).unwrap_or(0);
            let (id, child) = children.remove(next);
            let starter = self.starter_of(&id).or_else(|| self.delegation_of(&child));
            let parent = starter.and_then(|at| self.items[at].call()).map(|call| call.id.clone());
            self.nest(starter.map_or(0, |at| at + 1), &parent.unwrap_or_default(), &id, child);
        }
    }

    /// A fork inherits the calls with which its parent started others, and none of their work.
    fn starter_of(&self, child_id: &str) -> Option<usize> {
        let is_its_start = |call: &Call| !call.inherited && call.child.as_deref() == Some(child_id);
        self.items.iter().position(|item| item.call().is_some_and(is_its_start))
    }

    /// A call that is still running, or one of a format that names no child, has the child's first prompt as its task.
    fn delegation_of(&self, child: &Transcript) -> Option<usize> {
        let task =
            child.items.iter().find_map(|it| if let Item::Prompt { text, .. } = it { Some(text) } else { None })?;
        let is_its_start = |call: &Call| {
            call.child.is_none()
                && call.input["prompt"].as_str().is_some_and(|prompt| prompt.trim() == task)
                && self.calls().all(|other| other.subagent.as_ref() != Some(&call.id))
        };
        self.items.iter().position(|item| item.call().is_some_and(is_its_start))
    }

    /// A subagent may work while its parent does, so its steps go in by their time, from `earliest` on.
    fn nest(&mut self, earliest: usize, parent: &str, child_id: &str, child: Transcript) {
        self.lost_calls += child.lost_calls;
        self.doubtful_records.extend(child.doubtful_records);
        for (record_type, count) in child.unknown_records {
            *self.unknown_records.entry(record_type).or_default() += count;
        }
        let own_id = |id: &str| format!("{child_id}/{id}");
        let speaker = |nested: Option<String>| Some(nested.map_or(parent.to_owned(), |id| own_id(&id)));
        let inherited = child.items.iter().rposition(|item| item.call().is_some_and(|call| call.inherited));
        let mut later = self.items.split_off(earliest).into_iter().peekable();
        let mut said = Vec::new();
        for item in child.items.into_iter().skip(inherited.map_or(0, |last| last + 1)) {
            match item {
                Item::Statement { kind, text, subagent } => {
                    said.push(Item::Statement { kind, text, subagent: speaker(subagent) })
                }
                Item::Spent(_) => said.push(item),
                Item::Call(call) => {
                    let mut call = Arc::unwrap_or_clone(call);
                    let came_before = |it: &Item| call.time.is_some() && it.time() <= call.time;
                    self.items.extend(std::iter::from_fn(|| later.next_if(came_before)));
                    self.items.append(&mut said);
                    for operation in &mut call.operations {
                        if let Operation::Continue { of } = operation {
                            *of = own_id(of);
                        }
                    }
                    let cwd = call.cwd.or(child.cwd.clone());
                    self.push_call(Call { id: own_id(&call.id), cwd, subagent: speaker(call.subagent), ..call });
                }
                Item::Prompt { .. } | Item::Aside { .. } | Item::PlanItem(_) | Item::Compaction => {}
            }
        }
        self.items.extend(said.into_iter().chain(later));
    }
}
