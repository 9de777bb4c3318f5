//! The change under review: its files and hunks, and the code graph on either side of it.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use sightline_code::{CodeGraph, Content, Outline, decode, is_generated};
use sightline_git::{Checkout, Difference, Version};
use sightline_model::{ChangeKind, NodeId};
use sightline_model::{Repository, Tree};
use sightline_trail::{NoCache, build_graph};

use crate::{File, FileStatus, Finding, Row, Side};

const CONTEXT_LINES: usize = 3;

pub struct Change {
    pub checkout: Checkout,
    /// The merge base.
    pub base: String,
    /// The commit that it is to be merged into.
    pub(crate) target: String,
    pub head: Option<String>,
    pub(crate) files: Vec<Edited>,
    pub(crate) tree: Arc<Tree>,
    pub(crate) before: CodeGraph,
    pub(crate) after: CodeGraph,
}

pub(crate) struct Edited {
    pub entry: File,
    /// The old and the new.
    pub texts: [Option<String>; 2],
    pub outlines: [Outline; 2],
    pub hunks: Vec<Vec<Row>>,
}

impl Change {
    pub fn read(checkout: Checkout, base: &str, head: Option<&str>) -> Result<Self> {
        ensure!(checkout.is_git(), "{} is not in a git repository", checkout.root().display());
        let resolve = |rev: &str| {
            checkout.resolve(rev).with_context(|| format!("the repository has no commit `{rev}`; fetch it"))
        };
        let tip = resolve(head.unwrap_or("HEAD"))?;
        let target = resolve(base)?;
        let base = checkout
            .merge_base(&target, &tip)
            .context("the two commits share no history; if this clone is shallow, deepen it")?;
        let head = head.map(|_| tip);
        let differences = checkout.differences(&base, head.as_deref()).context("git could not compare the two")?;
        let tree = checkout.tree(&base).context("git could not list the base")?;
        let files: Vec<Edited> = differences.into_iter().map(|it| Edited::of(&checkout, it)).collect();
        let before = build_graph(&tree, &|blob| checkout.blob(blob), &NoCache);
        let mut after = before.clone();
        let moved = files.iter().filter_map(|it| Some((it.entry.renamed_from.clone()?, None)));
        let content = |it: &Edited| match (it.entry.change, &it.texts[1]) {
            (ChangeKind::Delete, _) => None,
            (_, text) => Some(
                text.as_ref()
                    .map_or_else(|| Content::unread("not text"), |text| Content::from_text(&it.entry.path, text)),
            ),
        };
        after.update(moved.chain(files.iter().map(|it| (it.entry.path.clone(), content(it)))).collect());
        Ok(Self { checkout, base, target, head, files, tree, before, after })
    }

    pub fn paths(&self) -> Vec<String> {
        self.files.iter().flat_map(|it| it.entry.renamed_from.iter().chain([&it.entry.path])).cloned().collect()
    }

    pub(crate) fn file(&self, path: &str) -> Option<&Edited> {
        self.files.iter().find(|it| it.entry.path == path)
    }

    /// The path that a file had at the base.
    pub(crate) fn old_path<'a>(&'a self, path: &'a str) -> &'a str {
        self.file(path).map_or(path, Edited::old_path)
    }

    pub(crate) fn text(&self, side: Side, path: &str) -> Option<String> {
        match self.file(path).filter(|_| side == Side::New) {
            Some(file) => file.texts[1].clone(),
            None => Some(decode(&self.checkout.blob(self.tree.get(path)?)?)?.into()),
        }
    }

    /// Fills in what follows from a finding's place.
    pub(crate) fn anchored(&self, mut finding: Finding) -> Finding {
        let file = self.file(&finding.path);
        let is_new = finding.side == Side::New;
        let text = self
            .text(finding.side, if is_new { &finding.path } else { self.old_path(&finding.path) })
            .unwrap_or_default();
        let lines: Vec<&str> = text.lines().map(str::trim).take(finding.line as usize).collect();
        let line = lines.last().copied().unwrap_or_default();
        // Equal lines are told apart by their symbol, and by their order within it.
        let parsed = if file.is_none() { Outline::of(&finding.path, &text) } else { Outline::default() };
        let outline = file.map_or(&parsed, |it| &it.outlines[usize::from(is_new)]);
        let symbol = outline.position_at(finding.line).map(|at| &outline.symbols[at]);
        let twins = lines
            .iter()
            .skip(symbol.map_or(1, |it| it.start_line).saturating_sub(1) as usize)
            .filter(|it| **it == line)
            .count();
        // A model files one fault under any category.
        let kind = if finding.is_models() { "" } else { finding.rule.as_deref().unwrap_or(&finding.category) };
        let name = symbol.map_or("", |it| &it.qualified_name);
        finding.anchor =
            NodeId::of(&[&finding.path, &finding.source, kind, name, line, &twins.to_string()]).to_string();
        finding.in_diff = file.is_some_and(|it| it.rows().any(|row| row.position() == (finding.side, finding.line)));
        finding.quote = sightline_model::text::shorten(&sightline_capture::redact(line), 400);
        finding.message = sightline_capture::redact(&finding.message).into();
        finding.fingerprint = NodeId::of(&[&finding.anchor, finding.severity.as_str(), &finding.claim()]).to_string();
        finding
    }
}

