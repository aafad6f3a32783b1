//! Running the service: overload, slow clients, metrics, logs, backups, retention and stored formats.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Command, Output};

use countersign_tests::*;
use tempfile::TempDir;

pub fn connect(app: &TestApp, sends: &str) -> TcpStream {
    let mut stream = TcpStream::connect(app.url().trim_start_matches("http://")).unwrap();
    stream
        .set_read_timeout(Some(std::time::Duration::from_secs(60)))
        .unwrap();
    stream.write_all(sends.as_bytes()).unwrap();
    stream
}

const HALF_A_REQUEST: &str =
    "POST /verifications HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\n{";

pub fn serve(store: &Path) -> Launch {
    Launch::default().args([
        "--listen",
        "127.0.0.1:0",
        "--store",
        store.to_str().unwrap(),
    ])
}

pub fn backup(store: &Path, to: &Path) -> Output {
    Command::new(program())
        .arg("backup")
        .arg(to)
        .arg("--store")
        .arg(store)
        .output()
        .unwrap()
}

#[test]
fn requests_past_the_capacity_get_503_with_retry_after_and_the_server_recovers_locally() {
    let app = TestApp::builder()
        .open()
        .args(["--max-requests", "2"])
        .start();
    let mut stalled = Vec::new();
    let refusal = eventually("the server to be full", || {
        stalled.push(connect(&app, HALF_A_REQUEST));
        Some(app.operator.get("/info")).filter(|reply| reply.status == 503)
    });
    assert_eq!(
        (
            refusal.expect(503)["code"].as_str(),
            refusal.header("retry-after")
        ),
        (Some("overloaded"), "1")
    );
    drop(stalled);
    eventually("room again", || {
        (app.operator.get("/info").status == 200).then_some(())
    });
}

#[test]
fn a_client_that_stalls_in_its_headers_or_its_body_is_dropped_locally() {
    let app = TestApp::builder()
        .open()
        .args(["--client-timeout", "1"])
        .start();
    let heard = ["POST /verifications HTTP/1.1\r\nHost: loc", HALF_A_REQUEST]
        .map(|half| connect(&app, half));
    let [in_headers, in_body] = heard.map(|mut stream| {
        let mut reply = String::new();
        stream
            .read_to_string(&mut reply)
            .expect("the server closes the connection");
        reply
    });
    assert!(!in_headers.contains("HTTP/1.1 2"), "{in_headers}");
    assert!(
        in_body.starts_with("HTTP/1.1 408") && in_body.contains("too_slow"),
        "{in_body}"
    );
}

#[test]
fn metrics_count_requests_latencies_verdicts_and_effects_locally() {
    let app = TestApp::start();
    for rule in ["true", "true", "false"] {
        app.operator
            .create(plan([json!({"method": "assert", "rule": rule})]));
    }
    app.operator.get("/nowhere").refused(404);
    let metrics = app.observer().get("/metrics").text;
    for line in [
        r#"countersign_requests_total{route="no_route",status="404"} 1"#,
        r#"countersign_requests_total{route="create_verification",status="201"} 3"#,
        r#"countersign_request_seconds_count{route="create_verification"} 3"#,
        r#"countersign_verdicts_total{outcome="passed"} 2"#,
        r#"countersign_verdicts_total{outcome="failed"} 1"#,
        r#"countersign_effects_due{lane="parked"} 0"#,
        r#"countersign_effects_oldest_seconds{lane="outbound"} 0"#,
    ] {
        assert!(
            metrics.lines().any(|it| it == line),
            "{line} is not in\n{metrics}"
        );
    }
    app.worker("worker").get("/metrics").refused(403);
}

#[test]
fn a_request_that_no_route_takes_has_an_id_too() {
    let app = TestApp::start();
    let replies = [
        app.operator.get("/nowhere"),
        app.operator.request("PATCH", "/verifications").send(),
    ];
    assert_eq!(replies.each_ref().map(|reply| reply.status), [404, 405]);
    assert_ne!(
        replies[0].header("x-request-id"),
        replies[1].header("x-request-id")
    );
    assert_eq!(
        replies
            .each_ref()
            .map(|reply| reply.header("x-content-type-options")),
        ["nosniff"; 2]
    );
}

