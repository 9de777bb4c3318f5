//! Vue, Svelte and Astro components as TypeScript: their scripts as they are, and a statement for each expression
//! and each component in their templates.

use crate::excerpt::{Code, Excerpt};
use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
enum Dialect {
    Vue,
    Svelte,
    Astro,
}

pub(super) fn vue(text: &str) -> Result<Code<'static>, String> {
    Ok(Template::new(text, Dialect::Vue).read())
}

pub(super) fn svelte(text: &str) -> Result<Code<'static>, String> {
    Ok(Template::new(text, Dialect::Svelte).read())
}

pub(super) fn astro(text: &str) -> Result<Code<'static>, String> {
    let mut template = Template::new(text, Dialect::Astro);
    if let Some(after_fence) = text.trim_start().strip_prefix("---") {
        template.at = text.len() - after_fence.len();
        let front_matter = template.up_to("\n---");
        template.statement("", front_matter, "\n");
    }
    Ok(template.read())
}

/// Elements that have no closing tag.
const VOID_ELEMENTS: [&str; 8] = ["input", "img", "br", "hr", "link", "meta", "source", "col"];

struct Template<'a> {
    text: &'a str,
    at: usize,
    dialect: Dialect,
    excerpt: Excerpt<'a>,
    scopes: Vec<Scope<'a>>,
    /// The element that is being read has opened the latest scope.
    is_in_own_scope: bool,
}

/// An open element or block that binds names: a loop's variables, or what a slot is given.
struct Scope<'a> {
    name: &'a str,
    /// How many elements of the same name are open inside it.
    namesakes: usize,
    /// One has been written for each of its bindings.
    braces: usize,
}

/// Deeper names are left unbound, so that closing a tag stays cheap.
const MAX_SCOPES: usize = 32;

/// Svelte's directives that name a function.
const ACTION_PREFIXES: [&str; 5] = ["use:", "transition:", "in:", "out:", "animate:"];

impl<'a> Template<'a> {
    fn new(text: &'a str, dialect: Dialect) -> Self {
        Self { text, at: 0, dialect, excerpt: Excerpt::of(text), scopes: Vec::new(), is_in_own_scope: false }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// Moves past a piece of that length and its end mark. With no length, the mark is missing, and so is the piece.
    fn take(&mut self, length: Option<usize>, mark: usize) -> Range<usize> {
        let start = self.at;
        if length.is_none() {
            self.excerpt.leave_out_to(start);
            self.excerpt.note_error();
        }
        self.at = length.map_or(self.text.len(), |length| start + length + mark);
        start..start + length.unwrap_or(0)
    }

    fn up_to(&mut self, mark: &str) -> Range<usize> {
        self.take(self.rest().find(mark), mark.len())
    }

    /// After a `{`: what stands before the brace that matches it.
    fn up_to_closing_brace(&mut self) -> Range<usize> {
        let mut depth = 1;
        let closes = |letter: char| {
            depth += i32::from(letter == '{') - i32::from(letter == '}');
            depth == 0
        };
        self.take(self.rest().find(closes), 1)
    }

    fn word(&mut self) -> &'a str {
        let length = self.rest().find(|it: char| it.is_whitespace() || "=>/{<".contains(it));
        let word = &self.rest()[..length.unwrap_or(self.rest().len())];
        self.at += word.len();
        word
    }

    fn statement(&mut self, opening: &str, code: Range<usize>, closing: &str) {
        self.excerpt.leave_out_to(code.start);
        self.excerpt.write(opening);
        self.excerpt.copy_to(code.end);
        self.excerpt.write(closing);
    }

    fn expression(&mut self, code: Range<usize>) {
        self.statement(";[", code, "\n];");
    }

    /// A handler that is only named is a callback, and any other is code to run.
    fn handler(&mut self, code: Range<usize>) {
        let is_name = self.text[code.clone()].trim().chars().all(|it| it.is_alphanumeric() || "_$.".contains(it));
        if is_name { self.statement(";addEventListener(", code, ");") } else { self.statement(";{", code, "\n}") }
    }

    fn open_loop(&mut self, name: &'a str, pattern: &str, items: Range<usize>) {
        if self.count_brace(name) {
            self.statement(&format!(";for (const [{pattern}] of ["), items, "]) {");
        } else {
            self.expression(items);
        }
    }

