//! Turns a group of commits into the few bulk commands that make them.
//!
//! MongoDB's transactions conflict only on what they write. So a key that is merely checked is written
//! too, in a way that leaves no trace, and then whatever a commit relied on holds until it is durable.

use std::collections::{BTreeMap, HashMap};

use countersign_core::storage::store::{Key, Record, Revision, Write};
use mongodb::bson::{RawArrayBuf, RawDocumentBuf, rawdoc};

use super::document::{RECORDS, encode, raw_id_of};

pub struct Plan<'a> {
    /// The revisions that the transaction found.
    found: HashMap<Key, Revision>,
    /// Sorted, so that rival transactions meet at their first shared key and one of them gets through.
    fates: BTreeMap<&'a Key, Fate<'a>>,
}

#[derive(Clone, Copy)]
enum Fate<'a> {
    Put(&'a Record),
    Deleted,
    Checked,
}

impl<'a> Plan<'a> {
    pub fn new(found: HashMap<Key, Revision>) -> Self {
        Self {
            found,
            fates: BTreeMap::new(),
        }
    }

    /// Adds a commit, if its preconditions hold after those added before it.
    pub fn admit(&mut self, writes: &'a [Write]) -> bool {
        if !writes
            .iter()
            .all(|write| write.expect().admits(self.revision(write.key())))
        {
            return false;
        }
        for write in writes {
            let fate = self.fates.entry(write.key()).or_insert(Fate::Checked);
            match write {
                Write::Put(record, _) => *fate = Fate::Put(record),
                Write::Delete(..) => *fate = Fate::Deleted,
                Write::Check(..) => {}
            }
        }
        true
    }

    fn revision(&self, key: &Key) -> Option<Revision> {
        match self.fates.get(key) {
            Some(Fate::Put(record)) => Some(record.revision),
            Some(Fate::Deleted) => None,
            Some(Fate::Checked) | None => self.found.get(key).copied(),
        }
    }

    /// At most three, to be run in order.
    pub fn commands(&self) -> Vec<RawDocumentBuf> {
        let [mut updates, mut inserts, mut deletes] = [const { Vec::new() }; 3];
        for (&key, &fate) in &self.fates {
            let id = || rawdoc! { "_id": raw_id_of(key) };
            match (fate, self.found.contains_key(key)) {
                (Fate::Put(record), true) => {
                    updates.push(rawdoc! { "q": id(), "u": encode(record) })
                }
                (Fate::Put(record), false) => inserts.push(encode(record)),
                (Fate::Deleted, true) => deletes.push(rawdoc! { "q": id(), "limit": 1 }),
                (Fate::Checked, true) => {
                    updates.push(rawdoc! { "q": id(), "u": { "$inc": { "checks": 1 } } })
                }
                (Fate::Checked | Fate::Deleted, false) => {
                    inserts.push(id());
                    deletes.push(rawdoc! { "q": id(), "limit": 1 });
                }
            }
        }
        [("update", "updates", updates), ("insert", "documents", inserts), ("delete", "deletes", deletes)]
            .into_iter()
            .filter(|(_, _, items)| !items.is_empty())
            .map(|(command, field, items)| rawdoc! { command: RECORDS, field: RawArrayBuf::from_iter(items) })
            .collect()
    }
}
