//! Named tokens and sign-ins. Just the hashes of their secrets are stored.

use crate::columns::{all_from_json, from_json, text};
use crate::{Result, Store, audit};
use sightline_model::{AuditAction, Person, Token};

impl Store {
    /// False if a token that is in force has the name.
    pub async fn add_token(&self, by: &str, person: &Person, secret: &str) -> Result<bool> {
        let mut transaction = self.pool.begin().await?;
        let query = sqlx::query!(
            "INSERT INTO tokens (hash, name, role, repositories) VALUES (encode(sha256($1), 'hex'), $2, $3, $4) ON CONFLICT DO NOTHING",
            secret.as_bytes(),
            person.name,
            person.role.as_str(),
            &person.repositories
        );
        if query.execute(&mut *transaction).await?.rows_affected() == 0 {
            return Ok(false);
        }
        let subject = format!("{} ({}, {})", person.name, person.role.as_str(), person.scope_in_words());
        audit::record(&mut transaction, by, AuditAction::MadeToken, &[subject]).await?;
        transaction.commit().await?;
        Ok(true)
    }

    /// Stops the token of that name, and the sign-ins of that person. False if there is neither.
    pub async fn revoke(&self, by: &str, name: &str) -> Result<bool> {
        let mut transaction = self.pool.begin().await?;
        let tokens = sqlx::query_scalar!(
            "UPDATE tokens SET revoked_at = now() WHERE name = $1 AND revoked_at IS NULL RETURNING name",
            text(name)
        );
        let tokens = tokens.fetch_all(&mut *transaction).await?;
        let sign_ins = sqlx::query_scalar!(
            "UPDATE sign_ins SET ends_at = now() WHERE name = $1 AND ends_at > now() RETURNING name",
            text(name)
        );
        let sign_ins = sign_ins.fetch_all(&mut *transaction).await?;
        audit::record(&mut transaction, by, AuditAction::RevokedToken, &tokens).await?;
        audit::record(&mut transaction, by, AuditAction::EndedSignIn, &sign_ins).await?;
        transaction.commit().await?;
        Ok(!tokens.is_empty() || !sign_ins.is_empty())
    }

    pub async fn tokens(&self) -> Result<Vec<Token>> {
        let query = sqlx::query_scalar!(
            r#"SELECT json_build_object('name', name, 'role', role, 'repositories', repositories,
                'created', (extract(epoch FROM created_at) * 1000)::bigint, 'is_revoked', revoked_at IS NOT NULL,
                'unknown_repositories', ARRAY(
                    SELECT named FROM unnest(repositories) named
                    WHERE NOT EXISTS (SELECT FROM repositories r WHERE named IN (r.id, r.name))
                        AND NOT EXISTS (SELECT FROM repository_aliases WHERE alias = named)))::text AS "token!"
            FROM tokens ORDER BY revoked_at IS NOT NULL, name"#
        );
        all_from_json(query.fetch_all(&self.pool).await?)
    }

    /// False if the attempt has signed someone in already.
    pub async fn sign_in(&self, person: &Person, secret: &str, attempt: &str, hours: u16) -> Result<bool> {
        let query = sqlx::query!(
            "WITH forgotten AS (DELETE FROM sign_ins WHERE ends_at < now() - interval '30 days')
             INSERT INTO sign_ins (hash, attempt, name, role, repositories, ends_at)
             VALUES (encode(sha256($1), 'hex'), $2, $3, $4, $5, now() + make_interval(hours => $6)) ON CONFLICT DO NOTHING",
            secret.as_bytes(),
            text(attempt),
            text(&person.name),
            person.role.as_str(),
            &person.repositories,
            i32::from(hours)
        );
        Ok(query.execute(&self.pool).await?.rows_affected() == 1)
    }

    /// A token's secret is left as it is.
    pub async fn sign_out(&self, secret: &str) -> Result<()> {
        let query = sqlx::query!(
            "UPDATE sign_ins SET ends_at = now() WHERE hash = encode(sha256($1), 'hex')",
            secret.as_bytes()
        );
        query.execute(&self.pool).await?;
        Ok(())
    }

    /// A repository may be named by its id, its name or a remote; the holder gets the ids that those stand for now.
    pub async fn holder_of(&self, secret: &str) -> Result<Option<Person>> {
        let query = sqlx::query_scalar!(
            r#"SELECT json_build_object('name', name, 'role', role, 'repositories', repositories || ARRAY(
                SELECT id FROM repositories r WHERE r.name = ANY(c.repositories)
                UNION SELECT repository_id FROM repository_aliases WHERE alias = ANY(c.repositories)))::text AS "person!"
            FROM credentials c WHERE hash = encode(sha256($1), 'hex') AND is_in_force"#,
            secret.as_bytes()
        );
        query.fetch_optional(&self.pool).await?.as_deref().map(from_json).transpose()
    }

    pub async fn installation(&self) -> Result<String> {
        Ok(sqlx::query_scalar!(r#"SELECT id::text AS "id!" FROM installation"#).fetch_one(&self.pool).await?)
    }
}
