//! Checks a webhook's signature, and reads the request that it announces.

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use serde_json::Value;
use subtle::ConstantTimeEq;

use super::{Forge, Kind, Request};

fn sign(key: &[u8], parts: &[&[u8]]) -> Vec<u8> {
    let Ok(mut mac) = Hmac::<sha2::Sha256>::new_from_slice(key) else { unreachable!("HMAC takes a key of any length") };
    parts.iter().for_each(|part| mac.update(part));
    mac.finalize().into_bytes().to_vec()
}

impl Forge {
    /// `header` gives a header's value, or nothing.
    pub fn has_signed(&self, header: impl Fn(&str) -> String, body: &[u8]) -> bool {
        let same = |offered: &str, right: &str| bool::from(offered.as_bytes().ct_eq(right.as_bytes()));
        match (self.kind, self.secret.strip_prefix("whsec_").and_then(|key| STANDARD.decode(key).ok())) {
            (Kind::GitHub, _) => {
                let digits = hex::encode(sign(self.secret.as_bytes(), &[body]));
                same(&header("x-hub-signature-256"), &format!("sha256={digits}"))
            }
            (Kind::GitLab, Some(key)) => {
                let start = format!("{}.{}.", header("webhook-id"), header("webhook-timestamp"));
                let right = format!("v1,{}", STANDARD.encode(sign(&key, &[start.as_bytes(), body])));
                header("webhook-signature").split(' ').any(|offered| same(offered, &right))
            }
            (Kind::GitLab, None) => same(&header("x-gitlab-token"), &self.secret),
        }
    }

    /// The delivery's id and its request; `None` for an event that asks for no review.
    pub fn request_in(&self, header: impl Fn(&str) -> String, body: &[u8]) -> Result<Option<(String, Request)>> {
        if header("x-github-event") != "pull_request" && header("x-gitlab-event") != "Merge Request Hook" {
            return Ok(None);
        }
        let event: Value = serde_json::from_slice(body)
            .context("the body is not JSON; set the webhook's content type to application/json")?;
        let (action, pointers) = match self.kind {
            Kind::GitHub => (
                &event["action"],
                "/repository/full_name /pull_request/title /repository/clone_url /pull_request/base/ref /pull_request/head/sha",
            ),
            Kind::GitLab => (
                &event["object_attributes"]["action"],
                "/project/path_with_namespace /object_attributes/title /project/git_http_url /object_attributes/target_branch /object_attributes/last_commit/id",
            ),
        };
        let is_push = action == "update" && event["object_attributes"]["oldrev"].is_string();
        let has_new_base = action == "edited" && event["changes"]["base"].is_object()
            || action == "update" && event["changes"]["target_branch"].is_object();
        if !is_push
            && !has_new_base
            && !["opened", "synchronize", "reopened", "ready_for_review", "open", "reopen"]
                .iter()
                .any(|it| action == it)
        {
            return Ok(None);
        }
        let mut texts = pointers.split(' ').map(|at| {
            event
                .pointer(at)
                .and_then(Value::as_str)
                .map(|it| it.replace('\0', ""))
                .with_context(|| format!("the event lacks {at}"))
        });
        let mut next = || texts.next().context("no more fields")?;
        let number = [&event["pull_request"]["number"], &event["number"], &event["object_attributes"]["iid"]]
            .into_iter()
            .find_map(Value::as_u64);
        let number = number.context("the event lacks the request's number")?;
        let request = Request {
            forge: self.kind,
            number,
            project: next()?,
            title: next().unwrap_or_default(),
            clone_url: next()?,
            base_branch: next()?,
            head: next()?,
        };
        ensure!(
            request.head.len() >= 40 && request.head.bytes().all(|it| it.is_ascii_hexdigit()),
            "the head is not a commit's id"
        );
        let id =
            ["x-github-delivery", "webhook-id", "idempotency-key"].map(header).into_iter().find(|it| !it.is_empty());
        Ok(Some((
            id.unwrap_or_else(|| format!("{}@{} into {}", request.subject(), request.head, request.base_branch)),
            request,
        )))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn githubs_own_example_is_accepted_and_another_body_is_not() {
        let forge = Forge::read(Kind::GitHub, |_| Some("It's a Secret to Everybody".into())).unwrap();
        let header = |_: &str| "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17".to_owned();
        assert!(forge.has_signed(header, b"Hello, World!"));
        assert!(!forge.has_signed(header, b"Hello, World?"));
    }
}
