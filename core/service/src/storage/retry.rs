//! Conflicts are the service's to retry, not the caller's.

use std::time::Duration;

use tokio::time::Instant;

use crate::error::{Error, Result};

/// Under API Gateway's 30 seconds, so that the caller gets a 503 rather than silence.
pub const RETRY_FOR: Duration = Duration::from_secs(25);
/// Long enough to thin out fifty rivals. DynamoDB charges for each attempt that fails, and throttles
/// a record that gets more than some tens a second.
const LONGEST_PAUSE: Duration = Duration::from_secs(4);

/// Runs `attempt`, which reads afresh each time, until no other commit comes first.
pub async fn retry<T, F: Future<Output = Result<T>>>(mut attempt: impl FnMut() -> F) -> Result<T> {
    let started = Instant::now();
    let mut pause = Duration::from_millis(2);
    loop {
        let began = Instant::now();
        match unless_blob_is_lost(&mut attempt).await {
            Err(error) if error.is_conflict() && started.elapsed() < RETRY_FOR => {
                // Rivals need about an attempt's time each, however fast the store is.
                pause = (pause * 2).max(began.elapsed()).min(LONGEST_PAUSE);
                let left = RETRY_FOR.saturating_sub(started.elapsed());
                tokio::time::sleep(pause.min(left).mul_f64(rand::random())).await;
            }
            outcome => return outcome,
        }
    }
}

/// Runs `attempt`, which reads afresh each time, again whenever it misses a blob.
///
/// A blob is discarded only once no record refers to it. So if a fresh read misses the same blob, that blob
/// is lost.
pub(crate) async fn unless_blob_is_lost<T, F: Future<Output = Result<T>>>(
    mut attempt: impl FnMut() -> F,
) -> Result<T> {
    let mut missed = Vec::new();
    loop {
        match attempt().await {
            Err(Error::BlobGone(id)) if missed.contains(&id) => {
                return Err(Error::Unreadable(format!(
                    "blob {id} is lost; restore it from a backup"
                )));
            }
            Err(Error::BlobGone(id)) => missed.push(id),
            outcome => return outcome,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use futures_util::future::join_all;

    use super::*;
    use crate::error::StoreError;

    #[tokio::test(start_paused = true)]
    async fn fifty_rivals_all_get_through_on_a_quick_store_or_a_slow_one() {
        for attempt_time in [1, 20, 100].map(Duration::from_millis) {
            let version = Cell::new(0);
            let add = || async {
                let read = version.get();
                tokio::time::sleep(attempt_time).await;
                if version.get() != read {
                    return Err(StoreError::Conflict.into());
                }
                Ok(version.replace(read + 1))
            };
            join_all((0..50).map(|_| retry(add))).await;
            assert_eq!(version.get(), 50, "{attempt_time:?}");
        }
    }

    #[tokio::test]
    async fn a_blob_is_lost_only_if_a_fresh_read_misses_it_too() {
        let read = async |missing: &[&str]| {
            let mut missing = missing.iter();
            retry(|| {
                let gone = missing.next().map(|id| Error::BlobGone((*id).into()));
                std::future::ready(gone.map_or(Ok(()), Err))
            })
            .await
        };
        assert!(read(&["replaced", "replaced-too"]).await.is_ok());
        assert!(matches!(
            read(&["lost", "lost"]).await,
            Err(Error::Unreadable(_))
        ));
    }

    #[tokio::test(start_paused = true)]
    async fn a_conflict_that_never_clears_is_given_up_on_after_25_seconds() {
        let started = Instant::now();
        let outcome: Result<()> = retry(|| async { Err(StoreError::Conflict.into()) }).await;
        assert!(outcome.unwrap_err().is_conflict());
        assert_eq!(started.elapsed().as_secs(), 25);
    }
}
