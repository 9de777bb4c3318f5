//! Text for a person at a terminal.

use sightline_model::Verdict;
use std::io::IsTerminal;

pub(super) struct Page {
    lines: Vec<String>,
    has_colour: bool,
}

impl Page {
    pub fn new() -> Self {
        Self {
            lines: Vec::new(),
            has_colour: std::io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none(),
        }
    }

    pub fn finish(self) -> String {
        self.lines.join("\n")
    }

    /// Text from a log must not steer the terminal.
    pub fn line(&mut self, level: Option<Verdict>, text: String) {
        let text: String = text.chars().filter(|letter| !letter.is_control()).collect();
        self.lines.push(match level.filter(|_| self.has_colour) {
            Some(Verdict::Red) => format!("\x1b[31m{text}\x1b[0m"),
            Some(Verdict::Amber) => format!("\x1b[33m{text}\x1b[0m"),
            Some(Verdict::Green) => format!("\x1b[32m{text}\x1b[0m"),
            None => text,
        });
    }

    pub fn plain(&mut self, text: String) {
        self.line(None, text);
    }

    pub fn section(&mut self, title: &str, rows: impl IntoIterator<Item = String>) {
        for (index, row) in rows.into_iter().enumerate() {
            if index == 0 {
                self.lines.extend([String::new(), title.to_owned()]);
            }
            self.plain(format!("  {row}"));
        }
    }
}
