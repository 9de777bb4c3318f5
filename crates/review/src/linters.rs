//! Runs linters on throwaway copies of both sides of a change, and keeps what the change introduced.
//! Unless the operator trusts the checkout, the copies hold source alone, so there is no configuration to run.

use std::collections::BTreeSet;
use std::io::{Read, Seek};
use std::os::unix::process::CommandExt;
use std::path::{Component, Path};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use sightline_model::Repository;
use sightline_model::text::one_line;

use crate::change::Change;
use crate::{Finding, Review, Settings, Severity, Side};

const LINTER_TIME: Duration = Duration::from_secs(300);
const TESTS_TIME: Duration = Duration::from_secs(1800);
const MAX_OUTPUT_BYTES: u64 = 64 << 20;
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
}

impl Linter {
    const ALL: [Self; 4] = [Self::Eslint, Self::Tsc, Self::Pylint, Self::Mypy];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|it| it.name() == name)
    }

    fn name(self) -> &'static str {
        ["eslint", "tsc", "pylint", "mypy"][self as usize]
    }

    fn reads(self, path: &str, settings: &Settings) -> bool {
        let endings = match self {
            Self::Eslint if settings.trust || settings.eslint_config.is_some() => "js jsx mjs cjs ts tsx mts cts",
            Self::Eslint => "js jsx mjs cjs",
            Self::Tsc => "ts tsx mts cts",
            Self::Pylint | Self::Mypy => "py pyi",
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

    fn run(self, program: &Path, copy: &Path, paths: &BTreeSet<&str>, settings: &Settings) -> Result<Vec<Finding>> {
        let paths: Vec<String> =
            paths.iter().filter(|path| copy.join(path).is_file()).map(|path| format!("./{path}")).collect();
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let (mut command, [always, guarded]) = (Command::new(program), self.arguments());
        let is_project = self == Self::Tsc && settings.trust && copy.join("tsconfig.json").exists();
        command
            .args(always.split(' '))
            .args(guarded.split(' ').filter(|_| !settings.trust || self == Self::Tsc && !is_project));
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
        let has_ended_well = if self == Self::Pylint { code < 32 } else { code <= 2 };
        let Some(mut findings) = self.parse(&output).filter(|found| has_ended_well && (code == 0 || !found.is_empty()))
        else {
            bail!("it exited with {code}: {}", one_line(&format!("{errors} {output}"), 300));
        };
        findings.retain(|it| !UNRESOLVED_IMPORTS.contains(&it.rule.as_deref().unwrap_or_default()));
        let root = format!("{}/", copy.canonicalize()?.display());
        findings.iter_mut().for_each(|it| it.path = it.path.trim_start_matches(&root).trim_start_matches("./").into());
        Ok(findings)
    }
}

/// With no secrets in its environment. Gives the exit code, standard output and standard error.
fn execute(command: &mut Command, folder: &Path, limit: Duration) -> Result<(i32, String, String)> {
    let (outputs, home) = ([tempfile::tempfile()?, tempfile::tempfile()?], tempfile::tempdir()?);
    let kept = ["PATH", "LANG"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
    command
        .env_clear()
        .envs(kept)
        .env("HOME", home.path())
        .env("PYTHONSAFEPATH", "1")
        .current_dir(folder)
        .process_group(0);
    let mut child =
        command.stdin(Stdio::null()).stdout(outputs[0].try_clone()?).stderr(outputs[1].try_clone()?).spawn()?;
    let started = Instant::now();
    while child.try_wait()?.is_none() {
        if started.elapsed() > limit
            || outputs.iter().any(|it| it.metadata().is_ok_and(|it| it.len() > MAX_OUTPUT_BYTES))
        {
            rustix::process::kill_process_group(
                rustix::process::Pid::from_child(&child),
                rustix::process::Signal::KILL,
            )?;
            child.wait()?;
            bail!("it passed the limit of {} s, or of 64 MiB of output", limit.as_secs());
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    let [output, errors] = outputs.map(|mut file| {
        let mut bytes = Vec::new();
        file.rewind().and_then(|()| file.read_to_end(&mut bytes)).map(|_| String::from_utf8_lossy(&bytes).into_owned())
    });
    Ok((child.wait()?.code().context("it was killed")?, output?, errors?))
}

/// Links are written as the plain files that git keeps them as, so none leads out of the copy.
fn copy(change: &Change, side: Side, is_wanted: impl Fn(&str) -> bool) -> Result<tempfile::TempDir> {
    let (folder, edited) =
        (tempfile::Builder::new().prefix("review").tempdir()?, change.files.iter().filter(|_| side == Side::New));
    let is_replaced = |path: &str| edited.clone().any(|it| it.old_path() == path);
    let kept = change
        .tree
        .iter()
        .filter(|(path, _)| is_wanted(path) && !is_replaced(path))
        .map(|(path, blob)| (path, change.checkout.blob(blob)));
    let new = edited
        .clone()
        .filter(|it| is_wanted(&it.entry.path))
        .map(|it| (&it.entry.path, it.texts[1].clone().map(String::into_bytes)));
    for (path, bytes) in kept.chain(new).filter_map(|(path, bytes)| Some((Path::new(path), bytes?))) {
        ensure!(
            path.components().all(|it| matches!(it, Component::Normal(_))),
            "the path {} leaves the repository",
            path.display()
        );
        std::fs::create_dir_all(folder.path().join(path.parent().unwrap_or(path)))?;
        std::fs::write(folder.path().join(path), bytes)?;
    }
    Ok(folder)
}

fn introduced(
    linter: Linter,
    program: &Path,
    change: &Change,
    paths: &BTreeSet<&str>,
    settings: &Settings,
) -> Result<Vec<Finding>> {
    let lint = |side: Side, paths: BTreeSet<&str>| {
        let copy = copy(change, side, |path| settings.trust || linter.reads(path, settings))?;
        let found = linter.run(program, copy.path(), &paths, settings)?;
        // Messages may name line numbers, which move.
        let key = |it: &Finding| {
            let line = std::fs::read_to_string(copy.path().join(&it.path))
                .ok()?
                .lines()
                .nth(it.line as usize - 1)?
                .trim()
                .to_owned();
            Some((change.old_path(&it.path).to_owned(), it.message.replace(char::is_numeric, ""), line))
        };
        anyhow::Ok(found.into_iter().map(|it| (key(&it), it)).collect::<Vec<_>>())
    };
    let (old, new) = rayon::join(
        || lint(Side::Old, paths.iter().map(|it| change.old_path(it)).collect()),
        || lint(Side::New, paths.clone()),
    );
    let (mut new, old) = (new?, old.unwrap_or_default());
    for (key, _) in old {
        new.iter().position(|it| it.0 == key).map(|at| new.remove(at));
    }
    Ok(new.into_iter().map(|(_, finding)| change.anchored(finding)).collect())
}

/// Returns the names of the linters that ran.
pub(crate) fn lint(change: &Change, settings: &Settings, review: &mut Review) -> Vec<&'static str> {
    let mut ran = Vec::new();
    for &linter in settings.linters.as_deref().unwrap_or(&Linter::ALL) {
        let edited = change.files.iter().filter(|it| !it.hunks.is_empty()).map(|it| it.entry.path.as_str());
        let callers = review
            .impact
            .iter()
            .filter(|it| it.signature_changed)
            .flat_map(|it| &it.callers)
            .map(|it| it.path.as_str());
        let (paths, name): (BTreeSet<&str>, _) =
            (edited.chain(callers).filter(|it| linter.reads(it, settings)).collect(), linter.name());
        let installed =
            which::which_global(name).ok().filter(|it| settings.trust || !it.starts_with(change.checkout.root()));
        match installed
            .filter(|_| !paths.is_empty())
            .map(|program| introduced(linter, &program, change, &paths, settings))
        {
            None if paths.is_empty() => {}
            None if settings.linters.is_none() => {
                review.warnings.push(format!("{name} is not installed, so it did not run"))
            }
            None => review.errors.push(format!("{name} is configured and not installed")),
            Some(Err(error)) => review.errors.push(format!("{name} did not run: {error:#}")),
            Some(Ok(findings)) => (review.findings.extend(findings), ran.push(name)).1,
        }
    }
    ran
}

pub(crate) fn test(change: &Change, command: &str) -> Result<Option<Finding>> {
    let copy = copy(change, Side::New, |_| true)?;
    let (code, output, errors) = execute(Command::new("sh").args(["-c", command]), copy.path(), TESTS_TIME)?;
    ensure!(code != 127, "{}", one_line(&errors, 300));
    let last: Vec<&str> = output.lines().chain(errors.lines()).rev().take(8).collect();
    let message = format!("The tests fail: {}", one_line(&last.into_iter().rev().collect::<Vec<_>>().join(" "), 800));
    let path = change.files.first().map(|it| it.entry.path.clone()).unwrap_or_default();
    let (category, source) = ("correctness".into(), "tests".into());
    Ok((code != 0).then(|| {
        change.anchored(Finding {
            path,
            line: 1,
            severity: Severity::High,
            category,
            message,
            confidence: 1.0,
            source,
            ..Finding::default()
        })
    }))
}
