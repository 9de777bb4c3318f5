//! Shorthands with which languages build expressions.

use super::Builder;
use crate::facts::{Expr, ExprId, List, Space};
use crate::name::Name;
use crate::syntax::Node;

/// Something that has an expression. A missing node has the unknown one, so broken source needs no special care.
pub(crate) trait Operand: Copy {
    fn id(self) -> ExprId;
}

impl Operand for ExprId {
    fn id(self) -> ExprId {
        self
    }
}

impl Operand for Node<'_> {
    fn id(self) -> ExprId {
        ExprId(self.index)
    }
}

impl<T: Operand> Operand for Option<T> {
    fn id(self) -> ExprId {
        self.map_or(ExprId::UNKNOWN, Operand::id)
    }
}

impl<'t> Builder<'t> {
    pub fn set(&mut self, node: Node<'t>, expr: Expr) {
        self.facts.exprs[node.index as usize] = expr;
    }

    pub fn same(&mut self, node: Node<'t>, value: impl Operand) {
        self.set(node, Expr::Same(value.id()));
    }

    pub fn literal(&mut self, node: Node<'t>, type_name: &str) {
        self.set(node, Expr::Literal(Name::of(type_name)));
    }

    pub fn add(&mut self, expr: Expr) -> ExprId {
        self.facts.exprs.push(expr);
        ExprId(self.facts.exprs.len() as u32 - 1)
    }

    pub fn list<T: Operand>(&mut self, items: impl IntoIterator<Item = T>) -> List {
        let start = self.facts.lists.len() as u32;
        self.facts.lists.extend(items.into_iter().map(Operand::id));
        List { start, len: self.facts.lists.len() as u32 - start }
    }

    /// Makes an identifier stand for whatever its name means there.
    pub fn identifier(&mut self, node: Node<'t>, space: Space) {
        self.identifier_spelled(node, node.text(), space);
    }

    pub fn identifier_spelled(&mut self, node: Node<'t>, name: &str, space: Space) {
        self.refer(node.id(), name, space, node.start(), true);
    }

    /// What `name` means at a byte position.
    pub fn name(&mut self, name: &str, space: Space, at: u32) -> ExprId {
        let id = self.add(Expr::Unknown);
        self.refer(id, name, space, at, true);
        id
    }

    /// What the local variable `name` holds at a byte position, if there is one.
    pub fn earlier_value(&mut self, name: &str, at: u32) -> ExprId {
        self.local_or_unknown(name, Space::VALUE, at)
    }

    pub fn local_or_unknown(&mut self, name: &str, space: Space, at: u32) -> ExprId {
        let id = self.add(Expr::Unknown);
        self.refer(id, name, space, at, false);
        id
    }

    /// Whether a local that is bound so far, and in no other space, has that name at a byte position.
    pub fn has_local_in_just(&self, name: &str, space: Space, at: u32) -> bool {
        self.locals.has(Name::of(name), space, at)
    }

    fn refer(&mut self, id: ExprId, name: &str, space: Space, at: u32, may_be_free: bool) {
        let name = Name::of(name);
        let current = self.current();
        // Defaults, annotations and supertypes belong to the scope around the definition.
        let from = if at < self.place(current).body_range().start { self.def(current).parent } else { current };
        if may_be_free {
            self.facts.exprs[id.0 as usize] = Expr::Free { name, space, from };
        }
        self.locals.note_use(id, name, space, at, from);
    }

    pub fn access(&mut self, of: impl Operand, name: &str, space: Space) -> ExprId {
        self.add(Expr::Member { of: of.id(), name: Name::of(name), space })
    }

    /// The result of a method that a value may have, as behind C++'s `->`; or else the value itself.
    pub fn through_if_any(&mut self, value: impl Operand, method: &str) -> ExprId {
        let result = self.through(value, &[method]);
        self.first([result, value.id()])
    }

    pub fn type_of(&mut self, value: impl Operand) -> ExprId {
        self.add(Expr::TypeOf(value.id()))
    }

    /// The result of calling methods in turn, as the language does behind `for` or `await`.
    pub fn through(&mut self, receiver: impl Operand, methods: &[&str]) -> ExprId {
        methods.iter().fold(receiver.id(), |value, method| {
            let callee = self.access(value, method, Space::VALUE);
            self.through_call(callee)
        })
    }

