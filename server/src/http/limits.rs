//! Rate limits for each token, and a bound on the bodies that are in memory at once.

use parking_lot::Mutex;
use std::collections::HashMap;
use std::time::Instant;

use axum::body::HttpBody;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::Response;
use sightline_model::Person;
use sightline_query::Reader;
use tokio::sync::Semaphore;

use super::error::refusal;
use super::{MAX_BODY_BYTES, Shared};

const MIB_IN_FLIGHT: usize = 256;
/// A token may spend this many seconds' allowance at once.
const BURST_SECONDS: f64 = 5.0;

pub struct Limits {
    /// Requests a second; 0 for no limit.
    rate: f64,
    allowances: Mutex<HashMap<String, (Instant, f64)>>,
    room: Semaphore,
}

impl Limits {
    pub fn new(rate: u32) -> Self {
        Self { rate: rate.into(), allowances: Mutex::default(), room: Semaphore::new(MIB_IN_FLIGHT) }
    }

    fn allows(&self, name: &str) -> bool {
        let mut allowances = self.allowances.lock();
        let most = self.rate * BURST_SECONDS;
        let (since, left) = allowances.entry(name.into()).or_insert((Instant::now(), most));
        *left = most.min(*left + std::mem::replace(since, Instant::now()).elapsed().as_secs_f64() * self.rate);
        let is_allowed = *left >= 1.0;
        *left -= f64::from(u8::from(is_allowed));
        is_allowed
    }
}

pub(super) async fn admit(State(server): Shared, request: Request, next: Next) -> Response {
    let limits = &server.limits;
    let name = request
        .extensions()
        .get::<Reader>()
        .map(|it| it.access().person.name.as_str())
        .filter(|it| *it != Person::OWNER);
    if limits.rate > 0.0 && name.is_some_and(|name| !limits.allows(name)) {
        return refusal(StatusCode::TOO_MANY_REQUESTS, format!("a token may make {} requests a second", limits.rate));
    } else if request.method().is_safe() {
        return next.run(request).await;
    }
    // A body of unknown length is given the room of a middling one.
    let bytes = request.body().size_hint().upper().map_or(MAX_BODY_BYTES / 8, |it| MAX_BODY_BYTES.min(it as usize));
    match limits.room.try_acquire_many((bytes >> 20) as u32 + 1) {
        Ok(_room) => next.run(request).await,
        Err(_) => {
            // A client that is still sending would see a broken pipe, not the answer.
            super::intake::discard(request.into_body());
            refusal(StatusCode::TOO_MANY_REQUESTS, "the server is busy; try again shortly")
        }
    }
}
