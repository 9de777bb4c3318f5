//! While one step is read, the scene of the one that is likely to come next is worked out.

use super::state::{SessionState, Shown};
use leptos::prelude::*;
use std::time::Duration;

/// Long enough for the step that is shown to reach the screen, and for a key that is held down to repeat.
const PAUSE: Duration = Duration::from_millis(50);

pub(super) fn keep_upcoming(state: SessionState) {
    let shown_step = Memo::new(move |_| state.shown.read().selection.step);
    let has_session = Memo::new(move |_| state.revision().is_some());
    Effect::new(move |step_before: Option<Option<u32>>| {
        let step = shown_step.get();
        let goes_back = step < step_before.flatten();
        if step.is_some()
            && has_session.get()
            && let Ok(timer) = set_timeout_with_handle(move || state.upcoming.set(upcoming(state, goes_back)), PAUSE)
        {
            on_cleanup(move || timer.clear());
        }
        step
    });
}

fn upcoming(state: SessionState, goes_back: bool) -> Option<Shown> {
    let moves = state.outline.read_untracked().moves;
    let step = if goes_back { moves.previous } else { moves.next }?;
    let selection = state.selection.read_untracked().scrubbed_to(step);
    let scene = state.replica.read_untracked().scene(&selection)?.ok()?;
    Some(Shown { selection, scene })
}
