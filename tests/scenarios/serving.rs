//! Starting and stopping the local server.

use std::net::TcpListener;

use countersign_tests::*;

fn on_any_port() -> Launch {
    Launch::default().args(["--listen", "127.0.0.1:0"])
}

#[track_caller]
pub fn assert_refuses_to_start(launch: Launch, saying: &[&str]) {
    let Exit { code, stderr } = launch.run_to_exit();
    assert_eq!(code, Some(2), "{stderr}");
    assert!(
        saying.iter().all(|words| stderr.contains(words)),
        "expected {saying:?} in {stderr}"
    );
}

#[test]
fn the_greeting_says_where_it_stores_and_gives_a_request_that_works() {
    let server = on_any_port().start();
    let request = eventually("the request to try", || {
        server
            .stdout()
            .lines()
            .find(|line| line.contains("curl"))
            .map(String::from)
    });
    assert!(server.stdout().contains("countersign.db"));

    let output = std::process::Command::new("sh")
        .args(["-c", &request])
        .env("no_proxy", "*")
        .output()
        .unwrap();

    assert_eq!(
        serde_json::from_slice::<Value>(&output.stdout).unwrap()["status"],
        "passed"
    );
}

#[test]
fn every_address_serves_everything() {
    let app = TestApp::builder().args(["--listen", "127.0.0.1:0"]).start();
    let verification = app
        .operator
        .create(plan([json!({"method": "assert", "rule": "true"})]));
    assert_eq!(app.server().urls.len(), 2);
    for url in &app.server().urls {
        let mut socket = app
            .operator
            .connect(&format!("{}/ws", url.replace("http", "ws")), &[])
            .unwrap();
        socket.until_status(&verification.id, "passed");
    }
}

#[test]
fn flags_are_also_variables() {
    let launch = Launch::default()
        .env("COUNTERSIGN_LISTEN", "127.0.0.1:0")
        .env("COUNTERSIGN_STORE", "mine.db");
    let server = launch.start();
    assert_eq!(server.urls.len(), 1);
    eventually("the store in the greeting", || {
        server.stdout().contains("mine.db").then_some(())
    });
}

#[test]
fn a_taken_port_gets_the_remedy() {
    let holder = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = holder.local_addr().unwrap();
    let launch = Launch::default().args(["--listen", &address.to_string()]);
    assert_refuses_to_start(launch, &[&address.port().to_string(), "taken", "--listen"]);
}

#[test]
fn an_unusable_store_gets_the_remedy_and_is_left_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let (notes, text) = (
        folder.path().join("notes.txt"),
        "These are somebody's notes. ".repeat(100),
    );
    std::fs::write(&notes, &text).unwrap();

    for store in [
        folder.path(),
        &folder.path().join("missing/store.db"),
        &notes,
    ] {
        let store = store.to_str().unwrap();
        assert_refuses_to_start(on_any_port().args(["--store", store]), &[store, "--store"]);
    }

    assert_eq!(std::fs::read_to_string(notes).unwrap(), text);
}

#[test]
fn a_second_server_on_one_file_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let launch = on_any_port().args(["--store", folder.path().join("store.db").to_str().unwrap()]);
    let _first = launch.start();
    assert_refuses_to_start(launch, &["another countersign server"]);
}

#[test]
fn an_operator_key_that_is_empty_or_short_does_not_start_the_server() {
    assert_refuses_to_start(
        on_any_port().env("COUNTERSIGN_ADMIN_KEY", "fifteen-letters"),
        &["16 bytes"],
    );
    on_any_port()
        .env("COUNTERSIGN_ADMIN_KEY", "sixteen-letters!")
        .start();
    assert_refuses_to_start(
        on_any_port().env("COUNTERSIGN_ADMIN_KEY", ""),
        &["COUNTERSIGN_ADMIN_KEY"],
    );
}

#[test]
fn without_keys_it_listens_only_on_loopback() {
    // The port is held here, so even a server without this guard would expose nothing.
    let holder = TcpListener::bind("127.0.0.1:0").unwrap();
    let everywhere = format!("0.0.0.0:{}", holder.local_addr().unwrap().port());
    assert_refuses_to_start(
        Launch::default().args(["--listen", &everywhere]),
        &["COUNTERSIGN_ADMIN_KEY"],
    );
}

#[test]
fn a_signal_answers_held_requests_closes_sockets_and_stops_cleanly() {
    for signal in ["INT", "TERM"] {
        let mut app = TestApp::start();
        let (author, verifier) = (app.worker("author"), app.verifier("verifier"));
        let mut socket = author.subscribe(&[]);

        let (exit, document) = std::thread::scope(|scope| {
            let held = scope.spawn(|| {
                author
                    .post("/verifications?wait=25", plan([direct([&verifier])]))
                    .created()
            });
            socket.until(|message| message["status"] == "pending");
            (app.stop(signal), held.join().unwrap())
        });

        assert_eq!(exit.code, Some(0), "{exit:?}");
        socket.until_closed();
        for key in [&app.operator.key, &author.key] {
            assert!(
                !(exit.stderr.clone() + &app.server().stdout()).contains(key.as_ref().unwrap())
            );
        }
        app.restart();
        author.follow(document).is_pending();
    }
}
