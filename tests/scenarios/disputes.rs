//! Provisional verdicts, juries and rulings.

use countersign_tests::*;
use jiff::Timestamp;

const BOND: u64 = 7;

/// The window stays open for longer than any scenario, unless `dispute` says otherwise.
fn open_to_dispute<const N: usize>(stages: [Value; N], dispute: Value) -> Value {
    let usual = json!({"window_seconds": 3600, "bond": BOND});
    on_terms(plan(stages), json!({"dispute": usual.with(dispute)}))
}

/// A verification that these verifiers have failed, and its author has disputed.
fn disputed_fail(author: &Client, verifiers: &[Client], dispute: Value) -> Verification {
    let verification = author.create(open_to_dispute([direct(verifiers)], dispute));
    for verifier in verifiers {
        verifier.answer(&verification, false).ok();
    }
    assert_eq!(author.dispute(&verification).ok()["status"], "disputed");
    verification
}

#[track_caller]
fn becomes(verification: &Verification, status: &str) -> Value {
    let is_open = |it: &Value| it["status"] == "provisional" || it["status"] == "disputed";
    let document = verification.until(status, |document| !is_open(document));
    assert_eq!(document["status"], status);
    document
}

/// By the service's own clock: from the first event of this type to the verdict.
fn seconds_to_verdict(verification: &Verification, event_type: &str) -> i64 {
    let time = |value: &Value| value.as_str().unwrap().parse::<Timestamp>().unwrap();
    let event = verification
        .history()
        .into_iter()
        .find(|event| event["type"] == event_type)
        .unwrap();
    time(&verification.read()["verdict"]["decided_at"])
        .duration_since(time(&event["at"]))
        .as_secs()
}

#[test]
fn the_window_runs_in_full_though_a_verifier_passes_at_once() {
    let app = TestApp::start();
    let (author, [verifier]) = (app.author_with(10 + BOND), app.verifiers());
    let request = open_to_dispute([direct([&verifier])], json!({"window_seconds": window()}));
    let verification = author.create(on_terms(request, json!({"fee": 10})));

    let answered = verifier.pass(&verification).ok();

    assert_eq!(
        [&answered["status"], &answered["verdict"]["outcome"]],
        ["provisional", "passed"]
    );
    assert_eq!((author.account().held, verifier.account().balance), (10, 0));
    app.move_clock(window());
    becomes(&verification, "passed");
    assert!(seconds_to_verdict(&verification, "answered") >= window());
    author.dispute(&verification).refused(409);
    assert_eq!(
        (author.settled().balance, verifier.account().balance),
        (BOND, 10)
    );
}

#[test]
fn a_fail_by_a_rule_is_final_at_once_and_so_is_no_verdict() {
    let app = TestApp::start();
    let (author, [verifier]) = (app.worker("author"), app.verifiers());
    let create = |stage| author.create(open_to_dispute([stage], json!({})));

    create(json!({"method": "assert", "rule": "work.amount < 0"})).ends("failed");
    create(json!({"method": "schema", "schema": {"type": "string"}})).ends("failed");
    create(json!({"method": "assert", "rule": "work.amount > 0"})).ends("provisional");
    let declined = create(direct([&verifier]));
    verifier.act("decline", &declined).ok();
    declined.ends("inconclusive");
}

#[test]
fn the_author_or_a_verifier_disputes_once_and_only_with_the_bond() {
    let app = TestApp::start();
    let (author, stranger) = (app.worker("author"), app.author_with(BOND));
    let [verifier, challenger] = app.verifiers();
    let verification = author.create(open_to_dispute([direct([&verifier])], json!({})));
    app.credit(&challenger, 2 * BOND);

    challenger.dispute(&verification).refused(409);
    verifier.pass(&verification).ok();
    stranger.dispute(&verification).refused(403);
    author.dispute(&verification).refused(409).saying("balance");
    challenger
        .post(&verification.route("dispute"), json!({"reason": " "}))
        .refused(400);
    assert_eq!(verification.read()["status"], "provisional");
    challenger.dispute(&verification).ok();
    challenger.dispute(&verification).ok();
    app.credit(&author, BOND);
    author.dispute(&verification).refused(409);
    author.act("cancel", &verification).refused(403);

    assert_eq!(
        challenger.account(),
        Account {
            balance: BOND,
            held: BOND,
            ..Account::default()
        }
    );
    assert_eq!(author.account().balance, BOND);
    app.operator.delete(&verification.path).expect(204);
    assert_eq!(challenger.settled().balance, 2 * BOND);
}

