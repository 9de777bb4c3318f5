//! The commit's status, which a branch rule can require.

use anyhow::Result;
use serde_json::json;
use sightline_model::text::{count, one_line};

use super::{Kind, Thread};
use crate::{Review, Severity, Status, output};

/// By which a branch rule names it.
const NAME: &str = "sightline";
/// GitHub takes 140.
const DESCRIPTION_CHARACTERS: usize = 130;

/// What a review says of merging, each with its description.
pub enum Gate {
    Running,
    Passed(String),
    Failed(String),
    NotReviewed(String),
}

impl Gate {
    pub fn of(review: &Review, fail_on: Severity) -> Self {
        match review.findings.iter().filter(|it| it.severity >= fail_on).count() {
            0 if review.status == Status::Incomplete => Self::NotReviewed(review.errors.join("; ")),
            0 => Self::Passed(output::headline(review)),
            grave => Self::Failed(format!("{} of severity {} or worse", count(grave, "finding"), fail_on.as_str())),
        }
    }
}

impl Thread<'_> {
    /// `link` leads to the whole review.
    pub fn set_status(&self, gate: &Gate, link: Option<&str>) -> Result<()> {
        let (on_github, on_gitlab, description) = match gate {
            Gate::Running => ("pending", "running", "Reviewing".into()),
            Gate::Passed(words) => ("success", "success", words.clone()),
            Gate::Failed(words) => ("failure", "failed", words.clone()),
            Gate::NotReviewed(cause) => ("error", "failed", format!("Not fully reviewed: {cause}")),
        };
        let mut body = match self.forge.kind {
            Kind::GitHub => json!({"state": on_github, "context": NAME}),
            Kind::GitLab => json!({"state": on_gitlab, "name": NAME}),
        };
        body["description"] = one_line(&description, DESCRIPTION_CHARACTERS).into();
        if let Some(link) = link {
            body["target_url"] = link.into();
        }
        let url = format!("{}/statuses/{}", self.project_url(), self.request.head);
        let reply = self.service()?.send("POST", &url, Some(&body), true)?;
        // GitLab refuses to set `running` twice, as a run that resumes would.
        if reply.status == 400 && matches!(gate, Gate::Running) { Ok(()) } else { reply.checked("the forge").map(drop) }
    }
}
