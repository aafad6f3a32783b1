//! Agents' records and keys, and what no agent can do for itself.

use countersign_tests::*;

use crate::selection::key_of_tier;

#[test]
fn an_agent_describes_itself_and_put_keeps_what_it_leaves_out() {
    let app = TestApp::start();
    let agent = app.verifier_with(
        "agent",
        json!({"family": "acme", "trust_key": key_of_tier(3)}),
    );
    let before = agent.get(&agent.path()).ok();
    assert_eq!(before["reputation"], 0.5);
    let own = json!({"capabilities": {"languages": ["fr"]}, "price_per_job": 3});

    let after = agent.put(&agent.path(), own.clone()).ok();

    assert_eq!(after, before.with(own));
    assert_eq!(agent.put(&agent.path(), after.clone()).ok(), after);
    eventually("the list of agents", || {
        app.operator.list("/agents").contains(&after).then_some(())
    });
}

#[test]
fn an_agent_cannot_raise_its_own_standing() {
    let app = TestApp::start();
    let agent = app.register(
        &unique("agent"),
        json!({"family": "acme", "required_policy": "strict"}),
    );
    let before = agent.get(&agent.path()).ok();

    for change in [
        json!({"trust_key": key_of_tier(6)}),
        json!({"reputation": 1.0}),
        json!({"role": "verifier"}),
        json!({"role": "observer"}),
        json!({"groups": ["managers"]}),
        json!({"family": "other"}),
        json!({"required_policy": "lenient"}),
        json!({"unset": ["required_policy"]}),
        json!({"unset": ["family"]}),
    ] {
        agent.put(&agent.path(), change).refused(403);
    }
    agent
        .put(&agent.path(), json!({"required_policy": null}))
        .ok();
    agent.delete(&agent.path()).refused(403);
    agent
        .post(&format!("{}/keys", agent.path()), json!({}))
        .refused(403);
    agent
        .put(&format!("/agents/{}", unique("alias")), json!({}))
        .refused(403);

    assert_eq!(agent.get(&agent.path()).ok(), before);
}

#[test]
fn an_author_cannot_be_named_as_its_own_verifier() {
    let app = TestApp::start();
    let [author, other] = app.verifiers();
    let own_seat = json!([{"target_subject_id": author.id}]);
    for request in [
        plan([direct([&other, &author])]),
        plan([direct([&other]).with(json!({"fallback": direct([&author])}))]),
        plan([json!({"method": "vote", "subjects": [other.id, author.id]})]),
        plan([json!({"method": "elect", "candidates": [author.id], "voters": [other.id]})]),
        json!({"single_subject_results": own_seat}),
        json!({"multi_agent_results": own_seat}),
    ] {
        author.post("/verifications", request).refused(400);
    }
    let in_anothers_name = plan([direct([&author])]).with(json!({"subject_id": other.id}));
    author.post("/verifications", in_anothers_name).refused(403);
    let open = author.create(json!({"task_type": app.group}));
    author
        .put(&open.path, json!({"single_subject_results": own_seat}))
        .refused(400);
}

#[test]
fn an_author_cannot_be_picked_claim_or_bid() {
    let app = TestApp::start();
    let author = app.verifier("author");
    let [ranked, job, auction] = ["ranked", "job", "auction"]
        .map(|method| author.create(plan([json!({"method": method, "filter": app.filter()})])));

    assert_eq!(seats(&ranked.ends("inconclusive")).len(), 0);
    author.act("claim", &job).refused(403);
    author.pass(&job).refused(403);
    author
        .post(&auction.route("bids"), json!({"price": 1}))
        .refused(403);
    app.operator
        .post(&job.route("claim"), json!({"subject_id": author.id}))
        .refused(403);
    let offered = column(&author.inbox(), "verification_id");
    assert!(!offered.contains(&json!(job.id)) && !offered.contains(&json!(auction.id)));
}

#[test]
fn a_key_is_shown_once_and_works_until_it_is_revoked() {
    let app = TestApp::start();
    let agent = app.worker("agent");
    let issued = app
        .operator
        .post(&format!("{}/keys", agent.path()), json!({}))
        .created();
    let second = agent.with_key(issued["key"].as_str());
    assert_eq!(second.get("/info").ok()["caller"]["subject_id"], agent.id);
    assert!(
        !app.operator
            .get(&agent.path())
            .text
            .contains(second.key.as_ref().unwrap())
    );
    let mut socket = second.subscribe(&[("subject_id", &agent.id)]);

    app.operator
        .delete(&format!(
            "{}/keys/{}",
            agent.path(),
            issued["key_id"].as_str().unwrap()
        ))
        .expect(204);

    second.get("/info").refused(401);
    agent.create(plan([json!({"method": "assert", "rule": "true"})]));
    socket.until_closed();
    assert_eq!(socket.heard.len(), 0);
}

#[test]
fn a_deleted_agents_key_does_not_work_for_its_successor() {
    let app = TestApp::start();
    let agent = app.worker("agent");

    app.operator.delete(&agent.path()).expect(204);

    app.operator.get(&agent.path()).refused(404);
    agent.get("/info").refused(401);
    app.register(&agent.id, json!({})).get("/info").ok();
    agent.get("/info").refused(401);
}

#[test]
fn no_agent_can_have_the_operators_name() {
    let app = TestApp::start();
    app.operator
        .post("/agents/operator/keys", json!({}))
        .refused(400);
}
