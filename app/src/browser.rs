//! What only the browser can do. Nothing here runs on the server, because effects and handlers do not.

use crate::erasing::Erase;
use leptos::html::Div;
use leptos::prelude::*;
use send_wrapper::SendWrapper;
use std::time::Duration;
use wasm_bindgen::prelude::*;
use web_sys::Element;

const THANKS_SHOWN_FOR: Duration = Duration::from_secs(2);

type Listener = Closure<dyn Fn(String)>;

#[wasm_bindgen(module = "/src/browser.js")]
extern "C" {
    #[wasm_bindgen(js_name = watchNearness)]
    fn watch_nearness(element: &Element, tell: &Listener) -> js_sys::Function;
    #[wasm_bindgen(js_name = watchReading)]
    fn watch_reading(pane: &Element, tell: &Listener) -> js_sys::Function;
    #[wasm_bindgen(js_name = soon)]
    fn call_soon(act: JsValue);
    pub(crate) fn reveal(selector: &str, part: &str);
    #[wasm_bindgen(js_name = keepInView)]
    pub(crate) fn keep_in_view(selector: &str);
    pub(crate) fn focus(selector: &str);
    #[wasm_bindgen(js_name = focusRow)]
    pub(crate) fn focus_row(selector: &str, direction: i32);
    #[wasm_bindgen(js_name = isPresent)]
    pub(crate) fn is_present(selector: &str) -> bool;
    pub(crate) fn press(selector: &str) -> bool;
    #[wasm_bindgen(js_name = resizeWith)]
    fn resize_with(handle: &Element);
    #[cfg(feature = "hydrate")]
    #[wasm_bindgen(js_name = parseJson, catch)]
    pub(crate) fn parse_json(json: &str) -> Result<JsValue, JsValue>;
    fn copy(text: &str) -> js_sys::Promise;
    #[wasm_bindgen(js_name = mayNotify)]
    fn ask_to_notify() -> js_sys::Promise;
    pub(crate) fn notify(title: &str, body: &str, href: &str);
}

/// Once the page has been patched, and before it is next drawn.
pub(crate) fn soon(act: impl FnOnce() + 'static) {
    call_soon(Closure::once_into_js(Box::new(act) as Box<dyn FnOnce()>));
}

async fn is_granted(promise: js_sys::Promise) -> bool {
    wasm_bindgen_futures::JsFuture::from(promise).await.is_ok_and(|answer| answer.is_truthy())
}

pub(crate) async fn may_notify() -> bool {
    is_granted(ask_to_notify()).await
}

fn report(outcome: Result<(), JsValue>) {
    if let Err(error) = outcome {
        web_sys::console::error_1(&error);
    }
}

pub(crate) fn reload() {
    report(window().location().reload());
}

/// What this browser remembers for its reader.
#[derive(Clone, Copy)]
pub(crate) enum Preference {
    Author,
    Notifications,
}

impl Preference {
    fn key(self) -> &'static str {
        ["sightline-author", "sightline-notifications"][self as usize]
    }

    /// Empty if there is none, or the browser keeps nothing.
    pub fn get(self) -> String {
        window().local_storage().ok().flatten().and_then(|it| it.get_item(self.key()).ok()?).unwrap_or_default()
    }

    pub fn set(self, value: &str) {
        report(window().local_storage().and_then(|it| it.map_or(Ok(()), |it| it.set_item(self.key(), value))));
    }
}

fn watch(element: NodeRef<Div>, start: fn(&Element, &Listener) -> js_sys::Function, tell: Callback<String>) {
    Effect::new(move || {
        let Some(element) = element.get() else { return };
        let listener: Listener = Closure::new(move |news| _ = tell.try_run(news));
        let watching = SendWrapper::new((start(&element, &listener), listener));
        on_cleanup(move || report(watching.0.call0(&JsValue::NULL).map(drop)));
    });
}

/// Whether an element is in view, or soon will be.
pub(crate) fn nearness(element: NodeRef<Div>) -> RwSignal<bool> {
    let is_near = RwSignal::new(false);
    watch(element, watch_nearness, Callback::new(move |state| crate::parts::set_if_new(is_near, state == "near")));
    is_near
}

/// `tell` takes the `data-mark` of what the reader has scrolled to.
pub(crate) fn follow_reading(pane: NodeRef<Div>, tell: impl Fn(String) + Send + Sync + 'static) {
    watch(pane, watch_reading, Callback::new(tell));
}

/// The handle between two panes. `pane` names the CSS variable for the width of the one on that `side`.
pub(crate) fn splitter(pane: &'static str, side: &'static str) -> AnyView {
    let handle = NodeRef::<Div>::new();
    Effect::new(move || handle.get().iter().for_each(|handle| resize_with(handle)));
    view! {
        <div class="splitter" role="separator" tabindex="0" aria-orientation="vertical" aria-valuenow="20"
            aria-label=format!("Width of the {side} pane") data-pane=pane data-side=side node_ref=handle></div>
    }
    .erased()
}

pub(crate) fn copy_button(
    name: &'static str,
    thanks: &'static str,
    text: impl Fn() -> String + Send + Sync + 'static,
) -> AnyView {
    let was_copied = RwSignal::new(false);
    let click = move |_| {
        let copying = copy(&text());
        leptos::task::spawn_local(async move {
            was_copied.try_set(is_granted(copying).await);
            set_timeout(move || _ = was_copied.try_set(false), THANKS_SHOWN_FOR);
        });
    };
    view! { <button class="copy" aria-live="polite" on:click=click>{move || if was_copied.get() { thanks } else { name }}</button> }
        .erased()
}
