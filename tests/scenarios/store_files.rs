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
    only_on!(Sqlite);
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
    only_on!(Sqlite);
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
    only_on!(Sqlite);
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
    only_on!(Sqlite);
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
