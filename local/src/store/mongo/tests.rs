//! Against the replica set at `COUNTERSIGN_TEST_MONGODB`. Outages are tested in `tests/cli/mongodb.rs`.

use countersign_core::clock::fresh_id;
use countersign_core::storage::retry::retry;
use countersign_core::storage::store::{Expect, contract};
use futures_util::future::join_all;
use tokio::sync::mpsc;

use super::*;

const PATIENCE: Duration = Duration::from_secs(40);

/// The URI of a database that nobody has used.
fn fresh_uri() -> String {
    let uri = countersign_tests::setting("COUNTERSIGN_TEST_MONGODB");
    let (servers, options) = uri.split_once('?').unwrap_or((&uri, "appName=test"));
    format!(
        "{}/store_{}?{options}",
        servers.trim_end_matches('/'),
        fresh_id()
    )
}

async fn open(uri: &str) -> Mongo {
    Mongo::open(uri).await.unwrap().0
}

fn link(partition: &str, sort: &str) -> Record {
    Record::link(Key::new(partition, sort))
}

/// Passes on the key of each change, and `None` for a gap.
struct Relay(mpsc::UnboundedSender<Option<Key>>);

impl Observer for Relay {
    fn changed(&self, key: &Key, _: Option<&Record>) {
        let _ = self.0.send(Some(key.clone()));
    }

    fn gap(&self) {
        let _ = self.0.send(None);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn mongodb_keeps_the_store_contract() {
    let uri = fresh_uri();
    contract::check(Arc::new(open(&uri).await)).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_check_excludes_a_change_by_another_server() {
    let uri = fresh_uri();
    let servers = [open(&uri).await, open(&uri).await];
    for seeded in [true, false].repeat(25) {
        let name = fresh_id();
        let records = [link(&name, "left"), link(&name, "right")];
        if seeded {
            servers[0]
                .commit(records.clone().map(Record::put).to_vec())
                .await
                .unwrap();
        }
        let rivals = [0, 1].map(|side| {
            let (checked, changed) = (&records[side], &records[1 - side]);
            let check = Write::Check(
                checked.key.clone(),
                seeded.then_some(checked.revision).into(),
            );
            servers[side].commit(vec![check, Record::link(changed.key.clone()).put()])
        });
        assert!(
            join_all(rivals).await.contains(&Err(StoreError::Conflict)),
            "seeded: {seeded}"
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_dead_servers_transaction_blocks_only_its_keys_and_not_for_long() {
    let uri = fresh_uri();
    let (store, dead) = (open(&uri).await, open(&uri).await);
    let held = link("p", "held");
    let mut session = dead.records.client().start_session().await.unwrap();
    session.start_transaction().await.unwrap();
    let records = dead
        .records
        .clone_with_type::<mongodb::bson::RawDocumentBuf>();
    records
        .insert_one(document::encode(&held))
        .session(&mut session)
        .await
        .unwrap();

    let group = ["a", "b", "held", "c"].map(|sort| store.commit(vec![link("p", sort).put()]));
    assert_eq!(
        join_all(group).await,
        [Ok(()), Ok(()), Err(StoreError::Conflict), Ok(())]
    );

    // This gives up long before MongoDB's own minute is over.
    retry(|| async {
        Ok(store
            .commit(vec![held.clone().put_if(Expect::Absent)])
            .await?)
    })
    .await
    .unwrap();
    assert!(session.commit_transaction().await.is_err());
}

#[tokio::test(flavor = "multi_thread")]
async fn the_feed_tells_of_other_servers_and_of_a_gap_and_goes_on() {
    let uri = fresh_uri();
    let (store, other) = (open(&uri).await, open(&uri).await);
    let (relay, mut heard) = mpsc::unbounded_channel();
    store.feed(Arc::new(Relay(relay)));
    let mut next = async || {
        tokio::time::timeout(PATIENCE, heard.recv())
            .await
            .unwrap()
            .unwrap()
    };

    other.commit(vec![link("p", "before").put()]).await.unwrap();
    assert_eq!(next().await, Some(Key::new("p", "before")));
    other.records.drop().await.unwrap();
    assert_eq!(next().await, None);
    other.commit(vec![link("p", "after").put()]).await.unwrap();
    assert_eq!(next().await, Some(Key::new("p", "after")));
}

#[tokio::test]
async fn a_newer_format_is_refused_by_name() {
    let uri = fresh_uri();
    let store = open(&uri).await;
    let database = store
        .records
        .client()
        .database(&store.records.namespace().db);
    let layout = database.collection::<Document>(document::LAYOUT);
    layout
        .update_one(doc! {}, doc! { "$set": { "format": 99 } })
        .await
        .unwrap();
    let refusal = Mongo::open(&uri).await.err().unwrap().to_string();
    assert!(
        refusal.contains("format 99") && refusal.contains("upgrade"),
        "{refusal}"
    );
}
