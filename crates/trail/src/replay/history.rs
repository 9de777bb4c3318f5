//! The versions of one file. A line keeps its identity across edits, so "was it seen?" survives them.
//!
//! Without a repository most lines are unknown. Text is kept per line identity, so what a late read
//! reveals is known in the earlier versions too.

use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffOp, capture_diff_slices};
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum LineId {
    /// By its index in the file as the session found it.
    Original(u32),
    Later(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Author {
    Base,
    Agent,
    /// A checkout, a stash, or a change that no tool call explains.
    Outside,
}

/// What the programs that have run since the agent's last edit may have done to a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Looseness {
    #[default]
    Firm,
    /// Any program may have run a formatter.
    Reformatted,
    /// A script or a fixer was aimed at it.
    Rewritten,
}

#[derive(Clone, Debug)]
pub(crate) struct Version {
    pub step: u32,
    pub author: Author,
    pub exists: bool,
    /// False after an edit that could not be replayed.
    pub is_exact: bool,
    lines: Arc<[LineId]>,
    /// The original lines from this index on follow `lines`.
    tail: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Sighting {
    pub step: u32,
    pub by_subagent: bool,
}

/// Line numbers in logs are not to be trusted with memory.
pub(crate) const MAX_LINES: usize = 500_000;
/// Stands for a line whose text is not known.
pub(crate) const GAP: &str = "\u{2}";

#[derive(Clone, Debug, Default)]
pub(crate) struct History {
    original: Arc<Vec<Option<Arc<str>>>>,
    later: Vec<Arc<str>>,
    pub length_is_known: bool,
    pub versions: Vec<Version>,
    sightings: FxHashMap<LineId, Vec<Sighting>>,
    /// The version that HEAD has.
    pub committed: usize,
    pub looseness: Looseness,
    /// The first version's blob, where a repository supplied it.
    pub blob: Option<String>,
}

/// Tells at a glance that a version has the same text as in an earlier replay. Equal texts may have unequal stamps.
#[derive(Clone)]
pub(crate) struct Stamp {
    original: Arc<Vec<Option<Arc<str>>>>,
    version: Version,
}

/// The latest steps at which a line was shown.
#[derive(Default)]
pub(crate) struct LastSeen {
    pub by_agent: Option<u32>,
    pub by_subagent: Option<u32>,
}

impl History {
    pub fn stamp(&self, version: usize) -> Stamp {
        Stamp { original: self.original.clone(), version: self.versions[version].clone() }
    }

    pub fn has_stamp(&self, version: usize, stamp: &Stamp) -> bool {
        let own = &self.versions[version];
        let stamped = &stamp.version;
        Arc::ptr_eq(&self.original, &stamp.original)
            && Arc::ptr_eq(&own.lines, &stamped.lines)
            && (own.tail, own.exists, own.is_exact) == (stamped.tail, stamped.exists, stamped.is_exact)
    }

    /// Whether the same is known of the file as the session found it.
    pub fn starts_like(&self, other: &Self) -> bool {
        (&self.blob, self.length_is_known, self.versions[0].exists)
            == (&other.blob, other.length_is_known, other.versions[0].exists)
            && self.original == other.original
    }

    /// The step of the first version, after the one that the session found, which the two do not have in common.
    pub fn first_step_unlike(&self, other: &Self) -> Option<u32> {
        let outline = |it: &Version| (it.step, it.author, it.exists, it.is_exact, it.tail);
        let has_same_text = |&id: &LineId| matches!(id, LineId::Original(_)) || self.line(id) == other.line(id);
        let is_same = |(own, theirs): &(&Version, &Version)| {
            outline(own) == outline(theirs)
                && (Arc::ptr_eq(&own.lines, &theirs.lines)
                    || own.lines == theirs.lines && own.lines.iter().all(has_same_text))
        };
        let common = 1 + self.versions.iter().zip(&other.versions).skip(1).take_while(is_same).count();
        [self, other].into_iter().filter_map(|it| Some(it.versions.get(common)?.step)).min()
    }

    pub fn unknown() -> Self {
        let base = Version {
            step: 0,
            author: Author::Base,
            exists: true,
            is_exact: true,
            lines: Arc::default(),
            tail: Some(0),
        };
        Self { versions: vec![base], ..Self::default() }
    }

    /// `None` for a file that does not exist.
    pub fn known(text: Option<&str>) -> Self {
        let mut history = Self { length_is_known: true, ..Self::unknown() };
        history.original = Arc::new(text.unwrap_or_default().lines().map(|line| Some(line.into())).collect());
        history.versions[0].exists = text.is_some();
        history
    }

    pub fn current(&self) -> &Version {
        &self.versions[self.versions.len() - 1]
    }

    /// The index of the version in force after a step.
    pub fn version_at(&self, step: u32) -> usize {
        self.versions.partition_point(|version| version.step <= step) - 1
    }

    /// The index of the version that a step found, before it made its own edits.
    pub fn version_before_edits(&self, step: u32) -> usize {
        let own = self.versions.iter().position(|version| version.step == step && version.author == Author::Agent);
        own.map_or(self.version_at(step), |own| own - 1)
    }

    pub fn ids(&self, version: &Version) -> Vec<LineId> {
        let tail = version.tail.map_or(0..0, |start| start..self.original.len() as u32);
        version.lines.iter().copied().chain(tail.map(LineId::Original)).collect()
    }

    pub fn line(&self, id: LineId) -> &str {
        match id {
            LineId::Original(index) => self.original[index as usize].as_deref().unwrap_or(GAP),
            LineId::Later(index) => &self.later[index as usize],
        }
    }

    pub fn lines(&self, version: &Version) -> Vec<&str> {
        self.ids(version).into_iter().map(|id| self.line(id)).collect()
    }

    /// With a `GAP` for each unknown line.
    pub fn text(&self, version: &Version) -> String {
        let lines = self.lines(version);
        let mut text = String::with_capacity(lines.iter().map(|line| line.len() + 1).sum());
        text.extend(lines.into_iter().flat_map(|line| [line, "\n"]));
        text
    }

    /// With `unknown` for each unknown line.
    pub fn text_with(&self, version: &Version, unknown: &str) -> String {
        let text = self.text(version);
        // Looking is much quicker than replacing, and most texts are whole.
        if text.contains(GAP) { text.replace(GAP, unknown) } else { text }
    }

    pub fn is_complete(&self, version: &Version) -> bool {
        (self.length_is_known || version.tail.is_none()) && !self.lines(version).contains(&GAP)
    }

    /// The lines of the first version that are known, by index.
    pub fn original_lines(&self) -> impl Iterator<Item = (usize, &Arc<str>)> {
        self.original.iter().enumerate().filter_map(|(index, line)| Some((index, line.as_ref()?)))
    }

    pub fn was_edited(&self) -> bool {
        self.versions.iter().any(|version| version.author == Author::Agent)
    }

    pub fn is_uncommitted(&self) -> bool {
        self.versions[self.committed + 1..].iter().any(|version| version.author == Author::Agent)
    }

    /// Makes room for the current version to have this many lines, if its length is still open.
    pub fn extend_to(&mut self, length: usize) {
        let version = self.current();
        if let Some(tail) = version.tail.filter(|_| !self.length_is_known && length <= MAX_LINES) {
            let needed = (tail as usize + length).saturating_sub(version.lines.len());
            if needed > self.original.len() {
                Arc::make_mut(&mut self.original).resize(needed, None);
            }
        }
    }

    /// Fills in unknown lines of the current version, from a 0-based position on.
    pub fn learn(&mut self, start: usize, lines: &[&str]) {
        self.extend_to(start + lines.len());
        for (id, text) in self.ids(self.current()).into_iter().skip(start).zip(lines) {
            if let LineId::Original(index) = id
                && self.original[index as usize].is_none()
            {
                Arc::make_mut(&mut self.original)[index as usize] = Some((*text).into());
            }
        }
    }

    /// Adds a version, or replaces the one that the same step made. Returns the positions of its new lines.
    pub fn write(&mut self, step: u32, author: Author, text: Option<&str>, is_whole: bool) -> Vec<usize> {
        let current = self.current().clone();
        let new = text.unwrap_or_default().lines().collect::<Vec<_>>();
        let old_ids = self.ids(&current);
        let mut lines = Vec::with_capacity(new.len());
        let mut added = Vec::new();
        for operation in capture_diff_slices(Algorithm::Myers, &self.lines(&current), &new) {
            if let DiffOp::Equal { .. } = operation {
                lines.extend(&old_ids[operation.old_range()]);
                continue;
            }
            for position in operation.new_range() {
                lines.push(LineId::Later(self.later.len() as u32));
                self.later.push(new[position].into());
                added.push(position);
            }
        }
        let tail = current
            .tail
            .filter(|_| !is_whole && !self.length_is_known)
            .map(|tail| tail.max(self.original.len() as u32));
        self.push(Version {
            step,
            author,
            exists: text.is_some(),
            is_exact: is_whole || current.is_exact,
            lines: lines.into(),
            tail,
        });
        added
    }

    /// Makes an earlier version the current one again.
    pub fn restore(&mut self, version: Version, step: u32, author: Author) {
        self.push(Version { step, author, ..version });
    }

    /// Notes that the agent changed the file in a way that is not known.
    pub fn lose_track(&mut self, step: u32) {
        self.push(Version { step, author: Author::Agent, exists: true, is_exact: false, ..self.current().clone() });
    }

    fn push(&mut self, version: Version) {
        // A step's changes are its own, however many commands it took; but what it found is not.
        let current = self.current();
        if current.step == version.step && current.author == version.author && self.committed + 1 < self.versions.len()
        {
            self.versions.pop();
        }
        self.versions.push(version);
    }

    pub fn see(&mut self, positions: &[usize], sighting: Sighting) {
        let ids = self.ids(self.current());
        for &id in positions.iter().filter_map(|&position| ids.get(position)) {
            self.sightings.entry(id).or_default().push(sighting);
        }
    }

    /// Each line that was seen, each time.
    pub fn sightings(&self) -> impl Iterator<Item = (LineId, Sighting)> {
        self.sightings.iter().flat_map(|(&id, sightings)| sightings.iter().map(move |&it| (id, it)))
    }

    pub fn last_seen(&self, id: LineId, until: u32) -> LastSeen {
        let mut last = LastSeen::default();
        for sighting in self.sightings.get(&id).into_iter().flatten().filter(|it| it.step <= until) {
            let own = if sighting.by_subagent { &mut last.by_subagent } else { &mut last.by_agent };
            *own = Some(sighting.step).max(*own);
        }
        last
    }
}
