//! The time as a scenario's servers have it. A scenario moves it on, in place of waiting out a deadline.

use std::cell::Cell;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::{Deployment, TestApp, eventually};

thread_local! {
    /// How far the scenario on this thread has set its servers' clocks ahead.
    static AHEAD: Cell<SignedDuration> = const { Cell::new(SignedDuration::ZERO) };
}

pub(crate) fn micros_ahead() -> String {
    AHEAD.get().as_micros().to_string()
}

pub fn now() -> Timestamp {
    Timestamp::now() + AHEAD.get()
}

/// A time to come, as the API takes it.
pub fn in_seconds(seconds: i64) -> Value {
    (now() + SignedDuration::from_secs(seconds))
        .to_string()
        .into()
}

/// Waits until the clock has passed a time that a document names.
#[track_caller]
pub fn wait_until_past(time: &Value) {
    let time: Timestamp = time.as_str().expect("a time").parse().unwrap();
    eventually("a time to pass", || (now() > time).then_some(()));
}

/// Seconds for a bidding time, lease or deadline that a scenario must act within and then outlast.
pub fn window() -> i64 {
    25
}

impl TestApp {
    /// Moves the server's clock on. On AWS it does nothing, so follow it with a wait for what should happen.
    #[track_caller]
    pub fn move_clock(&self, seconds: i64) {
        if !Deployment::current().is_local() {
            return;
        }
        AHEAD.set(AHEAD.get() + SignedDuration::from_secs(seconds));
        if self.server().is_running() {
            let path = format!("/test-clock?micros={}", micros_ahead());
            self.operator.request("POST", &path).send().expect(200);
        }
    }
}
