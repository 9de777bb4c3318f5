//! What an output says, in each dialect that it has a trace of.

use super::dialects::{self, Dialect};
use regex::{Regex, RegexSet};
use sightline_model::text::shorten;
use std::borrow::Cow;
use std::sync::{LazyLock, OnceLock};

const MAX_FAILURES: usize = 50;
const MAX_EXCERPT_LINES: usize = 4;

pub(super) struct Reading {
    pub dialect: &'static Dialect,
    pub has_failed: bool,
    pub failing_tests: Vec<String>,
    /// As the output spells them.
    pub failing_files: Vec<String>,
    pub failing_packages: Vec<String>,
    pub excerpt: Vec<String>,
}

pub(super) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a constant")
}

fn from_line_start(source: &str) -> String {
    // The leading `\s*` of a pattern must not run over lines, and ASCII classes compile far quicker.
    format!("(?m)^(?:{})", source.replace(r"\s*", r"[ \t]*").replace(r"\w", "[0-9A-Za-z_]").replace(r"\b", r"(?-u:\b)"))
}

/// For each dialect, its `passed` and then its `failed`.
static SIGNS: LazyLock<RegexSet> = LazyLock::new(|| {
    let sources = dialects::ALL.iter().flat_map(|it| [it.passed, it.failed]).map(from_line_start);
    RegexSet::new(sources).expect("the patterns are constants")
});

/// For each dialect, its `failed` and then its `failures`, compiled when it first fails.
static DETAILS: LazyLock<Vec<OnceLock<Vec<Regex>>>> =
    LazyLock::new(|| dialects::ALL.iter().map(|_| OnceLock::new()).collect());

/// The tag that a task runner or a container puts before each line.
static DECORATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?m)\r$|^\[[a-z][0-9a-z:._-]*\] |^[@0-9a-z/._-]+[ :](?:test|build|typecheck|lint)[0-9a-z:-]*: |^[0-9a-z_-]+-[0-9]+ +\| ",
    )
});

pub(super) fn undecorated(text: &str) -> Cow<'_, str> {
    DECORATION.replace_all(text, "")
}

pub(super) fn read(text: &str) -> Vec<Reading> {
    let signs = SIGNS.matches(text);
    let reading = |(position, dialect): (usize, &'static Dialect)| {
        let has_failed = signs.matched(2 * position + 1);
        let mut reading = Reading {
            dialect,
            has_failed,
            failing_tests: Vec::new(),
            failing_files: Vec::new(),
            failing_packages: Vec::new(),
            excerpt: Vec::new(),
        };
        if has_failed {
            let sources = [dialect.failed].into_iter().chain(dialect.failures.iter().copied());
            reading.add_failures(
                text,
                DETAILS[position].get_or_init(|| sources.map(|it| pattern(&from_line_start(it))).collect()),
            );
        }
        (has_failed || signs.matched(2 * position)).then_some(reading)
    };
    dialects::ALL.iter().enumerate().filter_map(reading).collect()
}

impl Reading {
    fn add_failures(&mut self, text: &str, patterns: &[Regex]) {
        let mut line_starts = Vec::new();
        for found in patterns.iter().flat_map(|pattern| pattern.captures_iter(text).take(MAX_FAILURES)) {
            let lists = [
                ("test", &mut self.failing_tests),
                ("file", &mut self.failing_files),
                ("package", &mut self.failing_packages),
            ];
            for (group, list) in lists {
                let name = found.name(group).map(|it| shorten(it.as_str().trim(), 300));
                list.extend(name.filter(|it| !list.contains(it)));
            }
            line_starts.push(found.get_match().start());
        }
        line_starts.sort_unstable();
        line_starts.dedup();
        // The first lines name what failed, and the last sums up.
        if line_starts.len() > MAX_EXCERPT_LINES {
            line_starts.drain(MAX_EXCERPT_LINES - 1..line_starts.len() - 1);
        }
        let lines = line_starts.into_iter().filter_map(|start| text[start..].lines().next());
        self.excerpt = lines.map(|line| shorten(line.trim(), 200)).collect();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_compiles_and_none_matches_ordinary_text() {
        dialects::ALL.iter().flat_map(|it| it.failures).for_each(|it| drop(pattern(&from_line_start(it))));
        assert!(read("OK\n3 errors were fixed\nFAIL fast, and\nok then\nsrc/a.go:3: return nil\n").is_empty());
    }
}
