//! Bounds how many calls this process makes to one agent at a time.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use countersign_domain::names::SubjectId;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// Each agent's permits, and how many it was given.
#[derive(Default)]
pub struct ConcurrencyLimit(Mutex<HashMap<SubjectId, (usize, Arc<Semaphore>)>>);

impl ConcurrencyLimit {
    /// One of `agent`'s `count` permits, unless none comes free within `longest_wait`.
    pub async fn take(
        &self,
        agent: &SubjectId,
        count: usize,
        longest_wait: Duration,
    ) -> Option<OwnedSemaphorePermit> {
        let permits = {
            let mut all = self.0.lock();
            all.retain(|name, (given, permits)| {
                if name == agent {
                    *given == count
                } else {
                    Arc::strong_count(permits) > 1
                }
            });
            all.entry(agent.clone())
                .or_insert_with(|| (count, Arc::new(Semaphore::new(count))))
                .1
                .clone()
        };
        tokio::time::timeout(longest_wait, permits.acquire_owned())
            .await
            .ok()?
            .ok()
    }
}
