//! Who gets onto the bus, and what each may do there.

use std::fs;
use std::path::Path;
use std::process::Command;

use async_nats::ConnectOptions;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use countersign_tests::*;
use nkeys::KeyPair;
use tempfile::TempDir;

use crate::nats::{answer, id_of, sure_pass};

fn logs(app: &TestApp, words: &str) {
    eventually(words, || {
        app.server()
            .log()
            .to_lowercase()
            .contains(words)
            .then_some(())
    });
}

fn round_trip(bus: &Bus) {
    let sequence = bus.send("ann", "create", sure_pass());
    assert_eq!(bus.mailbox("ann").result(sequence)["status"], "passed");
}

#[test]
fn with_keys_on_commands_and_plain_subjects_are_each_off_until_turned_on() {
    for flag in [None, Some("--nats-commands"), Some("--nats-plain-subjects")] {
        let broker = Broker::start();
        let app = flag
            .into_iter()
            .fold(broker.app(), |app, flag| app.args([flag]))
            .start();
        let (author, bus) = (app.worker("author"), Bus::connect(&broker.url()));
        let (mut mailbox, mut plain) = (bus.mailbox(&author.id), bus.listen("*"));

        mailbox.event("verdict", &author.create(sure_pass()).id);

        block_on(bus.client.publish("end", "".into())).unwrap();
        plain.until(|heard| heard.subject == "end");
        assert_eq!(
            plain.heard.len() > 1,
            flag == Some("--nats-plain-subjects"),
            "{flag:?}"
        );
        let subject = format!("countersign.in.{}.create", author.id);
        let taken = block_on(async { bus.jetstream.publish(subject, "{}".into()).await?.await });
        assert_eq!(taken.is_ok(), flag == Some("--nats-commands"), "{flag:?}");
    }
}

#[test]
fn with_keys_on_only_registered_agents_are_heard_and_none_is_the_operator() {
    let broker = Broker::start();
    let (app, bus) = (
        broker.app().args(["--nats-commands"]).start(),
        Bus::connect(&broker.url()),
    );
    let (gone, observer, mut events) = (app.worker("gone"), app.observer(), bus.all_events());
    events.result(bus.send(&gone.id, "inbox", "{}"));
    app.operator.delete(&gone.path()).expect(204);

    for (name, status) in [
        ("stranger", 401),
        ("operator", 401),
        (gone.id.as_str(), 401),
        (observer.id.as_str(), 403),
    ] {
        assert_eq!(
            events.refusal(bus.send(name, "create", sure_pass()))["status"],
            status,
            "{name}"
        );
    }
    assert!(app.operator.list("/verifications").is_empty());
    let stream = block_on(bus.jetstream.get_stream("COUNTERSIGN_OUT")).unwrap();
    eventually("a deleted agent's consumer to go", || {
        block_on(stream.consumer_info(&gone.id)).err()
    });
}

#[test]
fn a_token_gets_the_service_in_and_is_never_logged() {
    let broker = Broker::configured(&format!(
        "{}authorization {{ token: right-token }}",
        Broker::JETSTREAM
    ));
    let bus = Bus::connect_with(
        &broker.url(),
        ConnectOptions::with_token("right-token".into()),
    );

    let url = broker.url().replace("//", "//wrong-token@");
    let wrong = TestApp::builder().open().args(["--nats", &url]).start();
    logs(&wrong, "authorization");
    wrong.operator.create(sure_pass()).ends("passed");
    let right = broker
        .app()
        .open()
        .env("COUNTERSIGN_NATS_TOKEN", "right-token")
        .start();
    round_trip(&bus);

    for server in [wrong.server(), right.server()] {
        assert!(!(server.log() + &server.stdout()).contains("-token"));
    }
}

fn jwt(issuer: &KeyPair, subject: &KeyPair, nats: Value) -> String {
    let part = |value: Value| URL_SAFE_NO_PAD.encode(value.to_string());
    let nats = nats.with(json!({"version": 2}));
    let claims =
        json!({"iat": 1, "iss": issuer.public_key(), "sub": subject.public_key(), "nats": nats});
    let signed = format!(
        "{}.{}",
        part(json!({"typ": "JWT", "alg": "ed25519-nkey"})),
        part(claims)
    );
    format!(
        "{signed}.{}",
        URL_SAFE_NO_PAD.encode(issuer.sign(signed.as_bytes()).unwrap())
    )
}

