//! Named stages, lists of named rules, templates in reasons, and `now`.

use countersign_tests::*;

fn asserting(rules: Value) -> Value {
    json!({"method": "assert", "rules": rules})
}

fn reasons(document: &Value) -> &[Value] {
    items(&document["verdict"]["reasons"])
}

#[test]
fn all_rules_run_and_a_fail_outranks_an_error() {
    let app = TestApp::start();
    let author = app.worker("author");
    let is_refund = "work.tool == 'refund'";
    let stage = asserting(json!([
        {"name": "small", "when": is_refund, "rule": "work.amount <= 100", "reason": "{{ work.amount }} is over 100"},
        {"name": "has-order", "when": is_refund, "rule": "work.order != ''"},
        {"name": "whole", "when": is_refund, "rule": "type(work.amount) == int"},
    ]));
    let check = |work| author.create(plan([stage.clone()]).with(json!({"work": work})));

    check(json!({"tool": "refund", "amount": 40, "order": "A1"})).ends("passed");

    let failed = check(json!({"tool": "refund", "amount": 120.5})).ends("failed");
    assert_eq!(column(reasons(&failed), "rule"), ["small", "whole"]);
    assert_eq!(
        column(reasons(&failed), "reason"),
        [
            "120.5 is over 100",
            "the rule does not hold: type(work.amount) == int"
        ]
    );

    let undecided = check(json!({"tool": "refund", "amount": 40})).ends("inconclusive");
    assert_eq!(column(reasons(&undecided), "rule"), ["has-order"]);

    let no_tool = check(json!({"amount": 40})).ends("inconclusive");
    assert!(
        reasons(&no_tool)[0]["reason"]
            .as_str()
            .unwrap()
            .contains("\"when\"")
    );

    let skipped = check(json!({"tool": "search"})).ends("inconclusive");
    assert_eq!(skipped["stages"][0]["ending"], "skipped");
}

#[test]
fn a_template_never_changes_a_verdict() {
    let app = TestApp::start();
    let author = app.worker("author");
    let costly = "{{ work.all(a, work.all(b, work.all(c, a + b + c >= 0))) }}";
    let first = asserting(json!([{"name": "no", "rule": "false", "reason": costly}]));
    let first = first.with(
        json!({"on_fail": "fallback", "fallback": {"method": "assert", "rule": "size(work) > 0"}}),
    );
    author
        .create(plan([first]).with(json!({"work": vec![1; 500]})))
        .ends("passed");

    for (reason, shown) in [
        ("{{ work.id }} is wrong", "A1 is wrong"),
        ("{{ work.absent }} is wrong", "{{ work.absent }} is wrong"),
        ("write {{name}} there", "write {{name}} there"),
    ] {
        let stage = json!({"method": "assert", "rule": "false", "reason": reason});
        let failed = author
            .create(plan([stage]).with(json!({"work": {"id": "A1"}})))
            .ends("failed");
        assert_eq!(column(reasons(&failed), "reason"), [shown]);
    }
}

#[test]
fn now_is_the_time_of_creation_in_rules_and_in_filters() {
    let app = TestApp::start();
    let (author, verifier) = (app.worker("author"), app.verifier("verifier"));
    let stage = json!({"method": "assert", "rule": "now > timestamp(work)", "reason": "{{ now }}"});
    let check = |at| author.create(plan([stage.clone()]).with(json!({"work": at})));

    check(in_seconds(-3600)).ends("passed");
    let failed = check(in_seconds(3600)).ends("failed");
    let time = |text: &Value| text.as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
    assert_eq!(
        time(&reasons(&failed)[0]["reason"]),
        time(&failed["created_at"])
    );

    let filter = format!("{} && now < timestamp(work)", app.filter());
    let job = plan([json!({"method": "job", "filter": filter})]);
    let [late, timely] = [-3600, 3600]
        .map(|seconds| author.create(job.clone().with(json!({"work": in_seconds(seconds)}))));
    verifier.pass(&late).refused(403);
    assert_eq!(verifier.pass(&timely).ok()["status"], "passed");
}

#[test]
fn a_stages_name_is_shown_wherever_the_stage_is() {
    let app = TestApp::start();
    let (author, verifier) = (app.worker("author"), app.verifier("verifier"));
    let verification = author.create(plan([direct([&verifier]).with(json!({"name": "manager"}))]));

    assert_eq!(verification.created["stages"][0]["name"], "manager");
    assert_eq!(
        seat(&verification.created, &verifier)["stage_name"],
        "manager"
    );
    assert_eq!(
        verifier.is_offered("seat", &verification)["stage_name"],
        "manager"
    );
}

#[test]
fn rules_that_cannot_work_are_refused_by_field_and_name() {
    let app = TestApp::start();
    let author = app.worker("author");
    let rule = |name: &str| json!({"name": name, "rule": "true"});
    let one = |fields| asserting(json!([rule("a"), rule("b").with(fields)]));
    let named = |name: &str| asserting(json!([rule(name)])).with(json!({"name": "twin"}));
    let many: Vec<Value> = (0..201).map(|number| rule(&number.to_string())).collect();
    for (stages, words) in [
        (
            vec![one(json!({"rule": "wrok.x"}))],
            "rules[1].rule: in rule \"b\"",
        ),
        (vec![one(json!({"when": "1 +"}))], "rules[1].when"),
        (vec![one(json!({"reason": "{{ work"}))], "rules[1].reason"),
        (vec![one(json!({"reson": "x"}))], "did you mean \"reason\""),
        (
            vec![one(json!({"name": "a"}))],
            "rules[1].name: \"a\" is used twice",
        ),
        (vec![one(json!({"name": "n".repeat(65)}))], "64 bytes"),
        (
            vec![one(json!({})).with(json!({"rule": "true"}))],
            "keep one",
        ),
        (
            vec![one(json!({})).with(json!({"reason": "x"}))],
            "has its own",
        ),
        (vec![asserting(json!([]))], "at least one"),
        (vec![asserting(json!(many))], "at most 200"),
        (vec![named("a"), named("b")], "stages[1].name"),
    ] {
        author
            .post("/verifications", json!({"plan": {"stages": stages}}))
            .refused(400)
            .saying(words);
    }
}

#[test]
fn two_hundred_long_reasons_are_all_named_and_fit() {
    let app = TestApp::start();
    let rule = |number| json!({"name": format!("{number:064}"), "rule": "false", "reason": "{{work}}".repeat(10)});
    let request =
        plan([asserting((0..200).map(rule).collect())]).with(json!({"work": "\u{1}".repeat(500)}));

    let failed = app.worker("author").create(request).ends("failed");

    assert_eq!(reasons(&failed).len(), 200);
    assert!(failed["verdict"].to_string().len() < 60_000);
}

#[test]
fn metadata_that_a_named_rule_read_cannot_be_changed() {
    let app = TestApp::start();
    let author = app.worker("author");
    let stage = asserting(json!([
        {"name": "staging", "when": "metadata.kind == 'deploy'", "rule": "metadata.env == 'staging'"},
    ]));
    let metadata = json!({"kind": "deploy", "env": "staging"});
    let verification = author.create(plan([stage]).with(json!({"metadata": metadata})));
    let put = |fields| {
        author.put(
            &verification.path,
            json!({"metadata": metadata.clone().with(fields)}),
        )
    };

    put(json!({"env": "prod"})).refused(409);
    put(json!({"kind": "other"})).refused(409);
    put(json!({"note": "more"})).ok();
}
