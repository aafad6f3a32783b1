//! Backs off an effect that this release cannot read.
//!
//! A newer release may be able to run it, so its body is never rewritten. Its due time and its count of
//! failures are kept in its index position alone.

use countersign_domain::time::Time;

use super::{Lane, Retry, position};
use crate::storage::store::{Expect, Record, Revision, Write};

const FAILURES_MARK: &str = "/unreadable-";

pub fn failures(record: &Record) -> u32 {
    let count = record
        .index
        .as_ref()
        .and_then(|index| index.sort.rsplit_once(FAILURES_MARK));
    count.and_then(|(_, count)| count.parse().ok()).unwrap_or(0)
}

/// The write that records one more failure of the effect in `record`, which is listed in `lane`.
pub fn failed(now: Time, record: Record, lane: Lane, failures_before_parking: u32) -> Write {
    let retry = Retry::after(now, failures(&record), failures_before_parking);
    let lane = if retry.parked { Lane::Parked } else { lane };
    relisted(record, lane, retry.due, retry.failures)
}

pub fn relisted(record: Record, lane: Lane, due: Time, failures: u32) -> Write {
    let position = format!("{}{FAILURES_MARK}{failures}", position(due, &record.key));
    let unchanged = Expect::Revision(record.revision);
    Record {
        revision: Revision::fresh(),
        ..record
    }
    .listed(lane.list(), position)
    .put_if(unchanged)
}
