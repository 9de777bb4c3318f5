//! The transcript as numbered steps, each with its commands parsed and the words that explain it.

mod parsed_call;

use crate::checks::{self, FoundRun};
use crate::paths;
use crate::shell::Effect;
pub(crate) use parsed_call::{LooseEnd, ParsedCall};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use sightline_capture::{Call, Item, Operation, Output, Transcript};
use sightline_model::text::{file_name, shorten};
use sightline_model::{Why, WhySource};
use std::borrow::Cow;
use std::sync::Arc;

pub(crate) struct Script<'t> {
    pub transcript: &'t Transcript,
    pub cwd: String,
    /// Step `n` is at index `n - 1`.
    pub steps: Vec<ScriptStep>,
    pub turns: Vec<Turn<'t>>,
    /// How many steps, from the first, do the same to the files as in the script that this one was made after.
    pub steps_alike: u32,
}

pub(crate) struct ScriptStep {
    pub number: u32,
    parsed: Arc<ParsedCall>,
    /// The later steps that read the file to which its output went.
    readers: Vec<Arc<ParsedCall>>,
    found_runs: Option<Arc<[FoundRun]>>,
    pub turn: usize,
    pub parent: Option<u32>,
    pub continues: Option<u32>,
    /// The step whose output the client kept in the file that this one reads.
    pub reads_output_of: Option<u32>,
    pub after_compaction: bool,
    pub why: Option<Explanation>,
    /// What the agent said next.
    pub conclusion: Option<Arc<str>>,
}

/// A `Why` whose text the steps that it explains have in common.
#[derive(Clone, PartialEq)]
pub(crate) struct Explanation {
    pub text: Arc<str>,
    pub source: WhySource,
}

#[derive(Default)]
pub(crate) struct Turn<'t> {
    pub prompt: &'t str,
    pub first_step: u32,
    /// Below `first_step` if the turn has no steps.
    pub last_step: u32,
    pub closing_summary: Option<&'t str>,
}

/// What one speaker, the agent or a subagent, has said in this turn.
#[derive(Default)]
struct Speech<'t> {
    /// Since its last step.
    fresh: Vec<&'t str>,
    /// What explained that step.
    earlier: Option<Arc<str>>,
    last_step: Option<usize>,
}

/// A call, and the calls that it is tied to.
struct Tied<'t> {
    call: &'t Arc<Call>,
    parent: Option<u32>,
    continues: Option<u32>,
    polls: Vec<Arc<Call>>,
}

fn polled_call(operation: &Operation) -> Option<&str> {
    if let Operation::Continue { of } = operation { Some(of) } else { None }
}

fn tied_calls<'t>(transcript: &'t Transcript) -> Vec<Tied<'t>> {
    let polled_by = |call: &'t Call| call.operations.iter().filter_map(polled_call);
    // Few calls are named by another, so this is quicker than a table of all.
    let named = transcript.calls().flat_map(|call| polled_by(call).chain(call.subagent.as_deref()));
    let mut numbers: FxHashMap<&str, Option<u32>> = named.map(|id| (id, None)).collect();
    let mut tied: Vec<Tied<'_>> = Vec::with_capacity(transcript.items.len());
    for item in &transcript.items {
        let Item::Call(call) = item else { continue };
        let number = tied.len() as u32 + 1;
        if let Some(known) = numbers.get_mut(call.id.as_str()) {
            *known = Some(number);
        }
        let earlier = |id: &str| numbers[id].filter(|&earlier| earlier < number);
        let continues = polled_by(call).find_map(earlier);
        if let Some(started) = continues {
            tied[started as usize - 1].polls.push(call.clone());
        }
        tied.push(Tied { call, parent: call.subagent.as_deref().and_then(earlier), continues, polls: Vec::new() });
    }
    tied
}

impl<'t> Script<'t> {
    pub fn of(transcript: &'t Transcript) -> Self {
        Self::after(&[], transcript)
    }

