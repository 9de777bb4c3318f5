//! The map of a repository or a folder: size is code, and heat is what agents did with it.

use crate::browser::splitter;
use crate::erasing::Erase;
use crate::graph::GraphPane;
use crate::parts::*;
use crate::place::Place;
use leptos::prelude::*;
use sightline_screen::Address;
use sightline_screen::pages::code::*;

const GROUPINGS: [(&str, &str); 4] =
    [("", "By folder"), ("services", "By service"), ("clusters", "By cluster"), ("rules", "By your rules")];

fn map_of(page: &CodePage) -> Option<&Map> {
    if let CodeContent::Map(map) = &page.content { Some(map) } else { None }
}

pub(super) fn panes(page: RwSignal<CodePage>, place: Place) -> AnyView {
    let tools = reactive(move || Some(tools(map_of(&page.read())?, &place.address.read())));
    let drawing = Memo::new(move |_| map_of(&page.read()).and_then(|map| map.dependencies.clone()).unwrap_or_default());
    let stage = match map_of(&page.read()).is_some_and(|map| map.dependencies.is_some()) {
        true => view! { <GraphPane drawing>{tools}</GraphPane> }.erased(),
        false => {
            let tiles = reactive(move || Some(tiles(map_of(&page.read())?)));
            view! { <section class="graph" aria-label="Map"><div class="tools">{tools}</div>{tiles}</section> }.erased()
        }
    };
    let parts = move || parts(&page.read(), map_of(&page.read())?);
    view! {
        <div class="panes">
            {stage}
            {splitter("details", "right")}
            <aside class="details blocks" aria-label="Parts" tabindex="0">{reactive(parts)}</aside>
        </div>
    }
    .erased()
}

fn tools(map: &Map, address: &Address) -> AnyView {
    let has_tiles = map.dependencies.is_none();
    let heat = |(heat, word, name): (Heat, &str, &str)| {
        switch(name, &address.with("heat", word).without("show"), has_tiles && map.heat == heat)
    };
    let mut ways = Vec::from(Heat::ALL.map(heat));
    ways.push(switch("Dependencies", &address.toggling("show", "dependencies"), !has_tiles));
    let groupings = GROUPINGS.map(|(value, name)| (value.into(), name.into())).into();
    slots([buttons(ways), Some(picker("Parts", &address.without("part"), "by", address.get("by"), groupings))])
}

/// The list beside the tiles has the same parts, for the keyboard and for screen readers.
fn tiles(map: &Map) -> AnyView {
    let tile = |Tile { part, bounds: [left, top, width, height], is_frame }: &Tile| {
        let share = |tenths: &u32, whole: u32| format!("{}.{:02}%", tenths * 10 / whole, tenths * 1000 / whole % 100);
        let style = format!(
            "left:{};top:{};width:{};height:{}",
            share(left, MAP_WIDTH),
            share(top, MAP_HEIGHT),
            share(width, MAP_WIDTH),
            share(height, MAP_HEIGHT)
        );
        let class = if *is_frame { "frame".into() } else { format!("heat-{}", part.heat) };
        view! { <a class=class style=style href=part.href.clone() tabindex="-1" title=format!("{}\n{}", part.name, part.facts)><span>{part.name.clone()}</span></a> }
    };
    let scale = (0..=HOTTEST).map(|heat| view! { <i class=format!("heat-{heat}")></i> }).collect_view();
    view! {
        <div class="treemap" aria-hidden="true">{map.tiles.iter().map(tile).collect_view()}</div>
        <p class="foot scale muted">"Size is lines of code."{scale}{map.scale.clone()}</p>
    }
    .erased()
}

fn parts(page: &CodePage, map: &Map) -> Slot {
    let part = |it: &Part| {
        row(vec![
            anchor("", it.href.clone(), Some(it.name.clone()), prose(&ticked(&it.name))),
            text(""),
            muted(&it.facts),
        ])
    };
    let endpoint = |(route, path): &(String, String)| {
        row(vec![link("", &ticked(route), &Address::of_code(&page.repository, path)), muted(path)])
    };
    any_of([
        section("Hottest first", list("rows", map.parts.iter().map(part).collect()))
            .or_else(|| aside("There is no code here.")),
        aside(&format!("And {} more.", map.parts_left_out)).filter(|_| map.parts_left_out > 0),
        fold(
            &format!("Endpoints · {}", map.endpoints.len()),
            false,
            list("rows", map.endpoints.iter().map(endpoint).collect()),
        ),
    ])
}
