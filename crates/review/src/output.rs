//! A review as text, Markdown, SARIF, or the events of a session.

use serde_json::{Value, json};
use sightline_model::text::{count, one_line};
use sightline_model::url_encode;

use crate::{ExplainedHunk, FileStatus, Finding, Review, Side, Status, Usage};

pub const EXPLAINED_HUNKS: &str = "Who wrote each hunk, and why";

pub fn headline(review: &Review) -> String {
    let findings = count(review.findings.len(), "finding");
    match review.status {
        Status::Complete => format!("Reviewed: {findings}"),
        Status::StaticOnly => format!("Reviewed without a model: {findings}"),
        Status::Incomplete => format!("Not fully reviewed: {findings} so far"),
    }
}

pub fn spent(usage: &Usage) -> String {
    let cost = usage.cost_usd.map(|it| format!(", ${it:.4}")).unwrap_or_default();
    let model = format!(
        "{} ({} from the cache), {} tokens in and {} out{cost}, ",
        count(usage.calls, "model call"),
        usage.cached,
        usage.input_tokens,
        usage.output_tokens
    );
    format!("{}{:.1} s", if usage.calls + usage.cached > 0 { &model } else { "" }, usage.milliseconds as f64 / 1000.0)
}

pub fn place(finding: &Finding) -> String {
    format!("{}:{}{}", finding.path, finding.line, if finding.side == Side::Old { " (removed line)" } else { "" })
}

/// All but the findings, as titled lists. None is empty.
pub fn sections(review: &Review) -> Vec<(&'static str, Vec<String>)> {
    let left_out = review.files.iter().filter(|it| it.status != FileStatus::Reviewed);
    let untested = review.impact.iter().flat_map(|impact| {
        let callers = impact.callers.iter().filter(|it| !it.reached_by_test && !it.updated);
        callers.map(|it| format!("{}:{} `{}` calls `{}`", it.path, it.line, it.name, impact.name))
    });
    let unexplained = review.unexplained.iter().filter(|_| !review.sessions.is_empty());
    let checklist = review.checklist.iter().filter(|_| review.status != Status::StaticOnly);
    let explained = review.hunks.iter().map(|ExplainedHunk { place, origin }| {
        let reason = origin.reason.as_ref().map_or("The log gives no reason.".into(), |it| one_line(&it.text, 200));
        format!(
            "{}:{}-{}, step {} of {}: {reason}",
            place.path, place.start_line, place.end_line, origin.step, origin.session_id
        )
    });
    let by_sessions = review
        .sessions
        .iter()
        .filter(|it| !it.checks.is_empty())
        .map(|it| format!("{}: {}", one_line(&it.title, 60), it.checks.join("; ")));
    let by_review = (!review.tools.is_empty()).then(|| format!("This review: {}", review.tools.join(", ")));
    let all: [(_, Vec<String>); 9] = [
        ("Why it is incomplete", review.errors.clone()),
        (
            "Files not reviewed",
            left_out.map(|it| format!("{}: {}", it.path, it.reason.as_deref().unwrap_or_default())).collect(),
        ),
        (
            "Files renamed",
            review
                .files
                .iter()
                .filter_map(|it| Some(format!("{} to {}", it.renamed_from.as_ref()?, it.path)))
                .collect(),
        ),
        ("What was checked", by_review.into_iter().chain(by_sessions).collect()),
        ("Affected callers that no test reaches", untested.collect()),
        (
            "Sessions",
            review
                .sessions
                .iter()
                .map(|it| format!("{} ({}, {}, matched by {})", it.title, it.id, it.verdict.as_str(), it.matched_by))
                .collect(),
        ),
        (EXPLAINED_HUNKS, explained.collect()),
        (
            "Hunks that no session explains",
            unexplained.map(|it| format!("{}:{}-{}", it.path, it.start_line, it.end_line)).collect(),
        ),
        (
            "Checklist",
            checklist.map(|(item, coverage)| format!("{item}: {}", coverage.as_str().replace('_', " "))).collect(),
        ),
    ];
    all.into_iter().filter(|it| !it.1.is_empty()).collect()
}

pub fn doubt_about_rule(finding: &Finding) -> Option<String> {
    Some(format!("People have dismissed {} findings of this rule here.", finding.rule_dismissed.as_ref()?))
}

pub fn text(review: &Review) -> String {
    let mut lines = vec![review.title.clone(), headline(review)];
    for it in &review.findings {
        let title = format!("{}  {}  ({}, {})", it.severity.as_str().to_uppercase(), place(it), it.category, it.source);
        lines.extend([String::new(), title, format!("  {}", one_line(&it.message, 2000)), format!("  > {}", it.quote)]);
        lines.extend(it.fix.iter().flat_map(|fix| fix.lines()).map(|line| format!("  + {}", line.trim())));
        lines.extend(doubt_about_rule(it).map(|doubt| format!("  {doubt}")));
    }
    for (title, rows) in sections(review) {
        lines.extend([String::new(), title.into()].into_iter().chain(rows.iter().map(|row| format!("  {row}"))));
    }
    lines.extend([String::new(), spent(&review.usage)]);
    // Text from a diff or a model must not steer the terminal.
    lines.iter().map(|line| line.replace(char::is_control, " ")).collect::<Vec<_>>().join("\n")
}

