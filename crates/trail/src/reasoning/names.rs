//! Picks out of text what is written like a name of code.

use super::pattern;
use super::speech::prose;
use regex::Regex;
use sightline_code::{Role, spelling};
use sightline_model::text::file_name;
use std::sync::LazyLock;

const MAX_NAMES_IN_A_STEP: usize = 400;
const MAX_NAME_BYTES: usize = 300;

static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)(?:\w+://[!-'*-~]+)|[\w$./\\@~-]+(?:(?:::|#|->)[A-Za-z_][\w.]*)*"));
/// A span that is one name, perhaps with a keyword before it and arguments after it.
static WHOLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:(?:new|await|defer|func|def|fn|class|type) )?(?:\[\])?[&*@<.]*([[:word:]$.:#[^\x00-\x7f]]+)(?:\(.*\)|<.*>|\[\]| ?/?>)?$",
    )
});
static GO_RECEIVER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)\(\*?(\w+)\)\."));

const CALLABLES: &[&str] = &["function", "method", "func", "def", "fn", "函数", "方法"];
const CLASSES: &[&str] = &["class", "struct", "interface", "trait", "enum", "类", "结构体", "接口"];
const VALUES: &[&str] = &[
    "field",
    "variable",
    "var",
    "parameter",
    "param",
    "argument",
    "flag",
    "constant",
    "option",
    "key",
    "attribute",
    "branch",
    "package",
    "mode",
    "phase",
    "字段",
    "变量",
    "参数",
    "常量",
    "分支",
    "属性",
];
const OTHER_EXTENSIONS: &[&str] = &[
    "md", "rst", "txt", "json", "jsonl", "yaml", "yml", "toml", "cfg", "ini", "sh", "sql", "html", "css", "xml", "lock",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Origin {
    Words,
    /// A stack trace, a compiler's message or the name of a failed test.
    Failure,
    Comment,
}

/// What the text around a name says that it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Sense {
    Unknown,
    Callable,
    Class,
    /// A variable, a field, or something else that the graph has no node for.
    Value,
    File,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Name {
    /// As written, without backticks or arguments. The alias table is keyed by this.
    pub spelling: String,
    pub origin: Origin,
    pub sense: Sense,
    /// Set off as code, by backticks or by parentheses after it.
    pub is_marked: bool,
    /// Names in one line of text share this, and so tell each other's namesakes apart.
    pub passage: usize,
}

impl Name {
    /// `shop.Cart::total` has three.
    pub fn parts(&self) -> Vec<&str> {
        match self.sense {
            Sense::File => vec![file_name(&self.spelling)],
            _ => self.spelling.split(['.', ':', '#', '-', '>']).filter(|part| !part.is_empty()).collect(),
        }
    }

    pub fn last(&self) -> &str {
        self.parts().pop().unwrap_or_default()
    }
}

/// No ordinary word is written like this: it has several words, or an underscore.
pub(crate) fn is_distinctive(name: &str) -> bool {
    name.contains('_') && !name.starts_with("__") || spelling::words(name).nth(1).is_some()
}

pub(super) fn in_words<'t>(statements: impl Iterator<Item = &'t str>) -> Vec<Name> {
    let mut found = Found::new(Origin::Words);
    for line in statements.flat_map(prose) {
        found.line(line);
    }
    found.names
}

pub(super) struct Found {
    pub names: Vec<Name>,
    origin: Origin,
    passage: usize,
}

impl Found {
    pub fn new(origin: Origin) -> Self {
        Self { names: Vec::new(), origin, passage: 0 }
    }

    pub fn line(&mut self, line: &str) {
        self.passage += 1;
        let line = GO_RECEIVER.replace_all(line, "$1.");
        let parts: Vec<&str> = line.split('`').collect();
        for (index, part) in parts.iter().enumerate() {
            let is_span = index % 2 == 1 && index + 1 < parts.len();
            let whole = is_span.then(|| WHOLE.captures(part)?.get(1)).flatten();
            match whole.filter(|it| !it.as_str().split(':').next().is_some_and(is_file)) {
                Some(name) => {
                    let is_call = part[name.end()..].starts_with('(');
                    let sense = sense_between(parts[index - 1], parts[index + 1]);
                    self.push(name.as_str(), if is_call { Sense::Callable } else { sense }, true);
                }
                None => self.tokens(part, is_span),
            }
        }
    }

