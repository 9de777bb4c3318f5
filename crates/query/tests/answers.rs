//! The read side's answers about sessions that the write side has taken in, on a real Postgres.

use futures_util::StreamExt;
use serde_json::{Value, json};
use sightline_model::{Person, Projection, SessionId};
use sightline_query::live::{Clash, Live};
use sightline_query::{Error, Pace, Reader, View, graphql};
use sightline_store::{Cluster, Store};
use std::process::Command;
use tempfile::TempDir;

const CART: &str = "def total(items):\n    return sum(items)\n";
const CHECKOUT: &str = "from cart import total\n\n\ndef pay(items):\n    return total(items)\n";

/// A server without its HTTP, and a repository of two files.
struct Shop {
    reader: Reader,
    cluster: Cluster,
    code: TempDir,
    _data: TempDir,
}

impl Shop {
    async fn start() -> Self {
        let code = tempfile::tempdir().unwrap();
        std::fs::write(code.path().join("cart.py"), CART).unwrap();
        std::fs::write(code.path().join("checkout.py"), CHECKOUT).unwrap();
        for arguments in
            ["init -q", "add .", "-c user.name=a -c user.email=a@example.com -c commit.gpgsign=false commit -qm Start"]
        {
            assert!(
                Command::new("git").args(arguments.split(' ')).current_dir(code.path()).status().unwrap().success()
            );
        }
        let data = tempfile::tempdir().unwrap();
        let cluster = Cluster::start(data.path()).unwrap();
        Self { reader: Reader::new(Store::in_cluster(&cluster).await.unwrap(), false), cluster, code, _data: data }
    }

    async fn edit(&self, session: &str, seq: u32, path: &str, [old, new]: [&str; 2]) {
        let input = json!({"path": path, "old_string": old, "new_string": new});
        let event =
            json!({"session_id": session, "seq": seq, "cwd": self.code.path(), "tool_name": "edit", "input": input});
        self.reader.sessions.ingest().post_events(event.to_string()).await.unwrap();
        self.reader.summary(&session.into()).await.unwrap();
    }

    async fn ask(&self, query: &str) -> Value {
        let response = graphql::execute(&self.reader, query.into()).await;
        assert_eq!(response.errors, []);
        response.data.into_json().unwrap()
    }
}

impl Drop for Shop {
    fn drop(&mut self) {
        self.cluster.stop();
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_follower_that_applies_each_delta_has_the_session() {
    follow_at(Pace::OnceStored).await;
    follow_at(Pace::OnceMade).await;
}

async fn follow_at(pace: Pace) {
    let shop = Shop::start().await;
    let session = SessionId::from("s");
    shop.edit("s", 1, "cart.py", ["sum(items)", "sum(items) + 1"]).await;
    let mut deltas =
        Box::pin(shop.reader.follow(&session, 0, pace).await.unwrap().filter_map(async |update| update.delta()));
    let mut copy = Projection::default();
    copy.apply((*deltas.next().await.unwrap()).clone());

    // One at the end; then two before the follower looks again, of which one comes late.
    for edits in [&[(5, ["(items):", "(items, tax):"])][..], &[(6, ["+ 1", "+ tax"]), (3, ["sum(", "max("])]] {
        for &(seq, edit) in edits {
            shop.edit("s", seq, "cart.py", edit).await;
        }
        let own = shop.reader.open(&session).await.unwrap();
        while copy.revision < own.revision {
            copy.apply((*deltas.next().await.unwrap()).clone());
        }
        assert_eq!(copy.steps(), own.steps());
        assert_eq!(copy.report(), &shop.reader.report(&session).await.unwrap());
    }
    assert_eq!(copy.last_step(), 4);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_code_at_a_step_is_the_same_whether_or_not_the_session_is_loaded() {
    let shop = Shop::start().await;
    let session = SessionId::from("s");
    shop.edit("s", 1, "cart.py", ["sum(items)", "sum(items) + 1"]).await;
    shop.edit("s", 2, "cart.py", ["+ 1", "+ 2"]).await;
    let view = View::of_session(&shop.reader, &session, Some(1)).await.unwrap();
    let projection = shop.reader.open(&session).await.unwrap();
    let texts = sightline_query::blocking(move || {
        let loaded = view.reader.code_at(&projection, 1, &view.remarks)?.unwrap();
        Ok([view.code()?.text("cart.py").unwrap(), loaded.text("cart.py").unwrap()])
    });
    let expected = CART.replace("sum(items)", "sum(items) + 1");
    assert_eq!(texts.await.unwrap(), [expected.as_str(); 2]);
    assert!(matches!(View::of_session(&shop.reader, &session, Some(3)).await, Err(Error::NotFound(_))));
}

#[tokio::test(flavor = "multi_thread")]
async fn sessions_are_seen_side_by_side() {
    let shop = Shop::start().await;
    shop.edit("cart", 1, "cart.py", ["sum(items)", "sum(items) + 1"]).await;
    shop.edit(
        "refund",
        1,
        "checkout.py",
        ["return total(items)\n", "return -total(items)\n\n\ndef refund(items):\n    return total(items)\n"],
    )
    .await;

    let answer = shop.ask(r#"{ symbol(name: "total", session: "cart") { changedIn { id } callsInSessions { sessionId caller { name } } } }"#).await;
    assert_eq!(answer["symbol"]["changedIn"], json!([{"id": "cart"}]));
    let written_elsewhere = json!({"sessionId": "refund", "caller": {"name": "refund"}});
    assert!(answer["symbol"]["callsInSessions"].as_array().unwrap().contains(&written_elsewhere), "{answer}");

    let live = Live::now(&shop.reader).await.unwrap();
    let describe = |clash: &Clash<'_>| match clash {
        Clash::SameSymbol(one, _) => format!("both changed {}", one.symbol.name),
        Clash::Call { caller, callee } => format!("{} calls {}", caller.symbol.name, callee.symbol.name),
    };
    let mut clashes: Vec<String> = live.clashes(10).iter().map(describe).collect();
    clashes.sort();
    assert_eq!(clashes, ["pay calls total", "refund calls total"]);

    let outsider = shop.reader.as_seen_by(Person { repositories: vec!["another".into()], ..Person::owner() });
    assert!(Live::now(&outsider).await.unwrap().sessions.is_empty());
    assert!(matches!(outsider.open(&"cart".into()).await, Err(Error::NotFound(_))));
}
