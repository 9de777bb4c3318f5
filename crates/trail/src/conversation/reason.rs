//! Chooses the passage that explains an edit. A passage scores by how far it says why, times how surely it is about
//! this edit: by where it stands, and by the names and words that the two have in common.

use super::cues::{self, Force};
use super::passages::{Passage, Term, Vocabulary, passages, term};
use super::{Conversation, request};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use sightline_model::text::file_name;
use sightline_model::{Message, MessageKind, Why, WhySource};
use std::hash::BuildHasher;
use std::sync::Arc;

/// Below this, the log is taken to have no reason.
const LEAST_SCORE: f32 = 0.5;
/// Words from after an edit, from an earlier turn, or from before other edits and replies are about much else too.
const LEAST_SCORE_FROM_AFAR: f32 = 0.7;
/// How many messages before an edit and after it are read, beside the plan and the closing summary.
const MESSAGES_BEFORE: usize = 30;
const MESSAGES_AFTER: usize = 4;
/// A prompt this long that has headings is a plan which was handed over.
const LEAST_PLAN_BYTES: usize = 500;
/// The purpose of a plan is less surely that of an edit to a file which the plan does not name.
const UNNAMED_FILE_PENALTY: f32 = 0.25;
/// An edit that has a cause of its own, such as a linter's complaint, is seldom what a plan or a summary is about.
const WORTH_BESIDE_A_CAUSE_AT_HAND: f32 = 0.4;
const WORTH_OF_A_TENTATIVE_PASSAGE: f32 = 0.65;
/// Of the items of a summary or a plan, one that is less like the edit than this share of the likest is another edit's.
const SHARE_OF_THE_LIKEST_ITEM: f32 = 0.85;
const WORTH_OF_ANOTHER_EDITS_ITEM: f32 = 0.5;
/// A checker's complaint is mended by any number of edits, and holds until this many more replies have been made.
const REPLIES_AFTER_A_COMPLAINT: usize = 2;
/// An agent may have to read a file or two between saying why and editing.
const STEPS_TO_AN_ANNOUNCED_EDIT: u32 = 3;
/// So many steps with no edit have gone into something else than what was announced.
const STEPS_TO_A_CHANGE_OF_SUBJECT: u32 = 8;
const SCORE_OF_A_COMPLAINT_AT_HAND: f32 = 0.6;
const MAX_CODE_BYTES: usize = 20_000;
/// A comment further into an addition is about one detail of it.
const COMMENTED_LINES: usize = 25;

/// What an edit is about.
#[derive(Default)]
pub(crate) struct Terms {
    files: FxHashSet<Term>,
    symbols: FxHashSet<Term>,
    added: Vocabulary,
    removed: Vocabulary,
    /// Those that it added, as paragraphs.
    comments: String,
    /// Nothing that is said of the code's meaning is about such an edit.
    pub is_layout_alone: bool,
}

impl Terms {
    pub fn add_file(&mut self, path: &str) {
        self.files.insert(term(file_name(path)));
    }

    pub fn add_symbol(&mut self, name: &str) {
        self.symbols.insert(term(name));
    }

    pub fn add_removed(&mut self, lines: &str) {
        self.removed.add(&lines[..lines.floor_char_boundary(MAX_CODE_BYTES)]);
    }

    pub fn add_added(&mut self, lines: &str, is_code: bool) {
        let lines = &lines[..lines.floor_char_boundary(MAX_CODE_BYTES)];
        self.added.add(lines);
        for line in lines.lines().take(COMMENTED_LINES).map(str::trim).chain([""]).filter(|_| is_code) {
            match ["///", "//", "# ", "* "].iter().find_map(|start| line.strip_prefix(start)) {
                Some(comment) => self.comments.extend([comment.trim(), "\n"]),
                None if self.comments.ends_with("\n\n") => {}
                None => self.comments.push('\n'),
            }
        }
    }

