//! Schemas and rules run on a small pool with large stacks, away from the threads that serve requests.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

use countersign_checks::STACK_BYTES;
use countersign_domain::refusal::Refusal;
use rayon_core::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

use crate::error::{Error, Result};

static POOL: LazyLock<std::result::Result<ThreadPool, ThreadPoolBuildError>> =
    LazyLock::new(|| {
        let threads =
            std::thread::available_parallelism().map_or(2, |cores| cores.get().clamp(2, 8));
        ThreadPoolBuilder::new()
            .num_threads(threads)
            .stack_size(STACK_BYTES)
            .thread_name(|_| "checks".into())
            .build()
    });

pub async fn run<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    let pool = POOL
        .as_ref()
        .map_err(|error| Error::Internal(format!("no threads for checks: {error}")))?;
    let (sender, receiver) = tokio::sync::oneshot::channel();
    pool.spawn_fifo(move || {
        if !sender.is_closed() {
            let _ = sender.send(catch_unwind(AssertUnwindSafe(work)).ok());
        }
    });
    let crashed = || {
        Refusal::invalid_plan("a schema or rule here cannot be run; write it more simply").into()
    };
    receiver.await.ok().flatten().ok_or_else(crashed)
}

/// Runs `work` on the pool if it involves a schema or rule, and here if not.
pub async fn run_if<T: Send + 'static>(
    checks: bool,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    if checks { run(work).await } else { Ok(work()) }
}

/// Drops a compiled schema or rule on the pool, since its parts nest too deeply for a small stack.
pub fn drop_there(compiled: impl Send + 'static) {
    if let Ok(pool) = POOL.as_ref() {
        pool.spawn_fifo(|| drop(compiled));
    }
}
