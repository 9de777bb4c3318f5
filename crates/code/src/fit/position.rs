//! One position among a function's parameters, before and after a change.

use super::calls::Call;
use crate::contract::{Contract, Parameter};
use crate::facts::ExprId;

pub(super) struct Position<'a> {
    pub index: usize,
    pub was: &'a Parameter,
    pub now: &'a Parameter,
}

/// Those that both versions have, and that are written with another type now.
pub(super) fn of_other_type<'a>(now: &'a Contract, was: &'a Contract) -> impl Iterator<Item = Position<'a>> {
    let at = |index| Some(Position { index, was: was.at_position(index)?, now: now.at_position(index)? });
    (0..now.parameters().len()).filter_map(at).filter(|it| it.was.written_type != it.now.written_type)
}

impl Position<'_> {
    /// `receivers` is how many of the call's arguments stand before those for the parameters.
    pub fn argument(&self, call: &Call<'_>, receivers: usize) -> Option<ExprId> {
        call.arguments().get(self.index + receivers).copied()
    }
}
