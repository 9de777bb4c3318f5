//! A session as it is read: messages in full, with the steps between them. It is cut into sections, and a section is
//! made when the reader nears it.

use crate::Selection;
use crate::words::dotted;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use sightline_model::text::{count, one_line};
use sightline_model::*;
use std::ops::Range;
use std::sync::Arc;

/// A section ends once it takes about this many lines, so that drawing one never holds the page up.
const SECTION_LINES: u32 = 70;
const LETTERS_IN_A_LINE: usize = 100;
/// A longer diff starts folded.
pub const OPEN_DIFF_LINES: usize = 24;
pub const TURNS_AT_ONCE: usize = 40;
const LEAST_FOLDED_STEPS: usize = 3;
pub const MAX_MATCHES: usize = 200;
const LETTERS_BEFORE_A_MATCH: usize = 24;

/// What the server sends, so that there is something to read before the session has arrived.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Opening {
    pub sections: Vec<Section>,
    /// By the section's position.
    pub passages: Vec<(usize, Vec<Passage>)>,
    pub turns: usize,
    pub first_turns: Vec<TurnLine>,
}

/// Its messages and steps go by their numbers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Section {
    pub messages: Range<u32>,
    pub steps: Range<u32>,
    /// About how many it takes.
    pub lines: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Passage {
    /// With the symbols that it names, by their spelling.
    Message(Arc<Message>, Vec<(String, NodeId)>),
    Step(ToldStep),
    /// Steps that change and check nothing.
    Fold(Vec<ToldStep>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToldStep {
    pub row: Step,
    pub input: String,
    pub output: String,
    pub whole_output_bytes: Option<usize>,
    pub changes: Vec<StepChange>,
    pub undone_at: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TurnLine {
    pub number: u32,
    pub prompt: String,
    pub facts: String,
    pub usage: TokenUsage,
    /// It opens with one of the two.
    pub message: Option<u32>,
    pub step: u32,
}

/// A message or a step that has the words which are looked for.
#[derive(Clone, Debug, PartialEq)]
pub struct Match {
    pub message: Option<u32>,
    pub step: u32,
    pub heading: String,
    pub snippet: String,
}

impl TurnLine {
    /// Where it begins in the conversation.
    pub fn start(&self, from: &Selection) -> Selection {
        from.in_conversation(self.message, self.step)
    }
}

/// It is shown as one line until it is opened.
pub fn is_aside(message: &Message) -> bool {
    message.subagent.is_some() || matches!(message.kind, MessageKind::Reasoning | MessageKind::Context)
}

pub fn diff_lines(changes: &[StepChange]) -> usize {
    changes.iter().filter_map(|change| change.diff.as_ref()).map(|diff| diff.lines().count()).sum()
}

fn lines_of(happened: Happened<'_>) -> u32 {
    match happened {
        Happened::Message(message) if is_aside(message) => 2,
        Happened::Message(message) => 3 + (message.text.len() / LETTERS_IN_A_LINE) as u32,
        Happened::Step(step) if step.detail.changes.is_empty() => 1,
        Happened::Step(_) => 10,
    }
}

pub fn sections(projection: &Projection) -> Vec<Section> {
    let mut sections = Vec::new();
    let mut open = Section { messages: 1..1, steps: 1..1, lines: 0 };
    for happened in projection.in_order() {
        if open.lines >= SECTION_LINES {
            let next = Section {
                messages: open.messages.end..open.messages.end,
                steps: open.steps.end..open.steps.end,
                lines: 0,
            };
            sections.push(std::mem::replace(&mut open, next));
        }
        open.lines += lines_of(happened);
        match happened {
            Happened::Message(_) => open.messages.end += 1,
            Happened::Step(_) => open.steps.end += 1,
        }
    }
    sections.extend((open.lines > 0).then_some(open));
    sections
}

impl Section {
    pub fn has_selected(&self, selection: &Selection) -> bool {
        match selection.message {
            Some(message) => self.messages.contains(&message),
            None => selection.step.is_some_and(|step| self.steps.contains(&step)),
        }
    }

    pub fn passages(&self, projection: &Projection) -> Vec<Passage> {
        let positions = self.messages.start as usize - 1..self.messages.end as usize - 1;
        let messages = projection.messages().get(positions).unwrap_or_default();
        let symbols = symbols_named_in(messages, projection);
        let mut passages = Vec::new();
        let mut steps = self.steps.clone().filter_map(|number| projection.step(number)).peekable();
        for message in messages {
            let earlier = std::iter::from_fn(|| steps.next_if(|step| step.row.number <= message.after_step));
            add_steps(&mut passages, earlier.collect(), projection);
            let named = code_spans(&message.text).filter_map(|name| Some((name.to_owned(), (*symbols.get(name)?)?)));
            passages.push(Passage::Message(message.clone(), named.collect()));
        }
        add_steps(&mut passages, steps.collect(), projection);
        passages
    }
}

/// What stands between backticks, without the brackets of a call.
fn code_spans(text: &str) -> impl Iterator<Item = &str> {
    let spans = text.lines().flat_map(|line| line.split('`').skip(1).step_by(2));
    spans.map(as_name).filter(|name| !name.is_empty() && !name.contains(' '))
}

pub fn as_name(code: &str) -> &str {
    code.trim_end_matches("()")
}

/// A spelling that could mean several symbols has none.
fn symbols_named_in<'m>(messages: &'m [Arc<Message>], projection: &Projection) -> FxHashMap<&'m str, Option<NodeId>> {
    let wanted: rustc_hash::FxHashSet<&str> = messages.iter().flat_map(|message| code_spans(&message.text)).collect();
    let mut found = FxHashMap::default();
    let kinds = [SymbolKind::Function, SymbolKind::Method, SymbolKind::Class, SymbolKind::File];
    for kind in kinds.into_iter().filter(|_| !wanted.is_empty()) {
        for node in projection.layer().of_kind(kind, projection.last_step()) {
            for &name in [&node.name, &node.qualified_name].into_iter().filter_map(|name| wanted.get(name.as_str())) {
                let known = found.entry(name).or_insert(Some(node.id));
                *known = known.filter(|&id| id == node.id);
            }
        }
    }
    found
}

fn add_steps(passages: &mut Vec<Passage>, steps: Vec<&ProjectedStep>, projection: &Projection) {
    let is_quiet = |step: &ProjectedStep| Tone::of(&step.row) <= Tone::Read && step.detail.changes.is_empty();
    let told = |&ProjectedStep { row, detail, .. }: &&ProjectedStep| ToldStep {
        row: row.clone(),
        input: detail.input.clone(),
        output: detail.output.clone(),
        whole_output_bytes: detail.whole_output_bytes,
        changes: detail.changes.clone(),
        undone_at: projection.report().undone.iter().find(|it| it.step == row.number).map(|it| it.undone_at),
    };
    for run in steps.chunk_by(|earlier, later| is_quiet(earlier) && is_quiet(later)) {
        match run.len() >= LEAST_FOLDED_STEPS {
            true => passages.push(Passage::Fold(run.iter().map(told).collect())),
            false => passages.extend(run.iter().map(told).map(Passage::Step)),
        }
    }
}

/// Of the turns at these positions.
pub fn turn_lines(projection: &Projection, positions: Range<usize>) -> Vec<TurnLine> {
    let report = projection.report();
    let messages = projection.messages();
    let line = |turn: &TurnReport| {
        let steps = turn.first_step..=turn.last_step;
        let changes = turn.assessment.changed.len().max(turn.assessment.changed_files.len());
        let commit = report.commits.iter().rfind(|commit| steps.contains(&commit.step));
        let first_message = messages.get(messages.partition_point(|it| it.turn < turn.number));
        TurnLine {
            number: turn.number,
            prompt: if turn.prompt.is_empty() { "No prompt".into() } else { one_line(&turn.prompt, 140) },
            facts: dotted([
                Some(if steps.is_empty() { "No steps".into() } else { count(steps.clone().count(), "step") }),
                (changes > 0).then(|| count(changes, "change")),
                report.undone.iter().any(|it| steps.contains(&it.step)).then(|| "later undone".into()),
                commit.map(|it| format!("commit {:.7}", it.commit.as_deref().unwrap_or_default())),
            ]),
            usage: turn.usage,
            message: first_message.filter(|it| it.turn == turn.number).map(|it| it.number),
            step: turn.first_step,
        }
    };
    report.turns.iter().take(positions.end).skip(positions.start).map(line).collect()
}

impl Opening {
    pub fn new(projection: &Projection, selection: &Selection) -> Self {
        let sections = sections(projection);
        let first = sections.iter().position(|section| section.has_selected(selection)).unwrap_or(0);
        let passages = sections.iter().enumerate().skip(first).take(1);
        Self {
            passages: passages.map(|(position, section)| (position, section.passages(projection))).collect(),
            turns: projection.report().turns.len(),
            first_turns: turn_lines(projection, 0..TURNS_AT_ONCE),
            sections,
        }
    }
}

/// Where a text has these letters, in any case; in bytes.
pub fn occurrences<'a>(text: &'a str, wanted: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    let is_alike = |a: char, b: char| {
        a == b || if a.is_ascii() { a.eq_ignore_ascii_case(&b) } else { a.to_lowercase().eq(b.to_lowercase()) }
    };
    let mut done = 0;
    text.char_indices().filter_map(move |(start, _)| {
        let mut letters = text[start..].chars();
        let is_there =
            start >= done && wanted.chars().all(|letter| letters.next().is_some_and(|it| is_alike(it, letter)));
        let end = text.len() - letters.as_str().len();
        (is_there && end > start).then(|| {
            done = end;
            start..end
        })
    })
}

