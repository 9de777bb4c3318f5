//! A step: one tool call, told as a sentence.

use crate::spelled::spelled;
use crate::{ActionKind, ChangeKind, Extent, NodeId, ProjectedStep, StepId, TestStatus, WholeCall};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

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
    /// The words that came just before it, whatever they say.
    pub why: Option<Why>,
    /// For an edit: what the person asked for, and the passage in which the agent gave its cause or purpose.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request: Option<Why>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Why>,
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
    /// The length of the whole output, where `output` is a part of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub whole_output_bytes: Option<usize>,
    pub tests: Option<TestRun>,
    /// What the step was about, most telling first.
    pub targets: Vec<Target>,
    pub changes: Vec<StepChange>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<EditedFile>,
}

/// A file's stored contents on either side of a step. One is absent where there was no such file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct EditedFile {
    pub path: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

spelled! {
    /// What colours a step, from what matters least to what matters most.
    pub enum Tone {
        Other = "other",
        Read = "read",
        Test = "test",
        Edit = "edit",
        Failed = "failed",
    }
}

impl Tone {
    pub fn of(step: &Step) -> Self {
        match step.kind {
            _ if step.outcome == Outcome::Failed => Self::Failed,
            kind if kind.is_edit() => Self::Edit,
            ActionKind::Test => Self::Test,
            ActionKind::Analyze => Self::Read,
            _ => Self::Other,
        }
    }

    /// That of the step which matters most.
    pub fn of_stretch(steps: &[Arc<ProjectedStep>]) -> Self {
        steps.iter().map(|step| Self::of(&step.row)).fold(Self::Other, Self::max)
    }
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

/// Words that explain an action, quoted, and where they were found.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Why {
    pub text: String,
    pub source: WhySource,
    /// The number of the message that has them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<u32>,
}

impl Why {
    /// Of a request or a reason.
    pub const MAX_CHARACTERS: usize = 700;
}

spelled! {
    pub enum WhySource {
        Reasoning = "reasoning",
        EarlierStatement = "earlier_statement",
        PlanItem = "plan_item",
        ClosingSummary = "closing_summary",
        CommitMessage = "commit_message",
        Prompt = "prompt",
        Comment = "comment",
        ApprovedPlan = "approved_plan",
    }
}

impl WhySource {
    pub fn explain(self) -> &'static str {
        match self {
            Self::Reasoning => "the agent, at this step",
            Self::EarlierStatement => "the agent, earlier",
            Self::PlanItem => "the plan",
            Self::ClosingSummary => "the agent, afterwards",
            Self::CommitMessage => "the commit message",
            Self::Prompt => "the prompt",
            Self::Comment => "a comment in the edit",
            Self::ApprovedPlan => "the plan that the person approved",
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

impl StepDetail {
    /// Those in which a search finds the step. Without `whole`, a long input or output is searched at its ends.
    pub fn searched_texts<'a>(&'a self, row: &'a Step, whole: Option<&'a WholeCall>) -> [&'a str; 6] {
        let own_words = self.why.as_ref().map_or("", |why| &why.text);
        let [input, output] = whole.map_or([&self.input, &self.output], |whole| [&whole.input, &whole.output]);
        [output, input, own_words, self.conclusion.as_deref().unwrap_or_default(), &row.sentence, &self.tool]
    }
}

impl Step {
    pub fn runs_tests(&self) -> bool {
        self.kind == ActionKind::Test || self.sentence.contains(", ran tests")
    }
}
