//! The records that were lately used. One process owns the file, so only its writer can outdate them.
//!
//! A commit empties the page cache of every other connection, so under load each read would start cold.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use countersign_core::error::StoreError;
use countersign_core::storage::store::{Expect, Key, Record, Write};
use parking_lot::Mutex;
use quick_cache::Weighter;
use quick_cache::sync::{Cache, GuardResult};

const BYTES: u64 = 8 << 20;
/// What an entry takes besides its text.
const BYTES_PER_ENTRY: usize = 400;
/// A larger one would push out many that are read more often.
const LARGEST_BODY: usize = 64 << 10;

pub struct Recent {
    /// `None` says that there is no such record.
    records: Cache<Key, Option<Record>, Size>,
    /// The hashes of the keys that are being written.
    changing: Mutex<HashSet<u64>>,
    hasher: RandomState,
}

#[derive(Clone)]
struct Size;

impl Weighter<Key, Option<Record>> for Size {
    fn weight(&self, key: &Key, record: &Option<Record>) -> u64 {
        let body = record.as_ref().map_or(0, |record| record.body.capacity());
        (BYTES_PER_ENTRY + 2 * (key.partition.len() + key.sort.len()) + body) as u64
    }
}

/// One that expires is swept from the file with no commit to tell of it.
fn can_be_kept(record: &Record) -> bool {
    record.expires_at.is_none() && record.body.len() <= LARGEST_BODY
}

impl Recent {
    pub fn new() -> Self {
        Self {
            records: Cache::with_weighter(4096, BYTES, Size),
            changing: Mutex::default(),
            hasher: RandomState::new(),
        }
    }

    pub fn get_or(
        &self,
        key: &Key,
        read: impl FnOnce() -> Result<Option<Record>, StoreError>,
    ) -> Result<Option<Record>, StoreError> {
        match self.records.get_value_or_guard(key, Some(Duration::ZERO)) {
            GuardResult::Value(found) => Ok(found),
            GuardResult::Guard(place)
                if !self.changing.lock().contains(&self.hasher.hash_one(key)) =>
            {
                let found = read()?;
                if found.as_ref().is_none_or(can_be_kept) {
                    // A commit that has begun since has taken the place away, and then this does nothing.
                    let _ = place.insert(found.clone());
                }
                Ok(found)
            }
            _ => read(),
        }
    }

    /// Until [`Self::end`], these are read from the file. A range may show their commit at any moment,
    /// and whoever has seen it must not then get an older record from here.
    pub fn begin<'a>(&self, writes: impl Iterator<Item = &'a Write> + Clone) {
        let keys = writes
            .filter(|write| !matches!(write, Write::Check(..)))
            .map(Write::key);
        self.changing
            .lock()
            .extend(keys.clone().map(|key| self.hasher.hash_one(key)));
        keys.for_each(|key| drop(self.records.remove(key)));
    }

    /// Takes in the writes that were made, in their order. A record with a precondition is one that gets read.
    pub fn end<'a>(&self, made: impl Iterator<Item = &'a Write>) {
        let mut latest = HashMap::new();
        for write in made {
            match write {
                Write::Put(record, expect)
                    if *expect != Expect::Anything && can_be_kept(record) =>
                {
                    latest.insert(&record.key, record);
                }
                Write::Put(..) | Write::Delete(..) => drop(latest.remove(write.key())),
                Write::Check(..) => {}
            }
        }
        latest
            .into_iter()
            .for_each(|(key, record)| self.records.insert(key.clone(), Some(record.clone())));
        self.changing.lock().clear();
    }
}

#[cfg(test)]
mod tests {
    use countersign_core::storage::records::delete;

    use super::*;

    #[test]
    fn a_read_is_never_older_than_the_file() {
        let key = Key::new("p", "s");
        let [old, new] = ["old", "new"].map(|body| Record::of_text(key.clone(), body.into()));
        let conditional = |record: &Record| record.clone().put_if(Expect::Revision(old.revision));
        for (writes, stored) in [
            (vec![new.clone().put()], Some(new.clone())),
            (vec![conditional(&new)], Some(new.clone())),
            (vec![conditional(&old), delete(key.clone())], None),
        ] {
            let recent = Recent::new();
            let read = |in_the_file: Option<&Record>| {
                recent.get_or(&key, || Ok(in_the_file.cloned())).unwrap()
            };
            let overtaken = || {
                recent.begin(writes.iter());
                Ok(Some(old.clone()))
            };
            recent.get_or(&key, overtaken).unwrap();
            assert_eq!(read(Some(&old)), Some(old.clone()));
            assert_eq!(read(stored.as_ref()), stored, "{writes:?}");
            recent.end(writes.iter());
            assert_eq!(read(stored.as_ref()), stored, "{writes:?}");
        }
    }
}
