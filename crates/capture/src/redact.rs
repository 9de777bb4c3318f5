//! The one redactor. It is deterministic, gives the same result when run again, and keeps line numbers,
//! so that redacted edits can be replayed on redacted files.

use crate::secret_cues::{Cue, cues_in, prefixes};
use aho_corasick::AhoCorasick;
use regex::{Captures, Regex};
use serde_json::Value;
use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

const MARK: &str = "[REDACTED]";
const SECRET_NAME: &str = r"(?:password|passwd|passphrase|secret|secret_key_base|token|(?-i:_KEY|_PASS|_PWD)|api[_-]?key|(?:access|secret|private|signing|account|encryption|license)[_-]?key|credentials?)";
/// After a secret's name, these say which one it is.
const VARIANT: &str = r"(?:[_-]?(?:prod|production|dev|test|staging|live|old|new|value|[0-9]{1,2}))";
const COLOUR: &str = r"(?:(?:\x1b|\\u001b|\\x1b|\\033)\[[0-9;]{0,12}m){0,3}";
/// How far apart the lines of a private key may be. Line numbers, a file's name or header fields come between.
const KEY_LINE_GAP: usize = 200;

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a constant")
}

/// Keys that have a shape of their own.
static ISSUED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?-u)sk-[A-Za-z0-9_-]{20,}|[sr]k_(?:live|test|prod)_[A-Za-z0-9]{16,}|(?:AKIA|ASIA)[A-Z0-9]{16}\b",
        r"|xox[abeoprs]-[A-Za-z0-9-]{10,}|AIza[\w-]{35}|SG\.[\w-]{16,}\.[\w-]{30,}",
        r"|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}|hooks\.slack\.com/(?:services|workflows|triggers)/[A-Za-z0-9/]{20,}",
        r"|webhook\.office\.com/webhookb2/[\w@/-]{40,}",
        r"|xapp-[A-Za-z0-9-]{30,}|discord\.com/api/webhooks/[0-9]{10,}/[\w-]{40,}",
        r"|MT[AEIMQ][A-Za-z0-9]{21,23}\.[\w-]{6}\.[\w-]{27,}",
    ))
});
static PREFIX: LazyLock<AhoCorasick> = LazyLock::new(|| AhoCorasick::new(prefixes()).expect("the words are constants"));
/// With `+` and `/`, a key is Base64 and has no `_` or `-`. Without that rule, a path would go on as one.
static AFTER_PREFIX: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)^(?:[A-Za-z0-9+/]{32,}={1,2}|[A-Za-z0-9+/]{80,}|[\w-]{20,}(?:\.[\w-]{20,})*)"));
static AUTHORIZATION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)(?:[Bb]earer|Basic|: [Tt]oken|: Bot) ([\w.~+/=-]{12,})"));
static URL_PASSWORD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"://[^\s:/@"'\\]{0,64}:([^\s/@"'\\$<{%\[][^\s/@"'\\]{0,128})@"#));
static URL_USER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)://([\w-]{20,128})(?::[\w-]{0,20})?@"));
static BOT_TOKEN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)[0-9]{8}:(AA[\w-]{32,})"));
/// Django's has brackets and other signs in it.
static SIGNING_KEY: LazyLock<Regex> = LazyLock::new(|| pattern(r#"SECRET_KEY ?= ?\\?["']([^\s"'\\{\[]{32,})\\?["']"#));
static COOKIES: LazyLock<Regex> = LazyLock::new(|| pattern(r#"Cookie: [^\n'"\\]*"#));
static LATER_COOKIE: LazyLock<Regex> = LazyLock::new(|| pattern(r"; ?[A-Za-z0-9_.-]+=([A-Za-z0-9_.%+/=:-]{8,})"));
/// Programs that take a password after a short option, and the header that carries a session.
static ARGUMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?:curl [^\n|]*?(?:-u|--user) ['"]?[\w.@-]+:|mysql\w* (?:[^\n|]*? )?-p|sshpass -p ?['"]?|Cookie: \w+=)([^\s'"\\$;\[]{4,})"#,
    )
});
static NAMED: LazyLock<Regex> = LazyLock::new(|| {
    let separators = [
        // After a type, or as a default, only a literal counts.
        r#"(?:(?::[ \t]*[&\w][\w.\[\]<>|&' ]{0,40}?| \w{1,20}) = |\\?["'], ?| ?(?:\|\||\?\?) ?)(?<literal>\\?["'`])"#,
        r#"(?<deployed>:-|\\?["']?(?:[\s0-9+]|(?u:→)|\\n){1,40}value: )"#,
        r#"\\?["']?\]?[ \t]*(?::{1,3}=|[.?+]=|\?\?=|=>|[:=])[ \t]*"#,
        // An XML element.
        r">(?:\s|\\n){0,40}",
        " ",
    ];
    let name = format!(r"{SECRET_NAME}(?:{VARIANT}|(?<suffix>(?:_|(?-i:[A-Z][a-z]))\w{{1,24}}))?");
    let value = r#"(?<quote>\\?["'`])?(?<value>[\w+/=.~!@#%^*$&-]{6,})"#;
    pattern(&format!("(?i-u)(?<name>{name}){COLOUR}(?<separator>{}){COLOUR}{value}", separators.join("|")))
});
/// After a secret's name, these make it the name of something about the secret.
static HARMLESS_SUFFIX: LazyLock<Regex> =
    LazyLock::new(|| pattern("(?i-u)(?:ids?|name|ur[il]|path|file|type|hash|sha[0-9]*|digest|print|arn|ref|version)$"));
static LOOKUP: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?i-u)(?:env|environ\.get|env\.fetch|property)\(\\?["']$"#));
static COLOUR_AT_END: LazyLock<Regex> = LazyLock::new(|| pattern(r"\[[0-9;]{0,12}m$"));
static IS_SECRET_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("(?i-u){SECRET_NAME}{VARIANT}?$")));
static PRIVATE_KEY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?s)PRIVATE KEY(?: BLOCK)?-----(.*?)(?:-----END |\z)"));
static KEY_MATERIAL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:\\n)?([A-Za-z0-9+/]{40,}={0,2}|[A-Za-z0-9+/]{8,}={1,2})"));

