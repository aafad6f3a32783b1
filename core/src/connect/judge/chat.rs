//! One call to a chat endpoint: structured output where it is taken, and plain where it is refused.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use reqwest::StatusCode;
use serde::Serialize;
use serde_json::{Value, json};

use super::prompt::Prompt;
use crate::app::now;
use crate::connect::{Http, describe};
use crate::domain::endpoint::Judge;
use crate::domain::json::Json;
use crate::domain::time::Time;

const REPLY_BYTES: usize = 2 * 1024 * 1024;
/// No tokenizer averages this many bytes a token, so fewer tokens mean that the prompt was cut.
const MOST_BYTES_PER_TOKEN: u64 = 32;
/// No model's context is shorter, so a smaller count is not a limit that was reached.
const SHORTEST_CONTEXT: u64 = 500;
/// A shorter key is a placeholder, such as "x", and striking it out would garble the reply.
const SHORTEST_SECRET: usize = 8;

/// The reason comes first, so that the model gives it before it commits to a verdict.
const RESPONSE_FORMAT: &str = r#"{"type": "json_schema", "json_schema": {"name": "verdict", "strict": true, "schema": {
    "type": "object",
    "properties": {"reason": {"type": "string"}, "verdict": {"type": "string", "enum": ["pass", "fail", "unsure"]}},
    "required": ["reason", "verdict"],
    "additionalProperties": false
}}}"#;

#[derive(Default)]
pub struct Chat {
    http: Http,
    /// The endpoints and models that answered only without structured output.
    plain: Mutex<HashSet<(String, String)>>,
}

pub struct Completion {
    pub text: String,
    pub model: String,
    pub finish_reason: Option<String>,
    pub prompt_tokens: Option<u64>,
    pub completion_tokens: Option<u64>,
    pub latency: Duration,
}

/// Why there is no completion.
#[derive(Debug, Default)]
pub struct Trouble {
    pub why: String,
    /// It may be over if the call is made again.
    pub passing: bool,
    pub retry_after: Option<Duration>,
    /// What the endpoint sent.
    pub body: Option<String>,
    status: Option<StatusCode>,
}

impl Trouble {
    pub fn lasting(why: impl Into<String>) -> Self {
        Self { why: why.into(), ..Self::default() }
    }

    pub fn passing(why: impl Into<String>) -> Self {
        Self { passing: true, ..Self::lasting(why) }
    }

    /// Endpoints refuse a field in many words, so any refusal of the request as such may be one.
    fn may_refuse_structure(&self) -> bool {
        let names_it = self
            .body
            .as_ref()
            .is_some_and(|body| body.contains("response_format") || body.contains("json_schema"));
        self.status
            .is_some_and(|status| matches!(status.as_u16(), 400 | 422 | 501) || (names_it && status != 429))
    }
}

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
struct Request<'a> {
    model: &'a str,
    messages: Value,
    temperature: Option<u8>,
    response_format: Option<Json>,
}

impl Chat {
    pub async fn complete(
        &self,
        judge: &Judge,
        key: Option<&str>,
        prompt: &Prompt,
        until: Time,
    ) -> Result<Completion, Trouble> {
        let endpoint = (judge.base_url.as_str().to_owned(), judge.model.to_string());
        let messages =
            json!([{"role": "system", "content": prompt.system}, {"role": "user", "content": prompt.user}]);
        let structured = !self.plain.lock().contains(&endpoint);
        let response_format = Json::parse(RESPONSE_FORMAT).ok().filter(|_| structured);
        let mut request =
            Request { model: judge.model.as_str(), messages, temperature: Some(0), response_format };
        let completion = loop {
            match self.call(judge, key, &request, until).await {
                // Reasoning models take no temperature but their own.
                Err(Trouble { status: Some(StatusCode::BAD_REQUEST), body: Some(body), .. })
                    if body.contains("temperature") && request.temperature.is_some() =>
                {
                    request.temperature = None;
                }
                Err(trouble) if trouble.may_refuse_structure() && request.response_format.is_some() => {
                    request.response_format = None;
                }
                outcome => break outcome?,
            }
        };
        if structured && request.response_format.is_none() {
            self.plain.lock().insert(endpoint);
        }
        match completion.prompt_tokens {
            Some(read)
                if read >= SHORTEST_CONTEXT
                    && read.saturating_mul(MOST_BYTES_PER_TOKEN) < prompt.size() as u64 =>
            {
                Err(Trouble::lasting(format!(
                    "it is too long for the model, which read only {read} tokens of it"
                )))
            }
            _ => Ok(completion),
        }
    }

