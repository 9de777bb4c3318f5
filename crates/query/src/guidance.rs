//! What a hook tells an agent: before a risky edit, before it stops, and after its context was compacted.

use crate::View;
use crate::tools::{Answer, cite, verdict};
use sightline_capture::{Agent, Hook, Moment, Operation};
use sightline_code::{Outline, changes_between};
use sightline_model::text::one_line;
use sightline_model::*;
use sightline_sessions::{Opened, Result, Sessions, blocking};

const BUDGET: usize = 2000;

/// What to say, and the subject by which it is known, since nothing is said twice.
type Advice = Option<(String, Answer)>;

/// `level` is the verdict at which an agent that is about to stop is told.
pub async fn advise(sessions: &Sessions, hook: Hook, level: Verdict) -> Result<Option<String>> {
    let (started, session) = (std::time::Instant::now(), hook.session());
    let view = View::of_session(sessions, &session, None).await?;
    let advice = blocking(move || {
        let Some((opened, _)) = &view.at else { return Ok(None) };
        let (assessment, mut answer) = (&opened.report.assessment, Answer::default());
        Ok(match hook.moment() {
            Moment::BeforeTool => before_edit(&view, opened, &hook),
            // These agents can be told nothing before a tool, so they are told just after it.
            Moment::AfterTool if matches!(hook.agent, Agent::GeminiCli | Agent::Cursor) => {
                let spots: Vec<_> = assessment
                    .blind_spots()
                    .into_iter()
                    .filter(|it| it.changed.breaks_callers() && it.changed.steps.last() == Some(&opened.last_step()))
                    .collect();
                answer.list(
                    "Sightline: that edit breaks calls which you have not seen",
                    spots.iter().map(|it| {
                        format!("{}:{} {} - {}", it.caller.path, it.caller.line, it.caller.qualified_name, it.explain())
                    }),
                );
                spots.first().map(|spot| (format!("edit {}", spot.changed.id), answer))
            }
            Moment::Stop if assessment.verdict >= level => {
                answer.say("Sightline, before you stop (this is said once):");
                verdict(assessment, &mut answer);
                let reasons: Vec<&str> =
                    assessment.reasons.iter().filter(|it| it.level >= level).map(|it| it.message.as_str()).collect();
                Some((format!("stop {}", NodeId::of(&reasons)), answer))
            }
            Moment::AfterCompaction => account(&view, opened)?,
            _ => None,
        })
    });
    let (subject, answer) = advice.await?.unzip();
    let is_new = sessions
        .store()
        .note_use(&session, subject.as_deref().unwrap_or_default(), started.elapsed().as_millis() as i64)
        .await?;
    Ok(answer.filter(|_| is_new).map(|answer| answer.within(BUDGET)))
}

fn before_edit(view: &View, opened: &Opened, hook: &Hook) -> Advice {
    let (code, call, mut answer, mut subjects) = (view.code.as_ref()?, hook.call(), Answer::default(), String::new());
    for edit in call.operations.iter().filter_map(|it| if let Operation::Edit(edit) = it { Some(edit) } else { None }) {
        let full = if edit.path.starts_with('/') {
            edit.path.clone()
        } else {
            format!("{}/{}", call.cwd.as_deref().unwrap_or_default(), edit.path)
        };
        let Some(path) =
            full.match_indices('/').map(|(at, _)| &full[at + 1..]).find(|path| code.tree.contains_key(*path))
        else {
            continue;
        };
        let Some((before, after)) = code.text(path).and_then(|text| {
            Some((Outline::of(path, &text), Outline::of(path, &sightline_trail::preview(&text, &edit.change)?)))
        }) else {
            continue;
        };
        for change in changes_between(&[&before], &[&after])
            .into_iter()
            .filter(|it| it.new.is_none() || it.extent == Extent::Signature)
        {
            let Some(symbol) =
                change.old.and_then(|old| code.graph.find(path, old.kind, &old.qualified_name, old.overload))
            else {
                continue;
            };
            let is_seen = |link: &sightline_code::CallerLink<'_>| {
                let seen = opened
                    .layer
                    .facts(link.caller.id(&code.repository), opened.last_step())
                    .map_or(&[][..], |facts| &facts.seen_lines);
                link.lines.iter().all(|line| seen.iter().any(|(from, to)| (from..=to).contains(&line)))
            };
            let unseen: Vec<String> = symbol
                .callers()
                .found
                .iter()
                .filter(|it| !it.caller.is_test() && !is_seen(it))
                .map(|it| cite(it.caller, it.lines[0]))
                .collect();
            subjects.extend((!unseen.is_empty()).then(|| symbol.id(&code.repository).to_string()));
            let verb = if change.new.is_none() { "deletes" } else { "changes the signature of" };
            answer.list(
                &format!(
                    "Sightline: this edit {verb} `{}`, and you have not seen these calls to it",
                    symbol.qualified_name()
                ),
                unseen,
            );
        }
    }
    (!subjects.is_empty()).then(|| (format!("edit {}", NodeId::of(&[&subjects])), answer))
}

fn account(view: &View, opened: &Opened) -> Result<Advice> {
    let (step, assessment, mut answer) = (opened.last_step(), &opened.report.assessment, Answer::default());
    let recent = view.sessions.wait(
        view.sessions.store().step_details(opened.id(), &(step.saturating_sub(200)..=step).collect::<Vec<_>>()),
    )?;
    let mut read: Vec<&Node> = opened
        .layer
        .of_kind("file", step)
        .filter(|it| it.session.as_ref().and_then(|it| it.attention).is_some_and(Attention::is_shown))
        .collect();
    read.sort_by_key(|node| std::cmp::Reverse(node.session.as_ref().map(|facts| facts.step)));
    answer.say("Sightline: what you did before your context was compacted.");
    answer.list(
        "Changed",
        assessment
            .changed
            .iter()
            .map(|it| format!("{} {}:{} {}", it.change.past_tense(), it.path, it.line, it.qualified_name)),
    );
    answer.list(
        "Concluded, latest first",
        recent.iter().rev().flat_map(|(_, detail)| &detail.findings).map(|it| one_line(it, 160)).take(6),
    );
    answer.list("Read, latest first", read.iter().map(|node| node.qualified_name.clone()));
    verdict(assessment, &mut answer);
    Ok((step > 0).then(|| (format!("compaction {step}"), answer)))
}
