//! The one test that every store passes. It uses fresh names, so the store need not be empty.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use parking_lot::Mutex;

use crate::clock::{fresh_id, system_time};
use crate::error::StoreError;
use crate::storage::records::delete;
use crate::storage::store::{Expect, Key, Observer, Order, Range, Record, Revision, Store, Write};

/// Panics where `store` breaks the contract.
pub async fn check(store: Arc<dyn Store>) {
    let store = &*store;
    records_come_back_as_written(store).await;
    preconditions_guard_every_kind_of_write(store).await;
    ranges_page_in_byte_order(store).await;
    large_ranges_come_whole(store).await;
    the_index_follows_its_records(store).await;
    limits_are_the_same_everywhere(store).await;
    no_update_is_lost(store).await;
    a_check_excludes_a_concurrent_change(store).await;
    the_feed_tells_of_commits_alone(store).await;
}

fn record(partition: &str, sort: &str, body: &str) -> Record {
    Record::of_text(Key::new(partition, sort), body.into())
}

async fn commit(store: &dyn Store, writes: Vec<Write>) {
    store.commit(writes).await.expect("the commit is sound");
}

async fn get(store: &dyn Store, key: &Key) -> Option<Record> {
    store.get(key).await.expect("the store is up")
}

async fn eventually<F: Future<Output = bool>>(what: &str, holds: impl Fn() -> F) {
    for _ in 0..600 {
        if holds().await {
            return;
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    panic!("never seen: {what}");
}

async fn records_come_back_as_written(store: &dyn Store) {
    let name = format!("{}/$a.b #é\"'😀", fresh_id());
    let full = record(
        &name,
        "$x.y #é",
        "{\"n\":18446744073709551617,\"$ref\":\"\\u0000😀\"}",
    );
    let expiry = countersign_domain::time::Time::from_micros(
        (system_time().micros() / 1_000_000 + 3600) * 1_000_000,
    );
    let full = Record {
        format: 7,
        ..full.listed(&fresh_id(), "1").expiring(expiry)
    };
    let empty = record(&name, "empty", "");
    commit(store, vec![full.clone().put(), empty.clone().put()]).await;
    assert_eq!(get(store, &full.key).await, Some(full));
    assert_eq!(get(store, &empty.key).await, Some(empty));
    assert_eq!(get(store, &Key::new(name, "absent")).await, None);
}

async fn preconditions_guard_every_kind_of_write(store: &dyn Store) {
    let name = fresh_id();
    let (held, absent, bystander) = (
        record(&name, "held", "1"),
        Key::new(&name, "absent"),
        record(&name, "by", "1"),
    );
    commit(store, vec![held.clone().put_if(Expect::Absent)]).await;
    let (right, wrong) = (
        Expect::Revision(held.revision),
        Expect::Revision(Revision::fresh()),
    );
    for (key, expect) in [
        (&held.key, Expect::Absent),
        (&held.key, wrong),
        (&absent, right),
    ] {
        let put = Record::of_text(key.clone(), "2".into()).put_if(expect);
        for refused in [
            put,
            Write::Delete(key.clone(), expect),
            Write::Check(key.clone(), expect),
        ] {
            let beside = bystander.clone().put();
            for writes in [
                vec![refused.clone()],
                vec![beside.clone(), refused.clone()],
                vec![refused.clone(), beside],
            ] {
                assert_eq!(
                    store.commit(writes).await,
                    Err(StoreError::Conflict),
                    "{refused:?}"
                );
            }
        }
    }
    let sound_first = vec![
        record(&name, "held", "2").put_if(right),
        Write::Check(absent.clone(), right),
    ];
    assert_eq!(store.commit(sound_first).await, Err(StoreError::Conflict));
    assert_eq!(
        get(store, &bystander.key).await,
        None,
        "a refused commit writes nothing"
    );
    let checks = [
        Write::Check(held.key.clone(), right),
        Write::Check(absent.clone(), Expect::Absent),
    ];
    commit(
        store,
        checks
            .into_iter()
            .chain([bystander.clone().put()])
            .collect(),
    )
    .await;
    assert_eq!(
        (get(store, &held.key).await, get(store, &absent).await),
        (Some(held.clone()), None)
    );
    commit(
        store,
        vec![Write::Delete(held.key.clone(), right), delete(absent)],
    )
    .await;
    assert_eq!(get(store, &held.key).await, None);
}

async fn ranges_page_in_byte_order(store: &dyn Store) {
    let name = fresh_id();
    let sorts = ["10", "9", "B", "a", "a b", "a/b", "é", "～", "😀"];
    let neighbours = [
        record(&format!("{name}0"), "a", ""),
        record(&name[..23], "a", ""),
    ];
    commit(
        store,
        sorts
            .iter()
            .rev()
            .map(|sort| record(&name, sort, ""))
            .chain(neighbours)
            .map(Record::put)
            .collect(),
    )
    .await;
    for (order, expected) in [
        (Order::Ascending, sorts.to_vec()),
        (Order::Descending, sorts.into_iter().rev().collect()),
    ] {
        let mut range = Range {
            order,
            ..Range::first(&name, 4)
        };
        for expected in expected.chunks(4) {
            let page = store.range(&range).await.expect("the store is up");
            assert_eq!(
                page.iter()
                    .map(|it| it.key.sort.as_str())
                    .collect::<Vec<_>>(),
                expected
            );
            range.after = page.last().map(|it| it.key.sort.clone());
        }
    }
}

async fn large_ranges_come_whole(store: &dyn Store) {
    let (name, body) = (fresh_id(), "é".repeat(190_000));
    for number in 0..8 {
        commit(store, vec![record(&name, &number.to_string(), &body).put()]).await;
    }
    let page = store
        .range(&Range::first(&name, 7))
        .await
        .expect("the store is up");
    assert!(page.len() == 7 && page.iter().all(|it| it.body == body));
}

async fn the_index_follows_its_records(store: &dyn Store) {
    let (name, list) = (fresh_id(), fresh_id());
    let listed = |number: usize, position: usize| {
        record(&format!("{name}{number}"), "-", "").listed(&list, format!("{position:03}"))
    };
    commit(
        store,
        (0..30).map(|number| listed(number, number).put()).collect(),
    )
    .await;
    let unlisted = Record {
        index: None,
        ..listed(1, 1)
    };
    commit(
        store,
        vec![
            listed(0, 99).put(),
            unlisted.put(),
            delete(listed(2, 2).key),
        ],
    )
    .await;
    let expected: Vec<Key> = (3..30)
        .chain([0])
        .map(|number| listed(number, 0).key)
        .collect();
    let read = async |order| {
        let (mut range, mut keys) = (
            Range {
                order,
                ..Range::first(&list, 10)
            },
            Vec::new(),
        );
        for _ in 0..3 {
            let page = store.scan(&range).await.expect("the store is up");
            range.after = page.last().map(|entry| entry.sort.clone());
            keys.extend(page.into_iter().map(|entry| entry.key));
        }
        keys
    };
    eventually("the index in order", || async {
        read(Order::Ascending).await == expected
    })
    .await;
    assert!(
        read(Order::Descending)
            .await
            .iter()
            .eq(expected.iter().rev())
    );
}

async fn limits_are_the_same_everywhere(store: &dyn Store) {
    let name = fresh_id();
    let puts = |count: usize, bytes: usize| -> Vec<Write> {
        (0..count)
            .map(|number| record(&name, &number.to_string(), &"x".repeat(bytes)).put())
            .collect()
    };
    for refused in [
        puts(101, 1),
        puts(1, 400_001),
        puts(11, 390_000),
        [puts(1, 1), puts(1, 1)].concat(),
    ] {
        assert!(matches!(
            store.commit(refused).await,
            Err(StoreError::Invalid(_))
        ));
    }
    commit(store, puts(100, 1)).await;
    commit(store, puts(10, 399_000)).await;
}

async fn no_update_is_lost(store: &dyn Store) {
    let name = fresh_id();
    let key = Key::new(&name, "count");
    let add = || async {
        loop {
            let read = get(store, &key).await;
            let count = read.as_ref().map_or(0, |it| it.body.len());
            let writes = vec![
                record(&name, "count", &"|".repeat(count + 1))
                    .put_if(read.map(|it| it.revision).into()),
                record(&name, &format!("step {count}"), "").put_if(Expect::Absent),
            ];
            match store.commit(writes).await {
                Err(StoreError::Conflict) => {
                    tokio::time::sleep(Duration::from_millis(rand::random_range(0..50))).await
                }
                outcome => return outcome.expect("the store is up"),
            }
        }
    };
    join_all((0..12).map(|_| add())).await;
    assert_eq!(get(store, &key).await.map(|it| it.body.len()), Some(12));
}

/// Two commits that each check what the other writes cannot both happen.
async fn a_check_excludes_a_concurrent_change(store: &dyn Store) {
    for seeded in [true, false].repeat(10) {
        let name = fresh_id();
        let (left, right) = (record(&name, "left", ""), record(&name, "right", ""));
        if seeded {
            commit(store, vec![left.clone().put(), right.clone().put()]).await;
        }
        let rivals = [(&left, &right), (&right, &left)].map(|(checked, changed)| {
            let check = Write::Check(
                checked.key.clone(),
                seeded.then_some(checked.revision).into(),
            );
            store.commit(vec![
                check,
                Record::of_text(changed.key.clone(), "changed".into()).put(),
            ])
        });
        assert!(join_all(rivals).await.contains(&Err(StoreError::Conflict)));
    }
}

#[derive(Default)]
struct Heard(Mutex<Vec<(Key, Option<Record>)>>);

impl Observer for Heard {
    fn changed(&self, key: &Key, record: Option<&Record>) {
        self.0.lock().push((key.clone(), record.cloned()));
    }

    fn gap(&self) {}
}

async fn the_feed_tells_of_commits_alone(store: &dyn Store) {
    let (heard, name) = (Arc::new(Heard::default()), fresh_id());
    if !store.feed(heard.clone()) {
        return;
    }
    let (first, second) = (
        record(&name, "a", "1").listed(&name, "a"),
        record(&name, "a", "2"),
    );
    commit(store, vec![first.clone().put()]).await;
    assert!(
        store
            .commit(vec![
                record(&name, "b", "").put(),
                first.clone().put_if(Expect::Absent)
            ])
            .await
            .is_err()
    );
    commit(
        store,
        vec![Write::Check(
            first.key.clone(),
            Expect::Revision(first.revision),
        )],
    )
    .await;
    commit(store, vec![second.clone().put()]).await;
    commit(store, vec![delete(first.key.clone())]).await;
    let expected =
        [Some(first.clone()), Some(second), None].map(|record| (first.key.clone(), record));
    let ours = || {
        heard
            .0
            .lock()
            .iter()
            .filter(|(key, _)| key.partition == name)
            .cloned()
            .collect::<Vec<_>>()
    };
    eventually("the deletion", || async {
        ours().last() == expected.last()
    })
    .await;
    assert_eq!(ours(), expected);
}
