//! What a command line says about a check.

use crate::paths;
use crate::shell::Words;
use sightline_assess::{Compiled, Filter};
use sightline_model::text::file_name;
use sightline_model::{CheckKind, Ecosystem};

#[derive(Clone, Debug, Default)]
pub(crate) struct CheckCommand {
    pub line: String,
    pub kind: CheckKind,
    pub language: Option<Ecosystem>,
    pub runner: Runner,
    /// What it compiles on the way.
    pub compiles: Compiled,
    pub cwd: String,
    /// The files, folders or names that it was given. With none, it goes over the folder that it runs in.
    pub targets: Vec<Target>,
    /// The packages of a workspace that it was given, by name.
    pub packages: Vec<String>,
    pub filter: Option<Filter>,
    pub decides_exit_code: bool,
    /// What an `&& echo` after it prints, which shows that it exited with 0.
    pub success_mark: Option<String>,
    pub sieve: Sieve,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Runner {
    /// A program whose exit code means what it should.
    Tool,
    /// One that prints nothing unless something is wrong.
    QuietTool,
    /// A task or script with a telling name, which may run anything.
    #[default]
    Task,
}

#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub written: String,
    pub path: String,
    pub includes_subfolders: bool,
}

/// What the rest of the pipeline lets through.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Sieve {
    #[default]
    Whole,
    FirstLines(usize),
    LastLines(usize),
    /// Some lines, those about failures among them.
    KeepsFailures,
    MayHideFailures,
}

struct Tool {
    programs: &'static str,
    /// One of these has to follow; none is needed if it is empty.
    verbs: &'static str,
    kind: CheckKind,
    language: Option<Ecosystem>,
    compiles: Compiled,
    runner: Runner,
}

const fn tool(
    programs: &'static str,
    verbs: &'static str,
    kind: CheckKind,
    language: Ecosystem,
    compiles: Compiled,
) -> Tool {
    Tool { programs, verbs, kind, language: Some(language), compiles, runner: Runner::Tool }
}

impl Tool {
    const fn quiet(self) -> Self {
        Self { runner: Runner::QuietTool, ..self }
    }
}

#[rustfmt::skip]
static TOOLS: &[Tool] = {
    use CheckKind::*;
    use Compiled::*;
    use Ecosystem::*;
    &[
        tool("go", "test", Test, Go, Everything),
        tool("gotestsum ginkgo", "", Test, Go, Everything),
        tool("go", "build install", Build, Go, AllButTests).quiet(),
        tool("go", "vet", Build, Go, Everything).quiet(),
        tool("golangci-lint", "run", Lint, Go, Everything),
        tool("staticcheck", "", Lint, Go, Everything).quiet(),
        tool("pytest py.test unittest nosetests nose2 runtests.py", "", Test, Python, Nothing),
        tool("manage.py django-admin django", "test", Test, Python, Nothing),
        tool("mypy pyright basedpyright", "", Types, Python, Everything),
        tool("ty pyrefly", "check", Types, Python, Everything),
        tool("ruff", "check", Lint, Python, Nothing),
        tool("flake8 pylint pyflakes", "", Lint, Python, Nothing),
        tool("jest vitest mocha ava", "", Test, TypeScript, Nothing),
        tool("bun deno playwright", "test", Test, TypeScript, Nothing),
        tool("tsc vue-tsc tsgo", "", Types, TypeScript, Everything).quiet(),
        tool("svelte-check", "", Types, TypeScript, Everything),
        tool("astro", "check", Types, TypeScript, Everything),
        tool("eslint oxlint", "", Lint, TypeScript, Nothing),
        tool("biome", "check lint ci", Lint, TypeScript, Nothing),
        tool("cargo", "test t nextest", Test, Rust, Everything),
        tool("cargo", "build check b c", Build, Rust, AllButTests),
        tool("cargo", "clippy", Lint, Rust, AllButTests),
        tool("mvn mvnw gradle gradlew", "test verify check", Test, Java, Everything),
        tool("mvn mvnw gradle gradlew", "compile compileJava compileKotlin package install assemble build", Build, Java, AllButTests),
        tool("javac kotlinc", "", Build, Java, AllButTests).quiet(),
        tool("ktlint detekt", "", Lint, Java, Nothing).quiet(),
        tool("ctest", "", Test, C, Everything),
        tool("meson", "test", Test, C, Everything),
        tool("meson", "compile", Build, C, Everything),
        tool("gcc g++ clang clang++", "", Build, C, Everything).quiet(),
        tool("clang-tidy cppcheck", "", Lint, C, Nothing),
        tool("dotnet", "test", Test, CSharp, Everything),
        tool("dotnet", "build", Build, CSharp, Everything),
        tool("rspec", "", Test, Ruby, Nothing),
        tool("rails", "test", Test, Ruby, Nothing),
        tool("rubocop", "", Lint, Ruby, Nothing),
        tool("phpunit pest paratest", "", Test, Php, Nothing),
        tool("artisan", "test", Test, Php, Nothing),
        tool("phpstan", "analyse analyze", Types, Php, Everything),
        tool("psalm", "", Types, Php, Everything),
        tool("swift", "test", Test, Swift, Everything),
        tool("swift", "build", Build, Swift, AllButTests),
        tool("mix", "test", Test, Elixir, Everything),
        tool("flutter dart", "test", Test, Dart, Everything),
    ]
};

