//! The address, in which all that is selected lives.

use leptos::prelude::*;
use leptos_router::NavigateOptions;
use leptos_router::hooks::{use_location, use_navigate};
use sightline_screen::Address;
use std::time::Duration;

/// Rewriting the history is slow, and browsers refuse to do it at the rate of a key that is held down.
const HISTORY_LAG: Duration = Duration::from_millis(120);

/// A move that the page has made, and the browser's history has yet to.
#[derive(Clone)]
struct Lead {
    from: Address,
    to: Address,
}

#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub address: Memo<Address>,
    in_history: Memo<Address>,
    lead: RwSignal<Option<Lead>>,
    navigate: Callback<(String, bool)>,
}

impl Place {
    /// It follows the reader from page to page.
    pub fn anywhere() -> Self {
        let location = use_location();
        let navigate = use_navigate();
        let navigate = Callback::new(move |(url, replace): (String, bool)| {
            navigate(&url, NavigateOptions { replace, scroll: false, ..Default::default() })
        });
        let in_history = Memo::new(move |_| {
            let query = location.query.get().into_iter().map(|(key, value)| (key.into_owned(), value));
            Address::new(&location.pathname.read(), query.collect())
        });
        let lead = RwSignal::new(None::<Lead>);
        let address = Memo::new(move |_| {
            let in_history = in_history.get();
            lead.get().filter(|lead| lead.from == in_history).map_or(in_history, |lead| lead.to)
        });
        Self { address, in_history, lead, navigate }
    }

    /// For one page. On the way to the next it stays as it is, since that one's query is not for this one.
    pub fn provide() -> Self {
        let anywhere = Self::anywhere();
        let address = Memo::new(move |before: Option<&Address>| {
            let now = anywhere.address.get();
            before.filter(|before| before.path != now.path).cloned().unwrap_or(now)
        });
        let place = Self { address, ..anywhere };
        provide_context(place);
        place
    }

    /// Empty if it is not there.
    pub fn get(self, key: &str) -> String {
        self.address.read().get(key).into()
    }

    pub fn with(self, key: &str, value: &str) -> Address {
        self.address.read().with(key, value)
    }

    /// Where the server has a page's data for this query.
    pub fn data(self, page: &str) -> String {
        self.address.read().moved_to(&format!("/api/pages/{page}")).href()
    }

    /// An answer may come after the reader has left the page, and then leads nowhere.
    pub fn go(self, url: &str) {
        self.update_history();
        self.navigate.try_run((url.into(), false));
    }

    /// Goes there in place of the current entry of the history.
    pub fn replace(self, url: &str) {
        self.navigate.try_run((url.into(), true));
    }

    /// The same, for moves that come in quick succession. The page moves at once, and the history follows.
    pub fn scrub_to(self, to: Address) {
        let from = self.in_history.get_untracked();
        if self.lead.write().replace(Lead { from, to }).is_none() {
            set_timeout(move || self.update_history(), HISTORY_LAG);
        }
    }

    fn update_history(self) {
        let Some(lead) = self.lead.try_update(Option::take).flatten() else { return };
        // A link may have led elsewhere meanwhile.
        if lead.from == self.in_history.get_untracked() {
            self.replace(&lead.to.href());
        }
    }
}
