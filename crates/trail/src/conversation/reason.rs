//! Gathers the texts that may explain each edit, and keeps the best passage up to date as the session grows.

use super::cues::{self, Force};
use super::passages::{Passage, Vocabulary, passages};
use super::scoring::Best;
use super::setting::Setting;
use super::terms::Terms;
use super::{Conversation, request};
use rustc_hash::{FxBuildHasher, FxHashMap};
use sightline_model::{Message, MessageKind, Why};
use std::hash::BuildHasher;
use std::sync::Arc;

/// How many messages before an edit and after it are read, beside the plan and the closing summary.
const MESSAGES_BEFORE: usize = 30;
const MESSAGES_AFTER: usize = 4;
/// A prompt this long that has headings is a plan which was handed over.
const LEAST_PLAN_BYTES: usize = 500;

pub(crate) struct Edit<'a> {
    pub step: u32,
    pub turn: u32,
    /// As in a message.
    pub subagent: Option<u32>,
    pub terms: &'a Arc<Terms>,
    /// Of the commit that took it in.
    pub commit_message: Option<&'a str>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Explained {
    pub request: Option<Why>,
    pub reason: Option<Why>,
    /// The reason's score in hundredths, by which the best of a symbol's edits is chosen.
    pub score: u32,
}

/// Where an edit's explanation is looked for, by position among the messages.
#[derive(Clone, PartialEq)]
struct Sources {
    /// A hash of where this edit and those before it stand.
    edits_so_far: u64,
    request: Option<usize>,
    plan: Option<usize>,
    nearby: std::ops::Range<usize>,
    closing_summary: Option<usize>,
}

struct Known {
    terms: Arc<Terms>,
    sources: Sources,
    commit_message: Option<String>,
    explained: Arc<Explained>,
}

/// The explanation of each edit, and what it was found in, so that one more event costs little.
#[derive(Default)]
pub(crate) struct Explanations {
    by_step: FxHashMap<u32, Known>,
    /// One for each message, once it has been needed.
    passages: Vec<Option<Vec<Passage>>>,
}

/// What the session so far means for the next edit.
#[derive(Default)]
struct Backdrop {
    edits_so_far: u64,
    messages_read: usize,
    request: Option<usize>,
    plan: Option<usize>,
    /// What was said before the person last objected is the reason for what they objected to.
    objection: Option<usize>,
}

impl Backdrop {
    fn read_until(&mut self, messages: &[Arc<Message>], end: usize) {
        for position in self.messages_read..end {
            let message = &messages[position];
            let is_handed_over = message.kind == MessageKind::Prompt && is_a_plan(&message.text);
            if is_handed_over || request::is_proposed_plan(message) {
                self.plan = Some(position);
            }
            if message.has_own_words() {
                self.request = request::find(&messages[..=position]);
                self.objection = Some(position).filter(|_| cues::objects(message.own_words())).or(self.objection);
            }
        }
        self.messages_read = end;
    }
}

fn is_a_plan(prompt: &str) -> bool {
    let first_line = prompt.lines().next().unwrap_or_default();
    prompt.len() >= LEAST_PLAN_BYTES && first_line.to_lowercase().contains("plan") && prompt.contains("\n#")
}

impl Explanations {
    pub fn at(&self, step: u32) -> Option<&Arc<Explained>> {
        Some(&self.by_step.get(&step)?.explained)
    }

