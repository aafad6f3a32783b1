//! Accounts: credit, stakes, slashing, and the ledger that explains them.

use countersign_tests::*;

#[test]
fn the_ledger_explains_every_balance_and_stake() {
    let app = TestApp::start();
    let (agent, operator) = (app.verifier("agent"), &app.operator);
    let path = |kind: &str| format!("{}/{kind}", agent.path());

    assert_eq!(
        operator
            .post(&path("credit"), json!({"amount": 100, "reason": "welcome"}))
            .ok()["balance"],
        100
    );
    agent.transfer("stake", &agent, 60).ok();
    agent.transfer("unstake", &agent, 10).ok();
    operator
        .post(&path("slash"), json!({"amount": 20, "reason": "collusion"}))
        .ok();

    assert_eq!(
        agent.account(),
        Account {
            balance: 50,
            stake: 30,
            ..Account::default()
        }
    );
    let fields = [
        "sequence", "kind", "amount", "from", "to", "balance", "stake", "reason",
    ];
    let lines = agent.list(&path("ledger?limit=3"));
    assert_eq!(
        Value::from_iter(
            lines
                .iter()
                .map(|line| fields.map(|field| line[field].clone()).to_vec())
        ),
        json!([
            [1, "credit", 100, "issued", "balance", 100, 0, "welcome"],
            [2, "stake", 60, "balance", "stake", 40, 60, null],
            [3, "unstake", 10, "stake", "balance", 50, 50, null],
            [4, "slash", 20, "stake", "slashed", 50, 30, "collusion"],
        ])
    );
}

#[test]
fn a_move_that_is_refused_moves_nothing() {
    let app = TestApp::start();
    let ([agent, other], operator) = (app.staked(10), &app.operator);
    let credit = format!("{}/credit", agent.path());

    agent
        .transfer("stake", &agent, 1)
        .refused(409)
        .saying("balance of 0");
    agent
        .transfer("unstake", &agent, 11)
        .refused(409)
        .saying("stake of 10");
    operator.transfer("slash", &agent, 11).refused(409);
    operator
        .transfer("credit", &agent, 1_000_000_000_000_000)
        .refused(409);
    for amount in [
        json!(0),
        json!(-5),
        json!(1.5),
        json!("5"),
        json!(u64::MAX),
        json!(null),
    ] {
        operator
            .post(&credit, json!({"amount": amount}))
            .refused(400)
            .saying("amount");
    }
    agent.transfer("credit", &agent, 5).refused(403);
    for kind in ["slash", "unstake"] {
        other.transfer(kind, &agent, 5).refused(403);
    }
    other.get(&format!("{}/ledger", agent.path())).refused(403);
    operator
        .post(
            &format!("/agents/{}/credit", unique("misspelt")),
            json!({"amount": 5}),
        )
        .refused(404);

    assert_eq!(
        agent.account(),
        Account {
            stake: 10,
            ..Account::default()
        }
    );
    assert_eq!(agent.ledger().len(), 2);
}

#[test]
fn a_repeat_with_its_key_moves_credits_once() {
    let app = TestApp::start();
    let ([agent, other], key) = (app.verifiers(), unique("key"));
    let credit = |agent: &Client, amount: u64| {
        let request = app
            .operator
            .request("POST", &format!("{}/credit", agent.path()));
        request
            .header("Idempotency-Key", &key)
            .json(&json!({"amount": amount}))
            .send()
    };

    for reply in at_once(0..4, |_| credit(&agent, 7)) {
        assert_eq!(reply.ok()["balance"], 7);
    }
    credit(&agent, 8).refused(409);
    credit(&other, 7).refused(409);

    assert_eq!((agent.account().balance, agent.ledger().len()), (7, 1));
}

