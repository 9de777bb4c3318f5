//! Finds the steps that wrote the lines of a patch, by content and time. It does no I/O.
//!
//! Lines are compared as sequences of words and operators, so a formatter may split, join and requote them. Neighbours
//! that follow each other in one step's writing form a chain. The fewest sessions whose chains explain the patch are its
//! authors, and each line goes to the best of their chains.

mod carried;
mod chains;
mod grouping;
mod keys;
mod tokens;

pub use carried::carried_from;
pub use keys::{keys_of_patch, keys_of_writing};

use chains::{Chain, Line, Side};
use rustc_hash::FxHashMap;
use sightline_model::{Credit, LineOrigin, Patch, SessionId, SessionWriting};

/// git keeps whole seconds.
const CLOCK_SLACK: i64 = 2000;
/// Work is mostly committed within this time, so a short line that was written earlier may well be a coincidence.
const RECENT: i64 = 3 * 86_400_000;

/// How many words in one chain show that a session wrote them.
const WORDS_IF_RECENT: f32 = 6.0;
const WORDS_IF_OLDER: f32 = 20.0;
const WORDS_OF_A_WHOLE_WRITING: f32 = 4.0;
const WORDS_IN_ANOTHER_FILE: f32 = 30.0;
/// A patch that has just a part of an older writing is likelier to have copied it than to have waited for it.
const LEAST_SHARE_OF_A_WRITING: f32 = 0.5;
/// A session that explains less than this share of a patch needs more words than that.
const SMALL_SHARE: f32 = 0.02;
const WORDS_OF_A_SMALL_SHARE: f32 = 12.0;
/// That a session removed the same lines says less than that it wrote the same.
const WORTH_OF_A_REMOVAL: f32 = 0.3;
/// A session that came after the commit was authored may have amended it, but an earlier one is likelier.
const WORTH_IF_AMENDED: f32 = 0.9;

#[derive(Debug, Default)]
pub struct Attribution {
    /// The one that wrote most comes first.
    pub sessions: Vec<SessionId>,
    /// These have no request or reason yet.
    pub added: Vec<Credit>,
    pub removed: Vec<Credit>,
}

struct Inquiry<'a> {
    patch: &'a Patch,
    writings: Vec<&'a SessionWriting>,
    vouched_for: &'a [SessionId],
    /// The added lines that have a word, and then the removed ones.
    lines: Vec<Line<'a>>,
}

/// `vouched_for` are the sessions that a trailer or a hash ties to the commit. Any match of theirs is believed.
pub fn attribute(patch: &Patch, writings: &[SessionWriting], vouched_for: &[SessionId]) -> Attribution {
    let committed = patch.commit.as_ref().map(|commit| commit.committed + CLOCK_SLACK);
    let came_before =
        |it: &&SessionWriting| it.time.zip(committed).is_none_or(|(written, committed)| written <= committed);
    let writings: Vec<_> = writings.iter().filter(came_before).collect();
    let inquiry = Inquiry { patch, vouched_for, lines: chains::lines_of(patch), writings };
    let chains = chains::find(&inquiry.lines, &inquiry.writings);
    let sessions = inquiry.authors(&chains);
    let owners = inquiry.owners(&chains, &sessions);
    let [added, removed] = [Side::Added, Side::Removed].map(|side| inquiry.credits(&owners, side));
    let is_credited = |id: &&SessionId| added.iter().chain(&removed).any(|it| it.origin.session_id == **id);
    Attribution { sessions: sessions.into_iter().filter(is_credited).cloned().collect(), added, removed }
}

