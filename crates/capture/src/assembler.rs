//! A session's records, from all its sources, as one transcript.

use crate::channel::Channel;
use crate::formats::{self, Format};
use crate::{Call, Item, Transcript, merge};
use sightline_model::Source;
use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

/// Reads a session's records, whatever order they arrived in.
pub fn transcript(sources: &[Source]) -> Transcript {
    let mut assembler = Assembler::default();
    sources.iter().for_each(|source| assembler.take_in(source));
    assembler.assemble(Channel::interpret)
}

/// The records of a session that goes on. Each is parsed once.
#[derive(Default)]
pub struct Assembler {
    /// By the name of their format.
    channels: HashMap<&'static str, Channels>,
    /// Those of the last transcript, in order.
    calls: Vec<Arc<Call>>,
}

/// The main one has no key and so comes first. The others are subagents' logs, by the name of their source.
type Channels = BTreeMap<Option<String>, Channel>;

impl Assembler {
    /// Takes records in any order. One whose id its source has had before is passed over.
    pub fn add(&mut self, source: Source) {
        self.take_in(&source);
    }

    /// Gives what [`transcript`] does for all that has been added. A call that is as it was in the last transcript
    /// is the same allocation.
    pub fn transcript(&mut self) -> Transcript {
        let mut transcript = self.assemble(|channel| channel.transcript().clone());
        self.calls = share_calls(&mut transcript, &self.calls);
        transcript
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        self.channels.values().flat_map(Channels::values).map(Channel::bytes).sum()
    }

    fn take_in(&mut self, source: &Source) {
        let Some(format) = Format::named(&source.format) else { return };
        let is_apart = format.has_subagents_apart && formats::subagent_of_source(&source.name).is_some();
        let channel = self.channels.entry(format.name).or_default().entry(is_apart.then(|| source.name.clone()));
        channel.or_insert_with(|| Channel::new(format)).add(source);
    }

    fn assemble(&mut self, read: fn(&mut Channel) -> Transcript) -> Transcript {
        let mut names_read = HashSet::new();
        let transcripts = formats::ALL.iter().filter_map(|format| {
            let channels = self.channels.get_mut(format.name)?;
            names_read.insert(format.reported_name()).then(|| in_format(format, channels, read))
        });
        transcripts.reduce(merge::weave).unwrap_or_default()
    }
}

fn in_format(format: &Format, channels: &mut Channels, read: fn(&mut Channel) -> Transcript) -> Transcript {
    let mut transcripts = channels.iter_mut().map(|(source, channel)| {
        let subagent = source.as_deref().and_then(formats::subagent_of_source);
        (subagent.unwrap_or_default().to_owned(), read(channel))
    });
    // With no main log, the first subagent's is a session of its own.
    let (_, mut transcript) = transcripts.next().unwrap_or_default();
    transcript.adopt(transcripts.collect());
    if transcript.format.is_empty() {
        transcript.format = format.reported_name().into();
    }
    transcript
}

/// Puts each earlier call in the place of its equal, and gives the calls that the transcript then has.
pub(crate) fn share_calls(transcript: &mut Transcript, earlier: &[Arc<Call>]) -> Vec<Arc<Call>> {
    let by_id = LazyCell::new(|| earlier.iter().map(|call| (call.id.as_str(), call)).collect::<HashMap<_, _>>());
    let mut calls = Vec::with_capacity(earlier.len() + 1);
    let mut matched = 0;
    for item in &mut transcript.items {
        let Item::Call(call) = item else { continue };
        let in_place = earlier.get(calls.len()).filter(|known| *known == call);
        let moved = || (matched < earlier.len()).then(|| by_id.get(call.id.as_str()).copied())?;
        if let Some(known) = in_place.or_else(|| moved().filter(|known| *known == call)) {
            *call = known.clone();
            matched += 1;
        }
        calls.push(call.clone());
    }
    calls
}
