//! Sessions, what was done in them, and what people have said.

use super::context::{CallOf, Done, Loads, ReportOf, StepKey, failure};
use super::costs::{Landing, ModelUsage, Turn, Usage};
use super::entity::{Component, CustomInstance, Entity};
use super::words::{Message, Quote, TextPart, Undone};
use crate::{View, Within};
use async_graphql::{Context, Enum, Json, Object, Result, SimpleObject};
use sightline_model::*;
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(name = "ChangeKind", remote = "ChangeKind")]
enum Kind {
    Add,
    Modify,
    Delete,
}

pub(super) struct Action(pub Done);

impl Action {
    pub fn is_of_kind(&self, kind: Option<&str>) -> bool {
        kind.is_none_or(|kind| kind.eq_ignore_ascii_case(self.0.step.kind.as_str()))
    }

    async fn whole_call(&self, context: &Context<'_>) -> Result<Arc<WholeCall>> {
        let call = Loads::of(context).loader.load_one(CallOf(self.0.session.clone(), self.0.step.number)).await?;
        Ok(call.unwrap_or_default())
    }

    pub fn all_changes(&self) -> impl Iterator<Item = Change> {
        (0..self.0.detail.changes.len()).map(|index| Change(self.0.clone(), index))
    }
}

#[derive(SimpleObject)]
#[graphql(name = "Reference")]
pub(super) struct Named {
    id: async_graphql::ID,
    name: String,
    path: String,
}

impl From<&Target> for Named {
    fn from(Target { id, name, path }: &Target) -> Self {
        Self { id: id.into(), name: name.clone(), path: path.clone() }
    }
}

/// One step of a session.
#[Object(name = "AgentAction")]
impl Action {
    async fn id(&self) -> async_graphql::ID {
        self.0.step.id.into()
    }
    async fn session_id(&self) -> &str {
        &self.0.session
    }
    async fn step(&self) -> u32 {
        self.0.step.number
    }
    /// ANALYZE, SEARCH, REFACTOR, FIX, EDIT, TEST or RUN.
    async fn kind(&self) -> &str {
        self.0.step.kind.as_str()
    }
    async fn sentence(&self) -> &str {
        &self.0.step.sentence
    }
    async fn tool(&self) -> &str {
        &self.0.detail.tool
    }
    /// ok, failed or unanswered.
    async fn outcome(&self) -> &str {
        ["ok", "failed", "unanswered"][self.0.step.outcome as usize]
    }
    async fn time(&self) -> Option<&str> {
        self.0.detail.time.as_deref()
    }
    async fn intent(&self) -> Option<&str> {
        self.0.detail.why.as_ref().map(|why| why.text.as_str())
    }
    /// For an edit: what the person asked for.
    async fn request(&self) -> Option<Quote> {
        self.0.detail.request.as_ref().map(Quote::from)
    }
    /// For an edit: the passage that gives its cause or purpose; null where the log has none.
    async fn reason(&self) -> Option<Quote> {
        self.0.detail.reason.as_ref().map(Quote::from)
    }
    async fn input(
        &self,
        context: &Context<'_>,
        #[graphql(default)] offset: usize,
        #[graphql(default = 65536)] bytes: usize,
    ) -> Result<TextPart> {
        Ok(TextPart::of(&self.whole_call(context).await?.input, offset, bytes))
    }
    /// With what a command that it left running printed later. A part has a megabyte at most.
    async fn output(
        &self,
        context: &Context<'_>,
        #[graphql(default)] offset: usize,
        #[graphql(default = 65536)] bytes: usize,
    ) -> Result<TextPart> {
        Ok(TextPart::of(&self.whole_call(context).await?.output, offset, bytes))
    }
    async fn alternatives(&self) -> &[String] {
        &self.0.detail.alternatives
    }
    async fn conclusion(&self) -> Option<&str> {
        self.0.detail.conclusion.as_deref()
    }
    async fn targets(&self, context: &Context<'_>) -> Result<Vec<Named>> {
        Loads::of(context).page(self.0.detail.targets.iter().map(Named::from), 5000, 0)
    }
    /// The code that the agent's words name, where that is sure.
    async fn mentions(&self) -> Vec<Named> {
        self.0
            .detail
            .mentions
            .iter()
            .filter(|it| it.confidence >= CONFIDENT)
            .map(|it| Named::from(&it.target))
            .collect()
    }
    async fn changes(&self, context: &Context<'_>) -> Result<Vec<Change>> {
        Loads::of(context).page(self.all_changes(), 5000, 0)
    }
}

