//! What a session cost: by model, by turn, and in work that was undone.

use super::state::SessionState;
use crate::erasing::Erase;
use crate::parts::*;
use leptos::prelude::*;
use sightline_model::{ModelUsage, Spending, TokenUsage};
use sightline_screen::Selection;
use sightline_screen::conversation::{TurnLine, turn_lines};
use sightline_screen::words::thousands;

fn usage_row(name: &str, usage: &TokenUsage) -> Vec<AnyView> {
    let tokens = [usage.input_tokens, usage.output_tokens, usage.cache_read_tokens, usage.cache_write_tokens];
    let cost = usage.cost_usd.and_then(|_| usage.brief()).map_or_else(|| muted("price unknown"), |cost| text(&cost));
    [text(name)].into_iter().chain(tokens.map(|tokens| text(&thousands(tokens)))).chain([cost]).collect()
}

fn by_model(Spending { usage, usage_by_model, usage_undone }: &Spending) -> Slot {
    let model =
        |ModelUsage { model, usage }: &ModelUsage| usage_row(if model.is_empty() { "Not named" } else { model }, usage);
    let mut rows: Vec<_> = usage_by_model.iter().map(model).collect();
    rows.push(usage_row("In all", usage));
    rows.extend((!usage_undone.is_nothing()).then(|| usage_row("Of that, on work that was undone", usage_undone)));
    table(&["Model", "Input tokens", "Output tokens", "Read from cache", "Written to cache", "Cost"], rows)
}

fn by_turn(turns: &[TurnLine], selection: &Selection, is_priced: bool) -> Slot {
    let amount =
        |usage: &TokenUsage| if is_priced { (usage.cost_usd.unwrap_or(0.0) * 1e6) as u64 } else { usage.tokens() };
    let most = turns.iter().map(|turn| amount(&turn.usage)).max()?;
    let turn = |turn: &TurnLine| {
        let name = format!("{} · {}", turn.number, turn.prompt);
        bar(&name, amount(&turn.usage), most, &turn.usage.brief().unwrap_or_default(), turn.start(selection).href())
    };
    each(turns.iter().map(turn))
}

pub(super) fn tab(state: SessionState) -> AnyView {
    let spending = Memo::new(move |_| state.outline.read().summary.spending.clone());
    let turns = Memo::new(move |_| state.replica.read().projection.as_ref().map(|it| turn_lines(it, 0..usize::MAX)));
    let content = move || {
        let spending = spending.read();
        if spending.usage.is_nothing() {
            return nothing("No cost is known", "This session's log does not say how many tokens it used.");
        }
        let is_priced = spending.usage.cost_usd.is_some();
        let turns =
            turns.read().as_ref().map_or_else(|| Some(loading()), |it| by_turn(it, &state.selection.read(), is_priced));
        any_of([section("By model", by_model(&spending)), section("By turn", turns)])
    };
    view! { <div class="page blocks" tabindex="0">{reactive(content)}</div> }.erased()
}
