//! The tests in a file, with what is needed to tell that one was weakened.

use super::Builder;
use crate::facts::Flags;
use crate::name::{Key, Name};
use crate::syntax::Node;

#[derive(Clone, Debug)]
pub struct TestCase {
    /// A function's name, or the title given to `it` or `test`.
    pub name: String,
    pub line: u32,
    pub assertions: u32,
    pub is_skipped: bool,
    /// The names of what it calls, sorted.
    pub calls: Vec<String>,
    /// Stands for its body with the literals left out.
    pub structure: u64,
    /// Stands for the literals in its assertions.
    pub expected_values: u64,
}

const SKIP_MARKS: [&str; 7] = ["skip", "xfail", "#[ignore", "@Disabled", "@Ignore", "[Ignore", "Skip ="];

pub(super) fn of(builder: &Builder<'_>) -> Vec<TestCase> {
    // There the helpers in a module of tests are flagged too.
    let is_rust = builder.language.name == "rust";
    let functions = builder.facts.defs.iter().zip(&builder.places).filter(|(def, _)| def.kind.is_callable());
    let named = functions.filter_map(|(def, place)| {
        let marks: String = marks_of(place.node, place.outer).collect();
        let is_marked = def.is(Flags::TEST) && !marks.contains("bench") && (!is_rust || marks.contains("test]"));
        let is_test = is_marked && def.is(Flags::SYMBOL) && !builder.def(def.parent).kind.is_callable();
        let is_test = is_test || def.name.starts_with("test") || def.name.starts_with("Test");
        let is_skipped = SKIP_MARKS.iter().any(|it| marks.contains(it)) || def.name.contains("DISABLED_");
        let body = place.body.filter(|_| is_test)?;
        Some(describe(&def.name, place.node, body, is_skipped))
    });
    let calls = builder.tree.node(0).descendants().filter(|it| it.kind() == "call_expression");
    let titled = calls.filter_map(|call| {
        let runner = call.text_of("function").split('.').next()?;
        let mut arguments = call.inside("arguments");
        let title = arguments.next().filter(|_| matches!(runner, "it" | "test" | "xit" | "xtest"))?;
        let is_skipped = std::iter::once(call).chain(call.ancestors()).any(skips_its_contents);
        let body = arguments.find(|it| it.get("body").is_some()).filter(|_| title.kind().ends_with("string"))?;
        Some(describe(title.unquoted(), call, body, is_skipped))
    });
    named.chain(titled).collect()
}

/// Its decorators, annotations or attributes.
fn marks_of<'t>(node: Node<'t>, outer: Node<'t>) -> impl Iterator<Item = &'t str> {
    let before =
        std::iter::successors(node.previous(), |it| it.previous()).take_while(|it| it.kind() == "attribute_item");
    before
        .chain(outer.children().filter(|it| matches!(it.kind(), "decorator" | "modifiers" | "attribute_list")))
        .map(Node::text)
}

fn skips_its_contents(call: Node<'_>) -> bool {
    let callee = if call.kind() == "call_expression" { call.text_of("function") } else { "" };
    matches!(callee, "xit" | "xtest" | "xdescribe") || callee.ends_with(".skip") || callee.ends_with(".todo")
}

/// What is called, as it is written.
fn callee(node: Node<'_>) -> Option<&str> {
    let name = match node.kind() {
        "call" | "call_expression" | "invocation_expression" | "function_call_expression" => {
            node.get("function").or(node.first())
        }
        "method_invocation" | "member_call_expression" | "scoped_call_expression" => node.get("name"),
        "macro_invocation" => node.get("macro"),
        "new_expression" => node.get("constructor"),
        "object_creation_expression" => node.get("type"),
        "jsx_opening_element" | "jsx_self_closing_element" => node.get("name"),
        _ => None,
    };
    name.map(Node::text)
}

fn is_assertion(node: Node<'_>) -> bool {
    let starts = "assert Assert ASSERT_ EXPECT_ REQUIRE CHECK self.assert require. expect t.Error t.Fatal t.Fail \
        pytest.raises verify";
    let is_one = |callee: &str| starts.split(' ').any(|start| callee.starts_with(start));
    node.kind() == "assert_statement" || callee(node).is_some_and(is_one)
}

fn is_literal(node: Node<'_>) -> bool {
    let kind = node.kind();
    kind.contains("string")
        || kind.ends_with("_literal") && node.first().is_none()
        || matches!(kind, "integer" | "float" | "number" | "true" | "false")
}

fn describe(name: &str, test: Node<'_>, body: Node<'_>, is_marked_skipped: bool) -> TestCase {
    let mut case = TestCase {
        name: name.into(),
        line: test.line(),
        assertions: 0,
        is_skipped: is_marked_skipped,
        calls: Vec::new(),
        structure: 0,
        expected_values: 0,
    };
    let mix = |hash: &mut u64, node: Node<'_>| *hash = Key(*hash).child(Name::of(node.text())).0;
    let mut asserting_until = 0;
    let mut comparing_until = 0;
    for node in body.descendants() {
        if is_assertion(node) && node.index >= asserting_until {
            case.assertions += 1;
            asserting_until = node.after();
        } else if node.role() == "condition" {
            // Go compares in an `if`, and reports inside it.
            comparing_until = node.after();
        }
        if let Some(callee) = callee(node) {
            let name = callee.rsplit(['.', ':']).next().unwrap_or(callee);
            let is_unconditional =
                || node.ancestors().take_while(|&it| it != body).all(|it| it.kind() != "if_statement");
            case.is_skipped |= Name::of(name).is_among("Skip Skipf SkipNow skip skipTest markTestSkipped GTEST_SKIP")
                && is_unconditional();
            case.calls.push(name.into());
        }
        match node.after() == node.index + 1 {
            true if !is_literal(node) => mix(&mut case.structure, node),
            true if node.index < asserting_until.max(comparing_until) => mix(&mut case.expected_values, node),
            _ => {}
        }
    }
    case.calls.sort_unstable();
    case.calls.dedup();
    case
}
