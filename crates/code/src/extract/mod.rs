//! Source text to facts: one pass over the tree, in which a language describes each node to a `Builder`.
//!
//! The expression of a node has that node's index, so a parent can refer to children not yet visited.

mod compact;
mod expressions;
mod fingerprint;
mod handovers;
mod locals;
mod results;
mod test_cases;

use crate::contract::{CallShape, DescribedCall};
use crate::excerpt::Code;
use crate::facts::*;
use crate::languages::Language;
use crate::name::{Key, Name};
use crate::reparse::LastParse;
use crate::syntax::{Node, TooDeep, Tree};
pub(crate) use expressions::Operand;
pub(crate) use fingerprint::Fingerprint;
use locals::Locals;
use rustc_hash::FxHashMap;
use sightline_model::text::one_line;
use std::ops::Range;
pub use test_cases::TestCase;

pub(crate) const HTTP_METHODS: [&str; 7] = ["get", "post", "put", "patch", "delete", "head", "options"];

pub(crate) fn facts(language: &'static Language, code: &Code<'_>) -> Result<FileFacts, TooDeep> {
    let tree = Tree::parse(language.grammar(), code, language.embedded, None)?;
    Ok(Builder::run(language, &tree).finish(code))
}

/// Facts, and what is needed to tell whether and how each definition and each test changed.
pub(crate) fn outline(
    language: &'static Language,
    code: &Code<'_>,
    last: &mut LastParse,
) -> Result<(FileFacts, Vec<Fingerprint>, Vec<TestCase>), TooDeep> {
    let tree = Tree::parse(language.grammar(), code, language.embedded, Some(last))?;
    let builder = Builder::run(language, &tree);
    let fingerprints = fingerprint::of(&builder, &code.left_out);
    let tests = test_cases::of(&builder);
    Ok((builder.finish(code), fingerprints, tests))
}

/// Macros put what is no syntax into the bodies of sound C functions, so there an error inside one is let pass.
fn first_error(language: &Language, tree: &Tree<'_>) -> Option<u32> {
    if !language.rules.has_prototypes {
        return tree.first_error();
    }
    let is_body = |it: Node<'_>| matches!(it.kind(), "compound_statement" | "preproc_arg");
    let mut errors =
        tree.first_error().into_iter().flat_map(|_| tree.node(0).descendants()).filter(|it| it.kind() == "ERROR");
    errors.find(|it| !it.ancestors().any(is_body)).map(Node::line)
}

/// Where a definition stands in the tree.
#[derive(Clone, Copy)]
pub(crate) struct Place<'t> {
    pub node: Node<'t>,
    /// The node with its decorators or its `export`.
    pub outer: Node<'t>,
    pub name: Option<Node<'t>>,
    pub body: Option<Node<'t>>,
}

impl<'t> Place<'t> {
    pub fn of(node: Node<'t>) -> Self {
        Self { node, outer: node, name: node.get("name"), body: node.get("body") }
    }

    pub fn anonymous(node: Node<'t>) -> Self {
        Self { name: None, ..Self::of(node) }
    }

    /// The bytes in which its parameters are visible.
    pub fn body_range(&self) -> Range<u32> {
        self.body.map_or(self.node.end(), Node::start)..self.node.end()
    }
}

pub(crate) struct Builder<'t> {
    tree: &'t Tree<'t>,
    pub language: &'static Language,
    facts: FileFacts,
    places: Vec<Place<'t>>,
    /// The definitions around the current node, innermost last.
    open: Vec<DefId>,
    locals: Locals,
    /// The byte position of each site.
    site_positions: Vec<u32>,
    returns: Vec<(DefId, ExprId)>,
    expectations: FxHashMap<u32, ExprId>,
    overloads: FxHashMap<Key, u32>,
    /// Those of calls with no keywords.
    plain_shapes: FxHashMap<CallShape, ShapeId>,
    skip_until: u32,
    /// The node at which the macro's body that is being visited ends.
    expansion_end: u32,
}

