//! Types that do not have the methods which their interfaces ask for.

use super::Resolver;
use super::value::Value;
use crate::contract::{Contract, Passing};
use crate::facts::{DefId, DefKind, Expr, ExprId, Flags, Space};
use crate::name::Name;
use crate::project::{DefRef, File, Project, keys};

/// A method that one type needs for the sake of another, and lacks or has in another form.
#[derive(Clone, Copy)]
pub(crate) struct Lapse {
    /// The definition of the home file that is at fault, or in Go that uses the type as the interface.
    pub owner: DefId,
    pub line: u32,
    pub class: DefRef,
    pub interface: DefRef,
    /// The interface's method, or the type's own where the interface has none of that name.
    pub method: DefRef,
    /// The owner is a method that overrides `method`, which nothing obliges it to.
    pub is_override: bool,
}

/// In Go: each type of the file with each interface that it satisfies.
pub(crate) fn satisfied_interfaces(project: &Project, file: &File) -> Vec<(DefRef, DefRef)> {
    let mut resolver = Resolver::new(project, file);
    let mut pairs = Vec::new();
    for class in file.facts.def_ids().map(|def| DefRef { file: file.id, def }) {
        if resolver.def(class).kind == DefKind::Class && !resolver.def(class).is(Flags::INTERFACE) {
            for name in resolver.all_member_names(class) {
                let interfaces = resolver.posted(keys::interface_with(file.language.family, name)).iter().copied();
                pairs.extend(interfaces.filter(|&it| resolver.unsatisfied(class, it).is_none()).map(|it| (class, it)));
            }
        }
    }
    pairs
}

/// In Go: the places of a file that use a type as an interface which it does not satisfy.
pub(crate) fn failed_conversions(project: &Project, file: &File) -> Vec<Lapse> {
    let mut resolver = Resolver::new(project, file);
    let mut lapses = Vec::new();
    for conversion in &file.facts.conversions {
        let expected = resolver.value(file.id, conversion.expected);
        lapses.extend(resolver.failed_conversion(conversion.value, &expected, conversion.owner, conversion.line));
    }
    for site in &file.facts.sites {
        let Expr::Call { callee, args } = file.facts.expr(site.expr) else { continue };
        let Value::Function(function) = resolver.value(file.id, callee) else { continue };
        for (position, &argument) in file.facts.list(args).iter().enumerate().filter(|_| !function.through_type) {
            let expected = resolver.param_type(function.overloads[0].def, position);
            lapses.extend(resolver.failed_conversion(argument, &expected, site.owner, site.line));
        }
    }
    lapses
}

