//! Which tests a runner's filter lets through.

use regex::RegexBuilder;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Filter {
    /// A regular expression, as `go test -run` and `jest -t` take.
    Pattern(String),
    /// Parts of names, joined by `and`, `or` and `not`, as `pytest -k` takes.
    Expression(String),
    /// By marks or tags, which the graph does not have.
    Opaque(String),
}

/// Takes a test's name and the path of its file, and says whether it runs.
pub(crate) type Matcher<'a> = Box<dyn Fn(&str, &str) -> bool + 'a>;

impl Filter {
    pub fn text(&self) -> &str {
        match self {
            Self::Pattern(text) | Self::Expression(text) | Self::Opaque(text) => text,
        }
    }

    pub(crate) fn matcher(&self) -> Matcher<'_> {
        match self {
            Self::Pattern(pattern) => {
                // What follows a slash picks subtests.
                let outer: Vec<&str> = pattern.split('|').map(|it| it.split('/').next().unwrap_or(it)).collect();
                let compiled = RegexBuilder::new(&outer.join("|")).size_limit(1 << 20).build().ok();
                Box::new(move |name, _| {
                    compiled
                        .as_ref()
                        .is_some_and(|it| it.is_match(name) || name.split('.').any(|part| it.is_match(part)))
                })
            }
            Self::Expression(expression) => Box::new(move |name, path| {
                let subject = format!("{path} {name}").to_lowercase();
                let spaced = expression.to_lowercase().replace('(', " ( ").replace(')', " ) ");
                any_holds(&mut spaced.split_whitespace().take(MAX_WORDS).peekable(), &subject)
            }),
            Self::Opaque(_) => Box::new(|_, _| false),
        }
    }
}

/// Bounds the depth of brackets too.
const MAX_WORDS: usize = 200;

type Words<'a> = std::iter::Peekable<std::iter::Take<std::str::SplitWhitespace<'a>>>;

fn any_holds(words: &mut Words<'_>, subject: &str) -> bool {
    let mut holds = all_hold(words, subject);
    while words.next_if_eq(&"or").is_some() {
        holds |= all_hold(words, subject);
    }
    holds
}

fn all_hold(words: &mut Words<'_>, subject: &str) -> bool {
    let mut holds = one_holds(words, subject);
    while words.next_if_eq(&"and").is_some() {
        holds &= one_holds(words, subject);
    }
    holds
}

fn one_holds(words: &mut Words<'_>, subject: &str) -> bool {
    match words.next() {
        Some("not") => !one_holds(words, subject),
        Some("(") => {
            let holds = any_holds(words, subject);
            words.next_if_eq(&")");
            holds
        }
        word => word.is_some_and(|word| subject.contains(word)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_expression_follows_not_and_or_and_brackets() {
        let selects =
            |text: &str| Filter::Expression(text.into()).matcher()("TestCart.test_total", "tests/test_shop.py");
        assert!(selects("total") && selects("Cart and not render") && selects("x or (shop and total)"));
        assert!(!selects("not total") && !selects("cart and render") && !selects("not (x or shop)"));
    }

    #[test]
    fn a_pattern_is_held_against_the_test_and_not_its_subtests() {
        let selects = |text: &str| Filter::Pattern(text.into()).matcher()("TestTotal", "a_test.go");
        assert!(selects("Total") && selects("^TestTotal$/empty") && selects("TestX|TestT"));
        assert!(!selects("^Total") && !selects("("));
    }
}
