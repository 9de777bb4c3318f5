//! What is taken from the agent's own words.

mod support;

use serde_json::json;
use sightline_model::{ActionKind, Step, StepDetail};
use support::*;

fn step_after(reasoning: &str) -> (Step, StepDetail) {
    let repository =
        Commits(vec![vec![("cart.py", "def line_total():\n    return 1\n\ndef run():\n    return line_total()\n")]]);
    let mut event = edit("cart.py", "return 1", "return 2");
    event["reasoning"] = json!(reasoning);
    let step = analysed(Some(&repository), Some("c0"), &[event]).steps.remove(0);
    (step.row.clone(), step.detail.clone())
}

fn confident(detail: &StepDetail) -> Vec<&str> {
    detail.mentions.iter().filter(|it| it.confidence >= 0.8).map(|it| it.target.name.as_str()).collect()
}

#[test]
fn english_and_chinese_give_names_findings_alternatives_and_a_fix() {
    for words in [
        "The bug is in `line_total`. Alternatively we could round later. Let me fix it.",
        "问题在于`line_total`返回了错误的值。另一种方法是稍后取整。让我修复它。",
    ] {
        let (step, detail) = step_after(words);
        assert_eq!((step.kind, confident(&detail)), (ActionKind::Fix, vec!["line_total"]), "{words}");
        assert_eq!([&detail.findings, &detail.alternatives, &detail.intentions].map(Vec::len), [1; 3], "{words}");
    }
}

#[test]
fn ordinary_words_are_nothing_and_an_unknown_name_is_doubtful() {
    assert!(step_after("We run the cart through it, line by line.").1.mentions.is_empty());
    assert_eq!(confident(&step_after("Look at `lineTotal()`.").1), ["line_total"]);
    let (_, detail) = step_after("Look at `grand_sum()`.");
    assert_eq!((detail.mentions.len(), confident(&detail).len()), (1, 0));
}
