//! Judges whose endpoints fail. That is "could not check", and never a verdict on the work.

use std::fs;

use countersign_tests::*;

use crate::judges::{judge, saying, verdict};

/// On AWS, the stack's secret for judges holds the same.
const KEY: &str = "sk-key-of-a-stand-in-judge";

fn asking(judge: &Client) -> Value {
    let seconds = if Deployment::current().is_local() {
        16
    } else {
        50
    };
    plan([direct([judge]).with(json!({"timeout_seconds": seconds}))])
}

/// Returns the reason.
#[track_caller]
fn could_not_check(verification: &Verification, judge: &Client) -> String {
    let seat = seat(&verification.ends("inconclusive"), judge);
    assert_eq!(
        (&seat["status"], &seat["answer"]),
        (&json!("error"), &json!("could_not_check")),
        "{seat}"
    );
    seat["verification_result"]["reason"]
        .as_str()
        .unwrap()
        .into()
}

#[test]
fn an_endpoint_that_keeps_failing_could_not_check() {
    let (app, page) = (TestApp::start(), "<html><h1>Yes, we are down</h1></html>");
    let (author, elsewhere) = (app.worker("author"), saying("pass"));
    let cases = [
        (Response::new(429, "{}"), "429", true),
        (Response::new(500, "{}"), "500", true),
        (Response::new(502, page), "502", true),
        (Response::new(200, page), "no completion", false),
        (
            Response::new(200, json!({"choices": []})),
            "no completion",
            false,
        ),
        (
            Response::new(404, json!({"error": {"message": "no such model"}})),
            "no such model",
            false,
        ),
        (
            Response::new(429, "{}").header("retry-after", "999999999999999"),
            "429",
            false,
        ),
        (
            Response::new(307, "").header("location", &elsewhere.url),
            "307",
            false,
        ),
        (verdict("pass").held(), "in time", false),
    ];
    let judges = cases.map(|(response, words, is_retried)| {
        let endpoint = StandIn::start(move |_| response.clone());
        (
            judge(&app, &endpoint, json!({})),
            endpoint,
            words,
            is_retried,
        )
    });
    let asked = judges
        .each_ref()
        .map(|(judge, ..)| author.create(asking(judge)));

    for (verification, (judge, endpoint, words, is_retried)) in asked.iter().zip(&judges) {
        let reason = could_not_check(verification, judge);
        assert!(reason.contains(words), "{reason}");
        assert_eq!(endpoint.calls().len() > 1, *is_retried, "{reason}");
    }
    assert!(elsewhere.calls().is_empty());
}

#[test]
fn a_call_is_made_again_after_a_timeout_a_server_error_and_as_retry_after_says() {
    let app = TestApp::start();
    let endpoint = StandIn::start(|call| match call.number {
        0 => Response::new(429, "{}").header("retry-after", "3"),
        1 => verdict("fail").held(),
        2 => Response::new(503, ""),
        _ => verdict("pass"),
    });
    let judge = judge(&app, &endpoint, json!({"timeout_seconds": 2}));

    app.worker("author")
        .create(plan([direct([&judge])]))
        .ends("passed");

    let calls = endpoint.calls();
    assert!(calls[1].at.duration_since(calls[0].at).as_secs() >= 3);
}

#[test]
fn a_judge_gets_only_so_many_calls_at_once_and_holds_up_no_other_locally() {
    let (app, slow, quick) = (
        TestApp::start(),
        StandIn::start(|_| verdict("pass").held()),
        saying("pass"),
    );
    let (busy, idle) = (
        judge(&app, &slow, json!({"max_concurrency": 2})),
        judge(&app, &quick, json!({})),
    );
    let author = app.worker("author");
    let waiting: Vec<_> = (0..7)
        .map(|_| author.create(plan([direct([&busy])])))
        .collect();
    slow.until(2, |_| true);

    author.create(plan([direct([&idle])])).ends("passed");
    assert_eq!(slow.calls().len(), 2);

    slow.release();
    waiting
        .iter()
        .for_each(|verification| drop(verification.ends("passed")));
    assert_eq!(slow.calls().len(), waiting.len());
}

#[test]
fn a_call_that_a_kill_cut_short_is_made_again_locally() {
    let mut app = TestApp::start();
    let endpoint = StandIn::start(|call| {
        if call.number == 0 {
            verdict("fail").held()
        } else {
            verdict("pass")
        }
    });
    let verification =
        app.worker("author")
            .create(plan([direct([judge(&app, &endpoint, json!({}))])]));
    endpoint.until(1, |_| true);

    app.stop("KILL");
    app.restart();

    verification.ends("passed");
}

