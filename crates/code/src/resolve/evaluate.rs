//! The value of each kind of expression.

use super::Resolver;
use super::value::{ExprRef, Function, Value, Values};
use crate::facts::{DefKind, Expr, ExprId, Flags, List, Space};
use crate::name::Name;
use crate::project::{DefRef, FileId};

impl Resolver<'_> {
    pub(super) fn value(&mut self, file: FileId, expr: ExprId) -> Value {
        if expr == ExprId::UNKNOWN {
            return Value::Unknown;
        }
        let at = ExprRef { file, expr };
        let known =
            if file == self.home.id { self.home_values[expr.0 as usize].as_ref() } else { self.other_values.get(&at) };
        if let Some(known) = known {
            return known.clone();
        }
        // An expression that depends on itself finds this.
        self.remember(at, Value::Unknown);
        let value = self.nested(|this| this.evaluate(at));
        if value.is_too_large() {
            return Value::Unknown;
        }
        self.remember(at, value.clone());
        value
    }

    fn remember(&mut self, at: ExprRef, value: Value) {
        if at.file == self.home.id {
            self.home_values[at.expr.0 as usize] = Some(value);
        } else {
            self.other_values.insert(at, value);
        }
    }

    pub(super) fn values(&mut self, file: FileId, list: List) -> Values {
        self.file(file).facts.list(list).iter().map(|&item| self.value(file, item)).collect()
    }

    pub(super) fn instances(&mut self, file: FileId, list: List) -> Values {
        let types = self.values(file, list);
        types.iter().map(|of_type| self.instance(of_type)).collect()
    }

    fn evaluate(&mut self, at: ExprRef) -> Value {
        let file = at.file;
        let def = |def| DefRef { file, def };
        match self.file(file).facts.expr(at.expr) {
            Expr::Unknown => Value::Unknown,
            Expr::Literal(name) => Value::Library(name),
            Expr::Same(other) => self.value(file, other),
            Expr::Free { name, space, from } => {
                let found = self.free_name(def(from), name, space).or_else(|| {
                    let property = self.space_of_called_property(file, space)?;
                    self.free_name(def(from), name, property).filter(|it| !matches!(it, Value::Module(_)))
                });
                found.map_or(Value::Library(name), |it| self.read_getters(it))
            }
            Expr::Builtin(name) => self.builtin(file, name, Space::ANY).unwrap_or_default(),
            Expr::Def(id) => self.definition(def(id)),
            Expr::Import(specifier) => self.import(file, specifier),
            Expr::Member { of, name, space } => {
                let of = self.value(file, of);
                let member = match self.member_or_extension(file, &of, name, space) {
                    Value::Unknown if let Some(property) = self.space_of_called_property(file, space) => {
                        self.member_or_extension(file, &of, name, property)
                    }
                    member => member,
                };
                self.read_getters(member)
            }
            Expr::Call { callee, args } => {
                let callee = self.callee(file, callee, args);
                self.call(&callee, file, args)
            }
            Expr::New { class, args } => match self.value(file, class) {
                Value::Function(constructor) => Value::object(constructor.overloads[0].def),
                class if class.is_library() => self.instance(&class),
                class => self.call(&class, file, args),
            },
            Expr::Index { of, args } => {
                let of = self.value(file, of);
                self.index(&of, file, args)
            }
            Expr::Apply { of, args } => {
                let of = self.value(file, of);
                self.apply(of, file, args)
            }
            Expr::Instance(of_type) => {
                let of_type = self.value(file, of_type);
                self.instance(&of_type)
            }
            Expr::TypeOf(value) => Value::type_of(self.value(file, value)),
            Expr::This(class) => Value::This(def(class)),
            Expr::Super(class) => Value::Super(def(class)),
            Expr::Tuple(items) => Value::Tuple(self.values(file, items)),
            Expr::Nth(of, position) => {
                let of = self.value(file, of);
                Value::union(of.alternatives().iter().map(|of| match of {
                    Value::Tuple(items) => items.get(position as usize).cloned().unwrap_or_default(),
                    other => self.index(other, file, List::default()),
                }))
            }
            Expr::Union(items) => Value::union(self.values(file, items).iter().cloned()),
            Expr::First(choices) => {
                let choice = self.first_telling(file, choices);
                self.value(file, choice)
            }
            Expr::Signature(parts) => Value::Signature(self.instances(file, parts)),
            Expr::TypeParam { .. } => Value::type_of(Value::Param(at)),
            Expr::Parameter(closure, position) => {
                let (_, params) = self.expected_parameters(def(closure));
                params.get(position as usize).cloned().unwrap_or_default()
            }
            Expr::Receiver(closure) => self.expected_parameters(def(closure)).0,
            Expr::Expected { call, position } => self.expected_argument(file, call, position as usize),
            Expr::View { of, shape } => {
                let of = self.value(file, of);
                let shape = self.value(file, shape);
                self.view(of, &shape)
            }
            Expr::Guarded(guard) => match self.value(file, guard) {
                Value::Function(guard) if self.def(guard.overloads[0].def).is(Flags::GUARD) => {
                    let guard = guard.overloads[0].def;
                    self.value(guard.file, self.def(guard).result)
                }
                _ => Value::Unknown,
            },
            Expr::Fixture { name, from } => self.fixture(def(from), name),
        }
    }

    /// Where no function has a name that is called, a property of that name may hold something to call.
    fn space_of_called_property(&self, file: FileId, space: Space) -> Option<Space> {
        (space == Space::TYPE_OR_VALUE && self.file(file).language.rules.resolves_by_precedence).then_some(Space::FIELD)
    }

    /// What its surroundings give a closure: a receiver, which a signature has as a tuple of one, and parameters.
    fn expected_parameters(&mut self, closure: DefRef) -> (Value, Vec<Value>) {
        let expected = self.value(closure.file, self.def(closure).expected);
        let signature = self.signature_of(closure.file, &expected).unwrap_or_default();
        match signature.split_last().map_or(&[][..], |(_, params)| params) {
            [Value::Tuple(receiver), params @ ..] if self.file(closure.file).language.rules.has_receiver_scopes => {
                (receiver[0].clone(), params.to_vec())
            }
            params => (Value::Unknown, params.to_vec()),
        }
    }

    /// The first choice that leads into the project, or else the first that is known at all.
    pub(super) fn first_telling(&mut self, file: FileId, choices: List) -> ExprId {
        let mut fallback = None;
        for &choice in self.file(file).facts.list(choices) {
            match self.value(file, choice) {
                Value::Unknown => {}
                value if value.is_library() => fallback = fallback.or(Some(choice)),
                _ => return choice,
            }
        }
        fallback.unwrap_or_default()
    }

    fn definition(&mut self, def: DefRef) -> Value {
        match self.def(def).kind {
            DefKind::Module => Value::Module(self.file(def.file).module(def.def)),
            DefKind::Class | DefKind::Alias | DefKind::Variant => Value::type_of(Value::object(def)),
            DefKind::Extension => Value::type_of(self.value(def.file, self.def(def).result)),
            DefKind::Function | DefKind::Method => Value::function(def),
        }
    }

    /// What a value of the given type is.
    pub(super) fn instance(&mut self, of_type: &Value) -> Value {
        match of_type {
            Value::Type(inner) => match &**inner {
                Value::Object(alias, args) if self.def(*alias).kind == DefKind::Alias => {
                    let bindings = self.bind_type_args(*alias, args);
                    self.value(alias.file, self.def(*alias).result).substitute(&bindings)
                }
                other => other.clone(),
            },
            Value::Library(name) | Value::Standard(name) => Value::Library(*name),
            Value::Signature(_) => of_type.clone(),
            Value::Tuple(types) => Value::Tuple(types.iter().map(|of_type| self.instance(of_type)).collect()),
            Value::Union(types) => Value::union(types.iter().map(|of_type| self.instance(of_type))),
            _ => Value::Unknown,
        }
    }

    fn apply(&mut self, of: Value, file: FileId, args: List) -> Value {
        let args = self.instances(file, args);
        match &of {
            Value::Type(inner) => match **inner {
                Value::Object(def, _) => Value::type_of(Value::Object(def, args)),
                _ => of,
            },
            Value::Function(function) => {
                let mut function = Function::clone(function);
                for overload in &mut function.overloads {
                    overload.bindings.params.extend(self.bind_type_args(overload.def, &args).params);
                }
                Value::Function(function.into())
            }
            // A library's generic type over the project's own: most likely a container of the last of them.
            Value::Library(_) | Value::Standard(_) => {
                let contents = args.iter().rfind(|arg| arg.is_known() && !arg.is_library());
                let opaque = self.builtin(file, Name::of("__Opaque"), Space::ANY).map(|it| self.instance(&it));
                match (opaque.and_then(|it| it.class()), contents) {
                    (Some(opaque), Some(contents)) => Value::type_of(Value::Object(opaque, [contents.clone()].into())),
                    _ => of,
                }
            }
            _ => of,
        }
    }

    fn index(&mut self, of: &Value, file: FileId, args: List) -> Value {
        match of {
            Value::Type(_) | Value::Function(_) | Value::Standard(_) => self.apply(of.clone(), file, args),
            Value::Union(values) => Value::union(values.iter().map(|of| self.index(of, file, args))),
            _ => {
                let method = self.member(file, of, Name::INDEX, Space::VALUE);
                self.call(&method, file, args)
            }
        }
    }

    /// `of`, as the struct or variant that a pattern names, keeping its type arguments.
    fn view(&mut self, mut of: Value, shape: &Value) -> Value {
        let shape = self.instance(shape);
        let Some(def) = shape.class() else { return shape };
        let class = if self.def(def).kind == DefKind::Variant { self.parent(def) } else { def };
        for _ in 0..3 {
            match &of {
                Value::Object(found, args) if *found == class => return Value::Object(def, args.clone()),
                Value::Library(_) if self.file(def.file).is_prelude() => return of,
                _ => of = self.dereference(def.file, &of).unwrap_or_default(),
            }
        }
        shape
    }
}
