//! What kind of thing a file is, as far as checking it goes.

use sightline_model::Ecosystem;
use sightline_model::text::file_name;

const EXTENSIONS: [(Ecosystem, &str); 12] = [
    (Ecosystem::Python, "py pyi pyw pyx"),
    (Ecosystem::TypeScript, "ts tsx mts cts js jsx mjs cjs vue svelte astro"),
    (Ecosystem::Go, "go templ"),
    (Ecosystem::Rust, "rs"),
    (Ecosystem::Java, "java kt scala groovy"),
    (Ecosystem::C, "c h cc cpp cxx hpp hh m mm cu"),
    (Ecosystem::CSharp, "cs fs vb razor"),
    (Ecosystem::Ruby, "rb"),
    (Ecosystem::Php, "php"),
    (Ecosystem::Swift, "swift"),
    (Ecosystem::Elixir, "ex exs erl"),
    (Ecosystem::Dart, "dart"),
];

/// Code that any project's tests may run.
const OTHER_CODE: &str = "sh bash zsh ps1 sql lua pl r jl hs ml zig nim clj sol pony";

fn has_extension(path: &str, extensions: &str) -> bool {
    let extension = file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension);
    extensions.split(' ').any(|it| it.eq_ignore_ascii_case(extension))
}

pub fn ecosystem_of(path: &str) -> Option<Ecosystem> {
    EXTENSIONS.iter().find(|(_, extensions)| has_extension(path, extensions)).map(|&(ecosystem, _)| ecosystem)
}

/// False for prose, pictures, styles, data and settings, which no test is expected to exercise.
pub fn needs_a_run(path: &str) -> bool {
    let is_settings = file_name(path).contains(".config.") || file_name(path).starts_with('.');
    (ecosystem_of(path).is_some() || has_extension(path, OTHER_CODE)) && !is_settings
}
