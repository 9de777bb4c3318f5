//! Laravel's jobs. `SendMail::dispatch($id)` builds one with those arguments, and a worker later calls its `handle`.

use crate::extract::Builder;
use crate::syntax::Node;

const DISPATCHERS: [&str; 4] = ["dispatch", "dispatchSync", "dispatchNow", "dispatchAfterResponse"];

fn channel(class: &str) -> String {
    format!("job {}", class.rsplit('\\').next().unwrap_or(class))
}

/// Notes a call that starts a job, and says whether it also builds that job.
pub(super) fn start<'t>(b: &mut Builder<'t>, call: Node<'t>, name: Node<'t>) -> bool {
    if !DISPATCHERS.contains(&name.text()) {
        return false;
    }
    let first = call.within("arguments").next().and_then(Node::last);
    let built = first.filter(|it| it.kind() == "object_creation_expression").and_then(Node::first);
    let named = call.get("scope").filter(|it| matches!(it.kind(), "name" | "qualified_name"));
    for class in built.into_iter().chain(named) {
        b.signal(name, &channel(class.text()));
    }
    named.is_some()
}

pub(super) fn subscribe<'t>(b: &mut Builder<'t>, method: Node<'t>) {
    let class = b.def(b.current());
    if method.kind() == "method_declaration" && method.text_of("name") == "handle" {
        b.subscribe(&channel(&class.name), method);
    }
}
