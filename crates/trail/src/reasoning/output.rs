//! Names in what a tool gave back: in stack traces, compiler messages and test results, and in the comments of source.

use super::names::{Found, Name, Origin, Sense, is_distinctive};
use super::pattern;
use crate::replay::StepRecord;
use crate::script::ScriptStep;
use crate::shell::Action;
use regex::Regex;
use sightline_capture::Operation;
use std::sync::LazyLock;

/// Of a longer output, this much is read from each end.
const MAX_BYTES: usize = 32 << 10;
const MAX_FROM_FAILURES: usize = 60;
const MAX_FROM_COMMENTS: usize = 40;

/// A frame of Python, JavaScript, Java, C#, Rust, Ruby or Go, or a failed test. One group holds the name.
static FRAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"(?m-u)(?:", line \d+,|\.py:\d+:) in (\w+)\r?$|^[ \t]*at (?:async |new )?([\w$.]+) ?\("#,
        r"|^[ \t]*\d+: +(\w+(?:::\w+)+)|:\d+:in [`']([\w:#.]+)|^(?:[\w.-]+/)*(\w+\.(?:\(\*?\w+\)\.)?\w+)\([{}\w, .?]*\)\r?$",
        r"|--- FAIL: (\w+)|^(?:FAILED|ERROR) [\w./-]+::([\w:]+)|^(?:FAIL|ERROR): (\w+) \(|^test ([\w:]+) \.\.\. FAILED",
    ))
});
static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^.*(?:(?-u:[Ee]rror(?:\[\w+\]| \w+\d+)?:|Exception:|warning:|panic:|\.go:\d+:\d+: )).*$")
});
static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r#"['"‘]((?-u:[A-Za-z_][\w.:]*))(?:\(\))?['"’]"#));
static COMMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)(?:(?:^|[ \t→:])(?://[/!]?|#|/\*\*?)|(?:^|[\t→]) +\*) (.+)$"));

pub(super) fn names(step: &ScriptStep, record: &StepRecord) -> Vec<Name> {
    let text = step.text();
    let operations = &step.call.operations;
    if step.continues.is_some() || text.is_empty() || operations.iter().any(|it| matches!(it, Operation::Definition(_)))
    {
        return Vec::new();
    }
    let head = text.floor_char_boundary(MAX_BYTES);
    let ends = [&text[..head], &text[text.ceil_char_boundary(text.len().saturating_sub(MAX_BYTES)).max(head)..]];
    let looks = |action: &Action| {
        matches!(action, Action::View(_) | Action::Search { .. } | Action::List(_) | Action::Diff { .. })
    };
    let only_looks = operations.iter().any(|it| matches!(it, Operation::Read { .. } | Operation::Search { .. }))
        || !step.effects.is_empty() && step.effects.iter().all(|it| looks(&it.action));
    let mut names = if only_looks { Vec::new() } else { in_failures(ends) };
    if !record.shown.is_empty() {
        let mut found = Found::new(Origin::Comment);
        ends.iter().flat_map(|text| COMMENT.captures_iter(text)).for_each(|comment| found.line(&comment[1]));
        let is_telling = |name: &Name| name.sense != Sense::File && is_distinctive(name.last());
        names.extend(found.names.into_iter().filter(is_telling).take(MAX_FROM_COMMENTS));
    }
    names
}

fn in_failures(texts: [&str; 2]) -> Vec<Name> {
    let mut found = Found::new(Origin::Failure);
    for text in texts {
        for frame in FRAME.captures_iter(text).take(MAX_FROM_FAILURES) {
            let name = frame.iter().skip(1).flatten().next().map_or("", |it| it.as_str());
            // A frame called `run` or `main` is as likely a library's; its file and line are read elsewhere.
            if is_distinctive(name) {
                found.push(&name.replace(['(', ')', '*'], ""), Sense::Callable, true);
            }
        }
        for complaint in COMPLAINT.find_iter(text).take(MAX_FROM_FAILURES) {
            found.line(&QUOTED.replace_all(complaint.as_str(), "`$1`"));
        }
    }
    found.names.into_iter().filter(|name| name.sense != Sense::File).take(MAX_FROM_FAILURES).collect()
}
