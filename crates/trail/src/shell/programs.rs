//! What the common programs read and write.

use super::file_sets::{self, FileSet};
use super::parse::{Command, Pipeline, UNKNOWN, expand_escapes};
use super::{Action, Sed, Text, View, git};
use crate::checks::CheckCommand;
use crate::paths;
use sightline_model::text::file_name;

/// Words that run the rest of the line.
const WRAPPERS: [&[&str]; 25] = [
    &["env"],
    &["time"],
    &["sudo"],
    &["command"],
    &["exec"],
    &["nohup"],
    &["nice"],
    &["timeout"],
    &["npx"],
    &["bunx"],
    &["uvx"],
    &["uv", "run"],
    &["poetry", "run"],
    &["pipenv", "run"],
    &["pdm", "run"],
    &["hatch", "run"],
    &["bundle", "exec"],
    &["pnpm", "exec"],
    &["pnpm", "dlx"],
    &["mise", "exec"],
    &["mise", "x"],
    &["coverage", "run"],
    &["docker", "exec"],
    &["docker", "compose", "exec"],
    &["docker", "compose", "run"],
];
const HARMLESS: [&str; 26] = [
    "pwd", "wc", "which", "true", "false", "sleep", "date", "mkdir", "chmod", "sort", "uniq", "cut", "tr", "jq",
    "stat", "file", "du", "test", "set", "printenv", "ps", "gh", "diff", "basename", "dirname", "column",
];
const FORMATTERS: [&str; 13] = [
    "gofmt",
    "gofumpt",
    "goimports",
    "black",
    "isort",
    "ruff",
    "prettier",
    "biome",
    "eslint",
    "rustfmt",
    "clang-format",
    "rubocop",
    "dprint",
];

/// A command's words, told apart into options and operands.
pub(crate) struct Words<'a> {
    pub options: Vec<(&'a str, &'a str)>,
    pub operands: Vec<&'a str>,
}

impl<'a> Words<'a> {
    /// `valued` lists the options that take the next word.
    pub fn split(words: &'a [String], valued: &[&str]) -> Self {
        let mut split = Self { options: Vec::new(), operands: Vec::new() };
        let mut words = words.iter().map(String::as_str);
        while let Some(word) = words.next() {
            let attached = valued.iter().find(|it| it.len() == 2 && word.len() > 2 && word.starts_with(**it));
            match (word.split_once('=').filter(|_| word.starts_with("--")), attached) {
                _ if word == "--" => {
                    split.options.push((word, ""));
                    split.operands.extend(words.by_ref());
                }
                (Some(pair), _) => split.options.push(pair),
                _ if valued.contains(&word) => split.options.push((word, words.next().unwrap_or_default())),
                (_, Some(option)) => split.options.push((&word[..option.len()], &word[option.len()..])),
                _ if word.len() > 1 && word.starts_with('-') => split.options.push((word, "")),
                _ => split.operands.push(word),
            }
        }
        split
    }

    pub fn value(&self, names: &[&str]) -> Option<&'a str> {
        self.options.iter().find(|(name, _)| names.contains(name)).map(|&(_, value)| value)
    }

    /// A one-letter option, alone or in a group.
    pub fn has(&self, letter: char) -> bool {
        self.options.iter().any(|(name, _)| !name.starts_with("--") && name.contains(letter))
    }
}

/// What follows the leading options, settings and numbers.
fn without_options<'a>(mut words: &'a [String], valued: &[&str]) -> &'a [String] {
    while let [word, rest @ ..] = words
        && (word.starts_with(|c: char| c == '-' || c.is_ascii_digit()) || word.contains('='))
    {
        words = rest.get(usize::from(valued.contains(&word.as_str()))..).unwrap_or_default();
    }
    words
}

fn unwrapped(mut words: &[String]) -> &[String] {
    let starts_with = |words: &[String], wrapper: &[&str]| {
        words.len() > wrapper.len() && words.iter().zip(wrapper).all(|(a, b)| a == b)
    };
    while let Some(wrapper) = WRAPPERS.iter().find(|wrapper| starts_with(words, wrapper)) {
        words = without_options(
            &words[wrapper.len()..],
            &["--extra", "--with", "--group", "--python", "--project", "--package", "-u", "-e", "-w"],
        );
        if wrapper[0] == "docker" {
            words = words.get(1..).unwrap_or_default();
        }
    }
    match words {
        // Whatever runs `git` for the agent, it is git that does the work.
        [wrapper, git, _, ..] if git == "git" && !HARMLESS.contains(&wrapper.as_str()) && !is_text_tool(wrapper) => {
            &words[1..]
        }
        [python, flag, module @ ..] if file_name(python).starts_with("python") && flag == "-m" => unwrapped(module),
        _ => words,
    }
}

