//! The `effect-worker` function: runs the effects that a batch of reminders names.

use std::time::Duration;

use aws_lambda_events::sqs::{SqsEvent, SqsMessage};
use countersign_core::app::App;
use futures_util::future::join_all;

use crate::batch::Failures;
use crate::queues::Reminder;

/// Clocks differ, so a reminder may come a little early. One that is earlier still is left to the sweep.
const LONGEST_WAIT: Duration = Duration::from_secs(2);

pub async fn work(app: &App, event: SqsEvent) -> Failures {
    let outcomes = event.records.into_iter().map(|message| async move {
        let error = run(app, &message).await.err()?;
        tracing::error!(%error, message_id = message.message_id, "a reminder goes back to its queue");
        message.message_id
    });
    join_all(outcomes).await.into_iter().flatten().collect()
}

async fn run(app: &App, message: &SqsMessage) -> anyhow::Result<()> {
    let reminder: Reminder = serde_json::from_str(message.body.as_deref().unwrap_or_default())?;
    tokio::time::sleep(app.storage.now().until(reminder.due).min(LONGEST_WAIT)).await;
    Ok(app.run_effect(&reminder.effect).await?)
}
