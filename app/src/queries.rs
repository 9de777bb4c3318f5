//! Where pages get their data: straight from the server's query functions, or over HTTP in the browser.

use gloo_net::http::{Request, Response};
use leptos::prelude::use_context;
use send_wrapper::SendWrapper;
use serde::de::DeserializeOwned;
use sightline_model::{ApiError, Imported, Scene, Selection, SessionSummary, SessionView, url_encode};
use std::pin::Pin;
use std::sync::Arc;

/// An error is a message for the reader.
pub type Answer<T> = Pin<Box<dyn Future<Output = Result<T, String>> + Send>>;

pub trait Queries: Send + Sync {
    fn sessions(&self) -> Answer<Vec<SessionSummary>>;
    fn session(&self, id: String) -> Answer<SessionView>;
    fn scene(&self, id: String, selection: Selection) -> Answer<Scene>;
}

/// The server provides this as context.
#[derive(Clone)]
pub struct QuerySource(pub Arc<dyn Queries>);

pub(crate) fn queries() -> Arc<dyn Queries> {
    use_context::<QuerySource>().map_or_else(|| Arc::new(OverHttp) as Arc<dyn Queries>, |source| source.0)
}

struct OverHttp;

impl Queries for OverHttp {
    fn sessions(&self) -> Answer<Vec<SessionSummary>> {
        get("/api/sessions".into())
    }

    fn session(&self, id: String) -> Answer<SessionView> {
        get(format!("/api/sessions/{}", url_encode(&id)))
    }

    fn scene(&self, id: String, selection: Selection) -> Answer<Scene> {
        get(format!("/api/sessions/{}/scene?{}", url_encode(&id), query_string(&selection)))
    }
}

pub(crate) fn query_string(selection: &Selection) -> String {
    let parts = [
        selection.step.map(|step| format!("step={step}")),
        selection.focus.map(|focus| format!("focus={focus}")),
        (!selection.open.is_empty()).then(|| format!("open={}", url_encode(&selection.open))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("&")
}

fn get<T: DeserializeOwned + 'static>(url: String) -> Answer<T> {
    Box::pin(SendWrapper::new(async move { read(Request::get(&url).send().await).await }))
}

pub(crate) async fn upload(file: web_sys::File) -> Result<Vec<Imported>, String> {
    read(Request::post("/api/import").body(file).map_err(|error| error.to_string())?.send().await).await
}

async fn read<T: DeserializeOwned>(response: Result<Response, gloo_net::Error>) -> Result<T, String> {
    let response = response.map_err(|_| "The server cannot be reached.")?;
    let body = response.text().await.map_err(|error| error.to_string())?;
    match response.ok() {
        true => serde_json::from_str(&body).map_err(|_| "The server has been upgraded; reload the page.".into()),
        false => Err(serde_json::from_str(&body).map_or(body, |answer: ApiError| answer.error)),
    }
}
