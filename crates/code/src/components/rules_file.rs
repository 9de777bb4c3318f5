//! Components that the user names in `sightline.toml`, each by a list of path patterns.

use crate::project::{Manifest, Manifests};
use globset::{Glob, GlobBuilder};

pub(crate) const NAME: &str = "sightline.toml";

fn glob(pattern: &str) -> Result<Glob, globset::Error> {
    let pattern = pattern.replace('\\', "/");
    let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
    // A folder stands for all that is in it.
    GlobBuilder::new(&format!("{{{pattern},{pattern}/**}}")).literal_separator(true).build()
}

/// An error says where the file is wrong.
pub(crate) fn read(text: &str) -> Result<Manifest, String> {
    let table: toml::Table = text.parse().map_err(|error: toml::de::Error| {
        let line = text[..error.span().map_or(0, |span| span.start.min(text.len()))].matches('\n').count() + 1;
        format!("line {line}: {}", error.message())
    })?;
    let mut manifest = Manifest::default();
    let Some(components) = table.get("components") else { return Ok(manifest) };
    for (name, value) in components.as_table().ok_or("`components` must be a table of names and path patterns")? {
        let patterns = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().map(|pattern| {
            let pattern = pattern.as_str().ok_or_else(|| format!("components.{name}: a path pattern must be text"))?;
            glob(pattern)
                .map(|_| pattern.to_owned())
                .map_err(|error| format!("components.{name}: `{pattern}`: {}", error.kind()))
        });
        manifest.aliases.push((name.clone(), patterns.collect::<Result<_, _>>()?));
    }
    Ok(manifest)
}

/// Gives the component of a path. Where several patterns match, the longest wins.
pub(super) fn matcher(manifests: &Manifests) -> impl Fn(&str) -> Option<String> + use<> {
    let rules = manifests.at(NAME).into_iter().flat_map(|manifest| &manifest.aliases);
    let rules = rules.flat_map(|(name, patterns)| {
        patterns.iter().filter_map(move |it| Some((it.len(), glob(it).ok()?.compile_matcher(), name.clone())))
    });
    let rules: Vec<_> = rules.collect();
    move |path| {
        rules
            .iter()
            .filter(|(_, glob, _)| glob.is_match(path))
            .max_by_key(|(length, ..)| *length)
            .map(|(.., name)| name.clone())
    }
}
