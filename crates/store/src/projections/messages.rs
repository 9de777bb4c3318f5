//! The table of messages.

use super::ROWS_IN_A_STATEMENT;
use crate::columns::{column, pack_json, unpack_json};
use crate::words::index_of;
use crate::{Result, Store};
use sightline_model::{Message, MessagesChange, Projection, SessionId};
use sqlx::PgConnection;
use std::sync::Arc;

struct MessageRow {
    number: i32,
    time: Option<i64>,
    words: String,
    body: Vec<u8>,
}

pub(super) struct Altered {
    /// The messages after this one go. Absent if none does.
    last_kept: Option<i32>,
    added: Vec<MessageRow>,
}

impl Altered {
    /// Takes the projection as it is before the change.
    pub fn by(change: &MessagesChange, projection: &Projection) -> Result<Self> {
        let row = |message: &Arc<Message>| {
            let words = index_of(&[&message.text]);
            Ok(MessageRow {
                number: message.number.cast_signed(),
                time: message.time,
                words,
                body: pack_json(message)?,
            })
        };
        let last_kept =
            Some(change.kept.cast_signed()).filter(|_| (change.kept as usize) < projection.messages().len());
        Ok(Self { last_kept, added: change.added.iter().map(row).collect::<Result<_>>()? })
    }
}

pub(super) async fn write(connection: &mut PgConnection, session_key: i32, messages: &Altered) -> Result<()> {
    if let Some(last_kept) = messages.last_kept {
        let query = sqlx::query!("DELETE FROM messages WHERE session_key = $1 AND number > $2", session_key, last_kept);
        query.execute(&mut *connection).await?;
    }
    for rows in messages.added.chunks(ROWS_IN_A_STATEMENT) {
        sqlx::query!(
            "INSERT INTO messages (session_key, number, time, words, body)
             SELECT $1, * FROM unnest($2::int[], $3::bigint[], $4::text[]::tsvector[], $5::bytea[])",
            session_key,
            &column(rows, |row| row.number),
            &column(rows, |row| row.time) as _,
            &column(rows, |row| &row.words) as _,
            &column(rows, |row| &row.body) as _
        )
        .execute(&mut *connection)
        .await?;
    }
    Ok(())
}

pub(super) async fn read(connection: &mut PgConnection, session_key: i32) -> Result<Vec<Arc<Message>>> {
    let query = sqlx::query_scalar!("SELECT body FROM messages WHERE session_key = $1 ORDER BY number", session_key);
    query.fetch_all(connection).await?.iter().map(|body| unpack_json(body)).collect()
}

impl Store {
    /// Takes each one's session and number, and keeps their order.
    pub async fn messages(&self, wanted: &[(&SessionId, u32)]) -> Result<Vec<(SessionId, Message)>> {
        let query = sqlx::query!(
            "SELECT p.session_id, body
             FROM unnest($1::text[], $2::int[]) WITH ORDINALITY AS wanted (session_id, number, place)
             JOIN projections p USING (session_id) JOIN messages USING (session_key, number) ORDER BY place",
            &column(wanted, |(session, _)| session.as_str()) as _,
            &column(wanted, |(_, number)| number.cast_signed())
        );
        let rows = query.fetch_all(&self.pool).await?;
        rows.into_iter().map(|row| Ok((row.session_id.into(), unpack_json(&row.body)?))).collect()
    }
}