    /// Binds names whose values are not known, so that they are not taken for the script's.
    fn bind(&mut self, name: &'a str, parameters: &str) {
        if self.count_brace(name) {
            self.statement(&format!(";({parameters}) => {{"), self.at..self.at, "");
        }
    }

    /// Says whether there is room for one more scope.
    fn count_brace(&mut self, name: &'a str) -> bool {
        let has_room = self.scopes.len() < MAX_SCOPES;
        match self.scopes.last_mut() {
            Some(own) if self.is_in_own_scope => own.braces += 1,
            _ if has_room => self.scopes.push(Scope { name, namesakes: 0, braces: 1 }),
            _ => return false,
        }
        self.is_in_own_scope = true;
        true
    }

    fn close(&mut self, name: &str) {
        match self.scopes.iter().rposition(|open| open.name == name) {
            Some(position) if self.scopes[position].namesakes > 0 => self.scopes[position].namesakes -= 1,
            Some(position) => self.close_from(position),
            None => {}
        }
    }

    fn close_from(&mut self, position: usize) {
        let braces = self.scopes.drain(position..).map(|scope| scope.braces).sum();
        self.excerpt.write(&"}".repeat(braces));
    }

    fn read(mut self) -> Code<'static> {
        while let Some(distance) = self.rest().find(['<', '{']) {
            let found = &self.rest()[distance..];
            self.at += distance + 1;
            self.is_in_own_scope = false;
            match found.as_bytes() {
                [b'<', b'!', b'-', b'-', ..] => _ = self.up_to("-->"),
                [b'<', b'/', ..] => {
                    self.at += 1;
                    let name = self.word();
                    self.close(name);
                }
                [b'<', first, ..] if first.is_ascii_alphabetic() => self.element(),
                [b'{', b'{', ..] if self.dialect == Dialect::Vue => {
                    self.at += 1;
                    let code = self.up_to("}}");
                    self.expression(code);
                }
                [b'{', ..] if self.dialect != Dialect::Vue => self.braces(),
                _ => {}
            }
        }
        self.close_from(0);
        let names_typescript = ["lang=\"ts", "lang='ts"].iter().any(|it| self.text.contains(it));
        Code { has_typed_script: names_typescript || self.dialect == Dialect::Astro, ..self.excerpt.finish() }
    }

    fn element(&mut self) {
        let name = self.word();
        if let Some(component) = self.component_named(name) {
            self.statement(&format!(";{component}(...[]);"), self.at..self.at, "");
        }
        let is_empty = self.attributes(name) || VOID_ELEMENTS.contains(&name);
        match name {
            _ if self.is_in_own_scope && is_empty => self.close(name),
            _ if self.is_in_own_scope || is_empty => {}
            "script" if !self.text[..self.at].ends_with("json\">") => {
                let script = self.up_to("</script");
                self.statement(";", script, "\n");
            }
            "script" | "style" | "i18n" | "docs" => _ = self.up_to(&format!("</{name}")),
            _ => self.scopes.iter_mut().rfind(|open| open.name == name).into_iter().for_each(|it| it.namesakes += 1),
        }
    }

    /// Vue also lets `<price-tag>` stand for `PriceTag`.
    fn component_named(&self, tag: &str) -> Option<String> {
        let is_component = tag.starts_with(char::is_uppercase) || self.dialect == Dialect::Vue && tag.contains('-');
        let capitalise = |part: &'_ str| {
            part.chars().take(1).flat_map(char::to_uppercase).chain(part.chars().skip(1)).collect::<String>()
        };
        let is_name = tag.chars().all(|it| it.is_alphanumeric() || "-_.".contains(it));
        (is_component && is_name).then(|| tag.split('-').map(capitalise).collect())
    }

    /// Reads to the end of a tag, and says whether it closes itself.
    fn attributes(&mut self, element: &'a str) -> bool {
        let mut name = "";
        while let Some(next) = self.rest().chars().next() {
            if !next.is_whitespace() && !"=>/{<\"'".contains(next) {
                name = self.word();
                self.attribute_name(element, name);
                continue;
            }
            self.at += next.len_utf8();
            match next {
                '>' => return self.text[..self.at].ends_with("/>"),
                '{' if name.starts_with("on") && self.text[..self.at].ends_with("={") => {
                    let code = self.up_to_closing_brace();
                    self.handler(code);
                }
                '{' if name.starts_with("let:") && self.text[..self.at].ends_with("={") => {
                    let pattern = self.up_to_closing_brace();
                    self.bind(element, &self.text[pattern]);
                }
                '{' => self.braces(),
                '"' | '\'' if self.dialect == Dialect::Vue => {
                    let value = self.up_to(next.encode_utf8(&mut [0; 4]));
                    self.directive(element, name, value);
                }
                '"' | '\'' => self.quoted(next),
                _ => {}
            }
        }
        false
    }

    /// In Svelte, the name of a directive may be code by itself.
    fn attribute_name(&mut self, element: &'a str, name: &'a str) {
        if self.dialect != Dialect::Svelte {
            return;
        }
        let is_name = |it: &&str| !it.is_empty() && it.chars().all(|it| it.is_alphanumeric() || "_$".contains(it));
        let after = |prefix: &str| name.strip_prefix(prefix)?.split('|').next().filter(is_name);
        if let Some(action) = ACTION_PREFIXES.into_iter().find_map(after) {
            self.statement(&format!(";addEventListener({action});"), self.at..self.at, "");
        } else if let Some(variable) = after("let:").filter(|_| !self.rest().starts_with('=')) {
            self.bind(element, variable);
        }
    }

    /// In Svelte an attribute's text may have expressions in it.
    fn quoted(&mut self, quote: char) {
        let is_svelte = self.dialect == Dialect::Svelte;
        loop {
            let text = self.take(self.rest().find(|it| it == quote || it == '{' && is_svelte), 1);
            if text.end + 1 != self.at || !self.text[text.end..].starts_with('{') {
                return;
            }
            self.braces();
        }
    }

    fn directive(&mut self, element: &'a str, name: &str, value: Range<usize>) {
        let written = &self.text[value.clone()];
        if name == "v-for" {
            let Some((pattern, items)) = written.split_once(" in ").or(written.split_once(" of ")) else { return };
            self.open_loop(element, pattern.trim().trim_matches(['(', ')']), value.end - items.len()..value.end);
        } else if name.starts_with('#') || name.starts_with("v-slot") || name == "slot-scope" {
            self.bind(element, written);
        } else if name.starts_with('@') || name.starts_with("v-on:") {
            self.handler(value);
        } else if name.starts_with(':') || name.starts_with("v-") {
            self.expression(value);
        }
    }

    /// After a `{`: an expression, or one of Svelte's blocks.
    fn braces(&mut self) {
        let inside = self.up_to_closing_brace();
        let written = &self.text[inside.clone()];
        let is_block =
            self.dialect == Dialect::Svelte && written.starts_with(['#', ':', '/', '@']) && !written.starts_with("/*");
        let keyword = if is_block { written.split(char::is_whitespace).next().unwrap_or_default() } else { "" };
        let keyword = if written.starts_with(":else if") { ":else if" } else { keyword };
        let start = inside.start + keyword.len();
        let before = |word: &str| start..self.text[start..inside.end].find(word).map_or(inside.end, |at| start + at);
        match keyword {
            "#each" => {
                // The items may have a cast of their own.
                let items = start..self.text[start..inside.end].rfind(" as ").map_or(inside.end, |at| start + at);
                let pattern = self.text[items.end..inside.end].trim_start_matches(" as ").split('(').next();
                self.open_loop("#each", pattern.unwrap_or_default(), items);
            }
            "#await" => {
                let promise = start..before(" then").end.min(before(" catch").end);
                let outcome = self.text[promise.end..inside.end].trim_start().split_once(' ');
                self.expression(promise);
                self.bind("#await", outcome.map_or("", |(_, pattern)| pattern));
            }
            ":then" | ":catch" => {
                self.close("#await");
                self.bind("#await", &self.text[start..inside.end]);
            }
            "#snippet" => {
                let parameters = written.split_once('(').and_then(|(_, rest)| rest.rsplit_once(')'));
                self.bind("#snippet", parameters.map_or("", |(parameters, _)| parameters));
            }
            "/each" | "/await" | "/snippet" => self.close(&keyword.replace('/', "#")),
            "@const" => self.statement(";const", start..inside.end, "\n;"),
            "" | "#if" | ":else if" | "#key" | "@html" | "@render" | "@attach" => self.expression(start..inside.end),
            _ => {}
        }
    }
}
