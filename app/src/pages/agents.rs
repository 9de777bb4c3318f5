//! Connecting the agents on this machine, with what that would write.

use crate::erasing::Erase;
use crate::forms::{Action, Request};
use crate::parts::*;
use crate::queries::followed;
use leptos::prelude::*;
use sightline_model::Verdict;
use sightline_screen::pages::requests::{Connection, Hooks};
use sightline_screen::pages::settings::{AgentSetup, AgentsPage};
use sightline_screen::words::agent_name;

pub(super) fn connections() -> AnyView {
    let show = |page: RwSignal<AgentsPage>| reactive(move || all(&page.read()));
    followed(Memo::new(|_| "/api/pages/agents".into()), None, show)
}

fn all(AgentsPage { agents, caveat }: &AgentsPage) -> Slot {
    if agents.is_empty() {
        return aside("Claude Code, Codex, Gemini CLI, Cursor and OpenCode can be connected, and none is set up here.");
    }
    any_of([
        aside(
            "Hooks report each call as it happens, and tools let the agent ask the graph. With guidance, it is also \
             warned before it breaks a call, and before it stops on a red verdict.",
        ),
        caveat.as_ref().and_then(|caveat| banner(Verdict::Amber, caveat)),
        each(agents.iter().map(one)),
    ])
}

fn one(AgentSetup { agent, is_connected, files, next_step }: &AgentSetup) -> AnyView {
    let name = agent_name(agent);
    let button = |text: &str, hooks: Hooks| {
        let connection = Connection { agent: agent.clone(), hooks };
        Action::new(format!("{text} {agent}"), move |_| Request::new("/api/forms/connect", &connection)).form(text)
    };
    let file = |(path, text): &(String, String)| slots([aside(&format!("Into {}:", ticked(path))), plain(text)]);
    let preview = any_of([
        each(files.iter().map(file)),
        aside("Without guidance, `--guide red` is left out. What the files hold already stays."),
    ]);
    let choices = match is_connected {
        true => vec![button("Disconnect", Hooks::Removed)],
        false => vec![button("Connect with guidance", Hooks::Guiding), button("Connect without", Hooks::Silent)],
    };
    let state = if *is_connected { chip(Some(Verdict::Green), "Connected") } else { chip(None, "Not connected") };
    let content = slots([
        Some(view! { <h3>{name}" "{state}</h3> }.erased()),
        next_step.as_deref().filter(|_| *is_connected).and_then(aside),
        fold("What will be written", false, preview.filter(|_| !is_connected)),
        Some(boxed("buttons", choices)),
    ]);
    group("agent-setup blocks", content)
}