fn is_text_tool(program: &str) -> bool {
    matches!(file_name(program), "echo" | "printf" | "grep" | "egrep" | "rg" | "ag" | "xargs" | "find" | "ls" | "man")
}

/// What flows from one command of a pipeline to the next.
struct Flow<'a> {
    cwd: &'a str,
    text: Text,
    /// The files whose lines are in it.
    views: Vec<View>,
    /// The files whose names are in it.
    listed: Option<FileSet>,
    actions: Vec<Action>,
}

pub(super) fn actions(pipeline: &Pipeline) -> Vec<Action> {
    let mut flow =
        Flow { cwd: &pipeline.cwd, text: Text::Unknown, views: Vec::new(), listed: None, actions: Vec::new() };
    for (position, command) in pipeline.commands.iter().enumerate() {
        if let Some(text) = &command.here_text {
            flow.text = literal(text.clone());
        }
        flow.open(command.input_file.as_deref().as_slice());
        flow.run(command, pipeline.decides_exit_code && position + 1 == pipeline.commands.len());
        if let Some((path, append)) = &command.output_file {
            flow.write(path, flow.text.clone(), *append);
            flow.views.clear();
        }
    }
    flow.actions.extend(flow.views.into_iter().map(Action::View));
    flow.actions
}

fn literal(text: String) -> Text {
    if text.contains(UNKNOWN) { Text::Unknown } else { Text::Literal(text) }
}

