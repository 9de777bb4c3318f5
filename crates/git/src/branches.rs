//! The default branch, and the commits that make up another, also once that has been merged or deleted.

use crate::Checkout;
use sightline_model::Repository;

#[derive(Clone, Debug, PartialEq)]
pub struct BranchRange {
    /// Where it left the default branch, or last took that in.
    pub base: String,
    pub tip: String,
    /// The default branch's name.
    pub into: String,
    pub is_merged: bool,
}

/// A commit that merged another into its first parent.
struct Merge {
    into: String,
    merged: String,
    subject: String,
}

impl Checkout {
    /// Here and on the remote.
    fn tips_of(&self, branch: &str) -> Vec<String> {
        let references = [format!("refs/heads/{branch}"), format!("refs/remotes/origin/{branch}")];
        references.iter().filter_map(|it| self.resolve(it)).collect()
    }

    /// Its name and its tips.
    fn default_branch(&self) -> Option<(String, Vec<String>)> {
        let remote = self.git(&["symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD"]);
        let named = remote.as_deref().and_then(|it| it.trim().strip_prefix("origin/"));
        let candidates = named.into_iter().chain(["main", "master", "trunk"]);
        candidates.map(|name| (name.to_owned(), self.tips_of(name))).find(|(_, tips)| !tips.is_empty())
    }

    /// The tips of the default branch, here and on the remote; or else HEAD.
    pub fn default_tips(&self) -> Vec<String> {
        self.default_branch().map_or_else(|| self.resolve("HEAD").into_iter().collect(), |(_, tips)| tips)
    }

    /// The default branch, here or on the remote, whichever `head` has left later.
    /// On that branch itself it is the remote's, so that what is not pushed yet is the change.
    pub fn usual_base(&self, head: &str) -> Option<String> {
        let (local, _) = self.default_branch()?;
        let remote = format!("origin/{local}");
        let is_on_it = head == local || head == "HEAD" && self.branch().as_ref() == Some(&local);
        let prefers_remote = match (self.merge_base(&local, head), self.merge_base(&remote, head)) {
            (Some(here), Some(there)) => is_on_it || self.merge_base(&here, &there) == Some(here),
            (_, there) => there.is_some(),
        };
        Some(if prefers_remote { remote } else { local })
    }

    /// Latest first.
    fn merges(&self, options: &[&str], tips: &[String]) -> Vec<Merge> {
        let mut arguments = vec!["log", "--merges", "--no-show-signature", "--format=%P%x00%s"];
        arguments.extend(options.iter().copied().chain(tips.iter().map(String::as_str)).chain(["--"]));
        let merge = |line: &str| {
            let (parents, subject) = line.split_once('\0')?;
            let mut parents = parents.split(' ');
            Some(Merge { into: parents.next()?.into(), merged: parents.next()?.into(), subject: subject.into() })
        };
        self.git(&arguments).unwrap_or_default().lines().filter_map(merge).collect()
    }

    /// The tip that a deleted branch had, where the message of its merge names it as git and the forges do.
    fn merged_tip(&self, branch: &str, defaults: &[String]) -> Option<String> {
        let names_it = |Merge { subject, .. }: &Merge| {
            let of_request = subject.split_once(" from ").and_then(|(_, source)| source.split_once('/'));
            of_request.is_some_and(|(_, name)| name == branch)
                || subject.starts_with(&format!("Merge branch '{branch}'"))
        };
        let mentions = self.merges(&["--fixed-strings", &format!("--grep={branch}")], defaults);
        mentions.into_iter().find(names_it).map(|merge| merge.merged)
    }

    /// `None` for the default branch, and for one that left no trace of where it began. `known_commits` are some that
    /// it had, the latest first, by which it is found where neither its name nor its merge is.
    pub fn branch_range(&self, branch: &str, known_commits: impl FnOnce() -> Vec<String>) -> Option<BranchRange> {
        let (into, defaults) = self.default_branch().filter(|(name, _)| name != branch)?;
        let tip = self.tips_of(branch).into_iter().next().or_else(|| self.merged_tip(branch, &defaults));
        let tip = tip.or_else(|| known_commits().iter().find_map(|commit| self.resolve(commit)))?;
        let mut arguments = vec!["merge-base", &tip];
        arguments.extend(defaults.iter().map(String::as_str));
        let base = self.git(&arguments)?.trim().to_owned();
        if base != tip {
            return Some(BranchRange { base, tip, into, is_merged: false });
        }
        let later = self.merges(&["--ancestry-path", &format!("^{tip}")], &defaults);
        match later.into_iter().rfind(|merge| merge.merged == tip) {
            Some(merge) => Some(BranchRange { base: self.merge_base(&merge.into, &tip)?, tip, into, is_merged: true }),
            // It has no commit of its own yet, and may have work on disk.
            None if self.branch().as_deref() == Some(branch) => Some(BranchRange { base, tip, into, is_merged: false }),
            None => None,
        }
    }
}
