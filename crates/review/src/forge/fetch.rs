//! Fetches a request's commits. The diff is made here, so no limit of the forge's applies.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use base64::Engine;
use sightline_git::Checkout;

use super::{Forge, Kind, Request};
use crate::Change;
use crate::http::origin;

impl Forge {
    /// Into a clone under `clones`, of which nothing is ever checked out.
    pub fn fetch(&self, request: &Request, clones: &Path) -> Result<Change> {
        let folder = clones.join(&crate::llm::key(&[&request.clone_url])[..24]);
        std::fs::create_dir_all(&folder)?;
        let token = self.token_for(&request.project)?;
        let user = if self.kind == Kind::GitHub { "x-access-token" } else { "oauth2" };
        let login = base64::engine::general_purpose::STANDARD.encode(format!("{user}:{token}"));
        // Several reviews may run at once, and those of one repository share a clone.
        let turn = std::fs::File::create(folder.with_extension("lock"))?;
        turn.lock()?;
        let git = |arguments: &[&str]| {
            let mut git = Command::new("git");
            git.args(arguments).current_dir(&folder).stdin(Stdio::null()).env_remove("GIT_DIR");
            git.envs([
                ("GIT_TERMINAL_PROMPT", "0"),
                ("GIT_ALLOW_PROTOCOL", "https:http:file"),
                ("GIT_HTTP_LOW_SPEED_LIMIT", "1"),
                ("GIT_HTTP_LOW_SPEED_TIME", "120"),
            ]);
            // In the environment, where other users cannot read it; and for the forge's own host alone.
            git.env("GIT_CONFIG_COUNT", if token.is_empty() { "0" } else { "1" })
                .env("GIT_CONFIG_KEY_0", format!("http.{}/.extraHeader", origin(&self.url).replace("://api.", "://")));
            let output = git.env("GIT_CONFIG_VALUE_0", format!("Authorization: Basic {login}")).output()?;
            ensure!(
                output.status.success(),
                "git {}: {}",
                arguments[0],
                sightline_capture::redact(String::from_utf8_lossy(&output.stderr).trim())
            );
            Ok(())
        };
        let base = format!("refs/bases/{}", request.number);
        let kind = if self.kind == Kind::GitHub { "pull" } else { "merge-requests" };
        let fetch = |refspec: &str| git(&["fetch", "--quiet", "--no-tags", "--end-of-options", "origin", refspec]);
        git(&["init", "--quiet"])?;
        git(&["config", "--end-of-options", "remote.origin.url", &request.clone_url])?;
        fetch(&format!("+refs/heads/{}:{base}", request.base_branch))?;
        fetch(&request.head).or_else(|_| fetch(&format!("refs/{kind}/{}/head", request.number)))?;
        git(&["update-ref", "--no-deref", "HEAD", &request.head])?;
        Change::read(Checkout::named(&folder, sightline_code::Role::is_read)?, &base, Some(&request.head))
    }
}
