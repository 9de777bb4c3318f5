//! Steps and messages, by their words. The index gives the latest that have them; reading those gives the snippets.

use crate::{Reader, Result};
use sightline_model::{FoundMessage, FoundStep, MessageKind, Search, SessionId};
use sightline_store::{Hit, TextQuery};

/// The best are chosen among this many times as many as are asked for.
const CHOICE: usize = 2;
/// So many that have a phrase's words are read at most, to find those that have the phrase.
const MAX_READ_FOR_A_PHRASE: usize = 3000;

fn hits_wanted(words: &TextQuery, limit: usize) -> i64 {
    (if words.has_phrases() { MAX_READ_FOR_A_PHRASE } else { CHOICE * limit }) as i64
}

fn keys(hits: &[Hit]) -> Vec<(&SessionId, u32)> {
    hits.iter().map(|hit| (&hit.session, hit.number.cast_unsigned())).collect()
}

fn title_of(hits: &[Hit], session: &SessionId) -> String {
    hits.iter().find(|hit| hit.session == *session).map(|hit| hit.title.clone()).unwrap_or_default()
}

/// Those that rank alike stay latest first.
fn best<Rank: Ord + Copy, T>(mut found: Vec<(Rank, T)>, limit: usize) -> Vec<T> {
    found.sort_by_key(|&(rank, _)| std::cmp::Reverse(rank));
    found.into_iter().take(limit).map(|(_, it)| it).collect()
}

impl Reader {
    pub(super) async fn search_steps(
        &self,
        search: &Search,
        words: &TextQuery,
        limit: usize,
    ) -> Result<Vec<FoundStep>> {
        let mut found = Vec::new();
        for hits in self.store.search_steps(search, words, hits_wanted(words, limit)).await?.chunks(CHOICE * limit) {
            for (own, whole) in self.store.whole_steps(&keys(hits)).await? {
                if let Some((snippet, is_together)) = words.find(&own.detail.searched_texts(&own.step, whole.as_ref()))
                {
                    let session_title = title_of(hits, &own.session);
                    found.push((
                        is_together,
                        FoundStep { session_id: own.session, session_title, step: own.step, snippet },
                    ));
                }
            }
            if found.len() >= limit {
                break;
            }
        }
        Ok(best(found, limit))
    }

    pub(super) async fn search_messages(
        &self,
        search: &Search,
        words: &TextQuery,
        limit: usize,
    ) -> Result<Vec<FoundMessage>> {
        let mut found = Vec::new();
        for hits in self.store.search_messages(search, words, hits_wanted(words, limit)).await?.chunks(CHOICE * limit) {
            for (session_id, message) in self.store.messages(&keys(hits)).await? {
                let Some((snippet, is_together)) = words.find(&[&message.text]) else { continue };
                let own = FoundMessage {
                    session_title: title_of(hits, &session_id),
                    session_id,
                    number: message.number,
                    kind: message.kind,
                    after_step: message.after_step,
                    time: message.time,
                    snippet,
                };
                found.push(((is_together, message.kind != MessageKind::Context), own));
            }
            if found.len() >= limit {
                break;
            }
        }
        Ok(best(found, limit))
    }
}
