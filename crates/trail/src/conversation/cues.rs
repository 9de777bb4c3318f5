//! The words by which people assent and object, and agents explain.

use crate::reasoning::pattern;
use crate::reasoning::sentences::without_code;
use regex::Regex;
use std::sync::LazyLock;

/// An objection is made at the start of a prompt. Further on, such words are mostly quoted.
const OPENING_BYTES: usize = 240;
const MAX_ASSENT_CHARACTERS: usize = 60;

static ASSENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u)^(?:(?:y|yes|yeah|yep|yup|ok|okay|sure|please|pls|great|good|perfect|cool|agreed?|approved?|lgtm|thanks",
        r"|(?:sounds|looks) (?:good|great|right)|makes sense|go|go (?:ahead|for it|with)|proceed|let'?s|can you|you can",
        r"|do|fix|implement|apply|make|add|address|execute|try|start|and|now|then|with|all|both|of|it|that|this|them|those|these",
        r"|the|your|plan|changes?|fix(?:es)?|suggestions?|recommendations?|option|approach|first|second|one|[0-9a-d])\b[ ,.!'&#)-]*",
        r"|(?u:(?:好的?|可以|是的?|对|行|同意|没问题|就这样|开始|执行|修复|改|吧|да|давай|хорошо|ок|делай|согласен)[ ,.!，。！]*))+$",
    ))
});
static GOING_ON: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u)^(?:(?:ok|okay|please|sorry|yes)[ ,.]+)*(?:continue|go on|keep going|carry on|resume|try again|retry",
        r"|(?u:继续|продолжай))(?: please| from where you left off)?[ .!]*$",
    ))
});
static OBJECTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u)^(?:no+|nope|nah|wait|stop|hold on|hang on|wrong|but|actually|hmm+,? (?:no|but))\b",
        r"|\b(?:revert|undo|roll ?back|(?:put|change|bring) (?:it|that|this|them) back|why (?:did|are|would) you",
        r"|(?:i|we) (?:do not|don'?t|didn'?t|did not) (?:want|like|ask|need|think|mean)|not what i|i (?:said|meant|told you)",
        r"|(?:that|this|it)(?:'s| is| seems| looks| feels) (?:still )?(?:wrong|incorrect|not (?:right|correct|working|good|true))",
        r"|you (?:broke|missed|forgot|should ?n[o']?t|were not supposed)|(?:don'?t|do not) do (?:that|this)",
        r"|still (?:fail\w*|broken|not|does ?n[o']?t|wrong)|(?:did|does) ?n[o']?t work)\b",
        r"|(?u:^(?:不|等等|停|нет|стоп|подожди)|不对|错了|撤销|回滚|改回|还是不行|откати|верни|неправильно|не работает)",
    ))
});
static CAUSE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u)\b(?:because|since|so that|in order to|otherwise|due to|caus(?:e[sd]?|ing)|root cause|turns out|leads? to",
        r"|(?:bug|problem|issue|culprit|reason|failure|error|mismatch|gap|goal|point|concern)s?(?: here)?(?: is| was| are| were|:)",
        r"|(?:to|which|this|that|will|would) (?:avoid|prevent|ensure|allow|let|keep|support|enable|match|reflect|catch|guard|stop",
        r"|preserve|satisfy|unblock|reduce|eliminate|mean|break|handle|distinguish)s?|(?:which|this|that) (?:fixes|makes)",
        r"|avoid(?:s|ing)|prevent(?:s|ing)|ensur(?:es|ing)|(?:name|naming) (?:collision|conflict|clash)",
        r"|so (?:it|we|i|they|the|a|an|this|there|users?|callers?|tests?|its|each|every|no|both|all|you|`)|\w+ so \w+ \w+",
        r"|no longer|never|silently|incorrectly|wrongly|(?:is|are|was|were|that's) (?:now |still |also )?(?:missing|unused|wrong|broken|stale",
        r"|dead|redundant|outdated|incorrect|misleading|ignored|lost|duplicated|unnecessary|unreachable|flaky)",
        r"|(?:does|do|did|is|are|was|were|wo|would|could|ca|has|have) ?n[o']t|cannot|fail(?:s|ed)",
        r"|(?:is|are|was|were|be|still|now|keeps?) failing|failing (?:because|on|with|in)|matters|panics?|crash(?:es|ed)?|races?|leaks?)\b",
        r"|\bso `|(?u:因为|由于|为了|以便|避免|防止|导致|原因|否则|问题(?:是|在|出)|所以|потому|чтобы|так как|из-за|иначе|причина)",
    ))
});
static CONTRAST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u)\b(?:instead|rather than|currently|previously|used to|needs?|must|should|requires?d?",
        r"|expects?|missing|unused|wrong|stale|broken|duplicat\w+|complain\w*|flagged|(?:to|that|which) verif(?:y|ies)|verifying|that covers?",
        r"|simpler|cleaner|clearer|safer|faster|cheaper|better|idiomatic|too \w+|pointless|wants|rejects|warns|unchecked",
        r"|for (?:consistency|clarity|compatibility|safety))\b|, not |(?u:而不是|需要|应该|必须|但是|вместо|нужно|должен)",
    ))
});
/// Reasoning uses the other cues all the time, for how to go about the work and not for why it is wanted.
static FIRM_CAUSE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u)\b(?:because|since we|so that|in order to|otherwise,? \w+|due to|caus(?:e[sd]?|ing)|turns out",
        r"|(?:bug|problem|issue|culprit|reason|mismatch)s?(?: here)?(?: is| was| are| were|:)|(?:see|found) the (?:bug|problem|issue)",
        r"|(?:to|which|this|that|will|would) (?:avoid|prevent|ensure|mean|break)s?|no longer|unused|missing|inconsistent",
        r"|(?:is|are|was|were) (?:now |still |also )?(?:wrong|incorrect|broken|outdated|redundant|misleading)",
        r"|(?:was|were|been) (?:removed|renamed|deleted)|duplicated?|fails|instead of|rather than|n[o']t exist yet",
        r"|accidentally|by mistake|i forgot|(?:name|naming) (?:collision|conflict|clash))\b",
        r"|(?u:因为|由于|为了|以便|避免|防止|导致|原因|否则|问题(?:是|在|出)|потому|чтобы|так как|из-за|иначе|причина)",
    ))
});
/// Such words give no cause, but what follows them does.
static DISCOVERY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i-u)\b(?:found|see|understand|there(?:'|(?u:’))s) the (?:\w+ )?(?:bug|problem|issue)\b")
});
static DIAGNOSIS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)\bthe (?:\w+ )?(?:bug|problem|issue|cause)(?: here)?(?: is| was|:)"));
/// What is stated before such words is the fault, whatever cue it lacks.
static MENDING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u)^(?:so )?(?:let me|let's|i'll|i will|i need to|i should|i'm) (?:just |also )?",
        r"(?:fix|correct|address)(?:ing)? (?:that|this|it|them|those|these|both)\b",
        r"|^fixing\b",
    ))
});
/// In a statement these mark a contrast. In an announcement they are mostly asides.
static FAINT_CONTRAST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)(?:^|[ (*])(?:but|still|already|only|without|flags)\b"));
/// The request in other words. It is shown beside the reason anyway.
static RETELLING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i-u)^(?:\w+ )?(?:the user|they)(?: is| are| has| also| now)? (?:want|ask|said|say|would like|request)")
});
/// A cue inside a quotation, such as a message of the program's, is not the agent's.
static QUOTATION: LazyLock<Regex> = LazyLock::new(|| pattern(r#""[^"]*"|“[^”]*”"#));
/// This "so" joins nothing to a cause.
static IDLE_SO: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u)^(?:good|ok|okay|right|alright|i see),? so |\bso (?:far|much|many|long|on|let me|let's)\b",
        r"|\b(?:or|if|do|doing|did|think|is|are|not) so\b",
    ))
});
static GUESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i-u)\b(?:maybe|perhaps|possibly|might be|could be that|means either|not sure|i wonder)\b")
});
/// Most comments say what the code does, and speak of errors and failures for that alone.
static CONNECTIVE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u)\b(?:because|since|so|in order to|otherwise|due to|avoid\w*|prevent\w*|ensur\w+|would|must|cannot|can't)\b",
        r"|(?u:因为|由于|为了|以便|避免|防止|否则|потому|чтобы|так как|иначе)",
    ))
});
/// What a checker has found. Such words seldom name the code that is then mended.
static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u)\b(?:(?:compil\w+|\w*lint\w*|format\w*|type|syntax|build|import|merge|style|go(?:const|sec|critic)|\w+check)",
        r" (?:error|issue|warning|failure|finding|conflict)s?",
        r"|(?:linter|formatter|compiler|biome|eslint|prettier|clippy|ruff|mypy|gofmt|golangci-lint) (?:is |also |still )?",
        r"(?:wants|requires|flags|flagged|complain\w*|caught|rejects|warns|enforces|prefers)",
        r"|` (?:lint|issue)s?|(?:that|this|it|there)(?:'s| is) an? (?:regression|typo|duplicate|mistake)",
        r"|shadow(?:s|ed) (?:the |a )?(?:name|variable|function))\b",
    ))
});
/// Words about the course of the work, in which a cue explains no edit.
static PROGRESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u)\b(?:let me (?:\w+ ){0,2}(?:read|check|look|see|find|search|run|verify|continue|examine|explore|understand|inspect|grep|re-read)",
        r"|start by (?:read|check|look|examin|explor|understand)ing",
        r"|(?:i'm|i am) (?:\w+ )?(?:checking|reading|looking|inspecting|searching|running|finishing)|so (?:that )?i (?:can|know)|sanity|try again|(?:worktree|tree) is clean",
        r"|(?:would you like|want me to|should i|let me know)|(?:tests?|checks?|lint|build|ci)(?: \w+)? (?:pass(?:es|ed)?|green|clean)",
        r"|diagnostics? (?:will|\w+ stale)|should be fine|(?:has|have)(?: not|n't) been read|modified (?:since|by)|edit (?:should have|went)",
        r"|i (?:need to|should) (?:read|verify|check|look)|i already (?:read|have)|i see the pattern|instructions say",
        r"|exact (?:string|content|text|indentation)|make it unique)\b",
    ))
});

