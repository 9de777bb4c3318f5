//! Who is signed in, the agents on this machine, tokens and the audit log.

use super::Rights;
use super::inbox::Following;
use serde::{Deserialize, Serialize};
use sightline_model::{AuditEntry, Person, Token};

#[derive(Serialize, Deserialize)]
pub struct SettingsPage {
    pub person: Person,
    pub rights: Rights,
    pub following: Option<Following>,
    /// Empty unless the reader administers a team's server.
    pub tokens: Vec<Token>,
    /// Its latest entries, for an administrator.
    pub audit_log: Vec<AuditEntry>,
}

#[derive(Serialize, Deserialize)]
pub struct AgentsPage {
    pub agents: Vec<AgentSetup>,
    pub caveat: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct AgentSetup {
    /// As `sightline connect` spells it.
    pub agent: String,
    pub is_connected: bool,
    /// Each file, and what would be merged into it.
    pub files: Vec<(String, String)>,
    pub next_step: Option<String>,
}
