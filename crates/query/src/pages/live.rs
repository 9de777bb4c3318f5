//! The sessions that are running, with a warning where two are in each other's way.

use crate::live::{ActiveSession, Change, Clash, Live};
use crate::{ACTIVE_MINUTES, Reader, Result};
use sightline_model::text::one_line;
use sightline_model::{LastWords, MessageKind, Verdict};
use sightline_screen::pages::inbox::RowState;
use sightline_screen::pages::live::{LivePage, RunningSession, ShownClash};
use sightline_screen::panels::MANY_EDITS;
use sightline_screen::words::{agent_name, dotted};

const MAX_CLASHES: usize = 20;
const MAX_REWORKED: usize = 3;
/// An agent often says something and goes on, so a reply has to stand this long before it is taken to wait.
const QUIET_MILLISECONDS: i64 = 30_000;

fn shown(clash: Clash<'_>) -> ShownClash {
    let title = |change: Change<'_>| one_line(&change.session.title, 50);
    let (level, first, message) = match clash {
        Clash::SameSymbol(one, other) => {
            let other_name = (one.symbol.name != other.symbol.name)
                .then(|| format!(", which the second calls `{}`", other.symbol.name));
            let both = format!("“{}” and “{}” have both changed `{}`", title(one), title(other), one.symbol.name);
            (Verdict::Red, one, format!("{both}{}.", other_name.unwrap_or_default()))
        }
        Clash::Call { caller, callee } => {
            let call =
                format!("“{}” changed `{}`, which calls `{}`", title(caller), caller.symbol.name, callee.symbol.name);
            (Verdict::Amber, caller, format!("{call}; “{}” has changed that.", title(callee)))
        }
    };
    ShownClash { level, message, session: first.session.id.clone(), symbol: first.symbol.id }
}

fn running(ActiveSession { summary, latest, changed, .. }: ActiveSession) -> RunningSession {
    let quiet_for = jiff::Timestamp::now().as_millisecond() - summary.ended.unwrap_or(0);
    let waits = |words: &LastWords| {
        words.is_unanswered && (words.kind == MessageKind::Question || quiet_for > QUIET_MILLISECONDS)
    };
    let reworked = changed.into_iter().filter(|touch| touch.edits as usize >= MANY_EDITS).take(MAX_REWORKED);
    RunningSession {
        session: (&summary).into(),
        facts: dotted([
            summary.repository.clone(),
            summary.branch.clone(),
            Some(agent_name(&summary.format)),
            summary.spending.usage.brief(),
        ]),
        state: RowState::of(&summary),
        error: summary.error,
        ended: summary.ended,
        waits_for_person: latest.last_words.as_ref().is_some_and(waits),
        activity: latest,
        reworked: reworked.map(|touch| (touch.symbol, touch.edits)).collect(),
    }
}

pub fn page(reader: &Reader) -> Result<LivePage> {
    let live = reader.wait(Live::now(reader))?;
    Ok(LivePage {
        active_minutes: ACTIVE_MINUTES,
        clashes: live.clashes(MAX_CLASHES).into_iter().map(shown).collect(),
        sessions: live.sessions.into_iter().map(running).collect(),
    })
}
