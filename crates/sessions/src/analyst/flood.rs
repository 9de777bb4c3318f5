//! Lets a flood of records be stored first: senders are waiting for that, and a reader has its session analysed anyway.

use std::time::{Duration, Instant};

/// Records a second. More than this arrive only when someone is sending a backlog.
const FLOOD: f64 = 2000.0;
/// The rate is taken over at least this long, since records come in batches.
pub(crate) const WINDOW: Duration = Duration::from_millis(100);
/// One analysis goes ahead this often, so that a flood that never ends does not stop them all.
const TRICKLE: Duration = Duration::from_secs(2);

pub(crate) struct Flood {
    pub is_on: bool,
    /// When the records were last counted, and how many there were.
    counted: (Instant, u64),
    last_admitted: Instant,
}

impl Flood {
    pub fn new(now: Instant) -> Self {
        Self { is_on: false, counted: (now, 0), last_admitted: now }
    }

    /// Takes how many records this server has stored in all.
    pub fn measure(&mut self, now: Instant, records: u64) {
        let time = now - self.counted.0;
        if time >= WINDOW {
            self.is_on = (records - self.counted.1) as f64 > FLOOD * time.as_secs_f64();
            self.counted = (now, records);
        }
    }

    /// Whether an analysis that nobody is waiting for may begin.
    pub fn admits(&mut self, now: Instant) -> bool {
        let admits = !self.is_on || now - self.last_admitted >= TRICKLE;
        if admits {
            self.last_admitted = now;
        }
        admits
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_admits_one_analysis_now_and_then() {
        let start = Instant::now();
        let mut flood = Flood::new(start);
        let mut admits = |milliseconds, records| {
            let now = start + Duration::from_millis(milliseconds);
            flood.measure(now, records);
            flood.admits(now)
        };
        let moments = [(100, 10), (200, 1000), (201, 1000), (2200, 20_000), (2201, 20_000), (2400, 20_010)];
        assert_eq!(moments.map(|(time, records)| admits(time, records)), [true, false, false, true, false, true]);
    }
}
