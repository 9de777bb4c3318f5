//! A repository's parts and their dependencies, coloured by what agents have explored and changed.

use crate::Address;
use crate::blocks::*;
use rustc_hash::FxHashMap;
use sightline_layout as layout;
use sightline_model::page::{Drawing, DrawnEdge, DrawnNode, Label, Page};
use sightline_model::text::{count, file_name, shorten};
use sightline_model::*;
use sightline_query::{Code, Error, Reader, Result};
use std::collections::BTreeMap;

const MAX_PARTS: usize = 32;
/// All the dependencies of a real project make a hairball, so each part shows its strongest.
const EDGES_OF_A_PART: usize = 2;

#[derive(Default)]
struct Part {
    href: String,
    size: usize,
    explored: usize,
    changed: usize,
}

#[derive(Default)]
struct Map {
    parts: BTreeMap<String, Part>,
    ties: BTreeMap<(String, String), u32>,
    /// What `size` counts.
    unit: &'static str,
}

impl Map {
    /// `part_of` gives a file's part, and where that leads.
    fn of_files(
        code: &Code,
        explored: &FxHashMap<String, i64>,
        part_of: impl Fn(NodeId, &str) -> Option<(String, Address)>,
    ) -> Self {
        let (components, mut map) = (code.components(), Self { unit: "file", ..Self::default() });
        let owners: Vec<Option<String>> = components
            .files
            .iter()
            .map(|(id, path)| {
                let (name, link) = part_of(*id, path)?;
                let part =
                    map.parts.entry(name.clone()).or_insert_with(|| Part { href: link.into(), ..Part::default() });
                part.size += 1;
                part.explored += usize::from(explored.contains_key(path));
                part.changed += usize::from(explored.get(path).is_some_and(|&reader| reader > 0));
                Some(name)
            })
            .collect();
        for (&(from, to), weight) in &components.ties {
            if let (Some(from), Some(to)) = (&owners[from], &owners[to])
                && from != to
            {
                *map.ties.entry((from.clone(), to.clone())).or_default() += weight;
            }
        }
        map
    }

    fn of_symbols(reader: &Reader, code: &Code, path: &str, latest: &str) -> Result<Self> {
        let symbols: Vec<_> = code.graph.file(path).into_iter().flat_map(|file| file.contents()).collect();
        let ids: Vec<NodeId> = symbols.iter().map(|it| it.id(&code.repository)).collect();
        let touches = reader.wait(reader.touches(&ids))?;
        let mut map = Self::default();
        for (symbol, id) in symbols.into_iter().zip(ids) {
            let own = || touches.iter().filter(|(_, touch)| touch.symbol.id == id);
            let href =
                Address::of_session(own().next().map_or(latest, |(session, _)| &session.id)).with("focus", id).into();
            let changed = own().filter(|(_, touch)| touch.attention == Attention::Edited).count();
            map.parts.insert(
                symbol.qualified_name().into(),
                Part { href, size: symbol.incoming().len(), explored: own().count(), changed },
            );
            for link in symbol
                .outgoing()
                .into_iter()
                .filter(|it| it.kind == EdgeKind::Calls && it.other.path() == path && it.other != symbol)
            {
                *map.ties.entry((symbol.qualified_name().into(), link.other.qualified_name().into())).or_default() += 1;
            }
        }
        Ok(map)
    }

    fn ranked(&self) -> Vec<(&String, &Part)> {
        let mut parts: Vec<_> = self.parts.iter().collect();
        parts.sort_by_key(|(_, part)| std::cmp::Reverse((part.changed > 0, part.explored > 0, part.size)));
        parts
    }

    fn standing(&self, part: &Part) -> String {
        match (self.unit, part.explored, part.changed) {
            ("", 0, _) => "unexplored".into(),
            ("", explored, changed) => format!("seen in {}, changed in {changed}", count(explored, "session")),
            (unit, 0, _) => count(part.size, unit),
            (unit, explored, changed) => {
                format!("{} · {explored} explored · {changed} changed", count(part.size, unit))
            }
        }
    }

    fn drawing(&self) -> Drawing {
        let shown: Vec<_> = self.ranked().into_iter().take(MAX_PARTS).collect();
        let node = |&(name, part): &(&String, &Part)| {
            let class = if part.changed > 0 {
                "edited"
            } else if part.explored > 0 {
                "read"
            } else {
                "unseen"
            };
            DrawnNode {
                title: format!("{name} · {}", self.standing(part)),
                href: part.href.clone(),
                ..layout::node(name, shorten(name, 26), &[class])
            }
        };
        let strongest = |&(name, _): &(&String, &Part)| {
            let mut ties: Vec<_> =
                self.ties.iter().filter(|((from, to), _)| from == name && shown.iter().any(|it| it.0 == to)).collect();
            ties.sort_by_key(|&(_, weight)| std::cmp::Reverse(weight));
            ties.into_iter()
                .take(EDGES_OF_A_PART)
                .map(|((from, to), &weight)| DrawnEdge { title: count(weight, "link"), ..layout::edge(from, to, &[]) })
                .collect::<Vec<_>>()
        };
        let legend = [("edited", "changed by an agent"), ("read", "explored"), ("unseen", "unexplored")]
            .map(|(class, name)| label(name).class(class))
            .into();
        Drawing {
            legend,
            ..layout::layered(shown.iter().map(node).collect(), shown.iter().flat_map(strongest).collect())
        }
    }
}

