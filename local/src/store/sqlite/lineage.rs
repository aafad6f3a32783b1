//! Keeps a log from being applied to a file that it was not written for.
//!
//! SQLite replays whatever `-wal` lies beside a file. After a backup is copied over a store that crashed,
//! that mixes pages of two ages. So the file carries a random stamp, renewed before each fold of the log,
//! and the `.lock` file lists the stamps that the log goes with.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::bail;
use rusqlite::Connection;

use super::file::read_at;

/// One size, so that the note is replaced by a single write.
const NOTE_BYTES: usize = 128;
/// The byte of SQLite's header that is 2 in a file that has a log. A backup has 1.
const JOURNAL_MODE_AT: usize = 18;

pub struct Lineage {
    /// The `.lock` file.
    note: File,
    /// The number and the size of the page that holds the stamp.
    page: (u32, u32),
    /// The file has one of these. With none, any file is taken that is sound with the log.
    stamps: Vec<String>,
}

/// Refuses `file` if the log beside it belongs to another. It must not have been opened by SQLite yet.
pub fn check(path: &Path, file: &File) -> anyhow::Result<()> {
    let (log, note) = (super::file::log_of(path), path.with_added_extension("lock"));
    let mut header = [0; 100];
    // SQLite itself drops the log of an empty file.
    if !super::file::has_log(path) || read_at(file, 0, &mut header).is_err() {
        return Ok(());
    }
    let mut written = String::new();
    let _ = File::open(&note)
        .and_then(|note| note.take(NOTE_BYTES as u64).read_to_string(&mut written));
    if header[JOURNAL_MODE_AT] == 2
        && has_noted_stamp(file, &written).unwrap_or_else(|| is_sound(path))
    {
        return Ok(());
    }
    let (path, log, note) = (path.display(), log.display(), note.display());
    bail!(
        "{log} was left by another file than the one now at {path}, and would corrupt it. If you have restored \
         a backup, move {log} and {path}-shm away, and start again. If the two were copied here together, \
         remove {note}"
    )
}

/// Whether the file and its log read as one database. It reads all of both, and changes neither.
fn is_sound(path: &Path) -> bool {
    let finding = super::file::reader(path).and_then(|reader| {
        reader.query_row("PRAGMA integrity_check(1)", [], |row| {
            row.get::<_, String>(0)
        })
    });
    finding.is_ok_and(|finding| finding == "ok")
}

/// `None` if the note lists no stamp.
fn has_noted_stamp(file: &File, note: &str) -> Option<bool> {
    let words: Vec<&str> = note.split_whitespace().collect();
    let [offset, size, stamps @ ..] = words.as_slice() else {
        return None;
    };
    let mut page = vec![
        0;
        size.parse::<usize>()
            .ok()
            .filter(|size| *size <= 1 << 16 && !stamps.is_empty())?
    ];
    let is_there = read_at(file, offset.parse().ok()?, &mut page).is_ok();
    Some(
        is_there
            && stamps
                .iter()
                .any(|stamp| page.windows(stamp.len()).any(|it| it == stamp.as_bytes())),
    )
}

fn new_stamp() -> String {
    format!("{:032x}", rand::random::<u128>())
}

impl Lineage {
    /// Stamps a store that has just been opened. [`Self::folded`] then makes the stamp count.
    pub fn start(note: File, writer: &Connection) -> anyhow::Result<Self> {
        writer.execute_batch("CREATE TABLE IF NOT EXISTS lineage (stamp TEXT NOT NULL) STRICT")?;
        let page = "SELECT rootpage, page_size FROM sqlite_schema, pragma_page_size WHERE name = 'lineage'";
        let page = writer.query_row(page, [], |row| Ok((row.get(0)?, row.get(1)?)))?;
        let mut lineage = Self {
            note,
            page,
            stamps: Vec::new(),
        };
        lineage.write_note()?;
        stamp(writer, &new_stamp())?;
        Ok(lineage)
    }

    /// Renews the stamp, unless the last one has not reached the file yet.
    pub fn before_fold(&mut self, writer: &Connection) -> anyhow::Result<()> {
        if self.stamps.len() == 1 {
            self.stamps.push(new_stamp());
            self.write_note()?;
            stamp(writer, &self.stamps[1])?;
        }
        Ok(())
    }

    /// For when the whole log is in the file, so that no earlier copy of the file goes with what follows.
    pub fn folded(&mut self, writer: &Connection) -> anyhow::Result<()> {
        self.stamps = vec![writer.query_row("SELECT stamp FROM lineage", [], |row| row.get(0))?];
        Ok(self.write_note()?)
    }

    fn write_note(&mut self) -> std::io::Result<()> {
        let (number, size) = self.page;
        let line = format!(
            "{} {size} {}",
            u64::from(number - 1) * u64::from(size),
            self.stamps.join(" ")
        );
        self.note.seek(SeekFrom::Start(0))?;
        self.note
            .write_all(format!("{line:NOTE_BYTES$}").as_bytes())?;
        self.note.sync_data()
    }
}

fn stamp(writer: &Connection, stamp: &str) -> rusqlite::Result<()> {
    writer
        .execute(
            "REPLACE INTO lineage (rowid, stamp) VALUES (1, ?1)",
            [stamp],
        )
        .map(drop)
}
