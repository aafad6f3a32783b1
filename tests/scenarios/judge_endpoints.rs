//! The ways in which providers and models differ. None of them makes a pass, or hides a cause.

use countersign_tests::*;

use crate::judges::{completion, judge, verdict, verdict_on};

/// The seat of a judge at `endpoint`, once its verification of `work` has ended with `status`.
#[track_caller]
fn asked(app: &TestApp, endpoint: &StandIn, work: &str, status: &str) -> Value {
    let judge = judge(app, endpoint, json!({}));
    let verification = app
        .worker("author")
        .create(plan([direct([&judge])]).with(json!({"work": work})));
    seat(&verification.ends(status), &judge)
}

fn message(message: Value) -> Response {
    Response::new(
        200,
        json!({"choices": [{"message": message, "finish_reason": "stop"}]}),
    )
}

#[test]
fn a_verdict_on_a_long_prompt_counts_only_if_the_model_saw_its_start() {
    let (app, work) = (TestApp::start(), "word ".repeat(6000));
    let (whole, cutting) = (
        StandIn::start(|call| verdict_on(call, "pass")),
        StandIn::start(|_| verdict("pass")),
    );

    asked(&app, &whole, &work, "passed");
    assert_eq!(
        asked(&app, &cutting, &work, "inconclusive")["answer"],
        "could_not_check"
    );
    asked(&app, &cutting, "short", "passed");

    assert!(
        whole.calls()[0].body["messages"][0]["content"]
            .as_str()
            .unwrap()
            .starts_with("Check word: ")
    );
    assert!(!cutting.calls().last().unwrap().text.contains("Check word"));
}

#[test]
fn an_error_inside_a_success_is_that_error() {
    let endpoint = StandIn::start(|call| match call.number {
        0 => Response::new(200, json!({"error": {"code": 429, "message": "slow down"}})),
        _ => verdict("pass"),
    });
    asked(&TestApp::start(), &endpoint, "a refund", "passed");
}

#[test]
fn one_refusal_changes_no_later_question() {
    let app = TestApp::start();
    let endpoint = StandIn::start(|call| match call.number {
        0 => Response::new(400, json!({"error": {"message": "something went wrong"}})),
        _ => verdict("pass"),
    });
    let (author, judge) = (app.worker("author"), judge(&app, &endpoint, json!({})));
    for _ in 0..2 {
        author.create(plan([direct([&judge])])).ends("passed");
    }
    assert!(endpoint.calls().last().unwrap().body["response_format"].is_object());
}

#[test]
fn a_model_is_asked_again_without_what_it_cannot_take() {
    let no_system_message =
        StandIn::start(|call| match call.body["messages"][0]["role"] == "system" {
            true => Response::new(
                400,
                json!([{"error": {"message": "Developer instruction is not enabled"}}]),
            ),
            false => verdict("fail"),
        });
    let all_in_reasoning = StandIn::start(|call| match call.body["response_format"].is_object() {
        true => message(json!({"content": null, "reasoning_content": r#"{"verdict": "pass"}"#})),
        false => verdict("fail"),
    });
    let app = TestApp::start();
    for endpoint in [no_system_message, all_in_reasoning] {
        asked(&app, &endpoint, "a refund", "failed");
        assert_eq!(endpoint.calls().len(), 2);
    }
}

#[test]
fn the_reason_has_the_providers_own_words() {
    let app = TestApp::start();
    for (response, words) in [
        (
            Response::new(403, json!({"Message": "the key has expired"})),
            "the key has expired",
        ),
        (
            Response::new(404, json!([{"error": {"message": "no such model"}}])),
            "no such model",
        ),
        (
            message(json!({"content": null, "refusal": "I cannot help with that"})),
            "I cannot help with that",
        ),
        (
            completion(r#"{"verdict": "pass"}"#, "content_filter: RECITATION"),
            "RECITATION",
        ),
    ] {
        let seat = asked(
            &app,
            &StandIn::start(move |_| response.clone()),
            "a refund",
            "inconclusive",
        );
        assert!(
            seat["verification_result"]["reason"]
                .as_str()
                .unwrap()
                .contains(words),
            "{seat}"
        );
    }
}
