//! Folding the log into the file. Left to the writer, that would hold up every commit until it is synced.

use std::path::{Path, PathBuf};
use std::thread::JoinHandle;

use rusqlite::Connection;

/// 20 MB of log.
const PAGES_PER_CHECKPOINT: i64 = 5000;

pub struct Checkpoints {
    path: PathBuf,
    under_way: Option<JoinHandle<rusqlite::Result<()>>>,
}

fn checkpoint(connection: &Connection) -> rusqlite::Result<()> {
    connection.query_row("PRAGMA wal_checkpoint(PASSIVE)", [], |_| Ok(()))
}

/// How many pages of the log are not yet in the file.
fn pages_to_fold(connection: &Connection) -> rusqlite::Result<i64> {
    let mut statement = connection.prepare_cached("PRAGMA wal_checkpoint(NOOP)")?;
    statement.query_row([], |row| Ok(row.get::<_, i64>(1)? - row.get::<_, i64>(2)?))
}

impl Checkpoints {
    pub fn new(path: &Path) -> Self {
        Self { path: path.into(), under_way: None }
    }

    /// For the writer to call between transactions. One that fails loses nothing: the log keeps it all.
    pub fn after_a_transaction(&mut self, writer: &Connection) {
        if self.under_way.take_if(|thread| thread.is_finished()).is_some() {
            // The log starts over only when none of it is left, so the writer does what came meanwhile.
            let _ = checkpoint(writer);
        } else if self.under_way.is_none()
            && pages_to_fold(writer).is_ok_and(|pages| pages >= PAGES_PER_CHECKPOINT)
        {
            let path = self.path.clone();
            let bulk = move || checkpoint(&super::file::durable(&path)?);
            self.under_way = std::thread::Builder::new().name("checkpoint".into()).spawn(bulk).ok();
        }
    }
}

impl Drop for Checkpoints {
    fn drop(&mut self) {
        let _ = self.under_way.take().map(JoinHandle::join);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_is_folded_once_it_is_long_and_then_starts_over() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("store.db");
        let (writer, _lock) = super::super::file::open(&path).unwrap();
        writer.execute_batch("CREATE TABLE filler (bytes)").unwrap();
        let mut checkpoints = Checkpoints::new(&path);
        let mut write_pages = |pages: i64| {
            writer.execute("INSERT INTO filler VALUES (zeroblob(?1))", [pages * 4096]).unwrap();
            checkpoints.after_a_transaction(&writer);
            while checkpoints.under_way.as_ref().is_some_and(|thread| !thread.is_finished()) {
                std::thread::yield_now();
            }
            pages_to_fold(&writer).unwrap()
        };
        let log_size = || std::fs::metadata(path.with_extension("db-wal")).unwrap().len();

        assert!(write_pages(PAGES_PER_CHECKPOINT / 2) >= PAGES_PER_CHECKPOINT / 2);
        assert_eq!(write_pages(PAGES_PER_CHECKPOINT / 2), 0);
        let longest = log_size();
        write_pages(PAGES_PER_CHECKPOINT / 2);
        assert_eq!(log_size(), longest);
    }
}
