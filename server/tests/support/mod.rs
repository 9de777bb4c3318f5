//! The real binary in a home of its own, with its private Postgres.
#![allow(dead_code, reason = "each test program uses some of these")]

use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// Each with its number of tool calls. Cursor's transcript and Aider's history have no results, and so cannot tell the whole story.
pub const FIXTURES: [(&str, u32); 16] = [
    ("claude-code.jsonl", 7),
    ("codex.jsonl", 5),
    ("mini-swe-agent.traj.json", 4),
    ("sightline.jsonl", 5),
    ("gemini-cli.jsonl", 5),
    ("opencode.json", 5),
    ("copilot-cli.jsonl", 5),
    ("pi.jsonl", 5),
    ("swe-agent.traj", 5),
    ("openhands.jsonl", 5),
    ("atif.json", 5),
    ("otlp.json", 5),
    ("qwen-code.jsonl", 5),
    ("cline.json", 5),
    ("copilot-chat.jsonl", 5),
    ("cursor-editor.json", 5),
];

pub fn fixture(name: &str) -> String {
    format!("{}/../fixtures/{name}", env!("CARGO_MANIFEST_DIR"))
}

pub struct Home(tempfile::TempDir);

impl Home {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        // Where root has no user namespaces, Postgres runs as another user and has to get through.
        std::fs::set_permissions(folder.path(), std::os::unix::fs::PermissionsExt::from_mode(0o711)).unwrap();
        Self(folder)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sightline"));
        command
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", self.0.path())
            .env("SIGHTLINE_DATA_DIR", self.path("data"));
        command.args(arguments).current_dir(self.0.path());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        self.command(arguments).output().unwrap()
    }

    pub fn json(&self, arguments: &[&str]) -> Value {
        let output = self.run(arguments);
        assert!(output.status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice(&output.stdout).unwrap()
    }

    /// Commits the fixtures' repository as `shop`, and returns the commit.
    pub fn make_shop(&self) -> String {
        let files: Value = serde_json::from_str(&std::fs::read_to_string(fixture("shop.json")).unwrap()).unwrap();
        files
            .as_object()
            .unwrap()
            .iter()
            .for_each(|(path, text)| self.write(&format!("shop/{path}"), text.as_str().unwrap()));
        git(&self.path("shop"), "init --quiet");
        self.commit_shop()
    }

    pub fn commit_shop(&self) -> String {
        git(&self.path("shop"), "add --all");
        git(&self.path("shop"), "commit --quiet --message=Work");
        git(&self.path("shop"), "rev-parse HEAD")
    }

    /// Starts the server if it is not running.
    pub fn server(&self) -> Server {
        self.run(&["report", "no-such-session"]);
        let address: Value = serde_json::from_slice(&std::fs::read(self.path("data/server.json")).unwrap()).unwrap();
        let token = std::fs::read_to_string(self.path("data/token")).unwrap();
        let agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        Server {
            url: address["url"].as_str().unwrap().into(),
            pid: address["pid"].as_i64().unwrap() as i32,
            token,
            agent,
        }
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        self.run(&["stop"]);
    }
}

pub fn git(folder: &Path, line: &str) -> String {
    let mut git = Command::new("git");
    git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]).args(line.split(' ')).current_dir(folder);
    let output = git.env("GIT_CONFIG_GLOBAL", "/dev/null").output().unwrap();
    assert!(output.status.success(), "git {line}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().into()
}

/// Expects exit code 2, and returns the message.
pub fn refusal(output: Output) -> String {
    assert_eq!(output.status.code(), Some(2), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

pub struct Server {
    pub url: String,
    pub pid: i32,
    pub token: String,
    pub agent: ureq::Agent,
}

impl Server {
    pub fn request(&self, path: &str) -> ureq::RequestBuilder<ureq::typestate::WithoutBody> {
        self.agent.get(format!("{}{path}", self.url)).header("Authorization", format!("Bearer {}", self.token))
    }

    pub fn get(&self, path: &str) -> Value {
        self.request(path).call().unwrap().body_mut().read_json().unwrap()
    }

    pub fn post_events(&self, body: &str) -> Value {
        let request = self
            .agent
            .post(format!("{}/api/events", self.url))
            .header("Authorization", format!("Bearer {}", self.token));
        request.send(body).unwrap().body_mut().read_json().unwrap()
    }
}
