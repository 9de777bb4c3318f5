//! A report, for a person at a terminal.

use super::terminal::Page;
use sightline_model::text::{count, one_line};
use sightline_model::*;

const MAX_CALLERS: usize = 8;
const MAX_EVIDENCE: usize = 6;

pub(super) fn render(report: &Report) -> String {
    let mut page = Page::new();
    let Report { assessment, base, .. } = report;
    page.plain(report.title.clone());
    let facts = [report.session_id.to_string(), report.format.clone(), count(report.tool_calls, "tool call")];
    page.plain(
        facts
            .into_iter()
            .chain(report.branch.clone())
            .chain(report.spending.usage.brief())
            .collect::<Vec<_>>()
            .join(" · "),
    );
    page.plain(format!(
        "Base: {}{}",
        base.commit.as_ref().map(|it| format!("{it:.10}, ")).unwrap_or_default(),
        base.source.explain()
    ));
    if base.source == BaseSource::None {
        page.plain("      Pass --repo with a clone to find the callers.".into());
    }
    page.plain(String::new());
    verdict(&mut page, assessment);
    let (tests, production): (Vec<_>, Vec<_>) = assessment.changed.iter().partition(|symbol| symbol.is_test);
    let mut last_why = None;
    for symbol in production {
        symbol_block(&mut page, symbol, std::mem::replace(&mut last_why, symbol.why.as_ref()) == symbol.why.as_ref());
    }
    page.section(
        "Test code changed",
        tests.iter().map(|it| format!("{} {}  {}", it.change.past_tense(), it.qualified_name, it.path)),
    );
    let size = |file: &ChangedFile| {
        if file.content_known { format!("+{} −{}", file.added, file.removed) } else { "content unknown".into() }
    };
    page.section(
        "Files",
        assessment.changed_files.iter().map(|it| format!("{} {}  {}", it.change.past_tense(), it.path, size(it))),
    );
    let scope = |it: &Assessment, label: String| {
        format!("{:5}  {}  {label}", it.verdict.as_str(), count(it.changed.len(), "symbol"))
    };
    let turns = report.turns.iter().filter(|turn| report.turns.len() > 1 && !turn.assessment.changed_files.is_empty());
    page.section(
        "Turns",
        turns.map(|it| scope(&it.assessment, format!("{}. {}", it.number, one_line(&it.prompt, 70)))),
    );
    let subject = |it: &CommitReport| {
        format!(
            "{} {}",
            it.commit.as_deref().unwrap_or("?"),
            one_line(it.message.lines().next().unwrap_or_default(), 70)
        )
    };
    page.section("Commits", report.commits.iter().map(|it| scope(&it.assessment, subject(it))));
    let incoming = |it: &Segment| {
        format!("from step {}, after {}: {}", it.first_step, it.cause, count(it.incoming_files.len(), "file"))
    };
    page.section(
        "Came in from elsewhere",
        report.segments.iter().filter(|it| !it.incoming_files.is_empty()).map(incoming),
    );
    page.section("Changed by no tool call", report.unattributed_files.iter().cloned());
    page.section("Undone", report.undone.iter().map(undone));
    page.finish()
}

fn undone(Undone { step, path, undone_at, objection }: &Undone) -> String {
    let objection = objection.as_ref().map(|it| format!(", after: {}", one_line(&it.text, 100))).unwrap_or_default();
    format!("{path}: step {step}, at step {undone_at}{objection}")
}

fn verdict(page: &mut Page, assessment: &Assessment) {
    let counts = assessment.counts();
    let headlines = counts.headlines().map(|(strong, rest, _)| format!("{strong} {rest}").trim_end().to_owned());
    let level = Some(counts.verdict).filter(|_| !counts.changed_nothing());
    page.line(level, format!("{} ({})  {}", counts.badge(), counts.verdict.as_str(), headlines.join(" · ")));
    let at_step = |step: Option<u32>| step.map(|it| format!(" (step {it})")).unwrap_or_default();
    let (leading, rest) = assessment.leading_findings();
    if leading.is_empty() {
        page.plain(format!("  {}", assessment.all_clear()));
    }
    for finding in leading {
        page.plain(String::new());
        page.line(
            Some(finding.level),
            format!("  {}: {}{}", finding.rule.as_str(), finding.message, at_step(finding.step)),
        );
        finding
            .evidence
            .iter()
            .take(MAX_EVIDENCE)
            .for_each(|it| page.plain(format!("      {}", it.cite().replace('\t', " "))));
        if finding.evidence.len() > MAX_EVIDENCE {
            page.plain(format!("      and {} more, which --json lists", finding.evidence.len() - MAX_EVIDENCE));
        }
        page.plain(format!("    → {}", finding.advice));
    }
    page.section("Also", rest.iter().map(|it| format!("{}: {}{}", it.rule.as_str(), it.message, at_step(it.step))));
    page.section("Worth knowing", assessment.notes.iter().map(|it| format!("{}{}", it.message, at_step(it.step))));
}

fn symbol_block(page: &mut Page, symbol: &ChangedSymbol, repeats_why: bool) {
    let note = match (&symbol.renamed_from, symbol.extent) {
        (Some(old), _) => format!("  (was {old})"),
        _ if symbol.signature_changed => "  (signature)".into(),
        (_, Extent::Cosmetic) => "  (comments or layout)".into(),
        _ => String::new(),
    };
    page.plain(String::new());
    page.plain(format!(
        "{} {}  {}:{}{note}",
        symbol.change.past_tense(),
        symbol.qualified_name,
        symbol.path,
        symbol.line
    ));
    page.plain(match &symbol.why {
        Some(_) if repeats_why => "  Why: as above".into(),
        Some(why) => format!("  Why: {} ({})", one_line(&why.text, 300), why.source.explain()),
        None => "  Why: the log gives no reason".into(),
    });
    if !symbol.affects_callers() {
        return;
    }
    let (tests, production): (Vec<_>, Vec<_>) =
        symbol.callers.iter().partition(|caller| caller.is_test && caller.finding.is_none());
    for caller in production.iter().take(MAX_CALLERS) {
        let text = format!(
            "  {} {}  {}:{}  {}",
            if caller.finding.is_some() { '!' } else { '·' },
            caller.qualified_name,
            caller.path,
            caller.line,
            caller.standing()
        );
        page.line(caller.finding.map(FindingRule::level), text);
    }
    let notes = [
        (production.len() > MAX_CALLERS).then(|| count(production.len() - MAX_CALLERS, "more caller")),
        (!tests.is_empty()).then(|| {
            format!(
                "{} in tests, {} never seen",
                count(tests.len(), "caller"),
                tests.iter().filter(|it| !it.was_seen()).count()
            )
        }),
        (!symbol.possible_callers.is_empty()).then(|| format!("{} more possible", symbol.possible_callers.len())),
        symbol.callers_unknown.as_ref().map(|reason| format!("callers unknown: {reason}")),
        (symbol.callers.is_empty() && symbol.callers_complete).then(|| "no caller in the repository".into()),
    ];
    notes.into_iter().flatten().for_each(|note| page.plain(format!("  · {note}")));
}
