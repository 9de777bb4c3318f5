//! PowerShell, put in the terms of a POSIX shell so that one parser reads both. What is not known is left opaque.

mod cmdlets;
mod words;

use crate::paths;
use cmdlets::{Meaning, UNKNOWN_EDIT};
use regex::Regex;
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::sync::LazyLock;
use words::{Word, tokens};

/// Agents name the tool after the shell, or use on Windows whichever is there.
pub(crate) fn in_posix_terms<'a>(command: &'a str, tool: &str, cwd: &str) -> Cow<'a, str> {
    static CMDLET: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)\b(?:Get|Set|Add|Select|Remove|Copy|Move|Rename|New|Out|Clear)-[a-z]{4}")
            .expect("the pattern is a constant")
    });
    let is_on_windows = tool != "Bash" && paths::is_on_drive(cwd);
    let is_powershell = tool.eq_ignore_ascii_case("powershell") || is_on_windows && CMDLET.is_match(command);
    if is_powershell { translated(command).into() } else { command.into() }
}

/// What `pwsh -Command …` runs, in POSIX terms.
pub(super) fn script_in(words: &[String]) -> Option<String> {
    let program = words.first()?.rsplit(['/', '\\']).next()?.to_lowercase();
    if !matches!(program.trim_end_matches(".exe"), "pwsh" | "powershell") {
        return None;
    }
    let flag = words.iter().position(|word| ["-c", "-command"].contains(&word.to_lowercase().as_str()))?;
    Some(translated(&words[flag + 1..].join(" ")))
}

#[derive(Default)]
struct Translation {
    posix: String,
    /// Those whose value is a literal, by their name in lower case.
    variables: FxHashMap<String, String>,
    /// How many blocks are open. Whether a block ran, and how often, is not known.
    depth: usize,
    words: Vec<Word>,
    assigned: Option<String>,
    redirection: Option<(&'static str, Word)>,
}

fn translated(script: &str) -> String {
    let mut translation = Translation::default();
    let mut tokens = tokens(script).chain([";"]);
    while let Some(token) = tokens.next() {
        let Translation { words, variables, .. } = &mut translation;
        let is_method = words.first().is_some_and(|first| first.text.contains("::"));
        match token {
            "&&" | "||" | "|" => translation.end_command(token),
            ";" | "\n" => translation.end_command("\n"),
            "{" | "}" => {
                translation.end_command("\n");
                translation.depth =
                    if token == "{" { translation.depth + 1 } else { translation.depth.saturating_sub(1) };
            }
            ">" | ">>" | "*>" | "2>" => {
                let operator = if token == ">>" {
                    ">>"
                } else if token == "2>" {
                    "2>"
                } else {
                    ">"
                };
                let target = tokens.next().filter(|it| *it != "$null").unwrap_or("/dev/null");
                translation.redirection = Some((operator, Word::of(target, variables)));
            }
            _ if words.is_empty() && token.starts_with('$') && token.ends_with('=') => {
                translation.assigned = Some(token[1..].trim_end_matches(['=', ' ']).to_lowercase())
            }
            // An argument in parentheses is worked out first, to a value that is not known.
            "(" if !words.is_empty() && !is_method => {
                let mut open = 1;
                tokens.find(|it| {
                    open += i32::from(*it == "(") - i32::from(*it == ")");
                    open == 0
                });
                words.push(Word::unknown());
            }
            "&" | "(" | ")" | "," | "2>&1" | "*>&1" => {}
            _ => words.push(Word::of(token, variables)),
        }
    }
    translation.posix + "\n"
}

impl Translation {
    fn end_command(&mut self, separator: &str) {
        let words = std::mem::take(&mut self.words);
        let redirection = self.redirection.take();
        let assigned = self.assigned.take();
        if let Some(name) = &assigned {
            match &words[..] {
                [value] if value.is_known && value.is_quoted && self.depth == 0 => {
                    self.variables.insert(name.clone(), value.text.clone())
                }
                _ => self.variables.remove(name),
            };
        }
        if words.is_empty() {
            return;
        }
        let is_sure = self.depth == 0;
        let mut command = match cmdlets::meaning(&words) {
            Meaning::Edits(Some(command)) if is_sure => command,
            Meaning::Edits(_) => UNKNOWN_EDIT.into(),
            Meaning::Other(command) => command,
        };
        match redirection {
            Some((operator, target)) if is_sure && target.is_known || target.text == "/dev/null" => {
                command += &format!(" {operator} {}", target.as_path())
            }
            Some(("2>", _)) => {}
            Some(_) => command += &format!(" | {UNKNOWN_EDIT}"),
            // `$text = Get-Content …` prints nothing.
            None if assigned.is_some() => command += " > /dev/null",
            None => {}
        }
        self.posix.extend([&command, " ", separator]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn posix(powershell: &str) -> String {
        translated(powershell).split_whitespace().collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn cmdlets_become_the_programs_that_do_the_same() {
        for (powershell, wanted) in [
            (r"Get-Content shop\cart.py -TotalCount 20", "head -n 20 'shop/cart.py'"),
            (r"gc -Path 'a b.py' | Select-Object -Skip 9 -First 5", "cat 'a b.py' |sed -n '10,14p'"),
            (r"Select-String -Path a.py,b.py -Pattern 'total\('", r"grep -n -e 'total\(' 'a.py' 'b.py'"),
            (r"cd shop; & .venv\Scripts\python.exe -m pytest 2>&1", "cd 'shop' '.venv/Scripts/python' '-m' 'pytest'"),
            ("@'\nx = 1\n'@ | Set-Content a.py", r"printf '%s\n' 'x = 1' |tee 'a.py' > /dev/null"),
            ("(Get-Content a.py) -replace 'a','b' | Set-Content a.py", "expression |tee 'a.py' > /dev/null"),
            (r"Rename-Item shop\a.py b.py", "mv 'shop/a.py' 'shop/b.py'"),
            (r#"$r=Remove-Item -Path:"$PWD\a.py""#, "rm -r './a.py' > /dev/null"),
            ("<# Remove-Item a.py #> Remove-Item a.py -WhatIf", "true"),
        ] {
            assert_eq!(posix(powershell), wanted);
        }
        assert!(posix("$p = 'a.py'; [IO.File]::WriteAllText($P, $text)").ends_with("expression > 'a.py'"));
    }

    #[test]
    fn a_write_that_cannot_be_followed_is_an_edit_to_unknown_files() {
        for powershell in [
            "Set-Content $p 'x'",
            "gci *.py | ForEach-Object { Set-Content $_.FullName 'x' }",
            "Get-ChildItem a.py | Remove-Item",
            "if ($failed) { Remove-Item a.py }",
            "Remove-Item * -Include *.pyc",
            "Copy-Item a.py -Destination (Join-Path $to 'b.py')",
            "'x' > $p",
        ] {
            assert!(posix(powershell).ends_with(UNKNOWN_EDIT), "{powershell}");
        }
    }

    #[test]
    fn git_bash_on_windows_is_left_alone() {
        assert_eq!(in_posix_terms("grep Get-Content a.ps1", "Bash", "C:/shop"), "grep Get-Content a.ps1");
    }
}
