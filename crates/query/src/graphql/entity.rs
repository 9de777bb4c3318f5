//! Code, components and users' own nodes, and the ways from one to another.

use super::context::{ActionsOn, CallsTo, CoverageOf, InstancesOf, Loads, Text, TouchesOf, failure};
use super::history::{Action, Change, CorrectionEntry, Named, Session};
use crate::View;
use crate::impact::{Direction, Impact, MAX_DEPTH};
use async_graphql::{Context, Error, Json, Object, Result, SimpleObject};
use sightline_code::Symbol;
use sightline_model::*;
use std::sync::Arc;

#[derive(Clone)]
pub(super) struct Entity {
    view: Arc<View>,
    node: Node,
    overload: Option<u32>,
    /// How it was reached: hops, the line of the call, and the confidence of the way.
    way: Option<(u32, Option<u32>, f32)>,
}

impl Entity {
    pub fn of(view: &Arc<View>, symbol: Symbol<'_>) -> Self {
        Self {
            view: view.clone(),
            node: symbol.to_node(&view.repository),
            overload: Some(symbol.overload()),
            way: None,
        }
    }

    pub fn of_node(view: &Arc<View>, node: &Node) -> Self {
        Self { view: view.clone(), node: node.clone(), overload: None, way: None }
    }

    /// Of the session's own graph, which may have it deleted or know it from the log alone; else of the code.
    pub async fn named(view: &Arc<View>, name: &str) -> Result<Self> {
        let is_named = |it: &&Node| {
            it.kind.node_type() == NodeType::CodeEntity
                && ([&it.name, &it.qualified_name].iter().any(|it| *it == name) || name.parse() == Ok(it.id))
        };
        match view.code().and_then(|code| code.the_symbol(name)) {
            Ok(symbol) => Ok(Self::of(view, symbol)),
            Err(error @ crate::Error::NotFound(_)) => {
                let session = view.projection().await.map_err(failure)?;
                let node = session.and_then(|(projection, step)| {
                    projection.layer().nodes(step).filter(is_named).min_by_key(|it| it.id)
                });
                node.map(|node| Self::of_node(view, node)).ok_or_else(|| failure(error))
            }
            Err(error) => Err(failure(error)),
        }
    }

    fn symbol(&self) -> Option<Symbol<'_>> {
        let code = self.view.code.as_ref()?;
        let node = &self.node;
        match self.overload {
            Some(overload) => code.graph.find(node.path.as_ref()?, node.kind.symbol()?, &node.qualified_name, overload),
            None => code.in_file(node.path.as_ref()?, node.id),
        }
    }

    pub fn spelling(&self) -> String {
        let Target { name, path, .. } = self.target();
        if path.is_empty() || path == name { name } else { format!("{path}::{name}") }
    }

    fn target(&self) -> Target {
        Target {
            id: self.node.id,
            name: self.node.qualified_name.clone(),
            path: self.node.path.clone().unwrap_or_default(),
        }
    }

    /// Its neighbours in the session's own graph, for what the code does not have.
    async fn in_layer(&self, side: Side, kinds: &[EdgeKind]) -> Result<Vec<Self>> {
        let Some((projection, step)) = self.view.projection().await.map_err(failure)? else { return Ok(Vec::new()) };
        let edges = projection.layer().edges(self.node.id, side, step).filter(|edge| kinds.contains(&edge.kind));
        let other = |edge: &Edge| {
            Some(Self {
                way: Some((1, edge.line, edge.confidence)),
                ..Self::of_node(&self.view, projection.layer().node(edge.end(side), step)?)
            })
        };
        Ok(edges.filter_map(other).collect())
    }

    async fn reached(&self, direction: Direction, depth: u32) -> Result<Vec<Self>> {
        if !(1..=MAX_DEPTH).contains(&depth) {
            return Err(Error::new(format!("`depth` has to be from 1 to the limit of {MAX_DEPTH}")));
        }
        let Some(symbol) = self.symbol() else {
            let side = if direction == Direction::Upstream { Side::Callers } else { Side::Callees };
            return self.in_layer(side, &[EdgeKind::Calls]).await;
        };
        let affected = Impact::of(&[symbol], direction, depth).affected.into_iter();
        Ok(affected
            .map(|it| Self {
                way: Some((it.distance, Some(it.line), it.confidence)),
                ..Self::of(&self.view, it.symbol)
            })
            .collect())
    }

    async fn has_test(&self, loads: &Loads) -> Result<bool> {
        let coverage = loads.loader.load_one(CoverageOf(self.view.repository.clone())).await?.unwrap_or_default();
        Ok(self.is_tested_by(&coverage))
    }

    fn is_tested_by(&self, coverage: &crate::coverage::Coverage) -> bool {
        self.node.is_test || sightline_assess::is_tested(self.node.id, self.symbol(), coverage)
    }

    async fn done(&self, loads: &Loads) -> Result<Vec<Action>> {
        let names = lineage(self.target(), &self.view.remarks.renames);
        let found = loads.loader.load_many(names.iter().map(|it| ActionsOn(it.id))).await?;
        let mut steps: Vec<_> = found.into_values().flatten().collect();
        steps.retain(|done| {
            self.view.at.as_ref().is_none_or(|at| done.session != at.session || done.step.number <= at.step)
        });
        steps.sort_by(|a, b| {
            (&a.detail.time, &a.session, a.step.number).cmp(&(&b.detail.time, &b.session, b.step.number))
        });
        steps.dedup_by_key(|done| done.step.id);
        Ok(steps.into_iter().map(Action).collect())
    }
}

