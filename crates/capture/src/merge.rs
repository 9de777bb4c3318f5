//! Joins what several channels tell of one session, and what its subagents' own logs tell.

use crate::json::digest;
use crate::{Call, Item, Operation, Transcript};
use std::collections::{HashMap, VecDeque};

/// What two channels agree on about one thing, even where they name its tool differently.
fn signature(item: &Item) -> String {
    let Item::Call(call) = item else {
        return match item {
            Item::Prompt { text, .. } => format!("prompt {}", text.trim()),
            Item::Statement { text, .. } | Item::PlanItem(text) => format!("said {text}"),
            _ => "compaction".into(),
        };
    };
    match call.operations.first() {
        Some(Operation::Shell { command, .. }) => format!("run {}", command.trim()),
        Some(Operation::Read { path, .. } | Operation::Inspect { path, .. }) => format!("read {path}"),
        Some(Operation::Edit(edit)) => format!("edit {}", edit.path),
        Some(Operation::Search { pattern, .. }) => format!("search {pattern}"),
        _ => format!("{} {}", call.tool, digest(&call.input)),
    }
}

/// For each of `other`'s items, its place in the log: by call id, or else by what it did and in which order.
fn matches(log: &[Item], other: &[Item]) -> Vec<Option<usize>> {
    let id = |item: &Item| if let Item::Call(call) = item { Some(call.id.clone()) } else { None };
    let by_id: HashMap<String, usize> = log.iter().enumerate().filter_map(|(at, item)| Some((id(item)?, at))).collect();
    let mut places: Vec<Option<usize>> = other.iter().map(|item| by_id.get(&id(item)?).copied()).collect();
    let taken: std::collections::HashSet<usize> = places.iter().flatten().copied().collect();
    let mut waiting: HashMap<String, VecDeque<usize>> = HashMap::new();
    for (at, item) in log.iter().enumerate().filter(|(at, _)| !taken.contains(at)) {
        waiting.entry(signature(item)).or_default().push_back(at);
    }
    for (place, item) in places.iter_mut().zip(other).filter(|(place, _)| place.is_none()) {
        let Some(same) = waiting.get_mut(&signature(item)) else { continue };
        // Hooks may have been connected late, and then the log has earlier calls of the same kind.
        let gap = |&at: &usize| Some(ended(&log[at])?.duration_since(item.time()?).as_secs());
        while same.front().and_then(gap).is_some_and(|gap| gap < -CLOCK_SLACK_SECONDS) {
            same.pop_front();
        }
        *place = same.pop_front();
    }
    places
}

const CLOCK_SLACK_SECONDS: i64 = 600;

fn ended(item: &Item) -> Option<jiff::Timestamp> {
    let duration = if let Item::Call(call) = item { call.duration_ms.unwrap_or(0) } else { 0 };
    item.time()?.checked_add(std::time::Duration::from_millis(duration)).ok()
}

fn fill_gaps(known: &mut Call, other: Call) {
    if (known.output.is_none() || known.result_is_unknown) && other.output.is_some() && !other.result_is_unknown {
        (known.output, known.result_is_unknown, known.duration_ms) = (other.output, false, None);
        if !matches!(known.operations.first(), Some(Operation::Edit(_))) {
            known.operations = other.operations;
        }
    }
    if known.duration_ms.is_none() && other.duration_ms.is_some() {
        (known.time, known.duration_ms) = (other.time.or(known.time), other.duration_ms);
    }
    known.time = known.time.or(other.time);
    known.cwd = known.cwd.take().or(other.cwd);
}

/// The log wins, and the other channel fills its gaps.
pub(crate) fn weave(mut log: Transcript, other: Transcript) -> Transcript {
    let places = matches(&log.items, &other.items);
    let last_match = places.iter().rposition(Option::is_some);
    let (mut added, mut cursor): (Vec<(usize, Item)>, usize) = (Vec::new(), 0);
    let has_times = log.items.iter().any(|item| item.time().is_some());
    for (index, (item, place)) in other.items.into_iter().zip(places).enumerate() {
        if let Some(place) = place {
            cursor = cursor.max(place + 1);
            if let (Item::Call(known), Item::Call(call)) = (&mut log.items[place], item) {
                fill_gaps(known, *call);
            }
            continue;
        }
        cursor += match item.time().filter(|_| has_times) {
            Some(time) => log.items[cursor..].iter().take_while(|it| it.time().is_none_or(|it| it <= time)).count(),
            None if last_match.is_some_and(|last| last > index) => 0,
            None => log.items.len() - cursor,
        };
        added.push((cursor, item));
    }
    let mut added = added.into_iter().peekable();
    for (at, item) in std::mem::take(&mut log.items).into_iter().enumerate() {
        log.items.extend(std::iter::from_fn(|| added.next_if(|next| next.0 <= at)).map(|(_, item)| item));
        log.items.push(item);
    }
    log.items.extend(added.map(|(_, item)| item));
    log.observations.extend(other.observations);
    log.instances.extend(other.instances);
    Transcript { cwd: log.cwd.or(other.cwd), title: log.title.or(other.title), ..log }
}

impl Transcript {
    /// Nests a subagent's own log under the call that started it.
    pub fn graft(&mut self, child_id: &str, child: Transcript) {
        let starts = |item: &Item| matches!(item, Item::Call(call) if call.child.as_deref() == Some(child_id));
        let Some(at) = self.items.iter().position(starts) else { return };
        let Item::Call(parent) = &self.items[at] else { return };
        let subagent = Some(parent.id.clone());
        let is_inherited = |item: &Item| matches!(item, Item::Call(call) if call.inherited);
        let inherited = child.items.iter().rposition(is_inherited).map_or(0, |last| last + 1);
        let own = child.items.into_iter().skip(inherited).filter_map(|item| match item {
            Item::Statement { text, .. } => Some(Item::Statement { text, subagent: subagent.clone() }),
            Item::Call(call) => {
                let (id, cwd) = (format!("{child_id}/{}", call.id), call.cwd.clone().or(child.cwd.clone()));
                Some(Item::Call(Box::new(Call { id, cwd, subagent: subagent.clone(), ..*call })))
            }
            _ => None,
        });
        self.items.splice(at + 1..at + 1, own.collect::<Vec<_>>());
    }
}
