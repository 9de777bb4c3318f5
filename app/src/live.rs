//! A live stream from the server, open for as long as its page is.

use leptos::prelude::*;
use send_wrapper::SendWrapper;
use wasm_bindgen::prelude::*;
use web_sys::EventSource;

#[derive(Clone, Copy)]
pub(crate) struct Live {
    /// Counts the reasons to fetch again.
    pub updates: RwSignal<u32>,
    pub is_lost: RwSignal<bool>,
}

impl Live {
    pub fn new() -> Self {
        Self { updates: RwSignal::new(0), is_lost: RwSignal::new(false) }
    }

    /// Opens the stream in the browser once `url` gives one. The browser itself reconnects and resumes.
    pub fn follow(self, url: impl Fn() -> Option<String> + 'static) {
        Effect::new(move || {
            let Some(source) = url().and_then(|url| EventSource::new(&url).ok()) else { return };
            let update = move || *self.updates.write() += 1;
            let handlers: [Closure<dyn Fn()>; 3] = [
                Closure::new(update),
                Closure::new(move || self.is_lost.set(true)),
                Closure::new(move || {
                    if self.is_lost.get_untracked() {
                        self.is_lost.set(false);
                        update();
                    }
                }),
            ];
            source.set_onmessage(Some(handlers[0].as_ref().unchecked_ref()));
            source.set_onerror(Some(handlers[1].as_ref().unchecked_ref()));
            source.set_onopen(Some(handlers[2].as_ref().unchecked_ref()));
            let open = SendWrapper::new((source, handlers));
            on_cleanup(move || open.0.close());
        });
    }
}

#[component]
pub(crate) fn LostConnection(live: Live) -> impl IntoView {
    move || {
        live.is_lost
            .get()
            .then(|| view! { <p class="lost" role="alert">"The connection to the server is lost. Trying again…"</p> })
    }
}
