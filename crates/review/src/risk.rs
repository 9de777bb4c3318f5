//! How much a block deserves a reviewer's time, from 0 to 1.

use std::sync::LazyLock;

use regex::Regex;
use sightline_model::ChangeKind;

use crate::{Impact, Row};

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

static SENSITIVE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)auth|passw|secret|token|crypt|\b(sql|exec|eval|unsafe|subprocess|pickle|mutex|lock|transaction|permission)",
    )
});
static NO_LOGIC: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\s*(//|#|/\*|\*|(import|from|use|using|package)\s)|^\W*$"));
static BRANCH: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(if|elif|else|for|foreach|while|switch|case|match|unless)\b|&&|\|\||\?\?"));
static ERROR_PATH: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(try|catch|except|finally|throw|raise|panic|unwrap|err|defer|await)\b"));

/// With so many branches or callers, one more adds nothing.
const MANY_BRANCHES: usize = 3;
const MANY_CALLERS: usize = 5;

#[derive(Clone, Copy)]
pub(crate) enum FileKind {
    Production,
    Test,
    /// Documents, settings and data.
    Other,
}

/// `impact` is that of the block's symbol.
pub(crate) fn of(changed: &[&Row], impact: Option<&Impact>, kind: FileKind) -> f64 {
    let logic: Vec<&str> = changed
        .iter()
        .filter(|row| row.sign() == '+' && !NO_LOGIC.is_match(&row.text))
        .map(|row| row.text.as_str())
        .collect();
    let lines_with = |pattern: &Regex| logic.iter().filter(|line| pattern.is_match(line)).count();
    let callers: Vec<_> = impact.iter().flat_map(|it| &it.callers).filter(|it| !it.is_test).collect();
    let share = |part: usize, whole: usize| (part as f64 / whole.max(1) as f64).min(1.0);
    let whether = |holds: bool| f64::from(u8::from(holds));
    let signals = [
        (0.1, 1.0),
        (0.25, share(logic.len(), changed.len())),
        (0.15, share(lines_with(&BRANCH), MANY_BRANCHES)),
        (0.1, whether(lines_with(&ERROR_PATH) > 0)),
        (0.15, whether(lines_with(&SENSITIVE) > 0)),
        (0.05, share(callers.len(), MANY_CALLERS)),
        (0.05, whether(impact.is_some_and(|it| it.signature_changed || it.change == ChangeKind::Delete))),
        (0.05, whether(callers.iter().any(|it| !it.reached_by_test))),
        (0.15, whether(callers.iter().any(|it| it.shown == Some(false)))),
        (0.7, whether(callers.iter().any(|it| it.broken))),
    ];
    let weight_of_file = match kind {
        FileKind::Production => 1.0,
        FileKind::Other => 0.4,
        FileKind::Test => 0.25,
    };
    let risk = signals.iter().map(|(weight, strength)| weight * strength).sum::<f64>().min(1.0) * weight_of_file;
    (risk * 100.0).round() / 100.0
}