/// One line that mentions nobody, links nowhere, runs no quick action and holds no markup but code spans.
pub(crate) fn inert(text: &str) -> String {
    let line = one_line(text, 4000)
        .replace('@', "@\u{200b}")
        .replace("://", ":\u{200b}//")
        .replace("www.", "www\u{200b}.")
        .replace("<!--", "<\u{200b}!--");
    let spans: Vec<&str> = line.split('`').collect();
    let escape = |letter: char| match letter {
        '<' => "&lt;".into(),
        '&' => "&amp;".into(),
        '#' | '!' => format!("\\{letter}\u{200b}"),
        '\\' | '*' | '_' | '[' | ']' | '~' | '|' => format!("\\{letter}"),
        _ => String::from(letter),
    };
    let span = |(at, text): (usize, &&str)| match at % 2 == 1 && at + 1 < spans.len() && !text.trim().is_empty() {
        true => format!("`{text}`\u{200b}"),
        false => text.chars().map(escape).collect(),
    };
    spans.iter().enumerate().map(span).collect()
}

pub(crate) fn comment(finding: &Finding) -> String {
    format!(
        "**{}** ({}, {}): {}{}",
        finding.severity.as_str(),
        inert(&finding.category),
        inert(&finding.source),
        inert(&finding.message),
        doubt_about_rule(finding).map(|doubt| format!(" {doubt}")).unwrap_or_default()
    )
}

/// To a review's page.
pub fn link(server: &str, number: i64) -> String {
    format!("{server}/reviews/{number}")
}

/// What a summary may show and lead to.
#[derive(Clone, Copy)]
pub struct Audience<'a> {
    /// The address of the server that has the sessions.
    pub server: Option<&'a str>,
    pub quotes_requests: bool,
}

/// Each request with the hunks that it led to. A reason stays on the server, behind its link.
fn by_request(review: &Review, Audience { server, quotes_requests }: Audience<'_>) -> String {
    let mut requests: Vec<(Option<&str>, Vec<String>)> = Vec::new();
    for ExplainedHunk { place, origin } in &review.hunks {
        let name = inert(&format!("`{}:{}`", place.path, place.start_line));
        let link = server.map(|server| {
            format!(" ([why]({server}/sessions/{}?step={}))", url_encode(&origin.session_id), origin.step)
        });
        let entry = name + &link.unwrap_or_default();
        let request = origin.request.as_ref().map(|why| why.text.as_str());
        match requests.iter_mut().find(|(known, _)| *known == request) {
            Some((_, hunks)) => hunks.push(entry),
            None => requests.push((request, vec![entry])),
        }
    }
    let item = |(number, (request, hunks)): (usize, &(Option<&str>, Vec<String>))| {
        let words =
            request.filter(|_| quotes_requests).map_or(format!("Request {number}"), |it| inert(&one_line(it, 300)));
        format!("{number}. \u{200b}{words}\n   - {}\n", hunks.join(", "))
    };
    let items: String = (1..).zip(&requests).map(item).collect();
    if items.is_empty() { items } else { format!("\n#### The change, by request\n\n{items}") }
}

/// `listed` picks the findings that have no inline comment.
pub fn markdown(review: &Review, audience: Audience<'_>, listed: impl Fn(&Finding) -> bool) -> String {
    let mut text = format!("### Sightline\n\n{}\n\n", headline(review));
    text.extend(
        review
            .findings
            .iter()
            .filter(|it| listed(it))
            .map(|it| format!("- {} {}\n", inert(&format!("`{}`", place(it))), comment(it))),
    );
    text += &by_request(review, audience);
    for (title, rows) in sections(review).into_iter().filter(|(title, _)| *title != EXPLAINED_HUNKS) {
        text += &format!("\n#### {title}\n\n");
        text.extend(rows.iter().map(|row| format!("- \u{200b}{}\n", inert(row))));
    }
    format!("{text}\n{}", spent(&review.usage))
}

pub fn sarif(review: &Review) -> Value {
    crate::sarif::write(review)
}

/// The run as a session of its own, with a step for each node.
pub fn events(review: &Review, session: &str) -> Value {
    let opening = json!({"session_id": session, "seq": 0, "title": format!("Review: {}", review.title), "prompt": format!("Review {}", review.title)});
    let steps = (1..).zip(&review.trace).map(|(seq, run)| {
        json!({
            "session_id": session, "seq": seq, "tool_name": format!("review_{}", run.node), "action_type": "ANALYZE",
            "input": {"description": run.input}, "duration_ms": run.usage.milliseconds,
            // An event's error is shown where it has no output.
            "output": (!run.failed).then_some(&run.output),
            "error": run.failed.then(|| run.details.join("; ")), "intent": format!("{}: {}", run.node, run.output),
        })
    });
    // What goes wrong after the pipeline, as in posting, is in no node.
    let is_unexplained = review.status == Status::Incomplete && review.trace.iter().all(|run| !run.failed);
    let ending = is_unexplained.then(|| {
        json!({"session_id": session, "seq": review.trace.len() + 1, "tool_name": "review_end", "action_type": "ANALYZE", "error": review.errors.join("; ")})
    });
    [opening].into_iter().chain(steps).chain(ending).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn model_text_mentions_nobody_and_runs_nothing() {
        let text = super::inert(
            "Ask @all\n/close\r/merge ![x](https://x.test) <img> closes #1 <!-- sightline:summary --> `a_b`",
        );
        assert!(!["\n", "\r", "@all", "<img", "#1", "<!--", "https://"].iter().any(|it| text.contains(it)), "{text}");
        assert!(text.contains("`a_b`"));
    }
}
