//! The outside world: NATS, webhooks and model judges. Each implements `OutboundCall`.

mod concurrency_limit;
mod judge;
pub mod nats;
pub mod sockets;
mod webhook;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use tokio::sync::OnceCell;

use crate::app::outbound_call::OutboundCall;
use crate::effects::notifications::WEBHOOK;
use crate::verifications::judges::JUDGE;

/// Where a judge's key is read from, at each call. It is never stored.
#[async_trait]
pub trait Secrets: Send + Sync {
    async fn get(&self, name: &str) -> Result<Option<String>, String>;
}

/// The variables of this process.
pub struct Environment;

#[async_trait]
impl Secrets for Environment {
    async fn get(&self, name: &str) -> Result<Option<String>, String> {
        Ok(std::env::var(name).ok())
    }
}

/// The outbound calls that every deployment runs. Add a [`nats::Bridge`] where there is a broker.
pub fn outbound_calls(secrets: Arc<dyn Secrets>) -> HashMap<&'static str, Arc<dyn OutboundCall>> {
    let outbound_calls: [(_, Arc<dyn OutboundCall>); 2] = [
        (WEBHOOK, Arc::new(webhook::Webhooks::default())),
        (JUDGE, Arc::new(judge::Judges::new(secrets))),
    ];
    outbound_calls.into()
}

/// Makes ring the TLS provider of every client in this process.
#[allow(
    deprecated,
    reason = "the other provider needs a C toolchain for each target"
)]
pub fn use_ring() {
    // An error means that it was done already.
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// An HTTP client that follows no redirect, so a request goes only where the operator said.
/// It is made at its first use, since loading the root certificates takes a while.
#[derive(Default)]
struct Http(OnceCell<reqwest::Client>);

impl Http {
    async fn client(&self) -> Result<&reqwest::Client, String> {
        let make = || async {
            use_ring();
            reqwest::Client::builder()
                .redirect(reqwest::redirect::Policy::none())
                .connect_timeout(Duration::from_secs(5))
                .user_agent(concat!("countersign/", env!("CARGO_PKG_VERSION")))
                .build()
        };
        self.0.get_or_try_init(make).await.map_err(describe)
    }
}

/// A failed request's deepest cause, without its URL, which may hold a token.
fn describe(error: reqwest::Error) -> String {
    if error.is_timeout() {
        return "it did not answer in time".into();
    }
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |cause| {
        cause.source()
    });
    causes.last().map(ToString::to_string).unwrap_or_default()
}
