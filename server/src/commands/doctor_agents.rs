//! What `sightline doctor` says of the agents on this machine: whether their newest logs are understood.

use anyhow::{Context, Result};
use sightline_capture::{ReadError, Transcript};
use sightline_collect::logs::{self, Log, Place};
use sightline_model::text::count;
use std::collections::BTreeSet;
use std::path::Path;

const PINNED: &str = include_str!("../../../agents/package.json");
const PACKAGES: [(&str, &str); 6] = [
    ("cline", "cline"),
    ("claude-code", "@anthropic-ai/claude-code"),
    ("codex", "@openai/codex"),
    ("gemini-cli", "@google/gemini-cli"),
    ("opencode", "opencode-ai"),
    ("qwen-code", "@qwen-code/qwen-code"),
];
const LOGS_TO_READ: usize = 5;
/// Agents keep other files among their logs.
const FILES_TO_TRY: usize = 100;

pub(super) fn lines() -> Vec<String> {
    let lines: Vec<String> = logs::places().iter().filter_map(|place| Survey::of(place).line(place.agent)).collect();
    if lines.is_empty() { vec!["ok    agents: no logs in their usual places".into()] } else { lines }
}

#[derive(Default)]
struct Survey {
    /// Newest first.
    transcripts: Vec<Transcript>,
    faults: Vec<String>,
}

impl Survey {
    fn of(place: &Place) -> Self {
        let files = logs::newest_first(&place.paths);
        let mut survey = Self::default();
        for file in files.iter().take(FILES_TO_TRY) {
            match survey.read(file) {
                Err(error) if !error.downcast_ref().is_some_and(ReadError::is_no_log) => {
                    survey.faults.push(format!("{error:#}"))
                }
                _ if survey.transcripts.len() >= LOGS_TO_READ => break,
                _ => {}
            }
        }
        if survey.transcripts.is_empty() && survey.faults.is_empty() && files.len() >= LOGS_TO_READ {
            survey
                .faults
                .push(format!("none of its newest files is in a known format, such as {}", files[0].display()));
        }
        survey
    }

    fn read(&mut self, file: &Path) -> Result<()> {
        for log in Log::all_in(file).with_context(|| file.display().to_string())?.iter().take(LOGS_TO_READ) {
            let sessions = log.read().with_context(|| log.to_string())?.sessions;
            self.transcripts.extend(sessions.into_iter().map(|(_, source)| sightline_capture::transcript(&[source])));
        }
        Ok(())
    }

    /// The types of record and the tools that were not understood, and that look as if they could change files.
    fn doubts(&self) -> BTreeSet<String> {
        let records =
            self.transcripts.iter().flat_map(|it| &it.doubtful_records).map(|it| format!("records of the type `{it}`"));
        let calls = self.transcripts.iter().flat_map(Transcript::calls).filter(|call| call.may_hide_edit());
        records.chain(calls.map(|call| format!("the tool `{}`", call.tool))).collect()
    }

    fn harmless_records(&self) -> BTreeSet<String> {
        let of = |it: &Transcript| {
            let types = it.unknown_records.keys().filter(|kind| !it.doubtful_records.contains(*kind));
            types.map(|kind| format!("`{kind}`")).collect::<Vec<_>>()
        };
        self.transcripts.iter().flat_map(of).collect()
    }

    fn line(&self, agent: &str) -> Option<String> {
        if self.transcripts.is_empty() && self.faults.is_empty() {
            return None;
        }
        let listed = |names: BTreeSet<String>| Vec::from_iter(names).join(", ");
        let found = self.transcripts.iter().find_map(|it| it.version.as_deref());
        let tested = tested_version(agent);
        let is_newer = found.zip(tested.as_deref()).is_some_and(|(found, tested)| numbers(found) > numbers(tested));
        let mut findings = vec![match (found, &tested) {
            (Some(found), Some(tested)) if is_newer => format!("{found}, newer than the tested {tested}"),
            (Some(found), Some(tested)) => format!("{found} (tested up to {tested})"),
            (None, Some(tested)) => format!("its logs give no version (tested up to {tested})"),
            (found, None) => format!("{} (tested on public logs alone)", found.unwrap_or("its logs give no version")),
        }];
        let doubts = self.doubts();
        let harmless = self.harmless_records();
        let is_sound = doubts.is_empty() && self.faults.is_empty();
        let read = count(self.transcripts.len(), "recent log");
        findings.extend(is_sound.then(|| format!("{read} understood")));
        findings.extend(
            (!doubts.is_empty()).then(|| format!("not understood in {read}, and may hide edits: {}", listed(doubts))),
        );
        findings.extend((!harmless.is_empty()).then(|| format!("passed over as harmless: {}", listed(harmless))));
        findings.extend(self.faults.iter().take(3).cloned());
        Some(format!("{}  {agent}: {}", if is_sound && !is_newer { "ok  " } else { "note" }, findings.join("; ")))
    }
}

fn tested_version(agent: &str) -> Option<String> {
    let (_, package) = PACKAGES.iter().find(|(name, _)| *name == agent)?;
    let pinned: serde_json::Value = serde_json::from_str(PINNED).expect("npm reads the same file");
    pinned["dependencies"][package].as_str().map(str::to_owned)
}

fn numbers(version: &str) -> Vec<u64> {
    version.split(['.', '-']).map_while(|part| part.parse().ok()).collect()
}
