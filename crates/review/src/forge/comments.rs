//! Inline comments, and one summary. Each carries a hidden mark, so the forge itself remembers what has been said.

use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use sightline_model::url_encode;

use super::{Forge, Kind, Request};
use crate::http::{Reply, Service};
use crate::{Finding, Review, Side, output};

const MARK: &str = "<!-- sightline:";
const MAX_SUMMARY_CHARACTERS: usize = 65_000;
/// GitHub asks for this much time between writes.
const PAUSE: Duration = Duration::from_secs(1);

/// The discussion on one request.
pub struct Thread<'f> {
    forge: &'f Forge,
    request: &'f Request,
    service: Service,
}

fn mark(name: &str) -> String {
    format!("{MARK}{name} -->")
}

fn body_of(note: &Value) -> &str {
    note["body"].as_str().unwrap_or_default()
}

impl Forge {
    pub fn thread<'f>(&'f self, request: &'f Request) -> Thread<'f> {
        let headers = match self.kind {
            Kind::GitHub => vec![
                ("authorization", format!("Bearer {}", self.token)),
                ("accept", "application/vnd.github+json".into()),
            ],
            Kind::GitLab => vec![("private-token", self.token.clone())],
        };
        Thread { forge: self, request, service: Service::new(headers, &self.token) }
    }
}

