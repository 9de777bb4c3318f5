//! A syntax tree flattened into an array, so that it is walked without recursion or calls into C.

mod macros;
mod node;
mod pieces;

use crate::excerpt::Code;
use crate::reparse::LastParse;
use macros::Macros;
pub(crate) use node::Node;
use sightline_allocator::read_tree;
use std::cell::{Cell, RefCell};
use tree_sitter::{Parser, Point, Range, TreeCursor};

/// Deeper trees are not source that people wrote, and walking up from each node would be slow.
pub const MAX_DEPTH: usize = 2000;

/// A tree-sitter grammar with its names looked up once.
pub(crate) struct Grammar {
    language: tree_sitter::Language,
    kinds: Vec<Kind>,
    fields: Vec<String>,
    shortcuts: Shortcuts,
}

/// What is known of a language that spares work.
#[derive(Clone, Copy)]
pub(crate) struct Shortcuts {
    /// Whether a `string` with this text has no code in it. It is then kept as a leaf, which saves walking its parts.
    pub is_plain_string: fn(&str) -> bool,
    /// Whether `pieces` knows where to cut a long file.
    pub parses_in_pieces: bool,
}

impl Shortcuts {
    pub const NONE: Self = Self { is_plain_string: |_| false, parses_in_pieces: false };
}

struct Kind {
    name: String,
    named: bool,
    /// Comments and punctuation say nothing that the shape of the tree does not.
    dropped: bool,
    is_string: bool,
}

impl Grammar {
    pub fn new(language: tree_sitter::Language, shortcuts: Shortcuts) -> Self {
        let kinds = (0..language.node_kind_count() as u16).map(|id| {
            let name = language.node_kind_for_id(id).unwrap_or_default();
            let named = language.node_kind_is_named(id);
            let dropped = match named {
                true => name.ends_with("comment") || matches!(name, "line_continuation" | "string_end"),
                false => matches!(name, "(" | ")" | "[" | "]" | "{" | "}" | "," | ";" | "." | "\"" | "'" | "\n"),
            };
            Kind { name: name.to_owned(), named, dropped, is_string: named && name == "string" }
        });
        let fields = (0..=language.field_count() as u16).map(|id| language.field_name_for_id(id).unwrap_or_default());
        Self {
            kinds: kinds.collect(),
            fields: fields.map(str::to_owned).collect(),
            language: language.clone(),
            shortcuts,
        }
    }

    pub fn parse(&self, text: &str, only: Option<Range>) -> Option<tree_sitter::Tree> {
        self.parse_with(text, only, None)
    }

    /// `edited` is the tree of an earlier version, which has been told what differs.
    pub fn parse_with(
        &self,
        text: &str,
        only: Option<Range>,
        edited: Option<&tree_sitter::Tree>,
    ) -> Option<tree_sitter::Tree> {
        thread_local!(static PARSER: RefCell<Parser> = RefCell::new(Parser::new()));
        PARSER.with_borrow_mut(|parser| {
            parser.set_language(&self.language).ok()?;
            parser.set_included_ranges(only.as_slice()).ok()?;
            parser.parse(text, edited)
        })
    }

    pub fn has_made(&self, tree: &tree_sitter::Tree) -> bool {
        *tree.language() == self.language
    }

    /// Parses and discards: the baseline that extraction is timed against.
    pub fn parse_only(&self, text: &str) -> bool {
        self.parse(text, None).is_some()
    }
}

#[derive(Debug, PartialEq)]
struct Slot {
    kind: u16,
    field: u16,
    start: u32,
    end: u32,
    parent: u32,
    /// The index just past this node's descendants.
    after: u32,
}

pub(crate) struct Tree<'a> {
    grammar: &'a Grammar,
    text: &'a str,
    /// In pre-order.
    slots: Vec<Slot>,
    line_starts: &'a [u32],
    /// Lines are mostly asked for in order.
    line_last_asked: Cell<usize>,
    first_error: Option<u32>,
    macros: Macros,
}

#[derive(Debug)]
pub(crate) struct TooDeep;

/// Node kinds, as (parent, child), whose text the grammar leaves as tokens and that are worth parsing as code.
pub(crate) type Embedded = Option<(&'static str, &'static str)>;

const MAX_EMBEDDING: usize = 8;

impl<'a> Tree<'a> {
    pub fn parse(
        grammar: &'a Grammar,
        code: &'a Code<'_>,
        embedded: Embedded,
        last: Option<&mut LastParse>,
    ) -> Result<Self, TooDeep> {
        let Code { text, line_starts, first_error, .. } = code;
        let slots = Vec::with_capacity(text.len() / 6);
        let macros = embedded.map(|_| Macros::of(text)).unwrap_or_default();
        let mut tree = Self {
            grammar,
            text,
            slots,
            line_starts,
            line_last_asked: Cell::new(1),
            first_error: *first_error,
            macros,
        };
        if last.is_none() && grammar.shortcuts.parses_in_pieces && tree.parse_in_pieces(embedded)? {
            return Ok(tree);
        }
        let mut flatten = |root: tree_sitter::Node<'_>| tree.flatten(root, 0, embedded, 0);
        let flattened = match last {
            Some(last) => last.parse(grammar, text).map(|parsed| flatten(parsed.root_node())),
            None => read_tree(&grammar.language, text, None, flatten),
        };
        flattened.ok_or(TooDeep)??;
        Ok(tree)
    }

