//! The result of a call: choosing among overloads, and inferring type parameters from the arguments.

use super::Resolver;
use super::value::{Bindings, Function, Overload, Value, Values};
use crate::facts::{DefKind, Expr, ExprId, Flags, List, Space};
use crate::name::Name;
use crate::project::{DefRef, FileId};

impl<'p> Resolver<'p> {
    /// The arguments are expressions of `file`.
    pub(super) fn call(&mut self, callee: &Value, file: FileId, args: List) -> Value {
        self.nested(|this| match callee {
            Value::Function(function) => {
                let overload = this.choose(function, file, args);
                let def = this.def(overload.def);
                if def.is(Flags::GUARD) {
                    return Value::Library(Name::of("bool"));
                }
                let result = this.value(overload.def.file, def.result);
                match result.has_params() {
                    true => result.substitute(&this.infer(function, overload, file, args, true)),
                    false => result.substitute(&overload.bindings),
                }
            }
            Value::Type(_) => this.construct(callee, file, args),
            Value::Union(values) => Value::union(values.iter().map(|callee| this.call(callee, file, args))),
            Value::Library(name) | Value::Standard(name) => {
                // Given one of the project's objects, a generic library function may hand it back.
                let is_opaque = this.file(file).language.rules.library_results_are_opaque
                    || this.file(file).facts.list(args).iter().all(|&arg| this.value(file, arg).is_library());
                if is_opaque { Value::Library(*name) } else { Value::Unknown }
            }
            Value::Unknown | Value::Module(_) | Value::Tuple(_) => Value::Unknown,
            _ => match this.declared_member(callee, callee, Name::CALL, Space::ANY, false) {
                Some(method @ Value::Function(_)) => this.call(&method, file, args),
                _ => this.signature_of(file, callee).and_then(|parts| parts.last().cloned()).unwrap_or_default(),
            },
        })
    }

    fn construct(&mut self, class: &Value, file: FileId, args: List) -> Value {
        let object = self.instance(class);
        let Value::Object(def, type_args) = &object else { return object };
        let built = if self.def(*def).kind == DefKind::Variant { self.parent(*def) } else { *def };
        let params = self.type_params(*def);
        if params.is_empty() || !type_args.is_empty() {
            return Value::Object(built, type_args.clone());
        }
        // A tuple struct or a variant takes its fields as parameters.
        let constructor = self.declared_member(&object, &object, Name::CONSTRUCTOR, Space::ANY, false);
        let Value::Function(constructor) = constructor.unwrap_or(Value::function(*def)) else { return object };
        let overload = self.choose(&constructor, file, args);
        let bindings = self.infer(&constructor, overload, file, args, true);
        Value::Object(built, params.iter().map(|&param| bindings.get(param).cloned().unwrap_or_default()).collect())
    }

