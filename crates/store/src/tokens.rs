//! Named tokens. Just their hashes are stored.

use crate::rows::decode;
use crate::{Result, Store};
use sightline_model::{Person, Token};

impl Store {
    /// False if a token that is in force has the name.
    pub async fn add_token(&self, person: &Person, secret: &str) -> Result<bool> {
        let query = "INSERT INTO tokens (hash, name, role, repositories) VALUES (encode(sha256($1), 'hex'), $2, $3, $4) ON CONFLICT DO NOTHING";
        let query = sqlx::query(query)
            .bind(secret.as_bytes())
            .bind(&person.name)
            .bind(person.role.as_str())
            .bind(&person.repositories);
        Ok(query.execute(&self.pool).await?.rows_affected() == 1)
    }

    pub async fn revoke_token(&self, name: &str) -> Result<bool> {
        let query = sqlx::query("UPDATE tokens SET revoked_at = now() WHERE name = $1 AND revoked_at IS NULL");
        Ok(query.bind(crate::text(name)).execute(&self.pool).await?.rows_affected() == 1)
    }

    pub async fn tokens(&self) -> Result<Vec<Token>> {
        let query = "SELECT json_build_object('name', name, 'role', role, 'repositories', repositories,
                'created', (extract(epoch FROM created_at) * 1000)::bigint, 'is_revoked', revoked_at IS NOT NULL)::text
            FROM tokens ORDER BY revoked_at IS NOT NULL, name";
        decode(sqlx::query_scalar(query).fetch_all(&self.pool).await?)
    }

    /// A repository may be named by its id, its name or a remote; the holder gets the ids that those stand for now.
    pub async fn holder_of(&self, secret: &str) -> Result<Option<Person>> {
        let query = "SELECT json_build_object('name', name, 'role', role, 'repositories', repositories || ARRAY(
                SELECT id FROM repositories r WHERE r.name = ANY(tokens.repositories)
                UNION SELECT repository_id FROM repository_aliases WHERE alias = ANY(tokens.repositories)))::text
            FROM tokens WHERE hash = encode(sha256($1), 'hex') AND revoked_at IS NULL";
        Ok(decode(sqlx::query_scalar(query).bind(secret.as_bytes()).fetch_all(&self.pool).await?)?.pop())
    }

    pub async fn installation(&self) -> Result<String> {
        Ok(sqlx::query_scalar("SELECT id::text FROM installation").fetch_one(&self.pool).await?)
    }
}
