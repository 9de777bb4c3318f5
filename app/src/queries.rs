//! Where pages get their data: from the server's routes, in process or over HTTP.

use crate::erasing::Erase;
use crate::live::{Live, RETRY_PAUSE};
use crate::parts::{failure, loading, reactive, set_if_new};
use gloo_net::http::{Request, Response};
use leptos::prelude::*;
use leptos::reactive::computed::ScopedFuture;
use send_wrapper::SendWrapper;
use serde::de::DeserializeOwned;
use sightline_model::ApiError;
use std::pin::Pin;
use std::sync::Arc;

pub(crate) const UNREACHABLE: &str = "The server cannot be reached.";
pub(crate) const SIGNED_OUT: &str = "Your sign-in has ended, or your token has been revoked.";
const UPGRADED: &str = "The server has been upgraded; reload the page.";
/// The server, or a proxy before it, asks for patience.
const PASSING_REFUSALS: [u16; 4] = [429, 502, 503, 504];

pub struct Reply {
    pub is_ok: bool,
    pub body: String,
}

type Pending = Pin<Box<dyn Future<Output = Reply> + Send>>;

/// What a page can ask of the server that renders it. The server provides this as context.
#[derive(Clone)]
pub struct Routes {
    pub get: Arc<dyn Fn(String) -> Pending + Send + Sync>,
    pub say_not_found: Arc<dyn Fn() + Send + Sync>,
}

/// JSON, or a message for the reader. It stays text until a page reads it, so this code is not repeated for each.
pub(crate) type Answer = Result<String, String>;

impl Reply {
    fn answer(self) -> Answer {
        match self.is_ok {
            true => Ok(self.body),
            false => Err(serde_json::from_str(&self.body).map_or(self.body, |refusal: ApiError| refusal.error)),
        }
    }
}

#[cfg(not(feature = "hydrate"))]
pub(crate) fn parse<T: DeserializeOwned>(json: &str) -> Result<T, String> {
    serde_json::from_str(json).map_err(|error| unreadable(&error))
}

/// By the browser's own parser, since each type would bring a copy of serde's into the WASM.
#[cfg(feature = "hydrate")]
pub(crate) fn parse<T: DeserializeOwned>(json: &str) -> Result<T, String> {
    let parsed = crate::browser::parse_json(json).map_err(serde_wasm_bindgen::Error::from);
    parsed.and_then(serde_wasm_bindgen::from_value).map_err(|error| unreadable(&error))
}

fn unreadable(error: &dyn std::error::Error) -> String {
    leptos::logging::error!("an answer could not be read: {error}");
    UPGRADED.into()
}

async fn receive(response: Result<Response, gloo_net::Error>) -> Answer {
    let response = response.map_err(|_| UNREACHABLE)?;
    if response.status() == 401 {
        return Err(SIGNED_OUT.into());
    }
    Reply { is_ok: response.ok(), body: response.text().await.map_err(|_| UNREACHABLE)? }.answer()
}

/// In the browser alone.
pub(crate) async fn post(url: &str, body: wasm_bindgen::JsValue) -> Answer {
    let request = Request::post(url).header("content-type", "application/json").body(body);
    receive(request.map_err(|error| error.to_string())?.send().await).await
}

/// In the browser alone.
pub(crate) async fn get(url: &str) -> Answer {
    match Request::get(url).send().await {
        Ok(response) if PASSING_REFUSALS.contains(&response.status()) => Err(UNREACHABLE.into()),
        response => receive(response).await,
    }
}

/// Asks in the background. `take` is not called once its part of the page is gone.
pub(crate) fn ask<T: DeserializeOwned>(url: String, take: impl FnOnce(Result<T, String>) + 'static) {
    fn erased(url: String, take: Box<dyn FnOnce(Answer)>) {
        let is_wanted = StoredValue::new(());
        leptos::task::spawn_local(async move {
            let answer = get(&url).await;
            if !is_wanted.is_disposed() {
                take(answer);
            }
        });
    }
    erased(url, Box::new(move |answer| take(answer.and_then(|json| parse(&json)))));
}

/// What a page opens with. The server puts it into the HTML.
pub(crate) fn opening(url: String) -> Resource<Answer> {
    let routes = use_context::<Routes>();
    let fetch = move |()| -> Pin<Box<dyn Future<Output = Answer> + Send>> {
        let url = url.clone();
        match routes.clone() {
            Some(routes) => Box::pin(async move { (routes.get)(url).await.answer() }),
            None => Box::pin(SendWrapper::new(async move { get(&url).await })),
        }
    };
    Resource::new(|| (), fetch)
}

/// Shows something once all of these have arrived.
pub(crate) fn awaiting(
    wanted: Vec<Resource<Answer>>,
    show: Arc<dyn Fn(Vec<Answer>) -> AnyView + Send + Sync>,
) -> AnyView {
    let content = move || {
        let wanted = wanted.clone();
        let show = show.clone();
        Suspend::new(async move {
            let mut answers = Vec::new();
            for resource in wanted {
                answers.push(ScopedFuture::new_untracked(async move { resource.await }).await);
            }
            untrack(|| show(answers))
        })
    };
    view! { <Transition fallback=loading>{content}</Transition> }.erased()
}

