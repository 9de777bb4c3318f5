//! `value.name`, for every kind of value.

use super::Resolver;
use super::value::{Function, Value};
use crate::facts::{DefId, DefKind, Flags, List, Space};
use crate::name::Name;
use crate::project::{DefRef, FileId, keys};
use std::rc::Rc;

impl Resolver<'_> {
    /// `file` is where the access is written; its language decides.
    pub(super) fn member(&mut self, file: FileId, of: &Value, name: Name, space: Space) -> Value {
        match of {
            Value::Unknown | Value::Signature(_) => Value::Unknown,
            Value::Standard(_) => self.builtin(file, name, space).unwrap_or(Value::Standard(name)),
            Value::Module(module) => self.module_member(file, *module, name, space).unwrap_or_else(|| {
                // `org.slf4j` is a library's, although the project has packages under `org` too.
                if self.file(file).language.rules.top_level_packages { Value::Library(name) } else { Value::Unknown }
            }),
            Value::Union(values) => {
                let members = values.iter().filter(|of| !of.is_null()).map(|of| self.member(file, of, name, space));
                Value::union(members.filter(Value::is_known).collect::<Vec<_>>())
            }
            Value::Type(_) => {
                let instance = self.instance(of);
                self.nested(|this| this.member_of_object(file, &instance, &instance, name, space, true))
            }
            Value::Function(function) if self.is_task_started_by(function, name) => of.clone(),
            Value::Function(function) => {
                let statics = Value::object(function.overloads[0].def);
                self.declared_member(&statics, &statics, name, space, true).unwrap_or_default()
            }
            _ => self.nested(|this| this.member_of_object(file, of, of, name, space, false)),
        }
    }

    fn member_of_object(
        &mut self,
        file: FileId,
        of: &Value,
        receiver: &Value,
        name: Name,
        space: Space,
        through_type: bool,
    ) -> Value {
        if let Some(found) = self.declared_member(of, receiver, name, space, through_type) {
            return found;
        }
        let indirect = match of {
            Value::Param(param) => Some(self.bound_of(*param)),
            Value::Tuple(items) => return self.member_of_tuple(file, items, name, space),
            Value::Union(_) => Some(of.clone()),
            _ => self.dereference(file, of),
        };
        if let Some(indirect) = &indirect {
            let found = indirect.alternatives().iter().map(|inner| {
                let receiver = if matches!(of, Value::Param(_)) { receiver } else { inner };
                self.nested(|this| this.member_of_object(file, inner, receiver, name, space, through_type))
            });
            let found: Vec<Value> = found.filter(Value::is_known).collect();
            if found.iter().any(|value| !value.is_library()) {
                return Value::union(found.into_iter().filter(|value| !value.is_library()));
            } else if !found.is_empty() && !matches!(of, Value::Param(_)) {
                return Value::Library(name);
            }
        }
        if let Some(found) = self.member_from_outside(file, of, receiver, name, space) {
            return found;
        }
        let is_open = match of {
            Value::Object(class, _) | Value::This(class) | Value::Super(class) => {
                self.hierarchy(*class).has_library_base
            }
            _ => of.is_library() || indirect.is_some_and(|bound| bound.is_library()),
        };
        if is_open { Value::Library(name) } else { Value::Unknown }
    }

    /// A member that the object's type, its extensions or its supertypes declare.
    pub(super) fn declared_member(
        &mut self,
        of: &Value,
        receiver: &Value,
        name: Name,
        space: Space,
        through_type: bool,
    ) -> Option<Value> {
        let (class, args, skipped) = match of {
            Value::Object(class, args) => (*class, &args[..], 0),
            Value::This(class) => (*class, &[][..], 0),
            Value::Super(class) => (*class, &[][..], 1),
            _ => return None,
        };
        let receiver = if skipped == 1 { &Value::This(class) } else { receiver };
        let inherits_overloads = self.file(class.file).language.rules.inherits_overloads;
        let hierarchy = self.hierarchy(class);
        let mut found: Option<(Value, Option<DefRef>)> = None;
        for holder in hierarchy.holders.iter().skip(skipped) {
            match &found {
                Some((Value::Function(_), level)) if inherits_overloads || *level == holder.view.class() => {}
                // An attribute that a subclass assigns may have its type declared further up.
                Some((Value::Unknown, _)) | None => {}
                Some(_) => break,
            }
            let members = self.members_named(holder.def, name).iter().filter(|member| member.space.meets(space));
            let Some(declared) = self.combine(members.map(|member| (holder.def.file, member))) else { continue };
            let view = holder.view.substitute(&self.bind_type_args(class, args));
            let mut bindings = self.bind_holder(holder.def, &view);
            bindings.receiver = Some(receiver.clone());
            let value = match (found.take(), declared.substitute(&bindings)) {
                (Some((Value::Function(known), _)), Value::Function(more)) => {
                    let overloads = known.overloads.iter().chain(&more.overloads).cloned().collect();
                    Value::Function(Function { overloads, through_type }.into())
                }
                (Some((known @ Value::Function(_), _)), _) => known,
                (_, Value::Function(function)) if through_type => {
                    Value::Function(Function { through_type, ..Function::clone(&function) }.into())
                }
                (_, value) => value,
            };
            found = Some((value, holder.view.class()));
        }
        found.map(|(value, _)| value)
    }

    /// Members that every value has, and those that the project adds to library types or to all types.
    fn member_from_outside(
        &mut self,
        file: FileId,
        of: &Value,
        receiver: &Value,
        name: Name,
        space: Space,
    ) -> Option<Value> {
        let rules = &self.file(file).language.rules;
        if !of.is_known() || !rules.has_extensions || rules.has_prototypes {
            return None;
        }
        // Most such names are a library's, and then no block need be looked at.
        if !space.meets(Space::VALUE) || !self.is_marked(keys::symbol_named(name)) {
            return None;
        }
        let named =
            if let Value::Library(type_name) = of { self.outside_extensions(file, *type_name) } else { Rc::default() };
        let blanket = self.outside_extensions(file, Name::of(""));
        let may_be_blanket = !blanket.is_empty() && !self.file(file).language.has_builtin_member(name);
        let mut extensions = named.iter().chain(blanket.iter().filter(|_| may_be_blanket));
        extensions.find_map(|&it| self.declared_member(&Value::object(it), receiver, name, space, false))
    }

    /// The blocks that extend a library's type of that name; with no name, those that extend every type.
    fn outside_extensions(&mut self, file: FileId, type_name: Name) -> Rc<[DefRef]> {
        let area = self.file(file).area;
        if let Some(known) = self.outside_extensions.get(&(area, type_name)) {
            return known.clone();
        }
        // Finding what the blocks extend can lead back here.
        self.outside_extensions.insert((area, type_name), Rc::default());
        let mut extensions = self.extensions_named(DefRef { file, def: DefId::FILE }, type_name);
        // From another area comes only a trait that is imported, and that this area has no namesake of.
        let name_of = |block: DefRef| {
            let facts = &self.file(block.file).facts;
            facts.last_name(*facts.list(self.def(block).bases).first()?)
        };
        let own = extensions.iter().filter(|it| self.file(it.file).area == area);
        let own: Vec<Name> = own.filter_map(|&it| name_of(it)).collect();
        let home = &self.home.facts;
        let imported: Vec<Name> = home.imported_names.iter().map(|it| Name::of(&it.name)).collect();
        let has_wildcard = !home.members_named(DefId::FILE, Name::WILDCARD).is_empty();
        let is_brought_in = |name: Name| !own.contains(&name) && (has_wildcard || imported.contains(&name));
        extensions.retain(|&it| self.file(it.file).area == area || name_of(it).is_some_and(is_brought_in));
        extensions.retain(|&it| match self.value(it.file, self.def(it).result) {
            // `impl<T: Ours> … for T` adds nothing to a type that would have been found to implement `Ours`.
            Value::Param(param) => {
                let bound = self.bound_of(param);
                bound.alternatives().iter().filter_map(Value::class).all(|it| self.file(it.file).is_prelude())
            }
            extended => extended.is_library() && type_name != Name::of(""),
        });
        self.outside_extensions.entry((area, type_name)).insert_entry(extensions.into()).get().clone()
    }

    fn member_of_tuple(&mut self, file: FileId, items: &[Value], name: Name, space: Space) -> Value {
        const POSITIONS: [&str; 8] = ["0", "1", "2", "3", "4", "5", "6", "7"];
        match POSITIONS.iter().position(|position| Name::of(position) == name) {
            Some(position) => items.get(position).cloned().unwrap_or_default(),
            None => {
                let sequence = self.tuple_as_sequence(file, items);
                self.member(file, &sequence, name, space)
            }
        }
    }

    pub(super) fn tuple_as_sequence(&mut self, file: FileId, items: &[Value]) -> Value {
        let sequence = self.builtin(file, Name::of("__Sequence"), Space::ANY).unwrap_or_default();
        let element = Value::union(items.iter().cloned());
        self.instance(&sequence).class().map_or(Value::Unknown, |class| Value::Object(class, [element].into()))
    }

    /// What a smart pointer points at.
    pub(super) fn dereference(&mut self, file: FileId, of: &Value) -> Option<Value> {
        let target = self.file(file).language.rules.dereference_type?;
        let target = self.declared_member(of, of, Name::of(target), Space::TYPE, true)?;
        Some(self.instance(&target)).filter(|inner| inner != of)
    }

    /// Replaces properties by what they return.
    pub(super) fn read_getters(&mut self, member: Value) -> Value {
        match &member {
            Value::Function(function) => match self.getter(function) {
                Some(getter) => {
                    let overloads = function.overloads.iter().filter(|it| it.def == getter).cloned().collect();
                    self.call(&Value::of_overloads(overloads), getter.file, List::default())
                }
                None => member,
            },
            Value::Union(values) => {
                Value::union(values.iter().map(|it| self.read_getters(it.clone())).collect::<Vec<_>>())
            }
            _ => member,
        }
    }

    pub(super) fn getter(&self, function: &Function) -> Option<DefRef> {
        let mut defs = function.overloads.iter().map(|overload| overload.def);
        defs.find(|&def| self.def(def).is(Flags::GETTER) && self.def(def).kind == DefKind::Method)
    }
}
