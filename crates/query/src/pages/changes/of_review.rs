//! The change that a review was of, from the hunks that it stored, with its findings.

use super::of_commits::{Authors, latest_analysis};
use super::{Change, remembered};
use crate::code::redacted_text;
use crate::pages::reviews::{Run, decision_of};
use crate::{Reader, Result};
use sightline_diff::{FileTexts, Omission};
use sightline_git::Checkout;
use sightline_model::*;
use sightline_review::{Decided, ExplainedHunk, Impact, Place, Review, Row, Severity, Side as ReviewSide, output};
use sightline_screen::pages::changes::{Heading, LinePlace, ShownFinding};
use sightline_screen::pages::reviews::DecidableFinding;
use sightline_screen::pages::{CallerGraph, CallerStanding, NamedSession};
use sightline_screen::words::dotted;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Both versions of a file. Lines that neither `base` nor the rows have are blank.
fn rebuilt(base: &str, rows: &[&Row]) -> [String; 2] {
    let mut old: Vec<&str> = base.lines().collect();
    let mut new = Vec::new();
    let mut done = 0;
    for row in rows {
        // The lines since the last row are the same on both sides.
        let unchanged = row.old.map_or_else(
            || (row.position().1 as usize).saturating_sub(new.len() + 1),
            |it| (it as usize).saturating_sub(done + 1),
        );
        old.resize(old.len().max(done + unchanged + usize::from(row.old.is_some())), "");
        new.extend(&old[done..done + unchanged]);
        done += unchanged;
        if row.old.is_some() {
            old[done] = &row.text;
            done += 1;
        }
        new.extend(row.new.map(|_| row.text.as_str()));
    }
    new.extend(&old[done..]);
    [old, new].map(|lines| lines.into_iter().flat_map(|line| [line, "\n"]).collect())
}

fn file_texts(review: &Review, checkout: Option<&Checkout>) -> Vec<FileTexts> {
    let diffs: BTreeMap<&String, _> = review.diffs.iter().map(|diff| (&diff.path, &diff.hunks)).collect();
    let file = |file: &sightline_review::File| {
        let rows: Vec<&Row> = diffs.get(&file.path).into_iter().copied().flatten().flatten().collect();
        let old_path = file.renamed_from.as_ref().unwrap_or(&file.path);
        let base = checkout.and_then(|it| redacted_text(&it.blob(&it.blob_ids(&review.base, &[old_path]).pop()??)?));
        let [old, new] = rebuilt(base.as_deref().unwrap_or_default(), &rows);
        FileTexts {
            path: file.path.clone(),
            old_path: file.renamed_from.clone(),
            texts: [
                (file.change != ChangeKind::Add).then_some(old),
                (file.change != ChangeKind::Delete).then_some(new),
            ],
            omission: file.reason.clone().filter(|_| rows.is_empty()).map(Omission::Skipped),
            is_partial: base.is_none() && file.change == ChangeKind::Modify,
        }
    };
    review.files.iter().map(file).collect()
}

fn credits(review: &Review, side: ReviewSide) -> Vec<Credit> {
    let credit = |ExplainedHunk { place, origin }: &ExplainedHunk| {
        let Place { path, start_line, end_line, .. } = place.clone();
        Credit { path, start_line, end_line, origin: origin.clone() }
    };
    review.hunks.iter().filter(|hunk| hunk.place.side == side).map(credit).collect()
}

/// A review knows symbols by path and name, and so does their page where it is given no id.
fn caller_graph(impact: &Impact) -> CallerGraph {
    let target =
        |path: &String, name: &String| Target { id: NodeId::default(), name: name.clone(), path: path.clone() };
    let callers = impact.callers.iter().map(|caller| {
        let standing = match (caller.broken, caller.updated) {
            (true, _) => CallerStanding::Broken,
            (false, true) => CallerStanding::Edited,
            (false, false) => CallerStanding::Plain,
        };
        (target(&caller.path, &caller.name), standing, caller.is_test)
    });
    CallerGraph::new(target(&impact.path, &impact.name), callers.collect(), !impact.callers_complete)
}

impl Change {
    /// The position of the hunk that shows a line, or else of the nearest in its file; and whether it shows it.
    fn hunk_at(&self, path: &str, side: ReviewSide, number: u32) -> Option<(usize, bool)> {
        let file = self.diff.files.iter().position(|file| file.path() == path)?;
        let is_it = |row: &sightline_diff::Row| if side == ReviewSide::Old { row.old } else { row.new } == Some(number);
        let row = self.diff.files[file].rows.iter().position(is_it);
        let hunk = self.diff.hunk_near(file, row.unwrap_or(usize::MAX - 1))?;
        Some((hunk, row.is_some_and(|row| self.diff.hunks[hunk].rows.contains(&row))))
    }

    fn hunk_of_symbol(&self, impact: &Impact) -> Option<usize> {
        let is_named = |(hunk, explanation): (&sightline_diff::Hunk, &super::Explanation)| {
            let mut names = self.diff.symbols_of(hunk).map(|it| &it.qualified_name).chain(&explanation.name);
            self.diff.file_of(hunk).path() == impact.path && names.any(|name| *name == impact.name)
        };
        self.diff.hunks.iter().zip(&self.explanations).position(is_named)
    }

    fn add_blocks(&mut self, review: &Review) {
        for block in review.blocks.iter().rev() {
            if let Some((hunk, _)) = self.hunk_at(&block.place.path, block.place.side, block.place.start_line) {
                let is_partial = self.diff.file_of(&self.diff.hunks[hunk]).given.is_partial;
                self.explanations[hunk].risk = (block.risk * 100.0) as u32;
                self.explanations[hunk].name = block.symbol.clone().filter(|_| is_partial);
            }
        }
        for impact in &review.impact {
            if let Some(hunk) = self.hunk_of_symbol(impact) {
                self.explanations[hunk].callers = Some(caller_graph(impact));
            }
        }
    }

