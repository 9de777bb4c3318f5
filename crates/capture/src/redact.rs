//! The one redactor. It is deterministic, gives the same result when run again, and keeps line numbers,
//! so that redacted edits can be replayed on redacted files.

use aho_corasick::AhoCorasick;
use regex::{Captures, Regex};
use serde_json::Value;
use std::borrow::Cow;
use std::sync::LazyLock;

const MARK: &str = "[REDACTED]";
const SECRET_NAME: &str = r"(?:password|passwd|passphrase|secret|secret_key_base|token|(?-i:_KEY|_PASS|_PWD)|api[_-]?key|(?:access|secret|private|signing|account|encryption|license)[_-]?key|credentials?)";

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a constant")
}

/// Finds any of the words, in either case, in one pass.
fn finder(words: &[&[&str]]) -> AhoCorasick {
    AhoCorasick::builder().ascii_case_insensitive(true).build(words.concat()).expect("the words are constants")
}

fn may_name_a_secret(text: &str) -> bool {
    static NAMES: LazyLock<AhoCorasick> = LazyLock::new(|| finder(&[&NAME_PARTS]));
    NAMES.is_match(text)
}

fn may_hold_a_secret(text: &str) -> bool {
    static CUES: LazyLock<AhoCorasick> =
        LazyLock::new(|| finder(&[&NAME_PARTS, &ISSUERS, &SCHEMES, &PROGRAMS, &["://", KEY_HEADER]]));
    CUES.is_match(text)
}

const NAME_PARTS: [&str; 8] = ["passw", "passp", "_pass", "_pwd", "secret", "token", "key", "credential"];
const SCHEMES: [&str; 4] = ["earer ", "Basic ", ": Token ", ": token "];
const PROGRAMS: [&str; 4] = ["curl ", "mysql", "sshpass ", "Cookie: "];
const KEY_HEADER: &str = "PRIVATE KEY";

/// Every match of `ISSUED` has one of these in it.
const ISSUERS: [&str; 25] = [
    "sk-",
    "k_live_",
    "k_test_",
    "whsec_",
    "ghp_",
    "gho_",
    "ghu_",
    "ghs_",
    "ghr_",
    "github_pat_",
    "glpat-",
    "AKIA",
    "ASIA",
    "xox",
    "AIza",
    "ya29.",
    "npm_",
    "pypi-Ag",
    "hf_",
    "gsk_",
    "xai-",
    "SG.",
    "dop_v1_",
    "eyJ",
    "hooks.slack.com",
];

/// Keys that their issuer marks with a prefix.
static ISSUED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?-u)sk-[A-Za-z0-9_-]{20,}|[sr]k_(?:live|test)_[A-Za-z0-9]{16,}|whsec_[A-Za-z0-9+/=]{20,}",
        r"|gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}|(?:AKIA|ASIA)[A-Z0-9]{16}\b",
        r"|xox[abeprs]-[A-Za-z0-9-]{10,}|AIza[\w-]{35}|ya29\.[\w-]{30,}|npm_[A-Za-z0-9]{30,}|pypi-Ag[\w-]{40,}",
        r"|hf_[A-Za-z0-9]{30,}|gsk_[A-Za-z0-9]{30,}|xai-[A-Za-z0-9]{30,}|SG\.[\w-]{16,}\.[\w-]{30,}|dop_v1_[a-f0-9]{40,}",
        r"|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}|hooks\.slack\.com/services/[A-Za-z0-9/]{20,}",
    ))
});
static AUTHORIZATION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)(?:[Bb]earer|Basic|: [Tt]oken) ([\w.~+/=-]{12,})"));
static URL_PASSWORD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"://[^\s:/@"'\\]{0,64}:([^\s/@"'\\$<{%\[][^\s/@"'\\]{0,128})@"#));
/// Programs that take a password after a short option, and the header that carries a session.
static ARGUMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?:curl [^\n|]*?(?:-u|--user) ['"]?[\w.@-]+:|mysql\w* (?:[^\n|]*? )?-p|sshpass -p ?['"]?|Cookie: \w+=)([^\s'"\\$;\[]{4,})"#,
    )
});
static NAMED: LazyLock<Regex> = LazyLock::new(|| {
    let separator = r#"(?:\\?["']?\]?[ \t]*(?::=|=>|[:=])[ \t]*| )"#;
    pattern(&format!(
        r#"(?i-u){SECRET_NAME}(?<separator>{separator})(?<quote>\\?["'`])?(?<value>[\w+/=.~!@#%^*$&-]{{6,}})"#
    ))
});
static IS_SECRET_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("(?i-u){SECRET_NAME}$")));
static PRIVATE_KEY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?s)PRIVATE KEY(?: BLOCK)?-----(.*?)(?:-----END |\z)"));
static KEY_MATERIAL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:\\n)?([A-Za-z0-9+/]{40,}={0,2}|[A-Za-z0-9+/]{8,}={1,2})"));

