//! IMPLEMENTS edges: from a type to its supertypes, and from a method to those it overrides.

use super::value::Value;
use super::{Dispatch, EdgeData, Resolver, Rule};
use crate::facts::{DefKind, Expr, Flags, Space};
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
                let own = own.overloads[0].def;
                let inherited = self.methods(base, member.name);
                let overridden = inherited.into_iter().find(|&it| !has_overloads || self.same_parameters(own, it));
                if let Some(overridden) = overridden.filter(|_| self.parent(own) == holder) {
                    self.implements(own, overridden, Rule::Overrides);
                }
            }
        }
    }

    /// False only where the parameter lists are known to differ.
    pub(super) fn same_parameters(&mut self, a: DefRef, b: DefRef) -> bool {
        let (a, b) = (self.values(a.file, self.def(a).params), self.values(b.file, self.def(b).params));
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
            for &interface in self.posted(keys::interface_with(name)) {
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
