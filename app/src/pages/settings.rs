//! Who is signed in; and, for an administrator, tokens, the agents on this machine and the audit log.

use super::column;
use crate::browser::{Preference, copy_button, reload};
use crate::erasing::Erase;
use crate::forms::{Action, Field, Request};
use crate::inbox::discover_button;
use crate::parts::*;
use crate::queries::{page, parse};
use leptos::prelude::*;
use sightline_model::{AuditEntry, Person, Role, Token};
use sightline_screen::pages::inbox::Following;
use sightline_screen::pages::requests::Named;
use sightline_screen::pages::settings::SettingsPage;

pub(crate) fn settings() -> AnyView {
    let show = |page: RwSignal<SettingsPage>| {
        let rights = page.read().rights;
        slots([
            Some(identity(&page.read())),
            section(
                "The agents' logs",
                (!rights.is_team).then(|| reactive(move || logs(page.read().following.as_ref()))),
            ),
            section("Connect your agents", (!rights.is_team).then(super::agents::connections)),
            section("Make a token", (rights.is_team && rights.may_administer).then(new_token)),
            Some(reactive(move || match rights.is_team {
                true => section("Tokens", tokens(&page.read().tokens)),
                false => section("Tokens", aside("Named tokens with roles are for a server started with `--team`.")),
            })),
            Some(reactive(move || section("Audit log", audit_log(&page.read().audit_log)))),
        ])
    };
    column("Settings", "settings-page", page(|| "/api/pages/settings".into(), show))
}

fn identity(SettingsPage { person, rights, .. }: &SettingsPage) -> AnyView {
    let name = RwSignal::new(String::new());
    Effect::new(move || name.set(Preference::Author.get()));
    let author = view! {
        <label class="author">"Your name, for your notes and reviews"
            <input prop:value=name on:input=|event| Preference::Author.set(&event_target_value(&event)) />
        </label>
    };
    slots([
        line(text(&format!("You are signed in as {}, with the role {}.", person.name, person.role.as_str()))),
        Action::new("sign out".into(), |_| Request::new("/api/forms/sign-out", &()))
            .then(|_| reload())
            .form("Sign out"),
        (!rights.is_team).then(|| author.erased()),
    ])
}

fn logs(following: Option<&Following>) -> Slot {
    any_of(match following.map(|it| it.is_remembered) {
        None => [aside("They are not being read."), discover_button("Find my agents' sessions", true)],
        Some(true) => {
            [aside("They are followed whenever the server runs."), discover_button("Not after the next restart", false)]
        }
        Some(false) => {
            [aside("They are followed until the server stops."), discover_button("Always follow them", true)]
        }
    })
}

fn new_token() -> AnyView {
    let secret = RwSignal::new(None::<String>);
    let roles = Role::ALL.map(|role| (role.as_str().into(), role.as_str().into())).into();
    let fields = vec![
        Field::line("Name"),
        Field::choice("Role", roles).holding(Role::Viewer.as_str()),
        Field::line("Repositories, with commas (all if empty)"),
    ];
    let request = |values: &[String]| {
        let role = Role::ALL.into_iter().find(|role| role.as_str() == values[1]).unwrap_or(Role::Viewer);
        let repositories = values[2].split(',').map(str::trim).filter(|it| !it.is_empty()).map(Into::into).collect();
        Request::new("/api/tokens", &Person { name: values[0].clone(), role, repositories })
    };
    let shown = move || {
        let secret = secret.get()?;
        let code = plain(&secret);
        any_of([
            aside("Copy it now; it is not shown again."),
            code,
            buttons(vec![copy_button("Copy", "Copied", move || secret.clone())]),
        ])
    };
    let action =
        Action::new("new token".into(), request).with(fields).then(move |json| _ = secret.try_set(parse(json).ok()));
    slots([action.form("Make token"), Some(boxed("answer", vec![Some(reactive(shown))]))])
}

fn tokens(tokens: &[Token]) -> Slot {
    let token = |Token { person, created, is_revoked, unknown_repositories }: &Token| {
        let named = |name: &String| match unknown_repositories.contains(name) {
            true => format!("{name} (not known here yet)"),
            false => name.clone(),
        };
        let scope = if person.is_confined() {
            Vec::from_iter(person.repositories.iter().map(named)).join(", ")
        } else {
            "all".into()
        };
        let name = person.name.clone();
        let request = move |_: &[String]| {
            let question = format!("Revoke the token of {name}? That cannot be undone.");
            Request::new("/api/tokens/revoke", &Named { name: name.clone() }).asking(Some(question))
        };
        let state = if *is_revoked {
            Some(muted("revoked"))
        } else {
            Action::new(format!("revoke {}", person.name), request).form("Revoke")
        };
        vec![text(&person.name), text(person.role.as_str()), text(&scope), dated("", Some(*created)), state.erased()]
    };
    table(&["Name", "Role", "Repositories", "Made", "State"], tokens.iter().map(token).collect())
}

fn audit_log(entries: &[AuditEntry]) -> Slot {
    let entry = |AuditEntry { time, person, action, subject }: &AuditEntry| {
        vec![dated("", Some(*time)), text(person), text(action.as_str()), text(subject)]
    };
    table(&["When", "Who", "Did", "What"], entries.iter().map(entry).collect())
}
