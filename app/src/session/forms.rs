//! The screen's forms. What is typed is kept apart from the elements, by the form's name, so a draft outlives a live
//! update, a failed request and a look at another step.

use super::parts::Slot;
use super::state::{SessionState, api_url};
use super::viewer::Viewer;
use crate::blocks::prose;
use crate::form::author;
use crate::queries::post;
use leptos::prelude::*;
use serde::Serialize;
use sightline_model::Entry;
use sightline_screen::Selection;
use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Clone, Copy)]
pub(super) struct Forms {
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
pub(super) struct Field {
    label: &'static str,
    control: Control,
    initial: String,
}

#[derive(Clone)]
enum Control {
    /// It has a name where it has to work without a script.
    Line {
        name: Option<&'static str>,
    },
    Area,
    /// Each value, and what it is called.
    Choice(Vec<(String, String)>),
}

/// A correction as it is posted. Symbols go by id, or by the name that a person typed.
#[derive(Serialize)]
struct Posted {
    #[serde(flatten)]
    entry: Entry<String>,
    author: String,
}

#[derive(Serialize)]
struct NewTemplate<'a> {
    session: &'a str,
    name: &'a str,
}

/// Makes a request's body from the values of a form's fields.
type Body = Arc<dyn Fn(&[String]) -> serde_json::Result<String> + Send + Sync>;

impl Field {
    pub fn line(label: &'static str) -> Self {
        Self { label, control: Control::Line { name: None }, initial: String::new() }
    }

    pub fn area(label: &'static str) -> Self {
        Self { control: Control::Area, ..Self::line(label) }
    }

    /// The first option is the default.
    pub fn choice(label: &'static str, options: Vec<(String, String)>) -> Self {
        let initial = options.first().map(|(value, _)| value.clone()).unwrap_or_default();
        Self { label, control: Control::Choice(options), initial }
    }

    /// For one key of the address, which now has this value.
    pub fn search(label: &'static str, key: &'static str, value: &str) -> Self {
        Self { label, control: Control::Line { name: Some(key) }, initial: value.into() }
    }
}

impl Forms {
    pub fn new() -> Self {
        Self { drafts: RwSignal::default(), attempts: RwSignal::default() }
    }

    fn value(self, form: &str, field: &Field) -> String {
        self.drafts.read().get(&(form.into(), field.label)).unwrap_or(&field.initial).clone()
    }

    fn clear(self, form: &str) {
        self.drafts.try_update(|drafts| drafts.retain(|(name, _), _| name != form));
    }

    fn field(self, form: &str, field: &Field) -> AnyView {
        let key = (form.to_owned(), field.label);
        let keep = move |event: leptos::ev::Event| {
            self.drafts.update(|drafts| drafts.extend([(key.clone(), event_target_value(&event))]));
        };
        let value = {
            let form = form.to_owned();
            let field = field.clone();
            move || self.value(&form, &field)
        };
        let control = match &field.control {
            Control::Line { name } => {
                view! { <input name=*name value=field.initial.clone() autocomplete="off" placeholder=" " prop:value=value on:input=keep /> }
                    .into_any()
            }
            Control::Area => view! { <textarea rows="2" spellcheck="false" prop:value=value on:input=keep></textarea> }.into_any(),
            Control::Choice(options) => {
                let option = |(own, name): (String, String)| {
                    let value = value.clone();
                    let wanted = own.clone();
                    view! { <option value=own prop:selected=move || value() == wanted>{name}</option> }
                };
                view! { <select on:input=keep>{options.iter().cloned().map(option).collect_view()}</select> }.into_any()
            }
        };
        view! { <label><span>{field.label}</span>{control}</label> }.into_any()
    }
}

fn posting(
    state: SessionState,
    url: String,
    name: String,
    fields: Vec<Field>,
    submit: &'static str,
    body: Body,
) -> AnyView {
    let forms = state.forms;
    let controls = fields.iter().map(|field| forms.field(&name, field)).collect_view();
    let is_busy = {
        let name = name.clone();
        move || forms.attempts.read().get(&name) == Some(&Attempt::UnderWay)
    };
    let refusal = {
        let name = name.clone();
        move || match forms.attempts.read().get(&name) {
            Some(Attempt::Refused(message)) => Some(view! { <p class="reason red">{prose(message)}</p> }),
            _ => None,
        }
    };
    let send = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        let values: Vec<String> = fields.iter().map(|field| forms.value(&name, field)).collect();
        leptos::task::spawn_local(attempt(state, url.clone(), name.clone(), body(&values)));
    };
    view! {
        <form method="post" on:submit=send>
            {controls}
            <button disabled=is_busy>{submit}</button>
            <div class="answer" aria-live="polite">{refusal}</div>
        </form>
    }
    .into_any()
}

async fn attempt(state: SessionState, url: String, name: String, body: serde_json::Result<String>) {
    let attempts = state.forms.attempts;
    attempts.try_update(|attempts| attempts.insert(name.clone(), Attempt::UnderWay));
    let answer = async { post::<serde::de::IgnoredAny>(&url, body.map_err(|error| error.to_string())?).await };
    match answer.await {
        Ok(_) => {
            attempts.try_update(|attempts| attempts.remove(&name));
            state.forms.clear(&name);
            state.live.refresh();
        }
        Err(message) => _ = attempts.try_update(|attempts| attempts.insert(name, Attempt::Refused(message))),
    }
}

/// A form that sets one key of the address. `without` is the selection that lacks that key.
pub(super) fn search(
    state: SessionState,
    field: Field,
    without: Selection,
    apply: fn(&mut Selection, String),
) -> AnyView {
    // A draft is for the search that it would replace.
    let name = format!("search {}", field.initial);
    let control = state.forms.field(&name, &field);
    let kept = without.pairs().into_iter().map(|(key, value)| view! { <input type="hidden" name=key value=value /> });
    let action = without.path();
    let go = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        let text = state.forms.value(&name, &field);
        state.go(&without.with(|selection| apply(selection, text.trim().into())));
        state.forms.clear(&name);
    };
    view! { <form action=action method="get" on:submit=go>{control}{kept.collect_view()}<button>"Find"</button></form> }
        .into_any()
}

impl Viewer<'_> {
    /// Empty for someone who may only look. `subject` tells it from other forms with the same button.
    pub fn correction_form(
        &self,
        submit: &'static str,
        subject: &str,
        fields: Vec<Field>,
        entry: impl Fn(&[String]) -> Entry<String> + Send + Sync + 'static,
    ) -> Slot {
        let step = self.selection.step.map(|step| format!("?step={step}")).unwrap_or_default();
        let url = api_url(&self.selection.session, "corrections") + &step;
        let body = Arc::new(move |values: &[String]| {
            serde_json::to_string(&Posted { entry: entry(values), author: author() })
        });
        Some(posting(self.corrector()?, url, format!("{submit} {subject}"), fields, submit, body))
    }

    /// A correction that needs no more than a click.
    pub fn correction_button(&self, submit: &'static str, subject: &str, entry: Entry<String>) -> Slot {
        self.correction_form(submit, subject, Vec::new(), move |_| entry.clone())
    }

    pub fn template_form(&self) -> Slot {
        let session = self.selection.session.clone();
        let body = Arc::new(move |values: &[String]| {
            serde_json::to_string(&NewTemplate { session: &session, name: &values[0] })
        });
        let fields = vec![Field::line("Template name")];
        Some(posting(self.corrector()?, "/api/templates".into(), "template".into(), fields, "Save as a template", body))
    }

    fn corrector(&self) -> Option<SessionState> {
        self.state.filter(|_| self.may_correct)
    }
}
