//! What an expression evaluates to: just enough of a type to find the target of a call.

use crate::facts::ExprId;
use crate::name::{Key, Name};
use crate::project::{DefRef, FileId};
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ExprRef {
    pub file: FileId,
    pub expr: ExprId,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Value {
    #[default]
    Unknown,
    /// Something from outside the project, by the last name that led to it.
    Library(Name),
    /// A path into the standard library, whose items the prelude may describe.
    Standard(Name),
    Module(Key),
    File(FileId),
    /// The type whose instances are the inner value.
    Type(Rc<Value>),
    Object(DefRef, Values),
    /// The receiver, which at a call stands for the caller's own, more exact type.
    This(DefRef),
    Super(DefRef),
    Param(ExprRef),
    Function(Rc<Function>),
    /// Parameter types, then the result.
    Signature(Values),
    Tuple(Values),
    Union(Values),
}

pub(crate) type Values = Rc<[Value]>;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Function {
    pub overloads: Vec<Overload>,
    /// Reached through the type and not an object, so a receiver may be among the arguments.
    pub through_type: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Overload {
    pub def: DefRef,
    pub bindings: Bindings,
    /// An extension function that has been given its receiver.
    pub is_bound: bool,
}

/// What type parameters, and the receiver, stand for.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Bindings {
    pub params: Vec<(ExprRef, Value)>,
    pub receiver: Option<Value>,
}

impl Bindings {
    pub fn get(&self, param: ExprRef) -> Option<&Value> {
        self.params.iter().find(|(bound, _)| *bound == param).map(|(_, value)| value)
    }
}

/// Values nest when containers hold containers; past this size they are no longer worth following.
const MAX_PARTS: usize = 400;

impl Value {
    pub fn object(def: DefRef) -> Self {
        Self::Object(def, Rc::default())
    }

    pub fn function(def: DefRef) -> Self {
        Self::of_overloads(vec![Overload { def, bindings: Bindings::default(), is_bound: false }])
    }

    pub fn of_overloads(overloads: Vec<Overload>) -> Self {
        Self::Function(Rc::new(Function { overloads, through_type: false }))
    }

    pub fn type_of(instance: Value) -> Self {
        match instance {
            Self::Unknown | Self::Library(_) => instance,
            _ => Self::Type(Rc::new(instance)),
        }
    }

    pub fn union(values: impl IntoIterator<Item = Value>) -> Self {
        let mut distinct: Vec<Value> = Vec::new();
        let mut some_unknown = false;
        for value in values {
            some_unknown |= !value.is_known();
            for member in value.alternatives() {
                if member.is_known() && !distinct.contains(member) {
                    distinct.push(member.clone());
                }
            }
        }
        match distinct.len() {
            // "A string, or who knows what" must not pass for a library value.
            _ if some_unknown && distinct.iter().all(Value::is_library) => Self::Unknown,
            0 | 1 => distinct.pop().unwrap_or_default(),
            _ => Self::Union(distinct.into()),
        }
    }

    pub fn alternatives(&self) -> &[Value] {
        match self {
            Self::Union(values) => values,
            single => std::slice::from_ref(single),
        }
    }

    pub fn is_known(&self) -> bool {
        !matches!(self, Self::Unknown)
    }

    pub fn is_library(&self) -> bool {
        matches!(self, Self::Library(_) | Self::Standard(_))
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Library(name) if name.is_among("None none null undefined"))
    }

    /// The `Cart` of `Cart | null`.
    pub fn without_null(&self) -> &Self {
        let mut others = self.alternatives().iter().filter(|it| !it.is_null());
        others.next().filter(|_| others.next().is_none()).unwrap_or(self)
    }

    /// The class of an object.
    pub fn class(&self) -> Option<DefRef> {
        match self {
            Self::Object(def, _) | Self::This(def) => Some(*def),
            _ => None,
        }
    }

    fn any_part(&self, test: &mut impl FnMut(&Value) -> bool) -> bool {
        test(self)
            || match self {
                Self::Type(inner) => inner.any_part(test),
                Self::Object(_, parts) | Self::Signature(parts) | Self::Tuple(parts) | Self::Union(parts) => {
                    parts.iter().any(|part| part.any_part(test))
                }
                Self::Function(function) => function.overloads.iter().any(|Overload { bindings, .. }| {
                    bindings.params.iter().map(|(_, value)| value).chain(&bindings.receiver).any(|v| v.any_part(test))
                }),
                _ => false,
            }
    }

    pub fn is_too_large(&self) -> bool {
        let mut parts = 0;
        self.any_part(&mut |_| {
            parts += 1;
            parts > MAX_PARTS
        })
    }

    pub fn has_params(&self) -> bool {
        self.any_part(&mut |part| matches!(part, Self::Param(_) | Self::Function(_)))
    }

    pub fn substitute(&self, bindings: &Bindings) -> Value {
        let each = |parts: &Values| -> Values { parts.iter().map(|part| part.substitute(bindings)).collect() };
        match self {
            Self::Param(param) => bindings.get(*param).unwrap_or(self).clone(),
            Self::This(_) => bindings.receiver.as_ref().unwrap_or(self).clone(),
            Self::Type(inner) => Self::type_of(inner.substitute(bindings)),
            Self::Object(def, args) if !args.is_empty() => Self::Object(*def, each(args)),
            Self::Signature(parts) => Self::Signature(each(parts)),
            Self::Tuple(parts) => Self::Tuple(each(parts)),
            Self::Union(parts) => Self::union(parts.iter().map(|part| part.substitute(bindings))),
            Self::Function(function) => {
                let mut function = Function::clone(function);
                for Overload { bindings: own, .. } in &mut function.overloads {
                    own.params.iter_mut().for_each(|(_, value)| *value = value.substitute(bindings));
                    let new: Vec<_> = bindings.params.iter().filter(|(param, _)| own.get(*param).is_none()).collect();
                    own.params.extend(new.into_iter().cloned());
                    own.receiver =
                        own.receiver.as_ref().map(|it| it.substitute(bindings)).or(bindings.receiver.clone());
                }
                Self::Function(function.into())
            }
            _ => self.clone(),
        }
    }
}
