//! The map: size is lines of code, and heat is what agents changed, reworked or never read.

use crate::{Code, Error, Result, View};
use rustc_hash::FxHashMap;
use sightline_layout::{self as layout, Rectangle, treemap};
use sightline_model::drawing::{Drawing, DrawnEdge, DrawnNode, LegendKey};
use sightline_model::text::{count, shorten};
use sightline_model::*;
use sightline_screen::Address;
use sightline_screen::pages::code::{HOTTEST, Heat, MAP_HEIGHT, MAP_WIDTH, Map, Part, Tile};
use sightline_screen::words::{dotted, percent};
use sightline_store::SymbolHeat;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// A smaller tile is not divided, and one below the second size is not drawn. Both are in square units.
const LEAST_FRAME: f64 = 5000.0;
const LEAST_TILE: f64 = 30.0;
const FRAME_TITLE: f64 = 18.0;
const FRAME_MARGIN: f64 = 2.0;
const MAX_LISTED: usize = 200;
const MAX_DRAWN_PARTS: usize = 32;
/// All the dependencies of a real project make a hairball, so each part shows its strongest.
const EDGES_OF_A_PART: usize = 2;

struct File<'c> {
    /// Among the files of the code's components.
    position: usize,
    id: NodeId,
    path: &'c str,
    lines: u32,
    /// How many sessions changed it.
    changers: u32,
    /// Edits to its symbols beyond the first of each.
    reworks: u32,
    unread_lines: u32,
}

/// A file, a folder or a component.
struct Region<'c> {
    name: String,
    address: Address,
    /// In the order of their paths.
    files: Vec<&'c File<'c>>,
    /// The start that its files' paths share; `None` for a file.
    folder: Option<&'c str>,
}

fn files<'c>(code: &'c Code, heat: &[SymbolHeat]) -> Vec<File<'c>> {
    let mut by_path: FxHashMap<&str, Vec<&SymbolHeat>> = FxHashMap::default();
    heat.iter().for_each(|it| by_path.entry(&it.symbol.path).or_default().push(it));
    let file = |(position, (id, path)): (usize, &'c (NodeId, String))| {
        let file = code.graph.file(path)?;
        let lines = file.lines().1.max(1);
        let touched = by_path.get(path.as_str()).map_or(&[][..], Vec::as_slice);
        let outermost = file
            .contents()
            .filter(|it| it.kind().is_callable() && it.parent().is_none_or(|it| !it.kind().is_callable()));
        let unread = outermost.filter(|symbol| touched.iter().all(|it| it.symbol.name != symbol.qualified_name()));
        Some(File {
            position,
            id: *id,
            path,
            lines,
            changers: touched.iter().map(|it| it.changers).max().unwrap_or(0),
            reworks: touched.iter().filter(|it| it.kind != SymbolKind::File).map(|it| it.edits.saturating_sub(1)).sum(),
            unread_lines: if touched.is_empty() {
                lines
            } else {
                unread.map(|it| it.lines().1 + 1 - it.lines().0).sum()
            },
        })
    };
    code.components().files.iter().enumerate().filter_map(file).collect()
}

/// The longest folder, with its slash, that has all of the files.
fn shared_folder<'c>(files: &[&'c File<'c>]) -> &'c str {
    let (Some(first), Some(last)) = (files.first(), files.last()) else { return "" };
    let shared = first.path.bytes().zip(last.path.bytes()).take_while(|(a, b)| a == b).count();
    first.path.as_bytes()[..shared].iter().rposition(|&byte| byte == b'/').map_or("", |slash| &first.path[..=slash])
}

