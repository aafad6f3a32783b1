//! What an author can do to a verification after handing it in: change, cancel and delete it.

use countersign_tests::*;

fn pending(verifier: &Client) -> Value {
    json!({"target_subject_id": verifier.id, "status": "pending"})
}

#[test]
fn labels_may_always_change_and_history_keeps_the_servers_time() {
    let app = TestApp::start();
    let (author, verifier) = (app.worker("author"), app.verifier("verifier"));
    let verification = author.create(plan([direct([&verifier])]));
    verifier.pass(&verification).ok();
    let labels = json!({
        "verification_type": "auto",
        "workflow_level": "team",
        "metadata": {"ticket": 7},
        "updated_at": "2001-01-01T00:00:00Z",
    });
    let before = verification.read();

    let after = author.put(&verification.path, labels.clone()).ok();

    assert_eq!(after, before.with(labels).with(json!({"version": 3})));
    let event = verification.history().pop().unwrap();
    assert_eq!(
        (&event["type"], &event["actor"]),
        (&json!("updated"), &json!(author.id))
    );
    assert!(!event["at"].as_str().unwrap().starts_with("2001"));
}

#[test]
fn a_document_just_read_can_be_sent_back() {
    let app = TestApp::start();
    let (author, [first, second]) = (app.worker("author"), app.verifiers());
    let verification =
        author.create(plan([direct([&first, &second])]).with(json!({"input": [1.5, null]})));
    for verifier in [first, second] {
        verifier.pass(&verification).ok();
        let metadata = json!({"metadata": {"after": verifier.id}});

        let document = author
            .put(
                &verification.path,
                verification.read().with(metadata.clone()),
            )
            .ok();

        assert_eq!(document["metadata"], metadata["metadata"]);
    }
    verification.ends("passed");
}

#[test]
fn nothing_else_changes() {
    let app = TestApp::start();
    let (author, [seated, friend]) = (app.worker("author"), app.verifiers());
    let verification = author.create(plan([direct([&seated])]));
    for change in [
        json!({"work": {"amount": 9000}}),
        json!({"input": 1}),
        json!({"criteria": "anything goes"}),
        json!({"status": "passed"}),
        json!({"verdict": {"outcome": "passed"}}),
        json!({"subject_id": friend.id}),
        json!({"task_id": "another"}),
        json!({"policy": "lenient"}),
        json!({"deadline": in_seconds(3600)}),
        json!({"plan": {"stages": [direct([&friend])]}}),
        json!({"multi_agent_results": [pending(&friend)]}),
        json!({"single_subject_results": [pending(&seated), pending(&friend)]}),
    ] {
        author.put(&verification.path, change.clone()).refused(409);
        app.operator.put(&verification.path, change).refused(409);
    }
    seated
        .put(&verification.path, json!({"metadata": {}}))
        .refused(403);
    assert_eq!(verification.read(), verification.created);
}

#[test]
fn metadata_cannot_be_changed_to_skip_a_later_stage() {
    let app = TestApp::start();
    let (author, [first, manager]) = (app.worker("author"), app.verifiers());
    let stages = plan([
        direct([&first]),
        direct([&manager]).with(json!({"when": "metadata.risky"})),
    ]);
    let verification = author.create(stages.with(json!({"metadata": {"risky": true}})));

    author
        .put(&verification.path, json!({"metadata": {"risky": false}}))
        .refused(409);
    first.pass(&verification).ok();

    verification.seats(&manager);
    verification.is_pending();
}

#[test]
fn seats_can_be_added_to_a_default_plan_until_an_answer_is_in() {
    let app = TestApp::start();
    let (author, [first, second, third]) = (app.worker("author"), app.verifiers());
    let verification = author.create(json!({"work": 1, "task_type": app.group}));
    let seat_all = |verifiers: &[&Client]| {
        let seats: Vec<_> = verifiers.iter().map(|verifier| pending(verifier)).collect();
        author.put(&verification.path, json!({"single_subject_results": seats}))
    };

    seat_all(&[&first]).ok();
    seat_all(&[&first, &second]).ok();
    second.is_offered("seat", &verification);
    third.pass(&verification).refused(403);
    first.pass(&verification).ok();
    seat_all(&[&first, &second, &third]).refused(409);

    verification.is_pending();
    second.pass(&verification).ok();
    verification.ends("passed");
}

