//! Successful replies.

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use countersign_checks::json::text_of;
use serde::Serialize;

use super::Problem;

pub type Reply = Result<Response, Problem>;

pub fn json_response(status: StatusCode, value: &impl Serialize) -> Response {
    let body = axum::body::Body::from(text_of(value));
    (
        status,
        [(
            header::CONTENT_TYPE,
            HeaderValue::from_static("application/json"),
        )],
        body,
    )
        .into_response()
}

pub fn ok(value: impl Serialize) -> Reply {
    Ok(json_response(StatusCode::OK, &value))
}

/// 201, or 200 for the repeat of a request.
pub fn created(value: impl Serialize, is_repeat: bool) -> Reply {
    Ok(json_response(
        if is_repeat {
            StatusCode::OK
        } else {
            StatusCode::CREATED
        },
        &value,
    ))
}

pub fn no_content() -> Reply {
    Ok(StatusCode::NO_CONTENT.into_response())
}

/// The one form that the client of social tasks takes as success.
pub fn enveloped(data: impl Serialize, next_cursor: Option<String>) -> Reply {
    #[serde_with::skip_serializing_none]
    #[derive(Serialize)]
    struct Envelope<T> {
        success: bool,
        data: T,
        next_cursor: Option<String>,
    }
    ok(Envelope {
        success: true,
        data,
        next_cursor,
    })
}