#[test]
fn voting_runs_its_full_time_though_three_friendly_jurors_vote_at_once() {
    let app = TestApp::start();
    let (author, verifiers, jurors) = (
        app.author_with(BOND),
        app.verifiers::<1>(),
        app.staked::<4>(1),
    );
    let verification = disputed_fail(&author, &verifiers, json!({"voting_seconds": window()}));

    for vote in at_once(&jurors[..3], |juror| juror.support(&verification, true)) {
        assert_eq!(vote.ok()["status"], "disputed");
    }
    jurors[3].support(&verification, false).ok();

    app.move_clock(window());
    let review = &becomes(&verification, "passed")["reviews"][0];
    assert!(seconds_to_verdict(&verification, "disputed") >= window());
    assert_eq!([&review["for_worker"], &review["against_worker"]], [3, 1]);
    assert_eq!(author.settled().balance, BOND);
    assert!(verifiers[0].has_learned(0, 1) < 0.5 && jurors[3].has_learned(1, 0) < 0.5);
    assert!(jurors[0].has_learned(1, 0) > 0.5);
}

#[test]
fn a_verdict_that_is_upheld_gives_the_bond_to_its_verifiers() {
    let app = TestApp::start();
    let (author, verifiers, [juror]) = (app.author_with(BOND), app.verifiers::<2>(), app.staked(1));
    let verification = disputed_fail(
        &author,
        &verifiers,
        json!({"voting_seconds": window(), "quorum": 1}),
    );

    juror.support(&verification, false).ok();

    app.move_clock(window());
    becomes(&verification, "failed");
    assert_eq!(author.settled().balance, 0);
    assert_eq!(
        verifiers
            .each_ref()
            .map(|verifier| verifier.account().balance),
        [4, 3]
    );
    assert!(verifiers[0].has_learned(0, 1) > 0.5);
}

#[test]
fn parties_and_agents_with_too_little_stake_cannot_vote() {
    let app = TestApp::start();
    let [author, verifier, next_verifier, challenger, juror] = app.staked(20);
    let ([small], [unstaked], worker) = (app.staked(9), app.verifiers(), app.author_with(20));
    worker.transfer("stake", &worker, 20).ok();
    let request = open_to_dispute(
        [direct([&verifier]), direct([&next_verifier])],
        json!({"bond": 0}),
    );
    let verification = author.create(on_terms(request, json!({"min_stake": 10})));
    verifier.answer(&verification, false).ok();
    juror.support(&verification, true).refused(409);
    challenger.dispute(&verification).ok();

    for barred in [
        &author,
        &verifier,
        &next_verifier,
        &challenger,
        &small,
        &unstaked,
        &worker,
    ] {
        barred.support(&verification, true).refused(403);
    }
    juror.support(&verification, true).ok();

    let review = &app.find("ruling", &verification, false).ok()["reviews"][0];
    assert_eq!([&review["for_worker"], &review["against_worker"]], [1, 0]);
}

#[test]
fn a_juror_needs_some_stake_sees_no_answer_and_votes_once() {
    let app = TestApp::start();
    let (author, [verifier, unstaked], [juror]) =
        (app.author_with(BOND), app.verifiers(), app.staked(1));
    let verification = disputed_fail(&author, &[verifier], json!({}));

    unstaked.support(&verification, true).refused(403);
    juror.is_offered("dispute", &verification);
    let seen = juror.get(&verification.path).ok();
    assert_eq!(seen["work"], verification.created["work"]);
    assert!(
        seen["verdict"].is_null() && !seen.to_string().contains("the amount is wrong"),
        "{seen}"
    );
    juror.support(&verification, true).ok();
    juror.support(&verification, true).ok();
    juror.support(&verification, false).refused(409);

    assert!(!column(&juror.inbox(), "verification_id").contains(&json!(verification.id)));
    assert!(verification.read()["reviews"][0]["for_worker"].is_null());
    assert_eq!(
        app.find("ruling", &verification, true).ok()["reviews"][0]["for_worker"],
        1
    );
}

#[test]
fn a_tie_or_no_quorum_waits_for_a_ruling() {
    let app = TestApp::start();
    let (author, verifiers, jurors) = (
        app.author_with(2 * BOND),
        app.verifiers::<1>(),
        app.staked::<3>(1),
    );
    let [tied, thin] = [(2, false), (3, true)].map(|(quorum, second_vote)| {
        let terms = json!({"voting_seconds": window(), "quorum": quorum});
        let verification = disputed_fail(&author, &verifiers, terms);
        jurors[0].support(&verification, true).ok();
        jurors[1].support(&verification, second_vote).ok();
        verification
    });

    app.move_clock(window());
    for verification in [&tied, &thin] {
        let counted =
            verification.until("the count", |it| !it["reviews"][0]["for_worker"].is_null());
        assert_eq!(counted["status"], "disputed");
        jurors[2].support(verification, true).refused(409);
    }
    author
        .post(&tied.route("ruling"), json!({"pass": true}))
        .refused(403);

    assert_eq!(app.find("ruling", &tied, true).ok()["status"], "passed");
    assert_eq!(app.find("ruling", &thin, false).ok()["status"], "failed");
    assert_eq!(
        (author.settled().balance, verifiers[0].account().balance),
        (BOND, BOND)
    );
    assert!(jurors[1].has_learned(0, 2) < jurors[0].has_learned(0, 2));
}

