//! Follows lines back through git to the commit that wrote them, and asks who wrote that.

use super::Subject;
use crate::{Error, Result};
use sightline_git::{Blamed, BlamedFile, Checkout};
use sightline_model::{Authorship, LineOrigin, Patch, PatchHunk, PatchedFile, Provenance, Stretch};
use sightline_provenance::carried_from;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::RangeInclusive;

/// How many commits in a row may have reformatted or moved a line.
const MAX_HOPS: usize = 6;

/// The places that one line has had, the latest first.
type Trail = Vec<Blamed>;

#[derive(Default)]
struct Patches {
    all: Vec<Patch>,
    /// Positions in `all`.
    by_source: HashMap<BlamedFile, usize>,
}

fn git_failed() -> Error {
    Error::Invalid("git could not show a commit; if this clone is partial, fetch its contents".into())
}

/// `authors` gives the authorship of each patch. It blocks.
pub fn explain<E: From<Error>>(
    checkout: &Checkout,
    subject: &Subject,
    authors: impl FnOnce(Vec<Patch>) -> std::result::Result<Vec<Authorship>, E>,
) -> std::result::Result<Provenance, E> {
    let mut provenance = match subject {
        Subject::Commit(id) => {
            let patch = checkout.patches(&[id], &[]).and_then(|mut it| it.pop()).ok_or_else(git_failed)?;
            let authorship = authors(vec![redacted(&patch)])?.pop().unwrap_or_default();
            of_commit(&patch, authorship)
        }
        Subject::Lines { rev, path, lines, text } => {
            let (trails, patches) = match checkout.blame(rev.as_deref(), path, std::slice::from_ref(lines)) {
                Some(blamed) => follow(checkout, blamed)?,
                None if rev.is_none() || text.is_empty() => untracked(path, lines.clone(), text),
                None => return Err(git_failed().into()),
            };
            let found = authors(patches.all.iter().map(redacted).collect())?;
            of_lines(path, &trails, &patches, &found)
        }
    };
    if let Some(main) = provenance.grouped().first().map(|group| group[0].clone()) {
        provenance.commit = main.commit;
        main.origin.into_iter().for_each(|origin| lead_with(&mut provenance, origin));
    }
    Ok(provenance)
}

fn lead_with(provenance: &mut Provenance, LineOrigin { session_id, step, request, reason }: LineOrigin) {
    provenance.session_id = Some(session_id);
    provenance.step = Some(step);
    provenance.request = request.map(|it| it.text);
    provenance.reason = reason.map(|it| it.text);
}

/// What sessions wrote was redacted, and no secret is to reach a server.
fn redacted(patch: &Patch) -> Patch {
    let mut patch = patch.clone();
    let sides = patch.files.iter_mut().flat_map(|file| &mut file.hunks).flat_map(|it| [&mut it.added, &mut it.removed]);
    for lines in sides.filter(|lines| !lines.is_empty()) {
        *lines = sightline_capture::redact(&lines.join("\n")).split('\n').map(str::to_owned).collect();
    }
    patch
}

fn untracked(path: &str, lines: RangeInclusive<u32>, text: &[String]) -> (Vec<Trail>, Patches) {
    let source = BlamedFile { path: path.into(), ..BlamedFile::default() };
    let hunk = PatchHunk { new_start: 1, added: text.to_vec(), ..PatchHunk::default() };
    let file = PatchedFile { path: path.into(), old_path: path.into(), hunks: vec![hunk] };
    let trails = lines.map(|line| vec![Blamed { line, source: source.clone(), source_line: line }]).collect();
    (trails, Patches { all: vec![Patch { commit: None, files: vec![file] }], by_source: [(source, 0)].into() })
}

fn follow(checkout: &Checkout, blamed: Vec<Blamed>) -> Result<(Vec<Trail>, Patches)> {
    let mut trails: Vec<Trail> = blamed.into_iter().map(|it| vec![it]).collect();
    let mut patches = Patches::default();
    for hop in 0..MAX_HOPS {
        patches.add(checkout, trails.iter().filter_map(|trail| trail.get(hop)))?;
        // By the commit and path that they came from, each trail with the line's number there.
        let mut carried: BTreeMap<(String, String), Vec<(usize, u32)>> = BTreeMap::new();
        for (position, place) in trails.iter().enumerate().filter_map(|(at, trail)| Some((at, trail.get(hop)?))) {
            let earlier = patches.file(&place.source).and_then(|file| carried_from(file, place.source_line));
            if let Some((previous, line)) = place.source.previous.clone().zip(earlier).filter(|_| hop + 1 < MAX_HOPS) {
                carried.entry(previous).or_default().push((position, line));
            }
        }
        for ((commit, path), lines) in carried {
            let ranges: Vec<_> = lines.iter().map(|&(_, line)| line..=line).collect();
            let blamed = checkout.blame(Some(&commit), &path, &ranges).ok_or_else(git_failed)?;
            for (position, line) in lines {
                trails[position].extend(blamed.iter().find(|it| it.line == line).cloned());
            }
        }
    }
    Ok((trails, patches))
}

