//! Folding the log into the file. Left to the writer, that would hold up every commit until it is synced.

use std::path::{Path, PathBuf};
use std::thread::JoinHandle;

use rusqlite::Connection;

/// About 20 MB of log, for commits of the usual size.
const COMMITS_PER_CHECKPOINT: usize = 1500;

pub struct Checkpoints {
    path: PathBuf,
    commits: usize,
    under_way: Option<JoinHandle<rusqlite::Result<()>>>,
}

fn checkpoint(connection: &Connection) -> rusqlite::Result<()> {
    connection.query_row("PRAGMA wal_checkpoint(PASSIVE)", [], |_| Ok(()))
}

impl Checkpoints {
    pub fn new(path: &Path) -> Self {
        Self { path: path.into(), commits: 0, under_way: None }
    }

    /// For the writer to call between transactions. One that fails loses nothing: the log keeps it all.
    pub fn after(&mut self, commits: usize, writer: &Connection) {
        self.commits += commits;
        if self.under_way.take_if(|thread| thread.is_finished()).is_some() {
            // The log starts over only when none of it is left, so the writer does what came meanwhile.
            let _ = checkpoint(writer);
            self.commits = 0;
        } else if self.under_way.is_none() && self.commits >= COMMITS_PER_CHECKPOINT {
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
