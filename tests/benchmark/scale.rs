//! What a full store costs: four operations on a filled one, beside a new one.

use std::cell::RefCell;

use crate::load::{CLIENTS, Subject};

/// Each operation is timed over this many, which is also all that the new store comes to hold.
const SAMPLE: u64 = 30_000;
const TURNS: u64 = 5;
const AUTHORS: u64 = 100;
const VERIFIERS: u64 = 1000;
/// Each needs those before it.
const OPERATIONS: [(&str, Operation); 4] = [
    ("create", Operation::Create),
    ("inbox", Operation::Inbox),
    ("answer", Operation::Answer),
    ("lookup by task", Operation::LookupByTask),
];

#[derive(Clone, Copy)]
enum Operation {
    Create,
    Inbox,
    Answer,
    LookupByTask,
}

/// Scattered, as ids that callers choose are.
fn task(number: u64) -> String {
    format!("{:016x}", number.wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

fn verifier(number: u64) -> String {
    format!("verifier-{}", number % VERIFIERS)
}

async fn create(subject: &Subject, number: u64) -> String {
    subject
        .create(
            &format!("author-{}", number % AUTHORS),
            &task(number),
            &[&verifier(number)],
        )
        .await
}

/// A server whose store holds verifications 0 to `stored`, and those that are then created to be timed.
struct Store {
    subject: Subject,
    stored: u64,
    open: RefCell<Vec<(String, String)>>,
}

impl Store {
    async fn operate(&self, operation: Operation, next: u64) {
        let Self {
            subject,
            stored,
            open,
        } = self;
        match operation {
            Operation::Create => {
                let id = create(subject, stored + next).await;
                open.borrow_mut().push((id, verifier(stored + next)));
            }
            Operation::Inbox => {
                let page = subject
                    .get(&format!("/agents/{}/inbox?limit=5", verifier(next)))
                    .await;
                assert!(page.contains(r#""kind":"seat""#));
            }
            Operation::Answer => {
                let (id, verifier) = open.borrow()[next as usize].clone();
                assert!(
                    subject
                        .pass(&id, &verifier)
                        .await
                        .contains(r#""status":"passed""#)
                );
            }
            Operation::LookupByTask => {
                let task = task(rand::random_range(0..stored + SAMPLE));
                assert!(
                    subject
                        .get(&format!("/verifications/task/{task}"))
                        .await
                        .contains(&task)
                );
            }
        }
    }
}

/// The rate on each store. They take turns, since a machine's own speed drifts.
async fn measure(stores: &[Store; 2], operation: Operation) -> [f64; 2] {
    let (each, mut seconds) = (SAMPLE / TURNS, [0.0; 2]);
    for turn in 0..TURNS {
        for (store, seconds) in stores.iter().zip(&mut seconds) {
            let job = async |next| store.operate(operation, turn * each + next).await;
            *seconds += each as f64
                / store
                    .subject
                    .drive(CLIENTS, |next| next < each, job)
                    .await
                    .per_second;
        }
    }
    seconds.map(|seconds| SAMPLE as f64 / seconds)
}

pub async fn run(verifications: u64) {
    let mut filled = Subject::start(None);
    let fill = async |next| {
        filled
            .pass(&create(&filled, next).await, &verifier(next))
            .await;
    };
    filled
        .drive(8 * CLIENTS, |next| next < verifications, fill)
        .await;
    let start_up = filled.restart().await;
    println!(
        "start-up after kill -9: {} ms; store: {} MiB",
        start_up.as_millis(),
        filled.store_mib()
    );

    let stores = [(Subject::start(None), 0), (filled, verifications)];
    let stores = stores.map(|(subject, stored)| Store {
        subject,
        stored,
        open: RefCell::default(),
    });
    println!(
        "{:16}{:>10}{:>12}{:>8}",
        "per second", "new", verifications, "kept"
    );
    for (name, operation) in OPERATIONS {
        let [new, full] = measure(&stores, operation).await;
        println!(
            "{name:16}{new:>10.0}{full:>12.0}{:>7.0}%",
            100.0 * full / new
        );
    }
}
