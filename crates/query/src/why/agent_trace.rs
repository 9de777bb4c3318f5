//! Attribution as a record of Agent Trace (agent-trace.dev).

use serde_json::{Value, json};
use sightline_model::{NodeId, Provenance, Stretch, url_encode};
use std::collections::BTreeMap;

const VERSION: &str = "0.1.0";
/// The format names a model as models.dev does, with its maker first.
const MAKERS: [(&str, &str); 3] = [("claude", "anthropic"), ("gpt", "openai"), ("gemini", "google")];

fn model_id(model: &str) -> String {
    let maker = MAKERS.iter().find(|(start, _)| model.starts_with(start));
    maker.map_or_else(|| model.into(), |(_, maker)| format!("{maker}/{model}"))
}

/// A UUID of version 8, so that the same attribution always has the same id.
fn id_of(content: &str) -> String {
    let digits = NodeId::of(&[content]).to_string();
    format!("{}-{}-8{}-8{}-{}", &digits[..8], &digits[8..12], &digits[13..16], &digits[17..20], &digits[20..])
}

fn conversation(provenance: &Provenance, stretches: &[&Stretch], server: &str) -> Value {
    let ranges: Vec<Value> =
        stretches.iter().map(|it| json!({"start_line": it.start_line, "end_line": it.end_line})).collect();
    let Some(origin) = &stretches[0].origin else {
        return json!({"contributor": {"type": "unknown"}, "ranges": ranges});
    };
    let mut contributor = json!({"type": "ai"});
    if let Some(model) = provenance.session(&origin.session_id).and_then(|it| it.model.as_ref()) {
        contributor["model_id"] = model_id(model).into();
    }
    let url = format!("{server}/sessions/{}?step={}", url_encode(&origin.session_id), origin.step);
    json!({"url": url, "contributor": contributor, "ranges": ranges})
}

/// `revision` is the commit whose line numbers the provenance has, and `server` where its sessions can be opened.
pub fn agent_trace(provenance: &Provenance, revision: Option<&str>, server: &str) -> Value {
    let mut by_path: BTreeMap<&str, BTreeMap<_, Vec<&Stretch>>> = BTreeMap::new();
    for stretch in &provenance.lines {
        let step = stretch.origin.as_ref().map(|it| (&it.session_id, it.step));
        by_path.entry(&stretch.path).or_default().entry(step).or_default().push(stretch);
    }
    let files = by_path.iter().map(|(path, steps)| {
        let conversations: Vec<Value> = steps.values().map(|it| conversation(provenance, it, server)).collect();
        json!({"path": path, "conversations": conversations})
    });
    let files: Value = files.collect();
    let mut record = json!({
        "version": VERSION,
        "id": id_of(&format!("{revision:?}{files}")),
        "timestamp": jiff::Timestamp::now().to_string(),
        "tool": {"name": "sightline", "version": env!("CARGO_PKG_VERSION")},
        "files": files,
    });
    if let Some(revision) = revision {
        record["vcs"] = json!({"type": "git", "revision": revision});
    }
    record
}
