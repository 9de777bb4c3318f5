//! Progress on standard error. It shows on a terminal alone, and goes when its value is dropped.

use std::io::Read;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

const TICK: Duration = Duration::from_millis(120);

fn start(bar: ProgressBar, template: &str, message: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates are constants");
    let bar = bar.with_style(style).with_message(message);
    if !bar.is_hidden() {
        bar.enable_steady_tick(TICK);
    }
    bar
}

pub fn spinner(message: &'static str) -> ProgressBar {
    start(ProgressBar::new_spinner(), "{spinner} {msg} ({elapsed})", message)
}

pub fn bar(message: &'static str, steps: usize) -> ProgressBar {
    start(ProgressBar::new(steps as u64), "{spinner} {msg} {bar:30} {pos} of {len} ({elapsed})", message)
}

/// Counts the bytes as they are read.
pub fn reading<R: Read>(message: &'static str, input: R) -> impl Read + use<R> {
    start(ProgressBar::new_spinner(), "{spinner} {msg}: {decimal_bytes} ({elapsed})", message).wrap_read(input)
}
