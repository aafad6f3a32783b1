//! Subscribers, through a stream that repeats and reorders, and a gateway that refuses.

use std::time::Duration;

use countersign_core::effects::Lane;
use countersign_core::storage::store::{Range, Record, Store};
use countersign_domain::time::Time;
use countersign_functions::websocket;
use serde_json::{Value, json};

use crate::replies::{denied, socket_gone, socket_throttled};
use crate::rig::{ADMIN_KEY, Rig, failures, image};
use crate::stand_in::Act;

const SUBSCRIBERS: &str = "subscribers/task/task";

async fn socket_event(rig: &Rig, kind: &str, connection: &str, key: &str, query: Value) -> u16 {
    let event = json!({
        "headers": {"Authorization": format!("Bearer {key}")},
        "multiValueQueryStringParameters": query,
        "requestContext": {"eventType": kind, "connectionId": connection, "connectedAt": 0, "requestTimeEpoch": 0},
    });
    websocket::answer(&rig.app, serde_json::from_value(event).unwrap())
        .await
        .status_code
}

async fn connect(rig: &Rig, connection: &str, key: &str) {
    assert_eq!(
        socket_event(
            rig,
            "CONNECT",
            connection,
            key,
            json!({"task_id": ["task"]})
        )
        .await,
        200
    );
}

/// A verification of the task, and subscribers who have had their snapshot.
async fn subscribed(connections: &[&str]) -> (Rig, String) {
    let rig = Rig::start().await;
    let id = rig.create("task", &["a", "b"]).await;
    for connection in connections {
        connect(&rig, connection, ADMIN_KEY).await;
    }
    rig.run_outbound_calls().await;
    rig.aws.play(|_| Act::AsUsual);
    (rig, id)
}

async fn subscriptions(rig: &Rig) -> Vec<Record> {
    rig.store
        .range(&Range::first(SUBSCRIBERS, 10))
        .await
        .unwrap()
}

async fn announce(rig: &Rig, id: &str) -> Value {
    rig.watch(&[image(&rig.head(id).await)]).await
}

fn versions(rig: &Rig, connection: &str) -> Vec<Value> {
    rig.aws
        .bodies_of(&format!("POST {connection}"))
        .iter()
        .map(|push| push["version"].clone())
        .collect()
}

#[tokio::test]
async fn a_handshake_is_refused_for_its_key_or_its_query() {
    let rig = Rig::without_a_table().await;
    assert_eq!(
        socket_event(&rig, "CONNECT", "ann", "wrong", Value::Null).await,
        401
    );
    assert_eq!(
        socket_event(&rig, "CONNECT", "ann", ADMIN_KEY, json!({"task": ["a"]})).await,
        400
    );
}

#[tokio::test]
#[ignore = "needs the emulator"]
async fn repeated_and_reordered_changes_end_on_the_latest() {
    let (rig, id) = subscribed(&["ann"]).await;
    let first = image(&rig.head(&id).await);
    rig.pass(&id, "a").await;
    let second = image(&rig.head(&id).await);
    rig.pass(&id, "b").await;
    let third = image(&rig.head(&id).await);

    rig.watch(&[third.clone(), first.clone(), third, second])
        .await;
    rig.watch(&[first]).await;
    assert_eq!(versions(&rig, "ann"), [3, 3]);
}

#[tokio::test]
#[ignore = "needs the emulator"]
async fn a_late_change_does_not_bring_back_deleted_work() {
    let (rig, id) = subscribed(&["ann"]).await;
    let before = image(&rig.head(&id).await);
    rig.call(
        "delete_verification",
        "DELETE",
        &format!("/verifications/{id}"),
        Value::Null,
    )
    .await;
    rig.watch(&[before]).await;
    assert_eq!(
        rig.aws.bodies_of("POST ann"),
        [json!({"verification_id": id, "version": 2, "deleted": true})]
    );
}

#[tokio::test]
#[ignore = "needs the emulator"]
async fn a_snapshot_waits_out_the_handshake() {
    let (rig, _) = subscribed(&[]).await;
    rig.aws.play_for("POST ann", [socket_gone()]);
    connect(&rig, "ann", ADMIN_KEY).await;
    rig.run_outbound_calls().await;
    rig.run_outbound_calls().await;
    assert_eq!(versions(&rig, "ann"), [1, 1]);
    assert_eq!(
        (
            subscriptions(&rig).await.len(),
            rig.effects(Lane::Outbound).await.len()
        ),
        (1, 0)
    );
}

#[tokio::test]
#[ignore = "needs the emulator"]
async fn a_snapshot_has_every_page() {
    let (rig, _) = subscribed(&[]).await;
    for _ in 0..20 {
        rig.create("task", &["a"]).await;
    }
    connect(&rig, "ann", ADMIN_KEY).await;
    while !rig.effects(Lane::Outbound).await.is_empty() {
        rig.run_outbound_calls().await;
    }
    assert_eq!(versions(&rig, "ann").len(), 21);
}

