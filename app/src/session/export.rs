//! A session as one file, which loads nothing and runs nothing. It is made of the screen's own parts.

use super::conversation::Teller;
use super::header::headlines;
use super::panels::{findings_and_changes, remarks};
use super::viewer::Viewer;
use crate::changes::still_card;
use crate::parts::*;
use leptos::prelude::*;
use sightline_screen::{Export, Selection, words};

pub fn standalone(export: &Export, style: &str) -> String {
    Owner::new().with(|| {
        provide_context(Offline);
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
                    <main class="page">{content(export)}</main>
                </body>
            </html>
        };
        page.to_html()
    })
}

fn content(export: &Export) -> AnyView {
    let Export { summary, repository, .. } = export;
    let selection = Selection::of(summary.id.clone());
    let viewer = &Viewer { selection: &selection, repository, may_correct: false, may_name_clone: false, state: None };
    let overview = vec![
        title(&summary.title),
        aside(&words::facts(summary)),
        summary.counts.map(|counts| paragraph("headlines", vec![headlines(counts)])),
        Some(findings_and_changes(viewer, &export.overview)),
        section("Graph", Some(picture("The changed symbols and their callers", &export.drawing))),
        section("Notes", remarks(viewer, &export.remarks)),
    ];
    slots([
        Some(boxed("blocks", overview)),
        section("Changes", each(export.hunks.iter().map(|card| still_card(repository, card)))),
        section("Conversation", Teller { viewer }.passages(&export.conversation)),
    ])
}
