//! One hunk, with all that stands beside it.

use super::Change;
use sightline_diff::{Fate, Hunk};
use sightline_model::text::file_name;
use sightline_model::{ChangeKind, Extent, NodeId, Target};
use sightline_screen::pages::changes::HunkCard;
use sightline_screen::words::dotted;

impl Change {
    pub(super) fn name_of(&self, position: usize) -> String {
        let hunk = &self.diff.hunks[position];
        let symbol = self.diff.symbols_of(hunk).next().map(|it| &it.qualified_name);
        let name = symbol.or(self.explanations[position].name.as_ref());
        name.map_or(file_name(self.diff.file_of(hunk).path()), String::as_str).into()
    }

    /// What happened to it, in a word or two; empty for a plain change.
    pub(super) fn tag_of(&self, position: usize) -> String {
        let hunk = &self.diff.hunks[position];
        let file = self.diff.file_of(hunk);
        let fate = hunk.fate.as_ref();
        match fate.map_or(file.change(), |fate| fate.change) {
            _ if file.is_generated => "generated",
            _ if let Some(kind) = &hunk.mechanical => return kind.to_string(),
            _ if hunk.moved.is_some() => "moved",
            ChangeKind::Add => "new",
            ChangeKind::Delete => "deleted",
            ChangeKind::Modify => match fate {
                Some(Fate { renamed_from: Some(_), .. }) => "renamed",
                Some(Fate { extent: Extent::Signature, .. }) => "signature",
                Some(Fate { extent: Extent::Cosmetic, .. }) => "comments",
                _ if hunk.rows.is_empty() && file.given.old_path.is_some() => "renamed",
                _ => "",
            },
        }
        .into()
    }

    fn first_line(&self, hunk: &Hunk) -> u32 {
        let changed = || self.diff.rows_of(hunk).iter().filter(|row| row.is_changed());
        changed().find_map(|row| row.new).or_else(|| changed().find_map(|row| row.old)).unwrap_or(0)
    }

    fn gist_of(&self, position: usize) -> String {
        let hunk = &self.diff.hunks[position];
        let tag = match (self.tag_of(position), hunk.fate.as_ref().and_then(|fate| fate.renamed_from.as_ref())) {
            (_, Some(old_name)) => format!("renamed from `{old_name}`"),
            (tag, None) if tag == "signature" => "signature changed".into(),
            (tag, None) => tag,
        };
        let rows = self.diff.rows_of(hunk);
        let added = rows.iter().filter(|row| row.old.is_none()).count();
        let removed = rows.iter().filter(|row| row.new.is_none()).count();
        dotted([
            (hunk.symbols.len() > 1).then(|| format!("with {} more", hunk.symbols.len() - 1)),
            (!tag.is_empty()).then_some(tag),
            self.diff.file_of(hunk).given.old_path.as_ref().map(|old| format!("was in `{old}`")),
            (!rows.is_empty()).then(|| format!("+{added} −{removed}")),
        ])
    }

    fn card(&self, position: usize, hunk: &Hunk, before: Option<&HunkCard>) -> HunkCard {
        let file = self.diff.file_of(hunk);
        let explanation = &self.explanations[position];
        let request = |origins: &[sightline_screen::pages::changes::Origin]| origins.first()?.request.clone();
        let symbol = self.diff.symbols_of(hunk).next();
        let other_end = hunk.moved.map(|other| &self.diff.hunks[other]);
        let mut card = HunkCard {
            id: hunk.id,
            position,
            digest: NodeId::default(),
            name: self.name_of(position),
            symbol: symbol.map(|it| Target {
                id: it.id(&self.heading.repository),
                name: it.qualified_name.clone(),
                path: it.path.clone(),
            }),
            path: file.path().into(),
            line: self.first_line(hunk),
            gist: self.gist_of(position),
            lines: file.lines(hunk.rows.clone()),
            omission: file.given.omission.as_ref().map(ToString::to_string),
            rows: hunk.rows.clone(),
            file_rows: if file.given.is_partial || hunk.rows.is_empty() {
                hunk.rows.clone()
            } else {
                0..file.rows.len()
            },
            moved: other_end
                .map(|other| (format!("{}:{}", self.diff.file_of(other).path(), self.first_line(other)), other.id)),
            origins: explanation.origins.clone(),
            repeats_request: before.is_some_and(|it| {
                request(&it.origins).is_some() && request(&it.origins) == request(&explanation.origins)
            }),
            checks: explanation.checks.clone(),
            callers: explanation.callers.clone(),
            findings: self.heading.findings.iter().filter(|it| it.hunk == Some(hunk.id)).cloned().collect(),
        };
        // Its id stands for the changed lines, and `rows` for where they are.
        let rest = serde_json::json!([
            position,
            card.rows,
            card.gist,
            card.origins,
            card.repeats_request,
            card.checks,
            card.callers,
            card.findings
        ]);
        let context = card.lines.iter().filter(|line| line.old.is_some() && line.new.is_some()).map(|line| line.text());
        card.digest = NodeId::of(&[&hunk.id.to_string(), &rest.to_string(), &String::from_iter(context)]);
        card
    }

    /// A position that no hunk has is passed over.
    pub(super) fn cards(&self, positions: &[usize]) -> Vec<HunkCard> {
        let mut cards: Vec<HunkCard> = Vec::new();
        for (position, hunk) in
            positions.iter().filter_map(|&position| Some((position, self.diff.hunks.get(position)?)))
        {
            cards.push(self.card(position, hunk, cards.last()));
        }
        cards
    }
}
