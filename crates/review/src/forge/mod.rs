//! GitHub and GitLab: their webhooks in, their code down, and comments back.

mod access;
mod ci;
mod comments;
mod fetch;
mod status;
mod thread;
mod webhook;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
pub use status::Gate;
pub use thread::Thread;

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
    /// GitHub's App: its id, and its private key or the file that has it.
    app: Option<(String, String)>,
    installation_token: Mutex<Option<access::InstallationToken>>,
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
        Some(Self::with_settings(kind, variable)).filter(|forge| !forge.secret.is_empty())
    }

    fn with_settings(kind: Kind, variable: impl Fn(&str) -> Option<String>) -> Self {
        let (name, usual_url) = match kind {
            Kind::GitHub => ("GITHUB", "https://api.github.com"),
            Kind::GitLab => ("GITLAB", "https://gitlab.com/api/v4"),
        };
        let get = |part: &str| variable(&format!("SIGHTLINE_{name}_{part}"));
        Self {
            kind,
            url: get("URL").as_deref().unwrap_or(usual_url).trim_end_matches('/').into(),
            token: get("TOKEN").unwrap_or_default(),
            app: get("APP").filter(|_| kind == Kind::GitHub).map(|id| (id, get("APP_KEY").unwrap_or_default())),
            installation_token: Mutex::default(),
            secret: get("SECRET").unwrap_or_default(),
        }
    }
}

impl Request {
    pub fn subject(&self) -> String {
        format!("{}{}{}", self.project, if self.forge == Kind::GitHub { '#' } else { '!' }, self.number)
    }
}
