//! All active sessions on one page, with a warning where two are in each other's way.

use crate::Address;
use crate::blocks::*;
use sightline_model::page::{Block, Page};
use sightline_model::*;
use sightline_query::live::{ActiveSession, Change, Clash, Live};
use sightline_query::{ACTIVE_MINUTES, Reader, Result};
use sightline_screen::panels::MANY_EDITS;

const MAX_WARNINGS: usize = 20;

fn warning(clash: Clash<'_>) -> Block {
    let title = |change: Change<'_>| text::one_line(&change.session.title, 50);
    let link = |change: Change<'_>| Address::of_session(&change.session.id).with("focus", change.symbol.id);
    match clash {
        Clash::SameSymbol(one, other) => {
            let text = format!("“{}” and “{}” have both changed `{}`.", title(one), title(other), one.symbol.name);
            banner(label(text).href(link(one)), Verdict::Red)
        }
        Clash::Call { caller, callee } => {
            let text = format!(
                "“{}” changed `{}`, which calls `{}`; “{}” has changed that.",
                title(caller),
                caller.symbol.name,
                callee.symbol.name,
                title(callee)
            );
            banner(label(text).href(link(caller)), Verdict::Amber)
        }
    }
}

fn card(ActiveSession { summary: session, latest, changed }: &ActiveSession) -> Block {
    let address = Address::of_session(&session.id);
    let step = |step: &Step| label(&step.sentence).href(address.with("step", step.number));
    let reworked = changed.iter().filter(|it| it.edits as usize >= MANY_EDITS).take(3);
    let facts = [
        latest.focus.as_ref().map(|it| vec![code(&it.name).href(address.with("focus", it.id)), muted("focus")]),
        latest.last_step.as_ref().map(|it| vec![step(it), muted(format!("step {}", it.number)).time(session.ended)]),
        latest.failing.as_ref().map(|it| vec![step(it).class("red"), label("tests failing").class("red alarm")]),
    ];
    let reworked = reworked.map(|it| {
        vec![
            code(&it.symbol.name).href(address.with("focus", it.symbol.id)),
            label(format!("edited {} times", it.edits)).class("amber"),
        ]
    });
    let about = muted(
        [session.repository.as_deref(), Some(&session.format)].into_iter().flatten().collect::<Vec<_>>().join(" · "),
    );
    let content = [
        Some(Block::Heading(2, vec![label(&session.title).href(address.clone())])),
        Some(Block::Line(String::new(), session.counts.map(session_verdict).into_iter().chain([about]).collect())),
        session.error.as_ref().map(|error| banner(label(error), Verdict::Red)),
        rows(facts.into_iter().flatten().chain(reworked), 10),
    ];
    Block::Group("card".into(), String::new(), content.into_iter().flatten().collect())
}

pub fn live(reader: &Reader) -> Result<Page> {
    let live = reader.wait(Live::now(reader))?;
    let mut blocks = vec![heading(1, "Live")];
    blocks.extend(live.sessions.is_empty().then(|| aside(format!("No session has done anything in the last {ACTIVE_MINUTES} minutes. `sightline connect AGENT --write` makes an agent report here as it works."))));
    blocks.extend(live.clashes(MAX_WARNINGS).into_iter().map(warning));
    blocks.push(Block::Group("cards".into(), String::new(), live.sessions.iter().map(card).collect()));
    Ok(Page { title: "Live".into(), blocks, drawing: None })
}
