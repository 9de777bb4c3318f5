//! The session screen's answers. The builders of `sightline_screen` do what needs a projection alone; this module
//! gives them the repository's code, and fills in the panels that need that or the database.

mod callers;
mod edge;
pub(crate) mod excerpt;
mod feed;
mod history;
mod impact;
mod inside;
mod repository;
mod symbol;

pub use feed::feed;

use crate::{Code, Error, Reader, Remarks, Result, templates};
use repository::CodeAtStep;
use sightline_code::Symbol;
use sightline_model::Projection;
use sightline_screen::panels::Details;
use sightline_screen::*;

const MAX_OFFERS: usize = 2;

/// It blocks.
pub fn screen(reader: &Reader, projection: &Projection, selection: &Selection) -> Result<Screen> {
    let remarks = reader.wait(reader.remarks(&projection.repository))?;
    let is_overview = selection.step.is_none() && !selection.has_subject();
    let mut annotations = annotations(reader, projection, &remarks)?;
    if is_overview && selection.tab == Tab::Graph {
        add_templates(reader, projection, &mut annotations)?;
    }
    let view = View::new(projection, &annotations, selection).map_err(not_found)?;
    // Stepping through time needs the session's own layer alone, however large the repository is.
    let code = if selection.needs_repository() { reader.code_at(projection, view.step, &remarks)? } else { None };
    let code = code.as_deref().map(|code| CodeAtStep { code, remarks: &remarks, projection, step: view.step });
    let view = view.within(code.as_ref().map(|code| code as &dyn Repository));
    let kept = selection.settings.filter.apply(projection);
    Ok(Screen {
        outline: Outline::new(projection, &annotations, selection, kept.as_deref(), None),
        scene: Panels { reader, view: &view, code: code.as_ref() }.scene()?,
        conversation: (selection.tab == Tab::Conversation).then(|| conversation::Opening::new(projection, selection)),
    })
}

/// It blocks.
pub fn export(reader: &Reader, projection: &Projection) -> Result<Export> {
    let remarks = reader.wait(reader.remarks(&projection.repository))?;
    let calls = reader.wait(reader.whole_calls(projection))?;
    let hunks = crate::pages::changes::all_of_session(reader, projection.id())?;
    Export::new(projection, &annotations(reader, projection, &remarks)?, hunks, calls).map_err(not_found)
}

pub(crate) fn not_found(cause: NoSuchStep) -> Error {
    Error::NotFound(cause.to_string())
}

/// Without templates, which can take the session's whole base to work out.
fn annotations(reader: &Reader, projection: &Projection, remarks: &Remarks) -> Result<Annotations> {
    Ok(Annotations {
        corrections: remarks.history.clone(),
        renames: remarks.renames.clone(),
        instances: reader.wait(reader.instances(&projection.repository))?,
        rights: reader.rights(),
        ..Annotations::default()
    })
}

fn add_templates(reader: &Reader, projection: &Projection, annotations: &mut Annotations) -> Result<()> {
    let offer = |templates::Match { template, reasons, .. }| TemplateOffer {
        name: template.name,
        goal: template.goal,
        reasons,
        steps: template.steps,
    };
    annotations.offers = templates::for_session(reader, projection)?.into_iter().take(MAX_OFFERS).map(offer).collect();
    let own = templates::all(reader)?.into_iter().filter(|template| template.session == *projection.id());
    annotations.own_templates = own.map(|template| template.name).collect();
    Ok(())
}

/// What the panels are built from.
struct Panels<'a, 'v> {
    reader: &'a Reader,
    view: &'v View<'a>,
    /// `None` where there is no repository, or the selection needs none.
    code: Option<&'a CodeAtStep<'a>>,
}

impl<'a> Panels<'a, '_> {
    fn scene(&self) -> Result<Scene> {
        let view = self.view;
        if view.selection.tab != Tab::Graph {
            return Ok(view.own_scene());
        }
        let focus = view.focus();
        let (drawing, details) = match (view.selection.mode, focus) {
            (Some(Mode::Path), _) => {
                let route = view.route_panel();
                let drawing = route.as_ref().map(|route| view.route_drawing(route)).unwrap_or_default();
                (drawing, Details::Route(route.map(Box::new)))
            }
            (Some(Mode::Inside), Some(function)) => {
                let (drawing, panel) = self.inside(function);
                (drawing, Details::Inside(Box::new(panel)))
            }
            (Some(Mode::Impact), _) => {
                let subjects = self.impact_subjects();
                let details =
                    self.covering_panel().unwrap_or_else(|| Details::Impact(Box::new(self.impact(&subjects))));
                (view.impact_drawing(&subjects), details)
            }
            _ => match (self.covering_panel(), focus) {
                (Some(details), _) => (view.drawing(), details),
                (None, Some(focus)) => (view.drawing(), self.symbol_details(focus)?),
                (None, None) => (view.drawing(), view.session_details()),
            },
        };
        Ok(view.scene(drawing, details))
    }

    /// The corrections or an edge, which take the place of the other details and leave the graph as it is.
    fn covering_panel(&self) -> Option<Details> {
        let view = self.view;
        if let Some(search) = &view.selection.corrections {
            return Some(Details::Corrections(Box::new(view.corrections_panel(search))));
        }
        let (from, to) = view.selection.edge?;
        Some(Details::Edge(Box::new(self.edge(view.entity(from)?, view.entity(to)?))))
    }

    fn symbol(&self, entity: Entity<'_>) -> Option<Symbol<'a>> {
        self.code?.symbol(entity)
    }

    fn whole_code(&self) -> Option<&'a Code> {
        Some(self.code?.code)
    }

    /// Of an entity's file.
    fn text(&self, entity: Entity<'_>) -> Option<String> {
        match entity.facts.and_then(|facts| facts.content.as_ref()) {
            Some(blob) => self.reader.contents_of(&self.view.projection.repository)(blob),
            None => self.whole_code()?.text(entity.path?),
        }
    }
}
