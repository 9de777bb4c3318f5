//! A session as one file, which loads nothing and runs nothing. It is made of the screen's own parts.

use super::header::headlines;
use super::panels::{changes, findings_and_changes, remarks};
use super::parts::*;
use super::viewer::Viewer;
use crate::blocks::block;
use leptos::prelude::*;
use sightline_model::MessageKind;
use sightline_model::page::Block;
use sightline_screen::{Export, Selection, Told, words};

/// With more edits than this, their diffs start folded.
const FEW_EDITS: usize = 20;

/// `picture` is the export's drawing, as SVG.
pub fn standalone(export: &Export, picture: Block, style: &str) -> String {
    Owner::new().with(|| {
        let page = view! {
            <!DOCTYPE html>
            <html lang="en">
                <head>
                    <meta charset="utf-8" />
                    <meta name="viewport" content="width=device-width, initial-scale=1" />
                    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'" />
                    <title inner_html=html_escape::encode_text(&export.summary.title).into_owned()></title>
                    <style inner_html=style.to_owned()></style>
                </head>
                <body class="standalone">
                    <main class="page blocks">{content(export, picture)}</main>
                </body>
            </html>
        };
        page.to_html()
    })
}

fn content(export: &Export, picture: Block) -> AnyView {
    let Export { summary, repository, edits, .. } = export;
    let selection = Selection::of(summary.id.clone());
    let viewer = &Viewer { selection: &selection, repository, may_correct: false, state: None };
    let diffs = edits.iter().filter_map(|step| {
        let content = any_of([
            request_and_reason(step.detail.request.as_ref(), step.detail.reason.as_ref()),
            changes(viewer, &step.detail.changes),
        ]);
        fold(&format!("Step {}: {}", step.row.number, step.row.sentence), edits.len() <= FEW_EDITS, content)
    });
    slots([
        Some(view! { <h1>{summary.title.clone()}</h1> }.into_any()),
        aside(&words::facts(summary)),
        summary.counts.map(|counts| paragraph("headlines", vec![headlines(counts)])),
        Some(findings_and_changes(viewer, &export.overview)),
        section("Graph", Some(block(picture))),
        section("Notes", remarks(viewer, &export.remarks)),
        section("Diffs", each(diffs)),
        section("Conversation", each(export.conversation.iter().filter_map(told))),
    ])
}

fn told(told: &Told) -> Slot {
    match told {
        Told::Message(message) => {
            let is_agents = matches!(message.kind, MessageKind::Reply | MessageKind::Reasoning | MessageKind::Plan);
            let is_aside = matches!(message.kind, MessageKind::Reasoning | MessageKind::Context);
            fold(message.heading(), !is_aside, if is_agents { Some(said(&message.text)) } else { typed(&message.text) })
        }
        Told::Step(step, call) => {
            let content = slots([plain(&call.input), plain(&call.output)]);
            fold(&format!("{}. {}", step.number, step.sentence), false, Some(content))
        }
    }
}
