//! The address, in which all that is selected lives.

use leptos::prelude::*;
use leptos_router::NavigateOptions;
use leptos_router::hooks::{use_location, use_navigate};
use sightline_screen::Address;

#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub address: Memo<Address>,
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
        let address = Memo::new(move |_| {
            let query = location.query.get().into_iter().map(|(key, value)| (key.into_owned(), value));
            Address::new(&location.pathname.read(), query.collect())
        });
        Self { address, navigate }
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
        self.navigate.try_run((url.into(), false));
    }

    /// Goes there in place of the current entry of the history.
    pub fn replace(self, url: &str) {
        self.navigate.try_run((url.into(), true));
    }
}
