//! One log line for each request, and `/metrics`.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use axum::Extension;
use axum::extract::{Request, State};
use axum::http::header;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::{Asker, Server, Shared};

const BUCKET_SECONDS: [f64; 7] = [0.005, 0.025, 0.1, 0.25, 1.0, 10.0, f64::INFINITY];

#[derive(Default)]
pub struct Meters {
    by_class: [AtomicU64; 5],
    within: [AtomicU64; BUCKET_SECONDS.len()],
    microseconds: AtomicU64,
}

pub(super) async fn observe(State(server): Shared, request: Request, next: Next) -> Response {
    // The query is left out, since it may hold a token.
    let started = Instant::now();
    let method = request.method().clone();
    let path = request.uri().path().to_owned();
    let response = next.run(request).await;
    let meters = &server.meters;
    let took = started.elapsed();
    let status = response.status().as_u16();
    meters.by_class[usize::from(status / 100).clamp(1, 5) - 1].fetch_add(1, Relaxed);
    meters.microseconds.fetch_add(took.as_micros() as u64, Relaxed);
    for (count, _) in meters.within.iter().zip(BUCKET_SECONDS).filter(|(_, most)| took.as_secs_f64() <= *most) {
        count.fetch_add(1, Relaxed);
    }
    tracing::info!(%method, path, status, milliseconds = took.as_millis() as u64, "request");
    response
}

/// Prometheus's text format.
#[derive(Default)]
struct Exposition(String);

impl Exposition {
    /// Each sample has what follows the name in its line.
    fn family(&mut self, name: &str, kind: &str, help: &str, samples: impl IntoIterator<Item = (String, f64)>) {
        self.0 += &format!("# HELP sightline_{name} {help}\n# TYPE sightline_{name} {kind}\n");
        self.0.extend(samples.into_iter().map(|(ending, value)| format!("sightline_{name}{ending} {value}\n")));
    }

    fn counter(&mut self, name: &str, help: &str, value: f64) {
        self.family(name, "counter", help, [(String::new(), value)]);
    }

    fn gauge(&mut self, name: &str, help: &str, value: f64) {
        self.family(name, "gauge", help, [(String::new(), value)]);
    }

    async fn add_whole_server(&mut self, server: &Server) {
        let meters = &server.meters;
        let measures = &server.reader.sessions.analyst.measures;
        let read = |count: &AtomicU64| count.load(Relaxed) as f64;
        let classes =
            (1..).zip(&meters.by_class).map(|(class, count)| (format!("{{status=\"{class}xx\"}}"), read(count)));
        self.family("requests_total", "counter", "Requests answered.", classes);
        let bucket = |(most, count): (f64, _)| {
            (format!("_bucket{{le=\"{}\"}}", most.to_string().replace("inf", "+Inf")), read(count))
        };
        let sums = [("_sum".into(), read(&meters.microseconds) / 1e6), ("_count".into(), read(&meters.within[6]))];
        let buckets = BUCKET_SECONDS.into_iter().zip(&meters.within).map(bucket).chain(sums);
        self.family("request_seconds", "histogram", "Time until an answer begins.", buckets);
        self.counter("records_total", "New records stored.", read(&measures.records));
        self.counter("analyses_total", "Analyses finished.", read(&measures.analyses));
        self.counter("analysis_seconds_total", "Time spent analysing.", read(&measures.analysis_microseconds) / 1e6);
        self.counter("sql_statements_total", "SQL statements run.", read(&crate::service::log::STATEMENTS));
        // `database_up` tells of a failure.
        if let Ok(bytes) = server.store.database_bytes().await {
            self.gauge("database_bytes", "The size of the database.", bytes as f64);
        }
    }
}

/// A confined token is told of its own sessions alone.
pub(super) async fn metrics(State(server): Shared, Extension(reader): Asker) -> impl IntoResponse {
    let mut text = Exposition::default();
    if !reader.access().person.is_confined() {
        text.add_whole_server(&server).await;
    }
    let totals = reader.totals().await;
    text.gauge("database_up", "Whether Postgres answers.", u8::from(totals.is_ok()).into());
    if let Ok(totals) = totals {
        text.gauge("sessions", "Sessions stored.", totals.sessions as f64);
        text.gauge("sessions_waiting", "Sessions with records not yet analysed.", totals.waiting as f64);
        text.gauge("analysis_lag_seconds", "How long the oldest of them has waited.", totals.lag_seconds);
    }
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], text.0)
}
