//! `serve --store mongodb://...` when MongoDB is not as it should be. Each test has a mongod of its own.

use std::collections::HashSet;
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

use countersign_tests::{Client, Launch, Server, block_on, eventually, json, setting};
use mongodb::bson::{Document, doc};
use tempfile::TempDir;

use crate::command::Shell;

struct Mongod {
    command: Command,
    process: Child,
    port: u16,
    _folder: TempDir,
}

impl Mongod {
    fn start(flags: &[&str]) -> Self {
        let program = setting("COUNTERSIGN_TEST_MONGOD");
        let folder = TempDir::new().unwrap();
        let port = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .port();
        let mut command = Command::new(program);
        command
            .args([
                "--bind_ip",
                "127.0.0.1",
                "--port",
                &port.to_string(),
                "--nounixsocket",
            ])
            .args(flags);
        command.args([
            "--wiredTigerCacheSizeGB",
            "0.25",
            "--setParameter",
            "enableTestCommands=1",
        ]);
        let process = command
            .arg("--dbpath")
            .arg(folder.path())
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        eventually("mongod to listen", || {
            TcpStream::connect(("127.0.0.1", port)).ok()
        });
        Self {
            command,
            process,
            port,
            _folder: folder,
        }
    }

    fn uri(&self) -> String {
        format!(
            "mongodb://127.0.0.1:{}/store?directConnection=true",
            self.port
        )
    }

    fn admin(&self, command: Document) -> Document {
        block_on(async {
            let client = mongodb::Client::with_uri_str(self.uri()).await.unwrap();
            client.database("admin").run_command(command).await.unwrap()
        })
    }

    /// Makes the next few `command`s go wrong as `fault` says, and returns once `act` has met them all.
    fn while_failing(&self, command: &str, mut fault: Document, act: impl FnOnce()) {
        const TIMES: i64 = 3;
        fault.insert("failCommands", [command].as_slice());
        let set = self.admin(
            doc! { "configureFailPoint": "failCommand", "mode": { "times": TIMES }, "data": fault },
        );
        act();
        let before = set
            .get("count")
            .and_then(|it| it.as_i64().or(it.as_i32().map(i64::from)))
            .unwrap();
        self.admin(
            doc! { "waitForFailPoint": "failCommand", "timesEntered": before + TIMES, "maxTimeMS": 60_000 },
        );
    }

    fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.process.id());
        assert!(
            Command::new("sh")
                .args(["-c", &kill])
                .status()
                .unwrap()
                .success()
        );
    }

    fn kill(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl Drop for Mongod {
    fn drop(&mut self) {
        self.kill();
    }
}

fn launch(uri: &str) -> Launch {
    Launch::default().args(["--listen", "127.0.0.1:0", "--store", uri])
}

#[track_caller]
fn refusal(uri: &str) -> String {
    let exit = launch(uri).run_to_exit();
    assert_eq!(exit.code, Some(2), "{exit:?}");
    exit.stderr
}

fn serve(mongod: &Mongod) -> (Server, Client) {
    mongod.admin(doc! { "replSetInitiate": {} });
    let server = launch(&mongod.uri()).start();
    let client = Client::open(&server.urls[0]);
    (server, client)
}

#[test]
fn a_standalone_server_is_told_how_to_become_a_replica_set_and_no_password_is_printed() {
    let mut mongod = Mongod::start(&[]);
    let address = format!("127.0.0.1:{}", mongod.port);
    for uri in [
        format!("mongodb://{address}"),
        format!("mongodb://{address}/?replicaSet=rs0"),
    ] {
        let said = refusal(&uri);
        assert!(
            said.contains("mongod --replSet rs0") && said.contains("rs.initiate()"),
            "{said}"
        );
    }
    let refused = |password: &str, words: &str| {
        let said = refusal(&format!(
            "mongodb://me:{password}@{address}/db?serverSelectionTimeoutMS=1500"
        ));
        assert!(said.contains(words) && !said.contains("hunter"), "{said}");
    };
    refused("hunter2", "refused the credentials");
    for unescaped in [
        "hunter2/hunter3",
        "hunter2@hunter3",
        "hunter2?hunter3",
        "hunter2%hunter3",
    ] {
        refused(unescaped, "percent-encoded");
    }
    mongod.kill();
    refused("hunter2", "no primary can be reached");
}

#[test]
fn a_commit_whose_result_is_unknown_or_that_is_cut_short_happens_once() {
    let mongod = Mongod::start(&["--replSet", "rs0"]);
    assert!(refusal(&mongod.uri()).contains("has not been started"));
    let (_server, client) = serve(&mongod);
    let faults = [
        // The commit is made, and its reply says that it may not have been.
        (
            "commitTransaction",
            doc! { "writeConcernError": { "code": 64, "errmsg": "timed out" } },
        ),
        ("commitTransaction", doc! { "closeConnection": true }),
        ("insert", doc! { "closeConnection": true }),
    ];
    for (made, (command, fault)) in (1..).zip(faults) {
        mongod.while_failing(command, fault, || drop(client.create(json!({}))));
        assert_eq!(client.list("/verifications").len(), made);
    }
}

#[test]
fn an_outage_gives_503_and_afterwards_nothing_is_lost_and_subscribers_hear_on() {
    let mut mongod = Mongod::start(&["--replSet", "rs0"]);
    let (_server, client) = serve(&mongod);
    let verification = client.create(json!({"subject_id": "author"}));
    let watch = Shell::of(&client).start(&["watch", &verification.id]);
    eventually("the snapshot", || {
        watch.stdout().contains("pending").then_some(())
    });

    mongod.signal("STOP");
    client.get(&verification.path).refused(503);
    mongod.kill();
    client.get("/health").refused(503);
    client.post("/verifications", json!({})).refused(503);

    mongod.process = mongod.command.spawn().unwrap();
    let answer =
        json!({"target_subject_id": "v", "result_data": {"verification_result": {"pass": true}}});
    eventually("an answer to be taken", || {
        (client.submit(&verification, answer.clone()).status == 200).then_some(())
    });
    watch.end().exits(0);
}

/// The driver has tasks under way at each stop. They race with the exit, so one stop would seldom show a fault.
#[test]
fn a_server_stopped_in_the_midst_of_writes_exits_cleanly_and_keeps_them() {
    let mongod = Mongod::start(&["--replSet", "rs0"]);
    let (_witness, witness) = serve(&mongod);
    let acknowledged = Mutex::new(HashSet::new());
    let count = || acknowledged.lock().unwrap().len();
    for _ in 0..10 {
        let server = launch(&mongod.uri()).start();
        let client = Client::open(&server.urls[0]);
        let before = count();
        let exit = std::thread::scope(|scope| {
            // Dropped in the scope, so that the writers end if the test fails.
            let mut server = server;
            for _ in 0..4 {
                scope.spawn(|| {
                    while let Ok(reply) = client
                        .request("POST", "/verifications")
                        .json(&json!({}))
                        .try_send()
                    {
                        if reply.status != 503 {
                            acknowledged
                                .lock()
                                .unwrap()
                                .insert(reply.created()["verification_id"].clone());
                        }
                    }
                });
            }
            eventually("some writes", || (count() > before + 4).then_some(()));
            server.stop("TERM")
        });
        assert!(
            exit.code == Some(0) && !exit.stderr.contains("panicked"),
            "{exit:?}"
        );
    }
    let stored = witness
        .list("/verifications")
        .into_iter()
        .map(|it| it["verification_id"].clone())
        .collect();
    assert!(acknowledged.into_inner().unwrap().is_subset(&stored));
}
