//! Calls that cannot work: to a name that is gone, or with arguments that the target does not take.
//! Where the syntax leaves doubt, nothing is reported.

use super::{CallerLink, Symbol};
use crate::content::Body;
use crate::facts::Flags;
use crate::name::Name;
use crate::resolve::{Rule, missing::missing_names};
use crate::syntax::{Node, Tree};
use sightline_model::text::count;

#[derive(Default)]
struct Signature {
    /// Without the receiver. Names are known for Python alone.
    parameters: Vec<Parameter>,
    takes_more: bool,
    takes_any_keyword: bool,
}

struct Parameter {
    name: String,
    is_required: bool,
    by_position: bool,
    by_name: bool,
}

struct Call<'t> {
    line: u32,
    name: &'t str,
    positional: usize,
    keywords: Vec<&'t str>,
    /// It passes a number of values that the source does not show.
    spreads: bool,
}

impl<'g> Symbol<'g> {
    /// For a file: the lines that use one of these names where it does not exist, and whether each is an import.
    pub fn missing_uses<'n>(self, names: &[&'n str]) -> Vec<(u32, &'n str, bool)> {
        let may_be_in_a_skipped_file = |name: Name| {
            self.graph.project.files().any(|file| match &file.body {
                Body::Skipped { words, .. } if file.language.family == self.file.language.family => {
                    file.language.rules.files_share_modules && words.as_ref().is_none_or(|it| it.contains(&name))
                }
                _ => false,
            })
        };
        let wanted = |(line, missing, is_import)| {
            let name = names.iter().find(|name| Name::of(name) == missing)?;
            (!may_be_in_a_skipped_file(missing)).then_some((line, *name, is_import))
        };
        let mut uses: Vec<_> = missing_names(&self.graph.project, self.file).into_iter().filter_map(wanted).collect();
        uses.sort_unstable();
        uses.dedup_by_key(|(line, name, _)| (*line, *name));
        uses
    }

    /// The lines of a link on which the arguments do not fit, each with what is wrong, such as "lacks `rate`".
    /// The texts are those of this symbol's file and of the caller's.
    pub fn misfits(self, text: &str, link: &CallerLink<'g>, caller_text: &str) -> Vec<(u32, String)> {
        let language = link.caller.file.language;
        // JavaScript takes any number of arguments.
        let is_checked = |it: Self| {
            language.family != "typescript"
                || [".ts", ".tsx", ".mts", ".cts"].iter().any(|end| it.path().ends_with(end))
        };
        let is_direct = link.through.is_none() && !link.rule.is_dynamic() && link.rule != Rule::Property;
        let can_tell = self.facts().kind.is_callable() && language.rules.resolved_in_depth && is_direct;
        if !can_tell || !is_checked(self) || !is_checked(link.caller) {
            return Vec::new();
        }
        let (Some(signature), Ok(tree)) =
            (self.signature_in(text), Tree::parse(language.grammar(), caller_text, language.embedded))
        else {
            return Vec::new();
        };
        let (links, aliases) = (link.caller.outgoing(), aliases(&tree));
        let mut names = vec![self.name()];
        if self.facts().is(Flags::CONSTRUCTOR) {
            names.extend(self.parent().map(Symbol::name).into_iter().chain(["super", "this", "cls"]));
            // A subclass with no constructor of its own is built by this one.
            let subclasses = self.entry_points().into_iter().filter(|&it| it != self);
            names.extend(subclasses.map(Symbol::name));
        }
        let means_it = |call: &Call<'_>| {
            names.contains(&call.name) || aliases.iter().any(|(of, alias)| *alias == call.name && names.contains(of))
        };
        let calls: Vec<Call<'_>> =
            tree.node(0).descendants().filter_map(|it| Call::of(it, language.family)).filter(means_it).collect();
        let fault = |&line: &u32| {
            let through_type =
                links.iter().any(|it| it.line == line && it.other == self && it.rule == Rule::StaticMember);
            let mut faults = calls.iter().filter(|call| call.line == line).map(|call| {
                let passes_receiver =
                    through_type && self.facts().is(Flags::EXPLICIT_RECEIVER) && call.name == self.name();
                signature.fault(call, usize::from(passes_receiver))
            });
            // Of several calls by one name on a line, any may be the one that the link means.
            let first = faults.next()??;
            faults.all(|it| it.is_some()).then_some((line, first))
        };
        link.lines.iter().filter_map(fault).collect()
    }

    fn signature_in(self, text: &str) -> Option<Signature> {
        let (def, language) = (self.facts(), self.file.language);
        if language.family == "python" {
            let tree = Tree::parse(language.grammar(), text, None).ok()?;
            let is_it = |it: &Node<'_>| {
                it.kind() == "function_definition" && it.line() >= def.start_line && it.text_of("name") == self.name()
            };
            let function = tree.node(0).descendants().find(is_it).filter(|it| it.line() <= def.end_line)?;
            let is_static =
                function.parent().children().any(|it| it.kind() == "decorator" && it.text().ends_with("staticmethod"));
            return Some(Signature::of_python(function, self.is_method() && !is_static));
        }
        // Overloads and twins for other platforms may take what this one does not.
        let mut twins =
            self.file.facts.defs.iter().filter(|it| it.qualified_name == def.qualified_name && it.kind == def.kind);
        let required = twins.clone().map(|it| it.required_params).min()?;
        let parameter = |position| Parameter {
            name: String::new(),
            is_required: position < u32::from(required),
            by_position: true,
            by_name: false,
        };
        Some(Signature {
            parameters: (0..twins.clone().map(|it| it.params.len).max()?).map(parameter).collect(),
            takes_more: twins.any(|it| it.is(Flags::VARIADIC)),
            takes_any_keyword: false,
        })
    }
}

