//! What the file watcher saw in a session's checkout. Which call a change belongs to is worked out later.

use super::{Format, channel_of};
use crate::Batch;
use crate::reader::record;
use serde::{Deserialize, Serialize};
use sightline_model::{NodeId, Source};
use std::collections::HashSet;

pub(crate) const FORMAT: Format = Format { name: "watched", ..Format::LINES };

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Observation {
    /// Unix milliseconds; for a file, when it was written.
    pub time: i64,
    /// The checkout's folder.
    pub root: String,
    #[serde(flatten)]
    pub happening: Happening,
    /// The other sessions that were active in the same checkout.
    #[serde(default)]
    pub others: Vec<String>,
    /// One of the others could have done it too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_contested: bool,
}

/// Paths are relative to the checkout.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Happening {
    /// With no text, the file was deleted.
    File {
        path: String,
        text: Option<std::sync::Arc<str>>,
    },
    Commit {
        commit: String,
        paths: Vec<String>,
    },
    /// A checkout, pull, merge, rebase or reset moved HEAD.
    Switch {
        commit: String,
    },
}

impl Observation {
    /// The same in every session that it was sent to.
    pub fn id(&self) -> NodeId {
        match &self.happening {
            Happening::File { path, text } => {
                NodeId::of(&[&self.time.to_string(), path, text.as_deref().unwrap_or("\0")])
            }
            Happening::Commit { commit, .. } | Happening::Switch { commit } => {
                NodeId::of(&[&self.time.to_string(), commit])
            }
        }
    }

    /// Writes into a source's records which of them are contested, for where the other sessions are not at hand.
    pub fn record_contests(observations: &[Self], source: &mut Source) {
        let contested: HashSet<NodeId> = observations.iter().filter(|it| it.is_contested).map(Self::id).collect();
        for record in source.records.iter_mut().filter(|_| source.format == FORMAT.name) {
            if let Some(seen) = serde_json::from_str(&record.body).ok().filter(|it: &Self| contested.contains(&it.id()))
            {
                record.body = serde_json::json!(Self { is_contested: true, ..seen }).to_string();
            }
        }
    }

    pub fn batch(session: &str, observations: &[Self]) -> Batch {
        let records = observations.iter().map(|it| record(it.id().to_string(), 0, serde_json::json!(it))).collect();
        Batch { identity: channel_of(Some(session.into()), "watcher").in_format(&FORMAT), records }
    }
}
