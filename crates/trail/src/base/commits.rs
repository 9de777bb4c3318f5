//! Looks through a repository's history for the commit that agrees best with what a log shows.

use super::Plan;
use super::evidence::Evidence;
use sightline_model::{CommitInfo, Repository};
use std::cmp::Reverse;

pub(super) struct CommitSearch<'a> {
    pub repository: &'a dyn Repository,
    pub evidence: &'a Evidence,
    pub plan: &'a Plan,
    /// When the work began, in Unix seconds.
    pub time: Option<i64>,
    pub branch: Option<&'a str>,
}

impl CommitSearch<'_> {
    pub fn best_commit(&self) -> Option<String> {
        let latest = self.time.map(|time| self.repository.latest_candidates(time, self.branch)).unwrap_or_default();
        // No other commit would be preferred to one of these that agrees fully, so the slow search can be spared.
        let on_the_branch = latest.iter().filter(|commit| commit.distance.is_some()).collect();
        let agrees_fully = |commit: &String| self.evidence.judge(self.repository).commit(commit, self.plan) >= 1.0;
        self.best_of(on_the_branch).filter(agrees_fully).or_else(|| {
            let others = self.repository.candidates(self.time, self.branch, &self.evidence.telling_paths());
            let others = others.iter().filter(|commit| latest.iter().all(|it| it.id != commit.id));
            self.best_of(others.chain(&latest).collect())
        })
    }

    /// Of equally good commits: the latest before the work, or else the first after it.
    fn best_of(&self, mut commits: Vec<&CommitInfo>) -> Option<String> {
        commits.retain(|commit| !self.evidence.is_own_commit(&commit.id));
        commits.sort_by_key(|&commit| {
            let is_earlier = self.time.is_none_or(|time| commit.time <= time);
            let nearness = (if is_earlier { commit.time } else { -commit.time }, Reverse(commit.distance));
            (is_earlier, commit.distance.is_some(), nearness, &commit.id)
        });
        let preferred_first = commits.iter().rev().map(|commit| commit.id.as_str());
        self.evidence.judge(self.repository).best(preferred_first, self.plan).map(str::to_owned)
    }
}
