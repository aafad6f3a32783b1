//! What holds on every route: errors, idempotency and paging.

use countersign_tests::*;

fn checked_by(rule: &str) -> Value {
    plan([json!({"method": "assert", "rule": rule})])
}

fn post_once(caller: &Client, path: &str, key: &str, body: &Value) -> Reply {
    caller
        .request("POST", path)
        .header("Idempotency-Key", key)
        .json(body)
        .send()
}

#[test]
fn the_service_describes_itself() {
    let app = TestApp::start();
    let verifier = app.verifier("verifier");
    assert_eq!(verifier.with_key(None).get("/health").ok()["status"], "ok");

    let info = verifier.get("/info").ok();

    assert_eq!(
        info["caller"],
        json!({"subject_id": verifier.id, "role": "verifier", "authenticated": true})
    );
    assert_eq!(info["limits"]["request_bytes"], 1024 * 1024);
    assert_eq!(info["version"], env!("CARGO_PKG_VERSION"));
}

#[test]
fn an_unknown_field_suggests_the_nearest_name() {
    let app = TestApp::start();
    let author = app.worker("author");
    author
        .post("/verifications", json!({"wrok": 1}))
        .refused(400)
        .saying("wrok")
        .saying("work");
    let stage = json!({"method": "job", "timeout_second": 5});
    author
        .post("/verifications", plan([stage]))
        .refused(400)
        .saying("stages[0]")
        .saying("timeout_seconds");
    author
        .put(&author.path(), json!({"capabilites": {}}))
        .refused(400)
        .saying("capabilities");
    author
        .get("/verifications?staus=passed")
        .refused(400)
        .saying("status");
}

#[test]
fn a_malformed_request_is_a_problem_that_names_the_field() {
    let app = TestApp::start();
    let author = app.worker("author");
    for body in [
        &b"{"[..],
        b"[]",
        b"7",
        b"work=1",
        b"{} {}",
        b"{\"work\": \"\xff\"}",
        b"{\"work\": NaN}",
    ] {
        author
            .request("POST", "/verifications")
            .body(body)
            .send()
            .refused(400);
    }
    for (field, value) in [
        ("task_id", json!(["a"])),
        ("task_id", json!("")),
        ("task_id", json!("line\nbreak")),
        ("deadline", json!("tomorrow")),
        ("plan", json!("strict")),
        ("single_subject_results", json!({})),
    ] {
        author
            .post("/verifications", json!({field: value}))
            .refused(400)
            .saying(field);
    }
    for subject in ["a/b", "a?b", "a#b", ".", ".."] {
        app.operator
            .post("/verifications", json!({"subject_id": subject}))
            .refused(400)
            .saying("subject_id");
    }
    for (name, value) in [
        ("status", "done"),
        ("limit", "0"),
        ("limit", "many"),
        ("cursor", "nonsense"),
    ] {
        author
            .get(&format!("/verifications?{name}={value}"))
            .refused(400)
            .saying(name);
    }
    assert_eq!(author.list("/verifications").len(), 0);
}

#[test]
fn what_does_not_exist_is_not_found() {
    let app = TestApp::start();
    for path in [
        "/verifications/665f46fa2eced7ed85dff231",
        "/verifications/665f46fa2eced7ed85dff231/history",
        "/verifications/not-an-id",
        "/agents/nobody-at-all",
        "/policies/no-such-policy",
        "/rules/no-such-rule",
        "/social_tasks/no-such-task",
        "/votes/no-such-vote",
        "/no-such-route",
    ] {
        app.operator.get(path).refused(404);
    }
}

#[test]
fn a_repeated_create_gives_the_same_verification_as_it_now_is() {
    let app = TestApp::start();
    let (author, verifier) = (app.worker("author"), app.verifier("verifier"));
    let request = plan([direct([&verifier])]);
    let verification =
        author.follow(post_once(&author, "/verifications", "order-7", &request).created());
    verifier.pass(&verification).ok();

    let repeat = post_once(&author, "/verifications", "order-7", &request).ok();

    assert_eq!(repeat, verification.ends("passed"));
    post_once(
        &author,
        "/verifications",
        "order-7",
        &request.clone().with(json!({"work": 2})),
    )
    .refused(409);
    let another = post_once(
        &app.worker("another"),
        "/verifications",
        "order-7",
        &request,
    )
    .created();
    assert_ne!(another["verification_id"], verification.id);
}

#[test]
fn a_repeated_create_honours_wait() {
    let app = TestApp::start();
    let author = app.worker("author");
    let request = plan([direct([&app.verifier("silent")]).with(json!({"timeout_seconds": 2}))]);
    post_once(&author, "/verifications", "key", &request).created();

    assert_eq!(
        post_once(&author, "/verifications?wait=25", "key", &request).ok()["status"],
        "expired"
    );
}

