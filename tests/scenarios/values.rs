//! Users' values come back as sent, and mean what they expect.

use std::io::ErrorKind;
use std::net::TcpListener;

use countersign_tests::*;

/// Creates from text, since a JSON library would change what these scenarios are about.
fn hand_in(author: &Client, work: &str) -> Reply {
    let plan = json!({"stages": [{"method": "assert", "rule": "true"}]});
    author
        .request("POST", "/verifications")
        .body(format!(r#"{{"work": {work}, "plan": {plan}}}"#))
        .send()
}

fn check(author: &Client, stage: Value, work: Value) -> Value {
    author
        .create(plan([stage]).with(json!({"work": work})))
        .created
}

fn schema(schema: Value) -> Value {
    json!({"method": "schema", "schema": schema})
}

#[test]
fn numbers_come_back_digit_for_digit() {
    let app = TestApp::start();
    let author = app.worker("author");
    // A large value is stored apart from the rest of its record.
    for padding in [0, 10_000] {
        let work = |id| {
            format!(
                r#"{{"id":{id},"price":10.10,"pad":"{}"}}"#,
                "x".repeat(padding)
            )
        };
        let verification = author.follow(hand_in(&author, &work("18446744073709551617")).created());
        let neighbour = hand_in(&author, &work("18446744073709551616")).created();

        assert!(
            author
                .get(&verification.path)
                .text
                .contains(&work("18446744073709551617"))
        );
        assert_ne!(
            verification.created["work_digest"],
            neighbour["work_digest"]
        );
    }
}

#[test]
fn keys_and_depths_that_databases_refuse_come_back_as_sent() {
    let app = TestApp::start();
    let author = app.worker("author");
    let deep = (0..40).fold(json!("bottom"), |inner, _| json!({"level": inner}));
    let odd =
        json!({"$ref": "#/x", "a.b": 1, "": "empty", "nul": "a\u{0}b", "\u{0}": 2, "deep": deep});
    let request = json!({"input": odd, "work": odd, "criteria": odd, "metadata": odd});

    let document = author
        .create(plan([direct([&app.verifier("verifier")])]).with(request))
        .read();

    for field in ["input", "work", "criteria", "metadata"] {
        assert_eq!(document[field], odd, "{field}");
    }
}

#[test]
fn the_digest_ignores_key_order_spaces_and_escapes() {
    let app = TestApp::start();
    let author = app.worker("author");
    // From `printf '{"a":[1.50,"é"],"b":2}' | sha256sum`.
    let digest = "sha256:caf77d2becce6005b412538d633635e77389dc66d2912435e34f46129ae7a690";
    for work in [
        r#"{"a":[1.50,"é"],"b":2}"#,
        r#"{ "b": 2, "a": [1.50, "\u00e9"] }"#,
    ] {
        assert_eq!(
            hand_in(&author, work).created()["work_digest"],
            digest,
            "{work}"
        );
    }
}

#[test]
fn a_duplicate_key_is_refused() {
    let app = TestApp::start();
    let author = app.worker("author");
    hand_in(&author, r#"{"amount": 9000, "amount": 5}"#)
        .refused(400)
        .saying("amount");
    hand_in(&author, r#"[{"amount": 9000, "\u0061mount": 5}]"#).refused(400);
    hand_in(&author, r#"1, "work": 2"#)
        .refused(400)
        .saying("work");
}

#[test]
fn null_is_a_value_in_work_and_absent_elsewhere() {
    let app = TestApp::start();
    let nulls =
        json!({"work": null, "task_id": null, "deadline": null, "policy": null, "metadata": null});

    let verification = app
        .worker("author")
        .create(plan([schema(json!({"type": "null"}))]).with(nulls));

    assert_eq!(verification.created["status"], "passed");
    assert_eq!(verification.created.get("work"), Some(&Value::Null));
    assert_eq!(verification.created["task_id"], verification.id);
}

#[test]
fn a_rule_mixes_whole_numbers_and_fractions() {
    let app = TestApp::start();
    let author = app.worker("author");
    let rule = json!({"method": "assert", "rule": "work.amount - 1 > work.fee * 0.5"});
    assert_eq!(
        check(&author, rule.clone(), json!({"amount": 600, "fee": 10}))["status"],
        "passed"
    );
    assert_eq!(
        check(&author, rule, json!({"amount": 6, "fee": 10}))["status"],
        "failed"
    );
}

#[test]
fn schemas_judge_values_as_people_expect() {
    let app = TestApp::start();
    let author = app.worker("author");
    let email = json!({"pattern": r"^(?!\.)[a-z.]+$"});
    let date = schema(json!({"format": "date-time"}));
    for (stage, work, status) in [
        (schema(json!({"multipleOf": 0.1})), json!(10.1), "passed"),
        (schema(json!({"multipleOf": 0.1})), json!(10.15), "failed"),
        (date.clone(), json!("not a date"), "failed"),
        (
            date.with(json!({"formats": false})),
            json!("not a date"),
            "passed",
        ),
        (schema(email.clone()), json!("ada.lovelace"), "passed"),
        (schema(email), json!(".ada"), "failed"),
        (schema(json!(r#"{"type": "integer"}"#)), json!(7), "passed"),
        (
            schema(json!(r#"{"type": "integer"}"#)),
            json!("seven"),
            "failed",
        ),
    ] {
        assert_eq!(
            check(&author, stage.clone(), work.clone())["status"],
            status,
            "{work} by {stage}"
        );
    }
}

#[test]
fn a_schema_gives_its_first_twenty_violations_with_their_paths() {
    let app = TestApp::start();
    let stage = schema(json!({"properties": {"lines": {"items": {"type": "integer"}}}}));

    let document = check(
        &app.worker("author"),
        stage,
        json!({"lines": vec!["x"; 30]}),
    );

    let reasons = column(items(&document["verdict"]["reasons"]), "reason");
    assert_eq!(reasons.len(), 20);
    assert!(
        reasons[3].to_string().contains("/lines/3"),
        "{}",
        reasons[3]
    );
}

#[test]
fn a_schema_that_refers_outside_itself_is_refused_and_nothing_is_fetched() {
    let app = TestApp::start();
    let author = app.worker("author");
    let (host, file) = (
        TcpListener::bind("127.0.0.1:0").unwrap(),
        tempfile::NamedTempFile::new().unwrap(),
    );
    std::fs::write(&file, "{}").unwrap();
    let url = format!("http://{}/schema.json", host.local_addr().unwrap());

    for reference in [
        "#/$defs/missing".into(),
        url,
        format!("file://{}", file.path().display()),
    ] {
        author
            .post("/verifications", plan([schema(json!({"$ref": reference}))]))
            .refused(400);
    }

    host.set_nonblocking(true).unwrap();
    assert_eq!(host.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn a_time_without_an_offset_is_utc_wherever_the_server_is() {
    let app = match Deployment::current().is_local() {
        true => TestApp::builder().env("TZ", "JST-9").start(),
        false => TestApp::start(),
    };
    let (author, verifier) = (app.worker("author"), app.verifier("verifier"));
    for deadline in [
        json!("2030-06-04T11:00:00"),
        json!("2030-06-04 11:00:00"),
        json!("2030-06-04T13:00:00+02:00"),
        json!(1_906_801_200),
    ] {
        let verification =
            author.create(plan([direct([&verifier])]).with(json!({"deadline": deadline})));
        assert_eq!(
            verification.created["deadline"], "2030-06-04T11:00:00Z",
            "{deadline}"
        );
    }
}

#[test]
fn a_deadline_in_milliseconds_is_refused_as_that() {
    let app = TestApp::start();
    let request = json!({"work": 1, "deadline": 1_900_000_000_000_u64});
    app.worker("author")
        .post("/verifications", request)
        .refused(400)
        .saying("deadline")
        .saying("millisecond");
}

#[test]
fn a_body_may_start_with_a_byte_order_mark() {
    let app = TestApp::start();
    let body = format!("\u{feff}{}", plan([schema(json!({"type": "object"}))]));
    let document = app
        .worker("author")
        .request("POST", "/verifications")
        .body(body)
        .send()
        .created();
    assert_eq!(document["status"], "passed");
}

#[test]
fn each_task_id_finds_its_own_verifications_and_no_others() {
    let app = TestApp::start();
    let author = app.worker("author");
    let names = [
        "HumanEval/0",
        "HumanEval",
        "tâche 7",
        "tâche+7",
        "a%2Fb",
        "a/b",
        "a#1",
        "a",
        "a?b=c",
        "A",
    ];
    let create = |name| {
        let task = format!("{}{name}", app.group);
        (
            author
                .create(plan([schema(json!(true))]).with(json!({"task_id": task})))
                .id,
            task,
        )
    };

    for (id, task) in names.map(create) {
        for route in ["/verifications/task/", "/verifications?task_id="] {
            let found = author.list(&format!("{route}{}", encoded(&task)));
            assert_eq!(
                column(&found, "verification_id"),
                [id.as_str()],
                "{route}{task}"
            );
        }
    }
    assert_eq!(
        author
            .list(&format!("/verifications/task/{}HumanEval/0", app.group))
            .len(),
        1
    );
}

#[test]
fn an_agents_name_may_be_any_printable_text() {
    let app = TestApp::start();
    let author = app.worker("author");
    for stem in [
        "Zoë Müller",
        "a%2Fb",
        "a+b&c=d",
        "team.lead@shop:1",
        "<b>\"$x\"\\",
        "審査員🙂",
    ] {
        let verifier = app.verifier(stem);
        assert_eq!(
            verifier.get(&verifier.path()).ok()["subject_id"],
            verifier.id
        );
        let verification = author.create(plan([direct([&verifier])]));

        verifier.is_offered("seat", &verification);
        verifier.pass(&verification).ok();

        verification.ends("passed");
        let own = verifier.create(plan([schema(json!(true))]));
        verifier
            .subscribe(&[("subject_id", &verifier.id)])
            .until_status(&own.id, "passed");
    }
}
