//! A WebSocket subscriber. Versions may be skipped, repeated or out of order, so scenarios wait for a
//! message that fits and do not count them.

use futures_util::StreamExt;
use serde_json::Value;
use tokio::net::TcpStream;
use tokio::time::{Instant, timeout_at};
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::{Error, Message};
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async};

use crate::waiting::PATIENCE;
use crate::{Client, block_on, encoded};

pub struct Socket {
    stream: WebSocketStream<MaybeTlsStream<TcpStream>>,
    /// Every message read so far.
    pub heard: Vec<Value>,
}

impl Client {
    /// Subscribes by query string, as every deployment allows.
    #[track_caller]
    pub fn subscribe(&self, channel: &[(&str, &str)]) -> Socket {
        let url = self.get("/info").ok()["websocket_url"]
            .as_str()
            .unwrap()
            .to_owned();
        let query: Vec<_> = channel
            .iter()
            .map(|(name, value)| format!("{name}={}", encoded(value)))
            .collect();
        let url = if query.is_empty() {
            url
        } else {
            format!("{url}?{}", query.join("&"))
        };
        self.connect(&url, &[]).expect("a subscription")
    }

    /// A socket, or the status that refused it.
    #[track_caller]
    pub fn connect(&self, url: &str, headers: &[(&'static str, &str)]) -> Result<Socket, u16> {
        let mut request = url.into_client_request().unwrap();
        if let Some(key) = &self.key {
            request
                .headers_mut()
                .insert("authorization", format!("Bearer {key}").parse().unwrap());
        }
        for (name, value) in headers {
            request.headers_mut().insert(*name, value.parse().unwrap());
        }
        match block_on(connect_async(request)) {
            Ok((stream, _)) => Ok(Socket {
                stream,
                heard: Vec::new(),
            }),
            Err(Error::Http(response)) => Err(response.status().as_u16()),
            Err(error) => panic!("cannot connect to {url}: {error}"),
        }
    }
}

impl Socket {
    /// The first message that fits, whether it has come already or is still to come.
    #[track_caller]
    pub fn until(&mut self, fits: impl Fn(&Value) -> bool) -> Value {
        let deadline = Instant::now() + PATIENCE;
        loop {
            if let Some(message) = self.heard.iter().find(|message| fits(message)) {
                return message.clone();
            }
            assert!(
                self.read(deadline),
                "the socket closed after {:?}",
                self.heard
            );
        }
    }

    #[track_caller]
    pub fn until_status(&mut self, id: &str, status: &str) -> Value {
        self.until(|message| message["verification_id"] == id && message["status"] == status)
    }

    #[track_caller]
    pub fn until_closed(&mut self) {
        let deadline = Instant::now() + PATIENCE;
        while self.read(deadline) {}
    }

    pub fn has_heard_of(&self, id: &str) -> bool {
        self.heard
            .iter()
            .any(|message| message["verification_id"] == id)
    }

    /// False once the socket has closed.
    #[track_caller]
    fn read(&mut self, deadline: Instant) -> bool {
        match block_on(async { timeout_at(deadline, self.stream.next()).await }) {
            Err(_) => {
                panic!(
                    "gave up waiting for a message, after {:.3000}",
                    Value::from(self.heard.clone())
                )
            }
            Ok(None | Some(Err(_) | Ok(Message::Close(_)))) => return false,
            Ok(Some(Ok(Message::Text(text)))) => {
                self.heard.push(serde_json::from_str(&text).unwrap())
            }
            Ok(Some(Ok(_))) => {}
        }
        true
    }
}
