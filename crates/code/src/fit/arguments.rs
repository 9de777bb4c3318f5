//! Arguments against parameters: their number, their names and their plain types.

use super::{Fault, Standing};
use crate::contract::{Argument, Contract, Keyword, Parameter, Passing, Plain};
use crate::languages::shapes::{Numbers, Shapes};
use crate::name::Name;

/// What is wrong with the number or the names of the arguments.
pub(crate) fn miscount(contract: &Contract, given: usize, keywords: &[Keyword]) -> Option<Fault> {
    let named = || keywords.iter().filter_map(|keyword| contract.at_keyword(keyword.name));
    let is_named = |parameter: &Parameter| named().any(|it| std::ptr::eq(it, parameter));
    let positional: Vec<&Parameter> = contract.parameters().iter().filter(|it| it.has_position()).collect();
    let (filled, unfilled) = positional.split_at(given.min(positional.len()));
    let by_keyword = contract.parameters().iter().filter(|it| it.passing == Passing::Keyword);
    if keywords.iter().any(|keyword| contract.at_keyword(keyword.name).is_none()) {
        Some(Fault::NoSuchParameter(String::new()))
    } else if given > positional.len() && contract.rest(Passing::OtherPositions).is_none() {
        Some(Fault::TooManyArguments { given, room: positional.len() })
    } else if let Some(twice) = filled.iter().find(|it| is_named(it)) {
        Some(Fault::PassedTwice(twice.name.to_string()))
    } else {
        let lacking = unfilled.iter().copied().chain(by_keyword).find(|it| it.is_required && !is_named(it))?;
        Some(match lacking.has_keyword() {
            true => Fault::Lacks(lacking.name.to_string()),
            // The new parameter may be any of them.
            false => Fault::TooFewArguments { given, needed: positional.iter().filter(|it| it.is_required).count() },
        })
    }
}

/// Facts keep a keyword as a hash, so its spelling is taken from the signature that had it.
pub(super) fn with_spelling(fault: Fault, keywords: &[Keyword], now: &Contract, earlier: Option<&Contract>) -> Fault {
    let Fault::NoSuchParameter(_) = fault else { return fault };
    let stray = keywords.iter().find(|it| now.at_keyword(it.name).is_none());
    let was = stray.zip(earlier).and_then(|(keyword, earlier)| earlier.at_keyword(keyword.name));
    Fault::NoSuchParameter(was.filter(|it| it.has_keyword()).map(|it| it.name.to_string()).unwrap_or_default())
}

pub(super) struct Passed<'a> {
    pub form: Argument,
    /// The declared type of a variable, where it is built in.
    pub variable_type: Option<&'static str>,
    pub parameter: &'a Parameter,
    /// What took an argument in the same place before.
    pub earlier: Option<&'a Parameter>,
}

impl Passed<'_> {
    pub fn standing(&self, shapes: &Shapes) -> Standing {
        let is_untyped = self.parameter.written_type == Name::of("");
        if is_untyped || self.earlier.is_some_and(|it| it.written_type == self.parameter.written_type) {
            return Standing::Fits;
        }
        let given = match self.form {
            Argument::Literal(plain) => Some(plain),
            _ => self.variable_type.and_then(shapes.plain_type),
        };
        let broken = Standing::Broken(Fault::WrongType { parameter: self.parameter.name.to_string() });
        if self.form == Argument::Object && self.parameter.plain_type.is_some() {
            return broken;
        }
        let Some((given, wanted)) = given.zip(self.parameter.plain_type) else { return Standing::Unknown };
        match self.variable_type {
            Some(declared) if Name::of(declared) == self.parameter.written_type => Standing::Fits,
            Some(_) if shapes.numbers != Numbers::Widen => broken,
            // Java's `long` is no `int`, and Python's `bool` is one.
            Some(_) if given == wanted || given == Plain::Boolean && wanted.is_number() => Standing::Unknown,
            _ if given == wanted => Standing::Fits,
            _ if (given, wanted) == (Plain::Integer, Plain::Float) && shapes.numbers != Numbers::Strict => {
                Standing::Fits
            }
            _ => broken,
        }
    }
}
