//! How results are read, and how they add up to a verdict.

use std::time::Duration;

use countersign_tests::*;

#[test]
fn a_verdict_gives_the_author_reasons_to_act_on() {
    let app = TestApp::start();
    let (author, verifier) = (app.worker("author"), app.verifier("verifier"));
    let verification = author.create(plan([direct([&verifier])]));
    assert_eq!(verification.created["subject_id"], author.id);
    assert_eq!(verification.created["task_id"], verification.id);
    assert_eq!(verification.created["authenticated"], true);
    assert_eq!(verification.created["verdict"], Value::Null);
    assert!(
        verification.id.len() == 24
            && verification
                .id
                .chars()
                .all(|digit| digit.is_ascii_hexdigit())
    );

    verifier.fail(&verification, "the refund is too large").ok();

    let verdict = &verification.ends("failed")["verdict"];
    assert_eq!(verdict["outcome"], "failed");
    assert_eq!(
        verdict["reasons"],
        json!([{"subject_id": verifier.id, "reason": "the refund is too large"}])
    );
}

#[test]
fn only_a_boolean_is_a_clear_answer() {
    let app = TestApp::start();
    let (author, verifier) = (app.worker("author"), app.verifier("verifier"));
    for (answer, status) in [
        (json!({"pass": true}), "passed"),
        (json!({"passed": true}), "passed"),
        (json!({"verified": false}), "failed"),
        (json!({"pass": true, "verified": true}), "passed"),
        (json!({"pass": true, "verified": false}), "inconclusive"),
        (json!({"pass": "false"}), "inconclusive"),
        (json!({"pass": "true"}), "inconclusive"),
        (json!({"pass": 1}), "inconclusive"),
        (json!({"score": 0}), "inconclusive"),
        (json!({}), "inconclusive"),
    ] {
        let verification = author.create(plan([direct([&verifier])]));

        let document = verifier.submit(&verification, result(answer.clone())).ok();

        assert_eq!(document["status"], status, "{answer}");
        assert_eq!(seat(&document, &verifier)["verification_result"], answer);
    }
}

/// The body for a letter: Pass, Fail, Unclear, or Error for "could not check".
fn answer(letter: char) -> Value {
    match letter {
        'P' => result(json!({"pass": true})),
        'F' => result(json!({"pass": false})),
        'U' => result(json!({})),
        _ => json!({"status": "error"}),
    }
}

/// Three seats answer in turn. Each case ends with its last answer and no sooner.
fn assert_decides(stage: Value, cases: &[(&str, &str)]) {
    let app = TestApp::start();
    let (author, verifiers) = (app.worker("author"), app.verifiers::<3>());
    for (answers, status) in cases {
        let verification = author.create(plan([direct(&verifiers).with(stage.clone())]));
        for (verifier, letter) in verifiers.iter().zip(answers.chars()) {
            assert_eq!(
                verification.read()["status"],
                "pending",
                "too soon in {answers}"
            );
            verifier.submit(&verification, answer(letter)).ok();
        }
        assert_eq!(verification.read()["status"], *status, "{answers}");
    }
}

#[test]
fn a_pass_an_unclear_and_a_fail_are_inconclusive_in_each_order() {
    let app = TestApp::start();
    let (author, verifiers) = (app.worker("author"), app.verifiers::<3>());
    for order in ["PUF", "PFU", "UPF", "UFP", "FPU", "FUP"] {
        let verification = author.create(plan([direct(&verifiers)]));
        for (verifier, letter) in verifiers.iter().zip(order.chars()) {
            verifier.submit(&verification, answer(letter)).ok();
        }
        verification.ends("inconclusive");
    }
}

#[test]
fn a_majority_decides_as_soon_as_the_rest_cannot_change_it() {
    assert_decides(
        json!({}),
        &[
            ("PP", "passed"),
            ("FF", "failed"),
            ("PFP", "passed"),
            ("UU", "inconclusive"),
        ],
    );
}

#[test]
fn under_all_one_clear_fail_is_enough() {
    let cases = [
        ("PPP", "passed"),
        ("F", "failed"),
        ("UPF", "failed"),
        ("PPU", "inconclusive"),
    ];
    assert_decides(json!({"decide": "all"}), &cases);
}

#[test]
fn at_least_counts_out_of_all_seats() {
    let cases = [
        ("P", "passed"),
        ("FFP", "passed"),
        ("FFF", "failed"),
        ("FFE", "inconclusive"),
    ];
    assert_decides(json!({"decide": {"at_least": 1}}), &cases);
}

#[test]
fn await_all_holds_the_verdict_for_the_last_seat() {
    assert_decides(
        json!({"await_all": true}),
        &[("PPF", "passed"), ("FFP", "failed")],
    );
}

#[test]
fn could_not_check_is_never_reported_as_bad_work() {
    let app = TestApp::start();
    let (author, [first, second]) = (app.worker("author"), app.verifiers());
    for status in ["failed", "error"] {
        let verification = author.create(plan([
            direct([&first, &second]).with(json!({"decide": "all"}))
        ]));
        first.pass(&verification).ok();

        second
            .submit(&verification, answer('F').with(json!({"status": status})))
            .ok();

        verification.ends("inconclusive");
    }
}

