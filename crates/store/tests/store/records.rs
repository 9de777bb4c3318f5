use crate::{Database, record};
use sightline_model::Record;
use sightline_store::{Appended, FileFacts, Store};

async fn stored(store: &Store, session: &str) -> Vec<(String, i64, String)> {
    let records = store.sources(&session.into()).await.unwrap().remove(0).source.records;
    records.into_iter().map(|Record { id, position, body }| (id, position, body)).collect()
}

#[tokio::test]
async fn a_record_is_stored_once_and_read_on_from_any_arrival() {
    let database = Database::start().await;
    assert_eq!(database.append("s", &[record(1), record(2), record(1)]).await, Appended::Begun(2));
    let first = database.store.arrived_after(&"s".into(), 0).await.unwrap();
    assert_eq!(database.append("s", &[record(2)]).await, Appended::Continued(0));
    assert_eq!(database.append("s", &[record(2), record(3)]).await, Appended::Continued(1));

    let later = database.store.arrived_after(&"s".into(), first.until).await.unwrap();
    let bodies: Vec<&str> = later.sources[0].source.records.iter().map(|it| it.body.as_str()).collect();
    assert_eq!(bodies, [record(3).body]);
    assert_eq!(stored(&database.store, "s").await.len(), 3);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reader_that_goes_on_while_many_write_misses_nothing() {
    let database = Database::start().await;
    database.append("s", &[record(0)]).await;
    let write = async |writer: i64| {
        for number in 1..=50 {
            database.append("s", &[record(writer * 100 + number)]).await;
        }
    };
    let read = async {
        let mut until = 0;
        let mut count = 0;
        while count < 201 {
            let arrived = database.store.arrived_after(&"s".into(), until).await.unwrap();
            count += arrived.sources[0].source.records.len();
            until = arrived.until;
        }
        count
    };
    let read = tokio::time::timeout(std::time::Duration::from_secs(60), read);
    let (count, _) = tokio::join!(read, futures_util::future::join_all((0..4).map(write)));
    assert_eq!(count, Ok(201));
}

#[tokio::test]
async fn plain_records_of_an_earlier_release_are_moved_into_batches() {
    let database = Database::start().await;
    database.append("s", &[]).await;
    database.psql(
        r#"INSERT INTO records (session_id, source, id, position, body) VALUES ('s', 'log', 'r7', 7, '{"a":1}')"#,
    );

    let reopened = Store::in_cluster(&database.cluster).await.unwrap();
    assert_eq!(stored(&reopened, "s").await, [("r7".into(), 7, r#"{"a":1}"#.into())]);
    assert_eq!(database.psql("SELECT count(*) FROM records"), "0");
    assert_eq!(database.append("s", &[record(7)]).await, Appended::Continued(0));
}

#[tokio::test]
async fn a_backup_gives_back_records_and_contents() {
    let original = Database::start().await;
    original.append("s", &[record(1), record(2)]).await;
    original.store.put_contents(&"repository".into(), vec![("blob", "def f(): pass\n")]).await.unwrap();
    let mut backup = Vec::new();
    original.store.back_up(&mut backup).await.unwrap();

    let restored = Database::start().await;
    restored.store.restore("owner", &backup[..]).await.unwrap();
    assert_eq!(stored(&restored.store, "s").await, stored(&original.store, "s").await);
    assert_eq!(restored.store.content(&"repository".into(), "blob").await.unwrap().unwrap(), "def f(): pass\n");
    assert_eq!(restored.append("s", &[record(2), record(3)]).await, Appended::Continued(1));
}

#[tokio::test]
async fn files_with_the_same_content_have_their_facts_stored_once() {
    let database = Database::start().await;
    let empty_module = || FileFacts { blob: "empty".into(), parser: "python".into(), body: vec![7] };
    database.store.put_facts(&"repository".into(), 1, vec![empty_module(), empty_module()]).await.unwrap();
    let stored = database.store.facts(&"repository".into(), 1, &["empty"]).await.unwrap();
    assert_eq!(stored.into_iter().map(|file| file.body).collect::<Vec<_>>(), [[7]]);
}
