//! File versions, their facts, and the trees that sessions started from. Each is stored once, by content.

use crate::{Result, Store};
use serde::Serialize;
use sightline_model::NodeId;
use std::collections::{BTreeMap, HashMap};

/// Blob ids by path.
type Tree = BTreeMap<String, String>;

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
    /// Takes pairs of blob id and redacted text.
    pub async fn put_contents(&self, repository: &str, mut contents: Vec<(&str, &str)>) -> Result<()> {
        // In one order everywhere, so that two writers cannot wait for each other.
        contents.sort_unstable_by_key(|&(blob, _)| blob);
        let missing = self.missing_contents(repository, &contents.iter().map(|it| it.0).collect::<Vec<_>>()).await?;
        contents.retain(|(blob, _)| missing.contains(*blob));
        for batch in contents.chunks(256) {
            let (blobs, texts): (Vec<&str>, Vec<String>) =
                batch.iter().map(|(blob, text)| (*blob, text.replace('\0', "\u{fffd}"))).unzip();
            let query = sqlx::query(
                "INSERT INTO contents SELECT $1, * FROM unnest($2::text[], $3::text[]) ON CONFLICT DO NOTHING",
            );
            query.bind(repository).bind(blobs).bind(texts).execute(&self.pool).await?;
        }
        Ok(())
    }

    pub async fn missing_contents(
        &self,
        repository: &str,
        blobs: &[&str],
    ) -> Result<std::collections::HashSet<String>> {
        let query = "SELECT wanted FROM unnest($2::text[]) wanted WHERE NOT EXISTS (SELECT FROM contents WHERE repository_id = $1 AND blob = wanted)";
        Ok(sqlx::query_scalar(query).bind(repository).bind(blobs).fetch_all(&self.pool).await?.into_iter().collect())
    }

    /// The versions that a session's nodes point into.
    pub async fn blobs_of(&self, session: &str) -> Result<Vec<String>> {
        Ok(sqlx::query_scalar("SELECT blobs FROM analyses WHERE session_id = $1")
            .bind(session)
            .fetch_one(&self.pool)
            .await?)
    }

    pub async fn content(&self, repository: &str, blob: &str) -> Result<Option<String>> {
        let query = sqlx::query_scalar("SELECT text FROM contents WHERE repository_id = $1 AND blob = $2");
        Ok(query.bind(repository).bind(blob).fetch_optional(&self.pool).await?)
    }

    /// Takes each file's blob id, parser and facts.
    pub async fn put_facts(&self, repository: &str, version: i32, mut facts: Vec<(&str, &str, Vec<u8>)>) -> Result<()> {
        facts.sort_unstable_by_key(|&(blob, parser, _)| (blob, parser));
        facts.dedup_by_key(|&mut (blob, parser, _)| (blob, parser));
        let (blobs, parsers, bodies): (Vec<&str>, Vec<&str>, Vec<Vec<u8>>) = facts.into_iter().collect();
        let query = "INSERT INTO facts (repository_id, version, blob, parser, body)
            SELECT $1, $2, * FROM unnest($3::text[], $4::text[], $5::bytea[])
            ON CONFLICT (repository_id, blob, parser) DO UPDATE SET version = excluded.version, body = excluded.body";
        sqlx::query(query)
            .bind(repository)
            .bind(version)
            .bind(blobs)
            .bind(parsers)
            .bind(bodies)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    pub async fn facts(
        &self,
        repository: &str,
        version: i32,
        blobs: &[&str],
    ) -> Result<Vec<(String, String, Vec<u8>)>> {
        let query = sqlx::query_as(
            "SELECT blob, parser, body FROM facts WHERE repository_id = $1 AND version = $2 AND blob = ANY($3)",
        );
        Ok(query.bind(repository).bind(version).bind(blobs).fetch_all(&self.pool).await?)
    }

    /// Replaces the list of trees that a session started from, each with its commit if it is one.
    pub async fn put_bases(&self, session: &str, repository: &str, bases: &[(Option<&str>, &Tree)]) -> Result<()> {
        // A commit's tree never changes, so most live updates end here.
        let stored = self.base_ids(session).await?;
        if bases.iter().all(|it| it.0.is_some())
            && stored.iter().map(|it| it.0.as_deref()).eq(bases.iter().map(|it| it.0))
        {
            return Ok(());
        }
        let (mut roots, trees): (_, Vec<_>) = (Vec::new(), bases.iter().map(|(_, tree)| folders_of(tree)).collect());
        let wanted = bases.iter().zip(&trees).map(|(base, folders)| (base.0, folders.last().map(|root| &root.id)));
        if stored.iter().map(|(commit, tree)| (commit.as_deref(), Some(tree))).eq(wanted) {
            return Ok(());
        }
        for folders in trees {
            let root = folders.last().map(|root| root.id.clone()).unwrap_or_default();
            let query = sqlx::query_scalar("SELECT EXISTS (SELECT FROM trees WHERE repository_id = $1 AND id = $2)");
            if !query.bind(repository).bind(&root).fetch_one(&self.pool).await? {
                let query = "INSERT INTO trees SELECT $1, * FROM json_to_recordset($2::json)
                    AS folder (id text, files text[], blobs text[], folders text[], subtrees text[]) ORDER BY id ON CONFLICT DO NOTHING";
                sqlx::query(query).bind(repository).bind(serde_json::to_string(&folders)?).execute(&self.pool).await?;
            }
            roots.push(root);
        }
        let query = "WITH dropped AS (DELETE FROM bases WHERE session_id = $1 AND position > cardinality($3::text[]))
            INSERT INTO bases (session_id, commit, tree_id, position) SELECT $1, * FROM unnest($2::text[], $3::text[]) WITH ORDINALITY
            ON CONFLICT (session_id, position) DO UPDATE SET commit = excluded.commit, tree_id = excluded.tree_id";
        sqlx::query(query)
            .bind(session)
            .bind(bases.iter().map(|base| base.0).collect::<Vec<_>>())
            .bind(roots)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    pub async fn forget_bases(&self, session: &str) -> Result<()> {
        sqlx::query("DELETE FROM bases WHERE session_id = $1").bind(session).execute(&self.pool).await?;
        Ok(())
    }

    /// The commit and the tree's id of each of a session's bases, in the order of `bases`.
    pub async fn base_ids(&self, session: &str) -> Result<Vec<(Option<String>, String)>> {
        let query = sqlx::query_as("SELECT commit, tree_id FROM bases WHERE session_id = $1 ORDER BY position");
        Ok(query.bind(session).fetch_all(&self.pool).await?)
    }

    pub async fn contents(&self, repository: &str, blobs: &[&str]) -> Result<HashMap<String, String>> {
        let query = sqlx::query_as("SELECT blob, text FROM contents WHERE repository_id = $1 AND blob = ANY($2)");
        Ok(query.bind(repository).bind(blobs).fetch_all(&self.pool).await?.into_iter().collect())
    }

    pub async fn bases(&self, session: &str, repository: &str) -> Result<Vec<(Option<String>, Tree)>> {
        let query = "WITH RECURSIVE walk AS (
                SELECT position, '' AS prefix, trees.* FROM bases JOIN trees ON id = tree_id WHERE session_id = $1 AND repository_id = $2
                UNION ALL
                SELECT position, prefix || child.name || '/', trees.* FROM walk, unnest(folders, subtrees) AS child (name, id)
                JOIN trees ON trees.repository_id = $2 AND trees.id = child.id
            )
            SELECT position, prefix || file.name, file.blob FROM walk, unnest(files, blobs) AS file (name, blob)";
        let files: Vec<(i32, String, String)> =
            sqlx::query_as(query).bind(session).bind(repository).fetch_all(&self.pool).await?;
        let mut trees: HashMap<i32, Tree> = HashMap::new();
        for (position, path, blob) in files {
            trees.entry(position).or_default().insert(path, blob);
        }
        let query =
            sqlx::query_as("SELECT position, commit FROM bases WHERE session_id = $1 ORDER BY position").bind(session);
        let commits: Vec<(i32, Option<String>)> = query.fetch_all(&self.pool).await?;
        Ok(commits.into_iter().filter_map(|(position, commit)| Some((commit, trees.remove(&position)?))).collect())
    }
}
