//! Who is asking, and what they may do.

use crate::spelled::spelled;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Ingest,
    Viewer,
    Reviewer,
    Admin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Right {
    /// Any valid token has this.
    Connect,
    Send,
    Read,
    Correct,
    Administer,
}

impl Role {
    pub const ALL: [Self; 4] = [Self::Ingest, Self::Viewer, Self::Reviewer, Self::Admin];

    pub fn as_str(self) -> &'static str {
        ["ingest", "viewer", "reviewer", "admin"][self as usize]
    }

    pub fn has(self, right: Right) -> bool {
        match self {
            Self::Ingest => matches!(right, Right::Connect | Right::Send),
            Self::Viewer => matches!(right, Right::Connect | Right::Read),
            Self::Reviewer => right != Right::Administer,
            Self::Admin => true,
        }
    }
}

impl std::str::FromStr for Role {
    type Err = &'static str;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        let known = Self::ALL.into_iter().find(|role| role.as_str().eq_ignore_ascii_case(word.trim()));
        known.ok_or("the roles are ingest, viewer, reviewer and admin")
    }
}

/// The holder of a token, or someone who has signed in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Person {
    pub name: String,
    pub role: Role,
    /// The repositories that it is confined to; empty for all.
    #[serde(default)]
    pub repositories: Vec<String>,
}

impl Person {
    pub const OWNER: &str = "owner";

    pub fn owner() -> Self {
        Self { name: Self::OWNER.into(), role: Role::Admin, repositories: Vec::new() }
    }

    pub fn is_confined(&self) -> bool {
        !self.repositories.is_empty()
    }

    pub fn scope_in_words(&self) -> String {
        if self.is_confined() { self.repositories.join(",") } else { "all repositories".into() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Token {
    #[serde(flatten)]
    pub person: Person,
    /// Unix milliseconds.
    pub created: i64,
    pub is_revoked: bool,
    /// Those of its repositories that the server has not heard of yet, and that may be misspelt.
    #[serde(default)]
    pub unknown_repositories: Vec<String>,
}

spelled! {
    pub enum AuditAction {
        MadeToken = "made token",
        RevokedToken = "revoked token",
        EndedSignIn = "ended sign-in",
        DeletedSession = "deleted session",
        DeletedTemplate = "deleted template",
        DeletedInstance = "deleted instance",
        RestoredBackup = "restored backup",
    }
}

/// Who changed a token, or deleted something.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct AuditEntry {
    /// Unix milliseconds.
    pub time: i64,
    pub person: String,
    pub action: AuditAction,
    pub subject: String,
}

/// What a client needs to know of a server.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct About {
    pub version: String,
    /// Names the database, so that a client can tell whether it has sent something there before.
    pub installation: String,
    /// It opens no path that a client names, so clients send the code.
    pub team: bool,
    pub you: Person,
}
