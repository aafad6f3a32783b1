//! The sockets that API Gateway holds, reached through its management API.

use std::time::Duration;

use async_trait::async_trait;
use aws_config::SdkConfig;
use aws_config::retry::RetryConfig;
use aws_config::timeout::TimeoutConfig;
use aws_sdk_apigatewaymanagement::error::SdkError;
use aws_sdk_apigatewaymanagement::{Client, config};
use countersign_checks::json::Json;
use countersign_core::connect::sockets::{Gateway, PostError};

use crate::aws::describe;

const POST_TIME: Duration = Duration::from_secs(3);
const GONE: u16 = 410;

pub struct ApiGateway(Client);

impl ApiGateway {
    /// It tries once. A push that fails becomes an outbound call, and so holds up no other.
    pub fn new(config: &SdkConfig, websocket_url: &str) -> Self {
        let config = config::Builder::from(config)
            .endpoint_url(websocket_url.replacen("ws", "http", 1))
            .retry_config(RetryConfig::disabled())
            .timeout_config(
                TimeoutConfig::builder()
                    .operation_timeout(POST_TIME)
                    .build(),
            );
        Self(Client::from_conf(config.build()))
    }
}

fn failure<E: std::error::Error + 'static>(error: SdkError<E>) -> PostError {
    match error.raw_response() {
        Some(reply) if reply.status().as_u16() == GONE => PostError::Gone,
        _ => PostError::Failed(describe(&error)),
    }
}

#[async_trait]
impl Gateway for ApiGateway {
    async fn post(&self, connection: &str, message: &Json) -> Result<(), PostError> {
        let post = self.0.post_to_connection().connection_id(connection);
        post.data(message.text().as_bytes().into())
            .send()
            .await
            .map(drop)
            .map_err(failure)
    }

    async fn close(&self, connection: &str) -> Result<(), PostError> {
        self.0
            .delete_connection()
            .connection_id(connection)
            .send()
            .await
            .map(drop)
            .map_err(failure)
    }
}
