//! Lets this process's writers of one record go one at a time. Preconditions keep the record
//! right without it; turns only save the work of conflicting.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::OwnedMutexGuard;

type Queue = Arc<tokio::sync::Mutex<()>>;

/// Each queue, with the number who are in it.
#[derive(Default)]
pub struct KeyedMutex(Mutex<HashMap<String, (Queue, usize)>>);

pub struct KeyedGuard<'a> {
    mutex: &'a KeyedMutex,
    name: String,
    guard: Option<OwnedMutexGuard<()>>,
}

impl KeyedMutex {
    pub async fn lock(&self, name: &str) -> KeyedGuard<'_> {
        let queue = {
            let mut queues = self.0.lock();
            let (queue, waiting) = queues.entry(name.to_owned()).or_default();
            *waiting += 1;
            queue.clone()
        };
        // Made before the wait, so that a request that is dropped leaves the queue too.
        let mut held = KeyedGuard {
            mutex: self,
            name: name.to_owned(),
            guard: None,
        };
        held.guard = Some(queue.lock_owned().await);
        held
    }
}

impl Drop for KeyedGuard<'_> {
    fn drop(&mut self) {
        let mut queues = self.mutex.0.lock();
        if let Some((_, waiting)) = queues.get_mut(&self.name) {
            *waiting -= 1;
            if *waiting == 0 {
                queues.remove(&self.name);
            }
        }
    }
}
