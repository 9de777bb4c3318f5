//! The pipeline's stages. Each takes its own input from the state, works without changing that, and puts its output back.

mod model;
mod rules;

pub(crate) use model::{Checklist, Reviewer, Verifier};
pub(crate) use rules::{Context, Merge, Static};

use crate::pipeline::{Given, Inputs, Node, State};
use crate::{Decision, Dropped, Finding, Review};

pub(crate) trait Stage {
    type Input;
    type Output;

    fn take(&self, state: &mut State) -> Self::Input;
    fn describe(&self, given: &Given<'_>, input: &Self::Input) -> String;
    fn run(&self, given: &Given<'_>, so_far: &Review, input: Self::Input) -> Self::Output;
    /// Gives the output in a few words.
    fn keep(&self, output: Self::Output, state: &mut State) -> String;
}

/// Findings that have been looked at.
#[derive(Default)]
pub(crate) struct Sifted {
    kept: Vec<Finding>,
    dropped: Vec<Dropped>,
}

impl Sifted {
    fn drop(&mut self, finding: Finding, node: Node, reason: String) {
        self.dropped.push(Dropped { finding, node: node.name().into(), reason, dismissed_by: None });
    }

    /// Keeps a finding, unless it repeats one that has come before or a person has dismissed it. Says whether it did.
    fn offer(&mut self, mut finding: Finding, node: Node, inputs: &Inputs) -> bool {
        finding.adopt_fingerprint(&inputs.decided, &inputs.posted);
        let dismissed = self.dropped.iter().filter(|it| it.dismissed_by.is_some()).map(|it| &it.finding);
        if self.kept.iter().chain(dismissed).any(|it| it.fingerprint == finding.fingerprint || finding.repeats(it)) {
            self.drop(finding, node, "it repeats another".into());
            return false;
        }
        match inputs
            .decided
            .iter()
            .find(|it| it.finding.fingerprint == finding.fingerprint && it.decision == Decision::Dismissed)
        {
            Some(dismissal) => {
                let because =
                    if dismissal.reason.is_empty() { String::new() } else { format!(": {}", dismissal.reason) };
                let reason = format!("{} has dismissed it{because}", dismissal.author);
                self.dropped.push(Dropped {
                    finding,
                    node: node.name().into(),
                    reason,
                    dismissed_by: Some(dismissal.author.clone()),
                });
                false
            }
            None => {
                self.kept.push(Finding { rule_dismissed: finding.dismissals_of_its_rule(&inputs.decided), ..finding });
                true
            }
        }
    }
}