impl<'p> Resolver<'p> {
    pub(super) fn contract(&self, def: DefRef) -> Option<&'p Contract> {
        self.def(def).contract.as_deref()
    }

    pub(super) fn is_abstract(&self, def: DefRef) -> bool {
        self.contract(def).is_some_and(|it| it.is_abstract)
    }

    fn failed_conversion(&mut self, value: ExprId, expected: &Value, owner: DefId, line: u32) -> Option<Lapse> {
        let interface = expected.class().filter(|&it| self.def(it).is(Flags::INTERFACE))?;
        let class = self.value(self.home.id, value).class().filter(|it| !self.file(it.file).is_prelude())?;
        let method = self.unsatisfied(class, interface).filter(|_| !self.hierarchy(class).has_library_base)?;
        Some(Lapse { owner, line, class, interface, method, is_override: false })
    }

    /// The first of a Go interface's methods that the type does not have.
    fn unsatisfied(&mut self, class: DefRef, interface: DefRef) -> Option<DefRef> {
        self.all_member_names(interface).into_iter().find_map(|name| {
            let wanted = *self.methods(&Value::object(interface), name).first()?;
            let own = self.methods(&Value::object(class), name);
            let count = |this: &Self, def: DefRef| this.contract(def).map(|it| it.result_count);
            let matches =
                own.into_iter().any(|own| self.same_parameters(own, wanted) && count(self, own) == count(self, wanted));
            (!matches).then_some(wanted)
        })
    }

    /// Of the classes and `impl` blocks of the home file that name their supertypes.
    pub(super) fn lapses(&mut self) -> Vec<Lapse> {
        let home = self.home;
        let mut lapses = Vec::new();
        for holder in home.facts.def_ids().map(|def| DefRef { file: home.id, def }) {
            let def = self.def(holder);
            // An object literal has bases too, which are what it spreads.
            let is_class =
                def.kind == DefKind::Class && (def.is(Flags::SYMBOL) || home.language.rules.inherits_overloads);
            if def.bases.len == 0 || home.language.rules.structural_interfaces {
                continue;
            } else if def.kind == DefKind::Extension {
                lapses.extend(self.lapses_of_impl(holder));
            } else if is_class && home.language.family != "rust" {
                let of_class = self.lapses_of_class(holder);
                let is_told = |it: &Lapse| of_class.iter().any(|told| told.line == it.line);
                lapses.extend(self.lapses_of_overrides(holder).into_iter().filter(|it| !is_told(it)));
                lapses.extend(of_class);
            }
        }
        lapses
    }

    pub(super) fn own_methods(&self, holder: DefRef) -> Vec<DefRef> {
        let facts = &self.file(holder.file).facts;
        let methods = facts
            .def_ids()
            .skip(1)
            .filter(|&id| facts.def(id).parent == holder.def && facts.def(id).kind == DefKind::Method);
        methods.map(|def| DefRef { file: holder.file, def }).collect()
    }

    /// From the project's own supertypes, nearest first.
    pub(super) fn inherited_methods(&mut self, class: DefRef) -> Vec<DefRef> {
        let hierarchy = self.hierarchy(class);
        let supertypes = hierarchy.holders.iter().skip(1).filter(|it| !self.file(it.def.file).is_prelude());
        supertypes.flat_map(|it| self.own_methods(it.def)).collect()
    }

    /// Whether `own` can stand for `wanted`, going by the number of their parameters and by built-in types.
    pub(super) fn can_stand_for(&self, own: DefRef, wanted: DefRef) -> bool {
        let is_namesake = self.def(own).name == self.def(wanted).name;
        let (Some(mine), Some(theirs)) = (self.contract(own), self.contract(wanted)) else { return is_namesake };
        is_namesake
            && match self.home.language.family {
                _ if mine.parameters.is_none() || theirs.parameters.is_none() => true,
                "python" => true,
                _ if mine.has_other_plain_types_than(theirs) => false,
                // One returns something and the other does not.
                "java" if mine.result_count.zip(theirs.result_count).is_some_and(|(a, b)| a != b) => false,
                "typescript" | "php" => {
                    mine.required_count() <= theirs.parameters().len() || theirs.rest(Passing::OtherPositions).is_some()
                }
                _ => mine.parameters().len() == theirs.parameters().len(),
            }
    }

    /// The trait of the project's that an `impl` block is for.
    fn trait_of(&mut self, block: DefRef) -> Option<DefRef> {
        let traits = self.instances(block.file, self.def(block).bases);
        traits.first().and_then(Value::class).filter(|it| !self.file(it.file).is_prelude())
    }

    /// Rust holds a call against the trait's signature. Where the `impl` has another, the fault lies there.
    pub(super) fn as_its_trait_has_it(&mut self, method: DefRef) -> DefRef {
        let is_in_impl = self.home.language.family == "rust" && self.contract(method).is_some_and(|it| it.is_override);
        let interface = is_in_impl.then(|| self.trait_of(self.parent(method))).flatten();
        let declared = interface.map(|it| self.own_methods(it)).unwrap_or_default();
        declared.into_iter().find(|&it| self.def(it).name == self.def(method).name).unwrap_or(method)
    }

    fn lapses_of_impl(&mut self, block: DefRef) -> Vec<Lapse> {
        let Some(interface) = self.trait_of(block) else { return Vec::new() };
        let class = self.value(block.file, self.def(block).result).class().unwrap_or(block);
        let own = self.own_methods(block);
        let wanted = self.own_methods(interface);
        let lapse = |at: DefRef, method| {
            let owner = self.home.facts.enclosing_symbol(at.def);
            Lapse { owner, line: self.def(at).start_line, class, interface, method, is_override: false }
        };
        let namesake =
            |of: DefRef, among: &[DefRef]| among.iter().copied().find(|&it| self.def(it).name == self.def(of).name);
        let lacking = wanted.iter().filter(|&&it| self.is_abstract(it) && namesake(it, &own).is_none());
        let misfits = own.iter().filter(|&&mine| !wanted.iter().any(|&it| self.can_stand_for(mine, it)));
        let misfits = misfits.map(|&mine| lapse(mine, namesake(mine, &wanted).unwrap_or(mine)));
        lacking.map(|&it| lapse(block, it)).chain(misfits).collect()
    }

    /// Compilers blame the uppermost class that is not abstract, and let its subclasses be.
    fn is_left_to_superclass(&mut self, class: DefRef, wanted: DefRef) -> bool {
        let interface = self.parent(wanted);
        let hierarchy = self.hierarchy(class);
        let mut superclasses = hierarchy.holders.iter().skip(1).map(|it| it.def);
        self.home.language.family != "python"
            && superclasses.any(|it| {
                let is_concrete = !self.is_abstract(it) && !self.def(it).is(Flags::INTERFACE);
                is_concrete && self.hierarchy(it).holders.iter().any(|it| it.def == interface)
            })
    }

    fn lapses_of_class(&mut self, class: DefRef) -> Vec<Lapse> {
        let hierarchy = self.hierarchy(class);
        let inherited = self.inherited_methods(class);
        let own = self.own_methods(class);
        let is_open =
            hierarchy.has_library_base || hierarchy.holders.iter().any(|it| self.file(it.def.file).is_prelude());
        let owner = self.home.facts.enclosing_symbol(class.def);
        let mut lapses = Vec::new();
        for &wanted in inherited.iter().filter(|_| !self.is_abstract(class)).collect::<Vec<_>>() {
            let mut concrete = own.iter().chain(&inherited).filter(|&&it| !self.is_abstract(it));
            if !self.is_abstract(wanted)
                || concrete.any(|&it| self.can_stand_for(it, wanted))
                || self.is_left_to_superclass(class, wanted)
            {
                continue;
            }
            let name = Name::of(&self.def(wanted).name);
            let namesake = own.iter().find(|&&it| self.def(it).name == self.def(wanted).name);
            // A field may hold the function, and a library's class may have the method.
            let is_field = self.members_named(class, name).iter().any(|it| it.space.meets(Space::VALUE));
            let may_have_it = is_open || is_field || name.is_among(self.home.language.shapes.universal_members);
            if namesake.is_some() || !may_have_it {
                let at = namesake.filter(|_| !self.home.language.rules.inherits_overloads).unwrap_or(&class);
                let line = self.def(*at).start_line;
                lapses.push(Lapse {
                    owner,
                    line,
                    class,
                    interface: self.parent(wanted),
                    method: wanted,
                    is_override: false,
                });
            }
        }
        for &mine in own.iter().filter(|&&it| !is_open && self.contract(it).is_some_and(|it| it.is_override)) {
            let is_universal = Name::of(&self.def(mine).name).is_among(self.home.language.shapes.universal_members);
            let is_reported = lapses.iter().any(|it| self.def(it.method).name == self.def(mine).name);
            let Some(supertype) = hierarchy.holders.get(1).filter(|_| !is_universal && !is_reported) else { continue };
            if !inherited.iter().any(|&it| self.can_stand_for(mine, it)) {
                let line = self.def(mine).start_line;
                lapses.push(Lapse {
                    owner: mine.def,
                    line,
                    class,
                    interface: supertype.def,
                    method: mine,
                    is_override: false,
                });
            }
        }
        lapses
    }
}
