//! What panels, audits and rulings teach about verifiers.

use countersign_tests::*;

/// A finished verification in which each verifier gave its answer.
fn panel<const N: usize>(
    author: &Client,
    verifiers: &[Client; N],
    answers: [bool; N],
) -> Verification {
    let verification = author.create(plan([direct(verifiers).with(json!({"await_all": true}))]));
    for (verifier, pass) in verifiers.iter().zip(answers) {
        verifier.answer(&verification, pass).ok();
    }
    verification
}

#[test]
fn one_who_passes_everything_or_fails_everything_sinks() {
    let app = TestApp::start();
    let (author, verifiers) = (app.worker("author"), app.verifiers::<3>());

    // Most work is good, so passing everything is mostly right.
    for good in [true, true, false, true, true, true, false, true] {
        app.find(
            "audit",
            &panel(&author, &verifiers, [good, true, false]),
            good,
        )
        .ok();
    }

    let [careful, lenient, harsh] = verifiers
        .each_ref()
        .map(|verifier| verifier.has_learned(8, 8));
    assert!(
        careful > 0.9 && lenient < 0.4 && harsh < 0.4,
        "{careful} {lenient} {harsh}"
    );
    let names = verifiers.each_ref().map(|verifier| &verifier.id);
    assert_eq!(
        app.operator
            .post("/selections", json!({"candidates": names}))
            .ok()["selected"],
        *names[0]
    );
    // A record with fractions in it can still be sent back as it was read.
    for verifier in &verifiers {
        verifier.put(&verifier.path(), verifier.record()).ok();
    }
}

#[test]
fn they_sink_by_panels_alone_among_verifiers_who_are_right() {
    let app = TestApp::start();
    let (author, verifiers) = (app.worker("author"), app.verifiers::<4>());

    for good in [true, false, true, false, true, false] {
        panel(&author, &verifiers, [good, good, true, false]);
    }

    let [careful, _, lenient, harsh] = verifiers
        .each_ref()
        .map(|verifier| verifier.has_learned(6, 0));
    assert!(
        careful > 0.5 && lenient < 0.5 && harsh < 0.5,
        "{careful} {lenient} {harsh}"
    );
}

#[test]
fn a_panel_an_audit_and_a_ruling_each_teach_once() {
    let app = TestApp::start();
    let (author, verifiers) = (app.worker("author"), app.verifiers::<2>());
    let verification = panel(&author, &verifiers, [true, true]);
    let agreed = verifiers[0].has_learned(1, 0);

    verifiers[0].pass(&verification).ok();
    author
        .put(&verification.path, json!({"metadata": {"seen": true}}))
        .ok();
    at_once(0..3, |_| app.find("audit", &verification, false).ok());
    app.find("audit", &verification, true).refused(409);
    let audited = verifiers[0].has_learned(1, 1);
    at_once(0..3, |_| app.find("ruling", &verification, false).ok());
    let ruled = verifiers[0].has_learned(1, 2);

    assert!(
        agreed > 0.5 && audited < 0.5 && ruled < audited,
        "{agreed} {audited} {ruled}"
    );
    let document = verification.ends("passed");
    assert_eq!(
        [&document["audit"]["pass"], &document["ruling"]["pass"]],
        [false, false]
    );
    author.delete(&verification.path).expect(204);
    panel(&author, &verifiers, [true, true]);
    verifiers[1].has_learned(2, 2);
}

#[test]
fn lone_unclear_and_late_answers_teach_nothing_by_themselves() {
    let app = TestApp::start();
    let (author, [lone, vague, late]) = (app.worker("author"), app.verifiers());
    let stage = direct([&lone, &vague, &late]).with(json!({"decide": {"at_least": 1}}));
    let verification = author.create(plan([stage]));
    app.find("audit", &verification, true).refused(409);
    vague
        .submit(&verification, result(json!({"score": 1})))
        .ok();
    lone.pass(&verification).ok();
    late.pass(&verification).ok();

    author
        .post(&verification.route("audit"), json!({"pass": true}))
        .refused(403);
    app.find("audit", &verification, true).ok();

    assert!(lone.has_learned(0, 1) > 0.5);
    assert_eq!(
        [vague.has_learned(0, 0), late.has_learned(0, 0)],
        [0.5, 0.5]
    );
    assert_eq!(lone.record()["track_record"]["passed_good_work"], 5.0);
}
