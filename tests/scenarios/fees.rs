//! Fees: held at creation, paid for clear answers, and the rest returned however a verification ends.

use countersign_tests::*;

fn for_a_fee<const N: usize>(stages: [Value; N]) -> Value {
    on_terms(plan(stages), json!({"fee": 10}))
}

fn balances<const N: usize>(agents: &[Client; N]) -> [u64; N] {
    agents.each_ref().map(|agent| agent.account().balance)
}

#[test]
fn creation_holds_the_greatest_cost_or_is_refused() {
    let app = TestApp::start();
    let (author, verifiers) = (app.author_with(69), app.verifiers::<2>());
    let job = json!({"method": "job", "filter": app.filter()});
    let adaptive = json!({"method": "adaptive", "filter": app.filter(), "max_seats": 4});
    let request = for_a_fee([direct(&verifiers).with(json!({"fallback": job})), adaptive]);

    author
        .post("/verifications", request.clone())
        .refused(409)
        .saying("70");
    assert!(author.list("/verifications").is_empty());
    app.credit(&author, 1);
    let verification = author.create(request);

    assert_eq!(
        author.account(),
        Account {
            held: 70,
            ..Account::default()
        }
    );
    assert_eq!(verification.created["credits"]["hold"], 70);
    let time = |field: &str| {
        verification.created[field]
            .as_str()
            .unwrap()
            .parse::<jiff::Timestamp>()
            .unwrap()
    };
    assert_eq!(
        time("deadline")
            .duration_since(time("created_at"))
            .as_hours(),
        7 * 24
    );
}

#[test]
fn each_clear_answer_is_paid_and_the_rest_returns() {
    let app = TestApp::start();
    let (author, verifiers) = (app.author_with(100), app.verifiers::<5>());
    let [passer, failer, vague, broken, decliner] = &verifiers;
    let verification = author.create(for_a_fee([
        direct(&verifiers).with(json!({"decide": {"at_least": 1}}))
    ]));

    passer.pass(&verification).ok();
    passer.pass(&verification).ok();
    // The outcome is certain, but all who were asked get their chance to earn.
    verification.is_pending();
    failer.fail(&verification, "too much").ok();
    vague
        .submit(&verification, result(json!({"score": 3})))
        .ok();
    broken
        .submit(&verification, json!({"status": "error"}))
        .ok();
    assert_eq!(passer.account().balance, 0);
    decliner.act("decline", &verification).ok();

    verification.ends("passed");
    assert_eq!(
        (author.settled().balance, balances(&verifiers)),
        (80, [10, 10, 0, 0, 0])
    );
    let lines = author.ledger();
    assert_eq!(column(&lines, "kind"), ["credit", "hold", "refund"]);
    assert_eq!(column(&lines, "amount"), [100, 50, 30]);
    assert_eq!(
        column(&passer.ledger(), "verification_id"),
        [verification.id]
    );
}

#[test]
fn a_verifier_who_honestly_fails_bad_work_is_paid_and_its_reputation_does_not_fall() {
    let app = TestApp::start();
    let (author, verifiers) = (app.author_with(30), app.verifiers::<3>());
    let alone = author.create(for_a_fee([direct(&verifiers[..1])]));
    let together = author.create(for_a_fee([direct(&verifiers[1..])]));

    verifiers[0].fail(&alone, "the amount is wrong").ok();
    verifiers[1..]
        .iter()
        .for_each(|verifier| drop(verifier.fail(&together, "the amount is wrong").ok()));

    alone.ends("failed");
    together.ends("failed");
    assert_eq!(
        (author.settled().balance, balances(&verifiers)),
        (0, [10, 10, 10])
    );
    assert!(verifiers[1].has_learned(1, 0) >= 0.5);
    assert_eq!(verifiers[0].has_learned(0, 0), 0.5);
    app.find("audit", &alone, false).ok();
    assert!(verifiers[0].has_learned(0, 1) > 0.5);
}

#[test]
fn nothing_stays_held_when_it_fails_expires_is_cancelled_or_is_deleted() {
    let app = TestApp::start();
    let (author, [verifier, absent]) = (app.author_with(1000), app.staked(5));
    let create = |first: Value, fields: Value| {
        let request = plan([first, direct([&absent])]).with(fields);
        author.create(on_terms(request, json!({"fee": 10, "min_stake": 5})))
    };
    let open = || create(direct([&verifier]), json!({}));
    let half_done = || {
        let verification = open();
        verifier.pass(&verification).ok();
        verification
    };

    create(
        json!({"method": "assert", "rule": "work.amount < 0"}),
        json!({}),
    )
    .ends("failed");
    verifier.fail(&open(), "too much").ok();
    let expiring = create(
        direct([&verifier]).with(json!({"timeout_seconds": 1})),
        json!({}),
    );
    author.act("cancel", &open()).ok();
    author.delete(&open().path).expect(204);
    app.operator.act("cancel", &half_done()).ok();
    app.operator.delete(&half_done().path).expect(204);
    let deleted_at_its_end = half_done();
    absent.act("decline", &deleted_at_its_end).ok();
    author.delete(&deleted_at_its_end.path).expect(204);
    expiring.ends("expired");

    assert_eq!(author.settled().balance, 960);
    assert_eq!(
        verifier.settled(),
        Account {
            balance: 40,
            stake: 5,
            ..Account::default()
        }
    );
    assert_eq!(absent.settled().balance, 0);
}

#[test]
fn an_auction_holds_its_max_price_and_pays_the_bid_of_whoever_answers() {
    let app = TestApp::start();
    let (author, bidders) = (app.author_with(100), app.verifiers::<3>());
    let stage = json!({"method": "auction", "filter": app.filter(), "max_price": 40, "bidding_seconds": window()});
    let auction = author.create(for_a_fee([stage]));
    for (bidder, price) in bidders.iter().zip([3, 25, 40]) {
        bidder
            .post(&auction.route("bids"), json!({"price": price}))
            .ok();
    }
    assert_eq!(author.account().held, 40);

    app.move_clock(window());
    auction.seats(&bidders[0]);
    bidders[0].submit(&auction, json!({"status": "error"})).ok();
    auction.seats(&bidders[1]);
    bidders[1].fail(&auction, "too much").ok();

    auction.ends("failed");
    assert_eq!(
        (author.settled().balance, balances(&bidders)),
        (75, [0, 25, 0])
    );
}

#[test]
fn with_no_max_price_the_fee_bounds_the_bids() {
    let app = TestApp::start();
    let (author, [bidder]) = (app.author_with(10), app.verifiers());
    let stage = json!({"method": "auction", "filter": app.filter(), "bidding_seconds": 600});
    let auction = author.create(for_a_fee([stage]));

    bidder
        .post(&auction.route("bids"), json!({"price": 11}))
        .refused(400)
        .saying("10");
    bidder
        .post(&auction.route("bids"), json!({"price": 10}))
        .ok();
}

#[test]
fn fifty_verifiers_are_each_paid_once_locally() {
    let app = TestApp::start();
    let (author, verifiers) = (app.author_with(500), app.staked::<50>(5));
    let verification = author.create(on_terms(
        plan([direct(&verifiers)]),
        json!({"fee": 10, "min_stake": 5}),
    ));

    at_once(&verifiers, |verifier| verifier.pass(&verification).ok());

    assert_eq!(author.settled().balance, 0);
    for verifier in &verifiers {
        assert_eq!(
            verifier.account(),
            Account {
                balance: 10,
                stake: 5,
                ..Account::default()
            }
        );
        verifier.has_learned(1, 0);
    }
}
