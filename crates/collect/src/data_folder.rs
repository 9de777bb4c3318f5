//! The data folder: the lock that makes one server its owner, that server's address, and the token.

use crate::Spool;
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

const LEAST_FREE_BYTES: u64 = 32 << 20;

#[derive(Clone)]
pub struct DataFolder(PathBuf);

#[derive(Serialize, Deserialize)]
pub struct Address {
    pub url: String,
    pub pid: u32,
}

/// A variable that is set, and not just to nothing.
pub fn setting(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

impl DataFolder {
    /// Where it is, or would be.
    pub fn place() -> Option<PathBuf> {
        setting("SIGHTLINE_DATA_DIR").map(PathBuf::from).or_else(|| Some(dirs::data_dir()?.join("sightline")))
    }

    pub fn locate() -> Result<Self> {
        let folder = Self::place().context("no data folder; set SIGHTLINE_DATA_DIR")?;
        let made =
            fs::DirBuilder::new().recursive(true).mode(0o700).create(&folder).and_then(|()| folder.canonicalize());
        made.map(Self).with_context(|| {
            format!("cannot use the data folder {}; set SIGHTLINE_DATA_DIR to another", folder.display())
        })
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// For the server of `SIGHTLINE_URL`, or else for this folder's own.
    pub fn spool(&self) -> Spool {
        Spool::new(self.0.join("spool"), &[&setting("SIGHTLINE_URL").unwrap_or_default()])
    }

    /// For this folder's own server, which a sender may also have named by one of its addresses.
    pub fn own_spool(&self, addresses: &[&str]) -> Spool {
        Spool::new(self.0.join("spool"), &[&[""], addresses].concat())
    }

    /// Fails when its disk is all but full. Postgres stops if it cannot write, so the last of the room is left to it.
    pub fn check_room(&self) -> Result<()> {
        let disk = rustix::fs::statvfs(&self.0).with_context(|| format!("cannot measure {}", self.0.display()))?;
        let free_bytes = disk.f_bavail.saturating_mul(disk.f_frsize);
        // Some file systems give no size at all.
        ensure!(
            free_bytes >= LEAST_FREE_BYTES || disk.f_blocks == 0,
            "the disk that holds {} is full, with {} MB left. Free some space there, or stop Sightline, move that folder \
             to another disk and name it in SIGHTLINE_DATA_DIR. What was stored is safe",
            self.0.display(),
            free_bytes / 1_000_000
        );
        Ok(())
    }

    /// Opens one of its files, which only the owner can read.
    pub fn open(&self, name: &str) -> Result<File> {
        let path = self.0.join(name);
        OpenOptions::new()
            .create(true)
            .append(true)
            .mode(0o600)
            .open(&path)
            .with_context(|| format!("cannot write {}", path.display()))
    }

    /// `None` if a server holds the lock. The system lets go of it when its holder ends, however that happens.
    pub fn try_lock(&self) -> Result<Option<File>> {
        let file = self.open("server.lock")?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).with_context(|| format!("cannot lock {}", self.0.display())),
        }
    }

    /// Readers see the old content or the new, never half.
    pub fn replace(&self, name: &str, content: &str) -> Result<()> {
        let path = self.0.join(name);
        let write = || {
            let mut draft = tempfile::NamedTempFile::new_in(&self.0)?;
            draft.write_all(content.as_bytes())?;
            anyhow::Ok(draft.persist(&path).map(drop)?)
        };
        write().with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn stored_token(&self) -> Option<String> {
        fs::read_to_string(self.0.join("token"))
            .ok()
            .map(|token| token.trim().to_owned())
            .filter(|token| !token.is_empty())
    }

    /// For the holder of the lock: the token, made if there is none.
    pub fn token(&self) -> Result<String> {
        if let Some(token) = self.stored_token() {
            return Ok(token);
        }
        let token = random_token()?;
        self.replace("token", &token).map(|()| token)
    }

    pub fn address(&self) -> Option<Address> {
        serde_json::from_slice(&fs::read(self.0.join("server.json")).ok()?).ok()
    }

    pub fn publish(&self, address: &Address) -> Result<()> {
        self.replace("server.json", &serde_json::to_string(address)?)
    }

    pub fn withdraw(&self) {
        remove_or_warn(&self.0.join("server.json"));
    }
}

/// It is no fault if the file is gone: another program may have removed it.
pub(crate) fn remove_or_warn(file: &Path) {
    if let Err(error) = fs::remove_file(file)
        && error.kind() != std::io::ErrorKind::NotFound
    {
        tracing::warn!(file = %file.display(), %error, "it could not be removed");
    }
}

pub fn random_token() -> Result<String> {
    let mut bytes = [0_u8; 24];
    getrandom::fill(&mut bytes).map_err(|error| anyhow::anyhow!("the system gave no random bytes: {error}"))?;
    Ok(hex::encode(bytes))
}
