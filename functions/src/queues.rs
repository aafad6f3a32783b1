//! The lanes' queues. A message only says where to look: the effect in the table is the truth,
//! so a message that is lost, late or repeated does no harm.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use aws_config::SdkConfig;
use aws_sdk_sqs::Client;
use aws_sdk_sqs::types::SendMessageBatchRequestEntry;
use countersign_core::app::effects::Lane;
use countersign_core::app::now;
use countersign_core::app::store::Key;
use countersign_core::domain::time::Time;
use futures_util::{StreamExt, stream};
use serde::{Deserialize, Serialize};

use crate::aws::describe;

/// SQS delays a message no longer than this.
pub const LONGEST_DELAY: Duration = Duration::from_secs(900);
/// Delays are whole seconds. An effect this near is sent at once, and its worker waits.
const NEARLY_DUE: Duration = Duration::from_millis(100);
const BATCH: usize = 10;
const AT_ONCE: usize = 16;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reminder {
    pub effect: Key,
    pub due: Time,
}

/// A lane's own queue; or that of `nats-outbound`, so that a dead broker delays no push or webhook.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Queue {
    Lane(Lane),
    Nats,
}

pub struct Queues {
    client: Client,
    urls: HashMap<Queue, String>,
}

impl Queue {
    pub fn all() -> impl Iterator<Item = Self> {
        Lane::ALL.into_iter().map(Self::Lane).chain([Self::Nats])
    }

    /// Its name in the template's resources and variables.
    pub fn name(self) -> String {
        match self {
            Self::Lane(lane) => format!("{lane:?}"),
            Self::Nats => "Nats".into(),
        }
    }
}

impl Queues {
    /// `url` finds a queue by its name.
    pub fn new(config: &SdkConfig, url: impl Fn(&str) -> Option<String>) -> anyhow::Result<Self> {
        let mut urls = HashMap::new();
        for queue in Queue::all() {
            // Publications may be left over in a stack that no longer has NATS.
            let found = url(&queue.name()).or_else(|| match queue {
                Queue::Nats => urls.get(&Queue::Lane(Lane::Outbound)).cloned(),
                Queue::Lane(_) => None,
            });
            urls.insert(queue, found.with_context(|| format!("the {} queue has no URL", queue.name()))?);
        }
        Ok(Self { client: Client::new(config), urls })
    }

    /// Has each reminder arrive when its effect is due. One that fails does not stop the others.
    pub async fn send(&self, queue: Queue, reminders: &[Reminder]) -> anyhow::Result<()> {
        let sends: Vec<_> = reminders.chunks(BATCH).map(|batch| self.send_batch(queue, batch)).collect();
        stream::iter(sends).buffer_unordered(AT_ONCE).collect::<Vec<_>>().await.into_iter().collect()
    }

    async fn send_batch(&self, queue: Queue, reminders: &[Reminder]) -> anyhow::Result<()> {
        let mut batch = self.client.send_message_batch().queue_url(&self.urls[&queue]);
        for (number, reminder) in reminders.iter().enumerate() {
            let delay = now().until(reminder.due).saturating_sub(NEARLY_DUE).min(LONGEST_DELAY);
            let entry = SendMessageBatchRequestEntry::builder()
                .id(number.to_string())
                .message_body(serde_json::to_string(reminder)?)
                .delay_seconds(delay.as_secs_f64().ceil() as i32);
            batch = batch.entries(entry.build()?);
        }
        let reply = batch.send().await.map_err(|error| anyhow!(describe(&error)))?;
        if let Some(failed) = reply.failed().first() {
            bail!("SQS refused {} of a batch: {}", reply.failed().len(), failed.code());
        }
        tracing::info!(queue = queue.name(), reminders = reminders.len(), "queued");
        Ok(())
    }
}
