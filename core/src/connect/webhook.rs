//! Webhooks, signed as Standard Webhooks.

use std::time::Duration;

use async_trait::async_trait;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ring::hmac;

use super::places::Places;
use super::{Http, describe};
use crate::app::effects::{Errand, Setback};
use crate::app::notices::{Delivery, Message};
use crate::app::{App, now};
use crate::domain::json::Json;

const TIMEOUT: Duration = Duration::from_secs(10);
/// A receiver that hangs holds no more of the outbound lane than this.
const CALLS_PER_AGENT: usize = 8;

#[derive(Default)]
pub struct Webhooks {
    http: Http,
    places: Places,
}

fn signature(key: &[u8], id: &str, seconds: i64, body: &str) -> String {
    let tag =
        hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), format!("{id}.{seconds}.{body}").as_bytes());
    format!("v1,{}", STANDARD.encode(tag))
}

#[async_trait]
impl Errand for Webhooks {
    async fn run(&self, app: &App, data: &Json) -> Result<(), Setback> {
        let delivery: Delivery = data.read().map_err(|_| "the errand is unreadable".to_owned())?;
        let Some((url, secret)) = app.webhook_of(&delivery.to).await? else { return Ok(()) };
        let place = self.places.take(&delivery.to, CALLS_PER_AGENT, Duration::from_millis(250)).await;
        let _place =
            place.ok_or_else(|| Setback::Later(Duration::from_millis(rand::random_range(500..3000))))?;
        let Some(data) = app.data_of(&delivery).await? else { return Ok(()) };

        let (id, seconds) = (delivery.id(), now().micros() / 1_000_000);
        let body = Message::text(&delivery.news.to_string(), &data);
        let request = self.http.client().await?.post(url.as_str()).timeout(TIMEOUT);
        let request = request
            .header("content-type", "application/json")
            .header("webhook-signature", signature(secret.key(), &id, seconds, &body))
            .header("webhook-id", id)
            .header("webhook-timestamp", seconds);
        let status = request.body(body).send().await.map_err(describe)?.status();
        match status {
            _ if status.is_success() => Ok(()),
            _ if status.is_redirection() => {
                Err(format!("it answered {status}; redirects are not followed, so set the final URL").into())
            }
            _ => Err(format!("it answered {status}").into()),
        }
    }
}
