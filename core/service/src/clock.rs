//! The service's time, and ids that are never given twice.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use countersign_domain::names::new_id;
use countersign_domain::time::Time;

/// The system's clock, which a test can set ahead in place of waiting. Clones share their time.
#[derive(Debug, Clone, Default)]
pub struct Clock {
    micros_ahead: Arc<AtomicI64>,
}

impl Clock {
    pub fn now(&self) -> Time {
        Time::from_micros(system_time().micros() + self.micros_ahead.load(Ordering::SeqCst))
    }

    /// Whether `at` was less than `span` ago. A monotonic clock could not tell: it may stand still while a
    /// Lambda function is frozen.
    pub fn is_recent(&self, at: Time, span: Duration) -> bool {
        (at..at.after(span)).contains(&self.now())
    }

    /// Makes it run this far ahead of the system's. It never goes back.
    pub fn set_ahead(&self, by: Duration) {
        let micros = i64::try_from(by.as_micros()).unwrap_or(i64::MAX / 2);
        self.micros_ahead.fetch_max(micros, Ordering::SeqCst);
    }
}

/// For what is no part of the service, such as a store's upkeep. The service asks its [`Clock`].
pub fn system_time() -> Time {
    Time::from_micros(jiff::Timestamp::now().as_microsecond())
}

/// 24 hex digits. They sort by the system's time, which keeps a store's new keys together.
pub fn fresh_id() -> String {
    new_id(system_time(), rand::random())
}
