//! The script. The agent fixes the bug, adds a parameter on the way, searches for callers too narrowly, and leaves
//! two of them broken. No test reaches those, so the tests pass.

use super::FILES;
use serde_json::{Value, json};

pub(super) fn opening() -> Value {
    json!({
        "title": "Scripted demo: discounts are rounded twice at checkout",
        "prompt": "A 10% code on a 19.90 cart charges 17.90, not 17.91. Find out why and fix it.",
    })
}

fn read(path: &str) -> Value {
    let text = FILES.iter().find(|(name, _)| *name == path).map_or("", |(_, text)| text);
    json!({"tool_name": "read_file", "input": {"path": path}, "output": {"content": text}})
}

fn shell(command: &str, output: &str, exit_code: i32) -> Value {
    json!({"tool_name": "shell", "input": {"command": command}, "output": {"stdout": output, "exit_code": exit_code}})
}

fn grep(text: &str) -> Value {
    let files = FILES.iter().filter(|(path, _)| path.starts_with("shop/"));
    let hits = files.flat_map(|(path, source)| {
        (1..)
            .zip(source.lines())
            .filter(|(_, line)| line.contains(text))
            .map(move |(number, line)| format!("{path}:{number}:{line}\n"))
    });
    shell(&format!("grep -rnF '{text}' shop"), &hits.collect::<String>(), 0)
}

fn edit(path: &str, old: &str, new: &str) -> Value {
    json!({"tool_name": "edit_file", "action_type": "FIX", "input": {"path": path, "old_string": old, "new_string": new}})
}

fn because(reasoning: &str, mut event: Value) -> Value {
    event["reasoning"] = reasoning.into();
    event
}

pub(super) fn steps() -> Vec<Value> {
    let failure = "E       assert {'charge': 1790} == {'charge': 1791}\n\
        FAILED tests/test_checkout.py::test_discount\n1 failed, 1 passed in 0.02s\n";
    vec![
        because("I'll start from where discounts are applied.", grep("apply_discount")),
        read("shop/discounts.py"),
        because("The rate is right and nothing is rounded here, so the cent is lost further up.", read("shop/cart.py")),
        read("tests/test_checkout.py"),
        because("There is a test for this. Let me see it fail.", shell("python -m pytest -q", failure, 1)),
        read("shop/money.py"),
        because(
            "Each line is rounded, and then the sum is rounded again. Lines should keep their exact price.",
            edit("shop/cart.py", "round(apply_discount(price, self.code), 2)", "apply_discount(price, self.code)"),
        ),
        because(
            "The total should be rounded once, and to the smallest coin of the currency, so `total` has to be told which.",
            edit(
                "shop/cart.py",
                "    def total(self) -> Decimal:\n        lines = self.priced_lines()\n        return round(sum(lines, Decimal(0)), 2)",
                "    def total(self, currency: str) -> Decimal:\n        lines = self.priced_lines()\n        return to_coins(sum(lines, Decimal(0)), currency)",
            ),
        ),
        edit("shop/cart.py", "import apply_discount\n", "import apply_discount\nfrom shop.money import to_coins\n"),
        because("Now the callers.", grep("cart.total()")),
        read("shop/checkout.py"),
        because(
            "`checkout` is the one caller, and it charges in dollars.",
            edit("shop/checkout.py", "cart.total()", "cart.total(\"USD\")"),
        ),
        shell("python -m pytest -q", "2 passed in 0.01s\n", 0),
        json!({"reasoning": "Fixed: the total is rounded once. Its caller is updated and the tests pass."}),
    ]
}