/// The first so many.
pub fn matches(projection: &Projection, wanted: &str) -> Vec<Match> {
    let snippet = |text: &str| {
        let start =
            text.floor_char_boundary(occurrences(text, wanted).next()?.start.saturating_sub(LETTERS_BEFORE_A_MATCH));
        Some(format!("{}{}", if start > 0 { "…" } else { "" }, one_line(&text[start..], 110)))
    };
    let found = projection.in_order().filter_map(|happened| match happened {
        Happened::Message(message) => Some(Match {
            snippet: snippet(&message.text)?,
            message: Some(message.number),
            step: message.after_step,
            heading: message.heading().into(),
        }),
        Happened::Step(step) => Some(Match {
            snippet: [&step.row.sentence, &step.detail.input, &step.detail.output]
                .into_iter()
                .find_map(|it| snippet(it))?,
            message: None,
            step: step.row.number,
            heading: format!("Step {}", step.row.number),
        }),
    });
    found.take(MAX_MATCHES).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_found_in_any_case_and_script_without_overlap() {
        let found = |text, wanted| occurrences(text, wanted).map(|place| &text[place]).collect::<Vec<&str>>();
        assert_eq!(found("Цена и ЦЕНА", "цена"), ["Цена", "ЦЕНА"]);
        assert_eq!(found("aaa Aa", "aa"), ["aa", "Aa"]);
        assert!(found("abc", "").is_empty());
    }
}
