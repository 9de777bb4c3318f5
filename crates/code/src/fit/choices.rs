//! A call that reaches several definitions. It has to fit one of a set of overloads, and each of a set of twins,
//! among which the build chooses.

use super::calls::Call;
use super::{Fault, Standing};
use crate::facts::Flags;
use crate::languages::is_go_for_one_platform;

impl Call<'_> {
    /// Takes its standing against each definition that it reaches.
    pub(super) fn among_choices(&self, each: Vec<Standing>, earlier: Option<&Call<'_>>) -> Standing {
        let of_changed_twins = earlier.filter(|_| self.has_twins()).map(|earlier| self.against_changed(&each, earlier));
        let best = each.into_iter().min_by_key(Standing::rank).unwrap_or(Standing::Unknown);
        let of_lost = earlier.map(|earlier| self.for_lost_choice(earlier));
        of_changed_twins.into_iter().chain(of_lost).fold(best, Standing::worse)
    }

    fn against_changed(&self, each: &[Standing], earlier: &Call<'_>) -> Standing {
        let is_as_before =
            |def| earlier.reached.overloads.iter().any(|it| earlier.contract_of(it.0) == self.contract_of(def));
        let changed = self.reached.overloads.iter().zip(each).filter(|((def, _), _)| !is_as_before(*def));
        let worst = changed.map(|(_, standing)| standing.clone()).fold(Standing::Fits, Standing::worse);
        if self.is_in_every_build() { worst } else { worst.at_most_unknown() }
    }

    /// If one of the definitions that take as many arguments is gone, it may be the one that this call meant.
    fn for_lost_choice(&self, earlier: &Call<'_>) -> Standing {
        let choices = earlier.fitting_contracts().count();
        if choices < 2 || self.fitting_contracts().count() >= choices {
            return Standing::Fits;
        }
        let covered_every_build =
            earlier.count_of(Flags::IN_SOME_BUILDS) == 2 && earlier.count_of(Flags::FALLBACK) == 1;
        match covered_every_build && self.count_of(Flags::IN_SOME_BUILDS) == 1 && self.is_in_every_build() {
            true => Standing::Broken(Fault::GoneFromSomeBuilds),
            false => Standing::Unknown,
        }
    }

    fn has_twins(&self) -> bool {
        let definitions = self.reached.overloads.len();
        // Go has no overloads.
        definitions > 1 && (self.file.language.family == "go" || self.count_of(Flags::IN_SOME_BUILDS) == definitions)
    }

    fn is_in_every_build(&self) -> bool {
        let is_kept_to_some = match self.file.language.family {
            "go" => is_go_for_one_platform(&self.file.path),
            _ => self.file.facts.def(self.site.owner).is(Flags::TEST),
        };
        !is_kept_to_some && !self.shape().is_in_some_builds
    }

    /// How many of the definitions that it reaches have the flag.
    fn count_of(&self, flag: Flags) -> usize {
        self.reached.overloads.iter().filter(|(it, _)| self.project.file(it.file).facts.def(it.def).is(flag)).count()
    }
}