#[tokio::test]
#[ignore = "needs the emulator"]
async fn an_old_socket_that_is_gone_is_dropped_and_the_others_are_told() {
    let (rig, id) = subscribed(&["ann", "bob"]).await;
    let ann = subscriptions(&rig).await.remove(0);
    let mut aged: Value = serde_json::from_str(&ann.body).unwrap();
    let since: Time = serde_json::from_value(aged["since"].take()).unwrap();
    aged["since"] = json!(Time::from_micros(
        since.micros() - Duration::from_secs(60).as_micros() as i64
    ));
    rig.store
        .commit(vec![Record::of_text(ann.key, aged.to_string()).put()])
        .await
        .unwrap();

    rig.aws.play_for("POST ann", [socket_gone()]);
    assert_eq!(announce(&rig, &id).await, failures(&[]));
    assert_eq!(versions(&rig, "bob"), [1]);
    assert_eq!(
        Vec::from_iter(subscriptions(&rig).await.into_iter().map(|it| it.key.sort)),
        ["bob"]
    );
    assert_eq!(rig.effects(Lane::Outbound).await, []);
}

#[tokio::test]
#[ignore = "needs the emulator"]
async fn a_refused_push_is_made_later_and_holds_up_no_other() {
    for refusal in [socket_throttled, socket_gone] {
        let (rig, id) = subscribed(&["ann", "bob"]).await;
        rig.aws.play_for("POST ann", [refusal()]);
        assert_eq!(announce(&rig, &id).await, failures(&[]));
        rig.pass(&id, "a").await;
        rig.run_outbound_calls().await;
        assert_eq!(
            (versions(&rig, "ann"), versions(&rig, "bob")),
            (vec![json!(1), json!(2)], vec![json!(1)])
        );
    }
}

#[tokio::test]
#[ignore = "needs the emulator"]
async fn all_that_a_subscriber_missed_of_a_batch_is_one_call() {
    let (rig, _) = subscribed(&["ann"]).await;
    let mut batch = Vec::new();
    for _ in 0..3 {
        batch.push(image(&rig.head(&rig.create("task", &["a"]).await).await));
    }
    rig.aws.play_for(
        "POST ann",
        [socket_throttled(), socket_throttled(), socket_throttled()],
    );
    assert_eq!(rig.watch(&batch).await, failures(&[]));
    assert_eq!(rig.effects(Lane::Outbound).await.len(), 1);

    // The second push is refused again, and the first is not repeated for it.
    rig.aws
        .play_for("POST ann", [Act::AsUsual, socket_throttled()]);
    rig.run_outbound_calls().await;
    rig.aws.play(|_| Act::AsUsual);
    rig.run_outbound_calls().await;
    assert_eq!(versions(&rig, "ann"), [1, 1]);
}

#[tokio::test]
#[ignore = "needs the emulator"]
async fn a_push_that_can_be_neither_made_nor_kept_fails_its_batch() {
    let (rig, id) = subscribed(&["ann"]).await;
    rig.aws.play(|call| match call.operation.as_str() {
        "POST ann" => socket_throttled(),
        "TransactWriteItems" => denied(),
        _ => Act::AsUsual,
    });
    assert_eq!(announce(&rig, &id).await, failures(&["100"]));
}

#[tokio::test]
#[ignore = "needs the emulator"]
async fn a_revoked_key_hears_no_more_and_its_socket_is_closed() {
    let (rig, id) = subscribed(&[]).await;
    rig.call("put_agent", "PUT", "/agents/author", json!({}))
        .await;
    let issued = rig
        .call("create_key", "POST", "/agents/author/keys", json!({}))
        .await;
    connect(&rig, "ann", issued["key"].as_str().unwrap()).await;
    rig.run_outbound_calls().await;
    let path = format!("/agents/author/keys/{}", issued["key_id"].as_str().unwrap());
    rig.call("revoke_key", "DELETE", &path, Value::Null).await;

    rig.pass(&id, "a").await;
    announce(&rig, &id).await;
    rig.run_outbound_calls().await;
    assert_eq!(versions(&rig, "ann"), [1]);
    assert_eq!(
        (
            rig.aws.bodies_of("DELETE ann").len(),
            subscriptions(&rig).await.len()
        ),
        (1, 0)
    );
}

#[tokio::test]
#[ignore = "needs the emulator"]
async fn a_socket_that_has_closed_is_owed_nothing() {
    let (rig, id) = subscribed(&[]).await;
    connect(&rig, "ann", ADMIN_KEY).await;
    assert_eq!(
        socket_event(&rig, "DISCONNECT", "ann", "", Value::Null).await,
        200
    );
    announce(&rig, &id).await;
    rig.run_outbound_calls().await;
    assert_eq!(
        (
            versions(&rig, "ann").len(),
            rig.effects(Lane::Outbound).await.len()
        ),
        (0, 0)
    );
}
