//! The review as a state graph. The state is saved after each stage, and a run can resume from it.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use crate::blocks::{self, Piece};
use crate::llm::Llm;
use crate::reviewer::Remark;
use crate::stages::{self, Stage};
use crate::{Author, Change, Decided, FileStatus, NodeRun, Posted, Review, Settings};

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
    /// What earlier runs have said there.
    pub posted: Vec<Posted>,
    /// Latest first.
    pub decided: Vec<Decided>,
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

pub struct Transition {
    pub from: Node,
    pub to: Node,
    is_open: fn(&State, &Settings) -> bool,
}

/// A run takes the first that is open from its node, and ends where there is none. The page draws these too.
pub const TRANSITIONS: [Transition; 7] = [
    Transition { from: Node::Context, to: Node::Static, is_open: |_, _| true },
    Transition { from: Node::Static, to: Node::Reviewer, is_open: |_, settings| settings.provider.is_some() },
    Transition { from: Node::Static, to: Node::Merge, is_open: |_, _| true },
    Transition { from: Node::Reviewer, to: Node::Checklist, is_open: |_, _| true },
    Transition {
        from: Node::Checklist,
        to: Node::Reviewer,
        is_open: |state, _| state.may_ask_again() && !state.open_blocks().is_empty(),
    },
    Transition { from: Node::Checklist, to: Node::Verifier, is_open: |_, _| true },
    Transition { from: Node::Verifier, to: Node::Merge, is_open: |_, _| true },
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
    pub(crate) passes: u32,
    /// For each block, the checklist items that have not been covered.
    pub(crate) uncovered: Vec<BTreeSet<String>>,
    /// With its block, each remark that waits for the verifier.
    pub(crate) remarks: Vec<(usize, Remark)>,
}

impl State {
    pub(crate) fn may_ask_again(&self) -> bool {
        self.passes < MAX_PASSES
    }

    /// The positions of those that have not failed, and have items uncovered.
    pub(crate) fn open_blocks(&self) -> Vec<usize> {
        let is_open =
            |&at: &usize| !self.uncovered[at].is_empty() && self.review.blocks[at].status == FileStatus::Reviewed;
        (0..self.uncovered.len()).filter(is_open).collect()
    }

    pub(crate) fn fail_block(&mut self, at: usize, reason: String) {
        let review = &mut self.review;
        let block = &mut review.blocks[at];
        block.status = FileStatus::Failed;
        block.reason = Some(reason.clone());
        for file in review.files.iter_mut().filter(|it| it.path == block.place.path) {
            file.status = FileStatus::Failed;
            file.reason = Some(reason.clone());
        }
        if !review.errors.contains(&reason) {
            review.errors.push(reason);
        }
    }
}

/// What every stage may read.
pub(crate) struct Given<'g> {
    pub change: &'g Change,
    pub settings: &'g Settings,
    pub inputs: &'g Inputs,
    pieces: OnceCell<Vec<Piece<'g>>>,
}

impl<'g> Given<'g> {
    /// One for each of the review's blocks. They are not saved, since they follow from the change.
    pub fn pieces(&self, review: &Review) -> &[Piece<'g>] {
        self.pieces.get_or_init(|| {
            let room = self.settings.provider.as_ref().map_or(usize::MAX, |it| it.room_bytes() / 2);
            let mut pieces = blocks::split(self.change, &review.impact, room);
            blocks::add_stories(&mut pieces, review);
            pieces
        })
    }

    /// Whether a checkpoint's blocks are these. Another version, or other settings, may cut or rank them otherwise.
    fn can_resume(&self, review: &Review) -> bool {
        self.pieces(review).iter().map(|piece| &piece.block.place).eq(review.blocks.iter().map(|block| &block.place))
    }
}

/// Gives its input and its output, each in a few words.
fn pass<S: Stage>(stage: &S, given: &Given<'_>, state: &mut State) -> [String; 2] {
    let input = stage.take(state);
    let input_in_words = stage.describe(given, &input);
    let output = stage.run(given, &state.review, input);
    [input_in_words, stage.keep(output, state)]
}

/// `None` if the host stopped it.
pub fn run(change: &Change, settings: &Settings, inputs: &Inputs, host: &dyn Host, mut state: State) -> Option<Review> {
    let mut given = Given { change, settings, inputs, pieces: OnceCell::new() };
    let needs_model = matches!(state.next, Node::Reviewer | Node::Checklist | Node::Verifier);
    if state.next != Node::Context && (!given.can_resume(&state.review) || needs_model && settings.provider.is_none()) {
        given.pieces.take();
        state = State { review: Review { title: state.review.title, ..Review::default() }, ..State::default() };
    } else if state.next == Node::Verifier
        && state.review.trace.last().is_some_and(|run| run.node == Node::Reviewer.name())
    {
        // Release 0.1.0 verified before it went through the checklist.
        state.next = Node::Checklist;
    }
    let given = &given;
    let llm = settings.provider.as_ref().map(|provider| Llm::new(settings, provider, host, &state.review.usage));
    while state.next != Node::Done {
        let node = state.next;
        let started = Instant::now();
        let earlier_errors = state.review.errors.len();
        let [input, output] = match (node, &llm) {
            (Node::Context, _) => pass(&stages::Context, given, &mut state),
            (Node::Static, _) => pass(&stages::Static, given, &mut state),
            (Node::Reviewer, Some(llm)) => pass(&stages::Reviewer(llm), given, &mut state),
            (Node::Checklist, _) => pass(&stages::Checklist, given, &mut state),
            (Node::Verifier, Some(llm)) => pass(&stages::Verifier(llm), given, &mut state),
            _ => pass(&stages::Merge, given, &mut state),
        };
        let mut usage = llm.as_ref().map(Llm::take_usage).unwrap_or_default();
        usage.milliseconds = started.elapsed().as_millis() as u64;
        state.review.usage.add(&usage);
        let details = state.review.errors[earlier_errors..].to_vec();
        state.review.trace.push(NodeRun {
            node: node.name().into(),
            input,
            output,
            failed: !details.is_empty(),
            details,
            usage,
        });
        let taken = TRANSITIONS.iter().find(|it| it.from == node && (it.is_open)(&state, settings));
        state.next = taken.map_or(Node::Done, |transition| transition.to);
        host.checkpoint(&state).then_some(())?;
    }
    Some(state.review)
}
