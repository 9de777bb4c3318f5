//! Inline comments, and one summary. Each carries a hidden mark, so the forge itself remembers what has been said.

use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};
use sightline_model::url_encode;

use super::thread::body_of;
use super::{Gate, Kind, Thread};
use crate::http::Reply;
use crate::output::{self, Audience};
use crate::{Finding, Inputs, Posted, Review, Settings, Side, Status};

const MARK: &str = "<!-- sightline:";
const MAX_SUMMARY_CHARACTERS: usize = 65_000;
/// GitLab works out a new request's diff after it has sent the webhook.
const DIFF_PAUSES: [Duration; 5] =
    [Duration::ZERO, Duration::from_secs(1), Duration::from_secs(3), Duration::from_secs(10), Duration::from_secs(30)];

fn mark(name: &str) -> String {
    format!("{MARK}{name} -->")
}

/// The finding that a comment of ours is about.
fn posted_in(body: &str) -> Option<Posted> {
    let (before, last) =
        body.trim_end().strip_suffix(" -->")?.rsplit_once(MARK).filter(|(_, name)| *name != "summary")?;
    let marked = |key: &str| Some(before.rsplit_once(&format!("{MARK}{key} "))?.1.split(' ').next()?.to_owned());
    Some(Posted {
        fingerprint: last.into(),
        anchor: marked("at"),
        source: marked("by"),
        text: before.lines().next()?.into(),
    })
}

impl Thread<'_> {
    /// What people have said about files, and what earlier runs have.
    pub fn read_into(&self, inputs: &mut Inputs) -> Result<()> {
        let comment = |note: &Value| {
            Some((note["path"].as_str().or(note["position"]["new_path"].as_str())?.into(), body_of(note).into()))
        };
        let notes = self.notes()?;
        inputs.comments = notes.iter().filter(|note| !body_of(note).contains(MARK)).filter_map(comment).collect();
        inputs.posted = notes.iter().filter_map(|note| posted_in(body_of(note))).collect();
        Ok(())
    }

    /// Comments, resolves what is mended and sets the status; what fails is added to the review. `server` is the
    /// address of the one that keeps it, with its number there.
    pub fn publish(&self, review: &mut Review, settings: &Settings, server: Option<(&str, i64)>) {
        let link = server.map(|(address, number)| output::link(address, number));
        let audience =
            Audience { server: server.map(|(address, _)| address), quotes_requests: settings.quotes_requests };
        if let Err(error) = self.comment(review, audience, link.as_deref()) {
            review.errors.push(format!("the comments were not posted: {error:#}"));
            review.status = Status::Incomplete;
        }
        // A token that may comment need not have these rights.
        let outcomes = [
            ("mended threads were not resolved", self.resolve_mended(review)),
            ("the commit's status was not set", self.set_status(&Gate::of(review, settings.fail_on), link.as_deref())),
        ];
        review
            .warnings
            .extend(outcomes.into_iter().filter_map(|(what, outcome)| Some(format!("{what}: {:#}", outcome.err()?))));
    }

    /// A finding that is not reported is mended only if what found it has looked again.
    fn resolve_mended(&self, review: &Review) -> Result<()> {
        let model = (review.status == Status::Complete).then_some("llm");
        let tools = review.tools.iter().map(String::as_str).chain(["graph"]).chain(model);
        let sources: Vec<&str> = tools.chain((!review.sessions.is_empty()).then_some("session")).collect();
        let is_mended = |it: &Posted| {
            let was_sought = sources.iter().any(|source| it.source == Some(url_encode(source)));
            was_sought && review.findings.iter().all(|finding| finding.fingerprint != it.fingerprint)
        };
        let open = self.open_threads()?;
        open.iter()
            .filter(|(_, body)| posted_in(body).as_ref().is_some_and(is_mended))
            .try_for_each(|(id, _)| self.resolve(id))
    }

    fn comment(&self, review: &Review, audience: Audience<'_>, link: Option<&str>) -> Result<()> {
        let notes = self.notes()?;
        let new: Vec<&Finding> = review.findings.iter().filter(|it| it.in_diff && !is_said(it, &notes)).collect();
        let refused = match self.forge.kind {
            _ if new.is_empty() => Vec::new(),
            Kind::GitHub => self.post_review(&new)?,
            Kind::GitLab => self.post_discussions(review, &new)?,
        };
        let whole = output::markdown(review, audience, |it| !it.in_diff || refused.contains(&it.fingerprint));
        let mut text: String = whole.chars().take(MAX_SUMMARY_CHARACTERS).collect();
        if text.len() < whole.len() {
            text = format!("{}\n\nThis summary has been cut.", text.rsplit_once('\n').map_or("", |it| it.0));
        }
        let link = link.map(|link| format!("[The whole review]({link})\n\n")).unwrap_or_default();
        let body = json!({"body": format!("{text}\n\n{link}{}", mark("summary"))});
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
        let comment = |it: &&Finding| json!({"path": it.path, "line": it.line, "side": if it.side == Side::Old { "LEFT" } else { "RIGHT" }, "body": marked(it, Kind::GitHub)});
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

    /// Null if GitLab still has none after a while.
    fn diff_refs(&self) -> Result<Value> {
        for pause in DIFF_PAUSES {
            std::thread::sleep(pause);
            let commits =
                self.service()?.send("GET", &self.url(""), None, true)?.checked("the forge")?.body["diff_refs"].take();
            if commits["base_sha"].is_string() {
                return Ok(commits);
            }
        }
        Ok(Value::Null)
    }

    fn post_discussions(&self, review: &Review, findings: &[&Finding]) -> Result<Vec<String>> {
        let commits = self.diff_refs()?;
        let mut refused = Vec::new();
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
                let reply = self.write(
                    "POST",
                    "/discussions",
                    json!({"body": marked(finding, Kind::GitLab), "position": position}),
                )?;
                // A server's error may come after the comment was made.
                anyhow::Ok(reply.is_ok() || reply.status >= 500 && is_said(finding, &self.notes()?))
            };
            if commits.is_null() || !post()? && !post()? {
                refused.push(finding.fingerprint.clone());
            }
        }
        Ok(refused)
    }
}

fn is_said(finding: &Finding, notes: &[Value]) -> bool {
    notes.iter().any(|note| body_of(note).ends_with(&mark(&finding.fingerprint)))
}

fn marked(finding: &Finding, forge: Kind) -> String {
    let reach = if forge == Kind::GitLab { ":-0+0" } else { "" };
    let suggestion =
        finding.fix.as_ref().map(|fix| format!("```suggestion{reach}\n{fix}\n```\n\n")).unwrap_or_default();
    format!(
        "{}\n\n{suggestion}{}\n{}\n{}",
        output::comment(finding),
        mark(&format!("by {}", url_encode(&finding.source))),
        mark(&format!("at {}", finding.anchor)),
        mark(&finding.fingerprint)
    )
}
