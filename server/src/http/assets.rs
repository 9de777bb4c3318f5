//! The assets that the build put inside the binary.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{LazyLock, OnceLock};

use axum::extract::Path;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};

// `BUNDLE`, by path, and `BUNDLE_HASH`, which changes when any of it does.
include!(concat!(env!("OUT_DIR"), "/assets.rs"));

#[derive(Hash)]
pub struct Style {
    pub sheet: &'static str,
    pub icon: &'static str,
}

static STYLE: OnceLock<Style> = OnceLock::new();

static TAG: LazyLock<String> = LazyLock::new(|| {
    format!("\"{:x}\"", BuildHasherDefault::<DefaultHasher>::default().hash_one((BUNDLE_HASH, Style::installed())))
});

impl Style {
    pub(crate) fn install(self) {
        STYLE.get_or_init(|| self);
    }

    pub(super) fn installed() -> &'static Self {
        STYLE.get().expect("`run` installs it before anything is served")
    }
}

fn named(path: &str) -> Option<&'static [u8]> {
    match path {
        "sightline.css" => Some(Style::installed().sheet.as_bytes()),
        "sign-in.js" => Some(include_bytes!("sign-in.js")),
        "icon.svg" => Some(Style::installed().icon.as_bytes()),
        _ => BUNDLE.iter().find(|(name, _)| *name == path).map(|(_, bytes)| *bytes),
    }
}

pub(super) async fn asset(Path(path): Path<String>, headers: HeaderMap) -> Response {
    let Some(bytes) = named(&path) else { return super::error::refusal(StatusCode::NOT_FOUND, "no such asset") };
    let content_type = match path.rsplit('.').next() {
        Some("wasm") => "application/wasm",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    let caching = [(header::ETAG, TAG.as_str()), (header::CACHE_CONTROL, "no-cache")];
    match headers.get(header::IF_NONE_MATCH).is_some_and(|tag| tag == TAG.as_str()) {
        true => (StatusCode::NOT_MODIFIED, caching).into_response(),
        false => (caching, [(header::CONTENT_TYPE, content_type)], bytes).into_response(),
    }
}
