//! The sign-in page, the way to an OpenID provider and back, and signing out.

use std::sync::Arc;

use anyhow::{Context, ensure};
use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{AppendHeaders, Html, IntoResponse, Redirect, Response};
use axum::routing::get;
use axum::{Json, Router};
use html_escape::{encode_double_quoted_attribute, encode_text};
use serde::Deserialize;
use sightline_model::text::one_line;
use sightline_model::url_encode;
use sightline_screen::Address;
use subtle::ConstantTimeEq;

use super::{Parameters, Result, Server, Shared};
use crate::oidc::{Attempt, Provider};

const BEGIN: &str = "/auth/sign-in";
const CALLBACK: &str = "/auth/callback";
const ATTEMPT_SECONDS: u32 = 600;
/// After this long the provider is asked again, which is when a change of role takes hold.
const SIGN_IN_HOURS: u16 = 12;
/// A cookie holds 4 kB.
const MAX_RETURN_BYTES: usize = 2000;
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; form-action 'self'";

/// For a server that has a provider.
pub(super) fn routes() -> Router<Arc<Server>> {
    Router::new().route(BEGIN, get(begin)).route(CALLBACK, get(callback))
}

pub(super) fn is_own_path(server: &Server, path: &str) -> bool {
    server.provider.is_some() && [BEGIN, CALLBACK].contains(&path)
}

/// Both ways to sign in lead on to the page that was wanted.
pub(super) fn page(server: &Server, status: StatusCode, wanted: &Uri, complaint: Option<&str>) -> Response {
    let mut query = Query::<Vec<(String, String)>>::try_from_uri(wanted).map(|query| query.0).unwrap_or_default();
    query.retain(|(name, _)| name != "token");
    let field = |(name, value): &(String, String)| {
        let [name, value] = [name, value].map(encode_double_quoted_attribute);
        format!(r#"<input type=hidden name="{name}" value="{value}">"#)
    };
    let carried: String = query.iter().map(field).collect();
    let path = on_this_server(wanted.path());
    let action = encode_double_quoted_attribute(path);
    let complaint = complaint.map(|text| format!("<p class='reason red' role=alert>{}</p>", encode_text(text)));
    let ways = match &server.provider {
        Some(provider) => {
            let next = url_encode(&Address::new(path, query.into_iter().collect()).href());
            let host = encode_text(provider.host());
            format!(
                "<p><a class='button' href=\"{BEGIN}?next={next}\">Sign in with {host}</a></p><p>Or paste a token.</p>"
            )
        }
        None => {
            "<p>Run <code>sightline status</code> and follow the link that it prints, or paste your token.</p>".into()
        }
    };
    let html = format!(
        "<!doctype html><html lang=en><meta charset=utf-8><meta name=viewport content='width=device-width'>\
        <title>Sign in · Sightline</title><link rel=stylesheet href=/pkg/sightline.css><link rel=icon href=/pkg/icon.svg>\
        <script type=module src=/pkg/sign-in.js></script><main class='sign-in blocks'><h1>Sign in</h1>{}{ways}\
        <form action=\"{action}\">{carried}<label><span>Token</span><input name=token type=password required></label>\
        <button>Sign in</button></form></main>",
        complaint.unwrap_or_default()
    );
    (status, [(header::CONTENT_SECURITY_POLICY, POLICY)], Html(html)).into_response()
}

/// A browser takes `//host` and `/\host` for other sites.
fn on_this_server(address: &str) -> &str {
    let is_plain = address.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    if is_plain && address.starts_with('/') && !address.starts_with("//") { address } else { "/" }
}

fn refuse(server: &Server, status: StatusCode, wanted: &str, error: &anyhow::Error) -> Response {
    tracing::warn!("a sign-in was refused: {error:#}");
    // The causes may quote the provider's answers, and stay in the log.
    page(server, status, &wanted.parse().unwrap_or_default(), Some(&format!("You were not signed in: {error}.")))
}

/// Takes work with the provider and the address to which that sends people back.
async fn with_provider<T: Send + 'static>(
    server: &Arc<Server>,
    work: impl FnOnce(&Provider, &str) -> anyhow::Result<T> + Send + 'static,
) -> anyhow::Result<T> {
    let server = server.clone();
    let run = move || {
        let provider = server.provider.as_ref().context("this server has no provider")?;
        work(provider, &format!("{}{CALLBACK}", server.public_address))
    };
    tokio::task::spawn_blocking(run).await?
}

