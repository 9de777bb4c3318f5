//! What people have said, the forms to say more, and the queue of doubtful names.

use super::view::{Entity, Said, SessionView};
use crate::Address;
use crate::blocks::*;
use serde_json::{Value, json};
use sightline_model::page::{Block, Field, Input};
use sightline_model::*;

const ENTRIES_AT_ONCE: usize = 100;

impl<'a> SessionView<'a> {
    /// `None` for someone who may only look.
    pub fn correct(&self, mut entry: Value, fields: Vec<Field>, submit: &str) -> Option<Block> {
        let step = self.selected_step().map(|step| format!("?step={step}")).unwrap_or_default();
        // The browser fills this in.
        entry["author"] = json!("");
        let url = format!("/api/sessions/{}/corrections{step}", url_encode(self.projection.id()));
        self.reader.access().require(Right::Correct).is_ok().then(|| post(&url, entry, fields, submit))
    }

    pub fn entry(&self, (correction, about): &Said<'a>) -> Block {
        let is_outdated = |(anchor, &id): (&Anchor, &NodeId)| {
            let symbol = self.entity(id).and_then(|entity| self.symbol(entity));
            self.code.is_some_and(|code| symbol.is_none_or(|symbol| code.has_changed_since(anchor, symbol)))
        };
        let is_outdated =
            correction.entry.text().is_some() && correction.entry.symbols().into_iter().zip(about).any(is_outdated);
        self.card(
            correction,
            about.first().copied(),
            is_outdated.then_some("Its code has changed since."),
            ("Undo", correction.id),
        )
    }

    fn card(
        &self,
        correction: &Correction,
        about: Option<NodeId>,
        flag: Option<&str>,
        (verb, undoes): (&str, i64),
    ) -> Block {
        let link = about.map(|id| self.to_entity(id)).or_else(|| self.to_noted_step(correction));
        let link = link.map(String::from).unwrap_or_default();
        let content = [
            Some(line(label(correction.entry.sentence()).href(link))),
            correction.entry.text().filter(|text| !text.is_empty()).map(typed),
            flag.map(|flag| line(label(flag).class("amber"))),
            Some(line(muted(&correction.author).time(Some(correction.time)))),
            self.correct(json!({"kind": "undo", "entry": undoes}), Vec::new(), verb),
        ];
        Block::Group("card".into(), String::new(), content.into_iter().flatten().collect())
    }

    /// A step of another session is known by its id alone, so the link leads to that session's corrections.
    fn to_noted_step(&self, correction: &Correction) -> Option<Address> {
        let Entry::StepNote { step: id, .. } = correction.entry else { return None };
        let own = self.projection.rows().find(|step| step.id == id).map(|step| self.to_step(step.number));
        own.or_else(|| Some(Address::of_session(correction.session.as_ref()?).with("panel", "corrections")))
    }

