//! The search page, and the palette's suggestions.

use crate::Address;
use crate::blocks::*;
use sightline_model::page::{Input, Label, Page};
use sightline_model::text::{file_name, one_line};
use sightline_model::*;
use sightline_query::{Error, Reader, Result};

const LIMIT: usize = 30;

/// `2026-3-2 9:15` becomes `2026-03-02 09:15`.
fn with_two_digits(written: &str) -> String {
    let is_separator = |letter: char| "- T:".contains(letter);
    let pad =
        |part: &str| if part.trim_end_matches(is_separator).len() == 1 { format!("0{part}") } else { part.into() };
    written.split_inclusive(is_separator).map(pad).collect()
}

/// A date, or a date and time; in UTC unless it says otherwise. A date alone ends at its end.
fn moment(address: &Address, key: &str) -> Result<Option<i64>> {
    let written = with_two_digits(&address.get(key).replace('/', "-"));
    let civil = || written.parse::<jiff::civil::DateTime>().ok()?.to_zoned_datetime(jiff::tz::TimeZone::UTC).ok();
    match written.parse::<jiff::Timestamp>().ok().or_else(|| Some(civil()?.timestamp())) {
        _ if written.is_empty() => Ok(None),
        Some(time) => {
            Ok(Some(time.as_millisecond() + if key == "until" && written.len() <= 10 { 86_399_999 } else { 0 }))
        }
        None => Err(Error::Invalid(format!(
            "`{key}` must be a date such as 2026-03-02, or a time such as 2026-03-02 09:15"
        ))),
    }
}

pub fn search_from(address: &Address) -> Result<Search> {
    let given = |key: &str| Some(address.get(key).to_owned()).filter(|it| !it.is_empty());
    let kind = |name: String| {
        ActionKind::ALL
            .into_iter()
            .find(|it| it.as_str().eq_ignore_ascii_case(&name))
            .ok_or(Error::Invalid(format!("`{name}` is no type of action")))
    };
    Ok(Search {
        text: address.get("q").into(),
        session: given("session").map(Into::into),
        repository: given("repo"),
        entity: given("entity"),
        action: given("action").map(kind).transpose()?,
        path: address.get("path").replace('\\', "/").trim_start_matches("./").into(),
        since: moment(address, "since")?,
        until: moment(address, "until")?,
    })
}

fn marked(Snippet { snippet, marks }: Snippet) -> Label {
    Label { marks, ..muted(snippet) }
}

/// Each sort with its title.
fn results(found: Found, is_across_sessions: bool) -> [(&'static str, Vec<Vec<Label>>); 6] {
    let within = |title: &str| if is_across_sessions { format!("{} · ", one_line(title, 40)) } else { String::new() };
    let symbol = |it: FoundSymbol| {
        let link = Address::of_session(&it.session_id).with("focus", it.symbol.id);
        let name = if it.kind == SymbolKind::File { file_name(&it.symbol.path) } else { &it.symbol.name };
        vec![code(name).href(link), muted(format!("{} · {}", it.symbol.path, it.attention.as_str()))]
    };
    let step = |it: FoundStep| {
        vec![
            label(it.step.sentence).href(Address::of_session(&it.session_id).with("step", it.step.number)),
            muted(format!("{}step {}", within(&it.session_title), it.step.number)),
            marked(it.snippet),
        ]
    };
    let message = |it: FoundMessage| {
        let session = Address::of_session(&it.session_id);
        let link = if it.after_step > 0 { session.with("step", it.after_step) } else { session };
        let name = format!("{}{}", within(&it.session_title), it.kind);
        vec![label(name).href(link), muted(format!("message {}", it.number)).time(it.time), marked(it.snippet)]
    };
    let note = |it: FoundNote| {
        let link = it.session_id.map(|session| String::from(Address::of_session(&session))).unwrap_or_default();
        vec![label(it.about).href(link), muted(it.author).time(Some(it.time)), marked(it.snippet)]
    };
    let session = |it: SessionSummary| {
        vec![
            label(it.title).href(Address::of_session(&it.id)),
            muted(it.repository.unwrap_or(it.format)).time(it.ended),
        ]
    };
    let instance = |(_, it): (_, Instance)| {
        let properties: Vec<String> = it
            .properties
            .iter()
            .map(|(name, value)| format!("{name}: {}", value.as_str().map_or(value.to_string(), str::to_owned)))
            .collect();
        vec![code(&it.name), muted(it.type_name), muted(one_line(&properties.join(" · "), 300))]
    };
    [
        ("Symbols", found.symbols.into_iter().map(symbol).collect()),
        ("Sessions", found.sessions.into_iter().map(session).collect()),
        ("Your own nodes", found.instances.into_iter().map(instance).collect()),
        ("Notes", found.notes.into_iter().map(note).collect()),
        ("Messages", found.messages.into_iter().map(message).collect()),
        ("Steps", found.steps.into_iter().map(step).collect()),
    ]
}

pub fn suggestions(reader: &Reader, address: &Address) -> Result<Vec<Vec<Label>>> {
    let search = search_from(address)?;
    let found = results(reader.wait(reader.search(&search, 5))?, search.session.is_none());
    Ok(found.into_iter().flat_map(|(_, rows)| rows).filter(|row| !row[0].href.is_empty()).collect())
}

pub fn search(reader: &Reader, address: &Address) -> Result<Page> {
    let (types, text) =
        (reader.wait(reader.types())?, |key: &str, name: &str| field(key, name, address.get(key), Input::Text));
    let kinds = ["function", "method", "class", "file"]
        .into_iter()
        .chain(types.iter().filter(|it| !it.is_relation).map(|it| it.name.as_str()));
    let fields = vec![
        text("q", "Name or text"),
        text("path", "Path"),
        text("repo", "Repository"),
        choice("entity", "Entity", address.get("entity"), [("", "Any")].into_iter().chain(kinds.map(|it| (it, it)))),
        choice(
            "action",
            "Action",
            address.get("action"),
            [("", "Any")].into_iter().chain(ActionKind::ALL.map(|it| (it.as_str(), it.as_str()))),
        ),
        text("since", "From (UTC date)"),
        text("until", "To (UTC date)"),
    ];
    let mut blocks = vec![heading(1, "Search"), refine(address, fields, "Search")];
    if !address.get("session").is_empty() {
        blocks.push(buttons([
            button("This session", address.clone(), true),
            button("All sessions", address.with("session", ""), false),
        ]));
    }
    match search_from(address) {
        Ok(search) if search == Search::default() => {
            blocks.push(aside("Names are matched loosely, in any naming style. Messages, outputs and notes are matched word by word; put a phrase in double quotes. A commit's hash finds the sessions that wrote it."))
        }
        Ok(search) => {
            let found = reader.wait(reader.search(&search, LIMIT))?;
            let (is_cut, results) = (found.is_cut, results(found, search.session.is_none()));
            blocks.extend(results.iter().all(|(_, rows)| rows.is_empty()).then(|| aside("Nothing matches.")));
            blocks.extend(results.into_iter().filter_map(|(title, found)| section(title, rows(found, LIMIT))));
            blocks
                .extend(is_cut.then(|| {
                    aside(format!("At most {LIMIT} of each sort are shown; narrow the search for the rest."))
                }));
        }
        Err(error) => blocks.push(banner(label(error.to_string()), Verdict::Red)),
    }
    Ok(Page { title: "Search".into(), blocks, drawing: None })
}