pub(super) struct Change(Done, usize);

impl Change {
    pub fn of(&self) -> &StepChange {
        &self.0.detail.changes[self.1]
    }
}

#[Object(name = "CodeChange")]
impl Change {
    async fn id(&self) -> async_graphql::ID {
        NodeId::change(self.0.step.id, self.of().target.id).into()
    }
    async fn kind(&self) -> Kind {
        self.of().change.into()
    }
    async fn signature_changed(&self) -> bool {
        self.of().change == ChangeKind::Modify && self.of().extent == Extent::Signature
    }
    /// Absent where the log does not show what was written.
    async fn diff(&self) -> Option<&str> {
        self.of().diff.as_deref()
    }
    async fn target(&self) -> Named {
        (&self.of().target).into()
    }
    async fn action(&self) -> Action {
        Action(self.0.clone())
    }
}

#[derive(SimpleObject)]
#[graphql(name = "Correction")]
pub(super) struct CorrectionEntry {
    id: i64,
    author: String,
    time: String,
    summary: String,
    text: Option<String>,
    /// False once it has been undone.
    in_force: bool,
    entry: Json<Entry>,
}

impl CorrectionEntry {
    pub fn of(Correction { id, author, time, entry, .. }: &Correction, in_force: bool) -> Self {
        let time = written(*time);
        let text = entry.text().map(str::to_owned);
        Self {
            id: *id,
            author: author.clone(),
            time,
            summary: entry.sentence(),
            text,
            in_force,
            entry: Json(entry.clone()),
        }
    }
}

pub(super) fn written(milliseconds: i64) -> String {
    jiff::Timestamp::from_millisecond(milliseconds).unwrap_or_default().to_string()
}

/// A session, and the step as of which it is asked about.
pub(super) struct Session(pub SessionSummary, pub Option<u32>);

impl Session {
    async fn view(&self, context: &Context<'_>) -> Result<Arc<View>> {
        Loads::of(context).view(Within { session: Some(self.0.id.clone()), step: self.1, repository: None }).await
    }
}

#[Object]
impl Session {
    async fn id(&self) -> &str {
        &self.0.id
    }
    async fn title(&self) -> &str {
        &self.0.title
    }
    async fn format(&self) -> &str {
        &self.0.format
    }
    async fn repository(&self) -> Option<&str> {
        self.0.repository.as_deref()
    }
    async fn steps(&self) -> u32 {
        self.0.steps
    }
    async fn started(&self) -> Option<String> {
        self.0.started.map(written)
    }
    /// red, amber or green, for the whole session.
    async fn verdict(&self) -> Option<&str> {
        Some(self.0.counts?.verdict.as_str())
    }
    /// The one that it last committed or edited on.
    async fn branch(&self) -> Option<&str> {
        self.0.branch.as_deref()
    }
    async fn landing(&self, context: &Context<'_>) -> Result<Landing> {
        Loads::of(context).reader.landing(&self.0).await.map(Landing::from).map_err(failure)
    }
    async fn usage(&self) -> Usage {
        self.0.spending.usage.into()
    }
    async fn usage_by_model(&self) -> Vec<ModelUsage> {
        let models = self.0.spending.usage_by_model.iter();
        models.map(|it| ModelUsage { model: it.model.clone(), usage: it.usage.into() }).collect()
    }
    /// On the edits that it took back, and on the steps since the edit before each.
    async fn usage_undone(&self) -> Usage {
        self.0.spending.usage_undone.into()
    }
    async fn turns(&self, context: &Context<'_>) -> Result<Vec<Turn>> {
        let report = Loads::of(context).loader.load_one(ReportOf(self.0.id.clone())).await?;
        let turn = |&TurnReport { number, first_step, last_step, usage, .. }| Turn {
            number,
            first_step,
            last_step,
            usage: usage.into(),
        };
        Ok(report.iter().flat_map(|it| &it.turns).map(turn).collect())
    }
    async fn undone(&self, context: &Context<'_>) -> Result<Vec<Undone>> {
        let report = Loads::of(context).loader.load_one(ReportOf(self.0.id.clone())).await?;
        Ok(report.iter().flat_map(|it| &it.undone).map(Undone::from).collect())
    }
    /// All that was said, in order.
    async fn messages(
        &self,
        context: &Context<'_>,
        kind: Option<String>,
        #[graphql(default = 5000)] first: usize,
        #[graphql(default)] offset: usize,
    ) -> Result<Vec<Message>> {
        let loads = Loads::of(context);
        let kind: Option<MessageKind> = kind.map(|kind| kind.parse()).transpose()?;
        let projection = loads.reader.open(&self.0.id).await.map_err(failure)?;
        let so_far = projection.messages().iter().take_while(|it| self.1.is_none_or(|step| it.after_step <= step));
        loads.page(so_far.filter(|it| kind.is_none_or(|kind| it.kind == kind)).cloned().map(Message), first, offset)
    }
    /// Why the verdict is what it is, gravest first.
    async fn findings(&self, context: &Context<'_>) -> Result<Vec<Finding>> {
        let report = Loads::of(context).loader.load_one(ReportOf(self.0.id.clone())).await?;
        Ok(report.iter().flat_map(|it| &it.assessment.reasons).map(Finding::of).collect())
    }
    /// As `sightline report --json` prints it.
    async fn report(&self, context: &Context<'_>) -> Result<Option<Json<Arc<Report>>>> {
        Ok(Loads::of(context).loader.load_one(ReportOf(self.0.id.clone())).await?.map(Json))
    }

