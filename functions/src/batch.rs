//! The reply to a batch from a stream or a queue.

use serde::Serialize;

/// The items that Lambda is to deliver again. A stream also repeats all that follow the first.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Failures {
    batch_item_failures: Vec<Failure>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct Failure {
    item_identifier: String,
}

impl FromIterator<String> for Failures {
    fn from_iter<I: IntoIterator<Item = String>>(ids: I) -> Self {
        Self {
            batch_item_failures: ids
                .into_iter()
                .map(|id| Failure {
                    item_identifier: id,
                })
                .collect(),
        }
    }
}