#[derive(SimpleObject)]
struct CallInSession {
    session_id: String,
    caller: Named,
    line: Option<u32>,
}

/// A file, class, function or method; a library; or a name that could not be resolved.
#[Object(name = "CodeEntity")]
impl Entity {
    async fn id(&self) -> async_graphql::ID {
        self.node.id.into()
    }
    async fn name(&self) -> &str {
        &self.node.name
    }
    async fn qualified_name(&self) -> &str {
        &self.node.qualified_name
    }
    async fn kind(&self) -> &str {
        self.node.kind.as_str()
    }
    async fn path(&self) -> Option<&str> {
        self.node.path.as_deref()
    }
    async fn start_line(&self) -> Option<u32> {
        self.node.start_line
    }
    async fn end_line(&self) -> Option<u32> {
        self.node.end_line
    }
    async fn signature(&self) -> Option<&str> {
        self.node.signature.as_deref()
    }
    async fn is_test(&self) -> bool {
        self.node.is_test
    }
    async fn is_external(&self) -> bool {
        self.node.kind == SymbolKind::External
    }
    /// Among callers or callees, that of the weakest edge on the way to it.
    async fn confidence(&self) -> f64 {
        (f64::from(self.way.map_or(self.node.confidence, |way| way.2)) * 100.0).round() / 100.0
    }
    /// Among callers or callees, how many hops away it is.
    async fn distance(&self) -> Option<u32> {
        self.way.map(|way| way.0)
    }
    /// Among callers or callees, the line of the call by which it was reached.
    async fn call_line(&self) -> Option<u32> {
        self.way?.1
    }
    /// In a session: edited, read, glimpsed, mentioned or unseen.
    async fn attention(&self) -> Result<Option<String>> {
        let Some((projection, step)) = self.view.projection().await.map_err(failure)? else { return Ok(None) };
        Ok(Some(projection.layer().node(self.node.id, step).map(Node::attention).unwrap_or_default().to_string()))
    }
    /// By the imported LCOV report where that tells of it; else by whether calls lead to it from a test.
    async fn tested(&self, context: &Context<'_>) -> Result<bool> {
        self.has_test(Loads::of(context)).await
    }
    /// False if calls that could not be resolved, or skipped files, may hold more callers.
    async fn callers_complete(&self) -> bool {
        self.symbol().map(Symbol::callers).is_some_and(|it| it.possible.is_empty() && it.unsearched.is_empty())
    }

