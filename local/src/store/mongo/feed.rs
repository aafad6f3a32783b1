//! The change stream. It resumes where it broke off, and where it cannot, it reports a gap.

use std::sync::Arc;
use std::time::Duration;

use countersign_core::storage::store::{Key, Observer, Record};
use mongodb::Collection;
use mongodb::bson::doc;
use mongodb::change_stream::ChangeStream;
use mongodb::change_stream::event::ResumeToken;
use mongodb::error::{Error, ErrorKind};
use parking_lot::RwLock;
use serde::Deserialize;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use super::READ_LIMIT;
use super::document::Stored;

/// The server answers at least this often, so a longer silence means a dead connection.
const HEARTBEAT: Duration = Duration::from_secs(1);
const REOPEN_PAUSE: Duration = Duration::from_millis(250);

type Observers = Arc<RwLock<Vec<Arc<dyn Observer>>>>;

pub struct Feed {
    observers: Observers,
    _task: AbortOnDropHandle<()>,
}

/// With neither field, it is the end of the stream: the collection was dropped.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Change {
    document_key: Option<DocumentKey>,
    full_document: Option<Stored>,
}

#[derive(Deserialize)]
struct DocumentKey {
    #[serde(rename = "_id")]
    key: Key,
}

impl Feed {
    /// The stream is open when this returns, so no later commit is missed.
    pub async fn start(records: Collection<Stored>) -> Result<Self, Error> {
        let (stream, observers) = (open(&records, None).await?, Observers::default());
        let task = tokio::spawn(run(records, stream, observers.clone()));
        Ok(Self {
            observers,
            _task: AbortOnDropHandle::new(task),
        })
    }

    pub fn tell(&self, observer: Arc<dyn Observer>) {
        self.observers.write().push(observer);
    }
}

async fn open(
    records: &Collection<Stored>,
    after: Option<ResumeToken>,
) -> Result<ChangeStream<Change>, Error> {
    // A put inserts or replaces. A check updates, or inserts a document with no revision.
    let pipeline = [
        doc! { "$match": { "$or": [
            { "operationType": { "$in": ["replace", "delete", "invalidate"] } },
            { "operationType": "insert", "fullDocument.revision": { "$exists": true } },
        ] } },
        doc! { "$project": { "documentKey": 1, "fullDocument": 1 } },
    ];
    let watch = records
        .watch()
        .pipeline(pipeline)
        .max_await_time(HEARTBEAT)
        .resume_after(after);
    Ok(watch.await?.with_type())
}

async fn run(records: Collection<Stored>, mut stream: ChangeStream<Change>, observers: Observers) {
    loop {
        let mut place = follow(stream, &observers).await;
        stream = loop {
            tokio::time::sleep(REOPEN_PAUSE).await;
            match timeout(READ_LIMIT, open(&records, place.clone())).await {
                Ok(Ok(stream)) => break stream,
                Ok(Err(error)) if !is_outage(&error) => place = None,
                _ => {}
            }
        };
        if place.is_none() {
            tracing::warn!("MongoDB's change stream could not resume; listeners read afresh");
            observers.read().iter().for_each(|observer| observer.gap());
        }
    }
}

/// Passes changes on until the stream breaks, and returns the place to resume from, if there is one.
async fn follow(mut stream: ChangeStream<Change>, observers: &Observers) -> Option<ResumeToken> {
    while stream.is_alive() {
        let place = stream.resume_token();
        match timeout(HEARTBEAT + READ_LIMIT, stream.next_if_any()).await {
            Ok(Ok(None)) => {}
            Ok(Ok(Some(Change {
                document_key,
                full_document,
            }))) => {
                let (key, record) = (document_key?.key, full_document.map(Record::from));
                observers
                    .read()
                    .iter()
                    .for_each(|observer| observer.changed(&key, record.as_ref()));
            }
            Ok(Err(error)) => return place.filter(|_| is_outage(&error)),
            Err(_) => return place,
        }
    }
    None
}

/// Whether the server was out of reach. Any other error could come again at the same place for ever.
fn is_outage(error: &Error) -> bool {
    matches!(
        *error.kind,
        ErrorKind::Io(_)
            | ErrorKind::ServerSelection { .. }
            | ErrorKind::ConnectionPoolCleared { .. }
    )
}
