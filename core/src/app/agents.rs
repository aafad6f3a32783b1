//! Registering agents, and their keys.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::page::cursor;
use super::records::{Stored, unchanged};
use super::store::{Record, Write};
use super::{App, Created, Idempotency, Page, Paging, Result, auth, fresh_id, keys, now, retry};
use crate::domain::agent::{Agent, AgentChange, KeyInfo};
use crate::domain::caller::Caller;
use crate::domain::json::{Json, sha256_hex};
use crate::domain::limits::PAGE_BYTES;
use crate::domain::names::SubjectId;
use crate::domain::refusal::Refusal;

/// An agent, with what is never shown.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct AgentRecord {
    pub agent: Agent,
    /// By key id.
    pub key_digests: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct IssuedKey {
    pub key_id: String,
    /// Shown once. Null when the request is a repeat: revoke the key and issue another.
    pub key: Option<String>,
}

impl AgentRecord {
    fn or_new(read: &Option<Stored<Self>>, subject: &SubjectId) -> Self {
        let new = || Self { agent: Agent::new(subject.clone(), now()), key_digests: BTreeMap::new() };
        read.as_ref().map_or_else(new, |stored| stored.value.clone())
    }

    /// Its record, and the stamp that tells every roster of the change.
    fn writes(&self, read: &Option<Stored<Self>>) -> Vec<Write> {
        let subject = &self.agent.subject_id;
        vec![Record::of(keys::agent(subject), self).put_if(unchanged(read)), stamp(subject)]
    }
}

fn stamp(subject: &SubjectId) -> Write {
    Record::link(keys::stamp(keys::shard_of(subject))).put()
}

impl App {
    pub(super) async fn agent_record(&self, subject: &SubjectId) -> Result<Option<Stored<AgentRecord>>> {
        self.load(&keys::agent(subject)).await
    }

    pub(super) async fn find_agent(&self, caller: &Caller, subject: &SubjectId) -> Result<Option<Agent>> {
        match caller.agent().filter(|_| caller.is(subject)) {
            Some(known) => Ok(Some(known.clone())),
            None => Ok(self.agent_record(subject).await?.map(|record| record.value.agent)),
        }
    }

    pub async fn agent(&self, caller: &Caller, subject: &SubjectId) -> Result<Agent> {
        if !caller.reads_everything() {
            caller.may_act_for(subject)?;
        }
        Ok(self.find_agent(caller, subject).await?.ok_or_else(|| Refusal::not_found("agent", subject))?)
    }

    /// By name. An agent that is no observer finds only itself.
    pub async fn agents(&self, caller: &Caller, paging: &Paging) -> Result<Page> {
        let (limit, (_, after)) = (paging.limit()?, paging.position()?);
        if let Some(itself) = caller.agent().filter(|_| !caller.reads_everything()) {
            return Ok(Page { items: vec![Json::of(itself)], next_cursor: None });
        }
        let roster = self.roster().await?;
        let mut agents: Vec<_> =
            roster.agents().filter(|it| Some(it.subject_id.as_str()) > after.as_deref()).collect();
        agents.sort_unstable_by_key(|agent| &agent.subject_id);
        let mut bytes = 0;
        let fits = |item: &Json| {
            bytes += item.size();
            bytes <= PAGE_BYTES
        };
        let items: Vec<Json> = agents.iter().take(limit).map(Json::of).take_while(fits).collect();
        let last = agents[..items.len()].last().filter(|_| items.len() < agents.len());
        Ok(Page { next_cursor: last.map(|agent| cursor(0, Some(agent.subject_id.as_str()))), items })
    }

    pub async fn put_agent(
        &self,
        caller: &Caller,
        subject: &SubjectId,
        change: &AgentChange,
    ) -> Result<Agent> {
        retry(|| async {
            let read = self.agent_record(subject).await?;
            let record = AgentRecord::or_new(&read, subject);
            let agent = record.agent.changed(caller, change.clone())?;
            if read.is_none() || agent != record.agent {
                self.commit(AgentRecord { agent: agent.clone(), ..record }.writes(&read)).await?;
            }
            Ok(agent)
        })
        .await
    }

    pub async fn delete_agent(&self, subject: &SubjectId) -> Result<()> {
        retry(|| async {
            let read =
                self.agent_record(subject).await?.ok_or_else(|| Refusal::not_found("agent", subject))?;
            self.commit(vec![Write::Delete(keys::agent(subject), read.unchanged()), stamp(subject)]).await
        })
        .await
    }

    /// Registers the agent, as a worker, if it is new.
    pub async fn issue_key(&self, subject: &SubjectId, once: &Idempotency) -> Result<Created<IssuedKey>> {
        retry(|| async {
            if let Some(key_id) = once.earlier(self).await? {
                return Ok(Created::repeat(IssuedKey { key_id, key: None }));
            }
            let read = self.agent_record(subject).await?;
            let mut record = AgentRecord::or_new(&read, subject);
            let (key_id, key) = (fresh_id(), auth::new_key(subject));
            record.agent.add_key(KeyInfo { key_id: key_id.clone(), created_at: now() })?;
            record.key_digests.insert(key_id.clone(), sha256_hex(key.as_bytes()));
            self.commit(record.writes(&read).into_iter().chain(once.receipt(&key_id)).collect()).await?;
            Ok(Created::new(IssuedKey { key_id, key: Some(key) }))
        })
        .await
    }

    pub async fn revoke_key(&self, subject: &SubjectId, key_id: &str) -> Result<()> {
        retry(|| async {
            let read = self.agent_record(subject).await?;
            let mut record = AgentRecord::or_new(&read, subject);
            record.key_digests.remove(key_id).ok_or_else(|| Refusal::not_found("key", key_id))?;
            record.agent.keys.retain(|key| key.key_id != key_id);
            self.commit(record.writes(&read)).await
        })
        .await
    }
}
