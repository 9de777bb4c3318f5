//! Runs linters on throwaway copies of both sides of a change, and keeps what the change introduced.
//! Unless the operator trusts the checkout, none of its configuration or code is run.

mod process;
mod tools;

pub(crate) use tools::Linter;

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use sightline_model::text::one_line;

use crate::change::Change;
use crate::{Finding, Impact, Settings, Severity, Side};
use process::{copy, execute};

const TESTS_TIME: Duration = Duration::from_secs(1800);

#[derive(Default)]
pub(crate) struct Linted {
    /// The names of those that ran.
    pub tools: Vec<String>,
    pub findings: Vec<Finding>,
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
}

impl Linted {
    pub fn add(&mut self, tool: &str, findings: Vec<Finding>) {
        self.tools.push(tool.into());
        self.findings.extend(findings);
    }
}

fn introduced(
    linter: Linter,
    program: &Path,
    change: &Change,
    paths: &BTreeSet<&str>,
    settings: &Settings,
) -> Result<Vec<Finding>> {
    let lint = |side: Side, paths: BTreeSet<&str>| {
        let copy = copy(change, side, |path| settings.trust || linter.compiles() || linter.reads(path, settings))?;
        let found = linter.run(program, copy.path(), &paths, settings)?;
        // Messages may name line numbers, which move.
        let key = |it: &Finding| {
            let line = std::fs::read_to_string(copy.path().join(&it.path))
                .ok()?
                .lines()
                .nth(it.line as usize - 1)?
                .trim()
                .to_owned();
            Some((change.old_path(&it.path).to_owned(), it.claim(), line))
        };
        anyhow::Ok(found.into_iter().map(|it| (key(&it), it)).collect::<Vec<_>>())
    };
    let (old, new) = rayon::join(
        || lint(Side::Old, paths.iter().map(|it| change.old_path(it)).collect()),
        || lint(Side::New, paths.clone()),
    );
    let mut new = new?;
    let old = old.unwrap_or_default();
    for (key, _) in old {
        new.iter().position(|it| it.0 == key).map(|at| new.remove(at));
    }
    Ok(new.into_iter().map(|(_, finding)| change.anchored(finding)).collect())
}

pub(crate) fn lint(change: &Change, settings: &Settings, impact: &[Impact]) -> Linted {
    let mut linted = Linted::default();
    let is_required = settings.linters.is_some();
    for &linter in settings.linters.as_deref().unwrap_or(&Linter::ALL) {
        let edited = change.files.iter().filter(|it| !it.hunks.is_empty()).map(|it| it.entry.path.as_str());
        let callers =
            impact.iter().filter(|it| it.signature_changed).flat_map(|it| &it.callers).map(|it| it.path.as_str());
        let paths: BTreeSet<&str> = edited.chain(callers).filter(|it| linter.reads(it, settings)).collect();
        if paths.is_empty() {
            continue;
        }
        let name = linter.name();
        let installed = which::which_global(linter.program())
            .ok()
            .filter(|it| settings.trust || !it.starts_with(change.checkout.root()));
        let (excuse, is_error) = match installed {
            _ if linter == Linter::Clippy && !settings.trust => {
                ("it runs the checkout's build scripts, so it needs `review_trust`".into(), is_required)
            }
            None => ("it is not installed".into(), is_required),
            Some(program) => match introduced(linter, &program, change, &paths, settings) {
                Ok(findings) => {
                    linted.add(name, findings);
                    continue;
                }
                Err(error) => (format!("{error:#}"), is_required || !linter.compiles()),
            },
        };
        if is_error { &mut linted.errors } else { &mut linted.warnings }.push(format!("{name} did not run: {excuse}"));
    }
    linted
}

pub(crate) fn test(change: &Change, command: &str) -> Result<Option<Finding>> {
    let copy = copy(change, Side::New, |_| true)?;
    let (code, output, errors) = execute(Command::new("sh").args(["-c", command]), copy.path(), TESTS_TIME)?;
    ensure!(code != 127, "{}", one_line(&errors, 300));
    let last: Vec<&str> = output.lines().chain(errors.lines()).rev().take(8).collect();
    let message = format!("The tests fail: {}", one_line(&last.into_iter().rev().collect::<Vec<_>>().join(" "), 800));
    let path = change.files.first().map(|it| it.entry.path.clone()).unwrap_or_default();
    let category = "correctness".into();
    let source = "tests".into();
    Ok((code != 0).then(|| {
        change.anchored(Finding {
            path,
            line: 1,
            severity: Severity::High,
            category,
            message,
            confidence: 1.0,
            source,
            ..Finding::default()
        })
    }))
}
