//! All that was said in a session, as numbered messages; and the request and the reason behind each edit.

mod cues;
mod passages;
mod reason;
mod request;
mod scoring;
mod setting;
mod terms;

pub(crate) use reason::{Edit, Explanations};
pub(crate) use terms::Terms;

use crate::script::Script;
use rustc_hash::FxHashMap;
use sightline_capture::{Item, is_refusal_by_person};
use sightline_model::{Message, MessageKind};
use std::sync::Arc;

#[derive(Default)]
pub(crate) struct Conversation {
    pub messages: Vec<Arc<Message>>,
    /// How many of them, from the first, the latest update left as they were.
    kept: usize,
}

/// Where in the session a message stands.
#[derive(Clone, Copy, Default)]
struct Place {
    turn: u32,
    after_step: u32,
    time: Option<i64>,
}

struct Writer<'c> {
    conversation: &'c mut Conversation,
    written: usize,
    place: Place,
}

impl Conversation {
    pub fn update(&mut self, script: &Script<'_>) {
        self.kept = self.messages.len();
        let mut writer = Writer { conversation: self, written: 0, place: Place::default() };
        let mut starters = Starters::default();
        for item in &script.transcript.items {
            writer.place.time = item.time().map(|time| time.as_millisecond()).or(writer.place.time);
            match item {
                Item::Prompt { text, .. } => {
                    writer.place.turn += 1;
                    writer.write(MessageKind::Prompt, text, None);
                }
                Item::Statement { kind, text, subagent } => {
                    writer.write(*kind, text, subagent.as_deref().map(|id| starters.step_of(id, script)));
                }
                Item::Aside { kind, text } => writer.write(*kind, text, None),
                Item::Call(call) => {
                    writer.place.after_step += 1;
                    let step = script.step(writer.place.after_step);
                    writer.place.turn = step.turn as u32 + 1;
                    for (kind, text) in &step.dialogue {
                        writer.write(*kind, text, call.subagent.as_ref().map(|_| step.parent.unwrap_or(0)));
                    }
                }
                Item::Spent(_) | Item::PlanItem(_) | Item::Compaction => {}
            }
        }
        let written = writer.written;
        self.cut_to(written);
    }

    fn cut_to(&mut self, length: usize) {
        self.messages.truncate(length);
        self.kept = self.kept.min(length);
    }

    /// The position of the first message that came after a step had begun.
    fn first_after(&self, step: u32) -> usize {
        self.messages.partition_point(|message| message.after_step < step)
    }

    /// The latest time that the person stepped in between two steps, preferring one at which they said something.
    pub fn objection_between(&self, first: u32, second: u32) -> Option<&Message> {
        let between = self.messages[self.first_after(first)..self.first_after(second)].iter();
        between.filter(|it| it.steps_in).max_by_key(|it| it.has_own_words()).map(|it| &**it)
    }
}

/// The steps that started subagents, by the ids of their calls.
#[derive(Default)]
struct Starters<'t>(FxHashMap<&'t str, u32>);

impl<'t> Starters<'t> {
    fn step_of(&mut self, id: &'t str, script: &Script<'_>) -> u32 {
        *self.0.entry(id).or_insert_with(|| script.steps.iter().find(|it| it.call.id == id).map_or(0, |it| it.number))
    }
}

impl Writer<'_> {
    fn write(&mut self, kind: MessageKind, text: &str, subagent: Option<u32>) {
        let Place { turn, after_step, time } = self.place;
        let turn = turn.max(1);
        let position = self.written;
        self.written += 1;
        let is_same = |it: &Arc<Message>| {
            (it.kind, it.turn, it.after_step, it.subagent, it.time) == (kind, turn, after_step, subagent, time)
                && it.text == text
        };
        if self.conversation.messages.get(position).is_some_and(is_same) {
            return;
        }
        self.conversation.cut_to(position);
        let steps_in = match kind {
            MessageKind::Interruption => true,
            MessageKind::Refusal => is_refusal_by_person(text),
            MessageKind::Prompt => turn > 1 && (self.was_just_stopped() && !cues::goes_on(text) || cues::objects(text)),
            _ => false,
        };
        let number = self.written as u32;
        let message = Message { number, turn, kind, text: text.into(), after_step, subagent, time, steps_in };
        self.conversation.messages.push(message.into());
    }

    fn was_just_stopped(&self) -> bool {
        let latest = self.conversation.messages.iter().rfind(|it| it.kind != MessageKind::Context);
        latest.is_some_and(|it| it.steps_in && it.kind != MessageKind::Prompt)
    }
}
