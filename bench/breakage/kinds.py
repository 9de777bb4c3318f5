"""The kinds of change, and those of them that are written alike in every language."""

from enum import Enum
from random import Random

from breakage.edits import Edit, insert, replace
from breakage.language import Change, Language
from breakage.syntax import Function, Parameter, descendants, part, text


class Aspect(Enum):
    """What a change can break."""

    NAME = "name"
    VISIBILITY = "visibility"
    ARITY = "arity"
    TYPES = "types"
    RESULTS = "results"
    INTERFACES = "interfaces"


KINDS = {
    "required parameter added": Aspect.ARITY,
    "parameter removed": Aspect.ARITY,
    "optional parameter added": Aspect.ARITY,
    "variadic parameter added": Aspect.ARITY,
    "parameter renamed": Aspect.ARITY,
    "default removed": Aspect.ARITY,
    "default added": Aspect.ARITY,
    "made keyword-only": Aspect.ARITY,
    "renamed": Aspect.NAME,
    "deleted": Aspect.NAME,
    "moved": Aspect.NAME,
    "moved and re-exported": Aspect.NAME,
    "visibility reduced": Aspect.VISIBILITY,
    "visibility widened": Aspect.VISIBILITY,
    "parameter type changed": Aspect.TYPES,
    "result count changed": Aspect.RESULTS,
    "made async": Aspect.RESULTS,
    "method added to an interface": Aspect.INTERFACES,
    # Calls of it break by their arity. The errors at its type count under interfaces, as they do for any kind.
    "implementing method changed": Aspect.ARITY,
}


def changes(language: Language) -> dict[str, Change]:
    def add_required(function: Function, _: Random) -> list[Edit]:
        texts = [it.text for it in function.parameters]
        texts.insert(len(required(function)), language.required_parameter.format("added"))
        return [function.with_parameters(texts)]

    def change_type(function: Function, random: Random) -> list[Edit]:
        plain = [it for it in function.parameters if it.type in language.other_types and not it.is_variadic]
        if not (plain := [it for it in plain if not it.is_optional]):
            return []
        old = random.choice(plain)
        # The name may contain the type's letters, so it is set aside.
        around = old.text.replace(old.type, "\0") if old.type not in old.name else ""
        return [function.with_parameter(old, around.replace("\0", language.other_types[old.type]))] if around else []

    common: dict[str, Change] = {
        "required parameter added": add_required,
        "implementing method changed": add_required,
        "parameter removed": remove_parameter,
        "parameter renamed": rename_parameter,
        "parameter type changed": change_type,
        "renamed": lambda function, _: [insert(it.path, it.name_node.end_byte, "2") for it in function.declarations],
        "deleted": lambda function, _: function.replaced_by(""),
    }
    for kind, parameter in [("optional", language.optional_parameter), ("variadic", language.variadic_parameter)]:
        if parameter:
            common[f"{kind} parameter added"] = appending(parameter)
    return common | language.changes()


def impossible_signature(language: Language, function: Function) -> list[Edit]:
    """No call has this many arguments, so the checker's errors show which calls it binds to the function."""
    added = [language.required_parameter.format(f"probe{number}") for number in range(24)]
    return [it.with_parameters(added + [old.text for old in it.parameters]) for it in function.declarations]


def required(function: Function) -> list[Parameter]:
    """Those before the first that is optional or variadic."""
    ends = [at for at, it in enumerate(function.parameters) if it.is_optional or it.is_variadic]
    return function.parameters[: min(ends, default=None)]


def appending(parameter: str) -> Change:
    def change(function: Function, _: Random) -> list[Edit]:
        if any(it.is_variadic for it in function.parameters):
            return []
        return [function.with_parameters([*(it.text for it in function.parameters), parameter])]

    return change


def remove_parameter(function: Function, random: Random) -> list[Edit]:
    # A bare `*` must keep something after it, and a `/` something before it.
    if not function.parameters or not all(it.name for it in function.parameters):
        return []
    return [function.with_parameter(random.choice(function.parameters))]


def rename_parameter(function: Function, random: Random) -> list[Edit]:
    plain = [it for it in function.parameters if it.name.isidentifier() and it.text.count(it.name) == 1]
    if not (plain := [it for it in plain if it.name != "_"]):
        return []
    old, body = random.choice(plain), part(function.node, "body")
    new = f"{old.name}2"
    uses = [it for it in descendants(body) if it.type == "identifier" and text(it) == old.name] if body else []
    variables = [
        it for it in uses if it.parent and it not in [part(it.parent, f) for f in ("name", "attribute", "field")]
    ]
    return [function.with_parameter(old, old.text.replace(old.name, new))] + [
        replace(function.path, it, new) for it in variables
    ]
