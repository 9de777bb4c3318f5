//! What some libraries hand back, or call: stores, injected services and events.

use crate::extract::{Builder, Operand};
use crate::facts::{ExprId, Space};
use crate::syntax::Node;

/// Zustand's middleware, which takes the function that makes the state.
const MIDDLEWARE: [&str; 4] = ["persist", "devtools", "immer", "subscribeWithSelector"];

fn is_imported_from(call: Node<'_>, package: &str) -> bool {
    call.root().each("import_statement").filter_map(|it| it.get("source")).any(|it| it.unquoted().starts_with(package))
}

/// The value of a call of a library's function that returns something of the project's.
pub(super) fn result_of<'t>(b: &mut Builder<'t>, call: Node<'t>) -> Option<ExprId> {
    let function = call.get("function")?;
    // Zustand has `create<State>()(…)` too.
    let name = function.get("function").unwrap_or(function).text();
    let first = call.inside("arguments").next()?;
    Some(match name {
        "create" | "createStore" | "createWithEqualityFn" if is_imported_from(call, "zustand") => {
            zustand_store(b, first)?
        }
        "defineStore" => {
            let definition = call.inside("arguments").take(2).last();
            let from_setup = b.through_call(definition);
            let actions = b.access(definition, "actions", Space::VALUE);
            let store = b.first([from_setup, actions]);
            let of_type = b.type_of(store);
            b.signature::<ExprId>([], of_type)
        }
        "createSlice" => {
            let reducers = b.access(first, "reducers", Space::VALUE);
            b.container("__Slice", &[reducers])
        }
        _ if let Some(function) = function_behind(call) => function.id(),
        "defineAsyncComponent" => b.through_call(first),
        "lazy" | "React.lazy" | "dynamic" if first.text().contains("import(") => {
            let module = b.through_call(first);
            b.access(module, "default", Space::VALUE)
        }
        "inject" if first.kind() == "identifier" && is_imported_from(call, "@angular") => b.instance(first),
        _ => return None,
    })
}

/// The function that runs when a thunk or a selector of Redux is called, though with other arguments.
pub(super) fn function_behind(call: Node<'_>) -> Option<Node<'_>> {
    let is_maker = matches!(call.text_of("function"), "createAsyncThunk" | "createAppAsyncThunk" | "createSelector");
    call.inside("arguments").filter(|&it| is_maker && super::is_function(it)).last()
}

fn zustand_store<'t>(b: &mut Builder<'t>, argument: Node<'t>) -> Option<ExprId> {
    let unwrap = |it: &Node<'t>| it.inside("arguments").next().filter(|_| MIDDLEWARE.contains(&it.text_of("function")));
    let make_state = std::iter::successors(Some(argument), unwrap).last()?;
    let state = b.through_call(make_state);
    let of_type = b.type_of(state);
    let get = b.signature::<ExprId>([], of_type);
    let expected = b.signature([ExprId::UNKNOWN, get], ExprId::UNKNOWN);
    b.expect(make_state, expected);
    Some(b.container("__Store", &[state]))
}

/// `emitter.on("paid", handler)` and `emitter.emit("paid")`. The names that Node's own objects use say nothing.
pub(super) fn events<'t>(b: &mut Builder<'t>, call: Node<'t>) -> Option<()> {
    let verb = call.get("function")?.text_of("property");
    let subscribes = matches!(verb, "on" | "once" | "addListener" | "$on");
    let mut arguments = call.inside("arguments").filter(|_| subscribes || matches!(verb, "emit" | "$emit"));
    let is_own = |it: &&str| !matches!(*it, "error" | "data" | "end" | "close" | "change" | "message" | "exit");
    let event = Some(arguments.next().filter(|it| it.kind() == "string")?.unquoted()).filter(is_own)?;
    match subscribes {
        true => b.subscribe(event, arguments.next()?.id()),
        false => b.signal(call, event),
    }
    Some(())
}
