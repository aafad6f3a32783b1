//! Those who do not qualify, or no longer do, decide nothing.

use std::io::{Read, Write};

use countersign_tests::*;

use crate::operating::connect;

fn job(app: &TestApp) -> Value {
    json!({"method": "job", "filter": app.filter()})
}

#[test]
fn challengers_and_jurors_pass_the_stages_filter_unless_the_dispute_has_its_own() {
    let app = TestApp::start();
    let (author, [manager, colleague, outsider]) = (app.worker("author"), app.staked(1));
    app.operator
        .put(&outsider.path(), json!({"groups": []}))
        .ok();
    let judged = |pass, dispute: Value| {
        let terms = json!({"dispute": json!({"window_seconds": 3600}).with(dispute)});
        let verification = author.create(on_terms(plan([job(&app)]), terms));
        manager.answer(&verification, pass).ok();
        verification
    };

    let passed = judged(true, json!({}));
    outsider.dispute(&passed).refused(403);
    colleague.dispute(&passed).ok();

    let failed = judged(false, json!({}));
    author.dispute(&failed).ok();
    colleague.is_offered("dispute", &failed);
    assert!(!column(&outsider.inbox(), "verification_id").contains(&json!(failed.id)));
    assert!(matches!(outsider.get(&failed.path).status, 403 | 404));
    outsider.support(&failed, true).refused(403);
    colleague.support(&failed, true).ok();

    let appealed = judged(
        false,
        json!({"filter": format!("agent.subject_id == '{}'", outsider.id)}),
    );
    author.dispute(&appealed).ok();
    colleague.support(&appealed, true).refused(403);
    outsider.support(&appealed, true).ok();
}

#[test]
fn a_verifier_that_has_lost_its_group_cannot_answer_and_the_job_reopens() {
    let app = TestApp::start();
    let (author, [former, next]) = (app.worker("author"), app.verifiers());
    let verification = author.create(plan([job(&app)]));
    former.act("claim", &verification).ok();

    app.operator.put(&former.path(), json!({"groups": []})).ok();

    let refusal = former.pass(&verification);
    assert!(matches!(refusal.status, 403 | 409), "{refusal}");
    next.is_offered("job", &verification);
    next.fail(&verification, "not owed").ok();
    verification.ends("failed");
}

#[test]
fn deleting_an_agent_frees_its_claims() {
    let app = TestApp::start();
    let (author, [former, next]) = (app.worker("author"), app.verifiers());
    let verification = author.create(plan([job(&app).with(json!({"lease_seconds": 3600}))]));
    former.act("claim", &verification).ok();

    app.operator.delete(&former.path()).expect(204);

    next.is_offered("job", &verification);
    next.pass(&verification).ok();
    verification.ends("passed");
}

#[test]
fn a_key_that_is_revoked_between_the_headers_and_the_body_is_refused_locally() {
    let app = TestApp::start();
    let (author, verifier) = (app.worker("author"), app.verifier("verifier"));
    let verification = author.create(plan([direct([&verifier])]));
    let (path, key) = (
        verification.route("submit-result"),
        verifier.key.as_ref().unwrap(),
    );
    let body = result(json!({"pass": true})).to_string();
    let head = format!(
        "POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\nConnection: close\r\n\
         Content-Type: application/json\r\nExpect: 100-continue\r\nContent-Length: {}\r\n\r\n",
        body.len()
    );
    let mut stream = connect(&app, &head);
    let mut go_on = [0; "HTTP/1.1 100 Continue\r\n\r\n".len()];
    stream.read_exact(&mut go_on).unwrap();

    app.operator.delete(&verifier.path()).expect(204);
    stream.write_all(body.as_bytes()).unwrap();

    let mut reply = String::new();
    stream.read_to_string(&mut reply).unwrap();
    assert!(reply.starts_with("HTTP/1.1 401"), "{reply}");
    assert!(seat(&verification.read(), &verifier)["answer"].is_null());
}

#[test]
fn wrong_keys_are_logged_at_a_bounded_rate_and_never_quoted_locally() {
    let app = TestApp::start();
    let started = std::time::Instant::now();
    at_once(0..4, |_| {
        for _ in 0..50 {
            app.operator
                .with_key(Some("a-guess"))
                .get("/agents")
                .refused(401);
        }
    });

    let log = eventually("a line", || {
        Some(app.server().log()).filter(|log| log.contains("wrong key"))
    });
    assert!(
        log.matches("wrong key").count() as u64 <= 1 + started.elapsed().as_secs() / 10,
        "{log}"
    );
    assert!(!log.contains("a-guess"));
}