    async fn actions(
        &self,
        context: &Context<'_>,
        kind: Option<String>,
        #[graphql(default = 200)] first: usize,
        #[graphql(default)] offset: usize,
    ) -> Result<Vec<Action>> {
        let loads = Loads::of(context);
        let last = self.1.unwrap_or(self.0.steps);
        let numbers = match kind {
            None => loads.page(1..=last, first, offset)?,
            Some(kind) => {
                let projection = loads.reader.open(&self.0.id).await.map_err(failure)?;
                loads.page(
                    projection
                        .rows()
                        .take(last as usize)
                        .filter(|it| kind.eq_ignore_ascii_case(it.kind.as_str()))
                        .map(|it| it.number),
                    first,
                    offset,
                )?
            }
        };
        let mut found =
            loads.loader.load_many(numbers.iter().map(|&number| StepKey(self.0.id.clone(), number))).await?;
        Ok(numbers
            .into_iter()
            .filter_map(|number| found.remove(&StepKey(self.0.id.clone(), number)))
            .map(Action)
            .collect())
    }

    /// The symbols that the agent has changed, in sum.
    async fn changed(
        &self,
        context: &Context<'_>,
        change: Option<Kind>,
        is_test: Option<bool>,
        #[graphql(default = 200)] first: usize,
        #[graphql(default)] offset: usize,
    ) -> Result<Vec<Entity>> {
        let view = self.view(context).await?;
        let Some((projection, step)) = view.projection().await.map_err(failure)? else { return Ok(Vec::new()) };
        let keeps = |it: &&Arc<ChangedSymbol>| {
            projection.change_of(it.id, step).is_some()
                && change.is_none_or(|kind| it.change == kind.into())
                && is_test.is_none_or(|wanted| wanted == it.is_test)
        };
        let changed = projection
            .report()
            .assessment
            .changed
            .iter()
            .filter(keeps)
            .filter_map(|it| projection.layer().node(it.id, step));
        Loads::of(context).page(changed.map(|node| Entity::of_node(&view, node)), first, offset)
    }

    /// The code in the session's own graph: what the agent touched, and the callers of what it changed.
    async fn entities(
        &self,
        context: &Context<'_>,
        kind: Option<String>,
        attention: Option<String>,
        #[graphql(default = 200)] first: usize,
        #[graphql(default)] offset: usize,
    ) -> Result<Vec<Entity>> {
        let view = self.view(context).await?;
        let session = view.projection().await.map_err(failure)?;
        let keeps = |it: &&Node| {
            it.kind.node_type() == NodeType::CodeEntity
                && [(&kind, it.kind.as_str()), (&attention, it.attention().as_str())]
                    .iter()
                    .all(|(wanted, own)| wanted.as_ref().is_none_or(|it| it.eq_ignore_ascii_case(own)))
        };
        let mut nodes: Vec<&Node> =
            session.into_iter().flat_map(|(projection, step)| projection.layer().nodes(step)).filter(keeps).collect();
        nodes.sort_by_key(|node| (&node.path, node.start_line, node.id));
        Loads::of(context).page(nodes.into_iter().map(|node| Entity::of_node(&view, node)), first, offset)
    }

    async fn code(&self, context: &Context<'_>) -> Result<Repository> {
        self.view(context).await.map(Repository)
    }