impl Edited {
    fn of(checkout: &Checkout, Difference { old, new, mut edits }: Difference) -> Self {
        let text = |version: &Option<Version>| Some(decode(&checkout.read(version.as_ref()?)?)?.into_owned());
        let texts = [text(&old), text(&new)];
        let path = new.as_ref().or(old.as_ref()).map(|it| it.path.clone()).unwrap_or_default();
        let [old_lines, new_lines] =
            texts.each_ref().map(|it| it.as_deref().unwrap_or_default().lines().collect::<Vec<_>>());
        // Git gives no lines for a file that it does not track, or takes for binary.
        if edits.is_empty() && old_lines != new_lines {
            edits.push((0..old_lines.len(), 0..new_lines.len()));
        }
        let reason =
            match (old.is_some() && texts[0].is_none() || new.is_some() && texts[1].is_none(), edits.is_empty()) {
                (true, _) => Some("binary, a link, a submodule or larger than 32 MiB"),
                (_, true) => Some("no line changed"),
                _ => is_generated(&path, texts[1].as_deref().or(texts[0].as_deref()).unwrap_or_default())
                    .then_some("generated"),
            };
        let entry = File {
            renamed_from: old.as_ref().map(|it| it.path.clone()).filter(|it| *it != path),
            change: old
                .as_ref()
                .map_or(ChangeKind::Add, |_| new.as_ref().map_or(ChangeKind::Delete, |_| ChangeKind::Modify)),
            added: edits.iter().map(|it| it.1.len() as u32).sum(),
            removed: edits.iter().map(|it| it.0.len() as u32).sum(),
            status: if reason.is_some() { FileStatus::Skipped } else { FileStatus::Reviewed },
            reason: reason.map(Into::into),
            path,
        };
        let hunks = if reason.is_some() { Vec::new() } else { hunks(&old_lines, &new_lines, &edits) };
        let paths = [entry.renamed_from.as_ref().unwrap_or(&entry.path), &entry.path];
        let outlines = [0, 1].map(|side| Outline::of(paths[side], texts[side].as_deref().unwrap_or_default()));
        Self { entry, texts, outlines, hunks }
    }

    pub fn old_path(&self) -> &str {
        self.entry.renamed_from.as_ref().unwrap_or(&self.entry.path)
    }

    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        self.hunks.iter().flatten()
    }
}

fn hunks(old: &[&str], new: &[&str], edits: &[(Range<usize>, Range<usize>)]) -> Vec<Vec<Row>> {
    let row = |at_old: Option<usize>, at_new: Option<usize>| {
        let text = at_new.map_or_else(|| old.get(at_old?), |at| new.get(at))?;
        let number = |at: Option<usize>| at.map(|at| at as u32 + 1);
        Some(Row { old: number(at_old), new: number(at_new), text: sightline_capture::redact(text).into() })
    };
    let hunk = |near: &[(Range<usize>, Range<usize>)]| {
        let mut rows = Vec::new();
        let mut at = near[0].1.start.saturating_sub(CONTEXT_LINES);
        for (removed, added) in near {
            rows.extend(
                (at..added.start).filter_map(|at| row((at + removed.start).checked_sub(added.start), Some(at))),
            );
            rows.extend(
                removed
                    .clone()
                    .filter_map(|at| row(Some(at), None))
                    .chain(added.clone().filter_map(|at| row(None, Some(at)))),
            );
            at = added.end;
        }
        let old_end = near[near.len() - 1].0.end;
        rows.extend((0..CONTEXT_LINES).filter_map(|more| row(Some(old_end + more), Some(at + more))));
        rows
    };
    edits.chunk_by(|a, b| b.1.start.saturating_sub(a.1.end) <= 2 * CONTEXT_LINES).map(hunk).collect()
}
