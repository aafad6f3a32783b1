//! Large values live outside their record, written once, so that a conflict retries only a small head.

use countersign_checks::json::Json;
use countersign_domain::payload::{Blob, Payload, Payloads};
use futures_util::future::try_join_all;
use futures_util::{StreamExt, TryStreamExt, stream};

use crate::clock::fresh_id;
use crate::error::{Error, Result, StoreError};
use crate::storage::store::{Key, Record, Write};
use crate::storage::{Storage, record_keys};

const INLINE_BYTES: usize = 4096;
/// Once a record holds this much in place, even small values go outside.
const INLINE_TOTAL_BYTES: usize = 32 * 1024;
/// A value this small stays in its record, since a blob reference would be about as large.
const NEVER_MOVED_BYTES: usize = 128;
const CHUNK_BYTES: usize = 384_000;

pub(crate) fn too_large(record: &mut impl Payloads) -> impl Iterator<Item = (&mut Payload, Json)> {
    let mut total = 0;
    record.payloads().into_iter().filter_map(move |payload| {
        let json = payload.json()?.clone();
        let fits = json.size() <= INLINE_BYTES && total + json.size() <= INLINE_TOTAL_BYTES;
        let stays = fits || json.size() <= NEVER_MOVED_BYTES;
        total += if stays { json.size() } else { 0 };
        (!stays).then_some((payload, json))
    })
}

pub(crate) fn write(json: &Json) -> (Blob, Vec<Write>) {
    let (id, mut rest, mut writes) = (fresh_id(), json.text(), Vec::new());
    while !rest.is_empty() {
        let (chunk, after) = rest.split_at(rest.floor_char_boundary(CHUNK_BYTES));
        writes.push(Record::of_text(record_keys::chunk(&id, writes.len()), chunk.to_owned()).put());
        rest = after;
    }
    (
        Blob {
            id,
            chunks: writes.len(),
            bytes: json.size(),
        },
        writes,
    )
}

pub(crate) fn chunks(blob: &Blob) -> impl Iterator<Item = Key> {
    (0..blob.chunks).map(|number| record_keys::chunk(&blob.id, number))
}

/// Moves out the large values of a new record, whose commit nobody else contends for and can carry them.
pub fn spill(record: &mut impl Payloads) -> Vec<Write> {
    let mut writes = Vec::new();
    for (payload, json) in too_large(record) {
        let (blob, chunks) = write(&json);
        *payload = Payload::Blob(blob);
        writes.extend(chunks);
    }
    writes
}

/// The keys of the blobs that `record` refers to.
pub fn keys_of(record: &mut impl Payloads) -> Vec<Key> {
    record
        .payloads()
        .iter()
        .filter_map(|payload| payload.blob())
        .flat_map(chunks)
        .collect()
}

impl Storage {
    /// The value of `payload`. A blob that is gone is a conflict: its record has changed since it was read.
    pub(crate) async fn fetch(&self, payload: &Payload) -> Result<Json> {
        let blob = match payload {
            Payload::Inline(json) => return Ok(json.clone()),
            Payload::Blob(blob) => blob,
        };
        let keys: Vec<Key> = chunks(blob).collect();
        let chunks = try_join_all(keys.iter().map(|key| self.store.get(key))).await?;
        let text: Option<String> = chunks.into_iter().map(|chunk| Some(chunk?.body)).collect();
        Json::from_text(text.ok_or(StoreError::Conflict)?)
            .map_err(|_| Error::Internal(format!("blob {} is unreadable", blob.id)))
    }

    /// Puts the values of `payloads` in place, for reading.
    pub(crate) async fn hydrate(&self, mut payloads: Vec<&mut Payload>) -> Result<()> {
        payloads.retain(|payload| payload.blob().is_some());
        if payloads.is_empty() {
            return Ok(());
        }
        let fetches: Vec<_> = payloads.iter().map(|payload| self.fetch(payload)).collect();
        let values: Vec<Json> = stream::iter(fetches).buffered(16).try_collect().await?;
        payloads
            .into_iter()
            .zip(values)
            .for_each(|(payload, json)| *payload = Payload::Inline(json));
        Ok(())
    }
}
