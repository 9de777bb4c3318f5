//! Results of language servers and syntax-tree tools. Tools differ, so a result is read by its shape.

use super::pattern;
use crate::script::ScriptStep;
use regex::Regex;
use serde_json::Value;
use sightline_capture::Operation;
use sightline_model::SymbolKind;
use std::sync::LazyLock;

const MAX_PLACES: usize = 300;
const MAX_DEPTH: usize = 12;

static TOOL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u)(?:^|_)lsp(?:_|$)|ast[-_]?grep|symbols?_overview|(?:document|workspace)_?symbol|go_?to_?definition",
        r"|find_?(?:symbol|referenc|definition|defining|implementation)",
    ))
});
static COMMAND: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:^|[ ;&|(])(?:ast-grep|sg) .*--json"));
/// `total (Method) - Line 12`, `total (Method) - cart.py:12`, `Line 12:5`, or `cart.py:12:5`.
static ROW: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^(?:Defined in |Call hierarchy item: )?(?:(?<name>[^ ]+) \((?<kind>[A-Za-z]+)\).* - )?",
        r"(?:Line |(?<path>.+?\.[A-Za-z0-9]+):)(?<line>[0-9]+)(?:[^\[]*\[calls at: (?<site>[0-9]+))?",
    ))
});
/// Lines count from 1.
#[derive(Clone, Default)]
pub(crate) struct Place {
    pub path: String,
    pub line: Option<u32>,
    /// Qualified with dots, as far as the tool qualified it.
    pub name: Option<String>,
    /// `None` if the tool did not say, or said something that is no symbol.
    pub kind: Option<SymbolKind>,
    /// The line of a call or reference inside it.
    pub site: Option<u32>,
}

/// How the places stand to the symbol that was asked about.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Relation {
    Found,
    Callers,
    Callees,
    References,
}

pub(crate) struct Answer {
    pub subject: Place,
    pub relation: Relation,
    pub places: Vec<Place>,
}

pub(crate) fn answer(step: &ScriptStep) -> Option<Answer> {
    let tool = &step.call.tool;
    let input = &step.call.input;
    let operations = &step.call.operations;
    let is_command =
        operations.iter().any(|it| matches!(it, Operation::Shell { command, .. } if COMMAND.is_match(command)));
    let is_read_already = operations.iter().any(|it| matches!(it, Operation::Definition(_) | Operation::Edit(_)));
    if !step.succeeded() || is_read_already || !is_command && !TOOL.is_match(tool) {
        return None;
    }
    let subject = Place {
        path: text(input, &["filePath", "file_path", "relative_path", "path", "file"]).unwrap_or_default().into(),
        line: number(&input["line"]),
        name: text(input, &["name_path", "name_path_pattern", "symbol_name", "symbol"]).map(dotted),
        ..Place::default()
    };
    let question = input["operation"].as_str().unwrap_or(tool).to_lowercase();
    let relations =
        [("incoming", Relation::Callers), ("outgoing", Relation::Callees), ("referenc", Relation::References)];
    let relation = relations.into_iter().find(|(word, _)| question.contains(word)).map_or(Relation::Found, |it| it.1);
    let mut places = Vec::new();
    read_text(step.text(), &Place { path: subject.path.clone(), ..Place::default() }, &mut places, 0);
    places.retain(|place| !place.path.is_empty());
    places.truncate(MAX_PLACES);
    Some(Answer { subject, relation, places })
}

fn text<'v>(object: &'v Value, keys: &[&str]) -> Option<&'v str> {
    keys.iter().find_map(|key| object[key].as_str().filter(|it| !it.is_empty()))
}

fn number(value: &Value) -> Option<u32> {
    value.as_u64().and_then(|it| it.try_into().ok()).filter(|&it| it < u32::MAX / 2)
}

/// `/Cart/total[0]` and `(*Cart).total` are `Cart.total`.
fn dotted(name: &str) -> String {
    let name = name.split('[').next().unwrap_or(name).replace("(*", "").replace(").", ".");
    name.split('(').next().unwrap_or_default().trim_matches('/').replace('/', ".")
}

