//! Named tokens. Just their hashes are stored.

use crate::columns::{all_from_json, from_json, text};
use crate::{Result, Store};
use sightline_model::{Person, Token};

impl Store {
    /// False if a token that is in force has the name.
    pub async fn add_token(&self, person: &Person, secret: &str) -> Result<bool> {
        let query = sqlx::query!(
            "INSERT INTO tokens (hash, name, role, repositories) VALUES (encode(sha256($1), 'hex'), $2, $3, $4) ON CONFLICT DO NOTHING",
            secret.as_bytes(),
            person.name,
            person.role.as_str(),
            &person.repositories
        );
        Ok(query.execute(&self.pool).await?.rows_affected() == 1)
    }

    pub async fn revoke_token(&self, name: &str) -> Result<bool> {
        let query =
            sqlx::query!("UPDATE tokens SET revoked_at = now() WHERE name = $1 AND revoked_at IS NULL", text(name));
        Ok(query.execute(&self.pool).await?.rows_affected() == 1)
    }

    pub async fn tokens(&self) -> Result<Vec<Token>> {
        let query = sqlx::query_scalar!(
            r#"SELECT json_build_object('name', name, 'role', role, 'repositories', repositories,
                'created', (extract(epoch FROM created_at) * 1000)::bigint, 'is_revoked', revoked_at IS NOT NULL)::text AS "token!"
            FROM tokens ORDER BY revoked_at IS NOT NULL, name"#
        );
        all_from_json(query.fetch_all(&self.pool).await?)
    }

    /// A repository may be named by its id, its name or a remote; the holder gets the ids that those stand for now.
    pub async fn holder_of(&self, secret: &str) -> Result<Option<Person>> {
        let query = sqlx::query_scalar!(
            r#"SELECT json_build_object('name', name, 'role', role, 'repositories', repositories || ARRAY(
                SELECT id FROM repositories r WHERE r.name = ANY(tokens.repositories)
                UNION SELECT repository_id FROM repository_aliases WHERE alias = ANY(tokens.repositories)))::text AS "person!"
            FROM tokens WHERE hash = encode(sha256($1), 'hex') AND revoked_at IS NULL"#,
            secret.as_bytes()
        );
        query.fetch_optional(&self.pool).await?.as_deref().map(from_json).transpose()
    }

    pub async fn installation(&self) -> Result<String> {
        Ok(sqlx::query_scalar!(r#"SELECT id::text AS "id!" FROM installation"#).fetch_one(&self.pool).await?)
    }
}
