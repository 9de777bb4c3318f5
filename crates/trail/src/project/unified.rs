//! A diff as text.

use crate::replay::history::GAP;
use similar::{Algorithm, DiffOp, capture_diff_slices};

const MAX_DIFF_LINES: usize = 600;

/// Hunks, from each side's lines and the number of its first.
pub fn unified((old, old_start): (Vec<&str>, usize), (new, new_start): (Vec<&str>, usize)) -> String {
    let mut lines: Vec<String> = Vec::new();
    for hunk in similar::group_diff_ops(capture_diff_slices(Algorithm::Patience, &old, &new), 3) {
        let first = &hunk[0];
        let last = &hunk[hunk.len() - 1];
        let from = first.old_range().start..last.old_range().end;
        let to = first.new_range().start..last.new_range().end;
        lines.push(format!("@@ -{},{} +{},{} @@", from.start + old_start, from.len(), to.start + new_start, to.len()));
        for operation in &hunk {
            let signed = |sign: char, side: &[&str]| {
                side.iter().map(|line| format!("{sign}{}", line.replace(GAP, "⋯"))).collect::<Vec<_>>()
            };
            if let DiffOp::Equal { .. } = operation {
                lines.extend(signed(' ', &old[operation.old_range()]));
            } else {
                lines.extend(
                    [signed('-', &old[operation.old_range()]), signed('+', &new[operation.new_range()])].concat(),
                );
            }
        }
    }
    if lines.len() > MAX_DIFF_LINES {
        let left_out = lines.split_off(MAX_DIFF_LINES).len();
        lines.push(format!("@@ {left_out} more lines @@"));
    }
    lines.into_iter().map(|line| sightline_model::text::shorten(&line, 500) + "\n").collect()
}
