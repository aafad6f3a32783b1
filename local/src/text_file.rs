//! Reading and writing the files that a user names.

use std::fs::{File, OpenOptions};
use std::io::{BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};

/// The bytes of a file, or of standard input for `-`. It stops one byte past `limit`.
pub fn read_bytes(path: &Path, limit: u64) -> anyhow::Result<Vec<u8>> {
    let unreadable = || format!("cannot read {}", path.display());
    let source: Box<dyn Read> = match path == Path::new("-") {
        true => Box::new(std::io::stdin()),
        false => Box::new(File::open(path).with_context(unreadable)?),
    };
    let mut bytes = Vec::new();
    source
        .take(limit.saturating_add(1))
        .read_to_end(&mut bytes)
        .with_context(unreadable)?;
    Ok(bytes)
}

/// UTF-8 or, after its byte-order mark, the UTF-16 that Windows writes. The mark is dropped.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        let (pairs, odd) = rest.as_chunks();
        let units: Vec<u16> = pairs.iter().copied().map(unit).collect();
        String::from_utf16(&units).ok().filter(|_| odd.is_empty())
    };
    match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => str::from_utf8(rest).ok().map(String::from),
    }
}

/// Options that make a new file which only its owner can read, for whatever holds work or secrets.
pub fn for_owner_alone() -> OpenOptions {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

/// A file that takes its name only once it is whole, so that a failure leaves the old one as it was.
pub struct Draft {
    path: PathBuf,
    /// None for a device, a pipe or a link, which is written in place.
    partial: Option<PathBuf>,
    file: BufWriter<File>,
}

impl Draft {
    pub fn create(path: &Path) -> anyhow::Result<Self> {
        if path.is_dir() {
            bail!(
                "cannot write {}: it is a folder; name a file in it",
                path.display()
            );
        }
        let existing = path.symlink_metadata().ok();
        let in_place = existing.as_ref().is_some_and(|found| !found.is_file());
        let partial = (!in_place).then(|| path.with_added_extension("partial"));
        let file = for_owner_alone()
            .write(true)
            .create(true)
            .truncate(true)
            .open(partial.as_deref().unwrap_or(path));
        let file = file.with_context(|| unwritable(path))?;
        if let Some(replaced) = existing.filter(|_| !in_place) {
            file.set_permissions(replaced.permissions())
                .with_context(|| unwritable(path))?;
        }
        Ok(Self {
            path: path.into(),
            partial,
            file: BufWriter::new(file),
        })
    }

    pub fn write(&mut self, bytes: &[u8]) -> anyhow::Result<()> {
        self.file
            .write_all(bytes)
            .with_context(|| unwritable(&self.path))
    }

    pub fn finish(mut self) -> anyhow::Result<()> {
        self.file.flush().with_context(|| unwritable(&self.path))?;
        if let Some(partial) = &self.partial {
            let keep = self
                .file
                .get_ref()
                .sync_all()
                .and_then(|()| std::fs::rename(partial, &self.path));
            keep.with_context(|| unwritable(&self.path))?;
        }
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if let Some(partial) = &self.partial {
            let _ = std::fs::remove_file(partial);
        }
    }
}

fn unwritable(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
