//! For each cmdlet that has to do with files, the POSIX command that does the same.

use super::words::{Word, quoted};

/// What the POSIX parser takes for an edit to files that it cannot name.
pub(super) const UNKNOWN_EDIT: &str = "sed -i s/a/b/ $unknown";
/// A program that the parser does not know, and whose output is therefore unknown.
const EXPRESSION: &str = "expression";

const PATH: &[&str] = &["path", "literalpath", "filepath"];
/// The parameters that are followed by a value. Any other is a switch.
const VALUED: &str = "path literalpath filepath destination newname value pattern totalcount head tail first last skip \
    encoding erroraction itemtype filter include exclude context depth";

pub(super) enum Meaning {
    /// `None` if it does not say which files.
    Edits(Option<String>),
    Other(String),
}

#[derive(Default)]
struct Arguments<'a> {
    named: Vec<(String, Option<&'a Word>)>,
    placed: Vec<&'a Word>,
}

impl<'a> Arguments<'a> {
    fn of(words: &'a [Word]) -> Self {
        let mut arguments = Self::default();
        let mut words = words.iter();
        while let Some(word) = words.next() {
            match word.parameter() {
                Some(name) if VALUED.split_whitespace().any(|it| it == name) => {
                    arguments.named.push((name, words.next()))
                }
                Some(name) => arguments.named.push((name, None)),
                None => arguments.placed.push(word),
            }
        }
        arguments
    }

    fn has(&self, names: &[&str]) -> bool {
        self.named.iter().any(|(name, _)| names.contains(&name.as_str()))
    }

    fn get(&self, names: &[&str]) -> Option<&'a Word> {
        self.named.iter().find(|(name, _)| names.contains(&name.as_str()))?.1
    }

    /// The parameter with one of these names, or else the next that has none.
    fn take(&mut self, names: &[&str]) -> Option<&'a Word> {
        self.get(names).or_else(|| (!self.placed.is_empty()).then(|| self.placed.remove(0)))
    }

    fn take_known_path(&mut self, names: &[&str]) -> Option<String> {
        self.take(names).filter(|word| word.is_known).map(Word::as_path)
    }

    fn paths(&self) -> impl Iterator<Item = &'a Word> {
        self.get(PATH).into_iter().chain(self.placed.iter().copied())
    }

    fn all_paths(&self) -> String {
        self.paths().map(|path| path.as_path() + " ").collect()
    }

    /// The program that prints the lines which `-First`, `-Skip` and the like choose.
    fn excerpt(&self) -> String {
        let number = |names: &[&str]| self.get(names)?.text.parse::<u32>().ok();
        match (number(&["totalcount", "head", "first"]), number(&["tail", "last"]), number(&["skip"])) {
            (Some(first), _, Some(skip)) => {
                format!("sed -n '{},{}p'", skip.saturating_add(1), skip.saturating_add(first))
            }
            (Some(first), ..) => format!("head -n {first}"),
            (_, Some(last), _) => format!("tail -n {last}"),
            (.., Some(skip)) => format!("tail -n +{}", skip.saturating_add(1)),
            _ => "cat".into(),
        }
    }
}

