//! After a deletion, or retention, no file of the store holds the author's text.

use std::fs;
use std::path::Path;

use countersign_tests::*;

/// A `rank` copies it into the selection log.
const CARD: u64 = 4_111_111_111_111;

/// Whether any file beside `store`, or that itself, has `text` in it.
pub fn is_on_disk(store: &Path, text: &str) -> bool {
    let files = fs::read_dir(store.parent().unwrap()).unwrap();
    let holds = |bytes: Vec<u8>| bytes.windows(text.len()).any(|it| it == text.as_bytes());
    files
        .flat_map(|file| fs::read(file.unwrap().path()))
        .any(holds)
}

#[track_caller]
pub fn leaves_the_disk(store: &Path, text: &str) {
    eventually(&format!("{text} to leave the disk"), || {
        (!is_on_disk(store, text)).then_some(())
    });
}

/// A finished verification with "private" wherever an author can write, small and large, and in its answer.
fn private(app: &TestApp, author: &Client) -> Verification {
    let verifier = app.verifier_with("verifier", json!({"task_types": []}));
    let ranked = json!({"method": "ranked", "filter": app.filter(), "rank": "work.card", "criteria": "private"});
    let rule =
        json!({"method": "assert", "rule": "work.note != 'private-rule'", "reason": "private"});
    let named = json!({
        "name": "private-stage", "method": "assert", "on_fail": "fallback", "fallback": ranked,
        "rules": [{"name": "private-name", "rule": "false", "reason": "{{ work.card }}"}],
    });
    let request = plan([rule, named]).with(json!({
        "work": {"card": CARD, "note": "private ".repeat(2000)}, "input": "private", "criteria": "private",
        "metadata": {"note": "private"}, "task_id": "private-task", "sub_task_id": "private-part",
        "task_type": "private-type", "sub_task_data_ptr": "s3://private", "workflow_level": "private",
        "verification_type": "private",
    }));
    let created = author
        .request("POST", "/verifications")
        .header("idempotency-key", "private-key")
        .json(&request);
    let verification = author.follow(created.send().created());
    verification.seats(&verifier);
    author
        .put(
            &verification.path,
            json!({"metadata": {"note": "private, later"}}),
        )
        .ok();
    assert!(is_on_disk(&app.store(), "private") && is_on_disk(&app.store(), &CARD.to_string()));
    verifier.fail(&verification, "it says private").ok();
    verification
}

#[test]
fn a_deletion_leaves_none_of_the_authors_text_in_any_file_on_sqlite() {
    let app = TestApp::start();
    let author = app.worker("author");
    let kept = author.create(instant(json!({"work": "public"})));

    author.delete(&private(&app, &author).path).expect(204);

    leaves_the_disk(&app.store(), "private");
    leaves_the_disk(&app.store(), &CARD.to_string());
    assert_eq!(kept.read(), kept.created);
}

#[test]
fn nor_does_retention_on_sqlite() {
    let app = TestApp::builder().args(["--retention", "1s"]).start();
    private(&app, &app.worker("author"));
    leaves_the_disk(&app.store(), "private");
    leaves_the_disk(&app.store(), &CARD.to_string());
}

/// As pages split and merge, SQLite leaves copies of their rows in the space that it no longer uses.
#[test]
fn nor_do_many_deletions_among_records_that_stay_though_the_server_is_killed_on_sqlite() {
    let mut app = TestApp::start();
    let author = app.worker("author");
    let kept = at_once(0..8usize, |thread| {
        let create = |number: usize| {
            let word = if number.is_multiple_of(3) {
                "public"
            } else {
                "private"
            };
            author.create(instant(
                json!({"work": word.repeat(1 + (number * 37 + thread * 11) % 90)}),
            ))
        };
        let (private, kept): (Vec<_>, Vec<_>) = (0..75)
            .map(create)
            .partition(|it| it.created.to_string().contains("private"));
        private
            .iter()
            .for_each(|verification| drop(author.delete(&verification.path).expect(204)));
        kept
    });

    app.stop("KILL");
    app.restart();

    leaves_the_disk(&app.store(), "private");
    kept.iter()
        .flatten()
        .for_each(|verification| assert_eq!(verification.read(), verification.created));
}

#[test]
fn on_any_store_a_deletion_takes_its_selections_with_it() {
    let app = TestApp::start();
    let (author, verifier) = (app.worker("author"), app.verifier("verifier"));
    let verification = author.create(plan([json!({"method": "ranked", "filter": app.filter()})]));
    verification.seats(&verifier);
    let is_logged = || {
        column(&app.operator.list("/selections"), "verification_id")
            .contains(&json!(verification.id))
    };
    eventually("its selection", || is_logged().then_some(()));

    author.delete(&verification.path).expect(204);

    eventually("its selection to go", || (!is_logged()).then_some(()));
}
