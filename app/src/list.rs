//! The list of sessions, onto which a log can be dropped.

use crate::live::{Live, LostConnection};
use crate::parts::{Failure, Time, VerdictBadge};
use crate::queries::{load, upload};
use leptos::prelude::*;
use leptos_meta::Title;
use sightline_model::text::count;
use sightline_model::{SessionSummary, url_encode};

#[component]
pub(crate) fn SessionList() -> impl IntoView {
    let live = Live::new();
    live.follow(|| Some("/api/stream".into()));
    let sessions = load::<Vec<SessionSummary>>(move || live.updates.with(|_| "/api/sessions".into()));
    // Each is a message, and whether it is about a failure.
    let (notices, is_dragging) = (RwSignal::new(Vec::<(String, bool)>::new()), RwSignal::new(false));
    let import = move |files: Option<web_sys::FileList>| {
        let files: Vec<_> =
            files.iter().flat_map(|files| (0..files.length()).filter_map(|index| files.get(index))).collect();
        notices.set(files.iter().map(|file| (format!("Importing {}…", file.name()), false)).collect());
        leptos::task::spawn_local(async move {
            for (index, file) in files.into_iter().enumerate() {
                let name = file.name();
                let notice = match upload(file).await {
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
                live.updates.try_update(|updates| *updates += 1);
            }
        });
    };
    let drag = move |event: leptos::ev::DragEvent, is_over: bool| {
        event.prevent_default();
        is_dragging.set(is_over);
    };
    view! {
        <Title text="Sessions · Sightline" />
        <main
            class="list"
            class:dragging=is_dragging
            on:dragover=move |event| drag(event, true)
            on:dragleave=move |event| drag(event, false)
            on:drop=move |event| {
                import(event.data_transfer().and_then(|transfer| transfer.files()));
                drag(event, false);
            }
        >
            <LostConnection live />
            <header>
                <h1>"Sessions"</h1>
                <span class="muted">"Drop a log anywhere on this page, or"</span>
                <label class="button">
                    "Import a log"
                    <input type="file" multiple on:change:target=move |event| import(event.target().files()) />
                </label>
            </header>
            <crate::discover::Discovery />
            <ul class="notices" role="status">
                {move || notices.get().into_iter().map(|(text, failed)| view! { <li class:red=failed>{text}</li> }).collect_view()}
            </ul>
            <Transition fallback=|| view! { <p class="muted">"Loading…"</p> }>
                {move || {
                    sessions.get().map(|sessions| match sessions {
                        Ok(sessions) if sessions.is_empty() => view! { <Empty /> }.into_any(),
                        Ok(sessions) => view! { <Table sessions /> }.into_any(),
                        Err(message) => view! { <Failure message /> }.into_any(),
                    })
                }}
            </Transition>
        </main>
    }
}

#[component]
fn Table(sessions: Vec<SessionSummary>) -> impl IntoView {
    view! {
        <table>
            <thead>
                <tr><th>"Verdict"</th><th>"Task"</th><th>"Repository"</th><th>"Agent"</th><th>"Time"</th></tr>
            </thead>
            <tbody>{sessions.into_iter().map(|session| view! { <Row session /> }).collect_view()}</tbody>
        </table>
    }
}

#[component]
fn Row(session: SessionSummary) -> impl IntoView {
    let headlines =
        session.counts.iter().flat_map(|counts| counts.headlines()).map(|(strong, rest, _)| format!("{strong} {rest}"));
    let facts = session
        .error
        .clone()
        .unwrap_or_else(|| [count(session.steps, "step")].into_iter().chain(headlines).collect::<Vec<_>>().join(" · "));
    let verdict = match session.counts {
        Some(counts) => view! { <VerdictBadge verdict=counts.verdict /> }.into_any(),
        None => view! { <span class="muted">{if session.error.is_some() { "Failed" } else { "Analysing…" }}</span> }
            .into_any(),
    };
    view! {
        <tr>
            <td>{verdict}</td>
            <td class="task">
                <a href=format!("/sessions/{}", url_encode(&session.id))>{session.title}</a>
                <div class="muted">{facts}</div>
            </td>
            <td>{session.repository}</td>
            <td class="muted">{session.format}</td>
            <td class="muted">{session.started.map(|milliseconds| view! { <Time milliseconds /> })}</td>
        </tr>
    }
}

#[component]
fn Empty() -> impl IntoView {
    view! {
        <section class="empty">
            <h2>"No sessions yet"</h2>
            <p>"Import a log from Claude Code, Codex or mini-swe-agent. Drop one here, or run:"</p>
            <pre>"sightline import ~/.claude/projects/PROJECT/SESSION.jsonl\nsightline import ~/.codex/sessions"</pre>
            <p>"If the session ran on another machine, add "<code>"--repo DIR"</code>" with a clone, so that callers can be found."</p>
            <p>"To watch an example first, run "<code>"sightline demo"</code>"."</p>
        </section>
    }
}
