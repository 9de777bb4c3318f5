//! Code, with the session behind each line.

use crate::browser::splitter;
use crate::erasing::Erase;
use crate::parts::*;
use leptos::prelude::*;
use sightline_model::text::{count, one_line};
use sightline_model::{RepositoryId, Target};
use sightline_screen::pages::changes::Origin;
use sightline_screen::pages::code::{AuthoredLines, CodePage, FilePage, Source};
use sightline_screen::{Address, markdown};

const LINE_PIXELS: usize = 20;

pub(super) fn file(page: &CodePage, FilePage { source, symbols }: &FilePage) -> AnyView {
    let symbol = |(symbol, _, changers): &(Target, u32, u32)| {
        let aside = if *changers > 0 { count(*changers, "session") } else { String::new() };
        entry(&ticked(&symbol.name), &aside, &Address::of_symbol(&page.repository, symbol), false)
    };
    view! {
        <div class="panes">
            <nav class="side outline" aria-label="Symbols">
                <div class="entries">{section("Symbols", each(symbols.iter().map(symbol)).or_else(|| aside("This file has none.")))}</div>
            </nav>
            {splitter("side", "left")}
            <div class="reading" tabindex="0" role="region" aria-label="Source">{authored(page, source)}</div>
        </div>
    }
    .erased()
}

pub(super) fn authored(page: &CodePage, Source { stretches, earlier, later }: &Source) -> AnyView {
    let further = |name: &str, line: &Option<u32>| {
        buttons(vec![link("button", name, &Address::of_code(&page.repository, &page.path).with("line", (*line)?))])
    };
    let stretches =
        each(stretches.iter().map(|it| stretch(&page.repository, it))).map(|all| group("box authored", all));
    slots([
        further("Earlier lines", earlier),
        stretches.or_else(|| aside("It has no text that can be shown.")),
        further("Later lines", later),
    ])
}

fn story(origin: &Origin, commit: Slot) -> Slot {
    let gist = origin.reason.as_ref().or(origin.request.as_ref()).map_or(&origin.session.title, |why| &why.text);
    let whole = vec![
        request_and_reason(origin.request.as_ref(), origin.reason.as_ref()),
        Some(crate::changes::origin_line(origin)),
        commit,
    ];
    fold(&one_line(&markdown::as_label(gist), 200), false, Some(boxed("blocks", whole)))
}

fn stretch(repository: &RepositoryId, AuthoredLines { lines, commit, origin }: &AuthoredLines) -> AnyView {
    let commit = commit.as_ref().map(|(id, subject)| {
        paragraph(
            "commit",
            vec![link(
                "muted",
                &format!("`{id:.7}` {}", subject.replace('`', "'")),
                &Address::of_commit(repository, id),
            )],
        )
    });
    let author = match origin {
        Some(origin) => story(origin, commit),
        None => commit.or_else(|| aside("No session")),
    };
    view! {
        <div class="stretch" class:by-agent=origin.is_some() style=format!("--height:{}px", lines.len() * LINE_PIXELS)>
            <div class="writer">{author}</div>
            <div class="code"><div>{source_lines(lines)}</div></div>
        </div>
    }
    .erased()
}
