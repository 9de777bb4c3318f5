//! Who is asking, and what they may do.

use crate::{Error, Result};
use sightline_model::text::one_line;
use sightline_model::{Person, Right};
use std::sync::Arc;

#[derive(Clone)]
pub struct Access {
    pub person: Arc<Person>,
    pub is_team: bool,
}

impl Access {
    /// Under whose name something is stored. `given` may be empty, and on a team's server the token says it.
    pub fn author(&self, given: &str) -> String {
        let name = if self.is_team || given.trim().is_empty() { &self.person.name } else { given };
        one_line(&name.replace('\0', ""), 80)
    }

    /// The one rule for what a role may do. Routes, GraphQL fields and MCP tools all come here.
    pub fn require(&self, right: Right) -> Result<()> {
        let Person { name, role, repositories } = &*self.person;
        let refusal = if !role.has(right) {
            format!("has the role {}, which does not allow this", role.as_str())
        } else if right == Right::Administer && !repositories.is_empty() {
            "is confined to some repositories, and this is about all of them".into()
        } else {
            return Ok(());
        };
        Err(Error::Forbidden(format!("the token `{name}` {refusal}")))
    }
}
