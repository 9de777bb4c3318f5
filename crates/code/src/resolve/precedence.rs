//! Which of several things of one name a Kotlin call means: the nearest that can take its arguments.

use super::Resolver;
use super::value::{Function, Overload, Value};
use crate::contract::{CallShape, Count};
use crate::facts::{DefId, DefKind, Expr, ExprId, Flags, List, Site, SiteKind, Space};
use crate::fit::miscount;
use crate::name::Name;
use crate::project::{DefRef, FileId};

/// Built-in types that nothing extends. A literal of one may be meant as another on its line.
const FINAL_TYPES: [&str; 5] =
    ["String", "Char", "Boolean", "Int Long Short Byte UInt ULong UShort UByte", "Double Float"];

/// Its position in `FINAL_TYPES`.
fn final_type(value: &Value) -> Option<usize> {
    let Value::Library(name) = value else { return None };
    FINAL_TYPES.iter().position(|names| name.is_among(names))
}

/// The objects whose members can be named with nothing before them.
#[derive(Default)]
struct AtHand {
    objects: Vec<Value>,
    /// A lambda's receiver may be one more.
    is_incomplete: bool,
}

impl<'p> Resolver<'p> {
    /// What is called. A class may share its name with functions that make it, or have an `invoke` for that.
    pub(super) fn callee(&mut self, file: FileId, callee: ExprId, args: List) -> Value {
        let value = self.value(file, callee);
        if !self.file(file).language.rules.resolves_by_precedence || self.takes_so_many(&value, args) {
            return value;
        }
        let facts = &self.file(file).facts;
        let named = if let Expr::Apply { of, .. } = facts.expr(callee) { of } else { callee };
        let mut others = vec![self.member(file, &value, Name::CALL, Space::VALUE)];
        if let Expr::Free { name, from, .. } = facts.expr(named) {
            let spaces = [Space::VALUE, Space::TYPE].into_iter();
            others.extend(spaces.filter_map(|space| self.free_name(DefRef { file, def: from }, name, space)));
        }
        let is_callable = |other: &Value| matches!(other, Value::Function(_) | Value::Type(_));
        others.into_iter().filter(is_callable).find(|other| self.takes_so_many(other, args)).unwrap_or(value)
    }

    fn takes_so_many(&mut self, callee: &Value, args: List) -> bool {
        match callee {
            Value::Function(function) => {
                function.overloads.iter().any(|it| self.def(it.def).accepts(args.len as usize))
            }
            Value::Type(_) => self.instance(callee).class().is_none_or(|class| match self.constructors_of(class) {
                Some(constructors) => self.takes_so_many(&constructors, args),
                None => args.len == 0 && !self.is_abstract(class),
            }),
            _ => true,
        }
    }

