//! Effects that kept failing: the operator's view of them, and the ways that they come back.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use countersign_checks::json::{Json, Node, sha256_hex};
use countersign_domain::agent::{OperatorRight, ReadAllRight};
use countersign_domain::refusal::Refusal;
use countersign_domain::time::Time;
use futures_util::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;
use serde::Serialize;
use utoipa::ToSchema;

use crate::effects::{Effect, Lane, Task, due_at, unreadable};
use crate::error::Result;
use crate::storage::Storage;
use crate::storage::paging::{Encoded, PageOf, PageSource, Paging};
use crate::storage::retry::retry;
use crate::storage::store::{Expect, Key, Order, Range, Record, Write};

/// The least time between two searches for a working destination's parked effects.
const REVIVED_EVERY: Duration = Duration::from_secs(60);
/// `revive` stops collecting parked effects at this many, so that it ends in time.
const RETRIED_AT_ONCE: usize = 5000;
const LARGEST_BACKLOG_COUNT: usize = 10_000;

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct ParkedEffect {
    effect_id: String,
    /// `webhook`, `nats`, `judge`, `unreadable`, or one of the service's own steps.
    kind: String,
    destination: Option<String>,
    failures: u32,
    last_error: Option<String>,
    /// When it is next tried by itself.
    due: Time,
}

/// How far behind a lane is.
#[derive(Debug, Clone, Copy)]
pub struct Backlog {
    /// Effects that are due, up to 10,000. Every parked effect counts.
    pub count: usize,
    /// How long ago the oldest fell due.
    pub age: Duration,
}

/// The effects that kept failing.
pub struct Parking {
    pub(crate) storage: Arc<Storage>,
    pub(crate) revivals: Revivals,
}

/// When each destination's parked effects were last looked for.
#[derive(Default)]
pub struct Revivals(Mutex<HashMap<String, Instant>>);

/// Ends a parked effect's position, so that the index alone tells its destination.
pub(crate) fn suffix(destination: &str) -> String {
    format!("/{:.16}", sha256_hex(destination.as_bytes()))
}

fn id_of(key: &Key) -> String {
    format!("{}/{}", key.partition, key.sort).replace('/', ".")
}

fn key_of(id: &str) -> Option<Key> {
    let (partition, sort) = id
        .rsplit_once('.')
        .filter(|(partition, sort)| !partition.is_empty() && !sort.is_empty())?;
    Some(Key::new(partition.replace('.', "/"), sort))
}

impl ParkedEffect {
    fn of(record: &Record, due: Time) -> Self {
        let effect_id = id_of(&record.key);
        let effect = match record.read::<Effect>() {
            Ok(stored) => stored.value,
            Err(error) => {
                let (failures, last_error) =
                    (unreadable::failures(record), Some(error.to_string()));
                return Self {
                    effect_id,
                    kind: "unreadable".into(),
                    destination: None,
                    failures,
                    last_error,
                    due,
                };
            }
        };
        let task = Json::of(&effect.task);
        let kind = match (effect.task, task.tree()) {
            (Task::OutboundCall { kind, .. }, _) => kind,
            (_, Node::Object(variant)) => variant.iter().map(|(name, _)| &**name).collect(),
            _ => String::new(),
        };
        let Effect {
            destination,
            failures,
            last_error,
            ..
        } = effect;
        Self {
            effect_id,
            kind,
            destination,
            failures,
            last_error,
            due,
        }
    }
}

impl Parking {
    /// The record at `key` and its due time, if it is a parked effect.
    async fn parked(&self, key: &Key) -> Result<Option<(Record, Time)>> {
        let Some(record) = self.storage.store.get(key).await? else {
            return Ok(None);
        };
        let due = Lane::of(&record)
            .filter(|(lane, _)| *lane == Lane::Parked)
            .map(|(_, due)| due);
        Ok(due.map(|due| (record, due)))
    }

    pub async fn parked_effects(
        &self,
        _: ReadAllRight,
        paging: &Paging,
    ) -> Result<PageOf<ParkedEffect>> {
        self.storage
            .page(
                &[PageSource::Index(Lane::Parked.list(), Order::Ascending)],
                paging,
                |_, entry| async move {
                    Ok(self
                        .parked(&entry.key)
                        .await?
                        .map(|(record, due)| Encoded::of(&ParkedEffect::of(&record, due))))
                },
            )
            .await
    }