/// Programs whose task, if it has a telling name, is a check even when its output says nothing.
const TASK_RUNNERS: [(&str, Option<Ecosystem>); 4] = [
    ("npm pnpm yarn bun deno turbo nx", Some(Ecosystem::TypeScript)),
    ("tox nox hatch pdm", Some(Ecosystem::Python)),
    ("composer", Some(Ecosystem::Php)),
    ("make just task mise rake bazel zig bats", None),
];

/// After these, a runner's name or the word "test" is only an argument.
const OTHER_VERBS: &str = "add clean doc docs fmt generate get help i info init install kill link list ls man mod \
    outdated pgrep pkill remove rm search show tree type uninstall up update upgrade use view whereis which why";

const VALUED_OPTIONS: &str = "-run -skip -k -t -m -p -n -C -o -c -j -F -R -tags -count -timeout -coverprofile -bench \
    -benchtime -parallel -ldflags -pl --filter --grep --cwd --prefix --package --workspace --project --features \
    --timeout --config --reporter --test-name-pattern --testNamePattern --tests --test --bin --maxfail --tb --cov \
    --ignore --deselect --settings --parallel --manifest-path --target --profile";

fn is_in(words: &str, word: &str) -> bool {
    words.split_whitespace().any(|it| it == word)
}

fn kind_of_task(name: &str) -> Option<CheckKind> {
    let has = |words: &str| name.split([':', '-', '_', '.']).any(|part| is_in(words, part));
    match () {
        _ if has("test tests runtests spec e2e") => Some(CheckKind::Test),
        _ if has("typecheck tsc types") || name == "type-check" => Some(CheckKind::Types),
        _ if has("lint") => Some(CheckKind::Lint),
        _ => has("build compile").then_some(CheckKind::Build),
    }
}