pub fn redact(text: &str) -> Cow<'_, str> {
    let mut spans: Vec<Range<usize>> = cues_in(text).into_iter().flat_map(|cue| secrets(text, cue)).collect();
    if spans.is_empty() {
        return text.into();
    }
    spans.sort_by_key(|span| span.start);
    let mut redacted = String::with_capacity(text.len());
    let mut copied = 0;
    for span in spans {
        if span.start >= copied {
            redacted.extend([&text[copied..span.start], MARK]);
        }
        copied = copied.max(span.end);
    }
    (redacted + &text[copied..]).into()
}

fn secrets(text: &str, cue: Cue) -> Vec<Range<usize>> {
    match cue {
        Cue::Issuer => ISSUED.find_iter(text).map(|it| it.range()).filter(|it| is_issued(text, it)).collect(),
        Cue::Prefix => prefixed_keys(text),
        Cue::Scheme => captured(&AUTHORIZATION, text, |it| looks_random(it) || it.ends_with('=')).collect(),
        Cue::Program => captured(&ARGUMENT, text, |it| !is_rest_of_an_option(it)).chain(later_cookies(text)).collect(),
        Cue::Url if !text.contains('@') => Vec::new(),
        Cue::Url => captured(&URL_PASSWORD, text, |_| true).chain(captured(&URL_USER, text, looks_random)).collect(),
        Cue::Bot => captured(&BOT_TOKEN, text, |_| true).collect(),
        Cue::SigningKey => captured(&SIGNING_KEY, text, |it| !is_plain_word(it)).collect(),
        Cue::Name => {
            let assigned = NAMED.captures_iter(text).filter(|it| is_assigned_secret(text, it));
            assigned.filter_map(|it| Some(it.name("value")?.range())).collect()
        }
        Cue::KeyHeader => captured(&PRIVATE_KEY, text, |_| true).flat_map(|block| key_lines(text, block)).collect(),
    }
}

fn later_cookies(text: &str) -> impl Iterator<Item = Range<usize>> {
    COOKIES.find_iter(text).flat_map(|header| {
        let later = captured(&LATER_COOKIE, header.as_str(), looks_random);
        later.map(move |it| header.start() + it.start..header.start() + it.end)
    })
}

