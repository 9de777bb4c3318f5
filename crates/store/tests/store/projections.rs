use crate::{Database, record};
use sightline_model::*;
use sightline_store::Writes;
use std::collections::BTreeSet;
use std::sync::Arc;

const VERSION: i32 = 1;

fn id(symbol: u32) -> NodeId {
    NodeId::of(&[&symbol.to_string()])
}

fn node(symbol: u32, step: u32, attention: Attention) -> Arc<Node> {
    Arc::new(Node {
        id: id(symbol),
        kind: SymbolKind::Function.into(),
        name: format!("f{symbol}"),
        qualified_name: format!("m.f{symbol}"),
        path: Some("m.py".into()),
        session: Some(SessionFacts { step, attention: Some(attention), ..SessionFacts::default() }.into()),
        ..Node::default()
    })
}

fn call(caller: u32, callee: u32, line: u32) -> Arc<Edge> {
    Arc::new(Edge { line: Some(line), ..Edge::exact(EdgeKind::Calls, id(caller), id(callee), "same file") })
}

fn step(number: u32, mut graph: GraphChange) -> Arc<ProjectedStep> {
    graph.nodes.sort_by_key(|node| node.id);
    graph.edges.sort_by_key(|edge| edge.key());
    Arc::new(ProjectedStep { row: Step { number, ..Step::default() }, graph, ..ProjectedStep::default() })
}

/// Takes the session's projection to these steps, in memory and in the store.
async fn advance(
    database: &Database,
    session: &str,
    projection: &mut Projection,
    steps: &[Arc<ProjectedStep>],
) -> sightline_store::Result<()> {
    let report = Report { title: format!("{} steps", steps.len()), ..Report::default() };
    let delta = Delta {
        revision: projection.revision + 1,
        repository: "repository".into(),
        summary: SessionSummary { id: session.into(), steps: steps.len() as u32, ..SessionSummary::default() },
        steps: steps.iter().filter(|step| projection.step(step.row.number) != Some(step)).cloned().collect(),
        messages: Default::default(),
        report: ReportChange::Patch(ReportPatch::between(projection.report(), report).into()),
    };
    let claim = database.store.claim(&session.into()).await?.unwrap();
    let writes = Writes::applying(projection, delta, &claim)?;
    database.store.write(claim, VERSION, projection, &[], &writes).await
}

/// A step that alters a few of six symbols and the calls between them, after `earlier`.
fn random_step(random: &mut fastrand::Rng, earlier: &[Arc<ProjectedStep>]) -> Arc<ProjectedStep> {
    let number = earlier.len() as u32 + 1;
    let mut open = BTreeSet::new();
    for step in earlier {
        open.retain(|key| !step.graph.removed_edges.contains(key));
        open.extend(step.graph.edges.iter().map(|edge| edge.key()));
    }
    let symbols: BTreeSet<u32> = (0..3).map(|_| random.u32(0..6)).collect();
    let nodes = symbols.iter().map(|&symbol| node(symbol, number, random.choice(Attention::ALL).unwrap())).collect();
    let edges: Vec<_> = symbols.iter().map(|&symbol| call(symbol, random.u32(0..3), random.u32(1..3))).collect();
    let removed_edges =
        open.into_iter().filter(|key| random.u8(0..4) == 0 && edges.iter().all(|it| it.key() != *key)).collect();
    step(number, GraphChange { nodes, edges, removed_edges })
}

#[tokio::test]
async fn the_stored_projection_follows_any_deltas() {
    let database = Database::start().await;
    database.append("s", &[record(1)]).await;
    let mut random = fastrand::Rng::with_seed(1);
    let mut projection = Projection::default();
    let mut steps = Vec::new();
    for round in 0..60 {
        if random.u8(0..3) == 0 {
            steps.truncate(random.usize(0..=steps.len()));
        }
        for _ in 0..random.u8(0..4) {
            steps.push(random_step(&mut random, &steps));
        }
        advance(&database, "s", &mut projection, &steps).await.unwrap();

        let stored = database.store.projection(&"s".into(), sightline_store::Loaded::Whole).await.unwrap();
        assert_eq!(stored.steps(), steps, "round {round}");
        assert_eq!(stored.report(), projection.report(), "round {round}");
        let symbols: Vec<NodeId> = (0..6).map(id).collect();
        let mut touches: Vec<Touch> =
            database.store.touches(VERSION, &symbols).await.unwrap().into_iter().map(|it| it.1).collect();
        touches.sort_by(|a, b| a.symbol.name.cmp(&b.symbol.name));
        assert_eq!(touches, symbols.iter().filter_map(|&id| projection.touch(id)).collect::<Vec<_>>(), "round {round}");
    }
}

#[tokio::test]
async fn callers_and_changers_are_found_across_sessions_within_a_scope() {
    let database = Database::start().await;
    for (session, caller, attention) in [("one", 1, Attention::Edited), ("two", 2, Attention::Read)] {
        database.append(session, &[record(1)]).await;
        let nodes = vec![node(0, 1, attention), node(caller, 1, Attention::Unseen)];
        let steps = [step(1, GraphChange { nodes, edges: vec![call(caller, 0, 9)], removed_edges: Vec::new() })];
        advance(&database, session, &mut Projection::default(), &steps).await.unwrap();
    }
    let calls = database.store.calls_to(VERSION, &[id(0)]).await.unwrap();
    let callers: BTreeSet<_> = calls.iter().map(|call| (call.session.as_str(), call.caller.name.as_str())).collect();
    assert_eq!(callers, [("one", "m.f1"), ("two", "m.f2")].into());
    let touches = database.store.touches(VERSION, &[id(0)]).await.unwrap();
    let changers = touches.iter().filter(|(_, touch)| touch.attention == Attention::Edited);
    assert_eq!(changers.map(|(session, _)| session.id.as_str()).collect::<Vec<_>>(), ["one"]);

    let outsider = database.store.confined_to(&["another".into()]);
    assert_eq!(outsider.calls_to(VERSION, &[id(0)]).await.unwrap(), []);
    assert_eq!(outsider.touches(VERSION, &[id(0)]).await.unwrap(), []);

    database.store.delete_sessions("owner", &["one".into(), "two".into()]).await.unwrap();
    let rows = "SELECT (SELECT count(*) FROM nodes) + (SELECT count(*) FROM edges) + (SELECT count(*) FROM steps)
        + (SELECT count(*) FROM touches) + (SELECT count(*) FROM report_parts) + (SELECT count(*) FROM record_ids)";
    assert_eq!(database.psql(rows), "0");
}

#[tokio::test]
async fn a_clash_of_keys_is_an_error_and_stores_nothing() {
    let database = Database::start().await;
    database.append("s", &[record(1)]).await;
    let first = step(1, GraphChange { nodes: vec![node(0, 1, Attention::Read)], ..GraphChange::default() });
    let second = step(2, GraphChange { nodes: vec![node(1, 2, Attention::Read)], ..GraphChange::default() });
    let mut projection = Projection::default();
    advance(&database, "s", &mut projection, std::slice::from_ref(&first)).await.unwrap();
    let mut outdated = projection.clone();
    outdated.revision += 10;
    advance(&database, "s", &mut projection, &[first.clone(), second.clone()]).await.unwrap();

    let error = advance(&database, "s", &mut outdated, &[first, second]).await.unwrap_err();
    assert!(error.to_string().contains("nodes_pkey"), "{error}");
    assert_eq!(database.store.head(&"s".into()).await.unwrap().revision, projection.revision);
}
