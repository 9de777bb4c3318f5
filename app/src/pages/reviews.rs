//! The runs of the review pipeline.

use super::column;
use crate::live::Live;
use crate::parts::*;
use crate::queries::page;
use leptos::prelude::*;
use sightline_screen::Address;
use sightline_screen::pages::reviews::{ListedReview, ReviewDay, ReviewsPage};
use sightline_screen::words::thousands;

pub(crate) fn reviews(live: Live) -> AnyView {
    live.follow_everything();
    column(
        "Reviews",
        "",
        page(|| "/api/pages/reviews".into(), |page: RwSignal<ReviewsPage>| reactive(move || content(&page.read()))),
    )
}

fn content(ReviewsPage { runs, days }: &ReviewsPage) -> Slot {
    let run = |run: &ListedReview| {
        row(vec![
            link("alarm", &run.title, &Address::at(&format!("/reviews/{}", run.id))),
            styled(if run.has_failed { "red" } else { "" }, &run.result),
            dated(&format!("{} · {}", run.subject, run.spent), Some(run.created)),
        ])
    };
    let day = |day: &ReviewDay| {
        let counts = [day.runs.into(), day.accepted.into(), day.dismissed.into(), day.tokens].map(thousands);
        [&day.date].into_iter().chain(&counts).chain([&day.cost, &day.median_time]).map(|cell| text(cell)).collect()
    };
    let head = ["Day (UTC)", "Runs", "Accepted", "Dismissed", "Tokens", "Cost", "Median time"];
    any_of([list("rows", runs.iter().map(run).collect()), section("By day", table(&head, days.iter().map(day).collect()))]).or_else(|| {
        nothing("No reviews yet", "Press “Review the branch” in the inbox, run `sightline review --base main`, or have a forge's webhook start them.")
    })
}
