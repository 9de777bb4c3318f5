//! The side pane of a change: its order, and its hunks by name.

use super::state::ChangeState;
use crate::browser::keep_in_view;
use crate::erasing::Erase;
use crate::parts::*;
use leptos::prelude::*;
use sightline_screen::pages::changes::{HunkOrder, OutlineEntry};

const ENTRIES_IN_A_PART: usize = 40;
const ENTRY_PIXELS: u32 = 28;
const KEYS: [(&str, &str); 5] =
    [("j", "next"), ("k", "previous"), ("v", "viewed"), ("n", "add a note"), ("s", "split")];

pub(super) fn pane(state: ChangeState) -> AnyView {
    let heights = Memo::new(move |_| {
        state.outline.read().chunks(ENTRIES_IN_A_PART).map(|it| it.len() as u32 * ENTRY_PIXELS).collect()
    });
    let part = move |position: usize, is_near: RwSignal<bool>| {
        let entries = Memo::new(move |before: Option<&Vec<OutlineEntry>>| {
            let outline = state.outline.read();
            let own = outline.chunks(ENTRIES_IN_A_PART).nth(position).unwrap_or_default();
            let was_drawn = position == 0 || before.is_some_and(|it| !it.is_empty());
            let is_wanted =
                was_drawn || is_near.get() || own.iter().any(|entry| Some(entry.hunk) == state.current.get());
            if is_wanted { own.to_vec() } else { Vec::new() }
        });
        reactive(move || each(entries.read().iter().map(|entry| named(entry, state))))
    };
    Effect::new(move || state.current.get().into_iter().for_each(|hunk| keep_in_view(&format!("#entry-{hunk}"))));
    view! {
        <nav class="side outline" aria-label="Hunks">
            {reactive(move || Some(settings(state)))}
            <div class="entries">{in_parts("entries", heights, 1, part)}</div>
            {crate::keys::help(&KEYS)}
        </nav>
    }
    .erased()
}

fn settings(state: ChangeState) -> AnyView {
    let page = state.page.read();
    let address = state.place.address.read().without("hunk");
    let order = |(order, word): (HunkOrder, &str)| {
        Some(switch(&format!("By {word}"), &address.with("order", word), page.order == order))
    };
    let is_narrowed = address.get("only") == "new";
    let viewed = state.viewed.read().len();
    let ways = vec![
        Some(switch("Split", &address.toggling("diff", "split"), state.is_split.get())),
        (viewed > 0 || is_narrowed).then(|| switch("Only what is new", &address.toggling("only", "new"), is_narrowed)),
        Some(muted(&match page.files_to_come {
            0 => format!("{viewed} of {} viewed", page.hunks),
            files => format!("Reading {files} more files…"),
        })),
    ];
    let parts = vec![Some(boxed("segments", HunkOrder::ALL.map(order).into())), Some(boxed("buttons", ways))];
    boxed("filters", parts)
}

fn named(entry: &OutlineEntry, state: ChangeState) -> AnyView {
    let &OutlineEntry { hunk, level, batch, .. } = entry;
    let tag = entry.tag.clone();
    let is_viewed = Memo::new(move |_| state.viewed.read().contains(&hunk));
    let sign = move || match level {
        _ if is_viewed.get() => Some(hinted("muted", "✓", Some("Viewed".into()))),
        Some(level) => Some(hinted(level.as_str(), level.shape(), Some("It has a finding".into()))),
        None => Some(muted(&tag)),
    };
    // The address may have this hunk already, and then following the link would change nothing.
    let turn = move |_| batch.into_iter().for_each(|batch| state.turn_to(hunk, batch));
    view! {
        {entry.heading.as_ref().map(|words| view! { <h2 class="caption" title=words.clone()>{words.clone()}</h2> })}
        <a id=format!("entry-{hunk}") class="entry" class:muted=batch.is_none() class:on=move || state.current.get() == Some(hunk)
            title=entry.name.clone() href=move || state.address_of(hunk, batch.is_none()).href() on:click=turn>
            <code class="name">{entry.name.clone()}</code>
            {reactive(sign)}
        </a>
    }
    .erased()
}
