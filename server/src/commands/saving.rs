//! Writing a result to a file that the user names.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};

const OPENING_BYTES: u64 = 256;

/// A kind of file that Sightline writes, known by how it opens.
#[derive(Clone, Copy)]
pub struct Kind {
    name: &'static str,
    /// In lower case, and without blanks.
    opening: &'static str,
}

impl Kind {
    pub const BACKUP: Self = Self { name: "a backup", opening: "{\"sightline_backup\"" };

    pub fn of_export(format: &str) -> Option<Self> {
        match format.to_lowercase().as_str() {
            "sightline" => Some(Self { name: "a session's bundle", opening: "{\"sightline_bundle\"" }),
            "html" => Some(Self { name: "an HTML page", opening: "<!doctypehtml" }),
            "markdown" => Some(Self { name: "a Markdown document", opening: "#" }),
            _ => None,
        }
    }
}

/// A slip of the hand must not put a backup in the place of a session's log.
pub fn check_is_replaceable(file: &Path, kind: Kind) -> Result<()> {
    if !file.is_file() {
        return Ok(());
    }
    let mut bytes = Vec::new();
    let reading = File::open(file).and_then(|it| it.take(OPENING_BYTES).read_to_end(&mut bytes));
    reading.with_context(|| format!("cannot read {}", file.display()))?;
    let opening: String = String::from_utf8_lossy(&bytes).to_lowercase().split_whitespace().collect();
    ensure!(
        opening.is_empty() || opening.trim_start_matches('\u{feff}').starts_with(kind.opening),
        "{} exists and is not {}, so it was left alone; name another file, or delete it",
        file.display(),
        kind.name
    );
    Ok(())
}

/// The file gets its name once it is whole, so a failure leaves what was there.
pub fn save(mut content: impl Read, file: &Path) -> Result<()> {
    let mut write = || {
        if file.metadata().is_ok_and(|it| !it.is_file()) {
            return Ok(std::io::copy(&mut content, &mut File::create(file)?).map(drop)?);
        }
        let mut draft = tempfile::NamedTempFile::new_in(std::path::absolute(file)?.parent().unwrap_or(file))?;
        std::io::copy(&mut content, &mut draft)?;
        draft.as_file().sync_all()?;
        anyhow::Ok(draft.persist(file).map(drop)?)
    };
    write().with_context(|| format!("cannot write {}", file.display()))
}
