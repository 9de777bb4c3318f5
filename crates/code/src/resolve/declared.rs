//! What the declarations around a call say of the values that go into it and come out of it.

use super::Resolver;
use super::value::Value;
use crate::contract::Plain;
use crate::facts::{Expr, ExprId};
use crate::name::Name;
use crate::project::{File, Project};
use rustc_hash::{FxHashSet, FxHasher};
use std::hash::{Hash, Hasher};

/// An argument that is made of more expressions than this is not traced.
const MAX_TRACED_EXPRESSIONS: usize = 200;

pub(crate) struct Declared<'p>(Resolver<'p>);

impl<'p> Declared<'p> {
    pub fn new(project: &'p Project, file: &'p File) -> Self {
        Self(Resolver::new(project, file))
    }

    fn value(&mut self, expr: ExprId) -> Value {
        self.0.value(self.0.home.id, expr)
    }

    /// The built-in type that it is declared to have, wherever that is written.
    pub fn type_name(&mut self, expr: ExprId) -> Option<&'static str> {
        let Value::Library(name) = self.value(expr) else { return None };
        self.0.home.language.shapes.plain_name(name)
    }

    /// Whether it can be of that kind, and is known to be of no other. A null is left aside.
    pub fn is_of_kind(&mut self, expr: ExprId, kind: Plain) -> bool {
        let shapes = &self.0.home.language.shapes;
        let value = self.value(expr);
        let kinds = value.alternatives().iter().filter(|it| !it.is_null()).map(|it| match it {
            Value::Library(name) => shapes.kind_of_value(*name),
            _ => None,
        });
        let agreements = kinds.map(|found| found.is_some_and(|found| !found.excludes(kind)));
        agreements.reduce(|a, b| a && b).unwrap_or_default()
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

    /// Whether it is passed to a function of the project that asks for a type which no promise has.
    pub fn is_passed_as_a_plain_value(&mut self, value: ExprId) -> bool {
        let home = self.0.home;
        home.facts.sites.iter().filter(|site| !site.kind.only_names()).any(|site| {
            let (Expr::Call { args, .. } | Expr::New { args, .. }) = home.facts.expr(site.expr) else { return false };
            let Some(position) = home.facts.list(args).iter().position(|&it| it == value) else { return false };
            let wanted = self.0.expected_argument(home.id, site.expr, position);
            wanted.alternatives().iter().all(|it| self.rules_out_promises(it))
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
