use countersign_tests::{Launch, TestApp, direct, eventually, json, plan};

use crate::command::Shell;

const SMALL: &str =
    r#"{"stages": [{"method": "assert", "rule": "work.amount <= 100", "reason": "too much"}]}"#;
const ANYTHING: &str = r#"{"stages": [{"method": "schema", "schema": {}}]}"#;

#[test]
fn the_exit_code_is_the_verdict_even_if_nobody_reads_the_output() {
    let app = TestApp::start();
    let shell = Shell::of(&app.worker("author"));
    shell.write("plan.json", SMALL);
    let verify = ["verify", "work.json", "--plan", "plan.json"];
    for (work, code, words) in [
        (r#"{"amount": 40}"#, 0, "passed"),
        (r#"{"amount": 400}"#, 1, "too much"),
        ("{}", 2, "inconclusive"),
    ] {
        shell
            .write("work.json", work)
            .run(&verify)
            .exits(code)
            .printing(words);
        assert_eq!(shell.run_unread(&verify).exits(code).stderr, "");
    }
}

#[test]
fn work_goes_as_json_digit_for_digit_or_else_as_text() {
    let app = TestApp::start();
    let shell = Shell::of(&app.operator);
    let utf16: Vec<u8> = "\u{feff}[\"é\"]\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for (file, sent) in [
        (
            &b"{\"id\": 18446744073709551615, \"price\": 10.10}"[..],
            r#"{"id":18446744073709551615,"price":10.10}"#,
        ),
        (b"\xef\xbb\xbf[1]", "[1]"),
        (&utf16, r#"["é"]"#),
        (b"Dear customer,\nhello", r#""Dear customer,\nhello""#),
        (b"{broken", r#""{broken""#),
    ] {
        let ended = shell
            .write("stdin", file)
            .run(&["verify", "-", "--plan", ANYTHING, "--json"]);
        ended.exits(0).printing(&format!("\"work\":{sent},"));
    }
    let as_text = shell
        .write("stdin", "42")
        .run(&["verify", "-", "--text", "--plan", ANYTHING, "--json"]);
    assert_eq!(as_text.json()["work"], "42");
}

#[test]
fn a_schema_as_criteria_decides_and_a_policy_is_named() {
    let app = TestApp::start();
    app.operator
        .put(
            "/policies/refunds",
            json!({"plan": SMALL.parse::<serde_json::Value>().unwrap()}),
        )
        .ok();
    let shell = Shell::of(&app.worker("author"));
    shell
        .write("work", r#"{"amount": 40}"#)
        .write("schema.json", r#"{"type": "object", "required": ["to"]}"#);
    shell
        .run(&["verify", "work", "--criteria", "schema.json"])
        .exits(1);

    let verify = [
        "verify",
        "work",
        "--policy",
        "refunds",
        "--task",
        "a/b #1",
        "--idempotency-key",
        "k",
        "--json",
    ];
    let [first, again] = [(); 2].map(|()| shell.run(&verify).exits(0).json());
    assert_eq!(
        (&first["policy"], &first["task_id"]),
        (&json!("refunds"), &json!("a/b #1"))
    );
    assert_eq!(first["verification_id"], again["verification_id"]);
}

#[test]
fn what_cannot_be_handed_in_exits_2_and_creates_nothing() {
    let app = TestApp::start();
    let shell = Shell::of(&app.operator);
    shell
        .write("work", "{}")
        .write("empty", "\n")
        .write("binary", b"\x89PNG\xff");
    shell
        .write("twice", r#"{"a": 1, "a": 2}"#)
        .write("large", "x".repeat(1 << 20));
    for (arguments, words) in [
        (&["missing"][..], "cannot read missing"),
        (&["empty"], "is empty"),
        (&["binary"], "not text"),
        (&["twice"], "appears twice"),
        (&["large"], "the limit is"),
        (
            &["work", "--criteria", "schema.jsn"],
            "cannot read schema.jsn",
        ),
        (
            &["work", "--criteria", r#"{"type": "object",}"#],
            "--criteria: not valid JSON",
        ),
        (&["work", "--plan", r#"{"stagse": []}"#], "stages"),
        (&["work", "--policy", "unknown"], "none named"),
        (&["work", "--timeout", "soon"], "number of seconds"),
    ] {
        shell
            .run(&[&["verify"], arguments].concat())
            .exits(2)
            .noting(words);
    }
    assert_eq!(app.operator.list("/verifications").len(), 0);
}

#[test]
fn a_wrong_key_or_address_exits_2_with_the_remedy() {
    let mut app = TestApp::start();
    let shell = Shell::of(&app.operator.with_key(None));
    shell
        .write("work", "{}")
        .run(&["verify", "work"])
        .exits(2)
        .noting("COUNTERSIGN_KEY");
    let with_password = app.url().replace("://", "://me:hunter2@");
    let refused = shell
        .run(&["verify", "work", "--url", &with_password])
        .exits(2)
        .noting("no credentials");
    assert!(!refused.stderr.contains("hunter2"));
    app.stop("TERM");
    shell
        .run(&["verify", "work"])
        .exits(2)
        .noting("countersign serve");
}

#[test]
fn a_timeout_exits_2_and_leaves_the_verification_open() {
    let app = TestApp::start();
    let (shell, verifier) = (Shell::of(&app.worker("author")), app.verifier("verifier"));
    let plan = plan([direct([&verifier])])["plan"].to_string();
    let verify = [
        "verify",
        "work",
        "--plan",
        &plan,
        "--timeout",
        "0.2",
        "--json",
    ];
    let document = shell
        .write("work", "{}")
        .run(&verify)
        .exits(2)
        .noting("--wait")
        .json();
    assert_eq!(document["status"], "pending");

    let verification = app.operator.follow(document);
    let waiting = shell.start(&["get", &verification.id, "--wait"]);
    waiting.until_it_notes("waiting");
    verifier.fail(&verification, "wrong customer").ok();
    waiting.end().exits(1).printing("wrong customer");
}

#[test]
fn verify_and_watch_outlast_a_restart_of_the_server() {
    let folder = tempfile::tempdir().unwrap();
    let launch =
        Launch::default().args(["--store", folder.path().join("store.db").to_str().unwrap()]);
    let mut server = launch.clone().args(["--listen", "127.0.0.1:0"]).start();
    let url = server.urls[0].clone();
    let shell = Shell::new().env("COUNTERSIGN_URL", &url);
    let verify = shell
        .write("work", "{}")
        .start(&["verify", "work", "--subject", "author"]);
    let id = eventually("the id", || {
        Some(
            verify
                .stderr()
                .split_once(" for ")?
                .1
                .split_once('\n')?
                .0
                .to_owned(),
        )
    });
    let watch = shell.start(&["watch", &id]);
    eventually("the snapshot", || {
        watch.stdout().contains("pending").then_some(())
    });

    server.stop("KILL");
    watch.until_it_notes("reconnecting");
    let _server = launch
        .args(["--listen", url.trim_start_matches("http://")])
        .start();
    let answer =
        json!({"target_subject_id": "v", "result_data": {"verification_result": {"pass": true}}});
    countersign_tests::Client::open(&url)
        .post(&format!("/verifications/{id}/submit-result"), answer)
        .ok();

    verify.end().exits(0).printing("passed");
    assert_eq!(
        watch
            .end()
            .exits(0)
            .printing("passed")
            .stdout
            .lines()
            .count(),
        2
    );
}

#[test]
fn a_held_author_is_told_which_policy_ran_instead_of_its_plan() {
    let app = TestApp::start();
    app.operator
        .put(
            "/policies/lenient",
            json!({"plan": {"stages": [{"method": "assert", "rule": "true"}]}}),
        )
        .ok();
    let shell = Shell::of(&app.register("held", json!({"required_policy": "lenient"})));
    shell.write("work.json", r#"{"amount": 400}"#);

    shell
        .run(&["verify", "work.json", "--plan", SMALL])
        .exits(0)
        .noting(r#"policy "lenient", which ran instead of --plan"#);
    assert_eq!(
        shell
            .run(&["verify", "work.json", "--policy", "lenient"])
            .exits(0)
            .stderr,
        ""
    );
}
