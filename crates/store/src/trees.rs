//! The trees that sessions started from. A folder is stored once, by content.

use crate::columns::column;
use crate::{Result, Store};
use serde::Serialize;
use sightline_model::{NodeId, RepositoryId, SessionId, Snapshot, Tree};
use std::collections::BTreeMap;

/// Names one of the trees that a session started from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BaseId {
    /// Absent for a working tree.
    pub commit: Option<String>,
    pub tree_id: String,
}

#[derive(Default, Serialize)]
struct Folder<'a> {
    id: String,
    files: Vec<&'a str>,
    blobs: Vec<&'a str>,
    folders: Vec<&'a str>,
    subtrees: Vec<String>,
}

/// The root comes last.
fn folders_of(tree: &Tree) -> Vec<Folder<'_>> {
    let mut open: BTreeMap<&str, Folder<'_>> = BTreeMap::from([("", Folder::default())]);
    for (path, blob) in tree {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let folder = open.entry(folder).or_default();
        folder.files.push(name);
        folder.blobs.push(blob);
    }
    let mut closed = Vec::new();
    // A folder sorts before those inside it, so they are closed first.
    while let Some((path, mut folder)) = open.pop_last() {
        let subtrees: Vec<&str> = folder.subtrees.iter().map(String::as_str).collect();
        folder.id =
            NodeId::of(&[&folder.files[..], &folder.blobs, &["/"], &folder.folders, &subtrees].concat()).to_string();
        if !path.is_empty() {
            let (parent, name) = path.rsplit_once('/').unwrap_or(("", path));
            let parent = open.entry(parent).or_default();
            parent.folders.push(name);
            parent.subtrees.push(folder.id.clone());
        }
        closed.push(folder);
    }
    closed
}

impl Store {
    /// Replaces the list of trees that a session started from.
    pub async fn put_bases(&self, session: &SessionId, repository: &RepositoryId, bases: &[Snapshot]) -> Result<()> {
        let stored = self.base_ids(session).await?;
        let commits = column(bases, |base| base.commit.as_deref());
        let has_same_commits = commits == column(&stored, |base| base.commit.as_deref());
        // A commit's tree never changes, so most live updates end here.
        if has_same_commits && commits.iter().all(Option::is_some) {
            return Ok(());
        }
        let trees = column(bases, |base| folders_of(&base.tree));
        let roots = column(&trees, |folders| folders.last().map(|root| root.id.clone()).unwrap_or_default());
        if has_same_commits && roots.iter().eq(stored.iter().map(|base| &base.tree_id)) {
            return Ok(());
        }
        for (root, folders) in roots.iter().zip(&trees) {
            let known =
                sqlx::query!("SELECT id FROM trees WHERE repository_id = $1 AND id = $2", repository.as_str(), root);
            if known.fetch_optional(&self.pool).await?.is_none() {
                sqlx::query!(
                    "INSERT INTO trees SELECT $1, * FROM json_to_recordset($2::text::json)
                     AS folder (id text, files text[], blobs text[], folders text[], subtrees text[]) ORDER BY id ON CONFLICT DO NOTHING",
                    repository.as_str(), serde_json::to_string(folders)?
                )
                .execute(&self.pool)
                .await?;
            }
        }
        sqlx::query!(
            "WITH dropped AS (DELETE FROM bases WHERE session_id = $1 AND position > cardinality($3::text[]))
             INSERT INTO bases (session_id, commit, tree_id, position) SELECT $1, * FROM unnest($2::text[], $3::text[]) WITH ORDINALITY
             ON CONFLICT (session_id, position) DO UPDATE SET commit = excluded.commit, tree_id = excluded.tree_id",
            session.as_str(), &commits as _, &roots
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    pub async fn forget_bases(&self, session: &SessionId) -> Result<()> {
        sqlx::query!("DELETE FROM bases WHERE session_id = $1", session.as_str()).execute(&self.pool).await?;
        Ok(())
    }

    /// The report's base comes first, and then that of each segment which has one.
    pub async fn base_ids(&self, session: &SessionId) -> Result<Vec<BaseId>> {
        let query = sqlx::query_as!(
            BaseId,
            "SELECT commit, tree_id FROM bases WHERE session_id = $1 ORDER BY position",
            session.as_str()
        );
        Ok(query.fetch_all(&self.pool).await?)
    }

    pub async fn tree(&self, repository: &RepositoryId, id: &str) -> Result<Tree> {
        let query = sqlx::query!(
            r#"WITH RECURSIVE walk AS (
                SELECT '' AS prefix, trees.* FROM trees WHERE repository_id = $1 AND id = $2
                UNION ALL
                SELECT prefix || child.name || '/', trees.* FROM walk, unnest(folders, subtrees) AS child (name, id)
                JOIN trees ON trees.repository_id = $1 AND trees.id = child.id
            )
            SELECT prefix || file.name AS "path!", file.blob AS "blob!" FROM walk, unnest(files, blobs) AS file (name, blob)"#,
            repository.as_str(),
            id
        );
        Ok(query.fetch_all(&self.pool).await?.into_iter().map(|file| (file.path, file.blob)).collect())
    }
}
