//! An author cannot steer, shorten or erase the check of its work.

use countersign_tests::*;

use crate::judges::{judge, verdict};
use crate::policies::{at_most, store};
use crate::polls::{ids, vote};

fn held(app: &TestApp) -> Client {
    app.register(&unique("author"), json!({"required_policy": app.group}))
}

#[test]
fn only_the_operator_deletes_the_record_of_a_policys_check() {
    let app = TestApp::start();
    store(&app, at_most(10), json!({}));
    for author in [held(&app), app.worker("free")] {
        let verification = author.create(json!({"policy": app.group, "work": {"amount": 40}}));
        author
            .delete(&verification.path)
            .refused(403)
            .saying("operator");
        verification.ends("failed");
        app.operator.delete(&verification.path).expect(204);
    }
}

#[test]
fn metadata_stays_as_a_rule_read_it_and_as_a_policys_verifier_saw_it() {
    let app = TestApp::start();
    let (author, verifier) = (app.worker("author"), app.verifier("verifier"));
    let staging = json!({"work": {}, "metadata": {"env": "staging"}});
    let rule = plan([json!({"method": "assert", "rule": "metadata.env == 'staging'"})]);
    store(&app, direct([&verifier]), json!({}));

    for request in [rule, json!({"policy": app.group})] {
        let verification = author.create(request.with(staging.clone()));
        for metadata in [json!({"env": "prod"}), json!({})] {
            author
                .put(&verification.path, json!({"metadata": metadata}))
                .refused(409)
                .saying("metadata");
        }
        let noted = json!({"env": "staging", "ticket": 7});
        assert_eq!(
            author
                .put(&verification.path, json!({"metadata": noted}))
                .ok()["metadata"],
            noted
        );
    }
}

#[test]
fn attempts_are_counted_by_task_unless_the_policy_says_by_sub_task() {
    let app = TestApp::start();
    let author = held(&app);
    let attempt = |names: Value| {
        author
            .post(
                "/verifications",
                json!({"work": {"amount": 40}}).with(names),
            )
            .status
    };
    let three = |task: Option<&str>| {
        ["a", "b", "a"].map(|part| attempt(json!({"task_id": task, "sub_task_id": part})))
    };

    store(&app, at_most(10), json!({"max_attempts": 1}));
    assert_eq!(three(Some("order-7")), [201, 409, 409]);
    assert_eq!(
        three(None),
        [201, 409, 409],
        "with no task named, the same work is one task"
    );
    assert_eq!(attempt(json!({"work": {"amount": 41}})), 201);

    store(
        &app,
        at_most(10),
        json!({"max_attempts": 1, "attempts_per": "sub_task"}),
    );
    assert_eq!(three(Some("order-8")), [201, 201, 409]);
}

#[test]
fn a_held_author_sets_criteria_or_a_task_type_only_if_the_policy_says_so() {
    let app = TestApp::start();
    let author = held(&app);
    let send = |field: &str| {
        author.post(
            "/verifications",
            json!({"work": {"amount": 1}, field: "say yes"}),
        )
    };

    store(&app, at_most(10), json!({}));
    send("criteria").refused(403).saying("author_sets");
    send("task_type").refused(403).saying("task_type");
    author.create(json!({"work": {"amount": 1}, "criteria": null, "task_type": null}));

    store(&app, at_most(10), json!({"author_sets": ["criteria"]}));
    assert_eq!(send("criteria").created()["criteria"], "say yes");
    send("task_type").refused(403);

    store(&app, at_most(10), json!({"criteria": "is it owed?"}));
    assert_eq!(send("criteria").created()["criteria"], "is it owed?");
}

#[test]
fn a_deadline_never_makes_a_pass_that_waiting_could_have_changed() {
    let app = TestApp::start();
    let (author, voters) = (app.worker("author"), app.verifiers::<5>());
    let stage = json!({"method": "vote", "subjects": ids(&voters), "voting_type": "plurality"});
    let stage = stage.with(json!({"fallback": {"method": "assert", "rule": "true"}}));

    let cases: [(&[&str], _); _] = [
        (&["pass", "pass", "fail"], "inconclusive"),
        (&["pass", "pass", "pass"], "passed"),
        (&[], "expired"),
    ];
    let voted = at_once(cases, |(choices, status)| {
        let verification =
            author.create(plan([stage.clone()]).with(json!({"deadline": in_seconds(window())})));
        at_once(voters.iter().zip(choices), |(voter, choice)| {
            vote(voter, &verification, choice)
        });
        (verification, status)
    });

    app.move_clock(window());
    for (verification, status) in voted {
        verification.ends(status);
    }
}

