//! Lenient access to JSON from logs, whose shapes are no contract.

use jiff::Timestamp;
use serde_json::Value;
use sightline_model::NodeId;

pub(crate) trait Lenient {
    /// The string, or "".
    fn text(&self) -> &str;
    fn owned(&self) -> Option<String>;
    /// The elements, or none.
    fn items(&self) -> &[Value];
    fn number(&self) -> Option<u32>;
    /// A string, or the text blocks of a list, joined.
    fn content(&self) -> String;
    fn time(&self) -> Option<Timestamp>;
    /// What a string holds as JSON, if that is an object or a list; else the value itself.
    fn unpacked(&self) -> Value;
    /// The value under the first of these keys that is present.
    fn any(&self, keys: &[&str]) -> &Value;
}

impl Lenient for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn owned(&self) -> Option<String> {
        self.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn number(&self) -> Option<u32> {
        self.as_f64().or_else(|| self.text().trim().parse().ok()).filter(|it| *it >= 0.0).map(|it| it as u32)
    }

    fn content(&self) -> String {
        let blocks = self.items().iter().filter_map(|block| block["text"].as_str().or(block.as_str()));
        self.owned().unwrap_or_else(|| blocks.collect::<Vec<_>>().join("\n"))
    }

    fn time(&self) -> Option<Timestamp> {
        let written = self.text().trim();
        if let Some(number) = self.as_f64().or_else(|| written.parse().ok()) {
            // Seconds, milliseconds, microseconds or nanoseconds: whichever gives a date in this era.
            let seconds = [1.0, 1e3, 1e6, 1e9].iter().map(|unit| number / unit).find(|seconds| seconds.abs() < 1e11)?;
            return Timestamp::from_microsecond((seconds * 1e6).round() as i64).ok();
        }
        let iso = written.trim_end_matches(" UTC").replace('/', "-");
        let in_utc = || iso.parse::<jiff::civil::DateTime>().ok()?.to_zoned_datetime(jiff::tz::TimeZone::UTC).ok();
        let spelled_out = || jiff::fmt::rfc2822::parse(written).ok();
        iso.parse().ok().or_else(|| in_utc().or_else(spelled_out).map(|zoned| zoned.timestamp()))
    }

    fn unpacked(&self) -> Value {
        let parsed = serde_json::from_str::<Value>(&clean_escapes(self.text())).ok();
        parsed.filter(|it| it.is_object() || it.is_array()).unwrap_or_else(|| self.clone())
    }

    fn any(&self, keys: &[&str]) -> &Value {
        keys.iter().map(|key| &self[key]).find(|value| !value.is_null()).unwrap_or(&Value::Null)
    }
}

/// A hash of the value that ignores layout and the order of keys.
pub(crate) fn digest(value: &Value) -> String {
    let mut sorted = value.clone();
    sorted.sort_all_objects();
    NodeId::of(&[&sorted.to_string()]).to_string()
}

/// Spells the keywords of a record, and of the messages and blocks in it, as the agents do.
pub(crate) fn normalise_keywords(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(normalise_keywords),
        Value::Object(entries) => {
            for (key, value) in entries {
                match (key.as_str(), value) {
                    ("type" | "role" | "status" | "source", Value::String(keyword)) => {
                        *keyword = keyword.trim().to_ascii_lowercase()
                    }
                    (
                        "payload" | "message" | "messages" | "content" | "data" | "info" | "parts" | "state" | "steps"
                        | "history" | "toolCalls",
                        inner,
                    ) => normalise_keywords(inner),
                    _ => {}
                }
            }
        }
        _ => {}
    }
}

/// Replaces the escapes that JSON allows and Postgres does not: NUL, and half a surrogate pair.
pub fn clean_escapes(text: &str) -> std::borrow::Cow<'_, str> {
    if !text.contains("\\u") {
        return text.into();
    }
    let unit = |at: usize| text.get(at..at + 6)?.strip_prefix("\\u").and_then(|hex| u16::from_str_radix(hex, 16).ok());
    let mut cleaned = String::new();
    let mut copied = 0;
    let mut at = 0;
    while let Some(offset) = text.get(at..).and_then(|rest| rest.find('\\')) {
        at += offset;
        at += match unit(at) {
            Some(0xD800..=0xDBFF) if matches!(unit(at + 6), Some(0xDC00..=0xDFFF)) => 12,
            Some(0 | 0xD800..=0xDFFF) => {
                cleaned.extend([&text[copied..at], "\\ufffd"]);
                copied = at + 6;
                6
            }
            _ => 1 + text[at + 1..].chars().next().map_or(0, char::len_utf8),
        };
    }
    if copied == 0 { text.into() } else { (cleaned + &text[copied..]).into() }
}

/// The milliseconds from one time to a later one.
pub(crate) fn elapsed(start: Option<Timestamp>, end: Option<Timestamp>) -> Option<u64> {
    end?.duration_since(start?).as_millis().try_into().ok()
}

/// The number after the last place where `label` stands in a text.
pub(crate) fn number_after(text: &str, label: &str) -> Option<i32> {
    let rest = text.rsplit_once(label)?.1.trim_start();
    rest[..rest.find(|it: char| !it.is_ascii_digit() && it != '-').unwrap_or(rest.len())].parse().ok()
}

/// The text between the first `start` and the next `end`.
pub(crate) fn enclosed<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    Some(text.split_once(start)?.1.split_once(end)?.0)
}

/// The path in a `file:` or an editor's remote URI. Any other text is taken for a path already.
pub fn path_of_uri(uri: &str) -> String {
    let path = match uri.split_once("://") {
        Some((_, rest)) => {
            percent_encoding::percent_decode_str(&rest[rest.find('/').unwrap_or(0)..]).decode_utf8_lossy()
        }
        None => uri.into(),
    };
    // `/c:/shop`
    path.strip_prefix('/').filter(|rest| rest.as_bytes().get(1) == Some(&b':')).unwrap_or(&path).to_owned()
}

/// Python writes `NaN` and `Infinity` where JSON has no such numbers. They are read as null.
pub(crate) fn without_nan(text: &str) -> std::borrow::Cow<'_, str> {
    static TOKEN: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
        regex::Regex::new(r#""(?:[^"\\\n]|\\.)*"?|NaN|-?Infinity"#).expect("the pattern is a constant")
    });
    if !text.contains("NaN") && !text.contains("Infinity") {
        return text.into();
    }
    TOKEN.replace_all(text, |found: &regex::Captures<'_>| {
        if found[0].starts_with('"') { &found[0] } else { "null" }.to_owned()
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn nul_and_lone_surrogates_are_replaced() {
        let cleaned = clean_escapes(r#""a\u0000b\ud83d c \ud83d\ude00 \\u0000 \udc00""#);
        assert_eq!(serde_json::from_str::<String>(&cleaned).unwrap(), "a\u{fffd}b\u{fffd} c 😀 \\u0000 \u{fffd}");
    }

    #[test]
    fn times_are_read_however_they_are_spelled() {
        let expected = "2026-03-02T09:15:00Z".parse().ok();
        for spelling in [
            json!("2026-03-02T09:15:00Z"),
            json!("2026-03-02t10:15:00+01:00"),
            json!("2026-03-02 09:15:00"),
            json!("2026/03/02 09:15:00 UTC"),
            json!("Mon, 02 Mar 2026 09:15:00 GMT"),
            json!(1772442900),
            json!(1772442900000_i64),
            json!("1772442900"),
        ] {
            assert_eq!(spelling.time(), expected, "{spelling}");
        }
        assert_eq!(json!("03/02/2026").time(), None);
    }
}
