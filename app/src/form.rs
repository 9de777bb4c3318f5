//! Forms, which either go to an address or post JSON.

use crate::blocks::{Blocks, prose};
use crate::live::Live;
use crate::place::Place;
use crate::queries::post;
use leptos::prelude::*;
use serde_json::Value;
use sightline_model::page::{Block, Field, Form, Input, Label, Outcome};

const AUTHOR: &str = "sightline-author";

fn storage() -> Option<web_sys::Storage> {
    window().local_storage().ok()?
}

pub(crate) fn author() -> String {
    storage().and_then(|storage| storage.get_item(AUTHOR).ok()?).unwrap_or_default()
}

/// The name under which this browser's corrections are made, where the token does not give one.
#[component]
pub(crate) fn Author() -> impl IntoView {
    let name = RwSignal::new(String::new());
    Effect::new(move || name.set(author()));
    let keep =
        |event: leptos::ev::Event| _ = storage().map(|storage| storage.set_item(AUTHOR, &event_target_value(&event)));
    view! { <input class="author" aria-label="Your name" placeholder="Your name" title="Shown on your corrections" prop:value=name on:input=keep /> }
}

fn field(Field { name, label, value, input }: Field) -> AnyView {
    let control = match input {
        Input::Hidden => return view! { <input type="hidden" name=name value=value /> }.into_any(),
        Input::Text => view! { <input name=name value=value autocomplete="off" placeholder=" " /> }.into_any(),
        Input::Area => {
            let (rows, markup) = (value.lines().count().clamp(2, 24), value.replace('&', "&amp;").replace('<', "&lt;"));
            view! { <textarea name=name rows=rows spellcheck="false" inner_html=markup></textarea> }.into_any()
        }
        Input::Choice(options) => {
            let option = |(own, name): (String, String)| view! { <option selected=own == value value=own.clone()>{name}</option> };
            view! { <select name=name>{options.into_iter().map(option).collect_view()}</select> }.into_any()
        }
    };
    view! { <label><span>{label}</span>{control}</label> }.into_any()
}

fn filled(mut preset: Value, values: Vec<(String, String)>) -> Value {
    for (name, value) in values {
        *name.split('.').fold(&mut preset, |object, key| &mut object[key]) = value.into();
    }
    if let Some(name) = preset.get_mut("author") {
        *name = author().into();
    }
    preset
}

pub(crate) fn form(Form { url, preset, fields, submit }: Form) -> AnyView {
    let (live, place, answer) = (use_context::<Live>(), Place::new(), RwSignal::new(Vec::new()));
    let (names, action) = (fields.iter().map(|field| field.name.clone()).collect::<Vec<_>>(), url.clone());
    let (method, is_busy) = (if preset.is_some() { "post" } else { "get" }, RwSignal::new(false));
    let send = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        let element: web_sys::HtmlFormElement = event_target(&event);
        let Ok(data) = web_sys::FormData::new_with_form(&element) else { return };
        let values: Vec<_> =
            names.iter().map(|name| (name.clone(), data.get(name).as_string().unwrap_or_default())).collect();
        let (Some(preset), url) = (preset.clone(), url.clone()) else {
            return place.go(&crate::place::address(&url, values));
        };
        is_busy.set(true);
        leptos::task::spawn_local(async move {
            let outcome = post::<Outcome>(&url, filled(preset, values).to_string()).await;
            if outcome.as_ref().is_ok_and(|outcome| outcome.blocks.is_empty()) {
                element.reset();
            }
            let was_taken = outcome.is_ok();
            answer.try_set(outcome.map_or_else(
                |message| vec![Block::Line(String::new(), vec![Label::from(message).class("reason red")])],
                |it| it.blocks,
            ));
            is_busy.try_set(false);
            live.filter(|_| was_taken).into_iter().for_each(Live::refresh);
        });
    };
    view! {
        <form action=action method=method on:submit=send>
            {fields.into_iter().map(field).collect_view()}
            <button class=submit.class disabled=is_busy>{prose(&submit.text)}</button>
            <div class="answer" aria-live="polite"><Blocks blocks=answer /></div>
        </form>
    }
    .into_any()
}
