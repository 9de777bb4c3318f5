//! One session with all that its projection is made from, to take to another database.

use crate::analyst::Transcripts;
use crate::{Error, Result, Sessions};
use serde::{Deserialize, Serialize};
use sightline_capture::{Batch, Identity, Observation};
use sightline_model::*;
use sightline_store::{NewCorrection, StoredSource};
use std::collections::{BTreeMap, HashMap};

const VERSION: u32 = 1;

/// This JSON is a released format: fields are added with defaults, and never renamed.
#[derive(Serialize, Deserialize)]
pub struct Bundle {
    sightline_bundle: u32,
    session_id: SessionId,
    /// The session's own, and its subagents'.
    sources: BTreeMap<SessionId, Vec<StoredSource>>,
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

#[derive(Clone, Copy)]
pub struct Bundles<'s>(pub(crate) &'s Sessions);

impl Bundles<'_> {
    pub async fn export(self, session: &SessionId) -> Result<Bundle> {
        let Sessions { store, analyst, .. } = self.0;
        let row = self.0.refresh(session).await?;
        let whole = Transcripts::default().read_on(store, &row).await?;
        let mut sources = BTreeMap::new();
        for session in whole.subagents.iter().chain([session]) {
            if store.session(session).await?.is_some() {
                let mut own = store.sources(session).await?;
                own.iter_mut()
                    .for_each(|it| Observation::record_contests(&whole.transcript.observations, &mut it.source));
                sources.insert(session.clone(), own);
            }
        }
        let id = row.repository.unwrap_or_default();
        let bases = analyst.stored_bases(session, &id).await?.into_iter();
        let bases: Vec<BaseTree> =
            bases.map(|base| BaseTree { commit: base.commit, files: Tree::clone(&base.tree) }).collect();
        let corrections = store.corrections(&id).await?;
        let own = store.blobs_of(session).await?;
        let anchored =
            corrections.iter().flat_map(|it| it.entry.symbols()).filter_map(|anchor| anchor.content.as_ref());
        let blobs: Vec<&str> =
            bases.iter().flat_map(|base| base.files.values()).chain(&own).chain(anchored).map(String::as_str).collect();
        let contents = store.contents(&id, &blobs).await?.into_iter().collect();
        let repository = store.repository_key(&id).await?;
        Ok(Bundle {
            sightline_bundle: VERSION,
            session_id: session.clone(),
            sources,
            code: CodeUpload { repository, offered: Vec::new(), contents, bases, ignored: row.ignored, rev: row.rev },
            corrections,
            types: store.types().await?,
            instances: store.instances(&id).await?,
            coverage: store.coverage(&id).await?,
        })
    }

    /// Importing it again adds nothing.
    pub async fn import(self, bundle: Bundle) -> Result<Imported> {
        let Bundle { sightline_bundle, session_id, sources, code, corrections, types, instances, coverage } = bundle;
        if sightline_bundle > VERSION {
            return Err(Error::Invalid(format!(
                "the bundle is of version {sightline_bundle}, and this Sightline reads up to {VERSION}"
            )));
        }
        let repository = self.0.store.repository_for(&code.repository).await?;
        for declared in types {
            self.0.knowledge().declare_type(declared).await?;
        }
        let mut new_records = 0;
        for (session, own) in sources {
            for source in own {
                new_records += self.import_source(&session, source).await?;
            }
        }
        self.0.locations().take_code(&session_id, code).await?;
        self.add_missing_corrections(&repository, corrections).await?;
        self.0.knowledge().put_instances(&repository, instances).await?;
        if let Some(coverage) = coverage {
            self.0.store.put_coverage(&repository, &coverage).await?;
        }
        let report = self.0.report(&session_id).await?;
        Ok(Imported::of(session_id, report, new_records))
    }

    /// Returns how many of its records were new.
    async fn import_source(self, session: &SessionId, stored: StoredSource) -> Result<u64> {
        let StoredSource { source, fingerprint, warnings } = stored;
        let own_id = Some(session.to_string());
        let identity = Identity { format: source.format, own_id, source: source.name.clone(), fingerprint };
        let batch = Batch { identity, records: source.records }.checked().map_err(Error::Invalid)?;
        let stored = self.0.ingest().append(batch).await?;
        if stored.session != *session {
            return Err(Error::Invalid(format!(
                "another session has the id `{session}` here; its log was stored as `{}`",
                stored.session
            )));
        }
        self.0.store.set_warnings(session, &source.name, &warnings).await?;
        Ok(stored.added)
    }

    /// Entries get new ids here, which their undos follow.
    async fn add_missing_corrections(self, repository: &RepositoryId, corrections: Vec<Correction>) -> Result<()> {
        let known = self.0.store.corrections(repository).await?;
        let mut ids = HashMap::new();
        for Correction { id, author, time, session, mut entry } in corrections {
            if let Entry::Undo { entry } = &mut entry {
                *entry = *ids
                    .get(entry)
                    .ok_or_else(|| Error::Invalid(format!("correction {id} undoes one that the bundle lacks")))?;
            }
            let stored = match known.iter().find(|it| (&it.author, it.time, &it.entry) == (&author, time, &entry)) {
                Some(same) => same.id,
                None => {
                    let session = session.as_ref();
                    let new =
                        NewCorrection { session, author: &author, time: Some(time), entry, changes_analysis: true };
                    self.0.store.add_correction(repository, new).await?.id
                }
            };
            ids.insert(id, stored);
        }
        Ok(())
    }
}
