//! A server that dies in a transaction leaves its records locked until MongoDB gives up on it, a minute
//! later. Whoever runs into a lock looks for such transactions and aborts them. None was acknowledged.

use std::time::{Duration, Instant};

use futures_util::TryStreamExt;
use mongodb::Database;
use mongodb::bson::{Document, doc};

use super::READ_LIMIT;

/// A live server sends its next command at once. If it was only slow, it starts its transaction again.
const IDLE_MICROS: i64 = 2_000_000;
const LOOK_EVERY: Duration = Duration::from_secs(1);

/// Marks the connections of this store's servers, so that nobody else's transaction is touched.
pub fn app_name(database: &str) -> String {
    format!("countersign/{database}")
}

pub struct Reaper {
    database: Database,
    next_look: Instant,
}

impl Reaper {
    pub fn new(database: Database) -> Self {
        Self {
            database,
            next_look: Instant::now(),
        }
    }

    /// Returns at once.
    pub fn look(&mut self) {
        if Instant::now() < self.next_look {
            return;
        }
        self.next_look = Instant::now() + LOOK_EVERY;
        let database = self.database.clone();
        tokio::spawn(async move {
            if let Ok(Err(error)) = tokio::time::timeout(READ_LIMIT, abort_idle(&database)).await {
                tracing::debug!(error = %error.kind, "abandoned transactions are left to MongoDB");
            }
        });
    }
}

/// Needs no privilege: a user may list and end its own sessions.
async fn abort_idle(database: &Database) -> mongodb::error::Result<()> {
    let admin = database.client().database("admin");
    let pipeline = [
        doc! { "$currentOp": { "allUsers": false, "idleSessions": true } },
        doc! { "$match": {
            "type": "idleSession",
            "appName": app_name(database.name()),
            "transaction.timeInactiveMicros": { "$gt": IDLE_MICROS },
        } },
        doc! { "$project": { "id": "$lsid.id" } },
    ];
    let listing = admin
        .aggregate(pipeline)
        .read_concern(mongodb::options::ReadConcern::local());
    let sessions: Vec<Document> = listing.await?.try_collect().await?;
    // An empty list would end every session of this user.
    if !sessions.is_empty() {
        tracing::warn!(
            count = sessions.len(),
            "aborting transactions that a stopped server left open"
        );
        admin.run_command(doc! { "killSessions": sessions }).await?;
    }
    Ok(())
}
