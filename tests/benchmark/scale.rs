//! What a full store costs: four operations on a nearly empty one, and again once it is filled.

use std::cell::RefCell;

use crate::load::{CLIENTS, Subject};

/// Each operation is timed over this many, which is also all that the nearly empty store holds.
const SAMPLE: u64 = 30_000;
const AUTHORS: u64 = 100;
const VERIFIERS: u64 = 1000;
const OPERATIONS: [&str; 4] = ["create", "inbox", "answer", "lookup by task"];

/// Scattered, as ids that callers choose are.
fn task(number: u64) -> String {
    format!("{:016x}", number.wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

fn verifier(number: u64) -> String {
    format!("verifier-{}", number % VERIFIERS)
}

async fn create(subject: &Subject, number: u64) -> String {
    subject.create(&format!("author-{}", number % AUTHORS), &task(number), &[&verifier(number)]).await
}

/// The rate of each operation, on a store that holds verifications 0 to `stored`.
async fn measure(subject: &Subject, stored: u64) -> [f64; 4] {
    let (sample, open) = (|next| next < SAMPLE, RefCell::new(Vec::new()));
    let creating = async |next| {
        let id = create(subject, stored + next).await;
        open.borrow_mut().push((id, verifier(stored + next)));
    };
    let inbox = async |next| {
        let page = subject.get(&format!("/agents/{}/inbox?limit=5", verifier(next))).await;
        assert!(page.contains(r#""kind":"seat""#));
    };
    let answer = async |next| {
        let (id, verifier) = open.borrow()[next as usize].clone();
        assert!(subject.pass(&id, &verifier).await.contains(r#""status":"passed""#));
    };
    let lookup = async |_| {
        let task = task(rand::random_range(0..stored + SAMPLE));
        assert!(subject.get(&format!("/verifications/task/{task}")).await.contains(&task));
    };
    [
        subject.drive(CLIENTS, sample, creating).await.per_second,
        subject.drive(CLIENTS, sample, inbox).await.per_second,
        subject.drive(CLIENTS, sample, answer).await.per_second,
        subject.drive(CLIENTS, sample, lookup).await.per_second,
    ]
}

pub async fn run(verifications: u64) {
    let mut subject = Subject::start(None);
    let empty = measure(&subject, 0).await;
    let stored = verifications.max(SAMPLE * 2);
    let fill = async |next| {
        subject.pass(&create(&subject, SAMPLE + next).await, &verifier(SAMPLE + next)).await;
    };
    subject.drive(8 * CLIENTS, |next| SAMPLE + next < stored, fill).await;
    let start_up = subject.restart().await;
    let full = measure(&subject, stored).await;

    println!("{:16}{:>10}{:>12}{:>8}", "per second", "empty", stored, "kept");
    for (operation, (empty, full)) in OPERATIONS.iter().zip(empty.into_iter().zip(full)) {
        println!("{operation:16}{empty:>10.0}{full:>12.0}{:>7.0}%", 100.0 * full / empty);
    }
    println!("start-up after kill -9: {} ms; store: {} MiB", start_up.as_millis(), subject.store_mib());
}
