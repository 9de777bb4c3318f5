//! What each call, mention and import of a file reaches, in the detail that judging its fit takes.

pub(crate) use super::missing::Absence;
use super::value::{Function, Overload, Value};
use super::{Resolver, implementations::Lapse};
use crate::contract::{Argument, DESCRIBED_ARGUMENTS};
use crate::facts::{DefId, DefKind, Expr, ExprId, Flags, ImportedName, List, Site, SiteKind, Space};
use crate::name::Name;
use crate::project::{DefRef, File, Project};

/// All of one file, in the order of its facts.
pub(crate) struct FileUses {
    pub sites: Vec<Outcome>,
    pub imports: Vec<Outcome>,
    pub lapses: Vec<Lapse>,
}

impl FileUses {
    pub fn targets(&self) -> impl Iterator<Item = DefRef> {
        let outcomes = self.sites.iter().chain(&self.imports);
        outcomes.filter_map(|it| if let Outcome::Reaches(reached) = it { Some(reached.target) } else { None })
    }
}

pub(crate) enum Outcome {
    Reaches(Box<Reached>),
    /// Something of the project's that is no definition, such as a constant or a module.
    Exists,
    Absent(Absence),
    /// A library, or who knows what.
    Elsewhere,
}

pub(crate) struct Reached {
    /// The definition that stands for it in the graph.
    pub target: DefRef,
    /// The signatures that a call may fit, each with the number of its arguments that are the receiver.
    pub overloads: Vec<(DefRef, Receiver)>,
    /// It names its target, and does not go through a variable or a table.
    pub is_direct: bool,
    pub is_hidden: bool,
    /// The declared type of each argument that is a variable of a built-in type.
    pub variable_types: [Option<&'static str>; DESCRIBED_ARGUMENTS],
    /// The interface that the argument which is an object literal has to match.
    pub object_type: Option<DefRef>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Receiver {
    /// There is none, or it stands before the dot.
    AsExpected,
    FirstArgument,
    /// It is called on the type and needs an object, or the other way round.
    Wrong,
}

pub(crate) fn uses(project: &Project, earlier: Option<&Project>, file: &File) -> FileUses {
    let mut resolver = Resolver { earlier, ..Resolver::new(project, file) };
    FileUses {
        sites: file.facts.sites.iter().map(|site| resolver.outcome_of_site(site)).collect(),
        imports: file.facts.imported_names.iter().map(|name| resolver.outcome_of_import(name)).collect(),
        lapses: resolver.lapses(),
    }
}

pub(crate) fn lapses(project: &Project, file: &File) -> Vec<Lapse> {
    Resolver::new(project, file).lapses()
}

/// A variable that is assigned twice has two values, which may well have the same method.
fn is_same_callee(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Function(one), Value::Function(other)) => {
            one.overloads.iter().map(|it| it.def).eq(other.overloads.iter().map(|it| it.def))
        }
        _ => one == other,
    }
}

