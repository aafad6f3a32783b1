//! Opening the file: its lock, its layout, and what to tell someone whose file will not do.

use std::fs::{File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail};
use countersign_core::storage::versions::FORMAT;
use rusqlite::{Connection, OpenFlags};

use super::lineage::{self, Lineage};
use crate::text_file::for_owner_alone;

pub const BUSY_TIMEOUT: Duration = Duration::from_secs(5);

/// "CSGN", which marks the file as a store.
const APPLICATION_ID: u32 = 0x4353_474e;

const LAYOUT: &str = "
    CREATE TABLE records (
        partition  TEXT NOT NULL,
        sort       TEXT NOT NULL,
        revision   INTEGER NOT NULL,
        format     INTEGER NOT NULL,
        list       TEXT,
        position   TEXT,
        expires_at INTEGER,
        body       TEXT NOT NULL
    ) STRICT;
    CREATE UNIQUE INDEX by_key ON records (partition, sort);
    CREATE INDEX by_position ON records (list, position) WHERE list IS NOT NULL;
    CREATE INDEX by_expiry ON records (expires_at) WHERE expires_at IS NOT NULL;
";

/// A store that this process alone may write. Fields drop in order.
pub struct Opened {
    pub writer: Connection,
    /// With every symbolic link followed, which is how SQLite names the log.
    pub path: PathBuf,
    /// It must outlast every connection: closing it lets go of their locks.
    pub file: Arc<File>,
    pub lineage: Lineage,
    /// Whether the last server left a log, by not stopping cleanly.
    pub was_interrupted: bool,
}

pub fn open(given: &Path) -> anyhow::Result<Opened> {
    let remedy = || {
        format!(
            "cannot use {} as the store (pass --store with a file that you can write)",
            given.display()
        )
    };
    if given.is_dir() {
        bail!("{}: it is a folder", remedy());
    }
    let open = |path: &Path| {
        for_owner_alone()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(path)
    };
    let file = open(given).with_context(remedy)?;
    let path = given.canonicalize().with_context(remedy)?;
    let lock = open(&path.with_added_extension("lock")).with_context(remedy)?;
    // A lock on the store itself also holds under a hard link. Only on Linux does it leave SQLite's alone.
    for locked in [&lock]
        .into_iter()
        .chain(cfg!(target_os = "linux").then_some(&file))
    {
        match locked.try_lock() {
            Err(TryLockError::WouldBlock) => bail!(
                "another countersign server is using {}; stop it, or pass --store with another file. \
                 Servers can share a MongoDB store",
                given.display()
            ),
            locked => locked.with_context(remedy)?,
        }
    }
    lineage::check(&path, &file)?;
    let was_interrupted = has_log(&path);
    keep_private_if_new(&file).with_context(remedy)?;
    let writer = prepare(&path).with_context(remedy)?;
    let lineage = Lineage::start(lock, &writer).with_context(remedy)?;
    Ok(Opened {
        writer,
        path,
        file: Arc::new(file),
        lineage,
        was_interrupted,
    })
}

/// For a file that was made empty beforehand. SQLite gives the log the permissions of the store.
fn keep_private_if_new(file: &File) -> io::Result<()> {
    #[cfg(unix)]
    if file.metadata()?.len() == 0 {
        file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
    }
    Ok(())
}

pub fn log_of(path: &Path) -> PathBuf {
    let mut log = path.as_os_str().to_owned();
    log.push("-wal");
    log.into()
}

pub fn has_log(path: &Path) -> bool {
    log_of(path).metadata().is_ok_and(|log| log.len() > 0)
}

pub fn read_at(mut file: &File, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(bytes)
}

/// A connection that syncs in full whatever it writes.
pub fn durable(path: &Path) -> rusqlite::Result<Connection> {
    let connection =
        Connection::open_with_flags(path, OpenFlags::default() - OpenFlags::SQLITE_OPEN_URI)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;")?;
    Ok(connection)
}

fn prepare(path: &Path) -> anyhow::Result<Connection> {
    let connection = durable(path)?;
    let number = |sql: &str| connection.query_row(sql, [], |row| row.get::<_, u32>(0));
    let is_new = number("SELECT count(*) FROM sqlite_schema")? == 0;
    if !is_new && number("PRAGMA application_id")? != APPLICATION_ID {
        bail!("it is another program's database");
    }
    let format = number("PRAGMA user_version")?;
    if format > FORMAT {
        bail!(
            "it has format {format}, from a newer release, and this one reads up to format {FORMAT}; upgrade countersign"
        );
    }
    // The writer checkpoints by itself only when large commits fill the log before `Checkpoints` is due.
    // Most commits walk the writer's whole page cache, so a larger one is no faster.
    connection.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA secure_delete = ON; PRAGMA cache_size = -3000;
         PRAGMA wal_autocheckpoint = 30000; PRAGMA journal_size_limit = 134217728;",
    )?;
    let layout = if is_new { LAYOUT } else { "" };
    // This also proves that the file can be written.
    connection.execute_batch(&format!(
        "BEGIN IMMEDIATE; {layout} PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT}; COMMIT;"
    ))?;
    Ok(connection)
}

/// Whether the store has passed 1 GiB.
pub fn is_large(connection: &Connection) -> bool {
    let pages = connection.pragma_query_value(None, "page_count", |row| row.get::<_, i64>(0));
    pages.is_ok_and(|pages| pages > (1 << 30) / 4096)
}

pub fn reader(path: &Path) -> rusqlite::Result<Connection> {
    let connection = Connection::open_with_flags(
        path,
        OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX,
    )?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    // There are many readers, and any commit empties their caches.
    connection.execute_batch("PRAGMA cache_size = -256")?;
    Ok(connection)
}

/// Copies the store as of one instant. It takes no lock that a server would wait for.
pub fn copy(store: &Path, to: &Path) -> anyhow::Result<()> {
    let store = &store.canonicalize()?;
    // A running server may renew the stamp between the two reads of one check.
    let check = || lineage::check(store, &File::open(store)?);
    check().or_else(|_| check())?;
    let connection = reader(store)?;
    if connection.query_row("PRAGMA application_id", [], |row| row.get::<_, u32>(0))?
        != APPLICATION_ID
    {
        bail!("it is another program's database");
    }
    for_owner_alone().write(true).create_new(true).open(to)?;
    connection.execute(
        "VACUUM INTO ?1",
        [to.to_str().context("the path is not UTF-8")?],
    )?;
    Ok(File::open(to)?.sync_all()?)
}
