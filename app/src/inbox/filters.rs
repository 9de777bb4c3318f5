//! The inbox's trays and filters.

use crate::forms::{Field, refine};
use crate::parts::*;
use sightline_model::Tray;
use sightline_screen::Address;
use sightline_screen::pages::Choice;
use sightline_screen::pages::inbox::{Facet, InboxPage};

/// Each key of the address that filters, and what it is called.
const FILTERS: [(&str, &str); 10] = [
    ("repository", "Repository"),
    ("agent", "Agent"),
    ("person", "Person"),
    ("finding", "Finding"),
    ("branch", "Branch"),
    ("model", "Model"),
    ("verdict", "Verdict"),
    ("undone", "Work undone"),
    ("since", "From"),
    ("until", "To"),
];
const CHOICES_IN_VIEW: usize = 8;

pub(super) fn pane(page: &InboxPage, address: &Address) -> Slot {
    let tray = |(tray, sessions): (Tray, &u32)| {
        Some(entry(tray.title(), &sessions.to_string(), &address.with("tray", tray), tray == page.tray))
    };
    let dates = vec![Field::date("From").setting("since", address), Field::date("To").setting("until", address)];
    let has_dates = address.given("since").or(address.given("until")).is_some();
    let filters = vec![
        each(page.facets.iter().filter_map(|it| facet(it, address))),
        fold("Date (UTC)", has_dates, Some(refine(address, dates, "Apply"))),
    ];
    any_of([
        Some(boxed("trays", Tray::ALL.into_iter().zip(&page.trays).map(tray).collect())),
        Some(boxed("facets", filters)),
        section("Also", Some(entry("Reviews", "", &Address::at("/reviews"), false))),
    ])
}

fn facet(Facet { key, title, choices }: &Facet, address: &Address) -> Slot {
    let is_chosen = |choice: &Choice| address.get(key) == choice.value;
    let offered: Vec<&Choice> = choices.iter().filter(|choice| choice.count > 0 || is_chosen(choice)).collect();
    let entries = |choices: &[&Choice]| {
        each(
            choices
                .iter()
                .map(|it| entry(&it.name, &it.count.to_string(), &address.toggling(key, &it.value), is_chosen(it))),
        )
    };
    let (first, rest) = offered.split_at(offered.len().min(CHOICES_IN_VIEW));
    section(
        title,
        any_of([
            entries(first),
            fold(&format!("{} more", rest.len()), rest.iter().any(|it| is_chosen(it)), entries(rest)),
        ]),
    )
}

/// Each can be taken away, also those that another page has set.
pub(super) fn in_force(address: &Address) -> Slot {
    let chip = |(key, name): (&str, &str)| {
        let value = address.given(key)?;
        Some(link("chip", &format!("{name}: {value} ✕"), &address.without(key)))
    };
    Some(group("buttons in-force", each(FILTERS.into_iter().filter_map(chip))?))
}
