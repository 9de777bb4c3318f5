//! A selection as a query string, and back. People keep these links, so no key or word ever changes its meaning.

use super::*;
use sightline_model::url_encode;
use std::str::FromStr;

const MAX_LISTED: usize = 100;
const COLUMN: &str = "column";

/// An enum whose variants each have a word in the address.
trait Worded: Copy + PartialEq + 'static {
    const WORDS: &[(Self, &str)];

    fn word(self) -> String {
        Self::WORDS.iter().filter(|it| it.0 == self).map(|it| it.1).collect()
    }

    fn of_word(word: &str) -> Option<Self> {
        Self::WORDS.iter().find(|it| it.1.eq_ignore_ascii_case(word)).map(|it| it.0)
    }
}

impl Worded for StepGroup {
    const WORDS: &[(Self, &str)] = &[(Self::Edits, "edits"), (Self::Tests, "tests"), (Self::Failures, "failures")];
}

impl Worded for Tab {
    const WORDS: &[(Self, &str)] =
        &[(Self::Graph, ""), (Self::Changes, "changes"), (Self::Conversation, "conversation"), (Self::Cost, "cost")];
}

impl Worded for Mode {
    const WORDS: &[(Self, &str)] = &[(Self::Impact, "impact"), (Self::Path, "path"), (Self::Inside, "inside")];
}

impl Worded for Overlay {
    const WORDS: &[(Self, &str)] =
        &[(Self::Actions, "actions"), (Self::Changes, "changes"), (Self::Components, "components")];
}

impl Worded for Direction {
    const WORDS: &[(Self, &str)] = &[(Self::Upstream, ""), (Self::Downstream, "down")];
}

impl Worded for Assumption {
    const WORDS: &[(Self, &str)] = &[(Self::Signature, "signature"), (Self::Deletion, "delete")];
}

struct Query<'a>(&'a BTreeMap<String, String>);

impl Query<'_> {
    /// Empty if it is not there.
    fn text(&self, key: &str) -> &str {
        self.0.get(key).map_or("", |value| value.trim())
    }

    fn one<T: FromStr>(&self, key: &str) -> Option<T> {
        self.text(key).parse().ok()
    }

    fn items(&self, key: &str) -> impl Iterator<Item = &str> {
        self.text(key).split(',').take(MAX_LISTED)
    }

    fn list<T: FromStr>(&self, key: &str) -> Vec<T> {
        self.items(key).filter_map(|item| item.parse().ok()).collect()
    }
}

fn joined<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(",")
}

impl Selection {
    /// A key or a value that means nothing is passed over, so that a mistyped link still opens its session.
    pub fn parse(session: SessionId, query: &BTreeMap<String, String>) -> Self {
        let query = Query(query);
        let columns = query
            .items("open")
            .filter_map(|name| Some((name.strip_prefix(COLUMN)?.parse().ok()?, query.one(name).unwrap_or(0))));
        let search = || CorrectionSearch { text: query.text("about").into(), entries: query.one("entries") };
        Self {
            session,
            settings: Settings {
                filter: Filter { only: StepGroup::of_word(query.text("show")), text: query.text("find").into() },
                unfolded: query.list("unfold"),
                pinned: query.list("pin"),
                depth: query.one("depth"),
                overlays: query.items("layers").filter_map(Overlay::of_word).collect(),
                is_listed: query.text("view") == "list",
            },
            step: query.one("step").filter(|&step| step > 0),
            tab: Tab::of_word(query.text("tab")).unwrap_or_default(),
            message: query.one("message").filter(|&message| message > 0),
            focus: query.one("focus"),
            edge: if let [from, to] = query.list("edge")[..] { Some((from, to)) } else { None },
            mode: Mode::of_word(query.text("mode")),
            corrections: (query.text("panel") == "corrections").then(search),
            expanded: query.list("open"),
            collapsed: query.list("shut"),
            open_columns: columns.collect(),
            direction: Direction::of_word(query.text("direction")).unwrap_or_default(),
            assumption: Assumption::of_word(query.text("assume")),
            tracked: query.one("track"),
            turn: query.one("turn"),
            lists_all_callers: query.text("callers") == "all",
            lists_commits: !query.text("commits").is_empty(),
        }
    }

    pub fn address(&self) -> crate::Address {
        crate::Address::new(&self.path(), self.pairs().into_iter().collect())
    }

    /// The keys and values of its query, in order.
    pub fn pairs(&self) -> Vec<(String, String)> {
        let Settings { filter, unfolded, pinned, depth, overlays, is_listed } = &self.settings;
        let columns = self.open_columns.keys().map(|number| format!("{COLUMN}{number}"));
        let search = self.corrections.as_ref();
        let named = [
            ("about", joined(search.map(|it| &it.text))),
            ("assume", joined(self.assumption.map(Worded::word))),
            ("callers", joined(self.lists_all_callers.then_some("all"))),
            ("commits", joined(self.lists_commits.then_some("1"))),
            ("depth", joined(*depth)),
            ("direction", self.direction.word()),
            ("edge", joined(self.edge.iter().flat_map(|&(from, to)| [from, to]))),
            ("entries", joined(search.and_then(|it| it.entries))),
            ("find", filter.text.clone()),
            ("focus", joined(self.focus)),
            ("layers", joined(overlays.iter().map(|it| it.word()))),
            ("message", joined(self.message)),
            ("mode", joined(self.mode.map(Worded::word))),
            ("open", joined(self.expanded.iter().map(NodeId::to_string).chain(columns))),
            ("panel", joined(search.map(|_| "corrections"))),
            ("pin", joined(pinned)),
            ("show", joined(filter.only.map(Worded::word))),
            ("shut", joined(&self.collapsed)),
            ("step", joined(self.step)),
            ("tab", self.tab.word()),
            ("track", joined(self.tracked)),
            ("turn", joined(self.turn)),
            ("unfold", joined(unfolded)),
            ("view", joined(is_listed.then_some("list"))),
        ];
        let named = named.into_iter().filter(|(_, value)| !value.is_empty()).map(|(key, value)| (key.into(), value));
        let paged = self.open_columns.iter().filter(|(_, skipped)| **skipped > 0);
        paged.map(|(number, skipped)| (format!("{COLUMN}{number}"), skipped.to_string())).chain(named).collect()
    }

    /// With its question mark, unless it is empty.
    pub fn query(&self) -> String {
        let mut query = String::new();
        for (key, value) in self.pairs() {
            query.extend([if query.is_empty() { "?" } else { "&" }, &key, "=", &url_encode(&value)]);
        }
        query
    }

    pub fn path(&self) -> String {
        format!("/sessions/{}", url_encode(&self.session))
    }

    pub fn href(&self) -> String {
        self.path() + &self.query()
    }
}
