//! The part of sed, and of `perl -pe 's///'`, that agents use. Anything else fails to parse, and the edit is unknown.

use fancy_regex::Regex;
use std::iter::Peekable;
use std::str::Chars;

/// A script that makes a file this large has gone wrong, or is not worth following.
const MAX_OUTPUT_BYTES: usize = 16 << 20;

#[derive(Clone, Debug)]
pub(crate) struct Sed {
    commands: Vec<Command>,
    is_quiet: bool,
    /// The whole file is one record.
    slurps: bool,
    /// A file with no match for any of these is left as it is.
    required: Vec<Regex>,
}

#[derive(Clone, Debug)]
struct Command {
    from: Option<Address>,
    to: Option<Address>,
    negated: bool,
    verb: Verb,
}

#[derive(Clone, Debug)]
enum Address {
    Line(u32),
    Last,
    Plus(u32),
    Matching(Box<Regex>),
}

#[derive(Clone, Debug)]
enum Verb {
    Substitute {
        pattern: Box<Regex>,
        replacement: String,
        all: bool,
        print: bool,
    },
    Delete,
    Print,
    Quit,
    Append(String),
    Insert(String),
    Change(String),
    Read(String),
    /// Holds the position just after the block.
    Block(usize),
}

impl Sed {
    pub fn parse(script: &str, is_extended: bool, is_quiet: bool, cwd: &str) -> Option<Self> {
        Parser { rest: script.chars().peekable(), is_extended, is_perl: false, cwd }.commands().map(|commands| Self {
            commands,
            is_quiet,
            slurps: false,
            required: Vec::new(),
        })
    }

    pub fn parse_perl(script: &str, slurps: bool) -> Option<Self> {
        let commands =
            Parser { rest: script.chars().peekable(), is_extended: true, is_perl: true, cwd: "" }.commands()?;
        commands.iter().all(|it| matches!(it.verb, Verb::Substitute { .. })).then_some(Self {
            commands,
            is_quiet: false,
            slurps,
            required: Vec::new(),
        })
    }

    /// Limits the script to files that a search would list, in whichever syntax that took its pattern.
    pub fn only_where(mut self, pattern: &str) -> Option<Self> {
        let read = |is_extended| {
            Parser { rest: "".chars().peekable(), is_extended, is_perl: false, cwd: "" }.regex(pattern, "m")
        };
        self.required = [false, true].into_iter().filter_map(read).map(|regex| *regex).collect();
        (!self.required.is_empty()).then_some(self)
    }

    /// The lines printed, if the script prints one numbered range and does nothing else.
    pub fn printed_range(&self) -> Option<(u32, u32)> {
        let [Command { from: Some(Address::Line(first @ 1..)), to, negated: false, verb: Verb::Print }] =
            &self.commands[..]
        else {
            return None;
        };
        let last = match to {
            None => *first,
            Some(Address::Line(last)) => *last,
            Some(Address::Plus(more)) => first.saturating_add(*more),
            Some(Address::Last) => u32::MAX,
            Some(Address::Matching(_)) => return None,
        };
        self.is_quiet.then_some((*first, last))
    }

    pub fn run(&self, input: &str, read: &mut dyn FnMut(&str) -> Option<String>) -> Option<String> {
        if !self.required.is_empty() && !self.required.iter().any(|pattern| pattern.is_match(input).unwrap_or(false)) {
            return Some(input.to_owned());
        }
        let records: Vec<&str> =
            if self.slurps { vec![input.strip_suffix('\n').unwrap_or(input)] } else { input.lines().collect() };
        let mut output = String::new();
        let mut range_starts = vec![None; self.commands.len()];
        for (index, record) in records.iter().enumerate() {
            let place = (index as u32 + 1, index + 1 == records.len());
            let mut line = Some((*record).to_owned());
            let mut appended = String::new();
            let mut next = 0;
            let mut quits = false;
            while let (Some(command), Some(text), false) = (self.commands.get(next), &mut line, quits) {
                let is_selected = command.selects(text, place, &mut range_starts[next]) != command.negated;
                next += 1;
                match &command.verb {
                    Verb::Block(end) if !is_selected => next = *end,
                    _ if !is_selected => {}
                    Verb::Substitute { pattern, replacement, all, print } => {
                        if pattern.is_match(text.as_str()).ok()? {
                            *text =
                                pattern.try_replacen(text, usize::from(!all), replacement.as_str()).ok()?.into_owned();
                            output.extend([text.as_str(), "\n"].into_iter().filter(|_| *print));
                        }
                    }
                    Verb::Print => output.extend([text.as_str(), "\n"]),
                    Verb::Insert(more) => output += more,
                    Verb::Append(more) => appended += more,
                    Verb::Read(path) => appended += &read(path)?,
                    Verb::Change(new) => {
                        output.extend(Some(new.as_str()).filter(|_| range_starts[next - 1].is_none()));
                        line = None;
                    }
                    Verb::Delete => line = None,
                    Verb::Quit => quits = true,
                    Verb::Block(_) => {}
                }
                if output.len() + line.as_ref().map_or(0, String::len) > MAX_OUTPUT_BYTES {
                    return None;
                }
            }
            output.extend(line.iter().filter(|_| !self.is_quiet).flat_map(|line| [line.as_str(), "\n"]));
            output += &appended;
            if quits {
                break;
            }
        }
        Some(output)
    }
}

