//! Bounds how many calls this process makes to one agent at a time.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use countersign_domain::names::SubjectId;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// Each agent's places, and how many it was given.
#[derive(Default)]
pub struct ConcurrencyLimit(Mutex<HashMap<SubjectId, (usize, Arc<Semaphore>)>>);

impl ConcurrencyLimit {
    /// One of `agent`'s `count` places, unless none comes free within `patience`.
    pub async fn take(
        &self,
        agent: &SubjectId,
        count: usize,
        patience: Duration,
    ) -> Option<OwnedSemaphorePermit> {
        let places = {
            let mut all = self.0.lock();
            all.retain(|name, (given, places)| {
                if name == agent {
                    *given == count
                } else {
                    Arc::strong_count(places) > 1
                }
            });
            all.entry(agent.clone())
                .or_insert_with(|| (count, Arc::new(Semaphore::new(count))))
                .1
                .clone()
        };
        tokio::time::timeout(patience, places.acquire_owned())
            .await
            .ok()?
            .ok()
    }
}
