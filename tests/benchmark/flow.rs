//! Whole verifications a second: a create, three results and a read, with every write durable.

use countersign_tests::unique;

use crate::load::{CLIENTS, Subject, Timing, for_seconds};

const VERIFIERS: [&str; 3] = ["first", "second", "third"];

pub async fn run(seconds: u64, store: Option<&str>) {
    let subject = Subject::start(store);
    // Registered, so that each verdict also updates their track records.
    for verifier in VERIFIERS {
        subject.register(verifier).await;
    }
    let flow = async |_| {
        let id = subject.create("author", &unique("task"), &VERIFIERS).await;
        for verifier in VERIFIERS {
            subject.pass(&id, verifier).await;
        }
        assert!(
            subject
                .get(&format!("/verifications/{id}"))
                .await
                .contains(r#""status":"passed""#)
        );
    };
    subject.drive(CLIENTS, for_seconds(2), flow).await;
    println!("clients  verifications/s  p50 ms  p99 ms  effects due at the end  resident MiB");
    for clients in [CLIENTS, 1] {
        let Timing {
            per_second,
            p50_ms,
            p99_ms,
        } = subject.drive(clients, for_seconds(seconds), flow).await;
        let metrics = subject.get("/metrics").await;
        let lanes = metrics.lines().filter_map(|line| {
            line.strip_prefix("countersign_effects_due{")?
                .split_once("} ")
        });
        let due = lanes
            .map(|(_, count)| count.parse::<u64>().unwrap())
            .reduce(|sum, count| sum + count);
        let (due, resident) = (due.unwrap(), subject.resident_kib() / 1024.0);
        println!(
            "{clients:>7}  {per_second:>15.0}  {p50_ms:>6.2}  {p99_ms:>6.2}  {due:>22}  {resident:>12.0}"
        );
    }
}
