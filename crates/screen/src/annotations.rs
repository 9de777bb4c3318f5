//! What the screen knows of a repository besides one session's projection.

use serde::{Deserialize, Serialize};
use sightline_model::{Correction, Instance, Rename};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Annotations {
    /// Oldest first, with what has been undone.
    pub corrections: Vec<Correction>,
    pub renames: Vec<Rename>,
    /// Nodes and relations of users' own types.
    pub instances: Vec<Instance>,
    pub offers: Vec<TemplateOffer>,
    /// The names of those that were saved from this session.
    pub own_templates: Vec<String>,
    pub rights: crate::pages::Rights,
}

/// A template that fits the code on which the session works.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TemplateOffer {
    pub name: String,
    pub goal: String,
    pub reasons: Vec<String>,
    pub steps: Vec<String>,
}
