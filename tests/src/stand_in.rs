//! An HTTP server that answers as a scenario tells it to: a webhook's receiver, or a judge's endpoint.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::{HeaderMap, StatusCode, Uri};
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinHandle;

use crate::{block_on, eventually};

pub struct StandIn {
    pub url: String,
    calls: Arc<Mutex<Vec<Call>>>,
    released: watch::Sender<bool>,
    server: JoinHandle<()>,
}

#[derive(Debug, Clone)]
pub struct Call {
    /// How many came before it.
    pub number: usize,
    pub at: jiff::Timestamp,
    pub path: String,
    pub text: String,
    pub body: Value,
    headers: HeaderMap,
}

#[derive(Debug, Clone)]
pub struct Response {
    status: StatusCode,
    headers: HeaderMap,
    body: String,
    is_held: bool,
}

impl Call {
    pub fn header(&self, name: &str) -> &str {
        self.headers
            .get(name)
            .map_or("", |value| value.to_str().unwrap())
    }
}

impl Response {
    pub fn new(status: u16, body: impl ToString) -> Self {
        let status = status.try_into().unwrap();
        Self {
            status,
            headers: HeaderMap::new(),
            body: body.to_string(),
            is_held: false,
        }
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.insert(name, value.parse().unwrap());
        self
    }

    /// It is not sent until [`StandIn::release`].
    pub fn held(self) -> Self {
        Self {
            is_held: true,
            ..self
        }
    }
}

impl StandIn {
    pub fn start(respond: impl Fn(&Call) -> Response + Send + Sync + 'static) -> Self {
        let (calls, respond) = (Arc::new(Mutex::new(Vec::new())), Arc::new(respond));
        let (released, mut release) = watch::channel(false);
        let record = calls.clone();
        let handle = move |uri: Uri, headers: HeaderMap, text: String| async move {
            let response = {
                let mut calls = record.lock().unwrap();
                let (at, body) = (
                    jiff::Timestamp::now(),
                    serde_json::from_str(&text).unwrap_or_default(),
                );
                let call = Call {
                    number: calls.len(),
                    at,
                    path: uri.to_string(),
                    text,
                    body,
                    headers,
                };
                calls.push(call.clone());
                respond(&call)
            };
            let _ = release
                .wait_for(|released| *released || !response.is_held)
                .await;
            (response.status, response.headers, response.body)
        };
        block_on(async {
            let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
            let url = format!("http://{}", listener.local_addr().unwrap());
            let server = tokio::spawn(async {
                axum::serve(listener, Router::new().fallback(handle))
                    .await
                    .unwrap()
            });
            Self {
                url,
                calls,
                released,
                server,
            }
        })
    }

    pub fn calls(&self) -> Vec<Call> {
        self.calls.lock().unwrap().clone()
    }

    /// Waits until `count` calls that fit have come, and returns all that do.
    #[track_caller]
    pub fn until(&self, count: usize, fits: impl Fn(&Call) -> bool) -> Vec<Call> {
        eventually("calls to a stand-in", || {
            Some(self.calls().into_iter().filter(&fits).collect::<Vec<_>>())
                .filter(|calls| calls.len() >= count)
        })
    }

    /// Sends the responses that are held, and holds no more.
    pub fn release(&self) {
        self.released.send_replace(true);
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        self.server.abort();
    }
}
