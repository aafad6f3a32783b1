//! How much one process takes on. Past that it says so at once, and queues nothing.

use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit};

/// A held request costs little more than its connection, so this many more of them are taken.
const HELD_PER_WORKING: usize = 16;

pub struct Capacity {
    working: Semaphore,
    held: Semaphore,
    /// How long a request's body may take to come.
    pub client_timeout: Duration,
}

impl Capacity {
    pub const REQUESTS: u32 = 1024;
    pub const CLIENT_TIMEOUT_SECONDS: u32 = 30;

    pub fn new(requests: u32, client_timeout_seconds: u32) -> Self {
        let (requests, client_timeout) = (
            requests as usize,
            Duration::from_secs(client_timeout_seconds.into()),
        );
        Self {
            working: Semaphore::new(requests),
            held: Semaphore::new(requests * HELD_PER_WORKING),
            client_timeout,
        }
    }

    /// A place for one request, which `waits` if it asks to be held.
    pub fn admit(&self, waits: bool) -> Option<SemaphorePermit<'_>> {
        if waits { &self.held } else { &self.working }
            .try_acquire()
            .ok()
    }
}

impl Default for Capacity {
    fn default() -> Self {
        Self::new(Self::REQUESTS, Self::CLIENT_TIMEOUT_SECONDS)
    }
}
