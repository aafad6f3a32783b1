//! Runs effects as tasks in this process, for a store that has a feed.

use std::collections::HashMap;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use countersign_domain::time::Time;
use futures_util::future::join_all;
use tokio::sync::Notify;
use tokio::task::JoinSet;

use super::{Lane, due_at};
use crate::app::store::{Key, Range, Record};
use crate::app::{App, now};

/// The feed wakes a lane for new effects. This bounds the harm of a missed change or a clock that jumps.
const LONGEST_SLEEP: Duration = Duration::from_secs(5);
const AFTER_AN_ERROR: Duration = Duration::from_secs(1);

/// When each lane means to wake next, so that only a sooner effect disturbs it.
#[derive(Default)]
pub struct Alarms([Alarm; Lane::ALL.len()]);

#[derive(Default)]
struct Alarm {
    micros: AtomicI64,
    bell: Notify,
}

impl Alarms {
    pub fn hear_of(&self, record: &Record) {
        if let Some((lane, due)) = Lane::of(record)
            && lane.start_of(due).micros() < self.0[lane as usize].micros.load(Ordering::SeqCst)
        {
            self.0[lane as usize].bell.notify_one();
        }
    }

    pub fn ring_all(&self) {
        self.0.iter().for_each(|alarm| alarm.bell.notify_one());
    }
}

impl Lane {
    fn concurrency(self) -> usize {
        match self {
            Self::Internal | Self::Outbound | Self::Nats => 64,
            Self::Judges => 256,
            Self::Parked => 8,
            // Each takes others along.
            Self::Accounts => 1,
        }
    }

    /// An effect that takes others along waits a moment for them.
    fn start_of(self, due: Time) -> Time {
        if self == Self::Accounts { due.after(Duration::from_millis(40)) } else { due }
    }
}

impl App {
    /// Runs every lane until [`closing`](crate::app::Shared::closing). An effect that is cut short runs again.
    pub async fn run_effects(self) {
        self.closing.run_until_cancelled(join_all(Lane::ALL.map(|lane| self.run_lane(lane)))).await;
    }

    async fn run_lane(&self, lane: Lane) {
        let alarm = &self.hub.alarms.0[lane as usize];
        let mut tasks = JoinSet::new();
        let mut running: HashMap<tokio::task::Id, Key> = HashMap::new();
        loop {
            alarm.micros.store(i64::MAX, Ordering::SeqCst);
            let mut wake = now().after(LONGEST_SLEEP);
            let listed = self.store.scan(&Range::first(lane.list(), lane.concurrency() + 1)).await;
            if let Err(error) = &listed {
                tracing::warn!(%error, "due effects could not be read");
                wake = now().after(AFTER_AN_ERROR);
            }
            for entry in listed.unwrap_or_default() {
                let due = lane.start_of(due_at(&entry.sort).unwrap_or(Time::from_micros(0)));
                if due > now() {
                    wake = wake.min(due);
                    break;
                }
                if running.len() < lane.concurrency() && !running.values().any(|key| *key == entry.key) {
                    running.insert(tasks.spawn(self.clone().run_one(entry.key.clone())).id(), entry.key);
                }
            }
            // A full lane has no use for news: it looks again when a task ends.
            let is_full = running.len() == lane.concurrency();
            alarm.micros.store(if is_full { i64::MIN } else { wake.micros() }, Ordering::SeqCst);
            let mut finished = tokio::select! {
                Some(finished) = tasks.join_next_with_id() => Some(finished),
                () = alarm.bell.notified() => None,
                () = tokio::time::sleep(now().until(wake)) => None,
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
