//! Each linter: which files it reads, how it is called, and what it prints.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail};
use serde_json::{Value, json};
use sightline_model::text::one_line;

use super::process::execute;
use crate::{Finding, Settings, Severity};

const LINTER_TIME: Duration = Duration::from_secs(300);
const ESLINT_RULES: &str = "no-const-assign no-dupe-args no-dupe-keys no-dupe-else-if no-duplicate-case no-func-assign no-import-assign \
    no-self-assign no-unreachable no-unsafe-finally no-unsafe-negation no-unsafe-optional-chaining no-cond-assign no-debugger no-eval \
    no-constant-binary-expression no-unused-vars use-isnan valid-typeof for-direction getter-return";
/// These follow from the copy having no installed packages.
const UNRESOLVED_IMPORTS: [&str; 8] = ["TS2307", "TS2580", "TS2591", "TS2593", "TS2875", "TS7016", "TS7026", "TS7006"];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Linter {
    Eslint,
    Tsc,
    Pylint,
    Mypy,
    Ruff,
    GoVet,
    Clippy,
}

impl Linter {
    pub const ALL: [Self; 7] =
        [Self::Eslint, Self::Tsc, Self::Pylint, Self::Mypy, Self::Ruff, Self::GoVet, Self::Clippy];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|it| it.name() == name.replace(' ', "-"))
    }

    pub fn name(self) -> &'static str {
        ["eslint", "tsc", "pylint", "mypy", "ruff", "go-vet", "clippy"][self as usize]
    }

    pub(super) fn program(self) -> &'static str {
        match self {
            Self::GoVet => "go",
            Self::Clippy => "cargo-clippy",
            _ => self.name(),
        }
    }

    /// It builds the code, so it needs every file, and fails where the dependencies are not on this machine.
    pub(super) fn compiles(self) -> bool {
        matches!(self, Self::GoVet | Self::Clippy)
    }

    pub(super) fn reads(self, path: &str, settings: &Settings) -> bool {
        let endings = match self {
            Self::Eslint if settings.trust || settings.eslint_config.is_some() => "js jsx mjs cjs ts tsx mts cts",
            Self::Eslint => "js jsx mjs cjs",
            Self::Tsc => "ts tsx mts cts",
            Self::Pylint | Self::Mypy | Self::Ruff => "py pyi",
            Self::GoVet => "go",
            Self::Clippy => "rs",
        };
        path.rsplit_once('.').is_some_and(|(_, ending)| endings.split(' ').any(|it| it == ending))
    }

    /// Those that it always gets, and those that keep it from the checkout's configuration.
    fn arguments(self) -> [&'static str; 2] {
        match self {
            Self::Eslint => ["-f json --no-warn-ignored", "--no-config-lookup --no-inline-config"],
            Self::Tsc => [
                "--noEmit --pretty false",
                "--skipLibCheck --target esnext --module preserve --jsx preserve --allowImportingTsExtensions",
            ],
            Self::Pylint => {
                ["--output-format=json2 --persistent=n", "--rcfile=/dev/null --disable=C,R,import-error,fixme"]
            }
            Self::Mypy => [
                "--cache-dir=/dev/null -O json",
                "--config-file= --ignore-missing-imports --follow-imports=silent --explicit-package-bases --no-site-packages",
            ],
            Self::Ruff => ["check --output-format=json --no-cache --no-fix", "--isolated --select=E9,F"],
            Self::GoVet => ["vet", ""],
            Self::Clippy => ["clippy --offline --quiet --all-targets --message-format=json", ""],
        }
    }

    fn parse(self, output: &str) -> Option<Vec<Finding>> {
        let finding = |path: &Value, it: &Value, rule: &str, is_error: bool| {
            Some(Finding {
                path: path.as_str()?.into(),
                line: it["line"].as_u64().unwrap_or(1).max(1) as u32,
                severity: if is_error { Severity::Medium } else { Severity::Low },
                category: "lint".into(),
                message: it["message"].as_str()?.into(),
                confidence: 1.0,
                source: self.name().into(),
                rule: it[rule].as_str().map(Into::into),
                ..Finding::default()
            })
        };
        let whole = serde_json::from_str::<Value>(output).unwrap_or_default();
        match self {
            Self::Eslint => {
                let messages = whole
                    .as_array()?
                    .iter()
                    .flat_map(|file| file["messages"].as_array().into_iter().flatten().map(move |it| (file, it)));
                messages.map(|(file, it)| finding(&file["filePath"], it, "ruleId", it["severity"] == 2)).collect()
            }
            Self::Pylint => whole["messages"]
                .as_array()?
                .iter()
                .map(|it| finding(&it["path"], it, "symbol", it["type"] != "warning"))
                .collect(),
            Self::Mypy => {
                let lines =
                    output.lines().filter(|it| !it.trim().is_empty()).map(|it| serde_json::from_str::<Value>(it).ok());
                let errors = lines.collect::<Option<Vec<_>>>()?.into_iter().filter(|it| it["severity"] == "error");
                errors.map(|it| finding(&it["file"], &it, "code", true)).collect()
            }
            Self::Ruff => {
                let flat =
                    |it: &Value| json!({"line": it["location"]["row"], "message": it["message"], "code": it["code"]});
                let is_style = |it: &Value| {
                    it["code"]
                        .as_str()
                        .is_some_and(|code| ["F401", "F541", "F841"].contains(&code) || !code.starts_with(['F', 'i']))
                };
                whole.as_array()?.iter().map(|it| finding(&it["filename"], &flat(it), "code", !is_style(it))).collect()
            }
            Self::GoVet => {
                let line = |text: &str| {
                    let (path, rest) = text.trim_start_matches("vet: ").split_once(".go:")?;
                    let (place, message) = rest.split_once(": ")?;
                    let it = json!({"line": place.split(':').next()?.parse::<u32>().ok()?, "message": message});
                    finding(&format!("{path}.go").into(), &it, "rule", true)
                };
                let lacks_modules =
                    ["GOPROXY=off", "no required module", "missing go.sum"].iter().any(|it| output.contains(it));
                (!lacks_modules).then(|| {
                    output.lines().filter(|it| !it.starts_with(char::is_whitespace)).filter_map(line).collect()
                })
            }
            Self::Clippy => {
                let diagnostic = |line: &str| {
                    let said = serde_json::from_str::<Value>(line).ok()?["message"].take();
                    let span = said["spans"].as_array()?.iter().find(|span| span["is_primary"] == true)?;
                    let it =
                        json!({"line": span["line_start"], "message": said["message"], "code": said["code"]["code"]});
                    finding(&span["file_name"], &it, "code", said["level"] == "error")
                };
                // A library is checked by itself, and again with its tests.
                let mut met = BTreeSet::new();
                Some(
                    output
                        .lines()
                        .filter_map(diagnostic)
                        .filter(|it| met.insert((it.path.clone(), it.line, it.message.clone())))
                        .collect(),
                )
            }
            Self::Tsc => {
                let line = |text: &str| {
                    let ((path, place), (rule, message)) = text
                        .split_once("): error ")
                        .and_then(|(at, rest)| at.rsplit_once('(').zip(rest.split_once(": ")))?;
                    let it = json!({"line": place.split(',').next()?.parse::<u32>().ok()?, "message": message, "rule": rule});
                    finding(&path.into(), &it, "rule", true)
                };
                output.lines().filter(|it| !it.is_empty() && !it.starts_with(' ')).map(line).collect()
            }
        }
    }

    /// For one that compiles: where its toolchain and its downloads are, and what keeps it off the network.
    fn environment(self) -> Vec<(&'static str, PathBuf)> {
        let own = |name: &'static str, in_home: &str| {
            Some((
                name,
                std::env::var_os(name).map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(in_home)))?,
            ))
        };
        match self {
            Self::GoVet => {
                // With no C compiler and no other toolchain, nothing that the checkout names is run.
                let fixed = [
                    ("CGO_ENABLED", "0"),
                    ("GOTOOLCHAIN", "local"),
                    ("GOPROXY", "off"),
                    ("GOFLAGS", "-buildvcs=false"),
                ];
                let places = [own("GOMODCACHE", "go/pkg/mod"), own("GOCACHE", ".cache/go-build")];
                places.into_iter().flatten().chain(fixed.map(|(name, value)| (name, value.into()))).collect()
            }
            Self::Clippy => {
                [own("CARGO_HOME", ".cargo"), own("RUSTUP_HOME", ".rustup")].into_iter().flatten().collect()
            }
            _ => Vec::new(),
        }
    }

    /// The folder of the copy to run it in for a file: that of its Go module, or of its outermost Cargo manifest.
    fn root_of<'p>(self, path: &'p str, copy: &Path) -> Option<&'p Path> {
        let mut folders = Path::new(path).ancestors().skip(1);
        match self {
            Self::GoVet => folders.find(|folder| copy.join(folder).join("go.mod").exists()),
            Self::Clippy => folders.filter(|folder| copy.join(folder).join("Cargo.toml").exists()).last(),
            _ => Some(Path::new("")),
        }
    }

    /// One that compiles reports on a file's neighbours too, so it runs on the side that lacks the file as well.
    fn has_work_for(self, file: &Path, settings: &Settings) -> bool {
        let mut neighbours = file.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
        file.is_file()
            || self.compiles() && neighbours.any(|it| self.reads(&it.file_name().to_string_lossy(), settings))
    }

    pub(super) fn run(
        self,
        program: &Path,
        copy: &Path,
        paths: &BTreeSet<&str>,
        settings: &Settings,
    ) -> Result<Vec<Finding>> {
        let mut targets = std::collections::BTreeMap::<&Path, BTreeSet<PathBuf>>::new();
        for path in paths.iter().filter(|path| self.has_work_for(&copy.join(path), settings)) {
            let Some(root) = self.root_of(path, copy) else { bail!("{path} is in no module or package") };
            let inside = Path::new(".").join(Path::new(path).strip_prefix(root)?);
            targets.entry(root).or_default().extend(match self {
                Self::GoVet => inside.parent().map(Path::to_owned),
                Self::Clippy => None,
                _ => Some(inside),
            });
        }
        let mut all = Vec::new();
        for (root, paths) in targets {
            let found = self.run_in(program, &copy.join(root), &paths, settings)?;
            all.extend(
                found.into_iter().map(|it| Finding { path: root.join(&it.path).to_string_lossy().into(), ..it }),
            );
        }
        Ok(all)
    }

    fn run_in(
        self,
        program: &Path,
        copy: &Path,
        paths: &BTreeSet<PathBuf>,
        settings: &Settings,
    ) -> Result<Vec<Finding>> {
        let mut command = Command::new(program);
        let [always, guarded] = self.arguments();
        command.envs(self.environment());
        let is_project = self == Self::Tsc && settings.trust && copy.join("tsconfig.json").exists();
        command
            .args(always.split(' '))
            .args(guarded.split_whitespace().filter(|_| !settings.trust || self == Self::Tsc && !is_project));
        let own_config = tempfile::Builder::new().suffix(".mjs").tempfile()?;
        if self == Self::Eslint && (!settings.trust || settings.eslint_config.is_some()) {
            let rules: serde_json::Map<_, _> =
                ESLINT_RULES.split_whitespace().map(|it| (it.into(), "error".into())).collect();
            let config = json!([{"files": ["**/*.{js,jsx,mjs,cjs}"], "languageOptions": {"parserOptions": {"ecmaFeatures": {"jsx": true}}}, "rules": rules}]);
            std::fs::write(&own_config, format!("export default {config};"))?;
            command
                .arg("-c")
                .arg(std::path::absolute(settings.eslint_config.as_ref().map_or(own_config.path(), Path::new))?);
        }
        let (code, output, errors) = execute(command.args(paths.iter().filter(|_| !is_project)), copy, LINTER_TIME)?;
        let has_ended_well = match self {
            Self::Pylint => code < 32,
            Self::Clippy => code == 0 || code == 101,
            _ => code <= 2,
        };
        let Some(mut findings) = self
            .parse(if self == Self::GoVet { &errors } else { &output })
            .filter(|found| has_ended_well && (code == 0 || !found.is_empty()))
        else {
            bail!("it exited with {code}: {}", one_line(&format!("{errors} {output}"), 300));
        };
        findings.retain(|it| !UNRESOLVED_IMPORTS.contains(&it.rule.as_deref().unwrap_or_default()));
        let root = format!("{}/", copy.canonicalize()?.display());
        findings.iter_mut().for_each(|it| it.path = it.path.trim_start_matches(&root).trim_start_matches("./").into());
        Ok(findings)
    }
}
