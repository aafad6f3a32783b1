//! What a chat endpoint sends back: a completion, or an error in its provider's own shape.

use std::time::Duration;

use reqwest::StatusCode;
use serde_json::Value;

/// How providers spell a model that stopped because it had finished.
const NORMAL_STOPS: [&str; 7] = [
    "stop",
    "end_turn",
    "stop_sequence",
    "eos",
    "eos_token",
    "complete",
    "completed",
];
/// The keys that lead to an error's text, in the order that they are tried.
const ERROR_KEYS: [&str; 8] = [
    "error",
    "message",
    "Message",
    "detail",
    "msg",
    "errors",
    "base_resp",
    "status_msg",
];
const PLAIN_ERROR_BYTES: usize = 300;

pub struct Completion {
    pub text: String,
    pub refusal: Option<String>,
    /// Whether the server has filed something as reasoning, apart from the text.
    pub has_reasoning: bool,
    pub model: Option<String>,
    pub finish_reason: Option<String>,
    pub prompt_tokens: Option<u64>,
    pub completion_tokens: Option<u64>,
    pub latency: Duration,
}

/// Why there is no completion.
#[derive(Debug, Default)]
pub struct ChatError {
    pub why: String,
    /// It may be over if the call is made again.
    pub transient: bool,
    pub retry_after: Option<Duration>,
    /// What the endpoint sent.
    pub body: Option<String>,
    pub status: Option<StatusCode>,
}

impl ChatError {
    pub fn permanent(why: impl Into<String>) -> Self {
        Self {
            why: why.into(),
            ..Self::default()
        }
    }

    pub fn transient(why: impl Into<String>) -> Self {
        Self {
            transient: true,
            ..Self::permanent(why)
        }
    }
}

impl Completion {
    /// The `finish_reason`, unless it is that of a finished reply. Some servers give none.
    pub fn abnormal_stop(&self) -> Option<&str> {
        let is_normal = |reason: &&str| {
            NORMAL_STOPS
                .iter()
                .any(|normal| reason.eq_ignore_ascii_case(normal))
        };
        self.finish_reason
            .as_deref()
            .filter(|reason| !reason.is_empty() && !is_normal(reason))
    }
}

pub fn read(status: StatusCode, body: String, latency: Duration) -> Result<Completion, ChatError> {
    let parsed: Value = serde_json::from_str(&body).unwrap_or_default();
    // Gemini wraps an error in a list.
    let reply = parsed.get(0).unwrap_or(&parsed);
    let choice = &reply["choices"][0];
    let has_error = |holder: &&Value| !matches!(holder["error"], Value::Null | Value::Bool(false));
    let failed = [reply, choice].into_iter().find(has_error);
    let is_completion = choice["message"].is_object() || choice["finish_reason"].is_string();
    if status.is_success() && failed.is_none() && is_completion {
        return Ok(completion(reply, latency));
    }
    let error = failed.unwrap_or(reply);
    // A provider that has begun to answer with a 200 can only put the real status in the body.
    let status = if status.is_success() {
        status_in(&error["error"]).or_else(|| status_in(error))
    } else {
        Some(status)
    };
    let is_plain_text = parsed.is_null() && !body.trim_start().starts_with('<');
    let said = text_in(error)
        .or_else(|| is_plain_text.then(|| format!("{:.PLAIN_ERROR_BYTES$}", body.trim())));
    let said: String = said
        .iter()
        .filter(|it| !it.is_empty())
        .map(|said| format!(": {said}"))
        .collect();
    let what = status.map_or_else(|| "with no completion".into(), |status| status.to_string());
    Err(ChatError {
        why: format!("the judge's endpoint answered {what}{said}"),
        transient: status
            .is_some_and(|status| status.is_server_error() || matches!(status.as_u16(), 408 | 429)),
        retry_after: None,
        body: Some(body),
        status,
    })
}

fn completion(reply: &Value, latency: Duration) -> Completion {
    let choice = &reply["choices"][0];
    let message = &choice["message"];
    let label = |value: &Value| value.as_str().map(|text| format!("{text:.256}"));
    let parts = |kind: &str| -> String {
        let of_kind = message["content"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|part| part["type"] == kind);
        of_kind
            .filter(|part| part["thought"] != true)
            .filter_map(|part| part[kind].as_str())
            .collect()
    };
    let refusal = message["refusal"]
        .as_str()
        .map_or_else(|| parts("refusal"), String::from);
    let is_filled = |field: &str| {
        message[field]
            .as_str()
            .is_some_and(|text| !text.trim().is_empty())
    };
    Completion {
        text: message["content"]
            .as_str()
            .map_or_else(|| parts("text"), String::from),
        refusal: Some(refusal).filter(|refusal| !refusal.trim().is_empty()),
        has_reasoning: is_filled("reasoning_content") || is_filled("reasoning"),
        model: label(&reply["model"]),
        finish_reason: label(&choice["finish_reason"]),
        prompt_tokens: reply["usage"]["prompt_tokens"].as_u64(),
        completion_tokens: reply["usage"]["completion_tokens"].as_u64(),
        latency,
    }
}