    /// What was worked out for the steps of an earlier script is taken over, where their calls are the same.
    pub fn after(earlier: &[ScriptStep], transcript: &'t Transcript) -> Self {
        let cwd = paths::resolve("", transcript.cwd.as_deref().unwrap_or_default());
        let steps = (1..).zip(tied_calls(transcript)).map(|(number, tied)| {
            ScriptStep::new(number, tied, &cwd, earlier.get(number as usize - 1).map(|step| &step.parsed))
        });
        let steps = steps.collect();
        let mut script = Self { transcript, cwd, steps, turns: Vec::new(), steps_alike: 0 };
        script.add_words();
        script.explain_the_rest();
        script.link_outputs_in_files();
        script.find_runs(earlier);
        let alike = script.steps.iter().zip(earlier).take_while(|(now, before)| now.plays_like(before));
        script.steps_alike = alike.count() as u32;
        script
    }

    fn add_words(&mut self) {
        let mut speakers: FxHashMap<Option<&str>, Speech<'t>> = FxHashMap::default();
        let mut planned: Option<Explanation> = None;
        let mut was_compacted = false;
        let mut number = 1;
        for item in &self.transcript.items {
            match item {
                Item::Prompt { text, .. } => {
                    self.turns.push(Turn {
                        prompt: text,
                        first_step: number,
                        last_step: number - 1,
                        ..Turn::default()
                    });
                    speakers.remove(&None);
                }
                Item::PlanItem(text) => planned = Explanation::of(text, WhySource::PlanItem),
                Item::Compaction => was_compacted = true,
                Item::Aside { .. } | Item::Spent(_) => {}
                Item::Statement { text, subagent, .. } => {
                    let speech = speakers.entry(subagent.as_deref()).or_default();
                    speech.fresh.push(text);
                    if let Some(step) = speech.last_step.take() {
                        self.steps[step].conclusion = Some(text.as_str().into());
                    }
                    if let Some(turn) = self.turns.last_mut().filter(|_| subagent.is_none()) {
                        turn.closing_summary = Some(text);
                    }
                }
                Item::Call(call) => {
                    let said = speakers.entry(call.subagent.as_deref()).or_default().explain(number);
                    let turn = self.extend_turn(number);
                    let step = &mut self.steps[number as usize - 1];
                    step.turn = turn;
                    step.why = said.or_else(|| planned.clone());
                    step.after_compaction = std::mem::take(&mut was_compacted);
                    number += 1;
                }
            }
        }
    }

    /// Gives the turn's index.
    fn extend_turn(&mut self, step: u32) -> usize {
        if self.turns.is_empty() {
            self.turns.push(Turn { first_step: step, ..Turn::default() });
        }
        let turn = self.turns.len() - 1;
        self.turns[turn].last_step = step;
        self.turns[turn].closing_summary = None;
        turn
    }

    /// Steps with no words before them take the closing summary, the next commit message, or the prompt.
    fn explain_the_rest(&mut self) {
        for turn in &self.turns {
            let summary = turn.closing_summary.and_then(|text| Explanation::of(text, WhySource::ClosingSummary));
            let mut otherwise = Explanation::of(turn.prompt, WhySource::Prompt);
            for step in self.steps[turn.first_step as usize - 1..turn.last_step as usize].iter_mut().rev() {
                let message = step.effects.iter().find_map(Effect::commit_message);
                otherwise = message.and_then(|text| Explanation::of(text, WhySource::CommitMessage)).or(otherwise);
                step.why = step.why.take().or_else(|| summary.as_ref().or(otherwise.as_ref()).cloned());
            }
        }
    }

    /// Ties each step whose output went to a file to the steps that read that file.
    fn link_outputs_in_files(&mut self) {
        let mut keepers: FxHashMap<String, u32> = FxHashMap::default();
        let mut writers: FxHashMap<String, u32> = FxHashMap::default();
        for index in 0..self.steps.len() {
            let step = &mut self.steps[index];
            // In most sessions no output goes to a file, and no path need be looked at.
            let quoted = if keepers.is_empty() && writers.is_empty() { &[] } else { &step.parsed.quoted_files[..] };
            step.reads_output_of = quoted.iter().find_map(|path| keepers.get(file_name(path)).copied());
            let mut of_others = quoted.iter().filter(|path| !step.output_files.contains(path));
            let writer = of_others.find_map(|path| writers.get(path).copied()).or(step.reads_output_of);
            keepers.extend(step.kept_output.iter().map(|name| (name.clone(), step.number)));
            writers.extend(step.output_files.iter().map(|path| (path.clone(), step.number)));
            if let Some(writer) = writer {
                let reader = step.parsed.clone();
                self.steps[writer as usize - 1].readers.push(reader);
            }
        }
    }

