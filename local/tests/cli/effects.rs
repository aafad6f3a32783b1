use std::net::TcpListener;
use std::sync::mpsc;
use std::time::Duration;

use countersign_tests::{TestApp, direct, eventually, json, plan};

use crate::command::Shell;

#[test]
fn a_parked_webhook_is_listed_retried_and_dropped() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    // It hangs up on every call.
    let (call, calls) = mpsc::channel();
    std::thread::spawn(move || listener.incoming().try_for_each(|_| call.send(())));
    let next_call = || calls.recv_timeout(Duration::from_secs(90)).unwrap();

    let app = TestApp::builder().args(["--park-after", "1"]).start();
    let shell = Shell::of(&app.operator);
    shell
        .run(&["effects", "list"])
        .exits(0)
        .noting("no parked effects");
    let webhook = json!({"url": url, "secret": format!("whsec_{}", "A".repeat(32))});
    let verifier = app.verifier_with("verifier", json!({"webhook": webhook}));
    app.operator.create(plan([direct([&verifier])]));
    let parked_after = |failures: u64| {
        next_call();
        eventually("the effect to be parked", || {
            let effect =
                shell.run(&["effects", "list", "--json"]).exits(0).json()["items"][0].clone();
            (effect["failures"] == failures)
                .then(|| effect["effect_id"].as_str().unwrap().to_owned())
        })
    };

    let id = parked_after(1);
    shell
        .run(&["effects", "list"])
        .exits(0)
        .printing(&id)
        .printing("webhook");
    shell
        .run(&["effects", "retry", &id])
        .exits(0)
        .printing("retrying 1");
    parked_after(2);
    shell
        .run(&["effects", "retry"])
        .exits(0)
        .printing("retrying 1");
    parked_after(3);
    shell.run(&["effects", "drop", &id]).exits(0);
    shell
        .run(&["effects", "retry", &id])
        .exits(2)
        .noting("not_found");
}
