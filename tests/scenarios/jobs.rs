//! Seats that verifiers take for themselves: jobs and auctions.

use countersign_tests::*;

use crate::selection::key_of_tier;

fn offer(app: &TestApp, method: &str, fields: Value) -> Value {
    plan([json!({"method": method, "filter": app.filter()}).with(fields)])
}

fn bid(bidder: &Client, auction: &Verification, price: u32) -> Reply {
    bidder.post(&auction.route("bids"), json!({"price": price}))
}

fn is_in_inbox(agent: &Client, verification: &Verification) -> bool {
    column(&agent.inbox(), "verification_id").contains(&json!(verification.id))
}

#[test]
fn a_job_is_offered_to_those_who_qualify_until_it_is_claimed() {
    let app = TestApp::start();
    let job = app.worker("author").create(offer(&app, "job", json!({})));
    // A job waits, so it finds verifiers that register later.
    let ([quick, slow], outsider) = (
        app.verifiers(),
        app.verifier_with("outsider", json!({"groups": []})),
    );
    quick.is_offered("job", &job);
    assert_eq!(slow.get(&job.path).ok()["work"], job.created["work"]);
    assert!(!is_in_inbox(&outsider, &job));
    outsider.get(&job.path).refused(403);
    outsider.act("claim", &job).refused(403);

    quick.act("claim", &job).ok();
    quick.act("claim", &job).ok();

    assert!(!is_in_inbox(&slow, &job));
    slow.act("claim", &job).refused(409);
    quick.is_offered("seat", &job);
    quick.pass(&job).ok();
    assert_eq!(seats(&job.ends("passed")).len(), 1);
}

#[test]
fn twenty_agents_racing_for_three_seats_get_exactly_three() {
    let app = TestApp::start();
    let racers = app.verifiers::<20>();
    let job =
        app.worker("author")
            .create(offer(&app, "job", json!({"seats": 3, "await_all": true})));

    let claims = at_once(&racers, |racer| (racer, racer.act("claim", &job)));

    let (winners, losers): (Vec<_>, Vec<_>) =
        claims.iter().partition(|(_, reply)| reply.status == 200);
    for (_, reply) in losers {
        reply.refused(409);
    }
    assert_eq!((winners.len(), seats(&job.read()).len()), (3, 3));
    for (winner, _) in winners {
        winner.pass(&job).ok();
    }
    job.ends("passed");
}

#[test]
fn a_claim_that_is_declined_or_lapses_frees_its_seat() {
    let app = TestApp::start();
    let (author, [first, second]) = (app.worker("author"), app.verifiers());
    let declined = author.create(offer(&app, "job", json!({})));
    let lapsed = author.create(offer(&app, "job", json!({"lease_seconds": 1})));

    first.act("claim", &declined).ok();
    first.act("decline", &declined).ok();
    first.act("claim", &lapsed).ok();

    for (job, status) in [(declined, "declined"), (lapsed, "expired")] {
        second.is_offered("job", &job);
        first.pass(&job).refused(409);
        second.pass(&job).ok();
        assert_eq!(seat(&job.ends("passed"), &first)["status"], status);
    }
}

#[test]
fn progress_renews_a_lease() {
    let app = TestApp::start();
    let verifier = app.verifier("verifier");
    let job = app
        .worker("author")
        .create(offer(&app, "job", json!({"lease_seconds": window()})));
    let lease = seat(&verifier.act("claim", &job).ok(), &verifier)["deadline"].take();

    let over: jiff::Timestamp = lease.as_str().unwrap().parse().unwrap();
    eventually("the first lease to run out", || {
        verifier.submit(&job, json!({"status": "in_progress"})).ok();
        app.move_clock(window() / 5);
        (now() > over).then_some(())
    });

    verifier.pass(&job).ok();
    job.ends("passed");
}

#[test]
fn one_family_takes_one_seat_of_a_job() {
    let app = TestApp::start();
    let [first, twin] = [(); 2].map(|()| app.verifier_with("verifier", json!({"family": "acme"})));
    let job = app
        .worker("author")
        .create(offer(&app, "job", json!({"seats": 2})));
    first.act("claim", &job).ok();
    twin.act("claim", &job).refused(403).saying("family");
}

#[test]
fn the_lowest_bid_wins_and_a_tie_goes_to_the_higher_score() {
    let app = TestApp::start();
    let [dear, plain, late] = app.verifiers();
    let trusted = app.verifier_with("trusted", json!({"trust_key": key_of_tier(6)}));
    let terms = json!({"max_price": 50, "bidding_seconds": window()});
    let auction = app.worker("author").create(offer(&app, "auction", terms));

    bid(&dear, &auction, 51).refused(400).saying("max_price");
    for (bidder, price) in [(&dear, 50), (&plain, 20), (&trusted, 20)] {
        bid(bidder, &auction, price).ok();
    }
    dear.pass(&auction).refused(403);

    app.move_clock(window());
    assert_eq!(auction.seats(&trusted)["price"], 20);
    bid(&late, &auction, 1).refused(409);
    trusted.pass(&auction).ok();
    assert_eq!(seats(&auction.ends("passed")).len(), 1);
}

#[test]
fn bids_are_sealed_from_everyone_until_the_close() {
    let app = TestApp::start();
    let (author, [bidder, rival]) = (app.worker("author"), app.verifiers());
    let auction = author.create(offer(&app, "auction", json!({"bidding_seconds": 3600})));
    rival.is_offered("auction", &auction);

    let version = bid(&bidder, &auction, 987_654_321).ok()["version"].take();

    for reader in [&rival, &author, &app.observer(), &app.operator] {
        let channel = [("subject_id", author.id.as_str()), ("task_id", &auction.id)];
        let reads = json!([
            reader.get(&auction.path).ok(),
            reader.list(&auction.route("history")),
            reader.list(&format!("/verifications/task/{}", auction.id)),
            reader
                .subscribe(&channel)
                .until(|push| push["version"] == version),
        ]);
        assert!(
            !reads.to_string().contains("987654321"),
            "{} reads {reads}",
            reader.id
        );
    }
    assert!(
        !bid(&rival, &auction, 5)
            .ok()
            .to_string()
            .contains("987654321")
    );
}

#[test]
fn a_winner_that_declines_or_goes_silent_is_replaced_by_the_next_bid() {
    let app = TestApp::start();
    let [declining, last] = app.verifiers();
    let silent = app.verifier_with("silent", json!({"max_latency_seconds": 1}));
    let auction =
        app.worker("author")
            .create(offer(&app, "auction", json!({"bidding_seconds": window()})));
    at_once(
        [(&last, 3), (&declining, 1), (&silent, 2)],
        |(bidder, price)| bid(bidder, &auction, price).ok(),
    );

    app.move_clock(window());
    auction.seats(&declining);
    declining.act("decline", &auction).ok();
    assert_eq!(auction.seats(&last)["price"], 3);
    last.pass(&auction).ok();

    assert_eq!(
        column(&seats(&auction.ends("passed")), "status"),
        ["declined", "expired", "completed"]
    );
}

#[test]
fn a_job_or_an_auction_that_nobody_takes_expires() {
    let app = TestApp::start();
    let author = app.worker("author");
    let job = author
        .create(offer(&app, "job", json!({})).with(json!({"deadline": in_seconds(window())})));
    let auction = author.create(offer(&app, "auction", json!({"bidding_seconds": 1})));
    app.move_clock(window());
    auction.ends("expired");
    job.ends("expired");
}
