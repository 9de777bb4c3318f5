//! `sightline status` and `sightline stop`.

use super::print_line;
use anyhow::{Context, Result, bail};
use rustix::process::{Pid, Signal, kill_process};
use sightline_collect::{Client, DataFolder, setting};
use sightline_model::SessionSummary;
use sightline_model::text::count;
use sightline_store::Cluster;
use std::time::Duration;

pub fn status() -> Result<()> {
    let folder = DataFolder::locate()?;
    let Some(client) = Client::existing(&folder)? else {
        bail!("no server is running for {}; `sightline` starts one", folder.path().display());
    };
    let sessions: Vec<SessionSummary> = client.get("/api/sessions")?;
    let data = setting("SIGHTLINE_URL").map_or(format!("; data in {}", folder.path().display()), |_| String::new());
    print_line(format_args!("Sightline is running at {}\n{}{data}", client.link("/"), count(sessions.len(), "session")))
}

pub fn stop() -> Result<()> {
    let folder = DataFolder::locate()?;
    let mut was_running = false;
    for _ in 0..1200 {
        if let Some(_lock) = folder.try_lock()? {
            folder.withdraw();
            was_running |= Cluster::stop_orphan(folder.path());
            return print_line(if was_running { "Stopped." } else { "No server was running." });
        }
        if let Some(pid) =
            folder.address().filter(|_| !was_running).and_then(|address| Pid::from_raw(address.pid as i32))
        {
            kill_process(pid, Signal::TERM).context("cannot signal the server")?;
            was_running = true;
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    bail!("the server did not stop within a minute; see {}", folder.path().join("server.log").display())
}
