//! Typed values in and out of the store's records.

use countersign_checks::json::text_of;
use countersign_domain::time::Time;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};
use crate::storage::store::{Expect, Key, Range, Record, Revision, Write};
use crate::storage::{Storage, record_keys};

/// The layout that this release writes, and the newest that it reads.
pub const FORMAT: u32 = 1;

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
    pub fn of(key: Key, value: &impl Serialize) -> Self {
        Self::of_text(key, text_of(value))
    }

    pub fn of_text(key: Key, body: String) -> Self {
        Self { key, revision: Revision::fresh(), format: FORMAT, body, index: None, expires_at: None }
    }

    /// A record whose key says all.
    pub fn link(key: Key) -> Self {
        Self::of_text(key, String::new())
    }

    pub fn listed(self, list: &str, position: impl Into<String>) -> Self {
        Self { index: Some(Key::new(list, position)), ..self }
    }

    pub fn expiring(self, at: Time) -> Self {
        Self { expires_at: Some(at), ..self }
    }

    pub fn put(self) -> Write {
        Write::Put(self, Expect::Anything)
    }

    pub fn put_if(self, expect: Expect) -> Write {
        Write::Put(self, expect)
    }

    pub fn read<T: DeserializeOwned>(&self) -> Result<Stored<T>> {
        let Key { partition, sort } = &self.key;
        if self.format > FORMAT {
            return Err(Error::Internal(format!(
                "record {partition} {sort} has format {}, and this release reads up to {FORMAT}; upgrade it",
                self.format
            )));
        }
        // serde's message could quote the work, so only its position is logged.
        let value = serde_json::from_str(&self.body).map_err(|error| {
            Error::Internal(format!("record {partition} {sort} is unreadable at byte {}", error.column()))
        })?;
        Ok(Stored { value, revision: self.revision })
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

    pub async fn load<T: DeserializeOwned>(&self, key: &Key) -> Result<Option<Stored<T>>> {
        self.store.get(key).await?.map(|record| record.read()).transpose()
    }

    pub async fn commit(&self, writes: Vec<Write>) -> Result<()> {
        Ok(self.store.commit(writes).await?)
    }

    /// Every record of a partition whose size is bounded.
    pub async fn load_all<T: DeserializeOwned>(&self, partition: String) -> Result<Vec<T>> {
        let mut range = Range::first(partition, 1000);
        let mut values = Vec::new();
        loop {
            let page = self.store.range(&range).await?;
            for record in &page {
                values.push(record.read()?.value);
            }
            match page.last() {
                Some(last) if page.len() == range.limit => range.after = Some(last.key.sort.clone()),
                _ => return Ok(values),
            }
        }
    }
}
