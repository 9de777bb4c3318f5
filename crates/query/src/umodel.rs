//! A session's graph for UModel: an `entity_set` for each type of node, an `entity_set_link` for each kind of edge
//! between two of them, and the instances as `entities.json` and `relations.json`.

use serde_json::{Value, json};
use sightline_model::{Graph, Node, NodeId, NodeType};
use std::collections::{BTreeMap, HashMap};

const DOMAIN: &str = "sightline";
/// What happened in a session stays true, so nothing is to expire: a hundred years.
const KEEP_ALIVE_SECONDS: i64 = 100 * 365 * 86_400;
const FIELDS: [(&str, &str); 14] = [
    ("id", "string"),
    ("display_name", "string"),
    ("kind", "string"),
    ("qualified_name", "string"),
    ("path", "string"),
    ("start_line", "integer"),
    ("end_line", "integer"),
    ("confidence", "float"),
    ("signature", "string"),
    ("attention", "string"),
    ("step", "integer"),
    ("tool", "string"),
    ("intent", "string"),
    ("diff", "string"),
];

fn set_of(node: &Node) -> String {
    let name = match node.kind.node_type() {
        NodeType::CodeEntity => "code_entity",
        NodeType::CodeChange => "code_change",
        NodeType::AgentAction => "agent_action",
        NodeType::ArchitecturalComponent => "component",
    };
    format!("{DOMAIN}.{name}")
}

fn model(kind: &str, name: &str, spec: &str) -> String {
    format!(
        "kind: {kind}\nschema:\n  url: umodel.aliyun.com\n  version: v0.1.0\nmetadata:\n  name: {name}\n  domain: {DOMAIN}\n  display_name:\n    en_us: {name}\nspec:\n{spec}"
    )
}

/// Each file's text by its path. `period` is that of the session, in Unix seconds.
pub fn files(graph: &Graph, (first, last): (i64, i64)) -> BTreeMap<String, String> {
    let (sets, mut files): (HashMap<NodeId, String>, _) =
        (graph.nodes.iter().map(|node| (node.id, set_of(node))).collect(), BTreeMap::new());
    let observed = |mut record: Value| {
        (record["__method__"], record["__keep_alive_seconds__"]) = ("Update".into(), KEEP_ALIVE_SECONDS.into());
        (record["__first_observed_time__"], record["__last_observed_time__"]) = (first.into(), last.into());
        record
    };
    let entity = |node: &Node| {
        let mut all = json!(node);
        all["display_name"] = json!(node.name);
        let mut record: Value = FIELDS.iter().filter_map(|(name, _)| Some((*name, all.get(name)?.clone()))).collect();
        (record["__domain__"], record["__entity_type__"], record["__entity_id__"], record["__category__"]) =
            (json!(DOMAIN), json!(sets[&node.id]), json!(node.id), json!("entity"));
        observed(record)
    };
    let fields: String =
        FIELDS.iter().map(|(name, kind)| format!("    - name: {name}\n      type: {kind}\n")).collect();
    for set in sets.values() {
        let spec = format!(
            "  fields:\n{fields}  primary_key_fields:\n    - id\n  name_fields:\n    - display_name\n  id_generator: id\n"
        );
        files.entry(format!("entity_set/{set}.yaml")).or_insert_with(|| model("entity_set", set, &spec));
    }
    let mut relations = Vec::new();
    for (edge, (from, to)) in
        graph.edges.iter().filter_map(|edge| Some((edge, sets.get(&edge.from).zip(sets.get(&edge.to))?)))
    {
        let kind = json!(edge.kind).as_str().unwrap_or_default().to_lowercase();
        let (name, end) = (format!("{from}_{kind}_{to}"), |role: &str, set: &str| {
            format!("  {role}:\n    domain: {DOMAIN}\n    kind: entity_set\n    name: {set}\n")
        });
        let spec = format!("{}{}  entity_link_type: {kind}\n", end("src", from), end("dest", to));
        files
            .entry(format!("link/entity_set_link/{name}.yaml"))
            .or_insert_with(|| model("entity_set_link", &name, &spec));
        relations.push(observed(json!({
            "__src_domain__": DOMAIN, "__src_entity_type__": from, "__src_entity_id__": edge.from,
            "__dest_domain__": DOMAIN, "__dest_entity_type__": to, "__dest_entity_id__": edge.to,
            "__relation_type__": kind, "__category__": "entity_link", "reason": edge.reason, "confidence": edge.confidence,
        })));
    }
    files.insert("entities.json".into(), format!("{:#}\n", graph.nodes.iter().map(entity).collect::<Value>()));
    files.insert("relations.json".into(), format!("{:#}\n", Value::from(relations)));
    files
}
