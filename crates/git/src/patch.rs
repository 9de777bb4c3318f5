//! Reads the patches that git prints with no context.

use sightline_model::{PatchHunk, PatchedFile};

/// For plumbing, which does not heed the user's taste in diffs.
pub(crate) const AS_PATCH: [&str; 6] = ["-r", "--patch", "-U0", "-M", "--no-ext-diff", "--no-textconv"];

/// git prints zeros for what it has not stored.
pub(crate) fn object_id(printed: &str) -> Option<String> {
    printed.bytes().any(|digit| digit != b'0').then(|| printed.into())
}

/// Every line of content starts with a sign, so none can pass for a header.
pub(crate) fn parse(patch: &str) -> Vec<PatchedFile> {
    let mut files: Vec<PatchedFile> = Vec::new();
    for line in patch.split('\n') {
        if line.starts_with("diff --git ") {
            files.push(PatchedFile::default());
        } else if let Some(file) = files.last_mut() {
            add_line(file, line);
        }
    }
    files.retain(|file| !file.hunks.is_empty());
    files
}

fn add_line(file: &mut PatchedFile, line: &str) {
    match (line.split_at_checked(1), file.hunks.last_mut()) {
        (Some(("@", _)), _) => file.hunks.extend(hunk(line)),
        (Some(("+", text)), Some(hunk)) => hunk.added.push(text.into()),
        (Some(("-", text)), Some(hunk)) => hunk.removed.push(text.into()),
        (Some((sign @ ("+" | "-"), _)), None) if !line.ends_with(" /dev/null") => {
            let name = unquote(line.get(4..).unwrap_or_default().trim_end_matches('\t'));
            file.path = name.get(2..).unwrap_or_default().into();
            if sign == "-" || file.old_path.is_empty() {
                file.old_path.clone_from(&file.path);
            }
        }
        _ => {}
    }
}

fn hunk(header: &str) -> Option<PatchHunk> {
    let mut ranges = header.strip_prefix("@@ -")?.split(' ').map(|range| {
        let range = range.trim_start_matches('+');
        let (start, length) = range.split_once(',').unwrap_or((range, "1"));
        // An empty range is named by the line before it.
        Some(start.parse::<u32>().ok()? + u32::from(length == "0"))
    });
    Some(PatchHunk { old_start: ranges.next()??, new_start: ranges.next()??, ..PatchHunk::default() })
}

pub(crate) fn unquote(name: &str) -> String {
    let Some(inner) = name.strip_prefix('"').and_then(|it| it.strip_suffix('"')) else { return name.into() };
    let mut bytes = inner.bytes();
    let mut plain = Vec::new();
    while let Some(byte) = bytes.next() {
        plain.push(match if byte == b'\\' { bytes.next() } else { None } {
            Some(first @ b'0'..=b'3') => bytes.by_ref().take(2).fold(first - b'0', |sum, digit| sum << 3 | digit & 7),
            Some(letter) => b"abtnvfr".iter().position(|it| *it == letter).map_or(letter, |at| 7 + at as u8),
            None => byte,
        });
    }
    String::from_utf8_lossy(&plain).into_owned()
}
