//! What each page but the session screen shows. These functions wait for the database and for git, so they are for
//! threads that may block.

pub mod changes;
pub mod code;
pub mod console;
pub mod inbox;
pub mod insights;
pub mod live;
pub mod reviews;
pub mod search;

pub(crate) use changes::Change;

use crate::{ACTIVE_MINUTES, Error, Reader, Result, templates};
use sightline_model::{ListingFilter, ListingOrder, Right};
use sightline_screen::Address;
use sightline_screen::pages::Rights;
use sightline_screen::pages::inbox::Following;
use sightline_screen::pages::settings::SettingsPage;
use sightline_screen::pages::tools::{ShownTemplate, TemplatesPage};
use sightline_store::{Listing, ListingQuery};
use std::ops::Range;

const DAY_MILLISECONDS: i64 = 86_400_000;
const AUDIT_ENTRIES_SHOWN: u32 = 50;

impl Reader {
    pub fn rights(&self) -> Rights {
        let has = |right| self.access().require(right).is_ok();
        Rights {
            may_send: has(Right::Send),
            may_correct: has(Right::Correct),
            may_administer: has(Right::Administer),
            is_team: self.access().is_team,
        }
    }

    pub(crate) async fn listings(
        &self,
        filter: &ListingFilter,
        order: ListingOrder,
        rows: Range<u32>,
    ) -> Result<Vec<Listing>> {
        let query = ListingQuery { order, skip: rows.start, limit: rows.len() as u32, ..listing_query(filter) };
        Ok(self.store.listings(query).await?)
    }
}

fn listing_query(filter: &ListingFilter) -> ListingQuery<'_> {
    ListingQuery {
        version: sightline_trail::ANALYSIS_VERSION,
        active_minutes: ACTIVE_MINUTES,
        filter,
        among: None,
        order: ListingOrder::Newest,
        skip: 0,
        limit: u32::MAX,
    }
}

/// In UTC. It takes Unix milliseconds.
pub(crate) fn date_of(time: i64) -> String {
    format!("{:.10}", jiff::Timestamp::from_millisecond(time).unwrap_or_default().to_string())
}

/// `2026-3-2 9:15` becomes `2026-03-02 09:15`.
fn with_two_digits(written: &str) -> String {
    let is_separator = |letter: char| "- T:".contains(letter);
    let pad =
        |part: &str| if part.trim_end_matches(is_separator).len() == 1 { format!("0{part}") } else { part.into() };
    written.split_inclusive(is_separator).map(pad).collect()
}

/// A date, or a date and time; in UTC unless it says otherwise. For `until`, a date alone ends at its end.
fn moment(address: &Address, key: &str) -> Result<Option<i64>> {
    let written = with_two_digits(&address.get(key).replace('/', "-"));
    let civil = || written.parse::<jiff::civil::DateTime>().ok()?.to_zoned_datetime(jiff::tz::TimeZone::UTC).ok();
    match written.parse::<jiff::Timestamp>().ok().or_else(|| Some(civil()?.timestamp())) {
        _ if written.is_empty() => Ok(None),
        Some(time) if key == "until" && written.len() <= 10 => Ok(Some(time.as_millisecond() + DAY_MILLISECONDS - 1)),
        Some(time) => Ok(Some(time.as_millisecond())),
        None => Err(Error::Invalid(format!(
            "`{key}` must be a date such as 2026-03-02, or a time such as 2026-03-02 09:15"
        ))),
    }
}

/// The variant that a key of an address spells, if the key is there.
fn chosen<T: std::str::FromStr<Err = sightline_model::UnknownWord>>(address: &Address, key: &str) -> Result<Option<T>> {
    address.given(key).map(|word| word.parse()).transpose().map_err(|error| Error::Invalid(format!("`{key}`: {error}")))
}

pub fn settings(reader: &Reader, following: Option<Following>) -> Result<SettingsPage> {
    let rights = reader.rights();
    let tokens = if rights.is_team && rights.may_administer { reader.wait(reader.tokens())? } else { Vec::new() };
    let audit_log =
        if rights.may_administer { reader.wait(reader.audit_log(0, AUDIT_ENTRIES_SHOWN))? } else { Vec::new() };
    Ok(SettingsPage { person: (*reader.access().person).clone(), rights, following, tokens, audit_log })
}

pub fn templates(reader: &Reader) -> Result<TemplatesPage> {
    let saved = templates::all(reader)?;
    let sessions = reader.wait(reader.store.summaries_of(&Vec::from_iter(saved.iter().map(|it| &it.session))))?;
    let shown = |template: templates::Template| ShownTemplate {
        changed: template.changed().map(str::to_owned).collect(),
        session: Some(template.session).filter(|id| sessions.iter().any(|it| it.id == *id)),
        name: template.name,
        goal: template.goal,
        steps: template.steps,
    };
    Ok(TemplatesPage { templates: saved.into_iter().map(shown).collect(), rights: reader.rights() })
}
