//! Sends a server the code that it needs for a session: the trees that it started from, and the contents that are new to it.

use crate::logs::Log;
use crate::{Client, Refusal};
use anyhow::{Context as _, Result};
use sightline_code::{Role, decode};
use sightline_git::Checkout;
use sightline_model::{BaseTree, CodeUpload, Person, RepositoryKey, SessionId, url_encode};
use sightline_model::{Repository, Snapshot};
use sightline_trail::Needs;
use std::collections::BTreeSet;
use std::sync::Arc;

const BATCH_BYTES: usize = 8 << 20;

fn needs(session: &SessionId, checkout: &Checkout, log: Option<&Log>, rev: Option<&str>) -> Result<Needs> {
    let Some(log) = log else {
        // Hooks and events tell of a session as it begins, so it starts from HEAD.
        let commit = checkout.resolve("HEAD");
        let tree =
            commit.as_ref().map_or_else(|| checkout.working_tree().map(Arc::new), |commit| checkout.tree(commit));
        return Ok(Needs {
            snapshots: tree.map(|tree| Snapshot { commit, tree }).into_iter().collect(),
            ..Needs::default()
        });
    };
    let mut sessions = log.read()?.sessions;
    let own = sessions.iter().position(|(id, _)| id == session.as_str()).unwrap_or(0);
    let sources: Vec<_> = sessions.drain(..).nth(own).map(|(_, source)| source).into_iter().collect();
    Ok(sightline_trail::needs(&sightline_capture::transcript(&sources), checkout, rev)?)
}

/// Source files, manifests and the files that the session touched are sent, redacted. Ignored files never are.
pub fn share(
    client: &Client,
    session: &SessionId,
    checkout: &Checkout,
    log: Option<&Log>,
    rev: Option<&str>,
) -> Result<()> {
    let Needs { snapshots, undone, touched, ignored } = needs(session, checkout, log, rev)?;
    if snapshots.is_empty() {
        return Ok(());
    }
    let url = format!("/api/sessions/{}/code", url_encode(session));
    let repository = checkout.identity();
    let send = |upload: CodeUpload| {
        client.post_json::<Vec<String>>(&url, &CodeUpload { repository: repository.clone(), ..upload })
    };
    let files = snapshots.iter().flat_map(|snapshot| snapshot.tree.iter());
    let is_script = |path: &str, blob: &str| {
        let bytes = (Role::of(path) == Role::MaybeScript).then(|| checkout.blob(blob)).flatten();
        bytes.as_deref().and_then(decode).is_some_and(|text| !Role::is_no_script(path, &text))
    };
    let offered: BTreeSet<&String> = files
        .filter(|(path, blob)| Role::is_read(path) || touched.contains(*path) || is_script(path, blob))
        .map(|(_, blob)| blob)
        .collect();
    let mut upload = CodeUpload::default();
    let mut bytes = 0;
    for blob in send(CodeUpload { offered: offered.into_iter().cloned().collect(), ..CodeUpload::default() })? {
        let read = || Some(sightline_capture::redact(&decode(&checkout.blob(&blob)?)?).into_owned());
        let Some(text) = undone.get(&blob).map(|text| text.to_string()).or_else(read) else { continue };
        bytes += text.len();
        upload.contents.insert(blob, text);
        if bytes > BATCH_BYTES {
            send(std::mem::take(&mut upload))?;
            bytes = 0;
        }
    }
    let bases = snapshots.into_iter().map(|it| BaseTree { commit: it.commit, files: (*it.tree).clone() }).collect();
    let rev = rev.map(|rev| checkout.resolve(rev).context("the revision is gone")).transpose()?;
    send(CodeUpload { bases, ignored, rev, ..upload }).map(drop)
}

/// The server learns a session's repository after it has stored the records, so a confined token asks itself first.
pub fn check_scope(holder: &Person, key: &RepositoryKey) -> Result<(), Refusal> {
    let mut names = key.root_commit.iter().chain([&key.name]).chain(&key.aliases);
    // A shallow clone has no root commit, and may be known to the server by an alias.
    if holder.repositories.is_empty() || key.root_commit.is_none() || names.any(|it| holder.repositories.contains(it)) {
        return Ok(());
    }
    Err(Refusal::foreseen(format!(
        "the token `{}` is not for the repository {}; nothing was sent",
        holder.name, key.name
    )))
}
