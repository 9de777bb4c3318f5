//! One review: findings, impact, the diff, and the pipeline's trace.

use serde_json::json;
use sightline_model::Verdict;
use sightline_model::page::{Block, CodeLine, Page};
use sightline_model::text::{count, one_line};
use sightline_query::{Reader, Result};
use sightline_review::{Decision, ExplainedHunk, FileDiff, Finding, Review, Row, Severity, output};

use super::{decisions, pictures, review_in, standing};
use crate::Address;
use crate::blocks::*;

const MAX_FINDINGS: usize = 300;
const MAX_DIFF_ROWS: usize = 6000;

pub fn review(reader: &Reader, number: &str) -> Result<Page> {
    let row = reader.wait(reader.review(number))?;
    let decisions = decisions(reader, &row)?;
    let stored = review_in(&row);
    let standing = standing(&row, stored.as_ref());
    let review = stored.unwrap_or_else(|| Review { title: row.subject.clone(), ..Review::default() });
    let mut blocks = vec![
        heading(1, &review.title),
        Block::Line(
            String::new(),
            vec![standing, muted(format!("· {} · {}", row.subject, output::spent(&review.usage)))],
        ),
    ];
    blocks.extend(review.errors.iter().map(|error| banner(label(error), Verdict::Red)));
    blocks.extend(review.warnings.iter().map(aside));
    let decision =
        |it: &Finding| decisions.get(&it.fingerprint).and_then(|word| Decision::from_word(word)).unwrap_or_default();
    let (dismissed, open): (Vec<_>, Vec<_>) =
        review.findings.iter().partition(|it| decision(it) == Decision::Dismissed);
    let cards = |findings: &[&Finding]| {
        findings.iter().take(MAX_FINDINGS).map(|it| card(&review, it, row.id, decision(it))).collect::<Vec<_>>()
    };
    let more = (open.len() > MAX_FINDINGS)
        .then(|| line(label("The rest are in the JSON").href(format!("/api/reviews/{}", row.id))));
    let sessions_of = review.sessions.iter().map(|it| {
        vec![
            label(&it.title).href(Address::of_session(&it.id)),
            verdict(it.verdict),
            muted(format!("matched by {}", it.matched_by)),
        ]
    });
    let lists = output::sections(&review)
        .into_iter()
        .filter(|it| !["Sessions", "Why it is incomplete", output::EXPLAINED_HUNKS].contains(&it.0));
    let lists = lists.filter_map(|(title, items)| {
        fold(format!("{title} ({})", items.len()), false, rows(items.into_iter().map(|it| vec![label(it)]), 200))
    });
    let mut room = MAX_DIFF_ROWS;
    let diffs = review.diffs.iter().filter(|it| !it.hunks.is_empty()).filter_map(|it| file(&review, it, &mut room));
    let parts = [
        section("Findings", cards(&open).into_iter().chain(more)),
        fold(format!("Dismissed ({})", dismissed.len()), false, cards(&dismissed)),
        section("Impact", pictures::impact(&review)),
        section("Written by", rows(sessions_of, 50)),
        section("Notes", lists),
        section("The diff", diffs),
        section("Pipeline", pipeline(&review, row.session.as_deref())),
    ];
    blocks.extend(parts.into_iter().flatten());
    Ok(Page { title: review.title, blocks, drawing: None })
}

fn code_line(row: &Row, is_lit: bool) -> CodeLine {
    let class = match row.sign() {
        _ if is_lit => "lit",
        '+' => "added",
        '-' => "removed",
        _ => "",
    };
    CodeLine {
        number: Some(row.position().1),
        class: class.into(),
        spans: vec![(String::new(), format!("{}{}", row.sign(), row.text))],
    }
}

