//! Reviewers' notes on lines, on their way back to the agent.

use crate::{Reader, Result};
use sightline_model::text::shorten;
use sightline_model::{Correction, Entry, SessionSummary, in_force};

/// A hook tells the agent this much at once, and the rest at its next call.
const CHARACTERS_AT_ONCE: usize = 6000;

/// By which a note is known to have been told.
pub(crate) fn subject_of(note: i64) -> String {
    format!("note {note}")
}

/// Those on what a session wrote, or on its branch: each id, with the note as the agent is told it.
pub(crate) fn open_for(history: &[Correction], session: &SessionSummary) -> Vec<(i64, String)> {
    let told = |correction: &Correction| {
        let Entry::LineNote { line, text } = &correction.entry else { return None };
        let is_on_its_branch = line.branch.is_some() && line.branch == session.branch;
        let is_for_it = is_on_its_branch || correction.session.as_ref() == Some(&session.id);
        is_for_it.then(|| (correction.id, format!("[{}] {}", correction.author, line.with_note(text))))
    };
    in_force(history).into_iter().filter_map(told).collect()
}

/// Those that no agent has been told yet. They count as told from now on.
pub(crate) async fn take_untold(
    reader: &Reader,
    history: &[Correction],
    session: &SessionSummary,
) -> Result<Vec<String>> {
    let notes = open_for(history, session);
    let subjects: Vec<String> = notes.iter().map(|&(id, _)| subject_of(id)).collect();
    let told = if subjects.is_empty() { Vec::new() } else { reader.store.subjects_told(&subjects).await? };
    let mut taken: Vec<String> = Vec::new();
    for (subject, (_, note)) in subjects.iter().zip(notes).filter(|(subject, _)| !told.contains(subject)) {
        if !taken.is_empty() && taken.iter().chain([&note]).map(String::len).sum::<usize>() > CHARACTERS_AT_ONCE {
            break;
        }
        if reader.sessions.knowledge().note_guidance(&session.id, subject, std::time::Duration::ZERO).await? {
            taken.push(shorten(&note, CHARACTERS_AT_ONCE));
        }
    }
    Ok(taken)
}
