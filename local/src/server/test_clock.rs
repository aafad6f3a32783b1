//! Lets the scenarios set a server's clock ahead, in place of waiting. Only a debug build has this.

use std::time::Duration;

use countersign_core::app::App;
use countersign_core::http::{Access, Query, Route};
use serde::Deserialize;
use utoipa::IntoParams;

/// How many microseconds ahead the clock starts. Without it the clock cannot be moved.
const STARTS_AHEAD: &str = "COUNTERSIGN_TEST_CLOCK_AHEAD";

#[derive(Deserialize, IntoParams)]
struct Ahead {
    micros: u64,
}

pub fn route(app: &App) -> Option<Route> {
    let micros = std::env::var(STARTS_AHEAD).ok()?.parse().ok()?;
    app.set_clock_ahead(Duration::from_micros(micros));
    let set = |app: App, Query(Ahead { micros })| async move {
        app.set_clock_ahead(Duration::from_micros(micros));
    };
    Some(Route::unlisted("test_clock", "POST /test-clock", Access::Operator, set).query::<Ahead>())
}