pub fn redact(text: &str) -> Cow<'_, str> {
    if !may_hold_a_secret(text) {
        return text.into();
    }
    let mut spans: Vec<std::ops::Range<usize>> = Vec::new();
    let starts_word = |at: usize| {
        let before = &text.as_bytes()[..at];
        !before.last().is_some_and(u8::is_ascii_alphanumeric) || before.ends_with(b"\\n") || before.ends_with(b"\\t")
    };
    let is_issued = |it: &regex::Match<'_>| {
        starts_word(it.start()) && it.as_str()[2..].contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase())
    };
    // A hook has a few milliseconds, so a pattern is compiled only once a text has a word that it needs.
    let has = |words: &[&str]| words.iter().any(|word| text.contains(word));
    if has(&ISSUERS) {
        spans.extend(ISSUED.find_iter(text).filter(is_issued).map(|it| it.range()));
    }
    let group = |found: Captures<'_>| found.get(1).map(|it| it.range());
    if has(&SCHEMES) {
        spans.extend(
            AUTHORIZATION
                .captures_iter(text)
                .filter(|it| looks_random(&it[1]) || it[1].ends_with('='))
                .filter_map(group),
        );
    }
    if has(&PROGRAMS) {
        spans.extend(ARGUMENT.captures_iter(text).filter_map(group));
    }
    if has(&["://"]) && has(&["@"]) {
        spans.extend(URL_PASSWORD.captures_iter(text).filter_map(group));
    }
    if may_name_a_secret(text) {
        let assigned = NAMED.captures_iter(text).filter(|it| is_assigned_secret(text, it));
        spans.extend(assigned.filter_map(|it| Some(it.name("value")?.range())));
    }
    for block in has(&[KEY_HEADER]).then(|| PRIVATE_KEY.captures_iter(text)).into_iter().flatten().filter_map(group) {
        let lines = KEY_MATERIAL.captures_iter(&text[block.clone()]).filter_map(group);
        spans.extend(lines.map(|line| block.start + line.start..block.start + line.end));
    }
    if spans.is_empty() {
        return text.into();
    }
    spans.sort_by_key(|span| span.start);
    let (mut redacted, mut copied) = (String::with_capacity(text.len()), 0);
    for span in spans {
        if span.start >= copied {
            redacted.extend([&text[copied..span.start], MARK]);
        }
        copied = copied.max(span.end);
    }
    (redacted + &text[copied..]).into()
}

/// Tells `token = "x9Fq…"` from code such as `token = next_token` and from prose.
fn is_assigned_secret(text: &str, found: &Captures<'_>) -> bool {
    let (whole, value, separator) = (found.get_match(), &found["value"], &found["separator"]);
    let word = text[..whole.start()]
        .rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-')
        .next()
        .unwrap_or_default();
    let name = &whole.as_str()[..4];
    let is_password = name.eq_ignore_ascii_case("pass") || name.starts_with("_P");
    let is_code =
        text[whole.end()..].starts_with(['(', '[']) || value.starts_with(['$', '%', '/', '.', '~', '-', '=', '*']);
    let is_setting = separator == "=" && (word.starts_with("--") || name.bytes().all(|c| !c.is_ascii_lowercase()));
    match found.name("quote") {
        _ if is_code || separator == " " && !word.starts_with("--") => false,
        Some(_) => {
            looks_random(value)
                || is_password && !is_plain_word(value)
                || is_setting && value.len() >= 16 && !is_plain_word(value)
        }
        None if is_setting => looks_random(value) || is_password || value.len() >= 16 && !is_plain_word(value),
        None => looks_random(value) && (value.len() >= 20 || is_password) && !value.contains('.'),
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
                    may_name_a_secret(key)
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

    #[test]
    fn secrets_go_and_their_surroundings_stay() {
        for (template, secret) in [
            ("export KEY=@ # 4be1c07aa0f1d2c3b4a5968778695a4b3c2d1e0f", fake("sk-ant-", 40)),
            ("first\\n@ 123e4567-e89b-12d3-a456-426614174000", fake("ghp_", 36)),
            ("id = @,", fake("AKIA", 16)),
            ("curl -H 'Authorization: Bearer @'", fake("", 24)),
            ("postgres://shop:@@db/shop", "hunter".to_owned()),
            (r#"{\"api_key\": \"@\"}"#, fake("", 24)),
            ("DB_PASSWORD=@ make run", "correcthorse".to_owned()),
            ("mysql --password=@", "correcthorse".to_owned()),
            ("mysql -u shop -p@ orders", "correcthorse".to_owned()),
            ("curl -s -u admin:@ localhost", "correcthorse".to_owned()),
            ("MAPS_KEY=@", fake("", 32)),
            ("DB_PASS=@", "ab&cd12".to_owned()),
            ("password = \"@\"", "hunter22!".to_owned()),
            ("aws_secret_access_key = @", fake("wJ/", 37)),
        ] {
            let redacted = redact(&template.replacen('@', &secret, 1)).into_owned();
            assert_eq!(redacted, template.replacen('@', MARK, 1));
            assert_eq!(redact(&redacted), redacted);
        }
    }

    #[test]
    fn code_about_secrets_is_left_alone() {
        for code in [
            "token = read_token(path)",
            "password = form.password1",
            "api_key=os.environ['KEY']",
            "TOKEN=$GITHUB_TOKEN",
            "CACHE_KEY = \"orders_by_day\"",
            "const secret = options.oauth2ClientSecret;",
            "token: \"identifier\"",
            "git checkout task-runner-for-the-long-branch-2",
            "the token 4be1c07aa0f1d2c3 is a commit",
            "https://example.com:8080/a@b",
        ] {
            assert_eq!(redact(code), code);
        }
    }

    #[test]
    fn a_private_key_keeps_its_line_numbers() {
        let line = fake("", 64);
        let key = format!("1\t-----BEGIN PRIVATE KEY-----\n2\t{line}\n3\t{line}\n4\t-----END PRIVATE KEY-----\n");
        assert_eq!(redact(&key), key.replace(&line, MARK));
    }

    #[test]
    fn a_key_names_its_value() {
        let mut record = serde_json::json!({"env": {"API_TOKEN": fake("", 20)}, "max_token": "none"});
        redact_value(&mut record);
        assert_eq!(record, serde_json::json!({"env": {"API_TOKEN": MARK}, "max_token": "none"}));
    }
}
