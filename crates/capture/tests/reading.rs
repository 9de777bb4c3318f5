use sightline_capture::{Item, LogReader, ReadError, parse_events, transcript};
use sightline_model::{Record, Source};

const FIXTURES: [&str; 4] = ["claude-code.jsonl", "codex.jsonl", "mini-swe-agent.traj.json", "sightline.jsonl"];

fn fixture(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../../fixtures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn read(bytes: &[u8]) -> (Source, Vec<String>) {
    let mut reader = LogReader::open(bytes).unwrap();
    let records = std::iter::from_fn(|| reader.next_batch().unwrap()).flat_map(|batch| batch.records).collect();
    (
        Source { name: reader.identity().source.clone(), format: reader.identity().format.clone(), records },
        reader.warnings(),
    )
}

fn calls(source: Source) -> Vec<(String, Option<String>)> {
    transcript(&[source])
        .calls()
        .map(|call| (call.id.clone(), call.output.as_ref().map(|it| it.text.clone())))
        .collect()
}

#[test]
fn a_file_as_people_save_it_gives_the_same_records() {
    for name in FIXTURES {
        let clean = fixture(name);
        let utf16: Vec<u8> = [0xfeff].into_iter().chain(clean.encode_utf16()).flat_map(u16::to_le_bytes).collect();
        let saved = [
            format!("\u{feff}{clean}"),
            clean.replace('\n', "\r\n"),
            format!("\n\n{}", clean.replace('\n', " \n\n")),
            clean.trim_end().into(),
            clean.replace(r#"": "assistant""#, r#"": " Assistant""#),
        ];
        for variant in saved.map(String::into_bytes).into_iter().chain([utf16]) {
            assert_eq!(read(&variant), read(clean.as_bytes()), "{name}");
        }
    }
}

#[test]
fn lines_shuffled_and_repeated_give_the_same_calls() {
    for name in FIXTURES.into_iter().filter(|name| name.ends_with("jsonl")) {
        let clean = fixture(name);
        for seed in 0..10 {
            let mut lines: Vec<&str> = clean.lines().chain(clean.lines()).collect();
            fastrand::Rng::with_seed(seed).shuffle(&mut lines);
            assert_eq!(
                calls(read(lines.join("\n").as_bytes()).0),
                calls(read(clean.as_bytes()).0),
                "{name}, seed {seed}"
            );
        }
    }
}

#[test]
fn a_damaged_line_is_skipped_by_number_and_an_unfinished_one_waits() {
    let clean = fixture("claude-code.jsonl");
    let mut lines: Vec<&str> = clean.lines().collect();
    lines.insert(3, r#"{"type": "user", oops"#);
    lines.push(r#"{"type": "hologram"}{"type": "hologram", "n": 2}"#);
    let (source, warnings) = read(format!("{}\n{{\"type\": \"assi", lines.join("\n")).as_bytes());
    assert!(warnings[0].starts_with("line 4 was skipped: "), "{warnings:?}");
    assert!(warnings[1].ends_with("may still be being written"), "{warnings:?}");
    assert_eq!(transcript(std::slice::from_ref(&source)).unknown_records["hologram"], 2);
    assert_eq!(calls(source), calls(read(clean.as_bytes()).0));
}

#[test]
fn other_files_are_refused_with_the_list_of_formats() {
    assert_eq!(LogReader::open(&b"\n"[..]).err().unwrap().to_string(), "the log is empty");
    for text in ["hello\n", "{\"name\": \"a package\"}", "[1, 2]"] {
        let error = LogReader::open(text.as_bytes()).err().unwrap();
        assert!(error.to_string().ends_with(&sightline_capture::format_names().join(", ")), "{text}: {error}");
    }
}

#[test]
fn an_endless_line_is_refused_at_the_limit() {
    assert!(matches!(LogReader::open(std::io::repeat(b'x')), Err(ReadError::LineTooLong(1))));
}

#[test]
fn records_hold_no_secret_and_nothing_that_postgres_refuses() {
    let key = format!("ghp_{}", "A1b2".repeat(9));
    let commit = "4be1c07aa0f1d2c3b4a5968778695a4b3c2d1e0f";
    let log = fixture("codex.jsonl").replace("1 passed", &format!(r"\u0000 \ud83d {key} {commit} 1 passed"));
    let stored: String = read(log.as_bytes()).0.records.into_iter().map(|Record { body, .. }| body).collect();
    assert!(stored.contains(&format!("\u{fffd} \u{fffd} [REDACTED] {commit} 1 passed")) && !stored.contains(&key));
}

#[test]
fn a_fork_keeps_its_id_and_marks_what_it_inherited() {
    let line = |kind: &str, payload: &str| {
        format!(r#"{{"timestamp": "2026-03-02T09:15:00Z", "type": "{kind}", "payload": {{{payload}}}}}"#)
    };
    let turn = |id: &str| {
        [
            line("turn_context", &format!(r#""turn_id": "{id}""#)),
            line("response_item", &format!(r#""type": "function_call", "name": "x", "call_id": "{id}""#)),
        ]
    };
    let metas = [
        line("session_meta", r#""id": "0195", "cwd": "/a", "forked_from_id": "0191""#),
        line("session_meta", r#""id": "0191", "cwd": "/a""#),
    ];
    let log = [metas, turn("0192"), turn("0196")].concat().join("\n");
    assert_eq!(LogReader::open(log.as_bytes()).unwrap().identity().own_id.as_deref(), Some("0195"));
    assert_eq!(
        transcript(&[read(log.as_bytes()).0]).calls().map(|call| call.inherited).collect::<Vec<_>>(),
        [true, false]
    );
}

#[test]
fn a_bad_event_is_rejected_by_index_and_field() {
    let body = r#"[{"session_id": "s", "tool_name": "a"}, {"tool_name": "a"}, {"session_id": "s", "reasoning": "r", "timestamp": "soon"}, {"session_id": "s"}]"#;
    let batch = parse_events(body.as_bytes(), &[]).unwrap();
    assert_eq!(batch.accepted.len(), 1);
    assert_eq!(
        batch.rejected.iter().map(|it| (it.index, it.field)).collect::<Vec<_>>(),
        [(1, "session_id"), (2, "timestamp"), (3, "tool_name")]
    );
}

#[test]
fn numbers_that_python_writes_and_json_lacks_are_null_outside_text() {
    let (source, warnings) = read(br#"{"session_id": "s", "tool_name": "say \"NaN\"", "input": [NaN, -Infinity]}"#);
    assert!(warnings.is_empty() && source.records[0].body.contains("[null,null]"));
    assert_eq!(calls(source).len(), 1);
}

fn event(seq: u32, fields: serde_json::Value) -> sightline_model::Source {
    let mut event = fields;
    event["seq"] = seq.into();
    let record = sightline_model::Record { id: format!("e{seq}"), position: 0, body: event.to_string() };
    sightline_model::Source { name: "events".into(), format: "sightline".into(), records: vec![record] }
}

#[test]
fn a_call_that_no_record_has_altered_stays_the_same_allocation() {
    let listing = serde_json::json!({"tool_name": "shell", "input": {"command": "ls"}, "output": "\u{1b}[1mcart.py"});
    let mut assembler = sightline_capture::Assembler::default();
    assembler.add(event(2, listing.clone()));
    let before = assembler.transcript();
    assembler.add(event(1, listing));
    assembler.add(event(2, serde_json::json!({"prompt": "This id is taken."})));
    let after = assembler.transcript();
    assert_eq!(after.items.len(), 2);
    assert!(std::ptr::eq(before.calls().next().unwrap(), after.calls().nth(1).unwrap()));
}

#[test]
fn a_headline_has_the_first_prompt_and_the_latest_time() {
    let mut source = event(0, serde_json::json!({"prompt": "Do this:\n# Round the total", "timestamp": 1_700_000_000}));
    let call = |seq: u32| event(seq, serde_json::json!({"tool_name": "shell", "timestamp": 1_700_000_000 + seq}));
    source.records.extend((1..=100).flat_map(|seq| call(seq).records));
    let headline = sightline_capture::headline(&source);
    assert_eq!(headline.title.as_deref(), Some("Round the total"));
    assert_eq!(headline.latest, Some(1_700_000_100_000));
}

#[test]
fn claude_code_marks_the_lines_that_a_fork_copied() {
    let line = |id: &str, more: &str| {
        let content =
            format!(r#"[{{"type": "tool_use", "id": "{id}", "name": "Bash", "input": {{"command": "ls"}}}}]"#);
        format!(
            r#"{{"type": "assistant", "sessionId": "s", "parentUuid": null, "uuid": "{id}", {more}"message": {{"content": {content}}}}}"#
        )
    };
    let log = [line("old", r#""forkedFrom": {"sessionId": "parent"}, "#), line("new", "")].join("\n");
    let transcript = transcript(&[read(log.as_bytes()).0]);
    assert_eq!(transcript.calls().map(|call| call.inherited).collect::<Vec<_>>(), [true, false]);
}

#[test]
fn words_that_stand_apart_from_any_call_are_kept() {
    let thought = r#"{"trajectory_format": "mini-swe-agent-1", "messages": [{"role": "assistant", "content": "Done.",
        "extra": {"response": {"choices": [{"message": {"reasoning": "Kept whole."}}]}}}]}"#;
    let error = r#"{"instance_id": "a", "history": [{"id": 1, "observation": "error", "content": "Kept whole."}]}"#;
    for log in [thought, error] {
        let has_it = |item: &Item| matches!(item, Item::Statement { text, .. } | Item::Aside { text, .. } if text == "Kept whole.");
        assert!(transcript(&[read(log.as_bytes()).0]).items.iter().any(has_it), "{log}");
    }
}