impl Resolver<'_> {
    fn outcome_of_import(&mut self, imported: &ImportedName) -> Outcome {
        let file = self.home.id;
        let absences = imported.meanings.map(|meaning| self.absence(file, meaning));
        if let [Some(absence), Some(_)] = absences {
            return Outcome::Absent(absence);
        }
        let values = imported.meanings.map(|meaning| self.value(file, meaning));
        if let Some(reached) = values.iter().rev().find_map(|value| self.named(value, DefId::FILE)) {
            return Outcome::Reaches(Box::new(Reached {
                is_hidden: self.is_hidden_from_line(reached.target, imported.line),
                ..reached
            }));
        }
        let is_from_project = |this: &mut Self, meaning: ExprId| {
            let holder = if let Expr::Member { of, .. } = this.expr(meaning) { of } else { meaning };
            matches!(this.value(file, holder), Value::Module(_) | Value::Type(_))
        };
        if is_from_project(self, imported.meanings[1]) { Outcome::Exists } else { Outcome::Elsewhere }
    }

    /// An import may stand in a module that is written inside the file.
    fn is_hidden_from_line(&mut self, target: DefRef, line: u32) -> bool {
        let facts = &self.home.facts;
        let around = facts.def_ids().filter(|&id| (facts.def(id).start_line..=facts.def(id).end_line).contains(&line));
        self.is_hidden(target, around.last().unwrap_or_default())
    }

    fn outcome_of_site(&mut self, site: &Site) -> Outcome {
        let file = self.home.id;
        let reached = match self.expr(site.expr) {
            _ if site.kind.only_names() => {
                let value = self.named_value(site.expr);
                self.named(&value, site.owner).filter(|it| Name::of(&self.def(it.target).name) == site.name)
            }
            Expr::Call { callee, args } | Expr::New { class: callee, args } => self.called(site, callee, args),
            _ => None,
        };
        match reached.filter(|it| !self.file(it.target.file).is_prelude()) {
            Some(reached) => Outcome::Reaches(reached.into()),
            // Whether a name is absent is asked of an earlier project alone where it can matter.
            None if self.earlier.is_none() => Outcome::Elsewhere,
            None => self.absence(file, site.expr).map_or(Outcome::Elsewhere, Outcome::Absent),
        }
    }

    /// A function or a type that is named and not called.
    fn named(&mut self, value: &Value, from: DefId) -> Option<Reached> {
        let overloads = match value {
            Value::Function(function) => function.overloads.iter().map(|it| (it.def, Receiver::AsExpected)).collect(),
            Value::Type(inner) => vec![(inner.class()?, Receiver::AsExpected)],
            _ => return None,
        };
        self.reached(overloads, from)
    }

    fn reached(&mut self, mut overloads: Vec<(DefRef, Receiver)>, from: DefId) -> Option<Reached> {
        let target = overloads.iter().map(|it| it.0).find(|&def| self.def(def).is(Flags::SYMBOL))?;
        // Callers see the bare signatures, and not the implementation behind them.
        let all: Vec<DefRef> = overloads.iter().map(|it| it.0).collect();
        overloads.retain(|it| !self.is_behind_signature(it.0, all.iter().copied()));
        let visible: Vec<_> = overloads.iter().copied().filter(|it| !self.is_hidden(it.0, from)).collect();
        Some(Reached {
            target,
            is_hidden: visible.is_empty(),
            overloads: if visible.is_empty() { overloads } else { visible },
            is_direct: true,
            variable_types: Default::default(),
            object_type: None,
        })
    }

    fn called(&mut self, site: &Site, callee: ExprId, args: List) -> Option<Reached> {
        let file = self.home.id;
        let (callee, value) = self.called_at(site, callee, args);
        let is_own = |it: &&Value| matches!(it, Value::Function(_) | Value::Type(_));
        let first = value.alternatives().iter().find(is_own)?;
        let mut reached = match first {
            Value::Function(function) => {
                let overloads = self.with_receivers(function, callee);
                let overloads =
                    overloads.into_iter().map(|(def, receiver)| (self.as_its_trait_has_it(def), receiver)).collect();
                let mut reached = self.reached(overloads, site.owner)?;
                let chosen = self.choose(function, file, args).def;
                reached.target = self.symbol_behind(function, chosen)?;
                reached
            }
            _ => self.constructed(first, site.owner, args)?,
        };
        reached.is_direct = value.alternatives().iter().all(|it| is_same_callee(it, first))
            && site.kind != SiteKind::ImpliedCall
            && self.task_start(callee) != Some(false)
            && !self.is_indirect(site, callee, reached.target);
        let forms = self.home.facts.shape(site).arguments;
        let arguments = self.home.facts.list(args).iter().zip(forms);
        for (position, (&argument, form)) in arguments.enumerate() {
            if form == Argument::Variable {
                reached.variable_types[position] = self.declared_plain_type(argument);
            }
        }
        let object_position = forms.iter().position(|it| *it == Argument::Object);
        reached.object_type = object_position.and_then(|position| self.interface_at(&reached, position));
        Some(reached)
    }

    fn with_receivers(&self, function: &Function, callee: ExprId) -> Vec<(DefRef, Receiver)> {
        let receiver = |overload: &Overload| {
            let method = self.def(overload.def);
            let is_on_something = matches!(self.expr(callee), Expr::Member { .. }) && method.kind == DefKind::Method;
            let language = self.home.language;
            // In the body of a Python class, its methods are still plain functions.
            let is_unbound = overload.bindings.receiver.is_none() && method.is(Flags::EXPLICIT_RECEIVER);
            match (function.through_type, method.is(Flags::STATIC)) {
                _ if self.passes_receiver(function, overload, self.home.id) => Receiver::FirstArgument,
                _ if is_unbound && language.family == "python" => Receiver::FirstArgument,
                _ if method.is_extension_function() || language.rules.has_prototypes => Receiver::AsExpected,
                // Python marks no method as static.
                (true, false) if is_on_something && language.family != "python" => Receiver::Wrong,
                (false, true) if is_on_something && !language.rules.objects_reach_statics => Receiver::Wrong,
                _ => Receiver::AsExpected,
            }
        };
        function.overloads.iter().map(|overload| (overload.def, receiver(overload))).collect()
    }

    /// The constructors that build a class, or the class itself where it has none.
    fn constructed(&mut self, of_type: &Value, from: DefId, args: List) -> Option<Reached> {
        let object = self.instance(of_type);
        let class = object.class()?;
        let rules = &self.home.language.rules;
        let constructor = if !rules.types_are_called {
            None
        } else if rules.inherits_overloads || rules.has_prototypes {
            self.constructors_of(class)
        } else {
            self.declared_member(&object, &object, Name::CONSTRUCTOR, Space::ANY, false)
        };
        let Some(Value::Function(constructor)) = constructor else {
            return self.reached(vec![(class, Receiver::AsExpected)], from);
        };
        let overloads = constructor.overloads.iter().map(|it| (it.def, Receiver::AsExpected)).collect();
        let mut reached = self.reached(overloads, from)?;
        let chosen = self.choose(&constructor, self.home.id, args).def;
        reached.target = self.symbol_behind(&constructor, chosen)?;
        reached.is_hidden |= self.is_hidden(class, from);
        Some(reached)
    }

    fn declared_plain_type(&mut self, argument: ExprId) -> Option<&'static str> {
        let declared = match self.expr(argument) {
            Expr::First(choices) => *self.home.facts.list(choices).first()?,
            _ => argument,
        };
        let Expr::Instance(of_type) = self.expr(declared) else { return None };
        let (Expr::Free { name, .. } | Expr::Literal(name)) = self.expr(of_type) else { return None };
        self.home.language.shapes.plain_name(name)
    }

    /// The parameter's type, if that is one interface and no alias or generic that could loosen it.
    fn interface_at(&mut self, reached: &Reached, position: usize) -> Option<DefRef> {
        let [(function, _)] = reached.overloads[..] else { return None };
        let facts = &self.file(function.file).facts;
        let parameter = *facts.list(self.def(function).params).get(position)?;
        let Expr::Instance(of_type) = facts.expr(parameter) else { return None };
        let is_one_name = matches!(facts.expr(of_type), Expr::Free { .. } | Expr::Def(_) | Expr::Member { .. });
        let Value::Type(inner) = self.value(function.file, of_type) else { return None };
        let class = inner.class().filter(|it| is_one_name && !self.file(it.file).is_prelude())?;
        self.def(class).contract.as_ref().is_some_and(|it| it.is_abstract && it.parameters.is_some()).then_some(class)
    }
}
