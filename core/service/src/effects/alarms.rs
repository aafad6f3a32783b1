//! When each lane's runner next wakes.

use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use countersign_domain::time::Time;
use tokio::sync::Notify;

use crate::effects::Lane;
use crate::storage::store::Record;

/// When each lane means to wake next, so that only a sooner effect disturbs it.
#[derive(Default)]
pub struct Alarms(pub [Alarm; Lane::ALL.len()]);

#[derive(Default)]
pub struct Alarm {
    pub micros: AtomicI64,
    pub bell: Notify,
}

impl Alarms {
    pub fn hear_of(&self, record: &Record) {
        if let Some((lane, due)) = Lane::of(record)
            && lane.run_at(due).micros() < self.0[lane as usize].micros.load(Ordering::SeqCst)
        {
            self.0[lane as usize].bell.notify_one();
        }
    }

    pub fn ring_all(&self) {
        self.0.iter().for_each(|alarm| alarm.bell.notify_one());
    }
}

impl Lane {
    pub fn concurrency(self) -> usize {
        match self {
            Self::Internal | Self::Outbound | Self::Nats => 64,
            Self::Judges => 256,
            Self::Parked => 8,
            // One run commits a batch of due effects, so parallel runs would only conflict.
            Self::Accounts => 1,
        }
    }

    /// When an effect that is due at `due` runs. The accounts lane waits a moment, to gather a batch.
    pub fn run_at(self, due: Time) -> Time {
        if self == Self::Accounts {
            due.after(Duration::from_millis(40))
        } else {
            due
        }
    }
}
