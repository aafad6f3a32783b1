//! The one task that writes. Commits that arrive during a transaction share the next one, which takes
//! five round trips at most however many they are.

use std::collections::HashMap;
use std::time::Duration;

use countersign_core::error::StoreError;
use countersign_core::storage::store::{Key, Revision, Write};
use futures_util::TryStreamExt;
use mongodb::bson::{Document, doc};
use mongodb::error::{
    Error, ErrorKind, TRANSIENT_TRANSACTION_ERROR, UNKNOWN_TRANSACTION_COMMIT_RESULT,
};
use mongodb::options::ReadConcern;
use mongodb::{ClientSession, Database};
use serde::Deserialize;
use tokio::sync::{mpsc, oneshot};

use super::abandoned::Reaper;
use super::document::{RECORDS, id_of};
use super::plan::Plan;
use super::{COMMIT_LIMIT, connect, unavailable, within};

const QUEUED: usize = 1024;
/// A group stops growing here. With one more commit, a command is still within MongoDB's 16 MB.
const GROUP_BYTES: usize = 4_000_000;
/// Stands for a write's keys and fields, and so also bounds the writes in a group.
const BYTES_PER_WRITE: usize = 2048;
const RETRY_PAUSE: Duration = Duration::from_millis(50);

const WRITE_CONFLICT: i32 = 112;
const DUPLICATE_KEY: i32 = 11000;

struct Commit {
    writes: Vec<Write>,
    reply: oneshot::Sender<Result<(), StoreError>>,
}

/// Its task ends when it is dropped.
pub struct Writer(mpsc::Sender<Commit>);

/// Why a transaction was not seen to commit.
enum CommitFailure {
    /// Another server's transaction has one of its keys.
    Contended,
    /// It did not happen, and may if it is tried again.
    Transient,
    Failed(StoreError),
}

impl From<Error> for CommitFailure {
    fn from(error: Error) -> Self {
        match &*error.kind {
            ErrorKind::Command(refusal) if refusal.code == WRITE_CONFLICT => Self::Contended,
            ErrorKind::ServerSelection { .. } => Self::Failed(unavailable(error)),
            _ if error.contains_label(TRANSIENT_TRANSACTION_ERROR) => Self::Transient,
            _ => Self::Failed(unavailable(error)),
        }
    }
}

impl Commit {
    fn bytes(&self) -> usize {
        let body = |write: &Write| {
            if let Write::Put(record, _) = write {
                record.body.len()
            } else {
                0
            }
        };
        self.writes
            .iter()
            .map(|write| BYTES_PER_WRITE + body(write))
            .sum()
    }
}

impl Writer {
    pub fn start(database: Database) -> Self {
        let (queue, commits) = mpsc::channel(QUEUED);
        tokio::spawn(run(database, commits));
        Self(queue)
    }

    pub async fn commit(&self, writes: Vec<Write>) -> Result<(), StoreError> {
        let stopped = || StoreError::Unavailable("the writer has stopped".into());
        let (reply, outcome) = oneshot::channel();
        self.0
            .send(Commit { writes, reply })
            .await
            .map_err(|_| stopped())?;
        outcome.await.map_err(|_| stopped())?
    }
}

async fn run(database: Database, mut commits: mpsc::Receiver<Commit>) {
    let mut reaper = Reaper::new(database.clone());
    while let Some(first) = commits.recv().await {
        let (mut bytes, mut group) = (first.bytes(), vec![first]);
        while bytes < GROUP_BYTES
            && let Ok(next) = commits.try_recv()
        {
            bytes += next.bytes();
            group.push(next);
        }
        write_group(&database, group, &mut reaper).await;
    }
}

