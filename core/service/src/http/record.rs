//! What every request leaves behind, with or without a route: an id, a line in the log, and metrics.

use std::time::Instant;

use axum::http::{HeaderValue, header};
use axum::response::{IntoResponse, Response};
use tracing::Instrument;

use crate::clock::fresh_id;

/// `route` labels the metrics, so it is never the caller's text.
pub async fn recorded(
    route: &'static str,
    answer: impl Future<Output = impl IntoResponse>,
) -> Response {
    let (started, id) = (Instant::now(), fresh_id());
    // At the highest level, so that no filter strips the id from a line that it keeps.
    let span = tracing::error_span!("request", request_id = id, route);
    let mut response = answer.instrument(span.clone()).await.into_response();
    let (status, elapsed) = (response.status(), started.elapsed());
    span.in_scope(|| tracing::debug!(status = status.as_u16(), ?elapsed, "answered"));
    metrics::counter!("countersign_requests_total", "route" => route, "status" => status.as_str().to_owned())
        .increment(1);
    metrics::histogram!("countersign_request_seconds", "route" => route).record(elapsed);

    let headers = response.headers_mut();
    headers.extend(
        HeaderValue::try_from(id).map(|id| (header::HeaderName::from_static("x-request-id"), id)),
    );
    headers.insert(
        header::X_CONTENT_TYPE_OPTIONS,
        HeaderValue::from_static("nosniff"),
    );
    headers
        .entry(header::CACHE_CONTROL)
        .or_insert(HeaderValue::from_static("no-store"));
    response
}
