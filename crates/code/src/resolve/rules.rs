//! Why an edge exists, and how far to trust it.

macro_rules! rules {
    ($($rule:ident $reason:literal $confidence:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Rule { $($rule,)* }

        impl Rule {
            pub fn reason(self) -> &'static str {
                match self { $(Self::$rule => $reason,)* }
            }

            /// Follows the precision that `cargo xtask bench` measures for the rule. Rules that the answer
            /// keys cannot judge stay below the confident mark.
            pub fn confidence(self) -> f32 {
                match self { $(Self::$rule => $confidence,)* }
            }
        }
    };
}

rules! {
    SameFile "same file" 0.99,
    Import "import" 0.99,
    SamePackage "same package" 0.99,
    ModuleMember "module member" 0.99,
    StaticMember "static member" 0.99,
    OwnReceiver "own receiver" 0.99,
    Supertype "supertype" 0.99,
    DeclaredType "declared type" 0.99,
    Constructed "constructed object" 0.99,
    FieldType "field type" 0.99,
    ReturnType "return type" 0.99,
    VariableType "variable type" 0.98,
    ElementType "element type" 0.98,
    ClosureParameter "closure parameter" 0.98,
    MethodOf "method of the type" 1.0,
    Inherits "inherits" 0.99,
    Overrides "overrides" 0.99,
    MethodSet "has the interface's methods" 0.9,
    Callback "callback" 0.9,
    Task "queued task" 0.9,
    Fixture "pytest fixture" 0.75,
    Property "property read" 0.75,
    FunctionValue "function value" 0.75,
    OneOfSeveral "one of several values" 0.7,
    ScopeOnly "scope, without type checking" 0.7,
    StoredInField "function stored in the field" 0.7,
    Signal "subscriber of the signal" 0.7,
    Request "request to the route" 0.7,
    MatchesInterface "has the methods of the interface called" 0.5,
    UsedAsValue "used as a value" 0.9,
    UniqueMethodName "only method of that name" 0.5,
    ModuleAsValue "module used as a value" 0.5,
    UsedBefore "used it before the change" 0.99,
    Corrected "added by a person" 1.0,
    SameName "same name, unknown receiver" 0.2,
}

impl Rule {
    /// The call does not name its target, or names it through something that may stand for others.
    pub fn is_dynamic(self) -> bool {
        use Rule::*;
        let is_handed_over = matches!(self, StoredInField | Signal | Request | MatchesInterface);
        is_handed_over || matches!(self, FunctionValue | OneOfSeveral | ModuleAsValue | UniqueMethodName)
    }
}