    /// The saved templates that fit its code, best first.
    async fn templates(&self, context: &Context<'_>) -> Result<Vec<TemplateMatch>> {
        let reader = Loads::of(context).reader.clone();
        let id = self.0.id.clone();
        let matches =
            crate::blocking(move || crate::templates::for_session(&reader, &*reader.wait(reader.open(&id))?)).await;
        let offer = |it: crate::templates::Match| TemplateMatch {
            name: it.template.name,
            goal: it.template.goal,
            steps: it.template.steps,
            likeness: it.likeness,
            reasons: it.reasons,
        };
        Ok(matches.map_err(failure)?.into_iter().map(offer).collect())
    }
}

/// One cause for a verdict.
#[derive(SimpleObject)]
struct Finding {
    rule: &'static str,
    level: &'static str,
    message: String,
    advice: String,
    path: Option<String>,
    line: Option<u32>,
    step: Option<u32>,
    /// Lines of code or of output, each with its place.
    evidence: Vec<String>,
}

impl Finding {
    fn of(finding: &sightline_model::Finding) -> Self {
        Self {
            rule: finding.rule.as_str(),
            level: finding.level.as_str(),
            message: finding.message.clone(),
            advice: finding.advice.clone(),
            path: finding.path.clone(),
            line: finding.line,
            step: finding.step,
            evidence: finding.evidence.iter().map(sightline_model::Evidence::cite).collect(),
        }
    }
}

#[derive(SimpleObject)]
struct TemplateMatch {
    name: String,
    goal: String,
    steps: Vec<String>,
    likeness: f32,
    reasons: Vec<String>,
}

pub(super) struct Repository(pub Arc<View>);

/// A repository's code, as its files are now or as a session had them.
#[Object]
impl Repository {
    async fn id(&self) -> &str {
        &self.0.repository
    }

    /// An ambiguous name is an error that lists its candidates; an unknown one lists near matches.
    async fn symbol(&self, name: String) -> Result<Entity> {
        Entity::named(&self.0, &name).await
    }

    /// With a name, the closest matches first.
    async fn symbols(
        &self,
        context: &Context<'_>,
        #[graphql(default)] name: String,
        kind: Option<String>,
        #[graphql(default, desc = "How its path begins")] path: String,
        #[graphql(default = 200)] first: usize,
        #[graphql(default)] offset: usize,
    ) -> Result<Vec<Entity>> {
        let code = self.0.code().map_err(failure)?;
        let path = path.replace('\\', "/");
        let keeps = |it: sightline_code::Symbol<'_>| {
            kind.as_ref().is_none_or(|kind| kind.eq_ignore_ascii_case(it.kind().as_str()))
                && it.path().starts_with(path.trim_start_matches("./"))
        };
        let found = code.graph.similar(&name, first.saturating_add(offset), keeps);
        Loads::of(context).page(found.into_iter().map(|it| Entity::of(&self.0, it)), first, offset)
    }

    async fn components(
        &self,
        context: &Context<'_>,
        kind: Option<String>,
        #[graphql(default = 200)] first: usize,
        #[graphql(default)] offset: usize,
    ) -> Result<Vec<Component>> {
        let nodes = self
            .0
            .code
            .iter()
            .flat_map(|code| &code.components().nodes)
            .filter(|it| kind.as_ref().is_none_or(|kind| kind.eq_ignore_ascii_case(it.kind.as_str())));
        Loads::of(context).page(nodes.map(|node| Component(self.0.clone(), node.clone())), first, offset)
    }

    /// The whole history, in order.
    async fn corrections(
        &self,
        context: &Context<'_>,
        #[graphql(default = 200)] first: usize,
        #[graphql(default)] offset: usize,
    ) -> Result<Vec<CorrectionEntry>> {
        let history = &self.0.remarks.history;
        let holding = in_force(&self.0.remarks.history);
        Loads::of(context).page(
            history.iter().map(|it| CorrectionEntry::of(it, holding.iter().any(|held| held.id == it.id))),
            first,
            offset,
        )
    }

    async fn instances(
        &self,
        context: &Context<'_>,
        r#type: Option<String>,
        #[graphql(desc = "Properties that they must have")] having: Option<
            Json<std::collections::BTreeMap<String, serde_json::Value>>,
        >,
        #[graphql(default = 200)] first: usize,
        #[graphql(default)] offset: usize,
    ) -> Result<Vec<CustomInstance>> {
        let has_all = |it: &Instance| {
            having.iter().flat_map(|having| &having.0).all(|(name, value)| it.properties.get(name) == Some(value))
        };
        let found = CustomInstance::all(Loads::of(context), &self.0, |it| {
            r#type.as_ref().is_none_or(|wanted| *wanted == it.type_name) && has_all(it)
        })
        .await?;
        Loads::of(context).page(found, first, offset)
    }
}
