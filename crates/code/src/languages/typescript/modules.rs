//! Where a specifier leads: relative paths, tsconfig `paths`, package `imports`, and workspace packages.

use crate::project::{Manifest, join};
use crate::resolve::{Imported, Probe};
use serde_json::Value;
use sightline_model::text::folder_of;

const EXTENSIONS: [&str; 11] =
    [".d.ts", ".d.mts", ".d.cts", ".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"];
const BUILD_FOLDERS: [&str; 7] = ["dist", "build", "lib", "out", "esm", "cjs", "types"];

fn without_extension(path: &str) -> &str {
    EXTENSIONS.iter().find_map(|extension| path.strip_suffix(extension)).unwrap_or(path)
}

pub(super) fn module_of(path: &str, _: Option<&str>) -> String {
    without_extension(path).to_owned()
}

pub(super) fn resolve(probe: &mut Probe<'_>, from: &str, specifier: &str) -> Imported {
    if specifier.starts_with('.') {
        return find(probe, folder_of(from), specifier).map_or(Imported::Missing, Imported::Module);
    }
    through_configs(probe, from, specifier)
        .or_else(|| in_workspace(probe, from, specifier))
        .or_else(|| by_convention(probe, from, specifier))
        .map_or(Imported::Library, Imported::Module)
}

/// A file or a folder's index. A path into build output stands for the source it is built from.
fn find(probe: &mut Probe<'_>, folder: &str, relative: &str) -> Option<String> {
    let relative = without_extension(relative);
    let parts = relative.split('/').filter(|part| *part != ".");
    let unbuilt: Vec<&str> = parts.skip_while(|part| BUILD_FOLDERS.contains(part)).collect();
    let in_source = (!relative.starts_with("..")).then(|| format!("src/{}", unbuilt.join("/")));
    let is_built =
        relative.trim_start_matches("./").split('/').next().is_some_and(|first| BUILD_FOLDERS.contains(&first));
    let candidates = [Some(relative.to_owned()), Some(format!("{relative}/index")), in_source.filter(|_| is_built)];
    candidates
        .into_iter()
        .flatten()
        .chain([format!("{relative}.vue")])
        .filter_map(|path| join(folder, &path))
        .find(|path| probe.has_module(path))
}

fn through_aliases(probe: &mut Probe<'_>, folder: &str, manifest: &Manifest, specifier: &str) -> Option<String> {
    let matched = |pattern: &str| match pattern.split_once('*') {
        Some((before, after)) => specifier.strip_prefix(before)?.strip_suffix(after),
        None => (pattern == specifier).then_some(""),
    };
    let mut matches: Vec<_> =
        manifest.aliases.iter().filter_map(|(pattern, targets)| Some((matched(pattern)?, targets))).collect();
    matches.sort_by_key(|(star, _)| star.len());
    matches
        .into_iter()
        .find_map(|(star, targets)| targets.iter().find_map(|it| find(probe, folder, &it.replace('*', star))))
}

fn through_configs(probe: &mut Probe<'_>, from: &str, specifier: &str) -> Option<String> {
    let manifests = probe.manifests();
    if specifier.starts_with('#') {
        let (folder, package) = manifests.above(from, "package.json").next()?;
        if let Some(module) = through_aliases(probe, folder, package, specifier) {
            return Some(module);
        }
    }
    let nearest = ["tsconfig.json", "jsconfig.json"].into_iter().flat_map(|name| manifests.above(from, name));
    let mut configs: Vec<(String, &Manifest)> = nearest.map(|(folder, config)| (folder.to_owned(), config)).collect();
    // Configs may extend each other in a circle.
    for next in 0..32 {
        let (folder, config) = configs.get(next)?.clone();
        let aliased = through_aliases(probe, &folder, config, specifier);
        let found =
            aliased.or_else(|| config.roots.iter().find_map(|root| find(probe, &join(&folder, root)?, specifier)));
        if found.is_some() {
            return found;
        }
        let extended = config.extends.iter().filter_map(|other| join(&folder, other)).filter_map(|path| {
            Some((folder_of(&path).to_owned(), manifests.at(&path).or_else(|| manifests.at(&format!("{path}.json")))?))
        });
        configs.splice(next + 1..next + 1, extended.collect::<Vec<_>>());
    }
    None
}

/// SvelteKit, Nuxt and Vite set these in files that are generated, or that are code.
fn by_convention(probe: &mut Probe<'_>, from: &str, specifier: &str) -> Option<String> {
    let (alias, rest) = specifier.split_once('/').unwrap_or((specifier, "index"));
    let folders: &[&str] = match alias {
        "$lib" => &["src/lib"],
        "@" | "~" => &["src", "app", "."],
        _ => return None,
    };
    let (package, _) = probe.manifests().above(from, "package.json").next()?;
    folders.iter().find_map(|folder| find(probe, &join(package, folder)?, rest))
}

fn in_workspace(probe: &mut Probe<'_>, from: &str, specifier: &str) -> Option<String> {
    let name_parts = if specifier.starts_with('@') { 2 } else { 1 };
    let cut = specifier.match_indices('/').nth(name_parts - 1).map_or(specifier.len(), |(at, _)| at);
    let (folder, package) = probe.manifests().named(&specifier[..cut], "package.json", from)?;
    let subpath = format!(".{}", &specifier[cut..]);
    let entries = package.roots.iter().filter(|_| subpath == ".").cloned();
    let mut usual = entries.chain([format!("src/{subpath}"), subpath.clone()]);
    through_aliases(probe, folder, package, &subpath).or_else(|| usual.find_map(|path| find(probe, folder, &path)))
}

pub(super) fn is_manifest(name: &str) -> bool {
    name == "package.json" || (name.starts_with("tsconfig") || name.starts_with("jsconfig")) && name.ends_with(".json")
}

pub(super) fn read_manifest(file_name: &str, text: &str) -> Option<Manifest> {
    // The lenient parser recurses without a limit.
    let lenient = || (text.matches(['{', '[']).count() < 500).then(|| json5::from_str(text).ok()).flatten();
    let json: Value = serde_json::from_str(text).ok().or_else(lenient)?;
    let entries = |table: &Value| -> Vec<(String, Vec<String>)> {
        table.as_object().into_iter().flatten().map(|(pattern, targets)| (pattern.clone(), strings(targets))).collect()
    };
    if file_name == "package.json" {
        let mut aliases = entries(&json["exports"]);
        if !aliases.iter().any(|(pattern, _)| pattern.starts_with('.')) {
            aliases = vec![(".".into(), strings(&json["exports"]))];
        }
        aliases.extend(entries(&json["imports"]));
        let roots = ["source", "module", "main", "types"].iter().flat_map(|field| strings(&json[field])).collect();
        return Some(Manifest { name: json["name"].as_str().map(str::to_owned), aliases, roots, extends: Vec::new() });
    }
    let options = &json["compilerOptions"];
    let mut aliases = entries(&options["paths"]);
    let base = options["baseUrl"].as_str().unwrap_or(".");
    aliases.iter_mut().flat_map(|(_, targets)| targets).for_each(|target| *target = format!("{base}/{target}"));
    let extends = [strings(&json["extends"]), strings(&json["references"])].concat();
    Some(Manifest { name: None, aliases, roots: strings(&options["baseUrl"]), extends })
}

/// Every string in a value, however its conditions are nested.
fn strings(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(entries) => entries.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}
