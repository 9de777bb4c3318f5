//! Takes in what people say about the graph.

use crate::News;
use crate::blocking;
use crate::{Code, Error, Opened, Result, Sessions};
use sightline_model::Right;
use sightline_model::text::one_line;
use sightline_model::{Anchor, CONFIDENT, Correction, EdgeKind, Entry, NodeType, Relation};

pub const MAX_NOTE_BYTES: usize = 10_000;
const MAX_NAME_BYTES: usize = 200;

/// A symbol of the session's own graph, which may be deleted by now or known from the log alone; else one of the code.
fn anchor(opened: &Opened, code: Option<&Code>, step: u32, spelling: &str) -> Result<Anchor> {
    if spelling.trim().is_empty() {
        return Err(Error::Invalid("name a symbol, as `NAME` or `PATH::NAME`".into()));
    }
    let is_named = |node: &&sightline_model::Node| {
        code.is_none() && node.node_type == NodeType::CodeEntity && node.qualified_name == spelling.trim()
    };
    let in_layer = spelling
        .parse()
        .ok()
        .and_then(|id| opened.layer.node(id, step))
        .or_else(|| opened.layer.nodes(step).filter(is_named).min_by_key(|node| node.id));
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

/// Text is redacted like all that is stored.
fn checked(mut entry: Entry, history: &[Correction]) -> Result<Entry> {
    let invalid = |message: &str| Err(Error::Invalid(message.into()));
    let may_be_empty = matches!(entry, Entry::LookHere { .. });
    match &mut entry {
        Entry::Note { text, .. }
        | Entry::LookHere { text, .. }
        | Entry::StepNote { text, .. }
        | Entry::EdgeNote { text, .. } => {
            if text.len() > MAX_NOTE_BYTES {
                return Err(Error::TooLarge(format!("`text` is longer than the limit of {MAX_NOTE_BYTES} bytes")));
            } else if text.trim().is_empty() && !may_be_empty {
                return invalid("`text` is empty");
            }
            *text = sightline_capture::redact(text.trim()).replace("\r\n", "\n").replace('\0', "\u{fffd}");
        }
        Entry::Merge { name, .. } | Entry::KeepApart { name } | Entry::Dismiss { name }
            if name.is_empty() || name.len() > MAX_NAME_BYTES || name.contains(char::is_control) =>
        {
            return invalid("`name` must be text of 1 to 200 bytes, with no control characters");
        }
        Entry::Undo { entry } if history.iter().all(|known| known.id != *entry) => {
            return Err(Error::NotFound(format!("this repository has no entry {entry}")));
        }
        _ => {}
    }
    let is_of_code =
        |kind| matches!(kind, EdgeKind::Calls | EdgeKind::DependsOn | EdgeKind::References | EdgeKind::Implements);
    match &entry {
        _ if entry.changes_analysis() && entry.edge().is_some_and(|edge| !is_of_code(edge.relation)) => {
            invalid("`relation` must be CALLS, DEPENDS_ON, REFERENCES or IMPLEMENTS")
        }
        Entry::Redirect { edge, to } if edge.to.id == to.id => invalid("the relation already leads there"),
        _ => Ok(entry),
    }
}

impl Sessions {
    /// Takes an entry whose symbols are given by id or name, as they stood after `step` or else in the end.
    pub async fn correct_session(
        &self,
        session: &str,
        step: Option<u32>,
        author: &str,
        entry: Entry<String>,
    ) -> Result<Correction> {
        let (opened, sessions) = (self.open(session).await?, self.clone());
        let (remarks, step, repository) =
            (self.remarks(&opened.repository).await?, opened.checked_step(step)?, opened.repository.clone());
        if let Entry::StepNote { step, .. } = &entry
            && opened.steps.iter().all(|known| known.id != *step)
        {
            return Err(Error::NotFound(format!("the session has no step with the id {step}")));
        }
        let entry = blocking(move || {
            let code = if entry.symbols().is_empty() { None } else { sessions.code_at(&opened, step, &remarks)? };
            let entry = entry.try_map(|spelling| anchor(&opened, code.as_deref(), step, &spelling))?;
            if let Entry::AddRelation { edge } = &entry {
                check_is_new(edge, code.as_deref())?;
            }
            Ok(entry)
        });
        self.correct(&repository, Some(session), author, entry.await?).await
    }

    /// `author` is a name that the person gave, and may be empty.
    pub async fn correct(
        &self,
        repository: &str,
        session: Option<&str>,
        author: &str,
        entry: Entry,
    ) -> Result<Correction> {
        self.require(Right::Correct)?;
        let history = self.store.corrections(repository).await?;
        let entry = checked(entry, &history)?;
        let undone = |entry: &Entry| {
            if let Entry::Undo { entry } = entry { history.iter().find(|it| it.id == *entry) } else { None }
        };
        let reanalyse = std::iter::successors(Some(&entry), |it| undone(it).map(|it| &it.entry))
            .last()
            .is_some_and(Entry::changes_analysis);
        // On a team's server the token says who the author is.
        let author = if self.is_team || author.trim().is_empty() { &self.person.name } else { author };
        let author = one_line(&author.replace('\0', ""), 80);
        let stored = self.store.add_correction(repository, session, &author, None, entry, reanalyse).await?;
        self.has_work.notify_one();
        self.tell(News::Corrected(repository.into()));
        Ok(stored)
    }

    /// A type that exists can gain properties that are not required.
    pub async fn declare_type(&self, declared: sightline_model::CustomType) -> Result<()> {
        self.require(Right::Correct)?;
        declared.check(self.store.types().await?.iter().find(|it| it.name == declared.name)).map_err(Error::Invalid)?;
        Ok(self.store.put_type(&declared).await?)
    }

    pub async fn put_instances(&self, repository: &str, mut instances: Vec<sightline_model::Instance>) -> Result<()> {
        self.require(Right::Correct)?;
        let types = self.store.types().await?;
        for instance in &mut instances {
            instance.check(&types).map_err(Error::Invalid)?;
            instance.properties.values_mut().for_each(sightline_capture::redact_value);
        }
        self.store.put_instances(repository, None, &instances).await?;
        self.announce(News::Corrected(repository.into())).await
    }
}