impl Thread<'_> {
    /// `{n}` in the path stands for the request's number.
    fn url(&self, path: &str) -> String {
        let (Request { project, number, .. }, api) = (self.request, &self.forge.url);
        match self.forge.kind {
            Kind::GitHub => format!("{api}/repos/{project}/{}", path.replace("{n}", &number.to_string())),
            Kind::GitLab => format!("{api}/projects/{}/merge_requests/{number}{path}", url_encode(project)),
        }
    }

    fn list(&self, path: &str) -> Result<Vec<Value>> {
        let (mut all, mut next) = (Vec::new(), Some(self.url(path) + "?per_page=100"));
        while let Some(url) = next {
            ensure!(
                url.starts_with(&format!("{}/", self.forge.url)) && all.len() < 100_000,
                "the forge's next page is elsewhere"
            );
            let reply = self.service.send("GET", &url, None, true)?.checked("the forge")?;
            all.extend(reply.body.as_array().into_iter().flatten().cloned());
            next = reply.next;
        }
        Ok(all)
    }

    fn write(&self, method: &str, path: &str, body: Value) -> Result<Reply> {
        std::thread::sleep(if self.forge.kind == Kind::GitHub { PAUSE } else { Duration::ZERO });
        self.service.send(method, &self.url(path), Some(&body), method != "POST")
    }

    fn notes(&self) -> Result<Vec<Value>> {
        Ok(match self.forge.kind {
            Kind::GitHub => [self.list("pulls/{n}/comments")?, self.list("issues/{n}/comments")?].concat(),
            Kind::GitLab => {
                self.list("/discussions")?.iter().filter_map(|it| it["notes"].as_array()).flatten().cloned().collect()
            }
        })
    }

    /// What people have said about files: the path, and the words.
    pub fn comments(&self) -> Result<Vec<(String, String)>> {
        let comment = |note: &Value| {
            Some((note["path"].as_str().or(note["position"]["new_path"].as_str())?.into(), body_of(note).into()))
        };
        Ok(self.notes()?.iter().filter(|note| !body_of(note).contains(MARK)).filter_map(comment).collect())
    }

    /// `link` leads to the whole review.
    pub fn publish(&self, review: &Review, link: &str) -> Result<()> {
        let notes = self.notes()?;
        let is_said = |finding: &Finding| notes.iter().any(|note| body_of(note).ends_with(&mark(&finding.fingerprint)));
        let new: Vec<&Finding> = review.findings.iter().filter(|it| it.in_diff && !is_said(it)).collect();
        let refused = match self.forge.kind {
            _ if new.is_empty() => Vec::new(),
            Kind::GitHub => self.post_review(&new)?,
            Kind::GitLab => self.post_discussions(review, &new)?,
        };
        let whole = output::markdown(review, |it| !it.in_diff || refused.contains(&it.fingerprint));
        let mut text: String = whole.chars().take(MAX_SUMMARY_CHARACTERS).collect();
        if text.len() < whole.len() {
            text = format!("{}\n\nThis summary has been cut.", text.rsplit_once('\n').map_or("", |it| it.0));
        }
        let body = json!({"body": format!("{text}\n\n[The whole review]({link})\n\n{}", mark("summary"))});
        let (create, method, edit) = match self.forge.kind {
            Kind::GitHub => ("issues/{n}/comments", "PATCH", "issues/comments"),
            Kind::GitLab => ("/notes", "PUT", "/notes"),
        };
        // Someone else's comment may carry the mark, and cannot be edited.
        for earlier in notes.iter().filter(|note| body_of(note).ends_with(&mark("summary"))) {
            let reply = self.write(method, &format!("{edit}/{}", earlier["id"]), body.clone())?;
            if !matches!(reply.status, 403 | 404) {
                return reply.checked("the forge").map(drop);
            }
        }
        self.write("POST", create, body)?.checked("the forge").map(drop)
    }

    /// Returns the fingerprints that were refused. One bad line fails a whole review, so that is halved.
    fn post_review(&self, findings: &[&Finding]) -> Result<Vec<String>> {
        let comment = |it: &&Finding| json!({"path": it.path, "line": it.line, "side": if it.side == Side::Old { "LEFT" } else { "RIGHT" }, "body": marked(it)});
        let comments: Vec<Value> = findings.iter().map(comment).collect();
        let review = json!({"commit_id": self.request.head, "event": "COMMENT", "body": "Findings from Sightline.", "comments": comments});
        match (self.write("POST", "pulls/{n}/reviews", review)?, findings) {
            (Reply { status: 422, .. }, [one]) => Ok(vec![one.fingerprint.clone()]),
            (Reply { status: 422, .. }, _) => Ok(findings
                .chunks(findings.len().div_ceil(2))
                .map(|half| self.post_review(half))
                .collect::<Result<Vec<_>>>()?
                .concat()),
            (reply, _) => reply.checked("the forge").map(|_| Vec::new()),
        }
    }

    fn post_discussions(&self, review: &Review, findings: &[&Finding]) -> Result<Vec<String>> {
        let (commits, mut refused) = (
            self.service.send("GET", &self.url(""), None, true)?.checked("the forge")?.body["diff_refs"].take(),
            Vec::new(),
        );
        for finding in findings {
            let old_path = review
                .files
                .iter()
                .find(|it| it.path == finding.path)
                .and_then(|it| it.renamed_from.as_ref())
                .unwrap_or(&finding.path);
            let mut position = json!({
                "position_type": "text", "old_path": old_path, "new_path": finding.path,
                "base_sha": commits["base_sha"], "start_sha": commits["start_sha"], "head_sha": self.request.head,
            });
            let mut rows =
                review.diffs.iter().filter(|it| it.path == finding.path).flat_map(|it| it.hunks.iter().flatten());
            let lines = rows
                .find(|row| row.position() == (finding.side, finding.line))
                .map(|row| [("old_line", row.old), ("new_line", row.new)]);
            lines
                .into_iter()
                .flatten()
                .filter(|it| it.1.is_some())
                .for_each(|(name, line)| position[name] = line.into());
            let post = || {
                self.write("POST", "/discussions", json!({"body": marked(finding), "position": position}))
                    .map(|it| it.is_ok())
            };
            if !post()? && !post()? {
                refused.push(finding.fingerprint.clone());
            }
        }
        Ok(refused)
    }
}

fn marked(finding: &Finding) -> String {
    format!("{}\n\n{}", output::comment(finding), mark(&finding.fingerprint))
}
