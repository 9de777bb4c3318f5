//! An agent that works at random on a small shop, and the records that tell of it.

use super::{Commits, edit, exits, sh, time_of_commit};
use fastrand::Rng;
use serde_json::{Value, json};
use sightline_capture::{Happening, Observation};
use sightline_model::{Anchor, Entry, NodeId, Record, Relation, RepositoryId, Source, SymbolKind};

pub const FILES: [(&str, &str); 6] = [
    ("cart.py", "class Cart:\n    def total(self):\n        return 1\n\n\ndef add_tax(x):\n    return x\n"),
    ("pay.py", "from cart import Cart, add_tax\n\n\ndef pay(cart: Cart):\n    return add_tax(cart.total())\n"),
    ("mail.py", "def send_mail(thing):\n    add_tax = 2\n    return thing.total()\n"),
    ("test_pay.py", "from pay import pay\n\n\ndef test_pay():\n    assert pay(None) == 1\n"),
    ("gift.py", "from cart import Cart\n\n\nclass Gift(Cart):\n    def total(self):\n        return 0\n"),
    ("notes.md", "The shop\nWhat to return to customers\n"),
];

pub fn repository() -> Commits {
    let mut later = FILES.to_vec();
    later[2].1 = "from pay import pay\n\n\ndef send_mail(thing):\n    return pay(thing)\n";
    Commits(vec![FILES.to_vec(), later])
}

fn pick<T: Clone>(random: &mut Rng, among: &[T]) -> T {
    among[random.usize(..among.len())].clone()
}

/// Each is made in either direction.
const EDITS: [(&str, &str, &str); 10] = [
    ("cart.py", "def add_tax", "def with_tax"),
    ("cart.py", "total(self)", "total(self, rate)"),
    ("cart.py", "tax(x)", "tax(x, rate)"),
    ("pay.py", "total())", "total(), 2)"),
    ("pay.py", "cart.total()", "cart.size"),
    ("pay.py", "(cart: Cart)", "(cart)"),
    ("gift.py", "Gift(Cart)", "Gift(object)"),
    ("mail.py", "= 2\n", "= 2  # noqa\n"),
    ("test_pay.py", "assert pay(None) == 1", "pass"),
    ("test_pay.py", "== 1", "== 2"),
];

const COMMANDS: [&str; 14] = [
    "cat > new.py <<'E'\nfrom cart import add_tax\n\n\ndef fresh():\n    return add_tax(1)\nE",
    "cat > /elsewhere/tool.py <<'E'\nprint(1)\nE",
    "rm new.py",
    "rm pay.py",
    "git mv mail.py post.py",
    "git checkout -- cart.py",
    "git stash",
    "git stash pop",
    "git commit --amend --no-verify",
    "cat .env",
    "sed -i 's/return x/return +x/' cart.py",
    "ruff format .",
    "pytest > out.txt",
    "mypy .",
];

const WORDS: [&str; 6] = [
    "The total is wrong because `add_tax` rounds too early.",
    "I changed pay.py and cart.py so that the rate is read once.",
    "I will fix `add_tax`.",
    "`Cart.total` is used by `sendMail`.",
    "Refactor `with_tax` in pay.py.",
    "I found that `rate` and `shipping_cost` are not set.",
];