    /// It keeps its failures, so one more parks it again.
    async fn unpark(&self, key: &Key) -> Result<bool> {
        retry(|| async {
            let Some((record, _)) = self.parked(key).await? else {
                return Ok(false);
            };
            let write = match record.read::<Effect>() {
                Ok(stored) => {
                    let unchanged = stored.unchanged();
                    Effect {
                        due: self.storage.now(),
                        parked: false,
                        ..stored.value
                    }
                    .record_at(key.clone())
                    .put_if(unchanged)
                }
                Err(_) => {
                    let failures = unreadable::failures(&record);
                    unreadable::relisted(record, Lane::Internal, self.storage.now(), failures)
                }
            };
            self.storage.commit(vec![write]).await.map(|()| true)
        })
        .await
    }

    pub async fn retry_parked(&self, _: OperatorRight, id: &str) -> Result<usize> {
        match key_of(id) {
            Some(key) if self.unpark(&key).await? => Ok(1),
            _ => Err(Refusal::not_found("parked effect", id).into()),
        }
    }

    /// Says how many were tried again.
    pub async fn retry_all_parked(&self, _: OperatorRight) -> Result<usize> {
        self.revive(None).await
    }

    /// Tries again what is parked for `destination`, or for any, and says how many that was.
    pub(crate) async fn revive(&self, destination: Option<&str>) -> Result<usize> {
        let suffix = destination.map(suffix).unwrap_or_default();
        let (mut range, mut keys) = (Range::first(Lane::Parked.list(), 500), Vec::new());
        loop {
            let page = self.storage.store.scan(&range).await?;
            range.after = page
                .last()
                .filter(|_| page.len() == range.limit)
                .map(|entry| entry.sort.clone());
            keys.extend(
                page.into_iter()
                    .filter(|entry| entry.sort.ends_with(&suffix))
                    .map(|entry| entry.key),
            );
            if range.after.is_none() || keys.len() >= RETRIED_AT_ONCE {
                break;
            }
        }
        let revived = stream::iter(keys)
            .map(|key| async move { self.unpark(&key).await })
            .buffer_unordered(32);
        revived
            .try_fold(0, |count, revived| async move {
                Ok(count + usize::from(revived))
            })
            .await
    }

    /// A call to `destination` has worked.
    pub(crate) async fn on_call_succeeded(&self, destination: &str) {
        {
            let mut looked = self.revivals.0.lock();
            if looked
                .get(destination)
                .is_some_and(|at| at.elapsed() < REVIVED_EVERY)
            {
                return;
            }
            looked.insert(destination.into(), Instant::now());
        }
        if let Err(error) = self.revive(Some(destination)).await {
            tracing::warn!(%error, "parked effects are left to their hourly try");
        }
    }

    /// Clears the rate limit, so the next success at `destination` retries its parked effects.
    pub(crate) fn on_call_failed(&self, destination: &str) {
        self.revivals.0.lock().remove(destination);
    }

    /// Gives up a call. The service's own steps cannot be given up, since verdicts and credits rest on them.
    pub async fn drop_parked(&self, _: OperatorRight, id: &str) -> Result<()> {
        let missing = || Refusal::not_found("parked effect", id);
        let key = key_of(id).ok_or_else(missing)?;
        retry(|| async {
            let (record, _) = self.parked(&key).await?.ok_or_else(missing)?;
            if !record.read::<Effect>().is_ok_and(|effect| matches!(effect.value.task, Task::OutboundCall { .. })) {
                let detail = "this is one of the service's own steps, and cannot be dropped; mend its cause and retry it";
                return Err(Refusal::conflict("effect_needed", detail).into());
            }
            self.storage.commit(vec![Write::Delete(key.clone(), Expect::Revision(record.revision))]).await
        })
        .await
    }

    pub async fn backlog(&self, lane: Lane) -> Result<Backlog> {
        let (mut range, mut due, now) = (
            Range::first(lane.list(), 16),
            Vec::new(),
            self.storage.now(),
        );
        loop {
            let page = self.storage.store.scan(&range).await?;
            let times = page.iter().filter_map(|entry| due_at(&entry.sort));
            let times: Vec<Time> = times
                .filter(|at| lane == Lane::Parked || *at <= now)
                .collect();
            due.extend(&times);
            if times.len() < range.limit || due.len() >= LARGEST_BACKLOG_COUNT {
                let age = due
                    .first()
                    .map_or(Duration::ZERO, |oldest: &Time| oldest.until(now));
                return Ok(Backlog {
                    count: due.len().min(LARGEST_BACKLOG_COUNT),
                    age,
                });
            }
            (range.after, range.limit) = (page.last().map(|entry| entry.sort.clone()), 1000);
        }
    }
}
