//! The routes.

mod access;
mod api;
mod error;
mod pages;
mod stream;

pub use access::Access;

use crate::sessions::Sessions;
use axum::Router;
use axum::routing::{get, post};
use std::sync::Arc;

pub fn router(sessions: Arc<Sessions>, access: Access) -> Router {
    Router::new()
        .route("/", get(pages::render))
        .route("/sessions/{id}", get(pages::render))
        .route("/pkg/{*path}", get(pages::asset))
        .route("/healthz", get(api::health))
        .route("/api/events", post(api::events))
        .route("/api/import", post(api::import))
        .route("/api/stream", get(stream::all_sessions))
        .route("/api/sessions", get(api::list))
        .route("/api/sessions/{id}", get(api::view))
        .route("/api/sessions/{id}/checkout", post(api::relocate))
        .route("/api/sessions/{id}/graph", get(api::graph))
        .route("/api/sessions/{id}/report", get(api::report))
        .route("/api/sessions/{id}/scene", get(api::scene))
        .route("/api/sessions/{id}/stream", get(stream::one_session))
        .fallback(error::unknown_route)
        .layer(axum::middleware::from_fn_with_state(Arc::new(access), access::guard))
        .with_state(sessions)
}
