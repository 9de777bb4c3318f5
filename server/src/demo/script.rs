//! What the demo's sessions are written in.

/// Invented, like their prices.
pub(super) const LARGE_MODEL: &str = "demo-large";
pub(super) const SMALL_MODEL: &str = "demo-small";

pub(super) struct Scene {
    pub minutes_ago: i64,
    /// Absent for what a person does by hand, of which there is no session.
    pub title: Option<&'static str>,
    pub model: &'static str,
    pub acts: Vec<Act>,
}

pub(super) struct Act {
    pub deed: Deed,
    pub reasoning: Option<&'static str>,
}

pub(super) enum Deed {
    Prompt(&'static str),
    Reply(&'static str),
    Read(&'static str),
    Grep(&'static str),
    Edit {
        path: &'static str,
        old: &'static str,
        new: &'static str,
    },
    Write {
        path: &'static str,
        text: &'static str,
    },
    /// No Python is needed to watch the demo, so the output is given.
    Test {
        of: &'static str,
        output: &'static str,
    },
    Git(&'static [&'static str]),
    Commit(&'static str),
}

impl Deed {
    pub fn because(self, reasoning: &'static str) -> Act {
        Act { deed: self, reasoning: Some(reasoning) }
    }

    pub fn act(self) -> Act {
        Act { deed: self, reasoning: None }
    }
}

pub(super) fn edit(path: &'static str, old: &'static str, new: &'static str) -> Deed {
    Deed::Edit { path, old, new }
}
