//! A session's transcript, from its own records and those of the sessions around it. A record is fetched once.

use crate::{Result, blocking};
use sightline_capture::{Assembler, Transcript};
use sightline_model::SessionId;
use sightline_store::{SessionRow, Store};
use std::collections::{BTreeSet, HashMap};

const MAX_OTHER_SESSIONS: usize = 200;

pub(crate) struct Whole {
    pub transcript: Transcript,
    pub warnings: Vec<String>,
    /// The sessions whose steps it has taken in.
    pub subagents: Vec<SessionId>,
    /// The name of the token that began it.
    pub sender: Option<String>,
}

/// How far the records of a session, and of those around it, have been read.
#[derive(Default)]
pub(crate) struct Transcripts(HashMap<SessionId, Reading>);

#[derive(Default)]
struct Reading {
    assembler: Assembler,
    arrived_until: i64,
}

fn distinct<'a>(ids: impl Iterator<Item = &'a String>, own: &SessionId) -> Vec<SessionId> {
    let others: BTreeSet<&str> =
        ids.map(String::as_str).filter(|&id| id != own.as_str() && !id.contains('\0')).collect();
    others.into_iter().take(MAX_OTHER_SESSIONS).map(SessionId::from).collect()
}

impl Transcripts {
    pub fn bytes(&self) -> usize {
        self.0.values().map(|reading| reading.assembler.bytes()).sum()
    }

    /// With its subagents' own logs, and with what other sessions in its checkout could have done marked as such.
    pub async fn read_on(&mut self, store: &Store, row: &SessionRow) -> Result<Whole> {
        let (whole, senders) = tokio::join!(self.of_one(store, &row.id), store.senders(&row.id));
        let mut whole = whole?;
        let senders = senders?;
        whole.sender = senders.first().cloned();
        if let [first, others @ ..] = &senders[..]
            && !others.is_empty()
        {
            whole.warnings.push(format!("{first} began this session, and {} added to it", others.join(" and ")));
        }
        let transcript = &mut whole.transcript;
        let own_calls = transcript.calls().filter(|call| !call.inherited);
        let children = distinct(own_calls.filter_map(|call| call.child.as_ref()), &row.id);
        let mut rivals = distinct(transcript.observations.iter().flat_map(|it| &it.others), &row.id);
        rivals.retain(|id| !children.contains(id));
        let others = [&children[..], &rivals].concat();
        if others != row.reads {
            store.set_reads(&row.id, &others).await?;
        }
        for child in children {
            if store.have_one_sender(&row.id, &child).await? {
                transcript.graft(&child, self.of_one(store, &child).await?.transcript);
                whole.subagents.push(child);
            }
        }
        for rival in rivals {
            let rival = self.of_one(store, &rival).await?.transcript;
            let contested = sightline_trail::could_have_caused(&rival, &transcript.observations);
            transcript.observations.iter_mut().for_each(|it| it.is_contested |= contested.contains(&it.id()));
        }
        Ok(whole)
    }

    async fn of_one(&mut self, store: &Store, session: &SessionId) -> Result<Whole> {
        let mut reading = self.0.remove(session).unwrap_or_default();
        let arrived = store.arrived_after(session, reading.arrived_until).await?;
        let (reading, whole) = blocking(move || {
            let mut warnings = Vec::new();
            for stored in arrived.sources {
                reading.assembler.add(stored.source);
                warnings.extend(stored.warnings);
            }
            reading.arrived_until = arrived.until;
            let lost_lines = sightline_capture::lost_lines(&warnings);
            let transcript = Transcript { lost_lines, ..reading.assembler.transcript() };
            Ok((reading, Whole { transcript, warnings, subagents: Vec::new(), sender: None }))
        })
        .await?;
        self.0.insert(session.clone(), reading);
        Ok(whole)
    }
}
