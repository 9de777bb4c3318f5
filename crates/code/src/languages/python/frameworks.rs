//! Celery's tasks, and signals as Django and blinker have them. A signal is known by its last name.

use super::last_name;
use crate::extract::Builder;
use crate::syntax::Node;

pub(super) fn signals<'t>(b: &mut Builder<'t>, call: Node<'t>) -> Option<()> {
    let verb = last_name(call);
    let object = call.get("function")?.get("object").filter(|it| it.kind() != "call" && it.text() != "self");
    let first = call.inside("arguments").next();
    match verb {
        "receiver" if call.parent().kind() == "decorator" => {
            let handler = call.parent().parent().get("definition")?;
            let signals = first.into_iter().chain(first?.children().filter(|it| it.parent().kind() == "list"));
            signals.map(last_name).filter(|it| !it.is_empty()).for_each(|signal| b.subscribe(signal, handler));
        }
        "connect" => b.subscribe(last_name(object?), first?),
        "send" | "send_robust" | "asend" => b.signal(call, last_name(object?)),
        _ => {}
    }
    Some(())
}

/// `@signal.connect`
pub(super) fn connecting_decorator<'t>(b: &mut Builder<'t>, decorator: Node<'t>, callee: Node<'t>) {
    if let Some(signal) = callee.get("object").filter(|_| last_name(callee) == "connect") {
        b.subscribe(last_name(signal), decorator.parent().get("definition"));
    }
}

/// Celery's `@task(bind=True)` passes the task itself as the first argument.
pub(super) fn binds_task(decorator: Node<'_>) -> bool {
    let binds = |argument: Node<'_>| argument.text_of("name") == "bind" && argument.text_of("value") == "True";
    last_name(decorator).ends_with("task") && decorator.inside("arguments").any(binds)
}
