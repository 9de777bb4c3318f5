//! A live stream from the server, open for as long as its page is.

use crate::browser::reload;
use crate::erasing::Erase;
use crate::parts::plain_button;
use crate::queries::{SIGNED_OUT, get};
use leptos::prelude::*;
use leptos::task::spawn_local;
use send_wrapper::SendWrapper;
use wasm_bindgen::prelude::*;
use web_sys::{EventSource, MessageEvent};

pub(crate) const RETRY_PAUSE: std::time::Duration = std::time::Duration::from_secs(2);

#[derive(Clone, Copy)]
pub(crate) struct Live {
    /// Counts the reasons to fetch again.
    pub updates: RwSignal<u32>,
    pub is_lost: RwSignal<bool>,
    /// The server no longer takes this browser's token, so trying again would not help.
    is_signed_out: RwSignal<bool>,
    /// The reader has asked for something else than is shown, and it has not come yet.
    pub is_busy: RwSignal<bool>,
}

impl Live {
    pub fn provide() -> Self {
        let live = Self {
            updates: RwSignal::new(0),
            is_lost: RwSignal::new(false),
            is_signed_out: RwSignal::new(false),
            is_busy: RwSignal::new(false),
        };
        provide_context(live);
        live
    }

    pub fn refresh(self) {
        self.updates.try_update(|updates| *updates += 1);
    }

    /// Counts any change on the server as a reason to fetch again.
    pub fn follow_everything(self) {
        self.listen(|| "/api/stream".into(), move |_| self.refresh());
    }

    /// Opens a stream, in the browser alone. The browser itself reconnects and resumes.
    pub fn listen(self, url: impl Fn() -> String + 'static, receive: impl Fn(String) + Copy + 'static) {
        let attempts = RwSignal::new(0);
        Effect::new(move || {
            attempts.track();
            let Ok(source) = EventSource::new(&untrack(&url)) else { return self.is_lost.set(true) };
            let on_message: Closure<dyn Fn(MessageEvent)> =
                Closure::new(move |event: MessageEvent| receive(event.data().as_string().unwrap_or_default()));
            let failed = source.clone();
            let on_error: Closure<dyn Fn()> = Closure::new(move || {
                self.is_lost.set(true);
                // After an error status, as when the database is away, the browser gives up, and does not say which.
                if failed.ready_state() == EventSource::CLOSED {
                    spawn_local(async move {
                        if get("/api/about").await.is_err_and(|message| message == SIGNED_OUT) {
                            self.is_signed_out.try_set(true);
                        } else {
                            set_timeout(move || _ = attempts.try_update(|attempts| *attempts += 1), RETRY_PAUSE);
                        }
                    });
                }
            });
            let on_open: Closure<dyn Fn()> = Closure::new(move || {
                if self.is_lost.get_untracked() {
                    self.is_lost.set(false);
                    self.refresh();
                }
            });
            source.set_onmessage(Some(on_message.as_ref().unchecked_ref()));
            source.set_onerror(Some(on_error.as_ref().unchecked_ref()));
            source.set_onopen(Some(on_open.as_ref().unchecked_ref()));
            let open = SendWrapper::new((source, on_message, on_error, on_open));
            on_cleanup(move || open.0.close());
        });
    }
}

#[component]
pub(crate) fn Connection(live: Live) -> impl IntoView {
    let notice = move || {
        let words = match live.is_signed_out.get() {
            true => (SIGNED_OUT, " ", plain_button("", "Sign in", reload)).erased(),
            false => live.is_lost.get().then(|| "The connection to the server is lost. Trying again…".erased())?,
        };
        Some(view! { <p class="lost" role="alert">{words}</p> })
    };
    view! { <div class="progress" class:busy=live.is_busy></div>{notice} }
}
