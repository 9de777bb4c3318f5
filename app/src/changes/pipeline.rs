//! How a run of the review pipeline went.

use crate::parts::*;
use sightline_model::Verdict;
use sightline_screen::Address;
use sightline_screen::pages::reviews::{Pass, Pipeline};

pub(super) fn errors(run: &Pipeline) -> Slot {
    each(run.errors.iter().filter_map(|error| banner(Verdict::Red, &format!("The review is incomplete: {error}"))))
}

pub(super) fn run(run: Option<&Pipeline>) -> Slot {
    let Some(run) = run else { return nothing("No review", "The pipeline has not run on this change.") };
    let pass = |Pass { node, input, output, spent, has_failed }: &Pass| {
        vec![styled(if *has_failed { "red" } else { "" }, node), text(input), text(output), muted(spent)]
    };
    let listed = |(title, items): &(String, Vec<String>)| {
        fold(&format!("{title} · {}", items.len()), false, each(items.iter().filter_map(|item| line(text(item)))))
    };
    any_of([
        heading(vec![text(&run.result)]),
        errors(run),
        run.session
            .as_ref()
            .and_then(|id| buttons(vec![link("button", "Open this run as a session", &Address::of_session(id))])),
        section("Stages", Some(picture("The stages of the review, and those that ran", &run.drawing))),
        section("Trace", table(&["Stage", "In", "Out", "Spent"], run.passes.iter().map(pass).collect())),
        each(run.lists.iter().filter_map(listed)),
    ])
}
