//! Nobody who may still answer learns another's answer, or the verdict, by any way of reading.

use countersign_tests::*;

const REASON: &str = "a-telling-reason";

/// Everything that a verifier can read about a verification, pushes included.
fn all_reads(reader: &Client, verification: &Verification) -> Vec<Value> {
    let document = reader.get(&verification.path).ok();
    let (task, author) = (
        document["task_id"].as_str().unwrap(),
        document["subject_id"].as_str().unwrap(),
    );
    let mut socket = reader.subscribe(&[("subject_id", author), ("task_id", task)]);
    let mut reads = vec![socket.until(|push| push["version"] == document["version"])];
    for list in [
        "/verifications".into(),
        format!("/verifications?task_id={task}"),
        format!("/verifications?subject_id={author}"),
        format!("/verifications/task/{task}"),
        verification.route("history"),
    ] {
        reads.push(reader.list(&list).into());
    }
    reads.push(reader.inbox().into());
    reads.push(document);
    reads
}

#[track_caller]
fn assert_tells_nothing(reads: &[Value]) {
    for read in reads.iter().map(Value::to_string) {
        for telling in [
            REASON,
            r#""fail""#,
            r#""failed""#,
            r#""passed""#,
            r#""pass""#,
        ] {
            assert!(!read.contains(telling), "{telling} shows in {read}");
        }
    }
}

#[test]
fn a_seat_that_has_not_answered_sees_no_answers_and_no_verdict() {
    let app = TestApp::start();
    let (author, [first, second, last]) = (app.worker("author"), app.verifiers());
    let verification = author.create(plan([direct([&first, &second, &last])]));
    let mut socket = last.subscribe(&[("subject_id", &author.id)]);

    for verifier in [first, second] {
        let version = verifier.fail(&verification, REASON).ok()["version"].take();
        socket.until(|push| push["version"] == version);
        assert_tells_nothing(&all_reads(&last, &verification));
    }

    verification.ends("failed");
    assert_tells_nothing(&socket.heard);
    assert_tells_nothing(&[last.get(&format!("{}?wait=1", verification.path)).ok()]);
    assert_tells_nothing(&[last
        .submit(&verification, json!({"status": "in_progress"}))
        .ok()]);
    let with_status = |status| last.list(&format!("/verifications?status={status}")).len();
    assert_eq!((with_status("failed"), with_status("pending")), (0, 1));
    last.get(&format!("{}?seen_by={}", verification.path, author.id))
        .refused(403);

    let after = last.pass(&verification).ok();
    assert!(after["verdict"].to_string().contains(REASON));
    socket.until_status(&verification.id, "failed");
}

#[test]
fn one_who_could_still_claim_a_job_sees_no_answers() {
    let app = TestApp::start();
    let (author, [first, newcomer]) = (app.worker("author"), app.verifiers());
    let verification = author.create(plan([
        json!({"method": "job", "seats": 3, "filter": app.filter()}),
    ]));

    first.fail(&verification, REASON).ok();

    assert_tells_nothing(&all_reads(&newcomer, &verification));
    assert_tells_nothing(&[newcomer.act("claim", &verification).ok()]);
    assert_tells_nothing(&all_reads(&newcomer, &verification));
}

#[test]
fn a_later_stage_does_not_see_the_answers_of_an_earlier_one() {
    let app = TestApp::start();
    let (author, [first, second]) = (app.worker("author"), app.verifiers());
    let verification = author.create(plan([direct([&first]), direct([&second])]));

    first
        .submit(
            &verification,
            result(json!({"pass": true, "reason": REASON})),
        )
        .ok();

    assert_tells_nothing(&all_reads(&second, &verification));
}

#[test]
fn declining_to_peek_gives_up_the_right_to_answer() {
    let app = TestApp::start();
    let (author, [first, curious]) = (app.worker("author"), app.verifiers());
    let verification = author.create(plan([
        json!({"method": "job", "seats": 3, "filter": app.filter()}),
    ]));
    first.fail(&verification, REASON).ok();
    curious.act("claim", &verification).ok();

    curious.act("decline", &verification).ok();

    for reply in [
        curious.act("claim", &verification),
        curious.fail(&verification, "as the other said"),
    ] {
        assert!(matches!(reply.status, 403 | 409), "{reply}");
    }
}

#[test]
fn the_author_and_an_observer_see_each_answer_as_it_comes() {
    let app = TestApp::start();
    let (author, verifiers) = (app.worker("author"), app.verifiers::<3>());
    let verification = author.create(plan([direct(&verifiers)]));

    verifiers[0].fail(&verification, REASON).ok();

    for reader in [author, app.observer()] {
        let document = reader.get(&verification.path).ok();
        assert_eq!(
            seat(&document, &verifiers[0])["verification_result"]["reason"],
            REASON
        );
    }
}

#[test]
fn a_seat_left_open_in_an_earlier_stage_does_not_hide_the_verdict() {
    let app = TestApp::start();
    let (author, panel) = (app.worker("author"), app.verifiers::<3>());
    let verification = author.create(plan([direct(&panel), direct([&panel[2]])]));
    for verifier in &panel {
        verifier.pass(&verification).ok();
    }
    assert_eq!(panel[2].get(&verification.path).ok()["status"], "passed");
}

#[test]
fn a_fallback_that_can_no_longer_run_keeps_nobody_blind() {
    let app = TestApp::start();
    let (author, verifier) = (app.worker("author"), app.verifier("verifier"));
    let mut request = plan([direct([&verifier]).with(json!({"fallback": direct([&verifier])}))]);
    request["plan"]["dispute"] = json!({"window_seconds": 3600});
    assert_eq!(
        verifier.pass(&author.create(request)).ok()["status"],
        "provisional"
    );
}
