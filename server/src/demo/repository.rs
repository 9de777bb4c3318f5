//! The demo's repository. The script's edits and commits really happen in it.

use super::script::{Act, Deed};
use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::process::Command;

macro_rules! files {
    ($($path:literal),*) => { [$(($path, include_str!(concat!("shop/", $path)))),*] };
}

const FILES: [(&str, &str); 8] = files![
    "shop/__init__.py",
    "shop/cart.py",
    "shop/checkout.py",
    "shop/discounts.py",
    "shop/invoice.py",
    "shop/money.py",
    "shop/refunds.py",
    "tests/test_checkout.py"
];
/// A repository is known by its first commit, so with a fixed date every run of the demo is in the same one.
const FOUNDED: Timestamp = Timestamp::constant(1_750_000_000, 0);

pub(super) struct Repository(PathBuf);

fn shell(command: &str, output: &str, exit_code: i32) -> Value {
    json!({"tool_name": "shell", "input": {"command": command}, "output": {"stdout": output, "exit_code": exit_code}})
}

/// Made up from the event's size.
fn usage_of(event: &Value) -> Value {
    let output = 60 + event.to_string().len() / 4;
    json!({"input_tokens": 900, "output_tokens": output, "cache_read_tokens": 14_000, "cost_usd": 0.02 + output as f64 * 0.0002})
}

impl Repository {
    pub fn create(root: &Path) -> Result<Self> {
        let repository = Self(root.into());
        FILES.iter().try_for_each(|(path, text)| repository.write(path, text))?;
        repository.git(&["init"], FOUNDED)?;
        repository.commit("A small shop", FOUNDED).map(|_| repository)
    }

    pub fn root(&self) -> &Path {
        &self.0
    }

    fn read(&self, path: &str) -> Result<String> {
        std::fs::read_to_string(self.0.join(path)).with_context(|| format!("cannot read {path}"))
    }

    fn write(&self, path: &str, text: &str) -> Result<()> {
        let file = self.0.join(path);
        file.parent().map(std::fs::create_dir_all).transpose()?;
        std::fs::write(file, text).with_context(|| format!("cannot write {path}"))
    }

    fn git(&self, arguments: &[&str], time: Timestamp) -> Result<String> {
        let mut git = Command::new("git");
        git.args([
            "-c",
            "user.name=Sightline demo",
            "-c",
            "user.email=demo@example.com",
            "-c",
            "init.defaultBranch=main",
        ]);
        // The user's own hooks and signing settings have no business here.
        git.args(arguments)
            .current_dir(&self.0)
            .envs(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|name| (name, format!("{} +0000", time.as_second()))))
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env_remove("GIT_DIR")
            .env_remove("GIT_INDEX_FILE");
        let output = git.output().context("cannot run git; is it installed?")?;
        ensure!(output.status.success(), "`git {}` failed: {}", arguments[0], String::from_utf8_lossy(&output.stderr));
        Ok(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into())
    }

    fn commit(&self, message: &str, time: Timestamp) -> Result<String> {
        self.git(&["add", "--all"], time)?;
        self.git(&["commit", "--message", message], time)
    }

    /// `send` takes its event. A file changes after that, so that the server never sees a change that no event explains.
    pub fn perform(
        &self,
        Act { deed, reasoning }: &Act,
        time: Timestamp,
        send: impl FnOnce(Value) -> Result<()>,
    ) -> Result<()> {
        let mut event = match *deed {
            Deed::Prompt(words) => return send(json!({"prompt": words})),
            Deed::Reply(words) => json!({"reply": words}),
            Deed::Read(path) => {
                json!({"tool_name": "read_file", "input": {"path": path}, "output": {"content": self.read(path)?}})
            }
            Deed::Grep(text) => {
                shell(&format!("grep -rnF '{text}' shop"), &self.git(&["grep", "-nF", text, "shop"], time)?, 0)
            }
            Deed::Edit { path, old, new } => {
                json!({"tool_name": "edit_file", "input": {"path": path, "old_string": old, "new_string": new}})
            }
            Deed::Write { path, text } => json!({"tool_name": "write_file", "input": {"path": path, "content": text}}),
            Deed::Test { of, output } => {
                shell(&format!("python -m pytest -q {of}"), output, output.contains("FAILED").into())
            }
            Deed::Git(arguments) => shell(&format!("git {}", arguments.join(" ")), &self.git(arguments, time)?, 0),
            Deed::Commit(message) => {
                shell(&format!("git add --all && git commit -m '{message}'"), &self.commit(message, time)?, 0)
            }
        };
        event["reasoning"] = json!(reasoning);
        event["usage"] = usage_of(&event);
        send(event)?;
        match *deed {
            Deed::Edit { path, old, new } => self.write(path, &self.read(path)?.replacen(old, new, 1)),
            Deed::Write { path, text } => self.write(path, text),
            _ => Ok(()),
        }
    }
}
