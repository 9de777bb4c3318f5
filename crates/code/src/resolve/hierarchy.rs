//! Everything that holds members for a type: itself, its extensions, and its supertypes, in lookup order.

use super::Resolver;
use super::value::{Bindings, ExprRef, Value, Values};
use crate::facts::{DefKind, Expr, Flags, Space};
use crate::name::Name;
use crate::project::{DefRef, keys};
use std::rc::Rc;

#[derive(Default)]
pub(super) struct Hierarchy {
    pub holders: Vec<Holder>,
    /// A supertype lies outside the project, so a member that is not found may be there.
    pub has_library_base: bool,
    /// Set for a named function type.
    pub signature: Option<Values>,
}

pub(super) struct Holder {
    /// A type, or an extension of one.
    pub def: DefRef,
    /// That type, in terms of the parameters of the type whose hierarchy this is.
    pub view: Value,
}

impl<'p> Resolver<'p> {
    pub(super) fn hierarchy(&mut self, class: DefRef) -> Rc<Hierarchy> {
        if let Some(known) = self.hierarchies.get(&class) {
            return known.clone();
        }
        let view = Value::Object(class, self.type_params(class).into_iter().map(Value::Param).collect());
        // While its supertypes are being resolved, a type has its own members and no others.
        let alone = Hierarchy { holders: vec![Holder { def: class, view: view.clone() }], ..Hierarchy::default() };
        self.hierarchies.insert(class, Rc::new(alone));
        let hierarchy = Rc::new(self.nested(|this| this.build_hierarchy(class, view)));
        self.hierarchies.insert(class, hierarchy.clone());
        hierarchy
    }

    fn build_hierarchy(&mut self, class: DefRef, view: Value) -> Hierarchy {
        let mut hierarchy = Hierarchy::default();
        let is_block = self.def(class).kind == DefKind::Extension;
        let name = Name::of(&self.def(class).name);
        let mut extensions = if is_block { Vec::new() } else { self.extensions_named(class, name) };
        extensions.retain(|&it| match self.def(it).is(Flags::PARTIAL) {
            true => it != class && self.is_same_class(it, class),
            false => self.value(it.file, self.def(it).result).class() == Some(class),
        });
        // A type's own methods come before those of the traits it implements.
        extensions.sort_by_key(|&extension| self.def(extension).bases.len);
        let mut supertypes = self.instances(class.file, self.def(class).bases).to_vec();
        if self.def(class).kind == DefKind::Variant {
            let Value::Object(_, args) = &view else { return hierarchy };
            supertypes.push(Value::Object(self.parent(class), args.clone()));
        }
        for &extension in &extensions {
            supertypes.extend(self.implemented_traits(extension, &view));
        }
        hierarchy.holders =
            std::iter::once(class).chain(extensions).map(|def| Holder { def, view: view.clone() }).collect();
        for supertype in supertypes.iter().flat_map(Value::alternatives) {
            match supertype {
                // That a library's generic class is a container is too weak a guess to inherit members by.
                Value::Object(base, _)
                    if &*self.def(*base).name == "__Opaque" && self.home.language.rules.implicit_receiver =>
                {
                    hierarchy.has_library_base = true;
                }
                Value::Object(base, args) if *base != class => {
                    let inherited = self.hierarchy(*base);
                    let bindings = self.bind_type_args(*base, args);
                    // A base that two parents share comes after both, as in Python's MRO.
                    let is_shared =
                        |it: &Holder| it.def != class && inherited.holders.iter().any(|other| other.def == it.def);
                    hierarchy.holders.retain(|holder| !is_shared(holder));
                    let holders =
                        inherited.holders.iter().map(|it| Holder { def: it.def, view: it.view.substitute(&bindings) });
                    hierarchy
                        .holders
                        .extend(holders.filter(|holder| holder.def != class && !holder.view.is_too_large()));
                    hierarchy.has_library_base |= inherited.has_library_base;
                }
                Value::Signature(signature) => hierarchy.signature = Some(signature.clone()),
                other => hierarchy.has_library_base |= other.is_library(),
            }
        }
        hierarchy
    }

    fn is_same_class(&self, part: DefRef, class: DefRef) -> bool {
        let identity = |def: DefRef| (&self.def(def).qualified_name, self.def(def).type_params.len);
        self.def(class).is(Flags::PARTIAL) && identity(part) == identity(class)
    }