    /// A finding on a caller outside the diff stands at the hunk of what it calls.
    fn shown(&self, run: &Run, finding: &sightline_review::Finding, decided: &Option<Decided>) -> ShownFinding {
        let own = self.hunk_at(&finding.path, finding.side, finding.line);
        let is_shown = own.is_some_and(|(_, is_shown)| is_shown);
        let calls_it =
            |impact: &&Impact| impact.callers.iter().any(|it| it.path == finding.path && it.line == finding.line);
        let is_named = |impact: &&Impact| finding.message.contains(impact.name.rsplit('.').next().unwrap_or_default());
        let suspects = || run.review.impact.iter().filter(is_named);
        let cause = suspects().find(calls_it).or_else(|| suspects().find(|_| finding.source == "graph"));
        let cause = cause.filter(|_| !is_shown).and_then(|impact| self.hunk_of_symbol(impact));
        let quoted = Evidence {
            path: Some(finding.path.clone()),
            line: Some(finding.line),
            text: finding.quote.clone(),
            ..Evidence::default()
        };
        ShownFinding {
            level: if finding.severity >= Severity::High { Verdict::Red } else { Verdict::Amber },
            title: format!("{} · {}", finding.severity.as_str(), finding.category),
            message: finding.message.clone(),
            advice: format!(
                "From {}, at `{}`; {:.0}% sure.{}",
                finding.source,
                output::place(finding),
                finding.confidence * 100.0,
                output::doubt_about_rule(finding).map(|doubt| format!(" {doubt}")).unwrap_or_default()
            ),
            evidence: vec![quoted],
            session: None,
            hunk: cause.or(own.map(|(hunk, _)| hunk)).map(|hunk| self.diff.hunks[hunk].id),
            line: is_shown.then_some(LinePlace { number: finding.line, is_removed: finding.side == ReviewSide::Old }),
            decidable: Some(DecidableFinding {
                review: run.row.id,
                fingerprint: finding.fingerprint.clone(),
                decision: decision_of(decided),
                author: decided.as_ref().map(|it| it.author.clone()).unwrap_or_default(),
                reason: decided.as_ref().map(|it| it.reason.clone()).unwrap_or_default(),
                fix: finding.fix.clone(),
            }),
        }
    }
}

fn build(reader: &Reader, version: NodeId, run: &Run) -> Result<Change> {
    let Run { row, review, decisions } = run;
    let repository = row.repository.clone().unwrap_or_default();
    let name = row.repository.as_ref().map(|id| reader.find_repository(id)).transpose()?.map(|(_, name)| name);
    let checkout = reader.clone_of(&repository, &[])?;
    let commits = checkout
        .as_ref()
        .zip(review.head.as_ref())
        .map(|(it, head)| it.commits_in(&format!("{}..{head}", review.base)));
    let heading = Heading {
        title: review.title.clone(),
        facts: dotted([name, Some(format!("review {} of `{}`", row.id, row.subject))]),
        repository,
        commits: commits.into_iter().flatten().map(|it| (it.id, it.subject)).collect(),
        pipeline: Some(run.pipeline()),
        ..Heading::default()
    };
    let mut change = Change::new(version, heading, file_texts(review, checkout.as_ref()));
    let linked: Vec<NamedSession> =
        review.sessions.iter().map(|it| NamedSession { id: it.id.clone(), title: it.title.clone() }).collect();
    let named_sessions: Vec<SessionId> = linked.iter().map(|it| it.id.clone()).collect();
    let commit = CommitFacts {
        authored: row.created,
        committed: row.created,
        named_sessions: named_sessions.clone(),
        ..CommitFacts::default()
    };
    let authors = Authors::find(reader, &mut change, Some(commit), &named_sessions)?;
    // The review may have been given a log that is not stored.
    change.add_credits(&credits(review, ReviewSide::New), &credits(review, ReviewSide::Old), &linked);
    let works = authors.works();
    change.add_checks(&works);
    change.add_blocks(review);
    change.heading.findings =
        review.decidable_findings().zip(decisions).map(|(it, decided)| change.shown(run, it, decided)).collect();
    Ok(change.finish(&works))
}

pub(super) fn change(reader: &Reader, number: &str) -> Result<Arc<Change>> {
    let row = reader.wait(reader.review(number))?;
    let decided = reader.wait(reader.decisions(row.repository.as_ref()))?;
    let decisions = serde_json::json!(decided).to_string();
    let analyses = latest_analysis(reader, row.repository.as_ref().unwrap_or(&RepositoryId::NONE))?;
    let grounds = ["review", number, &row.state, row.review.as_deref().unwrap_or_default(), &decisions, &analyses];
    remembered(reader, &grounds, |version| build(reader, version, &Run::new(row.clone(), &decided)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_versions_are_rebuilt_from_rows_with_the_base_or_without() {
        let row = |old, new, text: &str| Row { old, new, text: text.into() };
        let rows =
            [row(Some(2), Some(2), "b"), row(Some(3), None, "c"), row(None, Some(3), "C"), row(None, Some(6), "F")];
        let rows: Vec<&Row> = rows.iter().collect();
        assert_eq!(rebuilt("a\nb\nc\nd\ne\nf\n", &rows), ["a\nb\nc\nd\ne\nf\n", "a\nb\nC\nd\ne\nF\nf\n"]);
        assert_eq!(rebuilt("", &rows), ["\nb\nc\n\n\n", "\nb\nC\n\n\nF\n"]);
    }
}
