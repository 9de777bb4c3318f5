//! PowerShell, put in the terms of a POSIX shell so that one parser reads both. What is not known is left opaque.

use crate::paths;
use regex::Regex;
use std::borrow::Cow;
use std::sync::LazyLock;

/// A here-string, a comment, what parts commands, a redirection, or a word with any quoted parts.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let alternatives = [
        r#"(?s:@'\r?\n.*?\r?\n'@|@"\r?\n.*?\r?\n"@)"#,
        r"#.*|`\r?\n",
        r"&&|\|\||[;|\n(){},]|[12*]?>>?(?:&1)?",
        r#"(?:'(?:[^']|'')*'|"(?:[^"`]|`(?s:.))*"|[^\s'";|(){},>])+"#,
    ];
    Regex::new(&alternatives.join("|")).expect("the pattern is a constant")
});

/// Cmdlets' parameters that are followed by a value. Any other is a switch.
const VALUED: &str = "path literalpath filepath destination newname value pattern totalcount head tail first last skip \
    encoding erroraction itemtype filter include exclude context depth";

/// Agents name the tool after the shell, or use on Windows whichever is there.
pub(crate) fn in_posix_terms<'a>(command: &'a str, tool: &str, cwd: &str) -> Cow<'a, str> {
    static CMDLET: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)\b(?:Get|Set|Add|Select|Remove|Copy|Move|Rename|New|Out)-[a-z]{4}")
            .expect("the pattern is a constant")
    });
    let is_powershell = tool.eq_ignore_ascii_case("powershell")
        || tool != "Bash" && paths::is_on_drive(cwd) && CMDLET.is_match(command);
    if is_powershell { translated(command).into() } else { command.into() }
}

fn translated(script: &str) -> String {
    let mut posix = String::new();
    let mut words: Vec<String> = Vec::new();
    let mut redirection = String::new();
    let mut tokens = TOKEN.find_iter(script).map(|it| it.as_str()).chain([";"]);
    while let Some(token) = tokens.next() {
        match token {
            "&&" | "||" | "|" | ";" | "\n" | "{" | "}" => {
                if !words.is_empty() {
                    let separator = if token.starts_with(['&', '|']) { token } else { "\n" };
                    posix.extend([&command(&words), &redirection, " ", separator]);
                }
                words.clear();
                redirection.clear();
            }
            ">" | ">>" | "*>" | "2>" => {
                let target = tokens.next().filter(|it| *it != "$null").map_or("/dev/null".into(), path);
                redirection += &format!(" {} {}", token.trim_start_matches('*'), quoted(&target));
            }
            // `$text = Get-Content …` prints nothing.
            "=" if words.len() == 1 => {
                words.clear();
                redirection = " > /dev/null".into();
            }
            "&" | "(" | ")" | "," | "2>&1" | "*>&1" => {}
            _ if token.starts_with('#') || token.trim_end() == "`" => {}
            _ => words.push(token.into()),
        }
    }
    posix
}

fn unquoted(word: &str) -> String {
    let within = |start: &str, end: &str| word.strip_prefix(start)?.strip_suffix(end);
    match (within("@'", "'@").or(within("@\"", "\"@")), within("'", "'"), within("\"", "\"")) {
        (Some(here), ..) => here.trim_matches(['\r', '\n']).into(),
        (_, Some(literal), _) => literal.replace("''", "'"),
        (.., Some(text)) => text.replace("`r", "").replace("`n", "\n").replace("`t", "\t").replace('`', ""),
        _ => word.replace(['\'', '"'], ""),
    }
}

fn path(word: &str) -> String {
    unquoted(word).replace('\\', "/")
}

/// A word that holds a variable becomes one that the POSIX parser cannot expand either.
fn quoted(text: &str) -> String {
    if text.starts_with('$') { "$unknown".into() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

/// A cmdlet's arguments, by parameter or by place.
#[derive(Default)]
struct Arguments<'a> {
    named: Vec<(String, &'a str)>,
    placed: Vec<&'a str>,
}

impl<'a> Arguments<'a> {
    fn of(words: &'a [String]) -> Self {
        let mut arguments = Self::default();
        let mut words = words.iter().map(String::as_str);
        while let Some(word) = words.next() {
            match word.strip_prefix('-').map(str::to_lowercase) {
                Some(name) if VALUED.split_whitespace().any(|it| it == name) => {
                    arguments.named.push((name, words.next().unwrap_or_default()))
                }
                Some(name) => arguments.named.push((name, "")),
                None => arguments.placed.push(word),
            }
        }
        arguments
    }

    fn get(&self, names: &[&str]) -> Option<&'a str> {
        self.named.iter().find(|(name, _)| names.contains(&name.as_str())).map(|(_, value)| *value)
    }

    /// The parameter with one of these names, or else the next that has none.
    fn take(&mut self, names: &[&str]) -> Option<&'a str> {
        self.get(names).or_else(|| (!self.placed.is_empty()).then(|| self.placed.remove(0)))
    }

    fn take_path(&mut self, names: &[&str]) -> String {
        self.take(names).map(|it| quoted(&path(it))).unwrap_or_default()
    }

    fn all_paths(&self) -> String {
        self.get(PATH).iter().chain(&self.placed).map(|it| quoted(&path(it)) + " ").collect()
    }
}

const PATH: &[&str] = &["path", "literalpath", "filepath"];

