//! A git checkout, or a plain folder, as the analysis sees a repository.

use crate::history::History;
use crate::objects::{Readers, run, run_with_input};
use crate::{Error, Limits, list_files};
use rayon::prelude::*;
use sightline_model::MAX_SCANNED_BYTES;
use sightline_model::{CommitInfo, Repository, Tree, blob_id};
use sightline_model::{RepositoryId, RepositoryKey, Workplace};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::OnceLock;

pub struct Checkout {
    root: PathBuf,
    is_git: bool,
    limits: Limits,
    /// The working tree, and where on disk each of its blobs is.
    on_disk: OnceLock<Option<(Tree, HashMap<String, PathBuf>)>>,
    pub(crate) submodules: OnceLock<Vec<(String, Checkout)>>,
    pub(crate) shared: Arc<Shared>,
}

/// What the checkouts of one folder can have in common, for as long as no branch moves.
#[derive(Default)]
pub struct Shared {
    pub(crate) history: History,
    readers: Readers,
}

const FOLDER_ALIAS: &str = "folder:";

impl Checkout {
    /// The repository that holds `folder`, or else the folder itself.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let folder =
            folder.canonicalize().ok().filter(|it| it.is_dir()).ok_or_else(|| Error::NotAFolder(folder.into()))?;
        let top = run(&folder, &["rev-parse", "--show-toplevel"]).map(|top| PathBuf::from(top.trim_end_matches('\n')));
        let is_git = top.is_some() || run(&folder, &["rev-parse", "--git-dir"]).is_some();
        let root = top.filter(|top| top.is_absolute()).unwrap_or(folder);
        Ok(Self::at(root, is_git, Limits::from_environment()?))
    }

    /// The same folder, with its files on disk still to be read. No program is run.
    pub fn afresh(&self) -> Self {
        Self::at(self.root.clone(), self.is_git, self.limits)
    }

    fn at(root: PathBuf, is_git: bool, limits: Limits) -> Self {
        Self { root, is_git, limits, on_disk: OnceLock::new(), submodules: OnceLock::new(), shared: Arc::default() }
    }

    pub fn sharing(self, shared: Arc<Shared>) -> Self {
        Self { shared, ..self }
    }

    /// A folder that the user named. One that is no repository will be read whole, so its size is checked now.
    pub fn named(folder: &Path, is_source: fn(&str) -> bool) -> Result<Self, Error> {
        let checkout = Self::open(folder)?;
        if !checkout.is_git {
            list_files(&checkout.root, checkout.limits, is_source)?;
        }
        Ok(checkout)
    }

    /// The git checkout that holds a folder, if that is on this machine. A log may name any folder,
    /// so one that is no repository is not read unless the user names it.
    pub fn holding(folder: &Path) -> Option<Self> {
        Some(folder).filter(|it| it.is_absolute()).and_then(|it| Self::open(it).ok()).filter(|it| it.is_git)
    }

    /// The checkout that a session ran in. If it ran above its repositories, that of the first file that it edited,
    /// or else read.
    pub fn of_session(Workplace { cwd, first_edit, touched_paths }: Workplace<'_>) -> Option<Self> {
        let cwd = Path::new(cwd.unwrap_or("/"));
        if !cwd.is_absolute() {
            return None;
        }
        let nested = |path: &Path, has_own_git: fn(&Path) -> bool| {
            let mut below_cwd = path.ancestors().skip(1).take_while(|it| it.starts_with(cwd) && *it != cwd);
            below_cwd.find(|folder| has_own_git(&folder.join(".git"))).and_then(Self::holding)
        };
        let Some(own) = Self::holding(cwd) else {
            return touched_paths().iter().find_map(|it| nested(it.as_ref(), Path::exists));
        };
        // In a worktree or a submodule `.git` is a file, and those are read as part of the outer repository.
        first_edit.and_then(|edit| nested(&cwd.join(edit), Path::is_dir)).or(Some(own))
    }

    pub fn is_git(&self) -> bool {
        self.is_git
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn git(&self, arguments: &[&str]) -> Option<String> {
        self.is_git.then(|| run(&self.root, arguments)).flatten()
    }

    /// A shallow clone and a plain folder have no root commit. Remotes are `host/owner/name`, with no credentials.
    pub fn identity(&self) -> RepositoryKey {
        let is_shallow =
            self.git(&["rev-parse", "--is-shallow-repository"]).is_some_and(|answer| answer.trim() == "true");
        let root = self.git(&["rev-list", "--max-parents=0", "--first-parent", "HEAD"]).filter(|_| !is_shallow);
        let urls = self.git(&["config", "--get-regexp", r"^remote\..*\.url$"]).unwrap_or_default();
        let remotes: Vec<String> =
            urls.lines().filter_map(|line| line.split_once(' ')).map(|(_, url)| plain_remote(url)).collect();
        let hosted =
            remotes.first().filter(|remote| !remote.starts_with('/')).and_then(|remote| remote.rsplit('/').next());
        let name =
            hosted.map_or_else(|| self.root.file_name().unwrap_or_default().to_string_lossy().into(), str::to_owned);
        let aliases = [remotes, vec![format!("{FOLDER_ALIAS}{}", self.root.display())]].concat();
        RepositoryKey {
            root_commit: root.map(|root| root.trim().to_owned()).filter(|root| !root.is_empty()),
            aliases,
            name,
        }
    }

    /// The repository's identity where there is no database to keep a UUID in.
    pub fn local_id(&self) -> RepositoryId {
        let key = self.identity();
        key.root_commit
            .or(key.aliases.into_iter().find(|alias| !alias.starts_with(FOLDER_ALIAS)))
            .unwrap_or_default()
            .into()
    }

    /// HEAD is asked for at each live event, and starting git would take a sixth of that event's time.
    fn head_on_disk(&self) -> Option<String> {
        let read = |name: &str| std::fs::read_to_string(self.root.join(".git").join(name)).ok();
        let head = read("HEAD")?;
        let id = head.strip_prefix("ref: ").map_or(Some(head.clone()), |branch| read(branch.trim()))?;
        Some(id.trim().to_owned()).filter(|id| id.len() >= 40 && id.bytes().all(|it| it.is_ascii_hexdigit()))
    }
}

