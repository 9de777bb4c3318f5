//! Names that lead nowhere: the scope that should hold them is in the project and in full view, and lacks them.
//! That says more than "unresolved", which is also the fate of anything the resolver cannot follow.

use super::Resolver;
use super::value::Value;
use crate::facts::{DefId, Expr, ExprId, Member, Reach, Space};
use crate::name::Name;
use crate::project::{DefRef, File, FileId, Project, keys};

/// Each is a line, the name that is missing there, and whether the line is an import.
pub(crate) fn missing_names(project: &Project, file: &File) -> Vec<(u32, Name, bool)> {
    let mut resolver = Resolver::new(project, file);
    let uses = file.facts.sites.iter().map(|site| (site.line, site.expr, false));
    let imports = file.facts.dependencies.iter().map(|import| (import.line, import.item, true));
    uses.chain(imports)
        .filter_map(|(line, expr, is_import)| Some((line, resolver.missing(file.id, expr)?, is_import)))
        .collect()
}

/// A scope with one of these answers for names that it does not declare.
const CATCH_ALLS: [Name; 3] = [Name::of("__getattr__"), Name::of("__getattribute__"), Name::of("method_missing")];

impl<'p> Resolver<'p> {
    fn missing(&mut self, file: FileId, expr: ExprId) -> Option<Name> {
        self.nested(|this| match this.file(file).facts.expr(expr) {
            Expr::Call { callee: inner, .. } | Expr::New { class: inner, .. } | Expr::Apply { of: inner, .. } => {
                this.missing(file, inner)
            }
            _ if this.value(file, expr).is_known() => None,
            Expr::Free { name, space, from } => this.missing_in_scope(DefRef { file, def: from }, name, space),
            Expr::Member { of, name, space } => match this.value(file, of) {
                Value::Unknown => matches!(this.file(file).facts.expr(of), Expr::Import(_)).then_some(name),
                holder => this.missing_member(file, &holder, name, space),
            },
            _ => None,
        })
    }

    fn missing_in_scope(&mut self, from: DefRef, name: Name, space: Space) -> Option<Name> {
        let (file, top) = (self.file(from.file), DefRef { file: from.file, def: DefId::FILE });
        let mut in_file = |name| {
            let visible = self.members_named(top, name).iter().filter(|it| it.reach != Reach::OtherFiles);
            visible.map(|member| (file.id, member)).collect::<Vec<_>>()
        };
        let (bindings, wildcards) = (in_file(name), in_file(Name::WILDCARD));
        if self.free_name(from, name, space).is_some() {
            return self.missing_behind(bindings);
        } else if file.language.rules.implicit_receiver {
            let mut class = from;
            while class.def != DefId::FILE {
                if !self.def(class).kind.is_callable() && self.hierarchy(class).has_library_base {
                    return None;
                }
                class = self.parent(class);
            }
        }
        self.are_in_view(wildcards).then_some(name)
    }

    fn missing_member(&mut self, file: FileId, holder: &Value, name: Name, space: Space) -> Option<Name> {
        if let Value::Module(module) = *holder {
            let mut exported = |name| {
                let owners = self.posted(keys::member(module, name)).iter();
                let members = |owner: &DefRef| {
                    let file = self.file(owner.file);
                    file.facts.members_named(owner.def, name).iter().map(|member| (file.id, member))
                };
                owners.flat_map(members).collect::<Vec<_>>()
            };
            let (bindings, wildcards) = (exported(name), exported(Name::WILDCARD));
            let catches_all = CATCH_ALLS.iter().any(|&it| !exported(it).is_empty());
            return match self.module_member(file, module, name, space) {
                Some(_) => self.missing_behind(bindings),
                None => (!catches_all && self.are_in_view(wildcards)).then_some(name),
            };
        }
        let object = if let Value::Type(_) = holder { self.instance(holder) } else { holder.clone() };
        let (Value::Object(class, _) | Value::This(class) | Value::Super(class)) = object else { return None };
        let mut has = |name| self.declared_member(&object, &object, name, Space::ANY, false).is_some();
        let is_there = has(name) || CATCH_ALLS.into_iter().any(has);
        (!is_there && !self.file(class.file).is_prelude()).then_some(name)
    }

    /// An import or a re-export is there, and what it names is not.
    fn missing_behind(&mut self, bindings: Vec<(FileId, &'p Member)>) -> Option<Name> {
        let mut missing = None;
        for (file, member) in bindings {
            if !matches!(self.file(file).facts.expr(member.value), Expr::Member { .. } | Expr::Free { .. }) {
                return None;
            }
            missing = Some(self.missing(file, member.value)?);
        }
        missing
    }

    /// A wildcard that reaches outside the project may bring in any name.
    fn are_in_view(&mut self, wildcards: Vec<(FileId, &'p Member)>) -> bool {
        wildcards.into_iter().all(|(file, it)| matches!(self.value(file, it.value), Value::Module(_) | Value::Type(_)))
    }
}