fn command(words: &[String]) -> String {
    let mut arguments = Arguments::of(&words[1..]);
    let number = |names: &[&str]| arguments.get(names)?.parse::<u32>().ok();
    let (first, last, skip) = (number(&["totalcount", "head", "first"]), number(&["tail", "last"]), number(&["skip"]));
    let excerpt = match (first, last, skip) {
        (Some(first), _, Some(skip)) => format!("sed -n '{},{}p'", skip.saturating_add(1), skip.saturating_add(first)),
        (Some(first), ..) => format!("head -n {first}"),
        (_, Some(last), _) => format!("tail -n {last}"),
        (.., Some(skip)) => format!("tail -n +{}", skip.saturating_add(1)),
        _ => "cat".into(),
    };
    let program = path(&words[0]);
    match program.to_lowercase().as_str() {
        // An operator changes the text on its way.
        name if !name.starts_with("set-") && arguments.get(&["replace", "creplace"]).is_some() => "expression".into(),
        "get-content" | "gc" | "cat" | "type" => format!("{excerpt} {}", arguments.all_paths()),
        "select-object" | "select" | "out-string" => excerpt,
        "select-string" | "sls" => {
            let pattern = quoted(&unquoted(arguments.take(&["pattern"]).unwrap_or_default()));
            format!("grep -n -e {pattern} {}", arguments.all_paths())
        }
        "get-childitem" | "gci" | "dir" | "ls" => format!("ls {}", arguments.all_paths()),
        "set-location" | "push-location" | "sl" | "cd" => format!("cd {}", arguments.take_path(PATH)),
        "remove-item" | "ri" | "rm" | "del" => format!("rm -r {}", arguments.all_paths()),
        "copy-item" | "copy" | "cp" => {
            format!("cp {} {}", arguments.take_path(PATH), arguments.take_path(&["destination"]))
        }
        "move-item" | "move" | "mv" => {
            format!("mv {} {}", arguments.take_path(PATH), arguments.take_path(&["destination"]))
        }
        "rename-item" | "ren" => {
            let from = path(arguments.take(PATH).unwrap_or_default());
            let folder = &from[..from.rfind('/').map_or(0, |at| at + 1)];
            let name = path(arguments.take(&["newname"]).unwrap_or_default());
            format!("mv {} {}", quoted(&from), quoted(&format!("{folder}{name}")))
        }
        "new-item" | "ni" if arguments.get(&["value"]).is_none() => "true".into(),
        verb @ ("set-content" | "add-content" | "out-file" | "new-item" | "ni" | "tee-object") => {
            let appends = verb == "add-content" || arguments.get(&["append"]).is_some();
            let file = arguments.take_path(PATH);
            let source = match arguments.take(&["value"]) {
                // More words make an expression, whose value is not known.
                Some(_) if !arguments.placed.is_empty() => "expression | ".into(),
                Some(value) => format!("{} | ", printed(value)),
                None => String::new(),
            };
            let echo = if verb == "tee-object" { "" } else { " > /dev/null" };
            format!("{source}tee {}{file}{echo}", if appends { "-a " } else { "" })
        }
        "write-output" | "write-host" | "echo" => printed(arguments.placed.first().unwrap_or(&"")),
        // The file that a call of .NET writes is mostly named by a variable.
        dotnet if dotnet.contains("file]::write") => {
            format!("expression > {}", words.get(1).map_or("$unknown".into(), |it| quoted(&path(it))))
        }
        _ if words.len() == 1 && words[0].starts_with(['@', '\'', '"']) => printed(&words[0]),
        _ => {
            let rest = words[1..].iter().map(|word| format!(" {}", quoted(&path(word))));
            quoted(program.trim_end_matches(".exe").trim_end_matches(".cmd")) + &rest.collect::<String>()
        }
    }
}

fn printed(word: &str) -> String {
    let is_expanded = word.contains('$') && !word.trim_start_matches('@').starts_with('\'');
    if is_expanded { "expression".into() } else { format!("printf '%s\\n' {}", quoted(&unquoted(word))) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cmdlets_become_the_programs_that_do_the_same() {
        for (powershell, posix) in [
            (r"Get-Content shop\cart.py -TotalCount 20", "head -n 20 'shop/cart.py'"),
            (r"gc -Path 'a b.py' | Select-Object -Skip 9 -First 5", "cat 'a b.py' |sed -n '10,14p'"),
            (r"Select-String -Path a.py,b.py -Pattern 'total\('", r"grep -n -e 'total\(' 'a.py' 'b.py'"),
            (r"cd shop; & .venv\Scripts\python.exe -m pytest 2>&1", "cd 'shop' '.venv/Scripts/python' '-m' 'pytest'"),
            ("@'\nx = 1\n'@ | Set-Content a.py", r"printf '%s\n' 'x = 1' |tee 'a.py' > /dev/null"),
            ("(Get-Content a.py) -replace 'a','b' | Set-Content a.py", "expression |tee 'a.py' > /dev/null"),
            (
                "$t = Get-Content a.py; Set-Content a.py $t",
                "cat 'a.py' > /dev/null expression | tee 'a.py' > /dev/null",
            ),
            (r"Rename-Item shop\a.py b.py", "mv 'shop/a.py' 'shop/b.py'"),
        ] {
            assert_eq!(translated(powershell).split_whitespace().collect::<Vec<_>>().join(" "), posix);
        }
    }

    #[test]
    fn git_bash_on_windows_is_left_alone() {
        assert_eq!(in_posix_terms("grep Get-Content a.ps1", "Bash", "C:/shop"), "grep Get-Content a.ps1");
    }
}
