//! The stores of a local server.

mod sqlite;

use std::sync::Arc;

use countersign_core::app::store::Store;

/// Opens the store that `--store` names, and says what it is in words that hold no password.
pub async fn open(location: &str) -> anyhow::Result<(Arc<dyn Store>, String)> {
    if location.contains("://") {
        anyhow::bail!("--store takes the path of a SQLite file");
    }
    let path = std::path::absolute(location)?;
    Ok((Arc::new(sqlite::Sqlite::open(&path)?), format!("{} (SQLite)", path.display())))
}