/// A sentence with one of these explains something else than an edit, or nothing, whatever cue it has.
static BESIDE_THE_POINT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u)\b(?:pre-?existing|(?:is|are|was|were|'s|'re|and|but) unrelated|unrelated (?:to|changes?|files?|edits?)|line numbers (?:stable|valid|intact)|to (?:reflect|match) (?:this|that|these|those)",
        r"(?: changes?)?[.:]|so (?:i'm|i'll|i will) (?:branch|commit|push|rebas|stash|merg|fetch|check|read|retry|rerun|wait))",
    ))
});

/// How the agent uses its own tools, however well explained, is no reason for an edit.
static TOOL_TROUBLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u)\b(?:the (?:read|edit|write|patch) tool|old_string|(?:edit|patch) (?:failed|did ?n[o']t (?:apply|match|take))",
        r"|in (?:one|a single) edit|(?:exact|tabs?(?: for)?|the) indentation|tab characters|uses tabs|find\+sed|dispatch(?:ing)? (?:\w+ )?subagents?|(?:changes|edits|fixes) in parallel",
        r"|write the (?:full|whole) file|uniquely identify|(?:simple|straightforward|trivial) (?:task|request)|(?:enter|exit)planmode|todowrite)\b",
    ))
});

/// A sentence that announces work, or says that it is done.
static NARRATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u)^(?:now|next|then|first|also|finally|good|great|perfect|excellent|done|ok|okay|right|all|both|step|here)\b",
        r"|\b(?:let me|let's|i|i'll|i'm|i've|we'll)\b|^(?:\w+ing|\w+ed|add|update|remove|fix|replace|create|rename|change)\b",
    ))
});
static ANNOUNCEMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)\b(?:let me|let's|i'll|i will|i need to|i'm (?:\w+ )?\w+ing)\b|^now \w+ the\b"));
/// "Now update the tests." What was said before it is about the work before, unless it points back: "Now fix that."
static MOVING_ON: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i-u)^(?:now|next)\b"));
static POINTING_BACK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)\b(?:it|this|that|them|these|those|both|fix|so|accordingly)\b"));
static CARRYING_ON: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)\b(?:the same|same way|similarly|as well|too|second|other|remaining)\b"));
/// "I need to add it" has a cue for contrast, and no more to say than "I will".
static RESOLVE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u)\b(?:i|we)(?:'ll| will)? (?:also |just |now |still |only )?(?:need|should|must)\b",
        r"|\bthat needs? (?:to be )?(?:modif|updat|chang|fix)\w*",
    ))
});
const LEAST_WORDS_OF_A_STATEMENT: usize = 6;

