//! A record as MongoDB holds it. A key is a subdocument, which sorts by partition and then by sort.

use countersign_core::storage::store::{Indexed, Key, Record, Revision};
use countersign_domain::time::Time;
use mongodb::bson::{DateTime, Document, RawDocumentBuf, doc, rawdoc};
use serde::Deserialize;

/// The names are prefixed so that a database can be shared: the expiry index deletes what it finds.
pub const RECORDS: &str = "countersign_records";
pub const LAYOUT: &str = "countersign_layout";

#[derive(Deserialize)]
pub struct Stored {
    #[serde(rename = "_id")]
    key: Key,
    revision: i64,
    format: u32,
    body: String,
    index: Option<Key>,
    expires_at: Option<DateTime>,
}

/// As much of a record as the index shows.
#[derive(Deserialize)]
pub struct Listed {
    #[serde(rename = "_id")]
    key: Key,
    index: Key,
}

pub fn id_of(key: &Key) -> Document {
    doc! { "partition": &key.partition, "sort": &key.sort }
}

pub fn raw_id_of(key: &Key) -> RawDocumentBuf {
    rawdoc! { "partition": key.partition.as_str(), "sort": key.sort.as_str() }
}

pub fn encode(record: &Record) -> RawDocumentBuf {
    let mut document = rawdoc! {
        "_id": raw_id_of(&record.key),
        "revision": record.revision.0,
        "format": i64::from(record.format),
    };
    if let Some(place) = &record.index {
        document.append("index", raw_id_of(place));
    }
    if let Some(at) = record.expires_at {
        document.append(
            "expires_at",
            DateTime::from_millis(at.micros().saturating_add(999) / 1000),
        );
    }
    document.append_ref("body", record.body.as_str());
    document
}

impl From<Stored> for Record {
    fn from(
        Stored {
            key,
            revision,
            format,
            body,
            index,
            expires_at,
        }: Stored,
    ) -> Self {
        let expires_at =
            expires_at.map(|at| Time::from_micros(at.timestamp_millis().saturating_mul(1000)));
        Self {
            key,
            revision: Revision(revision),
            format,
            body,
            index,
            expires_at,
        }
    }
}

impl From<Listed> for Indexed {
    fn from(Listed { key, index }: Listed) -> Self {
        Self {
            sort: index.sort,
            key,
        }
    }
}
