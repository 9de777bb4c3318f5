//! Lines of a file, highlighted.

use sightline_screen::panels::{Excerpt, LineMark, SourceLine};

const MAX_LINES: usize = 400;

struct Line<'a> {
    number: u32,
    /// In bytes, from the start of the file.
    start: usize,
    text: &'a str,
}

pub(crate) fn excerpt(
    path: &str,
    text: &str,
    (first, last): (u32, u32),
    mark: impl Fn(u32) -> Option<LineMark>,
) -> Excerpt {
    let lines = (1..).zip(text.split_inclusive('\n')).scan(0, |end, (number, line)| {
        Some(Line { number, start: std::mem::replace(end, *end + line.len()), text: line.trim_end() })
    });
    let mut wanted = lines.filter(|line| (first..=last).contains(&line.number));
    let shown: Vec<Line<'_>> = wanted.by_ref().take(MAX_LINES).collect();
    let Some((top, bottom)) = shown.first().zip(shown.last()) else { return Excerpt::default() };
    // A symbol is highlighted on its own, since parsing all of a long file takes longer than the rest of the page.
    let tokens = sightline_code::highlight(path, &text[top.start..bottom.start + bottom.text.len()], 0..usize::MAX);
    let highlighted = |line: &Line<'_>| SourceLine {
        number: line.number,
        mark: mark(line.number),
        spans: sightline_diff::spans(line.text, line.start - top.start, &tokens, &[]),
    };
    Excerpt { lines: shown.iter().map(highlighted).collect(), lines_left_out: wanted.count() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_spell_their_lines_even_where_a_token_crosses_them() {
        let text = "import os\r\ndef f():\r\n    return \"\"\"é\r\n    b\"\"\"\r\nx = 1\r\n";
        let found = excerpt("a.py", text, (2, 4), |line| (line == 3).then_some(LineMark::Seen));
        let spelled = |line: &SourceLine| line.spans.iter().map(|it| it.text.as_str()).collect::<String>();
        assert!(found.lines.iter().map(spelled).eq(text.lines().skip(1).take(3)));
        assert_eq!(found.lines[0].spans[0].token.as_deref(), Some("keyword"));
        assert_eq!(found.lines[2].spans[0].token.as_deref(), Some("string"));
        assert!(found.lines.iter().map(|it| it.mark).eq([None, Some(LineMark::Seen), None]));
    }
}