/// How far words say why, and not just what.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Force {
    /// "Now apply the fix."
    Describes,
    /// "The list is built in two places."
    States,
    /// "It should take a list instead."
    Contrasts,
    /// "It fails because the list is empty."
    Explains,
}

/// That of the strongest sentence, of what follows "I see the problem", or of what comes before "Let me fix that."
pub(super) fn force_of_all(sentences: &[String]) -> Force {
    let clauses: Vec<&str> = sentences.iter().flat_map(|it| it.split(": ")).collect();
    if clauses.windows(2).any(|pair| DISCOVERY.is_match(pair[0]) && !announces(pair[1])) || names_a_fault(sentences) {
        return Force::Explains;
    }
    sentences.iter().map(|it| force_of(it)).max().unwrap_or(Force::Describes)
}

/// "The list is built twice. Let me fix that."
pub(super) fn names_a_fault(sentences: &[String]) -> bool {
    let states_a_fact = |it: &str| {
        it.split(' ').count() >= LEAST_WORDS_OF_A_STATEMENT
            && !announces(it)
            && !MOVING_ON.is_match(it)
            && !CARRYING_ON.is_match(it)
            && !is_about_progress(it)
            && !RETELLING.is_match(without_label(it))
    };
    sentences.array_windows().any(|[fact, next]| states_a_fact(fact) && MENDING.is_match(&next.replace('’', "'")))
}