fn any_call(random: &mut Rng) -> Value {
    let (path, text) = pick(random, &FILES);
    let number = random.u8(..);
    let line = random.usize(..text.lines().count());
    let quoted = text.lines().nth(line).unwrap();
    match random.u8(..26) {
        0 => sh(&format!("cat {path}"), text),
        1..=3 => sh(&format!("sed -n '{}p' {path}", line + 1), &format!("{quoted}\n")),
        4 => sh("grep -rn shipping_cost .", &format!("{path}:{}:{quoted}\nshipping_cost\n", line + 1)),
        5..=7 => edit(path, "return ", &format!("return {number} + ")),
        8..=13 => {
            let (path, one, other) = pick(random, &EDITS);
            if random.u8(..3) > 0 { edit(path, one, other) } else { edit(path, other, one) }
        }
        14..=16 => sh(pick(random, &COMMANDS), ""),
        17..=18 => {
            sh(pick(random, &["pytest", "pytest test_pay.py", "pytest -k pay", "cat out.txt"]), "3 passed in 0.1s")
        }
        19 => {
            let failure = format!("  File \"{path}\", line {}, in add_tax\nFAILED test_pay.py::test_pay\n", line + 1);
            exits(1, "pytest", &format!("{failure}1 failed in 0.1s"))
        }
        20 => sh("git commit -am 'Fix the tax'", &format!("[main 1234a{number:02x}] Fix the tax")),
        21 if random.bool() => sh(&format!("git checkout c{}", number % 2), "HEAD is now at 1234abc"),
        _ => sh("ls", "\u{1b}[1mcart.py\u{1b}[0m"),
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Format {
    Events,
    ClaudeCode,
}

struct Agent {
    random: Rng,
    format: Format,
    /// Each with one record, in the order in which they were written.
    written: Vec<Source>,
    /// The line that each prompt followed.
    turn_starts: Vec<String>,
    last_line: String,
}

/// The records of a session with this many calls, each as a source of its own.
pub fn records(random: &mut Rng, format: Format, calls: usize) -> Vec<Source> {
    let mut agent = Agent {
        random: random.fork(),
        format,
        written: Vec::new(),
        turn_starts: Vec::new(),
        last_line: "start".into(),
    };
    let is_watched = random.u8(..4) == 0;
    for _ in 0..calls {
        let call = any_call(random);
        match format {
            Format::Events => agent.send_events(call),
            Format::ClaudeCode => agent.log_lines(&call),
        }
        if is_watched && random.u8(..6) == 0 {
            agent.observe();
        }
    }
    agent.written
}

impl Agent {
    /// Unix milliseconds.
    fn now(&self) -> i64 {
        (time_of_commit(0) + 60 + self.written.len() as i64) * 1000
    }

    fn one_in(&mut self, count: u8) -> bool {
        self.random.u8(..count) == 0
    }

    /// Gives the record's id.
    fn write(&mut self, mut body: Value) -> String {
        let position = self.written.len() as i64;
        let id = format!("r{position}");
        let (name, format, id_field) = match self.format {
            Format::Events => ("events", "sightline", "event_id"),
            Format::ClaudeCode => ("log", "claude-code", "uuid"),
        };
        body[id_field] = id.as_str().into();
        body["timestamp"] = self.now().into();
        body["cwd"] = "/shop".into();
        let records = vec![Record { id: id.clone(), position, body: body.to_string() }];
        self.written.push(Source { name: name.into(), format: format.into(), records });
        id
    }

    fn send_events(&mut self, mut call: Value) {
        if self.one_in(9) {
            self.write(json!({"prompt": format!("Task {}", self.written.len())}));
        }
        if self.one_in(3) {
            call["reasoning"] = pick(&mut self.random, &WORDS).into();
        }
        // A call with the id of an earlier one takes its place.
        let own = self.written.len();
        let place = if self.one_in(12) { self.random.usize(..=own) } else { own };
        call["call_id"] = format!("call-{place}").into();
        if self.one_in(12) {
            call["parent_id"] = format!("call-{}", self.random.usize(..=own)).into();
        }
        self.write(call);
    }

    fn log(&mut self, kind: &str, content: Value) {
        self.last_line =
            self.write(json!({"type": kind, "parentUuid": self.last_line, "message": {"content": content}}));
    }

    fn log_lines(&mut self, call: &Value) {
        if self.turn_starts.is_empty() || self.one_in(7) {
            self.log_prompt();
        }
        if self.one_in(25) {
            self.last_line =
                self.write(json!({"type": "system", "subtype": "compact_boundary", "parentUuid": self.last_line}));
        }
        let id = format!("call-{}", self.written.len());
        let mut input = call["input"].clone();
        input["file_path"] = input["path"].clone();
        let name = if call["tool_name"] == "edit" { "Edit" } else { "Bash" };
        self.log("assistant", json!([{"type": "tool_use", "id": id, "name": name, "input": input}]));
        let failed = call["output"]["exit_code"] == 1;
        let output = call["output"]["stdout"].as_str().unwrap_or("Done");
        let content = if failed { format!("Exit code 1\n{output}") } else { output.into() };
        self.log("user", json!([{"type": "tool_result", "tool_use_id": id, "content": content, "is_error": failed}]));
        if self.one_in(3) {
            let text = pick(&mut self.random, &WORDS);
            self.log("assistant", json!([{"type": "text", "text": text}]));
        }
    }

    /// A prompt that follows the same line as an earlier one rewinds the session.
    fn log_prompt(&mut self) {
        if !self.turn_starts.is_empty() && self.one_in(3) {
            self.last_line = pick(&mut self.random, &self.turn_starts);
        }
        self.turn_starts.push(self.last_line.clone());
        self.log("user", format!("Task {}", self.written.len()).into());
    }

    fn observe(&mut self) {
        let (path, text) = pick(&mut self.random, &FILES);
        let happening = match self.random.u8(..6) {
            0 => Happening::Commit { commit: "5678abc".into(), paths: vec![path.into()] },
            1 => Happening::Switch { commit: "c1".into() },
            _ => Happening::File { path: path.into(), text: Some(text.replace("return ", "return 7 * ").into()) },
        };
        let time = self.now() - self.random.i64(..).rem_euclid(2000);
        let seen = Observation { time, root: "/shop".into(), happening, others: Vec::new(), is_contested: false };
        let batch = Observation::batch("s", &[seen]);
        self.written.push(Source {
            name: batch.identity.source,
            format: batch.identity.format,
            records: batch.records,
        });
    }
}

/// `next_id` is that of the correction which it will be.
pub fn any_remark(random: &mut Rng, repository: &RepositoryId, next_id: i64) -> Entry {
    let function = |path: &str, name: &str| Anchor {
        id: NodeId::symbol(repository, path, SymbolKind::Function, name, 0),
        name: name.into(),
        path: path.into(),
        content: None,
    };
    let call_from =
        |from| Relation { relation: sightline_model::EdgeKind::Calls, from, to: function("cart.py", "add_tax") };
    match random.u8(..5) {
        0 => Entry::RemoveRelation { edge: call_from(function("pay.py", "pay")) },
        1 => Entry::AddRelation { edge: call_from(function("mail.py", "send_mail")) },
        2 => Entry::Merge { name: "shipping_cost".into(), into: function("cart.py", "add_tax") },
        3 => Entry::Dismiss { name: "sendMail".into() },
        _ => Entry::Undo { entry: next_id - 1 },
    }
}
