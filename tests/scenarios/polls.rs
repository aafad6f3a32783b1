//! Stages that a social task settles: `vote` and `elect`.

use countersign_tests::*;

pub fn ids(agents: &[Client]) -> Vec<&str> {
    agents.iter().map(|agent| agent.id.as_str()).collect()
}

/// Finds the invitation in the inbox, votes, and returns the social task's id.
pub fn vote(voter: &Client, verification: &Verification, choice: &str) -> String {
    let task = voter.is_offered("vote", verification)["social_task_id"].take();
    voter
        .post(
            "/votes",
            json!({"social_task_id": task, "vote_data": {"choice": choice}}),
        )
        .data();
    task.as_str().unwrap().into()
}

#[test]
fn a_vote_passes_or_fails_the_work() {
    let app = TestApp::start();
    let (author, voters) = (app.worker("author"), app.verifiers::<3>());
    for (choices, status) in [
        (["pass", "fail", "pass"], "passed"),
        (["fail", "fail", "pass"], "failed"),
    ] {
        let verification =
            author.create(plan([json!({"method": "vote", "subjects": ids(&voters)})]));
        for (voter, choice) in voters.iter().zip(choices) {
            voter.is_offered("vote", &verification);
            assert_eq!(
                voter.get(&verification.path).ok()["work"],
                verification.created["work"]
            );
            vote(voter, &verification, choice);
        }
        verification.ends(status);
    }
}

#[test]
fn a_vote_needs_over_half_of_its_voters() {
    let app = TestApp::start();
    let (author, voters) = (app.worker("author"), app.verifiers::<4>());
    let stage = json!({"method": "vote", "subjects": ids(&voters), "voting_type": "plurality", "voting_seconds": window()});

    let voted = at_once(
        [(0, "expired"), (2, "inconclusive"), (3, "passed")],
        |(turnout, status)| {
            let verification = author.create(plan([stage.clone()]));
            at_once(&voters[..turnout], |voter| {
                vote(voter, &verification, "pass")
            });
            verification.until("its vote", |it| {
                !it["stages"][0]["social_task_id"].is_null()
            });
            (verification, status)
        },
    );

    app.move_clock(window());
    for (verification, status) in voted {
        verification.ends(status);
    }
}

#[test]
fn a_stages_social_task_is_the_services_own() {
    let app = TestApp::start();
    let (author, voters) = (app.worker("author"), app.verifiers::<3>());
    let verification = author.create(plan([json!({"method": "vote", "subjects": ids(&voters)})]));
    let task = vote(&voters[0], &verification, "pass");
    let path = format!("/social_tasks/{task}");

    for caller in [&author, &voters[0], &app.operator] {
        caller
            .put(&path, json!({"invited_subject_ids": [voters[0].id]}))
            .refused(403);
        caller.delete(&path).refused(403);
        caller
            .get(&format!("/start_evaluation/{task}"))
            .refused(403);
    }
    author
        .post(
            "/votes",
            json!({"social_task_id": task, "vote_data": {"choice": "pass"}}),
        )
        .refused(403);
    verification.is_pending();
}

#[test]
fn cancelling_a_verification_withdraws_its_invitations() {
    let app = TestApp::start();
    let (author, voter) = (app.worker("author"), app.worker("voter"));
    let verification = author.create(plan([json!({"method": "vote", "subjects": [voter.id]})]));
    voter.is_offered("vote", &verification);

    author.act("cancel", &verification).ok();

    eventually("an empty inbox", || voter.inbox().is_empty().then_some(()));
}

#[test]
fn voters_elect_the_verifier() {
    let app = TestApp::start();
    let (candidates, voters) = (app.verifiers::<2>(), app.verifiers::<3>());
    let stage = json!({"method": "elect", "candidates": ids(&candidates), "voters": ids(&voters)});
    let verification = app.worker("author").create(plan([stage]));

    for (voter, choice) in voters.iter().zip([1, 0, 1]) {
        vote(voter, &verification, &candidates[choice].id);
    }

    candidates[1].is_offered("seat", &verification);
    candidates[0].pass(&verification).refused(403);
    candidates[1].pass(&verification).ok();
    verification.ends("passed");
}

#[test]
fn when_the_elected_verifier_declines_the_fallback_takes_over() {
    let app = TestApp::start();
    let [elected, runner_up, voter, reserve] = app.verifiers();
    let stage = json!({
        "method": "elect",
        "candidates": [elected.id, runner_up.id],
        "voters": [voter.id],
        "fallback": direct([&reserve]),
    });
    let verification = app.worker("author").create(plan([stage]));
    vote(&voter, &verification, &elected.id);
    verification.seats(&elected);

    elected.act("decline", &verification).ok();

    verification.seats(&reserve);
    reserve.pass(&verification).ok();
    verification.ends("passed");
}

