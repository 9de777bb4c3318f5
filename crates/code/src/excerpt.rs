//! The text that a grammar is given: a whole file, or the code inside one, at the file's own lines.

use crate::name::Name;
use std::borrow::Cow;

pub(crate) struct Code<'a> {
    pub text: Cow<'a, str>,
    /// For each line of the file, where in `text` it begins.
    pub line_starts: Vec<u32>,
    /// The line and the hash of each piece that has a meaning and is not in `text`, such as markup.
    pub left_out: Vec<(u32, Name)>,
    /// The line of a fault that was found before parsing.
    pub first_error: Option<u32>,
    pub has_typed_script: bool,
}

fn line_ends(text: &str) -> impl Iterator<Item = usize> {
    memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1)
}

impl<'a> Code<'a> {
    pub fn whole(text: &'a str) -> Self {
        let line_starts = std::iter::once(0).chain(line_ends(text).map(|at| at as u32)).collect();
        Self { text: text.into(), line_starts, left_out: Vec::new(), first_error: None, has_typed_script: false }
    }
}

/// Makes `Code` in one pass over a file. Positions are the file's bytes, and one that has been passed is ignored.
pub(crate) struct Excerpt<'a> {
    file: &'a str,
    position: usize,
    code: Code<'static>,
}

impl<'a> Excerpt<'a> {
    pub fn of(file: &'a str) -> Self {
        Self { file, position: 0, code: Code::whole("") }
    }

    fn take(&mut self, end: usize) -> &'a str {
        let taken = self.file.get(self.position..end).unwrap_or_default();
        self.position += taken.len();
        taken
    }

    fn line(&self) -> u32 {
        self.code.line_starts.len() as u32
    }

    pub fn copy_to(&mut self, end: usize) {
        let copied = self.take(end);
        let start = self.code.text.len();
        self.code.line_starts.extend(line_ends(copied).map(|at| (start + at) as u32));
        self.write(copied);
    }

    /// Passes over what means nothing.
    pub fn skip_to(&mut self, end: usize) -> &'a str {
        let skipped = self.take(end);
        let start = self.code.text.len() as u32;
        self.code.line_starts.extend(line_ends(skipped).map(|_| start));
        skipped
    }

    /// Passes over what the grammar cannot read, so that a change to it is still seen as one.
    pub fn leave_out_to(&mut self, end: usize) {
        let line = self.line();
        let words = self.skip_to(end).split_whitespace();
        if words.clone().next().is_some() {
            self.code.left_out.push((line, words.map(Name::of).collect()));
        }
    }

    /// Adds text to the current line, even if it has line breaks.
    pub fn write(&mut self, text: &str) {
        self.code.text.to_mut().push_str(text);
    }

    pub fn note_error(&mut self) {
        self.code.first_error = self.code.first_error.or(Some(self.line()));
    }

    pub fn finish(mut self) -> Code<'static> {
        self.leave_out_to(self.file.len());
        self.code
    }
}