impl<'t> Builder<'t> {
    fn run(language: &'static Language, tree: &'t Tree<'t>) -> Self {
        let root = tree.node(0);
        let end_line = tree.line_at(tree.text().trim_end_matches('\n').len() as u32);
        let file = Def { flags: Flags::SYMBOL, start_line: 1, end_line, ..Def::default() };
        // Languages add expressions of their own, and the first would otherwise have all of them copied.
        let mut exprs = Vec::with_capacity(tree.len() as usize * 5 / 4);
        exprs.resize(tree.len() as usize, Expr::Unknown);
        let mut builder = Self {
            tree,
            language,
            facts: FileFacts {
                defs: vec![file],
                exprs,
                sites: Vec::with_capacity(tree.len() as usize / 4),
                shapes: vec![CallShape::default()],
                first_error: first_error(language, tree),
                language: Name::of(language.name),
                ..FileFacts::default()
            },
            places: vec![Place { node: root, outer: root, name: None, body: Some(root) }],
            open: vec![DefId::FILE],
            locals: Locals::default(),
            site_positions: Vec::new(),
            returns: Vec::new(),
            expectations: FxHashMap::default(),
            overloads: FxHashMap::default(),
            plain_shapes: FxHashMap::default(),
            skip_until: 0,
            expansion_end: 0,
        };
        for index in 1..tree.len() {
            let node = tree.node(index);
            if index == builder.expansion_end {
                builder.locals.leave_expansion();
            }
            if index >= builder.skip_until && node.is_named() {
                while builder.place(builder.current()).node.after() <= index {
                    builder.open.pop();
                }
                (language.visit)(&mut builder, node);
            }
        }
        for (def, &place) in builder.facts.defs.iter_mut().zip(&builder.places).skip(1) {
            if def.kind != DefKind::Extension {
                def.contract = (language.shapes.contract)(place).map(Box::new);
            }
        }
        builder
    }

    fn finish(mut self, code: &Code<'_>) -> FileFacts {
        self.facts.has_typed_script = code.has_typed_script;
        let mut returns = std::mem::take(&mut self.returns);
        returns.sort_by_key(|&(def, _)| def);
        for group in returns.chunk_by(|a, b| a.0 == b.0) {
            if self.def(group[0].0).result == ExprId::UNKNOWN {
                self.def_mut(group[0].0).result = self.union(group.iter().map(|&(_, value)| value));
            }
        }
        let variables = self.locals.link(&mut self.facts.exprs);
        compact::compact(self.facts, &self.site_positions, &variables)
    }

    /// Leaves the node's descendants unvisited.
    pub fn skip(&mut self, node: Node<'t>) {
        self.skip_until = node.after();
    }

    /// Keeps the variables of a macro's body to this one use of it.
    pub fn enter_expansion(&mut self, body: Node<'t>) {
        self.expansion_end = body.after();
        self.locals.enter_expansion();
    }

    pub fn current(&self) -> DefId {
        self.open[self.open.len() - 1]
    }

    /// The innermost open definition that passes `test`.
    pub fn enclosing(&self, test: impl Fn(&Def) -> bool) -> Option<DefId> {
        self.open.iter().rev().copied().find(|&id| test(self.def(id)))
    }

    pub fn module(&self) -> DefId {
        self.enclosing(|def| def.kind == DefKind::Module).unwrap_or_default()
    }

    pub fn def(&self, id: DefId) -> &Def {
        self.facts.def(id)
    }

    pub fn def_mut(&mut self, id: DefId) -> &mut Def {
        &mut self.facts.defs[id.0 as usize]
    }

