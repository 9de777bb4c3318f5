//! One call against the signatures that it reaches.

use super::arguments::{Passed, miscount, with_spelling};
use super::displaced::displaced;
use super::retyped::retyped;
use super::{Fault, Standing};
use crate::contract::{CallShape, Contract, Count, Keyword, Parameter, ResultUse};
use crate::facts::{Def, Expr, ExprId, Site};
use crate::name::Name;
use crate::project::{DefRef, File, Project};
use crate::resolve::declared::Declared;
use crate::resolve::uses::{Reached, Receiver};

/// Those that a promise or a tuple has too.
const OPEN_TYPES: &str = "any unknown object Any t.Any typing.Any";

/// A call in one version of the project.
#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub project: &'a Project,
    pub file: &'a File,
    pub site: &'a Site,
    pub reached: &'a Reached,
}

impl<'a> Call<'a> {
    pub fn contract_of(&self, def: DefRef) -> Option<&'a Contract> {
        self.project.file(def.file).facts.def(def.def).contract.as_deref()
    }

    pub fn shape(&self) -> CallShape {
        self.file.facts.shape(self.site)
    }

    /// Those that are passed by position.
    pub fn arguments(&self) -> &'a [ExprId] {
        match self.file.facts.expr(self.site.expr) {
            Expr::Call { args, .. } | Expr::New { args, .. } => self.file.facts.list(args),
            _ => &[],
        }
    }

    /// Whether what it reaches has changed in a way that is judged by the types around the call.
    pub fn rests_on_declarations(&self, earlier: &Call<'_>) -> bool {
        let Some(was) = earlier.contract() else { return false };
        let has_other_types =
            |now: &Contract| (0..self.arguments().len()).any(|at| written_type_at(now, at) != written_type_at(was, at));
        self.fitting_contracts().chain(self.contract()).any(|now| now.is_async != was.is_async || has_other_types(now))
    }

    fn keywords(&self) -> &'a [Keyword] {
        self.file.facts.keywords(self.shape().keywords)
    }

    /// Those that are arguments in their own right, and not the keys of one.
    fn named_arguments(&self) -> &'a [Keyword] {
        if self.file.language.shapes.has_named_arguments { self.keywords() } else { &[] }
    }

    /// The signature that it fits, or else that of its target.
    fn contract(&self) -> Option<&'a Contract> {
        let contracts = || self.reached.overloads.iter().filter_map(|it| self.contract_of(it.0));
        let fits = |it: &&Contract| miscount(it, self.shape().positional.into(), self.named_arguments()).is_none();
        let own = self.contract_of(self.reached.target).filter(|it| contracts().any(|other| std::ptr::eq(*it, other)));
        own.filter(fits).or_else(|| self.fitting_contracts().next()).or(own).or_else(|| contracts().next())
    }

    /// `earlier` is the same call before the change, if there was one.
    pub fn standing(&self, earlier: Option<&Call<'_>>) -> Standing {
        if self.reached.is_hidden {
            return Standing::Broken(Fault::Hidden);
        }
        let was = earlier.and_then(Call::contract);
        let each = self.reached.overloads.iter().map(|&(def, receiver)| match self.contract_of(def) {
            Some(contract) if self.omits_defaults_that_it_cannot_see(contract) => Standing::Unknown,
            Some(contract)
                if was.is_some_and(|was| self.is_as_before(earlier, receiver) && contract.accepts_all_of(was)) =>
            {
                Standing::Fits
            }
            Some(contract) => self.against(def, contract, receiver, earlier),
            None => Standing::Unknown,
        });
        let standing = self.among_choices(each.collect(), earlier).worse(self.against_object_type(earlier));
        if self.is_checkable() { standing } else { standing.at_most_unknown() }
    }

    /// Java gets a Kotlin function's defaults where an annotation asks for that.
    fn omits_defaults_that_it_cannot_see(&self, contract: &Contract) -> bool {
        let omitted = contract.parameters().iter().skip(self.shape().positional.into()).filter(|it| it.has_position());
        self.file.language.name == "java" && omitted.map(|it| !it.is_required).reduce(|a, b| a && b) == Some(true)
    }

    pub fn fitting_contracts(&self) -> impl Iterator<Item = &'a Contract> {
        let contracts = self.reached.overloads.iter().filter_map(|it| self.contract_of(it.0));
        contracts.filter(|it| miscount(it, self.shape().positional.into(), self.named_arguments()).is_none())
    }

    fn is_as_before(&self, earlier: Option<&Call<'_>>, receiver: Receiver) -> bool {
        earlier.is_some_and(|it| {
            (it.shape().count, it.shape().positional, it.shape().arguments)
                == (self.shape().count, self.shape().positional, self.shape().arguments)
                && it.keywords() == self.keywords()
                && it.reached.overloads.iter().any(|overload| overload.1 == receiver)
        })
    }

    fn is_checkable(&self) -> bool {
        self.reached.is_direct && self.file.is_typed() && self.project.file(self.reached.target.file).is_typed()
    }

    fn against(
        &self,
        function: DefRef,
        contract: &Contract,
        receiver: Receiver,
        earlier: Option<&Call<'_>>,
    ) -> Standing {
        let was = earlier.and_then(Call::contract);
        // A decorator that was there all along passes the arguments through, if the call suited the signature before.
        let did_not_suit = earlier.is_some_and(|it| it.fitting_contracts().next().is_none());
        let is_wrapped = contract.wrappers.is_some() && (self.file.language.family != "python" || did_not_suit)
            || contract.wrappers != was.and_then(|it| it.wrappers);
        if is_wrapped || contract.parameters.is_none() {
            return Standing::Unknown;
        } else if receiver == Receiver::Wrong {
            return Standing::Broken(Fault::WrongReceiver);
        }
        let receivers = usize::from(receiver == Receiver::FirstArgument);
        let standing = match (self.against_parameters(contract, receivers, was), earlier.zip(was)) {
            (Standing::Unknown, Some((earlier, was))) => {
                let fault = retyped(contract, was)
                    .find_map(|parameter| parameter.fault(self, earlier, receivers))
                    .or_else(|| displaced(contract, was).find_map(|it| it.fault(function, self, earlier, receivers)))
                    .or_else(|| self.argument_of_other_class(function, contract, earlier));
                fault.map_or(Standing::Unknown, Standing::Broken)
            }
            (standing, _) => standing,
        };
        standing.worse(self.against_result(contract, was))
    }

    /// Java converts nothing but numbers, so two classes that are known settle the matter.
    fn argument_of_other_class(&self, function: DefRef, contract: &Contract, earlier: &Call<'_>) -> Option<Fault> {
        let was = earlier.contract()?;
        let is_java = |file: &File| file.language.name == "java";
        let is_refused = |call: &Call<'_>, function: DefRef, position: usize| {
            let mut declared = Declared::new(call.project, call.file);
            call.arguments().get(position).is_some_and(|&it| declared.is_of_other_class(it, function, position))
        };
        let is_at_fault = |&(position, parameter): &(usize, &Parameter)| {
            parameter.has_position()
                && Some(parameter.written_type) != written_type_at(was, position)
                && is_refused(self, function, position)
                && !is_refused(earlier, earlier.reached.target, position)
        };
        let parameters =
            contract.parameters().iter().filter(|_| is_java(self.file) && is_java(self.project.file(function.file)));
        parameters.enumerate().find(is_at_fault).map(|(_, it)| Fault::WrongType { parameter: it.name.to_string() })
    }

    fn against_parameters(&self, contract: &Contract, receivers: usize, was: Option<&Contract>) -> Standing {
        let is_same = was.is_some_and(|it| it.parameters == contract.parameters);
        match self.shape().count {
            Count::Exact => {}
            Count::Element => return Standing::Fits,
            Count::OneCall if was.is_some_and(|it| it.parameters().len() == 1 && it.parameters()[0].is_required) => {}
            Count::OneCall | Count::Open => return if is_same { Standing::Fits } else { Standing::Unknown },
        }
        let Some(given) = usize::from(self.shape().positional).checked_sub(receivers) else {
            return Standing::Broken(Fault::WrongReceiver);
        };
        let keywords = self.named_arguments();
        if let Some(fault) = miscount(contract, given, keywords) {
            let is_let_pass = self.file.language.shapes.drops_extra_arguments;
            return match fault {
                Fault::TooManyArguments { .. } if is_let_pass => Standing::Unknown,
                _ => Standing::Broken(with_spelling(fault, keywords, contract, was)),
            };
        }
        let by_position = (0..given).filter_map(|position| {
            let parameter = contract.at_position(position)?;
            // A parameter keeps its type when others come and go before it.
            let namesake =
                was.and_then(|it| it.parameters().iter().find(|it| !it.name.is_empty() && it.name == parameter.name));
            let is_rewritten = was.is_some_and(|it| miscount(it, given, keywords).is_some());
            Some(Passed {
                form: self.shape().arguments.get(position + receivers).copied().unwrap_or_default(),
                variable_type: self.reached.variable_types.get(position + receivers).copied().flatten(),
                parameter,
                earlier: if is_rewritten { namesake } else { was.and_then(|it| it.at_position(position)) },
            })
        });
        self.worst_of(by_position.chain(passed_by_keyword(keywords, contract, was)))
    }

    fn worst_of<'p>(&self, arguments: impl Iterator<Item = Passed<'p>>) -> Standing {
        arguments.fold(Standing::Fits, |worst, it| worst.worse(it.standing(&self.file.language.shapes)))
    }

    fn against_result(&self, contract: &Contract, was: Option<&Contract>) -> Standing {
        let Some(was) = was.filter(|was| !contract.has_result_of(was)) else { return Standing::Fits };
        let CallShape { result, is_awaited, .. } = self.shape();
        let is_lazy = self.file.language.shapes.has_lazy_futures;
        let is_same_type = contract.result_type == was.result_type;
        match (was.is_async, contract.is_async, is_awaited) {
            (false, true, false) => {
                return match result {
                    ResultUse::Operand | ResultUse::Unpacked(_) => Standing::Broken(Fault::NotAwaited),
                    ResultUse::Ignored if is_lazy => Standing::Broken(Fault::NotAwaited),
                    ResultUse::Returned(_)
                        if is_same_type
                            && self.caller_that_returns(was).is_some_and(|caller| is_lazy || !caller.is_async) =>
                    {
                        Standing::Broken(Fault::NotAwaited)
                    }
                    ResultUse::Returned(_) if self.caller_promises_a_plain_value() => {
                        Standing::Broken(Fault::NotAwaited)
                    }
                    ResultUse::Kept
                        if Declared::new(self.project, self.file).is_taken_as_a_plain_value(self.site.expr) =>
                    {
                        Standing::Broken(Fault::NotAwaited)
                    }
                    _ => Standing::Unknown,
                };
            }
            (true, false, true) if is_lazy && is_same_type => return Standing::Broken(Fault::NothingToAwait),
            (true, false, _) => return Standing::Unknown,
            _ => {}
        }
        // Go and Java count the results of every function; elsewhere several are one tuple.
        let has_tuples = !matches!(self.file.language.family, "go" | "java");
        let taken = match result {
            ResultUse::Ignored => return Standing::Fits,
            ResultUse::Unpacked(taken) | ResultUse::Returned(Some(taken)) => Some(taken),
            ResultUse::Returned(None) => self.caller_that_returns(was).and_then(|it| it.result_count),
            ResultUse::Kept | ResultUse::Operand if !has_tuples => Some(1),
            _ => None,
        };
        match taken.zip(contract.result_count) {
            // TypeScript lets the last ones go.
            Some((taken, given)) if taken < given && self.file.language.family == "typescript" => Standing::Unknown,
            Some((taken, given)) if taken != given => Standing::Broken(Fault::ResultCount { taken, given }),
            _ if is_same_type && contract.result_count == was.result_count => Standing::Fits,
            _ => Standing::Unknown,
        }
    }

    /// The innermost function around the call.
    fn caller(&self) -> Option<&'a Def> {
        let mut around =
            self.file.facts.defs.iter().filter(|it| (it.start_line..=it.end_line).contains(&self.site.line));
        around.rfind(|it| it.kind.is_callable())
    }

    fn caller_promises_a_plain_value(&self) -> bool {
        let declares_it = |it: &Contract| !it.is_async && it.result_type != Name::of("");
        let caller = self.caller().filter(|it| it.contract.as_deref().is_some_and(declares_it));
        self.file.language.family == "typescript"
            && caller.is_some_and(|it| Declared::new(self.project, self.file).is_no_promise(it.result))
    }

    /// The function around the call, if it declares the very result that its callee used to have.
    fn caller_that_returns(&self, was: &Contract) -> Option<&'a Contract> {
        let caller = self.caller()?.contract.as_deref()?;
        // In Rust, no type means `()`.
        let is_unstated = was.result_type == Name::of("") && self.file.language.family != "rust";
        let admits_anything = is_unstated || was.result_type.is_among(OPEN_TYPES);
        (caller.result_type == was.result_type && !admits_anything).then_some(caller)
    }

    /// The keys of an object literal, or a JSX element's attributes, against the fields of the parameter's type.
    fn against_object_type(&self, earlier: Option<&Call<'_>>) -> Standing {
        let was = earlier.and_then(|it| it.contract_of(it.reached.object_type?));
        let Some((interface, fields)) = self.reached.object_type.and_then(|it| Some((it, self.contract_of(it)?)))
        else {
            return Standing::Fits;
        };
        let has_bases = self.project.file(interface.file).facts.def(interface.def).bases.len > 0;
        let is_own = |keyword: &&Keyword| !has_bases || fields.at_keyword(keyword.name).is_some();
        let keywords: Vec<Keyword> = self.keywords().iter().filter(is_own).copied().collect();
        let standing = match miscount(fields, 0, &keywords).map(|it| with_spelling(it, &keywords, fields, was)) {
            // It was no field before the change either.
            Some(Fault::NoSuchParameter(name)) if name.is_empty() => Standing::Unknown,
            Some(fault) => Standing::Broken(fault),
            None => self.worst_of(passed_by_keyword(&keywords, fields, was)),
        };
        // Many projects run their tests with the types stripped, and those tests pass partial objects.
        if crate::is_test_path(&self.file.path) { standing.at_most_unknown() } else { standing }
    }
}

fn written_type_at(contract: &Contract, position: usize) -> Option<Name> {
    contract.at_position(position).map(|it| it.written_type)
}

fn passed_by_keyword<'a>(
    keywords: &'a [Keyword],
    contract: &'a Contract,
    was: Option<&'a Contract>,
) -> impl Iterator<Item = Passed<'a>> {
    keywords.iter().filter_map(move |keyword| {
        let earlier = was.and_then(|it| it.at_keyword(keyword.name));

        Some(Passed {
            form: keyword.value,
            variable_type: None,
            parameter: contract.at_keyword(keyword.name)?,
            earlier,
        })
    })
}