#[test]
fn no_work_or_too_much_could_not_be_checked() {
    let (app, willing) = (TestApp::start(), saying("pass"));
    let refusing = StandIn::start(|_| {
        Response::new(
            400,
            json!({"error": {"message": "the maximum context length is 4096 tokens"}}),
        )
    });
    let cutting = StandIn::start(|_| {
        let choice = json!({"message": {"content": "Yes"}, "finish_reason": "stop"});
        Response::new(
            200,
            json!({"choices": [choice], "usage": {"prompt_tokens": 2048}}),
        )
    });
    let (author, long) = (
        app.worker("author"),
        json!({"work": "word ".repeat(30_000)}),
    );

    let bounded = judge(&app, &willing, json!({"max_prompt_bytes": 8000}));
    let no_work =
        author.create(json!({"input": "2 + 2", "plan": {"stages": [direct([&bounded])]}}));
    assert!(could_not_check(&no_work, &bounded).contains("no work"));
    for (judge, words) in [
        (bounded, "too long"),
        (judge(&app, &refusing, json!({})), "context length"),
        (judge(&app, &cutting, json!({})), "too long"),
    ] {
        let reason = could_not_check(
            &author.create(plan([direct([&judge])]).with(long.clone())),
            &judge,
        );
        assert!(reason.contains(words), "{reason}");
    }
    assert!(willing.calls().is_empty());
}

#[test]
fn a_judges_key_is_sent_to_it_and_is_never_shown_or_stored() {
    let is_local = Deployment::current().is_local();
    let app = if is_local {
        TestApp::builder().env("TEST_JUDGE_KEY", KEY).start()
    } else {
        TestApp::start()
    };
    let endpoint = StandIn::start(|call| {
        Response::new(
            401,
            json!({"error": {"message": format!("{} is wrong", call.header("authorization"))}}),
        )
    });
    let [judge, keyless] = ["TEST_JUDGE_KEY", "NO_SUCH_KEY"]
        .map(|name| judge(&app, &endpoint, json!({"api_key_env": name})));
    let author = app.worker("author");

    let verification = author.create(plan([direct([&judge])]));
    assert!(could_not_check(&verification, &judge).contains("is wrong"));
    assert!(
        could_not_check(&author.create(plan([direct([&keyless])])), &keyless)
            .contains("NO_SUCH_KEY")
    );

    let calls = endpoint.calls();
    assert_eq!(
        (calls.len(), calls[0].header("authorization")),
        (1, format!("Bearer {KEY}").as_str())
    );
    let mut kept = json!([
        verification.read(),
        verification.history(),
        app.operator.get(&judge.path()).ok()
    ])
    .to_string();
    if is_local {
        kept += &app.server().log();
    }
    if Deployment::current() == Deployment::Sqlite {
        let greeting = app.server().stdout();
        let store = greeting
            .split_once("storing")
            .unwrap()
            .1
            .split_whitespace()
            .find(|it| it.contains("store.db"));
        let files =
            ["", "-wal"].map(|suffix| fs::read(format!("{}{suffix}", store.unwrap())).unwrap());
        let stored = String::from_utf8_lossy(&files.concat()).into_owned();
        assert!(stored.contains("is wrong"));
        kept += &stored;
    }
    assert!(!kept.contains(KEY));
    for name in [KEY, "COUNTERSIGN_ADMIN_KEY"] {
        let judge = json!({"base_url": endpoint.url, "model": "small", "api_key_env": name});
        let refusal = app.operator.put(&keyless.path(), json!({"judge": judge}));
        assert!(
            !refusal
                .refused(400)
                .saying("api_key_env")
                .text
                .contains(KEY)
        );
    }
}

#[test]
fn a_placeholder_key_does_not_garble_the_reply_locally() {
    let (app, endpoint) = (
        TestApp::builder().env("PLACEHOLDER", "a").start(),
        saying("fail"),
    );
    let judge = judge(&app, &endpoint, json!({"api_key_env": "PLACEHOLDER"}));

    app.worker("author")
        .create(plan([direct([&judge])]))
        .ends("failed");
}

#[test]
fn could_not_check_costs_no_reputation_and_hands_the_seat_to_the_next() {
    let (app, endpoint) = (TestApp::start(), StandIn::start(|_| Response::new(404, "")));
    let (author, judge, people) = (
        app.worker("author"),
        judge(&app, &endpoint, json!({})),
        app.verifiers::<2>(),
    );
    let record = |agent: &Client| {
        let agent = app.operator.get(&agent.path()).ok();
        json!([agent["reputation"], agent["track_record"]])
    };
    let new = record(&judge);
    let rank = format!("agent.subject_id == '{}' ? 1 : 0", judge.id);
    let verification = author.create(plan([
        json!({"method": "ranked", "seats": 2, "filter": app.filter(), "rank": rank}),
    ]));

    for person in &people {
        verification.seats(person);
        person.pass(&verification).ok();
    }
    assert_eq!(seat(&verification.ends("passed"), &judge)["replaced"], true);
    app.operator
        .post(&verification.route("audit"), json!({"pass": true}))
        .ok();

    eventually("the audit to be learnt from", || {
        (record(&people[0])[1]["audits"] == 1).then_some(())
    });
    assert_eq!(record(&judge), new);
}
