//! Whether what stands before the last dot of a name agrees with a symbol.

use super::{Entity, Resolver};
use sightline_code::spelling::{without_style, words};

/// From worst to best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    Not,
    /// It may be a variable of any type, or a subclass.
    Unknown,
    /// `self`, or a variable that is named after the class.
    Instance,
    Module,
    Owner,
    Unqualified,
}

impl<'g> Resolver<'g> {
    pub(super) fn fit(&self, entity: Entity<'g>, qualifiers: &[&str]) -> Fit {
        let Some(&qualifier) = qualifiers.last() else { return Fit::Unqualified };
        let plain = without_style(qualifier);
        let is_it = |part: &str| without_style(part.split('.').next().unwrap_or(part)) == plain;
        let is_named_after = |owner: &str| {
            let last_word = |name| words(name).last().map(str::to_ascii_lowercase);
            qualifier.starts_with(|it: char| !it.is_uppercase()) && last_word(owner) == last_word(qualifier)
        };
        let is_in_module = entity.path.rsplit('/').take(2).any(is_it);
        match entity.owner() {
            Some(owner) if owner == qualifier => Fit::Owner,
            None if is_in_module => Fit::Module,
            Some(_) if ["self", "this", "cls", "Self", "super"].contains(&qualifier) => Fit::Instance,
            _ if self.is_library(qualifiers[0]) && !entity.path.split('/').any(is_it) => Fit::Not,
            Some(owner) if is_named_after(owner) || is_in_module => Fit::Instance,
            // A package may pass on what lies deeper in it.
            None if entity.path.split('/').any(is_it) => Fit::Instance,
            _ => Fit::Unknown,
        }
    }

    /// Whether one of the latest files imports it from outside the project.
    fn is_library(&self, name: &str) -> bool {
        let files = self.focus.recent_files().filter_map(|path| self.graph.file(path));
        files
            .flat_map(|file| file.external_dependencies())
            .any(|(label, _)| label.rsplit(['/', ':']).next() == Some(name))
    }
}