    async fn call(
        &self,
        judge: &Judge,
        key: Option<&str>,
        request: &Request<'_>,
        until: Time,
    ) -> Result<Completion, Trouble> {
        let unreachable =
            |error| Trouble::passing(format!("the judge's endpoint failed: {}", describe(error)));
        let (base, query) = judge
            .base_url
            .as_str()
            .split_at(judge.base_url.as_str().find('?').unwrap_or(judge.base_url.as_str().len()));
        let url = format!(
            "{}/chat/completions{query}",
            base.trim_end_matches('/').trim_end_matches("/chat/completions")
        );
        let mut call = self
            .http
            .client()
            .await
            .map_err(Trouble::passing)?
            .post(url)
            .json(request)
            .timeout(now().until(until));
        if let Some(key) = key {
            call = call.bearer_auth(key);
        }
        let started = Instant::now();
        let mut response = call.send().await.map_err(unreachable)?;
        let (status, retry_after) = (
            response.status(),
            response.headers().get("retry-after").and_then(|it| pause(it.to_str().ok()?)),
        );
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() > REPLY_BYTES {
                return Err(Trouble::lasting("the judge's reply is too large"));
            }
        }
        // Some endpoints quote the key back in an error.
        let secret = key.filter(|key| key.len() >= SHORTEST_SECRET);
        let redact = |text: &str| secret.map_or_else(|| text.to_owned(), |key| text.replace(key, "[key]"));
        let reply: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        let text = |value: &Value| value.as_str().map(redact);
        let label = |value: &Value| text(value).map(|text| format!("{text:.256}"));
        let choice = &reply["choices"][0];
        let content = match &choice["message"]["content"] {
            Value::Array(parts) => Some(
                parts.iter().filter(|it| it["type"] == "text").filter_map(|it| text(&it["text"])).collect(),
            ),
            Value::Null if choice["message"].is_object() => Some(String::new()),
            content => text(content),
        };
        let Some(content) = content.filter(|_| status.is_success()) else {
            let said: String =
                text(&reply["error"]["message"]).iter().map(|message| format!(": {message}")).collect();
            let what = if status.is_success() { "with no completion".into() } else { status.to_string() };
            let passing = status.is_server_error() || matches!(status.as_u16(), 408 | 429);
            let body = Some(redact(&String::from_utf8_lossy(&bytes)));
            let why = format!("the judge's endpoint answered {what}{said}");
            return Err(Trouble { why, passing, retry_after, body, status: Some(status) });
        };
        Ok(Completion {
            text: content,
            model: label(&reply["model"]).unwrap_or_else(|| judge.model.to_string()),
            finish_reason: label(&choice["finish_reason"]),
            prompt_tokens: reply["usage"]["prompt_tokens"].as_u64(),
            completion_tokens: reply["usage"]["completion_tokens"].as_u64(),
            latency: started.elapsed(),
        })
    }
}

/// `Retry-After` is a number of seconds, or a date.
fn pause(retry_after: &str) -> Option<Duration> {
    let date = || jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(retry_after).ok();
    let seconds =
        retry_after.trim().parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.or_else(|| Some(now().until(Time::from_micros(date()?.as_microsecond()))))
}
