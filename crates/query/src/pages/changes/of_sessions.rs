//! The change that sessions made, from the file versions that their steps left. It needs no git.

use super::explain::{Work, standing_findings};
use super::{Change, Portion, remembered};
use crate::{Error, Reader, Result};
use rayon::prelude::*;
use sightline_diff::{FileTexts, Hunk, Omission};
use sightline_model::text::one_line;
use sightline_model::*;
use sightline_screen::pages::changes::{Heading, Origin};
use sightline_screen::pages::inbox::BranchName;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

/// A session, a turn of one, or the steps that led to one of its commits.
pub(super) struct Part<'p> {
    projection: &'p Projection,
    steps: RangeInclusive<u32>,
    assessment: &'p Assessment,
}

/// Edits that follow each other on one file. Once a pull or another session has changed it in between, another begins.
struct Chain<'p> {
    path: &'p str,
    old_path: Option<&'p str>,
    /// The stored contents before and after.
    blobs: [Option<&'p str>; 2],
    /// Each with the position of its part.
    edits: Vec<(usize, &'p ProjectedStep)>,
}

impl<'p> Part<'p> {
    pub fn whole(projection: &'p Projection) -> Self {
        // A fork's own work starts after what it inherited.
        let first = projection.rows().take_while(|step| step.inherited).count() as u32 + 1;
        Self { projection, steps: first..=projection.last_step(), assessment: &projection.report().assessment }
    }

    /// Its turns and its commits, each as an address spells it and by name.
    fn all_of(projection: &'p Projection) -> Vec<(String, String, Self)> {
        let report = projection.report();
        let turns = report.turns.iter().map(|turn| {
            let part = Self { projection, steps: turn.first_step..=turn.last_step, assessment: &turn.assessment };
            (format!("turn-{}", turn.number), format!("Turn {}: {}", turn.number, one_line(&turn.prompt, 60)), part)
        });
        let commits = report.commits.iter().scan(0, |previous, commit| {
            let steps = std::mem::replace(previous, commit.step) + 1..=commit.step;
            let name =
                format!("Commit {:.7}: {}", commit.commit.as_deref().unwrap_or("?"), one_line(&commit.message, 60));
            Some((format!("commit-{}", commit.step), name, Self { projection, steps, assessment: &commit.assessment }))
        });
        turns.chain(commits).collect()
    }

    fn work(&self) -> Work<'p> {
        let checks = &self.projection.report().assessment.checks;
        Work { summary: &self.projection.summary, assessment: self.assessment, checks }
    }

    fn segment_of(&self, step: &ProjectedStep) -> usize {
        self.projection.report().segments.partition_point(|segment| segment.first_step <= step.row.number)
    }

    fn origin(&self, step: &ProjectedStep) -> Origin {
        let StepDetail { request, reason, .. } = &step.detail;
        Origin {
            session: (&self.projection.summary).into(),
            step: step.row.number,
            request: request.clone(),
            reason: reason.clone(),
        }
    }
}

fn chains<'p>(parts: &[Part<'p>]) -> Vec<Chain<'p>> {
    let mut by_path: BTreeMap<&str, Vec<Chain<'p>>> = BTreeMap::new();
    for (position, part) in parts.iter().enumerate() {
        let steps = part.steps.clone().filter_map(|number| part.projection.step(number));
        for (step, file) in steps.flat_map(|step| step.detail.files.iter().map(move |file| (step, file))) {
            let is_on_same_code = |&(earlier, edit): &(usize, &ProjectedStep)| {
                earlier == position && part.segment_of(edit) == part.segment_of(step)
            };
            let goes_on = |open: &&mut Chain<'p>| {
                open.blobs[1] == file.before.as_deref() || open.edits.last().is_some_and(is_on_same_code)
            };
            let own = by_path.entry(&file.path).or_default();
            match own.last_mut().filter(goes_on) {
                Some(open) => {
                    open.blobs[1] = file.after.as_deref();
                    open.edits.push((position, step));
                }
                None => own.push(Chain {
                    path: &file.path,
                    old_path: None,
                    blobs: [file.before.as_deref(), file.after.as_deref()],
                    edits: vec![(position, step)],
                }),
            }
        }
    }
    by_path.into_values().flatten().collect()
}

