//! Follows a session as the server and the browser do, and holds each result against a replay from the start.

use parking_lot::Mutex;
use sightline_capture::Assembler;
use sightline_code::CodeGraph;
use sightline_model::{CommitInfo, Projection, Repository, SessionSummary, Snapshot, Source, Step, Tree};
use sightline_trail::{BaseCache, Context, LookBack, Running, analyse};
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::Arc;

#[derive(Default)]
pub struct Follower {
    sources: Vec<Source>,
    assembler: Assembler,
    running: Running,
    server: Projection,
    /// It gets each delta as JSON.
    browser: Projection,
    contents: BTreeMap<String, Arc<str>>,
    look_back: LookBack,
    /// Those that the last analysis was given, and those that it found.
    kept_bases: Vec<Snapshot>,
    latest_bases: Vec<Snapshot>,
}

impl Follower {
    pub fn add(&mut self, source: Source) {
        self.sources.push(source.clone());
        self.assembler.add(source);
    }

    pub fn catch_up(&mut self, context: &Context<'_>) -> LookBack {
        self.kept_bases = std::mem::take(&mut self.latest_bases);
        let stored = context.repository.map(|checkout| WithStored { checkout, contents: &self.contents });
        let context =
            &Context { repository: stored.as_ref().map(|it| it as _), kept_bases: &self.kept_bases, ..*context };
        let mut analysis = self.running.analyse(&self.assembler.transcript(), context).unwrap();
        let repository = context.repository_id.clone();
        self.look_back = analysis.look_back;
        self.contents.append(&mut analysis.contents);
        self.latest_bases.clone_from(&analysis.snapshots);
        let revision = self.server.revision + 1;
        let delta = analysis.into_delta(&mut self.server, revision, repository, SessionSummary::default());
        self.browser.apply(serde_json::from_str(&serde_json::to_string(&delta).unwrap()).unwrap());
        self.server.apply(delta);
        self.look_back
    }

    pub fn assert_is_as_fresh(&mut self, context: &Context<'_>, place: &str) {
        let transcript = sightline_capture::transcript(&self.sources);
        assert_same(&self.assembler.transcript(), &transcript, place);
        let stored = context.repository.map(|checkout| WithStored { checkout, contents: &self.contents });
        let context =
            Context { repository: stored.as_ref().map(|it| it as _), kept_bases: &self.kept_bases, ..*context };
        let mut analysis = analyse(&transcript, &context).unwrap();
        let contents = std::mem::take(&mut analysis.contents);
        let fresh = super::projection_of(analysis);
        for (followed, side) in [(&self.server, "server"), (&self.browser, "browser")] {
            let place = format!("{place}, in the {side}, after {:?}", self.look_back);
            let told = |step: &Step| format!("{} (turn {}) {} {}\n", step.number, step.turn, step.sentence, step.note);
            let place = fresh.rows().map(told).chain([place]).collect::<String>();
            for (own, expected) in followed.steps().iter().zip(fresh.steps()) {
                assert_same(own, expected, &format!("{place}, step {}", own.row.number));
            }
            assert_same(&followed.messages(), &fresh.messages(), &place);
            assert_same(followed.report(), fresh.report(), &place);
            assert_same(&followed.summary, &fresh.summary, &place);
            for step in [fresh.last_step() / 2, fresh.last_step()] {
                assert_same(&followed.layer().graph(step), &fresh.layer().graph(step), &place);
            }
        }
        for (blob, text) in &contents {
            assert_eq!(self.contents.get(blob), Some(text), "{place}");
        }
    }
}

/// A base that was kept may have files that are in no commit.
struct WithStored<'a> {
    checkout: &'a dyn Repository,
    contents: &'a BTreeMap<String, Arc<str>>,
}

impl Repository for WithStored<'_> {
    fn blob(&self, id: &str) -> Option<Vec<u8>> {
        self.checkout.blob(id).or_else(|| Some(self.contents.get(id)?.as_bytes().to_vec()))
    }

    fn location(&self) -> Option<String> {
        self.checkout.location()
    }

    fn resolve(&self, rev: &str) -> Option<String> {
        self.checkout.resolve(rev)
    }

    fn commit_before(&self, time: i64) -> Option<String> {
        self.checkout.commit_before(time)
    }

    fn tree(&self, commit: &str) -> Option<Arc<Tree>> {
        self.checkout.tree(commit)
    }

    fn working_tree(&self) -> Option<Tree> {
        self.checkout.working_tree()
    }

    fn blob_ids(&self, commit: &str, paths: &[&str]) -> Vec<Option<String>> {
        self.checkout.blob_ids(commit, paths)
    }

    fn latest_candidates(&self, time: i64, branch: Option<&str>) -> Vec<CommitInfo> {
        self.checkout.latest_candidates(time, branch)
    }

    fn candidates(&self, time: Option<i64>, branch: Option<&str>, paths: &[&str]) -> Vec<CommitInfo> {
        self.checkout.candidates(time, branch, paths)
    }

    fn ignored(&self, paths: &[&str]) -> Vec<String> {
        self.checkout.ignored(paths)
    }
}

/// The values are long, so a failure shows just the lines that differ.
fn assert_same<T: PartialEq + Debug>(followed: &T, fresh: &T, place: &str) {
    if followed != fresh {
        let [followed, fresh] = [followed, fresh].map(|value| format!("{value:#?}"));
        let diff = similar::TextDiff::from_lines(&followed, &fresh).unified_diff().context_radius(8).to_string();
        panic!("{place}: following (-) and starting again (+) differ\n{diff:.4000}");
    }
}

/// Spares each replay from the start the parsing of a whole repository.
#[derive(Default)]
pub struct Graphs(Mutex<Vec<(Arc<Tree>, CodeGraph)>>);

impl BaseCache for Graphs {
    fn graph(&self, tree: &Arc<Tree>) -> Option<CodeGraph> {
        self.0.lock().iter().find(|(known, _)| known == tree).map(|(_, graph)| graph.clone())
    }

    fn keep_graph(&self, tree: &Arc<Tree>, graph: &CodeGraph) {
        self.0.lock().push((tree.clone(), graph.clone()));
    }
}
