//! What all of the AWS clients share.

use std::error::Error;
use std::time::Duration;

use anyhow::Context;
use aws_config::environment::{
    EnvironmentVariableCredentialsProvider, EnvironmentVariableRegionProvider,
};
use aws_config::retry::RetryConfig;
use aws_config::timeout::TimeoutConfig;
use aws_config::{BehaviorVersion, ConfigLoader};
use aws_smithy_http_client::tls::Provider;
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;

/// A request has 30 seconds in all, and makes several calls.
const ATTEMPT_TIME: Duration = Duration::from_secs(5);
const CALL_TIME: Duration = Duration::from_secs(12);

/// Lambda puts the role's keys and the region in the environment, so nothing else is asked for them.
pub fn loader() -> ConfigLoader {
    let http =
        aws_smithy_http_client::Builder::new().tls_provider(Provider::Rustls(CryptoMode::Ring));
    let retries = RetryConfig::standard()
        .with_max_attempts(6)
        .with_initial_backoff(Duration::from_millis(25));
    let timeouts = TimeoutConfig::builder()
        .operation_attempt_timeout(ATTEMPT_TIME)
        .operation_timeout(CALL_TIME);
    aws_config::defaults(BehaviorVersion::latest())
        .credentials_provider(EnvironmentVariableCredentialsProvider::new())
        .region(EnvironmentVariableRegionProvider::new())
        .http_client(http.build_https())
        .retry_config(retries)
        .timeout_config(timeouts.build())
}

/// An error and its causes. The SDK's own form adds the raw reply, which may hold work or a secret.
pub fn describe(error: &(dyn Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |&error| error.source());
    causes
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(": ")
}

/// A variable that the template sets.
pub fn setting(name: &str) -> anyhow::Result<String> {
    optional_setting(name)
        .with_context(|| format!("{name} is not set; deploy this function with infra/deploy"))
}

pub fn optional_setting(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