/// Halves a group that meets another server's transaction, so that only the commit in the way is refused.
async fn write_group(database: &Database, group: Vec<Commit>, reaper: &mut Reaper) {
    let mut groups = vec![group];
    while let Some(mut group) = groups.pop() {
        // One whose caller has given up is not made long after the caller was told so.
        group.retain(|commit| !commit.reply.is_closed());
        if group.is_empty() {
            continue;
        }
        let admitted = within(COMMIT_LIMIT, transact(database, &group)).await;
        if admitted == Err(StoreError::Conflict) {
            reaper.look();
            if group.len() > 1 {
                let later = group.split_off(group.len() / 2);
                groups.extend([later, group]);
                continue;
            }
        }
        for (number, Commit { reply, .. }) in group.into_iter().enumerate() {
            let _ = reply.send(match &admitted {
                Ok(admitted) => admitted[number].then_some(()).ok_or(StoreError::Conflict),
                Err(error) => Err(error.clone()),
            });
        }
    }
}

/// Says which commits had their preconditions hold.
async fn transact(database: &Database, group: &[Commit]) -> Result<Vec<bool>, StoreError> {
    let start = database.client().start_session().causal_consistency(false);
    let mut session = start.await.map_err(unavailable)?;
    loop {
        // Every key that is relied on is also written, so the latest snapshot is safe to read.
        let begin = session
            .start_transaction()
            .read_concern(ReadConcern::local());
        begin
            .write_concern(connect::durable())
            .await
            .map_err(unavailable)?;
        let error = match attempt(database, &mut session, group).await {
            Ok(admitted) => return Ok(admitted),
            Err(CommitFailure::Failed(error)) => return Err(error),
            Err(error) => error,
        };
        // This fails only where the transaction has ended already.
        let _ = session.abort_transaction().await;
        match error {
            CommitFailure::Contended => return Err(StoreError::Conflict),
            _ => tokio::time::sleep(RETRY_PAUSE).await,
        }
    }
}

async fn attempt(
    database: &Database,
    session: &mut ClientSession,
    group: &[Commit],
) -> Result<Vec<bool>, CommitFailure> {
    let mut plan = Plan::new(revisions(database, session, group).await?);
    let admitted = group
        .iter()
        .map(|commit| plan.admit(&commit.writes))
        .collect();
    for command in plan.commands() {
        check_reply(
            &database
                .run_raw_command(command)
                .session(&mut *session)
                .await?,
        )?;
    }
    loop {
        // Asking again cannot commit twice, whereas starting again could.
        match session.commit_transaction().await {
            Err(error) if is_unknown(&error) => tokio::time::sleep(RETRY_PAUSE).await,
            outcome => return Ok(outcome.map(|()| admitted)?),
        }
    }
}

fn is_unknown(error: &Error) -> bool {
    error.contains_label(UNKNOWN_TRANSACTION_COMMIT_RESULT)
}

async fn revisions(
    database: &Database,
    session: &mut ClientSession,
    group: &[Commit],
) -> Result<HashMap<Key, Revision>, Error> {
    #[derive(Deserialize)]
    struct Found {
        #[serde(rename = "_id")]
        key: Key,
        revision: i64,
    }
    let writes = group.iter().flat_map(|commit| &commit.writes);
    let ids: Vec<Document> = writes.map(|write| id_of(write.key())).collect();
    let records = database.collection::<Found>(RECORDS);
    let find = records
        .find(doc! { "_id": { "$in": ids } })
        .projection(doc! { "revision": 1 });
    let mut cursor = find
        .batch_size(i32::MAX.unsigned_abs())
        .session(&mut *session)
        .await?;
    cursor
        .stream(session)
        .map_ok(|found| (found.key, Revision(found.revision)))
        .try_collect()
        .await
}

/// A bulk command succeeds even where one of its writes fails.
fn check_reply(reply: &Document) -> Result<(), CommitFailure> {
    let Ok(errors) = reply.get_array("writeErrors") else {
        return Ok(());
    };
    match errors
        .first()
        .and_then(|error| error.as_document()?.get_i32("code").ok())
        .unwrap_or_default()
    {
        WRITE_CONFLICT | DUPLICATE_KEY => Err(CommitFailure::Contended),
        code => Err(CommitFailure::Failed(StoreError::Unavailable(format!(
            "a write failed with code {code}"
        )))),
    }
}
