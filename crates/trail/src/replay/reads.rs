//! Reads whose output is known to be a run of one file's lines.

use super::Replay;
use crate::shell::{Action, View};

/// The number and text of a line as `cat -n`, `nl` and read tools print it.
pub(crate) fn numbered(line: &str) -> Option<(usize, &str)> {
    let rest = line.trim_start_matches(' ');
    let (digits, text) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    let text = text.strip_prefix(['\t', '→']).or(text.trim().is_empty().then_some(""))?;
    Some((digits.parse().ok().filter(|&number| number > 0)?, text))
}

pub(crate) fn without_number(line: &str) -> &str {
    numbered(line).map_or(line, |(_, text)| text)
}

fn is_cut(text: &str) -> bool {
    text.contains("truncated") && (text.contains('…') || text.contains("..."))
        || text.contains("\n…\n")
        || text.contains("<persisted-output>")
}

impl Replay<'_> {
    pub(super) fn read_tool(&mut self, path: &str, first_line: u32, total_lines: Option<u32>, is_numbered: bool) {
        let text = self.step.text();
        let lines: Vec<(usize, &str)> = match is_numbered {
            true => text.lines().filter_map(numbered).collect(),
            false => (first_line.max(1) as usize..).zip(text.lines()).collect(),
        };
        self.read_lines(path, &lines, total_lines.map(|total| total as usize));
    }

    /// Returns whether the step was one plain read of one file, and so has been dealt with.
    pub(super) fn read_by_shell(&mut self) -> bool {
        let step = self.step;
        let [only] = &step.effects[..] else { return false };
        let Action::View(view @ View { is_verbatim: true, .. }) = &only.action else { return false };
        let prints_more = step.call.input.to_string().contains("echo ") || step.call.tool == "exec";
        if !step.succeeded()
            || prints_more
            || is_cut(step.text())
            || view.path.contains(['*', '?'])
            || step.text().is_empty()
        {
            return false;
        }
        let lines: Vec<(usize, &str)> = match view.is_numbered {
            true => step.text().lines().filter_map(numbered).collect(),
            false => (view.first_line as usize..).zip(step.text().lines()).collect(),
        };
        // Some agents' shells trim their output, which hides where an unnumbered excerpt starts.
        let history = self.history(&self.key(&view.path));
        let is_known = history.is_complete(history.current()) && history.current().is_exact;
        let is_whole = view.first_line == 1 && view.last_line == u32::MAX;
        if !view.is_numbered && !is_whole && (is_known || step.call.tool == "Bash") {
            return false;
        }
        self.read_lines(&view.path, &lines, is_whole.then_some(lines.len()));
        true
    }

    fn read_lines(&mut self, path: &str, lines: &[(usize, &str)], total_lines: Option<usize>) {
        if !self.is_in_current_root(path) {
            return self.align(&[View::anywhere(path.to_owned())]);
        }
        let key = self.key(path);
        for run in lines.chunk_by(|a, b| a.0 + 1 == b.0).filter(|run| run[0].0 <= super::history::MAX_LINES) {
            let start = run[0].0 - 1;
            let mut shown = run.iter().map(|&(_, text)| text).collect::<Vec<_>>();
            let reaches_end = total_lines.is_some_and(|total| start + shown.len() >= total);
            // The empty piece after the last line break is listed as a line.
            shown.pop_if(|last| last.is_empty() && (reaches_end || total_lines.is_none()));
            let positions = self.observe(&key, start, &shown, start == 0 && reaches_end);
            self.show(&key, positions);
        }
    }
}
