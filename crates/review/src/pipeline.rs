//! The review as a state graph. The state is saved after each node, and a run can resume from it.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashSet};
use std::time::Instant;

use serde::{Deserialize, Serialize};
use sightline_model::text::count;

use crate::blocks::{self, Piece};
use crate::llm::Llm;
use crate::reviewer::{self, Remark};
use crate::{Author, Change, Coverage, Dropped, FileDiff, FileStatus, Finding, NodeRun, Review, Settings, Status};
use crate::{authors, graph, linters, repeats, sarif, verifier};

/// The reviewer is asked once more about what it left uncovered.
const MAX_PASSES: u32 = 2;

/// Where a run keeps what has to outlive it.
pub trait Host: Sync {
    fn answer(&self, key: &str) -> Option<String>;
    fn keep_answer(&self, key: &str, answer: &str);
    /// After each node. Returns whether the run should go on.
    fn checkpoint(&self, state: &State) -> bool;
}

#[derive(Default)]
pub struct Inputs {
    pub authors: Vec<Author>,
    /// Each log's name and text.
    pub sarif: Vec<(String, String)>,
    /// What people have said on the pull request: the path, and the words.
    pub comments: Vec<(String, String)>,
    /// Fingerprints.
    pub dismissed: HashSet<String>,
}

impl Inputs {
    fn objection_to(&self, finding: &Finding, is_repeat: bool) -> Option<String> {
        let dismissal = self.dismissed.contains(&finding.fingerprint).then_some("a person has dismissed it");
        dismissal.or(is_repeat.then_some("it repeats another")).map(Into::into)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Node {
    #[default]
    Context,
    Static,
    Reviewer,
    Verifier,
    Checklist,
    Merge,
    Done,
}

/// Every way on from each node, and when it is taken.
pub const EDGES: [(Node, Node, &str); 7] = [
    (Node::Context, Node::Static, ""),
    (Node::Static, Node::Reviewer, "a model is set"),
    (Node::Static, Node::Merge, "no model"),
    (Node::Reviewer, Node::Verifier, ""),
    (Node::Verifier, Node::Checklist, ""),
    (Node::Checklist, Node::Reviewer, "items are uncovered"),
    (Node::Checklist, Node::Merge, ""),
];

impl Node {
    pub fn name(self) -> &'static str {
        ["context", "static", "reviewer", "verifier", "checklist", "merge", "done"][self as usize]
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    pub review: Review,
    pub next: Node,
    passes: u32,
    /// For each block, the checklist items that have not been covered.
    uncovered: Vec<BTreeSet<String>>,
    /// With its block, each remark that waits for the verifier.
    remarks: Vec<(usize, Remark)>,
}

struct Run<'r> {
    change: &'r Change,
    settings: &'r Settings,
    inputs: &'r Inputs,
    state: State,
}

/// `None` if the host stopped it.
pub fn run(change: &Change, settings: &Settings, inputs: &Inputs, host: &dyn Host, state: State) -> Option<Review> {
    let llm = settings.provider.as_ref().map(|provider| Llm::new(settings, provider, host, &state.review.usage));
    let (mut run, room) = (
        Run { change, settings, inputs, state },
        settings.provider.as_ref().map_or(usize::MAX, |it| it.room_bytes() / 2),
    );
    let split = OnceCell::new();
    while run.state.next != Node::Done {
        let (node, started, errors) = (run.state.next, Instant::now(), run.state.review.errors.len());
        let pieces = |run: &Run<'_>| split.get_or_init(|| blocks::split(change, &run.state.review.impact, room));
        let (next, input, output) = match (node, &llm) {
            (Node::Context, _) => run.collect_context(room),
            (Node::Static, _) => run.analyse(),
            (Node::Reviewer, Some(llm)) => run.ask(llm, pieces(&run)),
            (Node::Verifier, Some(llm)) => run.verify(llm, pieces(&run)),
            (Node::Checklist, Some(_)) => run.tick_off(),
            _ => run.merge(),
        };
        let review = &mut run.state.review;
        let mut usage = llm.as_ref().map(Llm::take_usage).unwrap_or_default();
        usage.milliseconds = started.elapsed().as_millis() as u64;
        review.usage.add(&usage);
        let details = review.errors[errors..].to_vec();
        review.trace.push(NodeRun {
            node: node.name().into(),
            input,
            output,
            failed: !details.is_empty(),
            details,
            usage,
        });
        run.state.next = next;
        host.checkpoint(&run.state).then_some(())?;
    }
    Some(run.state.review)
}

/// The next node, and this one's input and output in a few words.
type Outcome = (Node, String, String);

impl Run<'_> {
    fn collect_context(&mut self, room: usize) -> Outcome {
        let (change, review) = (self.change, &mut self.state.review);
        let commits =
            change.checkout.commits_in(&format!("{}..{}", change.base, change.head.as_deref().unwrap_or("HEAD")));
        if review.title.is_empty() {
            review.title = match (&change.head, commits.first()) {
                (None, _) => "Work in the checkout".into(),
                (Some(_), None) => "No commits beyond the base".into(),
                (Some(_), Some(latest)) => latest.subject.clone(),
            };
        }
        (review.base, review.head) = (change.base.clone(), change.head.clone());
        review.files = change.files.iter().map(|it| it.entry.clone()).collect();
        review.diffs =
            change.files.iter().map(|it| FileDiff { path: it.entry.path.clone(), hunks: it.hunks.clone() }).collect();
        review.checklist = self.settings.checklist.iter().map(|item| (item.clone(), Coverage::NotChecked)).collect();
        graph::examine(change, review);
        authors::link(change, &commits, &self.inputs.authors, review);
        review.blocks = blocks::split(change, &review.impact, room).into_iter().map(|it| it.block).collect();
        self.state.uncovered = vec![review.checklist.keys().cloned().collect(); review.blocks.len()];
        let input = [
            count(review.files.len(), "file"),
            count(commits.len(), "commit"),
            count(self.inputs.comments.len(), "comment"),
        ];
        let output = [
            count(review.blocks.len(), "block"),
            count(review.impact.len(), "changed symbol"),
            count(review.sessions.len(), "session"),
        ];
        (Node::Static, input.join(", "), output.join(", "))
    }

