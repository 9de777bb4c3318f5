//! A session that went well, kept as a path to follow again on code that is built alike.

use crate::View;
use crate::similar::shape_of;
use crate::tools::{Answer, cite};
use crate::{Code, Error, Reader, Result};
use serde::{Deserialize, Serialize};
use sightline_code::{Shape, Symbol};
use sightline_model::text::one_line;
use sightline_model::*;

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
    pub session: SessionId,
    repository: RepositoryId,
    /// The symbols that it changed, as it found them; then their neighbours.
    parts: Vec<Part>,
}

impl Template {
    /// The names of the symbols that its session changed.
    pub fn changed(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter(|it| it.is_changed).map(|it| it.name.as_str())
    }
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
    pub session: Option<SessionId>,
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

fn base_of(reader: &Reader, projection: &Projection) -> Result<Option<std::sync::Arc<Code>>> {
    reader.base_code(
        projection,
        projection.rows().find(|step| step.kind.is_edit()).map_or(projection.last_step(), |step| step.number),
    )
}

fn from_session(reader: &Reader, name: String, session: &SessionId) -> Result<Template> {
    let projection = reader.wait(reader.open(session))?;
    let code = base_of(reader, &projection)?
        .ok_or_else(|| Error::Invalid("the session has no repository, so the shape of its code is unknown".into()))?;
    let changes = || projection.report().assessment.changed.iter().filter(|it| !it.is_test);
    let old = |it: &std::sync::Arc<ChangedSymbol>| {
        code.in_file(&it.path, it.id).or_else(|| code.named(it.renamed_from.as_ref()?).pop())
    };
    let changed: Vec<Symbol<'_>> = changes()
        .filter_map(old)
        .filter(|it| it.kind() != SymbolKind::Class || it.contents().next().is_none())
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
    let first_looks = changed.iter().chain(&around).filter_map(|it| {
        projection.layer().steps_touching(it.id(&code.repository), projection.last_step()).first().copied()
    });
    let mut tests = projection.rows().filter(|step| step.runs_tests());
    let tests = [tests.clone().find(|step| step.outcome == Outcome::Failed), tests.next_back()]
        .into_iter()
        .flatten()
        .map(|step| step.number);
    let mut numbers: Vec<u32> =
        tests.chain(changes().flat_map(|it| it.steps.clone())).chain(first_looks).take(MAX_STEPS).collect();
    numbers.sort_unstable();
    numbers.dedup();
    let describe = |ProjectedStep { row, detail, .. }: &ProjectedStep| match &detail.why {
        Some(why) if why.source == WhySource::Reasoning => {
            format!("{}: {}", row.sentence, one_line(detail.intentions.last().unwrap_or(&why.text), 160))
        }
        _ => row.sentence.clone(),
    };
    let steps = numbers.into_iter().filter_map(|number| projection.step(number)).map(describe).collect();
    let parts = changed.iter().chain(&around).filter_map(part).collect();
    Ok(Template {
        name,
        goal: projection.summary.title.clone(),
        steps,
        session: session.clone(),
        repository: projection.repository.clone(),
        parts,
    })
}

/// It blocks.
pub fn save(reader: &Reader, Draft { name, session, goal, steps }: Draft) -> Result<Template> {
    reader.access().require(Right::Correct)?;
    let name = name.trim().to_owned();
    let clean = |text: &str| sightline_capture::redact(text.trim()).replace('\0', "");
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
    let mut template = match (session, all(reader)?.into_iter().find(|it| it.name == name)) {
        (Some(session), Some(known)) if known.session != session => {
            return Err(Error::Invalid(format!("there is a template called `{name}` already")));
        }
        (Some(session), _) => from_session(reader, name.clone(), &session)?,
        (None, known) => known.ok_or_else(|| Error::NotFound(format!("no template is called `{name}`")))?,
    };
    template.goal = goal.map_or(template.goal, |goal| clean(&goal));
    template.steps =
        steps.map_or(template.steps, |steps| steps.lines().map(clean).filter(|it| !it.is_empty()).collect());
    reader.wait(reader.sessions.knowledge().put_template(&name, &template.repository, &template))?;
    Ok(template)
}

pub fn all(reader: &Reader) -> Result<Vec<Template>> {
    Ok(reader.wait(reader.store.templates())?)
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
pub fn for_session(reader: &Reader, projection: &Projection) -> Result<Vec<Match>> {
    let templates: Vec<Template> = all(reader)?.into_iter().filter(|it| it.session != *projection.id()).collect();
    let Some(code) = (!templates.is_empty()).then(|| base_of(reader, projection)).transpose()?.flatten() else {
        return Ok(Vec::new());
    };
    let mut seen: Vec<&Node> = [SymbolKind::Function, SymbolKind::Method, SymbolKind::Class]
        .into_iter()
        .flat_map(|kind| projection.layer().of_kind(kind, projection.last_step()))
        .filter(|it| it.attention().is_shown() && !it.is_test)
        .collect();
    seen.sort_by_key(|node| std::cmp::Reverse(node.attention()));
    let focus: Vec<Symbol<'_>> =
        seen.iter().take(MAX_CANDIDATES / 2).filter_map(|node| code.in_file(node.path.as_ref()?, node.id)).collect();
    Ok(matching(templates, &code, &focus))
}

pub(crate) fn answer(view: &View, symbol: Option<Symbol<'_>>, answer: &mut Answer) -> Result<()> {
    let matches = match symbol {
        Some(symbol) => matching(
            all(&view.reader)?,
            view.code()?,
            &[symbol].into_iter().chain(symbol.contents()).chain(neighbours(symbol)).collect::<Vec<_>>(),
        ),
        None => view
            .own_sessions()?
            .first()
            .map(|projection| for_session(&view.reader, projection))
            .transpose()?
            .unwrap_or_default(),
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