    fn find_runs(&mut self, earlier: &[ScriptStep]) {
        let mut due = Vec::new();
        for (index, step) in self.steps.iter_mut().enumerate() {
            match earlier.get(index).filter(|before| step.has_same_output_as(before)) {
                Some(before) => step.found_runs.clone_from(&before.found_runs),
                None => due.push(step),
            }
        }
        due.into_par_iter().for_each(|step| step.found_runs = step.look_for_runs());
    }

    pub fn step(&self, number: u32) -> &ScriptStep {
        &self.steps[number as usize - 1]
    }
}

impl Speech<'_> {
    fn explain(&mut self, step: u32) -> Option<Explanation> {
        self.last_step = Some(step as usize - 1);
        if self.fresh.is_empty() {
            return self.earlier.clone().map(|text| Explanation { text, source: WhySource::EarlierStatement });
        }
        let text = self.earlier.insert(std::mem::take(&mut self.fresh).join("\n\n").into()).clone();
        Some(Explanation { text, source: WhySource::Reasoning })
    }
}

impl Explanation {
    fn of(text: &str, source: WhySource) -> Option<Self> {
        (!text.is_empty()).then(|| Self { text: text.into(), source })
    }

    pub fn shortened(&self, limit: usize) -> Why {
        Why { text: shorten(&self.text, limit), source: self.source, message: None }
    }
}

impl std::ops::Deref for ScriptStep {
    type Target = ParsedCall;

    fn deref(&self) -> &ParsedCall {
        &self.parsed
    }
}

impl ScriptStep {
    fn new(number: u32, tied: Tied<'_>, session_cwd: &str, earlier: Option<&Arc<ParsedCall>>) -> Self {
        let Tied { call, parent, continues, polls } = tied;
        let is_same = |it: &&Arc<ParsedCall>| {
            it.call == *call && it.polls == polls && (call.cwd.is_some() || it.cwd == session_cwd)
        };
        let parsed = earlier.filter(is_same).cloned().unwrap_or_else(|| {
            let cwd = call.cwd.as_ref().map_or_else(|| session_cwd.to_owned(), |cwd| paths::resolve("", cwd));
            ParsedCall::new(call.clone(), cwd, polls).into()
        });
        Self {
            number,
            parsed,
            readers: Vec::new(),
            found_runs: None,
            turn: 0,
            parent,
            continues,
            reads_output_of: None,
            after_compaction: false,
            why: None,
            conclusion: None,
        }
    }

    pub fn runs(&self) -> &[FoundRun] {
        self.found_runs.as_deref().unwrap_or_default()
    }

    /// With what the command printed beyond that, and what later steps read from the file to which its output went.
    pub fn whole_text(&self) -> Cow<'_, str> {
        let read_later = || {
            let lines = self.readers.iter().flat_map(|reader| reader.text().lines());
            lines.flat_map(|line| [crate::replay::without_number(line), "\n"]).collect::<String>()
        };
        let printed = self.output().and_then(|output| output.printed.clone());
        match printed.or_else(|| (!self.readers.is_empty()).then(read_later)) {
            Some(rest) => format!("{}\n{rest}", self.text()).into(),
            None => self.text().into(),
        }
    }

    fn look_for_runs(&self) -> Option<Arc<[FoundRun]>> {
        let output = self.output().filter(|_| self.was_started())?;
        let whole = match self.whole_text() {
            Cow::Owned(text) => &Output { text, ..output.clone() },
            Cow::Borrowed(_) => output,
        };
        let runs = checks::runs_in(&self.effects, whole, self.command_line());
        (!runs.is_empty()).then(|| runs.into())
    }

    pub fn has_same_call_as(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.parsed, &other.parsed)
    }

    fn has_same_output_as(&self, other: &Self) -> bool {
        self.has_same_call_as(other) && self.readers.iter().map(Arc::as_ptr).eq(other.readers.iter().map(Arc::as_ptr))
    }

    fn plays_like(&self, other: &Self) -> bool {
        self.has_same_output_as(other)
            && (self.continues, self.reads_output_of) == (other.continues, other.reads_output_of)
    }

    /// Whether it has the same place in the conversation, and the same words around it.
    pub fn is_told_like(&self, other: &Self) -> bool {
        (self.turn, self.parent, self.after_compaction) == (other.turn, other.parent, other.after_compaction)
            && (&self.why, &self.conclusion) == (&other.why, &other.conclusion)
    }
}