impl CheckCommand {
    /// Whatever stands before a known tool is a wrapper, so wrappers need no list.
    pub fn recognise(words: &[String], cwd: &str) -> Option<Self> {
        let valued: Vec<&str> = VALUED_OPTIONS.split_whitespace().collect();
        let mut programs = words.iter().enumerate().take(8).take_while(|(_, word)| !is_in(OTHER_VERBS, word));
        let by_tool =
            programs.clone().find_map(|(at, word)| Self::of_tool(file_name(word), &words[at + 1..], &valued, cwd));
        let mut command = by_tool.or_else(|| {
            programs.find_map(|(at, word)| Self::of_task(file_name(word), &words[at + 1..], &valued, cwd))
        })?;
        let runs_nothing = ["--version", "version", "--help", "-h", "--collect-only", "--list", "-list", "--watch"];
        if words.iter().any(|word| runs_nothing.contains(&word.as_str())) {
            return None;
        }
        let has = |flag: &str| words.iter().any(|word| word == flag);
        let compiles_alone = has("--no-run")
            || command.language == Some(Ecosystem::Go) && has("-c")
            || command.filter.as_ref().is_some_and(|it| matches!(it.text(), "^$" | "NONE"));
        if command.kind == CheckKind::Test && compiles_alone {
            command.kind = CheckKind::Build;
            command.filter = None;
        } else if has("--all-targets") || has("--tests") && command.language == Some(Ecosystem::Rust) {
            command.compiles = Compiled::Everything;
        }
        Some(Self {
            line: sightline_model::text::one_line(&words.join(" ").replace(crate::shell::UNKNOWN, "…"), 300),
            ..command
        })
    }

    fn of_tool(program: &str, rest: &[String], valued: &[&str], cwd: &str) -> Option<Self> {
        let mut tools = TOOLS.iter().filter(|tool| is_in(tool.programs, program)).peekable();
        let is_go = tools.peek()?.language == Some(Ecosystem::Go);
        let words = split(rest, valued, is_go);
        let mut operands: Vec<&str> = words.operands.iter().copied().filter(|it| !it.starts_with('+')).collect();
        // Maven and Gradle take several goals.
        let looks_at = if is_in("mvn mvnw gradle gradlew", program) { operands.len() } else { 1 };
        let names_verb = |tool: &Tool, word: &&str| is_in(tool.verbs, word.rsplit(':').next().unwrap_or(word));
        let tool = tools
            .find(|tool| tool.verbs.is_empty() || operands.iter().take(looks_at).any(|it| names_verb(tool, it)))?;
        operands.drain(..if tool.verbs.is_empty() { 0 } else { looks_at.min(operands.len()) });
        operands.retain(|it| !matches!(*it, "run" | "discover"));
        let Tool { kind, language, compiles, runner, .. } = *tool;
        let mut command =
            Self { kind, language, compiles, runner, ..Self::default() }.with_arguments(&words, &operands, cwd);
        if is_go && command.targets.is_empty() && program == "go" {
            command.targets.push(Target { written: ".".into(), path: command.cwd.clone(), includes_subfolders: false });
        }
        Some(command)
    }

    fn of_task(program: &str, rest: &[String], valued: &[&str], cwd: &str) -> Option<Self> {
        // These build a whole tree, wherever they put it.
        if program == "ninja" || program == "cmake" && rest.iter().any(|it| it == "--build") {
            let compiles = Compiled::Everything;
            let build = Self { kind: CheckKind::Build, language: Some(Ecosystem::C), compiles, ..Self::default() };
            return Some(Self { runner: Runner::Tool, cwd: cwd.into(), ..build });
        }
        let words = split(rest, valued, false);
        let runner = TASK_RUNNERS.iter().find(|(programs, _)| is_in(programs, program));
        let Some(&(_, language)) = runner else {
            let is_script = program.ends_with(".sh") || program.ends_with("tests");
            let kind = kind_of_task(program).filter(|&kind| is_script && kind == CheckKind::Test)?;
            return Some(Self { kind, cwd: cwd.into(), ..Self::default() });
        };
        let mut operands = words.operands.iter().copied().skip_while(|it| matches!(*it, "run" | "run-script" | "r"));
        let task = operands.next();
        let kind = task.and_then(kind_of_task).or(is_in("tox nox bats", program).then_some(CheckKind::Test))?;
        // The words after `--` are the runner's own.
        let passed_on: Vec<String> = operands.map(str::to_owned).collect();
        let mut inner = split(&passed_on, valued, true);
        inner.options.extend(words.options);
        let paths: Vec<&str> =
            inner.operands.iter().copied().filter(|it| it.contains(['/', '.']) || language.is_some()).collect();
        let compiles = if kind == CheckKind::Types { Compiled::Everything } else { Compiled::Nothing };
        Some(Self { kind, language, compiles, ..Self::default() }.with_arguments(&inner, &paths, cwd))
    }

