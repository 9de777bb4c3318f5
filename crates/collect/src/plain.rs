//! Events from a plain-text log, for an agent that offers nothing better. A line that matches a pattern starts a step,
//! and the lines up to the next such line are its output.

use anyhow::{Context, Result, bail, ensure};
use regex::Regex;
use serde_json::{Value, json};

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
    line: u64,
    open: Option<(Value, String)>,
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
        Ok(Self { patterns, noise, envelope: json!({"session_id": session, "cwd": cwd}), line: 0, open: None })
    }

    /// Returns the step that this line ends.
    pub fn take(&mut self, line: &str) -> Option<Value> {
        self.line += 1;
        let line = self.noise[0].replace_all(line.trim_end_matches(['\r', '\n']), "");
        let bare = self.noise[1].replace(&line, "");
        let Some((kind, found)) = self
            .patterns
            .iter()
            .find_map(|(kind, pattern)| Some((*kind, pattern.captures(&line).or_else(|| pattern.captures(&bare))?)))
        else {
            self.open
                .iter_mut()
                .filter(|it| it.1.len() < MAX_OUTPUT_BYTES)
                .for_each(|(_, output)| output.extend([&*line, "\n"]));
            return None;
        };
        let group = KINDS.iter().find(|it| it.0 == kind).map_or("", |it| it.1);
        let (text, mut event) =
            (found.name(group).or(found.get(1)).map_or("", |it| it.as_str().trim()), self.envelope.clone());
        (event["seq"], event["event_id"], event["timestamp"]) =
            (self.line.into(), format!("line-{}", self.line).into(), jiff::Timestamp::now().to_string().into());
        match group {
            "text" => event[kind] = text.into(),
            _ => (event["tool_name"], event["input"]) = (kind.into(), json!({group: text})),
        }
        let ended = self.finish();
        self.open = Some((event, String::new()));
        ended
    }

    /// Ends the step that is open, as when the log has gone quiet.
    pub fn finish(&mut self) -> Option<Value> {
        let (mut event, output) = self.open.take()?;
        match event["tool_name"].as_str() {
            Some("edit") if output.contains("\n@@ -") || output.starts_with("@@ -") => {
                event["input"]["diff"] = output.into()
            }
            Some(_) if !output.trim().is_empty() => event["output"] = format!("{}\n", output.trim_end()).into(),
            _ => {}
        }
        Some(event)
    }

    /// A command may be silent for long before it prints, so its step is kept open for longer.
    pub fn is_running_a_command(&self) -> bool {
        self.open.as_ref().is_some_and(|(event, _)| event["tool_name"] == "run")
    }
}