#[test]
fn repeats_that_race_create_one_verification() {
    let app = TestApp::start();
    let author = app.worker("author");
    let request = checked_by("true").with(json!({"work": "x".repeat(10_000)}));

    let mut statuses = at_once(0..8, |_| {
        post_once(&author, "/verifications", "key", &request).status
    });

    statuses.sort();
    assert_eq!(statuses, [200, 200, 200, 200, 200, 200, 200, 201]);
    assert_eq!(
        column(&author.list("/verifications"), "work"),
        [request["work"].clone()]
    );
}

#[test]
fn a_refused_request_does_not_use_up_its_key() {
    let app = TestApp::start();
    let author = app.worker("author");
    post_once(&author, "/verifications", "key", &checked_by("((")).refused(400);
    post_once(&author, "/verifications", "key", &checked_by("true")).created();
}

#[test]
fn a_repeated_create_does_not_bring_back_what_was_deleted() {
    let app = TestApp::start();
    let author = app.worker("author");
    let verification =
        author.follow(post_once(&author, "/verifications", "key", &checked_by("true")).created());
    author.delete(&verification.path).expect(204);

    post_once(&author, "/verifications", "key", &checked_by("true")).refused(404);
}

#[test]
fn social_tasks_and_keys_are_created_once_too() {
    let app = TestApp::start();
    let author = app.worker("author");
    let task = json!({"voting_type": "plurality", "invited_subject_ids": ["somebody"]});
    let [first, repeat] =
        [(); 2].map(|()| post_once(&author, "/social_tasks", "key", &task).data());
    assert_eq!(first["social_task_id"], repeat["social_task_id"]);

    let issue = || {
        post_once(
            &app.operator,
            &format!("{}/keys", author.path()),
            &app.group,
            &json!({}),
        )
    };
    let (issued, repeat) = (issue().created(), issue().ok());
    assert_eq!(repeat, json!({"key_id": issued["key_id"], "key": null}));
}

#[test]
fn pages_give_each_item_once_and_in_order() {
    let app = TestApp::start();
    let author = app.worker("author");
    let task = &app.group;
    let create = |rule| {
        author
            .create(checked_by(rule).with(json!({"task_id": task})))
            .id
    };
    let oldest_first = ["true", "false", "true", "false", "true"].map(create);
    let newest_first: Vec<_> = oldest_first.iter().rev().cloned().collect();
    let ids = |caller: &Client, path: String| column(&caller.list(&path), "verification_id");

    let page = author
        .get(&format!("/verifications/task/{task}?limit=2"))
        .ok();
    assert_eq!(items(&page["items"]).len(), 2);
    assert!(page["next_cursor"].is_string());
    for limit in [1, 2, 5] {
        assert_eq!(
            ids(&author, format!("/verifications/task/{task}?limit={limit}")),
            oldest_first
        );
        assert_eq!(
            ids(&author, format!("/verifications?limit={limit}")),
            newest_first
        );
    }
    assert_eq!(
        ids(
            &app.operator,
            format!("/verifications?subject_id={}&limit=2", author.id)
        ),
        newest_first
    );
    let failed = ids(
        &app.operator,
        format!("/verifications?task_id={task}&status=failed&limit=1"),
    );
    assert_eq!(failed, [oldest_first[3].as_str(), &oldest_first[1]]);
}

#[test]
fn a_cursor_is_not_disturbed_by_writes_between_pages() {
    let app = TestApp::start();
    let author = app.worker("author");
    let [oldest, middle, newest] = [(); 3].map(|()| author.create(checked_by("true")));
    let first = author.get("/verifications?limit=1").ok();

    author.delete(&newest.path).expect(204);
    author.create(checked_by("true"));

    let rest = author.get(&format!(
        "/verifications?cursor={}",
        encoded(first["next_cursor"].as_str().unwrap())
    ));
    assert_eq!(
        column(items(&rest.ok()["items"]), "verification_id"),
        [middle.id, oldest.id]
    );
}

#[test]
fn the_operators_list_has_everyones_verifications_locally() {
    let app = TestApp::start();
    let mut ids =
        ["one", "two", "three"].map(|name| app.worker(name).create(checked_by("true")).id);
    ids.reverse();
    for reader in [&app.operator, &app.observer()] {
        assert_eq!(
            column(&reader.list("/verifications?limit=2"), "verification_id"),
            ids
        );
    }
}

#[test]
fn an_empty_body_creates_nothing_and_only_a_near_name_is_suggested() {
    let app = TestApp::start();
    let author = app.worker("author");
    for body in ["", " \n"] {
        author
            .request("POST", "/verifications")
            .header("content-type", "application/json")
            .body(body)
            .send()
            .refused(400)
            .saying("empty");
    }
    author.request("POST", "/verifications").send().refused(400);
    assert!(
        !author
            .post("/verifications", json!({"mode": 1}))
            .refused(400)
            .saying("mode")
            .text
            .contains("did you mean")
    );
    author
        .post("/verifications", json!({"wrok": 1}))
        .refused(400)
        .saying("did you mean");
    assert_eq!(
        author
            .list(&format!("/verifications?subject_id={}", author.id))
            .len(),
        0
    );
}
