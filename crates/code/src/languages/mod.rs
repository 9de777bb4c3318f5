//! The languages. Each folder turns syntax into facts and says how its modules are found;
//! adding one is a folder and a line in `ALL`.

mod c;
mod csharp;
mod dart;
mod go;
mod java;
mod kotlin;
mod php;
mod python;
mod ruby;
mod rust;
pub(crate) mod shapes;
mod swift;
mod test_paths;
mod typescript;

use crate::excerpt::Code;
use crate::extract::{self, Builder};
use crate::facts::{Def, FileFacts, Flags};
use crate::name::Name;
use crate::project::Manifest;
use crate::resolve::{Imported, Probe};
use crate::syntax::{Embedded, Grammar, Node, Shortcuts};
pub(crate) use go::{OWN_NAME as GO_PACKAGE_NAME, is_for_one_platform as is_go_for_one_platform};
use shapes::Shapes;
use sightline_model::text::file_name;
use std::sync::{Arc, LazyLock, OnceLock};
pub use test_paths::is_test_path;

const COUNT: usize = 19;

static ALL: [&Language; COUNT] = [
    &python::PYTHON,
    &python::NOTEBOOK,
    &typescript::TYPESCRIPT,
    &typescript::TSX,
    &typescript::VUE,
    &typescript::SVELTE,
    &typescript::ASTRO,
    &go::GO,
    &rust::RUST,
    &java::JAVA,
    &kotlin::KOTLIN,
    &c::C,
    &c::HEADER,
    &c::CPP,
    &csharp::CSHARP,
    &php::PHP,
    &ruby::RUBY,
    &swift::SWIFT,
    &dart::DART,
];

