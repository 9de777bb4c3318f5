//! The six tools that an agent gets. Each answer is short, cites path and line, and says what it left out.

use crate::impact::{Direction, Impact, MAX_DEPTH};
use crate::{Error, Reader, Result, blocking};
use crate::{View, Within, memory, onboarding, similar, templates, why};
use serde::Deserialize;
use serde_json::{Value, json};
use sightline_code::Symbol;
use sightline_model::text::{count, one_line};
use sightline_model::*;

const DEFAULT_BUDGET: usize = 4000;
pub const MAX_BUDGET: usize = 19_000;
/// Follows the name of whoever's token an agent used.
pub const BY_AGENT: &str = " (agent)";

const NOT_CAPTURED: &str = "No session of yours has been captured in this checkout, so what you have seen is unknown. \
    `sightline connect AGENT --write` sets that up.";

const NOT_RUNNING: &str = "No session is being captured here now. This is the latest one, which has ended. \
    If it is not yours, it says nothing about your work.";

type Parameter = (&'static str, &'static str, &'static str);
const NAME: Parameter = ("name", "string", "A function, method, class or file: NAME, Class.NAME, PATH::NAME or PATH");

/// Each tool's name, description, parameters, and how many of those are required.
const TOOLS: [(&str, &str, &[Parameter], usize); 6] = [
    (
        "symbol",
        "Where a symbol is defined, who calls it, what it calls, people's notes on it and why earlier sessions changed it. Exact, unlike a text search.",
        &[(
            "name",
            "string",
            "NAME, Class.NAME, PATH::NAME or PATH; PATH:LINE or a commit, for who wrote it and why; SESSION#STEP, to open a step",
        )],
        1,
    ),
    (
        "impact",
        "Before changing a symbol: the callers, endpoints and tests that the change would reach.",
        &[
            NAME,
            ("change", "string", "body (the default), signature or delete"),
            ("depth", "integer", "Hops to follow, 2 unless given, at most 6"),
        ],
        1,
    ),
    (
        "missed",
        "Before finishing: the calls that your change broke, what of it no test or compiler has checked, and reviewers' notes on it.",
        &[("session", "string", "The session's id; your own unless given")],
        0,
    ),
    (
        "similar",
        "Code built like a symbol, and past sessions and saved templates about it or about a task; or the sessions that added or removed a text, and what they concluded.",
        &[
            NAME,
            ("task", "string", "What you are trying to do"),
            ("text", "string", "A name or a piece of code, which may be gone"),
        ],
        0,
    ),
    (
        "map",
        "The project's entry points, components, key symbols and a reading order; with a task, its likely places.",
        &[("task", "string", "What you are trying to do")],
        0,
    ),
    (
        "record",
        "Keep a conclusion about a symbol for people and later sessions; with `to`, the reason why it calls that.",
        &[NAME, ("text", "string", "What you concluded"), ("to", "string", "The symbol at the other end of the call")],
        2,
    ),
];

/// Name, description and input schema.
pub fn described() -> impl Iterator<Item = (&'static str, &'static str, Value)> {
    let common = [
        ("budget", "integer", "Most characters to answer with"),
        ("repo", "string", "Another repository, by name or full path"),
    ];
    TOOLS.iter().map(move |&(name, description, parameters, required)| {
        let properties: Value = parameters
            .iter()
            .chain(&common)
            .map(|(name, kind, about)| (*name, json!({"type": kind, "description": about})))
            .collect();
        let required: Vec<&str> = parameters[..required].iter().map(|it| it.0).collect();
        (name, description, json!({"type": "object", "properties": properties, "required": required}))
    })
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments {
    name: Option<String>,
    change: Option<String>,
    depth: Option<u32>,
    session: Option<SessionId>,
    task: Option<String>,
    text: Option<String>,
    to: Option<String>,
    budget: Option<usize>,
    repo: Option<String>,
}

/// Lines under headings. Each list gets a share of the budget, so that a long one does not crowd out the rest.
#[derive(Default)]
pub(crate) struct Answer(Vec<(String, Vec<String>, usize)>);

impl Answer {
    pub fn say(&mut self, line: impl Into<String>) {
        self.0.push((line.into(), Vec::new(), 0));
    }

    /// With no lines there is no heading.
    pub fn list(&mut self, heading: &str, lines: impl IntoIterator<Item = String>) {
        let mut lines = lines.into_iter();
        self.counted(heading, lines.by_ref().take(400).collect(), lines.count());
    }

    fn list_of<T>(&mut self, heading: &str, items: &[T], line: impl Fn(&T) -> String) {
        self.counted(heading, items.iter().take(400).map(line).collect(), items.len().saturating_sub(400));
    }

    fn counted(&mut self, heading: &str, lines: Vec<String>, more: usize) {
        let total = lines.len() + more;
        self.0.extend((total > 0).then(|| (format!("{heading} ({total}):"), lines, total)));
    }

    pub fn within(self, budget: usize) -> String {
        const CUT: usize = 70;
        let mut room = budget.saturating_sub(
            self.0.iter().map(|(heading, _, total)| heading.len() + 1 + CUT * usize::from(*total > 0)).sum(),
        );
        let mut taken = vec![0; self.0.len()];
        for round in 0..400 {
            for ((_, lines, _), taken) in self.0.iter().zip(&mut taken).filter(|(_, taken)| **taken == round) {
                if let Some(left) = lines.get(round).and_then(|line| room.checked_sub(line.len() + 3)) {
                    room = left;
                    *taken = round + 1;
                }
            }
        }
        let section = |((heading, lines, total), taken): ((String, Vec<String>, usize), usize)| {
            let cut = (taken < total)
                .then(|| format!("… {} more were cut; raise `budget` or ask about a part", total - taken));
            lines.into_iter().take(taken).chain(cut).fold(heading, |text, line| text + "\n  " + &line)
        };
        text::shorten(&self.0.into_iter().zip(taken).map(section).collect::<Vec<_>>().join("\n"), budget)
    }
}

pub(crate) fn cite(symbol: Symbol<'_>, line: u32) -> String {
    if symbol.is_file() {
        format!("{}:{line} (top level)", symbol.path())
    } else {
        format!("{}:{line} {}", symbol.path(), symbol.qualified_name())
    }
}

/// `repository` is the one that the client was started for.
pub async fn call(reader: &Reader, repository: Option<String>, tool: &str, arguments: Value) -> Result<String> {
    reader.access().require(Right::Read)?;
    let &(tool, _, parameters, required) =
        TOOLS.iter().find(|it| it.0 == tool).ok_or_else(|| Error::NotFound(format!("there is no tool `{tool}`")))?;
    if let Some((name, ..)) =
        parameters[..required].iter().find(|it| arguments[it.0].as_str().is_none_or(|it| it.trim().is_empty()))
    {
        return Err(Error::Invalid(format!("`{name}` is required, and has to be text")));
    }
    let arguments: Arguments = serde_json::from_value::<Option<_>>(arguments)
        .map_err(|error| Error::Invalid(format!("a wrong argument: {error}")))?
        .unwrap_or_default();
    let within =
        Within { repository: arguments.repo.clone().or(repository), session: arguments.session.clone(), step: None };
    let view = View::of(reader, &within).await?;
    blocking(move || {
        let name = arguments.name.as_deref();
        let task = arguments.task.as_deref();
        let mut answer = Answer::default();
        let named = || view.code()?.the_symbol(name.unwrap_or_default());
        match tool {
            "symbol" => symbol(&view, name.unwrap_or_default(), &mut answer)?,
            "impact" => impact(&view, named()?, &arguments, &mut answer)?,
            "missed" => missed(&view, arguments.session.as_ref(), &mut answer)?,
            "similar" => similar(&view, &arguments, &mut answer)?,
            "map" => onboarding::answer(&view, task, &mut answer)?,
            _ => record(&view, &arguments, &mut answer)?,
        }
        if view.folder.is_none() && tool != "missed" {
            answer.say("This is the code as the latest session left it; the server cannot read your files.");
        }
        Ok(answer.within(arguments.budget.unwrap_or(DEFAULT_BUDGET).clamp(500, MAX_BUDGET)))
    })
    .await
}

fn remark(view: &View, correction: &Correction) -> String {
    let who = correction
        .author
        .strip_suffix(BY_AGENT)
        .map_or_else(|| format!("person {}", correction.author), |_| "an agent".into());
    let is_outdated = |anchor: &&Anchor| {
        view.code.as_ref().zip(view.locate(anchor)).is_some_and(|(code, symbol)| code.has_changed_since(anchor, symbol))
    };
    let text = correction.entry.text().map(|text| {
        format!(
            ": {}{}",
            one_line(text, 600),
            if correction.entry.symbols().iter().any(is_outdated) { " [its code has changed since]" } else { "" }
        )
    });
    format!("[{who}] {}{}", correction.entry.sentence(), text.unwrap_or_default())
}

fn similar(view: &View, arguments: &Arguments, answer: &mut Answer) -> Result<()> {
    let name = arguments.name.as_deref();
    // A name that the code no longer has is still worth looking for in what sessions wrote.
    let symbol = match name.map(|name| view.code()?.the_symbol(name)).transpose() {
        Err(Error::NotFound(missing)) => {
            answer.say(format!("In the code as it is, {missing}."));
            None
        }
        found => found?,
    };
    similar::answer(view, symbol, arguments.task.as_deref(), answer)?;
    let text = arguments.text.as_deref().or(symbol.map(Symbol::name)).or(name);
    if let Some(text) = text.filter(|text| !text.trim().is_empty()) {
        memory::changers_of(view, text, answer)?;
    }
    templates::answer(view, symbol, answer)
}

fn symbol(view: &View, name: &str, answer: &mut Answer) -> Result<()> {
    let name = name.trim();
    if let Some(address) = memory::StepAddress::parse(name) {
        return memory::step(view, &address, answer);
    }
    let code = view.code()?;
    let names_a_commit = why::is_a_hash(name) || name.split(['~', '^']).next() == Some("HEAD");
    if why::split_lines(name).is_some() || names_a_commit && code.named(name).is_empty() {
        let folder = view.folder.clone().ok_or_else(why::no_checkout)?;
        let provenance = view.reader.wait(view.reader.why_in(folder, view.repository.clone(), name.into(), None))?;
        memory::provenance(&provenance, answer);
        return Ok(());
    }
    let symbol = match (code.the_symbol(name), code.named(name.trim())) {
        (Err(Error::Invalid(_)), candidates) => {
            answer.list_of(
                &format!("`{name}` is ambiguous. Ask again with PATH::NAME, for one of these"),
                &candidates,
                |&it| cite(it, it.lines().0),
            );
            return Ok(());
        }
        (found, _) => found?,
    };
    let node = symbol.to_node(&view.repository);
    let callers = symbol.callers();
    answer.say(format!(
        "{} {} at {}:{}-{}",
        node.kind.as_str(),
        node.qualified_name,
        symbol.path(),
        symbol.lines().0,
        symbol.lines().1
    ));
    node.signature.into_iter().for_each(|signature| answer.say(one_line(&signature, 400)));
    answer.list("Notes and corrections", view.said_about(node.id).into_iter().map(|it| remark(view, it)));
    let (tests, production): (Vec<_>, Vec<_>) = callers.found.iter().partition(|link| link.caller.is_test());
    let line = |link: &&sightline_code::CallerLink<'_>| {
        let aside = match link.rule {
            sightline_code::Rule::Corrected => " [added by a person]",
            rule if rule.confidence() < CONFIDENT => " [a guess]",
            _ => "",
        };
        cite(link.caller, link.lines[0]) + aside
    };
    if callers.found.is_empty() && callers.possible.is_empty() && callers.unsearched.is_empty() && !symbol.is_file() {
        answer.say("No caller was found in the repository.");
    }
    answer.list_of("Callers", &production, line);
    answer.list_of("Callers in tests", &tests, line);
    answer.list_of("Possible callers, unresolved", &callers.possible, |link| cite(link.caller, link.lines[0]));
    answer.list(
        "Callers are unknown in skipped files",
        callers.unsearched.iter().map(|it| format!("{} ({})", it.path, it.reason)),
    );
    let mut met = std::collections::HashSet::new();
    let mut links = |links: Vec<sightline_code::Link<'_>>, kind| {
        links
            .into_iter()
            .filter(|it| it.kind == kind)
            .map(|it| cite(it.other, it.other.lines().0))
            .filter(|it| met.insert(it.clone()))
            .collect::<Vec<_>>()
    };
    answer.list("Calls", links(symbol.outgoing(), EdgeKind::Calls));
    answer.list("Imports", links(symbol.outgoing(), EdgeKind::DependsOn));
    answer.list("Imported by", links(symbol.incoming(), EdgeKind::DependsOn));
    answer.list("Implemented by", links(symbol.incoming(), EdgeKind::Implements));
    answer.list("Contains", links(symbol.outgoing(), EdgeKind::Contains));
    let ids: Vec<NodeId> =
        sightline_model::lineage(code.target(symbol), &view.remarks.renames).iter().map(|it| it.id).collect();
    memory::history(view, &ids, answer)
}

