//! Forms and buttons that post. What is typed is kept apart from the elements, by the form's name, so a draft outlives
//! a live update, a failed request and a look at another page.

use crate::erasing::Erase;
use crate::live::Live;
use crate::parts::{Slot, named, prose};
use crate::place::Place;
use crate::queries::post;
use leptos::ev::{Event, KeyboardEvent, MouseEvent, SubmitEvent};
use leptos::prelude::*;
use serde::Serialize;
use sightline_screen::Address;
use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Clone, Copy)]
pub(crate) struct Forms {
    /// By the form's name and the field's label.
    drafts: RwSignal<BTreeMap<(String, &'static str), String>>,
    /// By the form's name.
    attempts: RwSignal<BTreeMap<String, Attempt>>,
}

#[derive(PartialEq)]
enum Attempt {
    UnderWay,
    Refused(String),
}

#[derive(Clone)]
pub(crate) struct Field {
    label: &'static str,
    control: Control,
    initial: String,
    /// The key of the address that it sets, so that it works without a script too.
    key: Option<&'static str>,
}

#[derive(Clone)]
enum Control {
    /// With the type of its input.
    Line(&'static str),
    Area,
    /// Each value, and what it is called.
    Choice(Vec<(String, String)>),
}

impl Field {
    pub fn line(label: &'static str) -> Self {
        Self { label, control: Control::Line("text"), initial: String::new(), key: None }
    }

    pub fn date(label: &'static str) -> Self {
        Self { control: Control::Line("date"), ..Self::line(label) }
    }

    pub fn area(label: &'static str) -> Self {
        Self { control: Control::Area, ..Self::line(label) }
    }

    /// The first option is the default.
    pub fn choice(label: &'static str, options: Vec<(String, String)>) -> Self {
        let initial = options.first().map(|(value, _)| value.clone()).unwrap_or_default();
        Self { control: Control::Choice(options), initial, ..Self::line(label) }
    }

    pub fn holding(self, initial: &str) -> Self {
        Self { initial: initial.into(), ..self }
    }

    pub fn setting(self, key: &'static str, address: &Address) -> Self {
        Self { key: Some(key), ..self.holding(address.get(key)) }
    }
}

impl Forms {
    pub fn provide() {
        provide_context(Self { drafts: RwSignal::default(), attempts: RwSignal::default() });
    }

    fn value(self, form: &str, field: &Field) -> String {
        self.drafts.read().get(&(form.into(), field.label)).unwrap_or(&field.initial).clone()
    }

    fn clear(self, form: &str) {
        self.drafts.update(|drafts| drafts.retain(|(name, _), _| name != form));
    }

    fn field(self, form: &str, field: &Field) -> AnyView {
        let key = (form.to_owned(), field.label);
        let keep =
            move |event: Event| self.drafts.update(|drafts| drafts.extend([(key.clone(), event_target_value(&event))]));
        let value = {
            let form = form.to_owned();
            let field = field.clone();
            move || self.value(&form, &field)
        };
        let control = match &field.control {
            Control::Line(kind) => {
                view! { <input type=*kind name=field.key value=field.initial.clone() autocomplete="off" placeholder=" " prop:value=value on:input=keep /> }
                    .erased()
            }
            Control::Area => {
                view! { <textarea rows=field.initial.lines().count().clamp(2, 16) spellcheck="false" prop:value=value on:input=keep></textarea> }
                    .erased()
            }
            Control::Choice(options) => {
                let option = |(own, name): (String, String)| {
                    let value = value.clone();
                    let wanted = own.clone();
                    view! { <option selected=own == field.initial value=own.clone() prop:selected=move || value() == wanted>{name}</option> }
                };
                view! { <select name=field.key on:input=keep>{options.iter().cloned().map(option).collect_view()}</select> }.erased()
            }
        };
        view! { <label><span>{field.label}</span>{control}</label> }.erased()
    }
}

/// What is to be posted.
pub(crate) struct Request {
    url: String,
    body: serde_json::Result<String>,
    /// To be answered with yes first.
    question: Option<String>,
}

impl Request {
    pub fn new(url: &str, body: &impl Serialize) -> Self {
        Self { url: url.into(), body: serde_json::to_string(body), question: None }
    }

