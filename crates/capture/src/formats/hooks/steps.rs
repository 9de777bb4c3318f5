//! A session's hook calls as a transcript.

use super::{Agent, Hook, Moment};
use crate::formats::{claude, gemini};
use crate::json::{Lenient, elapsed};
use crate::{Call, Item, Operation, Transcript};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use std::collections::HashMap;
use std::sync::Arc;

#[derive(Default)]
struct Steps {
    transcript: Transcript,
    /// By call id, or by what the call does until it ends: its place among the items.
    places: HashMap<String, usize>,
    /// By a subagent's id, the call that started it.
    starters: HashMap<String, String>,
}

pub(super) fn interpret(records: &[Value]) -> Transcript {
    let mut hooks: Vec<Hook> = records.iter().filter_map(|record| Hook::deserialize(record).ok()).collect();
    hooks.sort_by_key(|hook| hook.received);
    let mut steps = Steps::default();
    hooks.iter().for_each(|hook| steps.take(hook));
    let mut transcript = steps.transcript;
    claude::background::link(&mut transcript, hooks.iter().filter_map(|hook| hook.payload["prompt"].as_str()));
    Transcript { format: hooks.first().map_or("", |hook| hook.agent.name()).into(), ..transcript }
}

fn is_delegation(call: &Call) -> bool {
    matches!(call.operations[..], [Operation::Delegate { .. }])
}

impl Steps {
    fn take(&mut self, hook: &Hook) {
        let time = Timestamp::from_microsecond(hook.received).ok();
        let payload = &hook.payload;
        let transcript = &mut self.transcript;
        transcript.cwd = transcript.cwd.take().or_else(|| hook.cwd());
        match hook.moment() {
            Moment::BeforeTool | Moment::AfterTool => self.take_call(hook, Call { time, ..hook.call() }),
            _ if payload["agent_id"].is_string() => {}
            Moment::Prompt if hook.agent == Agent::GeminiCli => {
                gemini::prompt(transcript, payload["prompt"].text(), &hook.received.to_string(), time)
            }
            Moment::Prompt if claude::is_from_the_client(payload["prompt"].text()) => {}
            Moment::Prompt => transcript.prompt(payload["prompt"].text(), time),
            Moment::BeforeCompaction => transcript.items.push(Item::Compaction),
            Moment::Stop => transcript.say(payload.any(&["last_assistant_message", "prompt_response"]).text(), None),
            Moment::AfterCompaction | Moment::Other => {}
        }
    }

    fn take_call(&mut self, hook: &Hook, mut call: Call) {
        let key = if call.id.is_empty() { call.signature() } else { call.id.clone() };
        let known = match call.id.is_empty() {
            true => self.places.remove(&key).filter(|_| call.output.is_some()),
            false => self.places.get(&key).copied(),
        };
        if let Some(Item::Call(started)) = known.and_then(|at| self.transcript.items.get_mut(at)) {
            if started.output.is_none() {
                let started = Arc::make_mut(started);
                started.duration_ms = elapsed(started.time, call.time);
                started.output = call.output;
                started.operations = call.operations;
            }
            return;
        } else if is_told_twice(&mut self.transcript, hook, &call) {
            return;
        }
        call.subagent = self.starter(hook, &call);
        if !call.id.is_empty() || call.output.is_none() {
            self.places.insert(key, self.transcript.items.len());
        }
        if call.id.is_empty() {
            call.id = format!("hook-{}", hook.received);
        }
        self.transcript.push_call(call);
    }

    /// The call that started the subagent which is making this one.
    fn starter(&mut self, hook: &Hook, call: &Call) -> Option<String> {
        let delegations = self.transcript.calls().filter(|it| is_delegation(it));
        // Gemini CLI does not say who makes a call, but its agent waits for a subagent, which can start no other.
        if hook.agent == Agent::GeminiCli {
            let mut in_turn = self.transcript.items.iter().rev().take_while(|it| !matches!(it, Item::Prompt { .. }));
            let running = in_turn.find_map(|it| it.call().filter(|it| is_delegation(it) && it.output.is_none()));
            return running.filter(|_| !is_delegation(call)).map(|it| it.id.clone());
        }
        let agent = hook.payload["agent_id"].owned()?;
        let free = delegations.filter(|it| !self.starters.values().any(|id| *id == it.id)).last();
        let free = free.map(|it| it.id.clone()).unwrap_or_default();
        Some(self.starters.entry(agent).or_insert(free).clone())
    }
}

/// Cursor tells of an edit or a command in an event of its own, and again in `postToolUse`.
fn is_told_twice(transcript: &mut Transcript, hook: &Hook, call: &Call) -> bool {
    use crate::Operation::{Edit, Shell};
    let Some(Item::Call(last)) = transcript.items.last_mut().filter(|_| hook.agent == Agent::Cursor) else {
        return false;
    };
    let last = Arc::make_mut(last);
    let is_other_event = !last.id.starts_with("both-") && last.id.starts_with("hook-") != call.id.is_empty();
    match (&last.operations[..], &call.operations[..]) {
        ([Edit(known)], [Edit(edit)]) if is_other_event && known.path == edit.path => {
            if call.id.is_empty() {
                last.operations.clone_from(&call.operations);
            }
        }
        ([Shell { command: known, .. }], [Shell { command, .. }]) if is_other_event && known == command => {
            if !call.id.is_empty() || last.output.is_none() {
                last.output.clone_from(&call.output);
            }
        }
        _ => return false,
    }
    last.output = last.output.take().or(call.output.clone());
    // A pair is complete, so the next event like it is another call.
    last.id = format!("both-{}", last.id);
    true
}