fn impact(view: &View, symbol: Symbol<'_>, arguments: &Arguments, answer: &mut Answer) -> Result<()> {
    let depth = arguments.depth.unwrap_or(2);
    let breaks = match arguments.change.as_deref().unwrap_or("body").trim().to_lowercase().as_str() {
        _ if !(1..=MAX_DEPTH).contains(&depth) => {
            return Err(Error::Invalid(format!("`depth` has to be from 1 to the limit of {MAX_DEPTH}")));
        }
        "body" => false,
        "signature" | "delete" | "rename" => true,
        other => return Err(Error::Invalid(format!("`change` is body, signature or delete, and not `{other}`"))),
    };
    let changed: Vec<Symbol<'_>> = [symbol].into_iter().chain(symbol.contents().filter(|_| symbol.is_file())).collect();
    let impact = Impact::of(&changed, Direction::Upstream, depth);
    let production: Vec<_> = impact.production().collect();
    let tests: Vec<_> = impact.tests().collect();
    let certainty = if !impact.unknown.is_empty() {
        " The impact is UNKNOWN beyond this."
    } else if impact.is_cut {
        " The search was cut at its limit."
    } else {
        ""
    };
    answer.say(format!(
        "Changing {} reaches {} and {} within {}.{certainty}",
        cite(symbol, symbol.lines().0),
        count(production.len(), "production symbol"),
        count(tests.len(), "test"),
        count(depth, "hop")
    ));
    answer
        .list("Skipped files that may call it", impact.unknown.iter().map(|it| format!("{} ({})", it.path, it.reason)));
    answer.list(
        "Notes and corrections",
        view.said_about(symbol.id(&view.repository)).into_iter().map(|it| remark(view, it)),
    );
    for same in production.chunk_by(|a, b| a.distance == b.distance) {
        let heading = match same[0].distance {
            1 if breaks => "Callers that have to be updated".into(),
            1 => "Callers to check".into(),
            hops => format!("{hops} hops away"),
        };
        answer.list_of(&heading, same, |it| cite(it.symbol, it.line));
    }
    answer.list(
        "Endpoints",
        impact
            .endpoints(&changed, view.code()?)
            .into_iter()
            .map(|(route, handler, _)| format!("{route} at {}", cite(handler, handler.lines().0))),
    );
    answer.list_of("Tests", &tests, |it| cite(it.symbol, it.line));
    answer.list_of("Possible callers, unresolved", &impact.possible, |&it| cite(it, it.lines().0));
    Ok(())
}

