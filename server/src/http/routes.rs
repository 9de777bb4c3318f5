//! Every route, with the right that it needs. The router and the OpenAPI document are both made from this table.

use std::sync::Arc;

use axum::handler::Handler;
use axum::http::Method;
use axum::routing::{MethodFilter, MethodRouter, on};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use sightline_model::Right::{self, Administer, Connect, Correct, Read, Send};
use sightline_model::{
    About, AuditEntry, Authorship, CodeUpload, Found, Graph, Imported, Landing, Message, Patch, Person, Report,
    SessionSummary, TextPart, Token,
};
use sightline_query::compare::Comparison;
use sightline_query::templates::Draft;
use sightline_sessions::{CodeLocation, EventsReceipt};

use super::{
    Server, admin, api, assets, conversation, export, forms, intake, metrics, openapi, pages, queries, reviews,
    sign_in, stream,
};

type Describe = fn(&mut SchemaGenerator) -> Schema;

pub(super) struct Route {
    pub method: Method,
    pub path: &'static str,
    /// `None` for a route that is open.
    pub right: Option<Right>,
    pub summary: &'static str,
    pub handler: MethodRouter<Arc<Server>>,
    pub parameters: Option<Describe>,
    pub body: Option<Describe>,
    pub answer: Option<Describe>,
}

fn route<T: 'static>(
    line: &'static str,
    right: impl Into<Option<Right>>,
    handler: impl Handler<T, Arc<Server>>,
    summary: &'static str,
) -> Route {
    let (method, filter, path) = match line.split_once(' ') {
        Some(("POST", path)) => (Method::POST, MethodFilter::POST, path),
        Some(("DELETE", path)) => (Method::DELETE, MethodFilter::DELETE, path),
        _ => (Method::GET, MethodFilter::GET, line.trim_start_matches("GET ")),
    };
    let handler = on(filter, handler);
    Route { method, path, right: right.into(), summary, handler, parameters: None, body: None, answer: None }
}

impl Route {
    fn asked<T: JsonSchema>(self) -> Self {
        Self { parameters: Some(T::json_schema), ..self }
    }

    fn takes<T: JsonSchema>(self) -> Self {
        Self { body: Some(SchemaGenerator::subschema_for::<T>), ..self }
    }

    fn gives<T: JsonSchema>(self) -> Self {
        Self { answer: Some(SchemaGenerator::subschema_for::<T>), ..self }
    }
}