pub(crate) struct Language {
    pub name: &'static str,
    /// Languages of one family import each other.
    pub family: &'static str,
    pub extensions: &'static [&'static str],
    /// The programs that a script's first line may name, without their versions.
    pub interpreters: &'static [&'static str],
    pub reading: Reading,
    pub load_grammar: fn() -> tree_sitter::Language,
    pub embedded: Embedded,
    pub shortcuts: Shortcuts,
    /// Called for each named node, parents first.
    pub visit: for<'t> fn(&mut Builder<'t>, Node<'t>),
    pub is_documentation: fn(Node<'_>) -> bool,
    /// The containers and wrappers of the standard library, described in the language itself.
    pub prelude: &'static str,
    /// The `/`-separated module of a file, from its path and its package clause.
    pub module_of: fn(&str, Option<&str>) -> String,
    /// The class as which Java sees the top level of the file at a path.
    pub facade_of: fn(&str) -> Option<String>,
    /// Resolves a specifier, as written in the file at a path.
    pub import: fn(&mut Probe<'_>, &str, &str) -> Imported,
    /// A name that is in scope with no import, such as another crate.
    pub global: fn(&mut Probe<'_>, &str, Name) -> Option<Imported>,
    pub is_manifest: fn(&str) -> bool,
    pub read_manifest: fn(&str, &str) -> Option<Manifest>,
    pub rules: Rules,
    pub shapes: Shapes,
}

/// What of a file the grammar is given.
#[derive(Clone, Copy)]
pub(crate) enum Reading {
    Whole,
    /// All of it, but for directives, macros or spellings that would mislead it.
    Preprocessed(fn(&str) -> Code<'static>),
    /// The code that stands inside a file of another form. The error says why none can be had.
    Inside(fn(&str) -> Result<Code<'static>, String>),
}

/// How the language differs where the resolver cares.
pub(crate) struct Rules {
    /// Its edges carry their rule's confidence; otherwise they are all marked as unchecked.
    pub resolved_in_depth: bool,
    /// Inside a class, a bare name may be one of its members.
    pub implicit_receiver: bool,
    /// A file sees what the other files of its module define.
    pub files_share_modules: bool,
    /// A module's submodules are its members.
    pub nested_modules: bool,
    pub modules_see_parents: bool,
    /// Packages can be named from anywhere with no import.
    pub top_level_packages: bool,
    /// Inside a namespace, those below it can be named with no import.
    pub namespaces_nest: bool,
    /// One file's import can hold for all.
    pub has_global_imports: bool,
    pub has_extensions: bool,
    /// A function that is no member can be called as one.
    pub has_extension_functions: bool,
    /// A function or a lambda can have a receiver, whose members and extensions a bare name finds.
    pub has_receiver_scopes: bool,
    /// A lambda can stand after a call's brackets, or after the name of an interface that it is to implement.
    pub has_trailing_lambdas: bool,
    /// A call means the nearest function that can take its arguments. One that cannot hides none further out.
    pub resolves_by_precedence: bool,
    /// A function is declared in one place, and defined in another.
    pub has_prototypes: bool,
    /// A type implements each interface that it has the methods for.
    pub structural_interfaces: bool,
    /// A class may stand for such an interface, which its methods' names alone do not prove.
    pub guesses_interfaces: bool,
    /// A static method can be called on an object.
    pub objects_reach_statics: bool,
    /// A method does not hide the overloads of that name in supertypes.
    pub inherits_overloads: bool,
    /// Calling a type runs code; otherwise it only converts or builds.
    pub types_are_called: bool,
    /// A library function never returns one of the project's types without a cast.
    pub library_results_are_opaque: bool,
    pub ignores_extra_arguments: bool,
    /// The associated type through which a value lends its members.
    pub dereference_type: Option<&'static str>,
}

impl Rules {
    const BASIC: Rules = Rules {
        resolved_in_depth: true,
        implicit_receiver: false,
        files_share_modules: false,
        nested_modules: false,
        modules_see_parents: true,
        top_level_packages: false,
        namespaces_nest: false,
        has_global_imports: false,
        has_extensions: false,
        has_extension_functions: false,
        has_receiver_scopes: false,
        has_trailing_lambdas: false,
        resolves_by_precedence: false,
        has_prototypes: false,
        structural_interfaces: false,
        guesses_interfaces: false,
        objects_reach_statics: false,
        inherits_overloads: false,
        types_are_called: true,
        library_results_are_opaque: false,
        ignores_extra_arguments: false,
        dereference_type: None,
    };
}

/// What a language has unless it says otherwise.
const fn defaults() -> Language {
    Language {
        name: "text",
        family: "text",
        extensions: &[],
        interpreters: &[],
        reading: Reading::Whole,
        load_grammar: || unreachable!("plain text is never parsed"),
        embedded: None,
        shortcuts: Shortcuts::NONE,
        visit: |_, _| {},
        is_documentation: |_| false,
        prelude: "",
        module_of: |_, _| String::new(),
        facade_of: |_| None,
        import: |_, _, _| Imported::Library,
        global: |_, _, _| None,
        is_manifest: |_| false,
        read_manifest: |_, _| None,
        rules: Rules::BASIC,
        shapes: Shapes::NONE,
    }
}

pub(crate) static PLAIN_TEXT: Language = defaults();

impl Language {
    pub fn of(path: &str) -> Option<&'static Language> {
        let (_, extension) = file_name(path).rsplit_once('.')?;
        ALL.iter().copied().find(|language| language.extensions.iter().any(|it| it.eq_ignore_ascii_case(extension)))
    }

    /// By its extension, or for a script by its first line.
    pub fn of_file(path: &str, text: &str) -> Option<&'static Language> {
        Self::of(path).or_else(|| {
            let command = text.strip_prefix("#!").filter(|_| may_be_script(path))?.lines().next()?;
            let mut programs = command.split_whitespace().map(|word| file_name(word).trim_end_matches(is_of_version));
            programs.find_map(|program| ALL.iter().copied().find(|it| it.interpreters.contains(&program)))
        })
    }

    pub fn named(name: Name) -> Option<&'static Language> {
        ALL.iter().copied().find(|language| Name::of(language.name) == name)
    }

    pub fn code_in<'a>(&self, text: &'a str) -> Result<Code<'a>, String> {
        match self.reading {
            Reading::Whole => Ok(Code::whole(text)),
            Reading::Preprocessed(preprocess) => Ok(preprocess(text)),
            Reading::Inside(excerpt) => excerpt(text),
        }
    }

    /// Its files are components, which are called as a whole.
    pub fn has_components(&self) -> bool {
        self.family == "typescript" && matches!(self.reading, Reading::Inside(_))
    }

    /// The language whose prelude it has. Kotlin is of Java's family, with a standard library of its own.
    pub fn prelude_owner(&self) -> &'static Language {
        match self.family {
            "c" => &c::CPP,
            "typescript" => &typescript::TYPESCRIPT,
            "python" => &python::PYTHON,
            _ => self.position().map_or(&PLAIN_TEXT, |position| ALL[position]),
        }
    }

    fn position(&self) -> Option<usize> {
        ALL.iter().position(|language| language.name == self.name)
    }

    pub fn grammar(&self) -> &'static Grammar {
        static GRAMMARS: [OnceLock<Grammar>; COUNT] = [const { OnceLock::new() }; COUNT];
        GRAMMARS[self.position().expect("plain text is never parsed")]
            .get_or_init(|| Grammar::new((self.load_grammar)(), self.shortcuts))
    }

    pub fn prelude_facts(&self) -> Arc<FileFacts> {
        static PRELUDES: [OnceLock<Arc<FileFacts>>; COUNT] = [const { OnceLock::new() }; COUNT];
        let owner = self.prelude_owner();
        let Some(position) = owner.position().filter(|_| !owner.prelude.is_empty()) else { return no_facts() };
        let read = || extract::facts(owner, &Code::whole(owner.prelude)).map_or_else(|_| no_facts(), Arc::new);
        PRELUDES[position].get_or_init(read).clone()
    }

    /// Whether the standard library has a method of that name, so that the name alone proves little.
    pub fn has_builtin_member(&self, name: Name) -> bool {
        self.prelude_facts().members.iter().any(|member| member.name == name)
    }
}

