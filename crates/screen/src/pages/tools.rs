//! Search, the page for GraphQL, and templates.

use super::Rights;
use serde::{Deserialize, Serialize};
use sightline_model::SessionId;

#[derive(Serialize, Deserialize)]
pub struct SearchPage {
    /// The kinds of symbol, and the users' own types.
    pub entities: Vec<String>,
    pub outcome: SearchOutcome,
}

#[derive(Serialize, Deserialize)]
pub enum SearchOutcome {
    NothingAsked,
    Refused(String),
    /// With whether there are more than were given.
    Found(Vec<Hit>, bool),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Hit {
    pub sort: HitSort,
    pub title: String,
    /// Empty where there is no page for it.
    pub href: String,
    pub aside: String,
    /// Unix milliseconds.
    pub time: Option<i64>,
    pub snippet: sightline_model::Snippet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum HitSort {
    Symbol,
    Session,
    Instance,
    Note,
    Message,
    Step,
}

impl HitSort {
    pub fn title(self) -> &'static str {
        ["Symbols", "Sessions", "Your own nodes", "Notes", "Messages", "Steps"][self as usize]
    }
}

#[derive(Serialize, Deserialize)]
pub struct ConsolePage {
    /// Each name and query. They name code that the server has.
    pub examples: Vec<(String, String)>,
    pub schema: String,
}

#[derive(Serialize, Deserialize)]
pub struct ConsoleAnswer {
    pub faults: Vec<QueryFault>,
    /// JSON, indented.
    pub data: String,
}

#[derive(Serialize, Deserialize)]
pub struct QueryFault {
    pub message: String,
    /// The query's line, and a pointer under the place.
    pub place: String,
}

#[derive(Serialize, Deserialize)]
pub struct TemplatesPage {
    pub templates: Vec<ShownTemplate>,
    pub rights: Rights,
}

#[derive(Serialize, Deserialize)]
pub struct ShownTemplate {
    pub name: String,
    pub goal: String,
    pub steps: Vec<String>,
    /// The names of the symbols that its session changed.
    pub changed: Vec<String>,
    /// Absent once that has been deleted.
    pub session: Option<SessionId>,
}
