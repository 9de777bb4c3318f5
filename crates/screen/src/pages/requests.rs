//! What pages post.

use serde::{Deserialize, Serialize};
use sightline_model::{Entry, NodeId, Progress, RepositoryId, SessionId};

#[derive(Serialize, Deserialize)]
pub struct MarkReviewed {
    pub sessions: Vec<Progress>,
    pub is_reviewed: bool,
    pub author: String,
}

#[derive(Serialize, Deserialize)]
pub struct MarkViewed {
    pub repository: RepositoryId,
    pub hunk: NodeId,
    pub is_viewed: bool,
}

/// A note that is not written on a session's own screen, or the undoing of one.
#[derive(Serialize, Deserialize)]
pub struct NewRemark {
    pub repository: RepositoryId,
    pub session: Option<SessionId>,
    pub author: String,
    pub entry: Entry<String>,
}

/// To the following of the agents' logs.
#[derive(Serialize, Deserialize)]
pub struct Consent {
    pub wanted: bool,
}

/// What to do with an agent's settings.
#[derive(Serialize, Deserialize)]
pub struct Connection {
    pub agent: String,
    pub hooks: Hooks,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Hooks {
    Guiding,
    Silent,
    Removed,
}

/// With a session, a new template; else changes to the one of that name.
#[derive(Serialize)]
pub struct TemplateDraft {
    pub name: String,
    pub session: Option<SessionId>,
    pub goal: Option<String>,
    pub steps: Option<String>,
}

/// A template or a token.
#[derive(Serialize)]
pub struct Named {
    pub name: String,
}
