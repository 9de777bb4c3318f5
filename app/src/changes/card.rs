//! One hunk: its lines with their findings and notes, and beside them why it was written and what it reaches.

use super::beside::beside;
use super::findings::finding;
use super::lines::{Layout, diff_lines, place_of};
use super::notes;
use super::state::{ChangeState, Noting};
use crate::erasing::Erase;
use crate::parts::*;
use leptos::prelude::*;
use sightline_model::RepositoryId;
use sightline_model::text::count;
use sightline_screen::Address;
use sightline_screen::pages::changes::{DiffLine, HunkCard, LinePlace, ShownNote};
use std::sync::Arc;

const CONTEXT_AT_A_CLICK: usize = 20;

fn naming(repository: &RepositoryId, hunk: &HunkCard, state: Option<ChangeState>) -> Vec<Slot> {
    let name = match &hunk.symbol {
        Some(symbol) => symbol_link("name", repository, symbol),
        None => styled("name", &ticked(&hunk.name)),
    };
    let place = if hunk.lines.is_empty() { hunk.path.clone() } else { format!("{}:{}", hunk.path, hunk.line) };
    let in_file = match *repository == RepositoryId::NONE {
        true => text(&place),
        false => {
            anchor("", Address::of_code(repository, &hunk.path).with("line", hunk.line).href(), None, place.erased())
        }
    };
    let gist = (!hunk.gist.is_empty()).then(|| text(&format!(" · {}", hunk.gist)));
    let moved = hunk.moved.as_ref().map(|(place, other)| {
        let words = format!(" · other end: {place}");
        state.map_or_else(|| text(&words), |state| link("moved", &words, &state.link_to(*other)))
    });
    vec![Some(name), Some(boxed("facts muted", vec![Some(in_file), gist, moved]))]
}

/// A finding with no line, or with one that is not shown, stands at the end.
fn findings_at(hunk: &HunkCard, lines: &[&DiffLine], place: Option<LinePlace>, state: Option<ChangeState>) -> Slot {
    let own =
        hunk.findings.iter().filter(|it| it.line.filter(|&line| lines.iter().any(|it| it.place() == line)) == place);
    each(own.map(|it| finding(it, state, None)))
}

/// For an export.
#[cfg(feature = "ssr")]
pub(crate) fn still_card(repository: &RepositoryId, hunk: &HunkCard) -> AnyView {
    let lines: Vec<&DiffLine> = hunk.lines.iter().collect();
    let code = diff_lines(&lines, Layout::Unified, &|place| findings_at(hunk, &lines, place, None));
    let content = vec![
        Some(boxed("lines", vec![hunk.omission.as_deref().and_then(aside), Some(code)])),
        Some(beside(repository, hunk)),
    ];
    boxed(
        "box hunk-card",
        vec![Some(boxed("box-head", naming(repository, hunk, None))), Some(boxed("hunk-body", content))],
    )
}

pub(super) fn card(hunk: Arc<HunkCard>, state: ChangeState) -> AnyView {
    let id = hunk.id;
    let repository = state.page.read().heading.repository.clone();
    let may_note = state.page.read().rights.may_correct && !hunk.lines.is_empty();
    let is_viewed = Memo::new(move |_| state.viewed.read().contains(&id));
    let mut head = naming(&repository, &hunk, Some(state));
    head.push(may_note.then(|| {
        reactive(move || {
            (!is_viewed.get())
                .then(|| plain_button("add-note", "Note", move || notes::begin(state, Noting { hunk: id, line: None })))
        })
    }));
    head.push(Some(reactive(move || {
        state.toggle_viewed(id).class("viewed").form(if is_viewed.get() { "☑ Viewed" } else { "☐ Viewed" })
    })));
    let body = move || {
        let content = || vec![Some(lines(hunk.clone(), state, may_note)), Some(beside(&repository, &hunk))];
        (!is_viewed.get()).then(|| boxed("hunk-body", untrack(content)))
    };
    view! {
        <article id=format!("hunk-{id}") class="box hunk-card" tabindex="-1" data-mark=id.to_string()>
            {boxed("box-head", head)}
            {reactive(body)}
        </article>
    }
    .erased()
}

/// The unchanged lines on one side of a hunk that the reader has asked for.
#[derive(Clone, Copy)]
struct Context {
    is_above: bool,
    lines: RwSignal<Vec<DiffLine>>,
    fault: RwSignal<Option<String>>,
}

impl Context {
    fn new(is_above: bool) -> Self {
        Self { is_above, lines: RwSignal::default(), fault: RwSignal::default() }
    }

    fn button(self, hunk: &HunkCard, state: ChangeState) -> Slot {
        let shown = self.lines.read().len();
        let left =
            if self.is_above { hunk.rows.start - hunk.file_rows.start } else { hunk.file_rows.end - hunk.rows.end }
                - shown;
        let more = left.min(CONTEXT_AT_A_CLICK);
        // All of that side is asked for each time, so a second click before the answer does no harm.
        let rows = if self.is_above {
            hunk.rows.start - shown - more..hunk.rows.start
        } else {
            hunk.rows.end..hunk.rows.end + shown + more
        };
        let keys = [("around", hunk.position), ("from", rows.start), ("to", rows.end)]
            .map(|(key, value)| (key, value.to_string()));
        let expand = move || {
            state.ask_for("lines", &keys, move |lines: Result<Vec<DiffLine>, String>| {
                self.fault.set(lines.map(|lines| self.lines.set(lines)).err());
            });
        };
        let name = self.fault.get().unwrap_or_else(|| {
            format!("Show {} {}", count(more, "line"), if self.is_above { "above" } else { "below" })
        });
        (more > 0 && !hunk.lines.is_empty()).then(|| plain_button("expand", &name, expand))
    }
}

fn lines(hunk: Arc<HunkCard>, state: ChangeState, may_note: bool) -> AnyView {
    let id = hunk.id;
    let [above, below] = [true, false].map(Context::new);
    let own_notes = Memo::new(move |_| {
        state.page.read().notes.iter().filter(|note| note.hunk == Some(id)).cloned().collect::<Vec<ShownNote>>()
    });
    let noting = Memo::new(move |_| state.noting.get().filter(|it| it.hunk == id));
    let content = move || {
        let [before, after] = [above, below].map(|context| context.lines.get());
        let lines: Vec<&DiffLine> = before.iter().chain(&hunk.lines).chain(&after).collect();
        let own_notes = own_notes.get();
        let noting = noting.get();
        let attached = |place: Option<LinePlace>| {
            let is_here =
                |note: &&ShownNote| Some(note.place()).filter(|&own| lines.iter().any(|it| it.place() == own)) == place;
            any_of([
                findings_at(&hunk, &lines, place, Some(state)),
                each(own_notes.iter().filter(is_here).map(|note| notes::note(note, state))),
                noting.filter(|it| it.line == place).map(|_| notes::form(&hunk, &lines, place, state)),
            ])
        };
        let layout = if state.is_split.get() { Layout::Split } else { Layout::Unified };
        let code = untrack(|| diff_lines(&lines, layout, &attached));
        any_of([
            hunk.omission.as_deref().and_then(aside),
            above.button(&hunk, state),
            Some(code),
            below.button(&hunk, state),
        ])
    };
    // One listener serves every line's number.
    let click = move |event: leptos::ev::MouseEvent| {
        if let Some(line) = place_of(&event_target(&event)).filter(|_| may_note) {
            notes::begin(state, Noting { hunk: id, line: Some(line) });
        }
    };
    view! { <div class="lines" class:notable=may_note on:click=click>{reactive(content)}</div> }.erased()
}
