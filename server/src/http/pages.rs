//! Server-rendered pages, and the assets that the build put inside the binary.

use super::error::{for_client, refusal};
use crate::sessions::Sessions;
use axum::extract::{Path, Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use leptos::prelude::*;
use sightline_app::{Answer, Queries, QuerySource, shell};
use sightline_model::{Scene, Selection, SessionSummary, SessionView};
use std::sync::Arc;

// `ASSETS`, by path, and `ASSETS_TAG`, which changes when any of them does.
include!(concat!(env!("OUT_DIR"), "/assets.rs"));

pub(super) async fn asset(Path(path): Path<String>, headers: HeaderMap) -> Response {
    let Some(&(_, bytes)) = ASSETS.iter().find(|(name, _)| *name == path) else {
        return refusal(StatusCode::NOT_FOUND, "no such asset");
    };
    let content_type = match path.rsplit('.').next() {
        Some("wasm") => "application/wasm",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    let caching = [(header::ETAG, ASSETS_TAG), (header::CACHE_CONTROL, "no-cache")];
    match headers.get(header::IF_NONE_MATCH).is_some_and(|tag| tag == ASSETS_TAG) {
        true => (StatusCode::NOT_MODIFIED, caching).into_response(),
        false => (caching, [(header::CONTENT_TYPE, content_type)], bytes).into_response(),
    }
}

/// Waits for the data, so that the verdict and timeline are in the HTML.
pub(super) async fn render(State(sessions): State<Arc<Sessions>>, request: Request) -> Response {
    // Only the first call can succeed, and only the first is needed.
    any_spawner::Executor::init_tokio().ok();
    let provide = move || provide_context(QuerySource(Arc::new(Direct(sessions.clone(), expect_context()))));
    let options = LeptosOptions::builder().output_name("sightline").site_pkg_dir("pkg").build();
    leptos_axum::render_app_async_with_context(provide, move || shell(options.clone()))(request).await
}

struct Direct(Arc<Sessions>, leptos_axum::ResponseOptions);

impl Direct {
    fn answer<T, F>(&self, ask: impl FnOnce(Arc<Sessions>) -> F) -> Answer<T>
    where
        F: Future<Output = crate::sessions::Result<T>> + Send + 'static,
    {
        let (asked, response) = (ask(self.0.clone()), self.1.clone());
        Box::pin(async move {
            asked.await.map_err(for_client).map_err(|(status, message)| {
                response.set_status(status);
                message
            })
        })
    }
}

impl Queries for Direct {
    fn sessions(&self) -> Answer<Vec<SessionSummary>> {
        self.answer(|sessions| async move { sessions.list().await })
    }

    fn session(&self, id: String) -> Answer<SessionView> {
        self.answer(|sessions| async move { sessions.view(&id).await })
    }

    fn scene(&self, id: String, selection: Selection) -> Answer<Scene> {
        self.answer(|sessions| async move { sessions.scene(&id, selection).await })
    }
}
