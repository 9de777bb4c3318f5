//! Finds Postgres's programs. `xtask` includes this file too, to check for them before building.

use std::path::{Path, PathBuf};

/// Folders that hold `initdb`, newest first; few systems put it on `PATH`.
pub fn postgres_folders() -> Vec<PathBuf> {
    let named = std::env::var_os("SIGHTLINE_POSTGRES_BIN").map(PathBuf::from);
    let on_path =
        which::which("initdb").ok().and_then(|it| it.canonicalize().ok()).and_then(|it| Some(it.parent()?.to_owned()));
    let parents = [
        "/usr/lib/postgresql",
        "/usr",
        "/opt/homebrew/opt",
        "/usr/local/opt",
        "/Applications/Postgres.app/Contents/Versions",
    ];
    let entries = parents.iter().flat_map(|parent| Path::new(parent).read_dir().into_iter().flatten().flatten());
    let mut installed: Vec<PathBuf> = entries.map(|entry| entry.path().join("bin")).collect();
    installed.sort_by_key(|folder| {
        let digits: String = folder.to_string_lossy().chars().filter(char::is_ascii_digit).collect();
        std::cmp::Reverse(digits.parse::<u32>().unwrap_or(0))
    });
    named
        .into_iter()
        .chain(on_path)
        .chain(installed)
        .filter(|it| it.join("initdb").exists() && it.join("pg_ctl").exists())
        .collect()
}

/// The command that installs Postgres on this system.
pub fn postgres_install_command() -> &'static str {
    let commands = [
        ("brew", "brew install postgresql@18"),
        ("apt-get", "sudo apt-get install postgresql"),
        ("dnf", "sudo dnf install postgresql-server"),
        ("pacman", "sudo pacman -S postgresql"),
        ("zypper", "sudo zypper install postgresql-server"),
        ("apk", "sudo apk add postgresql"),
    ];
    commands
        .iter()
        .find(|(manager, _)| which::which(manager).is_ok())
        .map_or("see https://www.postgresql.org/download/", |it| it.1)
}
