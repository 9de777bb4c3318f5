//! Who is signed in; and, for an administrator, tokens and the following of logs.

use serde_json::json;
use sightline_model::page::{Block, Input, Page};
use sightline_model::{Right, Role, Token};
use sightline_query::{Reader, Result};

use crate::blocks::*;
use crate::list::{Following, discover_button};

pub fn settings(reader: &Reader, following: Option<Following>) -> Result<Page> {
    let person = &reader.access().person;
    let signed_in = format!("You are signed in as {}, with the role {}.", person.name, person.role.as_str());
    let mut blocks = vec![heading(1, "Settings"), line(label(signed_in))];
    if !reader.access().is_team {
        blocks.push(heading(2, "The agents' logs"));
        blocks.extend(match following {
            None => vec![aside("They are not being read."), discover_button("Find my agents' sessions", true)],
            Some(it) if it.is_remembered => {
                vec![
                    aside("They are followed whenever the server runs."),
                    discover_button("Not after the next restart", false),
                ]
            }
            Some(_) => {
                vec![aside("They are followed until the server stops."), discover_button("Always follow them", true)]
            }
        });
        blocks.extend([heading(2, "Tokens"), aside("Named tokens with roles are for a server started with `--team`.")]);
    } else if reader.access().require(Right::Administer).is_ok() {
        blocks.extend(tokens(&reader.wait(reader.tokens())?));
    }
    Ok(Page { title: "Settings".into(), blocks, drawing: None })
}

fn tokens(tokens: &[Token]) -> [Block; 6] {
    let row = |Token { person, created, is_revoked }: &Token| {
        let scope = if person.repositories.is_empty() { "all".into() } else { person.repositories.join(", ") };
        let state = muted(if *is_revoked { "revoked" } else { "in use" });
        [label(&person.name), label(person.role.as_str()), label(scope), muted("").time(Some(*created)), state]
            .map(|it| vec![it])
            .into()
    };
    let fields = vec![
        field("name", "Name", "", Input::Text),
        choice("role", "Role", "viewer", Role::ALL.map(|role| (role.as_str(), role.as_str()))),
        field("repositories", "Repositories, with commas (all if empty)", "", Input::Text),
    ];
    let in_use = tokens.iter().filter(|it| !it.is_revoked).map(|it| (it.person.name.as_str(), it.person.name.as_str()));
    [
        heading(2, "Make a token"),
        post("/api/forms/token", json!({}), fields, "Make token"),
        heading(2, "Tokens"),
        table(&["Name", "Role", "Repositories", "Made", "State"], tokens.iter().map(row)),
        heading(2, "Revoke a token"),
        post("/api/tokens/revoke", json!({}), vec![choice("name", "Token", "", in_use)], "Revoke"),
    ]
}
