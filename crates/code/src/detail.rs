//! Inside one function, on demand: its variables and conditions, the data flow between them and into calls,
//! and the condition that guards each call. A variable is one node per name, whatever its scopes.

use crate::graph::{Link, Symbol};
use crate::syntax::{Node, Tree};
use sightline_model::text::one_line;
use sightline_model::{Edge, EdgeKind, Node as GraphNode, NodeId, RepositoryId, SymbolKind};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub struct Detail {
    pub nodes: Vec<GraphNode>,
    pub edges: Vec<Edge>,
    /// By the callee and line of a call: what must hold for it to be made.
    pub guards: BTreeMap<(NodeId, u32), String>,
}

/// The node kinds that give a variable a value, in every grammar: the role of the target, then of the value.
const ASSIGNMENTS: [(&[&str], &str, &str); 5] = [
    (
        &[
            "assignment",
            "augmented_assignment",
            "for_statement",
            "for_in_clause",
            "assignment_expression",
            "augmented_assignment_expression",
            "for_in_statement",
            "short_var_declaration",
            "assignment_statement",
            "range_clause",
            "compound_assignment_expr",
            "operator_assignment",
            "foreach_statement",
        ],
        "left",
        "right",
    ),
    (&["variable_declarator", "named_expression", "var_spec", "enhanced_for_statement", "resource"], "name", "value"),
    (&["let_declaration", "let_condition", "for_expression"], "pattern", "value"),
    (&["init_declarator"], "declarator", "value"),
    (&["as_pattern"], "alias", ""),
];

/// The identifiers in a node that could be variables: not members, types, keywords of arguments or defaults.
fn identifiers<'t>(node: Node<'t>) -> impl Iterator<Item = Node<'t>> {
    let is_variable = |it: &Node<'t>| {
        let is_label = it.role() == "name"
            && matches!(it.parent().kind(), "keyword_argument" | "method_invocation" | "scoped_identifier");
        matches!(
            it.kind(),
            "identifier"
                | "shorthand_property_identifier"
                | "shorthand_property_identifier_pattern"
                | "shorthand_field_identifier"
        ) && !matches!(it.role(), "attribute" | "field" | "method" | "type" | "path")
            && !is_label
            && it.text() != "_"
    };
    std::iter::once(node).chain(node.descendants()).filter(is_variable)
}

/// The names that a parameter list or a pattern brings in.
fn declared<'t>(target: Node<'t>) -> impl Iterator<Item = Node<'t>> {
    let is_aside = |it: Node<'t>| {
        matches!(it.role(), "type" | "index" | "subscript")
            || it.role() == "value" && it.parent().kind().contains("parameter")
    };
    identifiers(target).filter(move |&name| {
        !std::iter::once(name).chain(name.ancestors()).take_while(|&it| it != target).any(is_aside)
    })
}