/// A file that went, and another that came with the same content, are one that was renamed.
fn join_renames(chains: &mut Vec<Chain<'_>>) {
    let gone: Vec<Chain<'_>> = chains.extract_if(.., |chain| matches!(chain.blobs, [Some(_), None])).collect();
    for deleted in gone {
        match chains.iter_mut().find(|chain| chain.blobs == [None, deleted.blobs[0]]) {
            Some(added) => {
                added.old_path = Some(deleted.path);
                added.blobs[0] = deleted.blobs[0];
            }
            None => chains.push(deleted),
        }
    }
    chains.sort_by_key(|chain| chain.path);
}

impl Chain<'_> {
    fn is_known(&self, parts: &[Part<'_>]) -> bool {
        let mut files = self.edits.iter().flat_map(|&(part, _)| &parts[part].assessment.changed_files);
        files.all(|file| file.content_known || file.path != self.path)
    }

    /// Lines that were moved, restored or reformatted are in no writing, and are in a step's diff.
    fn latest_with_a_line_of(&self, change: &Change, hunk: &Hunk) -> Option<(usize, &ProjectedStep)> {
        let file = change.diff.file_of(hunk);
        let changed = change.diff.rows_of(hunk).iter().filter(|row| row.is_changed());
        let signed: Vec<String> =
            changed.map(|row| format!("{}{}", if row.new.is_some() { '+' } else { '-' }, file.text(row))).collect();
        let has_a_line = |(_, step): &&(usize, &ProjectedStep)| {
            let diffs =
                step.detail.changes.iter().filter(|it| it.target.path == self.path).filter_map(|it| it.diff.as_ref());
            diffs.flat_map(|diff| diff.lines()).any(|line| signed.iter().any(|it| it == line))
        };
        // With no line of its own, as a rename has none, it is the last edit's.
        let is_bare = signed.iter().all(|line| line[1..].trim().is_empty()) || file.change() != ChangeKind::Modify;
        self.edits.iter().rfind(has_a_line).or(self.edits.last().filter(|_| is_bare)).copied()
    }
}

/// Each file is set against the writings of its own edits alone.
fn add_origins(change: &mut Change, chains: &[Chain<'_>], parts: &[Part<'_>], writings: Vec<SessionWriting>) {
    let mut by_path: BTreeMap<String, Vec<SessionWriting>> = BTreeMap::new();
    writings.into_iter().for_each(|it| by_path.entry(it.writing.path.clone()).or_default().push(it));
    let sessions: Vec<SessionId> = parts.iter().map(|part| part.projection.id().clone()).collect();
    let origins_in = |hunks: &[Hunk]| {
        let chain = &chains[hunks[0].file];
        let edit_at = |session: &SessionId, number: u32| {
            chain.edits.iter().copied().find(|(part, step)| step.row.number == number && sessions[*part] == *session)
        };
        let own = by_path.get(chain.path).into_iter().flatten().filter(|it| edit_at(&it.session, it.step).is_some());
        let patch = Patch { commit: None, files: vec![change.diff.file_of(&hunks[0]).patched()] };
        let found = sightline_provenance::attribute(&patch, &Vec::from_iter(own.cloned()), &sessions);
        let [added, removed] = [&found.added, &found.removed].map(Vec::from_iter);
        let origins_of = |hunk: &Hunk| {
            let credited = change.credited(hunk, &added, &removed).into_iter();
            let mut edits: Vec<_> = credited.filter_map(|it| edit_at(&it.session_id, it.step)).collect();
            if edits.is_empty() {
                edits.extend(chain.latest_with_a_line_of(change, hunk));
            }
            edits.into_iter().map(|(part, step)| parts[part].origin(step)).collect()
        };
        Vec::from_iter(hunks.iter().map(origins_of))
    };
    let origins: Vec<Vec<Origin>> =
        change.diff.hunks.par_chunk_by(|a, b| a.file == b.file).flat_map_iter(origins_in).collect();
    change.explanations.iter_mut().zip(origins).for_each(|(explanation, origins)| explanation.origins = origins);
}

