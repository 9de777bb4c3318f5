//! File versions and their facts. Each is stored once, by content.

use crate::columns::{column, pack, text, unpack, unpack_text};
use crate::{Result, Store};
use sightline_model::RepositoryId;
use std::collections::{HashMap, HashSet};

const CONTENTS_IN_A_STATEMENT: usize = 256;

/// What a parser made of a file.
pub struct FileFacts {
    pub blob: String,
    pub parser: String,
    pub body: Vec<u8>,
}

/// The text of a row of `contents`, which has one of the two.
pub(crate) fn text_of(plain: Option<String>, packed: Option<Vec<u8>>) -> Result<String> {
    plain.map_or_else(|| unpack_text(&packed.unwrap_or_default()), Ok)
}

impl Store {
    /// Takes pairs of blob id and redacted text.
    pub async fn put_contents(&self, repository: &RepositoryId, mut contents: Vec<(&str, &str)>) -> Result<()> {
        // In one order everywhere, so that two writers cannot wait for each other.
        contents.sort_unstable_by_key(|&(blob, _)| blob);
        let missing = self.missing_contents(repository, &column(&contents, |&(blob, _)| blob)).await?;
        contents.retain(|(blob, _)| missing.contains(*blob));
        for batch in contents.chunks(CONTENTS_IN_A_STATEMENT) {
            let packed: Vec<Vec<u8>> =
                batch.iter().map(|(_, plain)| pack(text(plain).as_bytes())).collect::<Result<_>>()?;
            // Another analysis may have stored the same content meanwhile.
            sqlx::query!(
                "INSERT INTO contents (repository_id, blob, packed) SELECT $1, * FROM unnest($2::text[], $3::bytea[])
                 ON CONFLICT DO NOTHING",
                repository.as_str(),
                &column(batch, |&(blob, _)| blob) as _,
                &packed
            )
            .execute(&self.pool)
            .await?;
        }
        Ok(())
    }

    pub async fn missing_contents(&self, repository: &RepositoryId, blobs: &[&str]) -> Result<HashSet<String>> {
        let query = sqlx::query_scalar!(
            r#"SELECT wanted AS "blob!" FROM unnest($2::text[]) wanted
            WHERE NOT EXISTS (SELECT FROM contents WHERE repository_id = $1 AND blob = wanted)"#,
            repository.as_str(),
            blobs as _
        );
        Ok(query.fetch_all(&self.pool).await?.into_iter().collect())
    }

    pub async fn content(&self, repository: &RepositoryId, blob: &str) -> Result<Option<String>> {
        Ok(self.contents(repository, &[blob]).await?.into_values().next())
    }

    /// By blob id.
    pub async fn contents(&self, repository: &RepositoryId, blobs: &[&str]) -> Result<HashMap<String, String>> {
        let query = sqlx::query!(
            "SELECT blob, text, packed FROM contents WHERE repository_id = $1 AND blob = ANY($2)",
            repository.as_str(),
            blobs as _
        );
        query
            .fetch_all(&self.pool)
            .await?
            .into_iter()
            .map(|row| Ok((row.blob, text_of(row.text, row.packed)?)))
            .collect()
    }

    pub async fn put_facts(&self, repository: &RepositoryId, version: i32, mut facts: Vec<FileFacts>) -> Result<()> {
        facts.sort_unstable_by(|a, b| (&a.blob, &a.parser).cmp(&(&b.blob, &b.parser)));
        // Files with the same content come once for each path.
        facts.dedup_by(|a, b| (&a.blob, &a.parser) == (&b.blob, &b.parser));
        let bodies: Vec<Vec<u8>> = facts.iter().map(|file| pack(&file.body)).collect::<Result<_>>()?;
        sqlx::query!(
            "INSERT INTO facts (repository_id, version, blob, parser, body)
             SELECT $1, $2, * FROM unnest($3::text[], $4::text[], $5::bytea[])
             ON CONFLICT (repository_id, blob, parser) DO UPDATE SET version = excluded.version, body = excluded.body
             WHERE (facts.version, facts.body) <> (excluded.version, excluded.body)",
            repository.as_str(),
            version,
            &column(&facts, |file| &file.blob) as _,
            &column(&facts, |file| &file.parser) as _,
            &bodies
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    pub async fn facts(&self, repository: &RepositoryId, version: i32, blobs: &[&str]) -> Result<Vec<FileFacts>> {
        let query = sqlx::query_as!(
            FileFacts,
            "SELECT blob, parser, body FROM facts WHERE repository_id = $1 AND version = $2 AND blob = ANY($3)",
            repository.as_str(),
            version,
            blobs as _
        );
        let packed = query.fetch_all(&self.pool).await?;
        packed.into_iter().map(|file| Ok(FileFacts { body: unpack(&file.body)?, ..file })).collect()
    }
}
