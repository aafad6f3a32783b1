//! Lets this process's writers of one record go one at a time. Preconditions keep the record
//! right without it; turns only save the work of conflicting.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::OwnedMutexGuard;

type Queue = Arc<tokio::sync::Mutex<()>>;

/// Each queue, with the number who are in it.
#[derive(Default)]
pub struct Turns(Mutex<HashMap<String, (Queue, usize)>>);

pub struct Turn<'a> {
    turns: &'a Turns,
    name: String,
    guard: Option<OwnedMutexGuard<()>>,
}

impl Turns {
    pub async fn take(&self, name: &str) -> Turn<'_> {
        let queue = {
            let mut queues = self.0.lock();
            let (queue, waiting) = queues.entry(name.to_owned()).or_default();
            *waiting += 1;
            queue.clone()
        };
        // Made before the wait, so that a request that is dropped leaves the queue too.
        let mut turn = Turn { turns: self, name: name.to_owned(), guard: None };
        turn.guard = Some(queue.lock_owned().await);
        turn
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut queues = self.turns.0.lock();
        if let Some((_, waiting)) = queues.get_mut(&self.name) {
            *waiting -= 1;
            if *waiting == 0 {
                queues.remove(&self.name);
            }
        }
    }
}
