//! What the declarations around a call say of the values that go into it and come out of it.

use super::Resolver;
use super::value::Value;
use crate::contract::Plain;
use crate::facts::{Expr, ExprId};
use crate::name::Name;
use crate::project::{DefRef, File, Project};
use rustc_hash::{FxHashSet, FxHasher};
use std::hash::{Hash, Hasher};

/// An argument that is made of more expressions than this is not traced.
const MAX_TRACED_EXPRESSIONS: usize = 200;

/// In Java.
const TYPES_OF_A_STRING: &str = "String CharSequence Comparable Constable ConstantDesc Object Serializable";

pub(crate) struct Declared<'p>(Resolver<'p>);

impl<'p> Declared<'p> {
    pub fn new(project: &'p Project, file: &'p File) -> Self {
        Self(Resolver::new(project, file))
    }

    fn value(&mut self, expr: ExprId) -> Value {
        self.0.value(self.0.home.id, expr)
    }

    /// A library's value goes by the last name that led to it, and in `path.to_str().unwrap()` the one before says more.
    fn unwrapped_value(&mut self, expr: ExprId) -> Value {
        match (self.value(expr), self.0.expr(expr)) {
            (Value::Library(name), Expr::Call { callee, .. })
                if name.is_among("__try expect unwrap")
                    && let Expr::Member { of, .. } = self.0.expr(callee) =>
            {
                self.value(of)
            }
            (value, _) => value,
        }
    }

