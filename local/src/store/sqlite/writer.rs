//! The one thread that writes. Commits that arrive during a sync share the next one.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use countersign_core::error::StoreError;
use countersign_core::storage::store::{Observer, Write};
use parking_lot::RwLock;
use rusqlite::Connection;
use tokio::sync::oneshot;

use super::checkpoints::Checkpoints;
use super::recent::Recent;
use super::statements::{sweep, write_batch};
use super::unavailable;

const COMMITS_PER_SYNC: usize = 256;
const SWEEP_EVERY: Duration = Duration::from_secs(10);

type Observers = Arc<RwLock<Vec<Arc<dyn Observer>>>>;

struct Commit {
    writes: Vec<Write>,
    reply: oneshot::Sender<Result<(), StoreError>>,
}

enum Request {
    Commit(Commit),
    Purge,
}

pub struct Writer {
    running: Option<(Sender<Request>, JoinHandle<()>)>,
    observers: Observers,
}

impl Writer {
    pub fn start(
        mut connection: Connection,
        mut checkpoints: Checkpoints,
        recent: Arc<Recent>,
    ) -> std::io::Result<Self> {
        let ((queue, requests), observers) = (mpsc::channel(), Observers::default());
        let told = observers.clone();
        let thread = std::thread::Builder::new()
            .name("sqlite".into())
            .spawn(move || {
                run(&mut connection, &mut checkpoints, &requests, &recent, &told);
                while checkpoints.purge_at().is_some() && checkpoints.purge(&connection) {}
                // The lock goes with `checkpoints`, and must be held until the store is closed.
                checkpoints.finish_fold();
                drop(connection);
            })?;
        Ok(Self {
            running: Some((queue, thread)),
            observers,
        })
    }

    pub fn tell(&self, observer: Arc<dyn Observer>) {
        self.observers.write().push(observer);
    }

    pub fn purge(&self) {
        if let Some((queue, _)) = &self.running {
            let _ = queue.send(Request::Purge);
        }
    }

    pub async fn commit(&self, writes: Vec<Write>) -> Result<(), StoreError> {
        let (reply, outcome) = oneshot::channel();
        if let Some((queue, _)) = &self.running {
            queue
                .send(Request::Commit(Commit { writes, reply }))
                .map_err(unavailable)?;
        }
        outcome.await.map_err(unavailable)?
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        if let Some((queue, thread)) = self.running.take() {
            drop(queue);
            let _ = thread.join();
        }
    }
}

fn run(
    connection: &mut Connection,
    checkpoints: &mut Checkpoints,
    requests: &Receiver<Request>,
    recent: &Recent,
    observers: &Observers,
) {
    let mut next_sweep = Instant::now();
    loop {
        if next_sweep <= Instant::now() {
            let more = sweep(connection).unwrap_or(false);
            checkpoints.after_a_transaction(connection);
            next_sweep = Instant::now()
                + if more {
                    Duration::from_millis(50)
                } else {
                    SWEEP_EVERY
                };
        }
        if checkpoints
            .purge_at()
            .is_some_and(|at| at <= Instant::now())
        {
            checkpoints.purge(connection);
        }
        let wake_at = checkpoints
            .purge_at()
            .map_or(next_sweep, |at| at.min(next_sweep));
        let first = match requests.recv_timeout(wake_at.saturating_duration_since(Instant::now())) {
            Ok(request) => request,
            Err(RecvTimeoutError::Timeout) => continue,
            Err(RecvTimeoutError::Disconnected) => return,
        };
        let mut batch = Vec::new();
        for request in [first]
            .into_iter()
            .chain(requests.try_iter())
            .take(COMMITS_PER_SYNC)
        {
            match request {
                Request::Commit(commit) => batch.push(commit),
                Request::Purge => checkpoints.purge_soon(),
            }
        }
        recent.begin(batch.iter().flat_map(|commit| &commit.writes));
        let admitted = write_batch(connection, batch.iter().map(|commit| &*commit.writes))
            .map_err(unavailable);
        let made = batch
            .iter()
            .zip(admitted.iter().flatten())
            .filter(|(_, admitted)| **admitted);
        recent.end(made.flat_map(|(commit, _)| &commit.writes));
        for (number, Commit { writes, reply }) in batch.into_iter().enumerate() {
            let outcome = match &admitted {
                Ok(admitted) if admitted[number] => Ok(()),
                Ok(_) => Err(StoreError::Conflict),
                Err(error) => Err(error.clone()),
            };
            if outcome.is_ok() {
                observers
                    .read()
                    .iter()
                    .for_each(|observer| announce(&writes, &**observer));
            }
            let _ = reply.send(outcome);
        }
        checkpoints.after_a_transaction(connection);
    }
}

fn announce(writes: &[Write], observer: &dyn Observer) {
    for write in writes {
        match write {
            Write::Put(record, _) => observer.changed(&record.key, Some(record)),
            Write::Delete(key, _) => observer.changed(key, None),
            Write::Check(..) => {}
        }
    }
}
