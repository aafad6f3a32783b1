//! The requests that existing clients make, exactly as they make them.

use std::process::Command;

use countersign_tests::*;

/// Runs real curl, and returns the status and the body.
fn curl(arguments: &[&str]) -> (u16, Value) {
    let quiet = [
        "--disable",
        "--silent",
        "--show-error",
        "--noproxy",
        "*",
        "--write-out",
        "\n%{http_code}",
    ];
    let output = Command::new("curl")
        .args(quiet)
        .args(arguments)
        .output()
        .expect("curl on PATH");
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let text = String::from_utf8(output.stdout).unwrap();
    let (body, status) = text.rsplit_once('\n').unwrap();
    (
        status.parse().unwrap(),
        serde_json::from_str(body).unwrap_or_default(),
    )
}

const JSON: &str = "Content-Type: application/json";

const CREATE: &str = r#"{
    "task_id": "task123",
    "subject_id": "user_abc",
    "verification_type": "manual",
    "single_subject_results": [
      {
        "target_subject_id": "agent_1",
        "status": "pending"
      }
    ]
  }"#;

const UPDATE: &str = r#"{
    "verification_type": "auto",
    "updated_at": "2025-06-04T11:00:00"
  }"#;

const RESULT: &str = r#"{
    "target_subject_id": "agent_1",
    "status": "completed",
    "result_data": {
      "verification_result": {
        "pass": true
      },
      "verification_output": {
        "notes": "All checks passed."
      }
    }
  }"#;

#[test]
fn the_six_curl_commands_work_while_a_listener_follows_them_locally() {
    let app = TestApp::builder().open().start();
    let base = app.url().replace("127.0.0.1", "localhost");
    let channel = format!("{}/ws/user_abc/task123", base.replace("http", "ws"));
    let mut listener = app.operator.connect(&channel, &[]).unwrap();

    let (status, created) = curl(&[
        "-X",
        "POST",
        &format!("{base}/verifications"),
        "-H",
        JSON,
        "-d",
        CREATE,
    ]);
    assert_eq!((status, &created["status"]), (201, &json!("pending")));
    assert_eq!(created["authenticated"], false);
    let id = created["verification_id"].as_str().unwrap();
    let url = format!("{base}/verifications/{id}");
    listener.until_status(id, "pending");

    assert_eq!(curl(&[&url]), (200, created.clone()));

    let (status, updated) = curl(&["-X", "PUT", &url, "-H", JSON, "-d", UPDATE]);
    assert_eq!(
        (status, &updated["verification_type"]),
        (200, &json!("auto"))
    );
    assert_eq!(updated["updated_at"], "2025-06-04T11:00:00Z");

    let listed = curl(&[&format!("{base}/verifications/task/task123")]);
    assert_eq!(
        listed,
        (200, json!({"items": [updated], "next_cursor": null}))
    );

    let (status, answered) = curl(&[
        "-X",
        "POST",
        &format!("{url}/submit-result"),
        "-H",
        JSON,
        "-d",
        RESULT,
    ]);
    assert_eq!((status, &answered["status"]), (200, &json!("passed")));
    assert_eq!(
        seats(&answered)[0]["verification_output"],
        json!({"notes": "All checks passed."})
    );
    assert_eq!(listener.until_status(id, "passed"), answered);

    assert_eq!(curl(&["-X", "DELETE", &url]).0, 204);
    assert_eq!(curl(&[&url]).0, 404);
    listener.until(|message| message["deleted"] == true);
}

#[test]
fn a_body_from_curl_with_no_content_type_is_read_as_json() {
    let app = TestApp::start();
    let key = format!(
        "Authorization: Bearer {}",
        app.operator.key.as_ref().unwrap()
    );
    let request =
        plan([json!({"method": "assert", "rule": "true"})]).with(json!({"work": "a&b=c+d %20"}));

    let (status, created) = curl(&[
        &format!("{}/verifications", app.url()),
        "-H",
        &key,
        "-d",
        &request.to_string(),
    ]);

    assert_eq!((status, &created["work"]), (201, &request["work"]));
}

#[test]
fn the_social_task_example_is_echoed_and_closes_at_once_locally() {
    let app = TestApp::builder().open().start();
    let example = json!({
        "created_by_subject_id": "agent_a",
        "voting_type": "majority",
        "invited_subject_ids": ["agent_b", "agent_c"],
        "goal_data": {"decision": "select_strategy"},
        "status": "pending",
        "report": {},
        "voting_pqt_dsl_id": "dsl_123",
        "choice_evaluation_dsl": "eval_dsl",
        "deadline_time": 1688888888,
    });

    let task = app
        .operator
        .post("/create_new_social_task", example.clone())
        .data();

    for (field, sent) in example
        .as_object()
        .unwrap()
        .iter()
        .filter(|(field, _)| *field != "status")
    {
        assert_eq!(&task[field], sent, "{field}");
    }
    let warnings = task["warnings"].to_string();
    assert!(
        warnings.contains("dsl_123") && warnings.contains("eval_dsl"),
        "{warnings}"
    );
    let path = format!(
        "/social_tasks/{}?wait=25",
        task["social_task_id"].as_str().unwrap()
    );
    let closed = app.operator.get(&path).data();
    assert_eq!(closed["status"], "complete");
    assert_eq!(closed["voting_result"]["outcome"], "no_winner");
}
