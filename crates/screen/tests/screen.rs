//! The builders, on small projections that are written out here.

use sightline_model::*;
use sightline_screen::panels::Details;
use sightline_screen::*;
use std::collections::BTreeMap;
use std::sync::Arc;

fn id(name: &str) -> NodeId {
    NodeId::of(&[name])
}

fn selection(query: &str) -> Selection {
    let pairs = query.split('&').filter_map(|pair| pair.split_once('='));
    Selection::parse("s".into(), &pairs.map(|(key, value)| (key.into(), value.into())).collect::<BTreeMap<_, _>>())
}

fn function(name: &str) -> Arc<Node> {
    Arc::new(Node {
        id: id(name),
        kind: SymbolKind::Function.into(),
        qualified_name: name.into(),
        path: Some("cart.py".into()),
        confidence: 1.0,
        ..Node::default()
    })
}

/// A step that reads one function.
fn reading(number: u32, name: &str) -> ProjectedStep {
    let step = StepId::of(&"s".into(), &number.to_string());
    let targeting = Edge { step: Some(number), ..Edge::exact(EdgeKind::Targets, step.node(), id(name), "read") };
    let targets = vec![Target { id: id(name), name: name.into(), path: "cart.py".into() }];
    ProjectedStep {
        bulk: Default::default(),
        row: Step {
            number,
            id: step,
            kind: ActionKind::Analyze,
            sentence: format!("Read `{name}`"),
            ..Step::default()
        },
        time: None,
        detail: StepDetail { targets, ..StepDetail::default() },
        graph: GraphChange { nodes: vec![function(name)], edges: vec![Arc::new(targeting)], removed_edges: Vec::new() },
    }
}

fn delta(revision: i64, steps: Vec<ProjectedStep>) -> Delta {
    let summary = SessionSummary { steps: steps.last().map_or(0, |it| it.row.number), ..SessionSummary::default() };
    Delta { revision, summary, steps: steps.into_iter().map(Arc::new).collect(), ..Delta::default() }
}

/// 1,000 reads, of which the 400th fails and the 700th is an edit.
fn long_session() -> Delta {
    let mut steps: Vec<ProjectedStep> = (1..=1000).map(|number| reading(number, "total")).collect();
    steps[399].row.outcome = Outcome::Failed;
    steps[399].detail.output = "No such FILE: tax_rates.py".into();
    steps[699].row.kind = ActionKind::Edit;
    delta(1, steps)
}

fn outline(projection: &Projection, selection: &Selection) -> Outline {
    let kept = selection.settings.filter.apply(projection);
    Outline::new(projection, &Annotations::default(), selection, kept.as_deref(), None)
}

fn step_rows(outline: &Outline) -> Vec<u32> {
    let number = |row: &TimelineRow| if let RowContent::Step(step) = &row.content { Some(step.number) } else { None };
    outline.timeline.rows.iter().filter_map(number).collect()
}

fn scene(projection: &Projection, selection: &Selection) -> Scene {
    let annotations = Annotations::default();
    let view = View::new(projection, &annotations, selection).unwrap();
    view.scene(view.drawing(), view.session_details())
}

#[test]
fn every_key_of_an_address_comes_back_as_it_was() {
    let a = id("a");
    let b = id("b");
    let query = format!(
        "column-1=36&about=x&assume=delete&callers=all&commits=1&depth=3&direction=down&edge={a},{b}&entries=200&find=y\
         &focus={a}&layers=actions,components&mode=impact&open={b},column-1&panel=corrections&pin={a}&show=edits&shut={a}\
         &step=7&track={b}&turn=2&unfold=4,9&view=list"
    );
    assert_eq!(selection(&query).href(), format!("/sessions/s?{}", query.replace(',', "%2C")));
}

#[test]
fn a_mistyped_address_opens_the_overview() {
    assert_eq!(selection("step=0&focus=zz&mode=other&edge=1&depth=-1&token=secret&open=columnx"), selection(""));
}

#[test]
fn stepping_and_filtering_need_no_repository() {
    assert!(!selection("step=3&show=tests&find=x&depth=4&layers=actions&unfold=1&view=list").needs_repository());
    assert!(selection(&format!("focus={}", id("a"))).needs_repository());
}

