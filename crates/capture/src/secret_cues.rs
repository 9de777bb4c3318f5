//! The words that each kind of secret comes with. One pass over a text finds them all, and spares the redactor its
//! other patterns: it need not run them, and a hook, which has a few milliseconds, need not compile them.

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use std::sync::LazyLock;

const NAME_PARTS: [&str; 8] = ["passw", "passp", "_pass", "_pwd", "secret", "token", "key", "credential"];
const SCHEMES: [&str; 5] = ["earer ", "Basic ", ": Bot ", ": Token ", ": token "];
const PROGRAMS: [&str; 4] = ["curl ", "mysql", "sshpass ", "Cookie: "];

/// Every match of `ISSUED` has one of these in it.
const ISSUERS: [&str; 19] = [
    "sk-",
    "k_live_",
    "k_test_",
    "k_prod_",
    "AKIA",
    "ASIA",
    "xox",
    "AIza",
    "SG.",
    "eyJ",
    "hooks.slack.com",
    "xapp-",
    "discord.com/api",
    "webhook.office.com",
    "MTA",
    "MTE",
    "MTI",
    "MTM",
    "MTQ",
];

/// A word that begins with one of these and goes on for 20 characters is a key. The SDK has the same list.
const PREFIXES: &str = "AGE-SECRET-KEY-1 ABSK AKCp ATATT HRKU- LTAI PMAK- CLOJARS_ EZAK EZTK FLWSECK GR1348941 \
    bedrock-api-key- dapi doo_v1_ dop_v1_ dor_v1_ dp.pt. dt0c01. duffel_live_ duffel_test_ fm1a_ fm1r_ fm2_ fo1_ \
    gho_ ghp_ ghr_ ghs_ ghu_ github_pat_ glagent- glc_ glcbt- gldt- glffct- glft- glimt- gloas- glpat- glptt- glrt- \
    glsa_ glsoat- gsk_ hf_ hvb. hvs. lin_api_ npm_ ntn_ ops_eyJ p8e- pnu_ pplx- pscale_oauth_ pscale_pw_ pscale_tkn_ \
    pul- pypi-Ag rdme_ rubygems_ sgp_ sha256~ shippo_live_ shippo_test_ shpat_ shpca_ shppa_ shpss_ sntrys_ sntryu_ \
    sq0atp- whsec_ xai- xkeysib- ya29.";

pub(crate) fn prefixes() -> Vec<&'static str> {
    PREFIXES.split_whitespace().collect()
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Cue {
    /// In either case, unlike the others.
    Name,
    Issuer,
    Prefix,
    Scheme,
    Program,
    Url,
    Bot,
    SigningKey,
    KeyHeader,
}

struct Finder {
    automaton: AhoCorasick,
    /// In the order in which the automaton was given them.
    words: Vec<(&'static str, Cue)>,
}

static FINDER: LazyLock<Finder> = LazyLock::new(|| {
    let lists: [(&[&str], Cue); _] = [
        (&NAME_PARTS, Cue::Name),
        (&ISSUERS, Cue::Issuer),
        (&prefixes(), Cue::Prefix),
        (&SCHEMES, Cue::Scheme),
        (&PROGRAMS, Cue::Program),
        (&["://"], Cue::Url),
        (&[":AA"], Cue::Bot),
        (&["SECRET_KEY"], Cue::SigningKey),
        (&["PRIVATE KEY"], Cue::KeyHeader),
    ];
    let words: Vec<_> = lists.iter().flat_map(|&(words, cue)| words.iter().map(move |&word| (word, cue))).collect();
    // For so many words the library would choose a smaller automaton, which is slower.
    let mut builder = AhoCorasick::builder();
    builder.ascii_case_insensitive(true).kind(Some(AhoCorasickKind::DFA));
    Finder { automaton: builder.build(words.iter().map(|(word, _)| word)).expect("the words are constants"), words }
});

/// Each once.
pub(crate) fn cues_in(text: &str) -> Vec<Cue> {
    let mut cues = Vec::new();
    for found in FINDER.automaton.find_overlapping_iter(text) {
        let (word, cue) = FINDER.words[found.pattern()];
        if !cues.contains(&cue) && (cue == Cue::Name || text[found.range()] == *word) {
            cues.push(cue);
        }
    }
    cues
}
