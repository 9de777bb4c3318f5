//! `sightline hook`: spools one call and leaves. It always exits with 0, and never outlives its deadline.

use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use serde_json::json;
use sightline_capture::{Agent, Hook, MAX_LINE_BYTES, Moment, Operation};
use sightline_collect::{Client, DataFolder, Refusal, Sender, setting};

const DEADLINE: Duration = Duration::from_millis(1500);
const MAX_COMPLETED_READ_BYTES: u64 = 1 << 20;
/// Release 0.1.0 made this file when its spool was for the server of `SIGHTLINE_URL`.
const EARLIER_FORWARDER_LOCK: &str = "forward.lock";
const FORWARDER_IDLE: Duration = Duration::from_secs(300);

pub fn is_asked_for() -> bool {
    let mut words = std::env::args_os().skip(1);
    words.next().is_some_and(|word| word == "hook") && !words.any(|word| word == "--help" || word == "-h")
}

pub fn run(configured: Result<()>) {
    std::thread::spawn(|| {
        std::thread::sleep(DEADLINE);
        std::process::exit(0)
    });
    let taken = std::panic::catch_unwind(take).unwrap_or(Ok(()));
    for error in [configured, taken].into_iter().filter_map(Result::err) {
        writeln!(std::io::stderr(), "sightline hook: {error:#}").ok();
    }
}

fn take() -> Result<()> {
    let mut input = Vec::new();
    std::io::stdin().take(MAX_LINE_BYTES).read_to_end(&mut input)?;
    let words: Vec<String> = std::env::args().skip(2).collect();
    let agent = words.first().context("name the agent")?.parse().map_err(|error| anyhow!("{error}"))?;
    let mut hook = Hook::read(agent, &input).map_err(|error| anyhow!(error))?;
    match (hook.agent, hook.moment()) {
        // Cursor waits for leave to submit the prompt.
        (Agent::Cursor, Moment::Prompt) => writeln!(std::io::stdout(), "{}", json!({"continue": true}))?,
        (Agent::Cursor, Moment::AfterTool) => hook.complete_read(small_file),
        _ => {}
    }
    let folder = DataFolder::locate()?;
    folder.spool().write("hook", &serde_json::to_vec(&hook)?)?;
    // A server on this machine reads the spool itself.
    if setting("SIGHTLINE_URL").is_some() && forwarder_lock(&folder)?.try_lock().is_ok() {
        let mut forwarder = Command::new(std::env::current_exe()?);
        forwarder.arg("forward").stdin(Stdio::null()).stdout(Stdio::null()).stderr(folder.open("forward.log")?);
        forwarder.process_group(0).spawn()?;
    }
    if words.iter().any(|word| word.starts_with("--guide")) && can_be_told(&hook) {
        let level = if words.iter().any(|word| word.to_lowercase().ends_with("amber")) { "amber" } else { "red" };
        match ask(&folder, &hook, level) {
            Ok(Some(advice)) => writeln!(std::io::stdout(), "{}", reply(&hook, advice))?,
            Err(error) if error.downcast_ref::<Refusal>().is_some_and(|it| matches!(it.status, 401 | 403)) => {
                return Err(error.context("--guide needs a token that may both send and read, as a reviewer's may"));
            }
            _ => {}
        }
    }
    Ok(())
}

/// Each server has its own forwarder.
fn forwarder_lock(folder: &DataFolder) -> Result<std::fs::File> {
    folder.open(&format!("forward-{}.lock", folder.spool().tag()))
}

fn small_file(path: &str) -> Option<String> {
    let is_small = std::fs::metadata(path).is_ok_and(|it| it.is_file() && it.len() <= MAX_COMPLETED_READ_BYTES);
    is_small.then(|| std::fs::read_to_string(path).ok()).flatten()
}

fn can_be_told(hook: &Hook) -> bool {
    let has = |test: fn(&Operation) -> bool| hook.call().operations.iter().any(test);
    match (hook.moment(), hook.agent) {
        (Moment::Stop, Agent::OpenCode) => false,
        (Moment::Stop, _) => !hook.was_aborted(),
        (Moment::AfterCompaction, _) => true,
        (Moment::BeforeTool, Agent::ClaudeCode | Agent::Codex) => has(|it| matches!(it, Operation::Edit(_))),
        (Moment::AfterTool, Agent::Cursor) => hook.event() == "postToolUse",
        (Moment::AfterTool, _) => has(|it| matches!(it, Operation::Edit(_) | Operation::Shell { .. })),
        _ => false,
    }
}

fn ask(folder: &DataFolder, hook: &Hook, level: &str) -> Result<Option<String>> {
    let Some(client) = Client::existing(folder)? else { return Ok(None) };
    folder.spool().drain(|delivery| client.post_json("/api/records", &delivery))?;
    client.post_json(&format!("/api/guidance?level={level}"), hook)
}

fn reply(hook: &Hook, advice: String) -> String {
    let reply = match (hook.agent, hook.moment()) {
        // The plugin adds it to the tool's result as it is.
        (Agent::OpenCode, _) => return advice,
        (Agent::Cursor, Moment::Stop) => json!({"followup_message": advice}),
        (Agent::Cursor, _) => json!({"additional_context": advice}),
        (Agent::GeminiCli, Moment::Stop) => json!({"decision": "deny", "reason": advice}),
        (_, Moment::Stop) => json!({"decision": "block", "reason": advice}),
        _ => json!({"hookSpecificOutput": {"hookEventName": hook.event(), "additionalContext": advice}}),
    };
    reply.to_string()
}

/// Sends the spool to the server of `SIGHTLINE_URL` until the agent has gone quiet.
pub fn forward() -> Result<()> {
    let folder = DataFolder::locate()?;
    let lock = forwarder_lock(&folder)?;
    let client = Client::configured(&folder).context("set SIGHTLINE_URL")?;
    if lock.try_lock().is_err() {
        return Ok(());
    }
    let spool = folder.spool();
    let earlier_lock = folder.path().join(EARLIER_FORWARDER_LOCK);
    if earlier_lock.exists() {
        spool.adopt_unaddressed()?;
        std::fs::remove_file(earlier_lock)?;
    }
    let mut sender = None;
    let mut last_sent = Instant::now();
    // The data folder may be a temporary one.
    while last_sent.elapsed() < FORWARDER_IDLE && folder.path().exists() {
        let was_waiting = !spool.waiting().is_empty();
        sender = sender.or_else(|| Sender::new(client.clone().impatient(FORWARDER_IDLE), None, spool.clone()).ok());
        let is_sent = sender.as_ref().is_some_and(|to| spool.drain(|it| to.send(it, None)).is_ok());
        if is_sent && was_waiting {
            last_sent = Instant::now();
        }
        std::thread::sleep(Duration::from_millis(if is_sent { 50 } else { 1000 }));
    }
    Ok(())
}
