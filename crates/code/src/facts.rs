//! What one file says, in terms that are the same for every language.
//!
//! Facts depend on the file's content alone, so they are cached by content hash. Local variables are
//! already replaced by the expressions they hold; every other name is left for the resolver.

use crate::contract::{CallShape, Contract, Keyword};
use crate::name::{Key, Name};
use serde::{Deserialize, Serialize};
use sightline_model::SymbolKind;

/// Raise this when extraction or these types change: it keys the stored facts.
pub const FACTS_VERSION: i32 = 7;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct FileFacts {
    /// In source order; the first is the file itself.
    pub(crate) defs: Vec<Def>,
    pub(crate) exprs: Vec<Expr>,
    pub(crate) lists: Vec<ExprId>,
    /// Sorted by owner and name.
    pub(crate) members: Vec<Member>,
    pub(crate) sites: Vec<Site>,
    /// Each is kept once, however many sites have it.
    pub(crate) shapes: Vec<CallShape>,
    pub(crate) keywords: Vec<Keyword>,
    pub(crate) imported_names: Vec<ImportedName>,
    pub(crate) conversions: Vec<Conversion>,
    /// The fields that are private or protected, each after its class.
    pub(crate) guarded_fields: Vec<(DefId, Name)>,
    /// Module specifiers, as `Expr::Import` refers to them.
    pub(crate) specifiers: Vec<Box<str>>,
    pub(crate) dependencies: Vec<Dependency>,
    pub(crate) routes: Vec<Route>,
    pub(crate) requests: Vec<Request>,
    pub(crate) subscriptions: Vec<Subscription>,
    pub(crate) package: Option<Box<str>>,
    /// A component's script is TypeScript, and not JavaScript.
    pub(crate) has_typed_script: bool,
    /// The name of the language that read it, which for a script the path does not tell.
    pub(crate) language: Name,
    /// The first line with a syntax error; the facts around it still hold.
    pub first_error: Option<u32>,
}

impl FileFacts {
    pub(crate) fn def(&self, id: DefId) -> &Def {
        &self.defs[id.0 as usize]
    }

    pub(crate) fn def_ids(&self) -> impl Iterator<Item = DefId> + use<> {
        (0..self.defs.len() as u32).map(DefId)
    }

    /// Takes a definition from another version of this file.
    pub(crate) fn counterpart(&self, def: &Def) -> Option<&Def> {
        self.defs.iter().find(|it| it.key == def.key)
    }

    /// The `Cart` of `shop.Cart[int]`.
    pub(crate) fn last_name(&self, id: ExprId) -> Option<Name> {
        match self.expr(id) {
            Expr::Free { name, .. } | Expr::Member { name, .. } => Some(name),
            Expr::Def(def) => Some(Name::of(&self.def(def).name)),
            Expr::Apply { of, .. } | Expr::Index { of, .. } => self.last_name(of),
            _ => None,
        }
    }

    pub(crate) fn expr(&self, id: ExprId) -> Expr {
        self.exprs[id.0 as usize]
    }

    pub(crate) fn list(&self, list: List) -> &[ExprId] {
        &self.lists[list.start as usize..(list.start + list.len) as usize]
    }

    pub(crate) fn shape(&self, site: &Site) -> CallShape {
        self.shapes[site.shape.0 as usize]
    }

    pub(crate) fn keywords(&self, list: List) -> &[Keyword] {
        &self.keywords[list.start as usize..(list.start + list.len) as usize]
    }

    pub(crate) fn members_of(&self, owner: DefId) -> &[Member] {
        let rest = &self.members[self.members.partition_point(|member| member.owner < owner)..];
        &rest[..rest.partition_point(|member| member.owner == owner)]
    }

    pub(crate) fn members_named(&self, owner: DefId, name: Name) -> &[Member] {
        let rest = &self.members[self.members.partition_point(|member| (member.owner, member.name) < (owner, name))..];
        &rest[..rest.iter().take_while(|member| member.owner == owner && member.name == name).count()]
    }

