//! `sightline connect`.

use anyhow::Result;
use sightline_capture::Agent;
use sightline_collect::connect;

use super::print_line;

#[derive(clap::Args)]
pub struct Options {
    /// claude-code, codex, gemini-cli, cursor or opencode
    agent: Agent,
    /// Merge the settings into the agent's own, keeping what is there
    #[arg(long)]
    write: bool,
    /// Take them out again
    #[arg(long, conflicts_with = "guide")]
    undo: bool,
    /// Warn the agent before risky edits, and before it stops on this verdict
    #[arg(long, value_name = "VERDICT", num_args = 0..=1, default_missing_value = "red", value_parser = ["red", "amber"], ignore_case = true)]
    guide: Option<String>,
    /// Also start the server at login
    #[arg(long)]
    at_login: bool,
}

pub fn run(Options { agent, write, undo, guide, at_login }: Options) -> Result<()> {
    let mut settings = Vec::from(connect::settings(agent, guide.map(|it| it.to_lowercase()).as_deref())?);
    let (login, next_step) = at_login.then(connect::start_at_login).transpose()?.unzip();
    settings.extend(login);
    if !write && !undo {
        for setting in &settings {
            eprintln!("For {}:", setting.file.display());
            print_line(setting.text()?.trim_end())?;
        }
        eprintln!("Add --write to have these merged in.");
        return Ok(());
    }
    for (setting, has_changed) in settings.iter().zip(connect::write_all(&settings, !undo)?) {
        let outcome = if has_changed { "Updated" } else { "Nothing to change in" };
        print_line(format_args!("{outcome} {}", setting.file.display()))?;
    }
    if !undo {
        connect::next_step(agent).into_iter().chain(connect::caveat()).for_each(|advice| eprintln!("{advice}"));
        let login = if at_login { " --at-login" } else { "" };
        eprintln!("`sightline connect {} --undo{login}` takes them out again.", agent.name());
        eprintln!(
            "{}",
            next_step
                .unwrap_or("Calls wait on disk while no server runs. Add --at-login to start one when you log in.")
        );
    }
    Ok(())
}
