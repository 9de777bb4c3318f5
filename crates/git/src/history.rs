//! The commits that a session may have started from.

use crate::Checkout;
use sightline_model::{CommitInfo, Repository};
use std::collections::{BTreeMap, HashMap};
use std::sync::OnceLock;

/// So many of the newest commits are listed once. git is asked each time about older ones.
const LISTED_COMMITS: usize = 10_000;
const LATEST_COMMITS: usize = 50;
const RECENT_COMMITS: usize = 150;
const COMMITS_PER_SEARCH: usize = 1500;
const DAY: i64 = 86_400;

/// What the searches in one repository have in common.
#[derive(Default)]
pub(crate) struct History {
    /// Of every branch, in git's order.
    newest: OnceLock<Vec<LoggedCommit>>,
    /// By the full name of the branch.
    tips: OnceLock<HashMap<String, String>>,
    /// One on each line, nearest first.
    ancestors_of_head: OnceLock<String>,
}

#[derive(Clone)]
struct LoggedCommit {
    time: i64,
    id: String,
    first_parent: Option<String>,
}

impl Checkout {
    pub(crate) fn latest_commits(&self, time: i64, branch: Option<&str>) -> Vec<CommitInfo> {
        self.with_parents(self.commits_until(Some(time), LATEST_COMMITS), branch)
    }

    /// Those of about that time, and those that changed the files.
    pub(crate) fn likely_commits(&self, time: Option<i64>, branch: Option<&str>, paths: &[&str]) -> Vec<CommitInfo> {
        // A day's grace finds a base that was rebased soon after.
        let recent = self.commits_until(time.map(|time| time + DAY), RECENT_COMMITS);
        let literal: Vec<String> = paths.iter().map(|path| format!(":(literal){path}")).collect();
        let filter: Vec<&str> = ["--"].into_iter().chain(literal.iter().map(String::as_str)).collect();
        self.with_parents([self.log(COMMITS_PER_SEARCH, &filter), recent].concat(), branch)
    }

    /// Among HEAD and its first parents. `None` if the commits have not been listed, or the list does not show it.
    pub(crate) fn listed_commit_before(&self, time: i64) -> Option<String> {
        let mut commits = self.shared.history.newest.get()?.iter();
        let mut wanted = self.resolve("HEAD")?;
        loop {
            let commit = commits.find(|commit| commit.id == wanted)?;
            if commit.time <= time {
                return Some(wanted);
            }
            wanted = commit.first_parent.clone()?;
        }
    }

    fn commits_until(&self, time: Option<i64>, count: usize) -> Vec<LoggedCommit> {
        let newest = self.shared.history.newest.get_or_init(|| self.log(LISTED_COMMITS, &[]));
        let early_enough = newest.iter().filter(|commit| time.is_none_or(|time| commit.time <= time));
        let found: Vec<LoggedCommit> = early_enough.take(count).cloned().collect();
        match time.filter(|_| found.len() < count && newest.len() == LISTED_COMMITS) {
            Some(time) => self.log(count, &[&format!("--until=@{time}")]),
            None => found,
        }
    }

    fn with_parents(&self, commits: Vec<LoggedCommit>, branch: Option<&str>) -> Vec<CommitInfo> {
        let mut times: BTreeMap<String, i64> = BTreeMap::new();
        for LoggedCommit { time, id, first_parent } in commits {
            times.insert(id, time);
            // Near enough: a parent stands for the last state before a change.
            first_parent.into_iter().for_each(|parent| _ = times.entry(parent).or_insert(time - 1));
        }
        let ancestors_of = |tip: &str| self.git(&["rev-list", tip]).unwrap_or_default();
        let other_tip =
            branch.and_then(|it| self.tip_of(it)).filter(|&tip| Some(tip) != self.resolve("HEAD").as_deref());
        let ancestors = match other_tip {
            Some(tip) => &ancestors_of(tip),
            None => self.shared.history.ancestors_of_head.get_or_init(|| ancestors_of("HEAD")),
        };
        let distances: HashMap<&str, usize> =
            ancestors.lines().zip(0..).filter(|(id, _)| times.contains_key(*id)).collect();
        let info = |(id, time): (String, i64)| CommitInfo { distance: distances.get(id.as_str()).copied(), id, time };
        times.into_iter().map(info).collect()
    }

    /// The clone may know a session's branch from its remote alone.
    fn tip_of(&self, branch: &str) -> Option<&str> {
        let tips = self.shared.history.tips.get_or_init(|| {
            let listing =
                self.git(&["for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/remotes"]);
            let pairs = listing.iter().flat_map(|it| it.lines()).filter_map(|line| line.split_once(' '));
            pairs.map(|(name, commit)| (name.to_owned(), commit.to_owned())).collect()
        });
        let places = ["refs/heads", "refs/remotes", "refs/remotes/origin"].into_iter().filter(|_| branch != "HEAD");
        places.filter_map(|place| tips.get(&format!("{place}/{branch}"))).map(String::as_str).next()
    }

    fn log(&self, count: usize, filter: &[&str]) -> Vec<LoggedCommit> {
        let every_branch = ["log", "--format=%ct %H %P", "--full-history", "--branches", "--remotes", "--tags", "HEAD"];
        let output = self.git(&[&every_branch[..], &[&format!("--max-count={count}")], filter].concat());
        let commit = |line: &str| {
            let mut words = line.split(' ');
            Some(LoggedCommit {
                time: words.next()?.parse().ok()?,
                id: words.next()?.to_owned(),
                first_parent: words.next().filter(|it| !it.is_empty()).map(str::to_owned),
            })
        };
        output.unwrap_or_default().lines().filter_map(commit).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::process::Command;

    #[test]
    fn the_list_gives_the_commit_before_a_time_that_git_gives() {
        let folder = tempfile::tempdir().unwrap();
        let git_at = |day: i64, arguments: &str| {
            let mut git = Command::new("git");
            git.current_dir(folder.path()).args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]);
            git.env("GIT_COMMITTER_DATE", format!("@{} +0000", noon(day))).args(arguments.split(' '));
            assert!(git.output().unwrap().status.success(), "{arguments}");
        };
        git_at(1, "init --initial-branch=main");
        git_at(1, "commit --allow-empty --message=first");
        git_at(2, "switch --create side");
        git_at(3, "commit --allow-empty --message=aside");
        git_at(2, "switch main");
        git_at(2, "commit --allow-empty --message=second");
        git_at(5, "merge side --message=merged");
        git_at(4, "commit --allow-empty --message=with-a-slow-clock");

        let unlisted = Checkout::open(folder.path()).unwrap();
        let listed = unlisted.afresh();
        listed.latest_candidates(noon(9), None);
        for time in (0..7).map(noon) {
            assert_eq!(listed.listed_commit_before(time), unlisted.commit_before(time), "at {time}");
        }
        assert_eq!(listed.listed_commit_before(noon(3)), unlisted.resolve("HEAD~2"));
    }

    fn noon(day: i64) -> i64 {
        (20_000 + day) * DAY + DAY / 2
    }
}