    /// The nearest definition, from `id` outwards, that is a node of the graph.
    pub(crate) fn enclosing_symbol(&self, mut id: DefId) -> DefId {
        while !self.def(id).is(Flags::SYMBOL) {
            id = self.def(id).parent;
        }
        id
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct DefId(pub u32);

impl DefId {
    pub const FILE: DefId = DefId(0);
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct ExprId(pub u32);

impl ExprId {
    pub const UNKNOWN: ExprId = ExprId(0);
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct List {
    pub start: u32,
    pub len: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Def {
    pub kind: DefKind,
    pub flags: Flags,
    pub parent: DefId,
    pub name: Box<str>,
    pub qualified_name: Box<str>,
    /// Tells apart definitions that share a kind and a qualified name.
    pub overload: u32,
    /// Identifies the definition within its file, whatever is added around it.
    pub key: Key,
    pub start_line: u32,
    pub end_line: u32,
    pub signature: Box<str>,
    /// Parameter types, without the receiver.
    pub params: List,
    pub required_params: u8,
    /// A function's result, an alias's meaning, or the type that an extension extends.
    pub result: ExprId,
    pub type_params: List,
    /// Supertypes; for an extension, the trait it implements.
    pub bases: List,
    /// The type that its surroundings expect of a closure.
    pub expected: ExprId,
    /// What an extension function is called on, or what `this` is inside a Kotlin lambda.
    pub receiver: ExprId,
    pub contract: Option<Box<Contract>>,
}

impl Def {
    pub fn is(&self, flags: Flags) -> bool {
        self.flags.0 & flags.0 != 0
    }

    pub fn accepts(&self, arguments: usize) -> bool {
        arguments >= self.required_params as usize
            && (arguments <= self.params.len as usize || self.is(Flags::VARIADIC))
    }

    pub fn is_extension_function(&self) -> bool {
        self.receiver != ExprId::UNKNOWN && self.is(Flags::SYMBOL)
    }

    pub fn expr_ids(&mut self) -> ([&mut ExprId; 3], [&mut List; 3]) {
        (
            [&mut self.result, &mut self.expected, &mut self.receiver],
            [&mut self.params, &mut self.type_params, &mut self.bases],
        )
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum DefKind {
    /// A file, or a module or namespace written inside one.
    #[default]
    Module,
    Class,
    Alias,
    /// One case of an enum.
    Variant,
    /// Members added to a type from outside its definition: an `impl` block, a Go method.
    Extension,
    Function,
    Method,
}

impl DefKind {
    pub fn is_callable(self) -> bool {
        matches!(self, Self::Function | Self::Method)
    }

    /// The `kind` of the graph node.
    pub fn label(self) -> SymbolKind {
        match self {
            Self::Module => SymbolKind::File,
            Self::Class | Self::Alias | Self::Variant | Self::Extension => SymbolKind::Class,
            Self::Function => SymbolKind::Function,
            Self::Method => SymbolKind::Method,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Flags(pub u16);

impl Flags {
    pub const NONE: Flags = Flags(0);
    /// A node of the graph, unlike a closure or an overload's bare signature.
    pub const SYMBOL: Flags = Flags(1);
    pub const INTERFACE: Flags = Flags(1 << 1);
    pub const VARIADIC: Flags = Flags(1 << 2);
    /// Reading it calls it.
    pub const GETTER: Flags = Flags(1 << 3);
    pub const TEST: Flags = Flags(1 << 4);
    pub const FIXTURE: Flags = Flags(1 << 5);
    /// Its result is the type that it proves its first argument to have.
    pub const GUARD: Flags = Flags(1 << 6);
    pub const CONSTRUCTOR: Flags = Flags(1 << 7);
    /// When called through its type, the receiver is the first argument.
    pub const EXPLICIT_RECEIVER: Flags = Flags(1 << 8);
    pub const STATIC: Flags = Flags(1 << 9);
    /// One of the parts of a class, which have the same qualified name.
    pub const PARTIAL: Flags = Flags(1 << 10);
    /// Some `return` in it has a value. That is a matter of its body, and not of its interface.
    pub const RETURNS_VALUE: Flags = Flags(1 << 11);
    /// A build setting decides whether it exists.
    pub const IN_SOME_BUILDS: Flags = Flags(1 << 12);
    /// It exists where a setting is not made, in the place of a twin.
    pub const FALLBACK: Flags = Flags(1 << 13);

    pub fn of_interface(self) -> Flags {
        Flags(self.0 & !Self::RETURNS_VALUE.0)
    }

    pub fn when(self, condition: bool) -> Flags {
        if condition { self } else { Self::NONE }
    }
}

impl std::ops::BitOr for Flags {
    type Output = Flags;

    fn bitor(self, other: Flags) -> Flags {
        Flags(self.0 | other.0)
    }
}

/// Languages keep types, values and methods under separate names; a lookup finds what shares a bit with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Space(u8);

impl Space {
    /// No lookup finds it.
    pub const NONE: Space = Space(0);
    pub const TYPE: Space = Space(1);
    pub const VALUE: Space = Space(2);
    pub const FIELD: Space = Space(4);
    pub const TYPE_OR_VALUE: Space = Space(3);
    pub const TYPE_OR_FIELD: Space = Space(5);
    pub const VALUE_OR_FIELD: Space = Space(6);
    pub const ANY: Space = Space(7);

    pub fn meets(self, other: Space) -> bool {
        self.0 & other.0 != 0
    }
}

/// Values and types share one notation; a type evaluates to a value that `Instance` turns into an object.
#[derive(Clone, Copy, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
pub(crate) enum Expr {
    #[default]
    Unknown,
    /// A value of the named built-in type.
    Literal(Name),
    /// Stands for another expression; gone once extraction ends.
    Same(ExprId),
    /// A name that no local variable binds, as seen from inside `from`.
    Free {
        name: Name,
        space: Space,
        from: DefId,
    },
    /// A name from the language's prelude.
    Builtin(Name),
    Def(DefId),
    Import(u32),
    Member {
        of: ExprId,
        name: Name,
        space: Space,
    },
    Call {
        callee: ExprId,
        args: List,
    },
    New {
        class: ExprId,
        args: List,
    },
    /// `a[b]`: an element, or in some languages a generic type.
    Index {
        of: ExprId,
        args: List,
    },
    /// A type or function with its type arguments.
    Apply {
        of: ExprId,
        args: List,
    },
    Instance(ExprId),
    /// The type of a value.
    TypeOf(ExprId),
    /// The receiver inside a class.
    This(DefId),
    Super(DefId),
    Tuple(List),
    Nth(ExprId, u32),
    /// Any of several values.
    Union(List),
    /// The first of several that says anything.
    First(List),
    /// Parameter types, then the result.
    Signature(List),
    TypeParam {
        name: Name,
        bound: ExprId,
    },
    /// An untyped parameter of a closure.
    Parameter(DefId, u32),
    /// The receiver that its surroundings give a Kotlin lambda.
    Receiver(DefId),
    /// The type that a call expects of one of its arguments.
    Expected {
        call: ExprId,
        position: u32,
    },
    /// A value seen as one variant of its enum.
    View {
        of: ExprId,
        shape: ExprId,
    },
    /// The type that a guard function proves.
    Guarded(ExprId),
    /// A parameter that pytest fills.
    Fixture {
        name: Name,
        from: DefId,
    },
}

impl Expr {
    pub fn operands(&mut self) -> ([Option<&mut ExprId>; 2], Option<&mut List>) {
        use Expr::*;
        match self {
            Same(a) | Instance(a) | TypeOf(a) | Guarded(a) | Nth(a, _) => ([Some(a), None], None),
            Member { of: a, .. } | TypeParam { bound: a, .. } | Expected { call: a, .. } => ([Some(a), None], None),
            Call { callee: a, args } | New { class: a, args } => ([Some(a), None], Some(args)),
            Index { of, args } | Apply { of, args } => ([Some(of), None], Some(args)),
            View { of, shape } => ([Some(of), Some(shape)], None),
            Tuple(list) | Union(list) | First(list) | Signature(list) => ([None, None], Some(list)),
            _ => ([None, None], None),
        }
    }

    pub fn def(&mut self) -> Option<&mut DefId> {
        use Expr::*;
        match self {
            Def(def) | This(def) | Super(def) | Parameter(def, _) | Receiver(def) => Some(def),
            Free { from, .. } | Fixture { from, .. } => Some(from),
            _ => None,
        }
    }
}

/// A name in a module or a type.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Member {
    pub owner: DefId,
    pub name: Name,
    pub space: Space,
    pub reach: Reach,
    pub value: ExprId,
}

/// Who can see a member of a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Reach {
    Everywhere,
    ThisFile,
    OtherFiles,
}

/// A place that calls or mentions something.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Site {
    pub kind: SiteKind,
    pub owner: DefId,
    pub name: Name,
    pub line: u32,
    /// The whole call, or the mentioned value.
    pub expr: ExprId,
    pub shape: ShapeId,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ShapeId(pub u32);

impl ShapeId {
    /// Of what is not written as a call.
    pub const OPEN: ShapeId = ShapeId(0);
}

/// One name in an import or a re-export; or the module, where it is taken whole.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ImportedName {
    pub name: Box<str>,
    pub line: u32,
    /// What it means as a type and as a value. One is enough.
    pub meanings: [ExprId; 2],
}

/// A value that stands where a type is expected.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Conversion {
    pub owner: DefId,
    pub line: u32,
    pub value: ExprId,
    pub expected: ExprId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum SiteKind {
    Call,
    /// A call of whatever a local variable holds.
    VariableCall,
    IndirectCall,
    /// A call that the language makes if there is something to call, as of a Java getter from Kotlin.
    ImpliedCall,
    Mention,
    /// A mention among the arguments of a function that is known to call them.
    Callback,
    Read,
    /// Whatever subscribes to the site's name runs.
    Signal,
}

impl SiteKind {
    /// It names something, and passes it no arguments.
    pub fn only_names(self) -> bool {
        matches!(self, Self::Mention | Self::Callback | Self::Read)
    }
}

/// A function that is stored under a name, to be run by code that never names the function.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Subscription {
    /// A signal, an event or a field.
    pub channel: Name,
    /// For a field, the object that has it.
    pub holder: ExprId,
    pub handler: ExprId,
}

/// An HTTP request that a client makes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Request {
    pub owner: DefId,
    /// As a route's name, with `*` for what is computed: `GET /orders/*`.
    pub name: Box<str>,
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Dependency {
    /// Names the dependency when it lies outside the project.
    pub label: Box<str>,
    pub module: ExprId,
    /// What is taken from the module, which may be a module itself.
    pub item: ExprId,
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Route {
    /// The method and the path: `GET /orders`.
    pub name: Box<str>,
    pub handler: ExprId,
    pub line: u32,
}

impl Route {
    /// The parts of its path. `None` is a parameter.
    pub fn segments(&self) -> impl DoubleEndedIterator<Item = Option<&str>> {
        path_segments(&self.name).map(|it| Some(it).filter(|it| !it.contains(['{', ':', '<', '*', '('])))
    }
}

/// The parts of the path in the name of a route or a request.
pub(crate) fn path_segments(name: &str) -> impl DoubleEndedIterator<Item = &str> {
    name.split_once('/').map_or("", |(_, path)| path).split('/').filter(|it| !it.is_empty())
}