#[test]
fn a_stake_behind_an_answer_in_dispute_stays_and_can_be_slashed() {
    let app = TestApp::start();
    let (author, [verifier]) = (app.author_with(BOND), app.staked(100));
    let request = open_to_dispute([direct([&verifier])], json!({}));
    let verification = author.create(on_terms(request, json!({"min_stake": 60})));
    verifier.answer(&verification, false).ok();
    author.dispute(&verification).ok();

    verifier
        .transfer("unstake", &verifier, 100)
        .refused(409)
        .saying("locked");
    verifier.transfer("unstake", &verifier, 40).ok();
    verifier.transfer("unstake", &verifier, 1).refused(409);
    app.operator.transfer("slash", &verifier, 45).ok();
    assert_eq!(
        verifier.account(),
        Account {
            balance: 40,
            stake: 15,
            locked_stake: 15,
            held: 0
        }
    );

    // Being overturned costs reputation. Only the operator takes stake.
    app.find("ruling", &verification, true).ok();
    assert_eq!(verifier.settled().stake, 15);
    verifier.transfer("unstake", &verifier, 15).ok();
}

#[test]
fn when_the_first_stages_fail_is_overturned_the_later_stages_still_run() {
    let app = TestApp::start();
    let (author, [first, second], [juror]) = (app.author_with(100), app.verifiers(), app.staked(1));
    let terms = json!({"voting_seconds": window(), "quorum": 1});
    let request = open_to_dispute([direct([&first]), direct([&second])], terms);
    let verification = author.create(on_terms(request, json!({"fee": 10})));
    first.answer(&verification, false).ok();
    author.dispute(&verification).ok();
    juror.support(&verification, true).ok();

    app.move_clock(window());
    assert!(becomes(&verification, "pending")["verdict"].is_null());
    second.is_offered("seat", &verification);
    second.answer(&verification, false).ok();

    // The new verdict has a window, a dispute and a jury of its own.
    verification.ends("provisional");
    author.dispute(&verification).ok();
    juror.support(&verification, false).ok();
    assert_eq!(
        app.find("ruling", &verification, false).ok()["status"],
        "failed"
    );
    assert_eq!(author.settled().balance, 80 - BOND);
    assert_eq!(
        (first.account().balance, second.account().balance),
        (10, 10 + BOND)
    );
    assert!(first.has_learned(0, 1) < 0.5 && second.has_learned(0, 1) > 0.5);
}

#[test]
fn a_ruling_on_a_fail_skips_no_rule_after_it() {
    let app = TestApp::start();
    let (author, [verifier]) = (app.worker("author"), app.verifiers());
    let rule = json!({"method": "assert", "rule": "work.amount < 10"});
    let verification = author.create(open_to_dispute([direct([&verifier]), rule], json!({})));
    verifier.answer(&verification, false).ok();

    assert_eq!(
        app.find("ruling", &verification, true).ok()["status"],
        "failed"
    );
}

#[test]
fn a_pass_that_is_overturned_fails_with_the_challengers_reason() {
    let app = TestApp::start();
    let (author, [verifier, challenger]) = (app.worker("author"), app.verifiers());
    let verification = author.create(open_to_dispute([direct([&verifier])], json!({})));
    app.credit(&challenger, BOND);
    verifier.pass(&verification).ok();
    challenger.dispute(&verification).ok();

    app.find("ruling", &verification, false).ok();

    let verdict = &verification.ends("failed")["verdict"];
    let reason = json!({"subject_id": challenger.id, "reason": "see the order"});
    assert!(items(&verdict["reasons"]).contains(&reason), "{verdict}");
    assert_eq!(challenger.settled().balance, BOND);
    assert!(verifier.has_learned(0, 1) < 0.5);
}

#[test]
fn a_verdict_is_ruled_on_once_whatever_the_words() {
    let app = TestApp::start();
    let (author, verifiers) = (app.author_with(BOND), app.verifiers::<1>());
    let verification = disputed_fail(&author, &verifiers, json!({}));
    let ruled = app.find("ruling", &verification, true).ok();

    let again = app.operator.post(
        &verification.route("ruling"),
        json!({"pass": true, "reason": "as I said"}),
    );
    assert_eq!(again.ok()["version"], ruled["version"]);
    app.find("ruling", &verification, false).refused(409);
    verifiers[0].has_learned(0, 1);
}