    async fn source(&self, context: &Context<'_>) -> Result<Option<String>> {
        let Some((code, symbol)) = self.view.code.as_ref().zip(self.symbol()) else { return Ok(None) };
        let text = match code.tree.get(symbol.path()).filter(|_| self.view.folder.is_none()) {
            Some(blob) => Loads::of(context).loader.load_one(Text(self.view.repository.clone(), blob.clone())).await?,
            None => code.text(symbol.path()).map(Into::into),
        };
        let (first, last) = if symbol.is_file() { (1, u32::MAX) } else { symbol.lines() };
        Ok(text.map(|text| {
            text::shorten(
                &text.lines().take(last as usize).skip(first as usize - 1).collect::<Vec<_>>().join("\n"),
                20_000,
            )
        }))
    }

    /// The sessions that changed it, latest first.
    async fn changed_in(
        &self,
        context: &Context<'_>,
        #[graphql(default = 50)] first: usize,
        #[graphql(default)] offset: usize,
    ) -> Result<Vec<Session>> {
        let loads = Loads::of(context);
        let touches = loads.loader.load_one(TouchesOf(self.node.id)).await?.into_iter().flatten();
        let changes = touches.filter(|(_, touch)| touch.attention == Attention::Edited);
        loads.page(changes.map(|(session, _)| Session(session, None)), first, offset)
    }

    /// The calls to it that the graph of any session ends with, latest session first. Unlike `callers`, these
    /// include calls that other sessions wrote in their own checkouts.
    async fn calls_in_sessions(
        &self,
        context: &Context<'_>,
        #[graphql(default = 200)] first: usize,
        #[graphql(default)] offset: usize,
    ) -> Result<Vec<CallInSession>> {
        let loads = Loads::of(context);
        let calls = loads.loader.load_one(CallsTo(self.node.id)).await?.into_iter().flatten();
        let calls = calls.map(|call| CallInSession {
            session_id: call.session.to_string(),
            caller: (&call.caller).into(),
            line: call.line,
        });
        loads.page(calls, first, offset)
    }

    /// Nearest first, calls through interfaces included.
    async fn callers(
        &self,
        context: &Context<'_>,
        #[graphql(default = 1)] depth: u32,
        tested: Option<bool>,
        is_test: Option<bool>,
        #[graphql(default = 200)] first: usize,
        #[graphql(default)] offset: usize,
    ) -> Result<Vec<Entity>> {
        let loads = Loads::of(context);
        let coverage = loads
            .loader
            .load_many(tested.map(|_| CoverageOf(self.view.repository.clone())))
            .await?
            .into_values()
            .next()
            .unwrap_or_default();
        let keeps = |it: &Entity| {
            is_test.is_none_or(|wanted| wanted == it.node.is_test)
                && tested.is_none_or(|wanted| wanted == it.is_tested_by(&coverage))
        };
        loads.page(self.reached(Direction::Upstream, depth).await?.into_iter().filter(keeps), first, offset)
    }

    async fn callees(
        &self,
        context: &Context<'_>,
        #[graphql(default = 1)] depth: u32,
        #[graphql(default = 200)] first: usize,
        #[graphql(default)] offset: usize,
    ) -> Result<Vec<Entity>> {
        Loads::of(context).page(self.reached(Direction::Downstream, depth).await?, first, offset)
    }

    /// What it calls, uses or imports in the project; and the libraries that its file imports.
    async fn dependencies(
        &self,
        context: &Context<'_>,
        external: Option<bool>,
        #[graphql(default = 200)] first: usize,
        #[graphql(default)] offset: usize,
    ) -> Result<Vec<Entity>> {
        let in_layer = self.in_layer(Side::Callees, &[EdgeKind::Calls, EdgeKind::DependsOn]).await?;
        let view = &self.view;
        let mut met = std::collections::HashSet::from([self.node.id]);
        let links = self
            .symbol()
            .into_iter()
            .flat_map(|it| [it].into_iter().chain(it.contents()))
            .flat_map(Symbol::outgoing)
            .filter(|it| it.kind != EdgeKind::Contains);
        let file = self.symbol().and_then(|it| view.code.as_ref()?.graph.file(it.path()));
        let libraries = file
            .into_iter()
            .flat_map(Symbol::external_dependencies)
            .map(|(name, _)| Self::of_node(view, &Node::external(&view.repository, name)));
        let all = links.map(|it| Self::of(view, it.other)).chain(libraries).chain(in_layer);
        Loads::of(context).page(
            all.filter(|it| {
                external.is_none_or(|wanted| wanted == (it.node.kind == SymbolKind::External)) && met.insert(it.node.id)
            }),
            first,
            offset,
        )
    }

