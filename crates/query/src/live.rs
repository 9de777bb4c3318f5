//! The sessions that are running now, and where two are in each other's way.

use crate::{ACTIVE_MINUTES, Reader, Result};
use sightline_model::{NodeId, SessionSummary, Target, lineage};
pub use sightline_store::ActiveSession;
use sightline_trail::ANALYSIS_VERSION;
use std::collections::{BTreeSet, HashMap};

/// A symbol that a session has changed.
#[derive(Clone, Copy)]
pub struct Change<'a> {
    pub session: &'a SessionSummary,
    pub symbol: &'a Target,
}

pub enum Clash<'a> {
    SameSymbol(Change<'a>, Change<'a>),
    Call { caller: Change<'a>, callee: Change<'a> },
}

pub struct Live {
    /// They keep their places as steps arrive: the one that began last comes first.
    pub sessions: Vec<ActiveSession>,
    /// The caller and the callee of each call to a changed symbol that any of them knows of.
    calls: BTreeSet<(NodeId, NodeId)>,
    /// For a symbol that has had several names, the one id that stands for all of them.
    shared_ids: HashMap<NodeId, NodeId>,
}

impl Live {
    pub async fn now(reader: &Reader) -> Result<Self> {
        let mut sessions = reader.store.active_sessions(ANALYSIS_VERSION, ACTIVE_MINUTES).await?;
        sessions.sort_by(|a, b| (b.summary.started, &a.summary.id).cmp(&(a.summary.started, &b.summary.id)));
        let mut live = Self { sessions, calls: BTreeSet::new(), shared_ids: HashMap::new() };
        if live.sessions.len() < 2 {
            return Ok(live);
        }
        for repository in live.sessions.iter().map(|it| &it.repository).collect::<BTreeSet<_>>() {
            let renames = reader.store.renames(repository, None).await?;
            let own = live.sessions.iter().filter(|it| it.repository == *repository);
            for touch in own.flat_map(|it| &it.changed) {
                let ids: BTreeSet<NodeId> = lineage(touch.symbol.clone(), &renames).iter().map(|it| it.id).collect();
                live.shared_ids.extend(ids.iter().filter_map(|&id| Some((id, *ids.first()?))));
            }
        }
        let known = reader.store.calls_to(ANALYSIS_VERSION, &Vec::from_iter(live.shared_ids.keys().copied())).await?;
        let current = known.into_iter().filter(|call| live.sessions.iter().any(|it| it.summary.id == call.session));
        live.calls = current.map(|call| (live.shared_id(call.caller.id), live.shared_id(call.callee))).collect();
        Ok(live)
    }

    fn shared_id(&self, id: NodeId) -> NodeId {
        self.shared_ids.get(&id).copied().unwrap_or(id)
    }

    /// Those over one symbol come first.
    pub fn clashes(&self, limit: usize) -> Vec<Clash<'_>> {
        let changes = || {
            self.sessions
                .iter()
                .flat_map(|it| it.changed.iter().map(|touch| Change { session: &it.summary, symbol: &touch.symbol }))
        };
        let mut by_symbol: HashMap<NodeId, Vec<Change<'_>>> = HashMap::new();
        changes().for_each(|change| by_symbol.entry(self.shared_id(change.symbol.id)).or_default().push(change));
        let changes_to = |id: NodeId| by_symbol.get(&self.shared_id(id)).into_iter().flatten().copied();
        let same = changes().flat_map(|one| {
            let later = changes_to(one.symbol.id).skip_while(move |it| it.session.id != one.session.id);
            let later = later.filter(move |it| it.session.id != one.session.id);
            later.map(move |other| Clash::SameSymbol(one, other))
        });
        let calls = self.calls.iter().filter(|(caller, callee)| caller != callee).flat_map(|&(caller, callee)| {
            changes_to(caller).flat_map(move |caller| {
                let by_others = changes_to(callee).filter(move |it| it.session.id != caller.session.id);
                by_others.map(move |callee| Clash::Call { caller, callee })
            })
        });
        same.chain(calls).take(limit).collect()
    }
}
