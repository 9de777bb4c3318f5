//! Calls that go by way of something else: a task queue, a signal, a field, or a request to a route.

use super::value::{Function, Value};
use super::{Dispatch, EdgeData, Resolver, Rule};
use crate::facts::{DefId, Expr, ExprId, FileFacts, Flags, Route, Site, path_segments};
use crate::name::Name;
use crate::project::{DefRef, FileId, keys};
use sightline_model::EdgeKind;

/// What task queues add to a function, to run it with the arguments given.
const STARTS_WITH_ARGUMENTS: &str = "delay send remote defer kiq";
/// And to run it with arguments that are packed, or partly supplied later.
const STARTS_OTHERWISE: &str = "apply_async apply s si signature send_with_options schedule";

/// A name that more functions than this are stored under says little about any one.
const MAX_HANDLERS: usize = 24;

/// How many fixed parts of a route a request ends with, if it fits. Where a router is mounted is not known.
fn closeness(route: &Route, request: &str) -> Option<usize> {
    let method = route.name.split(' ').next()?;
    let mut asked = path_segments(request).rev();
    let fits = route.segments().rev().all(|wanted| asked.next().is_some_and(|it| wanted.is_none_or(|word| word == it)));
    (fits && (method == "ANY" || request.starts_with(method))).then(|| route.segments().flatten().count())
}

/// A test that declares a route and requests it has an application of its own.
fn belongs_to_another_test(facts: &FileFacts, route: &Route, request_line: u32) -> bool {
    let requesters = facts.requests.iter().map(|request| facts.def(request.owner));
    requesters
        .map(|def| def.start_line..=def.end_line)
        .any(|lines| lines.contains(&route.line) && !lines.contains(&request_line))
}

impl Resolver<'_> {
    pub(super) fn is_task_started_by(&self, function: &Function, method: Name) -> bool {
        let def = function.overloads[0].def;
        let is_decorated = self.def(def).contract.as_ref().is_some_and(|it| it.wrappers.is_some());
        is_decorated
            && self.file(def.file).language.family == "python"
            && (method.is_among(STARTS_WITH_ARGUMENTS) || method.is_among(STARTS_OTHERWISE))
    }

    /// For a callee such as `task.delay`: whether the call's arguments are the task's own.
    pub(super) fn task_start(&mut self, callee: ExprId) -> Option<bool> {
        let Expr::Member { of, name, .. } = self.expr(callee) else { return None };
        let Value::Function(function) = self.value(self.home.id, of) else { return None };
        self.is_task_started_by(&function, name).then(|| name.is_among(STARTS_WITH_ARGUMENTS))
    }

    /// Links a site to the functions that are stored under a name. `holder` is the type whose field that is.
    pub(super) fn link_subscribers(&mut self, site: &Site, channel: Name, holder: Option<DefRef>, rule: Rule) {
        let mut handlers = Vec::new();
        for file in self.posted(keys::channel(self.home.language.family, channel)).iter().map(|it| it.file) {
            if self.file(file).is_test && !self.home.is_test {
                continue;
            }
            for subscription in self.file(file).facts.subscriptions.iter().filter(|it| it.channel == channel) {
                if self.value(file, subscription.holder).class() == holder
                    && let Value::Function(function) = self.value(file, subscription.handler)
                {
                    let handler = self.symbol_behind(&function, function.overloads[0].def);
                    handlers.extend(handler.filter(|it| !handlers.contains(it)));
                }
                if handlers.len() > MAX_HANDLERS {
                    return;
                }
            }
        }
        handlers.into_iter().for_each(|handler| self.link_guess(site.owner, site.line, handler, rule));
    }

    pub(super) fn link_requests(&mut self) {
        let facts = &self.home.facts;
        for request in &facts.requests {
            // `app.get("/path", handler)` has the form of a request too.
            let mut declared = self.findings.routes.iter().map(|&(position, _)| &facts.routes[position as usize]);
            if declared.any(|route| route.line == request.line) {
                continue;
            }
            let mut found: Vec<(usize, DefRef)> = Vec::new();
            let mut files: Vec<FileId> = path_segments(&request.name)
                .flat_map(|word| self.posted(keys::route(word)))
                .map(|it| it.file)
                .collect();
            files.sort_by_key(|&id| &self.file(id).path);
            files.dedup();
            for file in files.into_iter().map(|id| self.project.file(id)) {
                for route in file.facts.routes.iter().filter(|_| !file.is_test || file.id == self.home.id) {
                    let Some(closeness) = closeness(route, &request.name).filter(|&it| it > 0) else { continue };
                    if file.is_test && belongs_to_another_test(facts, route, request.line) {
                        continue;
                    }
                    found.extend(self.handler_of(file.id, route).map(|handler| (closeness, handler)));
                }
            }
            let best = found.iter().map(|&(closeness, _)| closeness).max();
            found.retain(|&(closeness, handler)| Some(closeness) == best && handler.def != DefId::FILE);
            found.into_iter().for_each(|(_, it)| self.link_guess(request.owner, request.line, it, Rule::Request));
        }
    }

    fn link_guess(&mut self, from: DefId, line: u32, to: DefRef, rule: Rule) {
        if self.def(to).is(Flags::SYMBOL) {
            self.link(
                self.at_home(from),
                to,
                EdgeData { kind: EdgeKind::Calls, rule, line, dispatch: Dispatch::Exact },
            );
        }
    }
}