    /// The latest decision on the doubtful name that has, or had, this id.
    pub fn decision_on(&self, id: NodeId) -> Option<&Said<'a>> {
        self.said().iter().rfind(|(said, _)| match &said.entry {
            Entry::Merge { name, .. } | Entry::KeepApart { name } | Entry::Dismiss { name } => {
                NodeId::symbol(&self.projection.repository, "", SymbolKind::Doubtful, name, 0) == id
            }
            _ => false,
        })
    }

    pub fn doubts(&self) -> Vec<Entity<'a>> {
        let mut doubts: Vec<Entity<'a>> = self
            .projection
            .layer()
            .of_kind(SymbolKind::Doubtful, self.step)
            .map(SessionView::of_node)
            .filter(|it| it.confidence < CONFIDENT)
            .collect();
        doubts.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
        doubts
    }

    pub fn doubt(&self, entity: Entity<'a>) -> Block {
        if let Some(decision @ (Correction { entry: Entry::KeepApart { .. }, .. }, _)) = self.decision_on(entity.id) {
            return self.entry(decision);
        }
        let candidates = entity.facts.map_or(&[][..], |facts| &facts.candidates);
        let names: Vec<(String, String)> = candidates
            .iter()
            .map(|it| {
                (
                    it.symbol.id.to_string(),
                    format!(
                        "{} · {} · {:.0}%",
                        it.symbol.name,
                        text::file_name(&it.symbol.path),
                        it.confidence * 100.0
                    ),
                )
            })
            .collect();
        let merge = |into: Field| self.correct(json!({"kind": "merge", "name": entity.name}), vec![into], "Merge");
        let by_name = merge(field("into", "It stands for", "", Input::Text));
        let merging = match names.first() {
            Some((best, _)) => [
                merge(field("into", "It stands for", best, Input::Choice(names.clone()))),
                fold("Another symbol", false, by_name),
            ],
            None => [by_name, None],
        };
        let step = self.projection.layer().edges_into(entity.id, self.step).find_map(|edge| edge.step).unwrap_or(1);
        let others = [("keep_apart", "Keep apart"), ("dismiss", "Dismiss")]
            .map(|(kind, name)| self.correct(json!({"kind": kind, "name": entity.name}), Vec::new(), name));
        let content = [
            Some(Block::Line(
                String::new(),
                vec![self.link(entity).class("guess"), muted(format!("named at step {step}")).href(self.to_step(step))],
            )),
            section("", merging.into_iter().flatten()),
            Some(Block::Group("buttons".into(), String::new(), others.into_iter().flatten().collect())),
        ];
        Block::Group("card".into(), String::new(), content.into_iter().flatten().collect())
    }

    pub fn corrections(&self) -> Vec<Block> {
        let (history, doubts) = (&self.remarks.history, self.doubts());
        let entry = |correction: &Correction| match self.said().iter().find(|(said, _)| said.id == correction.id) {
            Some(said) => self.entry(said),
            None => {
                let undo = history.iter().rfind(|it| it.entry == Entry::Undo { entry: correction.id });
                let flag = format!("Undone by {}.", undo.map_or("", |it| &it.author));
                self.card(correction, None, Some(&flag), ("Restore", undo.map_or(0, |it| it.id)))
            }
        };
        let wanted = self.address.get("about").to_lowercase();
        let has_words = |text: &str| text.to_lowercase().contains(&wanted);
        let is_wanted = |it: &&Correction| {
            !matches!(it.entry, Entry::Undo { .. })
                && [&it.entry.sentence(), it.entry.text().unwrap_or_default(), &it.author].into_iter().any(has_words)
        };
        let entries: Vec<&Correction> = history.iter().rev().filter(is_wanted).collect();
        let shown = self.address.parsed("entries").unwrap_or(ENTRIES_AT_ONCE).min(entries.len());
        let older = (shown < entries.len()).then(|| {
            let text = format!("{} older", entries.len() - shown);
            buttons([button(text, self.address.with("entries", shown + ENTRIES_AT_ONCE), false)])
        });
        let doubts: Vec<Block> = doubts.into_iter().filter(|it| has_words(it.name)).map(|it| self.doubt(it)).collect();
        let search = field("about", "Find names and notes", self.address.get("about"), Input::Text);
        let blocks = [
            Some(heading(2, "Corrections")),
            Some(aside(
                "They hold for every session on this repository. Select a symbol, an edge or a step to add one.",
            )),
            Some(refine(self.address, vec![search], "Find")),
            section(format!("Doubtful names · {}", doubts.len()), doubts),
            section("History", entries.into_iter().take(shown).map(entry).chain(older)),
        ];
        blocks.into_iter().flatten().collect()
    }

    /// What can be done with the session as a whole.
    pub fn keeping(&self) -> Option<Block> {
        let (id, marks) = (url_encode(self.projection.id()), [(true, "It succeeded"), (false, "It failed")]);
        let marked = self.said().iter().rfind(|(said, _)| {
            matches!(said.entry, Entry::Outcome { .. }) && said.session.as_deref() == Some(self.projection.id())
        });
        let marks = marks.into_iter().filter_map(|(succeeded, name)| {
            self.correct(json!({"kind": "outcome", "succeeded": succeeded}), Vec::new(), name)
        });
        let download = |format: &str, name: &str| {
            label(name).class("button").href(format!("/api/sessions/{id}/export?format={format}"))
        };
        let template = post(
            "/api/templates",
            json!({"session": self.projection.id()}),
            vec![field("name", "Template name", "", Input::Text)],
            "Save as a template",
        );
        let content = [
            Some(buttons([download("html", "Download as one page"), download("sightline", "Download a bundle")])),
            Some(marked.map_or_else(
                || Block::Group("buttons".into(), String::new(), marks.collect()),
                |said| self.entry(said),
            )),
            self.reader.access().require(Right::Correct).is_ok().then_some(template),
        ];
        fold("Share, mark or keep", false, content.into_iter().flatten())
    }
}