/// Where the first group matches something that is secret.
fn captured<'a>(
    pattern: &'a Regex,
    text: &'a str,
    is_secret: fn(&str) -> bool,
) -> impl Iterator<Item = Range<usize>> + 'a {
    pattern.captures_iter(text).filter_map(|it| it.get(1)).filter(move |it| is_secret(it.as_str())).map(|it| it.range())
}

fn prefixed_keys(text: &str) -> Vec<Range<usize>> {
    let mut keys = Vec::new();
    let mut searched_until = 0;
    for prefix in PREFIX.find_iter(text) {
        let is_candidate = prefix.start() >= searched_until && starts_word(text, prefix.start());
        let Some(rest) = is_candidate.then(|| AFTER_PREFIX.find(&text[prefix.end()..])).flatten() else { continue };
        searched_until = prefix.end() + rest.end();
        if rest.as_str().split(['-', '_']).any(is_jumble) {
            keys.push(prefix.start()..searched_until);
        }
    }
    keys
}

/// No word, and no name such as `npm_config_python3` or `hf_AutoModelForTokenClassification` has one.
fn is_jumble(part: &str) -> bool {
    let capitals = part.bytes().filter(u8::is_ascii_uppercase).count();
    let has_mixed_case = capitals * 3 > part.len() && capitals * 3 < part.len() * 2;
    looks_random(part) || part.len() >= 20 && has_mixed_case
}

fn starts_word(text: &str, start: usize) -> bool {
    let before = &text[text.ceil_char_boundary(start.saturating_sub(16))..start];
    !before.ends_with(|c: char| c.is_ascii_alphanumeric())
        || before.ends_with("\\n")
        || before.ends_with("\\t")
        || before.ends_with('m') && COLOUR_AT_END.is_match(before)
}

fn is_issued(text: &str, found: &Range<usize>) -> bool {
    let is_word = |part: &str| {
        part.bytes().all(|c| c.is_ascii_lowercase()) || part.len() <= 4 && part.bytes().all(|c| c.is_ascii_digit())
    };
    starts_word(text, found.start) && !text[found.clone()].split(['-', '_']).all(is_word)
}

/// What follows `-p` in `-protocol=tcp`.
fn is_rest_of_an_option(value: &str) -> bool {
    value
        .split_once('=')
        .is_some_and(|(name, rest)| !rest.is_empty() && name.bytes().all(|c| c.is_ascii_lowercase() || c == b'-'))
}

/// None if the header is just a constant in code.
fn key_lines(text: &str, block: Range<usize>) -> Vec<Range<usize>> {
    let mut lines: Vec<Range<usize>> = Vec::new();
    for line in captured(&KEY_MATERIAL, &text[block.clone()], |_| true) {
        let line = block.start + line.start..block.start + line.end;
        let material = &text[line.clone()];
        let goes_on = match lines.last() {
            Some(last) => line.start - last.end <= KEY_LINE_GAP && !text[last.clone()].ends_with('='),
            None => line.start - block.start <= KEY_LINE_GAP && material.len() >= 40 && looks_random(material),
        };
        if goes_on {
            lines.push(line);
        } else if !lines.is_empty() || line.start - block.start > KEY_LINE_GAP {
            break;
        }
    }
    lines
}

/// Tells `token = "x9Fq…"` from code such as `token = next_token` and from prose.
fn is_assigned_secret(text: &str, found: &Captures<'_>) -> bool {
    let whole = found.get_match();
    let value = &found["value"];
    let separator = &found["separator"];
    let before = &text[..whole.start()];
    let before_word = before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    let is_option = before[before_word.len()..].starts_with("--");
    let is_quoted = found.name("quote").or(found.name("literal")).is_some();
    let is_code =
        text[whole.end()..].starts_with(['(', '[']) || value.starts_with(['$', '%', '/', '.', '~', '-', '=', '*']);
    let is_a_name = is_plain_word(value) && IS_SECRET_NAME.is_match(value);
    let is_in_a_list = separator.contains(',')
        && !LOOKUP.is_match(&before_word[before_word.ceil_char_boundary(before_word.len().saturating_sub(16))..]);
    if is_code || is_a_name || is_in_a_list || separator == " " && !is_option {
        return false;
    }
    let name = &found["name"];
    if let Some(suffix) = found.name("suffix").filter(|_| !IS_SECRET_NAME.is_match(name)) {
        let is_long_word = value.len() >= 20 && !value.contains('.');
        return is_long_word && looks_random(value) && !HARMLESS_SUFFIX.is_match(suffix.as_str());
    }
    let is_password = name.to_ascii_lowercase().contains("pass") || name.starts_with("_PWD");
    let is_setting = found.name("deployed").is_some()
        || separator == "=" && (is_option || name.bytes().all(|c| !c.is_ascii_lowercase()));
    if is_setting {
        looks_random(value) || is_password || value.len() >= 16 && !is_plain_word(value)
    } else if is_quoted {
        looks_random(value) || is_password && !is_plain_word(value)
    } else {
        looks_random(value) && (value.len() >= 20 || is_password) && !value.contains('.')
    }
}