#[test]
fn logs_are_json_with_a_request_id_and_hold_no_keys_or_work_locally() {
    let app = TestApp::builder().env("COUNTERSIGN_LOG", "trace").start();
    let (author, verifier) = (app.worker("author"), app.verifier("verifier"));
    let mut socket = author.subscribe(&[("subject_id", &author.id)]);
    let made = author.create(plan([direct([&verifier])]).with(json!({"work": "private words"})));
    author
        .post(
            "/verifications",
            json!({"work": 1, "deadline": "private words"}),
        )
        .refused(400);
    let answered = verifier.fail(&made, "private words");
    let id = answered.header("x-request-id");
    socket.until_status(&made.id, "failed");

    let log = app.server().log();
    let lines: Vec<Value> = log
        .lines()
        .map(|line| serde_json::from_str(line).expect(line))
        .collect();
    assert!(
        lines
            .iter()
            .any(|line| line["span"]["request_id"] == id && line["fields"]["status"] == 200),
        "{log}"
    );
    for secret in [&app.operator, &author, &verifier]
        .map(|it| it.key.as_deref().unwrap())
        .iter()
        .chain(&["private"])
    {
        assert!(!log.contains(secret), "{secret} is in the log");
    }
}

#[test]
fn a_backup_of_a_store_under_traffic_opens_with_all_that_was_acknowledged_before_it_locally() {
    let folder = TempDir::new().unwrap();
    let (store, copy) = (
        folder.path().join("store.db"),
        folder.path().join("copy.db"),
    );
    let server = serve(&store).start();
    let client = Client::open(&server.urls[0]);
    let create = || {
        client
            .post("/verifications", json!({"work": "x".repeat(9000)}))
            .created()
    };
    let before: Vec<Value> = (0..10).map(|_| create()).collect();
    std::thread::scope(|scope| {
        let copying = scope.spawn(|| backup(&store, &copy));
        while !copying.is_finished() {
            create();
        }
        assert!(copying.join().unwrap().status.success());
    });

    let again = backup(&store, &copy);
    assert!(!again.status.success() && String::from_utf8_lossy(&again.stderr).contains("exists"));
    let restored = serve(&copy).start();
    let mut listed = Client::open(&restored.urls[0]).list("/verifications");
    listed.reverse();
    assert_eq!(listed[..10], before);
}

#[test]
fn retention_removes_what_is_old_and_finished_and_keeps_what_is_open_locally() {
    let app = TestApp::builder().args(["--retention", "1s"]).start();
    let (author, verifier) = (app.worker("author"), app.verifier("verifier"));
    let open = author.create(plan([direct([&verifier])]));
    let task = |deadline: Value| {
        let task = json!({"voting_type": "plurality", "invited_subject_ids": ["absent"], "deadline_time": deadline});
        format!(
            "/social_tasks/{}",
            author.post("/social_tasks", task).data()["social_task_id"]
                .as_str()
                .unwrap()
        )
    };
    let (open_task, closed_task) = (task(Value::Null), task(json!(1)));
    let [finished, deleted] = [(); 2].map(|()| {
        author.create(plan([direct([&verifier])]).with(json!({"work": "x".repeat(9000)})))
    });
    author.delete(&deleted.path).expect(204);
    verifier.pass(&finished).ok();
    author.post("/selections", json!({})).ok();

    for gone in [
        finished.route("history"),
        deleted.route("history"),
        finished.path.clone(),
        closed_task,
    ] {
        eventually(&gone, || (author.get(&gone).status == 404).then_some(()));
    }
    eventually("the selection to go", || {
        app.operator.list("/selections").is_empty().then_some(())
    });
    assert_eq!(author.list("/verifications"), [open.read()]);
    assert_eq!(author.get(&open_task).data()["status"], "pending");
}

#[test]
fn a_store_of_a_newer_format_is_refused_by_name_and_left_as_it_is_locally() {
    let folder = TempDir::new().unwrap();
    let store = folder.path().join("store.db");
    serve(&store).start().stop("TERM");
    let mut bytes = std::fs::read(&store).unwrap();
    // SQLite keeps `user_version` here, big-endian.
    bytes[60..64].copy_from_slice(&99u32.to_be_bytes());
    std::fs::write(&store, &bytes).unwrap();

    let exit = serve(&store).run_to_exit();
    assert!(
        exit.code == Some(2) && exit.stderr.contains("format 99"),
        "{exit:?}"
    );
    assert!(std::fs::read(&store).unwrap() == bytes);
}
