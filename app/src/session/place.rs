//! The selection and the filter, which live in the URL.

use crate::queries::query_string;
use leptos::prelude::*;
use leptos_router::NavigateOptions;
use leptos_router::hooks::{use_navigate, use_query_map};
use sightline_model::{ActionKind, NodeId, Outcome, Selection, Step, url_encode};

#[derive(Clone, Copy)]
pub(crate) struct Place {
    path: StoredValue<String>,
    pub selection: Memo<Selection>,
    pub filter: Memo<Filter>,
    navigate: Callback<(String, bool)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Filter {
    All,
    Edits,
    Tests,
    Failures,
}

impl Filter {
    pub const ALL: [(Self, &'static str); 4] =
        [(Self::All, "All"), (Self::Edits, "Edits"), (Self::Tests, "Tests"), (Self::Failures, "Failures")];

    pub fn keeps(self, step: &Step) -> bool {
        match self {
            Self::All => true,
            Self::Edits => step.kind.is_edit(),
            Self::Tests => step.kind == ActionKind::Test || step.sentence.contains(", ran tests"),
            Self::Failures => step.outcome == Outcome::Failed,
        }
    }
}

impl Place {
    pub fn of(session: &str) -> Self {
        let (query, navigate) = (use_query_map(), use_navigate());
        let selection = Memo::new(move |_| {
            let query = query.read();
            let open = query.get("open").unwrap_or_default();
            Selection {
                step: query.get_str("step").and_then(|it| it.parse().ok()),
                focus: query.get_str("focus").and_then(|it| it.parse().ok()),
                open,
            }
        });
        let filter = Memo::new(move |_| {
            let wanted = query.read().get("show").unwrap_or_default();
            Filter::ALL
                .into_iter()
                .find(|(_, name)| name.eq_ignore_ascii_case(&wanted))
                .map_or(Filter::All, |(filter, _)| filter)
        });
        let navigate = Callback::new(move |(url, replace): (String, bool)| {
            navigate(&url, NavigateOptions { replace, scroll: false, ..Default::default() })
        });
        Self { path: StoredValue::new(format!("/sessions/{}", url_encode(session))), selection, filter, navigate }
    }

    pub fn link_with(self, selection: &Selection, filter: Filter) -> String {
        let show = Filter::ALL
            .into_iter()
            .skip(1)
            .find(|it| it.0 == filter)
            .map(|(_, name)| format!("show={}", name.to_lowercase()));
        let parts: Vec<String> =
            [query_string(selection)].into_iter().chain(show).filter(|part| !part.is_empty()).collect();
        format!("{}{}{}", self.path.get_value(), if parts.is_empty() { "" } else { "?" }, parts.join("&"))
    }

    pub fn link(self, selection: &Selection) -> String {
        self.link_with(selection, self.filter.get())
    }

    pub fn step_link(self, step: u32) -> String {
        self.link(&Selection { step: Some(step), ..Selection::default() })
    }

    pub fn symbol_link(self, id: NodeId, step: Option<u32>) -> String {
        self.link(&Selection { step, focus: Some(id), ..Selection::default() })
    }

    pub fn go(self, selection: &Selection) {
        self.navigate.run((self.link_with(selection, self.filter.get_untracked()), false));
    }

    /// Scrubbing passes many steps, and Back should not have to retrace them.
    pub fn scrub_to(self, step: u32) {
        let current = self.selection.get_untracked().step;
        if current != Some(step) {
            let selection = Selection { step: Some(step), ..Selection::default() };
            self.navigate.run((self.link_with(&selection, self.filter.get_untracked()), current.is_some()));
        }
    }
}