/// Takes the parts earliest first.
pub(super) fn build(
    reader: &Reader,
    version: NodeId,
    heading: Heading,
    parts: &[Part<'_>],
    portion: Portion,
) -> Result<Change> {
    let mut chains = chains(parts);
    chains.retain(|chain| chain.blobs[0] != chain.blobs[1] || !chain.is_known(parts));
    join_renames(&mut chains);
    let first_turn = |chain: &Chain<'_>| chain.edits.first().map(|&(part, step)| (part, step.row.turn));
    let left_out = portion.select(&mut chains, |chain| chain.path, first_turn);
    let blobs: Vec<&str> = chains.iter().flat_map(|chain| chain.blobs).flatten().collect();
    let sessions: Vec<&SessionId> = parts.iter().map(|part| part.projection.id()).collect();
    let store = &reader.store;
    let (contents, writings) = reader
        .wait(async { tokio::try_join!(store.contents(&heading.repository, &blobs), store.writings_of(&sessions)) })?;
    let file = |chain: &Chain<'_>| {
        let texts = chain.blobs.map(|blob| Some(contents.get(blob?).cloned().unwrap_or_default()));
        let is_missing = chain.blobs.iter().flatten().any(|blob| !contents.contains_key(*blob));
        let shows_nothing = !chain.is_known(parts)
            && texts[0].as_deref().unwrap_or_default() == texts[1].as_deref().unwrap_or_default();
        FileTexts {
            path: chain.path.into(),
            old_path: chain.old_path.map(str::to_owned),
            omission: (is_missing || shows_nothing).then_some(Omission::ContentUnknown),
            texts,
            is_partial: false,
        }
    };
    let mut change = Change { left_out, ..Change::new(version, heading, chains.iter().map(file).collect()) };
    add_origins(&mut change, &chains, parts, writings);
    let works: Vec<Work<'_>> = parts.iter().map(Part::work).collect();
    change.add_checks(&works);
    for (position, work) in works.iter().enumerate() {
        let later = &works[position + 1..];
        let was_edited = |id: NodeId| later.iter().flat_map(|it| &it.assessment.changed).any(|it| it.id == id);
        // A later session that changed each caller has its own verdict on them.
        let is_mended = |it: &Finding| {
            it.rule == FindingRule::BrokenCall && it.evidence.iter().all(|it| it.symbol.is_some_and(was_edited))
        };
        change.add_callers(&work.assessment.changed);
        change.add_findings(standing_findings(work, later).filter(|it| !is_mended(it)), Some(work.summary), true);
        change
            .heading
            .caveats
            .extend(work.assessment.notes.iter().map(|note| format!("{}.", note.message.trim_end_matches('.'))));
    }
    Ok(change.finish(&works))
}

/// `named` is empty for the whole session.
pub(super) fn of_one(reader: &Reader, session: &SessionId, named: &str, portion: Portion) -> Result<Arc<Change>> {
    let projection = reader.wait(reader.open_without_graph(session))?;
    remembered(reader, &["session", session, &projection.revision.to_string(), named], |version| {
        let mut all = Part::all_of(&projection);
        let changing = all.iter().filter(|(key, _, part)| key == named || !part.assessment.changed_files.is_empty());
        let repository = projection.repository.clone();
        let mut heading = Heading {
            title: projection.summary.title.clone(),
            branch: projection.summary.branch.clone().map(|name| BranchName { repository: repository.clone(), name }),
            repository,
            parts: changing.map(|(key, name, _)| (key.clone(), name.clone())).collect(),
            ..Heading::default()
        };
        if projection.report().base.source == BaseSource::None {
            heading.caveats.push("No repository was found. `⋯` stands for lines that the log does not show, and line numbers may be wrong.".into());
        }
        let part = match all.iter().position(|(key, ..)| key == named) {
            Some(position) => all.swap_remove(position).2,
            None if named.is_empty() => Part::whole(&projection),
            None => return Err(Error::NotFound(format!("the session has no part called `{named}`"))),
        };
        build(reader, version, heading, &[part], portion)
    })
}
