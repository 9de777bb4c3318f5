//! Who is signed in, the following of logs, and tokens.

use super::Rights;
use super::inbox::Following;
use serde::{Deserialize, Serialize};
use sightline_model::{Person, Token};

#[derive(Serialize, Deserialize)]
pub struct SettingsPage {
    pub person: Person,
    pub rights: Rights,
    pub following: Option<Following>,
    /// Empty unless the reader administers a team's server.
    pub tokens: Vec<Token>,
}