fn status_in(error: &Value) -> Option<StatusCode> {
    let named = |word: &str| {
        let kinds = [&error["code"], &error["type"], &error["status"]]
            .map(|it| it.as_str().unwrap_or_default());
        kinds
            .iter()
            .any(|kind| kind.to_ascii_lowercase().contains(word))
    };
    let numbered = ["code", "status", "statusCode", "status_code"]
        .into_iter()
        .find_map(|key| {
            let number = error[key]
                .as_u64()
                .or_else(|| error[key].as_str()?.parse().ok())?;
            StatusCode::from_u16(
                u16::try_from(number)
                    .ok()
                    .filter(|number| (400..600).contains(number))?,
            )
            .ok()
        });
    numbered
        .or_else(|| {
            (named("rate_limit") || named("resource_exhausted"))
                .then_some(StatusCode::TOO_MANY_REQUESTS)
        })
        .or_else(|| {
            (named("overloaded") || named("server_error"))
                .then_some(StatusCode::SERVICE_UNAVAILABLE)
        })
}

fn text_in(error: &Value) -> Option<String> {
    match error {
        Value::String(text) => Some(text.clone()),
        Value::Array(errors) => errors.iter().find_map(text_in),
        Value::Object(members) => {
            let text = ERROR_KEYS
                .iter()
                .find_map(|key| text_in(members.get(*key)?))?;
            // OpenRouter's own message says only that a provider failed.
            let upstream = error["metadata"]["raw"].as_str();
            Some(upstream.map_or_else(|| text.clone(), |raw| format!("{text}: {raw}")))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_keeps_its_text_and_its_status_in_any_providers_shape() {
        for (status, body, why, transient) in [
            (
                400,
                r#"{"error": {"message": "no such model"}}"#,
                "400 Bad Request: no such model",
                false,
            ),
            (
                400,
                r#"[{"error": {"code": 400, "message": "bad key"}}]"#,
                "400 Bad Request: bad key",
                false,
            ),
            (
                400,
                r#"{"object": "error", "message": "too long", "code": 400}"#,
                ": too long",
                false,
            ),
            (
                401,
                r#"{"error": "Unauthorized"}"#,
                "401 Unauthorized: Unauthorized",
                false,
            ),
            (
                403,
                r#"{"Message": "the key has expired"}"#,
                ": the key has expired",
                false,
            ),
            (
                422,
                r#"{"detail": [{"loc": ["body"], "msg": "field required"}]}"#,
                ": field required",
                false,
            ),
            (404, "404 page not found\n", ": 404 page not found", false),
            (502, "<html>Bad gateway</html>", "502 Bad Gateway", true),
            (
                200,
                r#"{"error": {"code": 429, "message": "slow down"}}"#,
                "429 Too Many Requests: slow down",
                true,
            ),
            (
                200,
                r#"{"error": {"code": "402", "message": "no credit"}}"#,
                "402 Payment Required: no credit",
                false,
            ),
            (
                200,
                r#"{"type": "error", "error": {"type": "overloaded_error", "message": "busy"}}"#,
                ": busy",
                true,
            ),
            (
                200,
                r#"{"error": {"code": 502, "message": "failed", "metadata": {"raw": "down"}}}"#,
                "failed: down",
                true,
            ),
            (
                200,
                r#"{"choices": [{"message": {"content": "Yes"}, "error": {"code": 502, "message": "lost"}}]}"#,
                ": lost",
                true,
            ),
            (
                200,
                r#"{"base_resp": {"status_msg": "no balance"}, "choices": null}"#,
                ": no balance",
                false,
            ),
            (200, r#"{"choices": []}"#, "with no completion", false),
        ] {
            let error = read(
                StatusCode::from_u16(status).unwrap(),
                body.into(),
                Duration::ZERO,
            )
            .err()
            .unwrap();
            assert!(
                error.why.ends_with(why) && error.transient == transient,
                "{body}: {error:?}"
            );
        }
    }
}
