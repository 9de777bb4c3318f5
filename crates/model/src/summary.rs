//! A session, and its verdict, in a few words.

use crate::{Base, Caller, Counts, TestStatus, Verdict};
use serde::{Deserialize, Serialize};

/// A session as the list shows it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct SessionSummary {
    pub id: String,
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
    /// How many of its calls were to Sightline's own tools, and how long they took.
    #[serde(default)]
    pub graph_calls: u32,
    #[serde(default)]
    pub graph_milliseconds: u64,
    /// Set where the session is the trace of that review, and no agent's.
    #[serde(default)]
    pub review: Option<i64>,
    /// Absent until the session has been analysed.
    pub counts: Option<Counts>,
    /// Why the analysis failed, if it did.
    pub error: Option<String>,
}

/// The answer to an import, for each session in the file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Imported {
    pub session_id: String,
    pub format: String,
    pub tool_calls: u32,
    pub new_records: u64,
    pub verdict: Verdict,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ApiError {
    pub error: String,
}

/// `text` as one segment of a URL's path, or one value of its query.
pub fn url_encode(text: &str) -> String {
    let encode = |byte: u8| match byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    text.bytes().map(encode).collect()
}

impl Counts {
    /// The three headline facts, each with how alarming it is.
    pub fn headlines(&self) -> [(String, String, Option<Verdict>); 3] {
        let noun = |number: u32, noun: &str| format!("{noun}{}", if number == 1 { "" } else { "s" });
        let changed = match (self.symbols, self.files) {
            (0, 0) => ("No".into(), "changes".into(), None),
            (0, files) => (files.to_string(), format!("{} changed", noun(files, "file")), None),
            (symbols, _) => (symbols.to_string(), format!("{} changed", noun(symbols, "symbol")), None),
        };
        let callers = match (self.unseen_callers, self.callers) {
            (0, _) if self.callers_unknown => ("Callers".into(), "unknown".into(), Some(Verdict::Amber)),
            (0, 0) => ("No".into(), "production callers affected".into(), None),
            (0, all) => (format!("{all} of {all}"), format!("{} seen", noun(all, "caller")), Some(Verdict::Green)),
            (unseen, all) => {
                (format!("{unseen} of {all}"), format!("{} never seen", noun(all, "caller")), self.callers_level)
            }
        };
        let after = |words: &str| if self.files == 0 { String::new() } else { format!("{words} the last edit") };
        let tests = match self.tests {
            TestStatus::Passed => ("Tests passed".into(), after("after"), Some(Verdict::Green)),
            TestStatus::Failed => ("Tests failed".into(), after("after"), (self.files > 0).then_some(Verdict::Red)),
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
    /// How the agent stands to this caller, in a few words.
    pub fn standing(&self) -> String {
        let at_step = self.step.map(|step| format!(", step {step}")).unwrap_or_default();
        match (self.shown, self.call_site_shown) {
            (true, true) => format!("{}{at_step}", self.attention.as_str()),
            (true, false) => format!("{}{at_step} · not the call", self.attention.as_str()),
            _ if self.shown_to_subagent => "only a subagent saw it".into(),
            _ if self.is_test => "never seen".into(),
            _ => format!("never seen · {}", if self.tested { "tested" } else { "no test" }),
        }
    }
}
