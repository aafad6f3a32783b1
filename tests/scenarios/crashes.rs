//! What was acknowledged is kept and finished, through `kill -9` at any instant.

use std::sync::Mutex;

use countersign_tests::*;

#[test]
fn a_restart_has_everything_and_fires_the_deadlines_that_fell_meanwhile() {
    let mut app = TestApp::start();
    let (author, verifiers) = (app.worker("author"), app.verifiers::<3>());
    let half_done =
        author.create(plan([direct(&verifiers)]).with(json!({"work": "x".repeat(50_000)})));
    verifiers[0].pass(&half_done).ok();
    let before = (half_done.read(), half_done.history());
    let deadline = in_seconds(window());
    let due = author.create(plan([direct(&verifiers)]).with(json!({"deadline": deadline})));
    let task = json!({"voting_type": "plurality", "invited_subject_ids": ["absent"], "deadline_time": deadline});
    let task = author.post("/social_tasks", task).data()["social_task_id"].take();
    due.is_pending();

    app.stop("KILL");
    app.move_clock(window());
    wait_until_past(&deadline);
    app.restart();

    due.ends("expired");
    let closed = author
        .get(&format!("/social_tasks/{}?wait=25", task.as_str().unwrap()))
        .data();
    assert_eq!(closed["status"], "complete");
    assert_eq!((half_done.read(), half_done.history()), before);
    verifiers[1].is_offered("seat", &half_done);
    verifiers[1].pass(&half_done).ok();
    half_done.ends("passed");
}

#[test]
fn a_kill_in_the_middle_of_traffic_loses_nothing_and_repeats_make_no_doubles() {
    let mut app = TestApp::start();
    let (author, verifier) = (app.worker("author"), app.verifier("verifier"));
    let request = plan([json!({"method": "ranked"})]).with(json!({"work": "x".repeat(5000)}));
    let send = |key: &str| {
        author
            .request("POST", "/verifications")
            .header("Idempotency-Key", key)
            .json(&request)
    };
    let sent = Mutex::new(Vec::new());

    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                let mut is_up = true;
                while is_up {
                    let key = unique("key");
                    let acknowledged = send(&key).try_send().ok().map(|reply| reply.created());
                    is_up = acknowledged.is_some();
                    sent.lock().unwrap().push((key, acknowledged));
                }
            });
        }
        eventually("some traffic", || {
            (sent.lock().unwrap().len() >= 30).then_some(())
        });
        app.stop("KILL");
    });
    app.restart();

    let sent = sent.into_inner().unwrap();
    for (key, acknowledged) in &sent {
        let reply = send(key).send();
        let verification = author.follow(reply.expect(if acknowledged.is_some() {
            200
        } else {
            reply.status
        }));
        if let Some(document) = acknowledged {
            assert_eq!(document["verification_id"], verification.id);
        }
        assert!(verification.created["work"] == request["work"]);
        verification.seats(&verifier);
    }
    assert_eq!(author.list("/verifications").len(), sent.len());
}
