//! A repository: its map, a file with the session behind each line, or a symbol.

mod map;
mod source;
mod symbol;

use crate::browser::reveal;
use crate::erasing::Erase;
use crate::parts::*;
use crate::place::Place;
use crate::title::PageTitle;
use leptos::prelude::*;
use sightline_screen::Address;
use sightline_screen::pages::code::{CodeContent, CodePage};

pub(crate) fn page(place: Place) -> AnyView {
    let show = move |page: RwSignal<CodePage>| {
        let name =
            Memo::new(move |_| page.with(|page| if page.path.is_empty() { "Code".into() } else { page.path.clone() }));
        // Another file or symbol starts from its top.
        let subject = move || {
            let page = page.read();
            let own = match &page.content {
                CodeContent::Nothing => String::new(),
                CodeContent::Map(map) => map.dependencies.is_some().to_string(),
                CodeContent::File(file) => format!("{:?}", [file.source.earlier, file.source.later]),
                CodeContent::Symbol(symbol) => symbol.graph.symbol.id.to_string(),
            };
            vec![format!("{} {} {own}", page.repository, page.path)]
        };
        Effect::new(move || {
            page.track();
            place
                .address
                .read()
                .parsed::<u32>("line")
                .into_iter()
                .for_each(|line| reveal(&format!(".authored [data-line='{line}']"), "main"));
        });
        view! {
            <PageTitle text=name />
            <header class="summary">{reactive(move || Some(heading(&page.read(), place)))}</header>
            {keyed(subject, move |_| content(page, place))}
        }
        .erased()
    };
    view! { <main class="code-page">{crate::queries::page(move || place.data("code"), show)}</main> }.erased()
}

fn content(page: RwSignal<CodePage>, place: Place) -> AnyView {
    if matches!(page.read().content, CodeContent::Map(_)) {
        return map::panes(page, place);
    }
    reactive(move || {
        let page = page.read();
        match &page.content {
            CodeContent::File(file) => Some(source::file(&page, file)),
            CodeContent::Symbol(symbol) => Some(symbol::panes(&page, symbol)),
            _ => nothing(
                "No code yet",
                "A repository appears here once a session's code has been found. Import a log with `--repo DIR`, or name its clone in the inbox.",
            ),
        }
    })
}

fn heading(page: &CodePage, place: Place) -> AnyView {
    if matches!(page.content, CodeContent::Nothing) {
        return slots([title("Code")]);
    }
    let heat = place.get("heat");
    let crumb = |name: &str, path: &str| {
        anchor("", Address::of_code(&page.repository, path).with("heat", &heat).href(), None, name.to_owned().erased())
    };
    let mut crumbs = vec![crumb(&page.name, "")];
    let ends = page.path.match_indices('/').map(|(end, _)| end).chain([page.path.len()]).filter(|&end| end > 0);
    for path in ends.map(|end| &page.path[..end]) {
        crumbs.extend([muted(" / "), crumb(sightline_model::text::file_name(path), path)]);
    }
    if let CodeContent::Symbol(symbol) = &page.content {
        crumbs.extend([muted(" › "), text(&symbol.graph.symbol.name)]);
    }
    let repositories = page.repositories.iter().map(|it| (it.value.clone(), it.name.clone())).collect();
    let chosen = page.repositories.iter().find(|it| it.value == page.repository.as_str() || it.value == page.name);
    slots([
        Some(boxed("task", vec![Some(view! { <h1>{crumbs}</h1> }.erased()), aside(&page.version)])),
        chosen
            .filter(|_| page.repositories.len() > 1)
            .map(|it| picker("Repository", &Address::at("/code"), "repository", &it.value, repositories)),
    ])
}