impl Flow<'_> {
    fn paths(&self, words: &[&str]) -> Vec<String> {
        let paths =
            words.iter().filter(|word| !word.is_empty() && **word != "-").map(|word| paths::resolve(self.cwd, word));
        paths.filter(|path| !path.contains(UNKNOWN) && !path.starts_with("/dev/")).collect()
    }

    fn write(&mut self, path: &str, text: Text, append: bool) {
        self.actions.extend(self.paths(&[path]).pop().map(|path| Action::Write { path, text, append }));
    }

    /// Named files take the place of standard input.
    fn open(&mut self, files: &[&str]) {
        if files.iter().any(|file| *file != "-") {
            let paths = self.paths(files);
            self.text = if paths.len() == files.len() {
                Text::Joined(paths.iter().cloned().map(Text::File).collect())
            } else {
                Text::Unknown
            };
            self.views = paths.into_iter().map(|path| View { is_verbatim: true, ..View::anywhere(path) }).collect();
        }
    }

    fn filter(&mut self, sed: Option<Sed>) {
        let range = sed.as_ref().and_then(Sed::printed_range);
        for view in &mut self.views {
            match range.filter(|_| view.is_verbatim) {
                Some((first, last)) => {
                    let skipped = view.first_line - 1;
                    (view.first_line, view.last_line) =
                        (first.saturating_add(skipped), view.last_line.min(last.saturating_add(skipped)));
                }
                None => view.is_verbatim = false,
            }
        }
        self.text = sed
            .map_or(Text::Unknown, |sed| Text::Filtered(std::mem::replace(&mut self.text, Text::Unknown).into(), sed));
    }

    fn run(&mut self, command: &Command, decides_exit_code: bool) {
        let Some((program, rest)) = unwrapped(&command.words).split_first() else { return };
        let name = file_name(program);
        let words = Words::split(rest, &[]);
        match name {
            "cat" | "nl" | "bat" | "less" | "more" => {
                self.open(&Words::split(rest, if name == "nl" { &["-b", "-w", "-s", "-v"] } else { &[] }).operands);
                if name == "nl" || words.has('n') {
                    self.text = Text::Unknown;
                    self.views.iter_mut().for_each(|view| view.is_numbered = true);
                } else if !words.options.is_empty() {
                    self.filter(None);
                }
            }
            "head" | "tail" => self.head_or_tail(name, &Words::split(rest, &["-n", "-c"])),
            "sed" | "gsed" | "perl" => self.stream_editor(name, rest),
            "awk" => {
                self.open(Words::split(rest, &["-F", "-v"]).operands.get(1..).unwrap_or_default());
                self.filter(None);
            }
            "grep" | "egrep" | "rg" | "ag" => self.search(rest),
            "git" if rest.first().is_some_and(|it| it == "grep") => self.search(&rest[1..]),
            "git" => {
                let (actions, views) = git::actions(rest, self.cwd, std::mem::replace(&mut self.text, Text::Unknown));
                self.actions.extend(git::acts(rest, &command.settings));
                self.actions.extend(actions);
                self.views = views;
            }
            "find" if rest.iter().any(|word| word == "-exec") => {
                self.listed = Some(file_sets::found(rest, self.cwd));
                let command = rest
                    .iter()
                    .skip_while(|word| *word != "-exec")
                    .skip(1)
                    .take_while(|word| !matches!(word.as_str(), ";" | "+"));
                self.for_each_file(command.cloned().collect());
            }
            "xargs" => self.for_each_file(without_options(rest, &["-I", "-n", "-P", "-L"]).to_vec()),
            "find" => {
                self.listed = Some(file_sets::found(rest, self.cwd));
                self.actions.push(Action::List(words.operands.first().copied().unwrap_or(".").into()));
            }
            "ls" | "tree" | "fd" => {
                self.actions.push(Action::List(words.operands.first().copied().unwrap_or(".").into()))
            }
            "echo" => {
                let line = rest
                    .iter()
                    .skip_while(|word| matches!(word.as_str(), "-e" | "-n"))
                    .cloned()
                    .collect::<Vec<_>>()
                    .join(" ");
                let has = |flag: &str| rest.first().is_some_and(|word| word == flag);
                self.text =
                    literal(if has("-e") { expand_escapes(&line) } else { line } + if has("-n") { "" } else { "\n" });
            }
            "printf" => self.text = printf(rest),
            "tee" => words.operands.iter().for_each(|file| self.write(file, self.text.clone(), words.has('a'))),
            "touch" => words.operands.iter().for_each(|file| self.write(file, Text::Literal(String::new()), true)),
            "rm" | "unlink" => self.actions.extend(self.paths(&words.operands).into_iter().map(Action::Remove)),
            "cp" | "mv" => self.actions.extend(copies(&words.operands, self.cwd, name == "mv")),
            "apply_patch" | "patch" => {
                let words = Words::split(rest, &["-i", "-p", "-d"]);
                self.open(words.value(&["-i"]).as_slice());
                let patch = rest
                    .first()
                    .filter(|it| it.starts_with("*** "))
                    .map_or(self.text.clone(), |it| literal(it.clone()));
                self.actions.extend(
                    words.value(&["--dry-run"]).is_none().then_some(Action::Patch { patch, reverse: words.has('R') }),
                );
                self.views.clear();
            }
            _ if HARMLESS.contains(&name) => self.filter(None),
            _ => {
                let other = self.other_program(name, rest);
                let check = CheckCommand::recognise(unwrapped(&command.words), self.cwd);
                let action = match check.filter(|_| !matches!(other, Action::Script(Text::Literal(_)))) {
                    Some(check) => {
                        // A linter may mend what it can, and report the rest.
                        self.actions.extend(matches!(other, Action::Format(_)).then_some(other));
                        Action::Check(CheckCommand { decides_exit_code, ..check }.into())
                    }
                    None => other,
                };
                self.actions.push(action);
                self.filter(None);
            }
        }
    }

    /// Runs a command on the files that an earlier one listed.
    fn for_each_file(&mut self, mut words: Vec<String>) {
        words.retain(|word| word != "{}");
        words.extend(self.listed.as_ref().map_or_else(|| vec![UNKNOWN.into()], |listed| listed.patterns.clone()));
        if !words.first().is_some_and(|program| matches!(program.as_str(), "xargs" | "find" | "rm" | "mv" | "cp")) {
            self.run(&Command { words, ..Command::default() }, false);
        }
    }

    fn other_program(&self, name: &str, rest: &[String]) -> Action {
        let words = Words::split(rest, &["-c", "-e"]);
        let rewrites = words.value(&["-w", "--write", "--fix", "-i", "-a", "-A"]).is_some()
            || words.value(&["--check", "--diff"]).is_none()
                && (matches!(name, "black" | "isort" | "rustfmt")
                    || name == "ruff" && words.operands.contains(&"format"));
        if FORMATTERS.contains(&name) && rewrites {
            let files: Vec<&str> =
                words.operands.into_iter().filter(|word| word.trim_start_matches('.').contains('.')).collect();
            return Action::Format(self.paths(&files));
        } else if !name.starts_with("python") && name != "node" {
            return Action::Opaque;
        }
        Action::Script(
            match (words.value(&["-c", "-e"]), self.paths(&words.operands[..words.operands.len().min(1)]).pop()) {
                (Some(program), _) => Text::Literal(program.into()),
                (_, Some(file)) => Text::File(file),
                _ => self.text.clone(),
            },
        )
    }

    fn head_or_tail(&mut self, name: &str, words: &Words<'_>) {
        self.open(&words.operands);
        let short = words.options.iter().map(|(option, _)| &option[1..]).find(|it| it.parse::<u32>().is_ok());
        let count = words.value(&["-n", "--lines"]).or(short).unwrap_or("10");
        let script = match (name, count.strip_prefix('+')) {
            _ if words.has('c') => None,
            ("head", _) => Some(format!("1,{count}p")),
            (_, first) => first.map(|first| format!("{first},$p")),
        };
        self.filter(script.and_then(|script| Sed::parse(&script, false, true, self.cwd)));
    }

    fn stream_editor(&mut self, name: &str, rest: &[String]) {
        let mut words = Words::split(rest, &["-e", "-f", "--expression"]);
        // BSD's `-i ''` leaves an empty word.
        words.operands.retain(|word| !word.is_empty());
        let mut scripts: Vec<&str> =
            words.options.iter().filter(|it| matches!(it.0, "-e" | "--expression")).map(|it| it.1).collect();
        if scripts.is_empty() && !words.operands.is_empty() {
            scripts.push(words.operands.remove(0));
        }
        // In `-i.bak`, what follows the `i` is a suffix.
        let flags: String = words
            .options
            .iter()
            .filter(|it| !it.0.starts_with("--"))
            .filter_map(|it| it.0.split_inclusive('i').next())
            .collect();
        let script = Some(scripts.join("\n")).filter(|script| !script.contains(UNKNOWN));
        let sed = script.and_then(|script| match name {
            "perl" => Sed::parse_perl(&script, flags.contains('0')).filter(|_| flags.contains('p')),
            _ => Sed::parse(&script, flags.contains(['E', 'r']), flags.contains('n'), self.cwd),
        });
        if flags.contains('i') || words.value(&["--in-place"]).is_some() {
            let required = self.listed.as_ref().and_then(|listed| listed.containing.as_deref());
            let sed = sed.and_then(|sed| required.map_or(Some(sed.clone()), |pattern| sed.only_where(pattern)));
            for path in self.paths(&words.operands) {
                let text =
                    sed.clone().map_or(Text::Unknown, |sed| Text::Filtered(Text::File(path.clone()).into(), sed));
                self.actions.push(Action::Write { path, text, append: false });
            }
            self.actions
                .extend(words.operands.iter().any(|word| word.contains(UNKNOWN)).then_some(Action::EditUnknownFiles));
        } else {
            self.open(&words.operands);
            self.filter(sed);
        }
    }

    fn search(&mut self, rest: &[String]) {
        let valued = [
            "-e",
            "-A",
            "-B",
            "-C",
            "-m",
            "-g",
            "-t",
            "-T",
            "-f",
            "--glob",
            "--type",
            "--include",
            "--exclude",
            "--exclude-dir",
            "--context",
        ];
        let mut words = Words::split(rest, &valued);
        if words.value(&["--files"]).is_some() {
            return self.actions.push(Action::List(words.operands.first().copied().unwrap_or(".").into()));
        }
        let pattern = words.value(&["-e"]).or_else(|| (!words.operands.is_empty()).then(|| words.operands.remove(0)));
        self.listed = words.has('l').then(|| file_sets::matching(pattern.unwrap_or_default(), &words, self.cwd));
        let filters_a_program = words.operands.is_empty() && self.views.is_empty() && !self.actions.is_empty();
        let mut paths = self.paths(&words.operands);
        paths.extend(self.views.drain(..).map(|view| view.path));
        self.text = Text::Unknown;
        if !filters_a_program {
            self.actions.push(Action::Search { pattern: pattern.unwrap_or_default().replace(UNKNOWN, "…"), paths });
        }
    }
}