#[derive(Deserialize)]
struct Departure {
    #[serde(default)]
    next: String,
}

/// As its cookie holds it, so that any server of several can finish what another began.
struct Pending {
    attempt: Attempt,
    /// Unix seconds.
    began: i64,
    next: String,
}

impl Pending {
    fn written(&self) -> String {
        let Self { attempt: Attempt { state, nonce, verifier }, began, next } = self;
        format!("{state}|{nonce}|{verifier}|{began}|{}", next.replace(';', "%3B"))
    }

    fn read(cookie: &str) -> Option<Self> {
        let [state, nonce, verifier, began, next] = cookie.splitn(5, '|').collect::<Vec<_>>()[..] else { return None };
        let attempt = Attempt { state: state.into(), nonce: nonce.into(), verifier: verifier.into() };
        Some(Self { attempt, began: began.parse().ok()?, next: on_this_server(next).into() })
    }
}

async fn begin(State(server): Shared, headers: HeaderMap, departure: Parameters<Departure>) -> Result<Response> {
    let wanted = departure?.0.next;
    let next = if wanted.len() <= MAX_RETURN_BYTES { on_this_server(&wanted) } else { "/" };
    Ok(match with_provider(&server, Provider::begin).await {
        Ok((address, attempt)) => {
            let pending = Pending { attempt, began: jiff::Timestamp::now().as_second(), next: next.into() };
            let cookie = server.access.attempt_cookie.set(&pending.written(), ATTEMPT_SECONDS, &headers);
            ([(header::SET_COOKIE, cookie)], Redirect::to(&address)).into_response()
        }
        Err(error) => refuse(&server, StatusCode::BAD_GATEWAY, next, &error),
    })
}

/// What the provider sends the browser back with.
#[derive(Deserialize)]
struct Return {
    #[serde(default)]
    state: String,
    code: Option<String>,
    error: Option<String>,
}

async fn callback(State(server): Shared, headers: HeaderMap, answer: Parameters<Return>) -> Result<Response> {
    let pending = server.access.attempt_cookie.read(&headers).and_then(Pending::read);
    let next = pending.as_ref().map_or("/".into(), |pending| pending.next.clone());
    Ok(match sign_in(&server, pending, answer?.0).await {
        Ok(secret) => {
            let signed_in = server.access.cookie.set(&secret, u32::from(SIGN_IN_HOURS) * 3600, &headers);
            let cookies = [signed_in, server.access.attempt_cookie.clear(&headers)];
            (AppendHeaders(cookies.map(|cookie| (header::SET_COOKIE, cookie))), Redirect::to(&next)).into_response()
        }
        Err(error) => refuse(&server, StatusCode::UNAUTHORIZED, &next, &error),
    })
}

/// Gives the secret for the browser's cookie.
async fn sign_in(server: &Arc<Server>, pending: Option<Pending>, answer: Return) -> anyhow::Result<String> {
    let Pending { attempt, began, .. } =
        pending.context("this attempt has expired, has been used, or began in another browser")?;
    let is_own = bool::from(attempt.state.as_bytes().ct_eq(answer.state.as_bytes()));
    ensure!(is_own, "the provider's answer is not for this browser's latest attempt");
    let age = jiff::Timestamp::now().as_second().saturating_sub(began);
    ensure!(age <= ATTEMPT_SECONDS.into(), "this attempt has expired");
    let refusal = || format!("the provider said `{}`", one_line(answer.error.as_deref().unwrap_or("nothing"), 100));
    let code = answer.code.clone().with_context(refusal)?;
    let nonce = attempt.nonce.clone();
    let person = with_provider(server, move |provider, callback| provider.finish(callback, &attempt, &code)).await?;
    let secret = sightline_collect::random_token()?;
    let stored = server.store.sign_in(&person, &secret, &nonce, SIGN_IN_HOURS).await;
    ensure!(stored.context("the database is not answering")?, "this attempt has been used already");
    Ok(secret)
}

pub(super) async fn sign_out(State(server): Shared, headers: HeaderMap) -> Result<impl IntoResponse> {
    if let Some(secret) = server.access.cookie.read(&headers) {
        server.store.sign_out(secret).await?;
    }
    Ok(([(header::SET_COOKIE, server.access.cookie.clear(&headers))], Json(())))
}
