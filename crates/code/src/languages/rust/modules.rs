//! Modules by the layout of files, and crates by Cargo's manifests.

use crate::languages::stem;
use crate::name::Name;
use crate::project::{Manifest, folders_above, join};
use crate::resolve::{Imported, Probe};
use sightline_model::text::{file_name, folder_of};

pub(super) fn module_of(path: &str, _: Option<&str>) -> String {
    if matches!(file_name(path), "mod.rs" | "lib.rs" | "main.rs") { folder_of(path) } else { stem(path) }.to_owned()
}

/// Specifiers are written by `uses`: `crate`, `super:N`, `mod:NAME` and `file:PATH`.
pub(super) fn resolve(probe: &mut Probe<'_>, from: &str, specifier: &str) -> Imported {
    let own = module_of(from, None);
    let module = match specifier.split_once(':') {
        Some(("super", levels)) => folders_above(&own).nth(levels.parse::<usize>().unwrap_or(1) - 1).map(str::to_owned),
        Some(("file", path)) => join(folder_of(from), path).map(|path| module_of(&path, None)),
        // The root of a test or example keeps its modules beside it.
        Some((_, name)) => {
            [own.as_str(), folder_of(from)].into_iter().filter_map(|it| join(it, name)).find(|it| probe.has_module(it))
        }
        None => Some(crate_root(probe, from, own)),
    };
    module.map_or(Imported::Missing, Imported::Module)
}

fn crate_root(probe: &mut Probe<'_>, from: &str, own: String) -> String {
    let package = probe.manifests().above(from, "Cargo.toml").next();
    for folder in folders_above(from) {
        let has = |probe: &mut Probe<'_>, name: &str| join(folder, name).is_some_and(|path| probe.has_file(&path));
        if has(probe, "lib.rs") || has(probe, "main.rs") {
            return folder.to_owned();
        }
        let holds_roots = matches!(file_name(folder), "tests" | "examples" | "benches")
            && package.is_some_and(|it| it.0 == folder_of(folder));
        if holds_roots || folder.ends_with("src/bin") {
            return own;
        }
    }
    package.and_then(|(folder, manifest)| library_root(folder, manifest)).unwrap_or(own)
}

fn library_root(folder: &str, manifest: &Manifest) -> Option<String> {
    Some(module_of(&join(folder, manifest.roots.first()?)?, None))
}

/// Their maps and sets are used as the standard library's are, so the prelude describes those too.
const COLLECTION_CRATES: &str = "indexmap hashbrown rustc_hash ahash fnv";

pub(super) fn external_crate(probe: &mut Probe<'_>, from: &str, name: Name) -> Option<Imported> {
    if name.is_among("std core alloc") {
        return Some(Imported::Standard);
    }
    crate_of_the_project(probe, from, name).or_else(|| name.is_among(COLLECTION_CRATES).then_some(Imported::Standard))
}

fn crate_of_the_project(probe: &mut Probe<'_>, from: &str, name: Name) -> Option<Imported> {
    let manifests = probe.manifests();
    // Dependencies are listed by the package, and renamed there or by the workspace above it.
    let aliases = manifests.above(from, "Cargo.toml").flat_map(|(_, manifest)| &manifest.aliases);
    let mut packages = aliases.filter(|(alias, _)| Name::of(alias) == name).flat_map(|(_, packages)| packages);
    let (folder, manifest) = packages.find_map(|package| manifests.named(package, "Cargo.toml", from))?;
    library_root(folder, manifest).map(Imported::Module)
}

pub(super) fn read_manifest(_: &str, text: &str) -> Option<Manifest> {
    let root = toml::Value::Table(text.parse().ok()?);
    let text_at = |table: &str, key: &str| root.get(table)?.get(key)?.as_str();
    let name = text_at("package", "name");
    let targets = root.get("target").and_then(|it| it.as_table()).into_iter().flat_map(|targets| targets.values());
    let holders = [&root].into_iter().chain(root.get("workspace")).chain(targets);
    let tables =
        holders.flat_map(|it| ["dependencies", "dev-dependencies", "build-dependencies"].map(|key| it.get(key)));
    let dependencies = tables.flatten().filter_map(|it| it.as_table()).flatten();
    let packages =
        dependencies.map(|(key, value)| (key.as_str(), value.get("package").and_then(|it| it.as_str()).unwrap_or(key)));
    let own = name.map(|name| (text_at("lib", "name").unwrap_or(name), name));
    Some(Manifest {
        name: name.map(str::to_owned),
        aliases: packages
            .chain(own)
            .map(|(alias, package)| (alias.replace('-', "_"), vec![package.to_owned()]))
            .collect(),
        roots: vec![text_at("lib", "path").unwrap_or("src/lib.rs").to_owned()],
        extends: Vec::new(),
    })
}
