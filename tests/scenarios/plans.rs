//! Stages, conditions, fallbacks and deadlines, and the plans that a request gets when it names none.

use countersign_tests::*;

fn rule(rule: &str) -> Value {
    json!({"method": "assert", "rule": rule})
}

#[test]
fn a_refund_goes_through_a_schema_a_rule_and_when_large_a_manager() {
    let app = TestApp::start();
    let (author, manager) = (app.worker("author"), app.verifier("manager"));
    let stages = plan([
        json!({"method": "schema", "schema": {"type": "object", "required": ["amount"]}}),
        rule("work.amount <= input.order_total")
            .with(json!({"reason": "refund exceeds the order"})),
        json!({"method": "job", "when": "work.amount > 500", "filter": app.filter()}),
    ]);
    let refund = |work| {
        author.create(
            stages
                .clone()
                .with(json!({"work": work, "input": {"order_total": 900}})),
        )
    };

    assert_eq!(refund(json!({})).created["status"], "failed");
    assert_eq!(refund(json!({"amount": 40})).created["status"], "passed");
    let excessive = refund(json!({"amount": 901})).ends("failed");
    assert_eq!(
        excessive["verdict"]["reasons"][0]["reason"],
        "refund exceeds the order"
    );

    let large = refund(json!({"amount": 600}));
    large.is_pending();
    manager.pass(&large).ok();
    assert_eq!(seat(&large.ends("passed"), &manager)["stage"], 2);
}

#[test]
fn what_cannot_be_evaluated_is_neither_a_pass_nor_a_fail() {
    let app = TestApp::start();
    let author = app.worker("author");
    let only_when = |condition: &str| rule("true").with(json!({"when": condition}));
    for request in [
        plan([rule("work.missing > 1")]),
        plan([rule("true"), only_when("work.missing > 1")]),
        plan([only_when("false"), only_when("work.amount > 500")]),
    ] {
        assert_ne!(
            author.create(request).ends("inconclusive")["verdict"]["reasons"],
            json!([])
        );
    }
}

#[test]
fn a_later_stage_opens_only_when_the_one_before_has_passed() {
    let app = TestApp::start();
    let (author, [first, second]) = (app.worker("author"), app.verifiers());
    let stages = plan([
        direct([&first]),
        direct([&second]).with(json!({"criteria": "is it legal?"})),
    ]);
    let request = stages.with(json!({"criteria": "is it polite?"}));
    let (good, bad) = (author.create(request.clone()), author.create(request));
    second.pass(&good).refused(403);
    assert_eq!(first.get(&good.path).ok()["criteria"], "is it polite?");

    first.pass(&good).ok();
    first.fail(&bad, "rude").ok();

    assert_eq!(second.get(&good.path).ok()["criteria"], "is it legal?");
    good.is_pending();
    second.pass(&good).ok();
    good.ends("passed");
    assert_eq!(seat(&bad.ends("failed"), &second), Value::Null);
}

#[test]
fn a_fallback_takes_over_from_a_decline_or_silence_but_not_from_a_fail() {
    let app = TestApp::start();
    let (author, [first, reserve]) = (app.worker("author"), app.verifiers());
    let stage = direct([&first]).with(json!({"fallback": direct([&reserve])}));
    let (declined, failed) = (
        author.create(plan([stage.clone()])),
        author.create(plan([stage.clone()])),
    );
    let silent = author.create(plan([stage.with(json!({"timeout_seconds": 1}))]));

    first.act("decline", &declined).ok();
    first.fail(&failed, "wrong").ok();

    failed.ends("failed");
    for (verification, status) in [(declined, "declined"), (silent, "expired")] {
        reserve.is_offered("seat", &verification);
        reserve.pass(&verification).ok();
        assert_eq!(seat(&verification.ends("passed"), &first)["status"], status);
    }
}

