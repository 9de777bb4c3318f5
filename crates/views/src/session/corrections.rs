//! What people have said, the forms to say more, and the queue of doubtful names.

use super::world::{Said, Thing, World};
use crate::blocks::*;
use serde_json::{Value, json};
use sightline_model::page::{Block, Field, Input};
use sightline_model::*;

const MAX_DOUBTS: usize = 25;
const MAX_ENTRIES: usize = 100;

impl<'a> World<'a> {
    /// `None` for someone who may only look.
    pub fn correct(&self, mut entry: Value, fields: Vec<Field>, submit: &str) -> Option<Block> {
        let step = self.selected_step().map(|step| format!("?step={step}")).unwrap_or_default();
        // The browser fills this in.
        entry["author"] = json!("");
        let url = format!("/api/sessions/{}/corrections{step}", url_encode(self.opened.id()));
        self.sessions.require(Right::Correct).is_ok().then(|| post(&url, entry, fields, submit))
    }

    pub fn entry(&self, (correction, about): &Said<'a>) -> Block {
        let is_outdated = |(anchor, &id): (&Anchor, &NodeId)| {
            let symbol = self.thing(id).and_then(|thing| self.symbol(thing));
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
        let link = about.map(|id| String::from(self.to_thing(id))).unwrap_or_default();
        let content = [
            Some(line(label(correction.entry.sentence()).href(link))),
            correction.entry.text().filter(|text| !text.is_empty()).map(|text| Block::Quote(text.into())),
            flag.map(|flag| line(label(flag).class("amber"))),
            Some(line(muted(&correction.author).time(Some(correction.time)))),
            self.correct(json!({"kind": "undo", "entry": undoes}), Vec::new(), verb),
        ];
        Block::Group("card".into(), String::new(), content.into_iter().flatten().collect())
    }

    pub fn doubts(&self) -> Vec<Thing<'a>> {
        let mut doubts: Vec<Thing<'a>> = self
            .opened
            .layer
            .of_kind(DOUBTFUL, self.step)
            .map(World::of_node)
            .filter(|it| it.confidence < CONFIDENT)
            .collect();
        doubts.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
        doubts
    }

    pub fn doubt(&self, thing: Thing<'a>) -> Block {
        let candidates = thing.facts.map_or(&[][..], |facts| &facts.candidates);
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
        let into = match names.first() {
            Some((best, _)) => field("into", "It stands for", best, Input::Choice(names.clone())),
            None => field("into", "It stands for", "", Input::Text),
        };
        let step = self.opened.layer.edges_into(thing.id, self.step).find_map(|edge| edge.step).unwrap_or(1);
        let others = [("keep_apart", "Keep apart"), ("dismiss", "Dismiss")]
            .map(|(kind, name)| self.correct(json!({"kind": kind, "name": thing.name}), Vec::new(), name));
        let content = [
            Some(Block::Line(
                String::new(),
                vec![self.link(thing).class("guess"), muted(format!("named at step {step}")).href(self.to_step(step))],
            )),
            self.correct(json!({"kind": "merge", "name": thing.name}), vec![into], "Merge"),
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
        let entries =
            history.iter().rev().filter(|it| !matches!(it.entry, Entry::Undo { .. })).take(MAX_ENTRIES).map(entry);
        let blocks = [
            Some(heading(2, "Corrections")),
            Some(aside(
                "They hold for every session on this repository. Select a symbol, an edge or a step to add one.",
            )),
            section("History", entries),
            section(
                format!("Doubtful names · {}", doubts.len()),
                doubts.into_iter().take(MAX_DOUBTS).map(|it| self.doubt(it)),
            ),
        ];
        blocks.into_iter().flatten().collect()
    }

    /// What can be done with the session as a whole.
    pub fn keeping(&self) -> Option<Block> {
        let (id, marks) = (url_encode(self.opened.id()), [(true, "It succeeded"), (false, "It failed")]);
        let marked = self.said().iter().rfind(|(said, _)| {
            matches!(said.entry, Entry::Outcome { .. }) && said.session.as_deref() == Some(self.opened.id())
        });
        let marks = marks.into_iter().filter_map(|(succeeded, name)| {
            self.correct(json!({"kind": "outcome", "succeeded": succeeded}), Vec::new(), name)
        });
        let download = |format: &str, name: &str| {
            label(name).class("button").href(format!("/api/sessions/{id}/export?format={format}"))
        };
        let template = post(
            "/api/templates",
            json!({"session": self.opened.id()}),
            vec![field("name", "Template name", "", Input::Text)],
            "Save as a template",
        );
        let content = [
            Some(buttons([download("html", "Download as one page"), download("sightline", "Download a bundle")])),
            Some(marked.map_or_else(
                || Block::Group("buttons".into(), String::new(), marks.collect()),
                |said| self.entry(said),
            )),
            self.sessions.require(Right::Correct).is_ok().then_some(template),
        ];
        fold("Share, mark or keep", false, content.into_iter().flatten())
    }
}
