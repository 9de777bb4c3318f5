//! The transcript as numbered steps, each with its commands parsed and the words that explain it.

use crate::paths;
use crate::shell::{self, Effect};
use rustc_hash::FxHashMap;
use sightline_capture::{Call, Item, Operation, Output, Transcript};
use sightline_model::{Why, WhySource};

pub(crate) struct Script<'t> {
    pub transcript: &'t Transcript,
    pub cwd: String,
    /// Step `n` is at index `n - 1`.
    pub steps: Vec<ScriptStep<'t>>,
    pub turns: Vec<Turn<'t>>,
}

pub(crate) struct ScriptStep<'t> {
    pub number: u32,
    pub call: &'t Call,
    pub cwd: String,
    /// With whatever later calls collected from a command that this one left running.
    pub output: Option<Output>,
    pub effects: Vec<Effect>,
    pub turn: usize,
    pub parent: Option<u32>,
    pub continues: Option<u32>,
    pub after_compaction: bool,
    pub why: Option<Why>,
    /// What the agent said next.
    pub conclusion: Option<&'t str>,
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
struct Speech {
    latest: Vec<String>,
    is_fresh: bool,
    last_step: Option<usize>,
}

impl<'t> Script<'t> {
    pub fn of(transcript: &'t Transcript) -> Self {
        let cwd = paths::resolve("", transcript.cwd.as_deref().unwrap_or_default());
        let mut script = Self { transcript, cwd, steps: Vec::new(), turns: Vec::new() };
        let mut speakers: FxHashMap<Option<&str>, Speech> = FxHashMap::default();
        let (mut numbers, mut plan_item, mut compacted) = (FxHashMap::default(), "", false);
        for item in &transcript.items {
            let number = script.steps.len() as u32 + 1;
            match item {
                Item::Prompt { text, .. } => {
                    script.turns.push(Turn {
                        prompt: text,
                        first_step: number,
                        last_step: number - 1,
                        closing_summary: None,
                    });
                    speakers.remove(&None);
                }
                Item::PlanItem(text) => plan_item = text,
                Item::Compaction => compacted = true,
                Item::Statement { text, subagent } => {
                    let speech = speakers.entry(subagent.as_deref()).or_default();
                    if !std::mem::replace(&mut speech.is_fresh, true) {
                        speech.latest.clear();
                    }
                    speech.latest.push(text.clone());
                    if let Some(step) = speech.last_step.take() {
                        script.steps[step].conclusion = Some(text);
                    }
                    if let Some(turn) = script.turns.last_mut().filter(|_| subagent.is_none()) {
                        turn.closing_summary = Some(text);
                    }
                }
                Item::Call(call) => {
                    numbers.insert(call.id.as_str(), number);
                    let speech = speakers.entry(call.subagent.as_deref()).or_default();
                    let source = if std::mem::take(&mut speech.is_fresh) {
                        WhySource::Reasoning
                    } else {
                        WhySource::EarlierStatement
                    };
                    let said = (!speech.latest.is_empty()).then(|| Why { text: speech.latest.join("\n\n"), source });
                    let planned =
                        (!plan_item.is_empty()).then(|| Why { text: plan_item.into(), source: WhySource::PlanItem });
                    speech.last_step = Some(script.steps.len());
                    script.push(call, said.or(planned), std::mem::take(&mut compacted), &numbers);
                }
            }
        }
        script.explain_the_rest();
        script
    }

    fn push(&mut self, call: &'t Call, why: Option<Why>, after_compaction: bool, numbers: &FxHashMap<&str, u32>) {
        let number = self.steps.len() as u32 + 1;
        if self.turns.is_empty() {
            self.turns.push(Turn { first_step: number, ..Turn::default() });
        }
        let turn = self.turns.len() - 1;
        (self.turns[turn].last_step, self.turns[turn].closing_summary) = (number, None);
        let cwd = call.cwd.as_ref().map_or_else(|| self.cwd.clone(), |cwd| paths::resolve("", cwd));
        let (mut effects, mut continues) = (Vec::new(), None);
        let earlier = |id: &str| numbers.get(id).copied().filter(|&earlier| earlier < number);
        for operation in &call.operations {
            match operation {
                Operation::Shell { command, cwd: own } => {
                    effects.extend(shell::effects(command, &paths::resolve(&cwd, own.as_deref().unwrap_or("."))));
                }
                Operation::Continue { of } => continues = continues.or(earlier(of)),
                _ => {}
            }
        }
        let started = continues.and_then(|started| self.steps[started as usize - 1].output.as_mut());
        if let Some((started, more)) = started.zip(call.output.as_ref()) {
            started.text.push_str(&more.text);
            started.exit_code = more.exit_code.or(started.exit_code);
            started.failed |= more.failed && more.exit_code.is_some();
        }
        let (parent, output) = (call.subagent.as_deref().and_then(earlier), call.output.clone());
        self.steps.push(ScriptStep {
            number,
            call,
            cwd,
            output,
            effects,
            turn,
            parent,
            continues,
            after_compaction,
            why,
            conclusion: None,
        });
    }

    /// Steps with no words before them take the closing summary, the next commit message, or the prompt.
    fn explain_the_rest(&mut self) {
        let mut next_commit: Option<(usize, String)> = None;
        for step in self.steps.iter_mut().rev() {
            let message = step.effects.iter().find_map(Effect::commit_message).filter(|message| !message.is_empty());
            next_commit = message.map(|message| (step.turn, message.to_owned())).or(next_commit);
            let turn = &self.turns[step.turn];
            let committed =
                next_commit.as_ref().filter(|(turn, _)| *turn == step.turn).map(|(_, message)| message.as_str());
            let choices = [
                (turn.closing_summary, WhySource::ClosingSummary),
                (committed, WhySource::CommitMessage),
                (Some(turn.prompt).filter(|prompt| !prompt.is_empty()), WhySource::Prompt),
            ];
            if step.why.is_none() {
                step.why = choices.into_iter().find_map(|(text, source)| Some(Why { text: text?.into(), source }));
            }
        }
    }

    pub fn step(&self, number: u32) -> &ScriptStep<'t> {
        &self.steps[number as usize - 1]
    }
}

impl ScriptStep<'_> {
    pub fn text(&self) -> &str {
        self.output.as_ref().map_or("", |output| &output.text)
    }

    pub fn succeeded(&self) -> bool {
        self.output.as_ref().is_some_and(|output| !output.failed)
    }

    /// The effects that took place. A refused command has none, and a failure may have cut a chain short.
    pub fn effects_that_ran(&self) -> impl Iterator<Item = &Effect> {
        let was_started = self.output.as_ref().is_some_and(|output| !output.failed || output.exit_code.is_some());
        self.effects.iter().filter(move |effect| was_started && (self.succeeded() || !effect.needs_success))
    }
}
