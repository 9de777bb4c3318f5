//! The list of sessions, onto which a log can be dropped.

use crate::live::Live;
use crate::page::Content;
use crate::queries::post;
use leptos::prelude::*;
use sightline_model::Imported;

#[component]
pub(crate) fn SessionList() -> impl IntoView {
    let live = Live::new();
    live.follow("/api/stream");
    // Each is a message, and whether it is about a failure.
    let (notices, is_dragging) = (RwSignal::new(Vec::<(String, bool)>::new()), RwSignal::new(false));
    let import = move |files: Option<web_sys::FileList>| {
        let files: Vec<_> =
            files.iter().flat_map(|files| (0..files.length()).filter_map(|index| files.get(index))).collect();
        notices.set(files.iter().map(|file| (format!("Importing {}…", file.name()), false)).collect());
        leptos::task::spawn_local(async move {
            for (index, file) in files.into_iter().enumerate() {
                let name = file.name();
                let notice = match post::<Vec<Imported>>("/api/import", file).await {
                    Ok(imported) => (
                        imported
                            .iter()
                            .flat_map(|it| &it.warnings)
                            .fold(format!("Imported {name}"), |all, it| format!("{all}; {it}")),
                        false,
                    ),
                    Err(message) => (format!("{name}: {message}"), true),
                };
                notices.try_update(|notices| notices.get_mut(index).map(|slot| *slot = notice));
                live.refresh();
            }
        });
    };
    let drag = move |event: leptos::ev::DragEvent, is_over: bool| {
        event.prevent_default();
        is_dragging.set(is_over);
    };
    view! {
        <main
            class="page list"
            class:dragging=is_dragging
            on:dragover=move |event| drag(event, true)
            on:dragleave=move |event| drag(event, false)
            on:drop=move |event| {
                import(event.data_transfer().and_then(|transfer| transfer.files()));
                drag(event, false);
            }
        >
            <header>
                <h1>"Sessions"</h1>
                <span class="muted">"Drop a log anywhere on this page, or"</span>
                <label class="button">
                    "Import a log"
                    <input type="file" multiple on:change:target=move |event| import(event.target().files()) />
                </label>
            </header>
            <div class="notices" role="status">
                {move || notices.get().into_iter().map(|(text, failed)| view! { <p class:red=failed>{text}</p> }).collect_view()}
            </div>
            <Content path="/sessions".into() live />
        </main>
    }
}
