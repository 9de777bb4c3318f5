//! An argument that is what it was, for a parameter that no longer takes such a thing.

use super::Fault;
use super::calls::Call;
use super::position::{Position, of_other_type};
use crate::contract::{Contract, Count, Plain};
use crate::facts::ExprId;
use crate::languages::shapes::Numbers;
use crate::name::Name;
use crate::resolve::declared::Declared;

/// A position at which one built-in type has given way to another.
pub(super) struct Retyped<'a>(Position<'a>);

pub(super) fn retyped<'a>(now: &'a Contract, was: &'a Contract) -> impl Iterator<Item = Retyped<'a>> {
    of_other_type(now, was).filter(|it| it.was.plain_type.is_some() && it.now.plain_type.is_some()).map(Retyped)
}

impl Retyped<'_> {
    pub fn fault(&self, call: &Call<'_>, earlier: &Call<'_>, receivers: usize) -> Option<Fault> {
        let argument = |call: &Call<'_>| self.0.argument(call, receivers);
        let is_spread = [call, earlier].iter().any(|it| it.shape().count == Count::Open);
        let is_refused = !is_spread && self.refuses(call, argument(call)?, earlier, argument(earlier));
        is_refused.then(|| Fault::WrongType { parameter: self.0.now.name.to_string() })
    }

    fn refuses(&self, call: &Call<'_>, passed: ExprId, earlier: &Call<'_>, passed_before: Option<ExprId>) -> bool {
        let shapes = &call.file.language.shapes;
        let mut declared = Declared::new(call.project, call.file);
        let Some((was, wanted)) = self.0.was.plain_type.zip(self.0.now.plain_type) else { return false };
        if !was.excludes(wanted) {
            let is_of_the_old_type = declared.type_name(passed).map(Name::of) == Some(self.0.was.written_type);
            return shapes.numbers != Numbers::Widen && is_of_the_old_type;
        }
        // Python's `bool` is an `int`.
        if call.file.language.family == "python" && was == Plain::Boolean && wanted.is_number() {
            return false;
        }
        let trace_before = || Declared::new(earlier.project, earlier.file).trace(passed_before?);
        declared.is_of_kind(passed, was)
            || shapes.has_fixed_types && declared.trace(passed).is_some_and(|it| Some(it) == trace_before())
    }
}
