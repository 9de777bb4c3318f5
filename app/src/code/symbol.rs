//! One symbol: its code and its history of reasons, and beside them its callers, its impact and its notes.

use super::source::authored;
use crate::browser::splitter;
use crate::changes::{origin_line, remark_action};
use crate::erasing::Erase;
use crate::forms::Field;
use crate::parts::*;
use leptos::prelude::*;
use sightline_model::text::file_name;
use sightline_model::{Correction, Entry, Target};
use sightline_screen::pages::code::{CodePage, PastEdit, SymbolPage};

const NEIGHBOURS_IN_VIEW: usize = 12;

pub(super) fn panes(page: &CodePage, symbol: &SymbolPage) -> AnyView {
    let history = each(symbol.history.iter().map(past_edit)).or_else(|| aside("No stored session has changed it."));
    let neighbours = |title: &str, all: &[(Target, u32)]| {
        let one = |(it, line): &(Target, u32)| {
            row(vec![symbol_link("", &page.repository, it), muted(&format!("{}:{line}", file_name(&it.path)))])
        };
        fold(
            &format!("{title} · {}", all.len()),
            all.len() <= NEIGHBOURS_IN_VIEW,
            list("rows", all.iter().map(one).collect()),
        )
    };
    view! {
        <div class="panes">
            <div class="reading" tabindex="0" role="region" aria-label="Source and history">
                {authored(page, &symbol.source)}
                <div class="blocks">{section("History of reasons, latest first", history)}</div>
            </div>
            {splitter("details", "right")}
            <aside class="details blocks" aria-label="Details" tabindex="0">
                {slots([
                    section("Callers", caller_graph(&page.repository, &symbol.graph)),
                    section("Impact", each(symbol.impact.iter().filter_map(|sentence| line(text(sentence))))),
                    neighbours("Called by", &symbol.callers),
                    neighbours("Calls", &symbol.callees),
                    section("Notes", notes(page, symbol)),
                ])}
            </aside>
        </div>
    }
    .erased()
}

fn past_edit(PastEdit { origin, change, time, diff: hunks }: &PastEdit) -> AnyView {
    let content = slots([
        line(dated(change.past_tense(), *time)),
        Some(origin_line(origin)),
        request_and_reason(origin.request.as_ref(), origin.reason.as_ref()),
        fold("The edit", false, hunks.as_deref().and_then(|hunks| diff(Some(hunks)))),
    ]);
    group("card past-edit", content)
}

fn notes(page: &CodePage, symbol: &SymbolPage) -> Slot {
    let may_correct = page.rights.may_correct;
    let note = |note: &Correction| {
        let entry = note.id;
        let remove = || {
            remark_action(format!("remove {entry}"), page.repository.clone(), None, move |_| Entry::Undo { entry })
                .form("Remove")
        };
        let words = note.entry.text().and_then(typed).or_else(|| line(text(&note.entry.sentence())));
        group("card", slots([words, line(dated(&note.author, Some(note.time))), may_correct.then(remove).flatten()]))
    };
    let id = symbol.graph.symbol.id;
    let add = || {
        let entry = move |values: &[String]| Entry::Note { symbol: id.to_string(), text: values[0].clone() };
        remark_action(format!("note on {id}"), page.repository.clone(), None, entry)
            .with(vec![Field::area("Note on this symbol")])
            .form("Add the note")
    };
    any_of([each(symbol.notes.iter().map(note)), may_correct.then(add).flatten()])
}
