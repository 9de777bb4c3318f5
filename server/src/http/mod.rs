//! The routes.

mod access;
mod api;
pub mod error;
mod intake;
mod pages;
mod stream;

pub use access::Access;

use crate::{live, query, reviews};
use axum::Router;
use axum::routing::{get, post};
use sightline_sessions::Sessions;
use std::sync::Arc;

pub fn router(sessions: Arc<Sessions>, access: Access) -> Router {
    let data = Router::new()
        .route("/pkg/{*path}", get(pages::asset))
        .route("/healthz", get(api::health))
        .route("/api/events", post(intake::events))
        .route("/api/import", post(intake::import))
        .route("/api/stream", get(stream::all_sessions))
        .route("/api/sessions", get(api::list))
        .route("/api/sessions/{id}", get(api::view))
        .route("/api/sessions/{id}/checkout", post(api::relocate))
        .route("/api/sessions/{id}/graph", get(api::graph))
        .route("/api/sessions/{id}/report", get(api::report))
        .route("/api/sessions/{id}/scene", get(api::scene))
        .route("/api/sessions/{id}/stream", get(stream::one_session))
        .with_state(sessions.clone())
        .merge(live::routes(&sessions))
        .merge(query::routes(&sessions))
        .merge(reviews::routes(&sessions));
    // Pages are rendered from the same routes that they call once they are in the browser.
    data.clone()
        .fallback_service(get(pages::render).fallback(error::unknown_route).with_state(data))
        .layer(axum::middleware::from_fn_with_state(Arc::new(access), access::guard))
}
