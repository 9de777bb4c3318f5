//! The code of a session at a step, built from what is stored.

use super::working::Slot;
use super::{Code, Remarks, redacted_text};
use crate::{Reader, Result};
use rayon::prelude::*;
use sightline_code::Content;
use sightline_git::Checkout;
use sightline_model::{Landing, Node, NodeId, Projection, Repository, RepositoryId, SessionId, SymbolKind, Tree};
use sightline_sessions::cache::{Cache, IDLE};
use sightline_sessions::{graph_bytes, stored_content};
use sightline_store::{BaseId, FileVersion, Head, SegmentStart};
use sightline_trail::build_graph;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

/// An edited graph shares the files that are the same with its base, and has indexes of its own.
const EDITED_SHARE_OF_BASE: usize = 4;
/// Building one takes seconds, and an agent may ask about its checkout now and then.
const WORKING_IDLE: Duration = Duration::from_mins(30);

/// The code graphs that are in memory.
pub(crate) struct Codes {
    /// Both by a hash of all that they were made from.
    bases: Cache<NodeId, Arc<Code>>,
    edited: Cache<NodeId, Arc<Code>>,
    /// By the checkout's folder.
    pub(super) working: Cache<PathBuf, Slot>,
    /// The checkout and the repository of each folder that a client has named.
    pub(super) folders: Cache<String, (PathBuf, RepositoryId)>,
    /// By session and revision. Work that is merged stays so.
    pub(crate) merged: Cache<(SessionId, i64), Landing>,
    /// By their versions.
    pub(crate) changes: Cache<NodeId, Arc<crate::pages::Change>>,
}

impl Default for Codes {
    fn default() -> Self {
        Self {
            bases: Cache::new(512, IDLE),
            edited: Cache::new(256, IDLE),
            working: Cache::new(1024, WORKING_IDLE),
            folders: Cache::new(1, WORKING_IDLE),
            merged: Cache::new(8, WORKING_IDLE),
            changes: Cache::new(128, IDLE),
        }
    }
}

impl Codes {
    pub fn tidy(&self) {
        self.bases.tidy();
        self.edited.tidy();
        self.working.tidy();
        self.changes.tidy();
    }
}

/// The code that a segment started from, and the id of its tree.
struct BaseCode {
    code: Arc<Code>,
    tree_id: String,
}

/// The report's base comes first among `bases`, and then that of each segment which has one.
fn base_at<'b>(bases: &'b [BaseId], segments: &[SegmentStart], step: u32) -> Option<&'b BaseId> {
    let own = match segments.iter().rfind(|segment| segment.first_step <= step) {
        Some(segment) => bases.iter().find(|base| base.commit == segment.commit),
        None => bases.get(1),
    };
    own.or(bases.first())
}

fn file_version(file: &Node) -> Option<FileVersion> {
    let facts = file.session.as_deref()?;
    let blob = if facts.deleted { None } else { Some(facts.content.clone()?) };
    Some(FileVersion { path: file.path.clone()?, blob })
}

/// These block, and give `None` for a session with no repository.
impl Reader {
    /// The code that a step's segment started from.
    pub fn base_code(&self, projection: &Projection, step: u32) -> Result<Option<Arc<Code>>> {
        Ok(self.base_of(projection, step)?.map(|base| base.code))
    }

    /// The code after a step.
    pub fn code_at(&self, projection: &Projection, step: u32, remarks: &Remarks) -> Result<Option<Arc<Code>>> {
        let files = projection.layer().of_kind(SymbolKind::File, step).filter_map(file_version);
        self.base_of(projection, step)?.map(|base| self.edited(base, files.collect(), remarks)).transpose()
    }

    /// The same for a session that is not loaded.
    pub(crate) fn stored_code_at(&self, head: &Head, step: u32, remarks: &Remarks) -> Result<Option<Arc<Code>>> {
        let Some(base) = self.base(&head.summary.id, &head.repository, &head.segments, step)? else { return Ok(None) };
        let files = self.wait(self.store.file_versions(&head.summary.id, step))?;
        self.edited(base, files, remarks).map(Some)
    }

    fn base_of(&self, projection: &Projection, step: u32) -> Result<Option<BaseCode>> {
        self.base(projection.id(), &projection.repository, &SegmentStart::all_of(projection.report()), step)
    }