pub(super) fn meaning(words: &[Word]) -> Meaning {
    let program = &words[0];
    let rest = &words[1..];
    let name = program.text.to_lowercase();
    let mut arguments = Arguments::of(rest);
    let makes_a_folder = arguments.get(&["itemtype"]).is_some_and(|kind| kind.text.to_lowercase().starts_with('d'));
    if arguments.has(&["whatif"]) || makes_a_folder {
        return Meaning::Other("true".into());
    } else if let Some(edit) = edit(&name, &mut arguments) {
        return Meaning::Edits(edit.filter(|_| !arguments.has(&["include", "exclude", "filter"])));
    }
    Meaning::Other(match name.as_str() {
        // An operator changes the text on its way.
        _ if arguments.has(&["replace", "creplace"]) || !program.is_known => EXPRESSION.into(),
        "get-content" | "gc" | "cat" | "type" => format!("{} {}", arguments.excerpt(), arguments.all_paths()),
        "select-object" | "select" | "out-string" => arguments.excerpt(),
        "select-string" | "sls" => {
            let pattern = arguments.take(&["pattern"]).map(Word::as_text).unwrap_or_default();
            format!("grep -n -e {pattern} {}", arguments.all_paths())
        }
        "get-childitem" | "gci" | "dir" | "ls" => format!("ls {}", arguments.all_paths()),
        "set-location" | "sl" | "cd" => format!("cd {}", arguments.all_paths()),
        "push-location" | "pushd" => format!("pushd {}", arguments.all_paths()),
        "pop-location" | "popd" => "popd".into(),
        "write-output" | "write-host" | "echo" => arguments.placed.first().map_or("echo".into(), |word| printed(word)),
        _ if rest.is_empty() && program.is_quoted => printed(program),
        _ => {
            let file = program.text.replace('\\', "/");
            let rest =
                rest.iter().map(|word| format!(" {}", if word.is_quoted { word.as_text() } else { word.as_path() }));
            quoted(file.trim_end_matches(".exe").trim_end_matches(".cmd")) + &rest.collect::<String>()
        }
    })
}

/// `None` if it is not one that changes files.
fn edit(name: &str, arguments: &mut Arguments<'_>) -> Option<Option<String>> {
    let mut with_two_paths = |program: &str| {
        Some(format!("{program} {} {}", arguments.take_known_path(PATH)?, arguments.take_known_path(&["destination"])?))
    };
    let method = name.split_once("file]::").map(|(_, method)| method);
    Some(match method.unwrap_or(name) {
        "copy-item" | "cpi" | "copy" | "cp" => with_two_paths("cp"),
        "move-item" | "mi" | "move" | "mv" => with_two_paths("mv"),
        "remove-item" | "ri" | "rm" | "del" | "erase" | "delete" => {
            let are_known = arguments.paths().next().is_some() && arguments.paths().all(|path| path.is_known);
            are_known.then(|| format!("rm -r {}", arguments.all_paths()))
        }
        "rename-item" | "rni" | "ren" => renaming(arguments),
        "clear-content" | "clc" => arguments.take_known_path(PATH).map(|file| format!("printf '' > {file}")),
        "new-item" | "ni" if !arguments.has(&["value"]) => {
            arguments.take_known_path(PATH).map(|file| format!("printf '' > {file}"))
        }
        "set-content" | "sc" | "out-file" | "new-item" | "ni" => {
            writing(arguments, false).map(|it| it + " > /dev/null")
        }
        "add-content" | "ac" => writing(arguments, true).map(|it| it + " > /dev/null"),
        "tee-object" | "tee" if !arguments.has(&["variable"]) => writing(arguments, false),
        own if method.is_some() && (own.starts_with("write") || own.starts_with("append")) => {
            arguments.take_known_path(&[]).map(|file| format!("{EXPRESSION} > {file}"))
        }
        _ => return None,
    })
}

fn renaming(arguments: &mut Arguments<'_>) -> Option<String> {
    let from = arguments.take(PATH).filter(|it| it.is_known)?.text.replace('\\', "/");
    let name = &arguments.take(&["newname"]).filter(|it| it.is_known)?.text;
    let folder = &from[..from.rfind('/').map_or(0, |at| at + 1)];
    Some(format!("mv {} {}", quoted(&from), quoted(&format!("{folder}{name}"))))
}

fn writing(arguments: &mut Arguments<'_>, appends: bool) -> Option<String> {
    let file = arguments.take_known_path(PATH)?;
    let source = match arguments.take(&["value"]) {
        Some(value) if arguments.placed.is_empty() => format!("{} | ", printed(value)),
        Some(_) => format!("{EXPRESSION} | "),
        None => String::new(),
    };
    Some(format!("{source}tee {}{file}", if appends || arguments.has(&["append"]) { "-a " } else { "" }))
}

fn printed(word: &Word) -> String {
    if word.is_known { format!("printf '%s\\n' {}", word.as_text()) } else { EXPRESSION.into() }
}
