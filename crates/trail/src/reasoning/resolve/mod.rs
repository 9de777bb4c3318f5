//! From a name to what it stands for: exactly, then in another naming style, then by likeness near the focus.

mod entity;
mod qualifier;

use super::focus::{Focus, NEAR, SAME_FOLDER, TOUCHED};
use super::names::{Name, Origin, Sense, is_distinctive};
use super::vocabulary::Vocabulary;
pub(crate) use entity::{Entity, Loose};
use qualifier::Fit;
use sightline_code::{CodeGraph, spelling};

/// How much more heat the best of several namesakes needs than the next.
const MARGIN: f32 = 1.5;
/// What it adds that the same line of text names a symbol's class or file.
const NAMED_BESIDE: f32 = 5.0;
const MIN_LIKENESS: f32 = 0.75;
const MAX_CANDIDATES: usize = 5;
/// Among more namesakes than this, their users are not looked at.
const MAX_TO_TRACE: usize = 16;
/// In backticks these are keywords, branches or commands far more often than they are functions.
const COMMON_WORDS: &[&str] = &[
    "main", "master", "test", "default", "new", "true", "false", "none", "null", "nil", "error", "string", "type",
    "init", "run", "build", "lint", "format", "check", "diff", "status", "log", "origin", "next",
];

pub(crate) enum Resolution<'g> {
    Sure {
        entity: Entity<'g>,
        confidence: f32,
        rule: &'static str,
    },
    /// The likeliest first.
    Doubtful {
        candidates: Vec<(Entity<'g>, f32)>,
    },
    /// Nothing has that name, and no code or output at hand has the word.
    Unheard,
    Nothing,
}

pub(crate) struct Resolver<'g> {
    pub graph: &'g CodeGraph,
    pub loose: &'g Loose,
    pub focus: &'g Focus,
    pub vocabulary: &'g Vocabulary,
}

struct Ranked<'g> {
    entity: Entity<'g>,
    heat: f32,
    fit: Fit,
}

