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
    /// For each loop that is open: its element's name, and how many of that name are open inside it.
    loops: Vec<(&'a str, usize)>,
}

/// A deeper loop's variables are left unbound, so that closing a tag stays cheap.
const MAX_LOOPS: usize = 32;

impl<'a> Template<'a> {
    fn new(text: &'a str, dialect: Dialect) -> Self {
        Self { text, at: 0, dialect, excerpt: Excerpt::of(text), loops: Vec::new() }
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
        if self.loops.len() >= MAX_LOOPS {
            return self.expression(items);
        }
        self.statement(&format!(";for (const [{pattern}] of ["), items, "]) {");
        self.loops.push((name, 0));
    }

    fn close(&mut self, name: &str) {
        match self.loops.iter().rposition(|&(open, _)| open == name) {
            Some(position) if self.loops[position].1 > 0 => self.loops[position].1 -= 1,
            Some(position) => self.loops.drain(position..).for_each(|_| self.excerpt.write("}")),
            None => {}
        }
    }

    fn read(mut self) -> Code<'static> {
        while let Some(distance) = self.rest().find(['<', '{']) {
            let found = &self.rest()[distance..];
            self.at += distance + 1;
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
        self.excerpt.write(&"}".repeat(self.loops.len()));
        let names_typescript = ["lang=\"ts", "lang='ts"].iter().any(|it| self.text.contains(it));
        Code { has_typed_script: names_typescript || self.dialect == Dialect::Astro, ..self.excerpt.finish() }
    }

    fn element(&mut self) {
        let name = self.word();
        if let Some(component) = self.component_named(name) {
            self.statement(&format!(";{component}(...[]);"), self.at..self.at, "");
        }
        let loops_before = self.loops.len();
        let is_empty = self.attributes(name) || VOID_ELEMENTS.contains(&name);
        match name {
            _ if self.loops.len() > loops_before && is_empty => self.close(name),
            _ if self.loops.len() > loops_before || is_empty => {}
            "script" if !self.text[..self.at].ends_with("json\">") => {
                let script = self.up_to("</script");
                self.statement(";", script, "\n");
            }
            "script" | "style" | "i18n" | "docs" => _ = self.up_to(&format!("</{name}")),
            _ => self.loops.iter_mut().rfind(|(open, _)| *open == name).into_iter().for_each(|open| open.1 += 1),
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
                continue;
            }
            self.at += next.len_utf8();
            match next {
                '>' => return self.text[..self.at].ends_with("/>"),
                '{' if name.starts_with("on") && self.text[..self.at].ends_with("={") => {
                    let code = self.up_to_closing_brace();
                    self.handler(code);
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
        } else if name.starts_with('@') || name.starts_with("v-on:") {
            self.handler(value);
        } else if name.starts_with(':') || name.starts_with("v-") && !name.starts_with("v-slot") {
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
                let items = before(" as ");
                let pattern = self.text[items.end..inside.end].trim_start_matches(" as ").split('(').next();
                self.open_loop("#each", pattern.unwrap_or_default(), items);
            }
            "/each" => self.close("#each"),
            "#await" => self.expression(before(" then")),
            "@const" => self.statement(";const", start..inside.end, "\n;"),
            "" | "#if" | ":else if" | "#key" | "@html" | "@render" | "@attach" => self.expression(start..inside.end),
            _ => {}
        }
    }
}
