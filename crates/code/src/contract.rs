//! What a definition asks of its callers, and what a call gives it, as the syntax alone tells.
//! Both are kept in a file's facts, so judging a call needs no source text.

use crate::facts::List;
use crate::name::Name;
use serde::{Deserialize, Serialize};

/// For a function, its signature. For a class, what building it takes; for a TypeScript interface, its fields.
#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
pub(crate) struct Contract {
    /// Without the receiver. `None` where the source does not show them, as for a class with a base.
    pub parameters: Option<Box<[Parameter]>>,
    pub result_type: Name,
    /// How many values it returns, where that is fixed.
    pub result_count: Option<u8>,
    pub visibility: Visibility,
    pub is_async: bool,
    /// A method with no body, or a class that need not implement such methods.
    pub is_abstract: bool,
    /// It says that a supertype has it too.
    pub is_override: bool,
    /// The decorators, or the declared type, that stand between it and its callers.
    pub wrappers: Option<Name>,
}

#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub(crate) struct Parameter {
    pub name: Box<str>,
    pub passing: Passing,
    pub is_required: bool,
    /// Its type as written, spaces aside.
    pub written_type: Name,
    pub plain_type: Option<Plain>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Passing {
    Position,
    Keyword,
    Either,
    OtherPositions,
    OtherKeywords,
}

/// The built-in types that can be told apart with no type checker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Plain {
    Text,
    Integer,
    Float,
    Boolean,
    /// A list, an array or a slice, of whatever.
    Sequence,
}

impl Plain {
    /// Whether no value passes for both.
    pub fn excludes(self, other: Self) -> bool {
        self != other && !(self.is_number() && other.is_number())
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Integer | Self::Float)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Visibility {
    #[default]
    Public,
    Crate,
    /// The module this many levels above its own, and all below that.
    Module(u8),
    Package,
    PackageAndSubclasses,
    Subclasses,
    /// The outermost class around it.
    Class,
    File,
}

/// Later arguments are counted, and their form is not kept.
pub(crate) const DESCRIBED_ARGUMENTS: usize = 6;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct CallShape {
    pub count: Count,
    pub positional: u8,
    pub arguments: [Argument; DESCRIBED_ARGUMENTS],
    /// A run of the file's `keywords`: the named arguments, or the keys of the argument that is an `Object`.
    pub keywords: List,
    pub is_awaited: bool,
    /// A build setting decides whether the call is made.
    pub is_in_some_builds: bool,
    pub result: ResultUse,
}

/// How far `positional` can be trusted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Count {
    /// It spreads a list, or is not written as a call.
    #[default]
    Open,
    Exact,
    /// In Go, one call's results can be all the arguments of another.
    OneCall,
    /// A JSX element, which passes its attributes as one object.
    Element,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Argument {
    #[default]
    Other,
    Variable,
    Literal(Plain),
    Object,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Keyword {
    pub name: Name,
    pub value: Argument,
}

/// What the caller does with the result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum ResultUse {
    #[default]
    Unclear,
    Ignored,
    /// Stored or passed on, as one value.
    Kept,
    /// Worked on at once, in a way that a promise of it would not allow.
    Operand,
    Unpacked(u8),
    /// Handed on as the caller's own result, of this many values where the language says.
    Returned(Option<u8>),
}

/// A call as a language describes it, before its keywords join those of the file.
#[derive(Default)]
pub(crate) struct DescribedCall {
    pub shape: CallShape,
    pub keywords: Vec<Keyword>,
}

impl DescribedCall {
    pub fn exact(result: ResultUse) -> Self {
        Self { shape: CallShape { count: Count::Exact, result, ..CallShape::default() }, keywords: Vec::new() }
    }

    pub fn push(&mut self, argument: Argument) {
        if let Some(slot) = self.shape.arguments.get_mut(usize::from(self.shape.positional)) {
            *slot = argument;
        }
        self.shape.positional = self.shape.positional.saturating_add(1);
    }

    pub fn push_maybe_named(&mut self, name: Option<&str>, value: Argument) {
        match name {
            Some(name) => self.push_keyword(name, value),
            None => self.push(value),
        }
    }

