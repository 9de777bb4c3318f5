//! Queries, templates and the comparison of sessions.

use leptos::prelude::*;

#[component]
pub(crate) fn QueryPage() -> impl IntoView {}

#[component]
pub(crate) fn TemplatesPage() -> impl IntoView {}

#[component]
pub(crate) fn ComparePage() -> impl IntoView {}
