//! Edits made by a throwaway Python or Node program: read a file, replace literal text, write it back.

use super::parse::expand_escapes;
use regex::Regex;
use rustc_hash::FxHashMap;
use sightline_capture::{FileChange, FileEdit, Replacement};
use std::sync::LazyLock;

static STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
    let literal = r#"r?(?:"""(?s:.*?)"""|'''(?s:.*?)'''|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')"#;
    let value = format!(r"(?:{literal}|\w+)");
    let source = [
        format!(r"(?<name>\w+)\s*=\s*(?:(?:pathlib\.)?Path\(\s*)?(?<assigned>{literal})"),
        format!(r"\.replace\(\s*(?<old>{value})\s*,\s*(?<new>{value})\s*(?<count>,\s*1)?\s*,?\s*\)"),
        format!(r#"open\(\s*(?<opened>{value})\s*,\s*(?:mode=)?["'][wa]"#),
        format!(r"(?:Path\(\s*)?(?<target>{value})\s*\)?\.write_text\(|writeFileSync\(\s*(?<saved>{value})"),
        // Passed over whole, so that code inside a string is not taken for the program's own.
        literal.to_owned(),
    ];
    Regex::new(&source.join("|")).expect("the pattern is a constant")
});

/// Paths are as the program spells them.
pub(crate) fn edits_in_script(program: &str) -> Vec<FileEdit> {
    let mut variables: FxHashMap<&str, String> = FxHashMap::default();
    let mut edits = Vec::<FileEdit>::new();
    let mut replacements = Vec::new();
    for found in STATEMENT.captures_iter(program) {
        let value = |group: &str| {
            let written = found.name(group)?.as_str();
            string_value(written).or_else(|| variables.get(written).cloned())
        };
        if let (Some(name), Some(assigned)) = (found.name("name"), value("assigned")) {
            variables.insert(name.as_str(), assigned);
        } else if let Some((old, new)) = value("old").zip(value("new")) {
            replacements.push(Replacement { old, new, all: found.name("count").is_none() });
        } else if let Some(path) = ["opened", "target", "saved"].into_iter().find_map(value) {
            edits.push(FileEdit::new(path, FileChange::Unknown));
        }
        // The replacing may stand inside the call that writes, and so come just after it.
        if let Some(edit) =
            edits.last_mut().filter(|edit| edit.change == FileChange::Unknown && !replacements.is_empty())
        {
            edit.change = FileChange::Replace { replacements: std::mem::take(&mut replacements), hunks: Vec::new() };
        }
    }
    edits
}

/// Whether a program that `edits_in_script` made nothing of looks as if it edits source files all the same.
pub(crate) fn rewrites_code(program: &str) -> bool {
    let has = |parts: &[&str]| parts.iter().any(|part| program.contains(part));
    let mut words = program.split(['"', '\'', '`', ' ']);
    has(&[".write(", ".write_text(", "writeFileSync("])
        && has(&[".replace(", "re.sub(", ".replaceAll("])
        && words.any(|word| !word.contains("/tmp/") && sightline_assess::needs_a_run(&word.replace("*.", "any.")))
}

fn string_value(written: &str) -> Option<String> {
    let quoted = written.strip_prefix('r').unwrap_or(written);
    let inner =
        ["\"\"\"", "'''", "\"", "'"].iter().find_map(|quote| quoted.strip_prefix(quote)?.strip_suffix(quote))?;
    Some(if quoted.len() == written.len() { expand_escapes(&inner.replace("\\\n", "")) } else { inner.to_owned() })
}
