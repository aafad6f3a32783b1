//! The embedded store: one SQLite file in WAL mode, synced in full before a commit returns.

mod checkpoints;
mod file;
mod lineage;
mod recent;
mod scrub;
mod statements;
mod writer;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use checkpoints::Checkpoints;
use countersign_core::error::StoreError;
use countersign_core::storage::store::{
    Indexed, Key, Observer, Order, Range, Record, Revision, Store, Write, check_limits,
};
use countersign_domain::time::Time;
pub use file::copy;
use parking_lot::Mutex;
use recent::Recent;
use rusqlite::{Connection, OptionalExtension, Row, params};
use writer::Writer;

const COLUMNS: &str = "partition, sort, revision, format, body, list, position, expires_at";
/// A range this short is read in place, like a single record: handing it to a thread costs more.
const SHORT_RANGE: usize = 128;
const IDLE_READERS: usize = 32;

pub struct Sqlite {
    /// Shared with reads on other threads, which may outlast the store.
    open: Arc<Connections>,
    recent: Arc<Recent>,
}

/// Fields drop in order: the writer closes last, which folds the log into the file and lets go of the lock.
struct Connections {
    readers: Readers,
    writer: Writer,
    _file: Arc<File>,
}

struct Readers {
    path: PathBuf,
    idle: Mutex<Vec<Connection>>,
}

fn unavailable(error: impl std::fmt::Display) -> StoreError {
    StoreError::Unavailable(error.to_string())
}

fn record(row: &Row) -> rusqlite::Result<Record> {
    let (list, position): (Option<String>, Option<String>) = (row.get(5)?, row.get(6)?);
    Ok(Record {
        key: Key {
            partition: row.get(0)?,
            sort: row.get(1)?,
        },
        revision: Revision(row.get(2)?),
        format: row.get(3)?,
        body: row.get(4)?,
        index: list
            .zip(position)
            .map(|(list, position)| Key::new(list, position)),
        expires_at: row.get::<_, Option<i64>>(7)?.map(Time::from_micros),
    })
}

impl Readers {
    fn read<T>(
        &self,
        query: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, StoreError> {
        let idle = self.idle.lock().pop();
        let connection = idle
            .map_or_else(|| file::reader(&self.path), Ok)
            .map_err(unavailable)?;
        let found = query(&connection).map_err(unavailable);
        let mut idle = self.idle.lock();
        if idle.len() < IDLE_READERS {
            idle.push(connection);
        }
        found
    }
}

impl Sqlite {
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let file::Opened {
            writer,
            path,
            file,
            lineage,
            was_interrupted,
        } = file::open(path)?;
        let mut checkpoints = Checkpoints::new(&path, file.clone(), lineage, &writer);
        // The last server may have stopped between a deletion and its purge.
        if was_interrupted {
            checkpoints.purge_soon();
        }
        let (readers, recent) = (
            Readers {
                path,
                idle: Mutex::default(),
            },
            Arc::new(Recent::new()),
        );
        let writer = Writer::start(writer, checkpoints, recent.clone())?;
        Ok(Self {
            open: Arc::new(Connections {
                readers,
                writer,
                _file: file,
            }),
            recent,
        })
    }