    fn tokens(&mut self, text: &str, is_code: bool) {
        for token in TOKEN.find_iter(text).filter(|it| it.len() <= MAX_NAME_BYTES && !it.as_str().contains("://")) {
            let before = &text[..token.start()];
            let after = &text[token.end()..];
            let written = token.as_str().trim_end_matches(['.', '-', '/']).replace('\\', "/");
            let (path, inside) =
                written.split_once("::").unwrap_or((written.split('#').next().unwrap_or_default(), ""));
            if is_file(path) {
                self.push(path.trim_start_matches("./"), Sense::File, true);
                self.push(inside, Sense::Unknown, true);
                continue;
            }
            let written = written.replace("->", ".");
            let mut pieces = written.split(['/', '-', '@', '~']).map(|piece| piece.trim_matches('.')).peekable();
            while let Some(piece) = pieces.next() {
                // "test(s)" is no call.
                let is_call = pieces.peek().is_none() && after.starts_with('(') && !after.starts_with("(s)");
                let is_shaped = is_distinctive(piece) || piece.contains("::");
                let sense = match is_call {
                    true => Sense::Callable,
                    false if is_code || piece.len() < token.as_str().trim_end_matches('.').len() => Sense::Unknown,
                    false if is_shaped => sense_between(before, after),
                    false => sense_between("", after),
                };
                if is_shaped || matches!(sense, Sense::Callable | Sense::Class) {
                    self.push(piece, sense, is_code || is_call);
                }
            }
        }
    }

    pub fn push(&mut self, spelling: &str, sense: Sense, is_marked: bool) {
        let spelling = if sense == Sense::File { spelling } else { spelling.trim_matches(['.', ':', '#']) };
        let starts_well =
            sense == Sense::File || spelling.starts_with(|it: char| it.is_alphabetic() || "_$".contains(it));
        let fits = (2..=MAX_NAME_BYTES).contains(&spelling.len()) && self.names.len() < MAX_NAMES_IN_A_STEP;
        if starts_well && fits && !self.names.iter().any(|it| it.spelling == spelling && it.sense == sense) {
            let origin = self.origin;
            let passage = self.passage;
            self.names.push(Name { spelling: spelling.into(), origin, sense, is_marked, passage });
        }
    }
}

fn is_file(path: &str) -> bool {
    let extension = file_name(path).rsplit_once('.').map(|(_, extension)| extension);
    extension.is_some_and(|it| OTHER_EXTENSIONS.contains(&it) || Role::of(path) != Role::Other)
}

/// "the `total` method", "function `total`", "total 函数".
fn sense_between(before: &str, after: &str) -> Sense {
    let before = before.trim_end_matches([' ', '*']);
    let after = after.trim_start_matches([' ', '*']);
    let next = after.split(|it: char| !it.is_ascii_alphabetic()).next().unwrap_or_default();
    let previous = before.rsplit(|it: char| !it.is_ascii_alphabetic()).next().unwrap_or_default();
    let follows = |word: &&str| {
        if word.is_ascii() { next == *word } else { after.starts_with(word) && !after.starts_with("类似") }
    };
    let precedes =
        |word: &&str| if word.is_ascii() { previous.eq_ignore_ascii_case(word) } else { before.ends_with(word) };
    let senses = [(CALLABLES, Sense::Callable), (CLASSES, Sense::Class), (VALUES, Sense::Value)];
    let told = senses.iter().find(|(words, _)| words.iter().any(follows));
    told.or_else(|| senses.iter().find(|(words, _)| words.iter().any(precedes))).map_or(Sense::Unknown, |it| it.1)
}
