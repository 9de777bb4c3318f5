//! Functions that run without being called by name: callbacks, subscribers, and the handlers of requests.

use super::{Builder, HTTP_METHODS, Operand};
use crate::facts::{ExprId, Request, SiteKind, Subscription};
use crate::name::Name;
use crate::syntax::Node;
use rustc_hash::FxHashSet;
use std::sync::LazyLock;

/// Functions of standard libraries and common frameworks that call a function among their arguments.
static CALLERS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
    let of_collections = "map flatMap flat_map filter filter_map mapNotNull forEach for_each reduce fold find \
        findIndex findLast find_map find_if some every any all anyMatch allMatch noneMatch removeIf retain sort sorted toSorted \
        sort_by sort_by_key sortBy sortedBy comparing min max min_by_key max_by_key groupBy groupby groupingBy starmap \
        takewhile dropwhile apply applymap transform qsort bsearch array_map array_filter array_reduce array_walk usort uasort \
        Select SelectMany Where Any All OrderBy GroupBy ForEach SortFunc IndexFunc ContainsFunc Walk WalkDir";
    let of_results = "then catch finally and_then or_else map_err map_or unwrap_or_else is_some_and ifPresent let also";
    let of_schedulers = "setTimeout setInterval setImmediate queueMicrotask nextTick requestAnimationFrame Thread \
        Process submit spawn spawn_blocking run_in_executor to_thread add_task enqueue pthread_create AfterFunc \
        call_user_func call_user_func_array on_commit";
    let of_frameworks = "addEventListener subscribe on once useEffect useMemo useSelector useAppSelector computed \
        watchEffect onMounted onMount Depends";
    [of_collections, of_results, of_schedulers, of_frameworks].into_iter().flat_map(str::split_whitespace).collect()
});

const CALLBACK_KEYWORDS: [&str; 8] = ["key", "target", "func", "fn", "f", "function", "callback", "dependency"];

fn is_argument_list(node: Node<'_>) -> bool {
    matches!(node.kind(), "arguments" | "argument_list" | "value_arguments")
}

/// Whether a name that is mentioned is an argument of one of `CALLERS`, or a JSX element's handler.
pub(super) fn is_callback(name: Node<'_>) -> bool {
    let is_collection = |it: &Node<'_>| matches!(it.kind(), "array" | "object" | "list" | "tuple" | "pair" | "set");
    // PHP names a method by a string in an array.
    let is_wrapper = |it: &Node<'_>| matches!(it.kind(), "string" | "array_element_initializer");
    // A query's `filter(owner=user)` names a column.
    let names_data =
        |it: &Node<'_>| it.kind() == "keyword_argument" && !CALLBACK_KEYWORDS.contains(&it.text_of("name"));
    if name.ancestors().take(2).any(|it| names_data(&it)) {
        return false;
    }
    let mut holders = name.ancestors().skip_while(is_wrapper).take(3).take_while(|it| !is_collection(it));
    match holders.find(|&it| is_argument_list(it) || it.kind() == "jsx_attribute") {
        Some(attribute) if attribute.kind() == "jsx_attribute" => attribute.text().starts_with("on"),
        Some(list) => list.preceding().take(2).find(|it| it.is_leaf()).is_some_and(|it| CALLERS.contains(it.text())),
        None => false,
    }
}

/// The text of a string or a sum of them, with `*` for whatever is computed.
fn template_of(value: Node<'_>) -> String {
    let mut template = String::new();
    let mut read_until = 0;
    for node in std::iter::once(value).chain(value.descendants()).filter(|it| it.is_named()) {
        let kind = node.kind();
        if node.index < read_until {
            continue;
        } else if kind.ends_with("_content") || kind == "string_fragment" {
            template += node.text();
        } else if kind == "string" && node.is_leaf() {
            template += node.unquoted();
        } else if kind.contains("string") || kind.starts_with("binary_") || kind.contains("argument") {
            continue;
        } else {
            template.push('*');
        }
        read_until = node.after();
    }
    template
}

/// `None` for text that is no path, and for the address of another machine.
fn local_path(address: &str) -> Option<&str> {
    let address = address.split(['?', '#']).next()?;
    let path = match address.split_once("://") {
        Some((_, rest)) if ["localhost", "127.0.0.1", "*"].iter().any(|host| rest.starts_with(host)) => {
            &rest[rest.find('/')?..]
        }
        _ => address.trim_start_matches('*'),
    };
    (path.starts_with('/') && !path.contains(' ')).then_some(path)
}

impl<'t> Builder<'t> {
    /// `channel` is a signal's or an event's name.
    pub fn subscribe(&mut self, channel: &str, handler: impl Operand) {
        self.store_in_field(ExprId::UNKNOWN, &format!("<{channel}>"), handler);
    }

    pub fn signal(&mut self, at: Node<'t>, channel: &str) {
        self.site_named(SiteKind::Signal, at, &format!("<{channel}>"), ExprId::UNKNOWN);
    }

    /// Notes a value that is put in an object's field, in case it is a function.
    pub fn store_in_field(&mut self, holder: impl Operand, field: &str, value: impl Operand) {
        let subscription = Subscription { channel: Name::of(field), holder: holder.id(), handler: value.id() };
        self.facts.subscriptions.push(subscription);
    }

    /// Notes `fetch("/orders")`, `client.post("/orders")` and their like.
    pub(super) fn note_request(&mut self, name: Node<'t>, call: ExprId) -> Option<()> {
        let verb = ["Async", "Json"].iter().fold(name.text(), |verb, ending| verb.strip_suffix(ending).unwrap_or(verb));
        let is_fetch = matches!(verb, "fetch" | "$fetch" | "useFetch");
        let method = HTTP_METHODS.into_iter().find(|it| it.eq_ignore_ascii_case(verb)).or(is_fetch.then_some("get"))?;
        let call = (call.0 < self.tree.len()).then(|| self.tree.node(call.0))?;
        let list = call.children().chain(call.within("call_suffix")).find(|&it| is_argument_list(it))?;
        let address = template_of(list.first().filter(|it| it.text().contains('/'))?);
        let options = list.children().skip(1).flat_map(Node::children).filter(|_| is_fetch);
        let stated = options.filter(|it| it.text_of("key") == "method").find_map(|it| it.get("value"));
        let method = stated.map_or(method, Node::unquoted).to_uppercase();
        self.facts.requests.push(Request {
            owner: self.facts.enclosing_symbol(self.current()),
            name: format!("{method} {}", local_path(&address)?).into(),
            line: call.line(),
        });
        Some(())
    }
}
