//! Whose a change is, when the file watcher saw it.

mod support;

use serde_json::{Value, json};
use sightline_capture::{Happening, Observation};
use sightline_model::Report;
use support::*;

const BEFORE: &str = "def total(a):\n    return a\n";
const AFTER: &str = "def total(a, tax):\n    return a\n";
const BEGAN: i64 = 1_800_000_000_000;

/// Each write is its text, and its milliseconds after the call began.
fn report(mut call: Value, duration: Option<u32>, writes: &[(&str, i64)]) -> Report {
    (call["timestamp"], call["duration_ms"]) = (json!(BEGAN), json!(duration));
    let mut transcript = transcript(&[call]);
    let repository = Commits(vec![vec![("cart.py", BEFORE)]]);
    transcript.observations.extend(writes.iter().map(|&(text, delay)| Observation {
        time: BEGAN + delay,
        root: "/shop".into(),
        happening: Happening::File { path: "cart.py".into(), text: Some(text.into()) },
        others: Vec::new(),
        is_contested: false,
    }));
    sightline_trail::analyse(&transcript, &context(Some(&repository), Some("c0"))).unwrap().report
}

#[test]
fn a_revert_soon_after_an_edit_is_not_the_agents() {
    for (duration, first_write) in [(Some(20), 10), (Some(20), 900), (None, 10)] {
        let report = report(edit("cart.py", "(a)", "(a, tax)"), duration, &[(AFTER, first_write), (BEFORE, 2000)]);
        assert_eq!(report.assessment.changed.len(), 1, "{duration:?} {first_write}");
        assert_eq!(report.unattributed_files, ["cart.py"]);
    }
}

#[test]
fn a_command_may_write_a_file_twice() {
    for duration in [Some(3000), None] {
        let report = report(sh("touch cart.py && ./format", ""), duration, &[(AFTER, 10), (BEFORE, 2000)]);
        assert_eq!((report.assessment.changed.len(), report.unattributed_files.len()), (0, 0));
    }
}
