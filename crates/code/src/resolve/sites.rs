//! Turns each call and mention of the home file into edges, or keeps it as unresolved.

use super::value::{Function, Value};
use super::{Dispatch, EdgeData, Resolver, Rule, Unresolved};
use crate::facts::{DefId, DefKind, Expr, ExprId, Flags, List, Reach, Route, Site, SiteKind, Space};
use crate::name::Name;
use crate::project::{DefRef, FileId, keys};
use sightline_model::EdgeKind;

impl Resolver<'_> {
    pub(super) fn expr(&self, id: ExprId) -> Expr {
        self.home.facts.expr(id)
    }

    pub(super) fn at_home(&self, def: DefId) -> DefRef {
        DefRef { file: self.home.id, def }
    }

    pub(super) fn resolve_site(&mut self, site: &Site) {
        match self.expr(site.expr) {
            _ if site.kind.only_names() => self.resolve_mention(site),
            _ if site.kind == SiteKind::Signal => self.link_subscribers(site, site.name, None, Rule::Signal),
            Expr::Call { callee, args } | Expr::New { class: callee, args } => self.resolve_call(site, callee, args),
            _ => {}
        }
    }

    pub(super) fn resolve_routes(&mut self) {
        for (position, route) in (0..).zip(&self.home.facts.routes) {
            if let Some(handler) = self.handler_of(self.home.id, route) {
                self.findings.routes.push((position, self.symbol_key(handler)));
            }
        }
    }

    /// A handler written in place has no node, so the symbol around it stands in.
    pub(super) fn handler_of(&mut self, file: FileId, route: &Route) -> Option<DefRef> {
        let handler = match self.value(file, route.handler) {
            Value::Function(function) => function.overloads[0].def,
            Value::Type(class) => class.class()?,
            _ => return None,
        };
        let home = Some(self.file(handler.file)).filter(|it| !it.is_prelude())?;
        Some(DefRef { def: home.facts.enclosing_symbol(handler.def), ..handler })
    }

    /// What a site calls: as it is written, without type arguments, and as a value.
    pub(super) fn called_at(&mut self, site: &Site, mut callee: ExprId, args: List) -> (ExprId, Value) {
        let value = match self.expr(site.expr) {
            Expr::New { .. } => self.value(self.home.id, callee),
            _ => self.callee(self.home.id, callee, args),
        };
        loop {
            callee = match self.expr(callee) {
                Expr::Apply { of, .. } => of,
                Expr::First(choices) if self.home.language.rules.resolves_by_precedence => {
                    self.first_telling(self.home.id, choices)
                }
                _ => break,
            };
        }
        (callee, self.within_reach(site, callee, value))
    }

    fn resolve_call(&mut self, site: &Site, callee: ExprId, args: List) {
        let (callee, value) = self.called_at(site, callee, args);
        let mut targets: Vec<DefRef> = Vec::new();
        for alternative in value.alternatives() {
            targets.extend(self.target(alternative, args).filter(|target| !targets.contains(target)));
        }
        let may_be_class = site.kind != SiteKind::ImpliedCall;
        targets.retain(|&it| !self.file(it.file).is_prelude() && (may_be_class || self.def(it).kind.is_callable()));
        if targets.is_empty() && site.kind == SiteKind::ImpliedCall {
            return;
        } else if targets.is_empty() {
            self.link_stored_functions(site, callee, &value);
            return self.keep_unresolved(site, callee, args, &value);
        }
        let (mut rule, dispatch) = self.classify(callee, targets[0]);
        let is_object = value.class().is_some();
        if targets.len() > 1 {
            rule = Rule::OneOfSeveral;
        } else if site.kind == SiteKind::ImpliedCall {
            rule = if self.def(targets[0]).is(Flags::CONSTRUCTOR) { rule } else { Rule::Property };
        } else if self.task_start(callee).is_some() {
            rule = Rule::Task;
        } else if is_object || self.is_indirect(site, callee, targets[0]) {
            rule = Rule::FunctionValue;
        } else if self.comes_from_fixture(callee) {
            rule = Rule::Fixture;
        }
        if !self.home.language.rules.resolved_in_depth {
            rule = Rule::ScopeOnly;
        }
        targets.extend(self.twins_of(&value, targets[0]));
        // An enum's constant, or a decorator that a fixture lends, uses its target and shows no call of it.
        let is_only_named = match rule {
            Rule::FunctionValue => {
                site.kind == SiteKind::IndirectCall && matches!(self.expr(site.expr), Expr::New { .. })
            }
            Rule::Fixture => self.home.facts.shape(site).positional > 0 && args.len == 0,
            _ => false,
        };
        let rule = if is_only_named { Rule::UsedAsValue } else { rule };
        for target in targets {
            let rules = &self.home.language.rules;
            // Kotlin's `Listener { … }` converts a lambda.
            let converts = rules.has_trailing_lambdas && self.def(target).is(Flags::INTERFACE);
            let builds_only = converts || !self.def(target).kind.is_callable() && !rules.types_are_called;
            let kind = if builds_only || is_only_named { EdgeKind::References } else { EdgeKind::Calls };
            self.link(self.at_home(site.owner), target, EdgeData { kind, rule, line: site.line, dispatch });
        }
    }

    /// For the call of a field whose type is a function's.
    fn link_stored_functions(&mut self, site: &Site, callee: ExprId, value: &Value) {
        let Expr::Member { of, name, .. } = self.expr(callee) else { return };
        let is_callable = matches!(value, Value::Signature(_) | Value::Object(..));
        if let Some(holder) = self.value(self.home.id, of).class().filter(|_| is_callable) {
            self.link_subscribers(site, name, Some(holder), Rule::StoredInField);
        }
    }

    /// The call goes through a variable, field or table that holds the function.
    pub(super) fn is_indirect(&self, site: &Site, callee: ExprId, target: DefRef) -> bool {
        match self.expr(callee) {
            _ if site.kind == SiteKind::IndirectCall => true,
            Expr::Def(_) if site.kind == SiteKind::Call => false,
            _ if site.kind == SiteKind::VariableCall => Name::of(&self.def(target).name) != site.name,
            Expr::Index { .. } | Expr::Call { .. } | Expr::Nth(..) => true,
            Expr::Union(_) => true,
            Expr::Member { name, .. } => {
                let target = self.def(target);
                target.kind == DefKind::Method && !target.is(Flags::CONSTRUCTOR) && Name::of(&target.name) != name
            }
            _ => false,
        }
    }

    fn target(&mut self, callee: &Value, args: List) -> Option<DefRef> {
        match callee {
            Value::Function(function) => self.symbol_of(function, args),
            Value::Type(_) => {
                let class = self.instance(callee).class()?;
                let constructor = match self.constructors_of(class) {
                    Some(Value::Function(constructor)) => self.symbol_of(&constructor, args),
                    _ => None,
                };
                constructor.or(Some(class).filter(|&class| self.def(class).is(Flags::SYMBOL)))
            }
            Value::Module(module) if self.home.language.family == "typescript" => {
                let mut files = self.posted(keys::module(*module)).iter().copied();
                files.find(|it| self.file(it.file).language.has_components())
            }
            Value::Object(..) | Value::This(_) => {
                match self.declared_member(callee, callee, Name::CALL, Space::ANY, false)? {
                    Value::Function(method) => self.symbol_of(&method, args),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn symbol_of(&mut self, function: &Function, args: List) -> Option<DefRef> {
        let chosen = self.choose(function, self.home.id, args);
        if self.may_mean_library(function, chosen, args) {
            return None;
        }
        let method = self.implementation_for_receiver(function, chosen.def, args).unwrap_or(chosen.def);
        self.symbol_behind(function, method)
    }

    fn keep_unresolved(&mut self, site: &Site, callee: ExprId, args: List, value: &Value) {
        let (name, has_receiver) = match self.expr(callee) {
            Expr::Member { of, name, .. } if !value.is_known() => {
                // A known type that lacks the member rules out every method but a subtype's.
                let receiver = self.value(self.home.id, of);
                self.link_function_used_as_object(site, &receiver);
                if matches!(receiver, Value::Object(class, _) if self.file(class.file).is_prelude()) {
                    return;
                }
                (name, !matches!(receiver, Value::Module(_)) && !matches!(self.expr(of), Expr::Import(_)))
            }
            Expr::Free { name, space, from }
                if self.free_name(self.at_home(from), name, space).is_none_or(|it| !it.is_known()) =>
            {
                (name, self.home.language.rules.implicit_receiver)
            }
            _ => return,
        };
        let arguments = args.len.min(255) as u8;
        self.findings.unresolved.push(Unresolved {
            caller: site.owner,
            name,
            line: site.line,
            arguments,
            has_receiver,
        });
    }

    /// In `command.main(x)`, a decorator has given the function methods that may run it.
    fn link_function_used_as_object(&mut self, site: &Site, receiver: &Value) {
        let Value::Function(function) = receiver else { return };
        let target = function.overloads[0].def;
        if self.def(target).is(Flags::SYMBOL)
            && self.def(target).contract.as_ref().is_some_and(|it| it.wrappers.is_some())
        {
            let link = EdgeData {
                kind: EdgeKind::References,
                rule: Rule::UsedAsValue,
                line: site.line,
                dispatch: Dispatch::Exact,
            };
            self.link(self.at_home(site.owner), target, link);
        }
    }

    fn resolve_mention(&mut self, site: &Site) {
        let is_of_import =
            matches!(self.expr(site.expr), Expr::Member { of, .. } if matches!(self.expr(of), Expr::Import(_)));
        let wanted = match self.expr(site.expr) {
            _ if site.kind == SiteKind::Read => Some(keys::getter_named(site.name)),
            Expr::Member { name, .. } if !is_of_import => Some(keys::symbol_named(name)),
            _ => None,
        };
        if wanted.is_some_and(|key| !self.is_marked(key)) {
            return;
        }
        let value = self.named_value(site.expr);
        let (kind, rule, target) = match &value {
            Value::Function(function) if self.getter(function).is_some() => {
                (EdgeKind::Calls, Rule::Property, self.getter(function))
            }
            _ if site.kind == SiteKind::Read => return,
            Value::Module(module) => return self.findings.modules_as_values.push(*module),
            Value::Function(function) => {
                let target = self.symbol_behind(function, function.overloads[0].def);
                match site.kind {
                    SiteKind::Callback => (EdgeKind::Calls, Rule::Callback, target),
                    _ => (EdgeKind::References, Rule::UsedAsValue, target),
                }
            }
            Value::Type(inner) => (EdgeKind::References, Rule::UsedAsValue, inner.class()),
            _ => return,
        };
        if let Some(target) =
            target.filter(|&it| self.def(it).is(Flags::SYMBOL) && Name::of(&self.def(it).name) == site.name)
        {
            let dispatch = self.classify(site.expr, target).1;
            self.link(self.at_home(site.owner), target, EdgeData { kind, rule, line: site.line, dispatch });
        }
    }

    /// What an expression of the home file names: a property itself, and not what it returns.
    pub(super) fn named_value(&mut self, expr: ExprId) -> Value {
        let file = self.home.id;
        match self.expr(expr) {
            Expr::Member { of, name, space } => {
                let holder = self.value(file, of);
                self.member_or_extension(file, &holder, name, space)
            }
            Expr::Free { name, space, from } => self.free_name(self.at_home(from), name, space).unwrap_or_default(),
            _ => self.value(file, expr),
        }
    }

    fn classify(&mut self, callee: ExprId, target: DefRef) -> (Rule, Dispatch) {
        let is_method =
            self.def(target).kind == DefKind::Method && !self.def(target).is(Flags::CONSTRUCTOR | Flags::STATIC);
        let rule = match self.expr(callee) {
            Expr::Member { of, .. } if !matches!(self.expr(of), Expr::Import(_)) => {
                return self.classify_receiver(of, is_method);
            }
            Expr::Free { .. } if is_method => return (Rule::OwnReceiver, Dispatch::AnySubtype),
            _ if target.file == self.home.id => Rule::SameFile,
            Expr::Free { name, .. } => {
                let imports = self.home.facts.members_named(DefId::FILE, name);
                let same_module = self.file(target.file).module(DefId::FILE) == self.home.module(DefId::FILE);
                if same_module && imports.iter().all(|it| it.reach == Reach::OtherFiles) {
                    Rule::SamePackage
                } else {
                    Rule::Import
                }
            }
            _ => Rule::Import,
        };
        (rule, Dispatch::Exact)
    }

    fn classify_receiver(&mut self, receiver: ExprId, is_method: bool) -> (Rule, Dispatch) {
        let value = self.value(self.home.id, receiver);
        let rule = match value {
            Value::Module(_) => Rule::ModuleMember,
            Value::Type(_) | Value::Function(_) => Rule::StaticMember,
            Value::Super(_) => Rule::Supertype,
            _ => self.origin_of(receiver),
        };
        let dispatch = match value.class() {
            _ if !is_method
                || matches!(rule, Rule::ModuleMember | Rule::StaticMember | Rule::Supertype | Rule::Constructed) =>
            {
                Dispatch::Exact
            }
            Some(class) if self.def(class).is(Flags::SYMBOL) => Dispatch::SubtypeOf(self.symbol_key(class)),
            _ => Dispatch::AnySubtype,
        };
        (rule, dispatch)
    }

    /// How the receiver's type came to be known.
    fn origin_of(&mut self, mut receiver: ExprId) -> Rule {
        let file = self.home.id;
        for _ in 0..8 {
            return match self.expr(receiver) {
                Expr::This(_) => Rule::OwnReceiver,
                Expr::Instance(_) | Expr::Guarded(_) => Rule::DeclaredType,
                Expr::New { .. } => Rule::Constructed,
                Expr::Member { of, .. } if matches!(self.expr(of), Expr::View { .. }) => Rule::ElementType,
                Expr::Member { .. } => Rule::FieldType,
                Expr::Index { .. } | Expr::Nth(..) => Rule::ElementType,
                Expr::Parameter(..) => Rule::ClosureParameter,
                Expr::Call { callee, .. } => match self.value(file, callee) {
                    Value::Type(_) if self.home.language.rules.types_are_called => Rule::Constructed,
                    Value::Function(it) if self.file(it.overloads[0].def.file).is_prelude() => Rule::ElementType,
                    _ => Rule::ReturnType,
                },
                Expr::First(choices) => {
                    receiver = self.first_telling(file, choices);
                    continue;
                }
                _ => break,
            };
        }
        Rule::VariableType
    }

    fn comes_from_fixture(&self, mut expr: ExprId) -> bool {
        for _ in 0..32 {
            expr = match self.expr(expr) {
                Expr::Fixture { .. } => return true,
                Expr::Member { of, .. } | Expr::Call { callee: of, .. } | Expr::Index { of, .. } | Expr::Nth(of, _) => {
                    of
                }
                Expr::First(list) | Expr::Union(list) => {
                    self.home.facts.list(list).first().copied().unwrap_or_default()
                }
                _ => break,
            };
        }
        false
    }
}
