//! Whether any agent has ever had a webhook or been a judge. Until one has, no request looks for them.

use std::time::Duration;

use countersign_domain::time::Time;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::agents::Agents;
use crate::error::Result;
use crate::storage::record_keys;
use crate::storage::records::unchanged;
use crate::storage::retry::retry;
use crate::storage::store::Record;
use crate::storage::versions::RecordKind;

/// A process believes that a feature is off for this long, so turning one on waits as long.
const BELIEVED_FOR: Duration = Duration::from_millis(500);

/// Since when each is on.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Features {
    pub webhooks: Option<Time>,
    pub judges: Option<Time>,
}

impl RecordKind for Features {}

#[derive(Default)]
pub struct Cache(Mutex<Option<(Features, Time)>>);

impl Agents {
    pub(crate) async fn features(&self) -> Result<Features> {
        let cached = *self.features.0.lock();
        match cached {
            Some((
                all @ Features {
                    webhooks: Some(_),
                    judges: Some(_),
                },
                _,
            )) => Ok(all),
            Some((features, read)) if self.storage.clock.is_recent(read, BELIEVED_FOR) => {
                Ok(features)
            }
            _ => {
                let read = self.storage.now();
                let features = self
                    .storage
                    .load(&record_keys::features())
                    .await?
                    .map(|it| it.value)
                    .unwrap_or_default();
                *self.features.0.lock() = Some((features, read));
                Ok(features)
            }
        }
    }

    /// Returns once every process knows that `feature` is on.
    pub(super) async fn turn_on(
        &self,
        feature: fn(&mut Features) -> &mut Option<Time>,
    ) -> Result<()> {
        let since = retry(|| async {
            let read = self
                .storage
                .load::<Features>(&record_keys::features())
                .await?;
            let mut features = read.as_ref().map(|it| it.value).unwrap_or_default();
            if let Some(since) = *feature(&mut features) {
                return Ok(since);
            }
            *feature(&mut features) = Some(self.storage.now());
            self.storage
                .commit(vec![
                    Record::of(record_keys::features(), &features).put_if(unchanged(&read)),
                ])
                .await?;
            Ok(self.storage.now())
        });
        tokio::time::sleep(self.storage.now().until(since.await?.after(BELIEVED_FOR))).await;
        Ok(())
    }
}
