//! The page for trying GraphQL.

use crate::graphql::{Response, sdl};
use crate::{Reader, Result};
use sightline_model::text::shorten;
use sightline_model::{ListingFilter, ListingOrder, SessionId, SymbolKind};
use sightline_screen::pages::tools::{ConsoleAnswer, ConsolePage, QueryFault};

const MAX_ANSWER_CHARACTERS: usize = 200_000;
const SESSIONS_TO_TRY: u32 = 20;
const SESSIONS: &str = "{\n  sessions(first: 10) { id title verdict steps }\n}";
/// Each name, and what it asks of a symbol.
const ABOUT_A_SYMBOL: [(&str, &str); 3] = [
    ("Who calls it", "callers { qualifiedName path callLine }"),
    ("What it depends on", "dependencies { name path isExternal }"),
    ("What agents did to it", "actions { sessionId kind sentence changes { kind diff } }"),
];

/// A function of a session's code, as `PATH::NAME`: one that it changed, if that has callers.
fn symbol_to_ask_about(reader: &Reader, session: &SessionId) -> Result<Option<String>> {
    let projection = reader.wait(reader.open(session))?;
    let step = projection.last_step();
    let callables =
        [SymbolKind::Function, SymbolKind::Method].into_iter().flat_map(|kind| projection.layer().of_kind(kind, step));
    let present =
        callables.filter(|node| node.session.as_ref().is_some_and(|facts| !facts.deleted && facts.content.is_some()));
    let best =
        present.max_by_key(|node| (!node.is_test, projection.change_of(node.id, step).map(|it| it.callers.len())));
    Ok(best.and_then(|node| Some(format!("{}::{}", node.path.as_ref()?, node.qualified_name))))
}

pub fn page(reader: &Reader) -> Result<ConsolePage> {
    let mut examples = vec![("Sessions".to_owned(), SESSIONS.to_owned())];
    if let Some(repository) = reader.wait(reader.repositories())?.first() {
        let filter = ListingFilter { repository: Some(repository.id.to_string()), ..ListingFilter::default() };
        let latest = reader.wait(reader.listings(&filter, ListingOrder::Newest, 0..SESSIONS_TO_TRY))?;
        let changer = latest.iter().map(|it| &it.summary).find(|it| it.counts.is_some_and(|counts| counts.symbols > 0));
        let id = changer.map_or(&repository.latest, |summary| &summary.id);
        // A string is spelled in GraphQL as it is in JSON.
        let session = serde_json::json!(id);
        for name in symbol_to_ask_about(reader, id)?.map(serde_json::Value::from).iter() {
            let query = |fields| format!("{{\n  symbol(name: {name}, session: {session}) {{\n    {fields}\n  }}\n}}");
            examples.extend(ABOUT_A_SYMBOL.map(|(title, fields)| (title.into(), query(fields))));
        }
        let untested = "changed(change: MODIFY) {\n      qualifiedName\n      callers(tested: false) { qualifiedName path }\n    }";
        examples.push((
            "Changed functions' untested callers".into(),
            format!("{{\n  session(id: {session}) {{\n    {untested}\n  }}\n}}"),
        ));
    }
    Ok(ConsolePage { examples, schema: sdl() })
}

pub fn answer(query: &str, response: &Response) -> ConsoleAnswer {
    let fault = |error: &async_graphql::ServerError| {
        let place = error.locations.first().map(|at| {
            let line = query.lines().nth(at.line.saturating_sub(1)).unwrap_or_default();
            format!("{:>3} | {line}\n    | {}^", at.line, " ".repeat(at.column.saturating_sub(1).min(line.len())))
        });
        // The parser draws the place in its message, and says what it expected after that.
        let message = error.message.rsplit_once("\n  = ").map_or(&*error.message, |(_, expected)| expected);
        QueryFault { message: message.into(), place: place.unwrap_or_default() }
    };
    let data = match &response.data {
        async_graphql::Value::Null => String::new(),
        data => serde_json::to_string_pretty(data).unwrap_or_else(|error| error.to_string()),
    };
    ConsoleAnswer { faults: response.errors.iter().map(fault).collect(), data: shorten(&data, MAX_ANSWER_CHARACTERS) }
}
