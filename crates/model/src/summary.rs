//! A session, and its verdict, in a few words.

use crate::{Base, Caller, Counts, Fit, SessionId, Spending, TestStatus, Verdict};
use serde::{Deserialize, Serialize};

/// A session as the list shows it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct SessionSummary {
    pub id: SessionId,
    pub title: String,
    pub format: String,
    pub repository: Option<String>,
    pub base: Base,
    pub steps: u32,
    /// Unix milliseconds.
    pub started: Option<i64>,
    pub ended: Option<i64>,
    #[serde(default)]
    pub tokens: Option<u64>,
    #[serde(flatten)]
    pub spending: Spending,
    /// The one that it last committed or edited on, or else began on.
    #[serde(default)]
    pub branch: Option<String>,
    /// How many of its calls were to Sightline's own tools, and how long they took.
    #[serde(default)]
    pub graph_calls: u32,
    #[serde(default)]
    pub graph_milliseconds: u64,
    /// Set where the session is the trace of that review, and no agent's.
    #[serde(default)]
    pub review: Option<i64>,
    /// Whose token began it, unless that was the server's owner.
    #[serde(default)]
    pub person: Option<String>,
    /// Absent until the session has been analysed.
    pub counts: Option<Counts>,
    /// Why the analysis failed, if it did.
    pub error: Option<String>,
}

impl SessionSummary {
    /// `title` and `latest` are what its records suggest.
    pub fn awaiting_analysis(id: SessionId, title: Option<String>, latest: Option<i64>) -> Self {
        Self { title: title.unwrap_or_else(|| id.to_string()), id, ended: latest, ..Self::default() }
    }
}

/// The answer to an import, for each session in the file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Imported {
    pub session_id: SessionId,
    pub format: String,
    pub tool_calls: u32,
    pub new_records: u64,
    pub verdict: Verdict,
    pub warnings: Vec<String>,
}

impl Imported {
    pub fn of(session_id: SessionId, report: crate::Report, new_records: u64) -> Self {
        let crate::Report { format, tool_calls, assessment, warnings, .. } = report;
        Self { session_id, format, tool_calls, new_records, verdict: assessment.verdict, warnings }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ApiError {
    pub error: String,
}

/// `text` as one segment of a URL's path, or one value of its query.
pub fn url_encode(text: &str) -> String {
    let mut encoded = String::with_capacity(text.len());
    for byte in text.bytes() {
        match byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) {
            true => encoded.push(byte.into()),
            false => encoded.push_str(&format!("%{byte:02X}")),
        }
    }
    encoded
}

impl Counts {
    /// The verdict in a shape and a word. A session that did nothing is not called checked.
    pub fn badge(&self) -> &'static str {
        if self.changed_nothing() { "○ Changed nothing" } else { self.verdict.badge() }
    }

    pub fn changed_nothing(&self) -> bool {
        self.files == 0 && self.verdict == Verdict::Green
    }

    /// The three headline facts, each with how alarming it is.
    pub fn headlines(&self) -> [(String, String, Option<Verdict>); 3] {
        let noun = |number: u32, noun: &str| format!("{noun}{}", if number == 1 { "" } else { "s" });
        let changed = match (self.symbols, self.files) {
            (0, 0) => ("No".into(), "changes".into(), None),
            (0, files) => (files.to_string(), format!("{} changed", noun(files, "file")), None),
            (symbols, _) => (symbols.to_string(), format!("{} changed", noun(symbols, "symbol")), None),
        };
        let callers = match (self.broken_callers, self.flagged_callers, self.callers) {
            (broken @ 1.., ..) => {
                (broken.to_string(), format!("{} broken", noun(broken, "caller")), Some(Verdict::Red))
            }
            (_, flagged @ 1.., _) => {
                (flagged.to_string(), format!("{} to check", noun(flagged, "caller")), Some(Verdict::Amber))
            }
            _ if self.callers_unknown => {
                ("Callers".into(), "unknown".into(), (self.verdict > Verdict::Green).then_some(Verdict::Amber))
            }
            (_, _, 0) => ("No".into(), "production callers affected".into(), None),
            (_, _, all) => (all.to_string(), format!("{}, none broken", noun(all, "caller")), None),
        };
        let after = |words: &str| if self.files == 0 { String::new() } else { format!("{words} the last edit") };
        let tests = match self.tests {
            TestStatus::Passed => ("Tests passed".into(), after("after"), Some(Verdict::Green)),
            TestStatus::Failed => {
                ("Tests failed".into(), after("after"), (self.verdict > Verdict::Green).then_some(self.verdict))
            }
            TestStatus::Unknown => ("Tests ran".into(), "with an unknown outcome".into(), Some(Verdict::Amber)),
            TestStatus::None if self.files == 0 => ("No test".into(), "ran".into(), None),
            TestStatus::None => {
                ("No test".into(), after("since"), (self.verdict > Verdict::Green).then_some(Verdict::Amber))
            }
        };
        [changed, callers, tests]
    }
}

impl Caller {
    /// Whether its call fits and how the agent stands to it, in a few words.
    pub fn standing(&self) -> String {
        let at_step = self.step.map(|step| format!(", step {step}")).unwrap_or_default();
        let attention = match (self.shown, self.call_site_shown) {
            (true, true) => format!("{}{at_step}", self.attention.as_str()),
            (true, false) => format!("{}{at_step}, not the call", self.attention.as_str()),
            _ if self.shown_to_subagent => "seen by a subagent".into(),
            _ => "never seen".into(),
        };
        match self.fit {
            Fit::Broken => format!("broken · {attention}"),
            Fit::Unknown if self.finding.is_some() => format!("may not fit · {attention}"),
            _ if self.is_test || self.was_seen() => attention,
            _ => format!("{attention} · {}", if self.tested { "tested" } else { "no test" }),
        }
    }
}