fn force_of(sentence: &str) -> Force {
    let prose = without_code(&sentence.replace('’', "'"));
    let words = QUOTATION.replace_all(&prose, "_");
    let words = IDLE_SO.replace_all(&words, "");
    let is_narration = narrates(&words);
    if words.ends_with('?') || BESIDE_THE_POINT.is_match(&words) {
        Force::Describes
    } else if CAUSE.find(&words).is_some_and(|cue| !PROGRESS.is_match(&words[..cue.end()])) {
        Force::Explains
    } else if PROGRESS.is_match(&words) || RETELLING.is_match(without_label(&words)) {
        Force::Describes
    } else if COMPLAINT.is_match(&words)
        || CONTRAST.is_match(&RESOLVE.replace_all(&words, ""))
        || !is_narration && FAINT_CONTRAST.is_match(&words)
    {
        Force::Contrasts
    } else if !is_narration && words.split(' ').count() >= LEAST_WORDS_OF_A_STATEMENT {
        Force::States
    } else {
        Force::Describes
    }
}

pub(super) fn tells_of_a_complaint(sentence: &str) -> bool {
    let denies = |before: &str| ["no ", "No ", "any ", "0 ", "zero "].iter().any(|it| before.ends_with(it));
    COMPLAINT.find(sentence).is_some_and(|it| !denies(&sentence[..it.start()])) && !is_about_progress(sentence)
}

pub(super) fn is_about_progress(sentence: &str) -> bool {
    let words = sentence.replace('’', "'");
    PROGRESS.is_match(&words) || BESIDE_THE_POINT.is_match(&words)
}

pub(super) fn narrates(sentence: &str) -> bool {
    NARRATION.is_match(without_label(&sentence.replace('’', "'")))
}

/// What is left of a label such as "**`cart.py`**:" would hide the verb after it.
fn without_label(words: &str) -> &str {
    words.trim_start_matches(|letter: char| !letter.is_alphabetic())
}

pub(super) fn announces(sentence: &str) -> bool {
    ANNOUNCEMENT.is_match(&sentence.replace('’', "'"))
}

