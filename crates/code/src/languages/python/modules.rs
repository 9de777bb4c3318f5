//! Imports, and where Python looks for modules.

use super::bindings::define;
use crate::extract::Builder;
use crate::facts::{ExprId, Reach, Space};
use crate::languages::{may_be_script, stem};
use crate::project::{Manifest, folders_above, join};
use crate::resolve::{Imported, Probe};
use crate::syntax::Node;

/// The standard modules whose items the prelude describes.
const DESCRIBED: [&str; 9] =
    ["typing", "typing_extensions", "collections", "builtins", "itertools", "functools", "copy", "queue", "contextlib"];

pub(super) fn import<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    for item in node.all("name") {
        let path = item.get("name").unwrap_or(item).text();
        let top = path.split('.').next().unwrap_or(path);
        let module = b.import(path);
        b.depends(node, top, module, ExprId::UNKNOWN);
        note_import(b, path, item, module);
        match item.get("alias") {
            Some(alias) => define(b, alias.text(), module, node),
            None => {
                let package = if top == path { module } else { b.import(top) };
                define(b, top, package, node);
            }
        }
    }
    b.skip(node);
}

pub(super) fn import_from<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let path = node.text_of("module_name");
    let module = b.import(path);
    let top = path.split('.').next().unwrap_or(path);
    if node.has("wildcard_import") {
        b.wildcard(module, Reach::Everywhere);
        note_import(b, path, node, module);
        b.depends(node, top, module, ExprId::UNKNOWN);
    }
    for item in node.all("name") {
        let name = item.get("name").unwrap_or(item).text();
        let value = b.access(module, name, Space::ANY);
        b.depends(node, top, module, value);
        note_import(b, name, item, value);
        define(b, item.get("alias").map_or(name, Node::text), value, node);
    }
    b.skip(node);
}

/// One whose failure is caught is allowed to fail.
fn note_import<'t>(b: &mut Builder<'t>, name: &str, at: Node<'t>, value: ExprId) {
    if !at.ancestors().take(3).any(|it| it.kind() == "try_statement" && it.has("except_clause")) {
        b.imports(name, at, [value; 2]);
    }
}

pub(super) fn module_of(path: &str, _: Option<&str>) -> String {
    let own = importable_stem(path);
    own.strip_suffix("__init__").unwrap_or(&own).to_owned()
}

/// A notebook or a script cannot be imported, and may have the name of a module beside it.
fn importable_stem(path: &str) -> String {
    if path.ends_with(".ipynb") || may_be_script(path) { format!("{path}.main") } else { stem(path).to_owned() }
}

pub(super) fn resolve(probe: &mut Probe<'_>, from: &str, specifier: &str) -> Imported {
    let dotted = specifier.trim_start_matches('.');
    let path = dotted.replace('.', "/");
    if let Some(levels) = (specifier.len() - dotted.len()).checked_sub(1) {
        let module = folders_above(from).nth(levels).and_then(|package| join(package, &path));
        return module.map_or(Imported::Missing, Imported::Module);
    }
    let top = dotted.split('.').next().unwrap_or(dotted);
    let own = importable_stem(from);
    let mut namespace_package = None;
    for root in roots(probe, from) {
        let Some(package) = join(&root, top).filter(|it| *it != own && probe.has_namespace(it)) else { continue };
        let Some(module) = join(&root, &path).filter(|it| probe.has_namespace(it)) else { continue };
        if probe.has_module(&package) {
            return Imported::Module(module);
        }
        // A folder with no `__init__.py` is a package only if nothing better is found.
        namespace_package.get_or_insert(module);
    }
    match namespace_package {
        _ if DESCRIBED.contains(&top) => Imported::Standard,
        Some(module) => Imported::Module(module),
        None => Imported::Library,
    }
}

/// The folders that are likely to be on `sys.path` when this file runs, nearest first.
fn roots(probe: &mut Probe<'_>, from: &str) -> Vec<String> {
    let mut roots = Vec::new();
    for folder in folders_above(from) {
        if folder.is_empty() || !probe.has_module(folder) {
            roots.push(folder.to_owned());
            roots.extend(["src", "lib"].iter().filter_map(|layout| join(folder, layout)));
        }
    }
    let projects =
        probe.manifests().all().filter(|(path, _)| path.ends_with("pyproject.toml") || path.ends_with("setup.cfg"));
    for (path, manifest) in projects {
        roots.extend(manifest.roots.iter().filter_map(|root| join(sightline_model::text::folder_of(path), root)));
    }
    roots
}

pub(super) fn read_manifest(file_name: &str, text: &str) -> Option<Manifest> {
    let mut manifest = Manifest { roots: vec![".".into(), "src".into()], ..Manifest::default() };
    if file_name == "pyproject.toml"
        && let Ok(table) = text.parse::<toml::Table>()
    {
        let at = |path: &str| {
            let mut keys = path.split('/');
            keys.next().and_then(|first| keys.try_fold(table.get(first)?, |value, key| value.get(key)))
        };
        manifest.name = at("project/name").or(at("tool/poetry/name")).and_then(|it| it.as_str()).map(str::to_owned);
        for key in [
            "tool/setuptools/package-dir/",
            "tool/setuptools/packages/find/where",
            "tool/pytest/ini_options/pythonpath",
        ] {
            let values = at(key).map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
            manifest.roots.extend(values.into_iter().flatten().filter_map(|it| it.as_str()).map(str::to_owned));
        }
    }
    Some(manifest)
}
