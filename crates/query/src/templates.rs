//! A session that went well, kept as a path to follow again on code that is built alike.

use crate::View;
use crate::similar::shape_of;
use crate::tools::{Answer, cite};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sightline_code::{Shape, Symbol};
use sightline_model::page::{Block, Input, Page};
use sightline_model::text::one_line;
use sightline_model::*;
use sightline_sessions::{Code, Error, Opened, Result, Sessions};
use sightline_views::blocks::*;

const MAX_CHANGED: usize = 8;
const MAX_NEIGHBOURS: usize = 8;
const MAX_STEPS: usize = 30;
const MAX_CANDIDATES: usize = 300;
/// Below this, code is taken to be unrelated.
const MIN_LIKENESS: f32 = 0.7;

/// Stored as this JSON.
#[derive(Clone, Serialize, Deserialize)]
pub struct Template {
    pub name: String,
    pub goal: String,
    pub steps: Vec<String>,
    pub session: String,
    repository: String,
    /// The symbols that it changed, as it found them; then their neighbours.
    parts: Vec<Part>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Part {
    name: String,
    is_changed: bool,
    shape: Shape,
}

/// With a session, a new template; else changes to the one of that name.
#[derive(Deserialize, schemars::JsonSchema)]
pub struct Draft {
    pub name: String,
    pub session: Option<String>,
    pub goal: Option<String>,
    /// One to a line.
    pub steps: Option<String>,
}

pub struct Match {
    pub template: Template,
    pub likeness: f32,
    pub reasons: Vec<String>,
}

fn neighbours(symbol: Symbol<'_>) -> impl Iterator<Item = Symbol<'_>> {
    let links = symbol.incoming().into_iter().chain(symbol.outgoing());
    links
        .filter(|it| it.kind == EdgeKind::Calls && !it.other.is_file() && !it.other.is_test())
        .map(|it| it.other)
        .take(20)
}

fn base_of(sessions: &Sessions, opened: &Opened) -> Result<Option<std::sync::Arc<Code>>> {
    sessions.base_code(
        opened,
        opened.steps.iter().find(|step| step.kind.is_edit()).map_or(opened.last_step(), |step| step.number),
    )
}

fn from_session(sessions: &Sessions, name: String, session: &str) -> Result<Template> {
    let opened = sessions.wait(sessions.open(session))?;
    let code = base_of(sessions, &opened)?
        .ok_or_else(|| Error::Invalid("the session has no repository, so the shape of its code is unknown".into()))?;
    let changes = || opened.report.assessment.changed.iter().filter(|it| !it.is_test);
    let old =
        |it: &ChangedSymbol| code.in_file(&it.path, it.id).or_else(|| code.named(it.renamed_from.as_ref()?).pop());
    let changed: Vec<Symbol<'_>> = changes()
        .filter_map(old)
        .filter(|it| it.kind() != "class" || it.contents().next().is_none())
        .take(MAX_CHANGED)
        .collect();
    if changed.is_empty() {
        return Err(Error::Invalid(
            "the session changed no existing production symbol, so there is nothing to match later code against".into(),
        ));
    }
    let mut met: std::collections::HashSet<_> = changed.iter().copied().collect();
    let around: Vec<Symbol<'_>> =
        changed.iter().flat_map(|&it| neighbours(it)).filter(|&it| met.insert(it)).take(MAX_NEIGHBOURS).collect();
    let part = |&it: &Symbol<'_>| {
        Some(Part { name: it.qualified_name().into(), is_changed: changed.contains(&it), shape: shape_of(&code, it)? })
    };

    // The first look at each of those symbols, the edits that lasted, the first failing test and the last test.
    let first_looks = changed
        .iter()
        .chain(&around)
        .filter_map(|it| opened.layer.steps_touching(it.id(&code.repository), opened.last_step()).first().copied());
    let mut tests = opened.steps.iter().filter(|step| step.runs_tests());
    let tests = [tests.clone().find(|step| step.outcome == Outcome::Failed), tests.next_back()]
        .into_iter()
        .flatten()
        .map(|step| step.number);
    let numbers: Vec<u32> =
        tests.chain(changes().flat_map(|it| it.steps.clone())).chain(first_looks).take(MAX_STEPS).collect();
    let describe =
        |(step, detail): (Step, StepDetail)| match detail.why.filter(|why| why.source == WhySource::Reasoning) {
            Some(why) => format!("{}: {}", step.sentence, one_line(detail.intentions.last().unwrap_or(&why.text), 160)),
            None => step.sentence,
        };
    let steps = sessions.wait(sessions.store().step_details(session, &numbers))?.into_iter().map(describe).collect();
    let parts = changed.iter().chain(&around).filter_map(part).collect();
    Ok(Template {
        name,
        goal: opened.summary.title.clone(),
        steps,
        session: session.into(),
        repository: opened.repository.clone(),
        parts,
    })
}

/// It blocks.
pub fn save(sessions: &Sessions, Draft { name, session, goal, steps }: Draft) -> Result<Template> {
    sessions.require(Right::Correct)?;
    let (name, clean) = (name.trim().to_owned(), |text: &str| sightline_capture::redact(text.trim()).replace('\0', ""));
    if name.is_empty()
        || name.len() > 100
        || name.contains(char::is_control)
        || goal.iter().chain(&steps).any(|text| text.len() > 20_000)
    {
        return Err(Error::Invalid(
            "a template's name is 1 to 100 bytes on one line, and its goal and steps are at most 20,000 bytes each"
                .into(),
        ));
    }
    let mut template = match (session, all(sessions)?.into_iter().find(|it| it.name == name)) {
        (Some(session), Some(known)) if known.session != session => {
            return Err(Error::Invalid(format!("there is a template called `{name}` already")));
        }
        (Some(session), _) => from_session(sessions, name.clone(), &session)?,
        (None, known) => known.ok_or_else(|| Error::NotFound(format!("no template is called `{name}`")))?,
    };
    template.goal = goal.map_or(template.goal, |goal| clean(&goal));
    template.steps =
        steps.map_or(template.steps, |steps| steps.lines().map(clean).filter(|it| !it.is_empty()).collect());
    match sessions.wait(sessions.store().put_template(&name, &template.repository, &template))? {
        true => Ok(template),
        false => Err(Error::Invalid(format!("the name `{name}` is taken"))),
    }
}

pub fn all(sessions: &Sessions) -> Result<Vec<Template>> {
    Ok(sessions.wait(sessions.store().templates())?)
}

/// Best first. Each of a template's symbols is paired with the likest here, and a large one counts for more.
fn matching(templates: Vec<Template>, code: &Code, focus: &[Symbol<'_>]) -> Vec<Match> {
    let mut met = std::collections::HashSet::new();
    let candidates = focus
        .iter()
        .copied()
        .chain(focus.iter().flat_map(|&it| neighbours(it)))
        .filter(|&it| met.insert(it))
        .take(MAX_CANDIDATES);
    let candidates: Vec<(Symbol<'_>, Shape)> = candidates.filter_map(|it| Some((it, shape_of(code, it)?))).collect();
    let compare = |template: Template| {
        let likest = |part: &Part| {
            candidates.iter().map(|(it, shape)| (part.shape.likeness(shape), *it)).max_by(|a, b| a.0.total_cmp(&b.0))
        };
        let pairs: Vec<(&Part, (f32, Symbol<'_>))> =
            template.parts.iter().filter_map(|part| Some((part, likest(part)?))).collect();
        let weight = |part: &Part| part.shape.size() as f32 * if part.is_changed { 3.0 } else { 1.0 };
        let likeness = pairs.iter().map(|(part, best)| weight(part) * best.0).sum::<f32>()
            / template.parts.iter().map(weight).sum::<f32>().max(1.0);
        let explain = |(part, (likeness, it)): &(&Part, (f32, Symbol<'_>))| {
            format!(
                "{} is built like `{}`, which it {} ({:.0}%)",
                cite(*it, it.lines().0),
                part.name,
                if part.is_changed { "changed" } else { "worked beside" },
                likeness * 100.0
            )
        };
        let reasons = pairs.iter().filter(|(_, best)| best.0 >= MIN_LIKENESS).take(4).map(explain).collect();
        (likeness >= MIN_LIKENESS).then_some(Match { template, likeness, reasons })
    };
    let mut matches: Vec<Match> = templates.into_iter().filter_map(compare).collect();
    matches.sort_by(|a, b| b.likeness.total_cmp(&a.likeness));
    matches
}

/// Those that fit what a session has read or changed, as that code was when it began. It blocks.
pub fn for_session(sessions: &Sessions, opened: &Opened) -> Result<Vec<Match>> {
    let templates: Vec<Template> = all(sessions)?.into_iter().filter(|it| it.session != opened.id()).collect();
    let Some(code) = (!templates.is_empty()).then(|| base_of(sessions, opened)).transpose()?.flatten() else {
        return Ok(Vec::new());
    };
    let attention = |node: &Node| node.session.as_ref().and_then(|facts| facts.attention).unwrap_or_default();
    let mut seen: Vec<&Node> = ["function", "method", "class"]
        .into_iter()
        .flat_map(|kind| opened.layer.of_kind(kind, opened.last_step()))
        .filter(|it| attention(it).is_shown() && !it.is_test)
        .collect();
    seen.sort_by_key(|node| std::cmp::Reverse(attention(node)));
    let focus: Vec<Symbol<'_>> =
        seen.iter().take(MAX_CANDIDATES / 2).filter_map(|node| code.in_file(node.path.as_ref()?, node.id)).collect();
    Ok(matching(templates, &code, &focus))
}

pub(crate) fn answer(view: &View, symbol: Option<Symbol<'_>>, answer: &mut Answer) -> Result<()> {
    let matches = match symbol {
        Some(symbol) => matching(
            all(&view.sessions)?,
            view.code()?,
            &[symbol].into_iter().chain(symbol.contents()).chain(neighbours(symbol)).collect::<Vec<_>>(),
        ),
        None => {
            view.current_session()?.map(|opened| for_session(&view.sessions, &opened)).transpose()?.unwrap_or_default()
        }
    };
    if matches.is_empty() {
        answer.say("No saved template fits this code.");
    }
    for Match { template, reasons, .. } in matches.into_iter().take(2) {
        answer.list(
            &format!("Template \"{}\", for \"{}\", fits because", template.name, one_line(&template.goal, 200)),
            reasons,
        );
        answer.list("Its steps", template.steps);
    }
    Ok(())
}

pub fn offers(sessions: &Sessions, opened: &Opened) -> Result<Option<Block>> {
    let card = |Match { template, reasons, .. }: Match| {
        let title = Block::Line(
            String::new(),
            vec![label(&template.name).class("alarm").href("/templates"), muted(&template.goal)],
        );
        let steps = fold("Its steps", false, template.steps.iter().map(|step| line(label(step))));
        Block::Group(
            "card".into(),
            String::new(),
            [title].into_iter().chain(reasons.into_iter().map(aside)).chain(steps).collect(),
        )
    };
    Ok(section("A template fits this code", for_session(sessions, opened)?.into_iter().take(2).map(card)))
}

pub fn page(sessions: &Sessions) -> Result<Page> {
    let card = |template: Template| {
        let changed: Vec<String> =
            template.parts.iter().filter(|it| it.is_changed).map(|it| format!("`{}`", it.name)).collect();
        let fields = vec![
            field("goal", "Goal", &template.goal, Input::Area),
            field("steps", "The steps that mattered, one to a line", &template.steps.join("\n"), Input::Area),
        ];
        Block::Group(
            "card".into(),
            String::new(),
            vec![
                heading(2, &template.name),
                Block::Line(
                    String::new(),
                    vec![
                        muted(format!("For code that is built like {}.", changed.join(", "))),
                        muted("Its session").href(sightline_views::Address::of_session(&template.session)),
                    ],
                ),
                post("/api/templates", json!({"name": template.name}), fields, "Save"),
                post("/api/templates/delete", json!({"name": template.name}), Vec::new(), "Delete"),
            ],
        )
    };
    let about = aside(
        "A template is offered, here and over MCP, when a later session works on code of the same structure. Save one from a session's overview, under “Share, mark or keep”.",
    );
    Ok(Page {
        title: "Templates".into(),
        blocks: [heading(1, "Templates"), about].into_iter().chain(all(sessions)?.into_iter().map(card)).collect(),
        drawing: None,
    })
}
