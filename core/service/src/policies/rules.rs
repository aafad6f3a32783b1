//! Rules that are stored under a name, for social tasks.

use countersign_checks::Rule;
use countersign_domain::agent::{OperatorRight, ReadAllRight};
use countersign_domain::names::Name;
use countersign_domain::policy::{RuleRequest, StoredRule};
use countersign_domain::refusal::Refusal;
use countersign_domain::social::RULE_VARIABLES;

use crate::check_pool;
use crate::error::Result;
use crate::policies::Policies;
use crate::storage::paging::{PageOf, PageSource, Paging};
use crate::storage::record_keys;
use crate::storage::retry::retry;
use crate::storage::store::{Order, Record, Write};

impl Policies {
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

    pub async fn rules(&self, _: ReadAllRight, paging: &Paging) -> Result<PageOf<StoredRule>> {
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
