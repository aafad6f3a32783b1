//! Typed values in and out of the store's records.

use countersign_checks::json::text_of;
use countersign_domain::time::Time;

use crate::error::{Error, Result};
use crate::storage::store::{Expect, Key, Range, Record, Revision, Write};
use crate::storage::versions::RecordKind;
use crate::storage::{Storage, record_keys};

/// A value, and the revision of the record that it was read from.
#[derive(Debug, Clone)]
pub struct Stored<T> {
    pub value: T,
    pub revision: Revision,
}

impl<T> Stored<T> {
    pub fn unchanged(&self) -> Expect {
        Expect::Revision(self.revision)
    }
}

/// That a record is still as it was read, or still absent.
pub fn unchanged<T>(read: &Option<Stored<T>>) -> Expect {
    read.as_ref().map(|stored| stored.revision).into()
}

impl Record {
    pub fn of<T: RecordKind>(key: Key, value: &T) -> Self {
        Self {
            format: T::VERSION,
            ..Self::of_text(key, text_of(value))
        }
    }

    pub fn of_text(key: Key, body: String) -> Self {
        Self {
            key,
            revision: Revision::fresh(),
            format: 1,
            body,
            index: None,
            expires_at: None,
        }
    }

    /// A record whose key says all.
    pub fn link(key: Key) -> Self {
        Self::of_text(key, String::new())
    }

    pub fn listed(self, list: &str, position: impl Into<String>) -> Self {
        Self {
            index: Some(Key::new(list, position)),
            ..self
        }
    }

    pub fn expiring(self, at: Time) -> Self {
        Self {
            expires_at: Some(at),
            ..self
        }
    }

    pub fn put(self) -> Write {
        Write::Put(self, Expect::Anything)
    }

    pub fn put_if(self, expect: Expect) -> Write {
        Write::Put(self, expect)
    }

    pub fn read<T: RecordKind>(&self) -> Result<Stored<T>> {
        Ok(Stored {
            value: self.upgraded()?,
            revision: self.revision,
        })
    }
}

/// Leaves an unreadable record out of a list, so that it harms only itself.
pub(crate) fn unless_unreadable<T>(outcome: Result<Option<T>>) -> Result<Option<T>> {
    match outcome {
        Err(Error::Unreadable(error)) => {
            tracing::error!(%error, "a record is left out");
            Ok(None)
        }
        outcome => outcome,
    }
}

pub fn delete(key: Key) -> Write {
    Write::Delete(key, Expect::Anything)
}

impl Storage {
    /// Fails if the store cannot be read.
    pub async fn check_health(&self) -> Result<()> {
        self.store.get(&record_keys::health()).await?;
        Ok(())
    }

    pub async fn load<T: RecordKind>(&self, key: &Key) -> Result<Option<Stored<T>>> {
        self.store
            .get(key)
            .await?
            .map(|record| record.read())
            .transpose()
    }

    pub async fn commit(&self, writes: Vec<Write>) -> Result<()> {
        Ok(self.store.commit(writes).await?)
    }

    /// Every value of a partition whose size is bounded.
    pub async fn load_all<T: RecordKind>(&self, partition: String) -> Result<Vec<T>> {
        self.all_records(partition)
            .await?
            .iter()
            .map(|record| Ok(record.read()?.value))
            .collect()
    }

    /// As [`Self::load_all`], for values that are independent: one that cannot be read is left out.
    pub async fn load_readable<T: RecordKind>(&self, partition: String) -> Result<Vec<T>> {
        let records = self.all_records(partition).await?;
        let read =
            |record: &Record| unless_unreadable(record.read().map(|stored| Some(stored.value)));
        records
            .iter()
            .map(read)
            .filter_map(Result::transpose)
            .collect()
    }

    async fn all_records(&self, partition: String) -> Result<Vec<Record>> {
        let mut range = Range::first(partition, 1000);
        let mut records = Vec::new();
        loop {
            let page = self.store.range(&range).await?;
            range.after = page
                .last()
                .filter(|_| page.len() == range.limit)
                .map(|last| last.key.sort.clone());
            records.extend(page);
            if range.after.is_none() {
                return Ok(records);
            }
        }
    }
}