    /// The tests from which calls lead to it.
    async fn tests(
        &self,
        context: &Context<'_>,
        #[graphql(default = 200)] first: usize,
        #[graphql(default)] offset: usize,
    ) -> Result<Vec<Entity>> {
        let impact = Impact::of(self.symbol().as_slice(), Direction::Upstream, u32::MAX);
        Loads::of(context).page(impact.tests().map(|it| Self::of(&self.view, it.symbol)), first, offset)
    }

    async fn parent(&self) -> Option<Entity> {
        Some(Self::of(&self.view, self.symbol()?.parent()?))
    }

    async fn children(
        &self,
        context: &Context<'_>,
        #[graphql(default = 200)] first: usize,
        #[graphql(default)] offset: usize,
    ) -> Result<Vec<Entity>> {
        let inside =
            self.symbol().into_iter().flat_map(|own| own.contents().filter(move |it| it.parent() == Some(own)));
        Loads::of(context).page(inside.map(|it| Self::of(&self.view, it)), first, offset)
    }

    async fn components(&self) -> Vec<Component> {
        let owners =
            [Some(self.node.id), self.node.path.as_ref().map(|path| NodeId::file(&self.view.repository, path))];
        let belongs = |edge: &&Edge| edge.kind == EdgeKind::BelongsTo && owners.contains(&Some(edge.from));
        self.view
            .code
            .iter()
            .flat_map(|code| &code.components().edges)
            .filter(belongs)
            .filter_map(|edge| Component::find(&self.view, edge.to))
            .collect()
    }

    /// What agents have done to it in any session, under any name that it has had; oldest first.
    async fn actions(
        &self,
        context: &Context<'_>,
        kind: Option<String>,
        #[graphql(default = 200)] first: usize,
        #[graphql(default)] offset: usize,
    ) -> Result<Vec<Action>> {
        let loads = Loads::of(context);
        loads.page(self.done(loads).await?.into_iter().filter(|it| it.is_of_kind(kind.as_deref())), first, offset)
    }

    async fn changes(
        &self,
        context: &Context<'_>,
        #[graphql(default = 200)] first: usize,
        #[graphql(default)] offset: usize,
    ) -> Result<Vec<Change>> {
        let loads = Loads::of(context);
        let names = lineage(self.target(), &self.view.remarks.renames);
        loads.page(
            self.done(loads)
                .await?
                .iter()
                .flat_map(Action::all_changes)
                .filter(|it| names.iter().any(|name| name.id == it.of().target.id)),
            first,
            offset,
        )
    }

    /// Notes and corrections in force.
    async fn corrections(&self) -> Vec<CorrectionEntry> {
        let names = lineage(self.target(), &self.view.remarks.renames);
        let is_about =
            |it: &&Correction| it.entry.symbols().iter().any(|anchor| names.iter().any(|name| name.id == anchor.id));
        in_force(&self.view.remarks.history)
            .into_iter()
            .filter(is_about)
            .map(|it| CorrectionEntry::of(it, true))
            .collect()
    }

    /// Relations of users' own types that begin or end at it.
    async fn relations(&self, context: &Context<'_>) -> Result<Vec<CustomInstance>> {
        let target = self.target();
        CustomInstance::all(Loads::of(context), &self.view, |it| {
            [&it.from, &it.to].into_iter().flatten().any(|end| Instance::end_means(end, &target))
        })
        .await
    }
}

pub(super) struct Component(pub Arc<View>, pub Node);

