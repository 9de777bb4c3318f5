//! Patches: unified diffs, and the `*** Begin Patch` dialect that Codex and others write.

use crate::{FileChange, FileEdit};

#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct Hunk {
    /// Lines to find, in order, before looking for the hunk itself.
    pub anchors: Vec<String>,
    pub old_start: Option<u32>,
    pub new_start: Option<u32>,
    /// Each with its sign: ' ', '-' or '+'.
    pub lines: Vec<(char, String)>,
}

impl Hunk {
    pub fn before(&self) -> Vec<&str> {
        self.side('+')
    }

    pub fn after(&self) -> Vec<&str> {
        self.side('-')
    }

    fn side(&self, other: char) -> Vec<&str> {
        self.lines.iter().filter(|(sign, _)| *sign != other).map(|(_, text)| text.as_str()).collect()
    }

    /// Returns whether the line can be part of a hunk.
    pub(crate) fn push(&mut self, line: &str) -> bool {
        match line.chars().next() {
            Some(sign @ (' ' | '-' | '+')) => self.lines.push((sign, line[1..].to_owned())),
            None => self.lines.push((' ', String::new())),
            Some(other) => return other == '\\',
        }
        true
    }
}

pub fn parse_agent_patch(text: &str) -> Vec<FileEdit> {
    let mut edits: Vec<FileEdit> = Vec::new();
    for line in
        text.lines().skip_while(|line| !line.starts_with("*** ")).take_while(|line| line.trim() != "*** End Patch")
    {
        let header =
            line.strip_prefix("*** ").and_then(|rest| rest.split_once(": ")).map(|(verb, path)| (verb, path.trim()));
        match (header, edits.last_mut().map(|edit| &mut edit.change)) {
            (Some(("Add File", path)), _) => {
                edits.push(FileEdit::new(path, FileChange::Write { content: String::new(), creates: true }))
            }
            (Some(("Delete File", path)), _) => edits.push(FileEdit::new(path, FileChange::Delete)),
            (Some(("Update File", path)), _) => {
                edits.push(FileEdit::new(path, FileChange::Patch { hunks: Vec::new(), moved_to: None }))
            }
            (Some(("Move to", path)), Some(FileChange::Patch { moved_to, .. })) => *moved_to = Some(path.to_owned()),
            (_, Some(FileChange::Write { content, .. })) => {
                content.extend(line.strip_prefix('+').into_iter().flat_map(|it| [it, "\n"]))
            }
            (_, Some(FileChange::Patch { hunks, .. })) => {
                let anchor = line.strip_prefix("@@").map(str::trim);
                if hunks.last().is_none_or(|hunk| anchor.is_some() && !hunk.lines.is_empty()) {
                    hunks.push(Hunk::default());
                }
                let Some(hunk) = hunks.last_mut() else { continue };
                match anchor {
                    Some(anchor) => hunk.anchors.extend(Some(anchor.to_owned()).filter(|it| !it.is_empty())),
                    None => drop(hunk.push(line)),
                }
            }
            _ => {}
        }
    }
    edits
}

/// Reads the diffs in a text, passing over whatever stands between them. Hunks with no file header get an empty path.
pub fn parse_unified_diff(text: &str) -> Vec<FileEdit> {
    let mut edits: Vec<FileEdit> = Vec::new();
    let mut lines = text.lines().peekable();
    while let Some(line) = lines.next() {
        if let Some(old) = line.strip_prefix("--- ")
            && let Some(new) = lines.next_if(|next| next.starts_with("+++ "))
        {
            edits.push(match (diff_path(old, "a/"), diff_path(&new[4..], "b/")) {
                (Some(old), Some(new)) if old != new && line.starts_with("--- a/") => {
                    FileEdit::new(old, FileChange::Patch { hunks: Vec::new(), moved_to: Some(new.into()) })
                }
                (Some(_), Some(new)) => FileEdit::new(new, FileChange::Patch { hunks: Vec::new(), moved_to: None }),
                (None, new) => {
                    FileEdit::new(new.unwrap_or_default(), FileChange::Write { content: String::new(), creates: true })
                }
                (Some(old), None) => FileEdit::new(old, FileChange::Delete),
            });
        } else if let Some([(old_start, mut old_left), (new_start, mut new_left)]) = hunk_header(line) {
            let mut hunk = Hunk { old_start: Some(old_start), new_start: Some(new_start), ..Hunk::default() };
            while let Some(line) = lines.next_if(|line| old_left + new_left > 0 && hunk.push(line)) {
                old_left = old_left.saturating_sub(u64::from(!line.starts_with(['+', '\\'])));
                new_left = new_left.saturating_sub(u64::from(!line.starts_with(['-', '\\'])));
            }
            if edits.is_empty() {
                edits.push(FileEdit::new("", FileChange::Patch { hunks: Vec::new(), moved_to: None }));
            }
            match edits.last_mut().map(|edit| &mut edit.change) {
                Some(FileChange::Patch { hunks, .. }) => hunks.push(hunk),
                Some(FileChange::Write { content, .. }) => {
                    content.extend(hunk.after().into_iter().flat_map(|it| [it, "\n"]))
                }
                _ => {}
            }
        }
    }
    edits
}

fn diff_path<'a>(written: &'a str, prefix: &str) -> Option<&'a str> {
    let path = written.split('\t').next()?.trim().trim_matches('"');
    (path != "/dev/null").then(|| path.strip_prefix(prefix).unwrap_or(path))
}

/// `@@ -3,4 +3,5 @@` as a start and a length for each side.
fn hunk_header(line: &str) -> Option<[(u32, u64); 2]> {
    let (old, rest) = line.strip_prefix("@@ -")?.split_once(" +")?;
    let range = |text: &str| {
        let (start, length) = text.split_once(',').unwrap_or((text, "1"));
        Some((start.parse().ok()?, u64::from(length.parse::<u32>().ok()?)))
    };
    Some([range(old)?, range(rest.split(' ').next()?)?])
}
