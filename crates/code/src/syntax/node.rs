//! One node of a flattened tree, and the ways from it to others.

use super::{Slot, Tree};

#[derive(Clone, Copy)]
pub(crate) struct Node<'t> {
    pub(super) tree: &'t Tree<'t>,
    pub index: u32,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl<'t> Node<'t> {
    fn slot(self) -> &'t Slot {
        &self.tree.slots[self.index as usize]
    }

    pub fn kind(self) -> &'t str {
        self.tree.grammar.kinds.get(self.slot().kind as usize).map_or("ERROR", |kind| &kind.name)
    }

    pub fn is_named(self) -> bool {
        self.tree.grammar.kinds.get(self.slot().kind as usize).is_none_or(|kind| kind.named)
    }

    /// The field under which its parent holds it, or "".
    pub fn role(self) -> &'t str {
        &self.tree.grammar.fields[self.slot().field as usize]
    }

    pub fn start(self) -> u32 {
        self.slot().start
    }

    pub fn end(self) -> u32 {
        self.slot().end
    }

    pub fn after(self) -> u32 {
        self.slot().after
    }

    pub fn line(self) -> u32 {
        self.tree.line_at(self.start())
    }

    pub fn text(self) -> &'t str {
        self.tree.text.get(self.start() as usize..self.end() as usize).unwrap_or_default()
    }

    /// The root is its own parent.
    pub fn parent(self) -> Node<'t> {
        self.tree.node(self.slot().parent)
    }

    pub fn ancestors(self) -> impl Iterator<Item = Node<'t>> {
        std::iter::successors(Some(self), |node| (node.index != 0).then(|| node.parent())).skip(1)
    }

    /// Children, keywords and operators included.
    pub fn tokens(self) -> impl Iterator<Item = Node<'t>> {
        let tree = self.tree;
        let end = self.after();
        let at = move |index: u32| (index < end).then(|| tree.node(index));
        std::iter::successors(at(self.index + 1), move |node| at(node.after()))
    }

    pub fn children(self) -> impl Iterator<Item = Node<'t>> {
        self.tokens().filter(|node| node.is_named())
    }

    pub fn descendants(self) -> impl Iterator<Item = Node<'t>> {
        (self.index + 1..self.after()).map(move |index| self.tree.node(index))
    }

    /// What comes after it inside its parent, at any depth.
    pub fn following(self) -> impl Iterator<Item = Node<'t>> {
        (self.after()..self.parent().after()).map(move |index| self.tree.node(index))
    }

    /// What comes before it in the file, at any depth, nearest first.
    pub fn preceding(self) -> impl Iterator<Item = Node<'t>> {
        (0..self.index).rev().map(move |index| self.tree.node(index))
    }

    pub fn root(self) -> Node<'t> {
        self.tree.node(0)
    }

    pub fn is_leaf(self) -> bool {
        self.after() == self.index + 1
    }

    /// All of the file that stands before it, comments included.
    pub fn text_before(self) -> &'t str {
        self.tree.text.get(..self.start() as usize).unwrap_or_default()
    }

    /// The text of the line before the one on which it starts.
    pub fn line_above(self) -> &'t str {
        let starts = &self.tree.line_starts[..self.line() as usize];
        let [.., above, own] = *starts else { return "" };
        &self.tree.text[above as usize..own as usize]
    }

    pub fn first(self) -> Option<Node<'t>> {
        self.children().next()
    }

    pub fn last(self) -> Option<Node<'t>> {
        self.children().last()
    }

    /// Inlined, the role is a constant, and is compared without a call.
    #[inline]
    pub fn get(self, role: &str) -> Option<Node<'t>> {
        self.tokens().find(|node| node.role() == role)
    }

    pub fn all(self, role: &'static str) -> impl Iterator<Item = Node<'t>> {
        self.children().filter(move |node| node.role() == role)
    }

    /// The children of the child in `role`.
    pub fn inside(self, role: &str) -> impl Iterator<Item = Node<'t>> + use<'t> {
        self.get(role).into_iter().flat_map(Node::children)
    }

    pub fn child(self, kind: &str) -> Option<Node<'t>> {
        self.tokens().find(|node| node.kind() == kind)
    }

    pub fn each(self, kind: &'static str) -> impl Iterator<Item = Node<'t>> {
        self.children().filter(move |node| node.kind() == kind)
    }

    /// The children of the child of that kind.
    pub fn within(self, kind: &str) -> impl Iterator<Item = Node<'t>> + use<'t> {
        self.child(kind).into_iter().flat_map(Node::children)
    }

    /// The next child of its parent, keywords and operators included.
    pub fn next(self) -> Option<Node<'t>> {
        self.following().next()
    }

    /// The first node after its end, at any level.
    pub fn beyond(self) -> Option<Node<'t>> {
        (self.after() < self.tree.len()).then(|| self.tree.node(self.after()))
    }

    /// The node after the keyword or operator.
    pub fn behind(self, token: &str) -> Option<Node<'t>> {
        self.child(token)?.next()
    }

    pub fn has(self, kind: &str) -> bool {
        self.child(kind).is_some()
    }

    pub fn text_of(self, role: &str) -> &'t str {
        self.get(role).map_or("", Node::text)
    }

    pub fn previous(self) -> Option<Node<'t>> {
        let mut node = self.tree.node(self.index.checked_sub(1)?);
        let parent = self.slot().parent;
        while node.index != parent && node.slot().parent != parent {
            node = node.parent();
        }
        (node.index != parent).then_some(node)
    }

    /// The content of a string literal.
    pub fn unquoted(self) -> &'t str {
        let text = self.text();
        let opening = text.find(['"', '\'', '`']).unwrap_or(0);
        text[opening..].trim_matches(['"', '\'', '`'])
    }
}