    pub fn push_keyword(&mut self, name: &str, value: Argument) {
        self.keywords.push(Keyword { name: Name::of(name), value });
    }
}

impl Parameter {
    /// A required one, passed by position.
    pub fn new(name: &str, written_type: &str, plain: fn(&str) -> Option<Plain>) -> Self {
        Self {
            name: name.into(),
            passing: Passing::Position,
            is_required: true,
            written_type: without_spaces(written_type),
            plain_type: plain(written_type),
        }
    }

    /// One that can be passed by name as well.
    pub fn nameable(self, has_default: bool) -> Self {
        Self { passing: Passing::Either, is_required: !has_default, ..self }
    }

    pub fn takes_the_rest(self, passing: Passing) -> Self {
        Self { passing, is_required: false, ..self }
    }

    pub fn has_position(&self) -> bool {
        matches!(self.passing, Passing::Position | Passing::Either)
    }

    pub fn has_keyword(&self) -> bool {
        matches!(self.passing, Passing::Keyword | Passing::Either)
    }
}

impl Contract {
    pub fn parameters(&self) -> &[Parameter] {
        self.parameters.as_deref().unwrap_or_default()
    }

    pub fn required_count(&self) -> usize {
        self.parameters().iter().filter(|it| it.is_required).count()
    }

    pub fn rest(&self, passing: Passing) -> Option<&Parameter> {
        self.parameters().iter().find(|it| it.passing == passing)
    }

    pub fn at_position(&self, position: usize) -> Option<&Parameter> {
        let own = self.parameters().iter().filter(|it| it.has_position()).nth(position);
        own.or_else(|| self.rest(Passing::OtherPositions))
    }

    pub fn at_keyword(&self, keyword: Name) -> Option<&Parameter> {
        if keyword == Name::TRAILING {
            return self.parameters().last();
        }
        let own = self.parameters().iter().find(|it| it.has_keyword() && Name::of(&it.name) == keyword);
        own.or_else(|| self.rest(Passing::OtherKeywords))
    }

    /// Whether every call that fitted `old` fits this too.
    pub fn accepts_all_of(&self, old: &Contract) -> bool {
        let keeps = |was: &Parameter, now: &Parameter| {
            let keeps_name = !was.has_keyword() || now.has_keyword() && now.name == was.name;
            keeps_name && now.written_type == was.written_type && (was.is_required || !now.is_required)
        };
        let mut positions = 0..;
        let mut taken = Vec::new();
        for was in old.parameters() {
            let now = match was.passing {
                Passing::Position | Passing::Either => positions.next().and_then(|at| self.at_position(at)),
                Passing::Keyword => self.at_keyword(Name::of(&was.name)),
                rest => self.rest(rest),
            };
            match now.filter(|now| keeps(was, now)) {
                Some(now) => taken.push(now),
                None => return false,
            }
        }
        let is_taken = |parameter: &Parameter| taken.iter().any(|it| std::ptr::eq(*it, parameter));
        self.parameters().iter().all(|it| !it.is_required || is_taken(it))
            && self.parameters.is_some() == old.parameters.is_some()
            && self.has_result_of(old)
            && self.wrappers == old.wrappers
            && (self.visibility == old.visibility || self.visibility == Visibility::Public)
    }

    /// Whether, at some position, no value would do for both.
    pub fn has_other_plain_types_than(&self, other: &Contract) -> bool {
        let pairs = self.parameters().iter().zip(other.parameters());
        let positional = pairs.take_while(|(mine, theirs)| mine.has_position() && theirs.has_position());
        positional.filter_map(|(mine, theirs)| mine.plain_type.zip(theirs.plain_type)).any(|(a, b)| a.excludes(b))
    }

    pub fn has_result_of(&self, old: &Contract) -> bool {
        let counts_differ = self.result_count.zip(old.result_count).is_some_and(|(now, was)| now != was);
        self.result_type == old.result_type && self.is_async == old.is_async && !counts_differ
    }
}

/// Formatters re-flow types, and add a comma when they do.
pub(crate) fn without_spaces(text: &str) -> Name {
    match text.contains(|letter: char| letter.is_whitespace()) {
        true => Name::of(&text.replace(|letter: char| letter.is_whitespace() || letter == ',' || letter == ';', "")),
        false => Name::of(text),
    }
}
