//! One session with all that its projection is made from, to take to another database.

use crate::transcripts::Whole;
use crate::{Error, Result, Sessions};
use serde::{Deserialize, Serialize};
use sightline_capture::{Batch, Identity, Observation};
use sightline_model::*;
use sightline_store::StoredSource;
use std::collections::{BTreeMap, HashMap};

const VERSION: u32 = 1;

/// This JSON is a released format: fields are added with defaults, and never renamed.
#[derive(Serialize, Deserialize)]
pub struct Bundle {
    sightline_bundle: u32,
    session_id: String,
    /// The session's own, and its subagents'.
    sources: BTreeMap<String, Vec<StoredSource>>,
    code: CodeUpload,
    corrections: Vec<Correction>,
    types: Vec<CustomType>,
    instances: Vec<Instance>,
    coverage: Option<serde_json::Value>,
}

impl Bundle {
    /// How much of the start of a file `is_one` needs.
    pub const PROBE_BYTES: u64 = 64;

    pub fn is_one(start: &[u8]) -> bool {
        memchr::memmem::find(start, b"\"sightline_bundle\"").is_some()
    }
}

impl Sessions {
    pub async fn export(&self, session: &str) -> Result<Bundle> {
        let row = self.refresh(session).await?;
        let Whole { transcript, subagents, .. } = self.whole_transcript(session, &row).await?;
        let (id, mut sources) = (row.repository_id.unwrap_or_default(), BTreeMap::new());
        for session in subagents.iter().map(String::as_str).chain([session]) {
            if self.store.session(session).await?.is_some() {
                let mut own = self.store.sources(session).await?;
                own.iter_mut().for_each(|it| Observation::record_contests(&transcript.observations, &mut it.source));
                sources.insert(session.to_owned(), own);
            }
        }
        let bases: Vec<BaseTree> = self
            .store
            .bases(session, &id)
            .await?
            .into_iter()
            .map(|(commit, files)| BaseTree { commit, files })
            .collect();
        let (corrections, own) = (self.store.corrections(&id).await?, self.store.blobs_of(session).await?);
        let anchored =
            corrections.iter().flat_map(|it| it.entry.symbols()).filter_map(|anchor| anchor.content.as_ref());
        let blobs: Vec<&str> =
            bases.iter().flat_map(|base| base.files.values()).chain(&own).chain(anchored).map(String::as_str).collect();
        let contents = self.store.contents(&id, &blobs).await?.into_iter().collect();
        let repository = self.store.repository_key(&id).await?;
        Ok(Bundle {
            sightline_bundle: VERSION,
            session_id: session.into(),
            sources,
            code: CodeUpload { repository, offered: Vec::new(), contents, bases, ignored: row.ignored, rev: row.rev },
            corrections,
            types: self.store.types().await?,
            instances: self.store.instances(&id).await?,
            coverage: self.store.coverage(&id).await?,
        })
    }

    /// Importing it again adds nothing.
    pub async fn import_bundle(&self, bundle: Bundle) -> Result<Imported> {
        let Bundle { sightline_bundle, session_id, sources, code, corrections, types, instances, coverage } = bundle;
        if sightline_bundle > VERSION {
            return Err(Error::Invalid(format!(
                "the bundle is of version {sightline_bundle}, and this Sightline reads up to {VERSION}"
            )));
        }
        let repository = self.store.repository_for(&code.repository).await?;
        for declared in types {
            self.declare_type(declared).await?;
        }
        let mut new_records = 0;
        for (session, StoredSource { source, fingerprint, warnings }) in
            sources.into_iter().flat_map(|(id, all)| all.into_iter().map(move |it| (id.clone(), it)))
        {
            let identity =
                Identity { format: source.format, own_id: Some(session.clone()), source: source.name, fingerprint };
            let batch = Batch { identity, records: source.records }.checked().map_err(Error::Invalid)?;
            let (stored_as, added) = self.append(&batch).await?;
            if stored_as != session {
                return Err(Error::Invalid(format!(
                    "another session has the id `{session}` here; its log was stored as `{stored_as}`"
                )));
            }
            self.store.set_warnings(&session, &batch.identity.source, &warnings).await?;
            new_records += added;
        }
        self.take_code(&session_id, code).await?;
        self.add_missing_corrections(&repository, corrections).await?;
        self.put_instances(&repository, instances).await?;
        if let Some(coverage) = coverage {
            self.store.put_coverage(&repository, &coverage).await?;
        }
        let Report { format, tool_calls, assessment, warnings, .. } = self.report(&session_id).await?;
        Ok(Imported { session_id, format, tool_calls, new_records, verdict: assessment.verdict, warnings })
    }

    /// Entries get new ids here, which their undos follow.
    async fn add_missing_corrections(&self, repository: &str, corrections: Vec<Correction>) -> Result<()> {
        let (known, mut ids) = (self.store.corrections(repository).await?, HashMap::new());
        for Correction { id, author, time, session, mut entry } in corrections {
            if let Entry::Undo { entry } = &mut entry {
                *entry = *ids
                    .get(entry)
                    .ok_or_else(|| Error::Invalid(format!("correction {id} undoes one that the bundle lacks")))?;
            }
            let stored = match known.iter().find(|it| (&it.author, it.time, &it.entry) == (&author, time, &entry)) {
                Some(same) => same.id,
                None => {
                    self.store
                        .add_correction(repository, session.as_deref(), &author, Some(time), entry, true)
                        .await?
                        .id
                }
            };
            ids.insert(id, stored);
        }
        Ok(())
    }
}
