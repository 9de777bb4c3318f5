//! LCOV reports. Lines move, so a report is kept as the symbols that it found run and not run.

use crate::View;
use crate::{Error, Result};
use sightline_model::Right;
use sightline_model::SymbolKind;
use std::collections::BTreeMap;

pub use sightline_assess::Coverage;

/// For each file, whether each line with code on it was run.
fn parse(report: &str) -> Result<BTreeMap<String, BTreeMap<u32, bool>>> {
    let mut files = BTreeMap::<String, BTreeMap<u32, bool>>::new();
    let mut current = None;
    for (number, line) in (1..).zip(report.trim_start_matches('\u{feff}').lines()) {
        let (key, value) = line.trim().split_once(':').unwrap_or_default();
        if key.eq_ignore_ascii_case("SF") {
            current = Some(files.entry(value.trim().replace('\\', "/")).or_default());
        } else if key.eq_ignore_ascii_case("DA") {
            let mut fields = value.split(',').map(str::trim);
            let place = fields.next().and_then(|it| it.parse().ok());
            let runs = fields.next().and_then(|it| it.parse::<f64>().ok());
            let ((file, place), runs) = current.as_mut().zip(place).zip(runs).ok_or_else(|| {
                Error::Invalid(format!("line {number}: `DA:LINE,COUNT` was expected, after an `SF:` line"))
            })?;
            *file.entry(place).or_default() |= runs > 0.0;
        }
    }
    if files.is_empty() {
        Err(Error::Invalid("this is no LCOV report: it has no `SF:` line".into()))
    } else {
        Ok(files)
    }
}

/// Replaces the repository's report, and returns how many symbols it tells of. It blocks.
pub fn import(view: &View, report: &str) -> Result<usize> {
    view.reader.access().require(Right::Correct)?;
    let code = view.code()?;
    let mut coverage = Coverage::new();
    for (written, lines) in parse(report)? {
        let mut endings =
            [written.as_str()].into_iter().chain(written.match_indices('/').map(|(at, _)| &written[at + 1..]));
        let Some((file, text)) = endings.find_map(|path| code.graph.file(path).zip(code.text(path))) else { continue };
        let source: Vec<&str> = text.lines().collect();
        for symbol in file.contents().filter(|it| it.kind() != SymbolKind::Class) {
            // Loading a module runs the line that defines a function, and not the function.
            let (first, last) = symbol.lines();
            let defined = (first..=last)
                .find(|&line| source.get(line as usize - 1).is_some_and(|it| it.contains(symbol.name())))
                .unwrap_or(first);
            let mut body = lines.range((defined + 1).min(last)..=last).peekable();
            coverage.extend(
                body.peek().is_some().then(|| (symbol.id(&view.repository), body.any(|(_, &was_run)| was_run))),
            );
        }
    }
    if coverage.is_empty() {
        return Err(Error::Invalid("none of the report's files is in this repository".into()));
    }
    view.reader.wait(view.reader.sessions.knowledge().put_coverage(&view.repository, &coverage))?;
    Ok(coverage.len())
}
