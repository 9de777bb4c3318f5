//! What has become of a session's work: which commits have its lines, and whether the default branch has those.

use crate::{Reader, Result, blocking};
use futures_util::{StreamExt, TryStreamExt, stream};
use sightline_git::Checkout;
use sightline_model::{LandedCommit, Landing, Patch, Report, SessionSummary, SessionWriting, Standing};
use std::collections::BTreeSet;

/// Of the commits that touch its files after a session began, so many merged ones and so many others are read.
const MAX_COMMITS: usize = 30;
const CHECKOUTS_AT_ONCE: usize = 4;
const MAX_PATHS: usize = 500;
const LANDING_BYTES: usize = 1 << 10;

impl Reader {
    /// One for each session.
    pub(crate) async fn landings(&self, sessions: Vec<&SessionSummary>) -> Result<Vec<Landing>> {
        let landings: Vec<_> = sessions.into_iter().map(|session| self.landing(session)).collect();
        stream::iter(landings).buffered(CHECKOUTS_AT_ONCE).try_collect().await
    }

    pub async fn landing(&self, session: &SessionSummary) -> Result<Landing> {
        let row = self.sessions.refresh(&session.id).await?;
        let key = (session.id.clone(), row.revision);
        if let Some(known) = self.codes.merged.get(&key) {
            return Ok(known);
        }
        let writings = self.store.writings_of(&[&session.id]).await?;
        if writings.is_empty() {
            let has_changed = session.counts.is_some_and(|counts| counts.files > 0);
            return Ok(Landing {
                standing: if has_changed { Standing::Unknown } else { Standing::NoChange },
                commits: Vec::new(),
            });
        }
        let report = self.report(&session.id).await?;
        let reader = self.clone();
        let started = session.started;
        blocking(move || {
            let checkout = reader.checkout_of(row.checkout.as_deref(), &report).filter(Checkout::is_git);
            let landing = checkout.and_then(|checkout| look_for(&checkout, &report, &writings, started));
            let landing = landing.unwrap_or(Landing { standing: Standing::Unknown, commits: Vec::new() });
            if landing.standing == Standing::Merged {
                reader.codes.merged.put(key, landing.clone(), LANDING_BYTES);
            }
            Ok(landing)
        })
        .await
    }
}

fn look_for(
    checkout: &Checkout,
    report: &Report,
    writings: &[SessionWriting],
    started: Option<i64>,
) -> Option<Landing> {
    let paths: BTreeSet<&str> = writings.iter().map(|it| it.writing.path.as_str()).collect();
    let paths = Vec::from_iter(paths.into_iter().take(MAX_PATHS));
    let mut later = checkout.commits_touching(&paths, started.map(|it| it / 1000), &checkout.default_tips());
    if started.is_none() {
        later.reverse();
    }
    let mut counts = [0; 2];
    later.retain(|&(_, is_merged)| {
        counts[usize::from(is_merged)] += 1;
        counts[usize::from(is_merged)] <= MAX_COMMITS
    });
    let ids: Vec<&str> = later.iter().map(|(id, _)| id.as_str()).collect();
    let patches = if ids.is_empty() { Vec::new() } else { checkout.patches(&ids, &paths)? };
    let landed = |(patch, &(_, is_merged)): (Patch, &(String, bool))| {
        let sessions =
            sightline_provenance::attribute(&patch, writings, &patch.commit.as_ref()?.named_sessions).sessions;
        let commit = patch.commit.filter(|_| !sessions.is_empty())?;
        Some(LandedCommit { id: commit.id, subject: commit.subject, is_merged })
    };
    let commits: Vec<LandedCommit> = patches.into_iter().zip(&later).filter_map(landed).collect();
    let standing = match commits.iter().map(|it| it.is_merged).max() {
        Some(true) => Standing::Merged,
        Some(false) => Standing::Committed,
        None if !report.commits.is_empty() => Standing::Committed,
        None if report.assessment.changed_files.is_empty() => Standing::NoChange,
        None => Standing::Uncommitted,
    };
    Some(Landing { standing, commits })
}