/// By the protocol's name or number.
fn kind(written: &str) -> Option<SymbolKind> {
    match written.to_lowercase().as_str() {
        "class" | "struct" | "interface" | "enum" | "5" | "10" | "11" | "23" => Some(SymbolKind::Class),
        "method" | "constructor" | "6" | "9" => Some(SymbolKind::Method),
        "function" | "12" => Some(SymbolKind::Function),
        _ => None,
    }
}

/// JSON, JSON Lines, or rows under the names of their files.
fn read_text(text: &str, around: &Place, places: &mut Vec<Place>, depth: usize) {
    let values = serde_json::Deserializer::from_str(text).into_iter::<Value>().map_while(Result::ok);
    let values: Vec<Value> = values.take(MAX_PLACES).filter(|it| it.is_array() || it.is_object()).collect();
    if !values.is_empty() {
        return values.iter().for_each(|value| read_json(value, around, places, depth + 1));
    }
    let mut path = around.path.as_str();
    for line in text.lines().map(str::trim) {
        let Some(row) = ROW.captures(line) else {
            path = line.strip_suffix(':').filter(|it| is_path(it)).unwrap_or(path);
            continue;
        };
        let group = |name: &str| row.name(name).map(|it| it.as_str());
        places.push(Place {
            path: group("path").unwrap_or(path).into(),
            line: row["line"].parse().ok(),
            name: group("name").map(dotted),
            kind: group("kind").and_then(kind),
            site: group("site").and_then(|it| it.parse().ok()),
        });
    }
}

fn is_path(text: &str) -> bool {
    matches!(sightline_code::Role::of(text), sightline_code::Role::Source(_))
}

/// Results may be grouped under their paths, kinds and parents, which `around` carries down. Their lines count from 0.
fn read_json(value: &Value, around: &Place, places: &mut Vec<Place>, depth: usize) {
    let within =
        |name: &str| Some(around.name.iter().map(String::as_str).chain([&*dotted(name)]).collect::<Vec<_>>().join("."));
    match value {
        _ if depth > MAX_DEPTH || places.len() > MAX_PLACES => {}
        Value::Array(items) => items.iter().for_each(|item| read_json(item, around, places, depth + 1)),
        Value::String(name) if around.kind.is_some() => places.push(Place { name: within(name), ..around.clone() }),
        Value::Object(fields) => {
            let location = if value["location"].is_object() { &value["location"] } else { value };
            let path =
                text(value, &["relative_path", "file", "file_path"]).or(text(location, &["uri", "relative_path"]));
            let starts =
                [&value["body_location"]["start_line"], &location["range"]["start"]["line"], &location["line"]];
            let line = starts.into_iter().find_map(number).map(|line| line + 1);
            let mut place = Place {
                path: path.map_or(&*around.path, |it| it.trim_start_matches("file://")).into(),
                line,
                name: text(value, &["name_path"]).map(dotted).or_else(|| within(text(value, &["name"])?)),
                kind: if value["kind"].is_null() {
                    around.kind
                } else {
                    kind(value["kind"].to_string().trim_matches('"'))
                },
                ..Place::default()
            };
            if place.name.is_some() || line.is_some() {
                place.site = marked_line(value);
                let parent = Place { path: place.path.clone(), name: place.name.clone(), ..Place::default() };
                places.push(place);
                return read_json(&value["children"], &parent, places, depth + 1);
            }
            for (key, inner) in fields {
                let group = match kind(key) {
                    _ if is_path(key) => Place { path: key.clone(), ..around.clone() },
                    // Under a kind, a key is the name of a symbol with children.
                    None if around.kind.is_some() => {
                        places.push(Place { name: within(key), ..around.clone() });
                        Place { name: within(key), kind: None, ..around.clone() }
                    }
                    kind => Place { kind, ..around.clone() },
                };
                match inner.as_str().filter(|_| ["result", "text"].contains(&key.as_str())) {
                    Some(wrapped) => read_text(wrapped, around, places, depth + 1),
                    None => read_json(inner, &group, places, depth + 1),
                }
            }
        }
        _ => {}
    }
}

/// The line that is marked with `>` in an excerpt around a reference.
fn marked_line(value: &Value) -> Option<u32> {
    let marked =
        value["content_around_reference"].as_str()?.lines().find_map(|line| line.trim_start().strip_prefix('>'))?;
    marked.split(':').next()?.trim().parse::<u32>().ok()?.checked_add(1)
}
