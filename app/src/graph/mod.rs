//! The graph pane. The server renders an empty container; Cytoscape fills it once the page is hydrated.

use crate::session::Place;
use leptos::html::Div;
use leptos::prelude::*;
use sightline_model::{Scene, Selection};
use wasm_bindgen::prelude::*;

#[wasm_bindgen(module = "/src/graph/canvas.js")]
extern "C" {
    type Canvas;

    #[wasm_bindgen(constructor)]
    fn new(container: &web_sys::HtmlElement, on_tap: &Closure<dyn Fn(String)>) -> Canvas;
    #[wasm_bindgen(method)]
    fn show(this: &Canvas, drawing: &str, refit: bool);
    #[wasm_bindgen(method)]
    fn fit(this: &Canvas);
    #[wasm_bindgen(method)]
    fn destroy(this: &Canvas);
}

struct Mounted {
    canvas: Canvas,
    _on_tap: Closure<dyn Fn(String)>,
}

impl Drop for Mounted {
    fn drop(&mut self) {
        self.canvas.destroy();
    }
}

const LEGEND: [(&str, &str); 6] = [
    ("edited", "edited"),
    ("read", "read"),
    ("glimpsed", "glimpsed"),
    ("unseen", "unseen"),
    ("missed", "! affected, unseen"),
    ("guess", "guess"),
];

#[component]
pub(crate) fn GraphPane(scene: Signal<Option<Scene>>, place: Place, fit_requests: RwSignal<u32>) -> impl IntoView {
    let (container, mounted) = (NodeRef::<Div>::new(), StoredValue::new_local(None::<Mounted>));
    let (follows, is_empty) = (RwSignal::new(true), RwSignal::new(false));
    let on_tap = move |id: String| {
        let selection = place.selection.get_untracked();
        place.go(&match id.strip_prefix("bundle:") {
            Some(bundle) => {
                Selection { open: format!("{},{bundle}", selection.open).trim_start_matches(',').into(), ..selection }
            }
            None => Selection { focus: id.parse().ok(), open: String::new(), ..selection },
        });
    };
    Effect::new(move |shown: Option<Option<Selection>>| {
        let (element, scene) = (container.get()?, scene.get()?);
        is_empty.set(scene.drawing.nodes.is_empty());
        // New steps move the camera only in "follow"; a new selection is the user's own doing.
        let refit = follows.get_untracked() || shown.flatten().as_ref() != Some(&scene.selection);
        mounted.update_value(|mounted| {
            let mounted = mounted.get_or_insert_with(|| {
                let on_tap = Closure::new(on_tap);
                Mounted { canvas: Canvas::new(&element, &on_tap), _on_tap: on_tap }
            });
            mounted.canvas.show(&serde_json::to_string(&scene.drawing).unwrap_or_default(), refit);
        });
        Some(scene.selection)
    });
    Effect::watch(
        move || fit_requests.get(),
        move |_, _, _| mounted.with_value(|it| it.iter().for_each(|it| it.canvas.fit())),
        false,
    );
    let selection = move || place.selection.get();
    view! {
        <section class="graph" aria-label="Graph">
            <div class="canvas" node_ref=container on:wheel=move |_| follows.set(false) on:pointermove=move |event| if event.buttons() != 0 { follows.set(false) }></div>
            {move || is_empty.get().then(|| view! { <p class="nothing muted">"No code in the graph yet."</p> })}
            <div class="tools">
                <a class="button" class:on=move || selection() == Selection::default() href=move || place.link(&Selection::default())>"Overview"</a>
                <span class="muted">{move || selection().step.map(|step| format!("As of step {step}"))}</span>
                <span class="spacer"></span>
                <button class:on=follows aria-pressed=move || follows.get().to_string() title="Keep the graph in view as steps arrive" on:click=move |_| follows.update(|it| *it = !*it)>"Follow"</button>
                <button title="Fit the graph to the pane (f)" on:click=move |_| *fit_requests.write() += 1>"Fit"</button>
            </div>
            <ul class="legend">{LEGEND.map(|(class, label)| view! { <li><i class=class></i>{label}</li> }).collect_view()}</ul>
        </section>
    }
}
