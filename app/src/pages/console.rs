//! The page for trying GraphQL.

use super::column;
use crate::erasing::Erase;
use crate::forms::{Action, Request};
use crate::parts::*;
use crate::place::Place;
use crate::queries::{page, parse};
use leptos::prelude::*;
use sightline_model::Verdict;
use sightline_screen::pages::tools::{ConsoleAnswer, ConsolePage, QueryFault};
use std::time::Duration;

const TYPING_PAUSE: Duration = Duration::from_millis(300);

#[derive(serde::Serialize)]
struct Asked {
    query: String,
}

pub(crate) fn console(place: Place) -> AnyView {
    column("Query", "query-page", page(|| "/api/pages/query".into(), move |page| content(page, place)))
}

/// The query is kept in the address. It is not run by opening a link, since it may be a mutation.
fn content(page: RwSignal<ConsolePage>, place: Place) -> AnyView {
    let first_example =
        move || page.read_untracked().examples.first().map(|(_, query)| query.clone()).unwrap_or_default();
    let in_address = Memo::new(move |_| place.address.read().given("query").unwrap_or_else(first_example));
    let query = RwSignal::new(in_address.get());
    let answer = RwSignal::new(None::<Result<ConsoleAnswer, String>>);
    Effect::new(move || {
        if place.address.read().given("query").is_some_and(|named| named != query.read_untracked().trim()) {
            query.set(in_address.get());
            answer.set(None);
        }
    });
    let mut keep =
        debounce(TYPING_PAUSE, move |()| place.replace(&untrack(|| place.with("query", &query.read()).href())));
    let edit = move |event| {
        query.set(event_target_value(&event));
        keep(());
    };
    let run = Action::new("query".into(), move |_| Request::new("/api/forms/query", &Asked { query: query.get() }))
        .class("on")
        .then(move |json| _ = answer.try_set(Some(parse(json))));
    let by_key = run.clone();
    let run_by_key = move |event: leptos::ev::KeyboardEvent| {
        _ = (event.key() == "Enter" && (event.ctrl_key() || event.meta_key())).then(|| by_key.send())
    };
    let example = move |(name, example): &(String, String)| {
        switch(name, &place.with("query", example), *in_address.read() == example.trim())
    };
    view! {
        {aside("GraphQL, as `sightline query` and `POST /graphql` take it. Unless a query names a session or a repository, it is about the latest.")}
        {reactive(move || buttons(page.read().examples.iter().map(example).collect()))}
        <textarea aria-label="Query" rows="10" spellcheck="false" prop:value=query on:input=edit on:keydown=run_by_key></textarea>
        {run.form("Run")}
        <div class="answer" aria-live="polite">{reactive(move || answered(answer.read().as_ref()?))}</div>
        {fold("Schema", false, plain(&page.read().schema))}
    }
    .erased()
}

fn answered(answer: &Result<ConsoleAnswer, String>) -> Slot {
    let fault = |QueryFault { message, place }: &QueryFault| slots([banner(Verdict::Red, message), plain(place)]);
    match answer {
        Ok(ConsoleAnswer { faults, data }) => any_of([each(faults.iter().map(fault)), plain(data)]),
        Err(message) => banner(Verdict::Red, message),
    }
}
