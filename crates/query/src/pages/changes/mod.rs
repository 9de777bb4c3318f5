//! The page of a change. Whatever the change is of, it becomes a diff whose hunks are explained, and that is kept in
//! memory under its version. A request then orders the hunks, and asks for a few at a time.

mod arrange;
mod card;
mod explain;
mod notes;
mod of_commits;
mod of_review;
mod of_sessions;
mod portion;

pub use notes::add_remark;

use super::{inbox, listing_query};
use crate::{Error, Reader, Result};
use explain::Explanation;
use portion::Portion;
use rustc_hash::{FxHashMap, FxHashSet};
use sightline_diff::Diff;
use sightline_model::{ListingFilter, NodeId, SessionId};
use sightline_screen::Address;
use sightline_screen::pages::changes::*;
use sightline_screen::pages::inbox::BranchName;
use sightline_store::ListingQuery;
use std::sync::Arc;

const OUTLINE_AT_FIRST: usize = 40;
const MAX_HUNKS_AT_ONCE: usize = 100;
const MAX_ROWS_AT_ONCE: usize = 2000;
/// Texts, rows, outlines and tokens together take about so many times the texts.
const BYTES_FOR_A_BYTE: usize = 6;

pub(crate) struct Change {
    version: NodeId,
    heading: Heading,
    diff: Diff,
    /// One for each hunk.
    explanations: Vec<Explanation>,
    /// The positions of the hunks that change each symbol, under any name that it has on either side.
    hunks_by_symbol: FxHashMap<NodeId, Vec<usize>>,
    /// Those that wrote it or ran on its branch, earliest first.
    sessions: Vec<SessionId>,
    /// The paths of the files that it lacks, if it is the start of a change.
    left_out: FxHashSet<String>,
}

/// `grounds` stand for all that the change is made from, and `build` is given its version.
fn remembered(reader: &Reader, grounds: &[&str], build: impl FnOnce(NodeId) -> Result<Change>) -> Result<Arc<Change>> {
    // What a confined token is shown differs from what others are.
    let scope = reader.access().person.repositories.join("\n");
    let version = NodeId::of(&[&[scope.as_str()], grounds].concat());
    if let Some(change) = reader.codes.changes.get(&version) {
        return Ok(change);
    }
    let mut change = build(version)?;
    if !change.left_out.is_empty() {
        change.version = NodeId::of(&[&version.to_string(), "start"]);
    }
    let change = Arc::new(change);
    let texts = change.diff.files.iter().flat_map(|file| &file.given.texts).flatten();
    reader.codes.changes.put(change.version, change.clone(), texts.map(String::len).sum::<usize>() * BYTES_FOR_A_BYTE);
    Ok(change)
}

fn change_at(reader: &Reader, address: &Address, portion: Portion) -> Result<Arc<Change>> {
    if let Some(session) = address.given("session") {
        return of_sessions::of_one(reader, &session.into(), address.get("part"), portion);
    } else if let Some(number) = address.given("review") {
        return of_review::change(reader, &number);
    }
    let unnamed = || Error::Invalid("name a `repository`, and a `branch` or a `commit`".into());
    let (repository, name) = reader.find_repository(&address.given("repository").ok_or_else(unnamed)?)?;
    match address.given("commit") {
        Some(commit) => of_commits::of_one(reader, &repository, &name, &commit, portion),
        None => of_commits::of_branch(
            reader,
            BranchName { repository, name: address.given("branch").ok_or_else(unnamed)? },
            &name,
            portion,
        ),
    }
}

/// The change that the page was made from; `None` if it is another by now, and the page has to be fetched again.
fn change_of_page(reader: &Reader, address: &Address) -> Result<Option<Arc<Change>>> {
    let version: Option<NodeId> = address.parsed("version");
    let known = version.and_then(|version| reader.codes.changes.get(&version));
    match known.filter(|change| reader.store.allows(&change.heading.repository)) {
        Some(change) => Ok(Some(change)),
        None => Ok(Some(change_at(reader, address, Portion::Whole)?).filter(|change| Some(change.version) == version)),
    }
}

impl Change {
    fn viewed_by(&self, reader: &Reader) -> Result<Vec<NodeId>> {
        let ids: Vec<NodeId> = self.diff.hunks.iter().map(|hunk| hunk.id).collect();
        Ok(reader.wait(reader.store.viewed(&self.heading.repository, &reader.access().person.name, &ids))?)
    }
}

pub fn page(reader: &Reader, address: &Address) -> Result<ChangesPage> {
    let change = change_at(reader, address, Portion::asked_for(address))?;
    let viewed = change.viewed_by(reader)?;
    let arrangement = change.arranged(address, &viewed);
    let opening = arrangement.batches.first().map(|batch| change.cards(&batch.hunks)).unwrap_or_default();
    let rights = reader.rights();
    let everything = ListingFilter::default();
    let listings = reader
        .wait(reader.store.listings(ListingQuery { among: Some(&change.sessions), ..listing_query(&everything) }))?;
    Ok(ChangesPage {
        version: change.version,
        heading: change.heading.clone(),
        order: arrangement.order,
        outline_length: arrangement.outline.len() as u32,
        outline: arrangement.outline.iter().take(OUTLINE_AT_FIRST).cloned().collect(),
        opening,
        batches: arrangement.batches,
        folded: arrangement.folded,
        hunks: change.diff.hunks.len() as u32,
        files_to_come: change.left_out.len() as u32,
        viewed,
        notes: change.notes(reader)?,
        sessions: listings.into_iter().map(|listing| inbox::row(listing, rights.is_team)).collect(),
        rights,
    })
}

pub fn outline(reader: &Reader, address: &Address) -> Result<Option<Vec<OutlineEntry>>> {
    let whole = |change: Arc<Change>| Ok(change.arranged(address, &change.viewed_by(reader)?).outline);
    change_of_page(reader, address)?.map(whole).transpose()
}

/// Those at the positions in `hunks`.
pub fn hunks(reader: &Reader, address: &Address) -> Result<Option<Vec<HunkCard>>> {
    let positions: Vec<usize> =
        address.get("hunks").split(',').filter_map(|it| it.parse().ok()).take(MAX_HUNKS_AT_ONCE).collect();
    Ok(change_of_page(reader, address)?.map(|change| change.cards(&positions)))
}

/// The rows `from` until `to` of the file that has the hunk at the position `around`.
pub fn lines(reader: &Reader, address: &Address) -> Result<Option<Vec<DiffLine>>> {
    let [around, from, to] = ["around", "from", "to"].map(|key| address.parsed::<u32>(key).unwrap_or(0) as usize);
    let lines = |change: Arc<Change>| {
        Some(change.diff.file_of(change.diff.hunks.get(around)?).lines(from..to.min(from + MAX_ROWS_AT_ONCE)))
    };
    Ok(change_of_page(reader, address)?.and_then(lines))
}

/// For an export, by request.
pub(crate) fn all_of_session(reader: &Reader, session: &SessionId) -> Result<Vec<HunkCard>> {
    let change = of_sessions::of_one(reader, session, "", Portion::Whole)?;
    let batches = change.arranged(&Address::default().with("folded", "shown"), &[]).batches;
    Ok(change.cards(&Vec::from_iter(batches.into_iter().flat_map(|batch| batch.hunks))))
}