#[test]
fn cancelling_is_final_and_frees_the_verifier() {
    let app = TestApp::start();
    let (author, verifier) = (app.worker("author"), app.worker("verifier"));
    let verification = author.create(plan([direct([&verifier])]));
    verifier.act("cancel", &verification).refused(403);

    assert_eq!(
        author
            .request("POST", &verification.route("cancel"))
            .send()
            .ok()["status"],
        "cancelled"
    );

    assert_eq!(verifier.inbox().len(), 0);
    verifier.pass(&verification).refused(409);
    verification.ends("cancelled");
}

#[test]
fn a_verdict_cannot_be_cancelled() {
    let app = TestApp::start();
    let verification = app
        .worker("author")
        .create(plan([json!({"method": "assert", "rule": "false"})]));
    app.operator.act("cancel", &verification).refused(409);
    verification.ends("failed");
}

#[test]
fn an_author_cannot_withdraw_work_that_is_going_badly() {
    let app = TestApp::start();
    let (author, verifiers) = (app.worker("author"), app.verifiers::<3>());
    let [cancelled, deleted] = [(); 2].map(|()| author.create(plan([direct(&verifiers)])));
    for verification in [&cancelled, &deleted] {
        verifiers[0].fail(verification, "wrong").ok();
        author.act("cancel", verification).refused(403);
        author.delete(&verification.path).refused(403);
    }

    assert_eq!(
        app.operator.act("cancel", &cancelled).ok()["status"],
        "cancelled"
    );
    app.operator.delete(&deleted.path).expect(204);
}

#[test]
fn deleting_erases_the_work_and_outputs_and_keeps_the_history() {
    let app = TestApp::start();
    let (author, verifier) = (app.worker("author"), app.verifier("verifier"));
    let request =
        json!({"work": "private ".repeat(1000), "input": "private", "task_id": app.group});
    let verification = author.create(plan([direct([&verifier])]).with(request));
    let data = json!({"verification_result": {"pass": false}, "verification_output": {"notes": "private"}});
    verifier
        .submit(
            &verification,
            json!({"status": "completed", "result_data": data}),
        )
        .ok();
    verifier.delete(&verification.path).refused(403);

    author.delete(&verification.path).expect(204);

    for caller in [&author, &verifier, &app.operator] {
        caller.get(&verification.path).refused(404);
        assert_eq!(
            caller
                .list(&format!("/verifications/task/{}", app.group))
                .len(),
            0
        );
        assert_eq!(
            caller
                .list(&format!("/verifications?subject_id={}", author.id))
                .len(),
            0
        );
    }
    author.delete(&verification.path).refused(404);
    author
        .put(&verification.path, json!({"metadata": {}}))
        .refused(404);
    verifier.pass(&verification).refused(404);
    let history = verification.history();
    assert_eq!(column(&history, "type"), ["created", "answered", "deleted"]);
    assert!(!Value::from(history).to_string().contains("private"));
}

#[test]
fn when_a_cancel_races_an_answer_exactly_one_wins() {
    let app = TestApp::start();
    let (author, verifier) = (app.worker("author"), app.verifier("verifier"));
    for _ in 0..10 {
        let verification = author.create(plan([direct([&verifier])]));

        let statuses = at_once([true, false], |cancels| match cancels {
            true => author.act("cancel", &verification).status,
            false => verifier.pass(&verification).status,
        });

        match statuses[..] {
            [200, 409] => verification.ends("cancelled"),
            [409, 200] => verification.ends("passed"),
            _ => panic!("the cancel and the answer gave {statuses:?}"),
        };
    }
}
