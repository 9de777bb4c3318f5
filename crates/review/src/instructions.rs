//! A team's own instructions for the model, by path. They are read from the base branch, so a change cannot set its own.

use anyhow::{Context, Result};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::Deserialize;
use sightline_model::Repository;

use crate::Change;

const FILE: &str = ".sightline/review.toml";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    #[serde(default)]
    instructions: Vec<WrittenInstruction>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenInstruction {
    /// Empty for every file.
    #[serde(default)]
    paths: Vec<String>,
    text: String,
}

#[derive(Default)]
pub(crate) struct Instructions(Vec<(GlobSet, String)>);

impl Instructions {
    pub fn of(change: &Change) -> Result<Self> {
        let Some(blob) = change.checkout.blob_ids(&change.target, &[FILE]).pop().flatten() else {
            return Ok(Self::default());
        };
        let read = || {
            Self::parse(
                &sightline_code::decode(&change.checkout.blob(&blob).context("it cannot be read")?)
                    .context("it is not text")?,
            )
        };
        read().with_context(|| format!("{FILE} on the base branch"))
    }

    fn parse(text: &str) -> Result<Self> {
        let instruction = |WrittenInstruction { paths, text }| {
            let mut globs = GlobSetBuilder::new();
            for path in paths {
                let whole = if path.ends_with('/') { format!("{path}**") } else { path };
                // As in .gitignore, a name alone counts in any folder.
                let placed = if whole.contains('/') {
                    whole.trim_start_matches("./").trim_start_matches('/').into()
                } else {
                    format!("**/{whole}")
                };
                globs.add(GlobBuilder::new(&placed).literal_separator(true).build()?);
            }
            Ok((globs.build()?, text.trim().into()))
        };
        toml::from_str::<Written>(text)?.instructions.into_iter().map(instruction).collect::<Result<_>>().map(Self)
    }

    pub fn for_file(&self, path: &str) -> String {
        let own = self.0.iter().filter(|(globs, _)| globs.is_empty() || globs.is_match(path));
        Vec::from_iter(own.map(|(_, text)| text.as_str())).join("\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_instruction_holds_for_its_folders_its_names_or_everything() {
        let entry = |paths: &str, text: &str| format!("[[instructions]]\r\npaths = [{paths}]\r\ntext = '{text}'\r\n");
        let all =
            Instructions::parse(&[entry("'shop/'", "a"), entry("'*.sql'", "b"), entry("", "c")].concat()).unwrap();
        assert_eq!(["shop/x/y.sql", "other/shop/y.py"].map(|path| all.for_file(path)), ["a\nb\nc", "c"]);
        assert!(
            Instructions::parse("[[instructions]]\npath = 'a'")
                .is_err_and(|error| error.to_string().contains("line 2"))
        );
    }
}