/// A broker that trusts one operator, and the credentials of a user whose account may store so many bytes.
fn broker_with_an_operator(storage: i64) -> (Broker, String) {
    let (operator, user) = (KeyPair::new_operator(), KeyPair::new_user());
    let (system, account) = (KeyPair::new_account(), KeyPair::new_account());
    let unlimited = || json!({"subs": -1, "data": -1, "payload": -1});
    let preload = |key: &KeyPair, storage: i64| {
        let limits = unlimited().with(json!({"conn": -1, "disk_storage": storage}));
        format!(
            "{}: {:?}",
            key.public_key(),
            jwt(&operator, key, json!({"type": "account", "limits": limits}))
        )
    };
    let config = [
        Broker::JETSTREAM.into(),
        format!(
            "operator: {:?}",
            jwt(&operator, &operator, json!({"type": "operator"}))
        ),
        format!("system_account: {}\nresolver: MEMORY", system.public_key()),
        format!(
            "resolver_preload: {{\n{}\n{}\n}}",
            preload(&system, 0),
            preload(&account, storage)
        ),
    ];
    let block = |name: &str, text: String| {
        format!("-----BEGIN {name}-----\n{text}\n------END {name}------\n\n")
    };
    let credentials = block(
        "NATS USER JWT",
        jwt(&account, &user, unlimited().with(json!({"type": "user"}))),
    ) + &block("USER NKEY SEED", user.seed().unwrap());
    (Broker::configured(&config.join("\n")), credentials)
}

#[test]
fn a_credentials_file_gets_the_service_into_an_account_with_or_without_jetstream() {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("service.creds").display().to_string();
    for storage in [-1, 0] {
        let (broker, credentials) = broker_with_an_operator(storage);
        fs::write(&file, &credentials).unwrap();
        let app = broker
            .app()
            .open()
            .args(["--nats-credentials", &file])
            .start();
        match storage {
            0 => logs(&app, "no jetstream"),
            _ => round_trip(&Bus::connect_with(
                &broker.url(),
                ConnectOptions::with_credentials(&credentials).unwrap(),
            )),
        }
    }

    fs::write(&file, "not credentials").unwrap();
    let exit = Launch::default()
        .args(["--nats", "127.0.0.1:1", "--nats-credentials", &file])
        .run_to_exit();
    assert!(
        exit.code != Some(0) && exit.stderr.contains(".creds"),
        "{exit:?}"
    );
}

/// Makes NAME.pem and NAME.key, and returns the first one's path.
fn certificate(folder: &Path, name: &str, options: &str) -> String {
    let arguments = format!(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN={name} \
         -keyout {name}.key -out {name}.pem {options}"
    );
    let made = Command::new("openssl")
        .args(arguments.split_whitespace())
        .current_dir(folder)
        .output()
        .unwrap();
    assert!(made.status.success(), "{made:?}");
    folder.join(format!("{name}.pem")).display().to_string()
}

#[test]
fn tls_is_checked_against_the_given_roots_and_is_then_required() {
    let folder = TempDir::new().unwrap();
    let [root, other_root] = ["root", "other"].map(|name| certificate(folder.path(), name, ""));
    let options = "-CA root.pem -CAkey root.key -addext subjectAltName=IP:127.0.0.1 \
                   -addext basicConstraints=critical,CA:FALSE";
    let leaf = certificate(folder.path(), "broker", options);
    let key = folder.path().join("broker.key");
    let broker = Broker::configured(&format!(
        "{}tls {{ cert_file: {leaf:?}, key_file: {key:?}, timeout: 30 }}",
        Broker::JETSTREAM
    ));
    let in_the_clear = Broker::start();

    for (broker, root) in [(&broker, &other_root), (&in_the_clear, &root)] {
        let app = broker.app().open().args(["--nats-ca", root]).start();
        logs(&app, "the broker cannot be used");
        assert!(!app.server().log().contains("connected to NATS"));
    }
    let _app = broker.app().open().args(["--nats-ca", &root]).start();
    round_trip(&Bus::connect_with(
        &broker.url(),
        ConnectOptions::new().add_root_certificates(root.into()),
    ));
}