impl<'c> Region<'c> {
    fn sum(&self, measure: fn(&File<'_>) -> u32) -> u32 {
        self.files.iter().map(|file| measure(file)).sum()
    }

    /// A folder with one folder in it and nothing else is passed through.
    fn parts(&self, top: &Address) -> Vec<Self> {
        let Some(folder) = self.folder else { return Vec::new() };
        let first_name = |file: &File<'c>| file.path[folder.len()..].split_inclusive('/').next().unwrap_or_default();
        let region = |files: &[&'c File<'c>]| {
            let inner = first_name(files[0]).ends_with('/').then(|| shared_folder(files));
            let path = inner.unwrap_or(files[0].path);
            Self {
                name: path[folder.len()..].into(),
                address: top.with("path", path.trim_end_matches('/')),
                files: files.into(),
                folder: inner,
            }
        };
        self.files.chunk_by(|a, b| first_name(a) == first_name(b)).map(region).collect()
    }
}

/// The components of the sort that `by` names.
fn components<'c>(code: &Code, files: &'c [File<'c>], top: &Address, by: &str) -> Vec<Region<'c>> {
    let rule = match by {
        "services" => ComponentRule::Manifest,
        "clusters" => ComponentRule::Cluster,
        _ => ComponentRule::RulesFile,
    };
    let components = code.components();
    let belongings = components.edges.iter().filter(|edge| edge.kind == EdgeKind::BelongsTo);
    let mut members: FxHashMap<NodeId, rustc_hash::FxHashSet<NodeId>> = FxHashMap::default();
    belongings.for_each(|edge| members.entry(edge.to).or_default().extend([edge.from]));
    let region = |node: &Node| {
        let own = members.get(&node.id)?;
        let files: Vec<&File<'_>> = files.iter().filter(|file| own.contains(&file.id)).collect();
        let address = top.with("by", by).with("part", node.id);
        (!files.is_empty()).then(|| Region {
            name: node.name.clone(),
            address,
            folder: Some(shared_folder(&files)),
            files,
        })
    };
    components.nodes.iter().filter(|node| node.rule == Some(rule)).filter_map(region).collect()
}

struct Painter<'a> {
    heat: Heat,
    /// The count of the hottest file.
    most: u32,
    /// The address of the whole repository's map.
    top: &'a Address,
}

impl Painter<'_> {
    fn count(heat: Heat, file: &File<'_>) -> u32 {
        if heat == Heat::Reworked { file.reworks } else { file.changers }
    }

    /// A folder is as hot as its hottest file, so that none hides in it. Counts are skewed, so their scale is a root.
    fn level(&self, region: &Region<'_>) -> u8 {
        let hottest = region.files.iter().map(|file| Self::count(self.heat, file)).max().unwrap_or(0);
        let level = match self.heat {
            Heat::NeverRead => (f64::from(region.sum(|it| it.unread_lines)) / f64::from(region.sum(|it| it.lines))
                * f64::from(HOTTEST))
            .round(),
            _ => ((f64::from(hottest) / f64::from(self.most.max(1))).sqrt() * f64::from(HOTTEST)).ceil(),
        };
        HOTTEST.min(level as u8)
    }

    fn part(&self, region: &Region<'_>) -> Part {
        let lines = region.sum(|it| it.lines);
        let is_file = region.folder.is_none();
        let done = match (self.heat, region.sum(|it| it.changers), region.sum(|it| it.reworks)) {
            (Heat::NeverRead, ..) => Some(format!("{} never read", percent(region.sum(|it| it.unread_lines), lines))),
            (Heat::Changed, 0, _) | (Heat::Reworked, _, 0) => None,
            (Heat::Changed, changers, _) if is_file => Some(format!("changed in {}", count(changers, "session"))),
            (Heat::Changed, ..) => Some(format!("{} changed", region.sum(|it| it.changers.min(1)))),
            (Heat::Reworked, _, reworks) => Some(count(reworks, "repeated edit")),
        };
        let facts = dotted([Some(count(lines, "line")), (!is_file).then(|| count(region.files.len(), "file")), done]);
        Part { name: region.name.clone(), href: region.address.href(), facts, heat: self.level(region) }
    }

