//! Commits. Even a single write is a transaction, since only a transaction takes a request token:
//! with it, an attempt that got no answer can be repeated without happening twice.

use std::time::{Duration, Instant};

use aws_sdk_dynamodb::error::{BuildError, ProvideErrorMetadata, SdkError};
use aws_sdk_dynamodb::operation::transact_write_items::TransactWriteItemsError;
use aws_sdk_dynamodb::types::{
    AttributeValue, ConditionCheck, Delete, Put, ReturnConsumedCapacity, TransactWriteItem,
};
use countersign_core::clock::fresh_id;
use countersign_core::error::StoreError;
use countersign_core::storage::store::{Expect, Write};

use super::item::{self, Item};
use super::{Dynamo, usage};
use crate::aws::describe;

const ATTEMPTS: u32 = 8;
/// A rival that is in the way has most likely changed what was read, and each attempt is charged.
const CONTENDED_ATTEMPTS: u32 = 2;
const PATIENCE: Duration = Duration::from_secs(8);
const FIRST_PAUSE: Duration = Duration::from_millis(20);

/// Why an attempt did not succeed.
#[derive(Debug, Clone, Copy, PartialEq)]
enum CommitFailure {
    /// A precondition does not hold.
    Stale,
    /// Another transaction holds one of the items.
    Contended,
    Throttled,
    /// It may have happened, or may yet.
    Unanswered,
    Malformed,
    /// The role may not do this, or the table is missing.
    Refused,
}

impl CommitFailure {
    fn of(error: &SdkError<TransactWriteItemsError>) -> Self {
        let SdkError::ServiceError(reply) = error else {
            return Self::Unanswered;
        };
        if let TransactWriteItemsError::TransactionCanceledException(cancelled) = reply.err() {
            let gives = |code| {
                cancelled
                    .cancellation_reasons()
                    .iter()
                    .any(|it| it.code() == Some(code))
            };
            let meanings = [
                ("ValidationError", Self::Malformed),
                ("ConditionalCheckFailed", Self::Stale),
                ("TransactionConflict", Self::Contended),
            ];
            return meanings
                .into_iter()
                .find(|(code, _)| gives(*code))
                .map_or(Self::Throttled, |(_, it)| it);
        }
        match error.code() {
            Some(
                "ThrottlingException"
                | "ProvisionedThroughputExceededException"
                | "RequestLimitExceeded",
            ) => Self::Throttled,
            Some("ValidationException") => Self::Malformed,
            Some("TransactionInProgressException") => Self::Unanswered,
            _ if reply.raw().status().is_client_error() => Self::Refused,
            _ => Self::Unanswered,
        }
    }
}

/// The expression that stands for `expect`, and its values.
fn condition(expect: Expect) -> (Option<String>, Option<Item>) {
    match expect {
        Expect::Anything => (None, None),
        Expect::Absent => (
            Some(format!("attribute_not_exists({})", item::PARTITION)),
            None,
        ),
        Expect::Revision(revision) => {
            let values = Item::from([(":read".into(), AttributeValue::N(revision.0.to_string()))]);
            (Some(format!("{} = :read", item::REVISION)), Some(values))
        }
    }
}

impl Dynamo {
    pub(super) async fn transact(&self, mut writes: Vec<Write>) -> Result<(), StoreError> {
        writes.retain(|write| !matches!(write, Write::Check(_, Expect::Anything)));
        if writes.is_empty() {
            return Ok(());
        }
        let actions = writes
            .into_iter()
            .map(|write| self.action(write))
            .collect::<Result<Vec<_>, _>>();
        let transaction = (self.writer.transact_write_items())
            .set_transact_items(Some(
                actions.map_err(|error| StoreError::Invalid(error.to_string()))?,
            ))
            .return_consumed_capacity(ReturnConsumedCapacity::Total);

        let started = Instant::now();
        let (mut token, mut in_doubt, mut attempts) = (fresh_id(), false, 0);
        loop {
            attempts += 1;
            self.usage.lock().commits += 1;
            let error = match transaction
                .clone()
                .client_request_token(&token)
                .send()
                .await
            {
                Ok(reply) => {
                    self.usage.lock().write_units += usage::units(reply.consumed_capacity());
                    return Ok(());
                }
                Err(error) => error,
            };
            let failure = CommitFailure::of(&error);
            in_doubt |= failure == CommitFailure::Unanswered;
            let spent = attempts >= ATTEMPTS || started.elapsed() > PATIENCE;
            match failure {
                // Had an earlier attempt with this token gone through, this one would have succeeded.
                CommitFailure::Stale => return Err(StoreError::Conflict),
                // A conflict promises that nothing was written, so it is never the answer while in doubt.
                CommitFailure::Contended if !in_doubt && attempts >= CONTENDED_ATTEMPTS => {
                    return Err(StoreError::Conflict);
                }
                CommitFailure::Malformed => return Err(StoreError::Invalid(describe(&error))),
                _ if spent || failure == CommitFailure::Refused => {
                    return Err(StoreError::Unavailable(describe(&error)));
                }
                _ => {}
            }
            if !in_doubt {
                token = fresh_id();
            }
            tokio::time::sleep((FIRST_PAUSE * (1 << (attempts - 1))).mul_f64(rand::random())).await;
        }
    }

    fn action(&self, write: Write) -> Result<TransactWriteItem, BuildError> {
        let (expression, values) = condition(write.expect());
        let action = TransactWriteItem::builder();
        let action = match write {
            Write::Put(record, _) => action.put(
                (Put::builder().table_name(&self.table))
                    .set_item(Some(item::of_record(record, self.shards)))
                    .set_condition_expression(expression)
                    .set_expression_attribute_values(values)
                    .build()?,
            ),
            Write::Delete(key, _) => action.delete(
                (Delete::builder().table_name(&self.table))
                    .set_key(Some(item::of_key(&key)))
                    .set_condition_expression(expression)
                    .set_expression_attribute_values(values)
                    .build()?,
            ),
            Write::Check(key, _) => action.condition_check(
                (ConditionCheck::builder().table_name(&self.table))
                    .set_key(Some(item::of_key(&key)))
                    .set_condition_expression(expression)
                    .set_expression_attribute_values(values)
                    .build()?,
            ),
        };
        Ok(action.build())
    }
}