impl Command {
    /// `range_start` is the line on which the command's range opened, while it is open.
    fn selects(&self, text: &str, (number, is_last): (u32, bool), range_start: &mut Option<u32>) -> bool {
        let matches = |address: &Address, start: u32| match address {
            Address::Line(line) => number == *line,
            Address::Last => is_last,
            Address::Plus(more) => number >= start.saturating_add(*more),
            Address::Matching(pattern) => pattern.is_match(text).unwrap_or(false),
        };
        let (Some(from), Some(to)) = (&self.from, &self.to) else {
            return self.from.as_ref().is_none_or(|it| matches(it, 0));
        };
        // `0,/re/` is open before the first line, so that the first line can close it.
        let from_zero = (number == 1 && matches!(from, Address::Line(0))).then_some(0);
        let Some(start) = range_start.or(from_zero).or(matches(from, 0).then_some(number)) else { return false };
        let closes = match to {
            Address::Line(last) => number >= *last,
            Address::Matching(_) => number > start && matches(to, start),
            _ => matches(to, start),
        };
        *range_start = (!closes).then_some(start);
        true
    }
}

struct Parser<'a> {
    rest: Peekable<Chars<'a>>,
    is_extended: bool,
    is_perl: bool,
    cwd: &'a str,
}

impl Parser<'_> {
    fn take_while(&mut self, test: impl Fn(char) -> bool) -> String {
        std::iter::from_fn(|| self.rest.next_if(|&letter| test(letter))).collect()
    }

    fn commands(mut self) -> Option<Vec<Command>> {
        let (mut commands, mut blocks): (Vec<Command>, Vec<usize>) = Default::default();
        loop {
            self.take_while(|letter| letter.is_whitespace() || letter == ';');
            if self.rest.peek().is_none() {
                return blocks.is_empty().then_some(commands);
            } else if self.rest.next_if_eq(&'}').is_some() {
                let end = commands.len();
                commands[blocks.pop()?].verb = Verb::Block(end);
                continue;
            }
            let from = self.address()?;
            let to = if self.rest.next_if_eq(&',').is_some() { self.address()? } else { None };
            let negated = self.take_while(|letter| letter == ' ' || letter == '!').contains('!');
            let verb = match self.rest.next()? {
                's' => self.substitution()?,
                'd' => Verb::Delete,
                'p' => Verb::Print,
                'q' => Verb::Quit,
                'a' => Verb::Append(self.text()),
                'i' => Verb::Insert(self.text()),
                'c' => Verb::Change(self.text()),
                'r' => Verb::Read(crate::paths::resolve(self.cwd, self.take_while(|letter| letter != '\n').trim())),
                '{' => {
                    blocks.push(commands.len());
                    Verb::Block(0)
                }
                _ => return None,
            };
            commands.push(Command { from, to, negated, verb });
        }
    }

    /// The outer `None` is an error; the inner one, no address.
    fn address(&mut self) -> Option<Option<Address>> {
        self.take_while(|letter| letter == ' ');
        Some(Some(match self.rest.next_if(|letter| matches!(letter, '$' | '/' | '+')) {
            Some('$') => Address::Last,
            Some('+') => Address::Plus(self.take_while(|it| it.is_ascii_digit()).parse().ok()?),
            Some(delimiter) => {
                let pattern = self.delimited(delimiter)?;
                Address::Matching(self.regex(&pattern, "")?)
            }
            None => return Some(self.take_while(|it| it.is_ascii_digit()).parse().ok().map(Address::Line)),
        }))
    }

    fn delimited(&mut self, delimiter: char) -> Option<String> {
        let mut text = String::new();
        loop {
            match self.rest.next()? {
                end if end == delimiter => return Some(text),
                '\\' => match self.rest.next()? {
                    escaped if escaped == delimiter && !(self.is_extended && escaped == '|') => text.push(escaped),
                    escaped => text.extend(['\\', escaped]),
                },
                letter => text.push(letter),
            }
        }
    }

    /// The text of `a`, `i` and `c`, on the same line or after `\` and a line break.
    fn text(&mut self) -> String {
        self.take_while(|letter| letter == ' ');
        if self.rest.next_if_eq(&'\\').is_some() {
            self.rest.next_if_eq(&'\n');
        }
        let mut text = String::new();
        while let Some(letter) = self.rest.next_if(|&letter| letter != '\n') {
            text.extend(match (letter, (letter == '\\').then(|| self.rest.next())) {
                (_, Some(Some('n'))) => Some('\n'),
                (_, Some(Some('t'))) => Some('\t'),
                (_, Some(escaped)) => escaped,
                (plain, None) => Some(plain),
            });
        }
        text + "\n"
    }

    fn substitution(&mut self) -> Option<Verb> {
        let delimiter = self.rest.next()?;
        let pattern = self.delimited(delimiter)?;
        let written = self.delimited(delimiter)?;
        let flags = self.take_while(|letter| letter.is_ascii_alphanumeric());
        if !flags.chars().all(|flag| "gpiIsm1".contains(flag)) {
            return None;
        }
        let mut replacement = String::new();
        let mut letters = written.chars().peekable();
        while let Some(letter) = letters.next() {
            match (
                letter,
                letters.next_if(|next| letter == '\\' || letter == '$' && self.is_perl && next.is_ascii_digit()),
            ) {
                (_, Some(group @ '0'..='9')) => replacement += &format!("${{{group}}}"),
                (_, Some('n')) => replacement.push('\n'),
                (_, Some('t')) => replacement.push('\t'),
                (_, Some('U' | 'L' | 'u' | 'l')) => return None,
                ('&', None) if !self.is_perl => replacement += "${0}",
                (_, Some('$')) | ('$', None) => replacement += "$$",
                (plain, escaped) => replacement.push(escaped.unwrap_or(plain)),
            }
        }
        let modes: String = flags.to_lowercase().chars().filter(|flag| "ism".contains(*flag)).collect();
        Some(Verb::Substitute {
            pattern: self.regex(&pattern, &modes)?,
            replacement,
            all: flags.contains('g'),
            print: flags.contains('p'),
        })
    }

    /// In basic syntax `(` is a letter and `\(` opens a group; everywhere else it is the other way round.
    fn regex(&self, pattern: &str, modes: &str) -> Option<Box<Regex>> {
        let mut source = if modes.is_empty() { String::new() } else { format!("(?{modes})") };
        let mut letters = pattern.chars().peekable();
        let is_swapped = |letter: char| !self.is_extended && "(){}+?|".contains(letter);
        while let Some(letter) = letters.next() {
            let is_at_start = source.is_empty() || source.ends_with(['(', '|']) && !source.ends_with("\\(");
            match letter {
                '\\' => match letters.next()? {
                    '<' | '>' if !self.is_perl => source += "\\b",
                    escaped if is_swapped(escaped) || !escaped.is_ascii() => source.push(escaped),
                    escaped => source.extend(['\\', escaped]),
                },
                '[' if !self.is_perl => source += &bracket_expression(&mut letters)?,
                '^' if !self.is_extended && !is_at_start => source += "\\^",
                '*' if !self.is_extended && is_at_start => source += "\\*",
                '$' if !self.is_extended && letters.peek().is_some_and(|next| *next != '\\') => source += "\\$",
                plain if is_swapped(plain) => source.extend(['\\', plain]),
                plain => source.push(plain),
            }
        }
        Regex::new(&source).ok().filter(|_| !pattern.is_empty()).map(Box::new)
    }
}

