//! Failures in the shapes that AWS documents for them.

use serde_json::{Value, json};

use crate::stand_in::Act;

fn dynamodb(status: u16, error: &str) -> Act {
    Act::Reply(
        status,
        json!({"__type": format!("com.amazonaws.dynamodb.v20120810#{error}"), "message": error}),
    )
}

pub fn throttled() -> Act {
    dynamodb(400, "ThrottlingException")
}

pub fn in_progress() -> Act {
    dynamodb(400, "TransactionInProgressException")
}

pub fn denied() -> Act {
    dynamodb(400, "AccessDeniedException")
}

pub fn server_error() -> Act {
    dynamodb(500, "InternalServerError")
}

/// A transaction that was cancelled, for `reason` on its second item.
pub fn cancelled(reason: &str) -> Act {
    let body = json!({
        "__type": "com.amazonaws.dynamodb.v20120810#TransactionCanceledException",
        "Message": format!("Transaction cancelled, please refer cancellation reasons for specific reasons [None, {reason}]"),
        "CancellationReasons": [{"Code": "None"}, {"Code": reason}],
    });
    Act::Reply(400, body)
}

pub fn done() -> Act {
    Act::Reply(200, json!({}))
}

pub fn socket_gone() -> Act {
    Act::Reply(410, Value::Null)
}

pub fn socket_throttled() -> Act {
    Act::Reply(429, json!({"message": "Too Many Requests"}))
}

/// SQS answers 200 to a batch of which it refused a part.
pub fn partly_queued() -> Act {
    let failed = json!([{"Id": "0", "SenderFault": false, "Code": "InternalError"}]);
    Act::Reply(200, json!({"Successful": [], "Failed": failed}))
}