#[test]
fn a_balance_is_not_spent_twice_by_requests_that_race() {
    let app = TestApp::start();
    let (author, [verifier]) = (app.author_with(30), app.verifiers());
    let request = on_terms(plan([direct([&verifier])]), json!({"fee": 10}));

    let replies = at_once(0..6, |number| match number % 2 {
        0 => author.post("/verifications", request.clone()),
        _ => author.transfer("stake", &author, 10),
    });

    assert_eq!(
        replies.iter().filter(|reply| reply.status == 409).count(),
        3
    );
    let Account {
        balance,
        stake,
        held,
        ..
    } = author.account();
    assert_eq!((balance, stake + held), (0, 30));
}

#[test]
fn an_agent_that_is_deleted_and_returns_has_its_credits_and_its_record() {
    let app = TestApp::start();
    let (author, [verifier]) = (app.worker("author"), app.staked(10));
    let verification = author.create(plan([direct([&verifier])]));
    verifier.pass(&verification).ok();
    app.find("audit", &verification, false).ok();
    let reputation = verifier.has_learned(0, 1);

    app.operator.delete(&verifier.path()).expect(204);
    let returned = app.register(&verifier.id, json!({"role": "verifier"}));

    assert_eq!(
        (returned.account().stake, returned.has_learned(0, 1)),
        (10, reputation)
    );
}

#[test]
fn min_stake_bars_verifiers_with_less_however_they_are_seated() {
    let app = TestApp::start();
    let (author, [rich], [poor]) = (app.worker("author"), app.staked(50), app.staked(49));
    let create = |stage: Value| author.create(on_terms(plan([stage]), json!({"min_stake": 50})));

    let named = create(direct([&poor]));
    poor.pass(&named).refused(403).saying("stake");
    named.is_pending();
    let job = create(json!({"method": "job", "filter": app.filter()}));
    poor.act("claim", &job).refused(403).saying("stake");
    rich.act("claim", &job).ok();
    create(json!({"method": "ranked", "filter": app.filter()})).seats(&rich);
    create(json!({"method": "ranked", "filter": app.filter(), "seats": 2})).ends("inconclusive");

    // A seat locks nothing, and the stake is asked for again with the answer.
    rich.transfer("unstake", &rich, 1).ok();
    rich.pass(&job).refused(403);
}

#[test]
fn a_stake_stays_locked_until_the_last_answer_that_needs_it_is_final() {
    let app = TestApp::start();
    let (author, [verifier, colleague]) = (app.worker("author"), app.staked(100));
    let [larger, smaller] = [70, 30].map(|min_stake| {
        let request = on_terms(
            plan([direct([&verifier, &colleague])]),
            json!({"min_stake": min_stake}),
        );
        let verification = author.create(request);
        verifier.pass(&verification).ok();
        verification
    });
    assert_eq!(verifier.account().locked_stake, 70);
    assert!(
        larger.created["deadline"].is_string(),
        "a silent colleague must not lock a stake for ever"
    );

    colleague.pass(&larger).ok();
    eventually("the larger lock to lift", || {
        (verifier.account().locked_stake == 30).then_some(())
    });
    verifier
        .transfer("unstake", &verifier, 71)
        .refused(409)
        .saying("locked");

    colleague.pass(&smaller).ok();
    verifier.settled();
    verifier.transfer("unstake", &verifier, 100).ok();
}

#[test]
fn a_plan_that_names_no_credits_touches_no_account() {
    let app = TestApp::start();
    let (author, [verifier, bidder]) = (app.author_with(100), app.staked(10));
    let auction = json!({"method": "auction", "filter": app.filter(), "max_price": 9, "bidding_seconds": window()});
    let everyone = [&author, &verifier, &bidder];
    let books = || everyone.map(|agent| (agent.account(), agent.ledger()));
    let before = books();

    let verification = author.create(plan([direct([&verifier]), auction]));
    verifier.pass(&verification).ok();
    bidder
        .post(&verification.route("bids"), json!({"price": 9}))
        .ok();
    assert_eq!(books(), before);
    app.move_clock(window());
    verification.seats(&bidder);
    bidder.pass(&verification).ok();
    let document = verification.ends("passed");
    app.find("audit", &verification, true).ok();
    bidder.has_learned(0, 1);

    assert_eq!(books(), before);
    assert!(document["credits"].is_null() && document["deadline"].is_null());
}
