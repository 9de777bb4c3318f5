//! Server-rendered pages, and the assets that the build put inside the binary.

use super::access::is_for_programs;
use super::error::{refusal, unknown_route};
use axum::Router;
use axum::body::Body;
use axum::extract::{Path, Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use leptos::prelude::*;
use sightline_app::{Reply, Routes, shell};
use std::sync::Arc;
use tower::ServiceExt;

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
pub(super) async fn render(State(data): State<Router>, request: Request) -> Response {
    if is_for_programs(request.uri().path()) {
        return unknown_route(request.uri().clone()).await;
    }
    // Only the first call can succeed, and only the first is needed.
    any_spawner::Executor::init_tokio().ok();
    let provide = move || {
        let (data, page) = (data.clone(), expect_context::<leptos_axum::ResponseOptions>());
        provide_context(Routes(Arc::new(move |url| Box::pin(ask(data.clone(), url, page.clone())))));
    };
    let options = LeptosOptions::builder().output_name("sightline").site_pkg_dir("pkg").build();
    leptos_axum::render_app_async_with_context(provide, move || shell(options.clone()))(request).await
}

/// A page whose data is refused has the status of that refusal.
async fn ask(data: Router, url: String, page: leptos_axum::ResponseOptions) -> Reply {
    let Ok(request) = Request::get(url).body(Body::empty()) else {
        return Reply { is_ok: false, body: "The address is not valid.".into() };
    };
    let Ok(response) = data.oneshot(request).await;
    let is_ok = response.status().is_success();
    if !is_ok {
        page.set_status(response.status());
    }
    let body = axum::body::to_bytes(response.into_body(), usize::MAX).await.unwrap_or_default();
    Reply { is_ok, body: String::from_utf8_lossy(&body).into() }
}
