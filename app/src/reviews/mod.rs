//! Reviews.

use leptos::prelude::*;

#[component]
pub(crate) fn ReviewList() -> impl IntoView {}

#[component]
pub(crate) fn ReviewPage() -> impl IntoView {}
