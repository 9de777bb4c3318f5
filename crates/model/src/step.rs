//! A step: one tool call, told as a sentence.

use crate::spelled::spelled;
use crate::{ActionKind, ChangeKind, Extent, NodeId, StepId, TestStatus};
use serde::{Deserialize, Serialize};

/// A row of the timeline.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Step {
    pub number: u32,
    pub id: StepId,
    pub turn: u32,
    pub kind: ActionKind,
    pub outcome: Outcome,
    /// Names of code stand between backticks.
    pub sentence: String,
    /// A short aside: hits, lines changed or duration.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub note: String,
    /// The step that started the subagent which made this call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<u32>,
    /// Replayed from the session that this one was forked from.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub inherited: bool,
    /// The agent's context was compacted just before this step.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub after_compaction: bool,
}

/// What is shown of a step when it is selected.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct StepDetail {
    pub tool: String,
    pub time: Option<String>,
    pub why: Option<Why>,
    pub conclusion: Option<String>,
    /// From the agent's words around this step: what it meant to do, what else it weighed, and what it found.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub intentions: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub alternatives: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<String>,
    /// The code that its words name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mentions: Vec<Mention>,
    /// Why an edit is taken for a fix or a refactoring.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<String>,
    pub input: String,
    /// The start and end of a long output.
    pub output: String,
    pub tests: Option<TestRun>,
    /// What the step was about, most telling first.
    pub targets: Vec<Target>,
    pub changes: Vec<StepChange>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Target {
    pub id: NodeId,
    pub name: String,
    pub path: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct StepChange {
    pub target: Target,
    pub change: ChangeKind,
    pub extent: Extent,
    /// Unified hunks; absent when the edit could not be replayed.
    pub diff: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TestRun {
    pub status: TestStatus,
    pub passed: Option<u32>,
    pub failed: Option<u32>,
}

spelled! {
    #[derive(Default)]
    pub enum Outcome {
        #[default]
        Ok = "ok",
        Failed = "failed",
        /// No result has arrived, or none ever did.
        Unanswered = "unanswered",
    }
}

/// The best available explanation of an action, and where it was found.
#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Why {
    pub text: String,
    pub source: WhySource,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum WhySource {
    Reasoning,
    EarlierStatement,
    PlanItem,
    ClosingSummary,
    CommitMessage,
    Prompt,
}

impl WhySource {
    pub fn explain(self) -> &'static str {
        match self {
            Self::Reasoning => "the agent, at this step",
            Self::EarlierStatement => "the agent, earlier in the turn",
            Self::PlanItem => "the current plan item",
            Self::ClosingSummary => "the agent's closing summary",
            Self::CommitMessage => "the commit message",
            Self::Prompt => "the prompt",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Mention {
    pub spelling: String,
    pub target: Target,
    pub confidence: f32,
}

impl Step {
    pub fn runs_tests(&self) -> bool {
        self.kind == ActionKind::Test || self.sentence.contains(", ran tests")
    }
}
