//! What pages are made of. The server chooses the words and the geometry, and the browser draws them, which keeps
//! the code that it loads small. In any text, backticks mark code; nothing else is markup.

use serde::{Deserialize, Serialize};
use serde_json::Value;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A piece of text. All but `text` may be empty.
#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Label {
    pub text: String,
    #[serde(skip_serializing_if = "is_default")]
    pub class: String,
    #[serde(skip_serializing_if = "is_default")]
    pub href: String,
    /// Shown on hover.
    #[serde(skip_serializing_if = "is_default")]
    pub title: String,
    /// Unix milliseconds, shown after the text in the reader's own time zone.
    #[serde(skip_serializing_if = "is_default")]
    pub time: Option<i64>,
    /// Where a search has matched, in characters. With any, backticks are text like the rest.
    #[serde(skip_serializing_if = "is_default")]
    pub marks: Vec<(usize, usize)>,
}

impl<T: Into<String>> From<T> for Label {
    fn from(text: T) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

impl Label {
    pub fn class(self, class: impl Into<String>) -> Self {
        Self { class: class.into(), ..self }
    }

    pub fn href(self, href: impl Into<String>) -> Self {
        Self { href: href.into(), ..self }
    }

    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self }
    }

    pub fn time(self, time: Option<i64>) -> Self {
        Self { time, ..self }
    }
}

#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Block {
    /// Its level, from 1, and its parts.
    Heading(u8, Vec<Label>),
    /// A paragraph of this class, whose parts follow each other.
    Line(String, Vec<Label>),
    /// Its class, and its lines.
    Code(String, Vec<CodeLine>),
    /// A list of this class. In each row the first part is the subject, the second an aside, and the rest go below.
    Rows(String, Vec<Vec<Label>>),
    /// Its head, and its rows; a cell may have several parts.
    Table(Vec<String>, Vec<Vec<Vec<Label>>>),
    /// Its class, its title if it has one, and its content.
    Group(String, String, Vec<Block>),
    /// Its summary, whether it starts open, and its content.
    Fold(String, bool, Vec<Block>),
    Form(Form),
    /// A description, and SVG markup in which all text is escaped.
    Picture(String, String),
}

#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
pub struct CodeLine {
    pub number: Option<u32>,
    pub class: String,
    /// Each with the class of its token.
    pub spans: Vec<(String, String)>,
}

/// With a `preset`, posts that with the fields set in it; else goes to `url` with the fields as its query.
#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
pub struct Form {
    pub url: String,
    pub preset: Option<Value>,
    pub fields: Vec<Field>,
    pub submit: Label,
}

#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub struct Field {
    /// With dots, it is inside an object of the preset.
    pub name: String,
    pub label: String,
    pub value: String,
    pub input: Input,
}

#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Input {
    Hidden,
    Text,
    Area,
    /// Each value, and what it is called.
    Choice(Vec<(String, String)>),
}

/// What a form may be answered with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Outcome {
    pub blocks: Vec<Block>,
}

/// Any page but a session's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Page {
    pub title: String,
    pub blocks: Vec<Block>,
    /// With one, the blocks stand beside it.
    pub drawing: Option<Drawing>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Drawing {
    pub nodes: Vec<DrawnNode>,
    pub edges: Vec<DrawnEdge>,
    /// The ways to look at it.
    pub tools: Vec<Block>,
    pub legend: Vec<Label>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DrawnNode {
    pub id: String,
    pub label: String,
    /// The full name and place, and how the agent stands to it.
    pub title: String,
    pub href: String,
    /// Links that expand, collapse or pin it.
    pub actions: Vec<Label>,
    /// The file box that it is drawn in.
    pub parent: Option<String>,
    /// Of its centre.
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub classes: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DrawnEdge {
    pub from: String,
    pub to: String,
    pub label: String,
    pub title: String,
    pub href: String,
    pub classes: Vec<String>,
    /// How far below the middle of its node's side it starts, and ends.
    pub ports: [i32; 2],
}
