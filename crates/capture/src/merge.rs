//! Joins what several channels tell of one session.

use crate::json::digest;
use crate::{Call, Item, Operation, Transcript};
use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

/// What two channels agree on about one thing, even where they name its tool differently.
fn signature(item: &Item) -> String {
    match item {
        Item::Prompt { text, .. } => format!("prompt {}", text.trim()),
        Item::Statement { text, .. } | Item::Aside { text, .. } | Item::PlanItem(text) => format!("said {text}"),
        Item::Spent(_) => "spent".into(),
        Item::Compaction => "compaction".into(),
        Item::Call(call) => call.signature(),
    }
}

fn signature_of(operation: &Operation) -> Option<String> {
    match operation {
        Operation::Shell { command, .. } => Some(format!("run {}", command.trim())),
        Operation::Read { path, .. } | Operation::Inspect { path, .. } => Some(format!("read {path}")),
        Operation::Edit(edit) => Some(format!("edit {}", edit.path)),
        Operation::Search { pattern, .. } => Some(format!("search {pattern}")),
        _ => None,
    }
}

impl Call {
    pub(crate) fn signature(&self) -> String {
        let of_input = || format!("{} {}", self.tool, digest(&self.input));
        self.operations.first().and_then(signature_of).unwrap_or_else(of_input)
    }
}

/// For each of `other`'s items, its place in the log: by call id, or else by what it did and in which order.
fn matches(log: &[Item], other: &[Item]) -> Vec<Option<usize>> {
    // The watcher's channel has no items, and the signatures of a long log are slow to make.
    if other.is_empty() {
        return Vec::new();
    }
    // A subagent's calls have its id before their own.
    let id = |item: &Item| Some(item.call()?.id.rsplit('/').next()?.to_owned());
    let by_id: HashMap<String, usize> = log.iter().enumerate().filter_map(|(at, item)| Some((id(item)?, at))).collect();
    let mut places: Vec<Option<usize>> = other.iter().map(|item| by_id.get(&id(item)?).copied()).collect();
    let taken: HashSet<usize> = places.iter().flatten().copied().collect();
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
    match_with_scripts(log, other, &mut places);
    places
}

/// Hooks report each tool that a script calls, where the log may have the script alone.
fn match_with_scripts(log: &[Item], other: &[Item], places: &mut [Option<usize>]) {
    let scripts = log.iter().enumerate().filter_map(|(at, item)| Some((at, item.call().filter(|it| it.is_script())?)));
    let scripts: Vec<(usize, &Call)> = scripts.collect();
    let mut taken: HashSet<usize> = places.iter().flatten().copied().collect();
    for (place, item) in places.iter_mut().zip(other).filter(|(place, _)| place.is_none()) {
        let Some(call) = item.call() else { continue };
        let holds_it = |(at, script): &&(usize, &Call)| {
            let was_running = script.time <= call.time && (script.output.is_none() || call.time <= ended(&log[*at]));
            let names_it = || script.operations.iter().filter_map(signature_of).any(|it| it == call.signature());
            was_running && (!taken.contains(at) && script.operations.is_empty() || names_it())
        };
        *place = scripts.iter().rfind(holds_it).map(|(at, _)| *at);
        taken.extend(*place);
    }
}

const CLOCK_SLACK_SECONDS: i64 = 600;

fn ended(item: &Item) -> Option<jiff::Timestamp> {
    let duration = item.call().and_then(|call| call.duration_ms).unwrap_or(0);
    item.time()?.checked_add(std::time::Duration::from_millis(duration)).ok()
}

fn fill_gaps(known: &mut Call, other: Call) {
    // The log's own record of an edit may be one that is not understood.
    if known.may_hide_edit() && other.output.is_some() && other.edits().next().is_some() {
        known.operations.clone_from(&other.operations);
    }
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

/// At the end of a turn, Gemini CLI's hook has all that was said in it as one text.
fn repeats_last_words(item: &Item, log: &[Item]) -> bool {
    let Item::Statement { text, .. } = item else { return false };
    log.iter().any(|it| matches!(it, Item::Statement { text: said, .. } if text.ends_with(said)))
}

/// The log wins, and the other channel fills its gaps.
pub(crate) fn weave(mut log: Transcript, mut other: Transcript) -> Transcript {
    // Both would count the same replies.
    let is_spent = |item: &Item| matches!(item, Item::Spent(_));
    if other.items.iter().any(is_spent) && log.items.iter().any(is_spent) {
        other.items.retain(|item| !is_spent(item));
    }
    let places = matches(&log.items, &other.items);
    let last_match = places.iter().rposition(Option::is_some);
    let mut added: Vec<(usize, Item)> = Vec::new();
    let mut cursor: usize = 0;
    let has_times = log.items.iter().any(|item| item.time().is_some());
    for (index, (item, place)) in other.items.into_iter().zip(places).enumerate() {
        if let Some(place) = place {
            cursor = cursor.max(place + 1);
            if let (Item::Call(known), Item::Call(call)) = (&mut log.items[place], item) {
                fill_gaps(Arc::make_mut(known), Arc::unwrap_or_clone(call));
            }
            continue;
        } else if repeats_last_words(&item, &log.items) {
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
