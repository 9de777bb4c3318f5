//! When two findings are one: on the same line, and making the same claim. A model words a claim anew each time.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{Decision, Finding};

const LEAST_WORD_LETTERS: usize = 4;
/// With fewer decisions, nothing is said of a rule.
const LEAST_DECISIONS: usize = 3;

/// What a person has decided about a finding of an earlier review.
#[derive(Clone, Serialize, Deserialize)]
pub struct Decided {
    pub finding: Finding,
    pub decision: Decision,
    pub author: String,
    /// Empty if none was given.
    pub reason: String,
}

/// A finding's comment on a pull request.
pub struct Posted {
    pub fingerprint: String,
    /// Absent in a comment of release 0.1.0, whose fingerprint was an anchor.
    pub anchor: Option<String>,
    /// What found it, encoded as in a URL. Release 0.1.0 did not say, so its threads are left for people to resolve.
    pub source: Option<String>,
    pub text: String,
}

impl Finding {
    /// A tool's message may name line numbers, which move.
    pub(crate) fn claim(&self) -> String {
        let is_from_a_tool = !["llm", "graph", "session"].contains(&self.source.as_str());
        if is_from_a_tool { self.message.replace(char::is_numeric, "") } else { self.message.clone() }
    }

    pub(crate) fn repeats(&self, earlier: &Self) -> bool {
        let is_on_its_line = match earlier.anchor.as_str() {
            "" => (&earlier.path, &earlier.source, &earlier.quote) == (&self.path, &self.source, &self.quote),
            anchor => anchor == self.anchor,
        };
        // A graver finding is never lost to a milder one.
        let is_reworded = || self.is_models() && say_the_same(&self.message, &earlier.message);
        is_on_its_line && self.severity <= earlier.severity && (self.claim() == earlier.claim() || is_reworded())
    }

    pub fn decision_among<'d>(&self, decided: &'d [Decided]) -> Option<&'d Decided> {
        let own = decided.iter().find(|it| it.finding.fingerprint == self.fingerprint);
        own.or_else(|| decided.iter().find(|it| self.repeats(&it.finding)))
    }

    /// Takes the fingerprint under which the same finding is already known, so that what holds for that holds for it.
    pub(crate) fn adopt_fingerprint(&mut self, decided: &[Decided], posted: &[Posted]) {
        let is_its_comment = |it: &&Posted| match &it.anchor {
            Some(anchor) => *anchor == self.anchor && self.is_models() && self.is_said_in(&it.text),
            None => it.fingerprint == self.anchor && self.is_said_in(&it.text),
        };
        let of_decision = self.decision_among(decided).map(|it| &it.finding.fingerprint);
        if let Some(known) = of_decision.or_else(|| posted.iter().find(is_its_comment).map(|it| &it.fingerprint)) {
            self.fingerprint = known.clone();
        }
    }

    /// A comment begins with its finding's severity.
    fn is_said_in(&self, comment: &str) -> bool {
        let said = comment.split("**").nth(1).and_then(crate::Severity::from_word);
        said.is_some_and(|severity| self.severity <= severity) && say_the_same(&self.message, comment)
    }

    /// As "4 of 5", if people have dismissed most findings of its rule.
    pub(crate) fn dismissals_of_its_rule(&self, decided: &[Decided]) -> Option<String> {
        let rule = self.rule_name();
        let own = || decided.iter().filter(|it| it.decision != Decision::Open && it.finding.rule_name() == rule);
        let dismissed = own().filter(|it| it.decision == Decision::Dismissed).count();
        let all = own().count();
        (all >= LEAST_DECISIONS && 2 * dismissed > all).then(|| format!("{dismissed} of {all}"))
    }
}

/// Half of the shorter one's words are in the other.
fn say_the_same(one: &str, other: &str) -> bool {
    let words = |text: &str| -> BTreeSet<String> {
        let all = text.split(|letter: char| !letter.is_alphanumeric());
        all.filter(|word| word.len() >= LEAST_WORD_LETTERS).map(str::to_lowercase).collect()
    };
    let [own, others] = [one, other].map(words);
    2 * own.intersection(&others).count() >= own.len().min(others.len()).max(1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Severity::{self, Critical, Low};

    fn on_one_line(source: &str, severity: Severity, message: &str) -> Finding {
        Finding {
            source: source.into(),
            severity,
            message: message.into(),
            anchor: "line".into(),
            ..Finding::default()
        }
    }

    #[test]
    fn another_claim_or_a_graver_one_is_new_and_a_rewording_is_not() {
        let first = on_one_line("llm", Low, "The total is rounded twice.");
        assert!(on_one_line("llm", Low, "This total gets rounded a second time.").repeats(&first));
        assert!(!on_one_line("llm", Critical, &first.message).repeats(&first));
        assert!(!on_one_line("llm", Low, "The query takes the name unescaped.").repeats(&first));
    }

    #[test]
    fn a_claim_of_the_graph_is_exact_and_a_tools_line_numbers_are_not_part_of_its_claim() {
        let lacks = |name: &str| on_one_line("graph", Low, &format!("This call lacks the required `{name}`."));
        assert!(lacks("rate").repeats(&lacks("rate")) && !lacks("rate").repeats(&lacks("currency")));
        let redefined = |line: u32| on_one_line("ruff", Low, &format!("Redefinition of `a` from line {line}"));
        assert!(redefined(4).repeats(&redefined(30)));
    }

    #[test]
    fn a_finding_of_the_first_release_is_known_by_its_file_and_its_quote() {
        let mut now = on_one_line("graph", Low, "It lacks `rate`.");
        let finding = Finding { anchor: String::new(), fingerprint: "old".into(), ..now.clone() };
        now.adopt_fingerprint(
            &[Decided { finding, decision: Decision::Dismissed, author: String::new(), reason: String::new() }],
            &[],
        );
        assert_eq!(now.fingerprint, "old");
    }
}
