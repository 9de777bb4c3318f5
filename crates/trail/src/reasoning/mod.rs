//! What the agent's own words, and the output of its tools, say about the code. All of it is rules: no model is asked.

pub(crate) mod edits;
pub(crate) mod focus;
pub(crate) mod names;
mod output;
pub(crate) mod resolve;
pub(crate) mod sentences;
pub(crate) mod speech;
pub(crate) mod tools;
pub(crate) mod vocabulary;

use crate::replay::{Replayed, StepRecord};
use crate::script::{Script, ScriptStep};
use names::Name;
use rayon::prelude::*;
use regex::Regex;
use rustc_hash::FxBuildHasher;
pub(crate) use sentences::Thoughts;
use std::hash::BuildHasher;
use std::sync::Arc;

/// What can be told of one step from text alone.
#[derive(Default, PartialEq, Eq)]
pub(crate) struct Reading {
    pub thoughts: Thoughts,
    /// Those in the agent's words come first.
    pub names: Vec<Name>,
    /// The last part of each name.
    words: Vec<vocabulary::Word>,
}

/// One for each step.
#[derive(Default)]
pub(crate) struct Readings {
    pub all: Vec<Arc<Reading>>,
    /// What each was read from, beside its call: the step's record, and a hash of the words around it.
    sources: Vec<(Arc<StepRecord>, u64)>,
}

impl Readings {
    /// Takes the steps that they were last read from.
    pub fn update(&mut self, script: &Script<'_>, replayed: &Replayed, earlier: &[ScriptStep]) {
        let speeches = speech::of(script);
        let prints = speeches.iter().map(|speech| FxBuildHasher.hash_one(speech));
        let sources: Vec<_> = replayed.steps.iter().cloned().zip(prints).collect();
        let is_known = |index: usize| {
            self.sources.get(index) == Some(&sources[index])
                && earlier.get(index).is_some_and(|before| before.has_same_call_as(&script.steps[index]))
        };
        let due: Vec<usize> = (0..sources.len()).filter(|&index| !is_known(index)).collect();
        let read = |index: usize| (index, Reading::of(&speeches[index], &script.steps[index], &replayed.steps[index]));
        let read: Vec<_> = due.into_par_iter().map(read).collect();
        self.all.resize_with(sources.len(), Arc::default);
        read.into_iter().for_each(|(index, reading)| self.all[index] = reading.into());
        self.sources = sources;
    }
}

impl Reading {
    fn of(speech: &speech::Speech<'_>, step: &ScriptStep, record: &StepRecord) -> Self {
        let mut names = names::in_words(speech.before.iter().chain(&speech.closing).chain(&speech.aside).copied());
        names.extend(output::names(step, record));
        let words = names.iter().map(|name| vocabulary::Word::of(name.last())).collect();
        Self { thoughts: Thoughts::of(speech, step.call.label.as_deref()), names, words }
    }
}

/// `\b` is taken to be ASCII: an English word may touch a Chinese one, and the search stays fast.
pub(crate) fn pattern(source: &str) -> Regex {
    Regex::new(&source.replace(r"\b", r"(?-u:\b)")).expect("the pattern is a constant")
}
