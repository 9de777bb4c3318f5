//! Notes on a change's lines.

use super::Change;
use crate::line_notes::subject_of;
use crate::{Error, Reader, Result};
use sightline_model::{Correction, Entry, NotedLine, in_force};
use sightline_screen::pages::changes::ShownNote;
use sightline_screen::pages::requests::NewRemark;

impl Change {
    /// The position of the hunk at or near a line, and the number that the line has now.
    fn find_line(&self, line: &NotedLine) -> Option<(usize, u32)> {
        let files = self.diff.files.iter().enumerate().filter(|(_, file)| file.path() == line.path);
        let rows =
            files.flat_map(|(position, file)| file.rows.iter().enumerate().map(move |(at, row)| (position, at, row)));
        let same = rows.filter(|&(file, _, row)| {
            let text = self.diff.files[file].text(row);
            let is_same =
                text == line.quote || line.quote.strip_suffix('…').is_some_and(|start| text.starts_with(start));
            is_same && row.place().is_removed == line.is_removed
        });
        let (file, at, row) = same.min_by_key(|(.., row)| row.place().number.abs_diff(line.number))?;
        Some((self.diff.hunk_near(file, at)?, row.place().number))
    }

    /// Those on its sessions' work or its branch; and of those that name neither, the ones on a line that it has.
    fn shown_note(&self, correction: &Correction) -> Option<ShownNote> {
        let Entry::LineNote { line, text } = &correction.entry else { return None };
        let is_on_branch =
            self.heading.branch.as_ref().is_some_and(|branch| line.branch.as_ref() == Some(&branch.name));
        let is_own = correction.session.as_ref().is_some_and(|session| self.sessions.contains(session));
        let is_loose = correction.session.is_none() && line.branch.is_none();
        let found = (is_on_branch || is_own || is_loose).then(|| self.find_line(line))?;
        (found.is_some() || is_own && !self.left_out.contains(&line.path)).then(|| ShownNote {
            id: correction.id,
            author: correction.author.clone(),
            time: correction.time,
            text: text.clone(),
            line: NotedLine { number: found.map_or(line.number, |(_, number)| number), ..line.clone() },
            hunk: found.map(|(hunk, _)| self.diff.hunks[hunk].id),
            was_told: false,
        })
    }

    pub(super) fn notes(&self, reader: &Reader) -> Result<Vec<ShownNote>> {
        let history = reader.wait(reader.corrections(&self.heading.repository))?;
        let mut notes: Vec<ShownNote> = in_force(&history).into_iter().filter_map(|it| self.shown_note(it)).collect();
        let told =
            reader.wait(reader.store.subjects_told(&Vec::from_iter(notes.iter().map(|it| subject_of(it.id)))))?;
        notes.iter_mut().for_each(|note| note.was_told = told.contains(&subject_of(note.id)));
        Ok(notes)
    }
}

/// A note on a symbol is about the code that the page of code shows.
pub fn add_remark(reader: &Reader, NewRemark { repository, session, author, entry }: NewRemark) -> Result<Correction> {
    let (repository, _) = reader.find_repository(&repository)?;
    if let Entry::Note { symbol, .. } = &entry {
        return crate::pages::code::view_with_symbol(reader, &repository, symbol)?.correct(reader, &author, entry);
    } else if !matches!(entry, Entry::LineNote { .. } | Entry::Undo { .. }) {
        return Err(Error::Invalid("this takes a note on a symbol or a line, or the undoing of an entry".into()));
    }
    // A review may name a session that is not stored.
    let stored = session.as_ref().map(|session| reader.wait(reader.store.session(session))).transpose()?.flatten();
    let entry = entry.try_map(|symbol| Err(Error::NotFound(format!("no symbol is called `{symbol}`"))))?;
    reader.wait(reader.sessions.knowledge().correct(&repository, stored.as_ref().map(|row| &row.id), &author, entry))
}