    fn with_arguments(self, words: &Words<'_>, operands: &[&str], cwd: &str) -> Self {
        let cwd = paths::resolve(cwd, words.value(&["-C", "--cwd", "--prefix"]).unwrap_or("."));
        let is_go = self.language == Some(Ecosystem::Go);
        let target = |operand: &&str| {
            let written = operand.split("::").next().filter(|it| it.contains('.')).unwrap_or(operand);
            let path = paths::resolve(&cwd, written.trim_end_matches("..."));
            Target { written: written.into(), path, includes_subfolders: !is_go || written.ends_with("...") }
        };
        // `tsc -p FOLDER` and `pytest -p PLUGIN` are not `cargo -p PACKAGE`.
        let project = words.value(&["-p", "--project"]).filter(|_| self.kind == CheckKind::Types);
        let project = project.map(|it| if it.ends_with(".json") { sightline_model::text::folder_of(it) } else { it });
        let names_package = |option: &str| match self.language {
            Some(Ecosystem::Rust) => matches!(option, "-p" | "--package"),
            Some(Ecosystem::TypeScript) => matches!(option, "--filter" | "-F" | "--workspace"),
            _ => false,
        };
        let packages = words.options.iter().filter(|it| names_package(it.0)).map(|it| it.1.to_owned()).collect();
        let filter = self.filter_in(words, operands).filter(|_| self.kind == CheckKind::Test);
        Self { targets: operands.iter().chain(&project).map(target).collect(), packages, filter, cwd, ..self }
    }

    fn filter_in(&self, words: &Words<'_>, operands: &[&str]) -> Option<Filter> {
        let is_python = self.language == Some(Ecosystem::Python);
        let node_ids = operands.iter().filter(|_| is_python).filter_map(|it| it.rsplit_once("::")?.1.split('[').next());
        let node_ids: Vec<&str> = node_ids.collect();
        let by_class = words
            .options
            .iter()
            .find_map(|it| it.0.strip_prefix("-Dtest="))
            .or(words.value(&["--tests"]).filter(|it| !it.is_empty()));
        let pattern = words.value(&["-run", "-t", "--grep", "--test-name-pattern", "--testNamePattern"]);
        let filters_by_option = matches!(self.language, Some(Ecosystem::CSharp | Ecosystem::Php | Ecosystem::C));
        let by_option = words.value(&["--filter", "-R"]).filter(|_| filters_by_option);
        let by_marks = words.value(&["-m"]).filter(|it| is_python && !it.starts_with("not "));
        pattern
            .map(|it| Filter::Pattern(it.into()))
            .or_else(|| Some(Filter::Expression(words.value(&["-k"])?.into())))
            .or_else(|| (!node_ids.is_empty()).then(|| Filter::Expression(node_ids.join(" or "))))
            .or_else(|| {
                Some(Filter::Pattern(
                    by_class?.rsplit('.').next()?.replace('*', ".*").replace(',', "|").replace('#', "."),
                ))
            })
            .or_else(|| Some(Filter::Opaque(by_marks.or(by_option)?.into())))
    }
}

/// Go's options have one dash and a long name, so `-race` is not `-r ace`.
fn split<'a>(words: &'a [String], valued: &[&str], has_long_options: bool) -> Words<'a> {
    let mut split = Words { options: Vec::new(), operands: Vec::new() };
    let mut words = words.iter().map(String::as_str);
    while let Some(word) = words.next() {
        match word.split_once('=').filter(|_| word.starts_with("--") || has_long_options && word.starts_with('-')) {
            _ if word == "--" => {}
            Some(pair) => split.options.push(pair),
            None if valued.contains(&word) && !(has_long_options && word == "-c") => {
                split.options.push((word, words.next().unwrap_or_default()));
            }
            None if word.starts_with('-') => split.options.push((word, "")),
            None => split.operands.push(word),
        }
    }
    split
}
