//! The records that are interpreted together: those of one format, or of one subagent's own log.

use crate::assembler::share_calls;
use crate::formats::events::{self, Event};
use crate::formats::{Format, watched};
use crate::{Call, Observation, Transcript, colours};
use serde::Deserialize;
use serde_json::Value;
use sightline_model::{NodeId, Record, Source};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

/// The one field of a record that gives the working directory of a log which does not.
pub(crate) const STATED_CWD: &str = "sightline_cwd";

/// Parsed JSON, with the calls that are made of it, takes about this many times its text.
const PARSED_SIZE: usize = 4;
const BYTES_FOR_A_RECORD: usize = 512;

/// The order in which a format is given its records.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    source: Arc<str>,
    position: i64,
    id: Arc<str>,
}

pub(crate) struct Channel {
    format: &'static Format,
    /// By source.
    ids: HashMap<Arc<str>, HashSet<Arc<str>>>,
    records: Parsed,
    /// The first that was stated.
    cwd: Option<(Place, String)>,
    bytes: usize,
    /// Absent if records have come since it was made.
    transcript: Option<Transcript>,
    /// Those of the last transcript.
    calls: Vec<Arc<Call>>,
}

enum Parsed {
    /// In a log, one record can alter what any other means. Both lists are in the order of the places.
    Log {
        places: Vec<Place>,
        values: Vec<Value>,
    },
    Events(Vec<Event>),
    Observations(Vec<(NodeId, Observation)>),
}

impl Channel {
    pub fn new(format: &'static Format) -> Self {
        let records = match format.name {
            name if name == events::FORMAT.name => Parsed::Events(Vec::new()),
            name if name == watched::FORMAT.name => Parsed::Observations(Vec::new()),
            _ => Parsed::Log { places: Vec::new(), values: Vec::new() },
        };
        Self { format, ids: HashMap::new(), records, cwd: None, bytes: 0, transcript: None, calls: Vec::new() }
    }

    pub fn add(&mut self, source: &Source) {
        let name: Arc<str> = source.name.as_str().into();
        let mut records: Vec<&Record> = source.records.iter().collect();
        records.sort_by_key(|record| (record.position, &record.id));
        for record in records {
            let id: Arc<str> = record.id.as_str().into();
            if self.ids.entry(name.clone()).or_default().insert(id.clone()) {
                self.add_record(Place { source: name.clone(), position: record.position, id }, &record.body);
            }
        }
        self.records.sort();
    }

    fn add_record(&mut self, place: Place, body: &str) {
        // A record is checked before it is stored. One that is damaged all the same must not cost the session.
        let Ok(value) = serde_json::from_str::<Value>(body) else { return };
        self.bytes += BYTES_FOR_A_RECORD + body.len() * PARSED_SIZE;
        self.transcript = None;
        match value[STATED_CWD].as_str() {
            Some(cwd) => self.cwd = self.cwd.take().into_iter().chain([(place, cwd.to_owned())]).min(),
            None => self.records.push(place, value),
        }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// It is made anew only after a new record.
    pub fn transcript(&mut self) -> &Transcript {
        let transcript = self.transcript.take().unwrap_or_else(|| {
            let mut transcript = self.interpret();
            self.calls = share_calls(&mut transcript, &self.calls);
            transcript
        });
        self.transcript.insert(transcript)
    }

    pub fn interpret(&mut self) -> Transcript {
        let transcript = match &mut self.records {
            Parsed::Log { values, .. } => {
                let mut transcript = (self.format.interpret)(values);
                colours::take_out_of(&mut transcript);
                transcript
            }
            Parsed::Events(all) => events::interpret(all),
            Parsed::Observations(all) => {
                Transcript { observations: all.iter().map(|(_, it)| it.clone()).collect(), ..Transcript::default() }
            }
        };
        Transcript { cwd: self.cwd.as_ref().map(|(_, cwd)| cwd.clone()).or(transcript.cwd), ..transcript }
    }
}

impl Parsed {
    fn push(&mut self, place: Place, value: Value) {
        match self {
            Self::Log { places, values } => {
                places.push(place);
                values.push(value);
            }
            Self::Events(all) => all.push(Event::read(place, &value)),
            // A later version's watcher may tell of a kind of happening that this one does not know.
            Self::Observations(all) => all.extend(Observation::deserialize(value).ok().map(|it| (it.id(), it))),
        }
    }

    fn sort(&mut self) {
        match self {
            Self::Log { places, .. } if places.is_sorted() => {}
            Self::Log { places, values } => {
                let mut records: Vec<(Place, Value)> = places.drain(..).zip(values.drain(..)).collect();
                records.sort_by(|(a, _), (b, _)| a.cmp(b));
                (*places, *values) = records.into_iter().unzip();
            }
            Self::Events(all) => events::sort(all),
            Self::Observations(all) => all.sort_by_key(|(id, observation)| (observation.time, *id)),
        }
    }
}