/// The same for each way to reach a remote, and so an alias of its repository.
pub fn plain_remote(url: &str) -> String {
    let address = url.split_once("://").map_or(url, |(_, rest)| rest);
    let address = address.rsplit_once('@').map_or(address, |(_, rest)| rest);
    address.replacen(':', "/", 1).trim_end_matches('/').trim_end_matches(".git").to_owned()
}

impl Repository for Checkout {
    fn location(&self) -> Option<String> {
        Some(self.root.to_string_lossy().replace('\\', "/"))
    }

    fn path_through_links(&self, path: &str) -> Option<String> {
        let written = Path::new(path);
        // The file may be gone by now, or not yet there.
        let real = written
            .canonicalize()
            .ok()
            .or_else(|| Some(written.parent()?.canonicalize().ok()?.join(written.file_name()?)))?;
        let inside = real.strip_prefix(&self.root).ok().filter(|_| written.is_absolute() && real != written)?;
        Some(inside.to_string_lossy().into())
    }

    fn resolve(&self, rev: &str) -> Option<String> {
        if let Some(head) = (self.is_git && rev == "HEAD").then(|| self.head_on_disk()).flatten() {
            return Some(head);
        }
        Some(
            self.git(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{rev}^{{commit}}")])?
                .trim()
                .to_owned(),
        )
    }

    fn commit_before(&self, time: i64) -> Option<String> {
        if let Some(commit) = self.listed_commit_before(time) {
            return Some(commit);
        }
        let found = self.git(&["rev-list", "--max-count=1", "--first-parent", &format!("--until=@{time}"), "HEAD"])?;
        Some(found.trim().to_owned()).filter(|commit| !commit.is_empty())
    }

    fn tree(&self, commit: &str) -> Option<Arc<Tree>> {
        let listing = self.git(&["ls-tree", "-r", "-z", "--full-tree", commit])?;
        let file = |entry: &str| {
            let (details, path) = entry.split_once('\t')?;
            let is_own = !path.split('/').any(|part| part == "node_modules");
            (details.starts_with("100") && is_own).then_some((path.to_owned(), details.rsplit(' ').next()?.to_owned()))
        };
        let submodule = |entry: &str| {
            let (commit, folder) = entry.strip_prefix("160000 commit ")?.split_once('\t')?;
            Some(self.files_of_submodule(folder, commit))
        };
        let entries = || listing.split('\0');
        Some(Arc::new(entries().filter_map(file).chain(entries().filter_map(submodule).flatten()).collect()))
    }

    fn working_tree(&self) -> Option<Tree> {
        let read = || {
            let files = list_files(&self.root, self.limits, |_| false).ok()?.into_par_iter();
            let small = files.filter(|(_, on_disk)| on_disk.metadata().is_ok_and(|it| it.len() <= MAX_SCANNED_BYTES));
            let hashed: Vec<_> = small
                .filter_map(|(path, on_disk)| Some((path, blob_id(&std::fs::read(&on_disk).ok()?), on_disk)))
                .collect();
            Some(hashed.into_iter().map(|(path, blob, on_disk)| ((path, blob.clone()), (blob, on_disk))).unzip())
        };
        self.on_disk.get_or_init(read).as_ref().map(|(tree, _)| tree.clone())
    }

    fn blob_ids(&self, commit: &str, paths: &[&str]) -> Vec<Option<String>> {
        paths.iter().map(|path| self.is_git.then(|| self.shared.readers.blob_id(&self.root, commit, path))?).collect()
    }

    fn blob(&self, id: &str) -> Option<Vec<u8>> {
        let on_disk = self.on_disk.get().and_then(Option::as_ref).and_then(|(_, places)| places.get(id));
        // The file may have changed since it was hashed.
        let unchanged = on_disk.and_then(|path| std::fs::read(path).ok()).filter(|bytes| blob_id(bytes) == id);
        let own = unchanged.or_else(|| self.is_git.then(|| self.shared.readers.content(&self.root, id))?);
        own.or_else(|| self.submodules().iter().find_map(|(_, inner)| inner.blob(id)))
    }

    fn latest_candidates(&self, time: i64, branch: Option<&str>) -> Vec<CommitInfo> {
        self.latest_commits(time, branch)
    }

    fn candidates(&self, time: Option<i64>, branch: Option<&str>, paths: &[&str]) -> Vec<CommitInfo> {
        self.likely_commits(time, branch, paths)
    }

    fn ignored(&self, paths: &[&str]) -> Vec<String> {
        if !self.is_git {
            let tree = self.working_tree().unwrap_or_default();
            let is_there = |path: &str| self.root.join(path).is_file();
            return paths
                .iter()
                .filter(|path| is_there(path) && !tree.contains_key(**path))
                .map(|path| (*path).to_owned())
                .collect();
        }
        let answer =
            run_with_input(&self.root, &["check-ignore", "--stdin", "-z"], &paths.join("\0")).unwrap_or_default();
        answer.split('\0').filter(|path| !path.is_empty()).map(str::to_owned).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_a_remote_agree_and_hold_no_credentials() {
        for url in [
            "git@example.com:team/shop.git",
            "https://user:secret@example.com/team/shop",
            "ssh://git@example.com/team/shop.git/",
        ] {
            assert_eq!(plain_remote(url), "example.com/team/shop");
        }
    }
}