    pub fn place(&self, id: DefId) -> Place<'t> {
        self.places[id.0 as usize]
    }

    /// Starts a definition, which stays current until its node ends, and makes it that node's value.
    pub fn open(&mut self, kind: DefKind, flags: Flags, place: Place<'t>) -> DefId {
        self.open_named(kind, flags, place, place.name.map_or("", Node::text))
    }

    pub fn open_named(&mut self, kind: DefKind, mut flags: Flags, place: Place<'t>, name: &str) -> DefId {
        let id = DefId(self.facts.defs.len() as u32);
        let parent = self.current();
        let prefix = &self.def(parent).qualified_name;
        let qualified_name = match (prefix.is_empty(), name.is_empty()) {
            (true, _) => name.into(),
            (_, true) => prefix.clone(),
            _ => [prefix, ".", name].concat().into_boxed_str(),
        };
        if name.is_empty() {
            flags.0 &= !Flags::SYMBOL.0;
        }
        let is_symbol = flags.0 & Flags::SYMBOL.0 != 0;
        let family = Key::root(kind.label().as_str()).child(Name::of(&qualified_name)).mix(u64::from(is_symbol));
        let overload = *self.overloads.entry(family).and_modify(|count| *count += 1).or_default();
        let head = place.name.map_or(u32::MAX, Node::start).min(place.node.start()) as usize
            ..place.body_range().start as usize;
        let head = if is_symbol { self.tree.text().get(head).unwrap_or_default() } else { "" };
        self.facts.defs.push(Def {
            kind,
            flags: flags | Flags::TEST.when(self.def(parent).is(Flags::TEST)),
            parent,
            name: name.into(),
            qualified_name,
            overload,
            key: family.mix(u64::from(overload)),
            start_line: place.outer.line(),
            end_line: self.tree.line_at(place.outer.end().saturating_sub(1).max(place.outer.start())),
            signature: signature_text(head).into(),
            expected: self.expectations.get(&place.node.index).copied().unwrap_or_default(),
            ..Def::default()
        });
        self.places.push(place);
        self.open.push(id);
        // The root's expression is the unknown one, though a namespace may cover the root.
        if place.node.id() != ExprId::UNKNOWN {
            self.set(place.node, Expr::Def(id));
        }
        id
    }

    /// Starts a namespace, which any file may reopen.
    pub fn open_namespace(&mut self, place: Place<'t>, name: &str) {
        self.open_named(DefKind::Module, Flags::NONE, place, name);
    }

    pub fn set_package(&mut self, name: &str) {
        self.facts.package = Some(name.into());
    }

    pub fn package(&self) -> Option<&str> {
        self.facts.package.as_deref()
    }

    /// The innermost open class.
    pub fn class(&self) -> Option<DefId> {
        self.enclosing(|def| def.kind == DefKind::Class)
    }

    pub fn is_in_function(&self) -> bool {
        self.def(self.current()).kind.is_callable()
    }

    pub fn set_params(&mut self, def: DefId, types: Vec<ExprId>, required: usize, variadic: bool) {
        let params = self.list(types);
        let def = self.def_mut(def);
        def.params = params;
        def.required_params = required.min(255) as u8;
        def.flags = def.flags | Flags::VARIADIC.when(variadic);
    }

    pub fn set_bases(&mut self, def: DefId, bases: Vec<ExprId>) {
        self.def_mut(def).bases = self.list(bases);
    }

    pub fn set_type_params(&mut self, def: DefId, params: Vec<ExprId>) {
        self.def_mut(def).type_params = self.list(params);
    }

    /// Declares a type parameter that is visible throughout `within`.
    pub fn type_param(&mut self, name: &str, bound: ExprId, within: Node<'t>) -> ExprId {
        let param = self.add(Expr::TypeParam { name: Name::of(name), bound });
        self.local(name, Space::TYPE, param, within.start()..within.end());
        param
    }

    /// Notes a returned value; they make up the result of a function that declares none.
    pub fn returns(&mut self, value: impl Operand) {
        if let Some(function) = self.enclosing(|def| def.kind.is_callable()) {
            self.def_mut(function).flags = self.def(function).flags | Flags::RETURNS_VALUE;
            self.returns.push((function, value.id()));
        }
    }

    /// Says which type the surroundings expect of `node`, in case it is a closure.
    pub fn expect(&mut self, node: Node<'t>, expected: ExprId) {
        self.expectations.insert(node.index, expected);
    }

    pub fn member(&mut self, owner: DefId, name: &str, space: Space, value: impl Operand) {
        self.member_with_reach(owner, Name::of(name), space, value, Reach::Everywhere);
    }

    pub fn member_with_reach(&mut self, owner: DefId, name: Name, space: Space, value: impl Operand, reach: Reach) {
        self.facts.members.push(Member { owner, name, space, reach, value: value.id() });
    }

    pub fn wildcard(&mut self, from: impl Operand, reach: Reach) {
        self.member_with_reach(self.module(), Name::WILDCARD, Space::ANY, from, reach);
    }

    /// Binds a local name over a range of bytes; of those that cover a use, the latest to start wins.
    pub fn local(&mut self, name: &str, space: Space, value: impl Operand, range: Range<u32>) {
        self.locals.bind(Name::of(name), space, value.id(), range, None, true);
    }

    /// Binds a local function, type or import: calling it is a plain call, not one through a variable.
    pub fn local_item(&mut self, name: &str, space: Space, value: impl Operand, range: Range<u32>) {
        self.locals.bind(Name::of(name), space, value.id(), range, None, false);
    }

    /// Binds a name that the statements of `owner` see, and the functions inside it do not.
    pub fn local_to(&mut self, owner: DefId, name: &str, value: impl Operand, range: Range<u32>) {
        self.locals.bind(Name::of(name), Space::ANY, value.id(), range, Some(owner), false);
    }

    pub fn import(&mut self, specifier: &str) -> ExprId {
        self.facts.specifiers.push(specifier.into());
        self.add(Expr::Import(self.facts.specifiers.len() as u32 - 1))
    }

    pub fn depends(&mut self, at: Node<'t>, label: &str, module: ExprId, item: ExprId) {
        self.facts.dependencies.push(Dependency { label: label.into(), module, item, line: at.line() });
    }

    pub fn imports(&mut self, name: &str, at: Node<'t>, meanings: [ExprId; 2]) {
        self.facts.imported_names.push(ImportedName { name: name.into(), line: at.line(), meanings });
    }

    pub fn conversion(&mut self, value: Node<'t>, expected: ExprId) {
        let owner = self.facts.enclosing_symbol(self.current());
        self.facts.conversions.push(Conversion { owner, line: value.line(), value: value.id(), expected });
    }

    pub fn guarded_field(&mut self, name: Node<'t>) {
        self.facts.guarded_fields.push((self.current(), Name::of(name.unquoted())));
    }

    pub fn route(&mut self, at: Node<'t>, method: &str, path: &str, handler: ExprId) {
        let name = format!("{} /{}", method.to_uppercase(), path.trim_start_matches(['^', '/']).trim_end_matches('$'));
        self.facts.routes.push(Route { name: name.into(), handler, line: at.line() });
    }

    /// Records that `call`, a `Call` or `New`, is written with the name `name`.
    pub fn call_site(&mut self, name: Node<'t>, call: impl Operand) {
        self.site(SiteKind::Call, name, call.id());
        self.note_request(name, call.id());
    }

    /// Records a call that the language makes under another name than the one written at `at`.
    pub fn implied_call_site(&mut self, at: Node<'t>, name: &str, call: ExprId) {
        self.site_named(SiteKind::ImpliedCall, at, name, call);
    }

    /// Records a call that is certain to happen, but not by naming its target: `f.call(this)`.
    pub fn indirect_call_site(&mut self, name: Node<'t>, call: impl Operand) {
        self.site(SiteKind::IndirectCall, name, call.id());
    }

    /// Records a member access, in case the member is a property.
    pub fn property_read(&mut self, name: Node<'t>, value: impl Operand) {
        self.site(SiteKind::Read, name, value.id());
    }

    /// Records a value that is passed or stored, in case it is a function, a type or a property.
    pub fn mention(&mut self, name: Node<'t>, value: impl Operand) {
        let kind = if handovers::is_callback(name) { SiteKind::Callback } else { SiteKind::Mention };
        self.site(kind, name, value.id());
    }

    fn site(&mut self, kind: SiteKind, name: Node<'t>, expr: ExprId) {
        self.site_named(kind, name, if name.is_leaf() { name.text() } else { "" }, expr);
    }

    fn site_named(&mut self, kind: SiteKind, name: Node<'t>, written: &str, expr: ExprId) {
        let owner = self.facts.enclosing_symbol(self.current());
        let shape = if kind == SiteKind::Call { self.shape_of(expr) } else { ShapeId::OPEN };
        self.facts.sites.push(Site { kind, owner, name: Name::of(written), line: name.line(), expr, shape });
        self.site_positions.push(name.end());
    }

    /// An expression that a language made up has no node, and so no known shape.
    fn shape_of(&mut self, call: ExprId) -> ShapeId {
        if call.0 >= self.tree.len() {
            return ShapeId::OPEN;
        }
        let DescribedCall { mut shape, keywords } = (self.language.shapes.call)(self.tree.node(call.0));
        let next = ShapeId(self.facts.shapes.len() as u32);
        let id = if keywords.is_empty() {
            *self.plain_shapes.entry(shape).or_insert(next)
        } else {
            shape.keywords = List { start: self.facts.keywords.len() as u32, len: keywords.len() as u32 };
            self.facts.keywords.extend(keywords);
            next
        };
        self.facts.shapes.extend((id == next).then_some(shape));
        id
    }
}

fn signature_text(head: &str) -> String {
    // A comment between the header and the body is not part of the signature.
    let is_code = |line: &&str| !line.trim_start().starts_with(['#', '/', '@']);
    let code = head.lines().filter(is_code).fold(String::with_capacity(head.len() + 1), |code, line| code + " " + line);
    let code = code.trim_end();
    one_line(code.strip_suffix("=>").unwrap_or(code).trim_end_matches([':', ';']), 300)
}
