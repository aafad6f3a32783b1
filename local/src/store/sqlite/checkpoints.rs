//! Folding the log into the file. Left to the writer, that would hold up every commit until it is synced.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::JoinHandle;

use rusqlite::Connection;

/// 40 MB of log. A large store waits for twice that, since its pages are further apart and cost more to write.
const PAGES_PER_CHECKPOINT: i64 = 10_000;
/// Each folds what was committed during the one before, so that little is left for the writer.
const PASSES: usize = 2;

pub struct Checkpoints {
    path: PathBuf,
    file: Arc<File>,
    under_way: Option<JoinHandle<anyhow::Result<()>>>,
}

fn checkpoint(connection: &Connection) -> rusqlite::Result<()> {
    connection.query_row("PRAGMA wal_checkpoint(PASSIVE)", [], |_| Ok(()))
}

/// SQLite syncs the file only when it folds the log to its end, which under load only the writer does.
fn fold_and_sync(path: &Path, file: &File) -> anyhow::Result<()> {
    let connection = super::file::durable(path)?;
    for _ in 0..PASSES {
        checkpoint(&connection)?;
        // Linux tells every descriptor of a failed write. Elsewhere this might keep one from SQLite.
        if cfg!(target_os = "linux") {
            file.sync_data()?;
        }
    }
    Ok(())
}

/// How many pages of the log are not yet in the file.
fn pages_to_fold(connection: &Connection) -> rusqlite::Result<i64> {
    let mut statement = connection.prepare_cached("PRAGMA wal_checkpoint(NOOP)")?;
    statement.query_row([], |row| Ok(row.get::<_, i64>(1)? - row.get::<_, i64>(2)?))
}

fn is_due(connection: &Connection) -> bool {
    let pages = pages_to_fold(connection).unwrap_or(0);
    pages >= PAGES_PER_CHECKPOINT && (pages >= 2 * PAGES_PER_CHECKPOINT || !super::file::is_large(connection))
}

impl Checkpoints {
    /// `file` is the store's. It must outlast every connection: closing it lets go of their locks.
    pub fn new(path: &Path, file: Arc<File>) -> Self {
        Self { path: path.into(), file, under_way: None }
    }

    /// For the writer to call between transactions. One that fails loses nothing: the log keeps it all.
    pub fn after_a_transaction(&mut self, writer: &Connection) {
        if self.under_way.take_if(|thread| thread.is_finished()).is_some() {
            // The log starts over only when none of it is left, so the writer does what came meanwhile.
            let _ = checkpoint(writer);
        } else if self.under_way.is_none() && is_due(writer) {
            let (path, file) = (self.path.clone(), self.file.clone());
            let bulk = move || fold_and_sync(&path, &file);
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
    use std::io::{Seek, SeekFrom, Write};

    use super::super::file;
    use super::*;

    /// A store that is mostly a hole. With no page count in its header, SQLite goes by the file's length.
    fn store_of(bytes: u64, path: &Path) -> Connection {
        drop(file::open(path).unwrap());
        let mut raw = File::options().write(true).open(path).unwrap();
        raw.set_len(bytes).unwrap();
        raw.seek(SeekFrom::Start(28)).unwrap();
        raw.write_all(&[0; 4]).unwrap();
        drop(raw);
        file::open(path).unwrap().0
    }

    /// Asks each descriptor, since `/proc/locks` skips lines while other locks come and go.
    fn is_locked(path: &Path) -> bool {
        let descriptors = std::fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
        let mut of_path = descriptors.filter(|it| it.path().read_link().ok() == path.canonicalize().ok());
        of_path.any(|it| {
            let about = std::fs::read_to_string(Path::new("/proc/self/fdinfo").join(it.file_name()));
            about.is_ok_and(|about| about.contains("POSIX"))
        })
    }

    #[test]
    fn past_a_gibibyte_the_log_grows_twice_as_long_and_the_writer_has_a_larger_cache() {
        for (bytes, due, kib) in [(1 << 29, [true, true], 3000), (1 << 30, [false, true], 16_000)] {
            let folder = tempfile::tempdir().unwrap();
            let writer = store_of(bytes, &folder.path().join("store.db"));
            writer.execute_batch("CREATE TABLE filler (bytes)").unwrap();
            let found = due.map(|_| {
                writer
                    .execute("INSERT INTO filler VALUES (zeroblob(?1))", [PAGES_PER_CHECKPOINT * 4096])
                    .unwrap();
                is_due(&writer)
            });
            file::fit_cache(&writer).unwrap();
            let cache = writer.pragma_query_value(None, "cache_size", |row| row.get::<_, i64>(0)).unwrap();
            assert_eq!((found, cache), (due, -kib), "{bytes} bytes");
        }
    }

    #[test]
    fn the_log_is_folded_once_it_is_long_and_starts_over_and_the_file_stays_locked() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("store.db");
        let (writer, _lock) = file::open(&path).unwrap();
        writer.execute_batch("CREATE TABLE filler (bytes)").unwrap();
        let mut checkpoints = Checkpoints::new(&path, Arc::new(File::open(&path).unwrap()));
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
        if cfg!(target_os = "linux") {
            assert!(is_locked(&path));
            drop(checkpoints);
            assert!(!is_locked(&path), "closing any descriptor of a file lets go of its locks");
        }
    }
}
