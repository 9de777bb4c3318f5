//! GraphQL over everything. A request carries its person's view of the sessions, so every field obeys the same rule.

mod context;
mod costs;
mod entity;
mod history;
mod mutation;
mod root;
mod words;

use crate::Reader;
use async_graphql::{Request, ServerError};
use context::Loads;
use futures_util::{Stream, StreamExt};
use std::sync::LazyLock;

pub use async_graphql::{Request as Query, Response};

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

pub async fn execute(reader: &Reader, request: Request) -> Response {
    let answer = tokio::time::timeout(context::TIME_LIMIT, SCHEMA.execute(request.data(Loads::new(reader)))).await;
    naming_limits(answer.unwrap_or_else(|_| Response::from_errors(vec![ServerError::new(context::too_slow(), None)])))
}

pub fn subscribe(reader: &Reader, request: Request) -> impl Stream<Item = Response> + use<> {
    SCHEMA.execute_stream(request.data(Loads::endless(reader))).map(naming_limits)
}
