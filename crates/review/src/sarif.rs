//! SARIF 2.1.0, in from other tools and out to code-scanning services.

use anyhow::{Context, Result};
use serde_json::{Value, json};
use sightline_model::url_encode;

use crate::change::Change;
use crate::{Finding, Review, Severity, Side, Status};

/// The results on lines that the change added.
pub(crate) fn read(change: &Change, text: &str) -> Result<Vec<Finding>> {
    let log = serde_json::from_str::<Value>(text)?;
    let mut findings = Vec::new();
    for run in log["runs"].as_array().context("it has no `runs`")? {
        for result in run["results"].as_array().into_iter().flatten() {
            let place = &result["locations"][0]["physicalLocation"];
            let uri =
                percent_encoding::percent_decode_str(place["artifactLocation"]["uri"].as_str().unwrap_or_default())
                    .decode_utf8_lossy();
            let uri = format!("/{}", uri.replace('\\', "/"));
            let line = place["region"]["startLine"].as_u64().unwrap_or(1) as u32;
            let file = change
                .files
                .iter()
                .filter(|it| uri.ends_with(&format!("/{}", it.entry.path)))
                .max_by_key(|it| it.entry.path.len());
            let Some(file) = file.filter(|it| it.rows().any(|row| row.sign() == '+' && row.new == Some(line))) else {
                continue;
            };
            findings.push(change.anchored(Finding {
                path: file.entry.path.clone(),
                line,
                severity: if result["level"] == "error" { Severity::Medium } else { Severity::Low },
                category: "lint".into(),
                message: result["message"]["text"].as_str().unwrap_or_default().into(),
                confidence: 1.0,
                source: run["tool"]["driver"]["name"].as_str().unwrap_or("sarif").to_lowercase(),
                rule: result["ruleId"].as_str().map(Into::into),
                ..Finding::default()
            }));
        }
    }
    Ok(findings)
}

pub(crate) fn write(review: &Review) -> Value {
    let result = |it: &Finding| {
        // SARIF has no old side, so a finding there is put where the lines were.
        let removing = |block: &&crate::Block| {
            block.place.path == it.path && block.removed_lines.is_some_and(|(from, to)| (from..=to).contains(&it.line))
        };
        let line = if it.side == Side::New {
            it.line
        } else {
            review.blocks.iter().find(removing).map_or(1, |block| block.place.start_line)
        };
        let uri = it.path.split('/').map(url_encode).collect::<Vec<_>>().join("/");
        json!({
            "ruleId": it.rule_name(),
            "level": (["note", "warning", "error", "error"][it.severity as usize]),
            "message": {"text": it.message},
            "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}}],
            "partialFingerprints": {"sightline/v1": it.fingerprint},
        })
    };
    let firsts = std::collections::BTreeMap::from_iter(review.findings.iter().rev().map(|it| (it.rule_name(), it)));
    let rule = |(id, finding): (String, &Finding)| {
        let text = json!({"text": match (finding.source.as_str(), finding.rule.as_deref()) {
            ("graph", Some("deleted-symbol")) => "A use of something that the change removes".into(),
            ("graph", _) => "A use that no longer fits what the change alters".into(),
            ("session", _) => "Something that the agent's session left unchecked, failing or weakened".into(),
            ("llm", _) => format!("A model's finding on {}", finding.category),
            (tool, rule) => format!("{} of {tool}", rule.map_or("A finding".into(), |rule| format!("The rule {rule}"))),
        }});
        json!({"id": id, "shortDescription": text, "fullDescription": text, "help": text})
    };
    let notes: Vec<Value> =
        review.errors.iter().map(|text| json!({"level": "error", "message": {"text": text}})).collect();
    json!({
        "version": "2.1.0",
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "runs": [{
            "tool": {"driver": {"name": "Sightline", "rules": Vec::from_iter(firsts.into_iter().map(rule))}},
            "invocations": [{"executionSuccessful": review.status != Status::Incomplete, "toolExecutionNotifications": notes}],
            "results": review.findings.iter().map(result).collect::<Vec<_>>(),
        }],
    })
}
