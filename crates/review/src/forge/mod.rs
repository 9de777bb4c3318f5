//! GitHub and GitLab: their webhooks in, their code down, and comments back.

mod comments;
mod fetch;
mod webhook;

pub use comments::Thread;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    GitHub,
    GitLab,
}

pub struct Forge {
    kind: Kind,
    /// Of the API. The token goes to no other host.
    url: String,
    token: String,
    secret: String,
}

/// A pull or merge request at one push.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    pub forge: Kind,
    pub project: String,
    pub number: u64,
    pub title: String,
    pub clone_url: String,
    pub base_branch: String,
    pub head: String,
}

impl Forge {
    /// `None` unless its webhook secret is set.
    pub fn read(kind: Kind, variable: impl Fn(&str) -> Option<String>) -> Option<Self> {
        let (name, usual_url) = if kind == Kind::GitHub {
            ("GITHUB", "https://api.github.com")
        } else {
            ("GITLAB", "https://gitlab.com/api/v4")
        };
        let get = |part: &str| variable(&format!("SIGHTLINE_{name}_{part}"));
        let url = get("URL").as_deref().unwrap_or(usual_url).trim_end_matches('/').into();
        Some(Self { kind, url, token: get("TOKEN").unwrap_or_default(), secret: get("SECRET")? })
    }
}

impl Request {
    pub fn subject(&self) -> String {
        format!("{}{}{}", self.project, if self.forge == Kind::GitHub { '#' } else { '!' }, self.number)
    }
}
