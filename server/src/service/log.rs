//! The log, and the count of SQL statements that is taken from it.

use std::sync::atomic::{AtomicU64, Ordering};

use sightline_collect::setting;
use tracing_subscriber::filter::{EnvFilter, filter_fn};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::util::SubscriberInitExt;

pub static STATEMENTS: AtomicU64 = AtomicU64::new(0);

struct CountStatements;

impl<S: tracing::Subscriber> Layer<S> for CountStatements {
    fn on_event(&self, _: &tracing::Event<'_>, _: Context<'_, S>) {
        STATEMENTS.fetch_add(1, Ordering::Relaxed);
    }
}

pub fn start() {
    let filter = EnvFilter::new(setting("SIGHTLINE_LOG").unwrap_or_else(|| "warn".into()));
    let lines = tracing_subscriber::fmt::layer().with_ansi(false).with_writer(std::io::stderr);
    let lines = match setting("SIGHTLINE_LOG_FORMAT").is_some_and(|it| it.eq_ignore_ascii_case("json")) {
        true => lines.json().flatten_event(true).boxed(),
        false => lines.boxed(),
    };
    let statements = CountStatements.with_filter(filter_fn(|event| event.target() == "sqlx::query"));
    tracing_subscriber::registry().with(lines.with_filter(filter)).with(statements).init();
}
