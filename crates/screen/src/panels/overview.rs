//! With nothing selected: the verdict, what changed and why, and where the agent had trouble.

use super::{NamedSymbol, Remark};
use crate::{Entity, TemplateOffer, View};
use serde::{Deserialize, Serialize};
use sightline_model::text::{count, one_line};
use sightline_model::*;
use std::sync::Arc;

/// So many edits to one symbol suggest that the agent was guessing.
pub const MANY_EDITS: usize = 4;
const MAX_REWORKED: usize = 3;
const MAX_UNATTRIBUTED: usize = 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Overview {
    /// The findings to show first, and the rest.
    pub leading_findings: Vec<Finding>,
    pub other_findings: Vec<Finding>,
    /// What to say where there is no finding.
    pub all_clear: String,
    pub notes: Vec<Note>,
    pub checks: Vec<Arc<Check>>,
    /// Both riskiest first.
    pub production: Vec<ListedChange>,
    pub tests: Vec<ListedChange>,
    pub files: Vec<ChangedFile>,
    pub troubles: Vec<Trouble>,
    /// Sentences on what the analysis rests on, and on what it could not tell.
    pub caveats: Vec<String>,
    /// Someone's word on whether the session succeeded.
    pub outcome: Option<Remark>,
    pub offers: Vec<TemplateOffer>,
    pub own_templates: Vec<String>,
    pub lacks_code: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListedChange {
    pub symbol: NamedSymbol,
    pub gist: Gist,
    /// Left out where the change before it has the same.
    pub why: Option<Why>,
}

/// What matters most about a change.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Gist {
    BrokenCallers(usize),
    CallersToCheck(usize),
    Moved,
    Signature,
    Cosmetic,
    Plain(ChangeKind),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Trouble {
    FailedTests { runs: usize, first_step: u32 },
    FailedEdits { edits: usize, first_step: u32 },
    Reworked { symbol: NamedSymbol, edits: usize },
    Reverted(NamedSymbol),
    SteppedIn { after_step: u32, words: String },
    Undone(Undone),
}

fn named(symbol: &ChangedSymbol) -> NamedSymbol {
    NamedSymbol {
        id: symbol.id,
        name: symbol.qualified_name.clone(),
        path: symbol.path.clone(),
        line: Some(symbol.line),
        is_guess: false,
    }
}

impl Gist {
    fn of(symbol: &ChangedSymbol) -> Self {
        let flagged = symbol.callers.iter().chain(&symbol.possible_callers).filter(|it| it.finding.is_some());
        let broken = flagged.clone().filter(|it| it.fit == Fit::Broken).count();
        let flagged = flagged.count();
        match (symbol.change, symbol.extent) {
            _ if broken > 0 => Self::BrokenCallers(broken),
            _ if flagged > 0 => Self::CallersToCheck(flagged),
            _ if symbol.renamed_from.is_some() => Self::Moved,
            (ChangeKind::Modify, Extent::Signature) => Self::Signature,
            (_, Extent::Cosmetic) => Self::Cosmetic,
            (change, _) => Self::Plain(change),
        }
    }
}

impl View<'_> {
    pub fn overview(&self) -> Overview {
        let assessment = &self.projection.report().assessment;
        let (leading, others) = assessment.leading_findings();
        let changed = self.changed();
        let mut latest_why = None;
        let production = changed.iter().filter(|it| !it.is_test).map(|symbol| {
            let is_repeated = std::mem::replace(&mut latest_why, symbol.why.as_ref()) == symbol.why.as_ref();
            let why = if is_repeated { None } else { symbol.why.clone() };
            ListedChange { symbol: named(symbol), gist: Gist::of(symbol), why }
        });
        let tests = changed.iter().filter(|it| it.is_test);
        let mut outcomes = self.remarks(|it| {
            matches!(it.correction.entry, Entry::Outcome { .. })
                && it.correction.session.as_ref() == Some(self.projection.id())
        });
        Overview {
            leading_findings: leading.to_vec(),
            other_findings: others.to_vec(),
            all_clear: assessment.all_clear(),
            notes: assessment.notes.clone(),
            checks: assessment.checks.clone(),
            production: production.collect(),
            tests: tests.map(|it| ListedChange { symbol: named(it), gist: Gist::of(it), why: None }).collect(),
            files: assessment.changed_files.clone(),
            troubles: self.troubles(&changed),
            caveats: self.caveats(),
            outcome: outcomes.pop(),
            offers: self.annotations.offers.clone(),
            own_templates: self.annotations.own_templates.clone(),
            lacks_code: self.projection.report().base.source == BaseSource::None,
        }
    }

    fn troubles(&self, changed: &[&ChangedSymbol]) -> Vec<Trouble> {
        let failures = self.projection.rows().filter(|step| step.outcome == Outcome::Failed);
        let tests: Vec<&Step> = failures.clone().filter(|step| step.runs_tests()).collect();
        let edits: Vec<&Step> = failures.filter(|step| step.kind.is_edit() && !step.runs_tests()).collect();
        let mut troubles = Vec::new();
        troubles.extend(tests.first().map(|it| Trouble::FailedTests { runs: tests.len(), first_step: it.number }));
        troubles.extend(edits.first().map(|it| Trouble::FailedEdits { edits: edits.len(), first_step: it.number }));

        let mut reworked: Vec<_> = changed.iter().filter(|it| it.steps.len() >= MANY_EDITS).collect();
        reworked.sort_by_key(|it| std::cmp::Reverse(it.steps.len()));
        reworked.truncate(MAX_REWORKED);
        troubles.extend(reworked.iter().map(|it| Trouble::Reworked { symbol: named(it), edits: it.steps.len() }));

        let callables = [SymbolKind::Function, SymbolKind::Method].map(|kind| self.layer().of_kind(kind, self.step));
        let edited = callables.into_iter().flatten().filter(|node| node.attention() == Attention::Edited);
        let reverted = edited.filter_map(Entity::of).filter(|it| !it.is_deleted() && self.change_of(it.id).is_none());
        troubles.extend(reverted.map(|it| Trouble::Reverted(it.named())));

        let objections = self.projection.messages().iter().filter(|it| it.steps_in && it.has_own_words());
        let objections = objections.take_while(|it| it.after_step <= self.step);
        troubles.extend(
            objections.map(|it| Trouble::SteppedIn { after_step: it.after_step, words: one_line(it.own_words(), 200) }),
        );
        let undone = self.projection.report().undone.iter().filter(|it| it.undone_at <= self.step);
        troubles.extend(undone.cloned().map(Trouble::Undone));
        troubles
    }

    fn caveats(&self) -> Vec<String> {
        let Report { base, segments, unattributed_files, warnings, .. } = self.projection.report();
        let base = match base.source {
            BaseSource::None => format!(
                "No repository was found, so callers are unknown. Name a clone with `sightline report {} --repo DIR`.",
                self.projection.id()
            ),
            source => {
                let commit = base.commit.as_ref().map(|it| format!("`{it:.10}`, ")).unwrap_or_default();
                format!("Base: {commit}{}.", source.explain())
            }
        };
        let incoming = segments.iter().filter(|it| !it.incoming_files.is_empty()).map(|segment| {
            let files = count(segment.incoming_files.len(), "file");
            format!("{files} came in with `{}`; that is not the agent's change.", segment.cause)
        });
        let unattributed = unattributed_files.iter().take(MAX_UNATTRIBUTED);
        let unattributed =
            unattributed.map(|it| format!("`{it}` has unattributed changes: no tool call explains them."));
        [base].into_iter().chain(incoming).chain(unattributed).chain(warnings.iter().cloned()).collect()
    }
}
