//! `GET /metrics`, in Prometheus's text format.

use std::time::Duration;

use axum::http::header;
use countersign_core::app::App;
use countersign_core::effects::Lane;
use countersign_core::http::{Access, Route};
use metrics_exporter_prometheus::PrometheusBuilder;

const SECONDS: [f64; 12] = [
    0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 5.0, 30.0,
];

pub fn route(app: &App) -> anyhow::Result<Route> {
    let recorder = PrometheusBuilder::new()
        .set_buckets(&SECONDS)?
        .install_recorder()?;
    // Samples pile up until they are folded into buckets, whether or not anyone asks for them.
    let folded = recorder.clone();
    tokio::spawn(
        app.storage
            .closing
            .clone()
            .run_until_cancelled_owned(async move {
                loop {
                    tokio::time::sleep(Duration::from_secs(1)).await;
                    folded.run_upkeep();
                }
            }),
    );
    let render = move |app: App| async move {
        measure_backlog(&app).await;
        (
            [(header::CONTENT_TYPE, "text/plain; version=0.0.4")],
            recorder.render(),
        )
    };
    Ok(Route::unlisted(
        "metrics",
        "GET /metrics",
        Access::Overseer,
        render,
    ))
}

/// With the store down, the other metrics are still worth having, so its gauges just keep their values.
async fn measure_backlog(app: &App) {
    for lane in Lane::ALL {
        let Ok(backlog) = app.parking.backlog(lane).await else {
            return;
        };
        let name = lane.list().trim_start_matches("due/");
        metrics::gauge!("countersign_effects_due", "lane" => name).set(backlog.count as f64);
        metrics::gauge!("countersign_effects_oldest_seconds", "lane" => name).set(backlog.age);
    }
}
