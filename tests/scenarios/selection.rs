//! The selection score, and the `ranked` method that picks by it.

use countersign_tests::*;

pub fn key_of_tier(tier: u8) -> String {
    format!("VG:CODER-01:V{tier}-ARCH·Se4Op7An5Ar9Co2Ad6St8Sc3Sa5So1Br2Fo6")
}

fn of_tier(app: &TestApp, tier: u8, fields: Value) -> Client {
    app.verifier_with(
        "verifier",
        json!({"trust_key": key_of_tier(tier)}).with(fields),
    )
}

fn ranked(app: &TestApp, fields: Value) -> Value {
    plan([json!({"method": "ranked", "filter": app.filter()}).with(fields)])
}

fn seated(verification: &Verification) -> Vec<Value> {
    let is_staffed =
        |document: &Value| !seats(document).is_empty() || document["status"] != "pending";
    column(
        &seats(&verification.until("seats", is_staffed)),
        "target_subject_id",
    )
}

#[test]
fn the_score_blends_the_trust_key_with_reputation() {
    let app = TestApp::start();
    let codes = json!({"task_types": ["code"]});
    let (coder, keyless) = (
        of_tier(&app, 4, codes.clone()),
        app.verifier_with("keyless", codes),
    );
    let thousandths = |fields: Value| {
        let request =
            json!({"task_type": "code", "candidates": [keyless.id, coder.id]}).with(fields);
        let selection = app.operator.post("/selections", request).ok();
        let scores = column(items(&selection["candidates"]), "score");
        scores
            .iter()
            .map(|score| (score.as_f64().unwrap() * 1000.0).round())
            .collect::<Vec<_>>()
    };

    assert_eq!(thousandths(json!({"trust_bias": 1})), [711.0, 0.0]);
    assert_eq!(thousandths(json!({})), [648.0, 150.0]);
    assert_eq!(thousandths(json!({"trust_bias": 0})), [500.0, 500.0]);
    assert_eq!(thousandths(json!({"exclude": [coder.id]})), [150.0]);
    app.operator
        .put(&coder.path(), json!({"trust_key": "VG:CODER"}))
        .refused(400)
        .saying("trust_key");
}

#[test]
fn every_selection_is_logged_the_services_own_too() {
    let app = TestApp::start();
    let (author, verifier) = (app.worker("author"), app.verifier("verifier"));
    let asked = author
        .post("/selections", json!({"candidates": [verifier.id]}))
        .ok();
    assert_eq!(asked["selected"], verifier.id);

    let verification = author.create(ranked(&app, json!({})));

    let own = eventually("both selections in the log", || {
        let log = Some(app.operator.list("/selections")).filter(|log| log.contains(&asked))?;
        log.into_iter()
            .find(|selection| selection["verification_id"] == verification.id)
    });
    assert_eq!(own["selected"], verifier.id);
}

#[test]
fn ranked_seats_the_best_that_qualify() {
    let app = TestApp::start();
    let [_, good, best] = [2, 4, 5].map(|tier| of_tier(&app, tier, json!({})));
    for unfit in [
        json!({"groups": []}),
        json!({"role": "worker"}),
        json!({"task_types": [unique("other")]}),
    ] {
        of_tier(&app, 6, unfit.clone());
    }
    let request = ranked(&app, json!({"seats": 2})).with(json!({"task_type": app.group}));

    let verification = app.worker("author").create(request);

    assert_eq!(seated(&verification), [best.id.as_str(), &good.id]);
    for verifier in [best, good] {
        verifier.is_offered("seat", &verification);
        verifier.pass(&verification).ok();
    }
    verification.ends("passed");
}

