//! Rust's `macro_rules!`. Where a function uses a simple macro of its own file, the macro's body is put into the tree
//! as the last child of that use. Those nodes keep the bytes of the definition, so they lie outside their parent's.

use super::{Embedded, Node, TooDeep, Tree};
use std::rc::Rc;

const MAX_BODY_BYTES: usize = 8 << 10;
const MAX_EXPANSIONS: usize = 500;

/// What has been learnt of a file's macros, up to some node.
#[derive(Default)]
pub(super) struct Macros {
    /// The file with `_` for each `$`, so that a metavariable parses wherever a name would. `None` if it has no macro.
    text: Option<Rc<str>>,
    definitions: Vec<u32>,
    searched_nodes: u32,
    expansions: usize,
    is_expanding: bool,
}

impl Macros {
    pub fn of(text: &str) -> Self {
        Self { text: text.contains("macro_rules!").then(|| text.replace('$', "_").into()), ..Self::default() }
    }
}

/// The metavariables and the body of a macro that has one rule, with nothing in its pattern but those.
fn simple_rule(definition: Node<'_>) -> Option<(Vec<&str>, Node<'_>)> {
    let [rule] = definition.each("macro_rule").collect::<Vec<_>>()[..] else { return None };
    let names = rule.get("left")?.tokens().map(|it| (it.kind() == "token_binding_pattern").then(|| it.text_of("name")));
    let body = rule.get("right").filter(|it| it.text().len() <= MAX_BODY_BYTES && !it.text().contains("$("))?;
    Some((names.collect::<Option<_>>()?, body))
}

impl<'t> Node<'t> {
    /// For the token tree of a macro's use: the expressions in it.
    pub fn macro_arguments(self) -> impl Iterator<Item = Node<'t>> {
        let is_group =
            |it: &Node<'t>| matches!(it.kind(), "parenthesized_expression" | "array_expression" | "tuple_expression");
        self.descendants().take(3).find(is_group).into_iter().flat_map(Node::children)
    }

    pub fn is_macro_body(self) -> bool {
        self.kind() == "source_file" && self.parent().kind() == "macro_invocation"
    }
}

impl Tree<'_> {
    /// Takes the token tree of a macro's use, which is the latest node to be complete.
    pub(super) fn expand_macro(&mut self, tokens: u32, embedded: Embedded) -> Result<(), TooDeep> {
        let may_expand = !self.macros.is_expanding && self.macros.expansions < MAX_EXPANSIONS;
        let Some(text) = self.macros.text.clone().filter(|_| may_expand) else { return Ok(()) };
        let invocation = self.node(tokens).parent().index;
        let Some(definition) = self.definition_for(invocation) else { return Ok(()) };
        let Some((_, body)) = simple_rule(self.node(definition)) else { return Ok(()) };
        let Some(parsed) = self.grammar.parse(&text, Some(self.range(body.start(), body.end()))) else { return Ok(()) };
        let first = self.len();
        self.macros.expansions += 1;
        self.macros.is_expanding = true;
        self.flatten(parsed.root_node(), invocation, embedded, 1)?;
        self.macros.is_expanding = false;
        // What it would declare has no lines of its own.
        let declares = |it: Node<'_>| it.kind().ends_with("_item") || it.kind() == "use_declaration";
        if self.node(first).descendants().any(declares) {
            self.slots.truncate(first as usize);
        } else {
            self.put_in_names(definition, tokens, first);
        }
        Ok(())
    }

    /// The latest of that name, if the use is in a function.
    fn definition_for(&mut self, invocation: u32) -> Option<u32> {
        let unsearched = self.macros.searched_nodes..invocation;
        let found: Vec<u32> = unsearched.filter(|&it| self.node(it).kind() == "macro_definition").collect();
        self.macros.definitions.extend(found);
        self.macros.searched_nodes = self.macros.searched_nodes.max(invocation);
        let invocation = Some(self.node(invocation)).filter(|it| it.ancestors().any(|it| it.kind() == "block"))?;
        // It is still open, and so does not know its children yet.
        let name = self.node(invocation.index + 1).text();
        self.macros.definitions.iter().copied().rfind(|&it| self.node(it).text_of("name") == name)
    }

    /// A metavariable that was given a name takes that name's bytes, and so means what it means there.
    fn put_in_names(&mut self, definition: u32, tokens: u32, body: u32) {
        let names = simple_rule(self.node(definition)).map(|(names, _)| names).unwrap_or_default();
        let arguments: Vec<Node<'_>> = self.node(tokens).macro_arguments().collect();
        let given = |variable: Node<'_>| {
            let position =
                names.iter().position(|it| *it == variable.text()).filter(|_| names.len() == arguments.len())?;
            let argument = Some(arguments[position]).filter(|it| matches!(it.kind(), "identifier" | "self"))?;
            Some((variable.index as usize, argument.start(), argument.end()))
        };
        let variables = self.node(body).descendants().filter(|it| it.kind().ends_with("identifier"));
        for (variable, start, end) in variables.filter_map(given).collect::<Vec<_>>() {
            self.slots[variable].start = start;
            self.slots[variable].end = end;
        }
    }
}