/// Reads up to the closing bracket. Inside one, POSIX has no escapes, and a leading `]` is a letter.
fn bracket_expression(letters: &mut Peekable<Chars<'_>>) -> Option<String> {
    let mut class = String::from("[");
    class.extend(letters.next_if_eq(&'^'));
    class.extend(letters.next_if_eq(&']').map(|_| "\\]"));
    loop {
        match letters.next()? {
            ']' => return Some(class + "]"),
            '[' if letters.peek() == Some(&':') => {
                class.extend(['['].into_iter().chain(letters.by_ref().take_while(|it| *it != ']')).chain([']']))
            }
            '\\' if matches!(letters.peek(), Some('t' | 'n')) => class.push('\\'),
            special @ ('[' | '\\' | '&' | '~') => class.extend(['\\', special]),
            plain => class.push(plain),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scripts_do_what_sed_does() {
        for (script, expected) in [
            ("2s/)/, y)/", "a\nf(x, y)\nc[1]\n"),
            (r"s/c\[\([0-9]\)\]/&=\1$/", "a\nf(x)\nc[1]=1$\n"),
            (r"/f(/a\    one\ntwo", "a\nf(x)\n    one\ntwo\nc[1]\n"),
            ("$i\\\n  last", "a\nf(x)\n  last\nc[1]\n"),
            ("/a/,/x/d", "c[1]\n"),
            ("1,2c new", "new\nc[1]\n"),
            ("2,3{/c/!d;}", "a\nc[1]\n"),
            ("0,/[ac]/s/[ac]/z/", "z\nf(x)\nc[1]\n"),
            ("1r other", "a\nread\nf(x)\nc[1]\n"),
        ] {
            let output =
                Sed::parse(script, false, false, "/").unwrap().run("a\nf(x)\nc[1]\n", &mut |_| Some("read\n".into()));
            assert_eq!(output.unwrap(), expected, "{script}");
        }
    }

    #[test]
    fn what_is_not_understood_is_refused() {
        assert!(Sed::parse("N;s/a/b/", false, false, "/").is_none());
        assert!(Sed::parse("s/a/b", false, false, "/").is_none());
    }
}
