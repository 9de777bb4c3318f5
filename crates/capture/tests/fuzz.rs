//! Whatever is done to a log or a patch, reading it ends without a panic. `SEEDS` sets how long to try.

use serde_json::{Value, json};
use sightline_capture::{LogReader, format_names, parse_agent_patch, parse_unified_diff, transcript};

fn seeds() -> impl Iterator<Item = fastrand::Rng> {
    (0..std::env::var("SEEDS").map_or(60, |seeds| seeds.parse().unwrap())).map(fastrand::Rng::with_seed)
}

fn mangle_bytes(random: &mut fastrand::Rng, text: &str) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    for _ in 0..random.u8(1..5) {
        let from = random.usize(..=bytes.len());
        let to = random.usize(..=bytes.len());
        let piece = bytes[from..bytes.len().min(from + random.usize(..12))].to_vec();
        let odd = ["é", "\n", "\0", "99999999999999999999", "4294967295", "-", "\\ud800"][random.usize(..7)].into();
        bytes.splice(to..bytes.len().min(to + random.usize(..4)), if random.bool() { piece } else { odd });
    }
    bytes
}

/// Keeps the JSON valid, so that the damage gets past the parser.
fn mangle_values(random: &mut fastrand::Rng, value: &mut Value) {
    let odd = [
        json!(null),
        json!(-1),
        json!(u32::MAX),
        json!(i64::MAX),
        json!(1e300),
        json!(""),
        json!([]),
        json!({}),
        json!([[]]),
        json!(true),
    ];
    match value {
        _ if random.u8(..40) == 0 => *value = odd[random.usize(..odd.len())].clone(),
        Value::String(text) if random.u8(..8) == 0 => {
            *text = String::from_utf8_lossy(&mangle_bytes(random, text)).into()
        }
        Value::Array(items) => items.iter_mut().for_each(|item| mangle_values(random, item)),
        Value::Object(fields) => fields.values_mut().for_each(|field| mangle_values(random, field)),
        _ => {}
    }
}

#[test]
fn mangled_logs_are_read_or_refused() {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures")).unwrap();
    let logs: Vec<String> = files.filter_map(|file| std::fs::read_to_string(file.unwrap().path()).ok()).collect();
    let mut formats = std::collections::BTreeSet::new();
    for mut random in seeds() {
        for log in &logs {
            let mut values: Vec<Value> =
                serde_json::Deserializer::from_str(log).into_iter().map_while(Result::ok).collect();
            values.iter_mut().for_each(|value| mangle_values(&mut random, value));
            let valid: String = values.iter().map(|value| format!("{value}\n")).collect();
            for bytes in [valid.into_bytes(), mangle_bytes(&mut random, log)] {
                let sessions =
                    LogReader::open(&bytes[..]).and_then(|mut reader| reader.read_sessions()).unwrap_or_default();
                formats.extend(sessions.into_iter().map(|(_, source)| transcript(&[source]).format));
            }
        }
    }
    assert_eq!(format_names().into_iter().find(|name| !formats.contains(*name)), None);
}

#[test]
fn mangled_patches_are_read_or_refused() {
    let patch = "*** Begin Patch\n*** Update File: a.py\n*** Move to: é.py\n@@ def\n-a\n+é\n*** Add File: b\n+b\n*** End Patch\n\
        diff --git a/a b/é\nrename from a\nrename to é\n--- a/a\n+++ \"b/é\"\n@@ -1,2 +1 @@ f\n-a\n b\n\\ No newline at end of file\n";
    let mut edits = 0;
    for mut random in seeds() {
        for text in (0..50).map(|_| String::from_utf8_lossy(&mangle_bytes(&mut random, patch)).into_owned()) {
            edits += parse_agent_patch(&text).len() + parse_unified_diff(&text).len();
        }
    }
    assert!(edits > 0);
}
