//! Takes the wrapping off a tool's output: a header, JSON inside a string, or a list of blocks.

use crate::Output;
use crate::json::Lenient;
use serde_json::Value;

#[derive(Default)]
pub(super) struct Unwrapped {
    pub output: Output,
    /// The ids of processes and scripts that are still running, and whose output comes in later calls.
    pub running: Vec<String>,
}

const HEADER_STARTS: [&str; 6] = ["Chunk ID: ", "Command: ", "Exit code: ", "Wall time", "Script ", "Process "];

pub(super) fn unwrap(raw: &Value) -> Unwrapped {
    let mut unwrapped = Unwrapped::default();
    let blocks = raw.items().iter().map(|block| block["text"].text());
    for block in raw.as_str().or(raw["content"].as_str()).into_iter().chain(blocks) {
        unwrapped.add(block);
    }
    let Output { text, failed, exit_code, is_unfinished, .. } = &mut unwrapped.output;
    *is_unfinished = exit_code.is_none() && !unwrapped.running.is_empty();
    let first_line = text.lines().next().unwrap_or_default();
    let was_refused = [" failed", "rejected", "aborted"]
        .iter()
        .any(|word| first_line.chars().take(40).collect::<String>().contains(word));
    *failed |= exit_code.map_or(was_refused && unwrapped.running.is_empty(), |code| code != 0);
    unwrapped
}

impl Unwrapped {
    fn add(&mut self, block: &str) {
        let json = Some(block).filter(|it| it.starts_with('{')).and_then(|it| serde_json::from_str::<Value>(it).ok());
        let header =
            block.split_once("Output:\n").filter(|_| HEADER_STARTS.iter().any(|start| block.starts_with(start)));
        let body = match (&json, header) {
            (Some(json), _) if json["output"].is_string() => {
                self.exited(json["exit_code"].as_i64().or(json["metadata"]["exit_code"].as_i64()));
                self.running.extend(json["session_id"].number().map(|id| id.to_string()));
                json["output"].text()
            }
            (_, Some((header, body))) => {
                for line in header.lines() {
                    let code = line.strip_prefix("Process exited with code ").or(line.strip_prefix("Exit code: "));
                    self.exited(code.and_then(|code| code.trim().parse().ok()));
                    let running = line
                        .strip_prefix("Process running with session ID ")
                        .or(line.strip_prefix("Script running with cell ID "));
                    self.running.extend(running.map(|id| id.trim().to_owned()));
                    self.output.failed |= line == "Script failed";
                }
                body
            }
            _ => block,
        };
        let text = &mut self.output.text;
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        text.push_str(body);
    }

    /// Of several commands in one script, a failure is the one to keep.
    fn exited(&mut self, code: Option<i64>) {
        self.output.exit_code =
            self.output.exit_code.filter(|&known| known != 0).or(code.map(|it| it as i32)).or(self.output.exit_code);
    }
}
