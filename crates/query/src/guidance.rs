//! What a hook tells an agent: around an edit that breaks a call, before it stops, after its context was compacted,
//! and once a reviewer has left a note.

use crate::View;
use crate::tools::{Answer, explain, verdict};
use crate::{Code, Reader, Result, blocking, line_notes};
use sightline_assess::{FileDiff, assess_diff};
use sightline_capture::{FileEdit, Hook, Moment, Operation};
use sightline_code::{Content, Outline};
use sightline_model::text::one_line;
use sightline_model::*;

const BUDGET: usize = 2000;
/// Conclusions are recalled from so many.
const RECENT_STEPS: usize = 200;

/// What to say, and the subject by which it is known, since nothing is said twice.
type Advice = Option<(String, Answer)>;

/// `level` is the verdict at which an agent that is about to stop is told.
pub async fn advise(reader: &Reader, hook: Hook, level: Verdict) -> Result<Option<String>> {
    let started = std::time::Instant::now();
    let session = SessionId::from(hook.session());
    let view = View::of_session(reader, &session, None).await?;
    let notes = reviewers_notes(&view, hook.moment()).await?;
    let advice = blocking(move || {
        let Some((projection, _)) = view.reader.wait(view.projection())? else { return Ok(None) };
        let assessment = &projection.report().assessment;
        let mut answer = Answer::default();
        Ok(match hook.moment() {
            Moment::BeforeTool => view.code.as_ref().and_then(|code| before_edit(code, &hook)),
            Moment::AfterTool => after_tool(projection),
            Moment::Stop if assessment.verdict >= level => {
                answer.say(format!("{} (this is said once):", sightline_capture::BEFORE_STOPPING));
                verdict(assessment, &mut answer);
                let reasons: Vec<&str> =
                    assessment.reasons.iter().filter(|it| it.level >= level).map(|it| it.message.as_str()).collect();
                Some((format!("stop {}", NodeId::of(&reasons)), answer))
            }
            Moment::AfterCompaction => account(projection),
            _ => None,
        })
    });
    let (subject, answer) = advice.await?.unzip();
    let knowledge = reader.sessions.knowledge();
    let is_new = knowledge.note_guidance(&session, subject.as_deref().unwrap_or_default(), started.elapsed()).await?;
    let parts = answer.filter(|_| is_new).map(|answer| answer.within(BUDGET)).into_iter().chain(notes);
    Ok(parts.reduce(|advice, notes| format!("{advice}\n{notes}")))
}

async fn reviewers_notes(view: &View, moment: Moment) -> Result<Option<String>> {
    let opening = match moment {
        Moment::Stop => format!("{}.", sightline_capture::BEFORE_STOPPING),
        Moment::AfterTool => "Sightline:".into(),
        _ => return Ok(None),
    };
    let Some((projection, _)) = view.projection().await? else { return Ok(None) };
    let notes = line_notes::take_untold(&view.reader, &view.remarks.history, &projection.summary).await?;
    Ok((!notes.is_empty())
        .then(|| format!("{opening} A reviewer asks you to address these notes:\n  {}", notes.join("\n  "))))
}

/// `moment` and the symbols make the subject, so that what was said before an edit is not said again after it.
fn about_broken_calls(moment: &str, opening: &str, findings: &[&Finding]) -> Advice {
    let mut answer = Answer::default();
    answer.say(opening);
    findings.iter().for_each(|finding| explain(finding, &mut answer));
    let causes: Vec<String> =
        findings.iter().map(|it| it.symbol.map_or(it.message.clone(), |id| id.to_string())).collect();
    (!findings.is_empty()).then(|| (format!("{moment} {}", NodeId::of(&[&causes.concat()])), answer))
}

fn broken_calls(assessment: &Assessment) -> impl Iterator<Item = &Finding> {
    assessment.reasons.iter().filter(|it| it.rule == FindingRule::BrokenCall)
}

fn before_edit(code: &Code, hook: &Hook) -> Advice {
    let call = hook.call();
    let preview = |edit: &FileEdit| {
        let full = if edit.path.starts_with('/') {
            edit.path.clone()
        } else {
            format!("{}/{}", call.cwd.as_deref().unwrap_or_default(), edit.path)
        };
        let path = full.match_indices('/').map(|(at, _)| &full[at + 1..]).find(|path| code.tree.contains_key(*path))?;
        let before = code.text(path)?;
        let after = sightline_trail::preview(&before, &edit.change)?;
        let outlines = [&before, &after].map(|text| Outline::of(path, text));
        Some((path.to_owned(), [before, after], outlines))
    };
    let edits = call.operations.iter().filter_map(|it| if let Operation::Edit(edit) = it { Some(edit) } else { None });
    let previews: Vec<_> = edits.filter_map(preview).collect();
    if previews.iter().all(|(_, _, [before, after])| before.interface == after.interface) {
        return None;
    }
    let mut graph = code.graph.clone();
    graph.update(
        previews.iter().map(|(path, [_, after], _)| (path.clone(), Some(Content::from_text(path, after)))).collect(),
    );
    let files: Vec<FileDiff<'_>> = previews
        .iter()
        .map(|(path, texts, outlines)| FileDiff {
            path,
            texts: texts.each_ref().map(|it| Some(it.as_str())),
            outlines: outlines.each_ref(),
        })
        .collect();
    let text = |path: &str| {
        previews.iter().find(|it| it.0 == path).map(|(_, [_, after], _)| after.clone()).or_else(|| code.text(path))
    };
    let assessment = assess_diff(&code.repository, &graph, &files, &text).assessment;
    about_broken_calls("edit", "Sightline: once this edit is made,", &broken_calls(&assessment).collect::<Vec<_>>())
}

/// Tells of what the latest step broke, or else of what the agent has left broken and moved on from.
fn after_tool(projection: &Projection) -> Advice {
    let assessment = &projection.report().assessment;
    let (new, earlier): (Vec<&Finding>, Vec<_>) =
        broken_calls(assessment).partition(|it| it.step == Some(projection.last_step()));
    if !new.is_empty() || earlier.is_empty() {
        return about_broken_calls("edit", "Sightline: after that edit,", &new);
    }
    let ProjectedStep { row: step, detail, .. } = projection.step(projection.last_step())?;
    let causes = assessment.changed.iter().filter(|symbol| earlier.iter().any(|it| it.symbol == Some(symbol.id)));
    let mut concerned = causes.flat_map(|symbol| symbol.callers.iter().map(|it| &it.path).chain([&symbol.path]));
    let is_mending = concerned.any(|path| detail.changes.iter().any(|it| it.target.path == *path));
    let has_moved_on = !is_mending && !matches!(step.kind, ActionKind::Analyze | ActionKind::Search);
    about_broken_calls("left", "Sightline: this is still broken.", &earlier).filter(|_| has_moved_on)
}

fn account(projection: &Projection) -> Advice {
    let step = projection.last_step();
    let assessment = &projection.report().assessment;
    let mut answer = Answer::default();
    let mut read: Vec<&Node> =
        projection.layer().of_kind(SymbolKind::File, step).filter(|it| it.attention().is_shown()).collect();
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
        projection
            .steps()
            .iter()
            .rev()
            .take(RECENT_STEPS)
            .flat_map(|step| &step.detail.findings)
            .map(|it| one_line(it, 160))
            .take(6),
    );
    answer.list("Read, latest first", read.iter().map(|node| node.qualified_name.clone()));
    verdict(assessment, &mut answer);
    (step > 0).then(|| (format!("compaction {step}"), answer))
}
