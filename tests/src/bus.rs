//! A client of NATS: it sends an agent's commands, and hears its events.

use std::time::Duration;

use async_nats::jetstream::consumer::{PullConsumer, pull};
use async_nats::jetstream::{
    Context, {self},
};
use async_nats::{ConnectOptions, HeaderMap, Message};
use futures_util::StreamExt;
use futures_util::stream::BoxStream;
use serde_json::Value;
use tokio::time::{Instant, timeout_at};

use crate::waiting::PATIENCE;
use crate::{block_on, encoded, eventually};

pub struct Bus {
    pub client: async_nats::Client,
    pub jetstream: Context,
    prefix: String,
}

#[derive(Debug, Clone)]
pub struct Heard {
    pub subject: String,
    pub body: Value,
    headers: HeaderMap,
}

pub struct Listener {
    messages: BoxStream<'static, Message>,
    /// Every message read so far.
    pub heard: Vec<Heard>,
}

impl Bus {
    #[track_caller]
    pub fn connect(url: &str) -> Self {
        Self::connect_with(url, ConnectOptions::new())
    }

    #[track_caller]
    pub fn connect_with(url: &str, options: ConnectOptions) -> Self {
        crate::client::use_ring();
        block_on(async {
            let client = options
                .connection_timeout(PATIENCE)
                .connect(url)
                .await
                .unwrap();
            let mut jetstream = jetstream::new(client.clone());
            jetstream.set_timeout(Duration::from_secs(20));
            Self {
                client,
                jetstream,
                prefix: "countersign".into(),
            }
        })
    }

    pub fn with_prefix(self, prefix: &str) -> Self {
        Self {
            prefix: prefix.into(),
            ..self
        }
    }

    /// Returns once the broker has all that was sent before.
    pub fn settle(&self) {
        block_on(async {
            let inbox = self.client.new_inbox();
            let mut echoes = self.client.subscribe(inbox.clone()).await.unwrap();
            self.client.publish(inbox, "".into()).await.unwrap();
            tokio::time::timeout(PATIENCE, echoes.next()).await.unwrap();
        });
    }

    /// What is published on `subject` from now on.
    pub fn listen(&self, subject: &str) -> Listener {
        let messages = block_on(self.client.subscribe(subject.to_owned()))
            .unwrap()
            .boxed();
        self.settle();
        Listener {
            messages,
            heard: Vec::new(),
        }
    }

    /// An agent's events, through the consumer that the service makes for it.
    #[track_caller]
    pub fn mailbox(&self, agent: &str) -> Listener {
        self.through(&encoded(agent).replace('%', "~"))
    }

    #[track_caller]
    pub fn through(&self, consumer: &str) -> Listener {
        let find = || {
            block_on(
                self.jetstream
                    .get_consumer_from_stream(consumer, self.out_stream()),
            )
            .ok()
        };
        Listener::pulling(eventually("the agent's consumer", find))
    }

    /// Everybody's events, from the start of the stream.
    #[track_caller]
    pub fn all_events(&self) -> Listener {
        let config = || pull::Config {
            inactive_threshold: PATIENCE,
            ..pull::Config::default()
        };
        let make = || {
            block_on(
                self.jetstream
                    .create_consumer_on_stream(config(), self.out_stream()),
            )
            .ok()
        };
        Listener::pulling(eventually("the stream of events", make))
    }

    /// Returns the command's sequence, once the stream is there and has it.
    #[track_caller]
    pub fn send(&self, agent: &str, command: &str, body: impl ToString) -> u64 {
        self.publish(
            &format!("{}.in.{}.{command}", self.prefix, encoded(agent)),
            body.to_string().as_bytes(),
        )
    }

    #[track_caller]
    pub fn publish(&self, subject: &str, body: &[u8]) -> u64 {
        let publish = || async {
            self.jetstream
                .publish(subject.to_owned(), body.to_vec().into())
                .await?
                .await
        };
        eventually("a stream to take the message", || block_on(publish()).ok()).sequence
    }

    fn out_stream(&self) -> String {
        format!("{}_OUT", self.prefix.replace('.', "_").to_uppercase())
    }
}

impl Heard {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.as_str())
    }

    pub fn is(&self, event_type: &str, id: &str) -> bool {
        let data = &self.body["event_data"];
        self.body["event_type"] == event_type
            && (data["verification_id"] == id || data["social_task_id"] == id)
    }

    pub fn answers(&self, sequence: u64) -> bool {
        self.header("Countersign-Sequence") == sequence.to_string()
    }
}

impl Listener {
    fn pulling(consumer: PullConsumer) -> Self {
        let acknowledged = block_on(consumer.messages())
            .unwrap()
            .filter_map(|message| async {
                let message = message.ok()?;
                message.ack().await.unwrap();
                Some((message.info().unwrap().stream_sequence, message.message))
            });
        // The broker may deliver one message twice, which says nothing of what was published.
        let mut seen = std::collections::HashSet::new();
        let once = acknowledged.filter_map(move |(sequence, message)| {
            std::future::ready(seen.insert(sequence).then_some(message))
        });
        Self {
            messages: once.boxed(),
            heard: Vec::new(),
        }
    }

    /// The first message that fits, whether it has come already or is still to come.
    #[track_caller]
    pub fn until(&mut self, fits: impl Fn(&Heard) -> bool) -> Heard {
        let deadline = Instant::now() + PATIENCE;
        loop {
            if let Some(heard) = self.heard.iter().find(|heard| fits(heard)) {
                return heard.clone();
            }
            let next = block_on(async { timeout_at(deadline, self.messages.next()).await });
            let Ok(Some(Message {
                subject,
                payload,
                headers,
                ..
            })) = next
            else {
                panic!(
                    "gave up waiting for a message, after {:.6000}",
                    format!("{:?}", self.heard)
                );
            };
            let body = serde_json::from_slice(&payload).unwrap_or_default();
            self.heard.push(Heard {
                subject: subject.to_string(),
                body,
                headers: headers.unwrap_or_default(),
            });
        }
    }

    /// The data of an event about a verification or a social task.
    #[track_caller]
    pub fn event(&mut self, event_type: &str, id: &str) -> Value {
        self.until(|heard| heard.is(event_type, id)).body["event_data"].take()
    }

    /// What a command gave.
    #[track_caller]
    pub fn result(&mut self, sequence: u64) -> Value {
        self.reply("result", sequence)
    }

    /// The problem that a command was refused with.
    #[track_caller]
    pub fn refusal(&mut self, sequence: u64) -> Value {
        self.reply("refusal", sequence)
    }

    #[track_caller]
    fn reply(&mut self, event_type: &str, sequence: u64) -> Value {
        let mut reply = self.until(|heard| heard.answers(sequence));
        assert!(
            reply.body["event_type"] == event_type,
            "expected a {event_type}, but got {reply:?}"
        );
        reply.body["event_data"].take()
    }
}

/// Subscriptions end on the runtime that they began on.
impl Drop for Listener {
    fn drop(&mut self) {
        block_on(async { self.messages = futures_util::stream::empty().boxed() });
    }
}
