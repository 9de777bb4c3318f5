//! Hashes that tell a change of signature from one of the body, and both from layout and comments.

use super::Builder;
use super::results::Results;
use crate::facts::{DefId, Flags};
use crate::name::{Key, Name};
use crate::syntax::Node;

/// Covers a symbol's own code: the symbols nested in it have their own.
#[derive(Clone, Debug, Default)]
pub(crate) struct Fingerprint {
    pub signature: Key,
    pub body: Key,
    pub results: Results,
    /// Its own lines as written, blank ones and indentation aside.
    pub text: Key,
    /// Sorted hashes of each pair of neighbouring tokens, for measuring similarity.
    pub shingles: Vec<u64>,
}

pub(super) fn of(builder: &Builder<'_>, left_out: &[(u32, Name)]) -> Vec<Fingerprint> {
    let tree = builder.tree;
    let facts = &builder.facts;
    let mut prints = vec![Fingerprint::default(); facts.defs.len()];
    let lines: Vec<&str> = tree.lines().collect();
    let mut node_owner = vec![DefId::FILE; tree.len() as usize];
    let mut line_owner = vec![DefId::FILE; lines.len()];
    for id in facts.def_ids().skip(1).filter(|&id| facts.def(id).is(Flags::SYMBOL)) {
        let outer = builder.place(id).outer;
        let def = facts.def(id);
        node_owner[outer.index as usize..outer.after() as usize].fill(id);
        let end = (def.end_line as usize).min(lines.len());
        if def.kind.is_callable() {
            prints[id.0 as usize].results = Results::of(builder.place(id));
        }
        line_owner[(def.start_line as usize - 1).min(end)..end].fill(id);
    }
    for &(line, piece) in left_out {
        let print = &mut prints[line_owner[line as usize - 1].0 as usize];
        print.body = print.body.child(piece);
        print.text = print.text.child(piece);
    }
    for (line, owner) in lines.iter().zip(line_owner) {
        let print = &mut prints[owner.0 as usize];
        // The comment above a method belongs to that method's change, not to its class.
        let is_remark = line.trim_start().starts_with(['#', '/', '*']) && !facts.def(owner).kind.is_callable();
        if !line.trim().is_empty() && !is_remark {
            print.text = print.text.child(Name::of(line.trim()));
        }
    }

    let mut depths = vec![0_u64; tree.len() as usize];
    let mut last_token = vec![Name::default(); facts.defs.len()];
    let mut index = 1;
    while index < tree.len() {
        let node = tree.node(index);
        let owner = node_owner[index as usize];
        let place = builder.place(owner);
        let is_text = node.after() == index + 1 || matches!(node.kind(), "string_content" | "format_specifier");
        let is_left_out = (builder.language.is_documentation)(node) || node.is_macro_body();
        index = if is_text || is_left_out { node.after() } else { index + 1 };
        let is_grouping = node.kind() == "parenthesized_expression";
        if node != place.outer {
            depths[node.index as usize] = depths[node.parent().index as usize] + u64::from(!is_grouping);
        }
        if is_left_out || is_grouping || Some(node) == place.name || node == place.outer {
            continue;
        }
        let token = if is_text { token_of(node) } else { Name::of(node.kind()) };
        let print = &mut prints[owner.0 as usize];
        let in_header = node.start() >= place.node.start() && node.end() <= place.body_range().start;
        // No caller can tell what a Go method calls its receiver.
        let in_header = in_header && !(node.role() == "name" && node.parent().parent().role() == "receiver");
        let part =
            if in_header && facts.def(owner).kind.is_callable() { &mut print.signature } else { &mut print.body };
        *part = part.child(token).mix(depths[node.index as usize]);
        if is_text {
            let previous = std::mem::replace(&mut last_token[owner.0 as usize], token);
            print.shingles.push(Key(previous.0).child(token).0);
        }
    }
    for print in &mut prints {
        print.shingles.sort_unstable();
        print.shingles.dedup();
    }
    prints
}

fn token_of(node: Node<'_>) -> Name {
    match node.kind() {
        // Formatters change the quotes, and re-flow JSX.
        "string_start" => Name::of(node.text().trim_end_matches(['"', '\''])),
        "string" => {
            let quote = node.text().get(..1).unwrap_or_default();
            Name::of(node.text().trim_start_matches(quote).trim_end_matches(quote))
        }
        "jsx_text" => Name::of(&node.text().split_whitespace().collect::<String>()),
        "string_content" | "string_fragment" => Name::of(node.text()),
        // A list or block with nothing in it but punctuation and comments.
        _ if node.is_named() && node.text().starts_with(['(', '{', '[']) && !node.kind().contains("content") => {
            Name::of(node.kind())
        }
        _ => Name::of(node.text()),
    }
}
