//! The one gate in front of every route: Host, Origin, the token, and then the route's right.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::{Query, Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use sightline_collect::setting;
use sightline_model::{Person, Right, url_encode};
use sightline_query::Reader;
use subtle::ConstantTimeEq;

use super::cookies::Cookie;
use super::error::{Failure, refusal};
use super::{Result, Server, Shared, sign_in};

/// How long a stream may outlive its token.
const RECHECK: Duration = Duration::from_secs(2);
const COOKIE_SECONDS: u32 = 30 * 86_400;

pub struct Access {
    owner_tokens: Vec<String>,
    names: Vec<String>,
    is_local: bool,
    /// Browsers share cookies between the ports of one host, so these are named after ours.
    pub(super) cookie: Cookie,
    pub(super) attempt_cookie: Cookie,
}

#[derive(Clone, Copy, PartialEq)]
enum Carrier {
    Link,
    Header,
    Cookie,
}

impl Access {
    pub fn new(owner_tokens: Vec<String>, host: &str, address: SocketAddr) -> Self {
        let allowed = setting("SIGHTLINE_ALLOWED_HOSTS").unwrap_or_default();
        let names = allowed.split([',', '\n']).chain(["localhost", host]).map(|name| name.trim().to_lowercase());
        Self {
            owner_tokens,
            names: names.filter(|name| !name.is_empty()).collect(),
            is_local: address.ip().is_loopback(),
            cookie: Cookie(format!("sightline-{}", address.port())),
            attempt_cookie: Cookie(format!("sightline-{}-attempt", address.port())),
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

    fn offered(&self, request: &Request) -> Vec<(Carrier, String)> {
        let query = Query::<HashMap<String, String>>::try_from_uri(request.uri()).ok();
        let bearer = text(request.headers(), header::AUTHORIZATION).and_then(|value| value.split_once(' '));
        let offers = [
            query.and_then(|mut query| query.remove("token")).map(|token| (Carrier::Link, token.trim().into())),
            bearer
                .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
                .map(|it| (Carrier::Header, it.1.trim().into())),
            self.cookie.read(request.headers()).map(|token| (Carrier::Cookie, token.into())),
        ];
        offers.into_iter().flatten().collect()
    }
}

fn text(headers: &HeaderMap, name: impl header::AsHeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

async fn holder_of(server: &Server, token: &str) -> Result<Option<Person>> {
    let same = |known: &str| bool::from(known.as_bytes().ct_eq(token.as_bytes()));
    Ok(match server.access.owner_tokens.iter().any(|known| same(known) || same(&url_encode(known))) {
        true => Some(Person::owner()),
        false if server.reader.access().is_team => server.store.holder_of(token).await?,
        false => None,
    })
}

pub(super) async fn guard(State(server): Shared, request: Request, next: Next) -> Response {
    let mut response = admit(server, request, next).await.unwrap_or_else(Failure::into_response);
    let headers = response.headers_mut();
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(header::X_FRAME_OPTIONS, HeaderValue::from_static("DENY"));
    headers.insert(header::REFERRER_POLICY, HeaderValue::from_static("same-origin"));
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    let policy = HeaderValue::from_static("default-src 'none'; style-src 'unsafe-inline'; form-action 'self'");
    headers.entry(header::CONTENT_SECURITY_POLICY).or_insert(policy);
    response
}

async fn admit(server: Arc<Server>, mut request: Request, next: Next) -> Result<Response> {
    let host = text(request.headers(), header::HOST).unwrap_or_default();
    let origin = text(request.headers(), header::ORIGIN);
    if !server.access.knows_host(host) {
        let message = "this Host is not one of the server's; add it to SIGHTLINE_ALLOWED_HOSTS if it should be";
        return Ok(refusal(StatusCode::FORBIDDEN, message));
    } else if origin.is_some_and(|origin| origin.split_once("://").is_none_or(|(_, it)| !it.eq_ignore_ascii_case(host)))
    {
        return Ok(refusal(StatusCode::FORBIDDEN, "requests from another Origin are refused"));
    }
    let path = request.uri().path().to_owned();
    let has_origin = origin.is_some();
    let is_open = path == "/healthz" || path.starts_with("/pkg/") || path.starts_with("/webhooks/");
    if is_open || sign_in::is_own_path(&server, &path) {
        return Ok(next.run(request).await);
    }
    let offered = server.access.offered(&request);
    let complaint = offered.first().map(|(carrier, _)| match carrier {
        Carrier::Link | Carrier::Header => "That token is wrong, or has been revoked.",
        Carrier::Cookie => "Your sign-in has ended, or your token has been revoked.",
    });
    for (carrier, token) in offered {
        let Some(person) = holder_of(&server, &token).await? else { continue };
        // A browser names the Origin of whatever it posts, so this was not sent by one of our pages.
        if carrier == Carrier::Cookie && !request.method().is_safe() && !has_origin {
            return Ok(refusal(StatusCode::FORBIDDEN, "a cookie is not enough without an Origin; send the token"));
        }
        request.extensions_mut().insert(server.reader.as_seen_by(person));
        let cookie = (carrier == Carrier::Link)
            .then(|| server.access.cookie.set(&url_encode(&token), COOKIE_SECONDS, request.headers()));
        let mut response = next.run(request).await;
        if let Some(Ok(cookie)) = cookie.map(HeaderValue::try_from) {
            response.headers_mut().append(header::SET_COOKIE, cookie);
        }
        return Ok(match text(response.headers(), header::CONTENT_TYPE) {
            Some("text/event-stream") => {
                response.map(|body| Body::from_stream(body.into_data_stream().take_until(lapse(server, token))))
            }
            _ => response,
        });
    }
    let message = "the token is missing or wrong; send `Authorization: Bearer TOKEN`, or set SIGHTLINE_TOKEN";
    let mut response = match is_for_programs(&path) {
        true => refusal(StatusCode::UNAUTHORIZED, message),
        false => sign_in::page(&server, StatusCode::UNAUTHORIZED, request.uri(), complaint),
    };
    response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    Ok(response)
}

/// Ends when the token has been revoked, or the server is stopping.
async fn lapse(server: Arc<Server>, token: String) {
    while tokio::time::timeout(RECHECK, server.stopping.cancelled()).await.is_err()
        && matches!(holder_of(&server, &token).await, Ok(Some(_)))
    {}
}

pub(super) async fn require(right: Option<Right>, request: Request, next: Next) -> Result<Response> {
    match (right, request.extensions().get::<Reader>()) {
        (None, _) => {}
        (Some(right), Some(reader)) => reader.access().require(right)?,
        (Some(_), None) => return Ok(refusal(StatusCode::UNAUTHORIZED, "this route needs a token")),
    }
    // No id holds a NUL, and Postgres cannot be asked about one.
    if request.uri().path().contains("%00") {
        return Ok(super::error::unknown_route(request.uri().clone()).await);
    }
    Ok(next.run(request).await)
}

pub(super) fn is_for_programs(path: &str) -> bool {
    ["/api/", "/v1/", "/graphql", "/mcp", "/metrics"].iter().any(|start| path.starts_with(start))
}