/// A folder with one folder in it and nothing else is passed through.
fn by_folder(code: &Code, explored: &FxHashMap<String, i64>, address: &Address) -> (String, Map) {
    let mut folder = address.get("path").replace('\\', "/").trim_start_matches("./").trim_matches('/').to_owned();
    loop {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let map = Map::of_files(code, explored, |_, path| {
            let name = path.strip_prefix(&prefix)?.split_inclusive('/').next()?;
            Some((name.into(), address.with("path", format!("{prefix}{}", name.trim_end_matches('/')))))
        });
        match map.parts.keys().next().and_then(|only| only.strip_suffix('/')).filter(|_| map.parts.len() == 1) {
            Some(only) => folder = prefix + only,
            None => return (folder, map),
        }
    }
}

fn by_component(code: &Code, explored: &FxHashMap<String, i64>, address: &Address) -> Map {
    let components = code.components();
    let is_wanted = |node: &&Node| match (address.get("by"), node.rule) {
        ("services", rule) => rule == Some(ComponentRule::Manifest),
        ("clusters", rule) => rule == Some(ComponentRule::Cluster),
        (_, rule) => !matches!(
            rule,
            Some(ComponentRule::Manifest | ComponentRule::Cluster | ComponentRule::Folder | ComponentRule::Route)
        ),
    };
    let wanted: FxHashMap<NodeId, &Node> =
        components.nodes.iter().filter(is_wanted).map(|node| (node.id, node)).collect();
    let owners: FxHashMap<NodeId, &Node> = components
        .edges
        .iter()
        .filter(|it| it.kind == EdgeKind::BelongsTo)
        .filter_map(|it| Some((it.from, *wanted.get(&it.to)?)))
        .collect();
    Map::of_files(code, explored, |file, path| match (owners.get(&file)?, address.parsed::<NodeId>("part")) {
        (owner, None) => Some((owner.name.clone(), address.with("part", owner.id))),
        (owner, Some(part)) => {
            (owner.id == part).then(|| (path.into(), address.only(&["repository"]).with("path", path)))
        }
    })
}

pub fn map(reader: &Reader, address: &Address) -> Result<Page> {
    let (repositories, wanted) = (reader.wait(reader.repositories())?, address.get("repository"));
    let Some(repository) =
        repositories.iter().find(|it| wanted.is_empty() || [it.id.as_str(), &it.name].contains(&wanted))
    else {
        let blocks = vec![
            heading(1, "Map"),
            aside("No session on that repository has its code yet. Import one with `--repo DIR`."),
        ];
        return Ok(Page { title: "Map".into(), blocks, drawing: None });
    };
    let projection = reader.wait(reader.open(&repository.latest))?;
    let code = reader
        .base_code(&projection, projection.last_step())?
        .ok_or_else(|| Error::NotFound("the repository's code is not stored".into()))?;
    let explored: FxHashMap<String, i64> = reader.wait(reader.explored_files(&repository.id))?.into_iter().collect();
    let (top, address) =
        (Address::at("/map").with("repository", &repository.id), address.with("repository", &repository.id));
    let (path, map) = match address.get("path") {
        path if code.graph.file(path).is_some() => {
            (path.to_owned(), Map::of_symbols(reader, &code, path, &repository.latest)?)
        }
        _ if address.get("by").is_empty() => by_folder(&code, &explored, &address),
        _ => (String::new(), by_component(&code, &explored, &address)),
    };
    if map.parts.is_empty() && !path.is_empty() && code.graph.file(&path).is_none() {
        return Err(Error::NotFound(format!("{} has no source at `{path}`", repository.name)));
    }
    let crumbs =
        path.match_indices('/').map(|(at, _)| &path[..at]).chain(Some(path.as_str()).filter(|it| !it.is_empty()));
    let crumbs = crumbs.flat_map(|place| [muted("/"), label(file_name(place)).href(top.with("path", place))]);
    let divisions = [("", "Folders"), ("services", "Services"), ("clusters", "Clusters"), ("rules", "Your rules")];
    let divisions = divisions.map(|(by, name)| button(name, top.with("by", by), address.get("by") == by));
    let listed = map
        .ranked()
        .into_iter()
        .map(|(name, part)| vec![crate::blocks::code(name).href(&part.href), muted(map.standing(part))]);
    let endpoints = code
        .components()
        .nodes
        .iter()
        .filter(|it| {
            it.kind == sightline_model::NodeKind::ArchitecturalComponent(sightline_model::ComponentKind::Endpoint)
        })
        .filter_map(|it| Some((it, it.path.as_ref().filter(|it| it.starts_with(&path))?)));
    let endpoints: Vec<Vec<Label>> = endpoints
        .map(|(it, path)| vec![crate::blocks::code(&it.name).href(top.with("path", path)), muted(file_name(path))])
        .collect();
    let others = repositories
        .iter()
        .map(|it| button(&it.name, Address::at("/map").with("repository", &it.id), it.id == repository.id));
    let blocks = [
        Some(sightline_model::page::Block::Heading(
            1,
            [label(&repository.name).href(top.clone())].into_iter().chain(crumbs).collect(),
        )),
        Some(aside(format!(
            "The code that its latest session started from, and what {} did. Each part shows its {EDGES_OF_A_PART} strongest dependencies.",
            count(repository.sessions, "session")
        ))),
        section(
            format!("Parts · {}", map.parts.len()),
            [rows(listed, 200).unwrap_or_else(|| aside("There are none of this sort."))],
        ),
        fold(format!("Endpoints · {}", endpoints.len()), false, rows(endpoints, 200)),
        section("Repositories", (repositories.len() > 1).then(|| buttons(others))),
    ];
    let drawing = Drawing { tools: vec![buttons(divisions)], ..map.drawing() };
    Ok(Page {
        title: format!("Map of {}", repository.name),
        blocks: blocks.into_iter().flatten().collect(),
        drawing: Some(drawing),
    })
}
