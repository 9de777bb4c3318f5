//! What tokens leave out and no formatter alters: a comment's mark, lists, and brackets that change an order of work.

/// Operators that bind loosely, and those that would be worked out before them.
const PRECEDENCE: [(&[&str], &[&str]); 2] =
    [(&["+", "-"], &["*", "/", "%"]), (&["||", " or "], &["&&", " and ", "!", " not "])];

/// In a longer text, looking inside each pair of brackets would be slow.
const MAX_BYTES: usize = 2000;

#[derive(PartialEq)]
pub(crate) struct Grouping {
    is_comment: bool,
    /// Those that stand between words. A formatter may give the others a line of their own.
    square_brackets: usize,
    needed_round_brackets: usize,
}

impl Grouping {
    pub fn of(lines: &[String]) -> Self {
        let text = lines.iter().flat_map(|line| line.split_whitespace()).collect::<Vec<_>>().join(" ");
        let among_words = text.trim_matches(|letter: char| !letter.is_alphanumeric());
        Self {
            is_comment: ["#", "//", "/*"].iter().any(|mark| text.starts_with(mark)),
            square_brackets: among_words.matches('[').count(),
            needed_round_brackets: needed_round_brackets(&text[..text.floor_char_boundary(MAX_BYTES)]),
        }
    }
}

fn needed_round_brackets(text: &str) -> usize {
    // For each bracket that is open: its place, and what it holds outside other brackets.
    let mut open: Vec<(usize, String)> = Vec::new();
    let mut needed = 0;
    for (at, letter) in text.char_indices() {
        if letter == '(' {
            open.push((at, String::new()));
        } else if let Some((start, inside)) = open.pop_if(|_| letter == ')') {
            needed += usize::from(is_needed(&text[..start], &inside, &text[at + 1..]));
        } else if let Some((_, inside)) = open.last_mut() {
            inside.push(letter);
        }
    }
    needed
}

fn is_needed(before: &str, inside: &str, after: &str) -> bool {
    let is_beside = |operator: &&str| {
        [before, before.trim_end()].iter().any(|it| it.ends_with(operator))
            || [after, after.trim_start()].iter().any(|it| it.starts_with(operator))
    };
    PRECEDENCE.iter().any(|(loose, tight)| loose.iter().any(|it| inside.contains(it)) && tight.iter().any(is_beside))
}