/// The broker of docs/nats.md, a server on it, and the two agents that the page names.
fn as_documented() -> (Broker, TestApp, [Bus; 2]) {
    let page = include_str!("../../docs/nats.md");
    let config = page
        .split_once("```conf\n")
        .unwrap()
        .1
        .split_once("```")
        .unwrap()
        .0;
    let passwords = "SERVICE_PASSWORD: secret\nANN_PASSWORD: secret\nGPT_PASSWORD: secret\n";
    let broker = Broker::configured(&format!("{passwords}{config}"));
    let url = broker.url().replace("//", "//countersign:secret@");
    let app = TestApp::builder()
        .args(["--nats", &url, "--nats-commands"])
        .start();
    let agents = [("ann", "worker"), ("gpt-4.1", "verifier")].map(|(name, role)| {
        app.register(name, json!({"role": role}));
        let login = ConnectOptions::with_user_and_password(name.into(), "secret".into());
        Bus::connect_with(
            &broker.url(),
            login.custom_inbox_prefix(format!("_INBOX_{}", encoded(name))),
        )
    });
    (broker, app, agents)
}

#[test]
fn under_the_documented_permissions_an_agent_acts_only_as_itself_and_reads_only_its_own() {
    let (broker, app, [ann, gpt]) = as_documented();
    let (mut anns, mut gpts) = (ann.mailbox("ann"), gpt.mailbox("gpt-4.1"));
    let request = plan([json!({"method": "direct", "subjects": ["gpt-4.1"]})]);
    let id = id_of(&anns.result(ann.send("ann", "create", request)));
    gpts.event("seat", &id);

    let is_denied = |what: String| {
        // The broker's log garbles what follows a percent sign.
        let quoted = format!("{what:?}");
        let legible = quoted.split('%').next().unwrap();
        let is_logged = |line: &str| line.contains("Violation") && line.contains(legible);
        eventually(&format!("{what} to be denied"), || {
            broker.log().lines().any(is_logged).then_some(())
        });
    };
    for subject in [
        "countersign.in.gpt-4%2E1.submit-result",
        "countersign.out.ann.verdict",
        "$JS.API.CONSUMER.MSG.NEXT.COUNTERSIGN_OUT.gpt-4~2E1",
        "$JS.API.CONSUMER.CREATE.COUNTERSIGN_OUT",
        "$JS.API.STREAM.MSG.GET.COUNTERSIGN_OUT",
    ] {
        block_on(
            ann.client
                .publish(subject, answer(&id, true).to_string().into()),
        )
        .unwrap();
        is_denied(subject.into());
    }
    for subject in [
        "countersign.out.gpt-4%2E1.*",
        "countersign.in.>",
        "_INBOX_gpt-4%2E1.>",
        "_INBOX.>",
        ">",
    ] {
        block_on(async { drop(ann.client.subscribe(subject).await.unwrap()) });
        is_denied(subject.into());
    }
    assert_eq!(
        app.operator.get(&format!("/verifications/{id}")).ok()["status"],
        "pending"
    );

    gpts.result(gpt.send("gpt-4.1", "submit-result", answer(&id, false)));
    assert_eq!(anns.event("verdict", &id)["status"], "failed");
}

/// The broker does not hold reply subjects to a user's permissions, so its own replies can land on
/// another's command subjects. They are acknowledgements, reports and empty messages.
#[test]
fn a_brokers_reply_that_lands_on_anothers_subject_is_no_command() {
    let (_broker, app, [ann, gpt]) = as_documented();
    let (mut anns, mut gpts) = (ann.mailbox("ann"), gpt.mailbox("gpt-4.1"));
    gpts.result(gpt.send("gpt-4.1", "inbox", "{}"));

    for subject in [
        "countersign.in.ann.inbox",
        "$JS.API.CONSUMER.INFO.COUNTERSIGN_OUT.ann",
        "$JS.ACK.COUNTERSIGN_OUT.ann.1.1.1.1.0",
    ] {
        for command in ["create", "register", "inbox"] {
            let reply = format!("countersign.in.gpt-4%2E1.{command}");
            block_on(ann.client.publish_with_reply(subject, reply, "".into())).unwrap();
        }
    }
    gpts.until(|heard| {
        heard.body["event_data"]["detail"]
            .as_str()
            .is_some_and(|it| it.contains("empty"))
    });
    anns.result(ann.send("ann", "inbox", "{}"));

    gpts.result(gpt.send("gpt-4.1", "inbox", "{}"));
    assert_eq!(
        gpts.heard
            .iter()
            .filter(|heard| heard.body["event_type"] == "result")
            .count(),
        2
    );
    assert!(app.operator.list("/verifications").is_empty());
}
