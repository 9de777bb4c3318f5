//! The transcript as numbered steps, each with its commands parsed and the words that explain it.

use crate::checks::{self, FoundRun};
use crate::paths;
use crate::shell::{self, Action, Effect};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use sightline_capture::{Call, Item, Operation, Output, Transcript, side_files};
use sightline_model::text::file_name;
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
    pub runs: Vec<FoundRun>,
    pub turn: usize,
    pub parent: Option<u32>,
    pub continues: Option<u32>,
    /// The step whose output the client kept in the file that this one reads.
    pub reads_output_of: Option<u32>,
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
        script.link_kept_outputs();
        script.find_runs();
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
                    let folder = paths::resolve(&cwd, own.as_deref().unwrap_or("."));
                    effects.extend(shell::effects(&shell::in_posix_terms(command, &call.tool, &folder), &folder));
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
            started.is_unfinished &= more.exit_code.is_none();
        }
        let (parent, output) = (call.subagent.as_deref().and_then(earlier), call.output.clone());
        self.steps.push(ScriptStep {
            number,
            call,
            cwd,
            output,
            effects,
            runs: Vec::new(),
            turn,
            parent,
            continues,
            reads_output_of: None,
            after_compaction,
            why,
            conclusion: None,
        });
    }

    fn link_kept_outputs(&mut self) {
        let mut keepers: FxHashMap<String, u32> = FxHashMap::default();
        for step in &mut self.steps {
            if !keepers.is_empty() {
                let keeper = step.files_read().find_map(|path| keepers.get(file_name(&path)).copied());
                step.reads_output_of = keeper;
            }
            keepers.extend(side_files::named_in(step.text()).map(|name| (name.to_owned(), step.number)));
        }
    }

    fn find_runs(&mut self) {
        let logged = self.outputs_read_later();
        self.steps.par_iter_mut().filter(|step| step.was_started()).for_each(|step| {
            let Some(output) = &step.output else { return };
            let rest = output.printed.as_ref().or(logged.get(&step.number));
            let whole = rest.map(|text| Output { text: format!("{}\n{text}", output.text), ..output.clone() });
            step.runs = checks::runs_in(&step.effects, whole.as_ref().unwrap_or(output), step.command_line());
        });
    }

    /// By step, what later steps showed of the file to which its output went.
    fn outputs_read_later(&self) -> FxHashMap<u32, String> {
        let mut writers: FxHashMap<String, u32> = FxHashMap::default();
        let mut logged: FxHashMap<u32, String> = FxHashMap::default();
        for step in &self.steps {
            let written = step.output_files();
            let read = step.files_read().filter(|path| !written.contains(path)).find_map(|path| writers.get(&path));
            if let Some(writer) = read.copied().or(step.reads_output_of) {
                let lines = step.text().lines().map(|line| crate::replay::numbered(line).map_or(line, |it| it.1));
                logged.entry(writer).or_default().extend(lines.flat_map(|line| [line, "\n"]));
            }
            writers.extend(written.into_iter().map(|path| (path, step.number)));
        }
        logged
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

    pub fn command_line(&self) -> &str {
        let mut operations = self.call.operations.iter();
        operations
            .find_map(|it| if let Operation::Shell { command, .. } = it { Some(command.as_str()) } else { None })
            .unwrap_or_default()
    }

    /// False for a command that was refused.
    fn was_started(&self) -> bool {
        self.output.as_ref().is_some_and(|output| !output.failed || output.exit_code.is_some())
    }

    /// The effects that took place. A failure may have cut a chain short.
    pub fn effects_that_ran(&self) -> impl Iterator<Item = &Effect> {
        self.effects.iter().filter(|effect| self.has_run(effect))
    }

    pub fn has_run(&self, effect: &Effect) -> bool {
        self.was_started() && (self.succeeded() || !effect.needs_success)
    }

    /// Where a check's output was sent, by the command or by the agent's client.
    fn output_files(&self) -> Vec<String> {
        const IN_BACKGROUND: &str = "Output is being written to: ";
        let redirected = self.effects.iter().filter_map(|effect| match &effect.action {
            Action::Write { path, text: shell::Text::Unknown, .. } => Some(path.clone()),
            _ => None,
        });
        let by_client = self.text().split_once(IN_BACKGROUND).and_then(|(_, rest)| rest.split_whitespace().next());
        let by_client = by_client.map(|path| paths::resolve(&self.cwd, path.trim_end_matches('.')));
        let runs_something = self.effects.iter().any(|it| matches!(it.action, Action::Check(_) | Action::Opaque));
        redirected.chain(by_client).filter(|_| runs_something).collect()
    }

    fn files_read(&self) -> impl Iterator<Item = String> {
        let by_tool = self.call.operations.iter().filter_map(|operation| match operation {
            Operation::Read { path, .. } => Some(paths::resolve(&self.cwd, path)),
            _ => None,
        });
        by_tool.chain(self.effects.iter().flat_map(|effect| match &effect.action {
            Action::View(view) => vec![view.path.clone()],
            Action::Search { paths, .. } => paths.clone(),
            _ => Vec::new(),
        }))
    }
}
