//! The saved templates, and those that fit a session.

use crate::blocks::*;
use serde_json::json;
use sightline_model::Projection;
use sightline_model::page::{Block, Input, Page};
use sightline_query::templates::{Match, Template, all, for_session};
use sightline_query::{Reader, Result};

pub fn template_offers(reader: &Reader, projection: &Projection) -> Result<Option<Block>> {
    let card = |Match { template, reasons, .. }: Match| {
        let title = Block::Line(
            String::new(),
            vec![label(&template.name).class("alarm").href("/templates"), muted(&template.goal)],
        );
        let steps = fold("Its steps", false, template.steps.iter().map(|step| line(label(step))));
        Block::Group(
            "card".into(),
            String::new(),
            [title].into_iter().chain(reasons.into_iter().map(aside)).chain(steps).collect(),
        )
    };
    Ok(section("A template fits this code", for_session(reader, projection)?.into_iter().take(2).map(card)))
}

pub fn templates(reader: &Reader) -> Result<Page> {
    let card = |template: Template| {
        let changed: Vec<String> = template.changed().map(|name| format!("`{name}`")).collect();
        let fields = vec![
            field("goal", "Goal", &template.goal, Input::Area),
            field("steps", "The steps that mattered, one to a line", &template.steps.join("\n"), Input::Area),
        ];
        Block::Group(
            "card".into(),
            String::new(),
            vec![
                heading(2, &template.name),
                Block::Line(
                    String::new(),
                    vec![
                        muted(format!("For code that is built like {}.", changed.join(", "))),
                        muted("Its session").href(crate::Address::of_session(&template.session)),
                    ],
                ),
                post("/api/templates", json!({"name": template.name}), fields, "Save"),
                post("/api/templates/delete", json!({"name": template.name}), Vec::new(), "Delete"),
            ],
        )
    };
    let about = aside(
        "A template is offered, here and over MCP, when a later session works on code of the same structure. Save one from a session's overview, under “Share, mark or keep”.",
    );
    Ok(Page {
        title: "Templates".into(),
        blocks: [heading(1, "Templates"), about].into_iter().chain(all(reader)?.into_iter().map(card)).collect(),
        drawing: None,
    })
}
