//! Types that Rust infers from what surrounds a value, or from its later use.

use crate::extract::{Builder, Operand};
use crate::facts::{ExprId, Space};
use crate::syntax::Node;

/// How many nodes after a `let` are searched.
const LOOK_AHEAD: usize = 2000;

/// Whether the prelude has the type, so that `Vec<_>` says less than the value that it is put on.
pub(super) fn is_described(of_type: Node<'_>) -> bool {
    let head = of_type.get("type").unwrap_or(of_type).text().rsplit("::").next().unwrap_or_default();
    matches!(
        head,
        "Vec" | "VecDeque" | "Option" | "Result" | "Box" | "_" | "HashSet" | "BTreeSet" | "HashMap" | "BTreeMap"
    )
}

/// For a call of `Default::default()`, the type that its place asks for.
pub(super) fn type_to_default<'t>(b: &mut Builder<'t>, call: Node<'t>) -> Option<ExprId> {
    let holder = Some(call.parent()).filter(|_| call.text_of("function") == "Default::default")?;
    let literal = holder.parent().parent().get("name");
    Some(match holder.kind() {
        "base_field_initializer" => literal.id(),
        "field_initializer" => {
            let field = b.access(literal, holder.text_of("field"), Space::FIELD);
            b.type_of(field)
        }
        "let_declaration" => holder.get("type")?.id(),
        "block" => holder.parent().get("return_type")?.id(),
        _ => return None,
    })
}

fn is_empty(value: Node<'_>) -> bool {
    let maker = value.get("function").map_or("", |it| it.text_of("name"));
    matches!(value.text(), "None" | "vec![]") || matches!(maker, "new" | "default" | "with_capacity")
}

/// What `let x;`, `let x = None;` or `let x = Vec::new();` holds, going by what is next put in it.
pub(super) fn from_later_use<'t>(b: &mut Builder<'t>, declaration: Node<'t>) -> Option<ExprId> {
    let name = declaration.text_of("pattern");
    let mut later = declaration.following().take(LOOK_AHEAD);
    let value = declaration.get("value");
    if value.is_none_or(|it| it.text() == "None") {
        let assignment = later.find(|it| it.kind() == "assignment_expression" && it.text_of("left") == name)?;
        return Some(assignment.get("right").id());
    }
    let made = value.filter(|&it| is_empty(it))?;
    made.get("function").and_then(|it| it.get("path")).is_none_or(is_described).then_some(())?;
    let adds = |method: Node<'t>| {
        method.text_of("value") == name && matches!(method.text_of("field"), "push" | "push_back" | "insert")
    };
    let addition = later.find(|it| it.kind() == "call_expression" && it.get("function").is_some_and(adds))?;
    let added: Vec<ExprId> = addition.inside("arguments").map(Operand::id).collect();
    Some(match made.text().contains("Map") {
        true => b.container("HashMap", &added),
        false => b.container("Vec", &[*added.last()?]),
    })
}