impl<'g> Resolver<'g> {
    /// `beside` is the other names in the same line of text.
    pub fn resolve(&self, name: &Name, beside: &[&str]) -> Resolution<'g> {
        if name.sense == Sense::File {
            return self.file(name);
        }
        let parts = name.parts();
        let Some((&last, qualifiers)) = parts.split_last() else { return Resolution::Nothing };
        let (exact, restyled): (Vec<_>, Vec<_>) =
            self.spelled_like(last).filter(|it| !it.is_file()).partition(|it| it.name == last);
        let is_taken = !exact.is_empty();
        let occurs = self.vocabulary.usage(last).occurs();
        let ranked = self.rank(exact, name, qualifiers, beside);
        if !ranked.is_empty() {
            return self.choose(ranked, name);
        }
        // A spelling that the code itself uses is a thing of its own, however like another it is.
        let may_be_misspelt = name.origin == Origin::Words && !is_taken && !occurs && name.sense != Sense::Value;
        let is_brand = !name.is_marked && name.sense == Sense::Unknown && last.starts_with(char::is_uppercase);
        if !may_be_misspelt
            || is_brand
            || !is_distinctive(last) && qualifiers.is_empty() && name.sense == Sense::Unknown
        {
            return self.owner(name, qualifiers).unwrap_or(Resolution::Nothing);
        }
        let ranked = self.rank(restyled, name, qualifiers, beside);
        match &ranked[..] {
            [] => Resolution::Unheard,
            [only] if name.is_marked || is_distinctive(last) => {
                Resolution::Sure { entity: only.entity, confidence: 0.85, rule: "in another naming style" }
            }
            [_] => Resolution::Nothing,
            _ => Resolution::Doubtful { candidates: shares(&ranked) },
        }
    }

    /// For a name that is unheard of: the names like it in the latest files. Likeness alone is never sure.
    pub fn guess(&self, name: &Name) -> Resolution<'g> {
        let parts = name.parts();
        let Some((&last, qualifiers)) = parts.split_last() else { return Resolution::Nothing };
        let files = self.focus.recent_files().filter_map(|path| self.graph.file(path));
        let near = files.flat_map(|file| file.contents()).map(Entity::from).chain(self.loose.all());
        let is_worthwhile = name.is_marked || is_distinctive(last);
        let mut candidates: Vec<(Entity<'g>, f32)> = near
            .take_while(|_| is_worthwhile)
            .map(|it| (it, spelling::likeness(last, it.name)))
            .filter(|&(it, likeness)| likeness >= MIN_LIKENESS && self.fit(it, qualifiers) != Fit::Not)
            .map(|(it, likeness)| (it, 0.7 * likeness + 0.005 * self.heat(it, false).min(10.0)))
            .collect();
        candidates.sort_by(|a, b| b.1.total_cmp(&a.1).then_with(|| a.0.place().cmp(&b.0.place())));
        candidates.dedup_by_key(|(it, _)| it.place());
        candidates.truncate(MAX_CANDIDATES);
        match candidates.is_empty() {
            true => self.owner(name, qualifiers).unwrap_or(Resolution::Unheard),
            false => Resolution::Doubtful { candidates },
        }
    }

    fn spelled_like(&self, name: &str) -> impl Iterator<Item = Entity<'g>> + use<'g> {
        let mut found: Vec<Entity<'g>> = self.graph.spelled_like(name).map(Entity::from).collect();
        // A symbol that has moved is where it went, not where it was.
        let is_new = |it: &Entity<'g>| found.iter().all(|other| other.qualified_name != it.qualified_name);
        let loose: Vec<Entity<'g>> = self.loose.spelled_like(name).filter(is_new).collect();
        found.extend(loose);
        found.into_iter()
    }

    fn heat(&self, entity: Entity<'g>, traces_users: bool) -> f32 {
        self.focus.heat(entity.path, entity.qualified_name, entity.symbol.filter(|_| traces_users))
    }

    /// The namesakes that the name may stand for, the likeliest first.
    fn rank(&self, namesakes: Vec<Entity<'g>>, name: &Name, qualifiers: &[&str], beside: &[&str]) -> Vec<Ranked<'g>> {
        let mut fits: Vec<(Entity<'g>, Fit)> = namesakes.into_iter().map(|it| (it, self.fit(it, qualifiers))).collect();
        let best_fit = fits.iter().map(|it| it.1).max().unwrap_or(Fit::Not);
        fits.retain(|it| it.1 == best_fit && best_fit != Fit::Not);
        let traces_users = fits.len() <= MAX_TO_TRACE;
        let last = name.last();
        let ranked =
            fits.into_iter().map(|(entity, fit)| Ranked { entity, fit, heat: self.heat(entity, traces_users) });
        let mut ranked: Vec<Ranked<'g>> = ranked.filter(|it| self.is_plausible(it, name, last)).collect();
        for Ranked { entity, heat, .. } in &mut ranked {
            let is_named = beside.iter().any(|other| entity.owner() == Some(other) || entity.file_name() == *other);
            let is_as_told = entity.is_class() == (name.sense == Sense::Class) || name.sense == Sense::Unknown;
            let is_expected = entity.is_class() && name.sense == Sense::Unknown;
            *heat += NAMED_BESIDE * f32::from(is_named) + 2.0 * f32::from(is_as_told) + 0.5 * f32::from(is_expected);
            *heat -= MARGIN * f32::from(entity.is_test());
        }
        ranked.sort_by(|a, b| b.heat.total_cmp(&a.heat).then_with(|| a.entity.place().cmp(&b.entity.place())));
        // Overloads, and a class and its constructor, are one thing to a reader.
        let mut places = rustc_hash::FxHashSet::default();
        ranked.retain(|it| it.entity.owner() != Some(it.entity.name) && places.insert(it.entity.place()));
        ranked
    }

    /// The more a name looks like an ordinary word or a variable, the nearer the focus its symbol has to be.
    fn is_plausible(&self, &Ranked { entity, heat, fit }: &Ranked<'g>, name: &Name, last: &str) -> bool {
        let is_variable = name.sense == Sense::Unknown && self.vocabulary.usage(last).is_variable();
        let is_capitalised = last.starts_with(char::is_uppercase);
        let needed = match (fit, name.sense) {
            (Fit::Owner | Fit::Module, _) => 0.0,
            (_, Sense::Value) => return false,
            (Fit::Instance, _) if !is_variable => {
                if is_distinctive(last) {
                    0.0
                } else {
                    NEAR
                }
            }
            _ if is_variable && entity.is_class() && is_capitalised && fit == Fit::Unqualified => NEAR,
            _ if is_variable && is_distinctive(last) && fit == Fit::Unqualified => TOUCHED,
            _ if is_variable => return false,
            (Fit::Unknown, _) if is_distinctive(last) => NEAR,
            (Fit::Unknown, _) => return false,
            _ if is_distinctive(last) => {
                if name.is_marked || !is_capitalised || last.len() > 10 {
                    0.0
                } else {
                    SAME_FOLDER
                }
            }
            _ if !name.is_marked => TOUCHED,
            (_, Sense::Unknown) if COMMON_WORDS.contains(&last.to_ascii_lowercase().as_str()) => return false,
            _ if is_capitalised && entity.is_class() && !entity.is_test() && name.origin == Origin::Words => 0.0,
            (_, Sense::Unknown) if !is_capitalised => TOUCHED,
            _ => NEAR,
        };
        heat >= needed
    }

    fn choose(&self, ranked: Vec<Ranked<'g>>, name: &Name) -> Resolution<'g> {
        let sure = |entity, confidence, rule| Resolution::Sure { entity, confidence, rule };
        let best = &ranked[0];
        let rivals: Vec<&Ranked<'g>> = ranked.iter().take_while(|it| best.heat - it.heat < MARGIN).collect();
        match (ranked.len(), best.fit) {
            (1, Fit::Owner | Fit::Module) => sure(best.entity, 0.98, "by its qualified name"),
            (1, Fit::Unqualified) if is_distinctive(name.last()) => sure(best.entity, 0.95, "by its exact name"),
            (1, _) => sure(best.entity, 0.85, "by its name and the code in focus"),
            _ if rivals.len() == 1 => sure(best.entity, 0.85, "as the namesake nearest the focus"),
            _ => match declaration(&rivals) {
                Some(declared) => sure(declared, 0.8, "as the method that its namesakes implement"),
                None => Resolution::Doubtful { candidates: shares(&ranked) },
            },
        }
    }

    /// `Config.timeout` names a field, which has no node; but it names `Config` too.
    fn owner(&self, name: &Name, qualifiers: &[&str]) -> Option<Resolution<'g>> {
        let (&class, outer) = qualifiers.split_last()?;
        let classes = self.spelled_like(class).filter(|it| it.name == class && it.is_class()).collect();
        let as_class = Name { spelling: qualifiers.join("."), sense: Sense::Class, ..name.clone() };
        let ranked = self.rank(classes, &as_class, outer, &[]);
        match (!ranked.is_empty() && class.starts_with(char::is_uppercase)).then(|| self.choose(ranked, &as_class))? {
            Resolution::Sure { entity, .. } => {
                Some(Resolution::Sure { entity, confidence: 0.85, rule: "through a member" })
            }
            _ => None,
        }
    }

    /// The path may be relative to any folder, or absolute on another machine.
    fn file(&self, name: &Name) -> Resolution<'g> {
        let ends_with =
            |long: &str, short: &str| long.strip_suffix(short).is_some_and(|it| it.is_empty() || it.ends_with('/'));
        let written = name.spelling.as_str();
        let last = name.last();
        let is_anchored = crate::paths::is_absolute(written);
        let files = self.spelled_like(last).filter(|it| it.is_file() && it.name == last);
        let files = files.filter(|it| ends_with(it.path, written) || is_anchored && ends_with(written, it.path));
        let heat = |it: Entity<'g>| match (self.heat(it, false), is_anchored) {
            (heat, true) => heat + 10.0 * it.path.matches('/').count() as f32,
            (heat, false) if it.path == written => heat + if written.contains('/') { 10.0 } else { 2.5 },
            (heat, false) => heat,
        };
        let mut ranked: Vec<(f32, Entity<'g>)> = files.map(|it| (heat(it), it)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        match ranked[..] {
            [(heat, _), ..] if is_anchored && heat < TOUCHED => Resolution::Nothing,
            [(_, entity)] => Resolution::Sure { entity, confidence: 0.98, rule: "by its path" },
            [(best, entity), (next, _), ..] if best - next >= MARGIN => {
                Resolution::Sure { entity, confidence: 0.85, rule: "as the namesake nearest the focus" }
            }
            _ => Resolution::Nothing,
        }
    }
}

/// The one of several methods that all the others override.
fn declaration<'g>(rivals: &[&Ranked<'g>]) -> Option<Entity<'g>> {
    let covers = |declared: &Entity<'g>| {
        let overriders = declared.symbol.map(|it| it.overriders()).unwrap_or_default();
        rivals.iter().all(|it| {
            it.entity.place() == declared.place() || it.entity.symbol.is_some_and(|it| overriders.contains(&it))
        })
    };
    rivals.iter().take(MAX_TO_TRACE).map(|it| it.entity).find(covers)
}

/// Shares of a whole that stays below confidence.
fn shares<'g>(ranked: &[Ranked<'g>]) -> Vec<(Entity<'g>, f32)> {
    let weight = |it: &Ranked<'g>| (it.heat - ranked[0].heat).exp2();
    let total: f32 = ranked.iter().map(weight).sum();
    ranked.iter().take(MAX_CANDIDATES).map(|it| (it.entity, (0.9 * weight(it) / total).min(0.75))).collect()
}
