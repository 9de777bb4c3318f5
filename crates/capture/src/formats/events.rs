//! Sightline's own event, for agents that have no log of their own.

use super::{Format, channel_of};
use crate::channel::Place;
use crate::json::{Lenient, digest};
use crate::lines::JsonStream;
use crate::reader::{is_usable_id, record};
use crate::tools::{self, Margins};
use crate::usage::UsageFields;
use crate::{Batch, Call, Item, ReadError, Transcript, colours};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;
use sightline_model::{ActionKind, CustomType, Instance, MessageKind, Record};
use std::collections::HashMap;
use std::sync::Arc;

pub(crate) const FORMAT: Format = Format {
    name: "sightline",
    recognises: |event| !event["session_id"].is_null() && event.any(&SUBSTANCE).is_string(),
    identify: |_| channel_of(None, SOURCE),
    switches_to: |event| Some(channel_of(id_text(&event["session_id"]), SOURCE)),
    record_id: |event| id_text(&event["event_id"]),
    ..Format::LINES
};
const SOURCE: &str = "events";
/// An event has at least one of these.
const SUBSTANCE: [&str; 4] = ["tool_name", "reasoning", "prompt", "reply"];
const USAGE: UsageFields = UsageFields {
    input: "/input_tokens",
    outputs: &["/output_tokens"],
    cache_read: "/cache_read_tokens",
    cache_write: "/cache_write_tokens",
    cost_usd: "/cost_usd",
    ..UsageFields::NONE
};

const MAX_REJECTIONS: usize = 1000;

#[derive(Debug, Default)]
pub struct EventBatch {
    /// One for each session.
    pub accepted: Vec<Batch>,
    /// The first of them.
    pub rejected: Vec<Rejection>,
    pub rejected_count: u64,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Rejection {
    pub index: usize,
    pub field: &'static str,
    pub message: String,
}

/// Reads one event, an array of them, or JSON Lines.
pub fn parse_events(body: &[u8], types: &[CustomType]) -> Result<EventBatch, ReadError> {
    let mut stream = JsonStream::new(body);
    let mut sessions = std::collections::BTreeMap::<String, Vec<Record>>::new();
    let mut rejected = Vec::new();
    let mut rejected_count = 0;
    let mut index = 0;
    while let Some(entry) = stream.next()? {
        let event = entry.value.map_err(|cause| ("", format!("line {}: {cause}", entry.line)));
        let check_instances = |event: &Value| instances(event)?.iter().try_for_each(|it| it.check(types));
        match event.and_then(|event| {
            Ok((check(&event)?, check_instances(&event).map_err(|fault| ("instances", fault)).map(|()| event)?))
        }) {
            Ok((session, event)) => sessions.entry(session).or_default().push(record(event_id(&event), 0, event)),
            Err((field, message)) => {
                rejected.extend((rejected.len() < MAX_REJECTIONS).then_some(Rejection { index, field, message }));
                rejected_count += 1;
            }
        }
        index += 1;
    }
    let batch = |(session, records)| Batch { identity: channel_of(Some(session), SOURCE).in_format(&FORMAT), records };
    Ok(EventBatch { accepted: sessions.into_iter().map(batch).collect(), rejected, rejected_count })
}

fn id_text(id: &Value) -> Option<String> {
    id.owned().or(id.as_number().map(ToString::to_string)).filter(|id| is_usable_id(id))
}

fn action_kind(written: &Value) -> Option<ActionKind> {
    ActionKind::ALL.into_iter().find(|kind| kind.as_str().eq_ignore_ascii_case(written.text().trim()))
}

/// Gives the event's session; or the field at fault and what is wrong with it.
pub(crate) fn check(event: &Value) -> Result<String, (&'static str, String)> {
    let fault = |field: &'static str, message: &str| (field, format!("`{field}` {message}"));
    const ID: &str = "must be text of 1 to 200 bytes, with no control characters";
    type Check = (&'static str, fn(&Value) -> bool, &'static str);
    let checks: [Check; 13] = [
        ("event_id", |it| id_text(it).is_some(), ID),
        ("call_id", |it| id_text(it).is_some(), ID),
        ("parent_id", |it| id_text(it).is_some(), ID),
        ("tool_name", Value::is_string, "must be text"),
        ("reasoning", Value::is_string, "must be text"),
        ("prompt", Value::is_string, "must be text"),
        ("intent", Value::is_string, "must be text"),
        ("cwd", Value::is_string, "must be text"),
        ("timestamp", |it| it.time().is_some(), "must be a time such as 2026-03-02T09:15:00Z, or a Unix time"),
        ("seq", |it| sequence(it).is_some(), "must be a whole number, 0 or more"),
        ("duration_ms", |it| it.number().is_some(), "must be a number, 0 or more"),
        ("confidence", |it| it.as_f64().is_some_and(|it| (0.0..=1.0).contains(&it)), "must be a number from 0 to 1"),
        ("action_type", |it| action_kind(it).is_some(), "must be ANALYZE, SEARCH, REFACTOR, FIX, EDIT, TEST or RUN"),
    ];
    let session = id_text(&event["session_id"])
        .ok_or_else(|| fault("session_id", if event["session_id"].is_null() { "is required" } else { ID }))?;
    if let Some((field, _, message)) =
        checks.into_iter().find(|(field, is_valid, _)| !event[field].is_null() && !is_valid(&event[field]))
    {
        return Err(fault(field, message));
    }
    if SUBSTANCE.iter().all(|field| event[field].text().trim().is_empty()) {
        return Err(fault("tool_name", "is required, unless the event has `reasoning`, `prompt` or `reply`"));
    }
    Ok(session)
}

fn instances(event: &Value) -> Result<Vec<Instance>, String> {
    let given: Option<Vec<Instance>> = serde::Deserialize::deserialize(&event["instances"])
        .map_err(|error: serde_json::Error| format!("`instances`: {error}"))?;
    Ok(given.unwrap_or_default())
}

fn sequence(seq: &Value) -> Option<u64> {
    seq.as_u64()
        .or_else(|| seq.text().trim().parse().ok())
        .or(seq.as_f64().filter(|it| it.fract() == 0.0 && *it >= 0.0).map(|it| it as u64))
}

fn event_id(event: &Value) -> String {
    id_text(&event["event_id"]).unwrap_or_else(|| digest(event))
}

/// All that one event says by itself.
pub(crate) struct Event {
    seq: Option<u64>,
    order: Order,
    call_id: Option<Arc<str>>,
    cwd: Option<String>,
    title: Option<String>,
    tokens: Option<u64>,
    instances: Vec<Instance>,
    items: Vec<Item>,
}

/// It decides between events with the same `seq`, and between all of them if one has none.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Order {
    is_untimed: bool,
    time: Option<Timestamp>,
    seq: Option<u64>,
    /// With its length, so that `e-9` comes before `e-10`.
    own_id: Option<(usize, String)>,
    /// The order of arrival must not count where an event gives one of its own.
    id: Option<String>,
    place: Place,
}

