//! Puts a change's hunks in groups and in order, and cuts them into batches.

use super::Change;
use rustc_hash::{FxHashMap, FxHashSet};
use sightline_model::text::{count, one_line};
use sightline_model::{ChangeKind, Extent, NodeId, Verdict};
use sightline_screen::pages::changes::{Batch, HunkOrder, OutlineEntry};
use sightline_screen::{Address, markdown};
use std::cmp::Reverse;

/// A batch ends once it takes about this many lines, so that drawing one never holds the page up.
const BATCH_LINES: u32 = 36;
/// A card's heading and margins; and what is beside its lines takes at least so many.
const LINES_AROUND_A_CARD: u32 = 3;
const LEAST_LINES: u32 = 10;

pub(super) struct Arrangement {
    pub order: HunkOrder,
    pub outline: Vec<OutlineEntry>,
    pub batches: Vec<Batch>,
    pub folded: Option<String>,
}

/// In the order in which they are shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Shelf {
    Main,
    Unexplained,
    Mechanical,
    /// Binary, generated and huge files.
    Unread,
}

struct Group {
    shelf: Shelf,
    heading: Option<String>,
    hunks: Vec<usize>,
}

struct Arranger<'c> {
    change: &'c Change,
    order: HunkOrder,
    /// By hunk, that of its gravest finding.
    levels: FxHashMap<NodeId, Verdict>,
}

impl Arranger<'_> {
    fn level(&self, position: usize) -> Option<Verdict> {
        self.levels.get(&self.change.diff.hunks[position].id).copied()
    }

    /// A hunk with a finding is never folded away, and by risk it comes first whoever wrote it.
    fn shelf(&self, position: usize) -> Shelf {
        let hunk = &self.change.diff.hunks[position];
        let has_finding = self.level(position).is_some();
        let is_unexplained = self.change.explanations[position].origins.is_empty() && !self.change.sessions.is_empty();
        match self.order {
            _ if !has_finding && (hunk.rows.is_empty() || self.change.diff.file_of(hunk).is_generated) => Shelf::Unread,
            _ if !has_finding && hunk.mechanical.is_some() => Shelf::Mechanical,
            HunkOrder::Request if is_unexplained => Shelf::Unexplained,
            HunkOrder::Risk if is_unexplained && !has_finding => Shelf::Unexplained,
            _ => Shelf::Main,
        }
    }

    fn is_test(&self, position: usize) -> bool {
        let diff = &self.change.diff;
        let hunk = &diff.hunks[position];
        sightline_code::is_test_path(diff.file_of(hunk).path()) || diff.symbols_of(hunk).any(|it| it.is_test)
    }

    fn by_risk(&self, mut hunks: Vec<usize>) -> Vec<Group> {
        hunks.sort_by_cached_key(|&position| {
            let hunk = &self.change.diff.hunks[position];
            let explanation = &self.change.explanations[position];
            let is_code = !hunk.symbols.is_empty() && !self.is_test(position);
            let changes_interface =
                hunk.fate.as_ref().is_some_and(|it| it.change != ChangeKind::Add && it.extent == Extent::Signature);
            let callers = explanation.callers.as_ref().map_or(0, |it| it.callers.len() + it.more_callers as usize);
            Reverse((self.level(position), explanation.risk, is_code, changes_interface, callers, hunk.rows.len()))
        });
        vec![Group { shelf: Shelf::Main, heading: Some("Riskiest first".into()), hunks }]
    }

    fn by_file(&self, hunks: &[usize]) -> Vec<Group> {
        let diff = &self.change.diff;
        let group = |hunks: &[usize]| Group {
            shelf: Shelf::Main,
            heading: Some(diff.file_of(&diff.hunks[hunks[0]]).path().into()),
            hunks: hunks.into(),
        };
        hunks.chunk_by(|&a, &b| diff.hunks[a].file == diff.hunks[b].file).map(group).collect()
    }

    /// The requests stand in the order in which they were made. In each, code comes before its tests.
    fn by_request(&self, mut hunks: Vec<usize>) -> Vec<Group> {
        let change = self.change;
        let origin = |position: usize| change.explanations[position].origins.first();
        let request =
            |position: usize| origin(position).map(|it| (&it.session.id, it.request.as_ref().map(|why| &why.text)));
        hunks.sort_by_cached_key(|&position| {
            origin(position)
                .map(|it| (change.sessions.iter().position(|id| *id == it.session.id), &it.session.id, it.step))
        });
        let group = |(number, own): (usize, &[usize])| {
            let words = origin(own[0]).map(|it| it.request.as_ref().map_or(&it.session.title, |why| &why.text));
            let mut hunks = own.to_vec();
            hunks.sort_by_cached_key(|&position| (self.is_test(position), position));
            let heading = words.map(|words| format!("{number} · {}", one_line(&markdown::as_label(words), 120)));
            Group { shelf: Shelf::Main, heading, hunks }
        };
        (1..).zip(hunks.chunk_by(|&a, &b| request(a) == request(b))).map(group).collect()
    }

    fn groups(&self, hunks: Vec<usize>) -> Vec<Group> {
        let on = |shelf: Shelf| Vec::from_iter(hunks.iter().copied().filter(|&position| self.shelf(position) == shelf));
        let mut groups = match self.order {
            HunkOrder::Request => self.by_request(on(Shelf::Main)),
            HunkOrder::Risk => self.by_risk(on(Shelf::Main)),
            HunkOrder::File => self.by_file(&on(Shelf::Main)),
        };
        for (shelf, title) in [
            (Shelf::Unexplained, "No session explains"),
            (Shelf::Mechanical, "Mechanical"),
            (Shelf::Unread, "Not for reading"),
        ] {
            let hunks = on(shelf);
            groups.push(Group { shelf, heading: Some(format!("{title} · {}", hunks.len())), hunks });
        }
        groups.retain(|group| !group.hunks.is_empty());
        groups
    }

    fn what_is_folded(&self, group: &Group) -> Option<String> {
        let diff = &self.change.diff;
        let hunks = group.hunks.iter().map(|&position| &diff.hunks[position]);
        match group.shelf {
            Shelf::Main | Shelf::Unexplained => None,
            Shelf::Mechanical => {
                let kinds: std::collections::BTreeSet<String> =
                    hunks.filter_map(|it| Some(it.mechanical.as_ref()?.to_string())).collect();
                Some(format!("{} ({})", count(group.hunks.len(), "mechanical hunk"), Vec::from_iter(kinds).join(", ")))
            }
            Shelf::Unread => {
                let files: FxHashSet<usize> = hunks.map(|hunk| hunk.file).collect();
                Some(format!("{} that cannot be shown, or a program wrote", count(files.len(), "file")))
            }
        }
    }
}

