//! A passage scores by how far it says why, times how surely it is about this edit: by where it stands, and by the
//! names and words that the two have in common.

use super::cues::Force;
use super::passages::{Passage, Term, Vocabulary};
use super::setting::{LEAST_SCORE, Setting};
use super::terms::Terms;
use sightline_model::{Why, WhySource};

/// The purpose of a plan is less surely that of an edit to a file which the plan does not name.
const UNNAMED_FILE_PENALTY: f32 = 0.25;
/// An edit that has a cause of its own, such as a linter's complaint, is seldom what a plan or a summary is about.
const WORTH_BESIDE_A_CAUSE_AT_HAND: f32 = 0.4;
const WORTH_OF_A_TENTATIVE_PASSAGE: f32 = 0.5;
/// Of the items of a summary or a plan, one that is less like the edit than this share of the likest is another edit's.
const SHARE_OF_THE_LIKEST_ITEM: f32 = 0.85;
const WORTH_OF_ANOTHER_EDITS_ITEM: f32 = 0.5;
const LIKENESS_OF_A_FEW_WORDS: f32 = 0.2;
const SCORE_OF_A_COMPLAINT_AT_HAND: f32 = 0.6;

/// The best passage so far.
pub(super) struct Best<'a> {
    terms: &'a Terms,
    pub score: f32,
    pub why: Option<Why>,
    has_cause_at_hand: bool,
    /// The best passage names a fault that was found since the edit before.
    has_diagnosis_of_its_own: bool,
    /// Of the last words before the edit.
    subject: Vocabulary,
}

impl<'a> Best<'a> {
    pub fn new(terms: &'a Terms, subject: Vocabulary) -> Self {
        Self {
            terms,
            score: LEAST_SCORE,
            why: None,
            has_cause_at_hand: false,
            has_diagnosis_of_its_own: false,
            subject,
        }
    }

    /// Whether the agent named what it was about to do, and the passage names none of that.
    fn is_off_the_subject(&self, passage: &Passage) -> bool {
        let is_named = |name: &Term| passage.own.names().chain(passage.around.names()).any(|it| it == name);
        self.subject.names().next().is_some() && !self.subject.names().any(is_named)
    }

    fn is_about_something_else(&self, passage: &Passage, setting: Setting) -> bool {
        let covers_the_file = setting.is_on_the_same_files && passage.diagnoses;
        let is_for_another_edit = setting.may_be_for_another_edit
            && (self.has_diagnosis_of_its_own || !covers_the_file && self.is_off_the_subject(passage));
        // A document is often made from an earlier reply, which is then its content and not its reason.
        let is_content = setting.is_of_an_earlier_turn && !self.terms.is_to_code && !self.terms.is_named_in(passage);
        is_for_another_edit || is_content
    }

    pub fn consider(&mut self, text: &str, passages: &[Passage], setting: Setting, message: Option<u32>) {
        // The more a text says, the less likely is any one passage of it to be meant.
        let presumption = setting.presumption / (1.0 + passages.len().saturating_sub(3) as f32 / 12.0);
        let names_the_file = |it: &Passage| {
            [&it.own.files, &it.around.files, &it.files_of_the_work].iter().any(|it| !it.is_disjoint(&self.terms.files))
        };
        let purpose = setting.purpose - if passages.iter().any(names_the_file) { 0.0 } else { UNNAMED_FILE_PENALTY };
        let is_on_the_whole = setting.purpose > 0.0;
        let is_just_before = setting.source == WhySource::Reasoning;
        let rated: Vec<(&Passage, f32)> = passages.iter().map(|it| (it, self.terms.likeness(it))).collect();
        let items = rated.iter().filter(|(passage, _)| is_on_the_whole && passage.is_item);
        let likest_item = items.map(|&(_, likeness)| likeness).fold(0.0, f32::max);
        for (passage, likeness) in rated {
            if self.is_about_something_else(passage, setting) {
                continue;
            }
            let force = match passage.force {
                Force::Explains if !setting.is_thought || passage.gives_a_firm_cause => 1.0,
                _ if setting.is_thought && is_just_before && passage.opens_with_a_finding => 0.6,
                Force::Explains | Force::Contrasts if setting.is_thought => {
                    let is_a_plain_finding = is_just_before && !passage.announces;
                    if passage.gives_a_firm_cause || is_a_plain_finding { 0.6 } else { setting.description }
                }
                Force::Explains | Force::Contrasts => 0.3 + setting.description.max(0.42),
                Force::States if setting.is_thought => setting.description,
                Force::States => setting.description.max(0.55),
                Force::Describes => setting.description,
            };
            let as_purpose =
                if passage.states_purpose && !self.terms.is_layout_alone { purpose + 0.8 * likeness } else { 0.0 };
            let worth = if is_on_the_whole && self.has_cause_at_hand { WORTH_BESIDE_A_CAUSE_AT_HAND } else { 1.0 };
            let as_complaint =
                if passage.tells_of_a_complaint && setting.is_at_hand { SCORE_OF_A_COMPLAINT_AT_HAND } else { 0.0 };
            let certainty = match passage {
                it if it.announces && setting.source == WhySource::ClosingSummary => 0.0,
                it if it.is_item && likeness < SHARE_OF_THE_LIKEST_ITEM * likest_item => WORTH_OF_ANOTHER_EDITS_ITEM,
                it if it.is_tentative => WORTH_OF_A_TENTATIVE_PASSAGE,
                _ => 1.0,
            };
            let as_cause = certainty * force * (presumption + setting.reach * likeness);
            let score = worth * as_purpose.max(as_complaint).max(as_cause);
            let least_score_of_a_cause = if setting.is_thought { self.terms.least_score() } else { LEAST_SCORE };
            let is_a_cause = passage.force >= Force::Contrasts && score > least_score_of_a_cause;
            self.has_cause_at_hand |= setting.is_at_hand && is_a_cause;
            self.has_cause_at_hand |= setting.is_recent && passage.tells_of_a_complaint;
            let is_sure = passage.gives_a_firm_cause && passage.own.names().any(|it| self.terms.symbols.contains(it));
            // A commit is known to hold the edit, and a checker's complaint seldom names what mends it.
            let needs_no_common_words =
                setting.source == WhySource::CommitMessage || is_just_before && passage.tells_of_a_complaint;
            let is_near = setting.is_at_hand || passage.states_purpose && setting.presumption > 0.0;
            let is_tied = needs_no_common_words || is_near && likeness >= LIKENESS_OF_A_FEW_WORDS;
            let is_enough = score > setting.least_score && (is_tied || score > self.terms.least_score());
            if score > self.score && (is_sure || is_enough) {
                self.score = score;
                self.has_diagnosis_of_its_own =
                    passage.diagnoses && setting.is_at_hand && !setting.may_be_for_another_edit;
                let stands_alone = is_on_the_whole || self.terms.is_named_in(passage);
                let place = if stands_alone { &passage.place } else { &passage.place_in_context };
                self.why = Some(Why { text: text[place.clone()].trim().into(), source: setting.source, message });
            }
        }
    }
}
