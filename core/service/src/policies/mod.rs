//! The operator's stored policies and rules.

use std::sync::Arc;

use countersign_checks::Rule;
use countersign_checks::json::Json;
use countersign_domain::agent::{OperatorRight, ReadAllRight};
use countersign_domain::compile::CompiledPlan;
use countersign_domain::names::Name;
use countersign_domain::parsed_plan::ParsedPlan;
use countersign_domain::policy::{Policy, PolicyRequest, RuleRequest, StoredRule};
use countersign_domain::refusal::Refusal;
use countersign_domain::social::RULE_VARIABLES;
use serde::{Deserialize, Serialize};

use crate::check_pool;
use crate::clock::now;
use crate::error::Result;
use crate::storage::paging::{Page, PageSource, Paging};
use crate::storage::records::unchanged;
use crate::storage::retry::retry;
use crate::storage::store::{Order, Record, Write};
use crate::storage::{Storage, record_keys};

/// It outlives its policy, so that a name never has one version twice.
#[derive(Serialize, Deserialize)]
struct PolicyRecord {
    last_version: u64,
    policy: Option<Policy>,
}

pub struct Policies {
    pub(crate) storage: Arc<Storage>,
}

impl Policies {
    pub(crate) async fn find_policy(&self, name: &Name) -> Result<Option<Policy>> {
        Ok(self
            .storage
            .load::<PolicyRecord>(&record_keys::policy(name))
            .await?
            .and_then(|record| record.value.policy))
    }

    pub async fn policy(&self, _: ReadAllRight, name: &Name) -> Result<Policy> {
        Ok(self
            .find_policy(name)
            .await?
            .ok_or_else(|| Refusal::not_found("policy", name))?)
    }

    pub async fn policies(&self, _: ReadAllRight, paging: &Paging) -> Result<Page> {
        self.storage
            .page(
                &[PageSource::Partition(
                    record_keys::POLICIES.into(),
                    Order::Ascending,
                )],
                paging,
                |_, entry| async {
                    Ok(self
                        .storage
                        .value_of::<PolicyRecord>(entry)
                        .await?
                        .and_then(|it| it.policy)
                        .map(|it| Json::of(&it)))
                },
            )
            .await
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
            let read = self
                .storage
                .load::<PolicyRecord>(&record_keys::policy(name))
                .await?;
            let last = read.as_ref().map_or(0, |record| record.value.last_version);
            let policy = request.clone().into_policy(name.clone(), last, now())?;
            let current = read
                .as_ref()
                .and_then(|record| record.value.policy.as_ref());
            if let Some(current) = current.filter(|current| current.says_the_same(&policy)) {
                return Ok(current.clone());
            }
            let record = PolicyRecord {
                last_version: policy.version,
                policy: Some(policy.clone()),
            };
            self.storage
                .commit(vec![
                    Record::of(record_keys::policy(name), &record).put_if(unchanged(&read)),
                ])
                .await?;
            Ok(policy)
        })
        .await
    }

    pub async fn delete_policy(&self, _: OperatorRight, name: &Name) -> Result<()> {
        retry(|| async {
            let read = self
                .storage
                .load::<PolicyRecord>(&record_keys::policy(name))
                .await?;
            let read = read
                .filter(|it| it.value.policy.is_some())
                .ok_or_else(|| Refusal::not_found("policy", name))?;
            let record = PolicyRecord {
                policy: None,
                ..read.value
            };
            self.storage
                .commit(vec![
                    Record::of(record_keys::policy(name), &record).put_if(read.unchanged()),
                ])
                .await
        })
        .await
    }

    pub(crate) async fn find_rule(&self, id: &Name) -> Result<Option<StoredRule>> {
        Ok(self
            .storage
            .load(&record_keys::rule(id))
            .await?
            .map(|record| record.value))
    }

    pub async fn rule(&self, _: ReadAllRight, id: &Name) -> Result<StoredRule> {
        Ok(self
            .find_rule(id)
            .await?
            .ok_or_else(|| Refusal::not_found("rule", id))?)
    }

    pub async fn rules(&self, _: ReadAllRight, paging: &Paging) -> Result<Page> {
        self.storage
            .page_of_records(
                PageSource::Partition(record_keys::RULES.into(), Order::Ascending),
                paging,
            )
            .await
    }

    pub async fn put_rule(
        &self,
        _: OperatorRight,
        id: Name,
        request: RuleRequest,
    ) -> Result<StoredRule> {
        if request.id.is_some_and(|given| given != id) {
            return Err(
                Refusal::invalid("id: differs from the id in the path; leave it out").into(),
            );
        }
        let source = request.expression.clone();
        let compiled =
            check_pool::run(move || Rule::compile(&source, RULE_VARIABLES).map(drop)).await?;
        compiled.map_err(|fault| Refusal::invalid(format!("expression: {fault}")))?;
        let rule = StoredRule {
            id,
            expression: request.expression,
        };
        retry(|| {
            self.storage
                .commit(vec![Record::of(record_keys::rule(&rule.id), &rule).put()])
        })
        .await?;
        Ok(rule)
    }

    pub async fn delete_rule(&self, _: OperatorRight, id: &Name) -> Result<()> {
        retry(|| async {
            let read = self
                .storage
                .load::<StoredRule>(&record_keys::rule(id))
                .await?;
            let read = read.ok_or_else(|| Refusal::not_found("rule", id))?;
            self.storage
                .commit(vec![Write::Delete(record_keys::rule(id), read.unchanged())])
                .await
        })
        .await
    }
}
