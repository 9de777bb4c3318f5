//! Events from a plain-text log, for an agent that offers nothing better. A line that matches a pattern starts a step,
//! and the lines up to the next such line are its output.

mod lines;

pub use lines::{Line, lines_of_file, lines_of_stream};

use anyhow::{Context, Result, bail, ensure};
use regex::Regex;
use serde_json::{Value, json};
use sightline_model::NodeId;
use std::time::Duration;

const MAX_OUTPUT_BYTES: usize = 1 << 20;

/// Each kind of step, the group that its pattern has to capture, and the pattern that it has unless another is given.
const KINDS: [(&str, &str, &str); 6] = [
    ("prompt", "text", r"(?i)^(?:user|prompt|task): (?<text>.+)"),
    ("reasoning", "text", r"(?i)^(?:thought|thinking|reasoning|assistant): (?<text>.+)"),
    ("read", "path", r#"(?i)^(?:read|reading|open|opened|opening|viewing)(?: file)?:? [`'"]?(?<path>[^\s`'"]+\.\w+)"#),
    (
        "edit",
        "path",
        r#"(?i)^(?:edit|edited|editing|wrote|writing|modified|updated|applied edit to)(?: file)?:? [`'"]?(?<path>[^\s`'"]+\.\w+)"#,
    ),
    ("search", "pattern", r#"(?i)^(?:search|searching|searched)(?: for)?:? [`'"]?(?<pattern>[^`'"]+)"#),
    ("run", "command", r"(?i)^(?:\$|running:?|ran:?|run:|executing:?) (?<command>.+)"),
];

pub struct Reader {
    patterns: Vec<(&'static str, Regex)>,
    /// Colours, and the time and level with which loggers begin a line.
    noise: [Regex; 2],
    envelope: Value,
    /// A hash of the lines so far. Ids come from it, so a log that is read again adds nothing and a new one does.
    place: NodeId,
    /// It starts from the time, so that a later run's events come after this one's.
    seq: i64,
    open: Option<Open>,
}

/// The latest step, whose output may go on.
struct Open {
    event: Value,
    output: String,
    /// How long its output was when it was last given out, and how often that has been.
    given: Option<usize>,
    times_given: u32,
}

impl Reader {
    /// Each of `given` is `KIND=REGEX`, and replaces the usual pattern of its kind.
    pub fn new(given: &[String], session: &str, cwd: &str) -> Result<Self> {
        let mut patterns = Vec::new();
        for written in given {
            let (kind, source) =
                written.split_once('=').with_context(|| format!("--pattern {written}: write it as KIND=REGEX"))?;
            let Some((kind, group, _)) = KINDS.iter().find(|it| it.0.eq_ignore_ascii_case(kind.trim())) else {
                bail!("--pattern {written}: the kinds are {}", KINDS.map(|it| it.0).join(", "));
            };
            let pattern = Regex::new(source).with_context(|| format!("--pattern {written}"))?;
            ensure!(
                pattern.captures_len() > 1,
                "--pattern {written}: it has to capture the {group}, as in (?<{group}>.+)"
            );
            patterns.push((*kind, pattern));
        }
        for (kind, _, source) in
            KINDS.iter().filter(|it| given.iter().all(|written| !written.to_lowercase().trim_start().starts_with(it.0)))
        {
            patterns.push((*kind, Regex::new(source)?));
        }
        let noise = [
            Regex::new(r"\x1b\[[0-9;?]*[A-Za-z]|^\u{feff}")?,
            Regex::new(r"^(?:\[?[\d/-]*[T ]?\d\d:\d\d[\d:.,+Z-]*\]? +)?(?:\[?(?:INFO|DEBUG)\]?:? +)?")?,
        ];
        let envelope = json!({"session_id": session, "cwd": cwd});
        let seq = jiff::Timestamp::now().as_microsecond();
        Ok(Self { patterns, noise, envelope, place: NodeId::default(), seq, open: None })
    }

    /// For input that cannot be read again: its steps are new ones, however like an earlier run's.
    pub fn unrepeatable(self) -> Self {
        Self { place: NodeId::of(&[&self.seq.to_string()]), ..self }
    }

    /// Returns the step that this line ends.
    pub fn take(&mut self, line: Line) -> Option<Value> {
        let Line::Text(line) = line else {
            let ended = self.step_so_far();
            self.place = NodeId::default();
            self.open = None;
            return ended;
        };
        self.place = NodeId::of(&[&self.place.to_string(), &line]);
        let line = self.noise[0].replace_all(&line, "");
        let bare = self.noise[1].replace(&line, "");
        let Some((kind, found)) = self
            .patterns
            .iter()
            .find_map(|(kind, pattern)| Some((*kind, pattern.captures(&line).or_else(|| pattern.captures(&bare))?)))
        else {
            let open = self.open.as_mut().filter(|it| it.output.len() < MAX_OUTPUT_BYTES)?;
            open.output.extend([&*line, "\n"]);
            return None;
        };
        let group = KINDS.iter().find(|it| it.0 == kind).map_or("", |it| it.1);
        let text = found.name(group).or(found.get(1)).map_or("", |it| it.as_str().trim());
        let mut event = self.envelope.clone();
        (event["call_id"], event["timestamp"]) = (json!(self.place), jiff::Timestamp::now().to_string().into());
        match group {
            "text" => event[kind] = text.into(),
            _ => (event["tool_name"], event["input"]) = (kind.into(), json!({group: text})),
        }
        let ended = self.step_so_far();
        self.open = Some(Open { event, output: String::new(), given: None, times_given: 0 });
        ended
    }

    /// The latest step, unless it is as it was last given out. It takes the place of that one.
    pub fn step_so_far(&mut self) -> Option<Value> {
        let open = self.open.as_mut()?;
        let output = if open.event["tool_name"].is_null() { "" } else { open.output.trim_end() };
        if open.given.replace(output.len()) == Some(output.len()) {
            return None;
        }
        open.times_given += 1;
        self.seq += 1;
        let mut event = open.event.clone();
        let id = NodeId::of(&[event["call_id"].as_str().unwrap_or_default(), output]);
        (event["seq"], event["event_id"]) = (json!(self.seq), json!(id));
        let lines = format!("{output}\n");
        match event["tool_name"].as_str() {
            _ if output.is_empty() => {}
            Some("edit") if output.contains("\n@@ -") || output.starts_with("@@ -") => {
                event["input"]["diff"] = lines.into()
            }
            // Not `content`: what follows may be the agent's own words, so it counts as far as the file confirms it.
            Some("read") => event["output"] = json!({"text": lines}),
            _ => event["output"] = lines.into(),
        }
        Some(event)
    }

    /// After this much silence the latest step is worth sending. It grows, since each time sends all its output.
    pub fn patience(&self) -> Duration {
        Duration::from_secs(1 << self.open.as_ref().map_or(0, |it| it.times_given.min(5)))
    }
}
