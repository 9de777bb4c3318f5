//! The server's side of HTTP. Handlers are thin: each reads and writes as its caller.

mod access;
mod admin;
mod api;
mod assets;
mod conversation;
mod cookies;
mod disk;
mod error;
mod export;
mod forms;
mod intake;
mod limits;
mod metrics;
mod openapi;
mod pages;
mod queries;
mod render;
mod reviews;
mod routes;
mod sign_in;
mod stream;

use std::sync::Arc;

pub use access::Access;
pub use assets::Style;
use axum::extract::rejection::{JsonRejection, QueryRejection};
use axum::extract::{DefaultBodyLimit, Query, Request};
use axum::middleware::{Next, from_fn, from_fn_with_state};
use axum::{Extension, Json, Router};
pub use limits::Limits;
use sightline_model::Right;
use sightline_query::Reader;

type Result<T> = std::result::Result<T, error::Failure>;
type Answer<T> = Result<Json<T>>;
type Asker = Extension<Reader>;
type Shared = axum::extract::State<Arc<Server>>;
type Parameters<T> = std::result::Result<Query<T>, QueryRejection>;
type Posted<T> = std::result::Result<Json<T>, JsonRejection>;

const MAX_BODY_BYTES: usize = 64 << 20;

pub struct Server {
    /// As the owner reads.
    pub reader: Reader,
    /// For what is about the server itself: tokens, backups and the queue of reviews.
    pub store: sightline_store::Store,
    /// Where people reach it, for links that are posted elsewhere.
    pub public_address: String,
    pub access: Access,
    pub provider: Option<crate::oidc::Provider>,
    /// Where the database is, unless it is an external one.
    pub private_data: Option<sightline_collect::DataFolder>,
    pub limits: Limits,
    pub meters: metrics::Meters,
    pub discovery: crate::service::Discovery,
    pub stopping: tokio_util::sync::CancellationToken,
}

pub fn router(server: Arc<Server>) -> Router {
    let data = routes::all().into_iter().fold(Router::new(), |router, route| {
        let right = route.right;
        let check = from_fn(move |request: Request, next: Next| access::require(right, request, next));
        let handler = match right == Some(Right::Send) || route.path == "/healthz" {
            true => route.handler.route_layer(from_fn_with_state(server.clone(), disk::require_room)),
            false => route.handler,
        };
        router.route(route.path, handler.route_layer(check))
    });
    let data = if server.provider.is_some() { data.merge(sign_in::routes()) } else { data };
    let data = data.method_not_allowed_fallback(error::wrong_method);
    let data = data.layer(DefaultBodyLimit::max(MAX_BODY_BYTES)).with_state(server.clone());
    // Pages are rendered from the same routes that they call once they are in the browser.
    data.clone()
        .fallback_service(axum::routing::get(render::page).fallback(error::unknown_route).with_state(data))
        .layer(from_fn_with_state(server.clone(), limits::admit))
        .layer(from_fn_with_state(server.clone(), access::guard))
        .layer(from_fn_with_state(server.clone(), disk::name_the_cause))
        .layer(from_fn_with_state(server, metrics::observe))
}
