//! The specification's form of a reply for social tasks and votes, the only one that its client takes.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Serialize;

use super::reply::{One, json_response};
use super::signature::{Describe, Description};
use crate::storage::paging::PageOf;

/// A [`One`] or a [`PageOf`], inside `success` and `data`.
pub struct Enveloped<T>(pub T);

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
struct Envelope<T> {
    success: bool,
    data: T,
    next_cursor: Option<String>,
}

fn envelope(data: impl Serialize, next_cursor: Option<String>) -> Response {
    let envelope = Envelope {
        success: true,
        data,
        next_cursor,
    };
    json_response(StatusCode::OK, &envelope)
}

impl<T: Serialize> IntoResponse for Enveloped<One<T>> {
    fn into_response(self) -> Response {
        let Self(One(data)) = self;
        envelope(data, None)
    }
}

impl<T> IntoResponse for Enveloped<PageOf<T>> {
    fn into_response(self) -> Response {
        envelope(self.0.items, self.0.next_cursor)
    }
}

impl<T: Describe> Describe for Enveloped<T> {
    fn describe(description: &mut Description) {
        T::describe(description);
        description.enveloped = true;
    }
}
