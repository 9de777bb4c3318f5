//! Notes on lines, which go back to the agent.

use super::state::{ChangeState, Noting};
use crate::browser::{Preference, copy_button, focus};
use crate::erasing::Erase;
use crate::forms::{Action, Field, Request};
use crate::parts::*;
use leptos::prelude::*;
use sightline_model::text::{count, file_name, one_line};
use sightline_model::{Entry, NotedLine, RepositoryId, SessionId};
use sightline_screen::pages::changes::{DiffLine, HunkCard, LinePlace, ShownNote, as_prompt};
use sightline_screen::pages::requests::NewRemark;

/// `entry` takes the values of the fields.
pub(crate) fn remark_action(
    name: String,
    repository: RepositoryId,
    session: Option<SessionId>,
    entry: impl Fn(&[String]) -> Entry<String> + Send + Sync + 'static,
) -> Action {
    Action::new(name, move |values| {
        let entry = entry(values);
        let question = matches!(entry, Entry::Undo { .. }).then(|| "Remove this note?".into());
        let remark = NewRemark {
            repository: repository.clone(),
            session: session.clone(),
            author: Preference::Author.get(),
            entry,
        };
        Request::new("/api/forms/remark", &remark).asking(question)
    })
}

pub(super) fn begin(state: ChangeState, noting: Noting) {
    state.noting.set(Some(noting));
    let line = noting.line.map(|it| it.to_string()).unwrap_or_default();
    focus(&format!("#hunk-{} .note[data-line='{line}'] textarea", noting.hunk));
}

/// With no place, it asks which of the lines is meant.
pub(super) fn form(hunk: &HunkCard, lines: &[&DiffLine], place: Option<LinePlace>, state: ChangeState) -> AnyView {
    let heading = &state.page.read_untracked().heading;
    let noted = |line: &&DiffLine| {
        let LinePlace { number, is_removed } = line.place();
        let branch = heading.branch.as_ref().map(|branch| branch.name.clone());
        NotedLine { path: hunk.path.clone(), number, is_removed, quote: line.text(), branch }
    };
    let candidates: Vec<&DiffLine> =
        lines.iter().copied().filter(|it| place.map_or(it.is_changed(), |place| it.place() == place)).collect();
    let option = |(position, line): (usize, &&DiffLine)| {
        let sign = if line.new.is_some() { "+" } else { "−" };
        (position.to_string(), format!("{sign}{}  {}", line.place().number, one_line(&line.text(), 70)))
    };
    let choice = place.is_none().then(|| Field::choice("Line", candidates.iter().enumerate().map(option).collect()));
    let candidates: Vec<NotedLine> = candidates.iter().map(noted).collect();
    if candidates.is_empty() {
        return ().erased();
    }
    let entry = move |values: &[String]| {
        let chosen = values.get(1).and_then(|position| candidates.get(position.parse::<usize>().ok()?));
        Entry::LineNote { line: chosen.unwrap_or(&candidates[0]).clone(), text: values[0].clone() }
    };
    let own_session = state.asked.read_untracked().given("session").map(SessionId::from);
    let session = own_session.or(hunk.origins.first().map(|origin| origin.session.id.clone()));
    let line = place.map(|it| it.to_string()).unwrap_or_default();
    let close = move || _ = state.noting.try_set(None);
    let action = remark_action(format!("note {} {line}", hunk.id), heading.repository.clone(), session, entry)
        .with([Field::area("Note for the agent")].into_iter().chain(choice).collect())
        .class("on")
        .then(move |_| close());
    let leave = move |event: leptos::ev::KeyboardEvent| _ = (event.key() == "Escape").then(close);
    view! { <div class="note writing" data-line=line on:keydown=leave>{action.form("Add the note")}{plain_button("", "Cancel", close)}</div> }.erased()
}

fn delivery(note: &ShownNote) -> &'static str {
    if note.was_told { "the agent has been told" } else { "goes to the agent" }
}

pub(super) fn note(note: &ShownNote, state: ChangeState) -> AnyView {
    let page = state.page.read_untracked();
    let entry = note.id;
    let remove = || {
        remark_action(format!("remove {entry}"), page.heading.repository.clone(), None, move |_| Entry::Undo { entry })
            .form("Remove")
    };
    let head = vec![
        Some(text("Note")),
        Some(boxed("facts", vec![Some(dated(&format!("{} · {}", note.author, delivery(note)), Some(note.time)))])),
        page.rights.may_correct.then(remove).flatten(),
    ];
    boxed("note", vec![Some(boxed("finding-head", head)), Some(boxed("typed", vec![Some(note.text.clone().erased())]))])
}

pub(super) fn for_the_agent(notes: &[ShownNote]) -> Slot {
    let listed = |note: &ShownNote| {
        let place = ticked(&format!("{}:{}", file_name(&note.line.path), note.line.number));
        row(vec![
            text(&place),
            muted(if note.hunk.is_some() { delivery(note) } else { "its line has changed" }),
            text(&note.text),
        ])
    };
    let rows = list("rows", notes.iter().map(listed).collect())?;
    let prompt = as_prompt(notes);
    let content = slots([
        aside(
            "An agent whose hooks run with `--guide` is told at its next step, and MCP's `missed` lists them. For any other, paste the prompt.",
        ),
        buttons(vec![copy_button("Copy as one prompt", "Copied", move || prompt.clone())]),
        Some(rows),
    ]);
    menu("notes", &format!("Send {} to the agent", count(notes.len(), "note")), Some(content))
}
