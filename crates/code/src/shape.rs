//! The structure of code without its names, so that a renamed copy looks the same.

use crate::graph::Symbol;
use crate::syntax::Tree;
use serde::{Deserialize, Serialize};

const RUN: usize = 4;

/// A sorted hash of each run of kinds of syntax node. Templates store these, so the recipe never changes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Shape(Vec<u32>);

impl Shape {
    pub fn size(&self) -> usize {
        self.0.len()
    }

    /// From 0 to 1: the share of their runs that both have, repeats counted.
    pub fn likeness(&self, other: &Self) -> f32 {
        let mut mine = 0;
        let mut theirs = 0;
        let mut shared = 0;
        while let Some((a, b)) = self.0.get(mine).zip(other.0.get(theirs)) {
            (mine, theirs, shared) =
                (mine + usize::from(a <= b), theirs + usize::from(b <= a), shared + usize::from(a == b));
        }
        shared as f32 / (self.size() + other.size() - shared).max(1) as f32
    }
}

impl Symbol<'_> {
    /// For a file, given its text: the shape of each of its `contents`, in their order.
    pub fn shapes(self, text: &str) -> Vec<Shape> {
        let code = self.code_in(text);
        let tree = code.as_ref().and_then(|code| Tree::parse(self.language().grammar(), code, None, None).ok());
        let hash = |bytes: &mut dyn Iterator<Item = u8>| {
            bytes.fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
        };
        let nodes = tree.iter().flat_map(|tree| tree.node(0).descendants());
        let kinds: Vec<(u32, u32)> =
            nodes.map(|node| (node.line(), hash(&mut node.kind().bytes().chain(node.role().bytes())))).collect();
        let shape = |symbol: Symbol<'_>| {
            let (first, last) = symbol.lines();
            let own = &kinds[kinds.partition_point(|it| it.0 < first)..kinds.partition_point(|it| it.0 <= last)];
            let mut runs: Vec<u32> =
                own.windows(RUN).map(|run| hash(&mut run.iter().flat_map(|it| it.1.to_le_bytes()))).collect();
            runs.sort_unstable();
            Shape(runs)
        };
        self.contents().map(shape).collect()
    }
}
