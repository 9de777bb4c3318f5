//! What someone has asked about: lines, a file, a symbol or a commit.

use crate::{Error, Result};
use sightline_code::{Outline, decode};
use sightline_git::{Checkout, Version};
use sightline_model::Repository;
use sightline_model::text::count;
use std::ops::RangeInclusive;
use std::path::{Component, Path, PathBuf};

const MAX_FILES_TO_PARSE: usize = 300;
const MAX_LISTED: usize = 8;

pub enum Subject {
    Commit(String),
    Lines {
        /// Absent for the file on disk.
        rev: Option<String>,
        path: String,
        lines: RangeInclusive<u32>,
        /// Of the whole file.
        text: Vec<String>,
    },
}

pub(crate) fn is_a_hash(text: &str) -> bool {
    (7..=64).contains(&text.len()) && text.bytes().all(|digit| digit.is_ascii_hexdigit())
}

/// `PATH:12`, `PATH:12-20`, `PATH#L12`, or `PATH:12:5` as compilers print it.
pub(crate) fn split_lines(written: &str) -> Option<(&str, RangeInclusive<u32>)> {
    let (path, lines) = written.trim_end_matches(':').rsplit_once([':', '#'])?;
    let (first, last) = lines.split_once('-').unwrap_or((lines, lines));
    let [first, last] = [first, last].map(|number| number.trim_start_matches('L').parse().ok());
    let lines = first?..=last?;
    Some(split_lines(path).unwrap_or((path, lines)))
}

struct Files<'a> {
    checkout: &'a Checkout,
    rev: Option<String>,
    /// From which a relative path starts, if there is such a file.
    folder: &'a Path,
}

impl Subject {
    /// A relative path starts from `folder`, or else from the top of the checkout.
    pub fn find(checkout: &Checkout, written: &str, rev: Option<&str>, folder: &Path) -> Result<Self> {
        if !checkout.is_git() {
            return Err(Error::Invalid(format!("{} is not in a git repository", checkout.root().display())));
        }
        let unknown = |rev| Error::NotFound(format!("the repository has no commit `{rev}`"));
        let rev = rev.map(|rev| checkout.resolve(rev).ok_or_else(|| unknown(rev))).transpose()?;
        let files = Files { checkout, rev, folder };
        let written = written.trim();
        if let Some((path, lines)) = split_lines(written) {
            return files.open(path).ok_or_else(|| files.no_such(path))?.narrowed(lines);
        }
        let commit = || checkout.resolve(written).map(Self::Commit);
        match files.open(written).or_else(|| is_a_hash(written).then(commit)?) {
            Some(subject) => Ok(subject),
            None => files.symbol(written)?.or_else(commit).ok_or_else(|| {
                Error::NotFound(format!("`{written}` is no file, symbol or commit in {}", checkout.root().display()))
            }),
        }
    }

    /// Takes a whole file.
    fn narrowed(self, lines: RangeInclusive<u32>) -> Result<Self> {
        let Self::Lines { rev, path, text, .. } = self else { return Ok(self) };
        if lines.is_empty() {
            return Err(Error::Invalid(format!("{path}: line {} comes after line {}", lines.start(), lines.end())));
        }
        let positions = (*lines.start() as usize).wrapping_sub(1)..*lines.end() as usize;
        if text.get(positions).is_none_or(<[_]>::is_empty) {
            let missing = if *lines.start() == 0 { lines.start() } else { lines.end() };
            return Err(Error::NotFound(format!("{path} has no line {missing}; it has {}", count(text.len(), "line"))));
        }
        Ok(Self::Lines { rev, path, lines, text })
    }
}

impl Files<'_> {
    fn no_such(&self, path: &str) -> Error {
        let place = self.rev.as_ref().map_or(self.checkout.root().display().to_string(), |rev| format!("{rev:.10}"));
        Error::NotFound(format!("there is no text file {path} in {place}"))
    }

    /// The path from the top of the checkout, if it stays inside that.
    fn inside(&self, folder: &Path, written: &str) -> Option<String> {
        let mut whole = PathBuf::new();
        for part in folder.join(written.replace('\\', "/")).components() {
            match part {
                Component::ParentDir => _ = whole.pop(),
                other => whole.push(other),
            }
        }
        let whole = whole.canonicalize().unwrap_or(whole);
        Some(whole.strip_prefix(self.checkout.root()).ok()?.to_str()?.to_owned())
    }

    fn open(&self, written: &str) -> Option<Subject> {
        [self.folder, self.checkout.root()].into_iter().find_map(|folder| self.read(self.inside(folder, written)?))
    }

    /// A clone that has no files checked out is read at HEAD.
    fn read(&self, path: String) -> Option<Subject> {
        let in_commit = |rev: &str| self.checkout.blob(&self.checkout.blob_ids(rev, &[&path]).pop()??);
        let on_disk = || self.checkout.read(&Version { path: path.clone(), mode: "100644".into(), blob: None });
        let (rev, bytes) = match &self.rev {
            Some(rev) => (Some(rev.clone()), in_commit(rev)?),
            None if let Some(bytes) = on_disk() => (None, bytes),
            None => (self.checkout.resolve("HEAD"), in_commit("HEAD")?),
        };
        let text: Vec<String> = decode(&bytes)?.lines().map(str::to_owned).collect();
        Some(Subject::Lines { rev, path, lines: 1..=text.len() as u32, text })
    }

    /// `NAME`, `Class.NAME` or `PATH::NAME`.
    fn symbol(&self, written: &str) -> Result<Option<Subject>> {
        let in_file = written.split_once("::").and_then(|(path, name)| Some((self.open(path)?, name)));
        let name = in_file.as_ref().map_or(written, |(_, name)| name).replace("::", ".");
        let files: Vec<Subject> = match in_file {
            Some((file, _)) => vec![file],
            None => {
                let paths =
                    self.checkout.files_with_word(self.rev.as_deref(), name.rsplit('.').next().unwrap_or_default());
                let sources = paths.into_iter().filter(|path| sightline_code::Role::is_read(path));
                sources.take(MAX_FILES_TO_PARSE).filter_map(|path| self.read(path)).collect()
            }
        };
        let is_meant =
            |whole: &str| whole.strip_suffix(&name).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
        let mut found = Vec::new();
        for file in files {
            let Subject::Lines { path, text, .. } = &file else { continue };
            let outline = Outline::of(path, &text.join("\n"));
            let meant = outline.symbols.iter().filter(|it| is_meant(&it.qualified_name));
            if let Some(symbol) = meant.min_by_key(|it| it.qualified_name.len()) {
                found.push((format!("`{path}::{}`", symbol.qualified_name), symbol.start_line..=symbol.end_line, file));
            }
        }
        if found.len() > 1 {
            let listed: Vec<&str> = found.iter().take(MAX_LISTED).map(|(name, ..)| name.as_str()).collect();
            return Err(Error::Invalid(format!("`{written}` could be any of {}", listed.join(", "))));
        }
        found.pop().map(|(_, lines, file)| file.narrowed(lines)).transpose()
    }
}
