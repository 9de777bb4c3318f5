//! Node and relation types that users declare, and their instances. Both are stored as this JSON.

use crate::{NodeId, RepositoryId, Target};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct CustomType {
    pub name: String,
    #[serde(default)]
    pub is_relation: bool,
    #[serde(default)]
    pub properties: Vec<Property>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Property {
    pub name: String,
    #[serde(rename = "type")]
    pub value_type: ValueType,
    #[serde(default)]
    pub required: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ValueType {
    String,
    Integer,
    Number,
    Boolean,
    StringList,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Instance {
    #[serde(rename = "type")]
    pub type_name: String,
    /// What a node is known by among those of its type. A relation is known by its ends.
    #[serde(default)]
    pub name: String,
    #[serde(default)]
    pub properties: BTreeMap<String, Value>,
    /// A symbol as `NAME`, `PATH::NAME`, a path or an id; or a node as `TYPE:NAME`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
}

const MAX_PROPERTIES: usize = 100;
const MAX_INSTANCE_BYTES: usize = 20_000;

fn is_identifier(name: &str) -> bool {
    name.len() <= 64
        && name.starts_with(char::is_alphabetic)
        && name.chars().all(|it| it.is_alphanumeric() || it == '_')
}

impl ValueType {
    fn holds(self, value: &Value) -> Result<(), &'static str> {
        let (holds, wanted) = match self {
            Self::String => (value.is_string(), "a string"),
            Self::Integer => (value.is_i64(), "a whole number"),
            Self::Number => (value.is_number(), "a number"),
            Self::Boolean => (value.is_boolean(), "true or false"),
            Self::StringList => {
                (value.as_array().is_some_and(|items| items.iter().all(Value::is_string)), "a list of strings")
            }
        };
        if holds { Ok(()) } else { Err(wanted) }
    }
}

impl CustomType {
    /// `earlier` is the type that it replaces, whose instances have to stay valid.
    pub fn check(&self, earlier: Option<&Self>) -> Result<(), String> {
        let names = || self.properties.iter().map(|property| property.name.as_str());
        let is_relation_of_ours = self.name.parse::<crate::EdgeKind>().is_ok();
        if let Some(name) = names().chain([self.name.as_str()]).find(|name| !is_identifier(name)) {
            return Err(format!("`{name:.70}` must be a letter and then up to 63 letters, digits or underscores"));
        } else if is_relation_of_ours || self.name.parse::<crate::NodeType>().is_ok() {
            return Err(format!("`{}` is a built-in type", self.name));
        } else if self.properties.len() > MAX_PROPERTIES {
            return Err(format!("a type has at most {MAX_PROPERTIES} properties"));
        } else if let Some(name) = names().find(|&name| names().filter(|&it| it == name).count() > 1) {
            return Err(format!("the property `{name}` is declared twice"));
        }
        let Some(earlier) = earlier else { return Ok(()) };
        let is_kept =
            |old: &&Property| self.properties.iter().any(|it| (&it.name, it.value_type) == (&old.name, old.value_type));
        let is_stricter = |new: &&Property| new.required && !earlier.properties.contains(new);
        match earlier.properties.iter().find(|old| !is_kept(old)).or(self.properties.iter().find(is_stricter)) {
            _ if earlier.is_relation != self.is_relation => {
                Err(format!("`{}` cannot change between node and relation", self.name))
            }
            Some(property) => Err(format!(
                "`{}` exists, so `{}` cannot be dropped, retyped or made required",
                self.name, property.name
            )),
            None => Ok(()),
        }
    }
}

impl Instance {
    pub fn id(&self, repository: &RepositoryId) -> NodeId {
        let ends = [&self.from, &self.to].map(|end| end.as_deref().unwrap_or_default());
        NodeId::of(&["instance", repository, &self.type_name, &self.name, ends[0], ends[1]])
    }

    /// How a relation names this node.
    pub fn spelling(&self) -> String {
        format!("{}:{}", self.type_name, self.name)
    }

    /// Whether one of a relation's ends stands for a symbol.
    pub fn end_means(end: &str, symbol: &Target) -> bool {
        let name = end.strip_prefix(&symbol.path).and_then(|rest| rest.strip_prefix("::")).unwrap_or(end);
        name == symbol.name || end.parse() == Ok(symbol.id)
    }

    pub fn check(&self, types: &[CustomType]) -> Result<(), String> {
        let name = &self.type_name;
        let declared = types
            .iter()
            .find(|it| it.name == *name)
            .ok_or_else(|| format!("no type is called `{name:.70}`; declare it first"))?;
        let written = serde_json::to_string(self).unwrap_or_default();
        match (declared.is_relation, &self.from, &self.to) {
            _ if written.len() > MAX_INSTANCE_BYTES => {
                return Err(format!("an instance is at most {MAX_INSTANCE_BYTES} bytes"));
            }
            _ if written.contains("\\u0000") => return Err("an instance cannot hold a NUL".into()),
            (true, Some(_), Some(_)) => {}
            (true, ..) => return Err(format!("`{name}` is a relation, and needs `from` and `to`")),
            (false, None, None) if !self.name.trim().is_empty() => {}
            (false, ..) => return Err(format!("`{name}` is a node, and needs a `name` and no ends")),
        }
        if let Some(unknown) = self.properties.keys().find(|&key| declared.properties.iter().all(|it| it.name != *key))
        {
            return Err(format!("`{name}` has no property `{unknown:.70}`"));
        }
        declared.properties.iter().try_for_each(|Property { name: property, value_type, required }| {
            match self.properties.get(property).filter(|value| !value.is_null()) {
                Some(value) => value_type
                    .holds(value)
                    .map_err(|wanted| format!("the property `{property}` of `{name}` must be {wanted}")),
                None if *required => Err(format!("the property `{property}` of `{name}` is required")),
                None => Ok(()),
            }
        })
    }
}
