//! The discussion on one pull or merge request: reading it, writing to it and resolving its threads.

use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use sightline_model::url_encode;

use super::{Forge, Kind, Request};
use crate::http::{Reply, Service};

/// GitHub asks for this much time between writes.
const PAUSE: Duration = Duration::from_secs(1);
const MAX_NOTES: usize = 100_000;
/// GitHub has threads in GraphQL alone.
const THREADS: &str = "query($owner: String!, $name: String!, $number: Int!, $after: String) { repository(owner: $owner, name: $name) { \
    pullRequest(number: $number) { reviewThreads(first: 100, after: $after) { pageInfo { hasNextPage endCursor } \
    nodes { id isResolved comments(first: 1) { nodes { body } } } } } } }";
const RESOLVE: &str = "mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { id } } }";

pub struct Thread<'f> {
    pub(super) forge: &'f Forge,
    pub(super) request: &'f Request,
}

pub(super) fn body_of(note: &Value) -> &str {
    note["body"].as_str().unwrap_or_default()
}

impl Forge {
    pub fn thread<'f>(&'f self, request: &'f Request) -> Thread<'f> {
        Thread { forge: self, request }
    }
}

impl Thread<'_> {
    pub(super) fn service(&self) -> Result<Service> {
        self.forge.service_for(&self.request.project)
    }

    pub(super) fn project_url(&self) -> String {
        match self.forge.kind {
            Kind::GitHub => format!("{}/repos/{}", self.forge.url, self.request.project),
            Kind::GitLab => format!("{}/projects/{}", self.forge.url, url_encode(&self.request.project)),
        }
    }

    /// `{n}` in the path stands for the request's number.
    pub(super) fn url(&self, path: &str) -> String {
        let number = self.request.number;
        match self.forge.kind {
            Kind::GitHub => format!("{}/{}", self.project_url(), path.replace("{n}", &number.to_string())),
            Kind::GitLab => format!("{}/merge_requests/{number}{path}", self.project_url()),
        }
    }

    fn list(&self, path: &str) -> Result<Vec<Value>> {
        let mut all = Vec::new();
        let mut next = Some(self.url(path) + "?per_page=100");
        while let Some(url) = next {
            ensure!(
                url.starts_with(&format!("{}/", self.forge.url)) && all.len() < MAX_NOTES,
                "the forge's next page is elsewhere"
            );
            let reply = self.service()?.send("GET", &url, None, true)?.checked("the forge")?;
            all.extend(reply.body.as_array().into_iter().flatten().cloned());
            next = reply.next;
        }
        Ok(all)
    }

    pub(super) fn write(&self, method: &str, path: &str, body: Value) -> Result<Reply> {
        std::thread::sleep(if self.forge.kind == Kind::GitHub { PAUSE } else { Duration::ZERO });
        self.service()?.send(method, &self.url(path), Some(&body), method != "POST")
    }

    pub(super) fn notes(&self) -> Result<Vec<Value>> {
        Ok(match self.forge.kind {
            Kind::GitHub => [self.list("pulls/{n}/comments")?, self.list("issues/{n}/comments")?].concat(),
            Kind::GitLab => {
                self.list("/discussions")?.iter().filter_map(|it| it["notes"].as_array()).flatten().cloned().collect()
            }
        })
    }

    fn graphql(&self, query: &str, variables: Value) -> Result<Value> {
        // Enterprise Server has it beside /api/v3.
        let url = format!("{}/graphql", self.forge.url.trim_end_matches("/v3"));
        let mut reply = self
            .service()?
            .send("POST", &url, Some(&json!({"query": query, "variables": variables})), true)?
            .checked("the forge")?;
        ensure!(reply.body["errors"].is_null(), "the forge answered: {}", reply.body["errors"][0]["message"]);
        Ok(reply.body["data"].take())
    }

    /// Each id, with the text of its first comment.
    pub(super) fn open_threads(&self) -> Result<Vec<(String, String)>> {
        let opened =
            |thread: &Value, first: &Value| Some((thread["id"].as_str()?.to_owned(), body_of(first).to_owned()));
        if self.forge.kind == Kind::GitLab {
            let all = self.list("/discussions")?;
            return Ok(all
                .iter()
                .filter(|it| it["notes"][0]["resolved"] == false)
                .filter_map(|it| opened(it, &it["notes"][0]))
                .collect());
        }
        let (owner, name) = self.request.project.split_once('/').unwrap_or_default();
        let mut open = Vec::new();
        let mut after = Value::Null;
        loop {
            let data = self.graphql(
                THREADS,
                json!({"owner": owner, "name": name, "number": self.request.number, "after": after}),
            )?;
            let page = &data["repository"]["pullRequest"]["reviewThreads"];
            let unresolved = page["nodes"].as_array().into_iter().flatten().filter(|it| it["isResolved"] == false);
            open.extend(unresolved.filter_map(|it| opened(it, &it["comments"]["nodes"][0])));
            if page["pageInfo"]["hasNextPage"] != true || page["pageInfo"]["endCursor"] == after {
                return Ok(open);
            }
            after = page["pageInfo"]["endCursor"].clone();
        }
    }

    pub(super) fn resolve(&self, thread: &str) -> Result<()> {
        match self.forge.kind {
            Kind::GitHub => {
                std::thread::sleep(PAUSE);
                self.graphql(RESOLVE, json!({"id": thread})).map(drop)
            }
            Kind::GitLab => self
                .write("PUT", &format!("/discussions/{}", url_encode(thread)), json!({"resolved": true}))?
                .checked("the forge")
                .map(drop),
        }
    }
}
