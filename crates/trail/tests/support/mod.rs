//! A repository in memory, and sessions written as lists of events.
#![allow(dead_code, reason = "each test program uses some of these")]

pub mod follower;
pub mod random_session;
pub mod shop;

use serde_json::{Value, json};
use sightline_capture::Transcript;
use sightline_model::{
    CommitInfo, Projection, Record, Report, Repository, RepositoryId, SessionId, SessionSummary, Source, Tree, blob_id,
};
use sightline_trail::{Analysis, Context, analyse};
use std::sync::{Arc, LazyLock};

/// Commits `c0`, `c1`… in order; the last is HEAD and the working tree.
pub struct Commits(pub Vec<Vec<(&'static str, &'static str)>>);

/// In Unix seconds.
pub fn time_of_commit(number: i64) -> i64 {
    1_700_000_000 + 3600 * number
}

impl Repository for Commits {
    fn location(&self) -> Option<String> {
        None
    }

    fn resolve(&self, rev: &str) -> Option<String> {
        (rev == "HEAD").then(|| format!("c{}", self.0.len() - 1)).or_else(|| self.tree(rev).map(|_| rev.into()))
    }

    fn tree(&self, commit: &str) -> Option<Arc<Tree>> {
        let files = self.0.get(commit.strip_prefix('c')?.parse::<usize>().ok()?)?;
        Some(Arc::new(files.iter().map(|(path, text)| (path.to_string(), blob_id(text.as_bytes()))).collect()))
    }

    fn working_tree(&self) -> Option<Tree> {
        self.tree(&self.resolve("HEAD")?).map(Arc::unwrap_or_clone)
    }

    fn blob_ids(&self, commit: &str, paths: &[&str]) -> Vec<Option<String>> {
        paths.iter().map(|path| self.tree(commit)?.get(*path).cloned()).collect()
    }

    fn blob(&self, id: &str) -> Option<Vec<u8>> {
        self.0.iter().flatten().map(|(_, text)| text.as_bytes().to_vec()).find(|bytes| blob_id(bytes) == id)
    }

    fn candidates(&self, _: Option<i64>, _: Option<&str>, _: &[&str]) -> Vec<CommitInfo> {
        let commit =
            |number: i64| CommitInfo { id: format!("c{number}"), time: time_of_commit(number), distance: Some(0) };
        (0..self.0.len() as i64).map(commit).collect()
    }

    fn commit_before(&self, time: i64) -> Option<String> {
        self.candidates(None, None, &[]).into_iter().rfind(|it| it.time <= time).map(|it| it.id)
    }

    fn ignored(&self, paths: &[&str]) -> Vec<String> {
        paths.iter().filter(|path| **path == ".env").map(|path| path.to_string()).collect()
    }
}

pub fn sh(command: &str, output: &str) -> Value {
    exits(0, command, output)
}

pub fn exits(code: i32, command: &str, output: &str) -> Value {
    json!({"tool_name": "shell", "input": {"command": command}, "output": {"stdout": output, "exit_code": code}})
}

pub fn edit(path: &str, old: &str, new: &str) -> Value {
    json!({"tool_name": "edit", "input": {"path": path, "old_string": old, "new_string": new}})
}

pub fn event_record(seq: i64, event: &Value) -> Record {
    let mut event = event.clone();
    event["seq"] = seq.into();
    event["event_id"] = seq.into();
    if event["cwd"].is_null() {
        event["cwd"] = "/shop".into();
    }
    Record { id: seq.to_string(), position: seq, body: event.to_string() }
}

pub fn event_source(records: Vec<Record>) -> Source {
    Source { name: "events".into(), format: "sightline".into(), records }
}

pub fn transcript(events: &[Value]) -> Transcript {
    let records = (0..).zip(events).map(|(seq, event)| event_record(seq, event)).collect();
    sightline_capture::transcript(&[event_source(records)])
}

pub fn context<'a>(repository: Option<&'a Commits>, rev: Option<&'a str>) -> Context<'a> {
    let repository = repository.map(|it| it as &dyn Repository);
    static SESSION: LazyLock<SessionId> = LazyLock::new(|| "s".into());
    static REPOSITORY: LazyLock<RepositoryId> = LazyLock::new(|| "r".into());
    Context { session_id: &SESSION, repository_id: &REPOSITORY, repository, rev, ..Context::default() }
}

pub fn analysed(repository: Option<&Commits>, rev: Option<&str>, events: &[Value]) -> Analysis {
    analyse(&transcript(events), &context(repository, rev)).unwrap()
}

pub fn projection_of(analysis: Analysis) -> Projection {
    analysis.into_delta(&mut Projection::default(), 1, RepositoryId::NONE, SessionSummary::default()).into()
}

pub type Files = [(&'static str, &'static str)];

/// The report of a session that started from these files.
pub fn report_on(files: &Files, events: &[Value]) -> Report {
    analysed(Some(&Commits(vec![files.to_vec()])), Some("c0"), events).report
}

/// The rules of its findings, gravest first. There are none if it is green.
pub fn rules(report: &Report) -> Vec<&'static str> {
    report.assessment.reasons.iter().map(|it| it.rule.as_str()).collect()
}
