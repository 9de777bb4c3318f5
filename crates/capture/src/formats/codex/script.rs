//! Finds the tool calls in a code-mode script. The script is never run, so only literal arguments are understood.

use regex::Regex;
use serde_json::Value;
use std::sync::LazyLock;

static CALL: LazyLock<Regex> = LazyLock::new(|| {
    let text = r#""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`(?:[^`\\]|\\.)*`"#;
    Regex::new(&format!(r#"(?s)tools\.(\w+)\(\s*(\{{(?:{text}|[^{{}}"'`])*\}})"#)).expect("the pattern is a constant")
});
static TEMPLATE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s)"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`((?:[^`\\]|\\.)*)`"#).expect("the pattern is a constant")
});

/// Each call's tool and its argument object.
pub(super) fn calls(script: &str) -> Vec<(String, Value)> {
    let parse = |literal: &str| {
        let quoted = TEMPLATE.replace_all(literal, |found: &regex::Captures<'_>| match found.get(1) {
            Some(template) => Value::from(template.as_str()).to_string(),
            None => found[0].to_owned(),
        });
        // The lenient parser recurses without a limit.
        serde_json::from_str(&quoted)
            .ok()
            .or_else(|| (quoted.matches('[').count() < 200).then(|| json5::from_str(&quoted).ok())?)
    };
    CALL.captures_iter(script).filter_map(|found| Some((found[1].to_owned(), parse(&found[2])?))).collect()
}