fn card(review: &Review, finding: &Finding, id: i64, decision: Decision) -> Block {
    let level = if finding.severity >= Severity::High { "red" } else { "amber" };
    let about = format!(
        "{} · {} · {:.0}% · {}",
        finding.category,
        finding.source,
        finding.confidence * 100.0,
        decision.as_str()
    );
    let is_it = |row: &Row| row.position() == (finding.side, finding.line);
    let mut hunks = review.diffs.iter().filter(|it| it.path == finding.path).flat_map(|it| &it.hunks);
    let near = hunks.find_map(|rows| {
        Some(
            rows.iter()
                .skip(rows.iter().position(is_it)?.saturating_sub(3))
                .take(7)
                .map(|row| code_line(row, is_it(row)))
                .collect(),
        )
    });
    let quoted = || {
        vec![code_line(&Row { old: Some(finding.line), new: Some(finding.line), text: finding.quote.clone() }, true)]
    };
    let choices = [(Decision::Accepted, "Accept"), (Decision::Dismissed, "Dismiss"), (Decision::Open, "Reopen")]
        .into_iter()
        .filter(|it| it.0 != decision);
    let form = |(made, name): (Decision, &str)| {
        post(
            &format!("/api/reviews/{id}/decisions"),
            json!({"fingerprint": finding.fingerprint, "decision": made}),
            Vec::new(),
            name,
        )
    };
    let blocks = vec![
        Block::Line(
            String::new(),
            vec![label(finding.severity.as_str()).class(level), code(&output::place(finding)), muted(about)],
        ),
        line(label(&finding.message)),
        Block::Code("source".into(), near.unwrap_or_else(quoted)),
        Block::Group("choices".into(), String::new(), choices.map(form).collect()),
    ];
    Block::Group("finding".into(), String::new(), blocks)
}

/// The step that wrote a hunk, and its reason.
fn origin(review: &Review, path: &str, rows: &[Row]) -> Option<Block> {
    let starts_here = |it: &&ExplainedHunk| {
        it.place.path == path && rows.iter().any(|row| row.position() == (it.place.side, it.place.start_line))
    };
    let origin = &review.hunks.iter().find(starts_here)?.origin;
    let title = &review.sessions.iter().find(|it| it.id == origin.session_id)?.title;
    let link = Address::of_session(&origin.session_id).with("step", origin.step);
    let reason = origin.reason.as_ref().map_or("The log gives no reason.".into(), |it| one_line(&it.text, 300));
    Some(Block::Line(
        String::new(),
        vec![label(format!("Step {} of {}", origin.step, one_line(title, 60))).href(link), muted(reason)],
    ))
}

fn file(review: &Review, diff: &FileDiff, room: &mut usize) -> Option<Block> {
    let is_lit =
        |row: &Row| review.findings.iter().any(|it| it.path == diff.path && (it.side, it.line) == row.position());
    let size: usize = diff.hunks.iter().map(Vec::len).sum();
    let content = match room.checked_sub(size).inspect(|left| *room = *left) {
        Some(_) => diff
            .hunks
            .iter()
            .flat_map(|rows| {
                let lines = rows.iter().map(|row| code_line(row, is_lit(row))).collect();
                origin(review, &diff.path, rows).into_iter().chain([Block::Code("source".into(), lines)])
            })
            .collect(),
        None => vec![aside(format!("{}, which this page has no room for.", count(size, "line")))],
    };
    fold(&diff.path, review.diffs.len() <= 5, content)
}

fn pipeline(review: &Review, session: Option<&str>) -> Vec<Block> {
    if review.trace.is_empty() {
        return Vec::new();
    }
    let passes = review.trace.iter().map(|run| {
        let name = label(&run.node).class(if run.failed { "red" } else { "" }).title(run.details.join("; "));
        vec![vec![name], vec![label(&run.input)], vec![label(&run.output)], vec![muted(output::spent(&run.usage))]]
    });
    let dropped = review.dropped.iter().map(|it| {
        vec![
            code(&output::place(&it.finding)),
            label(&it.finding.message),
            muted(format!("{}: {}", it.node, it.reason)),
        ]
    });
    let blocks = [
        Some(pictures::pipeline(review)),
        Some(table(&["Node", "Input", "Output", "Used"], passes)),
        fold(format!("Dropped ({})", review.dropped.len()), true, rows(dropped, 200)),
        session.map(|id| line(label("This run as a session").href(Address::of_session(id)))),
    ];
    blocks.into_iter().flatten().collect()
}
