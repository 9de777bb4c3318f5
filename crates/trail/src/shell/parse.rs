//! A command line as a list of pipelines, with quotes, variables, `cd` and simple loops worked out.

use super::powershell;
use crate::paths;
use rustc_hash::FxHashMap;
use tree_sitter::{Node, Parser};

/// Stands in a word for whatever could not be expanded.
pub(crate) const UNKNOWN: char = '\u{1}';
const MAX_DEPTH: usize = 200;
const MAX_PIPELINES: usize = 2000;
const MAX_WORD_BYTES: usize = 1 << 20;

pub(super) struct Pipeline {
    pub commands: Vec<Command>,
    pub cwd: String,
    pub follows_and: bool,
    /// Nothing after it can change the exit code of the whole line.
    pub decides_exit_code: bool,
}

#[derive(Default)]
pub(super) struct Command {
    pub words: Vec<String>,
    /// The variables that are set for it alone, as `NAME=VALUE`.
    pub settings: Vec<String>,
    pub here_text: Option<String>,
    pub input_file: Option<String>,
    /// The file that takes standard output, and whether it is appended to.
    pub output_file: Option<(String, bool)>,
}

pub(super) fn pipelines(source: &str, cwd: &str) -> Vec<Pipeline> {
    let mut walker = Walker {
        pipelines: Vec::new(),
        variables: FxHashMap::default(),
        cwd: cwd.into(),
        pushed: Vec::new(),
        follows_and: false,
        piped: false,
        is_skipping: false,
        depth: 0,
        visits: 0,
    };
    walker.script(source);
    let mut decides = true;
    for pipeline in walker.pipelines.iter_mut().rev() {
        pipeline.decides_exit_code &= decides;
        decides = pipeline.decides_exit_code && pipeline.follows_and;
    }
    walker.pipelines
}

struct Walker {
    pipelines: Vec<Pipeline>,
    variables: FxHashMap<String, String>,
    cwd: String,
    /// The folders that `pushd` has left.
    pushed: Vec<String>,
    follows_and: bool,
    piped: bool,
    /// The last command was passed over, and so are its redirections.
    is_skipping: bool,
    depth: usize,
    visits: usize,
}

fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).collect()
}

fn text<'s>(node: Node<'_>, source: &'s str) -> &'s str {
    source.get(node.byte_range()).unwrap_or_default()
}

impl Walker {
    fn inner_script(&mut self, source: &str) {
        self.depth += MAX_DEPTH / 5;
        self.script(source);
        self.depth -= MAX_DEPTH / 5;
    }

    fn script(&mut self, source: &str) {
        let mut parser = Parser::new();
        let source = source.replace("\r\n", "\n") + "\n";
        if let Some(tree) =
            parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok().and_then(|()| parser.parse(&source, None))
        {
            self.statement(tree.root_node(), &source);
        }
    }

    fn statement(&mut self, node: Node<'_>, source: &str) {
        self.visits += 1;
        if self.depth > MAX_DEPTH || self.pipelines.len() > MAX_PIPELINES || self.visits > 50 * MAX_PIPELINES {
            return;
        }
        self.depth += 1;
        match node.kind() {
            "command" => self.command(node, source),
            "variable_assignment" => {
                let [name, value] = ["name", "value"].map(|field| node.child_by_field_name(field));
                let value = value.map(|value| self.word(value, source)).unwrap_or_default();
                self.variables.insert(name.map_or("", |name| text(name, source)).into(), value);
            }
            "for_statement" => {
                let values: Vec<String> =
                    node.children_by_field_name("value", &mut node.walk()).map(|it| self.word(it, source)).collect();
                let name = node.child_by_field_name("variable").map_or("", |name| text(name, source));
                for (value, body) in
                    values.into_iter().filter_map(|value| Some((value, node.child_by_field_name("body")?)))
                {
                    self.variables.insert(name.into(), value);
                    self.statement(body, source);
                }
            }
            "subshell" => {
                let cwd = self.cwd.clone();
                self.sequence(node, source);
                self.cwd = cwd;
            }
            "file_redirect" | "herestring_redirect" | "heredoc_redirect" => self.redirect(node, source),
            "function_definition" | "test_command" | "comment" => {}
            _ => self.sequence(node, source),
        }
        self.depth -= 1;
    }