#[test]
fn a_decline_that_is_sent_again_leaves_the_seat_that_it_opened() {
    let app = TestApp::start();
    let (author, verifier) = (app.worker("author"), app.verifier("verifier"));
    let verification = author.create(plan([
        direct([&verifier]).with(json!({"fallback": direct([&verifier])}))
    ]));
    for _ in 0..2 {
        let decline = verifier.request("POST", &verification.route("decline"));
        decline
            .header("Idempotency-Key", "once")
            .json(&json!({}))
            .send()
            .ok();
    }
    verifier.pass(&verification).ok();
    verification.ends("passed");
}

#[test]
fn a_deadline_expires_silence_with_nobody_asking() {
    let app = TestApp::start();
    let (author, verifier) = (app.worker("author"), app.verifier("verifier"));
    let mut socket = author.subscribe(&[("subject_id", &author.id)]);

    let verification =
        author.create(plan([direct([&verifier])]).with(json!({"deadline": in_seconds(window())})));

    app.move_clock(window());
    assert_eq!(
        socket.until_status(&verification.id, "expired")["verdict"]["outcome"],
        "expired"
    );
    verifier.pass(&verification).refused(409);
}

#[test]
fn too_few_answers_in_time_are_inconclusive() {
    let app = TestApp::start();
    let (author, verifiers) = (app.worker("author"), app.verifiers::<3>());
    let verification = author.create(plan([
        direct(&verifiers).with(json!({"timeout_seconds": window()}))
    ]));

    verifiers[0].pass(&verification).ok();

    app.move_clock(window());
    verification.ends("inconclusive");
}

#[test]
fn a_plan_that_cannot_work_is_refused_at_creation() {
    let app = TestApp::start();
    let (author, verifier) = (app.worker("author"), app.verifier("verifier"));
    let at_least = |count| direct([&verifier]).with(json!({"decide": {"at_least": count}}));
    for (stage, named) in [
        (
            json!({"method": "schema", "schema": {"type": "nonsense"}}),
            "schema",
        ),
        (json!({"method": "schema"}), "schema"),
        (rule("work.amount <"), "rule"),
        (rule("true").with(json!({"when": "(("})), "when"),
        (json!({"method": "job", "filter": "agent."}), "filter"),
        (json!({"method": "guess"}), "method"),
        (json!({"method": "direct", "subjects": []}), "subjects"),
        (json!({"method": "ranked", "seats": 0}), "seats"),
        (json!({"method": "ranked", "trust_bias": 1.5}), "trust_bias"),
        (direct([&verifier, &verifier]), verifier.id.as_str()),
        (
            direct([&verifier]).with(json!({"timeout_seconds": -1})),
            "timeout_seconds",
        ),
        (at_least(0), "at_least"),
        (at_least(2), "at_least"),
    ] {
        author
            .post("/verifications", plan([stage]))
            .refused(400)
            .saying(named);
    }
    author
        .post("/verifications", plan([]))
        .refused(400)
        .saying("stages");
    assert_eq!(author.list("/verifications").len(), 0);
}

#[test]
fn listed_seats_need_each_single_subject_and_a_majority_of_the_rest() {
    let app = TestApp::start();
    let (author, verifiers) = (app.worker("author"), app.verifiers::<4>());
    let listed = verifiers
        .each_ref()
        .map(|verifier| json!({"target_subject_id": verifier.id}));
    let request =
        json!({"single_subject_results": listed[..1], "multi_agent_results": listed[1..]});
    for (answers, status) in [("PPPF", "passed"), ("FPPP", "failed"), ("PFFP", "failed")] {
        let verification = author.create(request.clone());
        for (verifier, letter) in verifiers.iter().zip(answers.chars()) {
            verification.is_pending();
            verifier
                .submit(&verification, result(json!({"pass": letter == 'P'})))
                .ok();
        }
        assert_eq!(
            items(&verification.ends(status)["multi_agent_results"]).len(),
            3
        );
    }
}