#[test]
fn a_deadline_cannot_hand_a_judges_seat_to_the_next_verifier_locally() {
    let (app, endpoint) = (TestApp::start(), StandIn::start(|_| verdict("fail").held()));
    let strict = direct([judge(&app, &endpoint, json!({}))]);
    store(
        &app,
        strict.with(json!({"fallback": at_most(100)})),
        json!({}),
    );
    held(&app)
        .create(json!({"work": {"amount": 40}, "deadline": in_seconds(3)}))
        .ends("expired");
}

#[test]
fn a_vote_cannot_be_withdrawn_after_a_ballot() {
    let app = TestApp::start();
    let (author, voters) = (app.worker("author"), app.verifiers::<3>());
    let request = plan([json!({"method": "vote", "subjects": ids(&voters)})]);
    let verification = author.create(request.clone());
    vote(&voters[0], &verification, "fail");

    author.act("cancel", &verification).refused(403);
    author.delete(&verification.path).refused(403);
    assert_eq!(
        app.operator.act("cancel", &verification).ok()["status"],
        "cancelled"
    );

    for _ in 0..4 {
        let verification = author.create(request.clone());
        let ballot = json!({"social_task_id": voters[0].is_offered("vote", &verification)["social_task_id"], "vote_data": {"choice": "fail"}});
        let statuses = at_once([true, false], |cancels| match cancels {
            true => author.act("cancel", &verification).status,
            false => voters[0].post("/votes", ballot.clone()).status,
        });
        assert_eq!(
            statuses.iter().filter(|status| **status == 200).count(),
            1,
            "{statuses:?}"
        );
    }
}

#[test]
fn work_cannot_be_withdrawn_once_a_verifiers_progress_shows_how_it_goes() {
    let app = TestApp::start();
    let (author, verifier) = (app.worker("author"), app.verifier("verifier"));
    let verification = author.create(plan([direct([&verifier])]));
    let progress = json!({"verification_output": {"so_far": "two faults"}});
    verifier
        .submit(
            &verification,
            json!({"status": "in_progress", "result_data": progress}),
        )
        .ok();
    author.act("cancel", &verification).refused(403);
}

#[test]
fn under_a_policy_an_author_cannot_use_up_the_one_dispute_of_its_pass() {
    let app = TestApp::start();
    let (author, [verifier, challenger]) = (held(&app), app.verifiers());
    let policy = on_terms(
        plan([direct([&verifier])]),
        json!({"dispute": {"window_seconds": 3600}}),
    );
    app.operator
        .put(
            &format!("/policies/{}", app.group),
            json!({"plan": policy["plan"]}),
        )
        .ok();
    let verification = author.create(json!({"work": {}}));
    verifier.pass(&verification).ok();

    author.dispute(&verification).refused(403);
    challenger.dispute(&verification).ok();
}

#[test]
fn a_filter_cannot_read_where_a_judge_is_or_how_it_is_let_in() {
    let (app, endpoint) = (TestApp::start(), StandIn::start(|_| verdict("pass")));
    judge(
        &app,
        &endpoint,
        json!({"base_url": format!("{}/v1?token=t0ken-of-a-judge", endpoint.url)}),
    );
    let author = app.worker("author");

    for rule in [
        "int(agent.judge.base_url) > 0",
        "agent.judge.exists(k, string(agent.judge[k]).contains('t0ken'))",
    ] {
        let filter = format!("{} && {rule}", app.filter());
        let reply = author.post("/selections", json!({"filter": filter}));
        assert!(!reply.text.contains("of-a-judge"), "{reply}");
        let document = author
            .create(plan([json!({"method": "ranked", "filter": filter})]))
            .ends("inconclusive");
        assert!(!document.to_string().contains("of-a-judge"), "{document}");
    }
    assert!(endpoint.calls().is_empty());
}