pub(super) fn copies(operands: &[&str], cwd: &str, remove: bool) -> Vec<Action> {
    let Some((target, sources)) = operands.split_last().filter(|(target, _)| !target.contains(UNKNOWN)) else {
        return Vec::new();
    };
    let copy = |source: &&str| {
        let is_into_folder = target.ends_with('/')
            || sources.len() > 1
            || source.contains('.') && !file_name(target).trim_start_matches('.').contains('.');
        let to = if is_into_folder && !file_name(target).starts_with('.') || matches!(*target, "." | "..") {
            format!("{target}/{}", file_name(source))
        } else {
            (*target).into()
        };
        Action::Copy { from: paths::resolve(cwd, source), to: paths::resolve(cwd, &to), remove }
    };
    sources.iter().map(copy).collect()
}

fn printf(words: &[String]) -> Text {
    let Some((format, values)) = words.split_first() else { return Text::Unknown };
    let format = expand_escapes(format).replace("%%", "\0");
    let pieces: Vec<&str> = format.split("%s").collect();
    if pieces.iter().any(|piece| piece.contains('%')) {
        return Text::Unknown;
    }
    let fill = |values: &[String]| -> String {
        let values = values.iter().map(String::as_str).take(pieces.len() - 1).chain(std::iter::repeat(""));
        pieces.iter().zip(values).flat_map(|(piece, value)| [*piece, value]).collect()
    };
    let text: String = if pieces.len() == 1 || values.is_empty() {
        fill(&[])
    } else {
        values.chunks(pieces.len() - 1).map(fill).collect()
    };
    literal(text.replace('\0', "%"))
}
