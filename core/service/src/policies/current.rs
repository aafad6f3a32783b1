//! The version that each policy's name stands for now: reading, replacing and removing it.

use std::sync::Arc;

use countersign_domain::agent::{OperatorRight, ReadAllRight};
use countersign_domain::compile::CompiledPlan;
use countersign_domain::names::Name;
use countersign_domain::parsed_plan::ParsedPlan;
use countersign_domain::policy::{Policy, PolicyRequest};
use countersign_domain::refusal::{Kind, Refusal};
use serde::{Deserialize, Serialize};

use super::{LoadedPolicy, Policies, versions};
use crate::check_pool;
use crate::error::Result;
use crate::storage::paging::{Encoded, Entry, PageOf, PageSource, Paging};
use crate::storage::record_keys;
use crate::storage::records::{Stored, unchanged, unless_unreadable};
use crate::storage::retry::retry;
use crate::storage::store::{Order, Record, Write};
use crate::storage::versions::RecordKind;

/// Points to a policy's last version. It outlives the policy, so that a name never has one version twice.
#[derive(Serialize, Deserialize)]
struct PolicyHead {
    last_version: u64,
    /// That version's. `None` if the policy was removed.
    digest: Option<String>,
    /// Format 1 kept the policy in this record. It moves to a version's record before any verification
    /// refers to it.
    #[serde(skip)]
    format_1_policy: Option<Policy>,
}

impl RecordKind for PolicyHead {
    const VERSION: u32 = 2;

    fn upgrade(record: &Record) -> Result<Self> {
        #[derive(Deserialize)]
        struct V1 {
            last_version: u64,
            policy: Option<Policy>,
        }
        let old: V1 = record.parse_whole()?;
        Ok(Self {
            last_version: old.last_version,
            digest: old.policy.as_ref().map(Policy::digest),
            format_1_policy: old.policy,
        })
    }
}

/// The writes that put `head` in place of the one that was read.
fn head_writes(name: &Name, head: &PolicyHead, read: &Option<Stored<PolicyHead>>) -> Vec<Write> {
    let format_1_policy = read
        .as_ref()
        .and_then(|read| read.value.format_1_policy.as_ref());
    let head = Record::of(record_keys::policy(name), head).put_if(unchanged(read));
    format_1_policy
        .map(versions::write)
        .into_iter()
        .chain([head])
        .collect()
}

impl Policies {
    async fn head(&self, name: &Name) -> Result<Option<Stored<PolicyHead>>> {
        self.storage.load(&record_keys::policy(name)).await
    }

    /// The version that a new verification is to run under and refer to.
    pub(crate) async fn current_version(&self, name: &Name) -> Result<Option<Arc<LoadedPolicy>>> {
        let read = self.head(name).await?;
        let Some(Stored { value: head, .. }) = &read else {
            return Ok(None);
        };
        let Some(digest) = &head.digest else {
            return Ok(None);
        };
        if head.format_1_policy.is_some() {
            self.storage.commit(head_writes(name, head, &read)).await?;
        }
        self.version(name, head.last_version, digest)
            .await
            .map(Some)
    }

    /// The policy that `head` points to. It writes nothing, since on AWS a route that reads may not.
    async fn policy_of(&self, name: &Name, head: &PolicyHead) -> Result<Option<Policy>> {
        match (&head.format_1_policy, &head.digest) {
            (None, Some(digest)) => {
                let loaded = self.version(name, head.last_version, digest).await?;
                Ok(Some(loaded.version.policy.clone()))
            }
            (format_1_policy, _) => Ok(format_1_policy.clone()),
        }
    }

    /// The current version, or the one with this number, which is there even if the policy was removed.
    pub async fn policy(
        &self,
        _: ReadAllRight,
        name: &Name,
        version: Option<u64>,
    ) -> Result<Policy> {
        let missing = || Refusal::not_found("policy", name);
        let head = self.head(name).await?.ok_or_else(missing)?.value;
        let Some(version) = version else {
            return Ok(self.policy_of(name, &head).await?.ok_or_else(missing)?);
        };
        if let Some(policy) = head.format_1_policy.filter(|it| it.version == version) {
            return Ok(policy);
        }
        let key = record_keys::policy_version(name, version);
        let stored = self.storage.load::<Policy>(&key).await?;
        let detail = format!(
            "version: policy \"{name}\" has no version {version} in the store; its last is {}",
            head.last_version
        );
        Ok(stored
            .ok_or(Refusal::new(Kind::NotFound, "not_found", detail))?
            .value)
    }

    pub async fn policies(&self, _: ReadAllRight, paging: &Paging) -> Result<PageOf<Policy>> {
        let source = PageSource::Partition(record_keys::POLICIES.into(), Order::Ascending);
        let item = |_, entry: Entry| async {
            let name = entry.sort.parse().ok();
            let Some((name, head)) = name.zip(self.storage.value_of(entry).await?) else {
                return Ok(None);
            };
            Ok(self
                .policy_of(&name, &head)
                .await?
                .map(|it| Encoded::of(&it)))
        };
        self.storage.page(&[source], paging, item).await
    }

    /// The same policy again makes no new version.
    pub async fn put_policy(
        &self,
        _: OperatorRight,
        name: &Name,
        request: &PolicyRequest,
    ) -> Result<Policy> {
        let plan = ParsedPlan::parse(request.plan.clone())?;
        check_pool::run(move || CompiledPlan::of(&plan).map(drop)).await??;
        retry(|| async {
            let read = self.head(name).await?;
            let last = read.as_ref().map_or(0, |head| head.value.last_version);
            let policy = request
                .clone()
                .into_policy(name.clone(), last, self.storage.now())?;
            if let Some(head) = &read
                && let Some(current) = unless_unreadable(self.policy_of(name, &head.value).await)?
                && current.says_the_same(&policy)
            {
                return Ok(current);
            }
            let head = PolicyHead {
                last_version: policy.version,
                digest: Some(policy.digest()),
                format_1_policy: None,
            };
            let mut writes = head_writes(name, &head, &read);
            writes.push(versions::write(&policy));
            self.storage.commit(writes).await?;
            Ok(policy)
        })
        .await
    }

    /// Its versions stay, for the verifications that ran under them.
    pub async fn delete_policy(&self, _: OperatorRight, name: &Name) -> Result<()> {
        retry(|| async {
            let read = self.head(name).await?;
            let stored = read.as_ref().filter(|head| head.value.digest.is_some());
            let stored = stored.ok_or_else(|| Refusal::not_found("policy", name))?;
            let head = PolicyHead {
                last_version: stored.value.last_version,
                digest: None,
                format_1_policy: None,
            };
            self.storage.commit(head_writes(name, &head, &read)).await
        })
        .await
    }
}