    /// A comment that was touched up explains the code as it was, and not this edit.
    fn rewords_what_it_removed(&self, comment: &Passage) -> bool {
        let stems = &comment.own.stems;
        stems.intersection(&self.removed.stems).count() * 4 >= stems.len() * 3
    }

    /// From 0 to 1.
    fn likeness(&self, passage: &Passage) -> f32 {
        if self.is_layout_alone {
            return 0.0;
        }
        let shared = |words: &Vocabulary| {
            let count =
                |of: &FxHashSet<Term>, is_own: &dyn Fn(&Term) -> bool| of.iter().filter(|it| is_own(it)).count() as f32;
            let sides = |name: &Term| [&self.added, &self.removed].map(|side| side.compounds.contains(name));
            count(&words.files, &|it| self.files.contains(it)).min(1.0)
                + count(&words.compounds, &|it| self.symbols.contains(it)).min(2.0)
                + 0.4 * count(&words.simple_names, &|it| self.symbols.contains(it)).min(1.0)
                + 0.7 * count(&words.compounds, &|it| sides(it)[0] != sides(it)[1]).min(3.0)
                + 0.3 * count(&words.compounds, &|it| sides(it) == [true, true]).min(2.0)
        };
        let stems = &passage.own.stems;
        let common = stems.iter().filter(|it| self.added.stems.contains(it) || self.removed.stems.contains(it)).count();
        // A long edit has some words in common with anything.
        let chance = (self.added.stems.len() + self.removed.stems.len()) as f32 / 600.0;
        let by_words =
            (common as f32 - chance.min(0.5) * stems.len() as f32).max(0.0) / (4.0 + stems.len() as f32).sqrt();
        let likeness = 1.0 - (-(shared(&passage.own) + 0.6 * shared(&passage.around) + by_words) / 1.8).exp();
        let named = if passage.own.files.is_empty() { &passage.around.files } else { &passage.own.files };
        if !named.is_empty() && named.is_disjoint(&self.files) { likeness / 2.0 } else { likeness }
    }
}

pub(crate) struct Edit<'a> {
    pub step: u32,
    pub turn: u32,
    /// As in a message.
    pub subagent: Option<u32>,
    pub terms: &'a Arc<Terms>,
    /// Of the commit that took it in.
    pub commit_message: Option<&'a str>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Explained {
    pub request: Option<Why>,
    pub reason: Option<Why>,
    /// The reason's score in hundredths, by which the best of a symbol's edits is chosen.
    pub score: u32,
}

/// Where an edit's explanation is looked for, by position among the messages.
#[derive(Clone, PartialEq)]
struct Sources {
    /// A hash of where this edit and those before it stand.
    edits_so_far: u64,
    request: Option<usize>,
    plan: Option<usize>,
    nearby: std::ops::Range<usize>,
    closing_summary: Option<usize>,
}

struct Known {
    terms: Arc<Terms>,
    sources: Sources,
    commit_message: Option<String>,
    explained: Arc<Explained>,
}

/// The explanation of each edit, and what it was found in, so that one more event costs little.
#[derive(Default)]
pub(crate) struct Explanations {
    by_step: FxHashMap<u32, Known>,
    /// One for each message, once it has been needed.
    passages: Vec<Option<Vec<Passage>>>,
}

/// What the session so far means for the next edit.
#[derive(Default)]
struct Backdrop {
    edits_so_far: u64,
    messages_read: usize,
    request: Option<usize>,
    plan: Option<usize>,
    /// What was said before the person last objected is the reason for what they objected to.
    objection: Option<usize>,
}

impl Backdrop {
    fn read_until(&mut self, messages: &[Arc<Message>], end: usize) {
        for position in self.messages_read..end {
            let message = &messages[position];
            let is_handed_over = message.kind == MessageKind::Prompt && is_a_plan(&message.text);
            if is_handed_over || request::is_proposed_plan(message) {
                self.plan = Some(position);
            }
            if message.has_own_words() {
                self.request = request::find(&messages[..=position]);
                self.objection = Some(position).filter(|_| cues::objects(message.own_words())).or(self.objection);
            }
        }
        self.messages_read = end;
    }
}