impl Change {
    pub(super) fn arranged(&self, address: &Address, viewed: &[NodeId]) -> Arrangement {
        let named = HunkOrder::ALL.into_iter().find(|(_, word)| word.eq_ignore_ascii_case(address.get("order")));
        let has_requests = self.explanations.iter().any(|it| !it.origins.is_empty());
        let order = named.map_or(if has_requests { HunkOrder::Request } else { HunkOrder::Risk }, |(order, _)| order);
        let open_findings = self.heading.findings.iter().rev().filter(|it| !it.is_dismissed());
        let arranger = Arranger {
            change: self,
            order,
            levels: open_findings.filter_map(|it| Some((it.hunk?, it.level))).collect(),
        };
        let hidden: FxHashSet<&NodeId> = viewed.iter().filter(|_| address.get("only") == "new").collect();
        let groups = arranger
            .groups((0..self.diff.hunks.len()).filter(|&it| !hidden.contains(&self.diff.hunks[it].id)).collect());
        let folded: Vec<String> = groups.iter().filter_map(|group| arranger.what_is_folded(group)).collect();
        let mut arrangement = Arrangement {
            order,
            outline: Vec::new(),
            batches: Vec::new(),
            folded: (!folded.is_empty()).then(|| folded.join(", and ")),
        };
        for Group { shelf, mut heading, hunks } in groups {
            let is_shown = shelf < Shelf::Mechanical || address.get("folded") == "shown";
            for position in hunks {
                let heading = heading.take();
                // A card names its file, so the groups of that order need no heading among the cards.
                let between_cards = heading.clone().filter(|_| order == HunkOrder::Request || shelf != Shelf::Main);
                let batch = is_shown.then(|| self.add_to_batch(&mut arrangement.batches, position, between_cards));
                let entry = OutlineEntry {
                    heading,
                    hunk: self.diff.hunks[position].id,
                    name: self.name_of(position),
                    tag: self.tag_of(position),
                    level: arranger.level(position),
                    batch,
                };
                arrangement.outline.push(entry);
            }
        }
        arrangement
    }

    /// Gives the position of the batch.
    fn add_to_batch(&self, batches: &mut Vec<Batch>, position: usize, heading: Option<String>) -> usize {
        if batches.last().is_none_or(|batch| batch.lines >= BATCH_LINES) {
            batches.push(Batch { hunks: Vec::new(), headings: Vec::new(), lines: 0 });
        }
        let last = batches.len() - 1;
        batches[last].hunks.push(position);
        batches[last].headings.extend(heading.map(|heading| (position, heading)));
        batches[last].lines += LINES_AROUND_A_CARD + LEAST_LINES.max(self.diff.hunks[position].rows.len() as u32);
        last
    }
}