    /// The arguments that line up with the overload's parameters.
    fn arguments(&self, function: &Function, overload: &Overload, file: FileId, args: List) -> &'p [ExprId] {
        let args = self.file(file).facts.list(args);
        args.get(usize::from(self.passes_receiver(function, overload, file))..).unwrap_or_default()
    }

    /// Whether the first argument of a call in `file` is the receiver.
    pub(super) fn passes_receiver(&self, function: &Function, overload: &Overload, file: FileId) -> bool {
        let def = self.def(overload.def);
        if !def.is_extension_function() {
            return function.through_type && def.is(Flags::EXPLICIT_RECEIVER);
        }
        !overload.is_bound && !self.file(file).language.rules.has_receiver_scopes
    }

    /// The type that `def` asks of one of these arguments. A lambda at the end is for the last parameter.
    fn wanted_type(&mut self, def: DefRef, file: FileId, args: &[ExprId], position: usize) -> Value {
        let caller = self.file(file);
        let is_trailing = caller.language.rules.has_trailing_lambdas
            && position + 1 == args.len()
            && matches!(caller.facts.expr(args[position]), Expr::Def(_));
        let last = (self.def(def).params.len as usize).saturating_sub(1);
        self.param_type(def, if is_trailing { last } else { position })
    }

    /// Whether a library's type may have a method of the same name that suits the arguments better: where these do
    /// not fit, or where the name is a library's and no argument is of the project's types.
    pub(super) fn may_mean_library(&mut self, function: &Function, overload: &Overload, args: List) -> bool {
        let def = self.def(overload.def);
        let args = self.arguments(function, overload, self.home.id, args);
        if !overload.is_bound && def.is_extension_function() && self.home.language.rules.has_receiver_scopes {
            // It was found by its name alone, as no receiver is known to suit it.
            return self.is_any_types_method(self.home.id, Name::of(&def.name));
        } else if !overload.is_bound && !self.extends_a_library_type(overload.def) {
            let is_method = def.kind == DefKind::Method && !def.is(Flags::CONSTRUCTOR | Flags::GETTER);
            let may_inherit = is_method && self.home.language.rules.inherits_overloads && !def.accepts(args.len());
            return may_inherit && self.hierarchy(self.parent(overload.def)).has_library_base;
        }
        let is_own = |this: &mut Self, file, expr| {
            this.value(file, expr).class().is_some_and(|it| !this.file(it.file).is_prelude())
        };
        !def.accepts(args.len())
            || self.home.language.has_builtin_member(Name::of(&def.name))
                && !is_own(self, overload.def.file, def.receiver)
                && !args.iter().any(|&arg| is_own(self, self.home.id, arg))
    }

    /// As `from` does in `impl From<Key> for String`.
    fn extends_a_library_type(&mut self, method: DefRef) -> bool {
        let block = self.def(self.parent(method));
        block.kind == DefKind::Extension && self.value(method.file, block.result).is_library()
    }

    pub(super) fn param_type(&mut self, def: DefRef, position: usize) -> Value {
        let params = self.file(def.file).facts.list(self.def(def).params);
        let rest = params.last().filter(|_| self.def(def).is(Flags::VARIADIC));
        params.get(position).or(rest).map(|&param| self.value(def.file, param)).unwrap_or_default()
    }

    /// The overload that fits the arguments best; of equals, the earliest.
    pub(super) fn choose<'f>(&mut self, function: &'f Function, file: FileId, args: List) -> &'f Overload {
        let mut best = (i32::MIN, &function.overloads[0]);
        if function.overloads.len() == 1 {
            return best.1;
        }
        let rules = &self.file(file).language.rules;
        let foremost = if rules.resolves_by_precedence { self.foremost(function, file, args) } else { Vec::new() };
        let is_sifted = !foremost.is_empty();
        for overload in foremost.into_iter().chain(function.overloads.iter().filter(|_| !is_sifted)) {
            let def = self.def(overload.def);
            let args = self.arguments(function, overload, file, args);
            // Bare signatures say more about the result than the implementation behind them. A prototype does not.
            let says_more = !def.is(Flags::SYMBOL) && !rules.has_prototypes;
            let mut score = 1000 * i32::from(is_sifted || def.accepts(args.len())) + 100 * i32::from(says_more);
            score -= i32::from(def.is(Flags::VARIADIC) || is_sifted && def.params.len as usize > args.len());
            for (position, &arg) in args.iter().enumerate() {
                let param = self.wanted_type(overload.def, file, args, position);
                let arg = self.value(file, arg);
                score += param.alternatives().iter().map(|param| self.fit(param, &arg)).max().unwrap_or_default();
            }
            if score > best.0 {
                best = (score, overload);
            }
        }
        best.1
    }

    fn fit(&mut self, param: &Value, arg: &Value) -> i32 {
        match (param, arg) {
            // To the resolver, C++'s string literal is a `char`.
            (Value::Library(a), Value::Library(b)) if *b == Name::of("char") && a.is_among("string string_view") => 1,
            (Value::Library(a), Value::Library(b)) => 4 * i32::from(a == b),
            (Value::Object(a, _), Value::Object(b, _) | Value::This(b)) if a == b => 4,
            (Value::Object(class, _), Value::Object(..) | Value::This(_)) if self.upcast(arg, *class).is_some() => 3,
            (Value::Signature(_), Value::Function(_)) => 2,
            (Value::Object(..), Value::Function(_)) => 0,
            (Value::Library(_), Value::Object(class, _)) if self.hierarchy(*class).has_library_base => 0,
            (Value::Object(..) | Value::Signature(_), Value::Object(..) | Value::This(_) | Value::Library(_))
            | (Value::Library(_), Value::Object(..) | Value::This(_) | Value::Function(_)) => -4,
            _ => 0,
        }
    }

    /// Closures are left out while their own parameters are what is being inferred.
    fn infer(
        &mut self,
        function: &Function,
        overload: &Overload,
        file: FileId,
        args: List,
        use_closures: bool,
    ) -> Bindings {
        let mut bindings = overload.bindings.clone();
        let args = self.arguments(function, overload, file, args);
        for (position, &arg) in args.iter().enumerate() {
            let param = self.wanted_type(overload.def, file, args, position).substitute(&overload.bindings);
            if param.has_params() && (use_closures || !matches!(self.file(file).facts.expr(arg), Expr::Def(_))) {
                let arg = self.value(file, arg);
                self.unify(file, &param, &arg, &mut bindings);
            }
        }
        bindings
    }

    /// Binds the type parameters in `pattern` to the parts of `actual` in the same places.
    pub(super) fn unify(&mut self, file: FileId, pattern: &Value, actual: &Value, bindings: &mut Bindings) {
        if !actual.is_known() || !pattern.has_params() {
            return;
        }
        let mut pairs: Vec<(Value, Value)> = Vec::new();
        let zip = |a: &Values, b: &Values| a.iter().cloned().zip(b.iter().cloned()).collect::<Vec<_>>();
        match (pattern, actual) {
            (Value::Param(param), _) if bindings.get(*param).is_some() || pattern == actual => {}
            (Value::Param(param), _) => {
                bindings.params.push((*param, actual.clone()));
                pairs.push((self.bound_of(*param), actual.clone()));
            }
            (Value::Union(patterns), _) => {
                // In `T | T[]` the shape says more than the bare parameter.
                pairs.extend(patterns.iter().map(|pattern| (pattern.clone(), actual.clone())));
                pairs.sort_by_key(|(pattern, _)| matches!(pattern, Value::Param(_)));
            }
            (_, Value::Union(actuals)) => pairs.extend(actuals.iter().map(|actual| (pattern.clone(), actual.clone()))),
            (Value::Type(inner), _) => pairs.push((Value::clone(inner), self.instance(actual))),
            (Value::Tuple(patterns), Value::Tuple(actuals)) => pairs = zip(patterns, actuals),
            (Value::Object(..), Value::Tuple(items)) => {
                pairs.push((pattern.clone(), self.tuple_as_sequence(file, items)))
            }
            (Value::Object(class, patterns), Value::Object(..) | Value::This(_)) => match self.upcast(actual, *class) {
                Some(actuals) => pairs = zip(patterns, &actuals),
                None => pairs.extend(self.dereference(file, actual).map(|inner| (pattern.clone(), inner))),
            },
            (Value::Object(_, patterns), Value::Library(_)) => {
                pairs.extend(patterns.iter().map(|it| (it.clone(), actual.clone())))
            }
            (Value::Signature(_) | Value::Object(..), _) => {
                let result = self.signature_of(file, pattern).and_then(|parts| parts.last().cloned());
                pairs.extend(
                    result.filter(Value::has_params).map(|result| (result, self.call(actual, file, List::default()))),
                );
            }
            _ => {}
        }
        for (pattern, actual) in pairs {
            self.nested(|this| this.unify(file, &pattern, &actual, bindings));
        }
    }

    pub(super) fn expected_argument(&mut self, file: FileId, call: ExprId, position: usize) -> Value {
        let (Expr::Call { callee, args } | Expr::New { class: callee, args }) = self.file(file).facts.expr(call) else {
            return Value::Unknown;
        };
        let mut callee = self.callee(file, callee, args);
        if let Value::Type(_) = callee {
            let object = self.instance(&callee);
            callee = self.declared_member(&object, &object, Name::CONSTRUCTOR, Space::ANY, false).unwrap_or_default();
        }
        let function =
            callee.alternatives().iter().find_map(|it| if let Value::Function(it) = it { Some(it) } else { None });
        let Some(function) = function else {
            return self.signature_of(file, &callee).and_then(|parts| parts.get(position).cloned()).unwrap_or_default();
        };
        let overload = self.choose(function, file, args);
        let own_args = self.arguments(function, overload, file, args);
        let receivers = args.len as usize - own_args.len();
        let param = match self.wanted_type(overload.def, file, own_args, position.saturating_sub(receivers)) {
            Value::Param(param) if overload.bindings.get(param).is_none() => self.bound_of(param),
            param => param,
        };
        param.substitute(&self.infer(function, overload, file, args, false))
    }

    /// Parameter types, then the result, of anything that can be called like a function.
    pub(super) fn signature_of(&mut self, file: FileId, value: &Value) -> Option<Values> {
        self.nested(|this| match value {
            Value::Signature(parts) => Some(parts.clone()),
            Value::Union(values) => values.iter().find_map(|value| this.signature_of(file, value)),
            Value::Param(param) => {
                let bound = this.bound_of(*param);
                this.signature_of(file, &bound)
            }
            Value::Function(function) => {
                let Overload { def, bindings, .. } = &function.overloads[0];
                let params = this.values(def.file, this.def(*def).params);
                let result = this.def(*def).result;
                let result = this.value(def.file, result);
                Some(params.iter().chain([&result]).map(|part| part.substitute(bindings)).collect())
            }
            Value::Object(class, args) => {
                if let Some(signature) = this.hierarchy(*class).signature.clone() {
                    let bindings = this.bind_type_args(*class, args);
                    return Some(signature.iter().map(|part| part.substitute(&bindings)).collect());
                }
                let method = this.declared_member(value, value, Name::CALL, Space::ANY, false);
                let callable = method.or_else(|| this.dereference(file, value))?;
                this.signature_of(file, &callable)
            }
            _ => None,
        })
    }
}
