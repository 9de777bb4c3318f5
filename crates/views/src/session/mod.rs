//! The session screen: what its address selects, drawn and described.

mod corrections;
mod impact;
mod inside;
mod layers;
mod neighbourhood;
mod offline;
mod overview;
mod route;
mod step;
mod symbol;
mod timeline;
mod view;
mod why;

pub use offline::offline;
pub(crate) use overview::MANY_EDITS;

use crate::Address;
use crate::blocks::*;
use sightline_model::page::{Block, Drawing, Input, Screen, Timeline};
use sightline_model::text::count;
use sightline_model::*;
use sightline_query::impact::{Direction, MAX_DEPTH};
use sightline_query::{Reader, Result};
use view::{Entity, SessionView};

/// More bars than this would be thinner than a pixel or two.
const MAX_BARS: usize = 240;
const DEFAULT_DEPTH: u32 = 2;
const LEGEND: [(&str, &str); 7] = [
    ("edited", "edited"),
    ("read", "read"),
    ("glimpsed", "glimpsed"),
    ("unseen", "unseen"),
    ("unchecked", "◆ to check"),
    ("missed", "! broken"),
    ("guess", "guess"),
];

pub fn timeline(reader: &Reader, projection: &Projection, address: &Address) -> Result<Timeline> {
    timeline::window(reader, projection, address)
}

pub fn screen(reader: &Reader, projection: &Projection, address: &Address) -> Result<Screen> {
    let selected = address.parsed("step").filter(|&step| step > 0);
    let (step, remarks) = (
        sightline_query::checked_step(&projection.summary, selected)?,
        reader.wait(reader.remarks(&projection.repository))?,
    );
    // Stepping through time needs the session's own layer alone, however large the repository is.
    let needs_code = ["focus", "mode", "edge", "panel", "pin", "open"].iter().any(|key| !address.get(key).is_empty());
    let code = if needs_code { reader.code_at(projection, step, &remarks)? } else { None };
    let view = SessionView {
        reader,
        projection,
        address,
        step,
        code: code.as_deref(),
        remarks: &remarks,
        said: Default::default(),
    };
    let (mut drawing, details) = view.selection()?;
    drawing.tools = view.tools();
    if drawing.legend.is_empty() {
        drawing.legend = LEGEND.map(|(class, name)| label(name).class(class)).into();
    }

    let kept = timeline::filtered(reader, projection, address)?;
    let nearest = |forwards: bool, edits_only: bool| {
        let is_ahead =
            |it: &&Step| selected.is_none_or(|step| if forwards { it.number > step } else { it.number < step });
        let is_wanted = |it: &&Step| {
            if edits_only {
                it.kind.is_edit()
            } else {
                kept.as_ref().is_none_or(|kept| kept.binary_search_by_key(&it.number, |it| it.number).is_ok())
            }
        };
        let mut steps = projection.rows().filter(is_ahead).filter(is_wanted);
        if forwards { steps.next() } else { steps.next_back() }.map(|step| step.number)
    };
    // A bar that stands for several steps shows the one that matters most.
    let weight = |tone: &&str| ["read", "test", "edit", "failed"].iter().position(|it| it == tone);
    let bar = |steps: &[Step]| {
        (steps.iter().map(timeline::tone).max_by_key(weight).unwrap_or_default().into(), steps.len() as u32)
    };
    let unselected = address.with("step", "");
    Ok(Screen {
        title: projection.summary.title.clone(),
        facts: facts(&projection.summary),
        headlines: projection.summary.counts.map(headlines).unwrap_or_default(),
        steps: projection.last_step(),
        bars: projection
            .rows()
            .cloned()
            .collect::<Vec<_>>()
            .chunks(projection.steps().len().div_ceil(MAX_BARS).max(1))
            .map(bar)
            .collect(),
        cursor: projection.revision,
        step: selected,
        moves: [nearest(true, false), nearest(false, false), nearest(true, true), nearest(false, true)],
        filters: vec![
            buttons(choices(
                address,
                "show",
                &[("", "All"), ("edits", "Edits"), ("tests", "Tests"), ("failures", "Failures")],
            )),
            refine(
                &unselected.only(&["show", "view", "layers", "depth", "pin"]),
                vec![field("find", "Find steps", address.get("find"), Input::Text)],
                "Find",
            ),
        ],
        drawing,
        details,
    })
}

