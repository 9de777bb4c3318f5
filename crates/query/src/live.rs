//! The sessions that are running now, and where two are in each other's way.

use crate::{ACTIVE_MINUTES, Reader, Result};
use sightline_model::{NodeId, SessionSummary, Target};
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
}

impl Live {
    pub async fn now(reader: &Reader) -> Result<Self> {
        let mut sessions = reader.store.active_sessions(ANALYSIS_VERSION, ACTIVE_MINUTES).await?;
        sessions.sort_by(|a, b| (b.summary.started, &a.summary.id).cmp(&(a.summary.started, &b.summary.id)));
        let changed: Vec<NodeId> = sessions.iter().flat_map(|it| &it.changed).map(|touch| touch.symbol.id).collect();
        let known =
            if sessions.len() > 1 { reader.store.calls_to(ANALYSIS_VERSION, &changed).await? } else { Vec::new() };
        let current = known.into_iter().filter(|call| sessions.iter().any(|it| it.summary.id == call.session));
        Ok(Self { calls: current.map(|call| (call.caller.id, call.callee)).collect(), sessions })
    }

    /// Those over one symbol come first.
    pub fn clashes(&self, limit: usize) -> Vec<Clash<'_>> {
        let changes = || {
            self.sessions
                .iter()
                .flat_map(|it| it.changed.iter().map(|touch| Change { session: &it.summary, symbol: &touch.symbol }))
        };
        let mut by_symbol: HashMap<NodeId, Vec<Change<'_>>> = HashMap::new();
        changes().for_each(|change| by_symbol.entry(change.symbol.id).or_default().push(change));
        let changes_to = |id: NodeId| by_symbol.get(&id).into_iter().flatten().copied();
        let same = changes().flat_map(|one| {
            let later = changes_to(one.symbol.id).skip_while(move |it| it.session.id != one.session.id).skip(1);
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
