//! Packages: a folder each, found through `go.mod`.

use crate::extract::{Builder, Place};
use crate::facts::{DefId, DefKind, ExprId, Flags, Reach, Space};
use crate::name::Name;
use crate::project::{Manifest, join};
use crate::resolve::{Imported, Probe};
use crate::syntax::Node;
use sightline_model::text::folder_of;

/// An import binds the name in the package's own clause, which need not be its folder's. So each
/// package exports, under this member, an object that holds the package under that name.
pub(crate) const OWN_NAME: &str = "<package>";

pub(super) fn package<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let name = node.first().map_or("", Node::text);
    b.set_package(name);
    b.member(DefId::FILE, OWN_NAME, Space::ANY, node);
    let holder = b.open(DefKind::Class, Flags::NONE, Place::anonymous(node));
    let package = b.import(".");
    b.member(holder, name, Space::ANY, package);
}

pub(super) fn import<'t>(b: &mut Builder<'t>, node: Node<'t>) {
    let path = node.get("path").map_or("", Node::unquoted);
    let module = b.import(path);
    b.depends(node, path, module, ExprId::UNKNOWN);
    b.imports(path, node, [module; 2]);
    match node.text_of("name") {
        "." => b.wildcard(module, Reach::ThisFile),
        "" => {
            let is_version = |part: &&str| part.strip_prefix('v').is_some_and(|it| it.parse::<u32>().is_ok());
            let usual_name = path.rsplit('/').find(|part| !is_version(part)).unwrap_or(path);
            b.member_with_reach(DefId::FILE, Name::of(usual_name), Space::ANY, module, Reach::ThisFile);
            let own_name = b.access(module, OWN_NAME, Space::ANY);
            b.wildcard(own_name, Reach::ThisFile);
        }
        alias => b.member_with_reach(DefId::FILE, Name::of(alias), Space::ANY, module, Reach::ThisFile),
    }
    b.skip(node);
}

/// An external test package shares a folder with the one it tests, and nothing else.
pub(super) fn module_of(path: &str, package: Option<&str>) -> String {
    let is_external_test = path.ends_with("_test.go") && package.is_some_and(|name| name.ends_with("_test"));
    format!("{}{}", folder_of(path), if is_external_test { "/<test>" } else { "" })
}

pub(super) fn resolve(probe: &mut Probe<'_>, from: &str, specifier: &str) -> Imported {
    if specifier.starts_with('.') {
        return join(folder_of(from), specifier).map_or(Imported::Missing, Imported::Module);
    }
    let manifests = probe.manifests();
    let cuts = || specifier.match_indices('/').map(|(at, _)| at);
    for cut in cuts().chain([specifier.len()]).rev() {
        let module =
            manifests.named(&specifier[..cut], "go.mod", from).and_then(|(root, _)| join(root, &specifier[cut..]));
        if let Some(module) = module.filter(|module| probe.has_module(module)) {
            return Imported::Module(module);
        }
    }
    let own_module = manifests.above(from, "go.mod").next();
    let vendored = own_module.and_then(|(root, _)| join(root, &format!("vendor/{specifier}")));
    // With no go.mod, the project's own packages are known by how their import paths end.
    let suffixes = cuts().skip(2).filter(|_| own_module.is_none()).map(|cut| specifier[cut + 1..].to_owned());
    match vendored.into_iter().chain(suffixes).find(|module| probe.has_module(module)) {
        Some(module) => Imported::Module(module),
        None if specifier.split('/').next().is_some_and(|host| host.contains('.')) => Imported::Library,
        None => Imported::Standard,
    }
}

pub(super) fn read_manifest(_: &str, text: &str) -> Option<Manifest> {
    let name = text.lines().find_map(|line| line.trim().strip_prefix("module")?.split_whitespace().next())?;
    Some(Manifest { name: Some(name.trim_matches('"').to_owned()), ..Manifest::default() })
}
