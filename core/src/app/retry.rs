//! Conflicts are the service's to retry, not the caller's.

use std::time::{Duration, Instant};

use super::Result;

/// Under API Gateway's 30 seconds, so that the caller gets a 503 rather than silence.
const PATIENCE: Duration = Duration::from_secs(25);
/// Long enough to thin out fifty rivals. DynamoDB charges for each attempt that fails, and throttles
/// a record that gets more than some tens a second.
const LONGEST_PAUSE: Duration = Duration::from_secs(4);

/// Runs `attempt`, which reads afresh each time, until no other commit comes first.
pub async fn retry<T, F: Future<Output = Result<T>>>(mut attempt: impl FnMut() -> F) -> Result<T> {
    let started = Instant::now();
    let mut pause = Duration::from_millis(2);
    loop {
        let began = Instant::now();
        match attempt().await {
            Err(error) if error.is_conflict() && started.elapsed() < PATIENCE => {
                // Rivals need about an attempt's time each, however fast the store is.
                pause = (pause * 2).max(began.elapsed()).min(LONGEST_PAUSE);
                let left = PATIENCE.saturating_sub(started.elapsed());
                tokio::time::sleep(pause.min(left).mul_f64(rand::random())).await;
            }
            outcome => return outcome,
        }
    }
}
