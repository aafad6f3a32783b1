//! The stores of a local server.

mod mongo;
mod sqlite;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use countersign_core::storage::store::Store;
pub use sqlite::copy;

pub fn is_mongodb(location: &str) -> bool {
    let scheme = location
        .split_once(':')
        .map(|(scheme, _)| scheme.trim().to_lowercase());
    matches!(scheme.as_deref(), Some("mongodb" | "mongodb+srv"))
}

/// Opens the store that `--store` names, and says what it is in words that hold no password.
pub async fn open(location: &str) -> anyhow::Result<(Arc<dyn Store>, String)> {
    if is_mongodb(location) {
        let (store, location) = mongo::Mongo::open(location.trim()).await?;
        return Ok((Arc::new(store), location));
    }
    if location.contains("://") {
        anyhow::bail!(
            "--store takes the path of a SQLite file, or a mongodb:// or mongodb+srv:// URI"
        );
    }
    let path = std::path::absolute(location)?;
    Ok((
        Arc::new(sqlite::Sqlite::open(&path)?),
        format!("{} (SQLite)", path.display()),
    ))
}
