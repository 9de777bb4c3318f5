//! What was said: messages, quotations, long texts in parts, and the answer to "why is this here?".

use async_graphql::{Object, SimpleObject};
use sightline_model as model;
use std::sync::Arc;

pub(super) struct Message(pub Arc<model::Message>);

#[Object]
impl Message {
    async fn number(&self) -> u32 {
        self.0.number
    }
    async fn turn(&self) -> u32 {
        self.0.turn
    }
    /// prompt, reply, reasoning, plan, question, answer, interruption, refusal or context.
    async fn kind(&self) -> &str {
        self.0.kind.as_str()
    }
    /// Whole.
    async fn text(&self) -> &str {
        &self.0.text
    }
    /// How many steps came before it.
    async fn after_step(&self) -> u32 {
        self.0.after_step
    }
    /// The step that started the subagent which is speaking.
    async fn subagent(&self) -> Option<u32> {
        self.0.subagent
    }
    async fn time(&self) -> Option<String> {
        self.0.time.map(super::history::written)
    }
    /// The person stopped the agent, refused a call, or objected to its work.
    async fn steps_in(&self) -> bool {
        self.0.steps_in
    }
}

#[derive(SimpleObject)]
pub(super) struct Quote {
    text: String,
    /// prompt, approved_plan, reasoning, earlier_statement, plan_item, closing_summary, commit_message or comment.
    source: &'static str,
    /// The number of the message that has it.
    message: Option<u32>,
}

impl From<&model::Why> for Quote {
    fn from(why: &model::Why) -> Self {
        Self { text: why.text.clone(), source: why.source.as_str(), message: why.message }
    }
}

/// A stretch of a long text. Offsets are in bytes.
#[derive(SimpleObject)]
pub(super) struct TextPart {
    text: String,
    /// Where the next part begins; null for the last.
    next_offset: Option<usize>,
    total_bytes: usize,
}

impl TextPart {
    pub fn of(whole: &str, offset: usize, bytes: usize) -> Self {
        let model::TextPart { text, next_offset, total_bytes, .. } = model::TextPart::of(whole, offset, bytes);
        Self { text, next_offset, total_bytes }
    }
}

/// An edit that its own session took back.
#[derive(SimpleObject)]
pub(super) struct Undone {
    step: u32,
    path: String,
    undone_at: u32,
    /// What the person said or did in between, if they stepped in.
    objection: Option<Quote>,
}

impl From<&model::Undone> for Undone {
    fn from(model::Undone { step, path, undone_at, objection }: &model::Undone) -> Self {
        Self { step: *step, path: path.clone(), undone_at: *undone_at, objection: objection.as_ref().map(Quote::from) }
    }
}

/// Neighbouring lines that came about in one way. Where no session explains them, `sessionId` is null.
#[derive(SimpleObject)]
struct Stretch {
    path: String,
    start_line: u32,
    end_line: u32,
    commit: Option<String>,
    session_id: Option<String>,
    step: Option<u32>,
    request: Option<Quote>,
    reason: Option<Quote>,
}

impl From<model::Stretch> for Stretch {
    fn from(model::Stretch { path, start_line, end_line, commit, origin, .. }: model::Stretch) -> Self {
        let origin = origin.as_ref();
        Self {
            path,
            start_line,
            end_line,
            commit,
            session_id: origin.map(|it| it.session_id.to_string()),
            step: origin.map(|it| it.step),
            request: origin.and_then(|it| it.request.as_ref()).map(Quote::from),
            reason: origin.and_then(|it| it.reason.as_ref()).map(Quote::from),
        }
    }
}

/// The first five fields are of the step that wrote most of the lines.
#[derive(SimpleObject)]
pub(super) struct Provenance {
    session_id: Option<String>,
    step: Option<u32>,
    commit: Option<String>,
    request: Option<String>,
    reason: Option<String>,
    session_ids: Vec<String>,
    lines: Vec<Stretch>,
}

impl From<model::Provenance> for Provenance {
    fn from(
        model::Provenance { session_id, step, commit, request, reason, sessions, lines }: model::Provenance,
    ) -> Self {
        let session_ids = sessions.iter().map(|it| it.session_id.to_string()).collect();
        let lines = lines.into_iter().map(Stretch::from).collect();
        Self { session_id: session_id.map(|it| it.to_string()), step, commit, request, reason, session_ids, lines }
    }
}
