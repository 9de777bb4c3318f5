//! The agents on this machine, as the pages offer them. No log is read for this.

use anyhow::{Result, anyhow};
use sightline_capture::Agent;
use sightline_collect::{connect, logs};
use sightline_screen::pages::requests::{Connection, Hooks};
use sightline_screen::pages::settings::{AgentSetup, AgentsPage};
use sightline_screen::words::agent_name;

const GUIDANCE_LEVEL: &str = "red";

/// The names of those that keep logs here.
pub fn with_logs() -> Vec<String> {
    logs::places().iter().filter(|place| !place.paths.is_empty()).map(|place| agent_name(place.agent)).collect()
}

/// The names of those that take hooks, for as long as none has them.
pub fn to_connect() -> Vec<String> {
    let agents = connect::installed_agents();
    let is_begun = agents.iter().any(|&agent| connect::is_connected(agent));
    agents.iter().filter(|_| !is_begun).map(|agent| agent_name(agent.name())).collect()
}

pub fn page() -> Result<AgentsPage> {
    let setup = |agent: Agent| {
        let settings = connect::settings(agent, Some(GUIDANCE_LEVEL))?;
        let files = settings.iter().map(|setting| Ok((setting.file.display().to_string(), setting.text()?)));
        Ok(AgentSetup {
            agent: agent.name().into(),
            is_connected: connect::is_connected(agent),
            files: files.collect::<Result<_>>()?,
            next_step: connect::next_step(agent).map(str::to_owned),
        })
    };
    let agents = connect::installed_agents().into_iter().map(setup).collect::<Result<_>>()?;
    Ok(AgentsPage { agents, caveat: connect::caveat().map(str::to_owned) })
}

pub fn apply(Connection { agent, hooks }: &Connection) -> Result<()> {
    let agent = agent.parse().map_err(|error| anyhow!("{error}"))?;
    let settings = connect::settings(agent, (*hooks == Hooks::Guiding).then_some(GUIDANCE_LEVEL))?;
    connect::write_all(&settings, *hooks != Hooks::Removed).map(drop)
}
