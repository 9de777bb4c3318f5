//! A repository: its map, its files with the session behind each line, and its symbols.

use super::changes::Origin;
use super::{CallerGraph, Choice, Rights};
use crate::panels::SourceLine;
use serde::{Deserialize, Serialize};
use sightline_model::drawing::Drawing;
use sightline_model::*;

/// The size of the map in the units of its tiles.
pub const MAP_WIDTH: u32 = 1000;
pub const MAP_HEIGHT: u32 = 600;
pub const HOTTEST: u8 = 4;

#[derive(Serialize, Deserialize)]
pub struct CodePage {
    pub repository: RepositoryId,
    pub name: String,
    pub repositories: Vec<Choice>,
    /// Which version of the code this is.
    pub version: String,
    pub path: String,
    pub content: CodeContent,
    pub rights: Rights,
}

#[derive(Serialize, Deserialize)]
pub enum CodeContent {
    /// No session has a repository yet.
    Nothing,
    Map(Map),
    File(FilePage),
    Symbol(Box<SymbolPage>),
}

/// What a map is coloured by.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Heat {
    #[default]
    Changed,
    Reworked,
    NeverRead,
}

impl Heat {
    /// Each with its word in the address, and its name.
    pub const ALL: [(Self, &str, &str); 3] = [
        (Self::Changed, "", "Changed"),
        (Self::Reworked, "reworked", "Reworked"),
        (Self::NeverRead, "unread", "Never read"),
    ];
}

#[derive(Serialize, Deserialize)]
pub struct Map {
    pub heat: Heat,
    /// What the hottest colour stands for.
    pub scale: String,
    /// A tile comes before those inside it.
    pub tiles: Vec<Tile>,
    /// Hottest first.
    pub parts: Vec<Part>,
    pub parts_left_out: usize,
    /// The route, and the file that has it.
    pub endpoints: Vec<(String, String)>,
    /// The parts and their strongest dependencies, where that is asked for in place of the tiles.
    pub dependencies: Option<Drawing>,
}

/// A folder, a file or a component.
#[derive(Serialize, Deserialize)]
pub struct Part {
    pub name: String,
    pub href: String,
    /// Its size, and what agents did with it.
    pub facts: String,
    /// From 0 to `HOTTEST`.
    pub heat: u8,
}

#[derive(Serialize, Deserialize)]
pub struct Tile {
    pub part: Part,
    /// Left, top, width and height, in tenths of a unit.
    pub bounds: [u32; 4],
    /// Others lie inside it.
    pub is_frame: bool,
}

#[derive(Serialize, Deserialize)]
pub struct FilePage {
    pub source: Source,
    /// Each with its line, and how many sessions changed it.
    pub symbols: Vec<(Target, u32, u32)>,
}

/// A stretch of a file, divided by who wrote it.
#[derive(Serialize, Deserialize)]
pub struct Source {
    pub stretches: Vec<AuthoredLines>,
    /// The lines to ask for, for the stretches before and after this one.
    pub earlier: Option<u32>,
    pub later: Option<u32>,
}

#[derive(Serialize, Deserialize)]
pub struct AuthoredLines {
    pub lines: Vec<SourceLine>,
    /// Its id and its subject.
    pub commit: Option<(String, String)>,
    /// Absent where no session explains them.
    pub origin: Option<Origin>,
}

#[derive(Serialize, Deserialize)]
pub struct SymbolPage {
    pub kind: SymbolKind,
    pub line: u32,
    pub source: Source,
    pub graph: CallerGraph,
    /// Each with the line of the call.
    pub callers: Vec<(Target, u32)>,
    pub callees: Vec<(Target, u32)>,
    /// Sentences on what a change to it would reach.
    pub impact: Vec<String>,
    pub notes: Vec<Correction>,
    /// Latest first.
    pub history: Vec<PastEdit>,
}

#[derive(Serialize, Deserialize)]
pub struct PastEdit {
    pub origin: Origin,
    pub change: ChangeKind,
    /// Unix milliseconds: when its session ended.
    pub time: Option<i64>,
    pub diff: Option<String>,
}