/// The step in which an agent is asking this very question.
fn is_asking(projection: &Projection) -> bool {
    projection
        .steps()
        .last()
        .is_some_and(|it| it.row.outcome == Outcome::Unanswered && it.detail.tool.ends_with("missed"))
}

fn missed(view: &View, named: Option<&SessionId>, answer: &mut Answer) -> Result<()> {
    let mut candidates = match named {
        Some(session) => vec![view.reader.wait(view.reader.open(session))?],
        None => view.own_sessions()?,
    };
    if candidates.iter().any(|it| is_asking(it)) {
        candidates.retain(|it| is_asking(it));
    }
    match &candidates[..] {
        [] => answer.say(NOT_CAPTURED),
        [own] => {
            if named.is_none()
                && !is_asking(own)
                && own.summary.ended.is_some()
                && !crate::view::is_running(&own.summary)
            {
                answer.say(NOT_RUNNING);
            }
            missed_in(view, own, answer);
        }
        several => {
            answer.list_of("Several sessions are running here. Ask again with yours as `session`", several, |it| {
                format!("{} (\"{}\")", it.id(), one_line(&it.summary.title, 70))
            })
        }
    }
    Ok(())
}

fn missed_in(view: &View, projection: &Projection, answer: &mut Answer) {
    let title = one_line(&projection.summary.title, 70);
    answer.say(format!("Session {} (\"{title}\"), {}.", projection.id(), count(projection.last_step(), "step")));
    verdict(&projection.report().assessment, answer);
    let is_unseen = |anchor: &Anchor| {
        let id = view.locate(anchor).map_or(anchor.id, |it| it.id(&view.repository));
        !projection
            .layer()
            .facts(id, projection.last_step())
            .and_then(|it| it.attention)
            .is_some_and(Attention::is_shown)
    };
    let requests = in_force(&view.remarks.history).into_iter().filter_map(|it| match &it.entry {
        Entry::LookHere { symbol, .. } if is_unseen(symbol) => {
            let place = view.locate(symbol).map_or(symbol.path.clone(), |it| cite(it, it.lines().0));
            Some(format!("{place} {}", remark(view, it)))
        }
        _ => None,
    });
    answer.list("People ask you to look here too", requests);
    let notes = crate::line_notes::open_for(&view.remarks.history, &projection.summary);
    answer.list("Reviewers' notes on your change", notes.into_iter().map(|(_, note)| one_line(&note, 1500)));
}