/// The position of the sentence with which a paragraph turns from the work before, or 0.
pub(super) fn start_of_the_next_work(sentences: &[String]) -> usize {
    let is_turning = |position: &usize| {
        let sentence = &sentences[*position];
        let later = &sentences[*position + 1..];
        MOVING_ON.is_match(sentence)
            && (sentence.contains(" also ") || !POINTING_BACK.is_match(sentence))
            && later.iter().all(|it| narrates(it) && !POINTING_BACK.is_match(it))
    };
    (0..sentences.len()).rfind(is_turning).unwrap_or(0)
}

pub(super) fn opens_by_pointing_back(paragraph: &str) -> bool {
    ["Both ", "Neither ", "These ", "Those ", "That ", "This is ", "This means "]
        .iter()
        .any(|it| paragraph.starts_with(it))
}

/// "Now the same for the other handler."
pub(super) fn carries_on(reply: &str) -> bool {
    CARRYING_ON.is_match(reply)
}

pub(super) fn gives_a_firm_cause(sentence: &str) -> bool {
    FIRM_CAUSE.is_match(&without_code(sentence))
}

/// "I see the problem", or "The bug is that".
pub(super) fn diagnoses(sentences: &[String]) -> bool {
    names_a_fault(sentences) || sentences.iter().any(|it| DISCOVERY.is_match(it) || DIAGNOSIS.is_match(it))
}

/// "The type is `Info`, not `Entry`."
pub(super) fn is_a_finding(sentence: &str) -> bool {
    sentence.contains('`')
        && !narrates(sentence)
        && !announces(sentence)
        && !RETELLING.is_match(without_label(sentence))
}

/// "The user wants it gone. This means I need to delete it."
pub(super) fn retells_the_request(sentences: &[String]) -> bool {
    let Some((first, later)) = sentences.split_first() else { return false };
    let explains = |it: &String| force_of(it) >= Force::Contrasts && !announces(it);
    let gives_their_grounds = [" because ", " since "].iter().any(|it| first.contains(it));
    RETELLING.is_match(without_label(first)) && !gives_their_grounds && !later.iter().any(explains)
}

pub(super) fn gives_grounds(comment: &str) -> bool {
    CONNECTIVE.is_match(comment)
}

pub(super) fn is_a_guess(sentence: &str) -> bool {
    GUESS.is_match(sentence)
}

pub(super) fn is_about_tools(passage: &str) -> bool {
    TOOL_TROUBLE.is_match(&passage.replace('’', "'"))
}

fn is_short(prompt: &str) -> bool {
    prompt.chars().nth(MAX_ASSENT_CHARACTERS).is_none()
}

/// "Yes, go ahead."
pub(super) fn assents(prompt: &str) -> bool {
    is_short(prompt) && ASSENT.is_match(&prompt.to_lowercase())
}

/// "Continue."
pub(super) fn goes_on(prompt: &str) -> bool {
    is_short(prompt) && GOING_ON.is_match(&prompt.to_lowercase())
}

pub(super) fn objects(prompt: &str) -> bool {
    let opening = prompt[..prompt.floor_char_boundary(OPENING_BYTES)].split("\n\n").next().unwrap_or_default();
    OBJECTION.is_match(&opening.to_lowercase().replace('’', "'"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn assent_has_no_substance_of_its_own() {
        for prompt in ["Yes, go ahead", "ok do it!", "fix 1 and 3", "Option B", "好的，开始吧", "Да, давай"]
        {
            assert!(assents(prompt), "{prompt}");
        }
        for prompt in ["Yes, and rename it to total", "fix the tests", "go fmt", ""] {
            assert!(!assents(prompt), "{prompt}");
        }
    }

    #[test]
    fn an_objection_opens_its_prompt() {
        for prompt in
            ["No, keep the old name", "Please revert that", "I don’t want a flag", "不对，改回去", "Нет, верни"]
        {
            assert!(objects(prompt), "{prompt}");
        }
        for prompt in ["Now add notes", "Implement this plan:\n\nIf it fails, revert the row"] {
            assert!(!objects(prompt), "{prompt}");
        }
    }
}
