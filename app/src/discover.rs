//! The offer to find agents' logs, and the progress of reading them.

use leptos::prelude::*;

#[component]
pub(crate) fn Discovery() -> impl IntoView {}