    /// Those that a class declares itself, in any of its parts.
    pub(super) fn constructors_of(&mut self, class: DefRef) -> Option<Value> {
        let is_spread = self.file(class.file).language.rules.has_prototypes || self.def(class).is(Flags::PARTIAL);
        let hierarchy = if is_spread { self.hierarchy(class) } else { Rc::default() };
        let parts = hierarchy.holders.iter().skip(1).filter(|it| it.view.class() == Some(class)).map(|it| it.def);
        let mut members = Vec::new();
        for part in [class].into_iter().chain(parts) {
            members.extend(self.members_named(part, Name::CONSTRUCTOR).iter().map(|member| (part.file, member)));
        }
        self.combine(members.into_iter())
    }

    pub(super) fn extensions_named(&mut self, near: DefRef, type_name: Name) -> Vec<DefRef> {
        let file = self.file(near.file);
        if !file.language.rules.has_extensions {
            return Vec::new();
        }
        let mut extensions = self.posted(keys::extension(file.language.family, type_name)).to_vec();
        // An area that has a type of that name extends its own. Finding that out for each would be slow.
        extensions.retain(|it| {
            let area = self.file(it.file).area;
            area == file.area || !self.is_marked(keys::type_in(area, type_name))
        });
        extensions
    }

    /// The traits of an `impl`, with its associated types standing in for their unfilled parameters.
    fn implemented_traits(&mut self, extension: DefRef, view: &Value) -> Vec<Value> {
        let traits = self.instances(extension.file, self.def(extension).bases);
        if traits.is_empty() {
            return Vec::new();
        }
        let bindings = self.bind_holder(extension, view);
        let complete = |implemented: &Value| {
            let Value::Object(def, args) = implemented else { return implemented.clone() };
            let mut args = args.to_vec();
            for param in self.type_params(*def).into_iter().skip(args.len()) {
                let Expr::TypeParam { name, .. } = self.file(param.file).facts.expr(param.expr) else { continue };
                let associated = self.members_named(extension, name).iter().find(|it| it.space.meets(Space::TYPE));
                let associated = associated.map(|it| self.value(extension.file, it.value)).unwrap_or_default();
                args.push(self.instance(&associated));
            }
            Value::Object(*def, args.into()).substitute(&bindings)
        };
        traits.iter().map(complete).collect()
    }

    pub(super) fn type_params(&mut self, def: DefRef) -> Vec<ExprRef> {
        let def = if self.def(def).kind == DefKind::Variant { self.parent(def) } else { def };
        let mut params = Vec::new();
        if self.def(def).type_params.len > 0 {
            for value in self.instances(def.file, self.def(def).type_params).iter() {
                if let Value::Param(param) = value
                    && !params.contains(param)
                {
                    params.push(*param);
                }
            }
        }
        params
    }

    pub(super) fn bind_type_args(&mut self, def: DefRef, args: &[Value]) -> Bindings {
        if args.is_empty() {
            return Bindings::default();
        }
        let pairs = self.type_params(def).into_iter().zip(args.iter().cloned());
        Bindings { params: pairs.filter(|(_, arg)| arg.is_known()).collect(), receiver: None }
    }

    /// What the parameters of a holder stand for, when the type it serves is `view`.
    pub(super) fn bind_holder(&mut self, holder: DefRef, view: &Value) -> Bindings {
        match view {
            _ if self.def(holder).kind == DefKind::Extension => {
                let pattern = self.value(holder.file, self.def(holder).result);
                let mut bindings = Bindings::default();
                self.unify(holder.file, &pattern, view, &mut bindings);
                bindings
            }
            Value::Object(_, args) => self.bind_type_args(holder, args),
            _ => Bindings::default(),
        }
    }

    /// The type arguments that `object` has as a `class`, if it is one.
    pub(super) fn upcast(&mut self, object: &Value, class: DefRef) -> Option<Values> {
        let own = object.class()?;
        let args = if let Value::Object(_, args) = object { args.clone() } else { Values::default() };
        if own == class {
            return Some(args);
        }
        let hierarchy = self.hierarchy(own);
        let holder = hierarchy.holders.iter().find(|holder| holder.def == class)?;
        match holder.view.substitute(&self.bind_type_args(own, &args)) {
            Value::Object(_, args) => Some(args),
            _ => None,
        }
    }

    /// What a type parameter is known to be.
    pub(super) fn bound_of(&mut self, param: ExprRef) -> Value {
        match self.file(param.file).facts.expr(param.expr) {
            Expr::TypeParam { bound, .. } => self.value(param.file, bound),
            _ => Value::Unknown,
        }
    }
}
