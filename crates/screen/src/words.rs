//! Wording that several parts of the screen share.

use sightline_model::SessionSummary;
use sightline_model::text::count;

pub fn duration(milliseconds: i64) -> String {
    match milliseconds / 1000 {
        ..10 => format!("{:.1} s", milliseconds as f64 / 1000.0),
        seconds @ ..90 => format!("{seconds} s"),
        seconds @ ..5400 => format!("{} min", (seconds + 30) / 60),
        seconds @ ..172_800 => format!("{} h", (seconds + 1800) / 3600),
        seconds => format!("{} days", seconds / 86_400),
    }
}

/// The parts that are there, with dots between them.
pub fn dotted(parts: impl IntoIterator<Item = Option<String>>) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

/// The line under a session's title.
pub fn facts(summary: &SessionSummary) -> String {
    let branch = summary.base.branch.as_ref().map_or("at".into(), |it| format!("{it} at"));
    dotted([
        summary.repository.clone(),
        summary.base.commit.as_ref().map(|commit| format!("{branch} {commit:.7}")),
        Some(summary.format.clone()),
        Some(count(summary.steps, "step")),
        summary.started.zip(summary.ended).map(|(started, ended)| duration(ended - started)),
        summary.spending.usage.brief(),
    ])
}