fn is_a_plan(prompt: &str) -> bool {
    let first_line = prompt.lines().next().unwrap_or_default();
    prompt.len() >= LEAST_PLAN_BYTES && first_line.to_lowercase().contains("plan") && prompt.contains("\n#")
}

impl Explanations {
    pub fn at(&self, step: u32) -> Option<&Arc<Explained>> {
        Some(&self.by_step.get(&step)?.explained)
    }

    /// Takes the edits in order. Gives the first step whose explanation is not what it was.
    pub fn update(&mut self, conversation: &Conversation, edits: &[Edit<'_>], last_step: u32) -> Option<u32> {
        let messages = &conversation.messages;
        self.passages.truncate(conversation.kept);
        self.passages.resize_with(messages.len(), || None);
        self.by_step.retain(|step, _| edits.binary_search_by_key(step, |edit| edit.step).is_ok());
        let mut backdrop = Backdrop::default();
        let mut first_altered = None;
        for (position, edit) in edits.iter().enumerate() {
            let here = conversation.first_after(edit.step);
            backdrop.read_until(messages, here);
            backdrop.edits_so_far =
                FxBuildHasher.hash_one((backdrop.edits_so_far, edit.step, edit.turn, edit.subagent));
            let sources = Sources::of(edit, messages, here, &backdrop, last_step);
            let known = self.by_step.get(&edit.step);
            let is_current = |it: &Known| {
                Arc::ptr_eq(&it.terms, edit.terms)
                    && it.sources == sources
                    && it.commit_message.as_deref() == edit.commit_message
                    && sources.nearby.end.max(sources.closing_summary.map_or(0, |it| it + 1)) <= conversation.kept
            };
            if known.is_some_and(is_current) {
                continue;
            }
            let before = known.map(|it| it.explained.clone());
            let explained = self.explain(&edits[..=position], &sources, messages);
            if before.as_deref() != Some(&explained) {
                first_altered.get_or_insert(edit.step);
            }
            let commit_message = edit.commit_message.map(str::to_owned);
            let known = Known { terms: edit.terms.clone(), sources, commit_message, explained: explained.into() };
            self.by_step.insert(edit.step, known);
        }
        first_altered
    }

    /// Explains the last of these edits.
    fn explain(&mut self, edits: &[Edit<'_>], sources: &Sources, messages: &[Arc<Message>]) -> Explained {
        let edit = &edits[edits.len() - 1];
        let mut said_since = 0;
        let mut spoken = Vec::new();
        for position in sources.nearby.clone().rev() {
            let message = &messages[position];
            if matches!(message.kind, MessageKind::Reply | MessageKind::Reasoning | MessageKind::Plan) {
                let edits_since =
                    edits.len() - 1 - edits.partition_point(|it| it.step <= message.after_step).min(edits.len() - 1);
                spoken.push((position, Setting::of(message, edit, edits_since, said_since)));
                said_since += usize::from(message.after_step < edit.step && message.kind == MessageKind::Reply);
            }
        }
        let last_words = spoken
            .iter()
            .map(|&(position, setting)| (&messages[position], setting))
            .find(|it| it.0.after_step < edit.step);
        let announcement =
            last_words.filter(|(message, setting)| setting.is_at_hand && !cues::carries_on(&message.text));
        let subject = announcement.map(|(message, _)| Vocabulary::of(&message.text)).unwrap_or_default();
        let mut best = Best { terms: edit.terms, score: LEAST_SCORE, why: None, has_cause_at_hand: false, subject };
        let approved = sources.request.filter(|&position| !messages[position].has_own_words());
        spoken.extend(approved.map(|position| (position, Setting::PROPOSAL)));
        spoken.extend(sources.plan.map(|position| (position, Setting::of_plan(&messages[position], edit))));
        spoken.extend(sources.closing_summary.map(|position| (position, Setting::CLOSING)));
        for (position, setting) in spoken {
            let message = &messages[position];
            let own = self.passages[position].get_or_insert_with(|| passages(&message.text));
            best.consider(&message.text, own, setting, Some(message.number));
        }
        let commit_message = edit.commit_message.unwrap_or_default();
        let mut of_commit = passages(commit_message);
        if let Some(body) = of_commit.iter_mut().find(|it| it.place.start > 0) {
            body.states_purpose = body.force >= Force::Contrasts;
        }
        best.consider(commit_message, &of_commit, Setting::COMMIT, None);
        let mut comments = passages(&edit.terms.comments);
        comments.retain(|it| cues::gives_grounds(&edit.terms.comments[it.place.clone()]));
        comments.retain(|it| !edit.terms.rewords_what_it_removed(it));
        best.consider(&edit.terms.comments, &comments, Setting::COMMENT, None);
        Explained {
            request: sources.request.map(|position| request::quote(&messages[position])),
            score: best.why.as_ref().map_or(0, |_| (best.score * 100.0) as u32),
            reason: best.why,
        }
    }
}

impl Sources {
    /// `here` is the position of the first message after the edit.
    fn of(edit: &Edit<'_>, messages: &[Arc<Message>], here: usize, backdrop: &Backdrop, last_step: u32) -> Self {
        let turn_end = messages.partition_point(|it| it.turn <= edit.turn);
        let ends_turn = |position: usize| {
            let next_turn_starts_after = messages.get(turn_end).map_or(last_step, |it| it.after_step);
            messages[position].after_step == next_turn_starts_after
        };
        let is_reply = |&position: &usize| messages[position].kind == MessageKind::Reply;
        let closing_summary = (here..turn_end).rev().take_while(|&position| ends_turn(position)).find(is_reply);
        let first_nearby = here.saturating_sub(MESSAGES_BEFORE).max(backdrop.objection.unwrap_or_default());
        Self {
            edits_so_far: backdrop.edits_so_far,
            request: backdrop.request,
            plan: backdrop.plan,
            nearby: first_nearby..turn_end.clamp(here, here + MESSAGES_AFTER),
            closing_summary,
        }
    }
}

/// How a text stands to an edit.
#[derive(Clone, Copy)]
struct Setting {
    source: WhySource,
    /// How likely its words are to be about the edit, whatever they name.
    presumption: f32,
    /// How much it counts for that they name the same things.
    reach: f32,
    /// What a passage is worth that says what the change is, and not why.
    description: f32,
    /// What a passage on the purpose of the whole work is worth.
    purpose: f32,
    /// What a passage has to score, unless it gives a firm cause and names a symbol of the edit.
    least_score: f32,
    /// Reasoning states much on the way that is no reason.
    is_thought: bool,
    /// It was said in this turn: since the edit before, or last of all before a few edits.
    is_at_hand: bool,
    /// It was said in this turn, and little has been said since.
    is_recent: bool,
    /// It was said before another edit too, or after this one.
    may_be_for_another_edit: bool,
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
    const PROPOSAL: Self = Self { least_score: 0.64, ..Self::APPROVED };
    const CLOSING: Self = Self {
        source: WhySource::ClosingSummary,
        presumption: 0.2,
        description: 0.45,
        purpose: 0.38,
        may_be_for_another_edit: true,
        least_score: LEAST_SCORE_FROM_AFAR,
        ..Self::APPROVED
    };
    const COMMIT: Self =
        Self { source: WhySource::CommitMessage, reach: 0.8, description: 0.45, purpose: 0.58, ..Self::APPROVED };
    const COMMENT: Self =
        Self { source: WhySource::Comment, presumption: 0.62, reach: 0.0, description: 0.0, ..Self::EARLIER };

    fn of_plan(plan: &Message, edit: &Edit<'_>) -> Self {
        if plan.turn == edit.turn {
            Self::APPROVED
        } else {
            Self { presumption: 0.0, reach: 0.7, purpose: 0.2, ..Self::APPROVED }
        }
    }

    /// Takes how many other edits, and how many replies, came between the message and the edit.
    fn of(message: &Message, edit: &Edit<'_>, edits_since: usize, said_since: usize) -> Self {
        let is_thought = message.kind == MessageKind::Reasoning;
        let is_before_it_in_its_turn =
            (message.turn, message.subagent) == (edit.turn, edit.subagent) && message.after_step < edit.step;
        let is_recent = is_before_it_in_its_turn && said_since <= REPLIES_AFTER_A_COMPLAINT;
        let may_be_for_another_edit = edits_since > 0 || message.after_step >= edit.step;
        let earlier = Self { is_thought, is_recent, may_be_for_another_edit, ..Self::EARLIER };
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
            (0..=3, 0) if edit.step - message.after_step > STEPS_TO_A_CHANGE_OF_SUBJECT => {
                Self { presumption: 0.2, ..at_hand }
            }
            (0..=3, 0) => Self { presumption: 0.55, ..at_hand },
            (0, 1) => Self { presumption: 0.42, ..at_hand },
            (0, 2) => Self { presumption: 0.35, ..at_hand },
            (_, 0) => Self { presumption: 0.35, reach: 0.9, ..earlier },
            (0, 0..=3) => Self { presumption: 0.2, ..earlier },
            (1..=3, 0..=3) => Self { presumption: 0.2, ..from_afar },
            _ => Self { reach: 0.68, ..earlier },
        };
        // Thoughts run long, and name much code that they are not about.
        if is_thought && !setting.is_at_hand { Self { reach: 0.8 * setting.reach, ..setting } } else { setting }
    }
}

struct Best<'a> {
    terms: &'a Terms,
    score: f32,
    why: Option<Why>,
    has_cause_at_hand: bool,
    /// Of the last words before the edit.
    subject: Vocabulary,
}

