//! The lines of a plain-text log, as they come.

use crate::tail::seal;
use sightline_capture::MAX_LINE_BYTES;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::Duration;

const POLL: Duration = Duration::from_millis(100);

pub enum Line {
    Text(String),
    /// The file has been written anew, and its lines come from the start.
    Rewritten,
}

fn in_background(read: impl FnOnce(&SyncSender<Line>) + Send + 'static) -> Receiver<Line> {
    let (sender, lines) = sync_channel(1000);
    std::thread::spawn(move || read(&sender));
    lines
}

/// With its line break, if it has one.
fn next_line(input: &mut impl BufRead) -> Option<Vec<u8>> {
    let mut line = Vec::new();
    input.take(MAX_LINE_BYTES).read_until(b'\n', &mut line).ok().filter(|&read| read > 0).map(|_| line)
}

fn text(line: &[u8]) -> Line {
    Line::Text(String::from_utf8_lossy(line).trim_end().into())
}

pub fn lines_of_stream(input: impl Read + Send + 'static) -> Receiver<Line> {
    in_background(|sender| {
        let mut input = BufReader::new(input);
        std::iter::from_fn(|| next_line(&mut input)).try_for_each(|line| sender.send(text(&line))).ok();
    })
}

/// A file may grow, be written over or be replaced, so these never end.
pub fn lines_of_file(path: PathBuf) -> Receiver<Line> {
    in_background(move |sender| {
        let mut offset = 0;
        let mut sealed = Some(Vec::new());
        let mut catch_up = || -> anyhow::Result<()> {
            let mut file = File::open(&path)?;
            if sealed.is_none() || seal(&file, offset) != sealed {
                offset = 0;
                sender.send(Line::Rewritten).ok();
            }
            file.seek(SeekFrom::Start(offset))?;
            let mut input = BufReader::new(&file);
            let is_whole = |line: &Vec<u8>| line.ends_with(b"\n") || line.len() as u64 >= MAX_LINE_BYTES;
            while let Some(line) = next_line(&mut input).filter(is_whole) {
                offset += line.len() as u64;
                sender.send(text(&line)).ok();
            }
            sealed = seal(&file, offset);
            Ok(())
        };
        let mut has_warned = false;
        loop {
            match catch_up() {
                Ok(()) => has_warned = false,
                // It may be away for a moment, while it is rotated.
                Err(error) if !std::mem::replace(&mut has_warned, true) => {
                    tracing::warn!(file = %path.display(), "it cannot be read now, and will be tried again: {error:#}");
                }
                Err(_already_told) => {}
            }
            std::thread::sleep(POLL);
        }
    })
}
