//! Small pieces that several pages use.

use leptos::prelude::*;
use sightline_model::{Counts, Verdict};

#[component]
pub(crate) fn Failure(#[prop(into)] message: String) -> impl IntoView {
    view! {
        <div class="failure" role="alert">
            <p><Prose text=message /></p>
            <a href="/">"Back to the sessions"</a>
        </div>
    }
}

/// Text in which backticks mark code. Nothing else in it is markup.
#[component]
pub(crate) fn Prose(#[prop(into)] text: String) -> impl IntoView {
    let text = text.replace("```", "`").replace("**", "");
    let is_balanced = text.matches('`').count().is_multiple_of(2);
    let piece = |(index, piece): (usize, &str)| match index % 2 == 1 && is_balanced {
        true => view! { <code>{piece.to_owned()}</code> }.into_any(),
        false => piece.to_owned().into_any(),
    };
    text.split('`').enumerate().filter(|(_, piece)| !piece.is_empty()).map(piece).collect_view()
}

/// Says the verdict in a word and a shape as well as a colour.
#[component]
pub(crate) fn VerdictBadge(verdict: Verdict) -> impl IntoView {
    let (mark, word) = match verdict {
        Verdict::Red => ("▲", "Red"),
        Verdict::Amber => ("◆", "Amber"),
        Verdict::Green => ("●", "Green"),
    };
    view! { <span class=format!("verdict {}", verdict.as_str())><span aria-hidden="true">{mark}</span>" "{word}</span> }
}

#[component]
pub(crate) fn Headlines(counts: Counts) -> impl IntoView {
    let chip = |(strong, rest, level): (String, String, Option<Verdict>)| {
        view! { <span class=format!("chip {}", level.map_or("", Verdict::as_str))><b>{strong}</b>" "{rest}</span> }
    };
    counts.headlines().map(chip).collect_view()
}

/// In the reader's own time zone, which only the browser knows.
#[component]
pub(crate) fn Time(milliseconds: i64) -> impl IntoView {
    let text = RwSignal::new(String::new());
    Effect::new(move || {
        let date = js_sys::Date::new(&(milliseconds as f64).into());
        let (day, time) =
            ((date.get_full_year(), date.get_month() + 1, date.get_date()), (date.get_hours(), date.get_minutes()));
        text.set(format!("{}-{:02}-{:02} {:02}:{:02}", day.0, day.1, day.2, time.0, time.1));
    });
    view! { <time>{text}</time> }
}

pub(crate) fn duration(started: i64, ended: i64) -> String {
    match (ended - started) / 1000 {
        seconds @ ..90 => format!("{seconds} s"),
        seconds @ ..5400 => format!("{} min", (seconds + 30) / 60),
        seconds => format!("{} h", (seconds + 1800) / 3600),
    }
}
