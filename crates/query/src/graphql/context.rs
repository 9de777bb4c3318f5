//! What one request has loaded, and what it may still spend. Loads are batched, so a long result takes no more SQL.

use crate::Reader;
use crate::coverage::Coverage;
use crate::{View, Within};
use async_graphql::dataloader::{DataLoader, HashMapCache, Loader};
use async_graphql::{Context, Error, Result};
use sightline_model::*;
use sightline_store::{KnownCall, SessionStep};
use sightline_trail::ANALYSIS_VERSION;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

pub(super) const TIME_LIMIT: Duration = Duration::from_secs(30);
const MAX_RESULTS: usize = 50_000;
const MAX_PAGE: usize = 5000;

pub(super) fn too_slow() -> String {
    format!("the query ran past the time limit of {} s", TIME_LIMIT.as_secs())
}

pub(super) struct Loads {
    pub reader: Reader,
    pub loader: DataLoader<Batches, HashMapCache>,
    /// Absent for a subscription.
    deadline: Option<Instant>,
    results: AtomicUsize,
}

pub(super) struct Batches(Reader);

pub(super) type Done = Arc<SessionStep>;

macro_rules! keys {
    ($($(#[$about:meta])* $name:ident($($part:ty),*);)*) => { $($(#[$about])* #[derive(Clone, PartialEq, Eq, Hash)] pub(super) struct $name($(pub $part),*);)* };
}

keys! {
    /// A session, and the number of a step.
    StepKey(SessionId, u32);
    CallOf(SessionId, u32);
    ActionsOn(NodeId);
    TouchesOf(NodeId);
    CallsTo(NodeId);
    /// A repository, and a blob in it.
    Text(RepositoryId, String);
    ReportOf(SessionId);
    InstancesOf(RepositoryId);
    CoverageOf(RepositoryId);
}

impl Loads {
    pub fn new(reader: &Reader) -> Self {
        Self { deadline: Some(Instant::now() + TIME_LIMIT), ..Self::endless(reader) }
    }

    pub fn endless(reader: &Reader) -> Self {
        let loader = DataLoader::with_cache(Batches(reader.clone()), tokio::spawn, HashMapCache::default());
        Self {
            reader: reader.clone(),
            // Long enough for a large page to ask for all of its rows in one batch.
            loader: loader.max_batch_size(MAX_RESULTS).delay(Duration::from_millis(8)),
            deadline: None,
            results: AtomicUsize::new(0),
        }
    }

    pub fn of<'c>(context: &Context<'c>) -> &'c Self {
        context.data_unchecked()
    }

    pub async fn view(&self, within: Within) -> Result<Arc<View>> {
        self.loader.load_one(within).await?.ok_or_else(|| Error::new("there is no such code"))
    }

    /// Every list comes through here.
    pub fn page<T>(&self, items: impl IntoIterator<Item = T>, first: usize, offset: usize) -> Result<Vec<T>> {
        if first > MAX_PAGE {
            return Err(Error::new(format!("`first` is past the limit of {MAX_PAGE}; page with `offset`")));
        } else if self.deadline.is_some_and(|deadline| Instant::now() > deadline) {
            return Err(Error::new(too_slow()));
        }
        let page: Vec<T> = items.into_iter().skip(offset).take(first).collect();
        match self.deadline.is_some() && self.results.fetch_add(page.len(), Relaxed) + page.len() > MAX_RESULTS {
            true => Err(Error::new(format!(
                "the answer has more objects than the cost limit of {MAX_RESULTS}; ask for less with `first`"
            ))),
            false => Ok(page),
        }
    }
}

/// What the database says about itself stays in the log.
pub(super) fn failure(error: impl Into<crate::Error>) -> Error {
    Error::new(error.into().for_client())
}

type Loaded<K, V> = Result<HashMap<K, V>>;

impl Loader<Within> for Batches {
    type Value = Arc<View>;
    type Error = Error;

    async fn load(&self, keys: &[Within]) -> Loaded<Within, Arc<View>> {
        let mut views = HashMap::new();
        for within in keys {
            views.insert(within.clone(), Arc::new(View::of(&self.0, within).await.map_err(failure)?));
        }
        Ok(views)
    }
}

impl Loader<StepKey> for Batches {
    type Value = Done;
    type Error = Error;

    async fn load(&self, keys: &[StepKey]) -> Loaded<StepKey, Done> {
        let wanted: Vec<_> = keys.iter().map(|StepKey(session, number)| (session, *number)).collect();
        let steps = self.0.store.steps(&wanted).await.map_err(failure)?;
        Ok(steps.into_iter().map(|done| (StepKey(done.session.clone(), done.step.number), Arc::new(done))).collect())
    }
}

impl Loader<CallOf> for Batches {
    type Value = Arc<WholeCall>;
    type Error = Error;

    async fn load(&self, keys: &[CallOf]) -> Loaded<CallOf, Self::Value> {
        let wanted: Vec<_> = keys.iter().map(|CallOf(session, number)| (session, *number)).collect();
        let calls = self.0.calls(&wanted).await.map_err(failure)?;
        Ok(calls.into_iter().map(|(session, number, call)| (CallOf(session, number), call.into())).collect())
    }
}

fn grouped<K: Eq + std::hash::Hash, V>(pairs: impl IntoIterator<Item = (K, V)>) -> HashMap<K, Vec<V>> {
    let mut groups: HashMap<K, Vec<V>> = HashMap::new();
    pairs.into_iter().for_each(|(key, value)| groups.entry(key).or_default().push(value));
    groups
}

impl Loader<ActionsOn> for Batches {
    type Value = Vec<Done>;
    type Error = Error;

    async fn load(&self, keys: &[ActionsOn]) -> Loaded<ActionsOn, Vec<Done>> {
        let symbols: Vec<NodeId> = keys.iter().map(|key| key.0).collect();
        let steps = self.0.store.steps_targeting(&symbols).await.map_err(failure)?;
        Ok(grouped(steps.into_iter().map(|(symbol, done)| (ActionsOn(symbol), Arc::new(done)))))
    }
}

impl Loader<TouchesOf> for Batches {
    type Value = Vec<(SessionSummary, Touch)>;
    type Error = Error;

    async fn load(&self, keys: &[TouchesOf]) -> Loaded<TouchesOf, Self::Value> {
        let symbols: Vec<NodeId> = keys.iter().map(|key| key.0).collect();
        let touches = self.0.touches(&symbols).await.map_err(failure)?;
        Ok(grouped(touches.into_iter().map(|(session, touch)| (TouchesOf(touch.symbol.id), (session, touch)))))
    }
}

impl Loader<CallsTo> for Batches {
    type Value = Vec<KnownCall>;
    type Error = Error;

    async fn load(&self, keys: &[CallsTo]) -> Loaded<CallsTo, Self::Value> {
        let symbols: Vec<NodeId> = keys.iter().map(|key| key.0).collect();
        let calls = self.0.store.calls_to(ANALYSIS_VERSION, &symbols).await.map_err(failure)?;
        Ok(grouped(calls.into_iter().map(|call| (CallsTo(call.callee), call))))
    }
}

impl Loader<Text> for Batches {
    type Value = Arc<str>;
    type Error = Error;

    async fn load(&self, keys: &[Text]) -> Loaded<Text, Arc<str>> {
        let mut texts = HashMap::new();
        for repository in keys.iter().map(|key| &key.0).collect::<std::collections::BTreeSet<_>>() {
            let blobs: Vec<&str> = keys.iter().filter(|key| key.0 == *repository).map(|key| key.1.as_str()).collect();
            let found = self.0.store.contents(repository, &blobs).await.map_err(failure)?;
            texts.extend(found.into_iter().map(|(blob, text)| (Text(repository.clone(), blob), text.into())));
        }
        Ok(texts)
    }
}

impl Loader<ReportOf> for Batches {
    type Value = Arc<Report>;
    type Error = Error;

    async fn load(&self, keys: &[ReportOf]) -> Loaded<ReportOf, Arc<Report>> {
        let reports =
            self.0.store.reports(&keys.iter().map(|key| &key.0).collect::<Vec<_>>()).await.map_err(failure)?;
        Ok(reports.into_iter().map(|report| (ReportOf(report.session_id.clone()), Arc::new(report))).collect())
    }
}

impl Loader<InstancesOf> for Batches {
    type Value = Arc<Vec<Instance>>;
    type Error = Error;

    async fn load(&self, keys: &[InstancesOf]) -> Loaded<InstancesOf, Self::Value> {
        let one = async |key: &InstancesOf| {
            Ok::<_, Error>((key.clone(), Arc::new(self.0.store.instances(&key.0).await.map_err(failure)?)))
        };
        Ok(futures_util::future::try_join_all(keys.iter().map(one)).await?.into_iter().collect())
    }
}

impl Loader<CoverageOf> for Batches {
    type Value = Arc<Coverage>;
    type Error = Error;

    async fn load(&self, keys: &[CoverageOf]) -> Loaded<CoverageOf, Self::Value> {
        let mut found = HashMap::new();
        for key in keys {
            found.insert(
                key.clone(),
                Arc::new(self.0.store.coverage(&key.0).await.map_err(failure)?.unwrap_or_default()),
            );
        }
        Ok(found)
    }
}
