//! Wording that several parts of the screen share.

use sightline_model::text::count;
use sightline_model::{SessionSummary, Standing};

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

/// "A", "A and B", or "A, B and C".
pub fn and_list(names: &[String]) -> String {
    match names {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => names.concat(),
    }
}

/// What people call the agent that writes a format.
pub fn agent_name(format: &str) -> String {
    let word = |word: &str| match word {
        "cli" | "otlp" | "swe" | "atif" => word.to_uppercase(),
        "opencode" => "OpenCode".into(),
        "openhands" => "OpenHands".into(),
        "sightline" => "Events".into(),
        _ => word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect(),
    };
    format.split('-').map(word).collect::<Vec<_>>().join(" ")
}

/// What became of a change, if there is one and that is known.
pub fn standing(standing: Standing) -> Option<&'static str> {
    match standing {
        Standing::Uncommitted => Some("uncommitted"),
        Standing::Committed => Some("not merged"),
        Standing::Merged => Some("merged"),
        Standing::NoChange | Standing::Unknown => None,
    }
}

/// As "1,234,567".
pub fn thousands(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        higher => format!("{},{:03}", thousands(higher), number % 1000),
    }
}

/// Rounded, as "42%".
pub fn percent(part: u32, whole: u32) -> String {
    format!("{}%", (u64::from(part) * 100 + u64::from(whole) / 2) / u64::from(whole.max(1)))
}

/// The line under a session's title.
pub fn facts(summary: &SessionSummary) -> String {
    dotted([
        summary.repository.clone(),
        summary.branch.clone().or(summary.base.branch.clone()),
        summary.base.commit.as_ref().map(|commit| format!("from {commit:.7}")),
        Some(agent_name(&summary.format)),
        summary.person.clone(),
        Some(count(summary.steps, "step")),
        summary.started.zip(summary.ended).map(|(started, ended)| duration(ended - started)),
        summary.spending.usage.brief(),
    ])
}
