//! The details of one step: why, what it changed or saw, and the call itself.

use super::Place;
use super::sections::{Diff, Reasoning, Section};
use crate::parts::Prose;
use leptos::prelude::*;
use sightline_model::text::{file_name, shorten};
use sightline_model::{Extent, Outcome, Step, StepChange, StepDetail, Target, WhySource};

const MAX_TARGETS: usize = 40;

#[component]
pub(super) fn StepDetails(step: Step, detail: StepDetail, prompt: String, place: Place) -> impl IntoView {
    let StepDetail { tool, why, conclusion, input, output, targets, changes, .. } = detail;
    let (at, is_edit) = (Some(step.number), !changes.is_empty());
    let outcome = match step.outcome {
        Outcome::Ok => "",
        Outcome::Failed => " · failed",
        Outcome::Unanswered => " · no result",
    };
    let speaker = step.parent.map(|parent| format!(" · by the subagent of step {parent}")).unwrap_or_default();
    let change = move |change: StepChange| {
        let extent = if change.extent == Extent::Signature && change.change == sightline_model::ChangeKind::Modify {
            " · signature"
        } else {
            ""
        };
        view! {
            <p class="changed">
                {change.change.past_tense()}" "
                <a href=place.symbol_link(change.target.id, at) title=change.target.path><code>{change.target.name}</code></a>
                <span class="muted">{extent}</span>
            </p>
            <Diff diff=change.diff />
        }
    };
    let target = move |target: Target| {
        view! { <li><a href=place.symbol_link(target.id, at)><code>{target.name}</code></a><span class="muted">{file_name(&target.path).to_owned()}</span></li> }
    };
    let text = move |title: &'static str, text: String, is_open: bool| {
        (!text.is_empty()).then(|| view! { <details open=is_open><summary>{title}</summary><pre class="code" tabindex="0">{text}</pre></details> })
    };
    let prompt = Some(shorten(&prompt, 1500))
        .filter(|it| !it.is_empty() && why.as_ref().is_none_or(|why| why.source != WhySource::Prompt));
    view! {
        <h2><Prose text=step.sentence /></h2>
        <p class="muted">{format!("Step {} · {tool}{outcome}{speaker}", step.number)}</p>
        {why.map(|why| view! { <Section title="Why"><Reasoning why /></Section> })}
        {is_edit.then(|| view! { <Section title="Change">{changes.into_iter().map(change).collect_view()}</Section> })}
        {(!is_edit && !targets.is_empty()).then(|| view! {
            <Section title=format!("Shown · {}", targets.len())>
                <ul class="rows">{targets.into_iter().take(MAX_TARGETS).map(target).collect_view()}</ul>
            </Section>
        })}
        {conclusion.map(|text| view! { <Section title="Said next"><blockquote tabindex="0"><Prose text /></blockquote></Section> })}
        {text("Input", input, !is_edit)}
        {text("Output", output, !is_edit)}
        {text("Prompt", prompt.unwrap_or_default(), false)}
    }
}
