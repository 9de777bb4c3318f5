//! An argument that is what it was, and that now lands on a neighbour of its parameter.

use super::Fault;
use super::calls::Call;
use super::position::{Position, of_other_type};
use crate::contract::{Contract, Count, Parameter};
use crate::project::DefRef;
use crate::resolve::declared::Declared;

/// A position at which a parameter has made way for one of another type.
pub(super) struct Displaced<'a>(Position<'a>);

/// A parameter that was merely renamed is not among them.
pub(super) fn displaced<'a>(now: &'a Contract, was: &'a Contract) -> impl Iterator<Item = Displaced<'a>> {
    let has = |contract: &Contract, wanted: &Parameter| contract.parameters().iter().any(|it| it.name == wanted.name);
    let differ = |it: &Position<'_>| !it.was.name.is_empty() && !it.now.name.is_empty() && it.was.name != it.now.name;
    of_other_type(now, was).filter(differ).filter(move |it| has(now, it.was) || has(was, it.now)).map(Displaced)
}

impl Displaced<'_> {
    pub fn fault(&self, function: DefRef, call: &Call<'_>, earlier: &Call<'_>, receivers: usize) -> Option<Fault> {
        let Position { index, was, now } = self.0;
        let is_counted_alike = [call, earlier].iter().all(|it| it.shape().count == Count::Exact)
            && call.shape().positional == earlier.shape().positional;
        let argument = |call: &Call<'_>| self.0.argument(call, receivers);
        let passed = argument(call).filter(|_| is_counted_alike)?;
        let mut declared = Declared::new(call.project, call.file);
        let may_suit = match now.plain_type {
            Some(wanted) => declared.is_of_kind(passed, wanted) && !declared.may_be_null(passed),
            None => !declared.asks_for_own_type(function, index) || declared.may_be_null(passed),
        };
        let trace_before = Declared::new(earlier.project, earlier.file).trace(argument(earlier)?)?;
        (!may_suit && declared.trace(passed) == Some(trace_before))
            .then(|| Fault::Displaced { meant_for: was.name.to_string(), parameter: now.name.to_string() })
    }
}
