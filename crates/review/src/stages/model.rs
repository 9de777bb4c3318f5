//! The stages that ask a model.

use std::collections::{BTreeMap, BTreeSet};

use sightline_model::text::count;

use super::rules::REQUEST_ITEM;
use super::{Sifted, Stage};
use crate::instructions::Instructions;
use crate::llm::{Errand, Fault, Llm};
use crate::pipeline::{Given, Node, State};
use crate::reviewer::{self, Answer, Remark};
use crate::{Block, Coverage, Finding, Review, verifier};

/// The checklist's items that apply to a block.
pub(super) fn items_for<'r>(block: &Block, review: &'r Review) -> impl Iterator<Item = &'r String> {
    let has_request = block.request_in(review).is_some();
    review.checklist.keys().filter(move |item| has_request || *item != REQUEST_ITEM)
}

pub(crate) struct Reviewer<'l>(pub &'l Llm<'l>);

pub(crate) struct OpenBlocks {
    /// Each position, with the items that are uncovered.
    blocks: Vec<(usize, BTreeSet<String>)>,
    is_again: bool,
    /// Those of the pass before, which wait for the verifier.
    remarks: Vec<(usize, Remark)>,
}

impl Stage for Reviewer<'_> {
    type Input = OpenBlocks;
    type Output = Vec<(usize, Result<Answer, Fault>)>;

    fn take(&self, state: &mut State) -> OpenBlocks {
        let blocks = state.open_blocks().into_iter().map(|at| (at, state.uncovered[at].clone())).collect();
        OpenBlocks { blocks, is_again: state.passes > 0, remarks: state.remarks.clone() }
    }

    fn describe(&self, _: &Given<'_>, open: &OpenBlocks) -> String {
        count(open.blocks.len(), "block")
    }

    fn run(&self, given: &Given<'_>, so_far: &Review, open: OpenBlocks) -> Self::Output {
        let OpenBlocks { blocks, is_again, remarks } = open;
        let pieces = given.pieces(so_far);
        let asked: Vec<_> = blocks.iter().map(|(at, items)| (&pieces[*at], items)).collect();
        let (_, standing) = sift(given, so_far, remarks);
        let change = given.change;
        // What fails here is asked again by the verifier, which reports it.
        let verify_early = |(at, finding): (usize, Finding)| -> Errand<'_> {
            Box::new(move || _ = verifier::refute(self.0, change, &pieces[at], &finding))
        };
        let errands = Vec::from_iter(standing.into_iter().filter(|_| given.settings.verify).map(verify_early));
        let answers = match Instructions::of(given.change) {
            Ok(team) => reviewer::review(self.0, &asked, &team, given.inputs, is_again, &errands),
            Err(error) => vec![Err(Fault::Other(format!("{error:#}"))); asked.len()],
        };
        blocks.iter().map(|(at, _)| *at).zip(answers).collect()
    }

    fn keep(&self, answers: Self::Output, state: &mut State) -> String {
        for (at, answer) in answers {
            match answer {
                Ok(Answer { findings, checked }) => {
                    let covered = || checked.iter().chain(findings.iter().map(|it| &it.category));
                    state.uncovered[at].retain(|item| !covered().any(|it| it.trim().to_lowercase() == *item));
                    state.remarks.extend(findings.into_iter().map(|remark| (at, remark)));
                }
                Err(fault) => state.fail_block(at, format!("not reviewed: {fault}")),
            }
        }
        state.passes += 1;
        count(state.remarks.len(), "remark")
    }
}

/// Says which items have been covered for every block.
pub(crate) struct Checklist;

pub(crate) struct Uncovered {
    by_block: Vec<BTreeSet<String>>,
    /// Those that will not be asked about again.
    left_open: Vec<usize>,
}

pub(crate) struct Ticked {
    coverage: BTreeMap<String, Coverage>,
    /// The blocks of which the model has checked nothing.
    ignored: Vec<usize>,
}

impl Stage for Checklist {
    type Input = Uncovered;
    type Output = Ticked;

