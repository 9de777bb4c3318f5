//! Pieces of the sentences that findings are made of.

use crate::{Facts, Run};
use sightline_model::text::{one_line, shorten};
use sightline_model::{Evidence, Finding, FindingRule, NodeId};

pub(crate) fn finding(rule: FindingRule, message: String, advice: &str) -> Finding {
    Finding { rule, level: rule.level(), message, advice: advice.into(), ..Finding::default() }
}

/// Gives a finding its evidence, and the place of the first piece that has one.
pub(crate) fn with_evidence(finding: Finding, evidence: Vec<Evidence>) -> Finding {
    let first = evidence.iter().find(|it| it.path.is_some());
    Finding { path: first.and_then(|it| it.path.clone()), line: first.and_then(|it| it.line), evidence, ..finding }
}

pub(crate) fn code(text: &str) -> String {
    format!("`{}`", one_line(&text.replace('`', "'"), 80))
}

/// "`a`", "`a` and `b`", or "`a` and 2 more". Repeats are left out.
pub(crate) fn list<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut distinct: Vec<&str> = Vec::new();
    for name in names {
        if !distinct.contains(&name) {
            distinct.push(name);
        }
    }
    match distinct[..] {
        [] => String::new(),
        [only] => code(only),
        [first, second] => format!("{} and {}", code(first), code(second)),
        [first, ..] => format!("{} and {} more", code(first), distinct.len() - 1),
    }
}

pub(crate) fn line_of_code(facts: &Facts<'_>, path: &str, line: u32, symbol: Option<NodeId>) -> Evidence {
    let text = facts.witness.line(path, line).map(|it| shorten(it.trim(), 200)).unwrap_or_default();
    Evidence { path: Some(path.into()), line: Some(line), symbol, step: None, text }
}

pub(crate) fn output_of(run: &Run) -> Vec<Evidence> {
    let line = |text: &String| Evidence { step: Some(run.check.step), text: text.clone(), ..Evidence::default() };
    run.excerpt.iter().map(line).collect()
}
