//! What is known of sessions side by side: where each is now, and what each has touched.

use crate::text::{one_line, shorten};
use crate::*;
use serde::{Deserialize, Serialize};

const STRIP_BARS: usize = 36;
const MAX_FINDINGS: usize = 3;
const LAST_WORDS_CHARACTERS: usize = 400;

/// Where a session stands after its latest step.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LatestActivity {
    pub last_step: Option<Step>,
    pub focus: Option<Target>,
    /// The latest test run, if it failed.
    pub failing: Option<Step>,
    /// The gravest few.
    pub findings: Vec<(FindingRule, String)>,
    /// What to say where there is no finding.
    pub all_clear: String,
    pub last_words: Option<LastWords>,
    /// The whole session in a few bars.
    pub strip: Vec<Tone>,
}

/// The start of what the main agent last said to its person.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LastWords {
    pub text: String,
    pub message: u32,
    pub kind: MessageKind,
    /// No step has followed, and the person has said nothing since.
    pub is_unanswered: bool,
}

impl LastWords {
    fn of(projection: &Projection) -> Option<Self> {
        let mut main = projection.messages().iter().rev().filter(|it| it.subagent.is_none());
        let latest = main.clone().find(|it| it.kind != MessageKind::Context)?;
        let words =
            main.find(|it| matches!(it.kind, MessageKind::Reply | MessageKind::Question | MessageKind::Plan))?;
        Some(Self {
            text: shorten(words.text.trim(), LAST_WORDS_CHARACTERS),
            message: words.number,
            kind: words.kind,
            is_unanswered: words.number == latest.number && words.after_step == projection.last_step(),
        })
    }
}

impl LatestActivity {
    pub fn of(projection: &Projection) -> Self {
        let steps = projection.steps();
        let assessment = &projection.report().assessment;
        let status =
            |step: &ProjectedStep| step.detail.tests.map(|run| run.status).filter(|&it| it != TestStatus::Unknown);
        let last_run = steps.iter().rfind(|step| status(step).is_some());
        let findings = assessment.reasons.iter().take(MAX_FINDINGS);
        Self {
            last_step: steps.last().map(|step| step.row.clone()),
            focus: steps.iter().rev().find_map(|step| step.detail.targets.first().cloned()),
            failing: last_run.filter(|step| status(step) == Some(TestStatus::Failed)).map(|step| step.row.clone()),
            findings: findings.map(|it| (it.rule, one_line(&it.message, 300))).collect(),
            all_clear: assessment.all_clear(),
            last_words: LastWords::of(projection),
            strip: steps.chunks(steps.len().div_ceil(STRIP_BARS).max(1)).map(Tone::of_stretch).collect(),
        }
    }
}

/// Where a session ended up with a symbol or file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Touch {
    pub symbol: Target,
    pub kind: SymbolKind,
    pub attention: Attention,
    /// The last step that was about it.
    pub step: u32,
    /// How many edits make up the session's net change to it; 0 if it has none.
    pub edits: u32,
}