impl Best<'_> {
    /// Whether the agent named what it was about to do, and the passage names none of that.
    fn is_off_the_subject(&self, passage: &Passage) -> bool {
        let is_named = |name: &Term| passage.own.names().chain(passage.around.names()).any(|it| it == name);
        self.subject.names().next().is_some() && !self.subject.names().any(is_named)
    }

    fn consider(&mut self, text: &str, passages: &[Passage], setting: Setting, message: Option<u32>) {
        // The more a text says, the less likely is any one passage of it to be meant.
        let presumption = setting.presumption / (1.0 + passages.len().saturating_sub(3) as f32 / 12.0);
        let names_the_file = |it: &Passage| {
            [&it.own.files, &it.around.files, &it.files_of_the_work].iter().any(|it| !it.is_disjoint(&self.terms.files))
        };
        let purpose = setting.purpose - if passages.iter().any(names_the_file) { 0.0 } else { UNNAMED_FILE_PENALTY };
        let is_on_the_whole = setting.purpose > 0.0;
        let rated: Vec<(&Passage, f32)> = passages.iter().map(|it| (it, self.terms.likeness(it))).collect();
        let items = rated.iter().filter(|(passage, _)| is_on_the_whole && passage.is_item);
        let likest_item = items.map(|&(_, likeness)| likeness).fold(0.0, f32::max);
        for (passage, likeness) in rated {
            if setting.may_be_for_another_edit && self.is_off_the_subject(passage) {
                continue;
            }
            let force = match passage.force {
                Force::Explains if !setting.is_thought || passage.gives_a_firm_cause => 1.0,
                Force::Explains | Force::Contrasts if setting.is_thought => {
                    let is_a_plain_finding = setting.source == WhySource::Reasoning && !passage.announces;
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
            self.has_cause_at_hand |= setting.is_at_hand && passage.force >= Force::Contrasts && score > LEAST_SCORE;
            self.has_cause_at_hand |= setting.is_recent && passage.tells_of_a_complaint;
            let is_sure = passage.gives_a_firm_cause && passage.own.names().any(|it| self.terms.symbols.contains(it));
            if score > self.score && (is_sure || score > setting.least_score) {
                self.score = score;
                self.why =
                    Some(Why { text: text[passage.place.clone()].trim().into(), source: setting.source, message });
            }
        }
    }
}
