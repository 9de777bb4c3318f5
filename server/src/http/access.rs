//! The one gate in front of every route: Host, Origin, then the token.

use super::error::refusal;
use crate::data_folder::setting;
use axum::extract::{Query, Request, State};
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Response};
use sightline_model::url_encode;
use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use subtle::ConstantTimeEq;

pub struct Access {
    tokens: Vec<String>,
    names: Vec<String>,
    is_local: bool,
    /// Browsers share cookies between the ports of one host.
    cookie: String,
}

const SIGN_IN: &str = "<!doctype html><html lang=en><meta charset=utf-8><meta name=color-scheme content='light dark'>\
    <title>Sign in · Sightline</title><body style='font:16px/1.5 system-ui;max-width:32em;margin:20vh auto'><h1>Sign in</h1>\
    <p>Run <code>sightline status</code> and follow the link that it prints, or paste your token.</p>\
    <form><label>Token <input name=token type=password required></label> <button>Sign in</button></form>";

impl Access {
    pub fn new(tokens: Vec<String>, host: &str, address: SocketAddr) -> Self {
        let allowed = setting("SIGHTLINE_ALLOWED_HOSTS").unwrap_or_default();
        let names = allowed
            .split(',')
            .chain(["localhost", host])
            .map(|name| name.trim().to_lowercase())
            .filter(|name| !name.is_empty());
        Self {
            tokens,
            names: names.collect(),
            is_local: address.ip().is_loopback(),
            cookie: format!("sightline-{}", address.port()),
        }
    }

    /// A page elsewhere can point its own name at this address; it cannot make the browser send ours.
    fn knows_host(&self, authority: &str) -> bool {
        let host =
            authority.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).map_or(authority, |(host, _)| host);
        self.names.iter().any(|name| name.eq_ignore_ascii_case(host))
            || host
                .trim_matches(['[', ']'])
                .parse::<IpAddr>()
                .is_ok_and(|address| address.is_loopback() || !self.is_local)
    }

    fn accepts(&self, offered: &str) -> bool {
        let same = |known: &str| bool::from(known.as_bytes().ct_eq(offered.as_bytes()));
        self.tokens.iter().any(|token| same(token) || same(&url_encode(token)))
    }
}

pub(super) async fn guard(State(access): State<Arc<Access>>, request: Request, next: Next) -> Response {
    let (headers, path) = (request.headers(), request.uri().path());
    let text = |name: HeaderName| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let host = text(header::HOST).unwrap_or_default();
    if !access.knows_host(host) {
        return refusal(
            StatusCode::FORBIDDEN,
            "this Host is not one of the server's; add it to SIGHTLINE_ALLOWED_HOSTS if it should be",
        );
    } else if text(header::ORIGIN)
        .is_some_and(|origin| origin.split_once("://").is_none_or(|(_, it)| !it.eq_ignore_ascii_case(host)))
    {
        return refusal(StatusCode::FORBIDDEN, "requests from another Origin are refused");
    }
    let bearer = text(header::AUTHORIZATION)
        .and_then(|value| value.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    let cookies =
        text(header::COOKIE).unwrap_or_default().split(';').filter_map(|cookie| cookie.trim().split_once('='));
    let mut offered = cookies.filter(|(name, _)| *name == access.cookie).chain(bearer).map(|(_, token)| token.trim());
    let query = Query::<HashMap<String, String>>::try_from_uri(request.uri()).ok();
    let in_link = query.and_then(|mut query| query.remove("token")).filter(|token| access.accepts(token));
    let is_open = path == "/healthz" || path.starts_with("/pkg/") || path.starts_with("/webhooks/");
    if !is_open && in_link.is_none() && !offered.any(|token| access.accepts(token)) {
        let mut response = match is_for_programs(path) {
            true => refusal(
                StatusCode::UNAUTHORIZED,
                "the token is missing or wrong; send `Authorization: Bearer TOKEN`, or set SIGHTLINE_TOKEN",
            ),
            false => (StatusCode::UNAUTHORIZED, Html(SIGN_IN)).into_response(),
        };
        response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        return response;
    }
    let mut response = next.run(request).await;
    let cookie = in_link.map(|token| {
        format!("{}={}; Path=/; Max-Age=2592000; HttpOnly; SameSite=Lax", access.cookie, url_encode(&token))
    });
    let headers = response.headers_mut();
    headers
        .extend(cookie.and_then(|cookie| cookie.parse().ok()).map(|cookie: HeaderValue| (header::SET_COOKIE, cookie)));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(header::X_FRAME_OPTIONS, HeaderValue::from_static("DENY"));
    headers.insert(header::REFERRER_POLICY, HeaderValue::from_static("same-origin"));
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    response
}

pub(super) fn is_for_programs(path: &str) -> bool {
    ["/api/", "/v1/", "/graphql", "/mcp", "/metrics"].iter().any(|start| path.starts_with(start))
}
