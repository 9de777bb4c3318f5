//! Whether each use of something that changed still fits. It is `Broken` only if it fitted before, the code on
//! both sides parses, and the syntax leaves no doubt.

mod arguments;
mod calls;
mod choices;
mod comparison;
mod displaced;
mod position;
mod retyped;

pub(crate) use arguments::miscount;
pub(crate) use comparison::{Versions, compare_file, describe_lapse};
use sightline_model::text::count;
use sightline_model::{NodeId, RepositoryId, SymbolKind, UseKind};

/// A call, import or other use, in the code as it is now.
#[derive(Clone, Debug, PartialEq)]
pub struct Use {
    pub kind: UseKind,
    /// The symbol or file in which it is written.
    pub owner: Definition,
    pub line: u32,
    pub name: String,
    /// What it reached before the change; absent for a new use, and for a constant or a module.
    pub was: Option<Definition>,
    pub target: Option<Definition>,
    pub standing: Standing,
    /// Its standing may turn on a type that is declared anywhere in the project.
    pub(crate) rests_on_declarations: bool,
}

/// Names a symbol, in the terms of `CodeGraph::find`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Definition {
    pub path: String,
    pub kind: SymbolKind,
    pub qualified_name: String,
    pub overload: u32,
}

impl Definition {
    pub fn id(&self, repository: &RepositoryId) -> NodeId {
        NodeId::symbol(repository, &self.path, self.kind, &self.qualified_name, self.overload)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Standing {
    Fits,
    Unknown,
    Broken(Fault),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    Gone,
    Hidden,
    GoneFromSomeBuilds,
    TooFewArguments {
        given: usize,
        needed: usize,
    },
    TooManyArguments {
        given: usize,
        room: usize,
    },
    Lacks(String),
    /// Empty if the name is not known.
    NoSuchParameter(String),
    PassedTwice(String),
    WrongType {
        parameter: String,
    },
    /// The parameters have moved up or down under an argument.
    Displaced {
        meant_for: String,
        parameter: String,
    },
    WrongReceiver,
    ResultCount {
        taken: u8,
        given: u8,
    },
    NotAwaited,
    NothingToAwait,
    NotImplemented {
        class: String,
        interface: String,
        method: String,
    },
}

/// What the use does wrong, to follow "it".
impl std::fmt::Display for Fault {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Gone => write!(out, "names something that is no longer there"),
            Self::Hidden => write!(out, "names something that is no longer visible from there"),
            Self::GoneFromSomeBuilds => write!(out, "is made in every build, and finds its function in just some"),
            Self::TooFewArguments { given, needed } => {
                write!(out, "passes {}, and needs {needed}", count(*given, "argument"))
            }
            Self::TooManyArguments { given, room } => {
                write!(out, "passes {}, and there is room for {room}", count(*given, "argument"))
            }
            Self::Lacks(name) => write!(out, "lacks the required `{name}`"),
            Self::NoSuchParameter(name) if name.is_empty() => write!(out, "passes a name that is not a parameter"),
            Self::NoSuchParameter(name) => write!(out, "passes `{name}`, which is not a parameter"),
            Self::PassedTwice(name) => write!(out, "passes `{name}` twice"),
            Self::WrongType { parameter } => write!(out, "passes the wrong type for `{parameter}`"),
            Self::Displaced { meant_for, parameter } => {
                write!(out, "passes as `{parameter}` what it meant for `{meant_for}`")
            }
            Self::WrongReceiver => write!(out, "takes an instance method for a static one, or the reverse"),
            Self::ResultCount { taken, given } => write!(out, "takes {}, and gets {given}", count(*taken, "result")),
            Self::NotAwaited => write!(out, "uses the result without awaiting it"),
            Self::NothingToAwait => write!(out, "awaits a result that is no longer async"),
            Self::NotImplemented { class, interface, method } => {
                write!(out, "needs `{class}` to implement `{interface}`, and the two disagree on `{method}`")
            }
        }
    }
}

impl Standing {
    fn rank(&self) -> u8 {
        match self {
            Self::Fits => 0,
            Self::Unknown => 1,
            Self::Broken(_) => 2,
        }
    }

    fn worse(self, other: Self) -> Self {
        if other.rank() > self.rank() { other } else { self }
    }

    /// For when the evidence of a break is not to be trusted.
    pub fn at_most_unknown(self) -> Self {
        if let Self::Broken(_) = self { Self::Unknown } else { self }
    }
}