impl Component {
    fn find(view: &Arc<View>, id: NodeId) -> Option<Self> {
        Some(Self(view.clone(), view.code.as_ref()?.components().nodes.iter().find(|node| node.id == id)?.clone()))
    }

    fn tied(&self, kind: EdgeKind, incoming: bool) -> impl Iterator<Item = NodeId> {
        let edges = self.0.code.iter().flat_map(|code| &code.components().edges).filter(move |edge| edge.kind == kind);
        edges
            .map(move |edge| if incoming { (edge.to, edge.from) } else { (edge.from, edge.to) })
            .filter(|ends| ends.0 == self.1.id)
            .map(|ends| ends.1)
    }
}

/// A module, a service or an endpoint.
#[Object(name = "ArchitecturalComponent")]
impl Component {
    async fn id(&self) -> async_graphql::ID {
        self.1.id.into()
    }
    async fn name(&self) -> &str {
        &self.1.name
    }
    async fn kind(&self) -> &str {
        self.1.kind.as_str()
    }
    /// What produced it.
    async fn rule(&self) -> Option<&str> {
        self.1.rule.map(ComponentRule::as_str)
    }
    async fn depends_on(&self, context: &Context<'_>) -> Result<Vec<Component>> {
        Loads::of(context).page(self.tied(EdgeKind::DependsOn, false).filter_map(|id| Self::find(&self.0, id)), 5000, 0)
    }
    async fn used_by(&self, context: &Context<'_>) -> Result<Vec<Component>> {
        Loads::of(context).page(self.tied(EdgeKind::DependsOn, true).filter_map(|id| Self::find(&self.0, id)), 5000, 0)
    }
    async fn members(
        &self,
        context: &Context<'_>,
        #[graphql(default = 200)] first: usize,
        #[graphql(default)] offset: usize,
    ) -> Result<Vec<Entity>> {
        Loads::of(context).page(
            self.tied(EdgeKind::BelongsTo, true)
                .filter_map(|id| Some(Entity::of(&self.0, self.0.code.as_ref()?.by_id(id)?))),
            first,
            offset,
        )
    }
}

/// A node or a relation of a type that a user declared.
#[derive(SimpleObject)]
#[graphql(name = "Instance", complex)]
pub(super) struct CustomInstance {
    id: async_graphql::ID,
    r#type: String,
    name: String,
    properties: Json<std::collections::BTreeMap<String, serde_json::Value>>,
    from: Option<String>,
    to: Option<String>,
    #[graphql(skip)]
    view: Option<Arc<View>>,
}

impl CustomInstance {
    pub fn of(view: &Arc<View>, instance: &Instance) -> Self {
        let Instance { type_name, name, properties, from, to } = instance.clone();
        Self {
            id: instance.id(&view.repository).into(),
            r#type: type_name,
            name,
            properties: Json(properties),
            from,
            to,
            view: Some(view.clone()),
        }
    }

    pub async fn all(loads: &Loads, view: &Arc<View>, keeps: impl Fn(&Instance) -> bool) -> Result<Vec<Self>> {
        let instances = loads.loader.load_one(InstancesOf(view.repository.clone())).await?.unwrap_or_default();
        loads.page(instances.iter().filter(|it| keeps(it)).map(|it| Self::of(view, it)), 5000, 0)
    }
}

#[async_graphql::ComplexObject]
impl CustomInstance {
    /// For a relation, those of its ends that are code.
    async fn entities(&self) -> Vec<Entity> {
        let Some(view) = &self.view else { return Vec::new() };
        let ends = [&self.from, &self.to].into_iter().flatten().map(|end| Entity::named(view, end));
        // An end that names no code is a node of the users' own.
        futures_util::future::join_all(ends).await.into_iter().flatten().collect()
    }

    /// For a node, the relations that begin or end at it.
    async fn relations(&self, context: &Context<'_>) -> Result<Vec<CustomInstance>> {
        let Some(view) = &self.view else { return Ok(Vec::new()) };
        let own = Some(format!("{}:{}", self.r#type, self.name));
        Self::all(Loads::of(context), view, |it| it.from == own || it.to == own).await
    }
}
