//! Every agent's record, cached. One small read of the shards' stamps tells which shards have
//! changed, in any process, so the roster is seldom read again. Only balances and small drifts of
//! reputation, which leave the stamps alone, can be some seconds old.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use countersign_domain::agent::Agent;
use countersign_domain::names::SubjectId;
use countersign_domain::time::Time;
use futures_util::future::try_join_all;

use crate::agents::Agents;
use crate::agents::registration::AgentRecord;
use crate::error::Result;
use crate::storage::record_keys;
use crate::storage::store::{Range, Revision};

const FRESH_FOR: Duration = Duration::from_secs(10);

#[derive(Default)]
struct Shard {
    stamp: Option<Revision>,
    read_at: Option<Time>,
    agents: HashMap<SubjectId, Agent>,
}

#[derive(Clone, Default)]
pub struct Roster([Arc<Shard>; record_keys::AGENT_SHARDS]);

/// One lock for each shard, so that many requests wait for one read of it.
#[derive(Default)]
pub struct Cache([tokio::sync::Mutex<Arc<Shard>>; record_keys::AGENT_SHARDS]);

impl Roster {
    pub fn get(&self, subject: &SubjectId) -> Option<&Agent> {
        self.0[record_keys::shard_of(subject)].agents.get(subject)
    }

    pub fn agents(&self) -> impl Iterator<Item = &Agent> {
        self.0.iter().flat_map(|shard| shard.agents.values())
    }
}

impl Agents {
    pub(crate) async fn roster(&self) -> Result<Roster> {
        self.roster_as_of(Some(FRESH_FOR)).await
    }

    /// For who is registered and how: balances and reputations may be of any age.
    pub(crate) async fn registrations(&self) -> Result<Roster> {
        self.roster_as_of(None).await
    }

    async fn roster_as_of(&self, max_age: Option<Duration>) -> Result<Roster> {
        let stamps = self
            .storage
            .store
            .range(&Range::first(
                record_keys::ROSTER,
                record_keys::AGENT_SHARDS,
            ))
            .await?;
        let stamp = |shard| {
            stamps
                .iter()
                .find(|stamp| stamp.key == record_keys::stamp(shard))
                .map(|it| it.revision)
        };
        let shards = try_join_all(
            (0..record_keys::AGENT_SHARDS).map(|shard| self.shard(shard, stamp(shard), max_age)),
        )
        .await?;
        Ok(Roster(std::array::from_fn(|shard| shards[shard].clone())))
    }

    /// The agents are read after their stamp, so they are at least as new as it says.
    async fn shard(
        &self,
        shard: usize,
        stamp: Option<Revision>,
        max_age: Option<Duration>,
    ) -> Result<Arc<Shard>> {
        let mut cached = self.roster.0[shard].lock().await;
        if cached.stamp != stamp
            || cached
                .read_at
                .zip(max_age)
                .is_some_and(|(at, age)| !self.storage.clock.is_recent(at, age))
        {
            let records = self
                .storage
                .load_readable::<AgentRecord>(record_keys::agents(shard))
                .await?;
            let agents = records
                .into_iter()
                .filter(|it| !it.deleted)
                .map(|it| (it.agent.subject_id.clone(), it.agent))
                .collect();
            *cached = Arc::new(Shard {
                stamp,
                read_at: Some(self.storage.now()),
                agents,
            });
        }
        Ok(cached.clone())
    }
}
