//! Overwrites the stale copies of records that SQLite leaves inside its pages.
//!
//! `secure_delete` zeroes a record where it is when it is deleted. But when SQLite rearranges a page, it
//! leaves old bytes in the unused gap between the page's header and its records, where about one record in
//! a hundred outlives its deletion. SQLite never reads that gap, so it is zeroed here, in the file itself.
//! Only `VACUUM` would do that otherwise, by writing the whole store again.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

use super::file::{log_of, read_at};

const PAGES_AT_ONCE: usize = 16_384;
/// Below this many pages, only a page of a tree can start with one of the four bytes that mark one: any
/// other starts with a page's number.
const MOST_PAGES: u64 = 1 << 25;
const LOG_HEADER_BYTES: u64 = 32;
const FRAME_HEADER_BYTES: u64 = 24;

/// The pages that may have a stale copy in them: at first all, and then those that are written again.
pub struct Scrubber {
    log: File,
    page_bytes: u64,
    /// By page number.
    is_stale: Vec<bool>,
    /// The salt of the log, which changes when it starts over, and how many of its frames have been seen.
    seen: ([u8; 8], u64),
}

impl Scrubber {
    pub fn new(path: &Path, file: &File) -> io::Result<Self> {
        let mut header = [0; 100];
        read_at(file, 0, &mut header)?;
        // With `auto_vacuum`, there are pages of a third kind.
        if header[52..56] != [0; 4] {
            return Err(io::Error::other("the store has auto_vacuum on"));
        }
        let page_bytes = size_at(&header, 16) as u64;
        let is_stale = vec![true; (file.metadata()?.len() / page_bytes) as usize + 1];
        Ok(Self {
            log: File::open(log_of(path))?,
            page_bytes,
            is_stale,
            seen: ([0; 8], 0),
        })
    }

    /// Notes the pages that have been written. Call it after each transaction, with the length of the log.
    pub fn follow_log(&mut self, frames: u64) -> io::Result<()> {
        if frames == 0 {
            return Ok(());
        }
        let (mut salt, mut page) = ([0; 8], [0; 4]);
        read_at(&self.log, 16, &mut salt)?;
        let first = if salt == self.seen.0 { self.seen.1 } else { 0 };
        for frame in first..frames {
            read_at(
                &self.log,
                LOG_HEADER_BYTES + frame * (FRAME_HEADER_BYTES + self.page_bytes),
                &mut page,
            )?;
            let page = u32::from_be_bytes(page) as usize;
            self.is_stale
                .resize(self.is_stale.len().max(page + 1), false);
            self.is_stale[page] = true;
        }
        self.seen = (salt, frames);
        Ok(())
    }

    /// Scrubs some pages, and says whether any are left. The log must be empty, and stay so meanwhile:
    /// then nothing else can be writing to the file.
    pub fn scrub_some(&mut self, mut file: &File) -> io::Result<bool> {
        let pages = file.metadata()?.len() / self.page_bytes;
        if pages >= MOST_PAGES {
            return Err(io::Error::other("the store has too many pages"));
        }
        self.is_stale.truncate(pages as usize + 1);
        let mut page = vec![0; self.page_bytes as usize];
        // The first page holds only the layout.
        let mut stale = self
            .is_stale
            .iter_mut()
            .zip(0_u64..)
            .skip(2)
            .filter(|(is_stale, _)| **is_stale);
        for (is_stale, number) in stale.by_ref().take(PAGES_AT_ONCE) {
            let start = (number - 1) * self.page_bytes;
            read_at(file, start, &mut page)?;
            if let Some(gap) =
                gap_in(&page).filter(|gap| page[gap.clone()].iter().any(|byte| *byte != 0))
            {
                file.seek(SeekFrom::Start(start + gap.start as u64))?;
                file.write_all(&vec![0; gap.len()])?;
            }
            *is_stale = false;
        }
        file.sync_data()?;
        Ok(stale.next().is_some())
    }
}

/// The unallocated region of a b-tree page, as SQLite's file format defines it.
fn gap_in(page: &[u8]) -> Option<Range<usize>> {
    let header_bytes = match page[0] {
        2 | 5 => 12,
        10 | 13 => 8,
        _ => return None,
    };
    let cells = usize::from(u16::from_be_bytes([page[3], page[4]]));
    let gap = header_bytes + 2 * cells..size_at(page, 5);
    (!gap.is_empty() && gap.end <= page.len()).then_some(gap)
}

/// Two bytes, in which 65,536 is written as 0 or 1.
fn size_at(bytes: &[u8], at: usize) -> usize {
    match u16::from_be_bytes([bytes[at], bytes[at + 1]]) {
        0 | 1 => 1 << 16,
        size => size.into(),
    }
}
