//! Macros that stand where no name can, such as `EXPORT` before a type or `GUARDED_BY(lock)` after a field.
//! They are known by their capitals and their place, since their definitions are in other files.

use super::directives::{Cut, Kind, Token};

/// How far a macro's brackets are followed.
const MAX_ARGUMENT_TOKENS: usize = 200;

fn is_basic_type(word: &str) -> bool {
    matches!(word, "void" | "int" | "char" | "short" | "long" | "float" | "double" | "bool" | "unsigned" | "signed")
}

fn begins_declaration(word: &str) -> bool {
    is_basic_type(word)
        || matches!(word, "static" | "extern" | "inline" | "virtual" | "explicit" | "constexpr" | "struct" | "class")
        || matches!(word, "union" | "enum" | "typedef" | "template" | "namespace" | "friend")
}

fn is_keyword(word: &str) -> bool {
    begins_declaration(word)
        || matches!(word, "const" | "volatile" | "restrict" | "register" | "auto" | "typename" | "using" | "operator")
        || matches!(word, "if" | "else" | "for" | "while" | "do" | "switch" | "case" | "return" | "goto" | "sizeof")
        || matches!(word, "new" | "delete" | "throw" | "catch" | "public" | "private" | "protected" | "mutable")
        || matches!(word, "final" | "override" | "noexcept" | "and" | "or" | "not" | "co_await" | "co_return")
        || matches!(word, "thread_local" | "_Thread_local" | "_Noreturn" | "__inline" | "__inline__" | "consteval")
}

fn is_in_capitals(word: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_';
    let is_export = word.ends_with("_API") || word.ends_with("_EXPORT");
    word.len() > 2 && (is_export || word.bytes().all(is_allowed)) && !word.starts_with(|it: char| it.is_ascii_digit())
}

struct Tokens<'s, 'a>(&'s [Token<'a>]);

impl Tokens<'_, '_> {
    fn text(&self, at: usize) -> &str {
        self.0.get(at).map_or("", |it| it.text)
    }

    /// Before the file begins, a statement has ended.
    fn before(&self, at: usize, distance: usize) -> &str {
        at.checked_sub(distance).map_or(";", |at| self.text(at))
    }

    fn is_name(&self, at: usize) -> bool {
        self.0.get(at).is_some_and(|it| it.kind == Kind::Word && !is_keyword(it.text))
    }

    /// The bracket that matches the first of these positions.
    fn partner(&self, positions: impl Iterator<Item = usize>) -> Option<usize> {
        let mut depth = 0;
        positions.take(MAX_ARGUMENT_TOKENS).find(|&at| {
            depth += i32::from(self.text(at) == "(") - i32::from(self.text(at) == ")");
            depth == 0
        })
    }

    /// Whether a type and then a name begin here.
    fn has_type_and_name(&self, at: usize) -> bool {
        let is_name_in_brackets = self.text(at + 1) == "("
            && (self.text(at + 2) == "*" || self.text(at + 3) == ")" && self.text(at + 4) == "(");
        let goes_on = self.is_name(at + 1) || matches!(self.text(at + 1), "*" | "&" | "<" | "const" | "operator");
        let is_qualified = self.text(at + 1) == ":" && self.is_name(at + 3) && self.text(at + 4) != "(";
        begins_declaration(self.text(at))
            || self.text(at) == "const" && self.text(at + 1) != "const" && self.has_type_and_name(at + 1)
            || self.is_name(at) && (goes_on || is_qualified || is_name_in_brackets)
    }

    /// Whether a declarator has just ended, so that no name can follow.
    fn follows_declarator(&self, at: usize) -> bool {
        let ends_type = |word: &str| is_basic_type(word) || matches!(word, "*" | "&" | ">");
        let type_end = if self.before(at, 2) == "const" { 3 } else { 2 };
        match self.before(at, 1) {
            ")" => self.partner((0..at).rev()).is_some_and(|opening| {
                opening > 0 && self.is_name(opening - 1) || (2..=3).any(|back| self.before(opening, back) == "operator")
            }),
            "]" => self.before(at, 2) != "]",
            "const" | "override" | "noexcept" => self.before(at, 2) == ")",
            _ => at > 1 && self.is_name(at - 1) && (self.is_name(at - 2) || ends_type(self.before(at, type_end))),
        }
    }

    /// For a name at `at`: where to go on, and what to put for it and its arguments, if it is such a macro.
    fn decoration(&self, at: usize) -> Option<(usize, Cut)> {
        let token = self.0[at];
        let cut = |after: usize| Some((after, (token.start..self.0[after - 1].end(), " ")));
        if !is_in_capitals(token.text) && !matches!(token.text, "__attribute__" | "__declspec") {
            let is_before_basic_type = matches!(self.text(at + 1), "void" | "int" | "static" | "extern");
            let is_before_type =
                self.is_name(at + 1) && !is_in_capitals(self.text(at + 1)) && self.has_type_and_name(at + 1);
            let is_decorated_field = is_in_capitals(self.text(at + 2));
            return cut(at + 1)
                .filter(|_| is_before_basic_type || token.starts_line && is_before_type && !is_decorated_field);
        }
        let has_arguments = self.text(at + 1) == "(";
        let after = if has_arguments { self.partner(at + 1..)? + 1 } else { at + 1 };
        let previous = self.before(at, 1);
        let is_alone = matches!(previous, ";" | "{" | "}" | ":")
            && token.starts_line
            && self.0.get(after).is_none_or(|next| next.starts_line && (next.kind == Kind::Word || next.text == "}"));
        let follows_type = at > 0 && self.is_name(at - 1) && !is_in_capitals(previous) && !token.starts_line;
        let is_before_name = (follows_type || is_basic_type(previous) || previous == "*") && self.is_name(after);
        let is_in_class_head = matches!(previous, "class" | "struct")
            && self.is_name(after)
            && matches!(self.text(after + 1), "{" | ":" | "final");
        let ends_declaration =
            matches!(self.text(after), ";" | "{" | "=" | ":" | "override") || is_in_capitals(self.text(after));
        if is_alone && has_arguments && is_in_capitals(token.text) && !begins_declaration(self.text(after)) {
            let end = self.0[after - 1].end();
            Some((after, (end..end, ";")))
        } else if !is_in_capitals(token.text)
            || is_in_class_head
            || is_before_name
            || ends_declaration && self.follows_declarator(at)
        {
            cut(after)
        } else {
            // A last enumerator stands alone too.
            let is_statement = is_alone && (previous != "{" || self.text(after) != "}");
            let more_macros = (after..after + 3).take_while(|&it| is_in_capitals(self.text(it))).map(|it| it + 1);
            let is_before_declaration = [after].into_iter().chain(more_macros).any(|it| self.has_type_and_name(it));
            cut(after).filter(|_| is_before_declaration || is_statement && !self.is_name(after))
        }
    }
}

pub(super) fn find(tokens: &[Token<'_>]) -> Vec<Cut> {
    let tokens = Tokens(tokens);
    let mut cuts = Vec::new();
    let mut at = 0;
    while at < tokens.0.len() {
        match tokens.is_name(at).then(|| tokens.decoration(at)).flatten() {
            Some((after, cut)) => {
                cuts.push(cut);
                at = after;
            }
            None => at += 1,
        }
    }
    cuts
}