#[test]
fn a_fold_never_hides_a_failure_or_the_selection() {
    let projection = Projection::from(long_session());
    assert_eq!(step_rows(&outline(&projection, &selection(""))), [400, 700]);

    let chosen = selection("step=900");
    let shown = outline(&projection, &chosen);
    assert!(step_rows(&shown).contains(&900) && shown.timeline.rows.len() <= 180);
    assert_eq!(shown.bars.len(), 200);
    assert_eq!(shown.bars.iter().filter(|&&tone| tone == Tone::Failed).count(), 1);

    let fold = Fold { kind: FoldKind::Looks, first: 701, last: 1000, edits: 0, is_open: true };
    assert_eq!(fold.toggled(&chosen), selection(""));
}

#[test]
fn leaving_a_short_fold_moves_neither_end_of_the_window() {
    let mut steps: Vec<ProjectedStep> = (1..=2000).map(|number| reading(number, "total")).collect();
    steps.iter_mut().skip(7).step_by(8).for_each(|step| step.row.kind = ActionKind::Edit);
    let projection = Projection::from(delta(1, steps));
    let ends = |query: &str| {
        let rows = outline(&projection, &selection(query)).timeline.rows;
        [rows.first(), rows.last()].map(|row| row.unwrap().content.clone())
    };
    assert_eq!(ends("step=999"), ends("step=1000"));
}

#[test]
fn moves_follow_the_filter() {
    let projection = Projection::from(long_session());
    let moves = |query: &str| outline(&projection, &selection(query)).moves;
    assert_eq!(
        moves("step=1000"),
        Moves { next: None, previous: Some(999), next_edit: None, previous_edit: Some(700) }
    );
    assert_eq!(moves("show=failures").next, Some(400));
    assert_eq!(step_rows(&outline(&projection, &selection("find=file Tax"))), [400]);
    assert_eq!(moves("find=file&show=edits").next, None);
}

#[test]
fn a_step_shows_the_graph_as_it_stood_with_crowds_bundled() {
    let mut second = reading(2, "total");
    for caller in (0..30).map(|number| format!("use_{number}")) {
        second.graph.nodes.push(function(&caller));
        second.graph.edges.push(Arc::new(Edge::exact(EdgeKind::Calls, id(&caller), id("total"), "call")));
    }
    let projection = Projection::from(delta(1, vec![reading(1, "total"), second]));
    let labels = |query: &str| -> Vec<String> {
        scene(&projection, &selection(query)).drawing.nodes.into_iter().map(|node| node.label).collect()
    };
    assert_eq!(labels("step=1"), ["cart.py", "total"]);
    assert!(labels("step=2").contains(&"20 more callers +".into()));
    assert!(labels("step=2&open=column-1").contains(&"use_29".into()));
    assert!(matches!(scene(&projection, &selection("step=2")).details, Details::Step(panel) if panel.step.number == 2));

    let missing = View::new(&projection, &Annotations::default(), &selection("step=3")).err().unwrap();
    assert_eq!(missing.to_string(), "there is no step 3: the session has 2");
}

#[test]
fn a_step_and_its_symbol_light_each_other() {
    let projection = Projection::from(delta(1, vec![reading(1, "total"), reading(2, "tax"), reading(3, "total")]));
    let by_step = Lit::by(Pointed::Step(2), &projection);
    assert!(by_step.has(Pointed::Node(id("tax"))) && !by_step.has(Pointed::Node(id("total"))));
    assert_eq!(Lit::by(Pointed::Node(id("total")), &projection).steps, [1, 3]);
}

#[test]
fn a_replica_equals_the_projection_after_a_stream_that_broke() {
    let start = || Feed::Annotations(Box::default());
    let broken = Feed::carrying(Arc::new(long_session())).into_iter().take(3);
    let mut replica = Replica::default();
    assert!([start()].into_iter().chain(broken).all(|message| !replica.take(message)));
    assert_eq!(replica.revision(), 0);

    let later = delta(2, vec![reading(1001, "tax")]);
    let whole = [long_session(), later.clone()].into_iter().flat_map(|it| Feed::carrying(Arc::new(it)));
    for message in [start()].into_iter().chain(whole) {
        replica.take(serde_json::from_str(&serde_json::to_string(&message).unwrap()).unwrap());
    }
    let mut wanted = Projection::from(long_session());
    wanted.apply(later);
    assert_eq!(replica.revision(), 2);
    assert_eq!(replica.projection.unwrap().steps(), wanted.steps());
}
