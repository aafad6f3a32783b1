//! The shared store: one collection in a MongoDB replica set, which any number of servers may use.

mod abandoned;
mod connect;
mod document;
mod feed;
mod plan;
#[cfg(test)]
mod tests;
mod writer;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use countersign_core::error::StoreError;
use countersign_core::storage::store::{
    Indexed, Key, Observer, Order, Range, Record, Store, Write, check_limits,
};
use document::{Listed, Stored, id_of};
use feed::Feed;
use futures_util::TryStreamExt;
use mongodb::Collection;
use mongodb::bson::{Bson, Document, doc};
use serde::de::DeserializeOwned;
use writer::Writer;

/// The driver waits for ever on a server that has stopped answering, so every call has a limit.
const READ_LIMIT: Duration = Duration::from_secs(5);
const COMMIT_LIMIT: Duration = Duration::from_secs(10);

pub struct Mongo {
    records: Collection<Stored>,
    writer: Writer,
    feed: Feed,
}

/// Only the kind: the rest of a driver's error may quote a record.
fn unavailable(error: mongodb::error::Error) -> StoreError {
    StoreError::Unavailable(format!("{:.300}", error.kind.to_string()))
}

async fn within<T>(
    limit: Duration,
    call: impl Future<Output = Result<T, StoreError>>,
) -> Result<T, StoreError> {
    let silent =
        |_| StoreError::Unavailable(format!("MongoDB gave no answer in {} s", limit.as_secs()));
    tokio::time::timeout(limit, call).await.map_err(silent)?
}

impl Mongo {
    /// Also says where the store is, in words that hold no password.
    pub async fn open(uri: &str) -> anyhow::Result<(Self, String)> {
        let (database, location) = connect::open(uri).await?;
        let records = database.collection(document::RECORDS);
        let feed = Feed::start(records.clone()).await.map_err(|error| {
            anyhow::anyhow!(
                "cannot watch {location} ({}); give the user the role readWrite",
                error.kind
            )
        })?;
        Ok((
            Self {
                records,
                writer: Writer::start(database),
                feed,
            },
            location,
        ))
    }

    /// The documents whose key in `field` falls in `range`.
    async fn page<T: DeserializeOwned + Send + Sync>(
        &self,
        field: &str,
        range: &Range,
        projection: Option<Document>,
    ) -> Result<Vec<T>, StoreError> {
        // To MongoDB a limit of 0 is none.
        if range.limit == 0 {
            return Ok(Vec::new());
        }
        let after = range.after.as_deref().map(Bson::from);
        let (low, high, direction) = match range.order {
            Order::Ascending => (after.unwrap_or(Bson::MinKey), Bson::MaxKey, 1),
            Order::Descending => (Bson::MinKey, after.unwrap_or(Bson::MaxKey), -1),
        };
        let bound = |sort: Bson| doc! { "partition": &range.partition, "sort": sort };
        let records = self.records.clone_with_type::<T>();
        let limit = i32::try_from(range.limit).unwrap_or(i32::MAX);
        let find = records
            .find(doc! { field: { "$gt": bound(low), "$lt": bound(high) } })
            .sort(doc! { field: direction })
            .projection(projection.unwrap_or_default())
            .limit(limit.into())
            // With room to spare, the first batch also ends the cursor.
            .batch_size(limit.saturating_add(1).unsigned_abs());
        let read = async {
            find.await
                .map_err(unavailable)?
                .try_collect()
                .await
                .map_err(unavailable)
        };
        within(READ_LIMIT, read).await
    }
}

#[async_trait]
impl Store for Mongo {
    async fn get(&self, key: &Key) -> Result<Option<Record>, StoreError> {
        let find = self.records.find_one(doc! { "_id": id_of(key) });
        let found = within(READ_LIMIT, async { find.await.map_err(unavailable) }).await?;
        Ok(found.map(Record::from))
    }

    async fn range(&self, range: &Range) -> Result<Vec<Record>, StoreError> {
        let page = self.page::<Stored>("_id", range, None).await?;
        Ok(page.into_iter().map(Record::from).collect())
    }

    async fn scan(&self, range: &Range) -> Result<Vec<Indexed>, StoreError> {
        let page = self
            .page::<Listed>("index", range, Some(doc! { "index": 1 }))
            .await?;
        Ok(page.into_iter().map(Indexed::from).collect())
    }

    async fn commit(&self, writes: Vec<Write>) -> Result<(), StoreError> {
        check_limits(&writes)?;
        within(COMMIT_LIMIT, self.writer.commit(writes)).await
    }

    fn feed(&self, observer: Arc<dyn Observer>) -> bool {
        self.feed.tell(observer);
        true
    }
}
