//! What subscribers cost: memory for each, the delay of a push, and one that stops reading.

use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async_with_config};

use crate::load::{CLIENTS, Subject, for_seconds, percentile_ms};

const PUSHES: usize = 2000;

type Socket = WebSocketStream<MaybeTlsStream<TcpStream>>;

async fn subscribe(subject: &Subject, query: String) -> Socket {
    let url = format!(
        "{}/ws?{query}",
        subject.server.urls[0].replace("http", "ws")
    );
    let config = WebSocketConfig::default().read_buffer_size(4096);
    connect_async_with_config(url, Some(config), true)
        .await
        .unwrap()
        .0
}

async fn hear(socket: &mut Socket, words: &str) {
    while !socket
        .next()
        .await
        .unwrap()
        .unwrap()
        .to_text()
        .is_ok_and(|text| text.contains(words))
    {}
}

pub async fn run(subscribers: u64) {
    let subject = &Subject::start(None);
    let create = |number| async move {
        subject
            .create("author", &format!("task-{number}"), &["verifier"])
            .await
    };
    let ids: Vec<String> = stream::iter(0..subscribers)
        .map(create)
        .buffered(CLIENTS)
        .collect()
        .await;

    let before = subject.resident_kib();
    let connect = |number| async move {
        let mut socket = subscribe(subject, format!("task_id=task-{number}")).await;
        hear(&mut socket, "verification_id").await;
        socket
    };
    let mut sockets: Vec<Socket> = stream::iter(0..subscribers)
        .map(connect)
        .buffered(CLIENTS)
        .collect()
        .await;
    let each = (subject.resident_kib() - before) / subscribers as f64;
    println!("{subscribers} subscribers, each with its snapshot: {each:.1} KiB each");

    // The clock starts before the request is sent, so the commit and its sync are counted too.
    let mut delays = Vec::new();
    for (id, socket) in ids.iter().zip(&mut sockets).take(PUSHES) {
        let started = Instant::now();
        let heard = async {
            hear(socket, r#""status":"passed""#).await;
            started.elapsed()
        };
        delays.push(tokio::join!(subject.pass(id, "verifier"), heard).1);
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
    let (p50, p99) = (
        percentile_ms(&mut delays, 50),
        percentile_ms(&mut delays, 99),
    );
    println!("from sending a result to hearing its push: p50 {p50:.2} ms, p99 {p99:.2} ms");

    let traffic = async |_| drop(subject.create("busy", "busy", &["verifier"]).await);
    let alone = subject
        .drive(CLIENTS, for_seconds(5), traffic)
        .await
        .per_second;
    let (before, _stalled) = (
        subject.resident_kib(),
        subscribe(subject, "subject_id=busy".into()).await,
    );
    let beside = subject
        .drive(CLIENTS, for_seconds(5), traffic)
        .await
        .per_second;
    let grown = (subject.resident_kib() - before) / 1024.0;
    println!(
        "creates a second: {alone:.0}, and {beside:.0} beside a subscriber that reads none; memory {grown:+.1} MiB"
    );
}