    /// For what destroys something.
    pub fn asking(self, question: Option<String>) -> Self {
        Self { question, ..self }
    }
}

type RequestFromValues = Arc<dyn Fn(&[String]) -> Request + Send + Sync>;
type TakeJson = Arc<dyn Fn(&str) + Send + Sync>;

/// Something that a reader can have the server do.
#[derive(Clone)]
pub(crate) struct Action {
    /// Tells it from all others, on any page.
    name: String,
    request: RequestFromValues,
    fields: Vec<Field>,
    class: &'static str,
    then: Option<TakeJson>,
    forms: Forms,
    live: Live,
}

impl Action {
    pub fn new(name: String, request: impl Fn(&[String]) -> Request + Send + Sync + 'static) -> Self {
        let request = Arc::new(request);
        Self {
            name,
            request,
            fields: Vec::new(),
            class: "",
            then: None,
            forms: expect_context(),
            live: expect_context(),
        }
    }

    pub fn with(self, fields: Vec<Field>) -> Self {
        Self { fields, ..self }
    }

    /// Of its button.
    pub fn class(self, class: &'static str) -> Self {
        Self { class, ..self }
    }

    pub fn then(self, then: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { then: Some(Arc::new(then)), ..self }
    }

    fn is_under_way(&self) -> bool {
        self.forms.attempts.read().get(&self.name) == Some(&Attempt::UnderWay)
    }

    pub fn send(&self) {
        let values: Vec<String> = self.fields.iter().map(|field| self.forms.value(&self.name, field)).collect();
        let Request { url, body, question } = (self.request)(&values);
        if self.is_under_way() || question.is_some_and(|it| window().confirm_with_message(&it) != Ok(true)) {
            return;
        }
        let Self { name, then, forms, live, .. } = self.clone();
        forms.attempts.write().insert(name.clone(), Attempt::UnderWay);
        leptos::task::spawn_local(async move {
            match async { post(&url, body.map_err(|error| error.to_string())?.into()).await }.await {
                Ok(answer) => {
                    forms.attempts.write().remove(&name);
                    forms.clear(&name);
                    live.refresh();
                    then.iter().for_each(|then| then(&answer));
                }
                Err(message) => _ = forms.attempts.write().insert(name, Attempt::Refused(message)),
            }
        });
    }

    /// With no fields, it is a button.
    pub fn form(self, submit: &str) -> Slot {
        let controls = self.fields.iter().map(|field| self.forms.field(&self.name, field)).collect_view();
        let class = named(self.class);
        let action = Arc::new(self);
        let [busy, refused, keyed, submitted] = [(); 4].map(|()| action.clone());
        let refusal = move || match refused.forms.attempts.read().get(&refused.name) {
            Some(Attempt::Refused(message)) => Some(view! { <p class="reason red">{prose(message)}</p> }),
            _ => None,
        };
        let send = move |event: SubmitEvent| {
            event.prevent_default();
            submitted.send();
        };
        let send_by_key = move |event: KeyboardEvent| {
            if event.key() == "Enter" && (event.ctrl_key() || event.meta_key()) {
                keyed.send();
            }
        };
        // By the second click of a double one, another button may have taken this one's place.
        let ignore_repeats = |event: MouseEvent| {
            if event.detail() > 1 {
                event.prevent_default();
            }
        };
        let form = view! {
            <form method="post" on:submit=send on:keydown=send_by_key>
                {controls}
                <button class=class aria-disabled=move || busy.is_under_way().then_some("true") on:click=ignore_repeats>{submit.to_owned()}</button>
                <div class="answer" aria-live="polite">{refusal}</div>
            </form>
        };
        Some(form.erased())
    }
}

/// A form whose fields set keys of the address.
pub(crate) fn refine(address: &Address, fields: Vec<Field>, submit: &'static str) -> AnyView {
    let forms = expect_context::<Forms>();
    let place = expect_context::<Place>();
    // A draft is for the search that it would replace.
    let name = fields.iter().fold(address.path.clone(), |name, field| format!("{name} {}", field.initial));
    let controls = fields.iter().map(|field| forms.field(&name, field)).collect_view();
    let rest = fields.iter().filter_map(|field| field.key).fold(address.clone(), |rest, key| rest.without(key));
    let kept =
        rest.query().clone().into_iter().map(|(key, value)| view! { <input type="hidden" name=key value=value /> });
    let go = move |event: SubmitEvent| {
        event.prevent_default();
        let set = |to: Address, field: &Field| to.with(field.key.unwrap_or_default(), forms.value(&name, field).trim());
        place.go(&fields.iter().fold(rest.clone(), set).href());
        forms.clear(&name);
    };
    view! { <form action=address.path.clone() method="get" on:submit=go>{controls}{kept.collect_view()}<button>{submit}</button></form> }
        .erased()
}