    fn add_tiles(&self, regions: &[Region<'_>], room: Rectangle, tiles: &mut Vec<Tile>) {
        let mut regions: Vec<(u32, &Region<'_>)> = regions.iter().map(|it| (it.sum(|it| it.lines), it)).collect();
        regions.sort_by_key(|&(lines, _)| Reverse(lines));
        let pieces = treemap(&Vec::from_iter(regions.iter().map(|&(lines, _)| f64::from(lines))), room);
        for ((_, region), piece) in regions.into_iter().zip(pieces).filter(|(_, piece)| piece.area() >= LEAST_TILE) {
            let inside = Rectangle {
                left: piece.left + FRAME_MARGIN,
                top: piece.top + FRAME_TITLE,
                width: piece.width - 2.0 * FRAME_MARGIN,
                height: piece.height - FRAME_TITLE - FRAME_MARGIN,
            };
            let is_frame = region.folder.is_some() && inside.height > FRAME_TITLE && inside.area() >= LEAST_FRAME;
            let bounds = [piece.left, piece.top, piece.width, piece.height].map(|it| (it * 10.0).round() as u32);
            tiles.push(Tile { part: self.part(region), bounds, is_frame });
            if is_frame {
                self.add_tiles(&region.parts(self.top), inside, tiles);
            }
        }
    }
}

/// Takes the regions that matter most first.
fn dependencies(code: &Code, regions: &[Region<'_>]) -> Drawing {
    let shown = &regions[..regions.len().min(MAX_DRAWN_PARTS)];
    let owners: FxHashMap<usize, usize> = shown
        .iter()
        .enumerate()
        .flat_map(|(owner, it)| it.files.iter().map(move |file| (file.position, owner)))
        .collect();
    let mut ties: Vec<BTreeMap<usize, u32>> = vec![BTreeMap::new(); shown.len()];
    for ((from, to), weight) in &code.components().ties {
        if let Some((&from, &to)) = owners.get(from).zip(owners.get(to)).filter(|(from, to)| from != to) {
            *ties[from].entry(to).or_default() += weight;
        }
    }
    let strongest = |(from, ties): (usize, BTreeMap<usize, u32>)| {
        let mut ties = Vec::from_iter(ties);
        ties.sort_by_key(|&(_, weight)| Reverse(weight));
        let edge = move |(to, weight)| DrawnEdge { title: count(weight, "link"), ..layout::edge(from, to, &[]) };
        ties.into_iter().take(EDGES_OF_A_PART).map(edge)
    };
    let node = |(position, region): (usize, &Region<'_>)| {
        let class = match region.sum(|it| it.changers) {
            1.. => "edited",
            0 if region.sum(|it| it.unread_lines) < region.sum(|it| it.lines) => "read",
            0 => "unseen",
        };
        DrawnNode {
            title: region.name.clone(),
            href: region.address.href(),
            ..layout::node(position, shorten(&region.name, 26), &[class])
        }
    };
    let legend = [("edited", "changed by an agent"), ("read", "explored"), ("unseen", "unexplored")];
    let edges = ties.into_iter().enumerate().flat_map(strongest).collect();
    let drawing = layout::layered(shown.iter().enumerate().map(node).collect(), edges);
    Drawing { legend: legend.map(|(class, meaning)| LegendKey::new(class, meaning)).into(), ..drawing }
}

/// `path` is a folder, and becomes the one that is shown.
pub(super) fn of(view: &View, path: &mut String, address: &Address) -> Result<Map> {
    let code = view.code()?;
    let all = files(code, &view.reader.wait(view.reader.store.heat(&view.repository))?);
    let top = address.only(&["heat", "show"]).moved_to("/code").with("repository", &view.repository);
    let prefix = format!("{path}/");
    let inside: Vec<&File<'_>> = all.iter().filter(|file| path.is_empty() || file.path.starts_with(&prefix)).collect();
    if inside.is_empty() && !path.is_empty() {
        return Err(Error::NotFound(format!("the repository has no source at `{path}`")));
    }
    let mut regions = match address.get("by") {
        "" => {
            let folder = shared_folder(&inside);
            *path = folder.trim_end_matches('/').into();
            Region { name: String::new(), address: top.clone(), files: inside, folder: Some(folder) }.parts(&top)
        }
        by => components(code, &all, &top, by),
    };
    if let Some(chosen) =
        regions.iter().find(|it| address.given("part").is_some_and(|part| it.address.get("part") == part))
    {
        regions = chosen.parts(&top);
    }
    let heat = Heat::ALL.into_iter().find(|(_, word, _)| *word == address.get("heat")).map_or(Heat::Changed, |it| it.0);
    let most = regions.iter().flat_map(|it| &it.files).map(|file| Painter::count(heat, file)).max().unwrap_or(0);
    let painter = Painter { heat, most, top: &top };
    regions.sort_by_cached_key(|region| Reverse((painter.level(region), region.sum(|it| it.lines))));
    let shows_dependencies = address.get("show") == "dependencies";
    let mut tiles = Vec::new();
    if !shows_dependencies {
        painter.add_tiles(
            &regions,
            Rectangle { width: MAP_WIDTH.into(), height: MAP_HEIGHT.into(), ..Rectangle::default() },
            &mut tiles,
        );
    }
    let endpoints = code
        .components()
        .nodes
        .iter()
        .filter(|it| it.kind == NodeKind::ArchitecturalComponent(ComponentKind::Endpoint));
    let endpoints =
        endpoints.filter_map(|it| Some((it.name.clone(), it.path.clone().filter(|it| it.starts_with(&*path))?)));
    Ok(Map {
        heat,
        scale: match heat {
            Heat::Changed => format!("changed in {}", count(most, "session")),
            Heat::Reworked => count(most, "repeated edit"),
            Heat::NeverRead => "no agent has read it".into(),
        },
        tiles,
        parts: regions.iter().take(MAX_LISTED).map(|region| painter.part(region)).collect(),
        parts_left_out: regions.len().saturating_sub(MAX_LISTED),
        endpoints: endpoints.take(MAX_LISTED).collect(),
        dependencies: shows_dependencies.then(|| dependencies(code, &regions)),
    })
}
