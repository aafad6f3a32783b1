//! A SQLite store's files: who may read them, who serves them, and what a restore does to them.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use countersign_tests::*;
use tempfile::TempDir;

use crate::operating::{backup, serve};
use crate::serving::assert_refuses_to_start;

fn write(server: &Server, count: usize) {
    let client = Client::open(&server.urls[0]);
    (0..count).for_each(|_| drop(client.create(instant(json!({"work": "x".repeat(3000)})))));
}

fn count(server: &Server) -> usize {
    Client::open(&server.urls[0]).list("/verifications").len()
}

#[test]
fn a_copy_put_over_a_killed_store_is_refused_with_the_remedy_and_then_opens_whole() {
    for (is_backup, has_lock) in [(true, true), (true, false), (false, true), (false, false)] {
        let folder = TempDir::new().unwrap();
        let [store, copy, log, index] = ["store.db", "copy.db", "store.db-wal", "store.db-shm"]
            .map(|it| folder.path().join(it));
        let mut server = serve(&store).start();
        write(&server, 10);
        server.stop("TERM");
        if !is_backup {
            fs::copy(&store, &copy).unwrap();
        }
        let mut server = serve(&store).start();
        assert!(!is_backup || backup(&store, &copy).status.success());
        write(&server, 40);
        // The file moves on, so that the next log is written for a later state than the copy's.
        server.stop("TERM");
        let mut server = serve(&store).start();
        write(&server, 3);
        server.stop("KILL");
        if !has_lock {
            fs::remove_file(store.with_added_extension("lock")).unwrap();
        }

        fs::copy(&copy, &store).unwrap();

        assert_refuses_to_start(serve(&store), &["store.db-wal", "restored"]);
        assert_eq!(fs::read(&store).unwrap(), fs::read(&copy).unwrap());
        fs::remove_file(log).unwrap();
        fs::remove_file(index).unwrap();
        assert_eq!(count(&serve(&store).start()), 10);
    }
}

#[test]
fn a_killed_store_that_is_moved_with_its_log_keeps_everything() {
    let [here, there] = [(); 2].map(|()| TempDir::new().unwrap());
    let mut server = serve(&here.path().join("store.db")).start();
    write(&server, 10);
    server.stop("KILL");
    for file in fs::read_dir(&here).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), there.path().join(file.file_name())).unwrap();
    }
    assert_eq!(count(&serve(&there.path().join("store.db")).start()), 10);
}

#[test]
fn a_store_has_one_server_by_whatever_name() {
    let folder = TempDir::new().unwrap();
    let [store, soft, hard] =
        ["store.db", "soft.db", "hard.db"].map(|name| folder.path().join(name));
    let _first = serve(&store).start();

    symlink(&store, &soft).unwrap();
    assert_refuses_to_start(serve(&soft), &["another countersign server"]);
    if cfg!(target_os = "linux") {
        fs::hard_link(&store, &hard).unwrap();
        assert_refuses_to_start(serve(&hard), &["another countersign server"]);
    }
}

#[test]
fn a_new_store_and_its_backup_are_the_owners_alone() {
    let folder = TempDir::new().unwrap();
    let store = folder.path().join("store.db");
    let server = serve(&store).start();
    write(&server, 1);
    assert!(
        backup(&store, &folder.path().join("copy.db"))
            .status
            .success()
    );

    let files: Vec<_> = fs::read_dir(&folder).unwrap().map(Result::unwrap).collect();
    assert!(files.len() >= 3);
    for file in files {
        assert_eq!(
            file.metadata().unwrap().permissions().mode() & 0o777,
            0o600,
            "{file:?}"
        );
    }
}

#[test]
fn a_create_under_a_policy_does_not_store_its_plan_or_criteria_again() {
    let app = TestApp::start();
    let stored = || -> usize {
        let records = fixtures::records_in(&app.store());
        records
            .iter()
            .map(|it| it.partition.len() + it.sort.len() + it.body.len())
            .sum()
    };
    let [tiny, large] = [1, 80_000].map(|bytes| {
        let (name, text) = (unique("policy"), "x".repeat(bytes));
        let schema = json!({"type": "object", "description": text});
        let policy = plan([json!({"method": "schema", "schema": schema})]);
        let policy = json!({"plan": policy["plan"], "criteria": text});
        app.operator
            .put(&format!("/policies/{name}"), policy.clone())
            .ok();
        let before = stored();

        let document = app
            .operator
            .create(json!({"policy": name, "work": {}}))
            .ends("passed");

        assert_eq!(document["plan"], policy["plan"]);
        assert_eq!(document["criteria"], policy["criteria"]);
        stored() - before
    });
    println!("a create stored {tiny} bytes under the tiny policy, and {large} under the large");
    assert!(tiny > 0 && large <= 2 * tiny);
}
