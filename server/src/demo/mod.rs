//! A scripted session on a small repository, sent through the same route as any agent's events.

mod story;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde_json::{Value, json};
use sightline_collect::Client;
use sightline_collect::DataFolder;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

const PAUSE: Duration = Duration::from_millis(900);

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

pub struct Demo {
    pub session: String,
    repository: PathBuf,
}

impl Demo {
    /// Makes the repository and sends the prompt, so that there is a page to open.
    pub fn begin(folder: &DataFolder, client: &Client) -> Result<Self> {
        let demo = Self {
            session: format!("demo-{}", Timestamp::now().as_second()),
            repository: folder.path().join("demo/shop"),
        };
        make_repository(&demo.repository)
            .with_context(|| format!("cannot make the demo's repository in {}", demo.repository.display()))?;
        demo.send(client, 0, story::opening()).map(|()| demo)
    }

    pub fn play(&self, client: &Client) -> Result<()> {
        for (seq, event) in (1..).zip(story::steps()) {
            std::thread::sleep(PAUSE);
            self.send(client, seq, event)?;
        }
        eprintln!("The demo has finished: the tests pass, and two callers are broken.");
        Ok(())
    }

    fn send(&self, client: &Client, seq: u32, mut event: Value) -> Result<()> {
        let envelope = [
            ("session_id", json!(self.session)),
            ("seq", json!(seq)),
            ("cwd", json!(self.repository)),
            ("timestamp", json!(Timestamp::now().to_string())),
        ];
        envelope.into_iter().for_each(|(field, value)| event[field] = value);
        let receipt: Value = client.post("/api/events", event.to_string())?;
        ensure!(receipt["accepted"] == 1, "the server did not take the demo's event: {receipt}");
        Ok(())
    }
}

fn make_repository(root: &Path) -> Result<()> {
    for (path, text) in FILES {
        std::fs::create_dir_all(root.join(path).parent().unwrap_or(root))?;
        std::fs::write(root.join(path), text)?;
    }
    for arguments in
        [&["init", "--quiet"][..], &["add", "--all"], &["commit", "--quiet", "--allow-empty", "--message=A small shop"]]
    {
        let mut git = Command::new("git");
        git.args([
            "-c",
            "user.name=Sightline demo",
            "-c",
            "user.email=demo@example.com",
            "-c",
            "init.defaultBranch=main",
        ])
        .args(arguments);
        // The user's own hooks and signing settings have no business here.
        git.current_dir(root)
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env_remove("GIT_DIR")
            .env_remove("GIT_INDEX_FILE");
        ensure!(git.status().context("cannot run git; is it installed?")?.success(), "`git {}` failed", arguments[0]);
    }
    Ok(())
}