pub(crate) fn verdict(assessment: &Assessment, answer: &mut Answer) {
    answer.say(format!("Verdict: {}.", assessment.verdict.as_str()));
    let (leading, rest) = assessment.leading_findings();
    leading.iter().for_each(|finding| explain(finding, answer));
    answer.list_of("Also", rest, |finding| finding.message.clone());
}

pub(crate) fn explain(finding: &Finding, answer: &mut Answer) {
    answer.say(format!("{}. {}", finding.message, finding.advice));
    answer.list_of("Evidence", &finding.evidence, Evidence::cite);
}

fn record(view: &View, arguments: &Arguments, answer: &mut Answer) -> Result<()> {
    let symbol = arguments.name.clone().unwrap_or_default();
    let text = arguments.text.clone().unwrap_or_default();
    let entry = match arguments.to.clone() {
        Some(to) => Entry::EdgeNote { edge: Relation { relation: EdgeKind::Calls, from: symbol, to }, text },
        None => Entry::Note { symbol, text },
    };
    let person = &view.reader.access().person;
    let agent = view.reader.as_seen_by(Person { name: format!("{}{BY_AGENT}", person.name), ..Person::clone(person) });
    answer.say(format!("Recorded: {}.", view.correct(&agent, "", entry)?.entry.sentence()));
    Ok(())
}
