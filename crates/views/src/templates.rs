//! The saved templates.

use crate::blocks::*;
use serde_json::json;
use sightline_model::page::{Block, Input, Page};
use sightline_query::templates::{Template, all};
use sightline_query::{Reader, Result};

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
