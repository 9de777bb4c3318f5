//! Sorts the agent's sentences, by their cue words, into what it means to do, what else it weighed and what it found.

use super::pattern;
use super::speech::{Speech, prose};
use regex::Regex;
use sightline_model::text::one_line;
use std::sync::LazyLock;

const MAX_OF_A_KIND: usize = 5;
const MAX_CHARACTERS: usize = 240;

static INTENTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u)\b(?:let me|let's|lets|(?:i|we)(?:'ll| will| shall| (?:\w+ )?(?:need|want|have|plan|intend) to| should| must)",
        r"|(?:i'm|i am|we're) (?:\w+ly |now |also |just )?(?:\w+ing|about to|on the)|(?:my|the) plan is|next step|time to)\b",
        r"|^(?:now|next|then|first|finally),? (?:to|for|the|on|\w+ing)\b|^need to\b",
        r"|(?u:让我|我(?:们)?(?:现在|先|再|还|也|就)?(?:将|要|来|会|需要|打算|准备|应该|去|先|再)|接下来|下一步|首先|计划",
        r"|^(?:现在|然后|最后)?(?:先|再|来|需要|开始)|^(?:现在|然后|最后)?(?:修改|修复|重构|添加|运行|检查|查看|更新|删除))",
    ))
});
static ALTERNATIVE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u)\b(?:alternativ(?:e|es|ely)|(?:another|one|other|second) (?:option|approach|way|possibility|idea)",
        r"|(?:option|approach) (?:[a-d]|\d)|(?:two|three|several|few) (?:options|approaches|ways)|(?:i|we) could",
        r"|could (?:also|instead|either)|or (?:i|we) (?:can|might)|instead of|rather than|considered \w+ing|trade-?offs?)\b",
        r"|(?u:另一(?:种|个)(?:方案|方法|办法|做法|思路|选择)|方案[一二三A-D1-4]|备选|替代方案|也可以|或者可以|或者直接|要么|而不是",
        r"|与其|考虑过|两种(?:方案|方法|办法|做法)|一种(?:方案|方法|办法|做法)是)",
    ))
});
static FINDING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u)\b(?:(?:bug|problem|issue|cause|culprit|reason|failure|error|mismatch)s? (?:here )?(?:is|was|are|were|lies|comes)",
        r"|root cause|found|turns out|confirm(?:s|ed)|verified|(?:i|we) (?:can |now )?(?:see|understand|noticed?)|because",
        r"|caused by|due to|(?:this|that|which|it) (?:means|explains|shows|suggests|indicates)|therefore|(?:looks|seems) (?:like|to|correct|good|right|fine)",
        r"|it (?:seems|appears)|pass(?:es|ed|ing)|tests? (?:\w+ )?(?:pass|fail)|fail(?:s|ed|ing)|succeed(?:s|ed)|works|worked",
        r"|(?:is|are|all) (?:\w+ )?(?:green|clean|fixed|missing|unused|wrong|broken|correct|working|done|complete)|already|must be",
        r"|(?:is|are) (?:only|never|not)|does(?:n't| not)|no longer)\b|^(?:so|thus|hence)\b",
        r"|(?u:发现|原因|根因|问题(?:是|在|出)|原来|因为|由于|导致|说明|表明|意味着|可见|因此|所以|结论|看来|看起来|确认了|已经|已修复|通过了|全部通过|测试通过|失败|没有)",
    ))
});
/// A sentence that supposes, or addresses the user, is neither a plan nor a result.
static IDLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i-u)^(?:if|unless|maybe|perhaps|suppose)\b|\blet me know\b|(?u:^(?:如果|假如|也许)|[?？]$)")
});
static MARKUP: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:[#>*+•-]+ +|[0-9]+(?:[.)] +|、)|THOUGHT: *)+"));

#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Thoughts {
    pub intentions: Vec<String>,
    pub alternatives: Vec<String>,
    pub findings: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Intention,
    Alternative,
    Finding,
}

