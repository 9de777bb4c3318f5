//! The panel of one relation.

use super::Panels;
use super::excerpt::excerpt;
use sightline_model::{Finding, Side};
use sightline_screen::panels::{EdgePanel, FoundRelation, LineMark, SiteExcerpt};
use sightline_screen::{Entity, Neighbour};

const LINES_AROUND: u32 = 4;

impl<'a> Panels<'a, '_> {
    pub(super) fn edge(&self, from: Entity<'a>, to: Entity<'a>) -> EdgePanel {
        let view = self.view;
        let seen_from = |near: Entity<'a>, side: Side, far: Entity<'a>| {
            view.neighbours(near, side).into_iter().find(|neighbour| neighbour.other.id == far.id)
        };
        let neighbour = seen_from(to, Side::Callers, from).or_else(|| seen_from(from, Side::Callees, to));
        let names_it = |finding: &&Finding| {
            finding.symbol == Some(to.id) && finding.evidence.iter().any(|it| it.symbol == Some(from.id))
        };
        let findings = view.projection.report().assessment.reasons.iter().filter(|_| view.change_of(to.id).is_some());
        let relation = neighbour.map(|Neighbour { kind, line, confidence, reason, .. }| FoundRelation {
            kind,
            reason: reason.into(),
            confidence,
            since_step: view.step_of_edge(from.id, to.id),
            findings: findings.filter(names_it).cloned().collect(),
            site: line.and_then(|line| self.site(from, line)),
        });
        EdgePanel {
            from: from.named(),
            to: to.named(),
            relation,
            remarks: view.remarks(|it| it.correction.entry.edge().is_some() && it.about.starts_with(&[from.id, to.id])),
        }
    }

    fn site(&self, caller: Entity<'a>, line: u32) -> Option<SiteExcerpt> {
        let path = caller.path?;
        let mark = |number: u32| match number == line {
            true => Some(LineMark::Subject),
            false => caller.has_seen(number).then_some(LineMark::Seen),
        };
        let around = (line.saturating_sub(LINES_AROUND), line + LINES_AROUND);
        Some(SiteExcerpt { path: path.into(), line, excerpt: excerpt(path, &self.text(caller)?, around, mark) })
    }
}