fn is_of_version(letter: char) -> bool {
    letter.is_ascii_digit() || letter == '.'
}

/// Capitals mark `LICENSE`, `Makefile` and their like.
pub(crate) fn may_be_script(path: &str) -> bool {
    let name = file_name(path);
    !name.contains('.') && name.starts_with(|first: char| first.is_ascii_lowercase())
}

/// The facts of a file that was not parsed: the file itself, and nothing in it.
pub(crate) fn no_facts() -> Arc<FileFacts> {
    static EMPTY: LazyLock<Arc<FileFacts>> = LazyLock::new(|| {
        let file = Def { flags: Flags::SYMBOL, start_line: 1, end_line: 1, ..Def::default() };
        Arc::new(FileFacts { defs: vec![file], exprs: vec![Default::default()], ..FileFacts::default() })
    });
    EMPTY.clone()
}

/// Code that is not parsed, by extension, and the family of languages that it can call.
static UNPARSED: [(&str, &str); 7] = [
    ("typescript", "mdx html coffee"),
    ("java", "scala groovy clj jsp"),
    ("python", "pyx pxd"),
    ("go", "templ"),
    (c::C.family, "m mm cu"),
    (csharp::CSHARP.family, "razor cshtml fs vb"),
    (ruby::RUBY.family, "erb haml slim"),
];

/// The family whose symbols a file that is not parsed may use.
pub(crate) fn family_called_by(path: &str) -> Option<&'static str> {
    let (_, extension) = file_name(path).rsplit_once('.')?;
    let lists = |extensions: &str| extensions.split(' ').any(|it| it.eq_ignore_ascii_case(extension));
    UNPARSED.iter().find(|(_, extensions)| lists(extensions)).map(|&(family, _)| family)
}

pub(crate) fn is_manifest(path: &str) -> bool {
    ALL.iter().any(|language| (language.is_manifest)(file_name(path)))
}

pub(crate) fn manifest(path: &str, text: &str) -> Option<Manifest> {
    let name = file_name(path);
    (ALL.iter().find(|language| (language.is_manifest)(name))?.read_manifest)(name, text)
}

/// A path without its extension.
fn stem(path: &str) -> &str {
    path.rsplit_once('.').map_or(path, |(stem, _)| stem)
}

/// The end of the nearest ancestor of one of these kinds: where a local declared at `node` stops being visible.
fn scope_end(node: Node<'_>, kinds: &[&str]) -> u32 {
    node.ancestors().find(|ancestor| kinds.contains(&ancestor.kind())).map_or(u32::MAX, Node::end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_prelude_parses() {
        for language in ALL {
            assert_eq!(language.prelude_facts().first_error, None, "{}", language.name);
        }
    }
}
