//! The assets that the build put inside the binary.

use axum::extract::Path;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};

// `ASSETS`, by path, and `ASSETS_TAG`, which changes when any of them does.
include!(concat!(env!("OUT_DIR"), "/assets.rs"));

fn named(path: &str) -> Option<&'static [u8]> {
    ASSETS.iter().find(|(name, _)| *name == path).map(|(_, bytes)| *bytes)
}

pub(super) fn style() -> String {
    String::from_utf8_lossy(named("sightline.css").unwrap_or_default()).into()
}

pub(super) async fn asset(Path(path): Path<String>, headers: HeaderMap) -> Response {
    let Some(bytes) = named(&path) else { return super::error::refusal(StatusCode::NOT_FOUND, "no such asset") };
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
