use countersign_tests::{TestApp, json};

use crate::command::Shell;

#[test]
fn a_key_is_issued_listed_and_revoked() {
    let app = TestApp::start();
    let admin_key = app.operator.key.as_deref().unwrap();
    let shell = Shell::of(&app.operator.with_key(None)).env("COUNTERSIGN_ADMIN_KEY", admin_key);
    let name = "gpt 4.1 %41";

    let key = shell
        .run(&["keys", "create", name, "--role", "verifier"])
        .exits(0)
        .stdout;
    let agent = app.operator.with_key(Some(key.trim()));
    let caller = agent.get("/info").ok()["caller"].clone();
    assert_eq!(
        (&caller["subject_id"], &caller["role"]),
        (&json!(name), &json!("verifier"))
    );
    Shell::of(&agent)
        .run(&["keys", "create", name])
        .exits(2)
        .noting("operator");
    // The server's own key is for the operator's commands alone.
    shell.run(&["list"]).exits(2);

    let listed = shell.run(&["keys", "list", "--json"]).exits(0).json();
    let key_id = listed["items"][0]["key_id"].as_str().unwrap();
    assert!(
        !shell
            .run(&["keys", "list", name])
            .printing(key_id)
            .stdout
            .contains(key.trim())
    );
    shell.run(&["keys", "revoke", name, key_id]).exits(0);
    agent.get("/info").refused(401);
    shell
        .run(&["keys", "revoke", name, key_id])
        .exits(2)
        .noting("not_found");
}