impl Patches {
    fn add<'a>(&mut self, checkout: &Checkout, places: impl Iterator<Item = &'a Blamed>) -> Result<()> {
        let due: Vec<&BlamedFile> = places.map(|it| &it.source).filter(|it| !self.by_source.contains_key(it)).collect();
        let paths = due.iter().flat_map(|it| it.previous.iter().map(|(_, path)| path).chain([&it.path]));
        let paths = Vec::from_iter(paths.map(String::as_str).collect::<BTreeSet<_>>());
        let commits = Vec::from_iter(due.iter().filter_map(|it| it.commit.as_deref()).collect::<BTreeSet<_>>());
        let first = self.all.len();
        if !commits.is_empty() {
            self.all.extend(checkout.patches(&commits, &paths).ok_or_else(git_failed)?);
        }
        if due.iter().any(|it| it.commit.is_none()) {
            self.all.push(checkout.uncommitted_patch(&paths).ok_or_else(git_failed)?);
        }
        for source in due {
            let position = commits.iter().position(|&it| Some(it) == source.commit.as_deref()).unwrap_or(commits.len());
            self.by_source.insert(source.clone(), first + position);
        }
        Ok(())
    }

    fn file(&self, source: &BlamedFile) -> Option<&PatchedFile> {
        self.all[self.by_source[source]].files.iter().find(|file| file.path == source.path)
    }
}

fn add_line(stretches: &mut Vec<Stretch>, path: &str, line: u32, patch: &Patch, origin: Option<&LineOrigin>) {
    let commit = patch.commit.as_ref();
    let goes_on = |last: &&mut Stretch| {
        (&*last.path, last.end_line + 1, last.commit.as_ref(), last.origin.as_ref())
            == (path, line, commit.map(|it| &it.id), origin)
    };
    match stretches.last_mut().filter(goes_on) {
        Some(last) => last.end_line = line,
        None => stretches.push(Stretch {
            path: path.into(),
            start_line: line,
            end_line: line,
            commit: commit.map(|it| it.id.clone()),
            subject: commit.map(|it| it.subject.clone()),
            origin: origin.cloned(),
        }),
    }
}

fn of_commit(patch: &Patch, Authorship { authors, added, removed }: Authorship) -> Provenance {
    let commit = patch.commit.as_ref().map(|it| it.id.clone());
    let mut provenance = Provenance { sessions: authors, commit, ..Provenance::default() };
    for file in &patch.files {
        let own: Vec<_> = added.iter().filter(|it| it.path == file.path).collect();
        for line in file.hunks.iter().flat_map(|hunk| hunk.new_start..hunk.new_start + hunk.added.len() as u32) {
            let credit = own.iter().find(|it| it.covers(&file.path, line));
            add_line(&mut provenance.lines, &file.path, line, patch, credit.map(|it| &it.origin));
        }
    }
    // This stands unless some step added lines.
    if let Some(largest) = removed.into_iter().max_by_key(|it| it.end_line - it.start_line) {
        lead_with(&mut provenance, largest.origin);
    }
    provenance
}

fn of_lines(path: &str, trails: &[Trail], patches: &Patches, found: &[Authorship]) -> Provenance {
    let mut provenance = Provenance::default();
    for trail in trails {
        let credited = trail.iter().rev().find_map(|Blamed { source, source_line, .. }| {
            let position = patches.by_source[source];
            Some((
                position,
                &found.get(position)?.added.iter().find(|it| it.covers(&source.path, *source_line))?.origin,
            ))
        });
        let position = credited.map_or(patches.by_source[&trail[0].source], |(position, _)| position);
        add_line(
            &mut provenance.lines,
            path,
            trail[0].line,
            &patches.all[position],
            credited.map(|(_, origin)| origin),
        );
        if let Some((_, origin)) = credited.filter(|(_, origin)| provenance.session(&origin.session_id).is_none()) {
            provenance
                .sessions
                .extend(found[position].authors.iter().find(|it| it.session_id == origin.session_id).cloned());
        }
    }
    provenance
}
