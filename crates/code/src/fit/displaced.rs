//! An argument that is what it was, and that now lands on a neighbour of its parameter.

use super::Fault;
use super::calls::Call;
use crate::contract::{Contract, Count, Parameter};
use crate::project::DefRef;
use crate::resolve::declared::Declared;

/// A position at which a parameter has made way for one of another type.
pub(super) struct Displaced<'a> {
    position: usize,
    was: &'a Parameter,
    now: &'a Parameter,
}

/// A parameter that was merely renamed is not among them.
pub(super) fn displaced<'a>(now: &'a Contract, was: &'a Contract) -> impl Iterator<Item = Displaced<'a>> {
    let at = |position| Some(Displaced { position, was: was.at_position(position)?, now: now.at_position(position)? });
    let has = |contract: &Contract, wanted: &Parameter| contract.parameters().iter().any(|it| it.name == wanted.name);
    let differ = |it: &Displaced<'_>| {
        let are_named = !it.was.name.is_empty() && !it.now.name.is_empty();
        are_named && it.was.name != it.now.name && it.was.written_type != it.now.written_type
    };
    (0..now.parameters().len()).filter_map(at).filter(differ).filter(move |it| has(now, it.was) || has(was, it.now))
}

impl Displaced<'_> {
    /// `receivers` is how many of the call's arguments stand before those for the parameters.
    pub fn fault(&self, function: DefRef, call: &Call<'_>, earlier: &Call<'_>, receivers: usize) -> Option<Fault> {
        let is_counted_alike = [call, earlier].iter().all(|it| it.shape().count == Count::Exact)
            && call.shape().positional == earlier.shape().positional;
        let argument = |call: &Call<'_>| call.arguments().get(self.position + receivers).copied();
        let passed = argument(call).filter(|_| is_counted_alike)?;
        let mut declared = Declared::new(call.project, call.file);
        let may_suit = match self.now.plain_type {
            Some(wanted) => declared.is_of_kind(passed, wanted) && !declared.may_be_null(passed),
            None => !declared.asks_for_own_type(function, self.position) || declared.may_be_null(passed),
        };
        let trace_before = Declared::new(earlier.project, earlier.file).trace(argument(earlier)?)?;
        (!may_suit && declared.trace(passed) == Some(trace_before))
            .then(|| Fault::Displaced { meant_for: self.was.name.to_string(), parameter: self.now.name.to_string() })
    }
}
