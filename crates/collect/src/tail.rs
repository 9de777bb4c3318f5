//! Reads what has been added to one log. A record that is read twice is stored once, so in doubt it starts over.

use sightline_capture::{Bookmark, LogReader, ReadError};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::path::Path;

const SEAL_BYTES: u64 = 512;

#[derive(Default)]
pub(crate) struct Tail {
    /// The end of the last whole line that has been delivered.
    offset: u64,
    bookmark: Option<Bookmark>,
    /// The first bytes, and those before `offset`: if they differ, the file was rewritten.
    seal: Vec<u8>,
    warnings: Vec<String>,
}

pub(crate) fn seal(file: &File, end: u64) -> Option<Vec<u8>> {
    let length = end.min(SEAL_BYTES);
    let mut bytes = vec![0; 2 * length as usize];
    let (start, rest) = bytes.split_at_mut(length as usize);
    file.read_exact_at(start, 0).and_then(|()| file.read_exact_at(rest, end - length)).ok().map(|()| bytes)
}

impl Tail {
    /// Gives each new batch to `deliver`, with the file's warnings so far. After an error, the same is read again.
    pub fn catch_up(
        &mut self,
        path: &Path,
        mut deliver: impl FnMut(sightline_capture::Batch, Vec<String>) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let mut file = File::open(path).map_err(ReadError::Io)?;
        let end = file.metadata()?.len();
        if seal(&file, self.offset).as_ref() != Some(&self.seal) {
            *self = Self::default();
        }
        let new_seal = seal(&file, end).filter(|seal| seal.ends_with(b"\n"));
        file.seek(SeekFrom::Start(self.offset))?;
        let rest = file.take(end.saturating_sub(self.offset));
        let mut reader = match self.bookmark.clone() {
            Some(bookmark) => LogReader::resume(bookmark, rest)?,
            None => LogReader::open(rest)?.named(crate::logs::id_in_name(path)),
        };
        let warnings = |reader: &LogReader<'_>| {
            let lasting =
                reader.warnings().into_iter().filter(|warning| !warning.contains(sightline_capture::UNFINISHED));
            self.warnings.iter().cloned().chain(lasting).take(100).collect::<Vec<_>>()
        };
        while let Some(batch) = reader.next_batch()? {
            deliver(batch, warnings(&reader))?;
        }
        // A half-written line is read again when it is whole.
        if let Some((seal, bookmark)) = new_seal.zip(reader.bookmark()) {
            *self = Self { offset: end, bookmark: Some(bookmark), seal, warnings: warnings(&reader) };
        }
        Ok(())
    }
}
