//! A hash, for each step, of all that the walk reads for it. Later records can change that: a read fills in an
//! earlier version of a file, a commit gives earlier changes their hash, and a summary explains earlier steps.

use super::Facts;
use crate::replay::history::{History, LineId};
use crate::replay::is_inside;
use crate::script::ScriptStep;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use sightline_capture::Call;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

pub(super) fn of(facts: &Facts<'_>) -> Vec<u64> {
    let mut prints: Vec<u64> = facts.script.steps.par_iter().map(|step| of_step(facts, step)).collect();
    let segments = facts
        .plan
        .segments
        .iter()
        .map(|it| (it.first_step, hash(it.snapshot.as_ref().map(|it| it.commit.as_ref().ok_or(&it.tree)))));
    let edits = facts.changes.edits_of.iter().flat_map(|(id, edits)| edits.iter().map(move |it| (it.step, hash(id))));
    let edits = edits.chain(facts.gaps.iter().filter_map(|gap| Some((gap.step?, hash(gap)))));
    // A sum, since these come in no set order.
    for (step, print) in [(1, of_session(facts))].into_iter().chain(segments).chain(edits).chain(of_files(facts)) {
        if let Some(sum) = prints.get_mut(step.saturating_sub(1) as usize) {
            *sum = sum.wrapping_add(print);
        }
    }
    prints
}

fn of_session(Facts { context, plan, changes, .. }: &Facts<'_>) -> u64 {
    let names_symbols =
        context.corrections.iter().any(|it| it.entry.changes_analysis() && !it.entry.symbols().is_empty());
    let renames = names_symbols.then(|| (context.cache.renames(), &changes.renames));
    let remarks = context.corrections.iter().filter(|it| it.entry.changes_analysis()).collect::<Vec<_>>();
    hash((
        context.session_id,
        context.repository_id,
        &plan.roots,
        &plan.ignored,
        context.coverage,
        format!("{remarks:?}{renames:?}"),
    ))
}

/// The fields are spelled out, so that a new one cannot be forgotten.
fn of_step(facts: &Facts<'_>, step: &ScriptStep<'_>) -> u64 {
    let ScriptStep {
        number,
        call,
        cwd,
        output,
        effects: _,
        runs: _,
        turn,
        parent,
        continues,
        reads_output_of,
        after_compaction,
        why,
        conclusion,
    } = step;
    let Call {
        id,
        tool,
        input,
        operations,
        output: own_output,
        result_is_unknown,
        child,
        time,
        duration_ms,
        cwd: _,
        subagent,
        inherited,
        label,
        declared_kind,
        confidence,
        origin,
        is_rewound,
    } = call;
    let (record, reading) = (&facts.replayed.steps[*number as usize - 1], &facts.readings[*number as usize - 1]);
    let usages =
        reading.names.iter().map(|name| facts.vocabulary.usage(name.last())).map(|it| (it.occurs, it.is_variable()));
    let commits = facts.changes.at(*number).iter().map(|file| facts.commit_of(step, file.path));
    hash((
        (cwd, output, turn, parent, continues, reads_output_of, after_compaction, why, conclusion),
        (id, tool, input, operations, own_output, result_is_unknown, child, time, duration_ms),
        (subagent, inherited, label, declared_kind, confidence.map(f32::to_bits), origin, is_rewound),
        (record, reading, usages.collect::<Vec<_>>(), commits.collect::<Vec<_>>()),
    ))
}

fn of_files(facts: &Facts<'_>) -> Vec<(u32, u64)> {
    let mut first_met: FxHashMap<&str, u32> = FxHashMap::default();
    for (step, record) in (1..).zip(&facts.replayed.steps) {
        for path in record.shown.keys().chain(record.mentioned.iter().map(|(path, _)| path)) {
            first_met.entry(path).or_insert(step);
        }
    }
    let of_file = |(path, history): (&String, &History)| {
        let versions = history.versions.iter().enumerate().skip(1).map(|(index, version)| {
            let written = history.ids(version).into_iter().filter(|id| matches!(id, LineId::Later(_)));
            (version.step, hash((index, version, written.map(|id| history.line(id)).collect::<Vec<_>>())))
        });
        let sightings = history.sightings().map(|(id, it)| (it.step, hash((id, it.by_subagent))));
        let mut prints: Vec<(u32, u64)> = versions.chain(sightings).collect();
        let first_use = prints.iter().map(|it| it.0).chain(first_met.get(&**path).copied()).min();
        prints.extend(of_first_version(facts, path, history, first_use));
        prints.into_iter().map(|(step, print)| (step, hash((path, print)))).collect::<Vec<_>>()
    };
    facts.replayed.files.par_iter().filter(|(path, _)| is_inside(path)).flat_map_iter(of_file).collect()
}

/// One that is just what every base has tells nothing new. One that no base has counts from its first use.
fn of_first_version(facts: &Facts<'_>, path: &str, history: &History, first_use: Option<u32>) -> Option<(u32, u64)> {
    let in_bases: Vec<&String> =
        facts.plan.segments.iter().filter_map(|it| it.snapshot.as_ref()?.tree.get(path)).collect();
    let step = match &history.blob {
        Some(own) if history.versions[0].exists && in_bases.iter().all(|&blob| blob == own) => return None,
        _ if in_bases.is_empty() => first_use?,
        _ => 1,
    };
    let first = &history.versions[0];
    Some((step, hash((&history.blob, history.length_is_known, first, history.lines(first)))))
}
