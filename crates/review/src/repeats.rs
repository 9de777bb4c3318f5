//! Tells a finding that is said again from another one on the same line.

use std::collections::BTreeSet;

use sightline_model::NodeId;

use crate::Finding;

const LEAST_WORD_LETTERS: usize = 4;

/// Whether an earlier finding says the same. If one just has its fingerprint, it is given the next that is free.
pub(crate) fn settle(finding: &mut Finding, earlier: &[&Finding]) -> bool {
    while let Some(holder) = earlier.iter().find(|it| it.fingerprint == finding.fingerprint) {
        // A graver finding is never lost to a milder one.
        if finding.severity <= holder.severity && say_the_same(&finding.message, &holder.message) {
            return true;
        }
        finding.fingerprint = NodeId::of(&[&finding.fingerprint]).to_string();
    }
    false
}

/// Half of the shorter one's words are in the other.
fn say_the_same(one: &str, other: &str) -> bool {
    let words = |text: &str| -> BTreeSet<String> {
        let all = text.split(|letter: char| !letter.is_alphanumeric());
        all.filter(|word| word.len() >= LEAST_WORD_LETTERS).map(str::to_lowercase).collect()
    };
    let [own, others] = [one, other].map(words);
    one == other || 2 * own.intersection(&others).count() >= own.len().min(others.len()).max(1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Severity::{self, Critical, Low};

    fn on_one_line(severity: Severity, message: &str) -> Finding {
        Finding { severity, message: message.into(), fingerprint: "line".into(), ..Finding::default() }
    }

    #[test]
    fn another_claim_or_a_graver_one_is_kept_and_a_rewording_is_not() {
        let first = on_one_line(Low, "The total is rounded twice.");
        assert!(settle(&mut on_one_line(Low, "This total gets rounded a second time."), &[&first]));
        assert!(!settle(&mut on_one_line(Critical, &first.message), &[&first]));
        let mut other = on_one_line(Low, "The query takes the name unescaped.");
        assert!(!settle(&mut other, &[&first]) && other.fingerprint != first.fingerprint);
        assert!(settle(&mut on_one_line(Low, &other.message), &[&first, &other]));
    }
}
