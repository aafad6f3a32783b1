//! The time, and ids that sort by it.

use countersign_domain::time::Time;

pub fn now() -> Time {
    Time::from_micros(jiff::Timestamp::now().as_microsecond())
}

/// By the wall clock, since a monotonic one may stand still while a Lambda function is frozen.
pub fn is_recent(at: Time, span: std::time::Duration) -> bool {
    (at..at.after(span)).contains(&now())
}

/// 24 hex digits that sort by time.
pub fn fresh_id() -> String {
    countersign_domain::names::new_id(now(), rand::random())
}
