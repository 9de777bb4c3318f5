//! The details of one symbol: why it changed, how, and who calls it.

use super::Place;
use super::sections::{Callers, Diff, Reasoning, Section};
use crate::parts::Prose;
use leptos::prelude::*;
use sightline_model::text::count;
use sightline_model::*;

#[component]
pub(super) fn SymbolDetails(symbol: SymbolView, at: Option<u32>, place: Place) -> impl IntoView {
    let SymbolView { node, change, edits, callers, source, history } = symbol;
    let facts = node.session.as_deref().cloned().unwrap_or_default();
    let standing = [
        Some(if facts.deleted { "deleted" } else { facts.attention.unwrap_or_default().as_str() }),
        facts.stale.then_some("stale: compacted or changed since"),
        facts.shown_to_subagent.then_some("seen by a subagent"),
    ];
    let place_in_code =
        node.path.map(|path| match node.start_line.zip(node.end_line).filter(|_| node.kind != "file") {
            Some((first, last)) => format!("{path}:{first}-{last}"),
            None => path,
        });
    let earlier = edits.len().saturating_sub(1);
    let mut edits = edits.into_iter().map(move |edit| view! { <Edit edit place /> });
    let signature = node.signature.filter(|_| source.is_empty());
    view! {
        <h2><code>{node.qualified_name}</code>" "<span class="muted">{node.kind}</span></h2>
        <p class="muted"><code>{place_in_code}</code></p>
        <p class="muted">{standing.into_iter().flatten().collect::<Vec<_>>().join(" · ")}</p>
        {change.as_ref().and_then(|it| it.renamed_from.clone()).map(|old| view! { <p class="muted">"Was "<code>{old}</code></p> })}
        {signature.map(|signature| view! { <pre class="code">{signature}</pre> })}
        {edits.next()}
        {(earlier > 0).then(|| view! { <details><summary>{count(earlier, "earlier edit")}</summary>{edits.collect_view()}</details> })}
        <CallersOf callers change at place />
        {(!source.is_empty()).then(|| view! { <Source source /> })}
        {(!history.is_empty()).then(|| view! {
            <Section title="History">
                <ul class="rows">
                    {history.into_iter().map(|step| view! {
                        <li><a href=place.step_link(step.number)><Prose text=step.sentence /></a><span class="muted">{format!("step {}", step.number)}</span></li>
                    }).collect_view()}
                </ul>
            </Section>
        })}
    }
}

#[component]
fn Edit(edit: SymbolEdit, place: Place) -> impl IntoView {
    let title = match (edit.change.change, edit.change.extent) {
        (ChangeKind::Modify, Extent::Signature) => "Change · signature changed",
        (_, Extent::Cosmetic) => "Change · comments or layout",
        (ChangeKind::Modify, _) => "Change",
        (other, _) => other.past_tense(),
    };
    view! {
        <section>
            <h3>"Why · "<a href=place.step_link(edit.step)>{format!("step {}", edit.step)}</a></h3>
            {edit.why.map(|why| view! { <Reasoning why /> })}
        </section>
        <Section title=title><Diff diff=edit.change.diff /></Section>
    }
}

#[component]
fn CallersOf(callers: Vec<Caller>, change: Option<ChangedSymbol>, at: Option<u32>, place: Place) -> impl IntoView {
    let (must_update, is_affected) =
        change.as_ref().map_or((false, false), |it| (it.breaks_callers(), it.affects_callers()));
    let (possible, unknown) = change.clone().map(|it| (it.possible_callers, it.callers_unknown)).unwrap_or_default();
    let title = match (&change, possible.len()) {
        (None, _) => format!("Callers in this session's graph · {}", callers.len()),
        _ if unknown.is_some() && callers.is_empty() => "Callers · unknown".into(),
        (_, 0) => format!("Callers · {}", callers.len()),
        (_, more) => format!("Callers · {}, and {more} more possible", callers.len()),
    };
    let is_wanted = change.is_some() || !callers.is_empty();
    let (tests, production): (Vec<_>, Vec<_>) = callers.into_iter().partition(|caller| caller.is_test);
    let of_tests =
        format!("{} in tests, {} never seen", tests.len(), tests.iter().filter(|caller| !caller.shown).count());
    let guess = |it: Caller| view! { <li class="guess"><code title=it.reason.clone()>{it.qualified_name.clone()}</code><span class="muted">{format!("{}:{}", text::file_name(&it.path), it.line)}</span></li> };
    is_wanted.then(|| view! {
        <Section title=title>
            {unknown.map(|reason| view! { <p class="amber">{format!("Callers are unknown: {reason}.")}</p> })}
            <Callers callers=production must_update is_affected at place />
            {(!tests.is_empty()).then(|| view! { <details><summary>{of_tests}</summary><Callers callers=tests must_update is_affected at place /></details> })}
            {(!possible.is_empty()).then(|| view! {
                <details><summary>{format!("{} possible", possible.len())}</summary><ul class="rows">{possible.into_iter().map(guess).collect_view()}</ul></details>
            })}
        </Section>
    })
}

#[component]
fn Source(source: Vec<SourceLine>) -> impl IntoView {
    let code = || source.iter().filter(|line| !line.text.trim().is_empty());
    let title =
        format!("Source · {} of {} seen", code().filter(|line| line.seen).count(), count(code().count(), "line"));
    let line = |line: SourceLine| view! { <div class:seen=line.seen><span class="number">{line.number}</span>{line.text}</div> };
    view! { <Section title=title><div class="code source" tabindex="0"><div>{source.into_iter().map(line).collect_view()}</div></div></Section> }
}
