//! Call edges against answer keys made by compilers: by package, and by the rule that made the edge.

use super::Bench;
use anyhow::Result;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::process::Command;
use xtask::process::output;

#[derive(Clone, Copy, Default)]
struct Score {
    right: u32,
    wrong: u32,
    missed: u32,
    unjudged: u32,
}

impl Score {
    fn precision(self) -> f64 {
        f64::from(self.right) / f64::from((self.right + self.wrong).max(1))
    }

    fn summary(self) -> String {
        format!(
            "{:.3} | {:.3} | {}",
            self.precision(),
            f64::from(self.right) / f64::from(self.right + self.missed),
            self.unjudged
        )
    }
}

fn score(bench: &Bench, package: &str, graph: &Value, least_confidence: &str) -> Result<Score> {
    let file = bench.scratch.join("graph.json");
    std::fs::write(&file, graph.to_string())?;
    let key = bench.kit.join(format!("keys/{package}.json.gz"));
    let line = output(bench.script("score").arg(key).arg(file).args(["--min-confidence", least_confidence]))?;
    let after = |word: &str| {
        line.split_whitespace().skip_while(|it| *it != word).nth(1).and_then(|it| it.parse().ok()).unwrap_or(0)
    };
    Ok(Score { right: after("right"), wrong: after("wrong"), missed: after("missed"), unjudged: after("unjudged") })
}

pub(super) fn print(bench: &Bench) -> Result<()> {
    println!(
        "| Language | Package | Precision | Recall | Unjudged | codegraph: precision | recall | unjudged |\n|---|---|---|---|---|---|---|---|"
    );
    let mut rules: BTreeMap<String, (Value, Score)> = BTreeMap::new();
    for row in std::fs::read_to_string(bench.kit.join("corpus.tsv"))?.lines().skip(1) {
        let [package, language, ..] = row.split('\t').collect::<Vec<_>>()[..] else { continue };
        if !bench.kit.join(format!("keys/{package}.json.gz")).exists() {
            continue;
        }
        let folder = bench.corpus.join(package);
        let ours: Value = serde_json::from_str(&output(Command::new(&bench.sightline).arg("graph").arg(&folder))?)?;
        let rival: Value = serde_json::from_str(&output(bench.script("rivals").arg("codegraph").arg(&folder))?)?;
        println!(
            "| {language} | {package} | {} | {} |",
            score(bench, package, &ours, "0.8")?.summary(),
            score(bench, package, &rival, "0.8")?.summary()
        );

        let mut by_rule: BTreeMap<&str, Vec<&Value>> = BTreeMap::new();
        for edge in ours["edges"].as_array().into_iter().flatten().filter(|edge| edge["kind"] == "CALLS") {
            by_rule.entry(edge["reason"].as_str().unwrap_or_default()).or_default().push(edge);
        }
        for (rule, edges) in by_rule {
            let found = score(bench, package, &json!({"nodes": ours["nodes"], "edges": edges}), "0")?;
            let (_, total) = rules.entry(rule.into()).or_insert((edges[0]["confidence"].clone(), Score::default()));
            (total.right, total.wrong, total.unjudged) =
                (total.right + found.right, total.wrong + found.wrong, total.unjudged + found.unjudged);
        }
    }
    println!("\n| Rule | Confidence | Precision | Right | Wrong | Unjudged |\n|---|---|---|---|---|---|");
    for (rule, (confidence, total)) in rules {
        let precision = if total.right + total.wrong > 0 { format!("{:.3}", total.precision()) } else { "-".into() };
        println!("| {rule} | {confidence} | {precision} | {} | {} | {} |", total.right, total.wrong, total.unjudged);
    }
    Ok(())
}
