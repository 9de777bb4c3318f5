//! Overrides that cannot stand in for the method which they override.

use super::Resolver;
use super::implementations::Lapse;
use crate::contract::{Contract, Parameter, Passing, Visibility};
use crate::facts::{DefId, Flags};
use crate::name::Name;
use crate::project::DefRef;

impl Resolver<'_> {
    pub(super) fn lapses_of_overrides(&mut self, class: DefRef) -> Vec<Lapse> {
        let inherited = self.inherited_methods(class);
        let own = self.own_methods(class);
        let lapse = |&mine: &DefRef| {
            let name = &self.def(mine).name;
            let overridden = *inherited.iter().find(|&&it| self.def(it).name == *name)?;
            let is_its_twin = |it: &&DefRef| {
                self.def(**it).name == *name && [class, self.parent(overridden)].contains(&self.parent(**it))
            };
            // Which overload stands for which is for a type checker to say.
            let has_overloads = own.iter().chain(&inherited).filter(is_its_twin).count() > 2;
            (!has_overloads && self.falls_short_of(mine, overridden)?).then(|| Lapse {
                owner: mine.def,
                line: self.def(mine).start_line,
                class,
                interface: self.parent(overridden),
                method: overridden,
                is_override: true,
            })
        };
        let of_methods = own.iter().filter(|&&it| self.def(it).is(Flags::SYMBOL)).filter_map(lapse);
        of_methods.chain(self.lapses_of_fields(class, &inherited)).collect()
    }

    /// A field cannot hide a public method.
    fn lapses_of_fields(&self, class: DefRef, inherited: &[DefRef]) -> Vec<Lapse> {
        let lapse = |&(_, name): &(DefId, Name)| {
            let method = *inherited.iter().find(|&&it| Name::of(&self.def(it).name) == name)?;
            let is_public = self.contract(method)?.visibility == Visibility::Public;
            (is_public && !self.def(method).is(Flags::STATIC)).then(|| Lapse {
                owner: self.home.facts.enclosing_symbol(class.def),
                line: self.def(class).start_line,
                class,
                interface: self.parent(method),
                method,
                is_override: true,
            })
        };
        self.home.facts.guarded_fields.iter().filter(|(owner, _)| *owner == class.def).filter_map(lapse).collect()
    }

    fn falls_short_of(&self, own: DefRef, overridden: DefRef) -> Option<bool> {
        let mine = self.contract(own)?;
        let theirs = self.contract(overridden)?;
        let is_special = |it| self.def(it).is(Flags::CONSTRUCTOR | Flags::STATIC | Flags::GETTER);
        if is_special(own) || is_special(overridden) || mine.wrappers.is_some() || theirs.wrappers.is_some() {
            return None;
        }
        let is_less_visible = theirs.visibility == Visibility::Public && mine.visibility != Visibility::Public;
        Some(match self.home.language.family {
            "python" if !self.def(own).name.starts_with("__") => {
                let is_held_to_it = theirs.is_abstract || is_annotated(mine);
                is_held_to_it && (!takes_every_call_of(mine, theirs) || theirs.is_async && is_plainly_sync(mine))
            }
            "typescript" if self.home.is_typed() => {
                let is_kept_private = theirs.visibility == Visibility::Class && !self.def(own).name.starts_with('#');
                let returns_nothing = mine.result_type == Name::of("")
                    && !(mine.is_async || mine.is_abstract || self.def(own).is(Flags::RETURNS_VALUE));
                is_less_visible
                    || is_kept_private
                    || !self.can_stand_for(own, overridden)
                    || theirs.is_async && (returns_nothing || is_plainly_sync(mine))
            }
            "java" if self.home.language.name == "java" => is_less_visible && mine.is_override,
            _ => false,
        })
    }
}

fn is_annotated(contract: &Contract) -> bool {
    contract.parameters().iter().map(|it| it.written_type).chain([contract.result_type]).any(|it| it != Name::of(""))
}

/// It is not async, and does not hand on a promise either.
fn is_plainly_sync(contract: &Contract) -> bool {
    !contract.is_async && contract.result_type.is_among("void None string str number int float boolean bool")
}

/// Going by numbers and by keywords that have no position. The other names often differ, and do no harm.
fn takes_every_call_of(mine: &Contract, theirs: &Contract) -> bool {
    let rests = [Passing::OtherPositions, Passing::OtherKeywords];
    // `*args, **kwargs` says that the subclass is free to choose.
    if rests.iter().all(|&it| theirs.rest(it).is_some()) {
        return true;
    }
    let positions = theirs.parameters().iter().filter(|it| it.has_position()).count();
    let has_keyword = |it: &Parameter| it.passing != Passing::Keyword || mine.at_keyword(Name::of(&it.name)).is_some();
    mine.required_count() <= theirs.required_count()
        && (0..positions).all(|position| mine.at_position(position).is_some())
        && theirs.parameters().iter().all(has_keyword)
        && rests.iter().all(|&it| theirs.rest(it).is_none() || mine.rest(it).is_some())
}