    /// The candidates that can take the arguments, from the nearest scope that has any.
    pub(super) fn foremost<'f>(&mut self, function: &'f Function, file: FileId, args: List) -> Vec<&'f Overload> {
        let shape = self.shape_of_call(file, args);
        let mut able: Vec<&Overload> = function.overloads.iter().collect();
        able.retain(|overload| {
            let def = self.def(overload.def);
            // An override has the defaults of what it overrides.
            let is_override = def.contract.as_ref().is_some_and(|it| it.is_override);
            let alike = function.overloads.iter().filter(|it| self.def(it.def).params.len == def.params.len);
            let mut signatures = alike.filter(|it| is_override || it.def == overload.def);
            signatures.any(|it| self.has_room(it.def, args, shape)) && self.takes_types(overload.def, args, shape)
        });
        let scope = |overload: &'f Overload| match self.def(overload.def).is_extension_function() {
            true => None,
            false => Some(&overload.bindings.receiver),
        };
        let nearest = able.first().map(|&overload| scope(overload));
        able.retain(|&overload| Some(scope(overload)) == nearest);
        able
    }

    /// That of a call in another file is not looked at, since no key would tell when it changes.
    fn shape_of_call(&self, file: FileId, args: List) -> Option<CallShape> {
        let shapes = self.call_shapes.get_or_init(|| {
            let with_arguments = |site: &Site| match self.expr(site.expr) {
                Expr::Call { args, .. } | Expr::New { args, .. } if args.len > 0 => {
                    Some((args, self.home.facts.shape(site)))
                }
                _ => None,
            };
            let shapes = self.home.facts.sites.iter().filter_map(with_arguments);
            shapes.filter(|(_, shape)| shape.count == Count::Exact).collect()
        });
        shapes.get(&args).filter(|_| file == self.home.id).copied()
    }

    fn has_room(&self, function: DefRef, args: List, shape: Option<CallShape>) -> bool {
        let def = self.def(function);
        match def.contract.as_ref().zip(shape) {
            Some((contract, shape)) => {
                miscount(contract, shape.positional.into(), self.home.facts.keywords(shape.keywords)).is_none()
            }
            None => def.accepts(args.len as usize),
        }
    }

    fn takes_types(&mut self, function: DefRef, args: List, shape: Option<CallShape>) -> bool {
        let Some(shape) = shape else { return true };
        let by_position = self.home.facts.list(args).iter().take(shape.positional.into());
        by_position.enumerate().all(|(position, &argument)| {
            let wanted = self.param_type(function, position);
            let given = self.value(self.home.id, argument);
            !self.cannot_be(&given, &wanted)
        })
    }

    /// Whether the two types are beyond doubt unrelated. A value may have been narrowed to a subtype unseen.
    pub(super) fn cannot_be(&mut self, given: &Value, wanted: &Value) -> bool {
        let is_own = |this: &Self, value: &Value| value.class().is_some_and(|it| !this.file(it.file).is_prelude());
        self.nested(|this| match (given, wanted) {
            (_, Value::Param(param)) => {
                let bound = this.bound_of(*param);
                this.cannot_be(given, &bound)
            }
            _ if let Some(own) = final_type(given) => match wanted {
                Value::Object(..) | Value::Signature(_) => true,
                _ => final_type(wanted).is_some_and(|other| other != own),
            },
            (Value::Object(..) | Value::This(_) | Value::Function(_), _) if final_type(wanted).is_some() => true,
            (_, Value::Object(class, _)) if is_own(this, given) && is_own(this, wanted) => {
                let is_supertype = given.class().is_some_and(|it| this.upcast(wanted, it).is_some());
                !is_supertype && this.upcast(given, *class).is_none()
            }
            _ => false,
        })
    }

    /// Leaves out the candidates that cannot be called from where a site stands.
    pub(super) fn within_reach(&mut self, site: &Site, callee: ExprId, value: Value) -> Value {
        if !self.home.language.rules.resolves_by_precedence || site.kind == SiteKind::ImpliedCall {
            return value;
        }
        let is_after_dot = matches!(self.expr(callee), Expr::Member { .. });
        let mut alternatives = Vec::new();
        for alternative in value.alternatives() {
            let Value::Function(function) = alternative else { return value };
            let overloads = self.reachable(site, function, is_after_dot);
            alternatives.extend((!overloads.is_empty()).then(|| Function { overloads, ..**function }));
        }
        Value::union(alternatives.into_iter().map(|function| Value::Function(function.into())))
    }

    fn reachable(&mut self, site: &Site, function: &Function, is_after_dot: bool) -> Vec<Overload> {
        let mut overloads = function.overloads.clone();
        let needs_object = |this: &Self, overload: &Overload| {
            let def = this.def(overload.def);
            def.is_extension_function() && def.kind == DefKind::Method && !def.is(Flags::STATIC)
        };
        if overloads.iter().any(|it| needs_object(self, it)) {
            let at_hand = self.at_hand(site);
            let has_object = |this: &mut Self, overload: &Overload| {
                let class = this.parent(overload.def);
                needs_object(this, overload) && at_hand.objects.iter().any(|it| this.upcast(it, class).is_some())
            };
            let may_guess = at_hand.is_incomplete && !overloads.iter().any(|it| has_object(self, it));
            overloads.retain(|it| !needs_object(self, it) || may_guess || has_object(self, it));
            if is_after_dot {
                overloads.sort_by_cached_key(|it| self.def(it.def).is_extension_function() && !has_object(self, it));
            }
        }
        // A class and its companion may have the same function.
        let wants_static = function.through_type || !is_after_dot && self.home.facts.def(site.owner).is(Flags::STATIC);
        let is_of_other_half = |overload: &Overload| self.def(overload.def).is(Flags::STATIC) != wants_static;
        for of_one_class in overloads.chunk_by_mut(|a, b| self.parent(a.def) == self.parent(b.def)) {
            of_one_class.sort_by_key(is_of_other_half);
        }
        overloads
    }

    fn at_hand(&mut self, site: &Site) -> AtHand {
        let facts = &self.home.facts;
        let is_around = |&id: &DefId| (facts.def(id).start_line..=facts.def(id).end_line).contains(&site.line);
        let mut at_hand = AtHand::default();
        for id in facts.def_ids().filter(is_around) {
            let def = facts.def(id);
            match self.value(self.home.id, def.receiver) {
                _ if def.kind == DefKind::Class => at_hand.objects.push(Value::This(self.at_home(id))),
                Value::Unknown if def.receiver == ExprId::UNKNOWN => {}
                Value::Unknown => at_hand.is_incomplete |= !self.value(self.home.id, def.expected).is_known(),
                Value::Type(object) => at_hand.objects.push(Value::clone(&object)),
                Value::Param(param) => at_hand.objects.push(self.bound_of(param)),
                receiver => at_hand.objects.push(receiver),
            }
        }
        at_hand
    }
}