fn condition_of(branching: Node<'_>) -> Option<Node<'_>> {
    let is_unlabelled = branching.kind() == "conditional_expression" && branching.get("condition").is_none();
    if is_unlabelled { branching.children().nth(1) } else { branching.get("condition") }
}

fn spelled(condition: Node<'_>) -> String {
    let inner =
        condition.first().filter(|_| matches!(condition.kind(), "parenthesized_expression" | "condition_clause"));
    one_line(inner.unwrap_or(condition).text(), 120)
}

/// An `if` whose branch ends by leaving: what follows runs only if its condition was false.
fn early_exit(statement: Node<'_>) -> Option<Node<'_>> {
    let branching = statement.first().filter(|_| statement.kind() == "expression_statement").unwrap_or(statement);
    let mut last = std::iter::successors(branching.get("consequence"), |it| {
        it.last().filter(|_| {
            matches!(
                it.kind(),
                "block" | "statement_block" | "statement_list" | "compound_statement" | "expression_statement"
            )
        })
    });
    let leaves =
        last.any(|it| ["return", "raise", "throw", "continue", "break"].iter().any(|word| it.kind().starts_with(word)));
    condition_of(branching).filter(|_| leaves)
}

/// Outermost first.
fn guard<'t>(call: Node<'t>, function: Node<'t>) -> Vec<String> {
    let mut terms = Vec::new();
    for node in std::iter::once(call).chain(call.ancestors()).take_while(|&it| it != function) {
        let parent = node.parent();
        let earlier = std::iter::successors(node.previous(), |it| it.previous());
        // Python's `elif`s stand side by side, and each rules out those before it.
        let ruled_out =
            earlier.filter_map(|it| if it.kind() == "elif_clause" { condition_of(it) } else { early_exit(it) });
        terms.extend(ruled_out.map(|condition| format!("not ({})", spelled(condition))));
        if let Some(condition) =
            condition_of(parent).filter(|&it| it != node && !matches!(node.role(), "initializer" | "init"))
        {
            let is_otherwise =
                node.role() == "alternative" || parent.get("condition").is_none() && node.start() > condition.start();
            terms.push(if is_otherwise { format!("not ({})", spelled(condition)) } else { spelled(condition) });
        } else if let Some(case) = parent.first().filter(|&it| {
            it != node
                && ["case_clause", "match_arm", "switch_case", "expression_case", "switch_rule"]
                    .contains(&parent.kind())
        }) {
            terms.push(format!("case {}", spelled(case).trim_start_matches("case ")));
        }
    }
    terms.reverse();
    terms
}

struct Reader<'g> {
    function: Symbol<'g>,
    repository: &'g RepositoryId,
    variables: BTreeMap<String, NodeId>,
    flows: BTreeSet<(u32, NodeId, NodeId, &'static str)>,
    detail: Detail,
}

impl<'g> Symbol<'g> {
    /// `text` is the file that this symbol's graph was built from.
    pub fn detail(self, text: &str, repository: &'g RepositoryId) -> Detail {
        let language = self.language();
        let code = self.code_in(text);
        let tree = code.as_ref().and_then(|code| Tree::parse(language.grammar(), code, language.embedded, None).ok());
        let Some(tree) = tree else { return Detail::default() };
        let (first, last) = self.lines();
        let within = tree
            .node(0)
            .descendants()
            .filter(|it| it.line() >= first && tree.line_at(it.end().saturating_sub(1)) <= last);
        let Some(function) = within.into_iter().find(|it| it.get("body").is_some()) else { return Detail::default() };
        let mut reader = Reader {
            function: self,
            repository,
            variables: BTreeMap::new(),
            flows: BTreeSet::new(),
            detail: Detail::default(),
        };
        reader.read(function);
        let flow =
            |(line, from, to, reason)| Edge { line: Some(line), ..Edge::exact(EdgeKind::FlowsTo, from, to, reason) };
        reader.detail.edges.extend(reader.flows.into_iter().map(flow));
        reader.detail
    }
}

impl<'g> Reader<'g> {
    fn add_node(&mut self, kind: SymbolKind, name: &str, line: u32) -> NodeId {
        let function = self.function;
        let qualified_name = format!("{}.{name}", self.function.qualified_name());
        let twins = self.detail.nodes.iter().filter(|node| node.qualified_name == qualified_name).count() as u32;
        let id =
            NodeId::symbol(self.repository, function.path(), kind, &qualified_name, function.overload() << 16 | twins);
        let path = Some(function.path().into());
        let lines = Some(line);
        self.detail.nodes.push(GraphNode {
            id,
            kind: kind.into(),
            name: name.into(),
            qualified_name,
            path,
            start_line: lines,
            end_line: lines,
            confidence: 1.0,
            ..GraphNode::default()
        });
        self.detail.edges.push(Edge::exact(EdgeKind::Contains, function.id(self.repository), id, "defined inside"));
        id
    }

    fn variable(&mut self, name: Node<'_>) -> NodeId {
        let id = self
            .variables
            .get(name.text())
            .copied()
            .unwrap_or_else(|| self.add_node(SymbolKind::Variable, name.text(), name.line()));
        self.variables.insert(name.text().into(), id);
        id
    }

    fn flow(&mut self, from: Node<'_>, to: NodeId, reason: &'static str) {
        let sources = identifiers(from).filter_map(|name| Some((name.line(), *self.variables.get(name.text())?)));
        self.flows.extend(
            sources
                .filter(|&(_, source)| source != to)
                .map(|(line, source)| (line, source, to, reason))
                .collect::<Vec<_>>(),
        );
    }

    fn read(&mut self, function: Node<'_>) {
        let mut assignments = Vec::new();
        for node in function.descendants() {
            if matches!(node.role(), "parameters" | "parameter" | "receiver") && node.parent().kind() != "call" {
                declared(node).for_each(|name| _ = self.variable(name));
            } else if let Some((_, target, value)) = ASSIGNMENTS.iter().find(|(kinds, ..)| kinds.contains(&node.kind()))
            {
                let value = if value.is_empty() { node.first() } else { node.get(value) };
                assignments
                    .extend(node.get(target).into_iter().flat_map(declared).map(|name| (self.variable(name), value)));
            }
        }
        for (variable, value) in assignments.into_iter().filter_map(|(variable, value)| Some((variable, value?))) {
            self.flow(value, variable, "assigned from");
        }
        let calls: Vec<Link<'g>> =
            self.function.outgoing().into_iter().filter(|link| link.kind == EdgeKind::Calls).collect();
        for node in function.descendants() {
            if let Some(condition) = condition_of(node) {
                let id = self.add_node(SymbolKind::Condition, &spelled(condition), condition.line());
                self.flow(condition, id, "tested");
            }
            let Some(arguments) = node.get("arguments") else { continue };
            let name = node
                .descendants()
                .take_while(|&it| it != arguments)
                .filter(|it| it.kind().ends_with("identifier"))
                .last();
            for call in calls
                .iter()
                .filter(|call| name.is_some_and(|name| name.line() == call.line && call.other.is_called(name.text())))
            {
                let callee = call.other.id(self.repository);
                let terms = guard(node, function);
                self.flow(arguments, callee, "passed as an argument");
                self.detail.guards.extend((!terms.is_empty()).then(|| ((callee, call.line), terms.join(" and "))));
            }
        }
    }
}
