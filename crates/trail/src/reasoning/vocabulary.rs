//! How the code and output at hand use the names that were mentioned. It tells variables, fields and library
//! names, which the graph has no nodes for, from misspellings.

use super::Reading;
use crate::replay::Replayed;
use crate::replay::history::History;
use crate::script::Script;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Default)]
pub(crate) struct Usage {
    /// It occurs in a file that the session touched, or in some output.
    pub occurs: bool,
    /// In those files, how often it is assigned to, or declared as a field or parameter.
    bound: u32,
    called: u32,
}

impl Usage {
    pub fn is_variable(self) -> bool {
        self.bound > 0 && self.bound * 2 >= self.called
    }
}

pub(crate) struct Vocabulary(FxHashMap<String, Usage>);

type Counts<'t> = FxHashMap<&'t str, Usage>;

impl Vocabulary {
    pub fn of(readings: &[Reading], script: &Script<'_>, replayed: &Replayed) -> Self {
        let names = readings.iter().flat_map(|reading| &reading.names);
        let mut usages: FxHashMap<String, Usage> = names.map(|name| (name.last().into(), Usage::default())).collect();
        if usages.is_empty() {
            return Self(usages);
        }
        let in_files = replayed.files.par_iter().map(|(path, history)| in_file(path, history, &usages));
        let in_outputs = script.steps.par_iter().map(|step| {
            let found = words(step.text()).filter(|(_, word)| usages.contains_key(*word));
            found.map(|(_, word)| (word, Usage::default())).collect()
        });
        let counts: Vec<Counts<'_>> = in_files.chain(in_outputs).collect();
        for (word, count) in counts.into_iter().flatten() {
            if let Some(usage) = usages.get_mut(word) {
                *usage = Usage { occurs: true, bound: usage.bound + count.bound, called: usage.called + count.called };
            }
        }
        Self(usages)
    }

    pub fn usage(&self, name: &str) -> Usage {
        self.0.get(name).copied().unwrap_or_default()
    }
}

/// With the offset of each.
pub(crate) fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_' && letter != '$');
    words.filter(|word| !word.is_empty()).map(move |word| (word.as_ptr() as usize - text.as_ptr() as usize, word))
}

/// The file as the session found it, and the lines that it has gained.
fn in_file<'t>(path: &str, history: &'t History, wanted: &FxHashMap<String, Usage>) -> Counts<'t> {
    let later = history.ids(history.current()).into_iter();
    let later = later.filter(|id| matches!(id, crate::replay::history::LineId::Later(_))).map(|id| history.line(id));
    let is_source = matches!(sightline_code::Role::of(path), sightline_code::Role::Source(_));
    let mut counts = Counts::default();
    for line in history.original_lines().map(|(_, line)| line).chain(later) {
        for (at, word) in words(line).filter(|(_, word)| wanted.contains_key(*word)) {
            let (usage, before, after) = (counts.entry(word).or_default(), &line[..at], &line[at + word.len()..]);
            if is_source && !line.trim_start().starts_with(['/', '#', '*']) {
                usage.called += u32::from(after.starts_with('('));
                usage.bound += u32::from(binds(before, after, path.ends_with(".go")));
            }
        }
    }
    counts
}

/// Whether the word between these two is being given a value or a type.
fn binds(before: &str, after: &str, is_go: bool) -> bool {
    let (previous, next) = (before.split_whitespace().next_back().unwrap_or_default(), after.trim_start());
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