    fn analyse(&mut self) -> Outcome {
        let review = &mut self.state.review;
        let mut tools = vec!["graph"];
        tools.extend(linters::lint(self.change, self.settings, review));
        let imported = self.inputs.sarif.iter().map(|(name, text)| (name.as_str(), sarif::read(self.change, text)));
        let tests = self
            .settings
            .tests
            .iter()
            .map(|command| ("tests", linters::test(self.change, command).map(Vec::from_iter)));
        for (name, outcome) in imported.chain(tests) {
            match outcome {
                Ok(findings) => (review.findings.extend(findings), tools.push(name)).1,
                Err(error) => review.errors.push(format!("{name}: {error:#}")),
            }
        }
        let next = if self.settings.provider.is_some() { Node::Reviewer } else { Node::Merge };
        (next, tools.join(", "), count(review.findings.len(), "finding"))
    }

    fn open_blocks(&self) -> Vec<usize> {
        let is_open = |at: &usize| {
            !self.state.uncovered[*at].is_empty() && self.state.review.blocks[*at].status == FileStatus::Reviewed
        };
        (0..self.state.uncovered.len()).filter(is_open).collect()
    }

    fn ask(&mut self, llm: &Llm<'_>, pieces: &[Piece<'_>]) -> Outcome {
        let (open, state) = (self.open_blocks(), &mut self.state);
        let asked: Vec<_> = open.iter().map_while(|&at| Some((pieces.get(at)?, &state.uncovered[at]))).collect();
        for (&at, answer) in open.iter().zip(reviewer::review(llm, &asked, &self.inputs.comments, state.passes > 0)) {
            match answer {
                Ok(answer) => {
                    let covered = || answer.checked.iter().chain(answer.findings.iter().map(|it| &it.category));
                    state.uncovered[at].retain(|item| !covered().any(|it| it.trim().to_lowercase() == *item));
                    state.remarks.extend(answer.findings.into_iter().map(|remark| (at, remark)));
                }
                Err(fault) => fail(&mut state.review, at, format!("not reviewed: {fault}")),
            }
        }
        state.passes += 1;
        (Node::Verifier, count(open.len(), "block"), count(state.remarks.len(), "remark"))
    }

    fn verify(&mut self, llm: &Llm<'_>, pieces: &[Piece<'_>]) -> Outcome {
        let (remarks, review) = (std::mem::take(&mut self.state.remarks), &mut self.state.review);
        let (mut standing, known) = (Vec::<(usize, Finding)>::new(), review.findings.len());
        let was_judged = |it: &&Finding| it.verified.is_some() || self.inputs.dismissed.contains(&it.fingerprint);
        for (at, remark) in &remarks {
            let (mut finding, reason) = verifier::check(self.change, self.settings, &pieces[*at], remark);
            let earlier = standing
                .iter()
                .map(|it| &it.1)
                .chain(&review.findings)
                .chain(review.dropped.iter().map(|it| &it.finding).filter(was_judged));
            let is_repeat = repeats::settle(&mut finding, &earlier.collect::<Vec<_>>());
            match reason.or(self.inputs.objection_to(&finding, is_repeat)) {
                Some(reason) => review.dropped.push(Dropped { finding, node: Node::Verifier.name().into(), reason }),
                None => standing.push((*at, finding)),
            }
        }
        let rulings = llm.each(&standing, |(at, finding)| {
            self.settings.verify.then(|| verifier::refute(llm, &pieces[*at], finding))
        });
        for ((at, finding), ruling) in standing.into_iter().zip(rulings) {
            let finding = Finding { verified: ruling.as_ref().map(|it| matches!(it, Ok(None))), ..finding };
            match ruling {
                Some(Ok(Some(reason))) => {
                    review.dropped.push(Dropped { finding, node: Node::Verifier.name().into(), reason })
                }
                Some(Err(fault)) => {
                    (review.findings.push(finding), fail(review, at, format!("a finding was not verified: {fault}"))).1
                }
                _ => review.findings.push(finding),
            }
        }
        (Node::Checklist, count(remarks.len(), "remark"), format!("{} kept", review.findings.len() - known))
    }

    fn tick_off(&mut self) -> Outcome {
        let open_blocks = self.open_blocks();
        let open = open_blocks.len();
        let state = &mut self.state;
        for (item, coverage) in &mut state.review.checklist {
            *coverage = if state.uncovered.iter().any(|it| it.contains(item)) {
                Coverage::NotChecked
            } else {
                Coverage::Checked
            };
        }
        let next = if open > 0 && state.passes < MAX_PASSES { Node::Reviewer } else { Node::Merge };
        let item_count = state.review.checklist.len();
        for at in open_blocks.into_iter().filter(|&at| next == Node::Merge && state.uncovered[at].len() == item_count) {
            fail(&mut state.review, at, "not reviewed: the model checked nothing".into());
        }
        (next, count(state.review.checklist.len(), "item"), format!("{} with items uncovered", count(open, "block")))
    }

    fn merge(&mut self) -> Outcome {
        let review = &mut self.state.review;
        let (mut all, mut met) = (std::mem::take(&mut review.findings), HashSet::new());
        all.sort_by_cached_key(|it| (std::cmp::Reverse(it.severity), it.path.clone(), it.line));
        let input = count(all.len(), "finding");
        for finding in all {
            match self.inputs.objection_to(&finding, !met.insert(finding.fingerprint.clone())) {
                Some(reason) => review.dropped.push(Dropped { finding, node: Node::Merge.name().into(), reason }),
                None => review.findings.push(finding),
            }
        }
        review.status = match (review.errors.is_empty(), &self.settings.provider) {
            (false, _) => Status::Incomplete,
            (true, None) => Status::StaticOnly,
            (true, Some(_)) => Status::Complete,
        };
        (Node::Done, input, count(review.findings.len(), "finding"))
    }
}

fn fail(review: &mut Review, at: usize, reason: String) {
    let block = &mut review.blocks[at];
    (block.status, block.reason) = (FileStatus::Failed, Some(reason.clone()));
    for file in review.files.iter_mut().filter(|it| it.path == block.place.path) {
        (file.status, file.reason) = (FileStatus::Failed, Some(reason.clone()));
    }
    if !review.errors.contains(&reason) {
        review.errors.push(reason);
    }
}
