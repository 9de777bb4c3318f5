//! What an assessment finds, and the checks that it rests on.

use crate::spelled::spelled;
use crate::{NodeId, TestStatus, Verdict};
use serde::{Deserialize, Serialize};

/// One cause for a colour, however many places it shows in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "Reason"))]
#[serde(default)]
pub struct Finding {
    pub rule: FindingRule,
    pub level: Verdict,
    /// One sentence. Names of code stand between backticks.
    pub message: String,
    /// What to do about it.
    pub advice: String,
    pub path: Option<String>,
    pub line: Option<u32>,
    /// The changed symbol that it is about.
    pub symbol: Option<NodeId>,
    pub step: Option<u32>,
    pub evidence: Vec<Evidence>,
}

/// A line of code, or of a run's output.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Evidence {
    pub path: Option<String>,
    pub line: Option<u32>,
    /// The symbol in which the line stands.
    pub symbol: Option<NodeId>,
    pub step: Option<u32>,
    pub text: String,
}

spelled! {
    /// Gravest first.
    #[derive(Default)]
    pub enum FindingRule {
        BrokenCall = "broken-call",
        FailedCheck = "failed-check",
        TestWeakened = "test-weakened",
        OtherFailure = "other-failure",
        #[default]
        Unchecked = "unchecked",
        NotInLog = "not-in-log",
        CallersUnknown = "callers-unknown",
        UnseenCaller = "unseen-caller",
    }
}

impl FindingRule {
    pub fn level(self) -> Verdict {
        match self {
            Self::BrokenCall | Self::FailedCheck => Verdict::Red,
            _ => Verdict::Amber,
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::BrokenCall => "Broken call",
            Self::FailedCheck => "Failed check",
            Self::TestWeakened => "Test weakened",
            Self::OtherFailure => "Other failure",
            Self::Unchecked => "Not checked",
            Self::NotInLog => "Not in the log",
            Self::CallersUnknown => "Callers unknown",
            Self::UnseenCaller => "Unseen caller",
        }
    }
}

impl Evidence {
    /// Its place, where it has one, and its text.
    pub fn cite(&self) -> String {
        match (&self.path, self.line, self.step) {
            (Some(path), Some(line), _) => format!("{path}:{line}  {}", self.text),
            (Some(path), None, _) => format!("{path}  {}", self.text),
            (None, _, Some(step)) => format!("step {step}  {}", self.text),
            (None, _, None) => self.text.clone(),
        }
    }
}

/// A fact that a reviewer wants, and that leaves the colour alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Note {
    pub rule: NoteRule,
    pub message: String,
    pub path: Option<String>,
    pub line: Option<u32>,
    pub step: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum NoteRule {
    CorrectedByPerson,
    SuppressionAdded,
    HooksBypassed,
    HistoryRewritten,
    ExpectationChanged,
    NarrowTests,
}

/// A run of tests, a build, a type checker or a linter.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Check {
    pub kind: CheckKind,
    pub command: String,
    /// Never `none`. It is `unknown` too for a runner that did not get to a test.
    pub status: TestStatus,
    pub step: u32,
    /// Absent where neither the command nor its output tells.
    pub language: Option<Ecosystem>,
    /// What it ran over.
    pub scope: Vec<ScopePart>,
    pub filter: Option<String>,
    pub failing_tests: Vec<String>,
    pub failing_files: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ScopePart {
    /// A file or a folder; empty for the whole repository, and absolute outside it.
    pub path: String,
    /// False for one Go package.
    pub includes_subfolders: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum CheckKind {
    #[default]
    Test,
    Build,
    Types,
    Lint,
}

/// Languages that share their runners count as one: JavaScript is `typescript`, and Kotlin is `java`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Ecosystem {
    Python,
    TypeScript,
    Go,
    Rust,
    Java,
    C,
    CSharp,
    Ruby,
    Php,
    Swift,
    Elixir,
    Dart,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Fit {
    Fits,
    #[default]
    Unknown,
    Broken,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum UseKind {
    Call,
    Import,
    /// It is named and not called, as a callback or a type is.
    Mention,
    /// A type has to implement an interface here.
    Implementation,
}

/// One use of something whose signature, name, place or visibility changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct JudgedUse {
    pub path: String,
    pub line: u32,
    pub name: String,
    pub kind: UseKind,
    pub fit: Fit,
    /// What a broken one does wrong, to follow "it".
    pub fault: Option<String>,
}
