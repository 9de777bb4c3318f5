//! Changes one part of someone else's settings file, and leaves the rest as it is written.

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;
use std::fs;
use std::io::Write;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;

pub(super) fn with_toml_server(text: &str, name: &str, server: Option<&Value>) -> Result<String> {
    use toml_edit::{Array, InlineTable, Item, Table, value};
    let mut document: toml_edit::DocumentMut = text.parse()?;
    let mut implied = Table::new();
    implied.set_implicit(true);
    let servers = document
        .entry("mcp_servers")
        .or_insert(Item::Table(implied))
        .as_table_like_mut()
        .ok_or_else(|| anyhow!("`mcp_servers` is not a table"))?;
    match server {
        None => _ = servers.remove(name),
        Some(server) => {
            let table = servers.entry(name).or_insert(Item::Table(Table::new()));
            ensure!(table.is_table_like(), "`mcp_servers.{name}` is not a table");
            table["command"] = value(server["command"].as_str().unwrap_or_default());
            table["args"] =
                value(server["args"].as_array().into_iter().flatten().filter_map(Value::as_str).collect::<Array>());
            for (variable, setting) in server["env"].as_object().into_iter().flatten() {
                let variables = table["env"].or_insert(value(InlineTable::new()));
                ensure!(variables.is_table_like(), "`mcp_servers.{name}.env` is not a table");
                variables[variable] = value(setting.as_str().unwrap_or_default());
            }
        }
    }
    Ok(document.to_string())
}

/// The file's new text, with its own line endings; `None` if it would stay as it is.
pub(super) fn edited(file: &Path, edit: impl FnOnce(&str) -> Result<String>) -> Result<Option<String>> {
    let text = match fs::read_to_string(file) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => String::new(),
        other => other.with_context(|| format!("cannot read {}", file.display()))?,
    };
    let plain = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let new = edit(&plain).with_context(|| {
        format!("{} has been left as it is; mend it, or merge the settings by hand", file.display())
    })?;
    let mark = if text.starts_with('\u{feff}') { "\u{feff}" } else { "" };
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    Ok((new != plain).then(|| format!("{mark}{}", new.replace('\n', line_end))))
}

/// Through a link, and with the file's own permissions. With `keeps_copy`, the first change leaves the original beside it.
pub(super) fn replace(file: &Path, text: &str, keeps_copy: bool) -> Result<()> {
    let file = file.canonicalize().unwrap_or(file.into());
    let draft = file.with_added_extension("sightline-new");
    let copy = file.with_added_extension("before-sightline");
    let write = || {
        fs::create_dir_all(file.parent().unwrap_or(&file))?;
        if keeps_copy
            && file.exists()
            && !copy.exists()
            && !fs::read_to_string(&file)?.contains(&*std::env::current_exe()?.to_string_lossy())
        {
            fs::copy(&file, &copy)?;
        }
        // With no copy beside it, the file was not there before.
        let is_bare = matches!(text.split_whitespace().collect::<String>().as_str(), "" | "{}" | r#"{"version":1}"#);
        if is_bare && !copy.exists() {
            return fs::remove_file(&file);
        }
        let mode = file.metadata().map_or(0o600, |it| it.permissions().mode());
        fs::OpenOptions::new()
            .write(true)
            .create(true)
            .truncate(true)
            .mode(mode)
            .open(&draft)?
            .write_all(text.as_bytes())?;
        // The umask has had its say on a new file.
        fs::set_permissions(&draft, fs::Permissions::from_mode(mode))?;
        fs::rename(&draft, &file)
    };
    write().with_context(|| format!("cannot write {}", file.display()))
}
