use countersign_tests::{TestApp, With, direct, eventually, json, plan};

use crate::command::{Shell, json_lines};

#[test]
fn watch_prints_a_tasks_changes_whole_and_no_other_tasks() {
    let app = TestApp::start();
    let (author, verifier) = (app.worker("author"), app.verifier("verifier"));
    let watch = Shell::of(&author).start(&["watch", "--task", "a b&c", "--json"]);
    watch.until_it_notes("watching");
    let last = |field: &str, value| {
        eventually(field, || {
            json_lines(&watch.stdout())
                .pop()
                .filter(|message| message[field] == value)
        })
    };

    author.create(json!({"task_id": "a b"}));
    let work = "too large for one push ".repeat(3000);
    let verification =
        author.create(plan([direct([&verifier])]).with(json!({"task_id": "a b&c", "work": work})));
    verifier.pass(&verification).ok();
    assert_eq!(last("status", json!("passed"))["work"], work);
    author.delete(&verification.path);
    last("deleted", json!(true));

    let messages = json_lines(&watch.stdout());
    assert!(
        messages
            .iter()
            .all(|message| message["verification_id"] == verification.id)
    );
    assert!(
        messages
            .is_sorted_by(|earlier, later| earlier["version"].as_u64() < later["version"].as_u64())
    );
}

#[test]
fn watch_ends_when_its_reader_or_its_key_is_gone() {
    let app = TestApp::start();
    let author = app.worker("author");
    let shell = Shell::of(&author);
    author.create(json!({}));
    shell.run_unread(&["watch"]).exits(0);

    let watch = shell.start(&["watch"]);
    watch.until_it_notes("watching");
    app.operator.delete(&author.path());
    app.operator.create(json!({}));
    watch.end().exits(2).noting("COUNTERSIGN_KEY");
}
