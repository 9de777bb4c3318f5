//! What earlier sessions did and learned, for an agent: a symbol's history, one step, and who added or removed a text.

use crate::tools::Answer;
use crate::{Error, Result, View};
use sightline_model::text::{count, one_line};
use sightline_model::*;
use sightline_store::TextQuery;
use std::collections::BTreeSet;
use std::num::NonZeroUsize;

/// So many sessions are told of in full.
const MAX_SESSIONS: usize = 8;
const MAX_STEPS_TO_READ: i64 = 400;
const QUOTE_CHARACTERS: usize = 300;
const TITLE_CHARACTERS: usize = 70;

fn quote(why: &Why) -> String {
    format!("\"{}\"", one_line(&why.text, QUOTE_CHARACTERS))
}

fn reason(why: Option<&Why>) -> String {
    why.map_or("The log gives no reason.".into(), |why| format!("Reason: {}", quote(why)))
}

fn step_name(session: &SessionId, step: u32) -> String {
    format!("{session}#{step}")
}

/// `SESSION#STEP`, or `SESSION#STEP:LINE` for its output from that line on.
pub(crate) struct StepAddress {
    session: SessionId,
    number: u32,
    output_line: Option<NonZeroUsize>,
}

impl StepAddress {
    pub fn parse(name: &str) -> Option<Self> {
        let (session, place) = name.rsplit_once('#')?;
        let (number, output_line) = match place.split_once(':') {
            Some((number, line)) => (number, Some(line.parse().ok()?)),
            None => (place, None),
        };
        Some(Self { session: session.into(), number: number.parse().ok()?, output_line })
    }
}

/// Takes the ids that a symbol has had.
pub(crate) fn history(view: &View, ids: &[NodeId], answer: &mut Answer) -> Result<()> {
    let reader = &view.reader;
    let touches = reader.wait(reader.touches(ids))?;
    let (edited, seen): (Vec<_>, Vec<_>) = touches.iter().partition(|(_, touch)| touch.attention == Attention::Edited);
    let mut changes = Vec::new();
    let mut reverted = Vec::new();
    let mut objections = Vec::new();
    let mut met = BTreeSet::new();
    for (session, _) in edited.iter().filter(|(session, _)| met.insert(&session.id)).take(MAX_SESSIONS) {
        let projection = reader.wait(reader.open(&session.id))?;
        let change_in =
            |step: &ProjectedStep| step.detail.changes.iter().find(|it| ids.contains(&it.target.id)).cloned();
        let mut latest_reason = None;
        for (step, change) in projection.steps().iter().rev().filter_map(|step| Some((step, change_in(step)?))) {
            let number = step.row.number;
            let name = step_name(&session.id, number);
            let why = step.detail.reason.as_ref();
            let undone = &projection.report().undone;
            if let Some(undone) = undone.iter().find(|it| it.step == number && it.path == change.target.path) {
                let objection = undone.objection.as_ref().map(|it| format!(" The person said: {}", quote(it)));
                reverted.push(format!(
                    "{name}, undone at step {}. {}{}",
                    undone.undone_at,
                    reason(why),
                    objection.unwrap_or_default()
                ));
            } else if undone.iter().all(|it| it.undone_at != number) && latest_reason.replace(why) != Some(why) {
                changes.push(format!(
                    "{} at {name} (\"{}\"). {}",
                    change.change.past_tense(),
                    one_line(&session.title, TITLE_CHARACTERS),
                    reason(why)
                ));
            }
            let objection = objection_to(&projection, &step.row);
            objections.extend(
                objection.map(|it| format!("\"{}\" ({})", one_line(it.own_words(), QUOTE_CHARACTERS), session.id)),
            );
        }
    }
    objections.dedup();
    let brief = |(session, touch): &&(SessionSummary, Touch)| {
        format!(
            "{} at {} (\"{}\")",
            touch.attention.as_str(),
            step_name(&session.id, touch.step),
            one_line(&session.title, TITLE_CHARACTERS)
        )
    };
    let older = edited.iter().filter(|(session, _)| !met.contains(&session.id));
    answer.list("History; give `symbol` SESSION#STEP to open a step", changes.into_iter().chain(older.map(brief)));
    answer.list("Tried and reverted", reverted);
    answer.list("The person objected, after a change to it", objections);
    answer.list("Also seen", seen.iter().map(brief));
    Ok(())
}

/// What the person next said, if they stepped in.
fn objection_to<'p>(projection: &'p Projection, step: &Step) -> Option<&'p Message> {
    let mut later = projection.messages().iter().skip_while(|it| it.after_step < step.number);
    later.find(|it| it.has_own_words()).filter(|it| it.steps_in).map(|it| &**it)
}

fn lines(text: &str) -> impl Iterator<Item = String> {
    text.lines().map(|line| text::shorten(line, QUOTE_CHARACTERS))
}

