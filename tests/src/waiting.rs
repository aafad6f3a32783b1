//! Waiting and concurrency. Scenarios wait for conditions; the one limit only turns a hang into a failure.

use std::sync::{Barrier, LazyLock};
use std::thread;
use std::time::{Duration, Instant};

use tokio::runtime::Runtime;

use crate::Deployment;

pub(crate) const PATIENCE: Duration = Duration::from_secs(90);

/// Runs a future on the runtime that all scenarios share. Tasks that it spawns go on in the background.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());
    RUNTIME.block_on(future)
}

/// Asks again until there is an answer.
#[track_caller]
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    let pause = Duration::from_millis(if Deployment::current().is_local() {
        25
    } else {
        250
    });
    loop {
        if let Some(found) = attempt() {
            return found;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        thread::sleep(pause);
    }
}

/// Does something for each item, all released at the same instant.
pub fn at_once<I: Send, T: Send>(
    items: impl IntoIterator<Item = I>,
    act: impl Fn(I) -> T + Sync,
) -> Vec<T> {
    let items: Vec<I> = items.into_iter().collect();
    let start = Barrier::new(items.len());
    let run = |item| {
        start.wait();
        act(item)
    };
    thread::scope(|scope| {
        let threads: Vec<_> = items
            .into_iter()
            .map(|item| scope.spawn(|| run(item)))
            .collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .collect()
    })
}
