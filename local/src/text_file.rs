//! Reading and writing the files that a user names.

use std::fs::{File, OpenOptions};
use std::io::{BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use tempfile::{NamedTempFile, TempPath};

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
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(bytes);
    (!has_errors).then(|| text.into_owned())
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
    file: BufWriter<File>,
    /// Removes its file when dropped. `None` for a device, a pipe or a link, which is written in place.
    partial: Option<TempPath>,
}

impl Draft {
    pub fn create(path: &Path) -> anyhow::Result<Self> {
        if path.is_dir() {
            bail!(
                "cannot write {}: it is a folder; name a file in it",
                path.display()
            );
        }
        let (file, partial) = open_beside(path).with_context(|| unwritable(path))?;
        Ok(Self {
            path: path.into(),
            file: BufWriter::new(file),
            partial,
        })
    }

    pub fn write(&mut self, bytes: &[u8]) -> anyhow::Result<()> {
        self.file
            .write_all(bytes)
            .with_context(|| unwritable(&self.path))
    }

    pub fn finish(mut self) -> anyhow::Result<()> {
        let context = || unwritable(&self.path);
        self.file.flush().with_context(context)?;
        if let Some(partial) = self.partial {
            self.file.get_ref().sync_all().with_context(context)?;
            partial.persist(&self.path).with_context(context)?;
        }
        Ok(())
    }
}

/// A temporary file in the folder of `path`, with the permissions of the file that it will replace.
fn open_beside(path: &Path) -> std::io::Result<(File, Option<TempPath>)> {
    let existing = path.symlink_metadata().ok();
    if existing.as_ref().is_some_and(|found| !found.is_file()) {
        let file = for_owner_alone()
            .write(true)
            .create(true)
            .truncate(true)
            .open(path)?;
        return Ok((file, None));
    }
    let folder = path.parent().unwrap_or(path);
    let (file, partial) = NamedTempFile::with_suffix_in(".partial", folder)?.into_parts();
    if let Some(replaced) = existing {
        file.set_permissions(replaced.permissions())?;
    }
    Ok((file, Some(partial)))
}

fn unwritable(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
