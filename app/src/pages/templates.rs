//! The saved templates.

use super::column;
use crate::forms::{Action, Field, Request};
use crate::parts::*;
use crate::queries::page;
use leptos::prelude::*;
use sightline_screen::Address;
use sightline_screen::pages::requests::{Named, TemplateDraft};
use sightline_screen::pages::tools::{ShownTemplate, TemplatesPage};

pub(crate) fn templates() -> AnyView {
    let show = |page: RwSignal<TemplatesPage>| {
        let saved = RwSignal::new(String::new());
        reactive(move || {
            let page = page.read();
            any_of([
                aside(
                    "A template is offered, here and over MCP, when a later session works on code of the same structure. Save one from a session's overview, under “Mark or keep”.",
                ),
                each(page.templates.iter().map(|it| card(it, page.rights.may_correct, saved)))
                    .or_else(|| aside("There are none yet.")),
            ])
        })
    };
    column("Templates", "", page(|| "/api/pages/templates".into(), show))
}

/// `saved` is the name of the one that was saved last.
fn card(template: &ShownTemplate, may_correct: bool, saved: RwSignal<String>) -> AnyView {
    let changed = Vec::from_iter(template.changed.iter().map(|name| ticked(name))).join(", ");
    let source = template
        .session
        .as_ref()
        .map_or_else(|| muted("Its session has been deleted."), |id| link("", "Its session", &Address::of_session(id)));
    let content = slots([
        heading(vec![text(&template.name)]),
        Some(paragraph("", vec![muted(&format!("For code that is built like {changed}.")), source])),
        if may_correct {
            editing(template, saved)
        } else {
            any_of([typed(&template.goal), typed(&template.steps.join("\n"))])
        },
    ]);
    group("card", content)
}

fn editing(ShownTemplate { name, goal, steps, .. }: &ShownTemplate, saved: RwSignal<String>) -> Slot {
    let fields = vec![
        Field::area("Goal").holding(goal),
        Field::area("The steps that mattered, one to a line").holding(&steps.join("\n")),
    ];
    let [edited, acknowledged, deleted] = [(); 3].map(|()| name.clone());
    let save = move |values: &[String]| {
        let draft = TemplateDraft {
            name: edited.clone(),
            session: None,
            goal: Some(values[0].clone()),
            steps: Some(values[1].clone()),
        };
        Request::new("/api/templates", &draft)
    };
    let delete = move |_: &[String]| {
        let question = format!("Delete the template “{deleted}”? That cannot be undone.");
        Request::new("/api/templates/delete", &Named { name: deleted.clone() }).asking(Some(question))
    };
    any_of([
        Action::new(format!("save template {name}"), save)
            .with(fields)
            .then(move |_| _ = saved.try_set(acknowledged.clone()))
            .form("Save"),
        aside("Saved.").filter(|_| *saved.read() == *name),
        Action::new(format!("delete template {name}"), delete).form("Delete"),
    ])
}
