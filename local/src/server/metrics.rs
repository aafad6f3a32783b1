//! `GET /metrics`, in Prometheus's text format.

use std::time::Duration;

use axum::http::header;
use countersign_core::api::{Access, Route};
use countersign_core::app::App;
use metrics_exporter_prometheus::PrometheusBuilder;

const SECONDS: [f64; 12] = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 5.0, 30.0];

pub fn route(app: &App) -> anyhow::Result<Route> {
    let recorder = PrometheusBuilder::new().set_buckets(&SECONDS)?.install_recorder()?;
    // Samples pile up until they are folded into buckets, whether or not anyone asks for them.
    let folded = recorder.clone();
    tokio::spawn(app.closing.clone().run_until_cancelled_owned(async move {
        loop {
            tokio::time::sleep(Duration::from_secs(5)).await;
            folded.run_upkeep();
        }
    }));
    let render =
        move || async move { ([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], recorder.render()) };
    Ok(Route::new("metrics", "GET /metrics", Access::Overseer, render))
}
