//! An analysis that is taken up from a bookmark equals one from the start, whatever has arrived or changed since.

mod support;

use serde_json::{Value, json};
use sightline_trail::{Analysis, Bookmarks, analyse_with};
use support::*;

const FILES: [(&str, &str); 4] = [
    ("cart.py", "class Cart:\n    def total(self):\n        return 1\n\n\ndef add_tax(x):\n    return x\n"),
    ("pay.py", "from cart import Cart, add_tax\n\n\ndef pay(cart: Cart):\n    return add_tax(cart.total())\n"),
    ("mail.py", "def send_mail(thing):\n    add_tax = 2\n    return thing.total()\n"),
    ("test_pay.py", "from pay import pay\n\n\ndef test_pay():\n    pay(None)\n"),
];

fn repository() -> Commits {
    let mut later = FILES.to_vec();
    later[2].1 = "from pay import pay\n\n\ndef send_mail(thing):\n    return pay(thing)\n";
    Commits(vec![FILES.to_vec(), later])
}

fn any_event(random: &mut fastrand::Rng) -> Value {
    let ((path, text), number) = (FILES[random.usize(..FILES.len())], random.u8(..));
    let line = random.usize(..text.lines().count());
    let mut event = match random.u8(..20) {
        0 => sh(&format!("cat {path}"), text),
        1..=3 => sh(&format!("sed -n '{}p' {path}", line + 1), &format!("{}\n", text.lines().nth(line).unwrap())),
        4..=6 => edit(path, "return ", &format!("return {number} + ")),
        7 => edit("cart.py", "def add_tax", "def with_tax"),
        8 => edit("cart.py", "def with_tax", "def add_tax"),
        9 => edit("cart.py", "total(self", "total(self, rate"),
        10 => sh("cat > new.py <<'E'\nfrom cart import add_tax\n\n\ndef fresh():\n    return add_tax(1)\nE", ""),
        11 => sh(["rm new.py", "rm pay.py", "git stash", "git stash pop", "cat .env"][random.usize(..5)], ""),
        12 => sh("pytest", "3 passed in 0.1s"),
        13 => sh("pytest", &format!("  File \"{path}\", line {}, in add_tax\n1 failed in 0.1s", line + 1)),
        14 => sh("git commit -am 'Fix the tax'", &format!("[main 1234a{number:02x}] Fix the tax")),
        15 if random.bool() => sh(&format!("git checkout c{}", number % 2), "HEAD is now at 1234abc"),
        16 => json!({"prompt": format!("Task {number}"), "tool_name": "shell", "input": {"command": "ls"}}),
        _ => sh("ls", "cart.py"),
    };
    let words = ["I will fix `add_tax`.", "`Cart.total` is used by `sendMail`.", "Refactor `with_tax` in pay.py."];
    if let Some(words) = words.get(random.usize(..8)) {
        event["reasoning"] = (*words).into();
    }
    event
}

fn resumed(bookmarks: &mut Bookmarks, repository: Option<&Commits>, rev: Option<&str>, events: &[Value]) -> Analysis {
    analyse_with(Some(bookmarks), &transcript(events), &context(repository, rev)).unwrap()
}

fn assert_same(resumed: &Analysis, fresh: &Analysis, place: &str) {
    assert_eq!(resumed.steps, fresh.steps, "{place}");
    assert_eq!(resumed.nodes, fresh.nodes, "{place}");
    assert_eq!(resumed.edges, fresh.edges, "{place}");
    assert_eq!(resumed.report, fresh.report, "{place}");
    assert_eq!(resumed.contents, fresh.contents, "{place}");
}

#[test]
fn resuming_gives_what_starting_again_does() {
    let (repository, mut skipped) = (repository(), 0);
    for seed in 0..std::env::var("SEEDS").map_or(9, |seeds| seeds.parse().unwrap()) {
        let (repository, rev) =
            [(Some(&repository), Some("c0")), (Some(&repository), None), (None, None)][seed as usize % 3];
        let (mut random, mut bookmarks, mut events) =
            (fastrand::Rng::with_seed(seed), Bookmarks::default(), Vec::new());
        for turn in 0..40 {
            let (event, earlier) = (any_event(&mut random), random.usize(..=events.len()));
            match random.u8(..30) {
                0 => events.insert(earlier, event),
                1 => events.truncate(earlier.max(events.len().saturating_sub(4))),
                _ => events.push(event),
            }
            let analysis = resumed(&mut bookmarks, repository, rev, &events);
            assert_same(&analysis, &analysed(repository, rev, &events), &format!("seed {seed}, turn {turn}"));
            skipped += analysis.steps_skipped;
        }
    }
    assert!(skipped > 1000, "{skipped}");
}

#[test]
fn one_more_step_or_a_late_one_leaves_the_steps_long_before_it_alone() {
    let (repository, mut bookmarks) = (repository(), Bookmarks::default());
    let mut events: Vec<Value> = (0..60).map(|it| edit("cart.py", "return x", &format!("return x + {it}"))).collect();
    let mut skipped = |events: &[Value]| resumed(&mut bookmarks, Some(&repository), Some("c0"), events).steps_skipped;
    assert_eq!(skipped(&events), 0);
    events.push(sh("cat pay.py", FILES[1].1));
    assert_eq!(skipped(&events), 57);
    events[50]["reasoning"] = "This came late.".into();
    assert_eq!(skipped(&events), 48);
}