#[rustfmt::skip]
pub(super) fn all() -> Vec<Route> {
    vec![
        route("GET /healthz", None, api::health, "200 when the database answers and its disk has room"),
        route("GET /pkg/{*path}", None, assets::asset, "A static asset"),
        route("GET /metrics", Read, metrics::metrics, "Prometheus metrics"),
        route("GET /api/openapi.json", Connect, openapi::document, "This document"),
        route("GET /api/about", Connect, api::about, "The server's version, and who is asking").gives::<About>(),

        route("POST /api/events", Send, intake::events, "Store one event, an array or JSON Lines").gives::<EventsReceipt>(),
        route("POST /api/import", Send, intake::import, "Store a log or a bundle").asked::<CodeLocation>().gives::<Vec<Imported>>(),
        route("POST /api/records", Send, intake::records, "Store what a collector has read; gives each batch's session").gives::<Vec<String>>(),
        route("POST /v1/traces", Send, intake::traces, "OTLP spans over HTTP: protobuf or JSON, with or without gzip"),
        route("POST /v1/logs", Send, intake::log_events, "OTLP log events, in the same encodings"),
        route("POST /api/sessions/{id}/code", Send, intake::code, "Store a session's code; gives the offered blobs that are missing").takes::<CodeUpload>().gives::<Vec<String>>(),
        route("POST /api/sessions/{id}/checkout", Correct, api::relocate, "Name a session's clone or commit").asked::<CodeLocation>().gives::<Report>(),

        route("GET /api/sessions", Read, api::list, "Sessions, newest first").asked::<api::Paging>().gives::<Vec<SessionSummary>>(),
        route("GET /api/sessions/{id}", Read, api::summary, "One session's summary").gives::<SessionSummary>(),
        route("GET /api/sessions/{id}/report", Read, api::report, "The verdict").gives::<Report>(),
        route("GET /api/sessions/{id}/graph", Read, api::graph, "The session layer at a step").asked::<api::AtStep>().gives::<Graph>(),
        route("GET /api/sessions/{id}/messages", Read, conversation::messages, "All that was said, whole").asked::<conversation::MessagePage>().gives::<Vec<Message>>(),
        route("GET /api/sessions/{id}/steps/{step}/input", Read, conversation::input, "A call's input, in parts").asked::<conversation::Part>().gives::<TextPart>(),
        route("GET /api/sessions/{id}/steps/{step}/output", Read, conversation::output, "A call's output, in parts").asked::<conversation::Part>().gives::<TextPart>(),
        route("GET /api/sessions/{id}/steps/{step}/output.txt", Read, conversation::plain_output, "A call's output, as plain text"),
        route("GET /api/sessions/{id}/landing", Read, conversation::landing, "The commits that have its lines, and whether they are merged").gives::<Landing>(),
        route("POST /api/authors", Read, conversation::authors, "The steps that wrote each of these patches").asked::<queries::InRepository>().takes::<Vec<Patch>>().gives::<Vec<Authorship>>(),
        route("GET /api/sessions/{id}/stream", Read, stream::one_session, "Server-sent events; resumes from Last-Event-ID"),
        route("GET /api/sessions/{id}/export", Read, export::export, "A bundle, one HTML file, Markdown, or UModel files by name").asked::<export::Wanted>(),
        route("GET /api/sessions/{id}/corrections", Read, api::corrections, "What people have said about the session's repository"),
        route("POST /api/sessions/{id}/corrections", Correct, api::correct, "Add a note or a correction, or undo one").asked::<api::AtStep>(),
        route("GET /api/stream", Read, stream::anything, "Server-sent events: something has changed"),
        route("GET /api/search", Read, api::search, "Symbols, steps, sessions, messages and notes; takes the search page's parameters").gives::<Found>(),

        route("POST /graphql", Read, queries::graphql, "GraphQL; a subscription needs `Accept: text/event-stream`"),
        route("GET /graphql", Read, queries::schema, "The GraphQL schema"),
        route("POST /mcp", Read, queries::mcp, "MCP over streamable HTTP").asked::<queries::InRepository>(),
        route("POST /api/tools/{name}", Read, queries::tool, "One MCP tool, given its arguments").asked::<queries::InRepository>().gives::<String>(),
        route("POST /api/guidance", Read, queries::guidance, "What to tell the agent at a hook call").gives::<Option<String>>(),
        route("POST /api/coverage", Correct, queries::coverage, "Import an LCOV report; gives the number of functions").asked::<queries::InRepository>().gives::<usize>(),
        route("GET /api/compare", Read, queries::compare, "Sessions that used the graph against those that did not").gives::<Comparison>(),
        route("GET /api/templates", Read, queries::templates, "Saved templates"),
        route("POST /api/templates", Correct, queries::save_template, "Save or edit a template").takes::<Draft>(),
        route("POST /api/templates/delete", Correct, queries::delete_template, "Delete a template").takes::<admin::Named>(),

        route("POST /webhooks/github", None, reviews::github, "Queue a review; signed with the webhook's secret"),
        route("POST /webhooks/gitlab", None, reviews::gitlab, "Queue a review; signed with the webhook's secret"),
        route("POST /api/reviews", Send, reviews::keep, "Keep a review that was run elsewhere; gives its number").gives::<i64>(),
        route("POST /api/reviews/context", Connect, reviews::context, "The sessions and dismissals that bear on a change"),
        route("GET /api/reviews/{id}", Read, reviews::one, "A run's state, and its review so far"),
        route("POST /api/reviews/{id}/decisions", Correct, reviews::decide, "Accept, dismiss or reopen a finding"),

        route("DELETE /api/sessions/{id}", Administer, admin::delete, "Delete a session, and the contents that no other uses"),
        route("GET /api/tokens", Administer, admin::tokens, "The tokens, without their secrets").gives::<Vec<Token>>(),
        route("POST /api/tokens", Administer, admin::add_token, "Make a token; gives its secret, once").takes::<Person>().gives::<String>(),
        route("POST /api/tokens/revoke", Administer, admin::revoke, "Revoke a token, and end the sign-ins of that name").takes::<admin::Named>(),
        route("GET /api/audit", Administer, admin::audit_log, "Who changed tokens and deleted data, latest first").asked::<api::Paging>().gives::<Vec<AuditEntry>>(),
        route("GET /api/backup", Administer, admin::backup, "All that cannot be rebuilt, as JSON Lines"),
        route("POST /api/restore", Administer, admin::restore, "Load a backup into an empty database; gives the number of rows").gives::<u64>(),
        route("POST /api/rebuild", Administer, admin::rebuild, "Analyse every session again; gives their number").gives::<u64>(),

        route("GET /api/pages/{*page}", Read, pages::page, "What a page shows"),
        route("GET /api/sessions/{id}/screen", Read, pages::screen, "What the session page shows"),
        route("GET /api/sessions/{id}/deltas", Read, stream::deltas, "Server-sent events: the session page's copy of a session"),
        route("POST /api/forms/reviewed", Correct, forms::reviewed, "Mark sessions as reviewed, or take that back"),
        route("POST /api/forms/viewed", Read, forms::viewed, "Mark a hunk as viewed, or take that back"),
        route("POST /api/forms/remark", Correct, forms::remark, "Add or remove a note on a line or a symbol"),
        route("POST /api/forms/review", Correct, forms::review, "Queue a review of a branch; gives its number"),
        route("POST /api/forms/query", Read, forms::query, "The query page's form"),
        route("POST /api/forms/discover", Administer, forms::discover, "Follow the agents' logs"),
        route("POST /api/forms/connect", Administer, forms::connect, "Write an agent's hooks and tools, or take them out"),
        route("POST /api/forms/sign-out", Read, sign_in::sign_out, "End the browser's sign-in, or forget its token"),
    ]
}
