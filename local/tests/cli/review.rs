use countersign_tests::{TestApp, With, direct, json, plan};

use crate::command::Shell;

#[test]
fn a_verifier_finds_work_in_its_inbox_and_approves_or_rejects_it() {
    let app = TestApp::start();
    let (author, verifier) = (app.worker("author"), app.verifier("verifier"));
    let shell = Shell::of(&verifier);
    shell.run(&["inbox"]).exits(0).noting("nothing is waiting");
    let manager = direct([&verifier]).with(json!({"name": "manager"}));
    let undecided = json!({"method": "assert", "rule": "work.absent", "fallback": manager});
    let [good, bad] = [(); 2].map(|()| author.create(plan([undecided.clone()])));

    let listed = shell.run(&["inbox"]).exits(0);
    listed.printing(&format!("{}  seat  0.1    manager", good.id));
    Shell::of(&app.operator)
        .run(&["inbox"])
        .exits(2)
        .noting("name the agent");
    let as_operator = Shell::of(&app.operator).run(&["inbox", &verifier.id, "--json"]);
    assert_eq!(as_operator.json()["items"][1]["verification_id"], bad.id);

    shell
        .run(&["approve", &good.id, "--stage", "0"])
        .exits(2)
        .noting("no_seat");
    Shell::of(&author)
        .run(&["approve", &good.id])
        .exits(2)
        .noting("own_work");
    good.is_pending();
    shell
        .run(&["approve", &good.id, "--stage", "0.1"])
        .exits(0)
        .printing("passed");
    shell
        .run(&["reject", &bad.id, "--reason", "too much"])
        .exits(0)
        .printing("too much");
    good.ends("passed");
    bad.ends("failed");
    shell
        .run(&["approve", &bad.id])
        .exits(2)
        .noting("already_answered");
}

#[test]
fn an_author_cancels_and_deletes_its_own() {
    let app = TestApp::start();
    let (author, verifier) = (app.worker("author"), app.verifier("verifier"));
    let verification = author.create(plan([direct([&verifier])]));
    let (shell, id) = (Shell::of(&author), verification.id.as_str());

    Shell::of(&verifier)
        .run(&["cancel", id])
        .exits(2)
        .noting("not_the_author");
    shell.run(&["cancel", id]).exits(0).printing("cancelled");
    assert_eq!(
        shell.run(&["delete", id, "--json"]).exits(0).json()["deleted"],
        true
    );
    shell.run(&["get", id]).exits(2).noting("not_found");
}

#[test]
fn a_reason_is_printed_with_the_name_of_its_rule() {
    let app = TestApp::start();
    let author = app.worker("author");
    let rules = json!([{"name": "small", "rule": "false", "reason": "too much"}]);
    let failed = author.create(plan([json!({"method": "assert", "rules": rules})]));

    Shell::of(&author)
        .run(&["get", &failed.id])
        .printing("countersign/assert (small): too much");
}
