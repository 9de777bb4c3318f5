//! The audit log. An entry is written in the transaction of what it tells of.

use crate::columns::text;
use crate::{Error, Result, Store};
use sightline_model::{AuditAction, AuditEntry};
use sqlx::PgConnection;

pub(crate) async fn record(
    connection: &mut PgConnection,
    person: &str,
    action: AuditAction,
    subjects: &[String],
) -> Result<()> {
    let query = sqlx::query!(
        "INSERT INTO audit_log (person, action, subject) SELECT $1, $2, unnest($3::text[])",
        text(person),
        action.as_str(),
        subjects
    );
    query.execute(connection).await?;
    Ok(())
}

impl Store {
    /// Latest first.
    pub async fn audit_log(&self, skip: u32, limit: u32) -> Result<Vec<AuditEntry>> {
        let query = sqlx::query!(
            r#"SELECT (extract(epoch FROM created_at) * 1000)::bigint AS "time!", person, action, subject
            FROM audit_log ORDER BY created_at DESC, id OFFSET $1 LIMIT $2"#,
            i64::from(skip),
            i64::from(limit)
        );
        let mut entries = Vec::new();
        for row in query.fetch_all(&self.pool).await? {
            let action = row.action.parse().map_err(Error::damaged)?;
            entries.push(AuditEntry { time: row.time, person: row.person, action, subject: row.subject });
        }
        Ok(entries)
    }
}