    fn sequence(&mut self, node: Node<'_>, source: &str) {
        for child in children(node) {
            match child.kind() {
                "&&" => self.follows_and = true,
                "|" | "|&" => self.piped = true,
                // The other side of `||` runs only when something went wrong, and hides that it did.
                "||" => {
                    self.is_skipping = true;
                    return self.pipelines.last_mut().into_iter().for_each(|last| last.decides_exit_code = false);
                }
                _ if child.is_named() => self.statement(child, source),
                _ => {}
            }
        }
    }

    fn command(&mut self, node: Node<'_>, source: &str) {
        let parts = children(node);
        let is_word = |part: &&Node<'_>| part.kind() != "variable_assignment" && !part.kind().ends_with("redirect");
        let words: Vec<String> = parts.iter().filter(is_word).map(|&part| self.word(part, source)).collect();
        match &words[..] {
            [cd, folder] if cd == "cd" || cd == "pushd" => {
                self.pushed.extend((cd == "pushd").then(|| self.cwd.clone()));
                return self.cwd = paths::resolve(&self.cwd, folder);
            }
            [popd] if popd == "popd" => return self.cwd = self.pushed.pop().unwrap_or_else(|| self.cwd.clone()),
            _ if let Some(script) = powershell::script_in(&words) => return self.inner_script(&script),
            [shell, flag, script, ..] if shell.ends_with("sh") && flag.starts_with('-') && flag.ends_with('c') => {
                return self.inner_script(script);
            }
            _ => {}
        }
        self.is_skipping = false;
        let settings = parts.iter().filter(|it| it.kind() == "variable_assignment").map(|&it| text(it, source).into());
        let command = Command { words, settings: settings.collect(), ..Command::default() };
        match self.pipelines.last_mut().filter(|_| std::mem::take(&mut self.piped)) {
            Some(pipeline) => pipeline.commands.push(command),
            None => {
                let follows_and = std::mem::take(&mut self.follows_and);
                self.pipelines.push(Pipeline {
                    commands: vec![command],
                    cwd: self.cwd.clone(),
                    follows_and,
                    decides_exit_code: true,
                });
            }
        }
        parts.into_iter().filter(|part| part.kind().ends_with("redirect")).for_each(|part| self.redirect(part, source));
    }

    fn last_command(&mut self) -> Option<&mut Command> {
        self.pipelines.last_mut().filter(|_| !self.is_skipping)?.commands.last_mut()
    }

    fn redirect(&mut self, node: Node<'_>, source: &str) {
        let parts = children(node);
        if node.kind() == "heredoc_redirect" {
            let body = self.here_document(&parts, source);
            self.last_command().into_iter().for_each(|command| command.here_text = Some(body.clone()));
            // What follows the marker on its line is parsed as part of the redirection.
            return self.sequence(node, source);
        }
        let operator = parts.iter().find(|part| !part.is_named()).map_or("", |part| part.kind());
        let descriptor = node.child_by_field_name("descriptor").map_or("1", |it| text(it, source));
        let mut words = parts
            .iter()
            .filter(|part| part.is_named() && part.kind() != "file_descriptor")
            .map(|&it| self.word(it, source));
        let (Some(target), more) = (words.next(), words.collect::<Vec<_>>()) else { return };
        let Some(command) = self.last_command() else { return };
        command.words.extend(more);
        match operator {
            "<<<" => command.here_text = Some(target + "\n"),
            "<" => command.input_file = Some(target),
            ">" | ">>" | ">|" | "&>" | "&>>" if descriptor == "1" => {
                command.output_file = Some((target, operator.ends_with(">>")))
            }
            _ => {}
        }
    }