#[test]
fn progress_is_no_answer_and_a_status_may_have_capitals() {
    let app = TestApp::start();
    let (author, verifier) = (app.worker("author"), app.verifier("verifier"));
    let verification = author.create(plan([direct([&verifier])]));

    let working = verifier
        .submit(
            &verification,
            answer('P').with(json!({"status": "in_progress"})),
        )
        .ok();
    assert_eq!(working["status"], "pending");
    assert_eq!(seat(&working, &verifier)["status"], "in_progress");

    let done = verifier
        .submit(
            &verification,
            answer('P').with(json!({"status": "Completed"})),
        )
        .ok();
    assert_eq!(done["status"], "passed");
    assert_eq!(seat(&done, &verifier)["status"], "completed");
}

#[test]
fn a_result_sent_twice_counts_once_and_cannot_be_changed() {
    let app = TestApp::start();
    let (author, verifiers) = (app.worker("author"), app.verifiers::<3>());
    let verification = author.create(plan([direct(&verifiers)]));

    at_once([0, 0, 20], |milliseconds| {
        std::thread::sleep(Duration::from_millis(milliseconds));
        verifiers[0].pass(&verification).ok()
    });
    verifiers[0]
        .fail(&verification, "second thoughts")
        .refused(409);

    verification.is_pending();
    assert_eq!(
        column(&verification.history(), "type"),
        ["created", "answered"]
    );
}

#[test]
fn an_answer_after_the_verdict_is_kept_and_changes_nothing() {
    let app = TestApp::start();
    let (author, [first, second, slow]) = (app.worker("author"), app.verifiers());
    let verification = author.create(plan([direct([&first, &second, &slow])]));
    first.pass(&verification).ok();
    second.pass(&verification).ok();
    let before = verification.ends("passed");

    slow.fail(&verification, "too late").ok();

    let after = verification.ends("passed");
    assert_eq!(after["verdict"], before["verdict"]);
    assert_eq!(
        seat(&after, &slow)["verification_result"]["reason"],
        "too late"
    );
}

#[test]
fn an_answer_after_its_seats_deadline_is_refused() {
    let app = TestApp::start();
    let (author, verifier) = (app.worker("author"), app.verifier("verifier"));
    let verification = author.create(plan([
        direct([&verifier]).with(json!({"timeout_seconds": 1}))
    ]));
    wait_until_past(&seat(&verification.created, &verifier)["deadline"]);

    verifier.pass(&verification).refused(409);

    verification.ends("expired");
}

#[test]
fn only_a_seats_holder_answers_for_it() {
    let app = TestApp::start();
    let (author, [seated, colleague, stranger]) = (app.worker("author"), app.verifiers());
    let verification = author.create(plan([direct([&seated, &colleague])]));
    let for_seated = answer('P').with(json!({"target_subject_id": seated.id}));

    author.pass(&verification).refused(403);
    stranger.pass(&verification).refused(403);
    for other in [&author, &colleague, &stranger] {
        other.submit(&verification, for_seated.clone()).refused(403);
    }

    assert_eq!(verification.read(), verification.created);
}

#[test]
fn an_answer_that_the_operator_gives_for_someone_shows_it() {
    let app = TestApp::start();
    let (author, [absent, present]) = (app.worker("author"), app.verifiers());
    let verification = author.create(plan([direct([&absent, &present])]));

    app.operator
        .submit(
            &verification,
            answer('P').with(json!({"target_subject_id": absent.id})),
        )
        .ok();
    present.pass(&verification).ok();

    let document = verification.ends("passed");
    assert_eq!(seat(&document, &absent)["submitted_by"], "operator");
    assert_eq!(seat(&document, &present)["submitted_by"], present.id);
}

#[test]
fn a_seat_cannot_arrive_already_answered() {
    let app = TestApp::start();
    let (author, [first, second]) = (app.worker("author"), app.verifiers());
    let pending =
        |verifier: &Client| json!({"target_subject_id": verifier.id, "status": "pending"});
    let passed = json!({"status": "completed", "verification_result": {"pass": true}});

    for list in ["single_subject_results", "multi_agent_results"] {
        author
            .post(
                "/verifications",
                json!({list: [pending(&first).with(passed.clone())]}),
            )
            .refused(400);

        let verification = author.create(json!({list: [pending(&first)]}));
        let changed = json!([pending(&first).with(passed.clone())]);
        let added = json!([pending(&first), pending(&second).with(passed.clone())]);
        for seats in [changed, added] {
            let reply = author.put(&verification.path, json!({list: seats}));
            assert!(matches!(reply.status, 400 | 409), "{reply}");
        }
        assert_eq!(verification.read(), verification.created);
    }
}

#[test]
fn fifty_verifiers_answering_at_once_all_count_towards_one_verdict() {
    let app = TestApp::start();
    let (author, verifiers) = (app.worker("author"), app.verifiers::<50>());
    let verification = author.create(plan([direct(&verifiers)]));

    at_once(&verifiers, |verifier| verifier.pass(&verification).ok());

    assert_eq!(
        column(&seats(&verification.ends("passed")), "answer"),
        ["pass"; 50]
    );
    let history = verification.history();
    assert_eq!(column(&history, "version"), (1..=51).collect::<Vec<_>>());
    assert_eq!(
        Value::from(history)
            .to_string()
            .matches(r#""step":"decided""#)
            .count(),
        1
    );
}
