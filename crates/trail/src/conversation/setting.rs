//! How likely a text is to be about an edit, from where the two stand in the session.

use super::reason::Edit;
use sightline_model::{Message, MessageKind, WhySource};

/// Below this, the log is taken to have no reason.
pub(super) const LEAST_SCORE: f32 = 0.5;
/// Words from after an edit, from an earlier turn, or from before other edits and replies are about much else too.
const LEAST_SCORE_FROM_AFAR: f32 = 0.625;
/// A checker's complaint is mended by any number of edits, and holds until this many more replies have been made.
const REPLIES_AFTER_A_COMPLAINT: usize = 2;
/// One diagnosis is often followed by so many more edits.
const FEW_EDITS: usize = 3;
/// An agent may have to read a file or two between saying why and editing.
const STEPS_TO_AN_ANNOUNCED_EDIT: u32 = 3;
/// So many steps with no edit have gone into something else than what was announced.
const STEPS_TO_A_CHANGE_OF_SUBJECT: u32 = 8;

/// How a text stands to an edit.
#[derive(Clone, Copy)]
pub(super) struct Setting {
    pub source: WhySource,
    /// How likely its words are to be about the edit, whatever they name.
    pub presumption: f32,
    /// How much it counts for that they name the same things.
    pub reach: f32,
    /// What a passage is worth that says what the change is, and not why.
    pub description: f32,
    /// What a passage on the purpose of the whole work is worth.
    pub purpose: f32,
    /// What a passage has to score, unless it gives a firm cause and names a symbol of the edit.
    pub least_score: f32,
    /// Reasoning states much on the way that is no reason.
    pub is_thought: bool,
    /// It was said in this turn: since the edit before, or last of all before a few edits.
    pub is_at_hand: bool,
    /// It was said in this turn, and little has been said since.
    pub is_recent: bool,
    /// It was said before another edit too, or after this one.
    pub may_be_for_another_edit: bool,
    /// It is recent, and the few edits since were to the files of this one.
    pub is_on_the_same_files: bool,
    pub is_of_an_earlier_turn: bool,
}

impl Setting {
    const EARLIER: Self = Self {
        source: WhySource::EarlierStatement,
        presumption: 0.0,
        reach: 0.8,
        description: 0.3,
        purpose: 0.0,
        least_score: LEAST_SCORE,
        is_thought: false,
        is_at_hand: false,
        is_recent: false,
        may_be_for_another_edit: false,
        is_on_the_same_files: false,
        is_of_an_earlier_turn: false,
    };
    const APPROVED: Self = Self {
        source: WhySource::PlanItem,
        presumption: 0.25,
        reach: 0.9,
        description: 0.55,
        purpose: 0.62,
        ..Self::EARLIER
    };
    /// A reply that the person said yes to. It is less orderly than a plan, and its headings promise less.
    pub const PROPOSAL: Self = Self { least_score: 0.64, ..Self::APPROVED };
    pub const CLOSING: Self = Self {
        source: WhySource::ClosingSummary,
        presumption: 0.2,
        description: 0.45,
        purpose: 0.38,
        may_be_for_another_edit: true,
        least_score: LEAST_SCORE_FROM_AFAR,
        ..Self::APPROVED
    };
    pub const COMMIT: Self =
        Self { source: WhySource::CommitMessage, reach: 0.8, description: 0.45, purpose: 0.58, ..Self::APPROVED };
    pub const COMMENT: Self =
        Self { source: WhySource::Comment, presumption: 0.62, reach: 0.0, description: 0.0, ..Self::EARLIER };

    pub fn of_plan(plan: &Message, edit: &Edit<'_>) -> Self {
        if plan.turn == edit.turn {
            Self::APPROVED
        } else {
            Self { presumption: 0.0, reach: 0.7, purpose: 0.2, ..Self::APPROVED }
        }
    }

    /// Takes the other edits between the message and the edit, and how many replies came between the two.
    pub fn of(message: &Message, edit: &Edit<'_>, between: &[Edit<'_>], said_since: usize) -> Self {
        let edits_since = between.len();
        let is_thought = message.kind == MessageKind::Reasoning;
        let is_before_it_in_its_turn =
            (message.turn, message.subagent) == (edit.turn, edit.subagent) && message.after_step < edit.step;
        let is_recent = is_before_it_in_its_turn && said_since <= REPLIES_AFTER_A_COMPLAINT;
        let may_be_for_another_edit = edits_since > 0 || message.after_step >= edit.step;
        let is_on_the_same_files =
            is_recent && edits_since <= FEW_EDITS && between.iter().all(|it| it.terms.files == edit.terms.files);
        let earlier = Self {
            is_thought,
            is_recent,
            may_be_for_another_edit,
            is_on_the_same_files,
            is_of_an_earlier_turn: message.turn < edit.turn,
            ..Self::EARLIER
        };
        let from_afar = Self { least_score: LEAST_SCORE_FROM_AFAR, ..earlier };
        let at_hand = Self { reach: 0.9, is_at_hand: true, ..earlier };
        let setting = match (edits_since, said_since) {
            _ if message.kind == MessageKind::Plan => Self { source: WhySource::PlanItem, ..earlier },
            _ if message.after_step >= edit.step => Self { source: WhySource::ClosingSummary, reach: 0.8, ..from_afar },
            _ if message.subagent != edit.subagent => Self { reach: 0.7, ..earlier },
            (0, 0..=2) if message.turn + 1 == edit.turn && !is_thought => Self { presumption: 0.25, ..from_afar },
            _ if message.turn != edit.turn => Self { reach: 0.8, ..from_afar },
            (0, 0) if message.after_step + 1 == edit.step => {
                Self { source: WhySource::Reasoning, presumption: 0.7, ..at_hand }
            }
            (0, 0) if edit.step - message.after_step <= STEPS_TO_AN_ANNOUNCED_EDIT => {
                Self { presumption: 0.7, ..at_hand }
            }
            (0..=FEW_EDITS, 0) if edit.step - message.after_step > STEPS_TO_A_CHANGE_OF_SUBJECT => {
                Self { presumption: 0.2, ..at_hand }
            }
            (0..=FEW_EDITS, 0) => Self { presumption: 0.55, ..at_hand },
            (0, 1) => Self { presumption: 0.42, ..at_hand },
            (0, 2) => Self { presumption: 0.35, ..at_hand },
            (_, 0) => Self { presumption: 0.35, reach: 0.9, ..earlier },
            (0, 0..=3) => Self { presumption: 0.2, ..earlier },
            (1..=FEW_EDITS, 0..=3) => Self { presumption: 0.2, ..from_afar },
            _ => Self { reach: 0.68, ..earlier },
        };
        // Thoughts run long, and name much code that they are not about.
        if is_thought && !setting.is_at_hand { Self { reach: 0.8 * setting.reach, ..setting } } else { setting }
    }
}
