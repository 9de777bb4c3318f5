//! Keeps the expressions that a site, member or definition can reach, and drops the rest.

use super::locals::Variables;
use crate::facts::{Expr, ExprId, FileFacts, List, SiteKind};
use crate::name::Name;

const UNVISITED: ExprId = ExprId(u32::MAX);
/// `a = b; b = a` is a loop of aliases.
const MAX_ALIAS_CHAIN: usize = 200;

pub(super) fn compact(mut facts: FileFacts, site_positions: &[u32], variables: &Variables) -> FileFacts {
    let exprs = std::mem::take(&mut facts.exprs);
    let lists = std::mem::take(&mut facts.lists);
    let mut copier = Copier {
        moved: vec![UNVISITED; exprs.len()],
        exprs: Vec::with_capacity(exprs.len()),
        lists: Vec::with_capacity(lists.len()),
        literals: Vec::new(),
        old_exprs: exprs,
        old_lists: lists,
    };
    copier.exprs.push(Expr::Unknown);

    // In source order, the inner links of a long chain are resolved, and remembered, before the outer ones.
    let mut order: Vec<(u32, u32)> = site_positions.iter().copied().zip(0..).collect();
    order.sort_unstable();
    let mut kept = Vec::with_capacity(order.len());
    for mut site in order.into_iter().map(|(_, position)| facts.sites[position as usize]) {
        match copier.old_exprs[site.expr.0 as usize] {
            _ if site.kind.only_names() && variables.contains(site.expr) => continue,
            Expr::Call { callee, .. } if variables.contains(callee) => site.kind = SiteKind::VariableCall,
            _ => {}
        }
        site.expr = copier.expr(site.expr);
        kept.push(site);
    }
    // A copy is exact, while a vector that is shrunk may keep its block.
    facts.sites = kept.to_vec();
    facts.subscriptions.retain(|it| !variables.contains(it.handler));
    for member in &mut facts.members {
        member.value = copier.expr(member.value);
    }
    for dependency in &mut facts.dependencies {
        (dependency.module, dependency.item) = (copier.expr(dependency.module), copier.expr(dependency.item));
    }
    for imported in &mut facts.imported_names {
        imported.meanings = imported.meanings.map(|meaning| copier.expr(meaning));
    }
    for conversion in &mut facts.conversions {
        conversion.value = copier.expr(conversion.value);
        conversion.expected = copier.expr(conversion.expected);
    }
    for subscription in &mut facts.subscriptions {
        subscription.holder = copier.expr(subscription.holder);
        subscription.handler = copier.expr(subscription.handler);
    }
    for route in &mut facts.routes {
        route.handler = copier.expr(route.handler);
    }
    for def in &mut facts.defs {
        let (ids, lists) = def.expr_ids();
        ids.into_iter().for_each(|id| *id = copier.expr(*id));
        lists.into_iter().for_each(|list| *list = copier.list(*list));
    }
    copier.copy_operands();

    facts.members.sort_by_key(|member| (member.owner, member.name));
    facts.exprs = copier.exprs.to_vec();
    facts.lists = copier.lists.to_vec();
    facts.shapes.shrink_to_fit();
    facts.keywords.shrink_to_fit();
    facts.imported_names.shrink_to_fit();
    facts.members.shrink_to_fit();
    facts.defs.shrink_to_fit();
    facts
}

struct Copier {
    old_exprs: Vec<Expr>,
    old_lists: Vec<ExprId>,
    moved: Vec<ExprId>,
    exprs: Vec<Expr>,
    lists: Vec<ExprId>,
    /// One for each built-in type, since nothing else is kept of a literal.
    literals: Vec<(Name, ExprId)>,
}

impl Copier {
    fn expr(&mut self, mut id: ExprId) -> ExprId {
        for _ in 0..MAX_ALIAS_CHAIN {
            match self.old_exprs[id.0 as usize] {
                Expr::Same(next) => id = next,
                Expr::Unknown => break,
                Expr::Literal(of_type) => return self.literal(of_type),
                expr => {
                    if self.moved[id.0 as usize] == UNVISITED {
                        self.moved[id.0 as usize] = self.push(expr);
                    }
                    return self.moved[id.0 as usize];
                }
            }
        }
        ExprId::UNKNOWN
    }

    fn literal(&mut self, of_type: Name) -> ExprId {
        if let Some(&(_, known)) = self.literals.iter().find(|(name, _)| *name == of_type) {
            return known;
        }
        let id = self.push(Expr::Literal(of_type));
        self.literals.push((of_type, id));
        id
    }

    fn push(&mut self, expr: Expr) -> ExprId {
        self.exprs.push(expr);
        ExprId(self.exprs.len() as u32 - 1)
    }

    fn list(&mut self, list: List) -> List {
        if list.len == 0 {
            return List::default();
        }
        let start = self.lists.len() as u32;
        for at in list.start..list.start + list.len {
            let item = self.expr(self.old_lists[at as usize]);
            self.lists.push(item);
        }
        List { start, len: list.len }
    }

    /// Works through the copies, which still point at old expressions, until none is added.
    fn copy_operands(&mut self) {
        let mut next = 0;
        while let Some(mut expr) = self.exprs.get(next).copied() {
            let (ids, list) = expr.operands();
            ids.into_iter().flatten().for_each(|id| *id = self.expr(*id));
            if let Some(list) = list {
                *list = self.list(*list);
            }
            self.exprs[next] = expr;
            next += 1;
        }
    }
}