    /// Takes the edits in order. Gives the first step whose explanation is not what it was.
    pub fn update(&mut self, conversation: &Conversation, edits: &[Edit<'_>], last_step: u32) -> Option<u32> {
        let messages = &conversation.messages;
        self.passages.truncate(conversation.kept);
        self.passages.resize_with(messages.len(), || None);
        self.by_step.retain(|step, _| edits.binary_search_by_key(step, |edit| edit.step).is_ok());
        let mut backdrop = Backdrop::default();
        let mut first_altered = None;
        for (position, edit) in edits.iter().enumerate() {
            let here = conversation.first_after(edit.step);
            backdrop.read_until(messages, here);
            backdrop.edits_so_far =
                FxBuildHasher.hash_one((backdrop.edits_so_far, edit.step, edit.turn, edit.subagent));
            let sources = Sources::of(edit, messages, here, &backdrop, last_step);
            let known = self.by_step.get(&edit.step);
            let is_current = |it: &Known| {
                Arc::ptr_eq(&it.terms, edit.terms)
                    && it.sources == sources
                    && it.commit_message.as_deref() == edit.commit_message
                    && sources.nearby.end.max(sources.closing_summary.map_or(0, |it| it + 1)) <= conversation.kept
            };
            if known.is_some_and(is_current) {
                continue;
            }
            let before = known.map(|it| it.explained.clone());
            let explained = self.explain(&edits[..=position], &sources, messages);
            if before.as_deref() != Some(&explained) {
                first_altered.get_or_insert(edit.step);
            }
            let commit_message = edit.commit_message.map(str::to_owned);
            let known = Known { terms: edit.terms.clone(), sources, commit_message, explained: explained.into() };
            self.by_step.insert(edit.step, known);
        }
        first_altered
    }

    /// Explains the last of these edits.
    fn explain(&mut self, edits: &[Edit<'_>], sources: &Sources, messages: &[Arc<Message>]) -> Explained {
        let Some((edit, earlier)) = edits.split_last() else { return Explained::default() };
        let mut said_since = 0;
        let mut spoken = Vec::new();
        for position in sources.nearby.clone().rev() {
            let message = &messages[position];
            if matches!(message.kind, MessageKind::Reply | MessageKind::Reasoning | MessageKind::Plan)
                && !sums_up_earlier_edits(messages, position, edits)
            {
                let between = &earlier[earlier.partition_point(|it| it.step <= message.after_step)..];
                spoken.push((position, Setting::of(message, edit, between, said_since)));
                said_since += usize::from(message.after_step < edit.step && message.kind == MessageKind::Reply);
            }
        }
        let last_words = spoken
            .iter()
            .map(|&(position, setting)| (&messages[position], setting))
            .find(|it| it.0.after_step < edit.step);
        let announcement =
            last_words.filter(|(message, setting)| setting.is_at_hand && !cues::carries_on(&message.text));
        let subject = announcement.map(|(message, _)| Vocabulary::of(&message.text)).unwrap_or_default();
        let mut best = Best::new(edit.terms, subject);
        let approved = sources.request.filter(|&position| !messages[position].has_own_words());
        spoken.extend(approved.map(|position| (position, Setting::PROPOSAL)));
        spoken.extend(sources.plan.map(|position| (position, Setting::of_plan(&messages[position], edit))));
        spoken.extend(sources.closing_summary.map(|position| (position, Setting::CLOSING)));
        for (position, setting) in spoken {
            let message = &messages[position];
            let own = self.passages[position].get_or_insert_with(|| passages(&message.text));
            best.consider(&message.text, own, setting, Some(message.number));
        }
        let commit_message = edit.commit_message.unwrap_or_default();
        let mut of_commit = passages(commit_message);
        if let Some(body) = of_commit.iter_mut().find(|it| it.place.start > 0) {
            body.states_purpose = body.force >= Force::Contrasts;
        }
        best.consider(commit_message, &of_commit, Setting::COMMIT, None);
        let mut comments = passages(&edit.terms.comments);
        comments.retain(|it| cues::gives_grounds(&edit.terms.comments[it.place.clone()]));
        comments.retain(|it| !edit.terms.rewords_what_it_removed(it));
        best.consider(&edit.terms.comments, &comments, Setting::COMMENT, None);
        Explained {
            request: sources.request.map(|position| request::quote(&messages[position])),
            score: best.why.as_ref().map_or(0, |_| (best.score * 100.0) as u32),
            reason: best.why,
        }
    }
}

/// The reply that closes an earlier turn tells what that turn's edits did, often to the same code.
fn sums_up_earlier_edits(messages: &[Arc<Message>], position: usize, edits: &[Edit<'_>]) -> bool {
    let message = &messages[position];
    let closes_its_turn = messages.get(position + 1).is_some_and(|next| next.turn > message.turn);
    let Some((_, earlier)) = edits.split_last().filter(|(last, _)| last.turn > message.turn) else { return false };
    closes_its_turn && earlier.binary_search_by_key(&message.turn, |edit| edit.turn).is_ok()
}

impl Sources {
    /// `here` is the position of the first message after the edit.
    fn of(edit: &Edit<'_>, messages: &[Arc<Message>], here: usize, backdrop: &Backdrop, last_step: u32) -> Self {
        let turn_end = messages.partition_point(|it| it.turn <= edit.turn);
        let ends_turn = |position: usize| {
            let next_turn_starts_after = messages.get(turn_end).map_or(last_step, |it| it.after_step);
            messages[position].after_step == next_turn_starts_after
        };
        let is_reply = |&position: &usize| messages[position].kind == MessageKind::Reply;
        let closing_summary = (here..turn_end).rev().take_while(|&position| ends_turn(position)).find(is_reply);
        let first_nearby = here.saturating_sub(MESSAGES_BEFORE).max(backdrop.objection.unwrap_or_default());
        Self {
            edits_so_far: backdrop.edits_so_far,
            request: backdrop.request,
            plan: backdrop.plan,
            nearby: first_nearby..turn_end.clamp(here, here + MESSAGES_AFTER),
            closing_summary,
        }
    }
}
