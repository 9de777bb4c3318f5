//! One log line for each request, and `/metrics`.

use std::fmt::Write;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use axum::extract::{Request, State};
use axum::http::header;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::Shared;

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

pub(super) async fn metrics(State(server): Shared) -> impl IntoResponse {
    let mut text = String::new();
    let meters = &server.meters;
    let measures = &server.reader.sessions.analyst.measures;
    let mut family = |name: &str, kind: &str, help: &str, samples: Vec<(String, f64)>| {
        writeln!(text, "# HELP sightline_{name} {help}\n# TYPE sightline_{name} {kind}").ok();
        samples.iter().for_each(|(ending, value)| _ = writeln!(text, "sightline_{name}{ending} {value}"));
    };
    let read = |count: &AtomicU64| count.load(Relaxed) as f64;
    let one = |value: f64| vec![(String::new(), value)];
    let classes = (1..).zip(&meters.by_class).map(|(class, count)| (format!("{{status=\"{class}xx\"}}"), read(count)));
    family("requests_total", "counter", "Requests answered.", classes.collect());
    let bucket = |(most, count): (f64, _)| {
        (format!("_bucket{{le=\"{}\"}}", most.to_string().replace("inf", "+Inf")), read(count))
    };
    let sums = [("_sum".into(), read(&meters.microseconds) / 1e6), ("_count".into(), read(&meters.within[6]))];
    let buckets = BUCKET_SECONDS.into_iter().zip(&meters.within).map(bucket).chain(sums);
    family("request_seconds", "histogram", "Time until an answer begins.", buckets.collect());
    family("records_total", "counter", "New records stored.", one(read(&measures.records)));
    family("analyses_total", "counter", "Analyses finished.", one(read(&measures.analyses)));
    family(
        "analysis_seconds_total",
        "counter",
        "Time spent analysing.",
        one(read(&measures.analysis_microseconds) / 1e6),
    );
    family("sql_statements_total", "counter", "SQL statements run.", one(read(&crate::service::log::STATEMENTS)));
    let totals = tokio::try_join!(server.reader.totals(), async { Ok(server.store.database_bytes().await?) });
    family("database_up", "gauge", "Whether Postgres answers.", one(u8::from(totals.is_ok()).into()));
    if let Ok((totals, database_bytes)) = totals {
        family("sessions", "gauge", "Sessions stored.", one(totals.sessions as f64));
        family("sessions_waiting", "gauge", "Sessions with records not yet analysed.", one(totals.waiting as f64));
        family("analysis_lag_seconds", "gauge", "How long the oldest of them has waited.", one(totals.lag_seconds));
        family("database_bytes", "gauge", "The size of the database.", one(database_bytes as f64));
    }
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], text)
}
