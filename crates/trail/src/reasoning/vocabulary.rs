//! How the code and output at hand use the names that were mentioned. It tells variables, fields and library
//! names, which the graph has no nodes for, from misspellings.

use super::Reading;
use crate::replay::Replayed;
use crate::replay::history::{History, LineId, Stamp};
use crate::script::{Script, ScriptStep};
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::hash::BuildHasher;
use std::sync::Arc;

/// A word, by its hash.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Word(u64);

impl Word {
    pub fn of(text: &str) -> Self {
        Self(FxBuildHasher.hash_one(text))
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Usage {
    /// How many of the touched files and of the outputs have it.
    places: i32,
    /// In those files, how often it is assigned to, or declared as a field or parameter.
    bound: i32,
    called: i32,
}

impl Usage {
    pub fn occurs(self) -> bool {
        self.places > 0
    }

    pub fn is_variable(self) -> bool {
        self.bound > 0 && self.bound * 2 >= self.called
    }

    /// All that is made of it.
    fn meaning(self) -> (bool, bool) {
        (self.occurs(), self.is_variable())
    }
}

/// What one file or one output adds.
type Counts = Vec<(Word, Usage)>;

#[derive(Default)]
pub(crate) struct Vocabulary {
    usages: FxHashMap<Word, Usage>,
    /// Whether every word is counted, and not just those that have been mentioned. A running session will mention more.
    is_whole: bool,
    files: FxHashMap<Arc<str>, (Stamp, Counts)>,
    outputs: Vec<Counts>,
    first_step_to_reread: Option<u32>,
}

impl Vocabulary {
    /// `earlier` has the steps of the last update, for a running session.
    pub fn update(
        &mut self,
        readings: &[Arc<Reading>],
        script: &Script<'_>,
        replayed: &Replayed,
        earlier: Option<&[ScriptStep]>,
    ) {
        let mentioned = || readings.iter().flat_map(|reading| &reading.words);
        if mentioned().next().is_none() {
            *self = Self::default();
            return;
        }
        let wanted: Option<FxHashSet<Word>> = earlier.is_none().then(|| mentioned().copied().collect());
        let is_wanted = |word: Word| wanted.as_ref().is_none_or(|wanted| wanted.contains(&word));
        let earlier = earlier.filter(|_| self.is_whole).unwrap_or_default();
        self.is_whole = wanted.is_none();
        let mut meanings = FxHashMap::default();
        self.update_files(replayed, &is_wanted, &mut meanings);
        self.update_outputs(&script.steps, earlier, &is_wanted, &mut meanings);
        meanings.retain(|word, before| self.usages[word].meaning() != *before);
        let is_reread = |reading: &Arc<Reading>| reading.words.iter().any(|word| meanings.contains_key(word));
        let first = readings.iter().take_while(|_| !meanings.is_empty()).position(is_reread);
        self.first_step_to_reread = first.map(|index| index as u32 + 1);
    }

    /// The first step with a name of which the last update has changed what is known.
    pub fn first_step_to_reread(&self) -> Option<u32> {
        self.first_step_to_reread
    }

    fn update_files(
        &mut self,
        replayed: &Replayed,
        is_wanted: &(impl Fn(Word) -> bool + Sync),
        meanings: &mut Meanings,
    ) {
        let latest = |history: &History| history.versions.len() - 1;
        let outdated = self
            .files
            .extract_if(|path, (known, _)| replayed.files.get(path).is_none_or(|it| !it.has_stamp(latest(it), known)));
        outdated.for_each(|(_, (_, counts))| add(&mut self.usages, &counts, -1, meanings));
        let due: Vec<_> = replayed.files.iter().filter(|(path, _)| !self.files.contains_key(*path)).collect();
        let counted: Vec<Counts> = due.par_iter().map(|(path, history)| in_file(path, history, is_wanted)).collect();
        for ((path, history), counts) in due.into_iter().zip(counted) {
            add(&mut self.usages, &counts, 1, meanings);
            self.files.insert(path.clone(), (history.stamp(latest(history)), counts));
        }
    }

    fn update_outputs(
        &mut self,
        steps: &[ScriptStep],
        earlier: &[ScriptStep],
        is_wanted: &(impl Fn(Word) -> bool + Sync),
        meanings: &mut Meanings,
    ) {
        let is_due = |index: &usize| {
            steps.get(*index).zip(earlier.get(*index)).is_none_or(|(now, before)| !now.has_same_call_as(before))
        };
        let due: Vec<usize> = (0..steps.len().max(self.outputs.len())).filter(is_due).collect();
        let in_output = |&index: &usize| {
            let all = words(steps.get(index).map_or("", |step| step.text())).map(|(_, word)| Word::of(word));
            let distinct: FxHashSet<Word> = all.filter(|&word| is_wanted(word)).collect();
            distinct.into_iter().map(|word| (word, Usage { places: 1, ..Usage::default() })).collect()
        };
        let counted: Vec<Counts> = due.par_iter().map(in_output).collect();
        self.outputs.resize_with(steps.len().max(self.outputs.len()), Counts::new);
        for (index, counts) in due.into_iter().zip(counted) {
            add(&mut self.usages, &counts, 1, meanings);
            add(&mut self.usages, &std::mem::replace(&mut self.outputs[index], counts), -1, meanings);
        }
        self.outputs.truncate(steps.len());
    }

    pub fn usage(&self, name: &str) -> Usage {
        self.usages.get(&Word::of(name)).copied().unwrap_or_default()
    }
}

/// What each word that an update touches meant before it.
type Meanings = FxHashMap<Word, (bool, bool)>;

fn add(usages: &mut FxHashMap<Word, Usage>, counts: &Counts, sign: i32, meanings: &mut Meanings) {
    for &(word, count) in counts {
        let usage = usages.entry(word).or_default();
        meanings.entry(word).or_insert(usage.meaning());
        usage.places += sign * count.places;
        usage.bound += sign * count.bound;
        usage.called += sign * count.called;
    }
}

/// With the offset of each.
pub(crate) fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_' && letter != '$');
    words.filter(|word| !word.is_empty()).map(move |word| (word.as_ptr() as usize - text.as_ptr() as usize, word))
}

/// The file as the session found it, and the lines that it has gained.
fn in_file(path: &str, history: &History, is_wanted: impl Fn(Word) -> bool) -> Counts {
    let later = history.ids(history.current()).into_iter();
    let later = later.filter(|id| matches!(id, LineId::Later(_))).map(|id| history.line(id));
    let is_source = matches!(sightline_code::Role::of(path), sightline_code::Role::Source(_));
    let mut counts: FxHashMap<Word, Usage> = FxHashMap::default();
    for line in history.original_lines().map(|(_, line)| &**line).chain(later) {
        let is_code = is_source && !line.trim_start().starts_with(['/', '#', '*']);
        for (at, word) in words(line).filter(|(_, word)| is_wanted(Word::of(word))) {
            let usage = counts.entry(Word::of(word)).or_insert(Usage { places: 1, ..Usage::default() });
            let after = &line[at + word.len()..];
            usage.called += i32::from(is_code && after.starts_with('('));
            usage.bound += i32::from(is_code && binds(&line[..at], after, path.ends_with(".go")));
        }
    }
    counts.into_iter().collect()
}

/// Whether the word between these two is being given a value or a type.
fn binds(before: &str, after: &str, is_go: bool) -> bool {
    let previous = before.split_whitespace().next_back().unwrap_or_default();
    let next = after.trim_start();
    let defines_function =
        next.starts_with('=') && (next.contains("=>") || next.contains("function") || next.contains("use"));
    if ["class", "type", "case", "->", "extends"].contains(&previous) || previous.ends_with(':') || defines_function {
        return false;
    }
    let is_assigned = next.starts_with('=') && !next.starts_with("==") && !next.starts_with("=>");
    let has_type = (next.starts_with(':') || next.starts_with("?:")) && !next.starts_with("::") && next.len() > 1;
    let starts_declaration = before.trim().is_empty() || before.ends_with('(') || before.ends_with(", ");
    let has_go_type = is_go
        && starts_declaration
        && after.starts_with([' ', '\t'])
        && next.starts_with(|it: char| it.is_ascii_alphabetic() || it == '*' || it == '[');
    is_assigned || has_type || has_go_type || ["var", "let", "for"].contains(&previous) || before.ends_with("const [")
}
