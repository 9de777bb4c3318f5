//! What people have reviewed and viewed.

use crate::columns::{column, text, variant};
use crate::{News, Result, Store};
use sightline_model::{NodeId, Progress, RepositoryId, SessionId};

impl Store {
    /// Sessions that are not there, or out of scope, are passed over.
    pub async fn mark_reviewed(&self, sessions: &[Progress], author: &str) -> Result<()> {
        let query = sqlx::query!(
            "INSERT INTO reviewed_sessions (session_id, author, last_edit, verdict)
             SELECT DISTINCT ON (id) id, $1, last_edit, verdict
             FROM unnest($2::text[], $3::text[], $4::smallint[]) AS seen (id, last_edit, verdict) JOIN sessions USING (id)
             WHERE within(repository_id, $5)
             ON CONFLICT (session_id) DO UPDATE SET author = $1, created_at = now(), last_edit = excluded.last_edit, verdict = excluded.verdict",
            text(author),
            &column(sessions, |it| text(&it.session)),
            &column(sessions, |it| it.last_edit.map(|step| step.to_string())) as _,
            &column(sessions, |it| it.verdict as i16),
            self.scope()
        );
        query.execute(&self.pool).await?;
        self.announce(&News::Reviewed).await
    }

    pub async fn unmark_reviewed(&self, sessions: &[&SessionId]) -> Result<()> {
        let query = sqlx::query!(
            "DELETE FROM reviewed_sessions USING sessions WHERE id = session_id AND id = ANY($1) AND within(repository_id, $2)",
            &column(sessions, |session| text(session)),
            self.scope()
        );
        query.execute(&self.pool).await?;
        self.announce(&News::Reviewed).await
    }

    pub async fn set_viewed(
        &self,
        repository: &RepositoryId,
        person: &str,
        hunk: NodeId,
        is_viewed: bool,
    ) -> Result<()> {
        let repository = text(repository);
        let hunk = hunk.to_string();
        let query = match is_viewed {
            true => {
                sqlx::query!(
                    "INSERT INTO viewed_hunks VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
                    repository,
                    person,
                    hunk
                )
            }
            false => sqlx::query!(
                "DELETE FROM viewed_hunks WHERE repository_id = $1 AND person = $2 AND hunk = $3",
                repository,
                person,
                hunk
            ),
        };
        query.execute(&self.pool).await?;
        Ok(())
    }

    /// Those of the hunks that a person has viewed.
    pub async fn viewed(&self, repository: &RepositoryId, person: &str, hunks: &[NodeId]) -> Result<Vec<NodeId>> {
        let query = sqlx::query_scalar!(
            "SELECT hunk FROM viewed_hunks WHERE repository_id = $1 AND person = $2 AND hunk = ANY($3) ORDER BY hunk",
            text(repository),
            person,
            &column(hunks, NodeId::to_string)
        );
        query.fetch_all(&self.pool).await?.iter().map(|hunk| variant(hunk)).collect()
    }
}
