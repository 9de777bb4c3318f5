//! Pages, rendered on the server.

use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::Response;
use leptos::prelude::{LeptosOptions, expect_context, provide_context};
use leptos_axum::ResponseOptions;
use sightline_app::{Reply, Routes, shell};
use sightline_query::Reader;
use tower::ServiceExt;

/// Waits for the data, so that the verdict and timeline are in the HTML.
pub(super) async fn page(State(data): State<Router>, request: Request) -> Response {
    let asker = request.extensions().get::<Reader>().cloned();
    let Some(reader) = asker.filter(|_| !super::access::is_for_programs(request.uri().path())) else {
        return super::error::unknown_route(request.uri().clone()).await;
    };
    // Only the first call can succeed, and only the first is needed.
    any_spawner::Executor::init_tokio().ok();
    let provide = move || {
        let data = data.clone();
        let reader = reader.clone();
        let page = expect_context::<ResponseOptions>();
        let status = page.clone();
        provide_context(Routes {
            get: Arc::new(move |url| Box::pin(ask(data.clone(), reader.clone(), url, page.clone()))),
            say_not_found: Arc::new(move || status.set_status(StatusCode::NOT_FOUND)),
        });
    };
    let options = LeptosOptions::builder().output_name("sightline").site_pkg_dir("pkg").build();
    let view = move || {
        let nonce = leptos::nonce::use_nonce().map(|nonce| nonce.to_string());
        if let Ok(policy) = HeaderValue::try_from(policy(nonce.as_deref().unwrap_or_default())) {
            expect_context::<ResponseOptions>().insert_header(header::CONTENT_SECURITY_POLICY, policy);
        }
        shell(options.clone(), nonce)
    };
    leptos_axum::render_app_async_with_context(provide, view)(request).await
}

/// Styles are inline where the timeline places its rows and Cytoscape its layers.
fn policy(nonce: &str) -> String {
    format!(
        "default-src 'self'; script-src 'self' 'nonce-{nonce}' 'wasm-unsafe-eval'; style-src 'self' 'unsafe-inline'; \
         img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    )
}

/// A page whose data is refused has the status of that refusal.
async fn ask(data: Router, reader: Reader, url: String, page: ResponseOptions) -> Reply {
    let Ok(request) = Request::get(url).extension(reader).body(Body::empty()) else {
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
