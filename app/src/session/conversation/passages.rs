//! Messages, and the steps between them.

use super::Position;
use crate::erasing::Erase;
use crate::parts::*;
use crate::session::panels::{changes, whole_output};
use crate::session::viewer::{Link, Viewer};
use leptos::prelude::*;
use sightline_model::text::{count, one_line};
use sightline_model::{Message, MessageKind, NodeId, Step, Tone, Verdict};
use sightline_screen::conversation::{OPEN_DIFF_LINES, Passage, ToldStep, diff_lines, is_aside};
use sightline_screen::{Selection, markdown};

pub(in crate::session) struct Teller<'a> {
    pub viewer: &'a Viewer<'a>,
}

/// One line that opens.
struct Opener {
    id: Option<String>,
    class: &'static str,
    position: Position,
    starts_open: bool,
    summary: Vec<AnyView>,
}

fn step_summary(numbers: String, tone: Tone, sentence: &str, aside: &str) -> Vec<AnyView> {
    vec![
        styled("number", &numbers),
        view! { <i class=tone.as_str()></i> }.erased(),
        styled("sentence", sentence),
        muted(aside),
    ]
}

impl Teller<'_> {
    pub fn passages(&self, passages: &[Passage]) -> Slot {
        each(passages.iter().map(|passage| match passage {
            Passage::Message(message, symbols) if is_aside(message) => self.aside(message, symbols),
            Passage::Message(message, symbols) => self.message(message, symbols),
            Passage::Step(step) => self.step(step),
            Passage::Fold(steps) => self.fold(steps),
        }))
    }

    fn wanted(&self) -> &str {
        &self.viewer.selection.settings.filter.text
    }

    /// Whether the address names a passage. In an export it names none.
    fn watching(&self, is_meant: impl Fn(&Selection) -> bool + Send + Sync + 'static) -> Memo<bool> {
        let state = self.viewer.state;
        Memo::new(move |_| state.is_some_and(|state| is_meant(&state.selection.read())))
    }

    fn words(&self, message: &Message, symbols: &[(String, NodeId)]) -> AnyView {
        let link = |name: &str, code: AnyView| match symbols.iter().find(|(spelling, _)| spelling == name) {
            Some(&(_, id)) => anchor("named", self.viewer.selection.on_symbol(id).href(), None, code),
            None => code,
        };
        let (class, content) = match message.kind {
            // What a person types is often pasted output, whose spaces and signs are no markup.
            MessageKind::Prompt | MessageKind::Answer | MessageKind::Context if !message.text.contains("```") => {
                ("words typed", marking(&message.text, self.wanted()))
            }
            _ => ("words", Document { wanted: self.wanted(), link: &link }.draw(&message.text)),
        };
        boxed(class, vec![Some(content)])
    }

    fn message(&self, message: &Message, symbols: &[(String, NodeId)]) -> AnyView {
        let number = message.number;
        let is_persons = !matches!(message.kind, MessageKind::Reply | MessageKind::Plan | MessageKind::Question);
        let is_selected = self.watching(move |selection| selection.message == Some(number));
        let when = vec![message.time.map(time_of_day), Some(format!(" #{number}").erased())];
        let own_link = anchor(
            "muted",
            self.viewer.selection.at_message(number).href(),
            Some("A link to this message".into()),
            when.erased(),
        );
        let speaker =
            if message.steps_in { chip(Some(Verdict::Amber), message.heading()) } else { text(message.heading()) };
        view! {
            <article id=format!("message-{number}") class=if is_persons { "message person" } else { "message" } tabindex="-1"
                data-mark=Position { turn: message.turn, step: message.after_step }.mark() data-selected=is_selected>
                <header>{speaker}{own_link}</header>
                {self.words(message, symbols)}
            </article>
        }
        .erased()
    }

    /// Most are never opened, so in the browser `content` is not drawn before.
    fn opener(
        &self,
        opener: Opener,
        is_selected: Memo<bool>,
        content: impl Fn(&Teller<'_>) -> Slot + Send + Sync + 'static,
    ) -> AnyView {
        let Opener { id, class, position, starts_open, summary } = opener;
        let is_open = RwSignal::new(starts_open || is_selected.get_untracked());
        let content = match self.viewer.state {
            None => content(self),
            Some(state) => {
                Effect::new(move || set_if_new(is_open, is_selected.get() || is_open.get_untracked()));
                let selection = self.viewer.selection.clone();
                let repository = self.viewer.repository.clone();
                Some(reactive(move || {
                    let viewer = Viewer {
                        selection: &selection,
                        repository: &repository,
                        may_correct: false,
                        may_name_clone: false,
                        state: Some(state),
                    };
                    is_open.get().then(|| untrack(|| content(&Teller { viewer: &viewer })))?
                }))
            }
        };
        let toggle = move |event: leptos::ev::Event| {
            set_if_new(is_open, event_target::<web_sys::Element>(&event).has_attribute("open"))
        };
        view! {
            <details id=id class=class tabindex="-1" open=is_open data-mark=position.mark() data-selected=is_selected on:toggle=toggle>
                <summary>{summary}</summary>
                <div class="inside blocks">{content}</div>
            </details>
        }
        .erased()
    }

    fn aside(&self, message: &std::sync::Arc<Message>, symbols: &[(String, NodeId)]) -> AnyView {
        let number = message.number;
        let start = markdown::as_label(&one_line(&message.text, 160));
        let opener = Opener {
            id: Some(format!("message-{number}")),
            class: "told thought",
            position: Position { turn: message.turn, step: message.after_step },
            starts_open: false,
            summary: vec![styled("sentence", &format!("{}: {start}", message.heading()))],
        };
        let message = message.clone();
        let symbols = symbols.to_vec();
        self.opener(opener, self.watching(move |it| it.message == Some(number)), move |teller| {
            Some(teller.words(&message, &symbols))
        })
    }

    fn step(&self, told: &ToldStep) -> AnyView {
        let Step { number, turn, ref sentence, ref note, .. } = told.row;
        let aside = told.undone_at.map_or_else(|| note.clone(), |step| format!("undone at step {step}"));
        let opener = Opener {
            id: Some(format!("step-{number}")),
            class: "told",
            position: Position { turn, step: number },
            starts_open: (1..=OPEN_DIFF_LINES).contains(&diff_lines(&told.changes)),
            summary: step_summary(number.to_string(), Tone::of(&told.row), sentence, &aside),
        };
        let told = told.clone();
        let is_selected = self.watching(move |it| it.message.is_none() && it.step == Some(number));
        self.opener(opener, is_selected, move |teller| teller.call(&told))
    }

    fn call(&self, told: &ToldStep) -> Slot {
        let viewer = self.viewer;
        let shown = |text: &str| (!text.is_empty()).then(|| boxed("listing", vec![Some(marking(text, self.wanted()))]));
        let call = any_of([
            shown(&told.input),
            shown(&told.output),
            whole_output(viewer, told.row.number, told.whole_output_bytes),
        ]);
        let to_graph = viewer
            .state
            .and_then(|_| line(viewer.step_link(told.row.number, Link::new("muted", "Open this step in the graph"))));
        match changes(viewer, &told.changes) {
            Some(changes) => any_of([Some(changes), fold("The call", false, any_of([call, to_graph]))]),
            None => any_of([call, to_graph]),
        }
    }

    fn fold(&self, steps: &[ToldStep]) -> AnyView {
        let [first, .., last] = steps else { return each(steps.iter().map(|step| self.step(step))).erased() };
        let numbers = first.row.number..=last.row.number;
        let sentence = format!("▸ {}, and {} more", first.row.sentence, steps.len() - 1);
        let opener = Opener {
            id: None,
            class: "told folded-steps",
            position: Position { turn: last.row.turn, step: last.row.number },
            starts_open: false,
            summary: step_summary(
                format!("{}–{}", numbers.start(), numbers.end()),
                Tone::Read,
                &sentence,
                &count(steps.len(), "step"),
            ),
        };
        let steps = steps.to_vec();
        let is_selected =
            self.watching(move |it| it.message.is_none() && it.step.is_some_and(|step| numbers.contains(&step)));
        self.opener(opener, is_selected, move |teller| each(steps.iter().map(|step| teller.step(step))))
    }
}