    fn base(
        &self,
        session: &SessionId,
        repository: &RepositoryId,
        segments: &[SegmentStart],
        step: u32,
    ) -> Result<Option<BaseCode>> {
        let bases = self.wait(self.store.base_ids(session))?;
        let Some(BaseId { tree_id, .. }) = base_at(&bases, segments, step).cloned() else { return Ok(None) };
        let key = NodeId::of(&[repository, &tree_id]);
        if let Some(code) = self.codes.bases.get(&key) {
            return Ok(Some(BaseCode { code, tree_id }));
        }
        let analyst = &self.sessions.analyst;
        let tree = self.wait(analyst.stored_tree(repository, &tree_id))?;
        let read = self.contents_of(repository);
        let cache = analyst.bases_of(repository, Vec::new());
        let graph = build_graph(&tree, &|blob| read(blob).map(String::into_bytes), &cache);
        cache.finish()?;
        let code = Arc::new(Code::new(repository, graph, tree, read));
        self.codes.bases.put(key, code.clone(), graph_bytes(&code.tree));
        let waiting = code.clone();
        // The map is ready by the time that someone asks for it.
        std::thread::spawn(move || _ = waiting.components());
        Ok(Some(BaseCode { code, tree_id }))
    }

    /// Takes a full commit id. It is `None` if git does not have that.
    pub(crate) fn code_of_commit(
        &self,
        checkout: &Checkout,
        repository: &RepositoryId,
        commit: &str,
    ) -> Result<Option<Arc<Code>>> {
        let key = NodeId::of(&[repository, "commit", commit]);
        if let Some(code) = self.codes.bases.get(&key) {
            return Ok(Some(code));
        }
        let Some(tree) = checkout.tree(commit) else { return Ok(None) };
        let cache = self.sessions.analyst.bases_of(repository, Vec::new()).remembering_no_graph();
        let graph = build_graph(&tree, &|blob| checkout.blob(blob), &cache);
        cache.finish()?;
        // One that is used keeps a git running, so each read has its own.
        let unused = checkout.afresh();
        let read = move |blob: &str| redacted_text(&unused.afresh().blob(blob)?);
        let code = Arc::new(Code::new(repository, graph, tree, Arc::new(read)));
        self.codes.bases.put(key, code.clone(), graph_bytes(&code.tree));
        Ok(Some(code))
    }

    pub fn contents_of(&self, repository: &RepositoryId) -> super::Read {
        let store = self.store.clone();
        let analyst = Arc::downgrade(&self.sessions.analyst);
        let repository = repository.clone();
        Arc::new(move |blob| analyst.upgrade()?.wait(stored_content(&store, &repository, blob)))
    }

    fn edited(&self, base: BaseCode, mut files: Vec<FileVersion>, remarks: &Remarks) -> Result<Arc<Code>> {
        files.retain(|file| base.code.tree.get(&file.path) != file.blob.as_ref());
        files.sort_by(|a, b| a.path.cmp(&b.path));
        let relations = remarks.relations_key();
        if files.is_empty() && relations.is_empty() {
            return Ok(base.code);
        }
        let mut identity = vec![base.code.repository.as_str(), &base.tree_id, &relations];
        identity.extend(files.iter().flat_map(|file| [&file.path, file.blob.as_deref().unwrap_or_default()]));
        let key = NodeId::of(&identity);
        if let Some(code) = self.codes.edited.get(&key) {
            return Ok(code);
        }
        let code = Arc::new(self.with_edits(&base.code, &files)?.corrected(remarks));
        self.codes.edited.put(key, code.clone(), graph_bytes(&code.tree) / EDITED_SHARE_OF_BASE);
        Ok(code)
    }

    fn with_edits(&self, base: &Code, files: &[FileVersion]) -> Result<Code> {
        let blobs: Vec<&str> = files.iter().filter_map(|file| file.blob.as_deref()).collect();
        let texts = self.wait(self.store.contents(&base.repository, &blobs))?;
        let mut tree = Tree::clone(&base.tree);
        for FileVersion { path, blob } in files {
            match blob {
                Some(blob) => tree.insert(path.clone(), blob.clone()),
                None => tree.remove(path),
            };
        }
        let parse = |FileVersion { path, blob }: &FileVersion| {
            (
                path.clone(),
                blob.as_ref().map(|blob| Content::from_text(path, texts.get(blob).map_or("", String::as_str))),
            )
        };
        let mut graph = base.graph.clone();
        graph.update(files.par_iter().map(parse).collect());
        Ok(base.with(graph, tree))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_has_the_base_of_its_segment() {
        let base = |commit: &str| BaseId { commit: Some(commit.into()), tree_id: format!("tree of {commit}") };
        let bases = [base("reported"), base("first"), base("pulled")];
        let segments = [SegmentStart { first_step: 5, commit: Some("pulled".into()) }];
        assert_eq!(base_at(&bases, &segments, 4), Some(&bases[1]));
        assert_eq!(base_at(&bases, &segments, 5), Some(&bases[2]));
        assert_eq!(base_at(&bases[..1], &[], 5), Some(&bases[0]));
        assert_eq!(base_at(&[], &[], 5), None);
    }
}
