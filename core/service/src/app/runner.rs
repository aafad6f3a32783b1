//! Runs effects as tasks in this process, for a store that has a feed.

use std::collections::HashMap;
use std::sync::atomic::Ordering;
use std::time::Duration;

use countersign_domain::time::Time;
use futures_util::future::join_all;
use tokio::task::JoinSet;

use crate::app::App;
use crate::effects::{Lane, due_at};
use crate::storage::store::{Key, Range};

/// The feed wakes a lane for new effects. This bounds the harm of a missed change or a clock that jumps.
const LONGEST_SLEEP: Duration = Duration::from_secs(5);
const AFTER_AN_ERROR: Duration = Duration::from_secs(1);

impl App {
    /// Runs every lane until the process is told to stop. An effect that is cut short runs again.
    pub async fn run_effects(self) {
        self.storage
            .closing
            .run_until_cancelled(join_all(Lane::ALL.map(|lane| self.run_lane(lane))))
            .await;
    }

    async fn run_lane(&self, lane: Lane) {
        let alarm = &self.alarms.0[lane as usize];
        let mut tasks = JoinSet::new();
        let mut running: HashMap<tokio::task::Id, Key> = HashMap::new();
        loop {
            alarm.micros.store(i64::MAX, Ordering::SeqCst);
            let mut wake = self.storage.now().after(LONGEST_SLEEP);
            let listed = self
                .storage
                .store
                .scan(&Range::first(lane.list(), lane.concurrency() + 1))
                .await;
            if let Err(error) = &listed {
                tracing::warn!(%error, "due effects could not be read");
                wake = self.storage.now().after(AFTER_AN_ERROR);
            }
            for entry in listed.unwrap_or_default() {
                let due = lane.run_at(due_at(&entry.sort).unwrap_or(Time::from_micros(0)));
                if due > self.storage.now() {
                    wake = wake.min(due);
                    break;
                }
                if running.len() < lane.concurrency()
                    && !running.values().any(|key| *key == entry.key)
                {
                    running.insert(
                        tasks.spawn(self.clone().run_one(entry.key.clone())).id(),
                        entry.key,
                    );
                }
            }
            // A full lane need not wake for a new effect: it looks again when a task ends.
            let is_full = running.len() == lane.concurrency();
            alarm.micros.store(
                if is_full { i64::MIN } else { wake.micros() },
                Ordering::SeqCst,
            );
            let mut finished = tokio::select! {
                Some(finished) = tasks.join_next_with_id() => Some(finished),
                () = alarm.bell.notified() => None,
                () = tokio::time::sleep(self.storage.now().until(wake)) => None,
            };
            while let Some(task) = finished.take().or_else(|| tasks.try_join_next_with_id()) {
                running.remove(&task.map_or_else(|panicked| panicked.id(), |(id, ())| id));
            }
        }
    }

    async fn run_one(self, key: Key) {
        if let Err(error) = self.run_effect(&key).await {
            tracing::warn!(effect = key.partition, %error, "an effect could not be run");
            tokio::time::sleep(AFTER_AN_ERROR).await;
        }
    }
}
