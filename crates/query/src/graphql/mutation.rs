//! Corrections, and users' own types. The service layer checks the right to make each.

use super::context::{Loads, failure};
use super::entity::{CustomInstance, Entity};
use super::history::CorrectionEntry;
use crate::Within;
use crate::blocking;
use async_graphql::{Context, Enum, Error, InputObject, Json, Object, OneofObject, Result};
use sightline_model::*;
use std::collections::BTreeMap;

#[derive(Clone, Copy, Default, PartialEq, Eq, Enum)]
enum RelationKind {
    #[default]
    Calls,
    DependsOn,
    References,
    Implements,
}

/// Symbols are given as in `symbol`.
#[derive(InputObject)]
struct EdgeInput {
    from: String,
    to: String,
    #[graphql(default)]
    relation: RelationKind,
}

impl From<EdgeInput> for Relation<String> {
    fn from(EdgeInput { from, to, relation }: EdgeInput) -> Self {
        Self {
            from,
            to,
            relation: [EdgeKind::Calls, EdgeKind::DependsOn, EdgeKind::References, EdgeKind::Implements]
                [relation as usize],
        }
    }
}

#[derive(InputObject)]
struct NoteInput {
    /// A symbol; or for `stepNote`, the id of an action.
    on: String,
    text: String,
}

#[derive(InputObject)]
struct EdgeNoteInput {
    edge: EdgeInput,
    text: String,
}

#[derive(InputObject)]
struct RedirectInput {
    edge: EdgeInput,
    to: String,
}

#[derive(InputObject)]
struct MergeInput {
    name: String,
    into: String,
}

#[derive(OneofObject)]
enum CorrectionInput {
    Note(NoteInput),
    LookHere(NoteInput),
    StepNote(NoteInput),
    EdgeNote(EdgeNoteInput),
    Mark(EdgeInput),
    AddRelation(EdgeInput),
    RemoveRelation(EdgeInput),
    Redirect(RedirectInput),
    Merge(MergeInput),
    KeepApart(String),
    Dismiss(String),
    /// Whether the session did what was asked.
    Outcome(bool),
    Undo(i64),
}

impl CorrectionInput {
    fn entry(self) -> Result<Entry<String>> {
        Ok(match self {
            Self::Note(NoteInput { on, text }) => Entry::Note { symbol: on, text },
            Self::LookHere(NoteInput { on, text }) => Entry::LookHere { symbol: on, text },
            Self::StepNote(NoteInput { on, text }) => Entry::StepNote { step: on.parse()?, text },
            Self::EdgeNote(EdgeNoteInput { edge, text }) => Entry::EdgeNote { edge: edge.into(), text },
            Self::Mark(edge) => Entry::Mark { edge: edge.into() },
            Self::AddRelation(edge) => Entry::AddRelation { edge: edge.into() },
            Self::RemoveRelation(edge) => Entry::RemoveRelation { edge: edge.into() },
            Self::Redirect(RedirectInput { edge, to }) => Entry::Redirect { edge: edge.into(), to },
            Self::Merge(MergeInput { name, into }) => Entry::Merge { name, into },
            Self::KeepApart(name) => Entry::KeepApart { name },
            Self::Dismiss(name) => Entry::Dismiss { name },
            Self::Outcome(succeeded) => Entry::Outcome { succeeded },
            Self::Undo(entry) => Entry::Undo { entry },
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "ValueType")]
enum PropertyType {
    String,
    Integer,
    Number,
    Boolean,
    StringList,
}

#[derive(InputObject)]
struct PropertyInput {
    name: String,
    r#type: PropertyType,
    #[graphql(default)]
    required: bool,
}

#[derive(InputObject)]
struct InstanceInput {
    r#type: String,
    /// For a node.
    #[graphql(default)]
    name: String,
    properties: Option<Json<BTreeMap<String, serde_json::Value>>>,
    /// For a relation: a symbol, or a node as TYPE:NAME.
    from: Option<String>,
    to: Option<String>,
}

pub(super) struct Mutation;

async fn view_to_change(
    context: &Context<'_>,
    session: Option<String>,
    repository: Option<String>,
) -> Result<std::sync::Arc<crate::View>> {
    Loads::of(context).reader.access().require(Right::Correct).map_err(failure)?;
    Loads::of(context).view(Within { session: session.map(Into::into), repository, step: None }).await
}

#[Object]
impl Mutation {
    /// It holds for the whole repository. On a team's server the token gives the author.
    async fn correct(
        &self,
        context: &Context<'_>,
        entry: CorrectionInput,
        session: Option<String>,
        repository: Option<String>,
        #[graphql(default)] author: String,
    ) -> Result<CorrectionEntry> {
        let view = view_to_change(context, session, repository).await?;
        let entry = entry.entry()?;
        let stored = blocking(move || view.correct(&view.reader, &author, entry)).await.map_err(failure)?;
        Ok(CorrectionEntry::of(&stored, true))
    }

    /// A type that exists can gain properties that are not required.
    async fn declare_type(
        &self,
        context: &Context<'_>,
        name: String,
        #[graphql(default)] is_relation: bool,
        #[graphql(default)] properties: Vec<PropertyInput>,
    ) -> Result<String> {
        let properties = properties
            .into_iter()
            .map(|it| Property { name: it.name, value_type: it.r#type.into(), required: it.required })
            .collect();
        Loads::of(context)
            .reader
            .sessions
            .knowledge()
            .declare_type(CustomType { name: name.clone(), is_relation, properties })
            .await
            .map_err(failure)?;
        Ok(name)
    }

    /// Adds a node or a relation, or replaces its properties.
    async fn put_instance(
        &self,
        context: &Context<'_>,
        instance: InstanceInput,
        session: Option<String>,
        repository: Option<String>,
    ) -> Result<CustomInstance> {
        let view = view_to_change(context, session, repository).await?;
        let known = view.reader.store.instances(&view.repository).await.map_err(failure)?;
        let end = async |end: Option<String>| match end {
            Some(end) if !known.iter().any(|it| it.from.is_none() && it.spelling() == end) => {
                Ok::<_, Error>(Some(Entity::named(&view, &end).await?.spelling()))
            }
            own_node => Ok(own_node),
        };
        let InstanceInput { r#type: type_name, name, properties, from, to } = instance;
        let instance = Instance {
            type_name,
            name,
            properties: properties.map(|it| it.0).unwrap_or_default(),
            from: end(from).await?,
            to: end(to).await?,
        };
        view.reader
            .sessions
            .knowledge()
            .put_instances(&view.repository, vec![instance.clone()])
            .await
            .map_err(failure)?;
        Ok(CustomInstance::of(&view, &instance))
    }

    async fn delete_instance(
        &self,
        context: &Context<'_>,
        id: async_graphql::ID,
        session: Option<String>,
        repository: Option<String>,
    ) -> Result<bool> {
        let view = view_to_change(context, session, repository).await?;
        view.reader.sessions.knowledge().delete_instance(&view.repository, &id).await.map_err(failure)
    }
}
