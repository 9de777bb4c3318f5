//! The page for trying GraphQL.

use crate::Address;
use crate::blocks::*;
use serde_json::json;
use sightline_model::page::{Block, Input, Outcome, Page};
use sightline_query::graphql::{Response, sdl};

const EXAMPLES: [(&str, &str); 5] = [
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

pub fn console(address: &Address) -> Page {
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

pub fn console_answer(response: &Response) -> Outcome {
    let errors = response.errors.iter().map(|error| banner(label(&error.message), sightline_model::Verdict::Red));
    let data = serde_json::to_string_pretty(&response.data).ok().filter(|it| it != "null");
    let data: Option<Block> = data.and_then(|text| plain(&sightline_model::text::shorten(&text, 200_000)));
    Outcome { blocks: errors.chain(data).collect() }
}
