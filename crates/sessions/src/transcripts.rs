//! A session's transcript, from its own records and those of the sessions around it.

use crate::{Result, Sessions, blocking};
use sightline_capture::Transcript;
use sightline_store::SessionRow;

const MAX_OTHER_SESSIONS: usize = 200;

pub(crate) struct Whole {
    pub transcript: Transcript,
    pub warnings: Vec<String>,
    /// The sessions whose steps it has taken in.
    pub subagents: Vec<String>,
}

impl Sessions {
    async fn transcript(&self, session: &str) -> Result<(Transcript, Vec<String>)> {
        let (sources, warnings): (Vec<_>, Vec<_>) =
            self.store.sources(session).await?.into_iter().map(|it| (it.source, it.warnings)).unzip();
        let warnings = warnings.concat();
        let transcript = blocking(move || Ok(sightline_capture::transcript(&sources))).await?;
        Ok((Transcript { lost_lines: sightline_capture::lost_lines(&warnings), ..transcript }, warnings))
    }

    /// With its subagents' own logs, and with what other sessions in its checkout could have done marked as such.
    pub(crate) async fn whole_transcript(&self, session: &str, row: &SessionRow) -> Result<Whole> {
        let (mut transcript, warnings) = self.transcript(session).await?;
        let distinct = |ids: Vec<String>| {
            let ids = ids
                .into_iter()
                .filter(|id| id != session && !id.contains('\0'))
                .collect::<std::collections::BTreeSet<_>>();
            ids.into_iter().take(MAX_OTHER_SESSIONS).collect::<Vec<_>>()
        };
        let children = distinct(transcript.calls().filter_map(|call| call.child.clone()).collect());
        let mut rivals = distinct(transcript.observations.iter().flat_map(|it| it.others.clone()).collect());
        rivals.retain(|id| !children.contains(id));
        if [&children[..], &rivals].concat() != row.reads {
            self.store.set_reads(session, &[&children[..], &rivals].concat()).await?;
        }
        let mut subagents = Vec::new();
        for child in children {
            if self.store.have_one_sender(session, &child).await? {
                transcript.graft(&child, self.transcript(&child).await?.0);
                subagents.push(child);
            }
        }
        for rival in rivals {
            let rival = self.transcript(&rival).await?.0;
            let contested = sightline_trail::could_have_caused(&rival, &transcript.observations);
            transcript.observations.iter_mut().for_each(|it| it.is_contested |= contested.contains(&it.id()));
        }
        Ok(Whole { transcript, warnings, subagents })
    }
}
