//! The search page, and the palette's suggestions.

use super::{chosen, moment};
use crate::{Error, Reader, Result};
use sightline_model::text::{file_name, one_line};
use sightline_model::*;
use sightline_screen::Address;
use sightline_screen::pages::tools::{Hit, HitSort, SearchOutcome, SearchPage};
use sightline_screen::words::agent_name;

pub const HITS_OF_A_SORT: usize = 30;
const SUGGESTIONS_OF_A_SORT: usize = 5;

pub fn search_of(address: &Address) -> Result<Search> {
    Ok(Search {
        text: address.get("q").into(),
        session: address.given("session").map(Into::into),
        repository: address.given("repo"),
        entity: address.given("entity"),
        action: chosen(address, "action")?,
        path: address.get("path").replace('\\', "/").trim_start_matches("./").into(),
        since: moment(address, "since")?,
        until: moment(address, "until")?,
    })
}

fn hit(sort: HitSort, title: String, to: Option<Address>, aside: String) -> Hit {
    Hit {
        sort,
        title,
        href: to.map(|it| it.href()).unwrap_or_default(),
        aside,
        time: None,
        snippet: Snippet::default(),
    }
}

/// Within a session a symbol opens in its graph, and otherwise on its own page.
fn hits(found: Found, is_in_session: bool) -> Vec<Hit> {
    let within = |title: &str| if is_in_session { String::new() } else { format!("{} · ", one_line(title, 40)) };
    let symbols = found.symbols.into_iter().map(|FoundSymbol { session_id, symbol, kind, attention }| {
        let to = match is_in_session {
            true => Address::of_session(&session_id).with("focus", symbol.id),
            false => {
                Address::at("/code").with("session", session_id).with("path", &symbol.path).with("symbol", symbol.id)
            }
        };
        let name = if kind == SymbolKind::File { file_name(&symbol.path) } else { &symbol.name };
        hit(HitSort::Symbol, format!("`{name}`"), Some(to), format!("{} · {attention}", symbol.path))
    });
    let sessions = found.sessions.into_iter().map(|it| {
        let aside = it.repository.unwrap_or_else(|| agent_name(&it.format));
        Hit { time: it.ended, ..hit(HitSort::Session, it.title, Some(Address::of_session(&it.id)), aside) }
    });
    let instances = found.instances.into_iter().map(|(_, it)| {
        let property = |(name, value): (&String, &serde_json::Value)| {
            format!("{name}: {}", value.as_str().map_or(value.to_string(), str::to_owned))
        };
        let properties = one_line(&Vec::from_iter(it.properties.iter().map(property)).join(" · "), 300);
        let snippet = Snippet { snippet: properties, marks: Vec::new() };
        Hit { snippet, ..hit(HitSort::Instance, format!("`{}`", it.name), None, it.type_name) }
    });
    let notes = found.notes.into_iter().map(|it| {
        let to = it.session_id.map(|session| Address::of_session(&session).with("panel", "corrections"));
        Hit { time: Some(it.time), snippet: it.snippet, ..hit(HitSort::Note, it.about, to, it.author) }
    });
    let messages = found.messages.into_iter().map(|it| {
        let to = Address::of_message(&it.session_id, it.number);
        let title = format!("{}{}", within(&it.session_title), it.kind);
        Hit {
            time: it.time,
            snippet: it.snippet,
            ..hit(HitSort::Message, title, Some(to), format!("message {}", it.number))
        }
    });
    let steps = found.steps.into_iter().map(|it| {
        let to = Address::of_step(&it.session_id, it.step.number);
        let aside = format!("{}step {}", within(&it.session_title), it.step.number);
        Hit { snippet: it.snippet, ..hit(HitSort::Step, it.step.sentence, Some(to), aside) }
    });
    symbols.chain(sessions).chain(instances).chain(notes).chain(messages).chain(steps).collect()
}

pub fn suggestions(reader: &Reader, address: &Address) -> Result<Vec<Hit>> {
    let search = search_of(address)?;
    let mut hits = hits(reader.wait(reader.search(&search, SUGGESTIONS_OF_A_SORT))?, search.session.is_some());
    hits.retain(|hit| !hit.href.is_empty());
    Ok(hits)
}

fn outcome(reader: &Reader, address: &Address) -> Result<SearchOutcome> {
    let search = search_of(address)?;
    if search == Search::default() {
        return Ok(SearchOutcome::NothingAsked);
    }
    let found = reader.wait(reader.search(&search, HITS_OF_A_SORT))?;
    let is_cut = found.is_cut;
    Ok(SearchOutcome::Found(hits(found, search.session.is_some()), is_cut))
}

pub fn page(reader: &Reader, address: &Address) -> Result<SearchPage> {
    let own_types = reader.wait(reader.types())?.into_iter().filter(|it| !it.is_relation).map(|it| it.name);
    let kinds = [SymbolKind::Function, SymbolKind::Method, SymbolKind::Class, SymbolKind::File];
    let outcome = match outcome(reader, address) {
        // The form stays, so that the mistake can be mended.
        Err(Error::Invalid(message) | Error::NotFound(message)) => SearchOutcome::Refused(message),
        outcome => outcome?,
    };
    Ok(SearchPage { entities: kinds.iter().map(SymbolKind::to_string).chain(own_types).collect(), outcome })
}
