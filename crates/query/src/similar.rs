//! Code that is built alike, whatever its names; and past sessions about the same code or task.

use crate::View;
use crate::tools::{Answer, cite};
use crate::{Code, Result};
use rayon::prelude::*;
use sightline_code::{Shape, Symbol};
use sightline_model::SymbolKind;
use sightline_model::text::one_line;
use sightline_model::{NodeId, Search, SessionSummary};
use sightline_sessions::cache::{Cache, IDLE};
use sightline_trail::ANALYSIS_VERSION;
use std::sync::{Arc, LazyLock};

const MIN_LIKENESS: f32 = 0.5;
const BYTES_FOR_A_FILE: usize = 200;

/// By repository, content and path.
static SHAPES: LazyLock<Cache<NodeId, Arc<[Shape]>>> = LazyLock::new(|| Cache::new(64, IDLE));

/// Lets go of the shapes that have been idle.
pub(crate) fn tidy() {
    SHAPES.tidy();
}

/// Of each of a file's `contents`.
fn shapes(code: &Code, file: Symbol<'_>) -> Arc<[Shape]> {
    let key = NodeId::of(&[&code.repository, code.tree.get(file.path()).map_or("", String::as_str), file.path()]);
    SHAPES.get(&key).unwrap_or_else(|| {
        let shapes: Arc<[Shape]> = file.shapes(&code.text(file.path()).unwrap_or_default()).into();
        let bytes: usize = shapes.iter().map(|shape| size_of::<Shape>() + shape.size() * size_of::<u32>()).sum();
        SHAPES.put(key, shapes.clone(), BYTES_FOR_A_FILE + bytes);
        shapes
    })
}

pub(crate) fn shape_of(code: &Code, symbol: Symbol<'_>) -> Option<Shape> {
    let file = code.graph.file(symbol.path())?;
    shapes(code, file).get(file.contents().position(|it| it == symbol)?).cloned()
}

fn alike<'c>(code: &'c Code, symbol: Symbol<'c>) -> Vec<(f32, Symbol<'c>)> {
    let Some(wanted) = shape_of(code, symbol) else { return Vec::new() };
    let length = |it: Symbol<'_>| it.lines().1 - it.lines().0 + 1;
    let may_match = |it: Symbol<'c>| {
        it != symbol
            && (it.kind() == SymbolKind::Class) == (symbol.kind() == SymbolKind::Class)
            && length(it) <= 2 * length(symbol) + 2
            && length(symbol) <= 2 * length(it) + 2
    };
    let files: Vec<Symbol<'c>> = code
        .graph
        .files()
        .filter(|file| (symbol.is_test() || !file.is_test()) && file.contents().any(may_match))
        .collect();
    let in_file = |&file: &Symbol<'c>| {
        let scored = file
            .contents()
            .zip(shapes(code, file).iter())
            .filter(|(it, _)| may_match(*it))
            .map(|(it, shape)| (wanted.likeness(shape), it))
            .collect::<Vec<_>>();
        scored.into_iter().filter(|it| it.0 >= MIN_LIKENESS)
    };
    let mut found: Vec<_> = files.par_iter().flat_map_iter(in_file).collect();
    found.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.path().cmp(b.1.path())));
    found
}

/// Those on this repository whose titles have most of a task's words.
pub(crate) fn sessions_about(view: &View, task: &str) -> Result<Vec<SessionSummary>> {
    let store = view.reader.store.confined_to(&[view.repository.to_string()]);
    let mut found = Vec::<(usize, SessionSummary)>::new();
    for word in crate::onboarding::telling_words(task).into_iter().take(12) {
        for session in view.reader.wait(store.search_sessions(
            &Search { text: word, ..Search::default() },
            ANALYSIS_VERSION,
            50,
        ))? {
            match found.iter_mut().find(|(_, known)| known.id == session.id) {
                Some((words, _)) => *words += 1,
                None => found.push((1, session)),
            }
        }
    }
    found.sort_by_key(|(words, _)| std::cmp::Reverse(*words));
    let best = found.first().map_or(0, |it| it.0);
    Ok(found.into_iter().filter(|it| it.0 * 2 > best).take(5).map(|(_, session)| session).collect())
}

pub(crate) fn answer(view: &View, symbol: Option<Symbol<'_>>, task: Option<&str>, answer: &mut Answer) -> Result<()> {
    let describe = |it: &SessionSummary| {
        format!(
            "\"{}\" ({}, verdict {})",
            one_line(&it.title, 80),
            it.id,
            it.counts.map_or("unknown", |it| it.verdict.as_str())
        )
    };
    if let Some(symbol) = symbol {
        let alike = alike(view.code()?, symbol);
        answer.say(format!(
            "Like {}:{}",
            cite(symbol, symbol.lines().0),
            if alike.is_empty() { " no code is built alike." } else { "" }
        ));
        answer.list(
            "Code of similar structure",
            alike
                .iter()
                .take(15)
                .map(|&(likeness, it)| format!("{} ({:.0}%)", cite(it, it.lines().0), likeness * 100.0)),
        );
        let ids: Vec<NodeId> = [symbol]
            .into_iter()
            .chain(alike.iter().take(15).map(|it| it.1))
            .map(|it| it.id(&view.repository))
            .collect();
        let touches = view.reader.wait(view.reader.touches(&ids))?;
        let edits = touches.iter().filter(|(_, touch)| touch.attention == sightline_model::Attention::Edited);
        answer.list(
            "Sessions that changed it or its like",
            edits.map(|(session, touch)| format!("{} in {}", touch.symbol.name, describe(session))),
        );
    }
    if let Some(task) = task {
        let sessions = sessions_about(view, task)?;
        answer.say(format!("{} about that task.", sightline_model::text::count(sessions.len(), "past session")));
        answer.list("Sessions", sessions.iter().map(describe));
    }
    Ok(())
}