fn facts(summary: &SessionSummary) -> String {
    let branch = summary.base.branch.as_ref().map_or("at".into(), |it| format!("{it} at"));
    let parts = [
        summary.repository.clone(),
        summary.base.commit.as_ref().map(|commit| format!("{branch} {commit:.7}")),
        Some(summary.format.clone()),
        Some(count(summary.steps, "step")),
        summary.started.zip(summary.ended).map(|(started, ended)| duration(ended - started)),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

impl<'a> SessionView<'a> {
    fn depth(&self) -> u32 {
        self.address.parsed("depth").unwrap_or(DEFAULT_DEPTH).clamp(1, MAX_DEPTH)
    }

    fn selection(&self) -> Result<(Drawing, Vec<Block>)> {
        // A name that has been merged is its symbol now.
        let merged = |id| self.entity(*self.decision_on(id)?.1.first()?);
        let focus = self.address.parsed("focus").and_then(|id| self.entity(id).or_else(|| merged(id)));
        let is_absent = focus.is_none() && !self.address.get("focus").is_empty();
        let (step, depth) = (self.details(self.selected_step().as_slice())?.pop(), self.depth());
        let (mut drawing, middle, details) = match (self.address.get("mode"), focus) {
            ("path", _) => return self.route(),
            ("inside", Some(focus)) => return Ok(self.inside(focus)),
            ("impact", _) => {
                let changed = || {
                    self.changed()
                        .into_iter()
                        .filter(|it| !it.is_test && it.extent != Extent::Cosmetic)
                        .filter_map(|it| self.entity(it.id))
                        .collect()
                };
                let subjects: Vec<Entity<'a>> = focus.map_or_else(changed, |focus| vec![focus]);
                let hops = if self.direction() == Direction::Upstream { [depth, 0] } else { [0, depth] };
                (
                    self.neighbourhood(subjects.clone(), hops),
                    subjects.clone(),
                    self.impact(&subjects, focus.is_some(), depth),
                )
            }
            _ => {
                let middle = self.middle(focus, step.as_ref().map(|(_, detail)| detail));
                // With many symbols in the middle, one hop is as much as can be read unless more is asked for.
                let is_crowded = middle.len() > 3 && self.address.get("depth").is_empty();
                let details = match (focus, &step) {
                    (Some(focus), _) => self.symbol_details(focus)?,
                    (_, Some((step, detail))) => self.step_details(step, detail)?,
                    _ => self.verdict().into_iter().chain(self.summary()).chain(self.keeping()).collect(),
                };
                (
                    self.neighbourhood(middle.clone(), if is_crowded { [1, 0] } else { [depth, (depth - 1).max(1)] }),
                    middle,
                    details,
                )
            }
        };
        self.add_layers(&mut drawing, &middle)?;
        let ends: Vec<Entity<'a>> = self.address.ids("edge").into_iter().filter_map(|id| self.entity(id)).collect();
        Ok((
            drawing,
            match ends[..] {
                _ if self.address.get("panel") == "corrections" => self.corrections(),
                [from, to] => self.edge_details(from, to),
                _ if is_absent => {
                    [aside("The chosen symbol is not in the code at this step.")].into_iter().chain(details).collect()
                }
                _ => details,
            },
        ))
    }

    /// The focus; else what the step was about; else what changed, riskiest first; else what was looked at last.
    fn middle(&self, focus: Option<Entity<'a>>, step: Option<&StepDetail>) -> Vec<Entity<'a>> {
        let named = step
            .iter()
            .flat_map(|it| &it.mentions)
            .filter(|it| it.confidence < CONFIDENT || step.is_some_and(|it| it.targets.is_empty()));
        let mut ids: Vec<NodeId> =
            step.iter().flat_map(|it| &it.targets).chain(named.map(|it| &it.target).take(3)).map(|it| it.id).collect();
        if ids.is_empty() {
            ids = self.changed().into_iter().map(|it| it.id).collect();
        }
        if ids.is_empty() {
            let targets = |step: &Step| {
                self.projection.layer().edges_from(step.id.node(), self.step).map(|edge| edge.to).collect::<Vec<_>>()
            };
            ids = self.projection.steps()[..self.step as usize]
                .iter()
                .map(|it| &it.row)
                .rev()
                .map(targets)
                .find(|ids| !ids.is_empty())
                .unwrap_or_default();
        }
        let entities: Vec<Entity<'a>> =
            focus.map_or_else(|| ids.into_iter().filter_map(|id| self.entity(id)).collect(), |focus| vec![focus]);
        // A file is drawn as the box around its symbols, and as a node only where it has none.
        let is_box = |file: &Entity<'a>| {
            file.kind == SymbolKind::File
                && entities.iter().any(|it| it.kind != SymbolKind::File && it.path == file.path)
        };
        let pinned = self.address.ids("pin").into_iter().filter_map(|id| self.entity(id));
        let (first, rest) = entities.split_at(usize::from(focus.is_some()));
        first.iter().copied().chain(pinned).chain(rest.iter().copied().filter(|it| !is_box(it))).collect()
    }

    fn tools(&self) -> Vec<Block> {
        let (address, mode) = (self.address, self.address.get("mode"));
        let selection = self.overview().with("step", address.get("step")).with("focus", address.get("focus"));
        let is_overview = ["step", "focus", "mode", "edge", "panel"].iter().all(|key| address.get(key).is_empty());
        let (pending, is_correcting) = (self.doubts().len(), !address.get("panel").is_empty());
        let modes = [
            button("Overview", self.overview(), is_overview),
            button("Impact", selection.with("mode", if mode == "impact" { "" } else { "impact" }), mode == "impact"),
            button("Path taken", selection.with("mode", if mode == "path" { "" } else { "path" }), mode == "path"),
            button(
                if pending > 0 { format!("Corrections · {pending}") } else { "Corrections".into() },
                selection.with("panel", if is_correcting { "" } else { "corrections" }),
                is_correcting,
            ),
        ];
        let depths = (1..=4)
            .map(|depth| button(depth.to_string(), address.with("depth", depth), depth == self.depth()).title("Depth"));
        let layers = ["Actions", "Changes", "Components"].map(|name| {
            button(name, address.toggled("layers", name.to_lowercase()), address.lists("layers", name.to_lowercase()))
        });
        let settings = [muted("Depth")].into_iter().chain(depths).chain([muted("Show")]).chain(layers);
        [buttons(modes)]
            .into_iter()
            .chain(matches!(mode, "" | "impact").then(|| Block::Line("buttons minor".into(), settings.collect())))
            .collect()
    }
}