/// The data of a page, or of a tab, kept current.
#[derive(Clone, Copy)]
struct Feed {
    url: Memo<String>,
    live: Live,
    /// Absent until the first has come.
    latest: RwSignal<Option<Answer>>,
    request: StoredValue<Option<UnderWay>>,
}

#[derive(PartialEq)]
struct UnderWay {
    url: String,
    /// Something has changed since it was sent. A busy server would pile up requests, if each change sent one.
    is_outdated: bool,
}

impl Feed {
    fn fetch(self) {
        let Some(url) = self.url.try_get_untracked() else { return };
        let is_outdated = self.request.read_value().as_ref().is_some_and(|request| request.url == url);
        self.request.set_value(Some(UnderWay { url: url.clone(), is_outdated }));
        if !is_outdated {
            leptos::task::spawn_local(async move { self.take(&url, get(&url).await) });
        }
    }

    fn take(self, url: &str, answer: Answer) {
        let request = self.request.try_update_value(|request| request.take_if(|request| request.url == url));
        let Some(UnderWay { is_outdated, .. }) = request.flatten() else { return };
        let is_lost = answer.as_ref().is_err_and(|message| message == UNREACHABLE);
        set_if_new(self.live.is_lost, is_lost);
        set_if_new(self.live.is_busy, false);
        // What is on the page stays, with any draft in it.
        if is_lost {
            return set_timeout(move || self.fetch(), RETRY_PAUSE);
        }
        set_if_new(self.latest, Some(answer));
        if is_outdated {
            self.fetch();
        }
    }

    fn show(
        url: Memo<String>,
        first: Option<Answer>,
        show: Arc<dyn Fn(Memo<String>) -> AnyView + Send + Sync>,
    ) -> AnyView {
        let is_answered = first.as_ref().is_some_and(|answer| answer.as_ref().err().is_none_or(|it| it != UNREACHABLE));
        let feed = Self { url, live: expect_context(), latest: RwSignal::new(first), request: StoredValue::new(None) };
        Effect::new(move |asked: Option<String>| {
            feed.live.updates.track();
            let url = url.get();
            if asked.is_some() || !is_answered {
                feed.fetch();
            }
            if asked.is_some_and(|asked| asked != url) {
                feed.live.is_busy.set(true);
            }
            url
        });
        let outcome =
            Memo::new(move |_| feed.latest.read().as_ref().map(|it| it.as_ref().map(drop).map_err(String::clone)));
        let json = Memo::new(move |before: Option<&String>| {
            feed.latest.get().and_then(Result::ok).or_else(|| before.cloned()).unwrap_or_default()
        });
        reactive(move || match outcome.get() {
            None => Some(loading()),
            Some(Err(message)) => Some(failure(&message)),
            Some(Ok(())) => Some(untrack(|| show(json))),
        })
    }
}

/// What `url` answers. `show` is called once, and later answers flow in through its signal, since building a page
/// again would lose its scroll and its focus.
pub(crate) fn followed<T: DeserializeOwned + Send + Sync + 'static>(
    url: Memo<String>,
    first: Option<Answer>,
    show: impl Fn(RwSignal<T>) -> AnyView + Send + Sync + 'static,
) -> AnyView {
    let typed = move |json: Memo<String>| {
        let data = match parse(&json.read()) {
            Ok(data) => RwSignal::new(data),
            Err(message) => return failure(&message),
        };
        // A page cannot read the answers of another version, and that version's page can.
        on_change(json, Box::new(move |json| parse(json).map_or_else(|_| crate::browser::reload(), |it| data.set(it))));
        show(data)
    };
    Feed::show(url, first, Arc::new(typed))
}

fn on_change(json: Memo<String>, take: Box<dyn Fn(&str)>) {
    Effect::watch(move || json.get(), move |json, _, _| take(json), false);
}

/// A whole page of what `url` answers, which the server renders too.
pub(crate) fn page<T: DeserializeOwned + Send + Sync + 'static>(
    url: impl Fn() -> String + Send + Sync + 'static,
    show: impl Fn(RwSignal<T>) -> AnyView + Clone + Send + Sync + 'static,
) -> AnyView {
    let url = Memo::new(move |_| url());
    opened_with(url.get_untracked(), url, show)
}

/// The same, where the first answer has an address of its own.
pub(crate) fn opened_with<T: DeserializeOwned + Send + Sync + 'static>(
    first_url: String,
    url: Memo<String>,
    show: impl Fn(RwSignal<T>) -> AnyView + Clone + Send + Sync + 'static,
) -> AnyView {
    awaiting(vec![opening(first_url)], Arc::new(move |mut first| followed(url, first.pop(), show.clone())))
}
