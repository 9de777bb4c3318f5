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
    /// With the place of the supertype in its hierarchy.
    AsSubtype(usize),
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
            Value::Signature(_) if name == Name::of("invoke") => return of.clone(),
            Value::Type(_) if member.is_known() && !member.is_library() => return member,
            Value::Type(_) => &self.instance(of),
            _ => of,
        };
        let is_open = !member.is_known() || member.is_library();
        let worst = if is_open { Suits::Perhaps } else { Suits::AsAnything };
        let (suits, extensions) = self.extensions_for(file, receiver, name, space, worst);
        if suits == Some(Suits::Perhaps) {
            let rivals = self.by_receiver(&extensions);
            if rivals.len() > 1 {
                return Value::union(rivals.into_iter().map(Value::of_overloads));
            }
        }
        with_overloads(Some(member), extensions).unwrap_or_default()
    }

    /// What a bare name finds on `this`.
    pub(super) fn implicit_member(&mut self, file: FileId, this: &Value, name: Name, space: Space) -> Option<Value> {
        let member = self.declared_member(this, this, name, space, false);
        if !self.file(file).language.rules.has_receiver_scopes || space == Space::TYPE {
            return member;
        }
        with_overloads(member, self.extensions_for(file, this, name, space, Suits::AsAnything).1)
    }

    /// What a bare name finds on the receiver of a Kotlin function or lambda.
    pub(super) fn name_in_receiver(&mut self, function: DefRef, name: Name, space: Space) -> Option<Value> {
        let declared = Some(self.def(function).receiver).filter(|&it| it != ExprId::UNKNOWN && space != Space::TYPE)?;
        let receiver = match self.value(function.file, declared) {
            Value::Unknown => return None,
            receiver @ Value::Library(_) if self.file(function.file).language.has_builtin_member(name) => {
                return self.implicit_member(function.file, &receiver, name, space).or(Some(Value::Library(name)));
            }
            Value::Type(object) => Value::clone(&object),
            Value::Param(param) if self.bound_of(param).is_known() => self.bound_of(param),
            receiver => receiver,
        };
        self.implicit_member(function.file, &receiver, name, space)
    }

    /// Those in one file that extend one type are overloads of each other.
    fn by_receiver(&mut self, extensions: &[Overload]) -> Vec<Vec<Overload>> {
        let mut groups: Vec<((FileId, Value), Vec<Overload>)> = Vec::new();
        for overload in extensions {
            let extended = match self.value(overload.def.file, self.def(overload.def).receiver) {
                Value::Object(class, _) => Value::object(class),
                library @ Value::Library(_) => library,
                _ => Value::Unknown,
            };
            let key = (overload.def.file, extended);
            match groups.iter_mut().find(|(known, _)| *known == key) {
                Some((_, overloads)) => overloads.push(overload.clone()),
                None => groups.push((key, vec![overload.clone()])),
            }
        }
        groups.into_iter().map(|(_, overloads)| overloads).collect()
    }

    /// Those of that name, and one that the file imports under it.
    fn extensions_called(&mut self, file: FileId, name: Name) -> Vec<DefRef> {
        let key = keys::extension_function(self.file(file).language, name);
        if !self.extension_functions.contains_key(&key) {
            let posted = self.posted(key);
            self.extension_functions.insert(key, self.without_copies(posted));
        }
        let mut defs = self.extension_functions[&key].clone();
        let module = DefRef { file, def: DefId::FILE };
        if !self.members_named(module, name).is_empty()
            && let Some(Value::Function(imported)) = self.name_in_module(module, name, Space::VALUE_OR_FIELD)
        {
            let is_renamed =
                |&def: &DefRef| self.def(def).is_extension_function() && Name::of(&self.def(def).name) != name;
            defs.extend(imported.overloads.iter().map(|it| it.def).filter(is_renamed));
        }
        defs
    }

    /// Best first, with how well the best suits.
    fn extensions_for(
        &mut self,
        file: FileId,
        receiver: &Value,
        name: Name,
        space: Space,
        worst: Suits,
    ) -> (Option<Suits>, Vec<Overload>) {
        let mut found: Vec<(Suits, bool, Overload)> = Vec::new();
        for def in self.extensions_called(file, name) {
            let own_space = if self.def(def).is(Flags::GETTER) { Space::FIELD } else { Space::VALUE };
            let wanted = self.value(def.file, self.def(def).receiver);
            let suits = self.suits(&wanted, receiver).filter(|&it| it <= worst && space.meets(own_space));
            let Some(suits) = suits.filter(|&it| self.is_in_scope(file, def, name, it)) else { continue };
            if suits == Suits::Perhaps && self.may_be_a_method(file, receiver, &wanted, name)
                || self.file(file).language.rules.resolves_by_precedence && self.is_ruled_out(receiver, &wanted)
            {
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
        (found.first().map(|&(suits, ..)| suits), found.into_iter().map(|(.., overload)| overload).collect())
    }

    /// By its type, or by one of that type's arguments.
    fn is_ruled_out(&mut self, receiver: &Value, wanted: &Value) -> bool {
        let Value::Object(class, wanted_arguments) = wanted else { return self.cannot_be(receiver, wanted) };
        match self.upcast(receiver, *class) {
            Some(given) => {
                given.iter().zip(wanted_arguments.iter()).any(|(given, wanted)| self.cannot_be(given, wanted))
            }
            None => self.cannot_be(receiver, wanted),
        }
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
            (Value::Object(class, _), _)
                if let Some(own) = given.class()
                    && let Some(place) = this.hierarchy(own).holders.iter().position(|it| it.def == *class) =>
            {
                Some(Suits::AsSubtype(place))
            }
            (Value::Library(_), Value::Object(class, _) | Value::This(class))
                if let Some(place) = this.place_of_heir(*class, wanted) =>
            {
                Some(Suits::AsSubtype(place + 1))
            }
            (_, Value::Object(class, _) | Value::This(class)) => {
                let is_own = wanted.class().is_some_and(|it| !this.file(it.file).is_prelude());
                (!is_own && this.hierarchy(*class).has_library_base).then_some(Suits::Perhaps)
            }
            _ => Some(Suits::Perhaps),
        })
    }

    /// In a class's hierarchy, that of the first type which names a library's as its supertype.
    fn place_of_heir(&mut self, class: DefRef, library_type: &Value) -> Option<usize> {
        let hierarchy = self.hierarchy(class);
        hierarchy
            .holders
            .iter()
            .position(|it| self.instances(it.def.file, self.def(it.def).bases).contains(library_type))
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
            _ => suits < Suits::Perhaps || !home.language.rules.has_receiver_scopes,
        };
        let mut imported = || self.name_in_module(DefRef { file, def: DefId::FILE }, name, Space::VALUE_OR_FIELD);
        is_at_hand
            || matches!(imported(), Some(Value::Function(it)) if it.overloads.iter().any(|it| it.def == function))
    }

    /// Whether the name is also that of a method which the receiver may have, as its type is not known for sure.
    fn may_be_a_method(&mut self, file: FileId, receiver: &Value, wanted: &Value, name: Name) -> bool {
        let language = self.file(file).language;
        let extends_own_type = wanted.class().is_some_and(|it| !self.file(it.file).is_prelude());
        match receiver {
            _ if extends_own_type && language.rules.resolves_by_precedence => self.is_any_types_method(file, name),
            Value::Unknown => self.is_method_name(file, name),
            _ => false,
        }
    }

    /// Of the project's types, or of the language's own.
    pub(super) fn is_any_types_method(&mut self, file: FileId, name: Name) -> bool {
        self.file(file).language.has_builtin_member(name) || self.is_method_name(file, name)
    }

    fn is_method_name(&mut self, file: FileId, name: Name) -> bool {
        self.is_marked(keys::method_named(self.file(file).language.family, name))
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
