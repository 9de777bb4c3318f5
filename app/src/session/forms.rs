//! The forms that correct or keep something of a session.

use super::state::api_url;
use super::viewer::Viewer;
use crate::browser::Preference;
use crate::forms::{Action, Field, Request};
use crate::parts::Slot;
use serde::Serialize;
use sightline_model::{Entry, SessionId};
use sightline_screen::Address;
use sightline_screen::pages::requests::TemplateDraft;

/// A correction as it is posted. Symbols go by id, or by the name that a person typed.
#[derive(Serialize)]
struct Posted {
    #[serde(flatten)]
    entry: Entry<String>,
    author: String,
}

/// For a session whose log does not lead to its code.
pub(crate) fn clone_form(session: &SessionId) -> Slot {
    let route = Address::at(&api_url(session, "checkout"));
    let request = move |values: &[String]| Request::new(&route.with("repo", values[0].trim()).href(), &());
    Action::new(format!("clone of {session}"), request)
        .with(vec![Field::line("Folder of its clone on this machine")])
        .form("Use this clone")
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
        let session = Some(&self.selection.session).filter(|_| self.may_correct)?;
        let step = self.selection.step.map(|step| format!("?step={step}")).unwrap_or_default();
        let url = api_url(session, "corrections") + &step;
        let request = move |values: &[String]| {
            Request::new(&url, &Posted { entry: entry(values), author: Preference::Author.get() })
        };
        Action::new(format!("{session} {submit} {subject}"), request).with(fields).form(submit)
    }

    /// A correction that needs no more than a click.
    pub fn correction_button(&self, submit: &'static str, subject: &str, entry: Entry<String>) -> Slot {
        self.correction_form(submit, subject, Vec::new(), move |_| entry.clone())
    }

    /// `saved` are the names of those that this session already has.
    pub fn template_form(&self, saved: Vec<String>) -> Slot {
        let session = Some(self.selection.session.clone()).filter(|_| self.may_correct)?;
        let name = format!("template of {session}");
        let request = move |values: &[String]| {
            let name = values[0].trim().to_owned();
            let question =
                saved.contains(&name).then(|| format!("Replace the template “{name}”, and any edits to it?"));
            let draft = TemplateDraft { name, session: Some(session.clone()), goal: None, steps: None };
            Request::new("/api/templates", &draft).asking(question)
        };
        Action::new(name, request).with(vec![Field::line("Template name")]).form("Save as a template")
    }
}
