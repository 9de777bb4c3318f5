//! Times, in the reader's own zone, which only the browser knows. All are given in Unix milliseconds.

use crate::erasing::Erase;
use js_sys::Date;
use leptos::prelude::*;
use std::time::Duration;

const TICK: Duration = Duration::from_secs(30);
const MINUTE: i64 = 60_000;

/// The time now. It is absent on the server, and until the page is hydrated.
#[derive(Clone, Copy)]
pub(crate) struct Clock(RwSignal<Option<i64>>);

impl Clock {
    pub fn provide() {
        let now = RwSignal::new(None);
        provide_context(Self(now));
        let tick = move || now.set(Some(Date::now() as i64));
        Effect::new(move || {
            tick();
            set_interval(tick, TICK);
        });
    }
}

fn spelled(time: i64) -> String {
    let date = Date::new(&(time as f64).into());
    let day = format!("{}-{:02}-{:02}", date.get_full_year(), date.get_month() + 1, date.get_date());
    format!("{day} {:02}:{:02}", date.get_hours(), date.get_minutes())
}

fn shown(time: i64, spell: fn(i64, i64) -> String) -> AnyView {
    let clock = use_context::<Clock>();
    let now = move || clock?.0.get();
    view! { <time title=move || now().map(|_| spelled(time))>{move || now().map(|now| spell(time, now))}</time> }
        .erased()
}

/// With a dot before it, if it follows some text.
pub(crate) fn time(time: i64, follows_text: bool) -> AnyView {
    shown(time, if follows_text { |time, _| format!(" · {}", spelled(time)) } else { |time, _| spelled(time) })
}

pub(crate) fn time_of_day(time: i64) -> AnyView {
    shown(time, |time, _| spelled(time).split(' ').skip(1).collect())
}

pub(crate) fn ago(time: i64) -> AnyView {
    shown(time, |time, now| match (now - time) / MINUTE {
        ..1 => "just now".into(),
        minutes @ ..60 => format!("{minutes} min ago"),
        minutes @ ..2880 => format!("{} h ago", minutes / 60),
        minutes @ ..20_160 => format!("{} days ago", minutes / 1440),
        _ => spelled(time).split(' ').take(1).collect(),
    })
}