    /// The built-in type that it is declared to have, wherever that is written.
    pub fn type_name(&mut self, expr: ExprId) -> Option<&'static str> {
        let Value::Library(name) = self.value(expr) else { return None };
        self.0.home.language.shapes.plain_name(name)
    }

    /// Whether it can be of that kind, and is known to be of no other. A null or a function is left aside.
    pub fn is_of_kind(&mut self, expr: ExprId, kind: Plain) -> bool {
        let shapes = &self.0.home.language.shapes;
        let value = self.unwrapped_value(expr);
        let is_data = |it: &&Value| !it.is_null() && !matches!(it, Value::Function(_) | Value::Signature(_));
        let kinds = value.alternatives().iter().filter(is_data).map(|it| match it {
            Value::Library(name) => shapes.kind_of_value(*name),
            _ => None,
        });
        let agreements = kinds.map(|found| found.is_some_and(|found| !found.excludes(kind)));
        agreements.reduce(|a, b| a && b).unwrap_or_default()
    }

    pub fn may_be_null(&mut self, expr: ExprId) -> bool {
        self.value(expr).alternatives().iter().any(Value::is_null)
    }

    /// Whether the type of a function's parameter is one of the project's own.
    pub fn asks_for_own_type(&mut self, function: DefRef, position: usize) -> bool {
        let wanted = self.0.param_type(function, position);
        wanted.without_null().class().is_some_and(|class| !self.0.file(class.file).is_prelude())
    }

    /// In Java: whether the argument's class is known, and is none that the parameter takes.
    pub fn is_of_other_class(&mut self, expr: ExprId, function: DefRef, position: usize) -> bool {
        let shapes = &self.0.home.language.shapes;
        match (self.value(expr), self.0.param_type(function, position)) {
            (Value::Object(given, _), Value::Object(wanted, _)) => self.are_unrelated(given, wanted),
            (Value::Object(..), Value::Library(plain)) => shapes.plain_name(plain).is_some(),
            (Value::Library(given), Value::Library(wanted)) if given == Name::of("String") => {
                !wanted.is_among(TYPES_OF_A_STRING)
            }
            (Value::Library(plain), Value::Object(wanted, _)) => {
                shapes.plain_name(plain).is_some() && !self.0.file(wanted.file).is_prelude()
            }
            _ => false,
        }
    }

    /// The prelude leaves supertypes out, so two of its classes count as related if they have any in common.
    fn are_unrelated(&mut self, given: DefRef, wanted: DefRef) -> bool {
        let mut ancestors =
            |class| -> Vec<DefRef> { self.0.hierarchy(class).holders.iter().map(|it| it.def).collect() };
        let of_given = ancestors(given);
        let of_wanted = ancestors(wanted);
        let is_standard = |class: DefRef| self.0.file(class.file).is_prelude();
        let is_vague = |class: DefRef| Name::of(&self.0.def(class).name).is_among("__Opaque Iterable");
        match is_standard(wanted) {
            _ if is_vague(given) || is_vague(wanted) => false,
            true => is_standard(given) && !of_given.iter().any(|it| of_wanted.contains(it)),
            // A subtype may have been narrowed to.
            false => !of_given.contains(&wanted) && !of_wanted.contains(&given),
        }
    }

    /// A hash of how an expression is made and of the type of each part. While that stays, so does its own type.
    pub fn trace(&mut self, expr: ExprId) -> Option<u64> {
        let facts = &self.0.home.facts;
        let mut hasher = FxHasher::default();
        let mut pending = vec![Some(expr).filter(|&it| self.value(it).is_known())?];
        let mut met = FxHashSet::default();
        while let Some(id) = pending.pop() {
            let mut part = facts.expr(id);
            std::mem::discriminant(&part).hash(&mut hasher);
            if let Expr::Free { name, .. } | Expr::Member { name, .. } = part {
                name.hash(&mut hasher);
            }
            let value = self.value(id);
            if matches!(value, Value::Library(name) if self.is_from_generated_code(name)) {
                return None;
            }
            self.hash_type(&value, &mut hasher);
            if met.insert(id) {
                let (operands, list) = part.operands();
                pending.extend(operands.into_iter().flatten().map(|it| *it));
                pending.extend(list.map_or(&[][..], |it| facts.list(*it)));
            }
            if met.len() > MAX_TRACED_EXPRESSIONS {
                return None;
            }
        }
        Some(hasher.finish())
    }

    /// Such code is not parsed, so a change of its types goes unseen.
    fn is_from_generated_code(&self, name: Name) -> bool {
        self.0.home.language.shapes.plain_name(name).is_none() && self.0.may_be_unparsed(name)
    }

    /// By names, which two versions of the project have in common.
    fn hash_type(&self, value: &Value, hasher: &mut FxHasher) {
        std::mem::discriminant(value).hash(hasher);
        let parts = match value {
            Value::Library(name) | Value::Standard(name) => return name.hash(hasher),
            Value::Object(class, parts) => {
                self.0.def(*class).key.hash(hasher);
                parts
            }
            Value::Tuple(parts) | Value::Union(parts) => parts,
            _ => return,
        };
        parts.iter().for_each(|part| self.hash_type(part, hasher));
    }

    /// Whether it is passed to a function of the project, or stored, where a type is asked for that no promise has.
    pub fn is_taken_as_a_plain_value(&mut self, value: ExprId) -> bool {
        let facts = &self.0.home.facts;
        let mut places = facts.conversions.iter().filter(|it| it.value == value).map(|it| it.expected);
        let mut calls = facts.sites.iter().filter(|site| !site.kind.only_names()).map(|site| site.expr);
        places.any(|place| self.is_no_promise(place)) || calls.any(|call| self.passes_as_a_plain_value(call, value))
    }

    /// Whether a place is declared to hold something that no promise passes for.
    pub fn is_no_promise(&mut self, place: ExprId) -> bool {
        let wanted = self.value(place);
        self.rules_out_promises(wanted.without_null())
    }

    fn passes_as_a_plain_value(&mut self, call: ExprId, value: ExprId) -> bool {
        let home = self.0.home;
        let (Expr::Call { args, .. } | Expr::New { args, .. }) = home.facts.expr(call) else { return false };
        let Some(position) = home.facts.list(args).iter().position(|&it| it == value) else { return false };
        match self.0.expected_argument(home.id, call, position) {
            Value::Unknown | Value::Param(_) => self.is_typed_by_its_receiver(call, position),
            wanted => wanted.alternatives().iter().all(|it| self.rules_out_promises(it)),
        }
    }

    /// In `subscriber.next(value)`, the type that is asked for is the subscriber's, and does not follow the argument.
    fn is_typed_by_its_receiver(&mut self, call: ExprId, position: usize) -> bool {
        let Expr::Call { callee, .. } = self.0.expr(call) else { return false };
        let Value::Function(function) = self.value(callee) else { return false };
        function.overloads.iter().all(|overload| {
            let class = self.0.parent(overload.def);
            let file = self.0.file(class.file);
            let Value::Param(wanted) = self.0.param_type(overload.def, position) else { return false };
            !file.is_prelude() && file.facts.list(self.0.def(class).type_params).contains(&wanted.expr)
        })
    }

    fn rules_out_promises(&mut self, wanted: &Value) -> bool {
        match wanted {
            Value::Library(name) => self.0.home.language.shapes.plain_name(*name).is_some(),
            Value::Signature(_) => true,
            Value::Object(class, _) if !self.0.file(class.file).is_prelude() => {
                let members = self.0.all_member_names(*class);
                !members.is_empty() && !members.iter().any(|it: &Name| it.is_among("then __await__ poll"))
            }
            _ => false,
        }
    }
}
