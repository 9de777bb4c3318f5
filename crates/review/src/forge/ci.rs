//! The pull or merge request that a CI job runs for.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::{Forge, Kind, Request};

impl Forge {
    /// From the variables of GitHub Actions or GitLab CI. Our own settings come before theirs.
    pub fn of_ci_job(variable: impl Fn(&str) -> Option<String>) -> Result<(Self, Request)> {
        let needed = |name: &str| {
            variable(name).with_context(|| format!("--post needs {name}, which CI sets for a merge request"))
        };
        let (kind, project, number, title, head) = if let Some(file) = variable("GITHUB_EVENT_PATH") {
            let event: Value = serde_json::from_slice(&std::fs::read(&file).with_context(|| file.clone())?)
                .with_context(|| file.clone())?;
            let pull = &event["pull_request"];
            let (number, head) = pull["number"]
                .as_u64()
                .zip(pull["head"]["sha"].as_str())
                .context("--post needs a job that a pull request started")?;
            (Kind::GitHub, needed("GITHUB_REPOSITORY")?, number, pull["title"].as_str().map(Into::into), head.into())
        } else if variable("GITLAB_CI").is_some() {
            // Where the job runs on the merged result, its own commit is not the request's.
            let head = needed("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA").or_else(|_| needed("CI_COMMIT_SHA"))?;
            (
                Kind::GitLab,
                needed("CI_MERGE_REQUEST_PROJECT_PATH")?,
                needed("CI_MERGE_REQUEST_IID")?.parse()?,
                variable("CI_MERGE_REQUEST_TITLE"),
                head,
            )
        } else {
            bail!("--post works in GitHub Actions and GitLab CI, whose variables name the pull request")
        };
        let forge = Self::with_settings(kind, |name| {
            let of_ci = match name {
                "SIGHTLINE_GITHUB_URL" => Some("GITHUB_API_URL"),
                "SIGHTLINE_GITHUB_TOKEN" => Some("GITHUB_TOKEN"),
                "SIGHTLINE_GITLAB_URL" => Some("CI_API_V4_URL"),
                _ => None,
            };
            variable(name).or_else(|| variable(of_ci?))
        });
        ensure!(!forge.token.is_empty() || forge.app.is_some(), "--post needs GITHUB_TOKEN or SIGHTLINE_GITLAB_TOKEN");
        let title = title.unwrap_or_default();
        let base_branch =
            variable("GITHUB_BASE_REF").or_else(|| variable("CI_MERGE_REQUEST_TARGET_BRANCH_NAME")).unwrap_or_default();
        Ok((forge, Request { forge: kind, project, number, title, head, clone_url: String::new(), base_branch }))
    }
}