#[test]
fn ranked_goes_to_the_next_on_a_decline_silence_or_could_not_check() {
    let app = TestApp::start();
    let declining = of_tier(&app, 6, json!({}));
    let silent = of_tier(&app, 5, json!({"max_latency_seconds": 1}));
    let [broken, last] = [4, 3].map(|tier| of_tier(&app, tier, json!({})));
    let verification = app.worker("author").create(ranked(&app, json!({})));

    verification.seats(&declining);
    declining.act("decline", &verification).ok();
    verification.seats(&broken);
    silent.pass(&verification).refused(409);
    broken
        .submit(&verification, json!({"status": "error"}))
        .ok();
    verification.seats(&last);
    last.fail(&verification, "wrong").ok();

    let document = verification.ends("failed");
    assert_eq!(
        column(&seats(&document), "status"),
        ["declined", "expired", "error", "completed"]
    );
}

#[test]
fn ranked_with_nobody_left_is_undecided() {
    let app = TestApp::start();
    let (author, only) = (app.worker("author"), app.verifier("only"));
    let (declined, ignored) = (
        author.create(ranked(&app, json!({}))),
        author.create(ranked(&app, json!({"timeout_seconds": 1}))),
    );

    declined.seats(&only);
    only.act("decline", &declined).ok();

    declined.ends("inconclusive");
    ignored.ends("expired");
}

#[test]
fn when_too_few_qualify_the_reason_says_what_ruled_them_out() {
    let app = TestApp::start();
    let author = app.register(&unique("author"), json!({"family": "acme"}));
    for family in ["acme", "acme", "other"] {
        app.verifier_with("verifier", json!({"family": family}));
    }

    let document = author
        .create(ranked(&app, json!({"seats": 2})))
        .ends("inconclusive");

    let reason = document["verdict"]["reasons"][0]["reason"]
        .as_str()
        .unwrap();
    let (before, _) = reason.split_once(" by family").expect(reason);
    let by_family: usize = before.rsplit(' ').next().unwrap().parse().unwrap();
    // A shared stack also has other scenarios' verifiers to rule out.
    assert!(
        by_family == 2 || (by_family > 2 && !Deployment::current().is_local()),
        "{reason}"
    );
    assert_eq!(seats(&document).len(), 0);
}

#[test]
fn seats_come_from_distinct_families_unless_the_plan_waives_it() {
    let app = TestApp::start();
    let author = app.register(&unique("author"), json!({"family": "acme"}));
    let [kin, first, twin, other] = [(6, "acme"), (5, "globex"), (4, "globex"), (3, "initech")]
        .map(|(tier, family)| of_tier(&app, tier, json!({"family": family})).id);

    let distinct = author.create(ranked(&app, json!({"seats": 2})));
    let waived = author.create(ranked(
        &app,
        json!({"seats": 3, "distinct_families": false}),
    ));

    assert_eq!(seated(&distinct), [first.clone(), other]);
    assert_eq!(seated(&waived), [kin, first, twin]);
}

#[test]
fn a_rule_can_rank_in_place_of_the_score() {
    let app = TestApp::start();
    let [_, cheap] =
        [(6, 9), (1, 2)].map(|(tier, price)| of_tier(&app, tier, json!({"price_per_job": price})));
    let verification = app
        .worker("author")
        .create(ranked(&app, json!({"rank": "-agent.price_per_job"})));
    assert_eq!(seated(&verification), [cheap.id]);
}

#[test]
fn nobody_is_picked_for_two_stages() {
    let app = TestApp::start();
    let [best, next] = [6, 5].map(|tier| of_tier(&app, tier, json!({})));
    let stage = json!({"method": "ranked", "filter": app.filter()});
    let verification = app.worker("author").create(plan([stage.clone(), stage]));

    verification.seats(&best);
    best.pass(&verification).ok();

    assert_eq!(verification.seats(&next)["stage"], 1);
}

#[test]
fn equal_scores_share_the_work() {
    let app = TestApp::start();
    let (author, verifiers) = (app.worker("author"), app.verifiers::<3>());
    let mut idle: Vec<_> = verifiers
        .iter()
        .map(|verifier| json!(verifier.id))
        .collect();

    // A fair choice leaves one of three idle through sixty picks less than once in a billion runs.
    for _ in 0..60 {
        let picked = seated(&author.create(ranked(&app, json!({}))));
        idle.retain(|verifier| !picked.contains(verifier));
        if idle.is_empty() {
            return;
        }
    }
    panic!("{idle:?} got no work");
}
