//! Each case in `cases/` says, after `=>` in a comment, exactly which calls its line makes.
//! A line without one makes none. `?` marks an edge below the confident mark.

mod support;

use sightline_code::{CodeGraph, Content, Outline, Symbol, changes_between};
use sightline_model::{CONFIDENT, EdgeKind, RepositoryId};
use support::*;

#[test]
fn each_line_calls_what_it_says_and_nothing_else() {
    let mut faults = Vec::new();
    for (case, fixture) in cases() {
        let graph = graph(&fixture).to_graph(&RepositoryId::NONE);
        let node = |id| graph.nodes.iter().find(|node| node.id == id).unwrap();
        for (path, text) in files(&fixture) {
            for (number, line) in (1..).zip(text.lines()) {
                let here = graph.edges.iter().filter(|it| {
                    it.kind == EdgeKind::Calls && it.line == Some(number) && node(it.from).path.as_ref() == Some(&path)
                });
                let mut found: Vec<String> = here
                    .map(|it| node(it.to).qualified_name.clone() + if it.confidence < CONFIDENT { "?" } else { "" })
                    .collect();
                found.sort();
                found.dedup();
                let wanted = line.split_once("#=> ").or(line.split_once("//=> ")).map_or("", |it| it.1);
                if found.join(" ") != wanted {
                    faults.push(format!("{case} {path}:{number}: wanted `{wanted}`, found `{}`", found.join(" ")));
                }
            }
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

fn symbol<'g>(graph: &'g CodeGraph, name: &str) -> Symbol<'g> {
    graph.files().flat_map(Symbol::contents).find(|symbol| symbol.qualified_name() == name).unwrap()
}

fn callers(graph: &CodeGraph, name: &str) -> Vec<String> {
    symbol(graph, name).callers().found.iter().map(|link| link.caller.qualified_name().to_owned()).collect()
}

#[test]
fn a_call_in_a_closure_belongs_to_the_named_symbol_around_it() {
    let graph = graph("--- a.ts\nfunction leaf() {}\nfunction outer() { [1].map(() => () => leaf()); }");
    assert_eq!(callers(&graph, "leaf"), ["outer"]);
}

#[test]
fn impact_passes_through_interfaces_and_overrides_but_not_to_siblings() {
    let python = graph(
        "--- a.py\nclass Base:\n  def run(self): ...\nclass Left(Base):\n  def run(self): super().run()\nclass Right(Base): ...\n\
         def any(it: Base): it.run()\ndef other(it: Right): it.run()",
    );
    assert_eq!(callers(&python, "Left.run"), ["any"]);
    let go = graph(
        "--- a.go\npackage a\ntype Saver interface{ Save(string) }\ntype Disk struct{}\nfunc (Disk) Save(key string) {}\n\
         type Game struct{}\nfunc (Game) Save(slot int) {}\nfunc use(s Saver) { s.Save(\"\") }",
    );
    assert_eq!(callers(&go, "Disk.Save"), ["use"]);
    assert!(callers(&go, "Game.Save").is_empty());
}

#[test]
fn a_class_that_matches_a_protocol_or_an_interface_is_guessed_to_be_called_through_it() {
    let graph = graph(
        "--- a.py\nclass Saver(Protocol):\n  def persist(self, key): ...\nclass Disk:\n  def persist(self, key): ...\n\
         class Game:\n  def persist(self): ...\ndef use(saver: Saver): saver.persist(1)\n\
         --- b.ts\ninterface Clock { tick(): void }\nclass Watch { tick() {} }\nfunction wait(clock: Clock) { clock.tick(); }",
    );
    assert_eq!([callers(&graph, "Disk.persist"), callers(&graph, "Watch.tick")], [["use"], ["wait"]]);
    assert!(symbol(&graph, "Disk.persist").callers().found[0].rule.confidence() < CONFIDENT);
    assert!(callers(&graph, "Game.persist").is_empty());
}

#[test]
fn a_method_defined_outside_its_class_is_called_through_its_base() {
    let graph = graph(
        "--- a.h\nstruct Base { virtual void run() = 0; };\nstruct Job : Base { Job(); void run() override; };\n\
         --- a.cc\nJob::Job() {}\nvoid Job::run() {}\nvoid use(Base* base) { base->run(); new Job(); }",
    );
    assert_eq!([callers(&graph, "Job.run"), callers(&graph, "Job")], [["use"], ["use"]]);
    assert_eq!(symbol(&graph, "Job.run").path(), "a.cc");
}

fn notebook(cells: serde_json::Value) -> String {
    format!("--- rates.py\ndef postage(): ...\n--- rates.ipynb\n{:#}", serde_json::json!({ "cells": cells }))
}

#[test]
fn a_notebook_has_the_lines_of_its_file_whatever_its_outputs() {
    let fixture = notebook(serde_json::json!([
        {"cell_type": "markdown", "source": ["postage()"]},
        {"cell_type": "code", "outputs": ["x".repeat(3 << 20)], "source": ["%load_ext x\n", "from rates import postage"]},
        {"cell_type": "code", "source": ["%%bash\n", "postage() {"]},
        {"cell_type": "code", "source": ["def quote():\n", "    !ls\n", "    return postage()"]},
        {"cell_type": "code", "source": "if True:\n    quote()\n"},
    ]));
    let line_of = |text: &str| (1..).zip(files(&fixture)[1].1.lines()).find(|it| it.1.contains(text)).unwrap().0;
    let graph = graph(&fixture);
    let found = symbol(&graph, "postage").callers().found;
    assert_eq!(Vec::from_iter(found.iter().map(|it| (it.caller.name(), it.lines[0]))), [("quote", line_of("return"))]);
    assert_eq!(symbol(&graph, "quote").callers().found[0].lines, [line_of("if True")]);
    assert_eq!((graph.syntax_errors(), graph.skipped()), (Vec::new(), Vec::new()));
}

#[test]
fn a_broken_template_notebook_or_conditional_gives_a_reason_and_what_can_be_had() {
    let graph = graph(&format!(
        "--- a.vue\n<script>function load() {{}}\nload()</script>\n<p>{}\n--- b.ipynb\n{{\"cells\": [\n\
         --- c.svelte\n{}\n--- d.c\nvoid leaf() {{}}\nvoid user() {{ leaf(); }}\n#endif\n{}",
        "{{ ".repeat(1000),
        "<a b=\"{#each a as b}\n".repeat(20_000),
        "#if A\n".repeat(50_000)
    ));
    assert_eq!([callers(&graph, "load"), callers(&graph, "leaf")], [["a.vue"], ["user"]]);
    assert!(graph.syntax_errors().contains(&("a.vue", 3)));
    assert!(graph.skipped()[0].reason.starts_with("not a notebook: EOF"));
}

#[test]
fn a_change_to_markup_or_to_a_condition_is_a_change() {
    let top_level = |path: &str, text: &str| Outline::of(path, text).top_level;
    assert_ne!(top_level("a.vue", "<p>one</p>"), top_level("a.vue", "<p>two</p>"));
    assert_eq!(top_level("a.vue", "<p>one two</p>"), top_level("a.vue", "<p>one\n  two</p>"));
    assert_ne!(top_level("a.c", "#define MOST 1\n"), top_level("a.c", "#define MOST 2\n"));
}

#[test]
fn a_constructor_is_called_through_subclasses_that_have_none() {
    let graph = graph("--- a.py\nclass A:\n  def __init__(self): ...\nclass B(A): ...\ndef make(): B()");
    assert_eq!(callers(&graph, "A.__init__"), ["make"]);
}

#[test]
fn unresolved_calls_are_possible_callers_and_modules_in_tables_are_followed() {
    let graph = graph(
        "--- one.py\ndef decode(data): ...\nclass A:\n  def go(self): ...\nclass B:\n  def go(self): ...\n\
         --- main.py\nimport one\nHANDLERS = [one]\ndef convert(handler, it):\n  handler.decode(1)\n  it.go()",
    );
    assert_eq!(callers(&graph, "decode"), ["convert"]);
    let of_method = symbol(&graph, "A.go").callers();
    assert_eq!((of_method.found.len(), of_method.possible.len()), (0, 1));
}

#[test]
fn a_skipped_file_makes_callers_unknown_only_if_it_names_the_symbol() {
    let graph = graph(
        "--- a.go\npackage a\nfunc Used() {}\nfunc Other() {}\n--- b.go\n// Code generated by a tool. DO NOT EDIT.\npackage a\nfunc x() { Used() }",
    );
    assert_eq!(symbol(&graph, "Used").callers().unsearched[0].reason, "generated");
    assert!(symbol(&graph, "Other").callers().unsearched.is_empty());
}

#[test]
fn hostile_files_are_skipped_with_a_reason_or_survive() {
    let files = [
        ("deep.js", format!("{}{}", "{\n".repeat(16_000), "}\n".repeat(16_000)).into_bytes()),
        ("big.py", "x = 1\n".repeat(400_000).into_bytes()),
        ("blob.go", vec![0, 1, 2]),
        ("bundle.js", "var a=1;".repeat(1000).into_bytes()),
        ("chain.py", format!("class A:\n  def a(self) -> 'A': ...\nA(){}", ".a()".repeat(900)).into_bytes()),
        ("cycle.py", b"from cycle import *\nclass A(B): ...\nclass B(A): ...\na = b\nb = a\na.x(A().y())".to_vec()),
    ];
    let graph = CodeGraph::build(files.iter().map(|(path, bytes)| (path.to_string(), Content::parse(path, bytes))));
    let reasons: Vec<String> = graph.skipped().into_iter().map(|it| format!("{}: {}", it.path, it.reason)).collect();
    assert_eq!(
        reasons,
        ["big.py: larger than 2 MiB", "blob.go: binary", "bundle.js: minified", "deep.js: nested deeper than 2000"]
    );
    assert_eq!(callers(&graph, "A.a"), ["chain.py"]);
}

#[test]
fn broken_source_gives_a_partial_graph() {
    let graph = graph("--- a.py\ndef whole(): ...\ndef user():\n    whole()\ndef broken(:\n    ???");
    assert_eq!(callers(&graph, "whole"), ["user"]);
    assert_eq!(graph.syntax_errors().len(), 1);
}

#[test]
fn encodings_and_line_ends_make_no_difference() {
    let text = "def café():\n    pass\ndef b():\n    café()\n";
    let of = |bytes: &[u8]| {
        CodeGraph::build([("a.py".to_owned(), Content::parse("a.py", bytes))]).to_graph(&RepositoryId::NONE)
    };
    let utf16: Vec<u8> = [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let latin: Vec<u8> = text.chars().map(|letter| letter as u8).collect();
    for variant in [format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(), utf16, latin] {
        assert_eq!(of(&variant), of(text.as_bytes()));
    }
}

#[test]
fn changes_are_told_apart_and_renames_are_followed() {
    let body = "    total = sum(line.price * line.count for line in lines)\n    return total + tax(total)\n";
    let before = format!(
        "def doc(a):\n    return a\ndef wide(a, b):\n    return 'x'\ndef sign(a):\n    return a\ndef edit():\n    return 1\ndef old(lines):\n{body}def moved():\n    return tax(2)\ndef get_user():\n    return 1\n"
    );
    let after = format!(
        "def doc(a):\n    \"Said.\"\n    return a\ndef wide(\n    a,\n    b,\n):\n    return \"x\"\ndef sign(a, b):\n    return a\ndef edit():\n    return 2\ndef new(lines):\n{body}def get_users():\n    return fetch_all()\n"
    );
    let before = Outline::of("a.py", &before);
    let after = Outline::of("a.py", &after);
    let other = Outline::of("b.py", "def moved():\n    return tax(2)\n");
    let changes = changes_between(&[&before], &[&after, &other]);
    let told = changes.iter().map(|it| {
        format!(
            "{:?} {} {:?}{}\n",
            it.kind(),
            it.symbol().name,
            it.extent,
            it.renamed_from().map(|old| format!(" was {}:{}", old.path, old.name)).unwrap_or_default()
        )
    });
    expect_test::expect![[r#"
        Modify doc Cosmetic
        Modify wide Cosmetic
        Modify sign Signature
        Modify edit Body
        Modify new Signature was a.py:old
        Delete get_user Signature
        Add get_users Body
        Modify moved Body was a.py:moved
    "#]]
    .assert_eq(&told.collect::<String>());
}
