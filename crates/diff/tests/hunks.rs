//! Two versions go in, and hunks are compared as text.

use sightline_diff::{Diff, FileTexts, Omission};

fn diff(files: &[(&str, &str, &str)]) -> Diff {
    let text = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    let file = |&(path, before, after): &(&str, &str, &str)| FileTexts {
        path: path.into(),
        texts: [text(before), text(after)],
        ..FileTexts::default()
    };
    Diff::of(files.iter().map(file).collect())
}

/// Each hunk's first symbol, and what is mechanical about it.
fn outline(diff: &Diff) -> Vec<String> {
    let entry = |hunk| {
        let name = diff.symbols_of(hunk).next().map_or(diff.file_of(hunk).path(), |it| &it.qualified_name);
        hunk.mechanical.as_ref().map_or(name.into(), |kind| format!("{name}: {kind}"))
    };
    diff.hunks.iter().map(entry).collect()
}

const CART: &str = "import os\n\nclass Cart:\n    def total(self):\n        return round(sum(self.prices), 2)\n\n    def empty(self):\n        return not self.prices\n";
const HELPER: &str = "def helper(values):\n    doubled = [value * 2 for value in values]\n    largest = max(doubled)\n    return largest - min(doubled)\n";

#[test]
fn neighbouring_symbols_have_a_hunk_each() {
    let after =
        CART.replace("round(", "coins(").replace("not self", "0 == len(self)").replace("import os", "import re");
    assert_eq!(outline(&diff(&[("cart.py", CART, &after)])), ["cart.py: imports", "Cart.total", "Cart.empty"]);
}

#[test]
fn a_function_that_replaces_two_is_not_scattered_and_a_comment_goes_with_its_function() {
    let guard = |name: &str| format!("\tif {name} {{\n\t\tstop({name})\n\t}}\n\tnext()\n");
    let function = |name: &str, body: String| format!("func {name}() {{\n{body}}}\n\n");
    let documented = |words: &str| format!("var x = 1\n\n// {words}\n// More.\nfunc last() {{}}\n");
    let before = ["package p\n\n".into(), function("one", guard("a")), function("two", guard("b")), documented("Old.")];
    let after = ["package p\n\n".into(), function("both", guard("c") + &guard("d") + &guard("e")), documented("New.")];
    assert_eq!(outline(&diff(&[("p.go", &before.concat(), &after.concat())])), ["both", "last"]);
}

#[test]
fn the_words_that_differ_are_marked_and_spans_spell_their_lines() {
    let diff = diff(&[("cart.py", CART, &CART.replace("round(", "coins("))]);
    let lines = diff.files[0].lines(0..usize::MAX);
    let marked = lines.iter().flat_map(|line| &line.spans).filter(|span| span.is_changed);
    assert!(marked.map(|span| span.text.as_str()).eq(["round", "coins"]));
    assert!(lines.iter().filter(|line| line.old.is_some()).map(|line| line.text()).eq(CART.lines()));
    assert_eq!(lines[0].spans[0].token.as_deref(), Some("keyword"));
}

#[test]
fn a_move_to_another_file_is_read_once() {
    let diff = diff(&[("a.py", &format!("{CART}{HELPER}"), CART), ("b.py", "", HELPER)]);
    assert_eq!(outline(&diff), ["helper: moved away", "helper"]);
    assert_eq!([diff.hunks[0].moved, diff.hunks[1].moved], [Some(1), Some(0)]);
}

#[test]
fn a_rename_is_read_where_it_is_defined() {
    let user = "def user():\n    return helper([1])\n";
    let renamed = |text: &str| text.replace("helper", "spread");
    let files = [
        ("a.py", HELPER, &*renamed(HELPER)),
        ("b.py", user, &renamed(user)),
        ("c.py", user, &renamed(user).replace('1', "2")),
    ];
    assert_eq!(outline(&diff(&files)), ["spread", "user: a rename", "user"]);
}

#[test]
fn spaces_are_formatting_unless_they_mean_something() {
    let is_mechanical = |path, before, after| diff(&[(path, before, after)]).hunks[0].mechanical.is_some();
    assert!(is_mechanical("a.py", "def f():\n    g(1,2)\n", "def f():\n    g(\n        1, 2\n    )\n"));
    assert!(!is_mechanical("a.py", "def f():\n    g('a b')\n", "def f():\n    g('a  b')\n"));
    assert!(!is_mechanical(
        "a.py",
        "def f():\n    if a:\n        b()\n    c()\n",
        "def f():\n    if a:\n        b()\n        c()\n"
    ));
    assert!(!is_mechanical("a.yml", "a:\n  b: 1\nc: 2\n", "a:\n  b: 1\n  c: 2\n"));
}

#[test]
fn a_hunk_keeps_its_id_when_lines_above_it_change() {
    let after = CART.replace("not self", "0 == len(self)");
    let last_id = |after: &str| diff(&[("cart.py", CART, after)]).hunks.last().unwrap().id;
    assert_eq!(last_id(&after), last_id(&format!("x = 1\ny = 2\n{after}")));
    assert_ne!(last_id(&after), last_id(&after.replace("0 ==", "1 >")));
}

#[test]
fn every_changed_row_is_in_one_hunk_of_bounded_size() {
    let before: String = (0..3000).map(|line| format!("value_{line} = {}\n", line % 7)).collect();
    let diff = diff(&[("a.py", &before, &before.replace("= 3", "= 9")), ("b.txt", "", &before)]);
    let shown: usize =
        diff.hunks.iter().map(|hunk| diff.rows_of(hunk).iter().filter(|row| row.is_changed()).count()).sum();
    assert_eq!(shown, diff.files.iter().flat_map(|file| &file.rows).filter(|row| row.is_changed()).count());
    assert!(diff.hunks.iter().all(|hunk| hunk.rows.len() < 170));
}

#[test]
fn what_cannot_be_read_says_why() {
    let huge = "x\n".repeat(2 << 20);
    let diff = diff(&[("huge.txt", "", &huge), ("a.py", CART, &CART.replace('\n', "\r\n")), ("go.sum", "a\n", "b\n")]);
    assert_eq!(diff.files[0].given.omission, Some(Omission::TooLarge { bytes: huge.len() }));
    assert_eq!(diff.files[1].given.omission, Some(Omission::NoLineChanged));
    assert!(diff.files[2].is_generated);
}
