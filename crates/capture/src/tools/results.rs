//! Tools dress their results in many ways. Replay reads `N<tab>text` for a file, and `path:N:text` for a hit.

use crate::json::{Lenient, number_after};
use crate::{Operation, Output};
use serde_json::Value;

/// What may stand between a line's number and its text, in the reads of one agent.
#[derive(Clone, Copy)]
pub(crate) struct Margins(pub &'static [&'static str]);

impl Margins {
    pub const BAR: Self = Self(&[" | "]);
    pub const NONE: Self = Self(&[]);
    /// For a tool that may not number lines at all: a file's own lines hardly begin like this.
    pub const UNMISTAKABLE: Self = Self(&["\t", "→", "| ", "|"]);
}

/// From a result that is text, a list of blocks, or an object with the usual fields.
pub(crate) fn output(result: &Value, error: &Value) -> Output {
    let parts = ["content", "text", "output", "result", "stdout", "stderr"].map(|key| result[key].content());
    let parts = [result.content()].into_iter().chain(parts).filter(|it| !it.is_empty()).collect::<Vec<_>>();
    let exit_code = result.any(&["exit_code", "exitCode", "returncode"]).as_i64().map(|code| code as i32);
    let has_error = !error.is_null() && *error != false && *error != "";
    let text = match parts.is_empty() {
        false => parts.join("\n"),
        true if has_error => error.owned().or(error["message"].owned()).unwrap_or_else(|| error.to_string()),
        true if result.is_null() || result.is_string() || result["content"].is_string() => String::new(),
        true => format!("{result:#}"),
    };
    Output {
        printed: None,
        is_unfinished: false,
        text,
        failed: has_error || result["isError"] == true || exit_code.is_some_and(|code| code != 0),
        exit_code,
    }
}

pub(crate) fn split_margin<'a>(line: &'a str, margin: &str) -> Option<(u32, &'a str)> {
    let line = line.trim_start_matches(' ');
    let (digits, rest) = line.split_at(line.bytes().take_while(u8::is_ascii_digit).count());
    Some((digits.parse().ok()?, rest.strip_prefix(margin).or((rest == margin.trim_end()).then_some(""))?))
}

pub(super) fn tidy_read(read: &mut Operation, text: &mut String, margins: Margins) {
    let Operation::Read { path, first_line, total_lines, numbered } = read else { return };
    let is_listing = ["<type>directory</type>", "the files and directories up to"]
        .iter()
        .any(|it| text.lines().take(2).any(|line| line.contains(it)));
    if is_listing || text.starts_with("\ndiff --git") {
        return *read = Operation::Inspect { path: std::mem::take(path), line: None };
    }
    // A header or a footer is a few lines at most.
    let lines = text.lines().filter(|line| !line.trim().is_empty()).count();
    let margin = margins.0.iter().find(|margin| {
        let numbers: Vec<u32> = text.lines().filter_map(|line| Some(split_margin(line, margin)?.0)).collect();
        let is_dressed = text.starts_with(['<', '[']) || text.starts_with("Here's the result");
        !numbers.is_empty() && numbers.is_sorted() && (is_dressed || numbers.len() * 10 >= lines * 8)
    });
    if let Some(margin) = margin {
        let last = text.lines().rev().find_map(|line| split_margin(line, margin)).map(|it| it.0);
        let stated = text.lines().filter(|line| split_margin(line, margin).is_none()).find_map(|line| {
            let before = |label: &str| line.split_once(label)?.0.rsplit(['(', ' ']).next()?.parse().ok();
            before(" lines total").or(number_after(line, "End of file - total")).or(number_after(line, " of "))
        });
        let is_cut = text.lines().any(|line| {
            split_margin(line, margin).is_none()
                && (line.contains("truncated") || line.contains("clipped") || line.contains("abbreviated"))
        });
        *total_lines = stated.map(|it| it as u32).or(total_lines.and(last).filter(|_| !is_cut && last < Some(2000)));
        let line = |line: &str| {
            split_margin(line, margin).map_or(line.to_owned(), |(number, text)| format!("{number}\t{text}"))
        };
        (*numbered, *text) = (true, text.lines().map(line).collect::<Vec<_>>().join("\n"));
    } else if let Some((header, body)) = split_excerpt(text) {
        let shown = header.split_once("Showing lines ").and_then(|it| it.1.split('-').next()?.parse().ok());
        (*first_line, *total_lines, *text) = (shown.unwrap_or(*first_line), None, body.to_owned());
    } else if let Some((body, _)) =
        text.rsplit_once("\n\n").filter(|(_, last)| !last.contains('\n') && last.contains("Use offset="))
    {
        (*total_lines, *text) = (None, body.to_owned());
    }
}

/// Gemini CLI and Qwen Code say which lines they show, above a rule.
fn split_excerpt(text: &str) -> Option<(&str, &str)> {
    let of_qwen = || text.split_once("\n\n---\n\n").filter(|_| text.starts_with("Showing lines "));
    text.split_once("--- FILE CONTENT (truncated) ---\n").filter(|it| it.0.len() < 600).or_else(of_qwen)
}

/// Hits that are grouped under `File: PATH` or `PATH:`, as `L3: text` or `Line 3: text`.
pub(super) fn tidy_hits(text: &mut String, folder: Option<&str>) {
    let mut file = None;
    let mut lines = Vec::new();
    let mut is_grouped = false;
    for line in text.lines() {
        let row = line.strip_prefix("  Line ").or(line.strip_prefix('L'));
        let row = row.and_then(|row| [": ", "- "].iter().find_map(|margin| split_margin(row, margin)));
        match (
            row.zip(file.as_ref()),
            line.strip_prefix("File: ").or(line.strip_suffix(':').filter(|it| !it.starts_with("Found "))),
        ) {
            (Some(((number, text), file)), _) => {
                is_grouped = true;
                lines.push(format!("{file}:{number}:{text}"));
            }
            (_, Some(path)) => {
                file = Some(match folder.filter(|it| !path.starts_with('/') && !path.contains(':') && *it != ".") {
                    Some(folder) if folder.ends_with(path) => folder.to_owned(),
                    Some(folder) => format!("{}/{path}", folder.trim_end_matches('/')),
                    None => path.to_owned(),
                });
            }
            _ => {}
        }
    }
    if is_grouped {
        *text = lines.join("\n");
    }
}
