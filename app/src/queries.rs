//! Where pages get their data: from the server's routes, in process or over HTTP.

use gloo_net::http::{Request, Response};
use leptos::prelude::*;
use send_wrapper::SendWrapper;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sightline_model::ApiError;
use std::pin::Pin;
use std::sync::Arc;

pub(crate) const UNREACHABLE: &str = "The server cannot be reached.";
pub(crate) const UPGRADED: &str = "The server has been upgraded; reload the page.";

pub struct Reply {
    pub is_ok: bool,
    pub body: String,
}

type Pending = Pin<Box<dyn Future<Output = Reply> + Send>>;

/// Answers a GET. The server provides this as context.
#[derive(Clone)]
pub struct Routes(pub Arc<dyn Fn(String) -> Pending + Send + Sync>);

/// An error is a message for the reader.
pub(crate) type Loaded<T> = Resource<Result<T, String>>;

/// What `url` answers, asked for again whenever a signal that it reads changes.
pub(crate) fn load<T>(url: impl Fn() -> String + Send + Sync + 'static) -> Loaded<T>
where
    T: Serialize + DeserializeOwned + Send + Sync + 'static,
{
    let (routes, asked) = (use_context::<Routes>(), std::sync::atomic::AtomicU32::new(0));
    // The count makes the same address a new request.
    Resource::new(
        move || (url(), asked.fetch_add(1, std::sync::atomic::Ordering::Relaxed)),
        move |(url, _)| {
            let reply: Pending = match &routes {
                Some(routes) => routes.0(url),
                None => Box::pin(SendWrapper::new(async move { receive(Request::get(&url).send().await).await })),
            };
            async move { read(reply.await) }
        },
    )
}

/// In the browser alone.
pub(crate) async fn post<T: DeserializeOwned>(url: &str, body: impl Into<wasm_bindgen::JsValue>) -> Result<T, String> {
    let request = Request::post(url).header("content-type", "application/json").body(body);
    read(receive(request.map_err(|error| error.to_string())?.send().await).await)
}

/// In the browser alone.
pub(crate) async fn get<T: DeserializeOwned>(url: &str) -> Result<T, String> {
    read(receive(Request::get(url).send().await).await)
}

pub(crate) fn loading() -> impl IntoView {
    view! { <p class="failure muted">"Loading…"</p> }
}

async fn receive(response: Result<Response, gloo_net::Error>) -> Reply {
    match async { Some((response.as_ref().ok()?.ok(), response.as_ref().ok()?.text().await.ok()?)) }.await {
        Some((is_ok, body)) => Reply { is_ok, body },
        None => Reply { is_ok: false, body: UNREACHABLE.into() },
    }
}

fn read<T: DeserializeOwned>(Reply { is_ok, body }: Reply) -> Result<T, String> {
    match is_ok {
        true => serde_json::from_str(&body).map_err(|_| UPGRADED.into()),
        false => Err(serde_json::from_str(&body).map_or(body, |answer: ApiError| answer.error)),
    }
}
