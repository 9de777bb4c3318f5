//! Finds the symbols that a correction names, so that the write side can store it.

use crate::{Code, Error, Reader, Result, View, blocking};
use sightline_model::{Anchor, CONFIDENT, Correction, Entry, Projection, Relation, Right, SessionId};

/// A symbol of the session's own graph, which may be deleted by now or known from the log alone; else one of the code.
fn anchor(projection: &Projection, code: Option<&Code>, step: u32, spelling: &str) -> Result<Anchor> {
    if spelling.trim().is_empty() {
        return Err(Error::Invalid("name a symbol, as `NAME` or `PATH::NAME`".into()));
    }
    let is_named = |node: &&sightline_model::Node| {
        code.is_none() && node.kind.symbol().is_some() && node.qualified_name == spelling.trim()
    };
    let in_layer = spelling
        .parse()
        .ok()
        .and_then(|id| projection.layer().node(id, step))
        .or_else(|| projection.layer().nodes(step).filter(is_named).min_by_key(|node| node.id));
    match (in_layer, code) {
        (Some(node), _) => Ok(Anchor {
            id: node.id,
            name: node.qualified_name.clone(),
            path: node.path.clone().unwrap_or_default(),
            content: node.session.as_ref().and_then(|facts| facts.content.clone()),
        }),
        (None, Some(code)) => Ok(code.anchor(code.the_symbol(spelling)?)),
        (None, None) => Err(Error::NotFound(format!("no symbol is called `{spelling}`"))),
    }
}

/// A relation that is a guess may be added, which confirms it.
fn check_is_new(Relation { relation, from, to }: &Relation, code: Option<&Code>) -> Result<()> {
    if from.id == to.id {
        return Err(Error::Invalid(format!("`{}` is this symbol itself; name another", from.name)));
    }
    let is_known = code.is_some_and(|code| {
        let mut links = code.in_file(&from.path, from.id).into_iter().flat_map(|symbol| symbol.outgoing());
        links.any(|it| {
            it.kind == *relation && it.other.id(&code.repository) == to.id && it.rule.confidence() >= CONFIDENT
        })
    });
    match is_known {
        true => Err(Error::Invalid(format!("the graph already has `{}` → `{}`", from.name, to.name))),
        false => Ok(()),
    }
}

impl Reader {
    /// Takes an entry whose symbols are given by id or name, as they stood after `step` or else in the end.
    pub async fn correct_session(
        &self,
        session: &SessionId,
        step: Option<u32>,
        author: &str,
        entry: Entry<String>,
    ) -> Result<Correction> {
        let projection = self.open(session).await?;
        let repository = projection.repository.clone();
        let remarks = self.remarks(&repository).await?;
        let step = crate::checked_step(&projection.summary, step)?;
        if let Entry::StepNote { step, .. } = &entry
            && projection.rows().all(|known| known.id != *step)
        {
            return Err(Error::NotFound(format!("the session has no step with the id {step}")));
        }
        let reader = self.clone();
        let entry = blocking(move || {
            let code = if entry.symbols().is_empty() { None } else { reader.code_at(&projection, step, &remarks)? };
            let entry = entry.try_map(|spelling| anchor(&projection, code.as_deref(), step, &spelling))?;
            if let Entry::AddRelation { edge } = &entry {
                check_is_new(edge, code.as_deref())?;
            }
            Ok(entry)
        });
        self.sessions.knowledge().correct(&repository, Some(session), author, entry.await?).await
    }
}

impl View {
    /// Stores an entry whose symbols are given by name or id, as said by the reader's person. It blocks.
    pub fn correct(&self, reader: &Reader, author: &str, entry: Entry<String>) -> Result<Correction> {
        reader.access().require(Right::Correct)?;
        if let Some(at) = &self.at {
            return reader.wait(reader.correct_session(&at.session, Some(at.step), author, entry));
        }
        let code = self.code()?;
        let entry = entry.try_map(|spelling| code.the_symbol(&spelling).map(|symbol| code.anchor(symbol)))?;
        let texts: Vec<(&str, String)> =
            entry.symbols().into_iter().filter_map(|it| Some((it.content.as_deref()?, code.text(&it.path)?))).collect();
        let knowledge = reader.sessions.knowledge();
        reader.wait(
            knowledge
                .keep_contents(&self.repository, texts.iter().map(|(blob, text)| (*blob, text.as_str())).collect()),
        )?;
        reader.wait(knowledge.correct(&self.repository, None, author, entry.clone()))
    }
}