#[test]
fn only_a_verifier_can_be_elected() {
    let app = TestApp::start();
    let ([verifier, voter], worker) = (app.verifiers(), app.worker("worker"));
    let stage =
        json!({"method": "elect", "candidates": [verifier.id, worker.id], "voters": [voter.id]});
    let verification = app.worker("author").create(plan([stage]));
    let task = voter.is_offered("vote", &verification)["social_task_id"].take();

    voter
        .post(
            "/votes",
            json!({"social_task_id": task, "vote_data": {"choice": worker.id}}),
        )
        .refused(400);
}

#[test]
fn deleting_a_verification_leaves_none_of_its_work_in_its_social_task() {
    let app = TestApp::start();
    let (author, voter) = (app.worker("author"), app.verifier("voter"));
    let stage = json!({"method": "vote", "subjects": [voter.id], "criteria": "private"});
    let verification =
        author.create(plan([stage]).with(json!({"work": "private", "input": "private"})));
    let task = vote(&voter, &verification, "pass");
    verification.ends("passed");

    author.delete(&verification.path).expect(204);

    assert!(
        !app.operator
            .get(&format!("/social_tasks/{task}"))
            .text
            .contains("private")
    );
}

#[test]
fn a_voter_that_is_asked_again_later_does_not_learn_how_the_others_voted() {
    let app = TestApp::start();
    let (author, voters) = (app.worker("author"), app.verifiers::<3>());
    let stages = [
        json!({"method": "vote", "subjects": ids(&voters)}),
        direct([&voters[0]]),
    ];
    let verification = author.create(plan(stages));
    let [task, ..] = [(0, "pass"), (1, "pass"), (2, "fail")]
        .map(|(voter, it)| vote(&voters[voter], &verification, it));
    verification.seats(&voters[0]);
    let reads = |reader: &Client| {
        let path = format!("/social_tasks/{task}");
        (
            reader.get(&path).data()["voting_result"].take(),
            reader.list(&format!("/votes/social_task/{task}")),
        )
    };

    let (result, ballots) = reads(&voters[0]);
    assert_eq!(result, Value::Null);
    assert!(!Value::from(ballots).to_string().contains("fail"));

    voters[0].pass(&verification).ok();
    assert_eq!(reads(&voters[0]).0["winners"], json!(["pass"]));
}

#[test]
fn an_election_in_which_nobody_votes_expires() {
    let app = TestApp::start();
    let [candidate, voter] = app.verifiers();
    let stage = json!({"method": "elect", "candidates": [candidate.id], "voters": [voter.id], "voting_seconds": 1});
    app.worker("author").create(plan([stage])).ends("expired");
}

#[test]
fn a_voter_that_left_an_earlier_seat_open_is_shown_the_votes_criteria() {
    let app = TestApp::start();
    let (author, panel) = (app.worker("author"), app.verifiers::<3>());
    let second = json!({"method": "vote", "subjects": ids(&panel[2..]), "criteria": "second"});
    let verification = author.create(plan([
        direct(&panel).with(json!({"criteria": "first"})),
        second,
    ]));
    panel[..2]
        .iter()
        .for_each(|verifier| drop(verifier.pass(&verification).ok()));

    panel[2].is_offered("vote", &verification);
    assert_eq!(panel[2].get(&verification.path).ok()["criteria"], "second");
    vote(&panel[2], &verification, "pass");
    verification.ends("passed");
    assert_eq!(panel[2].get(&verification.path).ok()["status"], "passed");
}

#[test]
fn a_voter_needs_the_stake_and_one_without_it_does_not_lower_the_bar() {
    let app = TestApp::start();
    let (author, rich, [poor]) = (app.worker("author"), app.staked::<2>(50), app.staked(49));
    let subjects = [&rich[0].id, &rich[1].id, &poor.id];
    let stage = json!({"method": "vote", "subjects": subjects, "voting_type": "unanimous"});
    let verification = author.create(on_terms(plan([stage]), json!({"min_stake": 50})));
    let task = vote(&rich[0], &verification, "pass");
    let ballot = json!({"social_task_id": task, "vote_data": {"choice": "pass"}});

    poor.post("/votes", ballot.clone()).refused(403);
    rich[1].transfer("unstake", &rich[1], 1).ok();
    rich[1]
        .post("/votes", ballot.clone())
        .refused(403)
        .saying("stake");
    rich[1].transfer("stake", &rich[1], 1).ok();
    rich[1].post("/votes", ballot).data();
    verification.ends("inconclusive");
    let counted = app.operator.get(&format!("/social_tasks/{task}")).data();
    assert_eq!(counted["voting_result"]["outcome"], "no_winner");
    assert_eq!(
        counted["warnings"],
        json!(["1 of 3 voters lacked the stake, and count as absent"])
    );
}
