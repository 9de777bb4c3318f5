//! IMPLEMENTS edges: from a type to its supertypes, and from a method to those it overrides.

use super::value::{Function, Value};
use super::{Dispatch, EdgeData, Resolver, Rule};
use crate::facts::{DefKind, Expr, Flags, List, Space};
use crate::name::Name;
use crate::project::{DefRef, keys};
use sightline_model::EdgeKind;

impl Resolver<'_> {
    pub(super) fn link_overrides(&mut self) {
        let home = self.home;
        for def in home.facts.def_ids().map(|def| DefRef { file: home.id, def }) {
            if self.def(def).kind == DefKind::Extension {
                self.link_to_extended_type(def);
            }
            match self.def(def).kind {
                DefKind::Class if home.language.rules.structural_interfaces => self.link_satisfied_interfaces(def),
                DefKind::Class | DefKind::Extension => self.link_supertypes(def),
                _ => {}
            }
            if self.def(def).kind == DefKind::Class && home.language.rules.guesses_interfaces {
                self.link_matched_interfaces(def);
            }
        }
    }

    fn link_to_extended_type(&mut self, extension: DefRef) {
        let extended = self.value(extension.file, self.def(extension).result).class();
        let Some(class) = extended.filter(|&class| self.def(class).is(Flags::SYMBOL)) else { return };
        for member in self.home.facts.members_of(extension.def) {
            if let Expr::Def(def) = self.home.facts.expr(member.value)
                && self.home.facts.def(def).is(Flags::SYMBOL)
            {
                let link =
                    EdgeData { kind: EdgeKind::Contains, rule: Rule::MethodOf, line: 0, dispatch: Dispatch::Exact };
                self.link(class, DefRef { file: extension.file, def }, link);
            }
        }
    }

    fn implements(&mut self, from: DefRef, to: DefRef, rule: Rule) {
        if from != to && self.def(from).is(Flags::SYMBOL) && self.def(to).is(Flags::SYMBOL) {
            // The line of a foreign definition would go stale when its file is edited.
            let line = if from.file == self.home.id { self.def(from).start_line } else { 0 };
            self.link(from, to, EdgeData { kind: EdgeKind::Implements, rule, line, dispatch: Dispatch::Exact });
        }
    }

    /// The methods that `object` has under a name.
    pub(super) fn methods(&mut self, object: &Value, name: Name) -> Vec<DefRef> {
        let Some(Value::Function(function)) = self.declared_member(object, object, name, Space::VALUE, false) else {
            return Vec::new();
        };
        let defs = function.overloads.iter().map(|overload| overload.def);
        defs.filter(|&def| self.def(def).is(Flags::SYMBOL) && !self.def(def).is(Flags::CONSTRUCTOR)).collect()
    }

    fn link_supertypes(&mut self, holder: DefRef) {
        let bases = self.instances(holder.file, self.def(holder).bases);
        let has_overloads = self.home.language.rules.inherits_overloads;
        for base in bases.iter().flat_map(Value::alternatives) {
            let Some(supertype) = base.class().filter(|class| !self.file(class.file).is_prelude()) else { continue };
            let subtype = match self.def(holder).kind {
                DefKind::Extension => self.value(holder.file, self.def(holder).result).class(),
                _ => Some(holder),
            };
            if let Some(subtype) = subtype {
                self.implements(subtype, supertype, Rule::Inherits);
            }
            for member in
                self.home.facts.members_of(holder.def).iter().filter(|it| it.name != Name::CALL || !has_overloads)
            {
                let Value::Function(own) = self.value(holder.file, member.value) else { continue };
                let Some(own) = self.definition_of_method(holder, own.overloads[0].def) else { continue };
                let inherited = self.methods(base, member.name);
                let overridden = inherited.into_iter().find(|&it| !has_overloads || self.same_parameters(own, it));
                if let Some(overridden) = overridden {
                    self.implements(own, overridden, Rule::Overrides);
                }
            }
        }
    }

    /// `Display::fmt(self, out)` names the trait, to tell its method from another's. The receiver says whose runs.
    pub(super) fn implementation_for_receiver(
        &mut self,
        function: &Function,
        method: DefRef,
        args: List,
    ) -> Option<DefRef> {
        let interface = self.parent(method);
        let is_on_trait = function.through_type && self.def(interface).is(Flags::INTERFACE);
        let receiver = *self
            .home
            .facts
            .list(args)
            .first()
            .filter(|_| is_on_trait && self.def(method).is(Flags::EXPLICIT_RECEIVER))?;
        let class = self.value(self.home.id, receiver).class()?;
        self.hierarchy(class).holders.iter().map(|it| it.def).find_map(|block| {
            let traits = self.instances(block.file, self.def(block).bases);
            let is_its_impl = self.def(block).kind == DefKind::Extension && traits.first()?.class() == Some(interface);
            let member = self.members_named(block, Name::of(&self.def(method).name)).first().filter(|_| is_its_impl)?;
            let Value::Function(own) = self.value(block.file, member.value) else { return None };
            Some(own.overloads[0].def)
        })
    }

    /// `None` for a function that a class merely holds. A C++ method may be defined outside its class.
    fn definition_of_method(&mut self, holder: DefRef, method: DefRef) -> Option<DefRef> {
        if self.parent(method) != holder {
            return None;
        } else if self.def(method).is(Flags::SYMBOL) || !self.home.language.rules.has_prototypes {
            return Some(method);
        }
        let namesakes = self.methods(&Value::object(holder), Name::of(&self.def(method).name));
        namesakes.into_iter().find(|&it| self.same_parameters(it, method))
    }

    /// A class that has all the methods of an interface or `Protocol`, and does not name it, may be used as one.
    fn link_matched_interfaces(&mut self, class: DefRef) {
        let family = self.home.language.family;
        let is_concrete = self.def(class).is(Flags::SYMBOL) && !self.def(class).is(Flags::INTERFACE);
        if !is_concrete || !self.is_marked(keys::any_interface(family)) {
            return;
        }
        for name in self.member_names(class) {
            for &interface in self.posted(keys::interface_with(family, name)) {
                if self.file(interface.file).is_prelude() || self.upcast(&Value::object(class), interface).is_some() {
                    continue;
                }
                let pairs = self.matched_methods(class, interface).unwrap_or_default();
                let is_telling = |&(_, wanted): &(DefRef, DefRef)| {
                    !self.home.language.has_builtin_member(Name::of(&self.def(wanted).name))
                };
                if pairs.len() > 1 || pairs.iter().any(is_telling) {
                    self.implements(class, interface, Rule::MatchesInterface);
                    pairs.into_iter().for_each(|(own, wanted)| self.implements(own, wanted, Rule::MatchesInterface));
                }
            }
        }
    }

    /// Each of an interface's methods with the class's own, if the class has all its members.
    fn matched_methods(&mut self, class: DefRef, interface: DefRef) -> Option<Vec<(DefRef, DefRef)>> {
        let object = Value::object(class);
        let mut pairs = Vec::new();
        for name in self.all_member_names(interface) {
            self.declared_member(&object, &object, name, Space::ANY, false)?;
            if let Some(&wanted) = self.methods(&Value::object(interface), name).first() {
                let own = *self.methods(&object, name).first()?;
                let fits =
                    self.def(own).accepts(self.def(wanted).params.len as usize) && self.can_stand_for(own, wanted);
                pairs.push(fits.then_some((own, wanted))?);
            }
        }
        Some(pairs)
    }

    /// False only where the parameter lists are known to differ.
    pub(super) fn same_parameters(&mut self, a: DefRef, b: DefRef) -> bool {
        let a = self.values(a.file, self.def(a).params);
        let b = self.values(b.file, self.def(b).params);
        a.len() == b.len()
            && a.iter().zip(b.iter()).all(|pair| match pair {
                (Value::Object(a, _), Value::Object(b, _)) => a == b,
                (Value::Library(a), Value::Library(b)) => a == b,
                (Value::Object(..), Value::Library(_)) | (Value::Library(_), Value::Object(..)) => false,
                _ => true,
            })
    }

    pub(super) fn all_member_names(&mut self, class: DefRef) -> Vec<Name> {
        let hierarchy = self.hierarchy(class);
        let mut names: Vec<Name> = hierarchy.holders.iter().flat_map(|holder| self.member_names(holder.def)).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// In Go a type implements whichever interfaces it has the methods for.
    fn link_satisfied_interfaces(&mut self, class: DefRef) {
        if self.def(class).is(Flags::INTERFACE) {
            return;
        }
        for name in self.all_member_names(class) {
            for &interface in self.posted(keys::interface_with(self.home.language.family, name)) {
                let pairs = self.all_member_names(interface).into_iter().map(|name| {
                    let wanted = *self.methods(&Value::object(interface), name).first()?;
                    let own = *self.methods(&Value::object(class), name).first()?;
                    self.same_parameters(own, wanted).then_some((own, wanted))
                });
                let Some(pairs) = pairs.collect::<Option<Vec<_>>>() else { continue };
                self.implements(class, interface, Rule::MethodSet);
                pairs.into_iter().for_each(|(own, wanted)| self.implements(own, wanted, Rule::MethodSet));
            }
        }
    }
}
