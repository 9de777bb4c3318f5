//! Finds symbols by what people and agents type.

use crate::{Code, Error, Result};
use sightline_code::Symbol;

impl Code {
    /// Every symbol that an id, a path, `NAME`, `Class.NAME` or `PATH::NAME` can mean.
    pub fn named(&self, spelling: &str) -> Vec<Symbol<'_>> {
        // An absolute path is taken by its longest ending that is a file here.
        let file = |path: &str| {
            let path = path.replace('\\', "/");
            let mut endings = path
                .match_indices('/')
                .map(|(at, _)| &path[at + 1..])
                .filter(|_| path.starts_with('/') || path.contains(":/"));
            self.graph
                .file(path.trim_start_matches("./"))
                .or_else(|| endings.find_map(|ending| self.graph.file(ending)))
        };
        if let Some(symbol) = spelling.parse().ok().and_then(|id| self.by_id(id)).or_else(|| file(spelling)) {
            return vec![symbol];
        }
        let within = spelling.split_once("::").and_then(|(path, name)| Some((file(path)?, name)));
        let name = within.map_or(spelling, |(_, name)| name).replace("::", ".");
        let is_meant = |it: &Symbol<'_>| {
            it.qualified_name().strip_suffix(name.as_str()).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
        };
        let mut found: Vec<Symbol<'_>> = match within {
            Some((file, _)) => file.contents().filter(is_meant).collect(),
            None => self
                .graph
                .spelled_like(name.rsplit('.').next().unwrap_or_default())
                .filter(|it| !it.is_file() && is_meant(it))
                .collect(),
        };
        if within.is_some() && found.iter().any(|it| it.qualified_name() == name) {
            found.retain(|it| it.qualified_name() == name);
        }
        found.sort_by_key(|it| (it.is_test(), it.path(), it.lines()));
        found
    }

    /// The one symbol that is meant; else an error that lists the candidates, or the near matches.
    pub fn the_symbol(&self, spelling: &str) -> Result<Symbol<'_>> {
        let list = |symbols: &[Symbol<'_>]| {
            symbols
                .iter()
                .take(8)
                .map(|it| format!("`{}::{}`", it.path(), it.qualified_name()))
                .collect::<Vec<_>>()
                .join(", ")
        };
        match &self.named(spelling.trim())[..] {
            [] => Err(Error::NotFound(match &self.graph.similar(spelling, 5, |_| true)[..] {
                [] => format!("no symbol is called `{spelling}`"),
                near => format!("no symbol is called `{spelling}`; near matches are {}", list(near)),
            })),
            // Overloads cannot be told apart by name.
            [first, rest @ ..]
                if rest.iter().all(|it| (it.path(), it.qualified_name()) == (first.path(), first.qualified_name())) =>
            {
                Ok(*first)
            }
            several => Err(Error::Invalid(format!(
                "`{spelling}` could be any of {} symbols, such as {}",
                several.len(),
                list(several)
            ))),
        }
    }
}