/// Imports under another name: the original, and the alias.
fn aliases<'t>(tree: &'t Tree<'t>) -> Vec<(&'t str, &'t str)> {
    let alias =
        |node: Node<'t>| Some((last_name(node.get("name").or(node.get("path"))?).text(), node.get("alias")?.text()));
    tree.node(0).descendants().filter(|it| it.role() == "alias").filter_map(|it| alias(it.parent())).collect()
}

/// The `c` of `a.b.c`, `a::c` or `c<T>`.
fn last_name(mut node: Node<'_>) -> Node<'_> {
    loop {
        let inner = match node.kind() {
            "generic_function" | "generic_type" => node.first(),
            "dotted_name" | "scoped_type_identifier" => node.last(),
            _ => ["attribute", "property", "field", "name"].iter().find_map(|role| node.get(role)),
        };
        let Some(inner) = inner else { return node };
        node = inner;
    }
}

impl<'t> Call<'t> {
    fn of(list: Node<'t>, family: &str) -> Option<Self> {
        let call = Some(list.parent()).filter(|_| list.role() == "arguments")?;
        let name = last_name(["function", "constructor", "name", "type"].iter().find_map(|role| call.get(role))?);
        let mut found =
            Self { line: name.line(), name: name.text(), positional: 0, keywords: Vec::new(), spreads: false };
        match list.kind() {
            "generator_expression" => return Some(Self { positional: 1, ..found }),
            "arguments" | "argument_list" if !list.descendants().any(|it| it.kind() == "ERROR") => {}
            _ => return Some(Self { spreads: true, ..found }),
        }
        for argument in list.children() {
            match argument.kind() {
                "keyword_argument" => found.keywords.push(argument.text_of("name")),
                "list_splat" | "dictionary_splat" | "spread_element" | "variadic_argument" | "attribute_item" => {
                    found.spreads = true
                }
                _ => found.positional += 1,
            }
        }
        // In Go, one call's results can be all the arguments of another.
        found.spreads |= family == "go" && found.positional == 1 && list.has("call_expression");
        Some(found)
    }
}

impl Signature {
    fn of_python(function: Node<'_>, mut has_receiver: bool) -> Self {
        let (mut signature, mut by_position) = (Self::default(), true);
        for parameter in function.inside("parameters") {
            let target = if parameter.kind() == "typed_parameter" { parameter.first() } else { parameter.get("name") };
            let target = target.unwrap_or(parameter);
            match target.kind() {
                "positional_separator" => signature.parameters.iter_mut().for_each(|it| it.by_name = false),
                "keyword_separator" => by_position = false,
                "list_splat_pattern" => (signature.takes_more, by_position) = (true, false),
                "dictionary_splat_pattern" => signature.takes_any_keyword = true,
                _ if has_receiver => {}
                _ => signature.parameters.push(Parameter {
                    name: target.text().into(),
                    is_required: parameter.get("value").is_none(),
                    by_position,
                    by_name: true,
                }),
            }
            has_receiver = false;
        }
        signature
    }

    fn fault(&self, call: &Call<'_>, receivers: usize) -> Option<String> {
        let given = call.positional.checked_sub(receivers).filter(|_| !call.spreads)?;
        let is_named = |it: &Parameter| it.by_name && call.keywords.contains(&it.name.as_str());
        let (room, required) = (
            self.parameters.iter().filter(|it| it.by_position).count(),
            self.parameters.iter().filter(|it| it.is_required).count(),
        );
        let (filled, rest) = self.parameters.split_at(given.min(room));
        let is_unknown = |keyword: &&&str| !self.parameters.iter().any(|it| it.by_name && it.name == **keyword);
        if let Some(keyword) = call.keywords.iter().find(is_unknown).filter(|_| !self.takes_any_keyword) {
            Some(format!("passes `{keyword}`, which is not a parameter"))
        } else if given > room && !self.takes_more {
            Some(format!("passes {}, and there is room for {room}", count(given, "argument")))
        } else if let Some(twice) = filled.iter().find(|it| is_named(it)) {
            Some(format!("passes `{}` twice", twice.name))
        } else {
            rest.iter().find(|it| it.is_required && !is_named(it)).map(|lacking| match lacking.name.as_str() {
                "" => format!("passes {}, and needs {required}", count(given, "argument")),
                name => format!("lacks the required `{name}`"),
            })
        }
    }
}
