//! GraphQL over everything. A request carries its person's view of the sessions, so every field obeys the same rule.

mod context;
mod entity;
mod history;
mod mutation;
mod root;

use async_graphql::{Request, Response, ServerError};
use context::Loads;
use futures_util::{Stream, StreamExt};
use serde_json::json;
use sightline_model::page::{Block, Input, Outcome, Page};
use sightline_sessions::Sessions;
use sightline_views::Address;
use sightline_views::blocks::*;
use std::sync::LazyLock;

pub use async_graphql::Request as Query;

/// The usual introspection query is 15 deep.
const MAX_DEPTH: usize = 16;
const MAX_FIELDS: usize = 1000;

type Schema = async_graphql::Schema<root::Query, mutation::Mutation, root::Subscription>;

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    Schema::build(root::Query, mutation::Mutation, root::Subscription)
        .limit_depth(MAX_DEPTH)
        .limit_complexity(MAX_FIELDS)
        .finish()
});

pub const EXAMPLES: [(&str, &str); 5] = [
    ("Who calls it", "{\n  symbol(name: \"Cart.total\") {\n    callers { qualifiedName path callLine }\n  }\n}"),
    ("What it depends on", "{\n  symbol(name: \"Cart.total\") {\n    dependencies { name path isExternal }\n  }\n}"),
    (
        "What agents did to it",
        "{\n  symbol(name: \"Cart.total\") {\n    actions { sessionId kind sentence changes { kind diff } }\n  }\n}",
    ),
    (
        "Changed functions' untested callers",
        "{\n  session {\n    changed(change: MODIFY) {\n      qualifiedName\n      callers(tested: false) { qualifiedName path }\n    }\n  }\n}",
    ),
    ("Sessions", "{\n  sessions(first: 10) { id title verdict steps }\n}"),
];

pub fn sdl() -> String {
    SCHEMA.sdl()
}

fn naming_limits(mut response: Response) -> Response {
    for error in &mut response.errors {
        if error.message.contains("nested too deep") || error.message.contains("recursion depth") {
            error.message = format!("the query is nested deeper than the depth limit of {MAX_DEPTH}");
        } else if error.message.contains("too complex") {
            error.message = format!("the query has more fields than the cost limit of {MAX_FIELDS}");
        }
    }
    response.errors.truncate(20);
    response
}

pub async fn execute(sessions: &Sessions, request: Request) -> Response {
    let answer = tokio::time::timeout(context::TIME_LIMIT, SCHEMA.execute(request.data(Loads::new(sessions)))).await;
    naming_limits(answer.unwrap_or_else(|_| Response::from_errors(vec![ServerError::new(context::too_slow(), None)])))
}

pub fn subscribe(sessions: &Sessions, request: Request) -> impl Stream<Item = Response> + use<> {
    SCHEMA.execute_stream(request.data(Loads::endless(sessions))).map(naming_limits)
}

pub fn page(address: &Address) -> Page {
    let query = Some(address.get("query")).filter(|it| !it.is_empty()).unwrap_or(EXAMPLES[4].1);
    let examples = EXAMPLES.map(|(name, example)| button(name, address.with("query", example), query == example));
    let blocks = [
        Some(heading(1, "Query")),
        Some(aside(
            "GraphQL, as `sightline query` and `POST /graphql` take it. Unless a query names a session or a repository, it is about the latest.",
        )),
        Some(buttons(examples)),
        Some(post("/api/forms/query", json!({}), vec![field("query", "Query", query, Input::Area)], "Run")),
        fold("Schema", false, plain(&sdl())),
    ];
    Page { title: "Query".into(), blocks: blocks.into_iter().flatten().collect(), drawing: None }
}

pub fn shown(response: &Response) -> Outcome {
    let errors = response.errors.iter().map(|error| banner(label(&error.message), sightline_model::Verdict::Red));
    let data = serde_json::to_string_pretty(&response.data).ok().filter(|it| it != "null");
    let data: Option<Block> = data.and_then(|text| plain(&sightline_model::text::shorten(&text, 200_000)));
    Outcome { blocks: errors.chain(data).collect() }
}
