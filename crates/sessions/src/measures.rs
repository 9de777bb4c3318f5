//! Counts of what this server has done, for `/metrics`.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

#[derive(Default)]
pub struct Measures {
    pub records: AtomicU64,
    pub analyses: AtomicU64,
    pub analysis_microseconds: AtomicU64,
}

impl Measures {
    pub(crate) fn stored(&self, records: u64) {
        self.records.fetch_add(records, Relaxed);
    }

    pub(crate) fn analysed(&self, took: Duration) {
        self.analyses.fetch_add(1, Relaxed);
        self.analysis_microseconds.fetch_add(took.as_micros() as u64, Relaxed);
    }
}
