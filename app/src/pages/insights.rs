//! Cost, rework and outcomes. Each figure leads to its sessions.

use super::column;
use crate::erasing::Erase;
use crate::parts::*;
use crate::place::Place;
use crate::queries::{ask, page};
use leptos::prelude::*;
use sightline_model::text::{count, file_name};
use sightline_model::{Standing, Tray, Verdict};
use sightline_screen::Address;
use sightline_screen::pages::insights::{CostBar, InsightsPage, Landings, Reworked};
use sightline_screen::words::{percent, standing};

const PERIODS: [(&str, &str); 4] =
    [("", "All time"), ("7", "Last 7 days"), ("30", "Last 30 days"), ("90", "Last 90 days")];

pub(crate) fn insights(place: Place) -> AnyView {
    let show = move |page: RwSignal<InsightsPage>| {
        let landings = RwSignal::new(None);
        Effect::new(move || {
            landings.set(None);
            ask(place.data("insights/landings"), move |answer| landings.set(Some(answer)));
        });
        reactive(move || Some(content(&page.read(), &place.address.read(), landings)))
    };
    column("Insights", "insights", page(move || place.data("insights"), show))
}

fn content(page: &InsightsPage, address: &Address, landings: RwSignal<Option<Result<Landings, String>>>) -> AnyView {
    let repositories = [(String::new(), "All repositories".into())]
        .into_iter()
        .chain(page.repositories.iter().map(|it| (it.value.clone(), it.name.clone())));
    let settings = buttons(vec![
        picker(
            "Period",
            address,
            "days",
            address.get("days"),
            PERIODS.map(|(value, name)| (value.into(), name.into())).into(),
        ),
        picker("Repository", address, "repository", address.get("repository"), repositories.collect()),
        link("button", "Reviews", &Address::at("/reviews")),
        link("button", "Templates", &Address::at("/templates")),
    ]);
    let inbox = Address::at("/")
        .with("tray", Tray::All)
        .with("since", &page.since)
        .with("repository", address.get("repository"));
    let card = |title: &str, content: Slot| Some(group("card", section(title, content)?));
    let unit = if page.counts_tokens { "Tokens" } else { "Cost" };
    let costliest = inbox.with("sort", "costliest").with("group", "none");
    let charts = vec![
        card(&format!("{unit} by model"), costs(&page.by_model, &costliest, "model")),
        card(&format!("{unit} by repository"), costs(&page.by_repository, &costliest, "repository")),
        card("What became of the changes", Some(reactive(move || landed(landings.read().as_ref())))),
        card("Sessions by finding", findings(page, &inbox)),
        card("Reworked most", list("rows", page.reworked.iter().map(reworked).collect())),
        card("Findings of reviews", acceptance(page)),
    ];
    let figures = || {
        slots([
            Some(headlines(page, &inbox)),
            card(&format!("{unit} by day (UTC)"), days(&page.by_day, &costliest)),
            Some(boxed("cards", charts)),
        ])
    };
    slots([
        settings,
        (page.sessions > 0)
            .then(figures)
            .or_else(|| nothing("No sessions in this period", "Choose a longer one, or import some logs.")),
        section("Does it help?", Some(comparison(page))),
    ])
}

fn headlines(page: &InsightsPage, inbox: &Address) -> AnyView {
    let figure = |number: &str, meaning: &str, to: Address| {
        Some(anchor("card figure", to.href(), None, vec![styled("number", number), muted(meaning)].erased()))
    };
    let share = |part: u32, meaning: &str, to: Address| {
        figure(&percent(part, page.changed), &format!("{part} of {} that changed code {meaning}", page.changed), to)
    };
    let unpriced =
        if page.unpriced > 0 { format!(", of which {} have no known cost", page.unpriced) } else { String::new() };
    let spent = page.undone_cost.as_ref().map(|cost| format!(", worth {cost}")).unwrap_or_default();
    let figures = vec![
        figure(
            page.cost.as_deref().unwrap_or("–"),
            &format!("in {}{unpriced}", count(page.sessions, "session")),
            inbox.with("sort", "costliest"),
        ),
        share(page.broken, "left it broken", inbox.with("verdict", Verdict::Red)),
        share(page.unchecked, "left it unchecked", inbox.with("verdict", Verdict::Amber)),
        share(page.undone, &format!("undid some work{spent}"), inbox.with("undone", "yes")),
    ];
    boxed("figures", figures)
}