    fn flatten(
        &mut self,
        root: tree_sitter::Node<'_>,
        parent: u32,
        embedded: Embedded,
        nesting: usize,
    ) -> Result<(), TooDeep> {
        self.walk(root.walk(), vec![parent], root.has_error(), embedded, nesting)
    }

    /// Adds the nodes from the cursor on. `open` has a slot for each of its ancestors, after the root's parent.
    fn walk(
        &mut self,
        mut cursor: TreeCursor<'_>,
        mut open: Vec<u32>,
        may_have_errors: bool,
        embedded: Embedded,
        nesting: usize,
    ) -> Result<(), TooDeep> {
        loop {
            let node = cursor.node();
            let kind_id = node.kind_id();
            let kind = self.grammar.kinds.get(kind_id as usize);
            let mut end = node.end_byte() as u32;
            // The parser also mends a tree by making up a token, which has no width.
            let is_error = kind.is_none() || may_have_errors && node.is_missing();
            if is_error && nesting == 0 && self.first_error.is_none() {
                self.first_error = Some(self.line_at(node.start_byte() as u32));
            }
            if !kind.is_some_and(|kind| kind.dropped) {
                let index = self.slots.len() as u32;
                let parent = open[open.len() - 1];
                let start = node.start_byte() as u32;
                let field = cursor.field_id().map_or(0, u16::from);
                self.slots.push(Slot { kind: kind_id, field, start, end, parent, after: index + 1 });
                let is_plain_string = kind.is_some_and(|kind| kind.is_string)
                    && !(may_have_errors && node.has_error())
                    && (self.grammar.shortcuts.is_plain_string)(self.node(index).text());
                let has_parts = !is_plain_string && kind.is_none_or(|kind| kind.named) && node.child_count() > 0;
                let kinds = || (self.node(parent).kind(), self.node(index).kind());
                if embedded.is_some_and(|wanted| nesting < MAX_EMBEDDING && wanted == kinds()) {
                    if let Some(inner) = self.grammar.parse(self.text, Some(self.range(start, end))) {
                        self.flatten(inner.root_node(), index, embedded, nesting + 1)?;
                        self.slots[index as usize].after = self.slots.len() as u32;
                        self.expand_macro(index, embedded)?;
                    }
                } else if has_parts && cursor.goto_first_child() {
                    open.push(index);
                    if open.len() > MAX_DEPTH {
                        return Err(TooDeep);
                    }
                    continue;
                }
            }
            // Moving the cursor is most of the cost, so the text is asked first whether anything is left to find.
            while !may_have_errors && self.is_done_after(end, open[open.len() - 1]) || !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return Ok(());
                }
                let closed = open.pop().unwrap_or_default() as usize;
                self.slots[closed].after = self.slots.len() as u32;
                end = self.slots[closed].end;
            }
        }
    }

    /// Whether a node has nothing after a byte but a closing bracket, which would be dropped.
    fn is_done_after(&self, at: u32, node: u32) -> bool {
        let slot = &self.slots[node as usize];
        match self.text.as_bytes().get(at as usize..slot.end as usize) {
            Some([]) => true,
            Some([b')' | b']']) => {
                matches!(self.node(node).kind(), "argument_list" | "arguments" | "list" | "tuple" | "subscript")
            }
            _ => false,
        }
    }

    fn range(&self, start: u32, end: u32) -> Range {
        let point = |at: u32| {
            let row = self.line_at(at) as usize - 1;
            Point::new(row, (at - self.line_starts[row]) as usize)
        };
        Range { start_byte: start as usize, end_byte: end as usize, start_point: point(start), end_point: point(end) }
    }

    pub fn len(&self) -> u32 {
        self.slots.len() as u32
    }

    pub fn node(&self, index: u32) -> Node<'_> {
        Node { tree: self, index }
    }

    pub fn text(&self) -> &'a str {
        self.text
    }

    pub fn line_at(&self, byte: u32) -> u32 {
        let holds_it = |&line: &usize| {
            self.line_starts.get(line - 1..=line).is_some_and(|bounds| (bounds[0]..bounds[1]).contains(&byte))
        };
        let last = self.line_last_asked.get();
        let line =
            (last..last + 3).find(holds_it).unwrap_or_else(|| self.line_starts.partition_point(|&it| it <= byte));
        self.line_last_asked.set(line);
        line as u32
    }

    /// The code on each line of the file.
    pub fn lines(&self) -> impl Iterator<Item = &'a str> {
        let ends = self.line_starts.iter().skip(1).map(|&end| end as usize).chain([self.text.len()]);
        self.line_starts.iter().zip(ends).map(|(&start, end)| &self.text[start as usize..end])
    }

    pub fn first_error(&self) -> Option<u32> {
        self.first_error
    }
}