/// Letters and digits mixed more than a name like `oauth2_token_v1` mixes them.
fn looks_random(value: &str) -> bool {
    let turns = value.as_bytes().windows(2).filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit()).count();
    let capitals = value.bytes().filter(u8::is_ascii_uppercase).count();
    let is_mixed = value.contains(|c: char| c.is_ascii_digit()) && value.contains(|c: char| c.is_ascii_alphabetic());
    is_mixed
        && value.len() >= 8
        && (turns >= 4
            || value.len() >= 16 && !value.contains(['_', '.'])
            || capitals * 3 > value.len() && value.len() >= 24)
}

fn is_plain_word(value: &str) -> bool {
    value.chars().all(|c| c.is_ascii_alphabetic() || matches!(c, '_' | '-' | '.'))
}

/// Redacts every string in a record, also where the name that marks it as secret is its key.
pub fn redact_value(value: &mut Value) {
    match value {
        Value::String(text) => {
            if let Cow::Owned(redacted) = redact(text) {
                *text = redacted;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(redact_value),
        Value::Object(entries) => {
            for (key, value) in entries {
                let is_secret = |text: &str| {
                    cues_in(key).contains(&Cue::Name)
                        && IS_SECRET_NAME.is_match(key)
                        && redact(&format!("{key}: \"{text}\"")).contains(MARK)
                };
                match value {
                    Value::String(text) if text.len() < 1000 && is_secret(text) => *text = MARK.into(),
                    _ => redact_value(value),
                }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    // Assembled here so that scanners do not mistake this file for a leak.
    fn fake(prefix: &str, length: usize) -> String {
        prefix.to_owned() + &"A1B2C3D4".repeat(8)[..length]
    }

    #[derive(serde::Deserialize)]
    struct Cases {
        /// A text with `§` where the secret stands, the secret's start, and how many random characters follow that.
        secrets: Vec<(String, String, usize)>,
        harmless: Vec<String>,
    }

    fn cases() -> Cases {
        serde_json::from_str(include_str!("../tests/redaction.json")).unwrap()
    }

    #[test]
    fn secrets_go_and_their_surroundings_stay() {
        for (template, prefix, length) in cases().secrets {
            let redacted = redact(&template.replace('§', &fake(&prefix, length))).into_owned();
            assert_eq!(redacted, template.replace('§', MARK));
            assert_eq!(redact(&redacted), redacted);
        }
    }

    #[test]
    fn code_about_secrets_is_left_alone() {
        for code in cases().harmless {
            assert_eq!(redact(&code), code);
        }
    }

    #[test]
    fn a_private_key_keeps_its_line_numbers() {
        let line = fake("", 64);
        let key = format!("1\t-----BEGIN PRIVATE KEY-----\n2\t{line}\n3\t{line}\n4\t-----END PRIVATE KEY-----\n");
        assert_eq!(redact(&key), key.replace(&line, MARK));
    }

    #[test]
    fn the_sdk_has_the_same_prefixes() {
        let twin =
            include_str!("../../../sdk/python/src/sightline/_redact.py").split("_PREFIXES = \"\"\"").nth(1).unwrap();
        assert_eq!(Vec::from_iter(twin.split('"').next().unwrap().split_whitespace()), prefixes());
    }

    #[test]
    fn a_key_names_its_value() {
        let mut record = serde_json::json!({"env": {"API_TOKEN": fake("", 20)}, "max_token": "none"});
        redact_value(&mut record);
        assert_eq!(record, serde_json::json!({"env": {"API_TOKEN": MARK}, "max_token": "none"}));
    }
}
