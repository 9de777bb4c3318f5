//! What Cline's and Roo Code's tools answer, which is text meant for the model.

use crate::Output;
use crate::json::number_after;
use crate::tools::split_margin;

const SKIPPED: [&str; 2] = ["] was not executed because", "Skipping tool "];
const FAILURES: [&str; 7] = [
    "The user denied",
    "The tool execution failed",
    "Error",
    "Unable to apply diff",
    "Task was interrupted before this tool call",
    r#"{"status":"denied""#,
    r#"{"status":"error""#,
];

/// The tool's name and the result, from `[read_file for 'cart.py'] Result:` and what follows.
pub(super) fn split_heading(text: &str) -> Option<(&str, &str)> {
    let (heading, body) = text.strip_prefix('[')?.split_once("] Result:")?;
    Some((heading.split(' ').next()?, body.strip_prefix(['\n', ' ']).unwrap_or(body)))
}

pub(super) fn says_it_was_skipped(text: &str) -> bool {
    text.lines().next().is_some_and(|line| SKIPPED.iter().any(|words| line.contains(words)))
}

pub(super) fn output(tool: &str, text: &str) -> Output {
    let status = text.lines().next().unwrap_or_default();
    if says_it_was_skipped(text) || FAILURES.iter().any(|start| text.starts_with(start)) {
        return Output { failed: true, ..Output::of(text) };
    }
    match tool {
        "execute_command" => {
            let heading = text.split("Output:").next().unwrap_or_default().to_lowercase();
            let exit_code = number_after(&heading, "exit code:").or(number_after(&heading, "exit code"));
            Output { is_unfinished: status.contains("still running"), ..Output::exited(text, exit_code) }
        }
        "search_files" => Output::of(hits(text)),
        _ => Output::of(text),
    }
}

/// Under each file's name, Cline puts `│text`, and Roo Code `12 | text`.
fn hits(text: &str) -> String {
    let mut file = "";
    let mut hits = String::new();
    for line in text.lines().skip(1).filter(|line| !matches!(line.trim(), "" | "----" | "│----")) {
        match (line.strip_prefix('│'), split_margin(line, " | ")) {
            (Some(text), _) => hits += &format!("{file}:{text}\n"),
            (_, Some((number, text))) => hits += &format!("{file}:{number}:{text}\n"),
            _ => file = line.trim_start_matches("# "),
        }
    }
    hits
}

/// The newer Cline puts `path:12:5` above a few lines, each as `12: text`.
pub(super) fn hits_in_context(text: &str) -> String {
    let mut file = "";
    let mut hits = String::new();
    for line in text.lines() {
        match line.strip_prefix([' ', '>']).and_then(|line| split_margin(line, ": ")) {
            Some((number, text)) => hits += &format!("{file}:{number}:{text}\n"),
            None => file = line.rsplitn(3, ':').last().unwrap_or_default(),
        }
    }
    hits
}

/// Whether a result shows that a file was changed or a command run.
pub(super) fn tells_of_work(text: &str) -> bool {
    let status = text.lines().next().unwrap_or_default();
    ["successfully saved", "successfully applied", "Command executed", r#""success":true"#]
        .iter()
        .any(|it| status.contains(it))
}