#[test]
fn auto_runs_criteria_as_a_schema_only_if_they_are_one() {
    let app = TestApp::start();
    let (author, verifier) = (app.worker("author"), app.verifier("verifier"));
    let request = json!({"verification_type": "auto", "task_type": app.group, "work": "hello"});
    let auto = |criteria| author.create(request.clone().with(json!({"criteria": criteria})));

    assert_eq!(auto(json!({"type": "string"})).created["status"], "passed");
    assert_eq!(auto(json!({"type": "object"})).created["status"], "failed");
    for rubric in [
        json!({"tone": "polite"}),
        json!({"type": "string", "tone": "polite"}),
    ] {
        let verification = auto(rubric.clone());
        verification.seats(&verifier);
        assert_eq!(verifier.get(&verification.path).ok()["criteria"], rubric);
        verification.is_pending();
    }
}

#[test]
fn single_and_multi_pick_one_verifier_and_three() {
    let app = TestApp::start();
    let (author, _verifiers) = (app.worker("author"), app.verifiers::<4>());
    for (kind, list, count) in [
        ("single", "single_subject_results", 1),
        ("multi", "multi_agent_results", 3),
    ] {
        let verification =
            author.create(json!({"verification_type": kind, "task_type": app.group, "work": 1}));
        let document = verification.until("seats", |document| !seats(document).is_empty());
        assert_eq!(
            (items(&document[list]).len(), seats(&document).len()),
            (count, count)
        );
    }
}

#[test]
fn with_no_plan_the_first_result_from_another_verifier_decides() {
    let app = TestApp::start();
    let ([author, verifier], worker) = (app.verifiers(), app.worker("worker"));
    let verification = author.create(json!({"work": "hello", "task_type": app.group}));

    author.pass(&verification).refused(403);
    worker.pass(&verification).refused(403);
    verification.is_pending();
    verifier.pass(&verification).ok();

    verification.ends("passed");
}

#[test]
fn a_retry_of_one_stages_answer_does_not_answer_the_next() {
    let app = TestApp::start();
    let (author, verifier) = (app.worker("author"), app.verifier("verifier"));
    let verification = author.create(plan([direct([&verifier]), direct([&verifier])]));

    verifier.pass(&verification).ok();
    verifier.pass(&verification).ok();

    verification.is_pending();
    let stage = verifier.is_offered("seat", &verification)["stage"].take();
    verifier
        .submit(
            &verification,
            result(json!({"pass": true})).with(json!({"stage": stage})),
        )
        .ok();
    verification.ends("passed");
}

#[test]
fn a_retry_of_a_stages_answer_does_not_answer_its_fallback() {
    let app = TestApp::start();
    let (author, [sure, unsure]) = (app.worker("author"), app.verifiers());
    let stage =
        direct([&sure, &unsure]).with(json!({"decide": "all", "fallback": direct([&sure])}));
    let verification = author.create(plan([stage]));
    let pass = |place: Value| {
        sure.submit(&verification, result(json!({"pass": true})).with(place))
            .ok()
    };
    unsure
        .submit(&verification, json!({"status": "failed"}))
        .ok();

    for place in [
        json!({"stage": 0, "fallback": 0}),
        json!({"stage": 0, "fallback": 0}),
        json!({"stage": 0}),
    ] {
        pass(place);
        verification.is_pending();
    }
    let item = sure.is_offered("seat", &verification);
    pass(json!({"stage": item["stage"], "fallback": item["fallback"]}));
    verification.ends("passed");
}

#[test]
fn a_result_for_a_job_that_has_ended_does_not_take_the_next() {
    let app = TestApp::start();
    let (author, [quick, slow]) = (app.worker("author"), app.verifiers());
    let job = json!({"method": "job", "filter": app.filter()});
    let verification = author.create(plan([job.clone(), job]));
    let pass_at = |stage: usize| result(json!({"pass": true})).with(json!({"stage": stage}));

    quick.submit(&verification, pass_at(0)).ok();
    slow.submit(&verification, pass_at(0)).refused(403);
    verification.is_pending();
    slow.submit(&verification, pass_at(1)).ok();
    verification.ends("passed");
}

#[test]
fn named_verifiers_cannot_be_held_to_distinct_families() {
    let app = TestApp::start();
    let stage = direct([&app.verifier("verifier")]).with(json!({"distinct_families": true}));
    app.worker("author")
        .post("/verifications", plan([stage]))
        .refused(400)
        .saying("distinct_families");
}