    /// The result of calling a value, with no site to show for it.
    pub fn through_call(&mut self, callee: impl Operand) -> ExprId {
        self.add(Expr::Call { callee: callee.id(), args: List::default() })
    }

    /// Makes `node` a call, and tells the closures among its arguments what is expected of them.
    pub fn call(&mut self, node: Node<'t>, callee: impl Operand, arguments: impl IntoIterator<Item = Node<'t>>) {
        let args = self.arguments(node, arguments);
        self.set(node, Expr::Call { callee: callee.id(), args });
    }

    pub fn construct(&mut self, node: Node<'t>, class: impl Operand, arguments: impl IntoIterator<Item = Node<'t>>) {
        let args = self.arguments(node, arguments);
        self.set(node, Expr::New { class: class.id(), args });
    }

    fn arguments(&mut self, call: Node<'t>, arguments: impl IntoIterator<Item = Node<'t>>) -> List {
        let list = self.list(arguments);
        for position in 0..list.len {
            let argument = self.tree.node(self.facts.lists[(list.start + position) as usize].0);
            if matches!(
                argument.kind(),
                "lambda"
                    | "lambda_expression"
                    | "closure_expression"
                    | "arrow_function"
                    | "function_expression"
                    | "object"
                    | "lambda_literal"
                    | "anonymous_function"
                    | "implicit_object_creation_expression"
                    | "declaration_expression"
            ) {
                let expected = self.add(Expr::Expected { call: call.id(), position });
                self.expectations.entry(argument.index).or_insert(expected);
            }
        }
        list
    }

    pub fn expected_of(&self, node: Node<'t>) -> Option<ExprId> {
        self.expectations.get(&node.index).copied()
    }

    pub fn instance(&mut self, of_type: impl Operand) -> ExprId {
        match of_type.id() {
            ExprId::UNKNOWN => ExprId::UNKNOWN,
            of_type => self.add(Expr::Instance(of_type)),
        }
    }

    pub fn apply(&mut self, of: impl Operand, args: impl IntoIterator<Item = impl Operand>) -> ExprId {
        let args = self.list(args);
        self.add(Expr::Apply { of: of.id(), args })
    }

    /// A generic type of the prelude, with these type arguments.
    pub fn builtin(&mut self, name: &str, args: impl IntoIterator<Item = impl Operand>) -> ExprId {
        let of = self.add(Expr::Builtin(Name::of(name)));
        self.apply(of, args)
    }

    /// An object of a generic prelude type that holds these values.
    pub fn container(&mut self, name: &str, contents: &[ExprId]) -> ExprId {
        let types: Vec<ExprId> = contents.iter().map(|&value| self.add(Expr::TypeOf(value))).collect();
        let container = self.builtin(name, types);
        self.instance(container)
    }

    pub fn union(&mut self, values: impl IntoIterator<Item = impl Operand>) -> ExprId {
        // Data tables have thousands of entries; dispatch tables do not.
        let list = self.list(values.into_iter().take(64));
        self.add(if list.len == 1 { Expr::Same(self.facts.lists[list.start as usize]) } else { Expr::Union(list) })
    }

    pub fn first<const N: usize>(&mut self, choices: [ExprId; N]) -> ExprId {
        let list = self.list(choices.into_iter().filter(|&choice| choice != ExprId::UNKNOWN));
        self.add(if list.len == 1 { Expr::Same(self.facts.lists[list.start as usize]) } else { Expr::First(list) })
    }

    pub fn tuple(&mut self, items: impl IntoIterator<Item = impl Operand>) -> ExprId {
        let list = self.list(items.into_iter().take(64));
        self.add(Expr::Tuple(list))
    }

    pub fn nth(&mut self, of: impl Operand, position: usize) -> ExprId {
        self.add(Expr::Nth(of.id(), position as u32))
    }

    pub fn index(&mut self, of: impl Operand) -> ExprId {
        self.add(Expr::Index { of: of.id(), args: List::default() })
    }

    /// A function type, from the types of its parameters and result.
    pub fn signature<T: Operand>(&mut self, params: impl IntoIterator<Item = T>, result: impl Operand) -> ExprId {
        let list = self.list(params.into_iter().map(Operand::id).chain([result.id()]));
        self.add(Expr::Signature(list))
    }
}
