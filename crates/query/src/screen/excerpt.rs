//! Lines of a file, highlighted.

use sightline_code::Token;
use sightline_model::text::shorten;
use sightline_screen::panels::{Excerpt, LineMark, SourceLine, SourceSpan};

const MAX_LINES: usize = 400;
const MAX_LINE_LETTERS: usize = 300;

struct Line<'a> {
    number: u32,
    /// In bytes, from the start of the file.
    start: usize,
    text: &'a str,
}

pub(super) fn excerpt(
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
        spans: spans(line.text, line.start - top.start, &tokens),
    };
    Excerpt { lines: shown.iter().map(highlighted).collect(), lines_left_out: wanted.count() }
}

/// `start` is where the line stands in the text that `tokens` are of.
fn spans(line: &str, start: usize, tokens: &[Token]) -> Vec<SourceSpan> {
    let plain = |text: &str| SourceSpan { token: None, text: text.into() };
    if line.len() > MAX_LINE_LETTERS {
        return vec![plain(&shorten(line, MAX_LINE_LETTERS))];
    }
    let later = &tokens[tokens.partition_point(|it| it.bytes.end <= start)..];
    let mut spans = Vec::new();
    let mut done = 0;
    for token in later.iter().take_while(|it| it.bytes.start < start + line.len()) {
        let from = token.bytes.start.saturating_sub(start).max(done);
        let to = (token.bytes.end - start).min(line.len());
        spans.push(plain(&line[done..from]));
        spans.push(SourceSpan { token: Some(token.kind.into()), text: line[from..to].into() });
        done = to;
    }
    spans.push(plain(&line[done..]));
    spans.retain(|span| !span.text.is_empty());
    spans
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
