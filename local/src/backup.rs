//! `countersign backup`: a consistent copy of a SQLite store, made while its server runs.

use std::path::PathBuf;

use anyhow::{Context, bail};

use crate::terminal;

#[derive(clap::Args)]
pub struct Options {
    /// Where the copy goes; it must not exist yet
    file: PathBuf,
    /// The SQLite store to copy
    #[arg(
        long,
        env = "COUNTERSIGN_STORE",
        default_value = "countersign.db",
        hide_env_values = true
    )]
    store: PathBuf,
}

impl Options {
    pub fn run(self) -> anyhow::Result<()> {
        let (store, file) = (self.store.display(), self.file.display());
        if self.store.to_string_lossy().contains("://") {
            bail!("backup copies a SQLite store; for MongoDB, use mongodump --oplog");
        }
        if !self.store.is_file() {
            bail!("there is no store at {store}; name it with --store");
        }
        if self.file.exists() {
            bail!("{file} exists; choose another name, or remove it first");
        }
        // The copy gets its name only once it is whole.
        let draft = std::path::absolute(
            self.file
                .with_added_extension(format!("{}.part", std::process::id())),
        )?;
        let copied = crate::store::copy(&self.store, &draft)
            .and_then(|()| Ok(std::fs::rename(&draft, &self.file)?));
        if copied.is_err() {
            let _ = std::fs::remove_file(&draft);
        }
        copied.with_context(|| format!("cannot copy {store} to {file}"))?;
        terminal::note(format!(
            "Copied {store} to {file}. To restore it: countersign serve --store {file}"
        ));
        Ok(())
    }
}
