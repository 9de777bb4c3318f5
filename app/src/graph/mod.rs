//! The graph pane. The server renders an empty container; Cytoscape fills it once the page is hydrated.

mod listed;

use crate::erasing::Erase;
use crate::keys::on_key;
use crate::parts::reactive;
use crate::place::Place;
use leptos::html::Div;
use leptos::prelude::*;
use send_wrapper::SendWrapper;
use sightline_model::NodeId;
use sightline_model::drawing::{Drawing, LegendKey};
use sightline_screen::Address;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(module = "/src/graph/canvas.js")]
extern "C" {
    type Canvas;
    #[wasm_bindgen(constructor)]
    fn new(container: &web_sys::HtmlElement, on_tap: &Handler, on_point: &Handler) -> Canvas;
    #[wasm_bindgen(method)]
    fn light(this: &Canvas, ids: Vec<String>);
    #[wasm_bindgen(method)]
    fn show(this: &Canvas, drawing: &str, refit: bool);
    #[wasm_bindgen(method)]
    fn prepare(this: &Canvas, drawing: &str);
    #[wasm_bindgen(method)]
    fn fit(this: &Canvas);
    #[wasm_bindgen(method)]
    fn save(this: &Canvas);
    #[wasm_bindgen(method)]
    fn destroy(this: &Canvas);
}

#[wasm_bindgen(module = "/src/graph/renderer.js")]
extern "C" {
    #[wasm_bindgen(js_name = drawOnDemand)]
    fn draw_on_demand();
}

type Handler = Closure<dyn Fn(String)>;

struct Mounted {
    canvas: Canvas,
    _handlers: [Handler; 2],
}

/// How the graph takes part in lighting what belongs together.
#[derive(Clone, Copy)]
pub(crate) struct Pointer {
    /// Takes the node under the pointer, if there is one.
    pub point: Callback<Option<NodeId>>,
    pub lit: Signal<Vec<NodeId>>,
}

impl Drop for Mounted {
    fn drop(&mut self) {
        self.canvas.destroy();
    }
}

fn as_json(drawing: &Drawing) -> Option<String> {
    serde_json::to_string(drawing).inspect_err(|error| leptos::logging::error!("{error}")).ok()
}

#[component]
pub(crate) fn GraphPane(
    drawing: Memo<Drawing>,
    /// The drawing that is likely to be shown next.
    #[prop(optional)]
    upcoming: Option<Signal<Option<Drawing>>>,
    #[prop(optional)] pointer: Option<Pointer>,
    /// The ways to look at the drawing.
    children: Children,
) -> impl IntoView {
    let container = NodeRef::<Div>::new();
    let mounted = StoredValue::new(None::<SendWrapper<Mounted>>);
    let place = expect_context::<Place>();
    let follows = RwSignal::new(true);
    let is_listed = Memo::new(move |_| place.get("view") == "list");
    Effect::new(move |shown: Option<Option<Address>>| {
        let element = container.get()?;
        let drawing = as_json(&drawing.read())?;
        // New steps move the camera only in "follow"; a new selection is the user's own doing.
        let selection = untrack(|| place.with("edge", ""));
        let refit = follows.get_untracked() || shown.flatten().as_ref() != Some(&selection);
        mounted.update_value(|mounted| {
            let mounted = mounted.get_or_insert_with(|| {
                let on_tap = Closure::new(move |href: String| place.go(&href));
                // Bundles and boxes have ids of another form, and stand for no one node.
                let on_point =
                    Closure::new(move |id: String| pointer.iter().for_each(|it| it.point.run(id.parse().ok())));
                draw_on_demand();
                let canvas = Canvas::new(&element, &on_tap, &on_point);
                SendWrapper::new(Mounted { canvas, _handlers: [on_tap, on_point] })
            });
            mounted.canvas.show(&drawing, refit);
        });
        Some(selection)
    });
    let with_canvas = move |act: &dyn Fn(&Canvas)| mounted.with_value(|it| it.iter().for_each(|it| act(&it.canvas)));
    if let Some(upcoming) = upcoming {
        Effect::new(move || {
            if let Some(drawing) = upcoming.get().as_ref().and_then(as_json) {
                with_canvas(&|canvas| canvas.prepare(&drawing));
            }
        });
    }
    if let Some(Pointer { lit, .. }) = pointer {
        Effect::new(move || {
            let ids = lit.get();
            with_canvas(&|canvas| canvas.light(ids.iter().map(NodeId::to_string).collect()));
        });
    }
    on_key(move |key| (key == "f").then(|| with_canvas(&Canvas::fit)).is_some());
    let legend = Memo::new(move |_| drawing.read().legend.clone());
    let is_empty = Memo::new(move |_| drawing.read().nodes.is_empty());
    let key = |LegendKey { class, meaning }| view! { <li><i class=class></i>{meaning}</li> };
    view! {
        <section class="graph" aria-label="Graph">
            <div class="tools">{children()}</div>
            <div class="stage">
                <div class="canvas" node_ref=container on:wheel=move |_| follows.set(false) on:pointermove=move |event| if event.buttons() != 0 { follows.set(false) }></div>
                {move || is_empty.get().then(|| view! { <p class="nothing muted">"Nothing to draw here yet."</p> })}
                {move || is_listed.get().then(|| view! { <div class="listed blocks" tabindex="0">{reactive(move || listed::lists(&drawing.read()))}</div> })}
            </div>
            <div class="foot">
                <ul class="legend">{move || legend.get().into_iter().map(key).collect_view()}</ul>
                <a class="button" class:on=is_listed title="The same facts as lists" href=move || place.with("view", if is_listed.get() { "" } else { "list" }).href()>"List"</a>
                <button class:on=follows aria-pressed=move || follows.get().to_string() title="Keep the graph in view as steps arrive" on:click=move |_| follows.update(|it| *it = !*it)>"Follow"</button>
                <button title="Fit the graph to the pane (f)" on:click=move |_| with_canvas(&Canvas::fit)>"Fit"</button>
                <button title="Save the graph as a picture" on:click=move |_| with_canvas(&Canvas::save)>"Save"</button>
            </div>
        </section>
    }
    .erased()
}
