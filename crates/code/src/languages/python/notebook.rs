//! The code cells of a Jupyter notebook, each line of code at the line of the JSON that holds it.

use crate::excerpt::{Code, Excerpt};
use serde::Deserialize;
use serde_json::value::RawValue;

/// Outputs are passed over without being kept, whatever their size.
#[derive(Deserialize)]
struct Notebook<'a> {
    #[serde(borrow)]
    cells: Vec<Cell<'a>>,
    #[serde(default)]
    metadata: Metadata,
}

#[derive(Deserialize)]
struct Cell<'a> {
    cell_type: String,
    /// One string, or a list of lines.
    #[serde(borrow)]
    source: &'a RawValue,
}

#[derive(Default, Deserialize)]
struct Metadata {
    language_info: Option<LanguageInfo>,
}

#[derive(Deserialize)]
struct LanguageInfo {
    name: String,
}

/// Any other `%%` makes a cell something that is not Python.
const PYTHON_CELL_MAGICS: [&str; 4] = ["%%time", "%%capture", "%%prun", "%%debug"];

pub(super) fn code(text: &str) -> Result<Code<'static>, String> {
    let unreadable = |error: serde_json::Error| format!("not a notebook: {error}");
    let notebook: Notebook<'_> = serde_json::from_str(text).map_err(unreadable)?;
    if let Some(other) = notebook.metadata.language_info.filter(|it| !it.name.eq_ignore_ascii_case("python")) {
        return Err(format!("a notebook in {}", other.name));
    }
    let mut excerpt = Excerpt::of(text);
    for cell in notebook.cells.iter().filter(|it| it.cell_type == "code") {
        let is_list = cell.source.get().starts_with('[');
        let pieces =
            if is_list { serde_json::from_str(cell.source.get()).map_err(unreadable)? } else { vec![cell.source] };
        for piece in pieces {
            let source: String = serde_json::from_str(piece.get()).map_err(unreadable)?;
            if source.starts_with("%%") && !PYTHON_CELL_MAGICS.iter().any(|it| source.starts_with(it)) {
                break;
            }
            excerpt.skip_to(piece.get().as_ptr().addr() - text.as_ptr().addr());
            source.split_inclusive('\n').for_each(|line| excerpt.write(&without_magic(line)));
        }
        excerpt.write("\n");
    }
    excerpt.skip_to(text.len());
    Ok(excerpt.finish())
}

/// `%time f()` runs Python. Other magics and shell commands become a statement that keeps a block from being empty.
fn without_magic(line: &str) -> String {
    let (indent, statement) = line.split_at(line.len() - line.trim_start().len());
    let is_magic = |text: &str| {
        text.starts_with('!') && !text.starts_with("!=") || text.starts_with('%') && !text.starts_with("% ")
    };
    match statement.strip_prefix("%time ").or(statement.strip_prefix("%timeit ")) {
        Some(timed) if !timed.starts_with('-') => format!("{indent}{timed}"),
        _ if is_magic(statement) || statement.split_once("= ").is_some_and(|(_, value)| value.starts_with('!')) => {
            format!("{indent}pass\n")
        }
        _ => line.to_owned(),
    }
}