    /// The rows where column `group` is the range's partition, in the order of column `order`.
    async fn rows<T: Send + 'static>(
        &self,
        columns: &str,
        (group, order): (&str, &str),
        range: &Range,
        item: fn(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>, StoreError> {
        let (beyond, direction) = match (range.order, &range.after) {
            (Order::Descending, Some(_)) => ("<", "DESC"),
            (Order::Descending, None) => (">", "DESC"),
            (Order::Ascending, _) => (">", "ASC"),
        };
        // A bound LIMIT would have the statement compiled again for each use.
        let sql = format!(
            "SELECT {columns} FROM records WHERE {group} = ?1 AND {order} {beyond} ?2 ORDER BY {order} {direction}"
        );
        let (
            open,
            Range {
                partition,
                after,
                limit,
                ..
            },
        ) = (self.open.clone(), range.clone());
        let read = move || {
            let values = params![partition, after.unwrap_or_default()];
            open.readers.read(|connection| {
                connection
                    .prepare_cached(&sql)?
                    .query_map(values, item)?
                    .take(limit)
                    .collect()
            })
        };
        if limit <= SHORT_RANGE {
            read()
        } else {
            tokio::task::spawn_blocking(read)
                .await
                .map_err(unavailable)?
        }
    }
}

#[async_trait]
impl Store for Sqlite {
    async fn get(&self, key: &Key) -> Result<Option<Record>, StoreError> {
        // Reads in place never wait, so a long run of them has to give way by itself.
        tokio::task::consume_budget().await;
        let read = |connection: &Connection| {
            let sql = format!("SELECT {COLUMNS} FROM records WHERE partition = ?1 AND sort = ?2");
            connection
                .prepare_cached(&sql)?
                .query_row([&key.partition, &key.sort], record)
                .optional()
        };
        self.recent.get_or(key, || self.open.readers.read(read))
    }

    async fn range(&self, range: &Range) -> Result<Vec<Record>, StoreError> {
        self.rows(COLUMNS, ("partition", "sort"), range, record)
            .await
    }

    async fn scan(&self, range: &Range) -> Result<Vec<Indexed>, StoreError> {
        let entry = |row: &Row| {
            Ok(Indexed {
                sort: row.get(0)?,
                key: Key {
                    partition: row.get(1)?,
                    sort: row.get(2)?,
                },
            })
        };
        self.rows(
            "position, partition, sort",
            ("list", "position"),
            range,
            entry,
        )
        .await
    }

    async fn commit(&self, writes: Vec<Write>) -> Result<(), StoreError> {
        check_limits(&writes)?;
        self.open.writer.commit(writes).await
    }

    fn purge(&self) {
        self.open.writer.purge();
    }

    fn feed(&self, observer: Arc<dyn Observer>) -> bool {
        self.open.writer.tell(observer);
        true
    }
}

#[cfg(test)]
mod tests {
    use countersign_core::clock::system_time;
    use countersign_core::storage::store::contract;
    use futures_util::FutureExt;

    use super::*;

    #[tokio::test(flavor = "multi_thread")]
    async fn sqlite_keeps_the_store_contract() {
        let folder = tempfile::tempdir().unwrap();
        contract::check(Arc::new(
            Sqlite::open(&folder.path().join("store.db")).unwrap(),
        ))
        .await;
    }

    #[test]
    fn the_file_alone_is_the_whole_store_though_a_read_was_under_way_as_it_closed() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("store.db");
        let runtime = tokio::runtime::Builder::new_current_thread()
            .max_blocking_threads(1)
            .build()
            .unwrap();
        runtime.block_on(async {
            let store = Sqlite::open(&path).unwrap();
            store
                .commit(vec![Record::link(Key::new("p", "s")).put()])
                .await
                .unwrap();
            store.range(&Range::first("p", 1)).await.unwrap();

            let (go_on, held) = std::sync::mpsc::channel::<()>();
            tokio::task::spawn_blocking(move || held.recv());
            assert!(
                store
                    .range(&Range::first("p", SHORT_RANGE + 1))
                    .now_or_never()
                    .is_none()
            );
            drop((store, go_on));
        });
        drop(runtime);
        assert!(!path.with_extension("db-wal").exists());
    }

    #[tokio::test]
    async fn expired_records_are_removed_and_others_stay() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("store.db");
        let later = system_time().after(std::time::Duration::from_secs(3600));
        let records = [("old", system_time()), ("new", later)]
            .map(|(sort, at)| Record::link(Key::new("p", sort)).expiring(at));
        Sqlite::open(&path)
            .unwrap()
            .commit(records.clone().map(Record::put).to_vec())
            .await
            .unwrap();

        let store = Sqlite::open(&path).unwrap();
        store
            .commit(vec![Record::link(Key::new("q", "after the sweep")).put()])
            .await
            .unwrap();
        assert_eq!(
            store.range(&Range::first("p", 10)).await.unwrap(),
            records[1..]
        );
    }
}
