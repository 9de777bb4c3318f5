//! What a node or an edge is.

use crate::spelled::spelled;
use serde::{Deserialize, Serialize};

/// In JSON it is the two fields `type` and `kind`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(with = "NodeKindFields"))]
#[serde(tag = "type", content = "kind")]
pub enum NodeKind {
    CodeEntity(SymbolKind),
    CodeChange(ChangeKind),
    AgentAction(ActionKind),
    ArchitecturalComponent(ComponentKind),
}

/// What a `NodeKind` is in JSON.
#[cfg(feature = "schema")]
#[derive(schemars::JsonSchema)]
#[expect(dead_code, reason = "it is here for its schema")]
struct NodeKindFields {
    r#type: NodeType,
    kind: String,
}

spelled! {
    pub enum NodeType {
        CodeEntity = "CodeEntity",
        CodeChange = "CodeChange",
        AgentAction = "AgentAction",
        ArchitecturalComponent = "ArchitecturalComponent",
    }
}

spelled! {
    #[derive(Default)]
    pub enum SymbolKind {
        #[default]
        File = "file",
        /// Also a struct, an interface, a trait or an enum.
        Class = "class",
        Function = "function",
        Method = "method",
        /// Something that the project depends on and does not contain.
        External = "external",
        Variable = "variable",
        Condition = "condition",
        /// A name in the agent's words that could not be resolved with confidence.
        Doubtful = "doubtful",
    }
}

spelled! {
    pub enum ChangeKind {
        Add = "ADD",
        Modify = "MODIFY",
        Delete = "DELETE",
    }
}

spelled! {
    #[derive(Default)]
    pub enum ActionKind {
        Analyze = "ANALYZE",
        Search = "SEARCH",
        Refactor = "REFACTOR",
        Fix = "FIX",
        Edit = "EDIT",
        Test = "TEST",
        #[default]
        Run = "RUN",
    }
}

spelled! {
    pub enum ComponentKind {
        Module = "module",
        Service = "service",
        Endpoint = "endpoint",
    }
}

spelled! {
    /// What produced a component.
    pub enum ComponentRule {
        Folder = "folder",
        Manifest = "manifest",
        Cluster = "cluster",
        Route = "route",
        /// The repository's own file of rules.
        RulesFile = "sightline.toml",
    }
}

spelled! {
    pub enum EdgeKind {
        Contains = "CONTAINS",
        DependsOn = "DEPENDS_ON",
        Calls = "CALLS",
        /// A function or type used as a value: passed, stored or built.
        References = "REFERENCES",
        Implements = "IMPLEMENTS",
        BelongsTo = "BELONGS_TO",
        /// From a variable to the variable, condition or callee that its value goes into.
        FlowsTo = "FLOWS_TO",
        Targets = "TARGETS",
        LeadsTo = "LEADS_TO",
        Mentions = "MENTIONS",
        /// From a renamed or moved symbol to what it was before.
        Follows = "FOLLOWS",
    }
}

impl Default for NodeKind {
    fn default() -> Self {
        SymbolKind::default().into()
    }
}

impl From<SymbolKind> for NodeKind {
    fn from(kind: SymbolKind) -> Self {
        Self::CodeEntity(kind)
    }
}

impl PartialEq<SymbolKind> for NodeKind {
    fn eq(&self, kind: &SymbolKind) -> bool {
        self.symbol() == Some(*kind)
    }
}

impl NodeKind {
    pub fn parse(node_type: NodeType, kind: &str) -> Result<Self, crate::UnknownWord> {
        Ok(match node_type {
            NodeType::CodeEntity => Self::CodeEntity(kind.parse()?),
            NodeType::CodeChange => Self::CodeChange(kind.parse()?),
            NodeType::AgentAction => Self::AgentAction(kind.parse()?),
            NodeType::ArchitecturalComponent => Self::ArchitecturalComponent(kind.parse()?),
        })
    }

    pub fn node_type(self) -> NodeType {
        match self {
            Self::CodeEntity(_) => NodeType::CodeEntity,
            Self::CodeChange(_) => NodeType::CodeChange,
            Self::AgentAction(_) => NodeType::AgentAction,
            Self::ArchitecturalComponent(_) => NodeType::ArchitecturalComponent,
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::CodeEntity(kind) => kind.as_str(),
            Self::CodeChange(kind) => kind.as_str(),
            Self::AgentAction(kind) => kind.as_str(),
            Self::ArchitecturalComponent(kind) => kind.as_str(),
        }
    }

    /// `None` for a node that is no code.
    pub fn symbol(self) -> Option<SymbolKind> {
        if let Self::CodeEntity(kind) = self { Some(kind) } else { None }
    }
}

impl SymbolKind {
    pub fn is_callable(self) -> bool {
        matches!(self, Self::Function | Self::Method)
    }
}

impl ChangeKind {
    pub fn past_tense(self) -> &'static str {
        match self {
            Self::Add => "Added",
            Self::Modify => "Changed",
            Self::Delete => "Deleted",
        }
    }
}

impl ActionKind {
    pub fn is_edit(self) -> bool {
        matches!(self, Self::Refactor | Self::Fix | Self::Edit)
    }
}
