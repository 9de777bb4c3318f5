//! Reads what has been added to one log. A record that is read twice is stored once, so in doubt it starts over.

use crate::logs::Log;
use crate::{Delivery, Refusal};
use sightline_capture::{Batch, Bookmark, LogReader, LongLines, ReadError};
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
        mut deliver: impl FnMut(Delivery, &Log) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let log = Log::of_file(path);
        let mut file = File::open(path).map_err(ReadError::Io)?;
        let end = file.metadata()?.len();
        if seal(&file, self.offset).as_ref() != Some(&self.seal) {
            *self = Self::default();
        }
        let new_seal = seal(&file, end).filter(|seal| seal.ends_with(b"\n"));
        file.seek(SeekFrom::Start(self.offset))?;
        let rest = file.take(end.saturating_sub(self.offset));
        let reader = match self.bookmark.clone() {
            Some(bookmark) => LogReader::resume(bookmark, rest)?,
            None => LogReader::open(rest)?.placed(log.whereabouts.clone()),
        };
        let mut reader = reader.with_long_lines(LongLines::Skip);
        let begun = self.bookmark.is_some().then(|| reader.identity().clone());
        let warnings = |reader: &LogReader<'_>| {
            let lasting =
                reader.warnings().into_iter().filter(|warning| !warning.contains(sightline_capture::UNFINISHED));
            self.warnings.iter().cloned().chain(lasting).take(100).collect::<Vec<_>>()
        };
        let mut told = self.warnings.clone();
        // A last line that was skipped leaves a warning, and no record for it to go with.
        let bare = |reader: &LogReader<'_>| Batch { identity: reader.identity().clone(), records: Vec::new() };
        while let Some(mut batch) = reader.next_batch()?.or_else(|| (told != warnings(&reader)).then(|| bare(&reader)))
        {
            log.add_side_files(&mut batch);
            told = warnings(&reader);
            let continues = begun.as_ref() == Some(&batch.identity);
            match deliver(Delivery { batches: vec![batch], warnings: Some(told.clone()), continues }, &log) {
                // The session has been deleted, and its end alone would mislead.
                Err(error) if continues && error.downcast_ref::<Refusal>().is_some_and(|it| it.status == 404) => {
                    *self = Self::default();
                    return self.catch_up(path, deliver);
                }
                outcome => outcome?,
            }
        }
        // A half-written line is read again when it is whole.
        if let Some((seal, bookmark)) = new_seal.zip(reader.bookmark()) {
            *self = Self { offset: end, bookmark: Some(bookmark), seal, warnings: told };
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(number: u32) -> String {
        format!("{{\"session_id\":\"s\",\"event_id\":\"e{number}\",\"prompt\":\"Go on\"}}\n")
    }

    /// The ids of the records that are delivered once the file has this text.
    fn delivered(tail: &mut Tail, file: &Path, text: &str) -> Vec<String> {
        std::fs::write(file, text).unwrap();
        let mut ids = Vec::new();
        let deliver = |delivery: Delivery, _: &Log| {
            ids.extend(delivery.batches.into_iter().flat_map(|batch| batch.records).map(|record| record.id));
            Ok(())
        };
        tail.catch_up(file, deliver).unwrap();
        ids
    }

    #[test]
    fn what_is_added_is_delivered_once_its_line_is_whole() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut tail = Tail::default();
        let text = line(1) + &line(2);
        assert_eq!(delivered(&mut tail, file.path(), &line(1)), ["e1"]);
        assert_eq!(delivered(&mut tail, file.path(), &text[..text.len() - 9]), [""; 0]);
        assert_eq!(delivered(&mut tail, file.path(), &text), ["e2"]);
        assert_eq!(delivered(&mut tail, file.path(), &text), [""; 0]);
    }

    #[test]
    fn a_file_that_was_rewritten_is_read_from_its_start() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut tail = Tail::default();
        delivered(&mut tail, file.path(), &line(1));
        assert_eq!(delivered(&mut tail, file.path(), &(line(2) + &line(3))), ["e2", "e3"]);
    }

    #[test]
    fn what_could_not_be_delivered_is_read_again() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut tail = Tail::default();
        std::fs::write(file.path(), line(1)).unwrap();
        assert!(tail.catch_up(file.path(), |_, _| anyhow::bail!("the server is away")).is_err());
        assert_eq!(delivered(&mut tail, file.path(), &line(1)), ["e1"]);
    }
}