fn days(days: &[CostBar], inbox: &Address) -> Slot {
    let highest = days.iter().max_by_key(|day| day.amount)?;
    let day = |CostBar { name, amount, cost, sessions }: &CostBar| {
        let words = format!("{name}: {cost}, {}", count(*sessions, "session"));
        let height = format!("height:{}%", amount * 100 / highest.amount.max(1));
        let href = (*sessions > 0).then(|| inbox.with("since", name).with("until", name).href());
        view! { <a href=href.clone() aria-label=href.map(|_| words.clone()) title=words.clone()><i style=height></i></a> }
    };
    let axis =
        [days.first()?.name.as_str(), &format!("Highest: {} on {}", highest.cost, highest.name), &days.last()?.name]
            .map(|it| Some(muted(it)));
    Some(view! { <div class="days">{days.iter().map(day).collect_view()}</div>{boxed("axis", axis.into())} }.erased())
}

fn costs(bars: &[CostBar], inbox: &Address, key: &str) -> Slot {
    let most = bars.iter().map(|it| it.amount).max()?;
    each(bars.iter().map(|it| {
        bar(
            if it.name.is_empty() { "Not named" } else { &it.name },
            it.amount,
            most,
            &it.cost,
            inbox.with(key, &it.name).href(),
        )
    }))
}

fn findings(page: &InsightsPage, inbox: &Address) -> Slot {
    let most = page.findings.iter().map(|it| it.count).max()?;
    each(page.findings.iter().map(|it| {
        bar(&it.name, it.count.into(), most.into(), &it.count.to_string(), inbox.with("finding", &it.value).href())
    }))
}

fn landed(landings: Option<&Result<Landings, String>>) -> Slot {
    let landings = match landings {
        None => return aside("Asking git…"),
        Some(Err(message)) => return banner(Verdict::Red, message),
        Some(Ok(landings)) => landings,
    };
    let share = |wanted: Standing| {
        let own: Vec<_> = landings.iter().filter(|(_, it)| *it == wanted).collect();
        let words = format!(
            "{} {} · {}",
            percent(own.len() as u32, landings.len() as u32),
            standing(wanted).unwrap_or("unknown, for want of a clone"),
            own.len()
        );
        fold(
            &words,
            false,
            list(
                "rows",
                own.iter().map(|(it, _)| row(vec![link("", &it.title, &Address::of_session(&it.id))])).collect(),
            ),
        )
    };
    let shares = each(
        [Standing::Merged, Standing::Committed, Standing::Uncommitted, Standing::Unknown].into_iter().filter_map(share),
    );
    any_of([shares, aside(&format!("Of the latest {} that changed something.", count(landings.len(), "session")))])
}

fn reworked(Reworked { repository, symbol, edits, sessions }: &Reworked) -> AnyView {
    let facts = format!("{} in {}", count(*edits, "edit"), count(*sessions, "session"));
    row(vec![symbol_link("", repository, symbol), hinted("muted", &facts, Some(file_name(&symbol.path).into()))])
}

fn acceptance(&InsightsPage { accepted, dismissed, .. }: &InsightsPage) -> Slot {
    let decided = accepted + dismissed;
    let share = |name: &str, part: u32| {
        bar(name, part.into(), decided.into(), &format!("{part} · {}", percent(part, decided)), "/reviews".into())
    };
    match decided {
        0 => aside("Nobody has accepted or dismissed a finding yet."),
        _ => each([share("Accepted", accepted), share("Dismissed", dismissed)]),
    }
}

fn comparison(page: &InsightsPage) -> AnyView {
    slots([
        aside(
            "A session used the graph if it called one of Sightline's tools or was told something by a hook. Its outcome is a person's mark, or else its last test after the last edit.",
        ),
        table(
            &["Measure", "With the graph", "Without"],
            page.comparison.iter().map(|cells| cells.iter().map(|cell| text(cell)).collect()).collect(),
        ),
        aside(
            "The groups differ in tasks, agents and people, and hooks speak up in sessions that are going badly. So a difference here shows no gain or loss by itself.",
        ),
    ])
}