    fn here_document(&self, parts: &[Node<'_>], source: &str) -> String {
        let part = |kind: &str| parts.iter().copied().find(|part| part.kind() == kind);
        let (Some(start), Some(body)) = (part("heredoc_start"), part("heredoc_body")) else { return String::new() };
        // The grammar leaves the first line's indentation, and blank lines before it, out of the body.
        let head = source.get(start.end_byte()..body.start_byte()).unwrap_or_default();
        let blank = &head[head.trim_end().len()..];
        let indentation = blank.split_once('\n').map_or("", |(_, rest)| rest);
        let is_quoted = text(start, source).contains(['\'', '"', '\\']);
        let body = if is_quoted {
            text(body, source).to_owned()
        } else {
            self.interpolate(body, source, body.byte_range(), "$`\\\n")
        };
        let lines = format!("{indentation}{body}");
        let strips_tabs = part("<<-").is_some();
        lines
            .trim_end_matches([' ', '\t'])
            .split_inclusive('\n')
            .map(|it| if strips_tabs { it.trim_start_matches('\t') } else { it })
            .collect()
    }

    /// The text in `range`, with the node's expansions replaced and the escapes of `special` removed.
    fn interpolate(&self, node: Node<'_>, source: &str, range: std::ops::Range<usize>, special: &str) -> String {
        let mut result = String::new();
        let mut copied = range.start;
        for part in children(node)
            .into_iter()
            .filter(|it| it.kind().contains("expansion") || it.kind() == "command_substitution")
        {
            // Inside a string, the grammar counts the space before an expansion as part of it.
            let start = part.end_byte() - text(part, source).trim_start().len();
            result += &unescape(source.get(copied..start).unwrap_or_default(), Some(special));
            result += &self.expansion(part, source);
            copied = part.end_byte();
            if result.len() > MAX_WORD_BYTES {
                return UNKNOWN.into();
            }
        }
        result + &unescape(source.get(copied..range.end).unwrap_or_default(), Some(special))
    }

    fn expansion(&self, node: Node<'_>, source: &str) -> String {
        let written = text(node, source).trim_start();
        // `"$(cat <<'EOF' … EOF)"` is how agents pass a commit message.
        if let Some((_, rest)) = written.strip_prefix("$(cat <<").and_then(|rest| rest.split_once('\n')) {
            return rest.trim_end_matches(')').trim_end().rsplit_once('\n').map_or("", |(body, _)| body).to_owned();
        }
        match written.trim_start_matches(['$', '{']).trim_end_matches('}') {
            "PWD" | "(pwd)" => self.cwd.clone(),
            "HOME" => "~".into(),
            name => self
                .variables
                .get(name)
                .filter(|it| it.len() < MAX_WORD_BYTES)
                .cloned()
                .unwrap_or_else(|| UNKNOWN.into()),
        }
    }

    fn word(&self, node: Node<'_>, source: &str) -> String {
        let written = text(node, source);
        let inner = |opening: usize| written.get(opening..written.len().saturating_sub(1)).unwrap_or_default();
        match node.kind() {
            "raw_string" => inner(1).to_owned(),
            "ansi_c_string" => expand_escapes(inner(2)),
            "string" => {
                self.interpolate(node, source, node.start_byte() + 1..node.end_byte().saturating_sub(1), "$`\"\\\n")
            }
            "concatenation" | "command_name" => {
                children(node).into_iter().map(|part| self.word(part, source)).collect()
            }
            kind if kind.contains("expansion") || kind.contains("substitution") => self.expansion(node, source),
            _ => unescape(written, None),
        }
    }
}

/// Drops the backslash before the `special` characters, or before any.
fn unescape(text: &str, special: Option<&str>) -> String {
    let mut result = String::new();
    let mut letters = text.chars().peekable();
    while let Some(letter) = letters.next() {
        match letters.next_if(|&next| letter == '\\' && special.is_none_or(|special| special.contains(next))) {
            Some('\n') => {}
            escaped => result.push(escaped.unwrap_or(letter)),
        }
    }
    result
}

/// As `printf` and `echo -e` do.
pub(super) fn expand_escapes(text: &str) -> String {
    let mut result = String::new();
    let mut letters = text.chars().peekable();
    while let Some(letter) = letters.next() {
        result.push(match letters.next_if(|next| letter == '\\' && "nt\\'\"".contains(*next)) {
            Some('n') => '\n',
            Some('t') => '\t',
            other => other.unwrap_or(letter),
        });
    }
    result
}