    fn take(&self, state: &mut State) -> Uncovered {
        let left_open = if state.may_ask_again() { Vec::new() } else { state.open_blocks() };
        Uncovered { by_block: state.uncovered.clone(), left_open }
    }

    fn describe(&self, _: &Given<'_>, uncovered: &Uncovered) -> String {
        count(uncovered.by_block.len(), "block")
    }

    fn run(&self, _: &Given<'_>, so_far: &Review, Uncovered { by_block, left_open }: Uncovered) -> Ticked {
        let coverage_of =
            |item| if by_block.iter().any(|it| it.contains(item)) { Coverage::NotChecked } else { Coverage::Checked };
        let is_ignored = |&at: &usize| by_block[at].len() == items_for(&so_far.blocks[at], so_far).count();
        Ticked {
            coverage: so_far.checklist.keys().map(|item| (item.clone(), coverage_of(item))).collect(),
            ignored: left_open.into_iter().filter(is_ignored).collect(),
        }
    }

    fn keep(&self, Ticked { coverage, ignored }: Ticked, state: &mut State) -> String {
        let open = state.open_blocks().len();
        state.review.checklist = coverage;
        ignored.into_iter().for_each(|at| state.fail_block(at, "not reviewed: the model checked nothing".into()));
        format!("{} with items uncovered", count(open, "block"))
    }
}

/// Drops the remarks that need no model to be ruled out. Gives the others as findings, each with its block's position.
fn sift(given: &Given<'_>, so_far: &Review, remarks: Vec<(usize, Remark)>) -> (Sifted, Vec<(usize, Finding)>) {
    let pieces = given.pieces(so_far);
    let mut sifted = Sifted::default();
    let mut blocks = Vec::new();
    for (at, remark) in remarks {
        match verifier::check(given.change, given.settings, &pieces[at], &remark) {
            (finding, Some(reason)) => sifted.drop(finding, Node::Verifier, reason),
            (finding, None) => blocks.extend(sifted.offer(finding, Node::Verifier, given.inputs).then_some(at)),
        }
    }
    let standing = blocks.into_iter().zip(std::mem::take(&mut sifted.kept)).collect();
    (sifted, standing)
}

pub(crate) struct Verifier<'l>(pub &'l Llm<'l>);

pub(crate) struct Verified {
    sifted: Sifted,
    /// Each with the position of its block.
    faults: Vec<(usize, Fault)>,
}

impl Stage for Verifier<'_> {
    /// Each with the position of its block.
    type Input = Vec<(usize, Remark)>;
    type Output = Verified;

    fn take(&self, state: &mut State) -> Self::Input {
        std::mem::take(&mut state.remarks)
    }

    fn describe(&self, _: &Given<'_>, remarks: &Self::Input) -> String {
        count(remarks.len(), "remark")
    }

    fn run(&self, given: &Given<'_>, so_far: &Review, remarks: Self::Input) -> Verified {
        let &Given { change, settings, .. } = given;
        let pieces = given.pieces(so_far);
        let (mut sifted, standing) = sift(given, so_far, remarks);
        let verify = |(at, finding): &(usize, Finding)| {
            settings.verify.then(|| verifier::refute(self.0, change, &pieces[*at], finding))
        };
        let rulings = self.0.each(&standing, verify, &[]);
        let mut faults = Vec::new();
        for ((at, finding), ruling) in standing.into_iter().zip(rulings) {
            let finding = Finding { verified: ruling.as_ref().map(|it| matches!(it, Ok(None))), ..finding };
            match ruling {
                Some(Ok(Some(reason))) => sifted.drop(finding, Node::Verifier, reason),
                other => {
                    faults.extend(other.and_then(Result::err).map(|fault| (at, fault)));
                    sifted.kept.push(finding);
                }
            }
        }
        Verified { sifted, faults }
    }

    fn keep(&self, Verified { sifted, faults }: Verified, state: &mut State) -> String {
        let kept = sifted.kept.len();
        state.review.findings.extend(sifted.kept);
        state.review.dropped.extend(sifted.dropped);
        faults.into_iter().for_each(|(at, fault)| state.fail_block(at, format!("a finding was not verified: {fault}")));
        format!("{kept} kept")
    }
}