pub(crate) fn step(view: &View, address: &StepAddress, answer: &mut Answer) -> Result<()> {
    let &StepAddress { ref session, number, output_line } = address;
    let reader = &view.reader;
    let call = reader.wait(reader.whole_call(session, number))?;
    if let Some(first) = output_line {
        answer.say(format!("The output of step {number} has {}.", count(call.output.lines().count(), "line")));
        answer.list(&format!("From line {first}"), lines(&call.output).skip(first.get() - 1));
        return Ok(());
    }
    let projection = reader.wait(reader.open(session))?;
    let ProjectedStep { row, detail, .. } = projection.step(number).ok_or_else(|| Error::no_session(session))?;
    answer.say(format!(
        "Step {number} of \"{}\": {}",
        one_line(&projection.summary.title, TITLE_CHARACTERS),
        row.sentence
    ));
    if let Some(request) = &detail.request {
        answer.say(format!("Request: {}", quote(request)));
    }
    match (detail.changes.is_empty(), &detail.why) {
        (false, _) => answer.say(reason(detail.reason.as_ref())),
        (true, Some(said)) => answer.say(format!("From {}: {}", said.source.explain(), quote(said))),
        (true, None) => {}
    }
    for undone in projection.report().undone.iter().filter(|it| it.step == number) {
        answer.say(format!("Its change to {} was undone at step {}.", undone.path, undone.undone_at));
    }
    if let Some(conclusion) = &detail.conclusion {
        answer.say(format!("Said next: \"{}\"", one_line(conclusion, QUOTE_CHARACTERS)));
    }
    for change in &detail.changes {
        answer.list(
            &format!("{} in {}", change.target.name, change.target.path),
            lines(change.diff.as_deref().unwrap_or_default()),
        );
    }
    if detail.changes.is_empty() {
        answer.list("Input", lines(&call.input));
    }
    answer.list(&format!("Output; {}:LINE gives it from that line", step_name(session, number)), lines(&call.output));
    Ok(())
}

pub(crate) fn provenance(provenance: &Provenance, answer: &mut Answer) {
    let describe = |group: Vec<&Stretch>| {
        let places: Vec<String> = group.iter().take(4).map(|it| it.place()).collect();
        let about = match &group[0].origin {
            Some(LineOrigin { session_id, step, request, reason: why }) => {
                let request = request.as_ref().map(|it| format!(" Request: {}", quote(it))).unwrap_or_default();
                format!("Written at {}.{request} {}", step_name(session_id, *step), reason(why.as_ref()))
            }
            None => "No session explains this.".into(),
        };
        format!("{} ({}). {about}", places.join(", "), group[0].commit_in_words())
    };
    answer.list("Lines; give `symbol` SESSION#STEP to open a step", provenance.grouped().into_iter().map(describe));
    answer.list(
        "Sessions",
        provenance
            .sessions
            .iter()
            .map(|it| format!("{} (\"{}\")", it.session_id, one_line(&it.title, TITLE_CHARACTERS))),
    );
}

/// The sessions that added or removed a text, latest first, each with how its turn ended.
pub(crate) fn changers_of(view: &View, wanted: &str, answer: &mut Answer) -> Result<()> {
    let reader = &view.reader;
    let store = reader.store.confined_to(&[view.repository.to_string()]);
    let hits = reader.wait(store.search_steps(
        &Search { action: Some(ActionKind::Edit), ..Search::default() },
        &TextQuery::new(wanted),
        MAX_STEPS_TO_READ,
    ))?;
    let mut sessions: Vec<&SessionId> = hits.iter().map(|hit| &hit.session).collect();
    sessions.dedup();
    let writings = reader.wait(store.writings_of(&sessions))?;
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let needle = squeezed(wanted);
    let times = |runs: &[String]| runs.iter().map(|run| squeezed(run).matches(&needle).count()).sum::<usize>();
    let mut found = Vec::new();
    for session in sessions {
        let own = writings.iter().filter(|it| it.session == *session);
        let altering: Vec<&SessionWriting> =
            own.filter(|it| times(&it.writing.added) != times(&it.writing.removed)).collect();
        let Some(last) = altering.last().filter(|_| found.len() < MAX_SESSIONS) else { continue };
        let projection = reader.wait(reader.open(session))?;
        let edit = |it: &&SessionWriting| {
            let verb = if times(&it.writing.added) > times(&it.writing.removed) { "added" } else { "removed" };
            format!("{verb} in {} at {}", it.writing.path, step_name(session, it.step))
        };
        let edits: Vec<String> = altering[altering.len().saturating_sub(3)..].iter().map(edit).collect();
        let Some(step) = projection.step(last.step) else { continue };
        let ends_turn = |it: &&std::sync::Arc<Message>| {
            it.turn == step.row.turn && it.kind == MessageKind::Reply && it.after_step >= last.step
        };
        let concluded = projection.messages().iter().rfind(ends_turn);
        let concluded = concluded
            .map(|it| format!(" It concluded: \"{}\"", one_line(&it.text, QUOTE_CHARACTERS)))
            .unwrap_or_default();
        let title = one_line(&projection.summary.title, TITLE_CHARACTERS);
        let steps = || altering.iter().rev().filter_map(|it| projection.step(it.step));
        let why = reason(steps().find_map(|it| it.detail.reason.as_ref()));
        let objection = steps().find_map(|it| objection_to(&projection, &it.row));
        let objected =
            objection.map(|it| format!(" The person said: \"{}\"", one_line(it.own_words(), QUOTE_CHARACTERS)));
        found.push(format!("\"{title}\": {}. {why}{}{concluded}", edits.join(", "), objected.unwrap_or_default()));
    }
    answer.say(format!("`{}` was added or removed by {}.", one_line(wanted, 80), count(found.len(), "session")));
    answer.list("Latest first", found);
    Ok(())
}
