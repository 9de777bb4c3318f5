//! All active sessions on one page, with a warning where two are in each other's way.

use crate::Address;
use crate::blocks::*;
use crate::session::MANY_EDITS;
use sightline_model::page::{Block, Page};
use sightline_model::*;
use sightline_sessions::{ACTIVE_MINUTES, Result, Sessions};
use std::collections::HashMap;

const MAX_WARNINGS: usize = 20;

type Active = (String, SessionSummary, LatestActivity);

fn collisions(active: &[Active]) -> Vec<Block> {
    let mut changers: HashMap<NodeId, Vec<(usize, &Churn)>> = HashMap::new();
    for (index, (_, _, latest)) in active.iter().enumerate() {
        latest.changed.iter().for_each(|churn| changers.entry(churn.symbol.id).or_default().push((index, churn)));
    }
    let (mut warnings, title) = (Vec::new(), |index: usize| text::one_line(&active[index].1.title, 50));
    for (index, (_, session, latest)) in active.iter().enumerate() {
        for churn in &latest.changed {
            let (name, link) = (&churn.symbol.name, Address::of_session(&session.id).with("focus", churn.symbol.id));
            let others = |id: NodeId| changers.get(&id).into_iter().flatten().filter(|it| it.0 != index);
            let same = others(churn.symbol.id).filter(|it| it.0 > index);
            warnings.extend(same.map(|it| {
                (
                    Verdict::Red,
                    format!("“{}” and “{}” have both changed `{name}`.", title(index), title(it.0)),
                    link.clone(),
                )
            }));
            // The call may be known to either session's graph.
            let knows_call = changers.values().flatten().filter(|it| {
                it.0 != index && it.1.callers.contains(&churn.symbol.id) && !churn.callees.contains(&it.1.symbol.id)
            });
            warnings.extend(
                churn
                    .callees
                    .iter()
                    .filter(|&&id| id != churn.symbol.id)
                    .flat_map(|&id| others(id))
                    .chain(knows_call)
                    .map(|(other, callee)| {
                        let text = format!(
                            "“{}” changed `{name}`, which calls `{}`; “{}” has changed that.",
                            title(index),
                            callee.symbol.name,
                            title(*other)
                        );
                        (Verdict::Amber, text, link.clone())
                    }),
            );
            if warnings.len() > 10 * MAX_WARNINGS {
                break;
            }
        }
    }
    warnings.sort_by(|a, b| (b.0, &a.1).cmp(&(a.0, &b.1)));
    warnings.into_iter().take(MAX_WARNINGS).map(|(level, text, link)| banner(label(text).href(link), level)).collect()
}

fn card((_, session, latest): &Active) -> Block {
    let address = Address::of_session(&session.id);
    let step = |step: &Step| label(&step.sentence).href(address.with("step", step.number));
    let reworked = latest.changed.iter().filter(|it| it.edits as usize >= MANY_EDITS).take(3);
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

pub fn live(sessions: &Sessions) -> Result<Page> {
    let mut active =
        sessions.wait(sessions.store().active_sessions(sightline_trail::ANALYSIS_VERSION, ACTIVE_MINUTES))?;
    // Cards keep their places as steps arrive.
    active.sort_by(|a, b| (b.1.started, &a.1.id).cmp(&(a.1.started, &b.1.id)));
    let mut blocks = vec![heading(1, "Live")];
    blocks.extend(active.is_empty().then(|| aside(format!("No session has done anything in the last {ACTIVE_MINUTES} minutes. `sightline connect AGENT --write` makes an agent report here as it works."))));
    blocks.extend(collisions(&active));
    blocks.push(Block::Group("cards".into(), String::new(), active.iter().map(card).collect()));
    Ok(Page { title: "Live".into(), blocks, drawing: None })
}
