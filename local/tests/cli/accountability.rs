use countersign_tests::{TestApp, column, direct, eventually, items, json, plan};

use crate::command::Shell;

#[test]
fn credits_move_once_and_the_ledger_shows_it() {
    let app = TestApp::start();
    let verifier = app.verifier("verifier");
    let (operator, agent, name) = (
        Shell::of(&app.operator),
        Shell::of(&verifier),
        verifier.id.as_str(),
    );

    for _ in 0..2 {
        let credit = [
            "credit",
            name,
            "100",
            "--reason",
            "welcome",
            "--idempotency-key",
            "k",
        ];
        operator
            .run(&credit)
            .exits(0)
            .printing("balance 100, stake 0");
    }
    agent
        .run(&["credit", name, "100"])
        .exits(2)
        .noting("operator");
    agent.run(&["stake", name, "101"]).exits(2);
    agent
        .run(&["stake", name, "60"])
        .exits(0)
        .printing("balance 40, stake 60");
    operator
        .run(&["slash", name, "10", "--reason", "careless"])
        .exits(0)
        .printing("stake 50");
    assert_eq!(
        agent
            .run(&["unstake", name, "50", "--json"])
            .exits(0)
            .json()["balance"],
        90
    );

    agent.run(&["ledger", name]).exits(0).printing("careless");
    let ledger = agent.run(&["ledger", name, "--json"]).json();
    assert_eq!(
        column(items(&ledger["items"]), "kind"),
        ["credit", "stake", "slash", "unstake"]
    );
}

#[test]
fn a_verdict_is_disputed_voted_on_and_ruled_on() {
    let app = TestApp::start();
    let (author, [verifier, juror]) = (app.worker("author"), app.verifiers());
    let operator = Shell::of(&app.operator);
    operator.run(&["credit", &juror.id, "5"]).exits(0);
    operator.run(&["stake", &juror.id, "5"]).exits(0);
    let mut request = plan([direct([&verifier])]);
    request["plan"]["dispute"] = json!({"window_seconds": 3600});
    let verification = author.create(request);
    let id = verification.id.as_str();
    verifier.pass(&verification).ok();
    // A provisional pass opens no gate.
    operator
        .run(&["get", id, "--wait", "0"])
        .exits(2)
        .printing("passed, until");

    let disputed = Shell::of(&author)
        .run(&["dispute", id, "--reason", "wrong order"])
        .exits(0);
    disputed
        .printing(&format!("by {}: wrong order", author.id))
        .printing("votes until");
    Shell::of(&juror).run(&["jury-vote", id, "fail"]).exits(0);
    Shell::of(&verifier)
        .run(&["jury-vote", id, "pass"])
        .exits(2);
    operator
        .run(&["rule", id, "fail", "--reason", "it is another order"])
        .exits(0);
    operator
        .run(&["get", id, "--wait"])
        .exits(1)
        .printing("0 pass, 1 fail");
}

#[test]
fn an_audit_shows_in_the_verifiers_reputation() {
    let app = TestApp::start();
    let (shell, verifier) = (Shell::of(&app.operator), app.verifier("verifier"));
    let verification = app.operator.create(plan([direct([&verifier])]));
    verifier.pass(&verification).ok();
    shell.run(&["agents"]).exits(0).printing("0.50");

    shell
        .run(&["audit", &verification.id, "fail"])
        .exits(0)
        .printing("audit");
    eventually("the reputation to fall", || {
        let agents = shell
            .run(&["agents", &verifier.id, "--json"])
            .exits(0)
            .json();
        agents["items"][0]["reputation"]
            .as_f64()
            .filter(|reputation| *reputation < 0.5)
    });
}
