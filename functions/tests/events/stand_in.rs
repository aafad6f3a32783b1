//! A server in AWS's place, which gives recorded replies or passes a call on to the emulator.

use std::sync::Arc;

use aws_config::{Region, SdkConfig};
use aws_sdk_dynamodb::config::Credentials;
use axum::Router;
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use parking_lot::Mutex;
use serde_json::Value;

#[derive(Debug, Clone)]
pub struct Call {
    /// As in `GetItem`; for a socket, the method and the connection, as in `POST alice`.
    pub operation: String,
    pub body: Value,
}

pub enum Act {
    Reply(u16, Value),
    /// Sockets and queues take what they are sent, and the emulator answers for DynamoDB.
    AsUsual,
    /// The emulator does it, and the caller never hears.
    LoseTheReply,
}

type Script = Box<dyn FnMut(&Call) -> Act + Send>;

pub struct StandIn {
    pub url: String,
    script: Mutex<Script>,
    calls: Mutex<Vec<Call>>,
    client: reqwest::Client,
}

impl StandIn {
    pub async fn start() -> Arc<Self> {
        #[allow(deprecated, reason = "ring is the one TLS provider of the workspace")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let stand_in = Arc::new(Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            script: Mutex::new(Box::new(|_| Act::AsUsual)),
            calls: Mutex::default(),
            client: reqwest::Client::builder()
                .no_proxy()
                .pool_max_idle_per_host(0)
                .build()
                .unwrap(),
        });
        tokio::spawn(
            axum::serve(
                listener,
                Router::new().fallback(serve).with_state(stand_in.clone()),
            )
            .into_future(),
        );
        stand_in
    }

    pub async fn config(&self) -> SdkConfig {
        let loader = countersign_functions::aws::loader()
            .endpoint_url(&self.url)
            .region(Region::new("us-east-1"));
        loader
            .credentials_provider(Credentials::new("test", "test", None, None, "tests"))
            .load()
            .await
    }

    /// Forgets the calls so far, and follows `script` from now on.
    pub fn play(&self, script: impl FnMut(&Call) -> Act + Send + 'static) {
        self.calls.lock().clear();
        *self.script.lock() = Box::new(script);
    }

    /// Meets the next calls of `operation` with `acts`, and all others as usual.
    pub fn play_for(&self, operation: &'static str, acts: impl IntoIterator<Item = Act>) {
        let mut acts = Vec::from_iter(acts).into_iter();
        self.play(move |call| match call.operation == operation {
            true => acts.next().unwrap_or(Act::AsUsual),
            false => Act::AsUsual,
        });
    }

    pub fn bodies_of(&self, operation: &str) -> Vec<Value> {
        let calls = self.calls.lock();
        calls
            .iter()
            .filter(|call| call.operation == operation)
            .map(|call| call.body.clone())
            .collect()
    }
}

async fn serve(State(stand_in): State<Arc<StandIn>>, request: Request) -> Response {
    let (parts, body) = request.into_parts();
    let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
    let target = parts
        .headers
        .get("x-amz-target")
        .map(|target| target.to_str().unwrap());
    let operation = match target {
        Some(target) => target.split_once('.').unwrap().1.to_owned(),
        None => format!(
            "{} {}",
            parts.method,
            parts.uri.path().strip_prefix("/ws/@connections/").unwrap()
        ),
    };
    let call = Call {
        operation,
        body: serde_json::from_slice(&body).unwrap_or_default(),
    };
    let act = (stand_in.script.lock())(&call);
    stand_in.calls.lock().push(call);

    let reply = |status: u16, text| {
        (axum::http::StatusCode::from_u16(status).unwrap(), text).into_response()
    };
    if let Act::Reply(status, body) = act {
        return reply(status, body.to_string());
    }
    if !target.is_some_and(|target| target.starts_with("DynamoDB")) {
        return reply(200, r#"{"Successful": [], "Failed": []}"#.into());
    }
    let emulator =
        std::env::var("COUNTERSIGN_TEST_EMULATOR").expect("tests/run aws starts the emulator");
    let answer = stand_in
        .client
        .post(emulator)
        .headers(parts.headers)
        .body(body)
        .send()
        .await
        .unwrap();
    if let Act::LoseTheReply = act {
        std::future::pending::<()>().await;
    }
    reply(answer.status().as_u16(), answer.text().await.unwrap())
}
