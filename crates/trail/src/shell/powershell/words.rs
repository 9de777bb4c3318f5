//! PowerShell's tokens, and its words without their quotes.

use regex::{Captures, Regex};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a constant")
}

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let here_string = r#"(?s:@'\r?\n.*?\r?\n'@|@"\r?\n.*?\r?\n"@)"#;
    let ignored = r"(?s:<#.*?#>)|#.*|`\r?\n";
    let operator = r"&&|\|\||[;|\n(){},]|[12*]?>>?(?:&1)?";
    let assignment_or_parameter = r"\$\w+ *=|-[A-Za-z]+:";
    let word = r#"(?:'(?:[^']|'')*'|"(?:[^"`]|`(?s:.))*"|[^\s'";|(){},>])+"#;
    pattern(&[here_string, ignored, operator, assignment_or_parameter, word].join("|"))
});
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$((?:env:)?\w*)"));

/// Without comments and continued lines.
pub(super) fn tokens(script: &str) -> impl Iterator<Item = &str> {
    let is_ignored = |token: &str| token.starts_with('#') || token.starts_with("<#") || token.trim_end() == "`";
    TOKEN.find_iter(script).map(|token| token.as_str()).filter(move |token| !is_ignored(token))
}

pub(super) struct Word {
    pub text: String,
    pub is_quoted: bool,
    /// False if it holds a variable or an expression whose value is not known.
    pub is_known: bool,
}

impl Word {
    pub fn unknown() -> Self {
        Self { text: String::new(), is_quoted: false, is_known: false }
    }

    pub fn of(token: &str, variables: &FxHashMap<String, String>) -> Self {
        let within = |start: &str, end: &str| token.strip_prefix(start)?.strip_suffix(end);
        let here = |start, end| within(start, end).map(|text| text.trim_matches(['\r', '\n']));
        if let Some(text) = here("@'", "'@").map(str::to_owned).or(within("'", "'").map(|it| it.replace("''", "'"))) {
            return Self { text, is_quoted: true, is_known: true };
        }
        let quoted = here("@\"", "\"@").or(within("\"", "\""));
        let written = quoted.map_or_else(|| token.replace(['\'', '"'], ""), str::to_owned);
        let mut is_known = true;
        let expanded = VARIABLE.replace_all(&written, |found: &Captures<'_>| match found[1].to_lowercase().as_str() {
            "pwd" => ".".into(),
            "env:temp" | "env:tmp" => "/tmp".into(),
            name => variables.get(name).cloned().unwrap_or_else(|| {
                is_known = false;
                found[0].into()
            }),
        });
        let text = expanded.replace("`r", "").replace("`n", "\n").replace("`t", "\t").replace('`', "");
        Self { text, is_quoted: quoted.is_some(), is_known }
    }

    /// The name of the parameter that it is, in lower case.
    pub fn parameter(&self) -> Option<String> {
        Some(self.text.strip_prefix('-').filter(|_| !self.is_quoted)?.trim_end_matches(':').to_lowercase())
    }

    pub fn as_text(&self) -> String {
        if self.is_known { quoted(&self.text) } else { "$unknown".into() }
    }

    pub fn as_path(&self) -> String {
        if self.is_known { quoted(&self.text.replace('\\', "/")) } else { "$unknown".into() }
    }
}

pub(super) fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
