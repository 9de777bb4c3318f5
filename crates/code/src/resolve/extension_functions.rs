//! Functions that are called as members of a type that does not have them, in Kotlin and C#.

use super::Resolver;
use super::value::{Bindings, Function, Overload, Value};
use crate::contract::Visibility;
use crate::facts::{DefId, ExprId, Flags, Space};
use crate::name::Name;
use crate::project::{DefRef, FileId, keys};

/// How well a value suits a function as its receiver, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Suits {
    Exactly,
    AsSubtype,
    AsAnything,
    /// Too little is known of one of the types.
    Perhaps,
}

impl Resolver<'_> {
    pub(super) fn member_or_extension(&mut self, file: FileId, of: &Value, name: Name, space: Space) -> Value {
        let member = self.member(file, of, name, space);
        if !self.file(file).language.rules.has_extension_functions {
            return member;
        }
        let receiver = match of {
            Value::Module(_) | Value::Standard(_) => return member,
            Value::Type(_) if member.is_known() && !member.is_library() => return member,
            Value::Type(_) => &self.instance(of),
            _ => of,
        };
        let is_open = !member.is_known() || member.is_library();
        let worst = if is_open { Suits::Perhaps } else { Suits::AsAnything };
        let extensions = self.extensions_for(file, receiver, name, space, worst);
        let by_file = || extensions.chunk_by(|a, b| a.def.file == b.def.file);
        let is_certain =
            |this: &mut Self| !this.extensions_for(file, receiver, name, space, Suits::AsAnything).is_empty();
        if is_open && by_file().count() > 1 && !is_certain(self) {
            return Value::union(by_file().map(|overloads| Value::of_overloads(overloads.to_vec())));
        }
        with_overloads(Some(member), extensions).unwrap_or_default()
    }

    /// What a bare name finds on `this`.
    pub(super) fn implicit_member(&mut self, file: FileId, this: &Value, name: Name, space: Space) -> Option<Value> {
        let member = self.declared_member(this, this, name, space, false);
        if !self.file(file).language.rules.has_receiver_lambdas || space == Space::TYPE {
            return member;
        }
        with_overloads(member, self.extensions_for(file, this, name, space, Suits::AsAnything))
    }

    /// What a bare name finds on the receiver of a Kotlin function or lambda.
    pub(super) fn name_in_receiver(&mut self, function: DefRef, name: Name, space: Space) -> Option<Value> {
        let declared = Some(self.def(function).receiver).filter(|&it| it != ExprId::UNKNOWN && space != Space::TYPE)?;
        let receiver = match self.value(function.file, declared) {
            Value::Unknown => return None,
            Value::Library(_) if name.is_among("equals hashCode toString") => return Some(Value::Library(name)),
            Value::Type(object) => Value::clone(&object),
            Value::Param(param) if self.bound_of(param).is_known() => self.bound_of(param),
            receiver => receiver,
        };
        self.implicit_member(function.file, &receiver, name, space)
    }

    fn extensions_for(
        &mut self,
        file: FileId,
        receiver: &Value,
        name: Name,
        space: Space,
        worst: Suits,
    ) -> Vec<Overload> {
        let mut found: Vec<(Suits, bool, Overload)> = Vec::new();
        for &def in self.posted(keys::extension_function(self.file(file).language, name)) {
            let own_space = if self.def(def).is(Flags::GETTER) { Space::FIELD } else { Space::VALUE };
            let wanted = self.value(def.file, self.def(def).receiver);
            let suits = self.suits(&wanted, receiver).filter(|&it| it <= worst && space.meets(own_space));
            let Some(suits) = suits.filter(|&it| self.is_in_scope(file, def, name, it)) else { continue };
            if suits == Suits::Perhaps && self.may_be_a_method(file, receiver, name) {
                continue;
            }
            let mut bindings = Bindings::default();
            self.unify(file, &wanted, receiver, &mut bindings);
            found.push((suits, self.file(def.file).is_prelude(), Overload { def, bindings, is_bound: true }));
        }
        if found.iter().any(|&(suits, ..)| suits < Suits::Perhaps) {
            found.retain(|&(suits, ..)| suits < Suits::Perhaps);
        }
        found.sort_by_key(|&(suits, is_prelude, _)| (suits, is_prelude));
        found.into_iter().map(|(.., overload)| overload).collect()
    }

    fn suits(&mut self, wanted: &Value, given: &Value) -> Option<Suits> {
        let is_top = |name: &Name| name.is_among("Any object Object");
        self.nested(|this| match (wanted, given) {
            (Value::Param(param), _) => match this.bound_of(*param) {
                Value::Unknown => Some(Suits::AsAnything),
                bound => this.suits(&bound, given).map(|it| it.max(Suits::AsAnything)),
            },
            (Value::Library(name), _) if is_top(name) => Some(Suits::AsAnything),
            (_, Value::Param(param)) => {
                let bound = this.bound_of(*param);
                this.suits(wanted, &bound)
            }
            (_, Value::Union(alternatives)) => alternatives.iter().filter_map(|it| this.suits(wanted, it)).min(),
            (Value::Library(a), Value::Library(b)) if a == b => Some(Suits::Exactly),
            (Value::Object(class, _), _) if given.class() == Some(*class) => Some(Suits::Exactly),
            (Value::Object(class, _), _) if this.upcast(given, *class).is_some() => Some(Suits::AsSubtype),
            (_, Value::Object(class, _) | Value::This(class)) => {
                let is_own = wanted.class().is_some_and(|it| !this.file(it.file).is_prelude());
                (!is_own && this.hierarchy(*class).has_library_base).then_some(Suits::Perhaps)
            }
            _ => Some(Suits::Perhaps),
        })
    }

    /// C# brings them in by namespace, many at a time. Kotlin has to import each, or its package, unless it is a
    /// member of a class whose object is at hand.
    fn is_in_scope(&mut self, file: FileId, function: DefRef, name: Name, suits: Suits) -> bool {
        let home = self.file(function.file);
        let visibility = self.def(function).contract.as_ref().map(|it| it.visibility);
        if function.file == file || home.is_prelude() {
            return true;
        } else if matches!(visibility, Some(Visibility::Class | Visibility::File)) {
            return false;
        }
        let is_at_hand = match self.def(function).parent {
            DefId::FILE => home.module_path == self.file(file).module_path,
            _ => suits < Suits::Perhaps || !home.language.rules.has_receiver_lambdas,
        };
        let mut imported = || self.name_in_module(DefRef { file, def: DefId::FILE }, name, Space::VALUE_OR_FIELD);
        is_at_hand
            || matches!(imported(), Some(Value::Function(it)) if it.overloads.iter().any(|it| it.def == function))
    }

    /// Whether the name is also that of a method which a receiver of unknown type may have.
    fn may_be_a_method(&mut self, file: FileId, receiver: &Value, name: Name) -> bool {
        !receiver.is_known() && self.is_marked(keys::method_named(self.file(file).language.family, name))
    }
}

/// A type's own methods come before the extensions, and its fields hide them.
fn with_overloads(member: Option<Value>, extensions: Vec<Overload>) -> Option<Value> {
    match member {
        _ if extensions.is_empty() => member,
        Some(Value::Function(own)) => {
            let overloads = own.overloads.iter().cloned().chain(extensions).collect();
            Some(Value::Function(Function { overloads, ..*own }.into()))
        }
        Some(field) if field.is_known() && !field.is_library() => Some(field),
        _ => Some(Value::of_overloads(extensions)),
    }
}