impl<'a> Inquiry<'a> {
    fn session_of(&self, chain: &Chain) -> &'a SessionId {
        &self.writings[chain.writing].session
    }

    fn is_in_place(&self, chain: &Chain) -> bool {
        let file = self.lines[chain.lines.start].file;
        [&file.path, &file.old_path].contains(&&self.writings[chain.writing].writing.path)
    }

    /// Milliseconds from the writing until the commit was authored, where both are known.
    fn age(&self, chain: &Chain) -> Option<i64> {
        Some(self.patch.commit.as_ref()?.authored + CLOCK_SLACK - self.writings[chain.writing].time?)
    }

    /// The words of a chain on those of its lines that are open.
    fn weight(&self, chain: &Chain, is_open: impl Fn(usize) -> bool) -> f32 {
        let words: f32 = chain.lines.clone().filter(|&line| is_open(line)).map(|line| self.lines[line].weight).sum();
        let of_side = if self.lines[chain.lines.start].side == Side::Removed { WORTH_OF_A_REMOVAL } else { 1.0 };
        words * of_side * if self.age(chain).is_some_and(|age| age < 0) { WORTH_IF_AMENDED } else { 1.0 }
    }

    fn is_convincing(&self, chain: &Chain, weight: f32) -> bool {
        let is_added = self.lines[chain.lines.start].side == Side::Added;
        let is_in_place = self.is_in_place(chain);
        if is_in_place && self.vouched_for.contains(self.session_of(chain)) {
            return weight > 0.0;
        }
        let is_recent = self.age(chain).is_none_or(|age| age < RECENT);
        if !(is_recent && is_added) && chain.share_of_writing < LEAST_SHARE_OF_A_WRITING {
            return false;
        }
        match (is_in_place, is_recent) {
            (false, _) => is_added && weight >= WORDS_IN_ANOTHER_FILE,
            (true, true) => weight >= WORDS_IF_RECENT || chain.is_whole_run && weight > 0.0,
            (true, false) if chain.share_of_writing == 1.0 => weight >= WORDS_OF_A_WHOLE_WRITING,
            (true, false) => weight >= WORDS_IF_OLDER,
        }
    }

    /// Takes the session that explains most, and goes on with the lines that are left.
    fn authors(&self, chains: &[Chain]) -> Vec<&'a SessionId> {
        let mut by_session: FxHashMap<&SessionId, Vec<&Chain>> = FxHashMap::default();
        chains.iter().for_each(|chain| by_session.entry(self.session_of(chain)).or_default().push(chain));
        let mut is_open = vec![true; self.lines.len()];
        let mut authors = Vec::new();
        let mut explained = 0.0;
        loop {
            by_session
                .retain(|_, own| own.iter().any(|it| self.is_convincing(it, self.weight(it, |line| is_open[line]))));
            let claims = by_session.iter().map(|(&session, own)| (self.claim(session, own, &is_open), session));
            let Some((claim, session)) = claims.max_by(|a, b| a.0.cmp(&b.0).then(b.1.cmp(a.1))) else { return authors };
            let own = by_session.remove(session).unwrap_or_default();
            let words = claim.hundredths_of_words as f32 / 100.0;
            if words >= WORDS_OF_A_SMALL_SHARE.min(SMALL_SHARE * explained) || claim.is_vouched_for {
                own.iter().filter(|it| self.counts(it)).for_each(|chain| is_open[chain.lines.clone()].fill(false));
                explained += words;
                authors.push(session);
            }
        }
    }

    /// Whether a chain gives its lines to a session that is known to be an author.
    fn counts(&self, chain: &Chain) -> bool {
        self.is_in_place(chain) || self.weight(chain, |_| true) >= WORDS_IF_RECENT
    }

    fn claim(&self, session: &SessionId, chains: &[&Chain], is_open: &[bool]) -> Claim {
        let mut best: FxHashMap<usize, f32> = FxHashMap::default();
        for chain in chains.iter().filter(|it| self.counts(it)) {
            for line in chain.lines.clone().filter(|&line| is_open[line]) {
                let alone = chain.cut_to(line);
                let known = best.entry(line).or_default();
                *known = known.max(self.weight(&alone, |_| true));
            }
        }
        Claim {
            hundredths_of_words: best.values().map(|words| (words * 100.0) as u64).sum(),
            is_vouched_for: self.vouched_for.contains(session),
            latest: chains.iter().filter_map(|it| self.writings[it.writing].time).max(),
        }
    }

    /// For each line, the writing that it is from.
    fn owners(&self, chains: &[Chain], authors: &[&SessionId]) -> Vec<Option<usize>> {
        let mut best = vec![None; self.lines.len()];
        for chain in chains.iter().filter(|it| self.counts(it)) {
            let Some(author) = authors.iter().position(|&it| it == self.session_of(chain)) else { continue };
            let words: usize = self.lines[chain.lines.clone()].iter().map(|line| line.tokens.len()).sum();
            for line in chain.lines.clone() {
                let step = self.writings[chain.writing].step;
                let rank = (chain.is_sure_of(line), words, std::cmp::Reverse(author), step, chain.writing);
                best[line] = best[line].max(Some(rank));
            }
        }
        best.into_iter().map(|rank| rank.map(|(.., writing)| writing)).collect()
    }

    /// A line with no word goes with the line before it, or at the start of a hunk with the one after.
    fn credits(&self, owners: &[Option<usize>], side: Side) -> Vec<Credit> {
        let mut credits: Vec<Credit> = Vec::new();
        for (line, owner) in self.lines.iter().zip(owners).filter(|(line, _)| line.side == side) {
            let Some(&SessionWriting { ref session, step, .. }) = owner.map(|it| self.writings[it]) else { continue };
            let path = if side == Side::Added { &line.file.path } else { &line.file.old_path };
            let origin = LineOrigin { session_id: session.clone(), step, request: None, reason: None };
            let start_line = *line.numbers.start();
            let end_line = *line.numbers.end();
            match credits.last_mut() {
                Some(last) if last.path == *path && last.end_line + 1 == start_line && last.origin == origin => {
                    last.end_line = end_line;
                }
                _ => credits.push(Credit { path: path.clone(), start_line, end_line, origin }),
            }
        }
        credits
    }
}

/// What a session has to show for the lines that are open. The greater wins.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Claim {
    hundredths_of_words: u64,
    is_vouched_for: bool,
    latest: Option<i64>,
}
