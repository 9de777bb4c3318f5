//! The details pane with nothing selected: the verdict's reasons, and what changed.

use super::Place;
use super::keys::KeyHelp;
use super::sections::Section;
use crate::parts::Prose;
use leptos::prelude::*;
use sightline_model::text::{count, file_name};
use sightline_model::*;

#[component]
pub(super) fn Overview(view: SessionView, place: Place) -> impl IntoView {
    let SessionView { summary, assessment, segments, unattributed_files, warnings, .. } = view;
    let Assessment { changed, changed_files, reasons, .. } = assessment;
    let all_clear = match changed_files.is_empty() {
        true => "The agent has changed nothing in the project.",
        false => "Nothing to flag: no affected caller went both unseen and untested, and no code was left untested.",
    };
    let reason = move |reason: Reason| {
        let link =
            reason.symbol.map(|id| place.symbol_link(id, None)).or(reason.step.map(|step| place.step_link(step)));
        view! { <a class=format!("reason {}", reason.level.as_str()) href=link><Prose text=reason.message /></a> }
    };
    let (mut tests, mut production): (Vec<_>, Vec<_>) = changed.into_iter().partition(|symbol| symbol.is_test);
    [&mut tests, &mut production]
        .into_iter()
        .for_each(|list| list.sort_by_key(|it| (!it.callers.iter().any(Caller::is_blind_spot), !it.affects_callers())));
    let file = |file: ChangedFile| {
        let size =
            if file.content_known { format!("+{} −{}", file.added, file.removed) } else { "content unknown".into() };
        view! { <li><code title=file.path.clone()>{file_name(&file.path).to_owned()}</code><span class="muted">{size}</span></li> }
    };
    let incoming = segments.into_iter().filter(|it| !it.incoming_files.is_empty());
    let incoming = incoming.map(|it| {
        format!(
            "{} came in with `{}`; that is not the agent's change.",
            count(it.incoming_files.len(), "file"),
            it.cause
        )
    });
    let unattributed =
        unattributed_files.into_iter().map(|path| format!("`{path}` has changes that no tool call explains."));
    let base = match summary.base.source {
        BaseSource::None => format!(
            "No repository was found, so callers are unknown. Name a clone with `sightline report {} --repo DIR`.",
            summary.id
        ),
        source => format!(
            "Base: {}{}.",
            summary.base.commit.map(|it| format!("`{it:.10}`, ")).unwrap_or_default(),
            source.explain()
        ),
    };
    let notes: Vec<String> = [base].into_iter().chain(incoming).chain(unattributed).chain(warnings).collect();
    view! {
        <h2>"Verdict"</h2>
        {reasons.is_empty().then(|| view! { <p class="reason green">{all_clear}</p> })}
        {reasons.into_iter().map(reason).collect_view()}
        <Symbols title="Changed" symbols=production place />
        <Symbols title="Test code changed" symbols=tests place />
        {(!changed_files.is_empty()).then(|| view! {
            <Section title=format!("Files · {}", changed_files.len())>
                <ul class="rows">{changed_files.into_iter().map(file).collect_view()}</ul>
            </Section>
        })}
        <Section title="Notes">{notes.into_iter().map(|text| view! { <p class="muted"><Prose text /></p> }).collect_view()}</Section>
        <Section title="Keys"><KeyHelp /></Section>
    }
}

#[component]
fn Symbols(title: &'static str, symbols: Vec<ChangedSymbol>, place: Place) -> impl IntoView {
    let row = move |symbol: ChangedSymbol| {
        let unseen = symbol.callers.iter().filter(|caller| symbol.affects_callers() && caller.is_blind_spot()).count();
        let what = match (symbol.change, symbol.extent) {
            _ if unseen > 0 => format!("{} unseen", count(unseen, "caller")),
            _ if symbol.renamed_from.is_some() => "renamed or moved".into(),
            (ChangeKind::Modify, Extent::Signature) => "signature".into(),
            (_, Extent::Cosmetic) => "comments or layout".into(),
            (change, _) => change.past_tense().to_lowercase(),
        };
        let class = if unseen > 0 { "red alarm" } else { "muted" };
        view! {
            <li>
                <a href=place.symbol_link(symbol.id, None) title=symbol.path><code>{symbol.qualified_name}</code></a>
                <span class=class>{what}</span>
            </li>
        }
    };
    (!symbols.is_empty()).then(|| view! { <Section title=format!("{title} · {}", symbols.len())><ul class="rows">{symbols.into_iter().map(row).collect_view()}</ul></Section> })
}