impl Event {
    pub fn read(place: Place, event: &Value) -> Self {
        let seq = sequence(&event["seq"]);
        let time = event["timestamp"].time();
        let own_id = id_text(&event["event_id"]).filter(|id| time.is_some() || id.len() < 20).map(|id| (id.len(), id));
        let id = (time.is_some() || seq.is_some()).then(|| event_id(event));
        let mut title = event["title"].owned();
        title.iter_mut().for_each(colours::take_out_of_text);
        Self {
            seq,
            order: Order { is_untimed: time.is_none(), time, seq, own_id, id, place },
            call_id: id_text(&event["call_id"]).map(Arc::from),
            cwd: event["cwd"].owned(),
            title,
            tokens: event["tokens"].as_u64().filter(|_| USAGE.read(&event["usage"], "").is_none()),
            instances: instances(event).unwrap_or_default(),
            items: items(event, time),
        }
    }
}

fn items(event: &Value, time: Option<Timestamp>) -> Vec<Item> {
    let subagent = id_text(&event["parent_id"]);
    let mut items = Vec::from_iter(event["prompt"].owned().map(|text| Item::Prompt { text, time }));
    items.extend(USAGE.read(&event["usage"], event["model"].text()));
    for (field, kind) in
        [("reasoning", MessageKind::Reasoning), ("intent", MessageKind::Reply), ("reply", MessageKind::Reply)]
    {
        items.extend(Item::statement(kind, event[field].text(), subagent.clone()));
    }
    if !event.any(&["tool_name", "reasoning"]).is_null() {
        items.push(Item::Call(Call { time, subagent, cwd: event["cwd"].owned(), ..call(event) }.into()));
    }
    items.iter_mut().for_each(colours::take_out_of_item);
    items
}

/// It takes one pass where events arrive in order.
pub(crate) fn sort(events: &mut [Event]) {
    let all_numbered = events.iter().all(|event| event.seq.is_some());
    let seq = |event: &Event| event.seq.filter(|_| all_numbered);
    events.sort_by(|a, b| (seq(a), &a.order).cmp(&(seq(b), &b.order)));
}

/// Takes them sorted.
pub(crate) fn interpret(events: &mut [Event]) -> Transcript {
    let mut transcript = Transcript::default();
    for event in latest_of_each_call(events) {
        transcript.cwd = transcript.cwd.or_else(|| event.cwd.clone());
        transcript.title = event.title.clone().or(transcript.title);
        transcript.instances.extend_from_slice(&event.instances);
        transcript.add_unsplit_tokens(event.tokens);
        // The folder is written into the event's own call, so that the next transcript can share that.
        if let Some(Item::Call(call)) = event.items.last_mut()
            && event.cwd.is_none()
            && call.cwd != transcript.cwd
        {
            Arc::make_mut(call).cwd.clone_from(&transcript.cwd);
        }
        transcript.items.extend_from_slice(&event.items);
    }
    transcript
}

/// The latest event of a call stands where its earliest did.
fn latest_of_each_call(events: &mut [Event]) -> Vec<&mut Event> {
    let mut kept = Vec::new();
    let mut places = HashMap::new();
    for event in events {
        let place = event.call_id.clone().map_or(kept.len(), |call| *places.entry(call).or_insert(kept.len()));
        match kept.get_mut(place) {
            Some(earlier) => *earlier = event,
            None => kept.push(event),
        }
    }
    kept
}

fn call(event: &Value) -> Call {
    let call = Call {
        id: id_text(&event["call_id"]).unwrap_or_else(|| event_id(event)),
        tool: event["tool_name"].owned().unwrap_or_else(|| "reasoning".into()),
        origin: if event["tool_name"].owned().is_some() { crate::Origin::Tool } else { crate::Origin::Reasoning },
        input: event["input"].clone(),
        output: Some(tools::output(&event["output"], &event["error"])),
        result_is_unknown: event["output"].is_null(),
        duration_ms: event["duration_ms"].number().map(u64::from),
        confidence: event["confidence"].as_f64().map(|it| it as f32),
        declared_kind: action_kind(&event["action_type"]),
        ..Call::default()
    };
    tools::understand(call, &event["output"], Margins::UNMISTAKABLE)
}
