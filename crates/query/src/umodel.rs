//! A session's graph for UModel: an `entity_set` for each type of node, an `entity_set_link` for each kind of edge
//! between two of them, and the instances as `entities.json` and `relations.json`. The conversation is one more set.

use serde_json::{Value, json};
use sightline_model::text::one_line;
use sightline_model::{Graph, Message, Node, NodeId, NodeType, Projection, WholeCall};
use std::collections::{BTreeMap, BTreeSet, HashMap};

const DOMAIN: &str = "sightline";
/// What happened in a session stays true, so nothing is to expire: a hundred years.
const KEEP_ALIVE_SECONDS: i64 = 100 * 365 * 86_400;
const MESSAGE_SET: &str = "sightline.message";
const NAME_CHARACTERS: usize = 80;

/// A name and a type.
type Field = (&'static str, &'static str);

const MESSAGE_FIELDS: &[Field] = &[
    ("id", "string"),
    ("display_name", "string"),
    ("kind", "string"),
    ("turn", "integer"),
    ("after_step", "integer"),
    ("text", "string"),
];
const NODE_FIELDS: &[Field] = &[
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
    ("input", "string"),
    ("output", "string"),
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

/// Its path and its text.
fn entity_set(set: &str, fields: &[Field]) -> (String, String) {
    let fields: String =
        fields.iter().map(|(name, kind)| format!("    - name: {name}\n      type: {kind}\n")).collect();
    let keys = "  primary_key_fields:\n    - id\n  name_fields:\n    - display_name\n  id_generator: id\n";
    (format!("entity_set/{set}.yaml"), model("entity_set", set, &format!("  fields:\n{fields}{keys}")))
}

fn entity(set: &str, fields: &[Field], all: &Value) -> Value {
    let mut record: Value = fields.iter().filter_map(|(name, _)| Some((*name, all.get(name)?.clone()))).collect();
    record["__domain__"] = json!(DOMAIN);
    record["__entity_type__"] = json!(set);
    record["__entity_id__"] = all["id"].clone();
    record["__category__"] = json!("entity");
    record
}

fn node_entity(node: &Node, calls: &HashMap<u32, WholeCall>) -> Value {
    let mut all = json!(node);
    all["display_name"] = json!(node.name);
    let action = node.session.as_ref().filter(|_| node.kind.node_type() == NodeType::AgentAction);
    if let Some(call) = action.and_then(|facts| calls.get(&facts.step)) {
        all["input"] = json!(call.input);
        all["output"] = json!(call.output);
    }
    entity(&set_of(node), NODE_FIELDS, &all)
}

fn message_entity(projection: &Projection, message: &Message) -> Value {
    let mut all = json!(message);
    all["id"] = json!(NodeId::of(&["message", projection.id(), &message.number.to_string()]));
    all["display_name"] = json!(one_line(&message.text, NAME_CHARACTERS));
    entity(MESSAGE_SET, MESSAGE_FIELDS, &all)
}

/// Each file's text by its path. `calls` are by step.
pub fn files(projection: &Projection, graph: &Graph, calls: &HashMap<u32, WholeCall>) -> BTreeMap<String, String> {
    let seconds = |time: Option<i64>| time.map_or(jiff::Timestamp::now().as_second(), |it| it / 1000);
    let observed = |mut record: Value| {
        record["__method__"] = json!("Update");
        record["__keep_alive_seconds__"] = json!(KEEP_ALIVE_SECONDS);
        record["__first_observed_time__"] = json!(seconds(projection.summary.started));
        record["__last_observed_time__"] = json!(seconds(projection.summary.ended));
        record
    };
    let sets: HashMap<NodeId, String> = graph.nodes.iter().map(|node| (node.id, set_of(node))).collect();
    let set_names: BTreeSet<&String> = sets.values().collect();
    let mut files = BTreeMap::from([entity_set(MESSAGE_SET, MESSAGE_FIELDS)]);
    files.extend(set_names.into_iter().map(|set| entity_set(set, NODE_FIELDS)));
    let mut relations = Vec::new();
    for (edge, (from, to)) in
        graph.edges.iter().filter_map(|edge| Some((edge, sets.get(&edge.from).zip(sets.get(&edge.to))?)))
    {
        let kind = json!(edge.kind).as_str().unwrap_or_default().to_lowercase();
        let name = format!("{from}_{kind}_{to}");
        let end =
            |role: &str, set: &str| format!("  {role}:\n    domain: {DOMAIN}\n    kind: entity_set\n    name: {set}\n");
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
    let nodes = graph.nodes.iter().map(|node| node_entity(node, calls));
    let messages = projection.messages().iter().map(|message| message_entity(projection, message));
    files.insert("entities.json".into(), format!("{:#}\n", nodes.chain(messages).map(observed).collect::<Value>()));
    files.insert("relations.json".into(), format!("{:#}\n", Value::from(relations)));
    files
}