impl Thoughts {
    /// `label` is the agent's own title for the call.
    pub(super) fn of(speech: &Speech<'_>, label: Option<&str>) -> Self {
        let sorted = |texts: &[&str]| texts.iter().flat_map(|text| sentences(text)).flat_map(sort).collect::<Vec<_>>();
        let pick = |sorted: &[(Sort, String)], wanted: Sort| {
            let mut seen = rustc_hash::FxHashSet::default();
            let picked = sorted.iter().filter(|(sort, text)| *sort == wanted && seen.insert(text.as_str()));
            picked.map(|(_, text)| one_line(text, MAX_CHARACTERS)).collect::<Vec<_>>()
        };
        let mut own = sorted(&speech.before);
        let mut intentions = pick(&own, Sort::Intention);
        // A lone line just before a call is its caption, cue or no cue.
        let last = speech.before.last().map(|text| sentences(text)).unwrap_or_default();
        let caption = last.last().filter(|it| (last.len() == 1 || it.ends_with([':', '：'])) && it.len() > 8);
        let caption = caption.filter(|it| !IDLE.is_match(it) && sort(it.to_string()).is_empty());
        intentions.extend(caption.map(|it| one_line(it.trim_end_matches([':', '：']), MAX_CHARACTERS)));
        if intentions.is_empty() {
            intentions.extend(label.map(|it| one_line(it, MAX_CHARACTERS)).filter(|it| !it.is_empty()));
        }
        // Of a long deliberation, the end is what the step carries out.
        intentions.drain(..intentions.len().saturating_sub(MAX_OF_A_KIND));
        own.extend(sorted(&speech.closing));
        let mut alternatives = pick(&own, Sort::Alternative);
        let mut findings = pick(&sorted(&speech.after), Sort::Finding);
        alternatives.truncate(MAX_OF_A_KIND);
        findings.truncate(MAX_OF_A_KIND);
        Self { intentions, alternatives, findings }
    }
}

/// A full stop inside a code span, a name or "e.g." ends nothing.
pub(crate) fn sentences(text: &str) -> Vec<String> {
    let mut sentences = Vec::new();
    for line in prose(text).filter(|line| !line.starts_with('|')) {
        let line = MARKUP.replace(line, "").replace("**", "");
        let mut start = 0;
        let mut is_code = false;
        for (at, letter) in line.char_indices() {
            is_code ^= letter == '`';
            let end = at + letter.len_utf8();
            let is_short_form = || ["e.g.", "i.e.", "vs.", "etc.", ".."].iter().any(|it| line[..end].ends_with(it));
            let ends = matches!(letter, '。' | '！' | '？' | '；')
                || matches!(letter, '.' | '!' | '?') && line[end..].starts_with(' ') && !is_short_form();
            if ends && !is_code || end == line.len() {
                sentences.push(line[start..end].trim().to_owned());
                start = end;
            }
        }
    }
    sentences.retain(|it| it.chars().any(char::is_alphabetic));
    sentences
}

/// Without its code spans, whose words are no cues. Every byte keeps its place.
pub(crate) fn without_code(sentence: &str) -> String {
    let parts = sentence.split('`').enumerate();
    parts
        .map(|(index, part)| if index % 2 == 1 { "_".repeat(part.len()) } else { part.into() })
        .collect::<Vec<_>>()
        .join("`")
}

/// "The test fails, so I'll read it" is a finding and an intention.
fn sort(sentence: String) -> Vec<(Sort, String)> {
    let sentence = sentence.replace('’', "'");
    let words = without_code(&sentence);
    let tidy = |text: &str| text.trim().trim_end_matches([':', '：', '；']).to_owned();
    let mut sorted = Vec::new();
    if ALTERNATIVE.is_match(&words) {
        sorted.push((Sort::Alternative, tidy(&sentence)));
    }
    match INTENTION.find(&words) {
        _ if IDLE.is_match(&words) => {}
        Some(cue) => {
            let breaks =
                [", ", "; ", " - ", "—", "，"].map(|mark| Some((words[..cue.start()].rfind(mark)?, mark.len())));
            let clause = breaks.into_iter().flatten().max().filter(|&(at, _)| FINDING.is_match(&words[..at]));
            sorted.extend(clause.map(|(at, _)| (Sort::Finding, tidy(&sentence[..at]))));
            let rest = sentence[clause.map_or(0, |(at, length)| at + length)..].trim_start();
            sorted.push((
                Sort::Intention,
                tidy(["so ", "and ", "所以"].iter().find_map(|it| rest.strip_prefix(it)).unwrap_or(rest)),
            ));
        }
        None if sorted.is_empty() && FINDING.is_match(&words) => sorted.push((Sort::Finding, tidy(&sentence))),
        None => {}
    }
    sorted
}
