//! `on_fail: fallback`: a fail hands over to the fallback, and stands unless that passes.

use countersign_tests::*;

fn handing_over(stage: Value, fallback: Value) -> Value {
    stage.with(json!({"on_fail": "fallback", "fallback": fallback}))
}

fn failing_rule() -> Value {
    json!({"method": "assert", "rule": "false", "reason": "over the limit"})
}

fn reasons(document: &Value) -> Vec<Value> {
    column(items(&document["verdict"]["reasons"]), "reason")
}

#[test]
fn the_fallbacks_pass_clears_the_fail_and_later_stages_still_run() {
    let app = TestApp::start();
    let (author, manager) = (app.worker("author"), app.verifier("manager"));
    let first = handing_over(failing_rule(), direct([&manager]));
    let later = json!({"method": "assert", "rule": "work", "reason": "the later rule"});
    let [good, bad] = [true, false].map(|work| {
        author.create(plan([first.clone(), later.clone()]).with(json!({"work": work})))
    });

    good.is_pending();
    manager.pass(&good).ok();
    manager.pass(&bad).ok();

    good.ends("passed");
    assert_eq!(reasons(&bad.ends("failed")), ["the later rule"]);
}

#[test]
fn the_fail_stands_if_the_fallback_fails_is_undecided_is_skipped_or_runs_out_of_time() {
    let app = TestApp::start();
    let (author, manager) = (app.worker("author"), app.verifier("manager"));
    let request = |fields| {
        plan([handing_over(
            failing_rule(),
            direct([&manager]).with(fields),
        )])
    };

    let refused = author.create(request(json!({})));
    manager.fail(&refused, "no").ok();
    assert_eq!(reasons(&refused.ends("failed")), ["over the limit", "no"]);

    let declined = author.create(request(json!({})));
    manager.act("decline", &declined).ok();
    let skipped = author.create(request(json!({"when": "false"})));
    let silent = author.create(request(json!({"timeout_seconds": 1})));
    let cut_short =
        author.create(request(json!({})).with(json!({"deadline": in_seconds(window())})));
    app.move_clock(window());
    for verification in [declined, skipped, silent, cut_short] {
        assert_eq!(reasons(&verification.ends("failed")), ["over the limit"]);
    }
}

#[test]
fn a_verifier_that_the_fallback_will_ask_again_stays_blind() {
    let app = TestApp::start();
    let (author, [first, second, third]) = (app.worker("author"), app.verifiers());
    let panel = direct([&first, &second]).with(json!({"decide": "all", "await_all": true}));
    let fallback = direct([&third]).with(json!({"fallback": direct([&first])}));
    let verification = author.create(plan([handing_over(panel, fallback)]));

    first.pass(&verification).ok();
    second.fail(&verification, "a reason that would sway").ok();

    assert!(
        !first
            .get(&verification.path)
            .ok()
            .to_string()
            .contains("would sway")
    );
}

#[test]
fn a_fail_that_stands_is_disputed_as_its_own_stages() {
    let app = TestApp::start();
    let (author, [judge, manager]) = (app.worker("author"), app.verifiers());
    let terms = json!({"dispute": {"window_seconds": 3600}});
    let create = |stage| {
        author.create(on_terms(
            plan([handing_over(stage, direct([&manager]))]),
            terms.clone(),
        ))
    };

    let by_rule = create(failing_rule());
    manager.act("decline", &by_rule).ok();
    by_rule.ends("failed");

    let by_judge = create(direct([&judge]));
    judge.fail(&by_judge, "no").ok();
    manager.act("decline", &by_judge).ok();
    by_judge.ends("provisional");
    assert_eq!(app.find("ruling", &by_judge, true).ok()["status"], "passed");
}

#[test]
fn it_needs_a_fallback() {
    let app = TestApp::start();
    let stages = [
        failing_rule().with(json!({"on_fail": "fallback"})),
        failing_rule(),
    ];
    app.worker("author")
        .post("/verifications", plan(stages))
        .refused(400)
        .saying("stages[0].on_fail");
}
